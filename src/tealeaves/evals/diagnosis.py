"""Which questions tell models apart, which tell nothing, and which may be wrong."""

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.evals.grid import Eval
from tealeaves.result import table
from tealeaves.stats.intervals import t_quantile
from tealeaves.stats.split import ratio

KINDS = ("likely mislabelled", "solved by one model", "never solved", "always solved")
FEWEST_MODELS = 5
"""Below this, weak and strong cannot be told from chance."""
# How far the weaker half must lead, as a share of the range of scores.
_LEAD = 0.1
# Questions are taken a block at a time, so that no step needs a copy of the whole grid.
_BLOCK_CELLS = 100_000


def diagnosed(scores: Eval, lower_is_better: bool) -> pl.DataFrame:
    """A row per question, suspect ones first. Only pass/fail scores can be "solved"."""
    cells = scores.cells
    present = cells.count > 0
    models, asked = present.sum(0), present.sum(1)
    mean = cells.mean.sum(0, where=present) / models
    # Strength is the lead over other models on the same questions, as not all may share them.
    ahead = cells.mean.sum(1, where=present) - np.array([mean[row].sum() for row in present])
    step = max(_BLOCK_CELLS // len(asked), 1)
    blocks = (slice(start, start + step) for start in range(0, len(mean), step))
    correlation, low_side, high_side = np.hstack(
        [_against_the_rest(cells.mean[:, block] - mean[block], ahead, asked) for block in blocks]
    )
    weak, strong = (high_side, low_side) if lower_is_better else (low_side, high_side)
    lowest, highest = np.fmin.reduce(cells.mean), np.fmax.reduce(cells.mean)
    correlation[lowest == highest] = np.nan
    critical = t_quantile(models - 2.0, 0.95)
    suspect = (
        (models >= FEWEST_MODELS)
        & (correlation < -critical / np.sqrt(critical**2 + models - 2))
        & (low_side - high_side >= _LEAD * (highest.max() - lowest.min()))
    )

    solved = cells.mean < cells.top if lower_is_better else cells.mean > 0
    solvers = np.where(cells.pass_fail.all(), solved.sum(0), np.nan)
    unfailing = (solvers > 0) & (highest == 0 if lower_is_better else lowest == cells.top)
    tests = [suspect, (solvers == 1) & (models > 2), solvers == 0, unfailing]
    kind = np.select(tests, range(len(KINDS)), len(KINDS))
    questions = table(
        question=scores.questions,
        position=scores.positions,
        diagnosis=pl.Series([*KINDS, None]).gather(kind),
        mean=mean,
        models=models,
        solved_by=solvers,
        only_solver=scores.models.gather(solved.argmax(0)).set(pl.Series(solvers != 1), None),
        weak_mean=mean + weak,
        strong_mean=mean + strong,
        correlation=correlation,
    )
    return questions.cast({"solved_by": pl.Int64})[np.lexsort((correlation, kind))]


def _against_the_rest(centred: Floats, ahead: Floats, asked: Ints) -> Floats:
    """Each question's correlation with the others, and its mean for models low and high on those.

    A question is left out of the strength it is checked against, or it would vouch for itself.
    """
    present = ~np.isnan(centred)
    centred[~present] = 0
    rest = (ahead[:, None] - centred) / np.maximum(asked - 1, 1)[:, None] * present
    rest = (rest - rest.sum(0) / present.sum(0)) * present
    spread = np.sqrt((centred**2).sum(0) * (rest**2).sum(0))
    correlation = np.clip(ratio((centred * rest).sum(0), spread), -1, 1)
    sides = (present & side for side in (rest < 0, rest >= 0))
    return np.array([correlation, *(ratio((centred * s).sum(0), s.sum(0)) for s in sides)])
