"""Errors for questions that come in related groups.

This is the CR2 estimator with Bell and McCaffrey's degrees of freedom. For a mean, both depend
only on each cluster's total and its share of the questions.
"""

from collections.abc import Iterator

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.stats.split import Differences, ratio, without_rounding


def clustered(differences: Differences, clusters: Ints) -> tuple[Floats, Floats]:
    """Each mean difference's squared error and degrees of freedom; NaN with one cluster."""
    if differences.complete:
        squares, shares = _complete(differences, clusters)
    else:
        squares, shares = _with_gaps(differences, clusters)
    df = _df(shares) * np.ones_like(squares)
    variance = ratio(np.maximum(squares, 0), differences.questions**2)
    variance = np.where(differences.variance == 0, 0, variance)
    variance = without_rounding(variance, ratio(differences.variance, differences.questions))
    return variance + 0 * df, df


def degrees_of_freedom(shares: Floats) -> Floats:
    """For clusters with these shares of the weight: a row each, and a column for each estimate."""
    return _df(_share_terms(shares).sum(1))


def _df(terms: Floats) -> Floats:
    plain, weighted, weighted_squares = terms
    return ratio(np.ones_like(plain), plain + weighted**2 - weighted_squares)


def _share_terms(share: Floats) -> Floats:
    weighted = ratio(share**2, 1 - share)
    return np.array([share**2, weighted, weighted**2])


def _complete(differences: Differences, clusters: Ints) -> tuple[Floats, Floats]:
    share = np.bincount(clusters) / len(clusters)
    totals = np.array([np.bincount(clusters, row) for row in differences.centred])
    totals *= np.sqrt(ratio(np.ones_like(share), 1 - share))
    products = totals @ totals.T
    a, b = differences.a, differences.b
    return products[a, a] + products[b, b] - 2 * products[a, b], _share_terms(share).sum(1)


def _with_gaps(differences: Differences, clusters: Ints) -> tuple[Floats, Floats]:
    """A cluster's share now differs from pair to pair, so each cluster takes its own products."""
    a, b = differences.a, differences.b
    squares, shares = np.zeros(len(a)), np.zeros((3, len(a)))
    for members in _members(clusters):
        present = differences.present[:, members].astype(float)
        size = (present @ present.T)[a, b]
        totals = differences.centred[:, members] @ present.T
        residual = totals[a, b] - totals[b, a] - size * differences.centred_mean
        share = ratio(size, differences.questions)
        squares += ratio(residual**2, 1 - share)
        shares += _share_terms(share)
    return squares, shares


def _members(clusters: Ints) -> Iterator[Ints]:
    yield from np.split(np.argsort(clusters), np.bincount(clusters).cumsum()[:-1])
