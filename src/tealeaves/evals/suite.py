"""One score over several evals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.evals.details import Details
from tealeaves.evals.grid import Eval
from tealeaves.messages import Note, listed, plural
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.pooling import Link, pooled, restricted, same_questions
from tealeaves.stats.split import ratio


@dataclass(frozen=True)
class Suite:
    models: pl.Series
    comparison: Comparison


def suite_of(details: Sequence[Details]) -> tuple[Suite | None, list[Note]]:
    """The weighted mean for the models that ran every eval, and notes."""
    if len(details) < 2:
        return None, []
    evals, criteria = [each.scores for each in details], details[0].criteria
    seen = pl.concat(scores.models for scores in evals).rename("model").to_frame()
    tally = seen.group_by("model", maintain_order=True).len()
    models = tally.filter(pl.col("len") == len(evals))["model"]
    if models.is_empty():
        return None, [Note("no-suite", "No model ran every eval, so there is no overall score.")]

    notes = []
    if len(absent := tally.filter(pl.col("len") < len(evals))["model"]):
        notes.append(
            Note(
                "suite-leaves-out-models",
                f"The suite leaves out {plural(len(absent), 'model')} that did not run every eval: "
                f"{listed(absent, 3)}.",
            )
        )
    if len({bool(scores.cells.pass_fail.all()) for scores in evals}) > 1:
        notes.append(
            Note(
                "suite-mixes-scales",
                "The suite mixes pass/fail and other scores; a wider scale counts for more.",
            )
        )
    elif len({scores.cells.top for scores in evals}) > 1:
        notes.append(
            Note(
                "suite-mixes-scales",
                "The suite mixes passes of 1 and of 100; the wider scale counts for more.",
            )
        )
    sizes, weights = np.array([len(scores.questions) for scores in evals]), criteria.shares(evals)
    rows = [_positions(scores.models, models) for scores in evals]
    links = list(_links(evals, rows))
    if links:
        linked = {evals[end].name: None for link in links for end in (link.first, link.second)}
        notes.append(
            Note(
                "suite-shares-questions",
                f"{listed(linked, 4)} share questions, and the suite's errors allow for that.",
            )
        )
    parts = [restricted(e.comparison.measured, row) for e, row in zip(details, rows, strict=True)]
    runs = _joined_runs(evals, rows, weights * sizes.sum() / sizes)
    return Suite(models, criteria.inferred(pooled(parts, weights, links), runs, evals)), notes


def _positions(labels: pl.Series, wanted: pl.Series) -> Ints:
    return wanted.replace_strict(labels, np.arange(len(labels))).to_numpy()


def _links(evals: Sequence[Eval], rows: Sequence[Ints]) -> Iterator[Link]:
    """Evals such as one task under two prompts, whose errors move together."""
    names = pl.concat(scores.questions for scores in evals)
    names = names.filter(names.is_duplicated()).unique(maintain_order=True)
    column = np.full((len(evals), len(names)), -1)
    difficulty = np.full(column.shape, np.nan)
    for number, scores in enumerate(evals if len(names) else ()):
        common = scores.questions.is_in(names.implode())
        if common.any():
            places = _positions(names, scores.questions.filter(common))
            present = scores.cells.count > 0
            means = ratio(scores.cells.mean.sum(0, where=present), present.sum(0))
            column[number, places] = common.arg_true().to_numpy()
            difficulty[number, places] = means[common.to_numpy()]
    for ends in same_questions(difficulty):
        shared = (column[list(ends)] >= 0).all(0)
        first, second = (evals[e].cells.mean[np.ix_(rows[e], column[e, shared])] for e in ends)
        yield Link(*ends, first, second)


def _joined_runs(
    evals: Sequence[Eval], rows: Sequence[Ints], scales: Floats
) -> list[dict[str, Floats]] | None:
    """A run shifts every eval at once, so its scores on them all make one row."""
    if all(scores.runs is None for scores in evals):
        return None
    tables = [
        None if scores.runs is None else list(scores.runs.tables(len(scores.models)))
        for scores in evals
    ]
    joined = []
    for model in range(len(rows[0])):
        runs: list[dict[str, Floats]] = [
            {} if own is None else own[row[model]] for own, row in zip(tables, rows, strict=True)
        ]
        means = [scores.cells.mean[row[model]] for scores, row in zip(evals, rows, strict=True)]
        # Where a run skipped an eval, the model's mean stands in, and adds no spread.
        joined.append(
            {
                name: np.concatenate(
                    [
                        scale * own.get(name, mean)
                        for own, mean, scale in zip(runs, means, scales, strict=True)
                    ]
                )
                for name in dict.fromkeys(name for own in runs for name in own)
            }
        )
    return joined
