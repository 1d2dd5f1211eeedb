"""What people would have said of every task, from a model's answers to all and theirs to a few."""

from dataclasses import replace

import numpy as np
import polars as pl

from tealeaves.arrays import Ints
from tealeaves.estimates import interval_columns, pair_columns, verdict
from tealeaves.evals.human_labels import HumanLabels
from tealeaves.evals.read.rows import LABEL, Rows
from tealeaves.evals.tabulating import evals_of
from tealeaves.messages import Note
from tealeaves.result import table
from tealeaves.stats.comparison import infer
from tealeaves.stats.judges import Leanings
from tealeaves.stats.raters import Ratings
from tealeaves.stats.split import sides
from tealeaves.stats.unpaired import measure_unpaired
from tealeaves.studies.answers import AnswerSet, led_by


def corrected_tables(
    judge: AnswerSet, people: AnswerSet, model_of_topic: pl.Series, alpha: float
) -> tuple[pl.DataFrame, pl.DataFrame] | Note | None:
    """The models and their pairs, or why there are none. None if people answered every task."""
    if np.isin(judge.tasks, people.tasks).all():
        return None
    human = table(question=people.tasks, human=people.ratings.mean)
    rows = table(model=model_of_topic[judge.topics], question=judge.tasks, score=judge.ratings.mean)
    rows = rows.join(human, on="question", how="left", maintain_order="left")
    names = pl.col("eval", "model", "question").cast(pl.String).cast(LABEL)
    rows = rows.with_columns(eval=pl.lit(judge.kind)).with_columns(names)
    (judged,) = evals_of(Rows(rows, judge.kind), False, people.scale, exactly=True)
    if (labels := HumanLabels.of(replace(judged, scale=people.scale))) is None:
        return None
    if labels.faults:
        text = (
            f"People's answers cannot correct {judge.judge}: {next(iter(labels.faults.values()))}."
        )
        return Note("not-corrected", text)

    cells, count = labels.tested.cells, len(judged.models)
    model, task = np.nonzero(cells.count)
    values = Ratings(np.arange(len(task)), np.zeros_like(task), cells.mean[model, task], len(task))
    measured = measure_unpaired(values, model, people.scale, crossed=False).measured
    assert cells.support is not None
    units, df = cells.support.of_sides(*sides(count))
    measured = replace(measured, df=np.minimum(measured.df, df), units=units, draws=units)
    of_people = model_of_topic[people.topics]
    leanings = None
    if of_people.is_in(judged.models.implode()).all():
        leanings = _leanings(people, judged.rows_of(of_people))
    comparison = infer(measured, alpha=alpha, leanings=leanings)

    own = table(
        model=judged.models,
        tasks=np.bincount(model),
        score=comparison.models.split.mean,
        **interval_columns(comparison.models),
        rank_low=comparison.rank_low,
        rank_high=comparison.rank_high,
    ).hstack(labels.table(alpha).drop("model", "mean"))
    pairs = table(**pair_columns(comparison, judged.models)).drop("questions")
    which = {"task": judge.kind, "judge": judge.judge}
    return led_by(which, own), led_by(which, pairs.with_columns(verdict(alpha)))


def _leanings(people: AnswerSet, model: Ints) -> Leanings:
    """The judge's help does nothing against raters who are harsh or kind throughout."""
    variance = measure_unpaired(people.ratings, model, people.scale, crossed=True).from_leanings
    raters = len(np.unique(people.ratings.rater))
    return Leanings(variance, variance, np.full(len(variance), max(raters - 1, 1.0)))
