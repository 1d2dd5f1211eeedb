"""From the noise that a pilot showed to the designs worth considering."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import special

from tealeaves.evals.characteristic import close_pairs, with_split
from tealeaves.messages import Note
from tealeaves.result import table
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.power import POWER, Planner, possible
from tealeaves.stats.split import ratio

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
                "The pilot has one model, so the other is taken to be as noisy and unrelated to "
                "it. "
                "A pilot of both would show what pairing saves.",
            )
        )
    split = with_split(estimates.split[kept])
    if not (split.total > 0).any():
        return None, []

    sides = 2 if count == 1 else 1
    prediction = float(split.prediction.mean())
    # The split divides by N, where the test will divide by N - 1.
    data = float(np.mean(split.total + split.se**2) - np.nan_to_num(prediction))
    larger_term = np.fmax(split.observed, split.prediction / split.samples)
    doubt = float(np.mean(larger_term * np.sqrt(2 / (split.questions - 1))))
    if np.isnan(prediction):
        notes.append(
            Note(
                "plan-no-repeats",
                "The pilot lacks repeated samples, so what they would save is unknown and the plan "
                "counts on nothing from them. A pilot with two samples per question would show it.",
            )
        )
    elif data < doubt:
        data = doubt
        notes.append(
            Note(
                "plan-small-pilot",
                "The pilot is too small to tell its data noise from zero, so the plan takes one "
                "standard error of that estimate instead. Samples alone may save less than it "
                "seems.",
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
                    "The plan keeps the pilot's runs. Only more runs can lower run noise.",
                )
            )
    measured = comparison.measured
    asked = measured.split.questions
    units, worth = (np.nanmean(ratio(n, asked)) for n in (measured.df + 1, measured.units))
    planner = Planner(
        data=sides * data,
        prediction=sides * prediction,
        width=measured.width,
        alpha=alpha,
        power=power,
        units_per_question=min(float(units), 1),
        worth_per_question=float(worth),
        run_variance=run_variance,
        run_df=run_df,
    )
    return planner, notes


def allowing_for_the_pilot(planner: Planner, questions: int) -> Planner:
    """More noise than the pilot showed, by as much as a pilot of that size may well have missed."""
    df = max(questions * planner.units_per_question - 1, 1)
    factor = df / special.chdtri(df, _CAUTION)
    unseen = _UNSEEN * planner.width**2 / (questions * planner.worth_per_question)
    return replace(
        planner, data=factor * planner.data + unseen, prediction=factor * planner.prediction
    )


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
    ).cast({"questions": pl.Int64, "samples": pl.Int64})


def grid(planner: Planner, questions: float, samples: float = 1) -> pl.DataFrame:
    """Detectable differences around a design."""
    n = np.unique(np.maximum(np.round(np.multiply(_GRID_SCALES, questions)), 2))
    k = np.unique([*_GRID_SAMPLES, samples]) if planner.prediction >= 0 else np.ones(1)
    return designs(planner, n.repeat(len(k)), np.tile(k, len(n)))
