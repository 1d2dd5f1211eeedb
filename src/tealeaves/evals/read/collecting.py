"""Read the columns that have a role, in one pass, as labels and as numbers."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tealeaves.evals.read.columns import Layout
from tealeaves.evals.read.rows import IDENTIFIERS, LABEL
from tealeaves.io import tables

_WIDEST_RANGE = 1 << 20


def collect(layout: Layout, taken: Mapping[str, str]) -> pl.DataFrame:
    """`taken` has the column for each role. Numbers that are not plain ones stay as text."""
    fields = layout.fields
    labels = [role for role in taken if role in IDENTIFIERS]
    columns = {
        role: fields.column(name)
        if fields.kind(name).is_integer()
        else layout.text(name).cast(LABEL)
        for role, name in taken.items()
        if role in labels
    }
    if "content" in taken:
        text = layout.text(taken["content"]).str.replace_all(r"\s+", "")
        columns["content"] = pl.when(text != "").then(text.hash().reinterpret(signed=True))
    numbers = {role: name for role, name in taken.items() if role not in columns}
    if set(numbers.values()).isdisjoint(taken[role] for role in labels):
        frame = fields.collect_with_numbers(columns, numbers)
    else:  # A label has to stay as it was written.
        frame = fields.collect(columns | {r: fields.column(name) for r, name in numbers.items()})
    frame = frame.with_columns(_labelled(frame[r]) for r in labels if frame[r].dtype.is_integer())
    # The distinct labels show whether any needs tidying, with no look at the rows.
    known = LABEL.categories.to_series().drop_nulls().to_frame("label")
    label = pl.col("label")
    if known.select(tables.tidy(label).ne_missing(label).any()).item():
        frame = frame.with_columns(tables.tidy(pl.col(labels).cast(pl.String)).cast(LABEL))
    if taken["question"] in known["label"].str.strip_chars("\ufeff "):
        return _without_repeated_header(frame, taken)
    return frame


def _labelled(numbers: pl.Series) -> pl.Series:
    """Spelling each number once is several times quicker than spelling it in every row."""
    low, high = numbers.to_frame().select(low=pl.first().min(), high=pl.first().max()).row(0)
    if low is None or low < 0 or high >= min(_WIDEST_RANGE, len(numbers)):
        return numbers.cast(pl.String).cast(LABEL)
    return pl.Series(numbers.name, np.arange(high + 1)).cast(pl.String).cast(LABEL).gather(numbers)


def _without_repeated_header(frame: pl.DataFrame, taken: Mapping[str, str]) -> pl.DataFrame:
    """Joined files repeat their header. It is blanked, so that rows keep their numbers."""
    kinds = frame.schema

    def repeats(role: str) -> pl.Expr:
        column, name = pl.col(role), taken[role]
        if kinds[role].is_numeric():  # A model may be called `100`.
            return column.eq_missing(pl.lit(name).cast(pl.Float64, strict=False))
        return column.cast(pl.String).str.strip_chars(" \ufeff").eq_missing(name)

    roles = [
        role for role, name in taken.items() if role not in ("slice", "content") and "+" not in name
    ]
    return frame.select(pl.when(~pl.all_horizontal(map(repeats, roles))).then(pl.all()).name.keep())
