"""Errors for questions that come in related groups.

This is the CR2 estimator with Bell and McCaffrey's degrees of freedom. For a mean, both depend
only on each cluster's total and its share of the questions.
"""

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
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
    """A cluster's share now differs from pair to pair. Only its gaps cost a pass of their own."""
    sizes = np.bincount(clusters)
    totals, counts = (
        np.array([np.bincount(clusters, row) for row in rows])
        for rows in (differences.centred, differences.present)
    )
    partly = (counts > 0) & (counts < sizes)
    terms = _of_partial_clusters(differences, clusters, partly)
    for size in np.unique(sizes):
        alike = sizes == size
        whole = (counts[:, alike] == size).astype(float)
        terms += _of_whole_clusters(differences, totals[:, alike] * whole, whole, size)
    return terms[0], terms[1:]


def _of_whole_clusters(
    differences: Differences, totals: Floats, whole: Floats, size: int
) -> Floats:
    """Each pair's sums over the clusters of one size that both models answered in `whole`."""
    a, b, expected = differences.a, differences.b, size * differences.centred_mean
    count, sums, squares = (values @ whole.T for values in (whole, totals, totals**2))
    residuals = squares[a, b] + squares[b, a] - 2 * (totals @ totals.T)[a, b]
    residuals += expected * (count[a, b] * expected - 2 * (sums[a, b] - sums[b, a]))
    share = ratio(np.array(size), differences.questions)
    terms = np.vstack([ratio(residuals, 1 - share), count[a, b] * _share_terms(share)])
    return np.where(count[a, b] > 0, terms, 0)


def _of_partial_clusters(differences: Differences, clusters: Ints, partly: Bools) -> Floats:
    """The same over the clusters that either model answered only `partly`."""
    a, b, models = differences.a, differences.b, len(partly)
    mean, questions = np.zeros((2, models, models))
    mean[a, b], mean[b, a] = differences.centred_mean, -differences.centred_mean
    questions[a, b] = questions[b, a] = differences.questions
    terms = np.zeros((4, models, models))
    members = np.split(np.argsort(clusters), np.bincount(clusters).cumsum()[:-1])
    for cluster in np.flatnonzero(partly.any(0)):
        rows, own = np.flatnonzero(partly[:, cluster]), members[cluster]
        present, values = differences.present[:, own].astype(float), differences.centred[:, own]
        size = present[rows] @ present.T
        residual = values[rows] @ present.T - present[rows] @ values.T - size * mean[rows]
        share = ratio(size, questions[rows])
        found = np.array([ratio(residual**2, 1 - share), *_share_terms(share)])
        found[:, :, rows] /= 2  # A pair of these is met from both sides.
        terms[:, rows] += found
    return terms[:, a, b] + terms[:, b, a]
