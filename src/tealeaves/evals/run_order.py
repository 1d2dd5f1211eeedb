"""Whether a table of a run in progress is the start of a random order, or only its quick answers.

A log lists what is still running. A table does not, but another model's rows can show it.
"""

import numpy as np
import polars as pl
from scipy import special

from tealeaves.stats.sequential import FEWEST

_BY_CHANCE = 1e-4
_SAME_ORDER = 0.9
_STANDARD_ERRORS = 4


def passed_over(own: pl.Series, others: pl.Series) -> pl.Series:
    """The `others` questions that come before the last of `own`, if both are in one order."""
    if own[: len(others)].equals(others[: len(own)]):
        return others.clear()
    turns = own.replace_strict(others, np.arange(len(others)), default=None).drop_nulls().to_numpy()
    count, last = len(turns), int(turns.max(initial=0))
    if count < FEWEST or count > last:
        return others.clear()
    # The chance that so many questions of another order would all be this early in that one.
    chance = np.exp(_log_ways(last + 1, count) - _log_ways(len(others), count))
    in_step = np.corrcoef(turns, np.arange(count))[0, 1] > _SAME_ORDER and not _is_sorted(others)
    if not (in_step or chance < _BY_CHANCE):
        return others.clear()
    return others[:last].filter(~others[:last].is_in(own.implode()))


def is_unlike_the_rest(scores: pl.Series, reached: pl.Series) -> bool:
    """Whether a model's scores on the questions that another has `reached` are no random draw."""
    values, inside = scores.to_numpy(), reached.to_numpy()
    if min(count := inside.sum(), len(values) - count) < FEWEST or not np.ptp(values):
        return False
    se = np.sqrt(values.var(ddof=1) * (1 / count - 1 / len(values)))
    return bool(abs(values[inside].mean() - values.mean()) > _STANDARD_ERRORS * se)


def _log_ways(size: int, chosen: int) -> float:
    return float(special.gammaln(size + 1) - special.gammaln(size - chosen + 1))


def _is_sorted(questions: pl.Series) -> bool:
    """Tables that were sorted by question agree in order however they were run."""
    padded = questions.str.pad_start(questions.str.len_chars().to_numpy().max())
    return questions.is_sorted() or padded.is_sorted()
