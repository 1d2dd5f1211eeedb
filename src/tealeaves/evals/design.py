"""From the noise that a pilot showed to the designs worth considering."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import special

from tealeaves.evals.characteristic import close_pairs, with_split
from tealeaves.evals.human_labels import HumanLabels
from tealeaves.messages import Note
from tealeaves.result import table
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.power import POWER, Planner, possible
from tealeaves.stats.split import ratio, sides

_CAUTION = 0.7
"""The chance that the true variance is below the one planned for, were the scores normal."""
_UNSEEN = 0.25
"""Questions that span the whole scale, added to the pilot's."""
_GRID_SAMPLES = (1, 2, 4, 8, 16, 64)
_GRID_SCALES = (0.25, 0.5, 1, 2, 4, 8)


def planner_from(
    comparison: Comparison, alpha: float, power: float = POWER
) -> tuple[Planner | None, list[Note]]:
    """For a typical close pair, with notes on what was assumed. None if no noise shows."""
    count, notes = len(comparison.rank_low), []
    if count > 1:
        estimates, kept = comparison.pairs, close_pairs(comparison)
        a, b = comparison.a[kept], comparison.b[kept]
    else:
        estimates, kept = comparison.models, np.ones(1, bool)
        a = b = np.zeros(1, int)
        notes.append(
            Note(
                "plan-one-model",
                "The plan may ask for more than you need: the pilot has one model, so the other "
                "is taken to find quite different questions hard. A pilot of both would show "
                "what is saved.",
            )
        )
    split = with_split(estimates.split[kept])
    if not (split.total > 0).any():
        return None, []

    models = 2 if count == 1 else 1
    prediction, judge, judgements = float(split.prediction.mean()), 0.0, 1.0
    if split.judge is not None and split.judgements is not None:
        judge = float(np.nan_to_num(split.judge).mean())
        judgements = float(np.median(split.judgements).round())
    # The split divides by N, where the test will divide by N - 1.
    data = float(np.mean(split.total + split.se**2) - np.nan_to_num(prediction)) - judge
    larger_term = np.fmax(split.observed, split.prediction / split.samples)
    doubt = float(np.mean(larger_term * np.sqrt(2 / (split.questions - 1))))
    if np.isnan(prediction):
        data = max(data, doubt) if judge else data
        notes.append(
            Note(
                "plan-no-repeats",
                "The plan counts on no gain from more samples, since the pilot has no repeats to "
                "show it. A pilot with two samples of each question would.",
            )
        )
    elif data < doubt:
        data = doubt
        notes.append(
            Note(
                "plan-small-pilot",
                "More samples alone may gain less than shown. The pilot is too small to measure "
                "how much the choice of questions matters, so the plan uses a cautious figure "
                "for that.",
            )
        )
    run_variance, run_df = 0.0, 1.0
    if comparison.runs is not None:
        variances, dfs = comparison.runs.between(a, b)
        if (run_variance := float(variances.mean())) > 0:
            run_df = float(np.nanmedian(dfs))
            notes.append(
                Note(
                    "plan-keeps-runs",
                    "The plan keeps the pilot's number of training runs. Only more runs reduce "
                    "the luck of training.",
                )
            )
    leaning, judges = 0.0, judgements
    if (leanings := comparison.leanings) is not None:
        entries = np.flatnonzero(kept) + (count if count > 1 else 0)
        leaning = judgements * float(leanings.variance[entries].mean())
        judges = float(np.median(leanings.df[entries])) + 1
        if leaning:
            text = "The plan allows for judges favouring some models. Only more judges reduce that."
            notes.append(Note("plan-judges", text))
    measured = comparison.measured
    asked = measured.split.questions
    units, worth = (np.nanmean(ratio(n, asked)) for n in (measured.df + 1, measured.units))
    planner = Planner(
        data=models * data,
        prediction=models * prediction,
        width=measured.width,
        alpha=alpha,
        power=power,
        units_per_question=min(float(units), 1),
        worth_per_question=float(worth),
        run_variance=run_variance,
        run_df=run_df,
        judge=models * judge,
        judgements=judgements,
        leaning=models * leaning,
        judges_per_judgement=judges / judgements,
    )
    return planner, notes


def allowing_for_the_pilot(planner: Planner, questions: int) -> Planner:
    """More noise than the pilot showed, by as much as a pilot of that size may well have missed."""
    df = max(questions * planner.units_per_question - 1, 1)
    factor = df / special.chdtri(df, _CAUTION)
    unseen = _UNSEEN * planner.width**2 / (questions * planner.worth_per_question)
    more = {name: factor * getattr(planner, name) for name in ("prediction", "judge")}
    return replace(planner, data=factor * planner.data + unseen, **more)


def labels_to_settle(
    labels: HumanLabels,
    comparison: Comparison,
    difference: float | None,
    alpha: float,
    power: float = POWER,
) -> pl.DataFrame:
    """Labels for each model that detect `difference`, or else the gap between the two best.

    They are null if labelling every answer would not do.
    """
    count, means = len(comparison.rank_low), comparison.models.split.mean
    best = np.sort(np.argsort(-means)[:2])
    a, b = sides(count)
    entry = np.flatnonzero((a == best[0]) & (b == max(best[-1], 1)))
    own, now = comparison.measured.split[entry], int(labels.counts[best].min())
    difference = difference or (abs(float(own.mean[0])) if count > 1 else np.nan)
    # What the judge predicts is known for every answer. Only the rest shrinks with more labels.
    se = comparison.pairs.se[entry - count] if count > 1 else comparison.models.se
    fixed = min(float(labels.predicted.measured().split.se[entry][0] ** 2), float(own.se[0] ** 2))
    most = labels.judged.cells.count[best].sum(1).min()
    planner = Planner(
        data=(float(own.se[0] ** 2) - fixed) * now,
        prediction=np.nan,
        width=comparison.measured.width,
        alpha=alpha,
        power=power,
        units_per_question=float(comparison.measured.df[entry][0] + 1) / now,
        worth_per_question=float(comparison.measured.units[entry][0]) / now,
        run_variance=fixed + float(se[0] ** 2 - own.se[0] ** 2),
        run_df=float(own.questions[0]),
    )
    needed = planner.questions_for(difference, 1)
    needed = np.where(needed <= most, needed, np.nan)
    return table(
        difference=np.array([difference]),
        labelled=[now],
        labels=needed,
        more_labels=np.maximum(needed - now, 0),
    ).cast({"labels": pl.Int64, "more_labels": pl.Int64})


def pilot_size(comparison: Comparison) -> tuple[int, int]:
    """The typical numbers of questions and samples."""
    split = comparison.pairs.split if len(comparison.a) else comparison.models.split
    split = split[~np.isnan(split.samples) & (split.questions > 0)]
    if not len(split.questions):
        return 0, 1
    return round(np.median(split.questions)), round(np.median(split.samples))


def designs(planner: Planner, questions: ArrayLike, samples: ArrayLike) -> pl.DataFrame:
    n, k = np.broadcast_arrays(np.atleast_1d(questions), np.atleast_1d(samples))
    return table(
        questions=n,
        samples=k,
        difference=possible(planner.detectable(n, k), planner.width),
        power=np.full(len(n), planner.power),
        se=planner.se(n, k),
        floor=possible(planner.floor(n), planner.width),
        **({"judgements": np.full(len(n), int(planner.judgements))} if planner.judge else {}),
    ).cast({"questions": pl.Int64, "samples": pl.Int64})


def levers(planner: Planner, questions: float, samples: float) -> pl.DataFrame:
    """What twice the questions, samples or judgements would each detect."""
    ways = {
        "questions": designs(planner, 2 * questions, samples),
        "samples": designs(planner, questions, 2 * samples),
        "judgements": designs(
            replace(planner, judgements=2 * planner.judgements), questions, samples
        ),
    }
    if np.isnan(planner.prediction):
        del ways["samples"]
    return pl.concat(
        one.select(pl.lit(way).alias("doubled"), pl.all()) for way, one in ways.items()
    )


def grid(planner: Planner, questions: float, samples: float = 1) -> pl.DataFrame:
    """Detectable differences around a design."""
    n = np.unique(np.maximum(np.round(np.multiply(_GRID_SCALES, questions)), 2))
    k = np.unique([*_GRID_SAMPLES, samples]) if planner.prediction >= 0 else np.ones(1)
    return designs(planner, n.repeat(len(k)), np.tile(k, len(n)))
