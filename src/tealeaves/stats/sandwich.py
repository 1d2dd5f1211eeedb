"""Errors of a Bradley-Terry fit, for votes that share a question or a judge.

Each array has the parameters, and then the gaps between all pairs of models, as in `contrasts`.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.stats.bradley_terry import Fit, Votes, outer_sum, signed_sum
from tealeaves.stats.clusters import degrees_of_freedom
from tealeaves.stats.intervals import blended_df
from tealeaves.stats.split import ratio

# A smaller share of what is known changes neither an error nor a critical value by 1%.
_NEGLIGIBLE = 0.01
_LEAST_DF = 0.5
_FEW_GROUPS, _MOST_WORK = 60, 10**8


def contrasts(parameters: Floats) -> Floats:
    a, b = np.triu_indices(len(parameters) - 1, 1)
    return np.concatenate([parameters, parameters[a] - parameters[b]])


def numbered(keys: Ints) -> Ints:
    """Equal keys get equal numbers, from 0 up with no gap."""
    if int(keys.max(initial=0)) > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    numbers: Ints = (np.cumsum(np.bincount(keys.astype(np.intp, copy=False)) > 0) - 1)[keys]
    return numbers


def errors(votes: Votes, fit: Fit, groups: Ints, crossed: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Standard errors and degrees of freedom; NaN where there are too few groups.

    Votes in one of `groups` are related. So are those in a group of each of `crossed`, which adds
    what its groups share across `groups` (Cameron, Gelbach and Miller 2011).
    """
    sandwich, groups = _Sandwich(votes, fit), numbered(groups)
    variance, df = sandwich.clustered(groups)
    known = df >= _LEAST_DF
    # A few groups, or a model's few losses, can agree by luck.
    least = sandwich.if_unrelated()
    parts = [(least, _rounded(df)), _excess(variance - least, df, groups)]
    for others in map(numbered, crossed):
        shared, df = sandwich.clustered(others)
        counted = variance
        if groups.max() + 1 < len(groups):
            counted = sandwich.spread(numbered(groups * (others.max() + 1) + others))
        parts.append(_excess(shared - counted, df, others))
    df = np.minimum(_rounded(blended_df(*parts)), parts[0][1])
    se = np.sqrt(sum(part for part, _ in parts))
    return np.where(known, se, np.nan), np.where(known, df, np.nan)


def _excess(variance: Floats, df: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """What groups add goes by the squares of their sizes, so the largest few may decide it.

    In simulation with very uneven groups, sizes alone cover 93%, and their squares over 99%.
    """
    stakes = np.bincount(groups) ** 1.5
    return np.maximum(variance, 0), _rounded(np.fmin(df, degrees_of_freedom(stakes / stakes.sum())))


def _rounded(df: Floats) -> Floats:
    """To two digits, since each distinct value costs a slow inverse of the t distribution."""
    df = np.fmax(df, 1)
    unit = 10 ** (np.floor(np.log10(df)) - 1)
    rounded: Floats = np.round(np.round(df / unit) * unit, 2)
    return rounded


class _Sandwich:
    def __init__(self, votes: Votes, fit: Fit) -> None:
        self.votes, self.fit = votes, fit
        self.pairs = np.triu_indices(votes.models, 1)
        self.residual = votes.score - fit.chance.ravel()[votes.cell]
        self.weight = fit.weight.ravel()[votes.cell]
        self.information = np.diag(outer_sum(votes.counts * fit.weight))[:-1]
        self.binomial = self._of_contrasts(fit.inverse)

    def if_unrelated(self) -> Floats:
        """The variance of independent votes, which ties bring below the binomial's."""
        # As if with two more decisive votes, so that nothing but ties still leaves some doubt.
        dispersion = (self.residual @ self.residual + 0.5) / (self.weight.sum() + 0.5)
        votes, fitted = len(self.weight), self.votes.models
        variance: Floats = self.binomial * min(dispersion * votes / max(votes - fitted, 1), 1)
        return variance

    def clustered(self, groups: Ints) -> tuple[Floats, Floats]:
        """Variances and degrees of freedom, after Bell and McCaffrey. Unknown has no freedom."""
        count = int(groups.max()) + 1
        if count <= _FEW_GROUPS and count * len(self.fit.parameters) ** 3 <= _MOST_WORK:
            return self._group_by_group(groups, count)
        return self._vote_by_vote(groups)

    def _group_by_group(self, groups: Ints, count: int) -> tuple[Floats, Floats]:
        """The CR2 estimator, in coordinates where the information is the identity."""
        votes, (a, b) = self.votes, self.pairs
        sizes, axes = np.linalg.eigh(self.fit.inverse)
        root = axes * np.sqrt(np.maximum(sizes, 0))
        cell, shape = groups * votes.models**2 + votes.cell, (count, votes.models, votes.models)
        weights, residuals = (
            np.bincount(cell, values, count * votes.models**2).astype(float).reshape(shape)
            for values in (self.weight, self.residual)
        )
        variance, unseen, shares = np.zeros_like(self.binomial), np.zeros_like(root), []
        for weight, residual in zip(weights, residuals, strict=True):
            leverage, axes = np.linalg.eigh(root.T @ outer_sum(weight) @ root)
            directions, whole = root @ axes, leverage > 1 - 1e-7
            undone = signed_sum(residual) @ directions / np.sqrt(np.where(whole, 1, 1 - leverage))
            variance += contrasts(directions @ undone) ** 2
            unseen += directions[:, whole] @ directions[:, whole].T
            shares.append(self._of_contrasts(directions * leverage @ directions.T))
        df = degrees_of_freedom(ratio(np.array(shares), self.binomial))
        # No spread shows in what one group alone decides. A rating is the mean of a model's gaps.
        blind = self._of_contrasts(unseen) > 1e-6 * self.binomial
        gaps = blind[votes.models + 1 :]
        of_models = np.bincount(a, gaps, votes.models) + np.bincount(b, gaps, votes.models)
        blind[: votes.models] = of_models > (votes.models - 1) / 3
        return variance, np.where(blind, 0, np.nan_to_num(df))

    def _vote_by_vote(self, groups: Ints) -> tuple[Floats, Floats]:
        """Where a matrix for each group costs too much, one number for each vote stands in for it.

        That is its group's share of what is known of its two models, or of their gap.
        """
        leverage, concentration = self._leverage(groups)
        # A fit bends towards a group by its leverage. Where that is whole, no spread is left.
        left = np.where(leverage < 1 - _NEGLIGIBLE, 1 - leverage, 1)
        variance = self.spread(groups, self.residual / np.sqrt(left))
        leaning = self._between_inverses(outer_sum(self.votes.sums(self.weight * leverage)))
        a, b = self.pairs
        own = np.concatenate([concentration, [0], np.maximum(concentration[a], concentration[b])])
        share = np.maximum(leaning / np.fmax(self.binomial, 1e-300), own)
        return variance, 1 / np.maximum(share, 1 / (groups.max() + 1)) - 1

    def spread(self, groups: Ints, residual: Floats | None = None) -> Floats:
        """The sandwich, from each group's sum of residuals for each parameter."""
        votes, residual = self.votes, self.residual if residual is None else residual
        alone = (np.bincount(groups) == 1)[groups]
        middle = outer_sum(votes.sums(residual**2 * alone)) if alone.any() else 0
        if not alone.all():
            rows = np.flatnonzero(~alone) if alone.any() else slice(None)
            sides = votes.first[rows], votes.second[rows]
            middle += _products(numbered(groups[rows]), *sides, residual[rows], votes.models)
        return self._between_inverses(np.asarray(middle))

    def _leverage(self, groups: Ints) -> tuple[Floats, Floats]:
        """Each vote's leverage; and for each model, the sum of its groups' squared shares."""
        votes, weight = self.votes, self.weight
        worth, gap_variance = 1 / self.information, self._gap_variance[votes.cell]
        first, second = worth[votes.first], worth[votes.second]
        # What the vote's group weighs for its first model, for its second, and for the pair.
        of_first = of_second = weight
        whole = np.bincount(groups, weight)[groups]
        if ((whole > weight) & (whole * gap_variance > _NEGLIGIBLE)).any():
            base = groups * votes.models
            keys = np.concatenate([base + votes.first, base + votes.second])
            of_first, of_second = np.split(_sum_of_equals(keys, np.tile(weight, 2)), 2)
        of_pair = weight.copy()
        rows = np.flatnonzero(np.minimum(of_first, of_second) * gap_variance > _NEGLIGIBLE)
        a, b = votes.first[rows], votes.second[rows]
        pair = (groups[rows] * votes.models + np.minimum(a, b)) * votes.models + np.maximum(a, b)
        of_pair[rows] = _sum_of_equals(pair, weight[rows])
        # The model of which less is known decides more of the gap.
        share = (of_first * first**2 + of_second * second**2) / (first + second)
        squares = np.bincount(votes.first, weight * of_first, votes.models)
        squares += np.bincount(votes.second, weight * of_second, votes.models)
        return np.minimum(np.maximum(share, of_pair * gap_variance), 1), squares * worth**2

    @cached_property
    def _gap_variance(self) -> Floats:
        inverse = self.fit.inverse[:-1, :-1]
        own = np.diag(inverse)
        variance: Floats = own[:, None] + own - 2 * inverse
        return variance.ravel()

    def _between_inverses(self, middle: Floats) -> Floats:
        return self._of_contrasts(self.fit.inverse @ middle @ self.fit.inverse)

    def _of_contrasts(self, covariance: Floats) -> Floats:
        (a, b), own = self.pairs, np.diag(covariance)
        variance: Floats = np.concatenate([own, own[a] + own[b] - 2 * covariance[a, b]])
        return variance.clip(min=0)


def _sum_of_equals(keys: Ints, values: Floats) -> Floats:
    numbers = numbered(keys)
    return np.bincount(numbers, values).astype(float)[numbers]


def _products(groups: Ints, first: Ints, second: Ints, residual: Floats, models: int) -> Floats:
    """U'U, where U has a row for each group and its sum of residuals for each parameter."""
    count, width = int(groups.max()) + 1, models + 1
    of_position = np.bincount(groups, residual)
    if count * width <= 16 * len(groups):
        flat = np.bincount(groups * width + first, residual, count * width)
        flat -= np.bincount(groups * width + second, residual, count * width)
        sums: Floats = flat.astype(float).reshape(count, width)
        sums[:, -1] = of_position
        return sums.T @ sums
    from scipy import sparse  # Slow to import, and needed only for many small groups.

    # A matrix from votes to groups, once turned, lists each group's votes: a sort in one pass.
    each = np.arange(len(groups) + 1, dtype=np.int32)
    members = sparse.csr_array((residual, groups.astype(np.int32), each)).tocsc()
    sides = np.stack([first, second], axis=1, dtype=np.int32)[members.indices].ravel()
    signed = np.stack([members.data, -members.data], axis=1).ravel()
    scattered = sparse.csr_array((signed, sides, 2 * members.indptr), shape=(count, width))
    products: Floats = (scattered.T @ scattered).toarray()
    along = residual * of_position[groups]
    products[-1] = np.bincount(first, along, width) - np.bincount(second, along, width)
    products[-1, -1] = of_position @ of_position
    products[:, -1] = products[-1]
    return products
