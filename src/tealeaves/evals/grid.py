"""Sum rows up into one grid of models by questions for each eval."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError
from tealeaves.evals.read.rows import Rows
from tealeaves.messages import Note, listed, plural
from tealeaves.stats.split import Cells, ratio

MAX_MODELS = 6_000
MAX_CELLS = 300_000_000
_PERCENT = 100


@dataclass(frozen=True)
class Runs:
    """The cells again, with a row for each training run of each model."""

    model: Ints
    names: list[str]
    cells: Cells

    def tables(self, models: int) -> Iterator[dict[str, Floats]]:
        """For each model, its scores by the name of the run."""
        for model in range(models):
            rows = np.flatnonzero(self.model == model)
            yield {self.names[row]: self.cells.mean[row] for row in rows}

    def average(self, scores: Floats) -> Floats:
        """From a row per run to a row per model, each run counting the same."""
        starts = np.flatnonzero(np.diff(self.model, prepend=-1))
        totals = np.add.reduceat(np.nan_to_num(scores), starts)
        return ratio(totals, np.add.reduceat(~np.isnan(scores), starts, dtype=int))


@dataclass(frozen=True)
class Eval:
    name: str
    models: pl.Series
    questions: pl.Series
    cells: Cells
    clusters: Ints | None = None
    """The number of each question's group."""
    runs: Runs | None = None
    answers: pl.DataFrame | None = None
    """Each sample's answer and score, and its place in the flattened `sampled` cells."""

    @property
    def sampled(self) -> Cells:
        """Cells whose samples all come from one set of weights."""
        return self.cells if self.runs is None else self.runs.cells

    def of_questions(self, kept: Bools) -> "Eval":
        clusters, runs, answers = self.clusters, self.runs, self.answers
        if clusters is not None:
            clusters = np.unique(clusters[kept], return_inverse=True)[1]
        if runs is not None:
            runs = replace(runs, cells=runs.cells.of_questions(kept))
        if answers is not None:
            row, question = np.divmod(answers["cell"].to_numpy(), len(kept))
            cell = row * kept.sum() + kept.cumsum()[question] - 1
            answers = answers.with_columns(cell=cell).filter(kept[question])
        questions, cells = self.questions.filter(kept), self.cells.of_questions(kept)
        return Eval(self.name, self.models, questions, cells, clusters, runs, answers)


def evals_of(rows: Rows) -> list[Eval]:
    """In the order in which they first appear, as are their models and questions."""
    frame = rows.frame
    several = frame.select(pl.col("eval").n_unique()).item() > 1
    frames = frame.partition_by("eval") if several else [frame]
    evals = [_eval(part, rows.source) for part in frames]
    if (top := max(scores.cells.top for scores in evals)) > 1:
        # Scores that are all 0 show no scale of their own.
        evals = [
            scores
            if np.nansum(abs(scores.cells.mean))
            else replace(scores, cells=replace(scores.cells, top=top))
            for scores in evals
        ]
    return evals


def measurable(evals: list[Eval], source: str) -> tuple[list[Eval], list[Note]]:
    """The evals with two questions or more, and a note of the others."""
    kept = [scores for scores in evals if len(scores.questions) > 1]
    single = [scores.name for scores in evals if len(scores.questions) < 2]
    if not kept:
        raise one_question(single[0], source)
    note = Note("one-question", f"Left out, having only one question: {listed(single)}.")
    return kept, [note] if single else []


def one_question(name: str, source: str) -> InputError:
    cause = f"eval {name!r} has only one question, so its noise cannot be measured"
    return InputError(source, cause, "Give results for at least two questions, or leave it out")


def number_labels(frame: pl.DataFrame, column: str) -> tuple[pl.Series, pl.Expr]:
    """The column's labels in order of appearance, and each row's position among them."""
    distinct = _streamed(frame, pl.col(column).unique(maintain_order=True))
    codes = distinct.to_physical().to_numpy()
    position = np.zeros(codes.max() + 1, np.int32)
    position[codes] = np.arange(len(codes))
    numbered = pl.lit(pl.Series(position)).gather(pl.col(column).to_physical())
    return distinct.cast(pl.String), numbered


def _streamed(frame: pl.DataFrame, expression: pl.Expr) -> pl.Series:
    return frame.lazy().select(expression).collect(engine="streaming").to_series()


def _eval(frame: pl.DataFrame, source: str) -> Eval:
    name = frame.head(1)["eval"].item()
    models, model = number_labels(frame, "model")
    questions, question = number_labels(frame, "question")
    if len(models) * len(questions) > MAX_CELLS:
        raise InputError(
            source,
            f"{len(models):,} models by {len(questions):,} questions is over the limit of "
            f"{MAX_CELLS:,} cells",
            "Check that models share question identifiers, or analyse fewer at once",
        )
    if len(models) > MAX_MODELS:
        cause = f"eval {name!r} has {len(models):,} models, over the limit of {MAX_MODELS:,}"
        raise InputError(source, cause, "Check the model column, or analyse fewer at once")
    cell = _streamed(frame, model * len(questions) + question).to_numpy()
    score, counts = frame["score"].to_numpy(), frame.get_column("count", default=None)
    shape = len(models), len(questions)
    cells, runs = _cells(cell, score, counts, shape), None
    _check_one_scale(cells, models, source)
    clusters = _clusters(frame, cell, questions, source) if _has(frame, "cluster") else None
    if _has(frame, "run"):
        owner, names, run = _number_runs(frame, cell // len(questions))
        if len(owner) * len(questions) > MAX_CELLS:
            cause = f"{len(owner):,} runs by {len(questions):,} questions is over the limit"
            raise InputError(source, cause, "Check that the run column names training runs")
        shift = _run_shifts(run, score - cells.mean.take(cell), counts)
        variance = _cells(cell, score, counts, shape, shift).variance
        cell = run * len(questions) + cell % len(questions)
        runs = Runs(owner, names, _cells(cell, score, counts, (len(owner), len(questions))))
        cells = replace(cells, mean=runs.average(runs.cells.mean), variance=variance)
    answers = frame.select("answer", "score", cell=cell) if _has(frame, "answer") else None
    return Eval(name, models, questions, cells, clusters, runs, answers)


def _check_one_scale(cells: Cells, models: pl.Series, source: str) -> None:
    if cells.pass_fail.all() or not cells.pass_fail.any():
        return
    highest, others = np.fmax.reduce(cells.mean, 1), ~cells.pass_fail
    ones = cells.pass_fail & (highest > 0)
    if not ones.any() or highest.max() != _PERCENT:
        return
    passes = np.nan_to_num(cells.mean[others] * cells.count[others]) / _PERCENT
    if np.allclose(passes, passes.round()):
        raise InputError(
            source,
            f"a pass is 1 for {listed(models.filter(ones), 3)} but 100 for "
            f"{listed(models.filter(others), 3)}",
            "Put all models on one scale",
        )


def _has(frame: pl.DataFrame, column: str) -> bool:
    return column in frame and frame[column].null_count() < frame.height


def _clusters(frame: pl.DataFrame, cell: Ints, questions: pl.Series, source: str) -> Ints:
    """A question that no row puts in a cluster is a cluster of its own."""
    named = frame["cluster"].is_not_null().to_numpy()
    label = frame["cluster"].drop_nulls().to_physical().to_numpy()
    question = cell[named] % len(questions)
    clusters = -1 - np.arange(len(questions))
    clusters[question] = label
    if len(torn := np.unique(question[clusters[question] != label])):
        raise InputError(
            source,
            f"{plural(len(torn), 'question')}, such as {questions[int(torn[0])]!r}, "
            "cannot be in more than one cluster",
            "Give each question one cluster, and questions of different clusters different names",
        )
    return np.unique(clusters, return_inverse=True)[1]


def _number_runs(frame: pl.DataFrame, model: Ints) -> tuple[Ints, list[str], Ints]:
    """Each run's model and name, and each row's run. A blank is a run like any other."""
    named = frame.select(pl.col("run").cast(pl.String).fill_null("").cast(frame["run"].dtype))
    names, number = number_labels(named, "run")
    key = model.astype(np.int64) * len(names) + _streamed(named, number).to_numpy()
    distinct, run = np.unique(key, return_inverse=True)
    return distinct // len(names), names.gather(distinct % len(names)).to_list(), run


def _run_shifts(run: Ints, residual: Floats, counts: pl.Series | None) -> Floats:
    """How far each row's run sits from its model, which is not prediction noise."""
    weight = np.ones(len(run)) if counts is None else counts.fill_null(1).to_numpy()
    return ratio(np.bincount(run, residual * weight), np.bincount(run, weight))[run]


def _one_row_a_cell(cell: Ints, score: Floats, shape: tuple[int, int]) -> Floats | None:
    """The grid of scores, if the rows fill it exactly. Then there is nothing to add up."""
    if len(cell) != shape[0] * shape[1]:
        return None
    if (cell[1:] > cell[:-1]).all():
        return score.reshape(shape)
    grid = np.full(len(cell), np.nan)
    grid[cell] = score
    return None if np.isnan(grid.min()) else grid.reshape(shape)


def _cells(
    cell: Ints,
    score: Floats,
    counts: pl.Series | None,
    shape: tuple[int, int],
    shift: Floats | None = None,
) -> Cells:
    def add_up(values: Any) -> Any:
        # Unlike bincount, this keeps narrow types, and new memory is most of the cost here.
        totals = np.zeros(shape, values.dtype)
        np.add.at(totals.reshape(-1), cell, values)
        return totals

    weight = None if counts is None else counts.fill_null(1).to_numpy()
    is_rate = False if counts is None else counts.is_not_null().to_numpy()
    if weight is None and (grid := _one_row_a_cell(cell, score, shape)) is not None:
        count, mean = np.broadcast_to(np.int32(1), shape), grid
    else:
        count = add_up(np.int32(1) if weight is None else weight)
        mean = add_up(score if weight is None else score * weight)
        with np.errstate(invalid="ignore"):
            mean /= count
    pass_fail = np.ones(shape[0], bool)
    other, top = (score != 0) & (score != 1) & np.logical_not(is_rate), 1
    if score[other.argmax()] == _PERCENT and ((score == 0) | (score == _PERCENT)).all():
        top = _PERCENT
    else:
        pass_fail[cell[other] // shape[1]] = False
    if count.max() < 2:
        return Cells(count, mean, None, pass_fail, top)

    squares = score - mean.take(cell)
    if shift is not None:
        squares -= shift
    squares **= 2
    # The mean of equal samples can be off by a rounding error, which is not prediction noise.
    squares[squares < (1e-13 * score) ** 2] = 0
    if weight is not None:
        squares = weight * (squares + is_rate * score * (1 - score))
    variance = add_up(squares) / np.where(count > 1, count - 1, np.nan)
    return Cells(count, mean, variance, pass_fail, top)
