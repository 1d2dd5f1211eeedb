"""Columns and cells that several analyses show."""

from textwrap import shorten
from typing import Any

import polars as pl

from tealeaves.report.blocks import Column
from tealeaves.report.numbers import Precision, confidence, rank_range

Row = dict[str, Any]

TOPIC_NAME = pl.concat_str("model", "run", "topic", separator=" ", ignore_nulls=True)


def precision(models: pl.DataFrame) -> Precision:
    """For the scores of topic models."""
    return Precision(min(Precision.for_noise(models["se"]).decimals, 4))


def with_error(rows: pl.DataFrame, number: Precision) -> list[str]:
    return [
        number(score) if se is None else f"{number(score)} ± {number(se)}"
        for score, se in rows.select("score", "se").rows()
    ]


def interval_column(
    rows: pl.DataFrame, number: Precision, alpha: float, of: str = "ci", *, signed: bool = False
) -> Column:
    ends = rows.select(f"{of}_low", f"{of}_high").rows()
    return Column(
        f"{confidence(alpha)} interval", [number.interval(*e, signed=signed) for e in ends]
    )


def rank_column(models: pl.DataFrame) -> Column:
    ranks = models.select("rank_low", "rank_high").rows()
    return Column("rank", ["" if low is None else rank_range(low, high) for low, high in ranks])


def words_column(topics: pl.DataFrame, width: int) -> Column:
    words = [shorten(text, width, placeholder=" …") for text in topics["words"].list.join(" ")]
    return Column("words", words, numeric=False)
