"""Noise from judges: in single judgements, and in leanings that shift all of a model's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.stats.intervals import blended_df
from tealeaves.stats.split import Split, ratio, sides

_DOUBTED = 0.35
"""A few judges often agree by luck, so this share of their spread rests on their few degrees of
freedom even where chance would explain it. It is the least that keeps coverage at 93%."""
_ENOUGH = 10
"""With this many judgements, a judge's harshness is as much measured as not."""


@dataclass(frozen=True)
class Judgements:
    """One entry a judgement."""

    model: Ints
    question: Ints
    judge: Ints
    weight: Floats
    """Its share of its model's mean."""
    peers: Ints
    """How many judgements its answer has."""
    from_answer: Floats
    from_model: Floats
    """Its score less its answer's mean, and less its model's."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def renumbered(self) -> Self:
        return replace(self, judge=np.unique(self.judge, return_inverse=True)[1])

    def by_judge(self, values: Floats, models: int) -> Floats:
        """Totals, with a row for each model and a column for each judge."""
        judges = self.judge.max() + 1
        place = self.model.astype(np.int64) * judges + self.judge
        return np.bincount(place, values, models * judges).reshape(models, judges).astype(float)

    def products(self, values: Floats, models: int) -> Floats:
        """Models by models. One judge's errors on one question may be shared between them."""
        from scipy import sparse

        place = self.question.astype(np.int64) * (self.judge.max() + 1) + self.judge
        column = np.unique(place, return_inverse=True)[1]
        table = sparse.csr_array((values, (self.model, column)), (models, column.max() + 1))
        if 4 * len(values) > models * column.max():
            dense: Floats = table.toarray()
            return dense @ dense.T
        return np.asarray((table @ table.T).toarray())

    def without_leanings(self, residual: Floats, models: int) -> Floats:
        """Less each judge's mean for each model, where it has enough judgements to show one."""
        own, counted = (self.model, self.judge), (residual != 0) | (self.peers > 1)
        count = self.by_judge(counted * 1.0, models)[own]
        mean = ratio(self.by_judge(residual, models)[own], count)
        centred = (residual - mean) * np.sqrt(ratio(count, count - 1))
        return np.where(counted & (count >= _ENOUGH), centred, residual)


def with_judge_noise(split: Split, judged: Judgements, models: int) -> Split:
    """`split` is of answers, each scored by the mean of its judgements."""
    judged = judged.renumbered()
    peers, weight, (a, b) = judged.peers, judged.weight, sides(models)
    if peers.max() < 2:
        return split
    scaled = judged.from_answer * np.sqrt(peers / np.maximum(peers - 1, 1))
    error = judged.without_leanings(scaled, models)

    def totals(values: Floats) -> Floats:
        return np.append(np.bincount(judged.model, weight * values, models), 0)

    own = ratio(totals(error**2), totals((peers > 1) * 1.0))
    own[-1], inverse = 0, totals(1 / peers)
    judgements = ratio(1 + (b < models), inverse[a] + inverse[b])
    shared = np.pad(judged.products(weight * error, models), (0, 1))[a, b]
    judge = np.maximum(own[a] + own[b] - 2 * shared * split.questions * judgements, 0)
    return replace(
        split,
        total=split.total + np.nan_to_num(judge * (1 - 1 / judgements)),
        prediction=np.maximum(split.prediction - np.nan_to_num(judge / judgements), 0),
        judge=judge,
        judgements=judgements,
    )


@dataclass(frozen=True)
class Leanings:
    """What other judges would change. Each array has the models, then the pairs, as in `sides`."""

    variance: Floats
    """What it adds to the squared error."""
    spread: Floats
    """The same before what chance explains is taken off."""
    df: Floats

    @classmethod
    def of(cls, judged: Judgements, models: int, *, fixed: bool) -> "Leanings":
        """Two-way clustering: the variance by judge, less that by judge and question.

        With `fixed` judges, all that counts is that models met them in unlike shares.
        """
        judged = judged.renumbered()
        shares, (a, b) = judged.by_judge(judged.weight, models), sides(models)
        luck = np.append(_luck_of_the_draw(judged, shares), 0)
        unlike = (b < models) * (luck[a] - luck[b]) ** 2
        if fixed:
            return cls(
                unlike * (unlike > 1e-20), 0 * unlike, np.full(len(a), float(len(judged.model)))
            )
        judges = np.nan_to_num(ratio(shares.sum(1) ** 2, (shares**2).sum(1)), nan=1)
        # An answer that was judged once can only be set against the model's other answers.
        alone = judged.peers == 1
        residual = np.where(alone, judged.from_model, judged.from_answer)
        panel = np.maximum(np.maximum(judges, 2)[judged.model], judged.peers)
        peers = np.where(alone, panel, judged.peers)
        factor = judged.weight * peers / (peers - 1) * np.sqrt(1 - 1 / panel)

        def of_sides(products: Floats) -> Floats:
            padded = np.pad(products, (0, 1))
            squares: Floats = padded[a, a] + padded[b, b] - 2 * padded[a, b]
            return np.where(squares > 1e-12 * (padded[a, a] + padded[b, b]), squares, 0)

        totals = judged.by_judge(factor * residual, models)
        chance = judged.products(factor * judged.without_leanings(residual, models), models)
        spread = of_sides(totals @ totals.T)
        variance = np.maximum(spread - of_sides(chance), unlike)
        fewest = np.minimum(judges[a], np.append(judges, np.inf)[b])
        return cls(variance, spread, np.maximum(fewest - 1, 1))

    def add_to(self, se: Floats, df: Floats) -> tuple[Floats, Floats]:
        variance = se**2 + self.variance
        doubtful = np.minimum(np.maximum(self.variance, _DOUBTED * self.spread), variance)
        blended = blended_df((variance - doubtful, df), (doubtful, self.df))
        return np.sqrt(variance), np.where(doubtful > 0, blended, df)


def _luck_of_the_draw(judged: Judgements, shares: Floats) -> Floats:
    """How far each model's mean is off for having met harsher or kinder judges than the others."""
    size = np.bincount(judged.model, minlength=len(shares))[:, None]
    size = np.nan_to_num(ratio(size, shares.sum(1, keepdims=True)))
    counts = shares * size
    totals = judged.by_judge(judged.weight * judged.from_model, len(shares)) * size
    # Least squares for model and judge, with the judges' effects shrunk and eliminated.
    shrunk = counts / (counts.sum(0) + _ENOUGH)
    design = np.diag(counts.sum(1) + 1e-9) - shrunk @ counts.T
    return np.asarray(np.linalg.solve(design, totals.sum(1) - shrunk @ totals.sum(0)))
