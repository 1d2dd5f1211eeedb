"""Put names to the statistics: the columns that all tables of models and of pairs share."""

from typing import Any, Final

import numpy as np
import polars as pl

from tealeaves.stats.comparison import Comparison, Estimates
from tealeaves.stats.split import ratio

NOT_COMPARABLE: Final = "not comparable"
RESOLVED = pl.col("verdict").is_in(["better", "worse"])


def interval_columns(estimates: Estimates) -> dict[str, Any]:
    return {"se": estimates.se, "ci_low": estimates.low, "ci_high": estimates.high}


def noise_columns(estimates: Estimates) -> dict[str, Any]:
    split = estimates.split
    columns = {
        "se_total": split.error_of(split.total),
        "se_data": split.error_of(split.data),
        "se_prediction": split.error_of(split.prediction),
    }
    return columns if split.judge is None else columns | {"se_judge": split.error_of(split.judge)}


def pair_columns(comparison: Comparison, models: pl.Series) -> dict[str, Any]:
    return {
        "a": models.gather(comparison.a),
        "b": models.gather(comparison.b),
        "questions": comparison.pairs.split.questions.astype(np.int64),
        "difference": comparison.pairs.split.mean,
        **interval_columns(comparison.pairs),
        "df": comparison.pairs.df,
        "p": comparison.p,
        "p_adjusted": comparison.p_adjusted,
    }


def verdict(alpha: float, lower_is_better: bool = False) -> pl.Expr:
    """What each pair's adjusted test says of a against b."""
    ahead = pl.col("difference") < 0 if lower_is_better else pl.col("difference") > 0
    side = pl.when(ahead).then(pl.lit("better")).otherwise(pl.lit("worse"))
    resolved = pl.when(pl.col("p_adjusted") < alpha).then(side)
    return resolved.otherwise(pl.lit("not resolved")).alias("verdict")


def shift_columns(comparison: Comparison) -> tuple[dict[str, Any], dict[str, Any]]:
    """For models and for pairs: the noise of what shifts all questions at once, where it is given.

    That is a single training run, and the judges' leanings.
    """
    models, pairs = dict[str, Any](), dict[str, Any]()
    if (runs := comparison.runs) is not None:
        models = {"runs": runs.runs, "se_run": np.sqrt(runs.variance)}
        pairs = {"se_run": np.sqrt(runs.variance[comparison.a] + runs.variance[comparison.b])}
    if comparison.leanings is not None:
        errors = np.split(np.sqrt(comparison.leanings.variance), [len(comparison.rank_low)])
        models["se_leaning"], pairs["se_leaning"] = errors
    return models, pairs


def beta_columns(comparison: Comparison) -> dict[str, Any]:
    """The Beta distribution of each model's true pass rates, by moments.

    Its variance is the data variance, which is already free of the noise of K samples.
    """
    split, top = comparison.models.split, comparison.measured.top or 1
    prediction = split.prediction / top**2
    rate = np.where(comparison.measured.pass_fail & (prediction > 0), split.mean / top, np.nan)
    size = ratio(prediction, rate * (1 - rate) - prediction)
    return {"beta_a": rate * size, "beta_b": (1 - rate) * size}


def undone_leads(pairs: pl.DataFrame) -> pl.DataFrame:
    """The `leader` and `rival` of each clear lead on the scored answers that blanks undo."""
    scored = pl.col("scored_verdict") if "scored_verdict" in pairs else pl.col("verdict")
    undone = pairs.filter(scored.is_in(["better", "worse"]), scored != pl.col("verdict"))
    ahead = pl.when(scored == "better")
    return undone.select(
        leader=ahead.then("a").otherwise("b"), rival=ahead.then("b").otherwise("a")
    )
