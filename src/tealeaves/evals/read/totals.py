"""Rows and columns of totals, which would pass for questions and models."""

import re
from collections.abc import Mapping
from itertools import permutations

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError
from tealeaves.evals.read.columns import Layout
from tealeaves.evals.read.rows import LABEL
from tealeaves.evals.read.samples import CELL
from tealeaves.io.headers import header_key
from tealeaves.io.numbers import loose_numbers, rounds_to
from tealeaves.io.tables import is_total
from tealeaves.messages import Note, listed

# Wider than `is_total`, since values have to confirm these.
_WORD = (
    "grand|sub|(?:sub)?totals?|sum|mean|average|avg|overall|all|median|min|max|std|stdev|sd|acc"
    "|accuracy|score|summary|correct|pass.rate|summe|gesamt|mittelwert|moyenne|promedio|合計|平均"
)
_SUMMARY = rf"(?i)^(?:(?:{_WORD})[ _.:()%-]*){{1,3}}$"
# As a spreadsheet labels its subtotals: `gpt-4 Total`.
_OF_GROUP = r"(?i) (total|average)$"
_DIFFERENCE = re.compile(r"(\w+_)?(diff|difference|delta|gain|improvement|change|lift)")
_MOST_FOR_DIFFERENCES = 12
# A scale with no more levels, such as 0 to 10, has scores that equal its mean by chance.
_COARSE = 11

_Pair = tuple[pl.DataFrame, pl.DataFrame]


def without_total_rows(frame: pl.DataFrame, values: list[str], layout: Layout) -> pl.DataFrame:
    """They are blanked, so that rows keep their numbers. `values` are the columns of scores."""
    known = LABEL.categories.to_series().drop_nulls()
    names = known.filter(known.str.contains(_SUMMARY) | known.str.contains(_OF_GROUP))
    if names.is_empty():
        return frame
    roles = [role for role in CELL if role in frame]
    is_named = {role: pl.col(role).is_in(names.implode()).fill_null(False) for role in roles}
    needed = [role for role in roles if role != "eval"]
    # A row that lacks its model or its question cannot be a score.
    incomplete = pl.any_horizontal(pl.col(needed).is_null()) & pl.any_horizontal(is_named.values())
    rows = frame.with_row_index("row")
    totals = [rows.filter(incomplete)]
    rows = rows.filter(~incomplete & pl.col("question").is_not_null())
    for role in reversed(needed):
        suspects, others = rows.filter(is_named[role]), rows.filter(~is_named[role])
        for _, one in suspects.group_by(role, maintain_order=True):
            if len(others) > 1 and _is_total(one, others, role, values, layout):
                totals.append(one)
            else:
                others = pl.concat([others, one])
        rows = others
    found = pl.concat(totals)
    if found.is_empty():
        return frame
    label = pl.coalesce(pl.when(is_named[role]).then(role) for role in reversed(roles))
    shown = listed(found.select(label).to_series().unique(maintain_order=True).to_list())
    layout.notes.append(Note("total-row", f"{layout.source}: left out rows of totals: {shown}."))
    kept = ~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(found["row"].implode())
    return frame.select(pl.when(kept).then(pl.all()).name.keep())


def _is_total(
    rows: pl.DataFrame, others: pl.DataFrame, role: str, values: list[str], layout: Layout
) -> bool:
    """Whether the rows that share a label, such as `Average`, sum up the others."""
    label: str = rows[role][0]
    keys = [key for key in (*CELL, "run", "metric") if key != role and key in rows]
    stated, scores = (_numbers(one, keys, values) for one in (rows, others))
    levels = scores["value"].unique()
    plainly_total = pl.select(is_total(pl.lit(label))).item()
    if stated.is_empty() or levels.is_empty():
        return bool(plainly_total)
    ordinary = stated["value"].is_in(levels.implode()).all()
    if "count" in rows:
        if _sums_up(*_counts(rows, others, keys), [*keys, "column"], ["sum"]):
            return True
        whole = (stated["value"] == stated["value"].round()).all()
        if whole and "correct" in values:
            return False
    pass_fail = levels.is_in([0.0, 1.0]).all()
    if pass_fail and stated["value"].is_in([0.0, 1.0]).all():
        return False
    closes = plainly_total and rows["row"][-1] + 1 not in others["row"]
    statistics = _statistics(label)
    if (closes or not ordinary or len(levels) > _COARSE) and (
        _sums_up(stated, scores, [*keys, "column"], statistics)
        or _sums_up(stated, scores, ["column"], statistics)
        or _sums_up(*_in_blocks(stated, scores), ["block", "column"], statistics)
    ):
        return True
    if ordinary and not closes:
        return False
    highest = levels.abs().to_numpy().max()
    beyond = (stated["value"].abs() > (1 if highest <= 1 else 2 * highest)).any()
    if closes and highest > 1 and _may_be_rounded(stated, scores):
        cause = f"the closing {role} {label!r} may be the average of the others, rounded"
        raise InputError(layout.source, cause, f"Remove it, or rename it if it is a {role}")
    if plainly_total and (beyond or (pass_fail and role == "question")):
        raise InputError(
            layout.source,
            f"the {role} {label!r} has scores unlike the others, but is not their total or average",
            f"Remove its rows, or rename it if it is a {role}",
        )
    if plainly_total:
        text = f"{layout.source}: {label!r} is read as a {role}, since it is no total of the rest."
        layout.notes.append(Note("not-a-total", text))
    return False


def _may_be_rounded(stated: pl.DataFrame, scores: pl.DataFrame) -> bool:
    means = scores.group_by("column").agg(mean=pl.col("value").mean().round())
    joined = stated.join(means, on="column")
    return (joined["value"] == joined["mean"]).all()


def _numbers(rows: pl.DataFrame, keys: list[str], values: list[str]) -> pl.DataFrame:
    labels = rows.select("row", *keys)
    return pl.concat(
        labels.with_columns(column=pl.lit(number), value=loose_numbers(rows[name]))
        for number, name in enumerate(values)
    ).drop_nulls("value")


def _counts(rows: pl.DataFrame, others: pl.DataFrame, keys: list[str]) -> _Pair:
    return _numbers(rows, keys, ["count"]), _numbers(others, keys, ["count"])


def _in_blocks(stated: pl.DataFrame, scores: pl.DataFrame) -> _Pair:
    """A subtotal covers the rows since the last one."""
    ends = stated["row"].unique().sort()
    block = pl.lit(ends).search_sorted(pl.col("row"))
    return stated.with_columns(block=block), scores.with_columns(block=block)


def _sums_up(
    stated: pl.DataFrame, scores: pl.DataFrame, keys: list[str], statistics: list[str]
) -> bool:
    value = pl.col("value")
    figures = [getattr(value, name)().alias(name) for name in statistics]
    groups = scores.group_by(keys).agg(*figures, size=pl.len())
    joined = stated.join(groups, on=keys, how="left", nulls_equal=True)
    if joined["size"].has_nulls() or not (joined["size"] > 1).any():
        return False
    written = joined["value"].to_numpy()
    return any(_agree(written, joined[name].to_numpy()) for name in statistics)


def _statistics(label: str) -> list[str]:
    for word, name in ("median", "median"), ("min", "min"), ("max", "max"), ("std|sd", "std"):
        if re.search(word, label, re.IGNORECASE):
            return [name]
    return ["sum", "mean"]


def _agree(written: Floats, worked_out: Floats) -> bool:
    filled = ~np.isnan(written)
    scales = (rounds_to(worked_out[filled] * scale, written[filled]) for scale in (1, 100))
    return bool(filled.any()) and any(matches.all() for matches in scales)


def derived_columns(scores: Mapping[str, pl.Series]) -> list[str]:
    """The columns named as a total or a difference of the others, whose values bear that out."""
    summaries = [name for name in scores if re.match(_SUMMARY, name)]
    differences = [name for name in scores if _DIFFERENCE.fullmatch(header_key(name))]
    rest = [score for name, score in scores.items() if name not in summaries + differences]
    if len(rest) < 2 or len(rest) == len(scores):
        return []
    grid = pl.DataFrame({str(number): score for number, score in enumerate(rest)})
    rows = grid.select(pl.concat_list(pl.all())).to_series().list
    derived = [
        name
        for name in summaries
        if any(
            _agree(scores[name].to_numpy(), getattr(rows, statistic)().to_numpy())
            for statistic in _statistics(name)
        )
    ]
    pairs = list(permutations(rest[:_MOST_FOR_DIFFERENCES], 2))
    return derived + [
        name
        for name in differences
        if any(_is_difference(scores[name], one - other) for one, other in pairs)
    ]


def _is_difference(written: pl.Series, worked_out: pl.Series) -> bool:
    # The two columns were rounded as well, after their difference was taken.
    return bool(written.count()) and ((written - worked_out).abs() <= 0.011).all()
