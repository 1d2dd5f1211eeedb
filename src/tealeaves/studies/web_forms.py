"""Answers as web forms save them: Mechanical Turk's JSON, or a true/false column an option."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.tables import Table
from tealeaves.studies.tasks import folded

PREFIX = "Answer."
PACKED = f"{PREFIX}taskAnswers"
_BUTTONS = f"{PREFIX}option"
_NUMBERED = re.compile(r"(option ?)?\d")
_REMARKS = re.compile(r"(?i)comment|feedback")


def with_a_column_a_field(sheet: Table, offered: Collection[str]) -> Table:
    """Each field of the form as one column of text. `offered` holds the options, folded."""
    if packed := sheet.find(PACKED):
        sheet = _unpacked(sheet, packed)
    frame = sheet.frame
    for field, options in _choices(sheet, offered).items():
        if "0" in options.values() and all(map(str.isdigit, options.values())):
            cause = f"the options of {field} are numbered from 0"
            raise InputError(sheet.source, cause, "Renumber them from 1, as in the exported tasks")
        ticked = (
            pl.when(sheet.labels(column).str.contains("(?i)^(true|1)$")).then(pl.lit(option))
            for column, option in options.items()
        )
        chosen = pl.concat_str(ticked, separator=" and ", ignore_nulls=True)
        frame = frame.with_columns(chosen.alias(field)).drop(*options)
    return replace(sheet, frame=frame)


def answer_fields(sheet: Table) -> list[str]:
    """The fields that could hold the answer: neither a box for remarks nor a lone tick box."""
    return [
        name
        for name in sheet.frame.columns
        if name.startswith(PREFIX)
        and not _REMARKS.search(name)
        and not _all_are(sheet, name, "true|false")
    ]


def _unpacked(sheet: Table, column: str) -> Table:
    """With the columns that Mechanical Turk writes when it does not pack them into one."""
    rows = []
    for number, text in enumerate(sheet.labels(column), 1):
        try:
            rows.append(dict(_flattened(PREFIX.rstrip("."), json.loads(text or "[]"))))
        except (ValueError, RecursionError):
            cause = f"row {number} of column {column!r} is not JSON"
            raise InputError(sheet.source, cause, "Give the results as downloaded") from None
    names = dict.fromkeys(name for row in rows for name in row)
    fields = (pl.Series(name, [row.get(name) for row in rows], pl.String) for name in names)
    return replace(sheet, frame=sheet.frame.drop(column).with_columns(fields))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}", inner)
    elif isinstance(value, list) and len(value) == 1:
        yield from _flattened(name, value[0])
    elif value not in (None, []):
        yield name, str(value)


def _choices(sheet: Table, offered: Collection[str]) -> dict[str, dict[str, str]]:
    """For each field that has a true/false column an option: those columns, and their options.

    A column is `Answer.NAME.VALUE`. Buttons share a name, or else each has its own; the value of
    one that was given none is `on`.
    """
    by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for column in sheet.frame.columns:
        if _all_are(sheet, column, "true|false|0|1"):
            name, _, value = column.removeprefix(PREFIX).partition(".")
            by_name[name][column] = value
    fields: dict[str, dict[str, str]] = defaultdict(dict)
    for name, values in by_name.items():
        column, value = next(iter(values.items()))
        if len(values) > 1 and column.startswith(PREFIX):
            fields[PREFIX + name] |= values
            continue
        option = name if value in ("", "on") else value
        if folded(option) in offered or _NUMBERED.fullmatch(folded(option)):
            fields[_BUTTONS][column] = option
    return {field: options for field, options in fields.items() if len(options) > 1}


def _all_are(sheet: Table, column: str, pattern: str) -> bool:
    if sheet.frame[column].dtype.is_nested():
        return False
    filled = sheet.labels(column).drop_nulls()
    return not filled.is_empty() and filled.str.contains(f"(?i)^({pattern})$").all()
