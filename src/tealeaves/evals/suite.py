"""One score over several evals."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.details import Details
from tealeaves.evals.grid import Eval
from tealeaves.evals.scales import UNIT, common_scale
from tealeaves.messages import Note, listed, plural
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.judges import Judgements
from tealeaves.stats.pooling import Part, pooled, restricted


@dataclass(frozen=True)
class Suite:
    """The weighted mean of evals, for the models that ran them all. Of one eval, that eval."""

    models: pl.Series
    comparison: Comparison
    plain_mean: Floats
    """Each model's mean over all questions, whatever their eval."""
    weights: Floats
    """What a point on each eval's own scale adds to the suite's score."""
    rescaled: bool
    """Whether the evals had unlike scales, and were each put on the scale from 0 to 1."""


def suite_of(details: Sequence[Details], criteria: Criteria) -> Suite | None:
    """None if no model ran every eval."""
    evals = [each.tested for each in details]
    if len(evals) == 1:
        alone = details[0].comparison
        return Suite(evals[0].models, alone, alone.models.split.mean, np.ones(1), rescaled=False)
    if (models := _in_every(evals)[0]).is_empty():
        return None
    shares, scale = criteria.shares(evals), common_scale([each.scale for each in evals])
    measured, weights = [each.comparison.measured for each in details], shares
    if scale is None:
        weights = shares / np.array([each.scale.width or 1 for each in evals])
        evals = [each.as_shares() for each in evals]
        measured = [each.measured() for each in evals]
    rows = [each.rows_of(models) for each in evals]
    names = pl.concat(each.questions for each in evals).rank("dense").to_numpy().astype(np.int64)
    sizes = np.array([len(each.questions) for each in evals])
    questions = np.split(names, sizes.cumsum()[:-1])
    parts = [
        Part(restricted(own, row), scores.cells.mean[row], share, asked, scores.cluster_codes)
        for own, row, scores, share, asked in zip(
            measured, rows, evals, shares, questions, strict=True
        )
    ]
    runs = _joined_runs(evals, rows, shares * sizes.sum() / sizes)
    judged = _joined_judgements(evals, models, shares, questions)
    comparison = criteria.inferred(pooled(parts, scale or UNIT), runs, judged)
    lost = [
        weight * each.lost_leads[np.ix_(row, row)]
        for each, row, weight in zip(details, rows, weights, strict=True)
        if each.lost_leads is not None
    ]
    comparison = criteria.allowing_for(comparison, reduce(np.add, lost) if lost else None)
    alone_in = [part.measured.split[: len(models)] for part in parts]
    plain = np.average([one.mean for one in alone_in], 0, [one.questions for one in alone_in])
    if any(each.statistic for each in evals):
        plain = np.full(len(models), np.nan)
    return Suite(models, comparison, plain, weights, rescaled=scale is None)


def suite_notes(evals: Sequence[Eval], suite: Suite | None) -> Iterator[Note]:
    if suite is None:
        yield Note("no-suite", "No model ran every eval, so there is no overall score.")
        return
    if len(absent := _in_every(evals)[1]):
        yield Note(
            "suite-leaves-out-models",
            f"The suite leaves out {plural(len(absent), 'model')} that did not run every eval: "
            f"{listed(absent, 3)}.",
        )
    if suite.rescaled:
        scales = listed({str(each.scale): None for each in evals})
        yield Note(
            "suite-rescaled",
            f"The evals have different scales ({scales}), so each is put on 0 to 1 before they are "
            "averaged. The overall figures, slices, margin and minimum score are on that scale.",
        )
    if pl.concat(each.questions for each in evals).is_duplicated().any():
        yield Note(
            "suite-shares-questions",
            "A question whose identifier is in several evals counts as one piece of evidence for "
            "the overall score, not several.",
        )


def _in_every(evals: Sequence[Eval]) -> tuple[pl.Series, pl.Series]:
    """The models that ran every eval, and the others."""
    seen = pl.concat(scores.models for scores in evals).rename("model").to_frame()
    tally = seen.group_by("model", maintain_order=True).len()
    complete = tally["len"] == len(evals)
    return tally["model"].filter(complete), tally["model"].filter(~complete)


def _joined_runs(
    evals: Sequence[Eval], rows: Sequence[Ints], scales: Floats
) -> Iterator[list[Floats]] | None:
    """A run shifts every eval at once, so its scores on them all make one row.

    Evals that share no run go in separate blocks, as one table would be mostly empty.
    """
    if all(scores.runs is None for scores in evals):
        return None

    def blocks(model: int) -> list[Floats]:
        runs = [scores.runs_of(row[model]) for scores, row in zip(evals, rows, strict=True)]
        return [table(runs, group) for group in _linked(runs)]

    def table(runs: list[dict[str, Floats]], group: list[int]) -> Floats:
        names = dict.fromkeys(name for at in group for name in runs[at])
        absent = {at: np.full(len(evals[at].questions), np.nan) for at in group}
        return np.hstack(
            [scales[at] * np.array([runs[at].get(n, absent[at]) for n in names]) for at in group]
        )

    return map(blocks, range(len(rows[0])))


def _linked(runs: Sequence[Iterable[str]]) -> list[list[int]]:
    """The places of the evals, in groups that share no run's name."""
    group = np.arange(len(runs))
    first_in: dict[str, int] = {}
    for place, names in enumerate(runs):
        for other in {first_in.setdefault(name, place) for name in names}:
            group[group == group[place]] = group[other]
    return [np.flatnonzero(group == label).tolist() for label in np.unique(group)]


def _joined_judgements(
    evals: Sequence[Eval], models: pl.Series, shares: Floats, questions: Sequence[Ints]
) -> Judgements | None:
    """A judge leans the same way on every eval."""
    parts = []
    for scores, share, asked in zip(evals, shares, questions, strict=True):
        if scores.judgements is not None:
            own = scores.of_models(models)
            names = asked[scores.questions.is_in(own.questions.implode()).to_numpy()]
            if (one := own.judged()) is not None:
                parts.append(replace(one, question=names[one.question], weight=one.weight * share))
    return Judgements.joined(parts) if parts else None
