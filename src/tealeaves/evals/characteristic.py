"""An eval's characteristic noise: that of a typical pair of close models."""

from typing import Any

import numpy as np

from tealeaves.arrays import Bools, Floats
from tealeaves.evals.grid import Eval
from tealeaves.stats.bounded import least_significant
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.intervals import t_quantile
from tealeaves.stats.power import POWER, possible
from tealeaves.stats.split import Split

_CLOSE_WITHIN_ERRORS = 5
_FLOOR = 0.1
_ENOUGH_PAIRS = 10


def close_pairs(comparison: Comparison) -> Bools:
    """The pairs for which noise matters; if all are far apart, all that could be measured."""
    split = comparison.pairs.split
    se_total = split.error_of(split.total)
    close: Bools = np.abs(split.mean) < _CLOSE_WITHIN_ERRORS * se_total
    # Models that fail or pass nearly everything are all close, and would hide the others' noise.
    rate = comparison.models.split.mean / (comparison.measured.top or 1)
    extreme: Bools = comparison.measured.pass_fail & (np.minimum(rate, 1 - rate) < _FLOOR)
    if (inside := close & ~extreme[comparison.a] & ~extreme[comparison.b]).sum() >= _ENOUGH_PAIRS:
        return inside
    return close if close.any() else ~np.isnan(se_total)


def with_split(split: Split) -> Split:
    """The entries to average. The three parts add up only if they come from the same ones."""
    has_split = ~np.isnan(split.data)
    return split[has_split if has_split.any() else ~np.isnan(split.total)]


def predicted_noise(
    accuracy: Floats, questions: Floats | int, solvable: float = 1, top: float = 1
) -> Floats:
    """se_total between close models, where only a share of the questions is ever solved."""
    return np.sqrt(np.maximum(accuracy * (top - accuracy / solvable), 0) / questions)


def pair_accuracy(comparison: Comparison, pairs: Bools) -> Floats:
    mean = comparison.models.split.mean
    return (mean[comparison.a[pairs]] + mean[comparison.b[pairs]]) / 2


def solvable_share(scores: Eval) -> float:
    """The share of questions on which some sample passes."""
    return float(np.mean(np.fmax.reduce(scores.cells.mean) > 0))


def characteristic_noise(scores: Eval, comparison: Comparison, alpha: float) -> dict[str, Any]:
    """With no pair to measure, this is the noise of a model alone, and no gap is given."""
    close = close_pairs(comparison)
    split = with_split(comparison.pairs.split[close] if close.any() else comparison.models.split)
    total, data, prediction = (
        _root_mean(part / split.questions) for part in (split.total, split.data, split.prediction)
    )
    significant, detectable = gaps(comparison, alpha)
    others = _run_noise(comparison) | _judge_noise(comparison, split, close)
    return {
        "close_pairs": int(close.sum()),
        "se_total": total,
        "se_data": data,
        "se_prediction": prediction,
        **others,
        "leading_noise": _leading(total, data, prediction, others),
        "significant_gap": significant,
        "detectable_gap": detectable,
        "signal_to_noise": _signal(comparison, close) / total if total > 0 else np.nan,
        **_beside_prediction(scores, comparison, close),
    }


def gaps(comparison: Comparison, alpha: float) -> Floats:
    """For a close pair: the gap that is just significant, and the one that is usually found."""
    close, measured = close_pairs(comparison), comparison.measured
    if not close.any() or not (se := _root_mean(comparison.pairs.se[close] ** 2)) > 0:
        return np.full(2, np.nan)
    df = np.array([np.median(comparison.pairs.df[close])])
    units = np.array([np.median(measured.units[len(measured.pass_fail) :][close])])
    significant = least_significant(np.array([se]), df, units, measured.width, alpha)
    return possible([significant, significant + t_quantile(df, POWER) * se], measured.width).ravel()


def _leading(total: float, data: float, prediction: float, others: dict[str, float]) -> str | None:
    """None where it is data or prediction noise, but the samples cannot say which."""
    judge = np.nan_to_num(others.get("se_judge", 0))
    sizes: dict[str | None, float] = {"data": data, "prediction": prediction}
    if np.isnan(prediction) or not max(data, prediction):
        sizes = {None: np.sqrt(max(total**2 - judge**2, 0))}
    sizes |= {"judge": max(judge, others.get("se_leaning", 0)), "run": others.get("se_run", 0)}
    return max(sizes, key=sizes.__getitem__)


def _judge_noise(comparison: Comparison, split: Split, close: Bools) -> dict[str, float]:
    found = {}
    if split.judge is not None:
        found["se_judge"] = _root_mean(np.nan_to_num(split.judge) / split.questions)
    if comparison.leanings is not None:
        alone, paired = np.split(comparison.leanings.variance, [len(comparison.rank_low)])
        found["se_leaning"] = _root_mean(paired[close] if close.any() else alone)
    return found


def _run_noise(comparison: Comparison) -> dict[str, float]:
    """Between single runs of two typical models, or of the only one."""
    if comparison.runs is None:
        return {}
    variance = comparison.runs.variance
    return {"se_run": _root_mean(min(len(variance), 2) * variance[~np.isnan(variance)])}


def _signal(comparison: Comparison, close: Bools) -> float:
    """The spread of the models' means, less the part that is noise."""
    means = comparison.models.split.mean
    if len(means) < 3 or not close.any():
        return np.nan
    return _root_mean(means.var(ddof=1) - comparison.pairs.se[close] ** 2 / 2)


def _beside_prediction(scores: Eval, comparison: Comparison, close: Bools) -> dict[str, float]:
    """The rule of thumb, and its median relative error over close pairs."""
    solvable, predicted, error = np.nan, np.array([]), np.nan
    if scores.cells.pass_fail.all():
        solvable, split = solvable_share(scores), comparison.pairs.split
        questions = split.questions[close]
        predicted = predicted_noise(
            pair_accuracy(comparison, close), questions, top=scores.cells.top
        )
        measured = np.sqrt(np.maximum(split.total[close], 0) / questions)
        if (known := measured > 0).any():
            error = float(np.median(np.abs(predicted[known] / measured[known] - 1)))
    return {"se_rule": _root_mean(predicted**2), "rule_error": error, "solvable": solvable}


def _root_mean(variances: Floats) -> float:
    return float(np.sqrt(np.maximum(variances.mean(), 0))) if len(variances) else np.nan
