"""Sum rows up into one grid of models by questions for each eval."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.judges import by_answer
from tealeaves.evals.read.labels import holds_free_text, label_of, shown
from tealeaves.evals.read.rows import Rows
from tealeaves.evals.scales import PERCENT, UNIT, USUAL, scales_of
from tealeaves.evals.statistic import Statistic, of_rows
from tealeaves.messages import Note, listed, option, plural
from tealeaves.stats.comparison import Measured, measure
from tealeaves.stats.judges import Judgements, with_judge_noise
from tealeaves.stats.split import Cells, Scale, ratio

MAX_MODELS = 6_000
MAX_CELLS = 300_000_000
_RECORDS = ("answers", "judgements", "labelled", "parts")


@dataclass(frozen=True)
class Runs:
    """The cells again, with a row for each training run of each model."""

    model: Ints
    names: list[str]
    cells: Cells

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
    scale: Scale
    positions: Ints
    """Each question's place in the input, from 1."""
    cluster_codes: Ints | None = None
    """Each question's cluster, under a number that holds across evals; negative for none."""
    runs: Runs | None = None
    answers: pl.DataFrame | None = None
    """Each sample's answer and score, and its `cell`: its place in the flattened `sampled`."""
    judgements: pl.DataFrame | None = None
    """With several judges, each judgement's `cell`, and its `share` of that model's cell."""
    labelled: pl.DataFrame | None = None
    """If people labelled any, the same for each sample, with its `score` and its `human` label."""
    human_scale: Scale | None = None
    statistic: Statistic | None = None
    """What the eval is scored by, if not by the mean of `cells`."""
    parts: pl.DataFrame | None = None
    """With a statistic, each sample's `cell` and `share`, and its `parts` in it."""

    @property
    def sampled(self) -> Cells:
        """Cells whose samples all come from one set of weights."""
        return self.cells if self.runs is None else self.runs.cells

    @cached_property
    def clusters(self) -> Ints | None:
        """The number of each question's group, from 0."""
        codes = self.cluster_codes
        return None if codes is None else np.unique(codes, return_inverse=True)[1]

    @cached_property
    def is_private(self) -> bool:
        return holds_free_text(self.questions)

    def labels(self, questions: pl.Series, show_text: bool) -> pl.Series:
        """What a report calls these questions."""
        if show_text or not self.is_private:
            return questions
        return pl.Series(list(map(label_of, questions)), dtype=pl.String)

    def rows_of(self, models: pl.Series) -> Ints:
        return models.replace_strict(self.models, np.arange(len(self.models))).to_numpy()

    def runs_of(self, model: int) -> dict[str, Floats]:
        """A model's scores by the name of the run."""
        if self.runs is None:
            return {"": self.cells.mean[model]}
        rows = np.flatnonzero(self.runs.model == model)
        return {self.runs.names[row]: self.runs.cells.mean[row] for row in rows}

    def places(self, records: pl.DataFrame) -> tuple[Ints, Ints]:
        """The model and the question of each record."""
        row, question = np.divmod(records["cell"].to_numpy(), len(self.questions))
        return row if self.runs is None else self.runs.model[row], question

    def weights(self, records: pl.DataFrame) -> Floats:
        """Each record's share of its model's mean."""
        answered = (self.cells.count > 0).sum(1)
        return ratio(records["share"].to_numpy(), answered[self.places(records)[0]])

    def judged(self) -> Judgements | None:
        if (rows := self.judgements) is None or rows.is_empty():
            return None
        model, question = self.places(rows)
        judge, peers, from_answer, score = (
            rows[name].to_numpy() for name in ("judge", "peers", "from_answer", "score")
        )
        from_model = score - np.nanmean(self.cells.mean, 1)[model]
        return Judgements(
            model, question, judge, self.weights(rows), peers, from_answer, from_model
        )

    def measured(self) -> Measured:
        measured = measure(self.cells, self.clusters)
        if (judged := self.judged()) is None:
            return measured
        return replace(measured, split=with_judge_noise(measured.split, judged, len(self.models)))

    def of_questions(self, kept: Bools) -> "Eval":
        codes, runs = self.cluster_codes, self.runs
        return replace(
            self,
            questions=self.questions.filter(kept),
            cells=self.cells.of_questions(kept),
            positions=self.positions[kept],
            cluster_codes=None if codes is None else codes[kept],
            runs=runs and replace(runs, cells=runs.cells.of_questions(kept)),
            **self._records_of(np.arange(len(self.sampled.mean)), np.flatnonzero(kept)),
        )

    def of_models(self, models: pl.Series) -> "Eval":
        """These, in this order, on the questions that any of them answered."""
        sampled = kept = self.rows_of(models)
        if (runs := self.runs) is not None:
            owner, sampled = np.nonzero(runs.model == kept[:, None])
            runs = Runs(owner, [runs.names[row] for row in sampled], runs.cells.of_rows(sampled))
        records = self._records_of(sampled, np.arange(len(self.questions)))
        own = replace(self, models=models, cells=self.cells.of_rows(kept), runs=runs, **records)
        answered = own.cells.count.max(0) > 0
        return own if answered.all() else own.of_questions(answered)

    def _records_of(self, rows: Ints, questions: Ints) -> dict[str, Any]:
        """The tables with a `cell`, for these rows and columns of `sampled`."""
        records = {n: getattr(self, n) for n in _RECORDS if getattr(self, n) is not None}
        if not records:
            return {}
        new_row, new_question = (np.full(size, -1) for size in self.sampled.mean.shape)
        new_row[rows], new_question[questions] = np.arange(len(rows)), np.arange(len(questions))
        for name, frame in records.items():
            row, question = np.divmod(frame["cell"].to_numpy(), len(new_question))
            row, question = new_row[row], new_question[question]
            moved = frame.with_columns(cell=row * len(questions) + question)
            records[name] = moved.filter((row >= 0) & (question >= 0))
        return records

    def as_shares(self) -> "Eval":
        """The same scores, put on the scale from 0 to 1."""
        runs = self.runs and replace(self.runs, cells=self.runs.cells.as_shares(self.scale))
        shares = replace(self, cells=self.cells.as_shares(self.scale), scale=Scale(0, 1), runs=runs)
        if self.judgements is None:
            return shares
        moved = self.judgements.with_columns(pl.col("score") - self.scale.low)
        scaled = pl.col("score", "from_answer") / (self.scale.width or 1)
        return replace(shares, judgements=moved.with_columns(scaled))


def evals_of(
    rows: Rows, lower_is_better: bool, scale: Scale | None, *, exactly: bool = False
) -> list[Eval]:
    """In the order in which they first appear, as are their models and questions.

    A stated `scale` is that of the graded evals, or `exactly` that of all.
    """
    frame = rows.frame
    several = frame.select(pl.col("eval").n_unique()).item() > 1
    frames = {
        part["eval"][0]: part for part in (frame.partition_by("eval") if several else [frame])
    }
    labels = {
        name: part.select(score="human").drop_nulls()
        for name, part in frames.items()
        if _has(part, "human")
    }
    # A stated scale is that of the verdict, and so of the labels where there are any.
    human_scales = dict.fromkeys(labels, scale) if scale and exactly else scales_of(labels, scale)
    scales = scales_of({name: frames[name] for name in labels}, None)
    scales |= _scales_of_statistics(frames, None if exactly else scale)
    others = {name: part for name, part in frames.items() if name not in scales}
    scales |= dict.fromkeys(others, scale) if scale and exactly else scales_of(others, scale)
    evals = [
        replace(
            _eval(_errors_as_worst(part, scales[name], lower_is_better), scales[name], rows.source),
            human_scale=human_scales.get(name),
        )
        for name, part in frames.items()
    ]
    for one in evals:
        if one.statistic is None or one.statistic.scale is None:
            _check_one_scale(one, rows.source, stated=scale is not None)
    return [
        one
        if scale or one.scale in USUAL
        else replace(one, cells=replace(one.cells, open_ended=True))
        for one in evals
    ]


def _scales_of_statistics(
    frames: dict[str, pl.DataFrame], stated: Scale | None
) -> dict[str, Scale]:
    found = {
        name: own.scale for name, part in frames.items() if (own := of_rows(part)) and own.scale
    }
    if len(found) == len(frames) and stated not in (None, *found.values()):
        raise OptionError("scale", "the statistic has a scale of its own", "Leave it out")
    return found


def with_values(scores: Eval, cell: Ints, values: Floats) -> Eval:
    """With a value in place of each sample's score. `cell` is its place in `sampled`."""
    cells, runs = _cells(cell, values, None, scores.sampled.mean.shape, scores.scale), scores.runs
    if runs is not None:
        run, question = np.divmod(cell, len(scores.questions))
        runs, own = replace(runs, cells=cells), runs.model[run] * len(scores.questions) + question
        mean = runs.average(cells.mean)
        shift = _run_shifts(run, values - mean.take(own), None)
        cells = replace(_cells(own, values, None, mean.shape, scores.scale, shift), mean=mean)
    cells = replace(cells, pass_fail=np.zeros(len(scores.models), bool))
    return replace(scores, cells=cells, runs=runs, answers=None, judgements=None, parts=None)


def _errors_as_worst(frame: pl.DataFrame, scale: Scale, lower_is_better: bool) -> pl.DataFrame:
    if "errored" not in frame:
        return frame
    worst = float(scale.high if lower_is_better else scale.low)
    return frame.with_columns(score=pl.when("errored").then(worst).otherwise("score"))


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


def _eval(frame: pl.DataFrame, scale: Scale, source: str) -> Eval:
    name = frame.head(1)["eval"].item()
    frame, judgements = by_answer(frame, source) if _has(frame, "judge") else (frame, None)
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
    cells, runs = _cells(cell, score, counts, shape, scale), None
    clusters = _clusters(frame, cell, questions, source) if _has(frame, "cluster") else None
    if _has(frame, "run"):
        owner, names, run = _number_runs(frame, cell // len(questions))
        if len(owner) * len(questions) > MAX_CELLS:
            cause = f"{len(owner):,} runs by {len(questions):,} questions is over the limit"
            raise InputError(source, cause, "Check that the run column names training runs")
        shift = _run_shifts(run, score - cells.mean.take(cell), counts)
        variance = _cells(cell, score, counts, shape, scale, shift).variance
        cell = run * len(questions) + cell % len(questions)
        runs = Runs(owner, names, _cells(cell, score, counts, (len(owner), len(questions)), scale))
        cells = replace(cells, mean=runs.average(runs.cells.mean), variance=variance)
    answers = frame.select("answer", "score", cell=cell) if _has(frame, "answer") else None
    positions = np.arange(1, len(questions) + 1)
    scores = Eval(name, models, questions, cells, scale, positions, clusters, runs, answers)
    if judgements is None and not _has(frame, "human") and not _has(frame, "statistic"):
        return scores
    samples = frame.select(cell=cell).with_columns(share=_shares(scores, cell, counts))
    if _has(frame, "statistic"):
        scores = _with_statistic(scores, frame, samples, source)
    if judgements is not None:
        judgements = judgements.drop("row").hstack(samples[judgements["row"]])
        judgements = judgements.with_columns(pl.col("share") / pl.col("peers"))
    labelled = samples.hstack(frame.select("score", "human")) if _has(frame, "human") else None
    return replace(scores, judgements=judgements, labelled=labelled)


def _with_statistic(scores: Eval, frame: pl.DataFrame, samples: pl.DataFrame, source: str) -> Eval:
    names = frame["statistic"].unique(maintain_order=True).cast(pl.String).fill_null("the mean")
    if len(names := names.str.split("|").list.first().unique(maintain_order=True)) > 1:
        cause = f"{scores.name} is scored in several ways: by {listed(names)}"
        raise InputError(source, cause, "Analyse those results apart")
    parts = frame.select(parts="parts" if _has(frame, "parts") else pl.concat_list("score"))
    return replace(scores, statistic=of_rows(frame), parts=samples.hstack(parts))


def _shares(scores: Eval, cell: Ints, counts: pl.Series | None) -> Floats:
    """Each sample's share of its model's score on its question. Each run counts the same."""
    size = 1 if counts is None else counts.fill_null(1).to_numpy()
    shares: Floats = size / scores.sampled.count.take(cell)
    if scores.runs is None:
        return shares
    row, question = np.divmod(cell, len(scores.questions))
    place = scores.runs.model[row] * len(scores.questions) + question
    return shares / np.bincount(place, shares)[place]


def _check_one_scale(scores: Eval, source: str, *, stated: bool) -> None:
    cells, models = scores.cells, scores.models
    if cells.scale != PERCENT or cells.pass_fail.all():
        return
    highest = np.fmax.reduce(cells.mean, 1)
    ones, hundreds, best = highest == 1, cells.pass_fail & (highest > 1), "a pass is"
    if not (stated or (ones.any() and hundreds.any())):
        ones, hundreds, best = (highest > 0.5) & (highest <= 1), highest > 1, "scores run up to"
    if ones.any() and hundreds.any():
        raise InputError(
            source,
            f"{best} 1 for {listed(models.filter(ones), 3)} but 100 for "
            f"{listed(models.filter(hundreds), 3)}",
            f"Put all models on one scale, or if they are, state it with {option('scale')}",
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
            f"{plural(len(torn), 'question')}, such as {shown(questions[int(torn[0])])!r}, "
            "cannot be in more than one cluster",
            "Give each question one cluster, and questions of different clusters different names",
        )
    return clusters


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


def _rate_cells(
    cell: Ints, score: Floats, counts: pl.Series, shape: tuple[int, int]
) -> Cells | None:
    """For one pass rate a cell, whose variance follows from the rate alone."""
    if counts.has_nulls() or (mean := _one_row_a_cell(cell, score, shape)) is None:
        return None
    size: Any = counts[0]
    if (counts != size).any():
        size = np.empty(shape, np.int64)
        size.reshape(-1)[cell] = counts.to_numpy()
    count, variance = np.broadcast_to(size, shape), None
    if np.max(size) > 1:
        variance = 1 - mean
        variance *= mean
        variance *= ratio(np.asarray(size), np.asarray(size - 1))
    return Cells(count, mean, variance, np.ones(shape[0], bool), UNIT)


def _cells(
    cell: Ints,
    score: Floats,
    counts: pl.Series | None,
    shape: tuple[int, int],
    scale: Scale,
    shift: Floats | None = None,
) -> Cells:
    def add_up(values: Any) -> Any:
        # Unlike bincount, this keeps narrow types, and new memory is most of the cost here.
        totals = np.zeros(shape, values.dtype)
        np.add.at(totals.reshape(-1), cell, values)
        return totals

    plain = scale == UNIT and shift is None
    if plain and counts is not None and (cells := _rate_cells(cell, score, counts, shape)):
        return cells
    weight = None if counts is None else counts.fill_null(1).to_numpy()
    is_rate = False if counts is None else counts.is_not_null().to_numpy()
    if weight is None and (grid := _one_row_a_cell(cell, score, shape)) is not None:
        count, mean = np.broadcast_to(np.int32(1), shape), grid
    else:
        count = add_up(np.int32(1) if weight is None else weight)
        mean = add_up(score if weight is None else score * weight)
        with np.errstate(invalid="ignore"):
            mean /= count
    pass_fail = np.full(shape[0], scale.low == 0)
    graded = (score != 0) & (score != scale.high)
    if scale.high == 1:
        graded &= np.logical_not(is_rate)
    pass_fail[cell[graded] // shape[1]] = False
    if count.max() < 2:
        return Cells(count, mean, None, pass_fail, scale)

    squares = score - mean.take(cell)
    if shift is not None:
        squares -= shift
    squares **= 2
    # The mean of equal samples can be off by a rounding error, which is not prediction noise.
    squares[squares < (1e-13 * score) ** 2] = 0
    if weight is not None:
        squares = weight * (squares + is_rate * score * (1 - score))
    variance = add_up(squares) / np.where(count > 1, count - 1, np.nan)
    return Cells(count, mean, variance, pass_fail, scale)
