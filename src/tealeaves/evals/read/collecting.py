"""Read the columns that have a role, in one pass, as labels and as numbers."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.columns import Layout
from tealeaves.evals.read.rows import IDENTIFIERS, LABEL
from tealeaves.evals.read.samples import CELL
from tealeaves.io import tables
from tealeaves.io.numbers import numbers_of
from tealeaves.messages import option

_WIDEST_RANGE = 1 << 20
_TEXTS = ("content", "wording")


def collect(layout: Layout, taken: Mapping[str, str], values: list[str]) -> pl.DataFrame:
    """`taken` has the column for each role, of which `values` hold the scores.

    Numbers that are not plain ones stay as text.
    """
    fields = layout.fields
    labels = [role for role in taken if role in IDENTIFIERS]
    columns = {
        role: fields.column(name)
        if fields.kind(name).is_integer()
        else layout.text(name).cast(LABEL)
        for role, name in taken.items()
        if role in labels
    }
    for role in taken.keys() & _TEXTS:
        text = layout.text(taken[role]).str.replace_all(r"\s+", "")
        columns[role] = pl.when(text != "").then(text.hash().reinterpret(signed=True))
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
    if known["label"].str.ends_with(".0").any():
        frame = frame.with_columns(_without_idle_zeros(frame["question"]))
    if taken["question"] in known["label"].str.strip_chars("\ufeff "):
        return _without_repeated_header(frame, taken, values, layout)
    return frame


def _without_idle_zeros(questions: pl.Series) -> pl.Series:
    """pandas writes whole numbers as 1.0 once their column has had a gap."""
    names = questions.unique().drop_nulls().cast(pl.String)
    if names.str.contains(r"^(0|[1-9]\d*)(\.0)?$").all() and names.str.ends_with(".0").any():
        return questions.cast(pl.String).str.strip_suffix(".0").cast(LABEL)
    return questions


def _labelled(numbers: pl.Series) -> pl.Series:
    """Spelling each number once is several times quicker than spelling it in every row."""
    low, high = numbers.to_frame().select(low=pl.first().min(), high=pl.first().max()).row(0)
    if low is None or low < 0 or high >= min(_WIDEST_RANGE, len(numbers)):
        return numbers.cast(pl.String).cast(LABEL)
    return pl.Series(numbers.name, np.arange(high + 1)).cast(pl.String).cast(LABEL).gather(numbers)


def _without_repeated_header(
    frame: pl.DataFrame, taken: Mapping[str, str], values: list[str], layout: Layout
) -> pl.DataFrame:
    """Joined files repeat their header. It is blanked, so that rows keep their numbers."""
    kinds, source = frame.schema, layout.source

    def holds(role: str, name: str) -> pl.Expr:
        if kinds[role].is_numeric():  # A model may be called `100`.
            return pl.col(role).eq_missing(pl.lit(name).cast(pl.Float64, strict=False))
        return pl.col(role).cast(pl.String).str.strip_chars(" \ufeff").eq_missing(name)

    roles = [r for r, name in taken.items() if r not in ("slice", *_TEXTS) and "+" not in name]
    header = pl.all_horizontal(holds(role, taken[role]) for role in roles)
    heads = pl.any_horizontal(holds(role, taken["question"]) for role in {"question", *roles})
    others = frame.with_row_index("row", 1).filter(heads, ~header)
    try:
        for role in values:
            numbers_of(others[role], taken[role], source)
    except InputError:
        cause = f"row {others['row'][0]} is the header of another table, whose columns differ"
        raise InputError(source, cause, "Give the tables as separate files") from None
    if not (layout.models or {"model", "sample", "run"} & taken.keys()):
        rows = frame.with_columns(table=header.cum_sum()).filter(~header).drop_nulls(values)
        cells = rows.drop_nulls("question").group_by(role for role in CELL if role in frame)
        if (cells.agg(pl.col("table").n_unique())["table"] > 1).any():
            raise InputError(
                source,
                "it joins tables that answer the same questions, and no column names their models",
                f"Give them as separate files, or add {option('columns', {'model': 'NAME'})}; if "
                "they are samples of one model, remove the repeated header",
            )
    return frame.select(pl.when(~header).then(pl.all()).name.keep())
