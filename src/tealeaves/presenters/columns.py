"""Columns and cells that several analyses show."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from tealeaves.evals.read.rows import UNNAMED
from tealeaves.evals.statistic import named
from tealeaves.messages import listed
from tealeaves.report.blocks import Column
from tealeaves.report.numbers import Precision, confidence

Row = dict[str, Any]

TOPIC_NAME = pl.concat_str("model", "run", "topic", separator=" ", ignore_nulls=True)


def precision(models: pl.DataFrame) -> Precision:
    """For the scores of topic models."""
    return Precision(min(Precision.for_noise(models["se"]).decimals, 4))


def in_words(names: Iterable[object], most: int = 5) -> str:
    """Names for a sentence: "a, b and c". Counting just one more would save nothing."""
    every = [str(name) for name in names]
    if len(every) > most + 1:
        return listed(every, most)
    return " and ".join(filter(None, [", ".join(every[:-1]), *every[-1:]]))


def is_unnamed(evals: Iterable[str]) -> bool:
    """Whether there is one eval, and no name worth saying."""
    return list(evals) == [UNNAMED]


def gap_column(header: str, gaps: pl.Series, number: Precision, *, signed: bool = True) -> Column:
    return Column(number.unit.gap_title(header), number.each(gaps, signed=signed))


def interval_column(
    rows: pl.DataFrame, number: Precision, alpha: float, of: str = "ci", *, signed: bool = False
) -> Column:
    ends = rows.select(f"{of}_low", f"{of}_high").rows()
    cells = [number.interval(low, high, signed=signed) for low, high in ends]
    return Column(f"{confidence(alpha)} interval", cells)


def score_name(rows: pl.DataFrame, plain: str = "score") -> str:
    """What to call the scores in these rows of a result."""
    names = rows.get_column("statistic", default=pl.Series([None])).unique()
    if len(names) > 1:
        return "score"
    return plain if names[0] is None else named(names[0]).title


def rank_column(models: pl.DataFrame) -> Column:
    ranks = models.select("rank_low", "rank_high").rows()
    cells = ("" if a is None else str(a) if a == b else f"{a}-{b}" for a, b in ranks)
    return Column("rank", list(cells))
