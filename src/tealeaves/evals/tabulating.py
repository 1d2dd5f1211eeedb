"""Sum rows up into one grid of models by questions for each eval."""

from dataclasses import replace

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.errors import InputError, OptionError
from tealeaves.evals import plausible
from tealeaves.evals.cells import cells_of
from tealeaves.evals.grid import Eval, Runs
from tealeaves.evals.judges import by_answer
from tealeaves.evals.read.labels import shown
from tealeaves.evals.read.rows import Rows
from tealeaves.evals.read.samples import CELL
from tealeaves.evals.read.vocabulary import is_cost
from tealeaves.evals.scales import USUAL, scales_of
from tealeaves.evals.statistic import of_rows
from tealeaves.messages import listed, plural
from tealeaves.stats.split import Scale, ratio

MAX_MODELS = 6_000
MAX_CELLS = 300_000_000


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
    scales |= {} if exactly else rows.scales
    others = {name: part for name, part in frames.items() if name not in scales}
    scales |= dict.fromkeys(others, scale) if scale and exactly else scales_of(others, scale)
    blanks, evals = _blanks(rows), []
    for name, part in frames.items():
        one = _eval(
            _errors_as_worst(part, scales[name], lower_is_better), scales[name], rows.source
        )
        own = _placed(blanks[name], one) if name in blanks else None
        evals.append(replace(one, human_scale=human_scales.get(name), blanks=own))
    for one in evals:
        if one.statistic is None or one.statistic.scale is None:
            # One model may well take under a second, and another a minute.
            stated = scale is not None or any(map(is_cost, rows.score_names))
            plausible.check_one_scale(one, rows.source, stated=stated)
        if one.statistic is None and not (exactly or rows.pooled):
            plausible.check_repeats(one, frames[one.name], rows.score_names, rows.source)
        if scale is None and (one.statistic is None or one.statistic.formula is None):
            plausible.check_codes(one, frames[one.name], rows.score_names, rows.source)
            plausible.check_time_units(one, rows.score_names, rows.source)
            if not (lower_is_better or one.name in rows.scales):
                plausible.check_tops(one, rows.source)
    return [
        one
        if scale or one.scale in USUAL
        else replace(one, cells=replace(one.cells, open_ended=True))
        for one in evals
    ]


def _blanks(rows: Rows) -> dict[str, pl.DataFrame]:
    """By eval, the models and questions that have `samples` with no score."""
    found = rows.unscored_questions.select(*CELL, samples=pl.lit(1, pl.Int64))
    if "unscored" in rows.frame:
        lost = rows.frame.select(*CELL, samples=pl.col("unscored").cast(pl.Int64))
        found = pl.concat([found, lost.filter(pl.col("samples") > 0)])
    return {part["eval"][0]: part for part in found.partition_by("eval")}


def _placed(blanks: pl.DataFrame, scores: Eval) -> pl.DataFrame:
    """Those that are in the grid. A model's first run stands for all."""
    models = np.arange(len(scores.models))
    first = models if scores.runs is None else np.searchsorted(scores.runs.model, models)
    row, column = (
        pl.col(role).cast(pl.String).replace_strict(names, places, default=None)
        for role, names, places in (
            ("model", scores.models, first),
            ("question", scores.questions, np.arange(len(scores.questions))),
        )
    )
    return blanks.select("samples", cell=row * len(scores.questions) + column).drop_nulls()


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
    cells, runs = cells_of(cell, values, None, scores.sampled.mean.shape, scores.scale), scores.runs
    if runs is not None:
        run, question = np.divmod(cell, len(scores.questions))
        runs, own = replace(runs, cells=cells), runs.model[run] * len(scores.questions) + question
        mean = runs.average(cells.mean)
        shift = _run_shifts(run, values - mean.take(own), None)
        cells = replace(cells_of(own, values, None, mean.shape, scores.scale, shift), mean=mean)
    cells = replace(cells, pass_fail=np.zeros(len(scores.models), bool))
    return replace(scores, cells=cells, runs=runs, answers=None, judgements=None, parts=None)


def _errors_as_worst(frame: pl.DataFrame, scale: Scale, lower_is_better: bool) -> pl.DataFrame:
    if "errored" not in frame:
        return frame
    worst = float(scale.high if lower_is_better else scale.low)
    return frame.with_columns(score=pl.when("errored").then(worst).otherwise("score"))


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
    cells, runs = cells_of(cell, score, counts, shape, scale), None
    clusters = _clusters(frame, cell, questions, source) if _has(frame, "cluster") else None
    if _has(frame, "run"):
        owner, names, run = _number_runs(frame, cell // len(questions))
        if len(owner) * len(questions) > MAX_CELLS:
            cause = f"{len(owner):,} runs by {len(questions):,} questions is over the limit"
            raise InputError(source, cause, "Check that the run column names training runs")
        shift = _run_shifts(run, score - cells.mean.take(cell), counts)
        variance = cells_of(cell, score, counts, shape, scale, shift).variance
        cell = run * len(questions) + cell % len(questions)
        runs = Runs(
            owner, names, cells_of(cell, score, counts, (len(owner), len(questions)), scale)
        )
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
