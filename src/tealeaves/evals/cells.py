"""Add samples up into each cell's count, mean and variance."""

from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.evals.scales import UNIT
from tealeaves.stats.split import Cells, Scale, ratio


def cells_of(
    cell: Ints,
    score: Floats,
    counts: pl.Series | None,
    shape: tuple[int, int],
    scale: Scale,
    shift: Floats | None = None,
) -> Cells:
    """`cell` is each row's place in the flattened grid. `shift` is left out of the variance."""

    def add_up(values: Any) -> Any:
        # Unlike bincount, this keeps narrow types, and new memory is most of the cost here.
        totals = np.zeros(shape, values.dtype)
        np.add.at(totals.reshape(-1), cell, values)
        return totals

    plain = scale == UNIT and shift is None
    if plain and counts is not None and (cells := _rate_cells(cell, score, counts, shape)):
        return cells
    weight = None if counts is None else counts.fill_null(1).to_numpy()
    is_rate = False if counts is None else counts.is_not_null().to_numpy()
    if weight is None and (grid := _one_row_a_cell(cell, score, shape)) is not None:
        count, mean = np.broadcast_to(np.int32(1), shape), grid
    else:
        count = add_up(np.int32(1) if weight is None else weight)
        mean = add_up(score if weight is None else score * weight)
        with np.errstate(invalid="ignore"):
            mean /= count
    pass_fail = np.full(shape[0], scale.low == 0)
    graded = (score != 0) & (score != scale.high)
    if scale.high == 1:
        graded &= np.logical_not(is_rate)
    pass_fail[cell[graded] // shape[1]] = False
    if count.max() < 2:
        return Cells(count, mean, None, pass_fail, scale)

    squares = score - mean.take(cell)
    if shift is not None:
        squares -= shift
    squares **= 2
    # The mean of equal samples can be off by a rounding error, which is not prediction noise.
    squares[squares < (1e-13 * score) ** 2] = 0
    if weight is not None:
        squares = weight * (squares + is_rate * score * (1 - score))
    variance = add_up(squares) / np.where(count > 1, count - 1, np.nan)
    return Cells(count, mean, variance, pass_fail, scale)


def _one_row_a_cell(cell: Ints, score: Floats, shape: tuple[int, int]) -> Floats | None:
    """The grid of scores, if the rows fill it exactly. Then there is nothing to add up."""
    if len(cell) != shape[0] * shape[1]:
        return None
    if (cell[1:] > cell[:-1]).all():
        return score.reshape(shape)
    grid = np.full(len(cell), np.nan)
    grid[cell] = score
    return None if np.isnan(grid.min()) else grid.reshape(shape)


def _rate_cells(
    cell: Ints, score: Floats, counts: pl.Series, shape: tuple[int, int]
) -> Cells | None:
    """For one pass rate a cell, whose variance follows from the rate alone."""
    if counts.has_nulls() or (mean := _one_row_a_cell(cell, score, shape)) is None:
        return None
    size: Any = counts[0]
    if (counts != size).any():
        size = np.empty(shape, np.int64)
        size.reshape(-1)[cell] = counts.to_numpy()
    count, variance = np.broadcast_to(size, shape), None
    if np.max(size) > 1:
        variance = 1 - mean
        variance *= mean
        variance *= ratio(np.asarray(size), np.asarray(size - 1))
    return Cells(count, mean, variance, np.ones(shape[0], bool), UNIT)
