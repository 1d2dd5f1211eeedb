"""Unbiased chances of passing when k samples are drawn from those at hand."""

import numpy as np
from scipy import special

from tealeaves.arrays import Floats, Ints


def all_pass(rate: Floats, count: Ints, k: int) -> Floats:
    """pass^k: C(passes, k) / C(count, k). NaN where there are fewer than k samples."""
    passes = np.round(rate * count)

    def log_arrangements(n: Floats | Ints) -> Floats:
        n = np.maximum(n, k)
        logs: Floats = special.gammaln(n + 1) - special.gammaln(n - k + 1)
        return logs

    chance = np.exp(log_arrangements(passes) - log_arrangements(count)) * (passes >= k)
    return np.where(count >= k, chance, np.nan)


def any_pass(rate: Floats, count: Ints, k: int) -> Floats:
    """pass@k."""
    return 1 - all_pass(1 - rate, count, k)
