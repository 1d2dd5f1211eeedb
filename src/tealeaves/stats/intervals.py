"""Intervals and p-values that agree with each other."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from tealeaves.arrays import Floats
from tealeaves.stats.split import ratio


@dataclass(frozen=True)
class Inference:
    low: Floats
    high: Floats
    p: Floats


def t_quantile(df: Floats, probability: float) -> Floats:
    # The inverse is slow, and thousands of pairs usually share one value of df.
    if np.size(df) > 1 and np.min(df) == np.max(df):
        return np.full(np.shape(df), t_quantile(np.ravel(df)[:1], probability))
    distinct, which = np.unique(df, return_inverse=True)
    quantiles: Floats = special.stdtrit(np.where(distinct > 0, distinct, np.nan), probability)
    return quantiles[which]


def t_inference(mean: Floats, se: Floats, df: Floats, alpha: float) -> Inference:
    """The t interval and two-sided test; the exact sign test where there is no spread."""
    half_width = t_quantile(df, 1 - alpha / 2) * se
    p = 2 * special.stdtr(np.where(df > 0, df, np.nan), -np.abs(ratio(mean, se)))
    flat = (se == 0) & (df > 0)
    if flat.any():
        all_one_way = 0.5 ** np.where(flat, df, 0)
        p = np.where(flat, np.where(mean == 0, 1.0, all_one_way), p)
        # With too few questions the sign test rules out no value, so the interval is unbounded.
        half_width = np.where(flat & (all_one_way >= alpha), np.nan, half_width)
    return Inference(mean - half_width, mean + half_width, p)


def blended_df(*parts: tuple[Floats, Floats]) -> Floats:
    """Degrees of freedom for a sum of variances, each given with its own degrees of freedom.

    After Banerjee: each part brings its own 95% critical value, and the half-widths add in squares.
    Satterthwaite's rule trusts a variance from two or three values whenever it happens to come
    out small, and its intervals then miss far too often.
    """
    weighted = sum(np.where(part > 0, part * t_quantile(df, 0.975) ** 2, 0) for part, df in parts)
    critical = np.sqrt(ratio(np.asarray(weighted), np.asarray(sum(part for part, _ in parts))))
    blended: Floats = 1 / np.interp(critical, *_critical_values())
    return blended


@cache
def _critical_values() -> tuple[Floats, Floats]:
    inverse_df = np.linspace(1e-9, 1, 400)
    return special.stdtrit(1 / inverse_df, 0.975), inverse_df
