"""Take documents from a column, of a table or of JSON."""

import io
import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tealeaves.corpus.batch import TOKEN_END, Batch, batched
from tealeaves.errors import InputError
from tealeaves.io import records, streams, tables
from tealeaves.io.headers import find_column
from tealeaves.messages import listed, option

_MOST_FIELDS = 50
_LONGEST_TOKEN = 6  # In words


def text_column(names: Collection[str], wanted: str, source: object) -> str:
    if (found := tables.only_column(names, [wanted], str(source))) is None:
        raise _other_column(source, tables.no_column(wanted, names))
    return found


def holds_tokens(kind: pl.DataType) -> bool:
    return kind == pl.List(pl.String)


def column_batches(texts: pl.Series, source: str, stored_bytes: int = 0) -> Iterator[Batch]:
    if holds_tokens(texts.dtype):
        texts = texts.list.join(TOKEN_END)
    elif texts.dtype.is_nested() or texts.dtype == pl.Object:
        raise _not_text(source, texts.name)
    with streams.reading(source):
        # A missing document stays as a blank one, so that the rows after it keep their numbers.
        documents = texts.cast(pl.String).fill_null("").cast(pl.Binary).to_list()
    for batch in batched(documents, source):
        yield replace(batch, stored_bytes=stored_bytes)
        stored_bytes = 0


@dataclass(frozen=True)
class JsonField:
    """Where the rows of one JSON Lines file keep their documents."""

    name: str
    tokens: bool

    @classmethod
    def find(cls, lines: bytes, wanted: str, source: object) -> "JsonField":
        """Judged by the first row that has a document, since Polars guesses by parsing all."""
        names: dict[str, None] = {}
        for line in filter(bytes.strip, lines.splitlines()):
            if (row := json_row(line, source)) is None:
                cause = f"the line {line[:40].decode(errors='ignore')!r} is not a JSON object"
                raise InputError(source, cause, 'Write each document as {"text": "..."} on a line')
            names |= dict.fromkeys(row)
            if (name := find_column(row, wanted)) is None:
                continue
            parts = row[name] if isinstance(row[name], list) else [row[name]]
            if any(isinstance(part, dict | list) for part in parts):
                raise _not_text(source, name)
            if any(isinstance(part, str) for part in parts):
                return cls(name, isinstance(row[name], list))
        return cls(text_column(names, wanted, source), False)

    def batches(self, lines: Batch) -> Iterator[Batch]:
        if not lines.data or lines.data.isspace():
            return
        schema = {self.name: pl.List(pl.String) if self.tokens else pl.String()}
        with streams.reading(lines.source):
            try:
                rows = pl.read_ndjson(io.BytesIO(lines.data), schema=schema)
            except pl.exceptions.ComputeError:
                strict = records.standard(lines.data).replace(b"\r", b"\n")
                rows = pl.read_ndjson(io.BytesIO(strict), schema=schema)
        yield from column_batches(rows.to_series(), lines.source, lines.stored_bytes)


def documents_in(value: Any, wanted: str, source: object) -> pl.Series:
    """From a list of documents or records, the same keyed by id or under one key, or columns."""
    if isinstance(value, Mapping):
        value = _listed(value, wanted, source)
    if not isinstance(value, list):
        raise _not_text(source, wanted)
    if rows := [row for row in value if isinstance(row, Mapping)]:
        name = text_column({str(key): None for row in rows for key in row}, wanted, source)
        value = [row.get(name) if isinstance(row, Mapping) else row for row in value]
    if any(isinstance(document, list) for document in value):
        check_tokens(next(filter(None, value), []), source)
        kind: pl.DataType = pl.List(pl.String)
    else:
        value, kind = (
            [str(one) if isinstance(one, int | float) else one for one in value],
            pl.String(),
        )
    try:
        return pl.Series(wanted, value, kind)
    except (TypeError, pl.exceptions.PolarsError):
        raise _not_text(source, wanted) from None


def _listed(value: Mapping[Any, Any], wanted: str, source: object) -> Any:
    def has_text(row: Any) -> bool:
        return isinstance(row, Mapping) and find_column(map(str, row), wanted) is not None

    names, parts = list(map(str, value)), list(value.values())
    if 2 * sum(map(has_text, parts)) > len(parts):
        return [part for part in parts if isinstance(part, Mapping)]
    holders = {
        name: rows
        for name, part in zip(names, parts, strict=True)
        for rows in [list(part.values()) if isinstance(part, Mapping) else part]
        if isinstance(rows, list) and any(map(has_text, rows))
    }
    if len(holders) > 1:
        cause = f"it has several lists of documents: {listed(holders)}"
        raise InputError(source, cause, "Keep one, or join them into one list")
    if holders:
        return holders.popitem()[1]
    if {"columns", "data"} <= {*names}:  # As pandas splits a frame
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    if name := find_column(names, wanted):
        column = parts[names.index(name)]
        is_column = all(isinstance(part, list | Mapping) for part in parts)
        return (
            [*(column.values() if isinstance(column, Mapping) else column)]
            if is_column
            else [column]
        )
    # Unlike the fields of one record, identifiers are numbered or many.
    is_keyed = len(names) > _MOST_FIELDS or all(re.search(r"\d", name) for name in names)
    rows = [row for part in parts for row in (part if isinstance(part, list) else [part])]
    if is_keyed or all(isinstance(row, Mapping) for row in rows):
        return parts if is_keyed else rows
    return [value]


def check_tokens(first: Any, source: object) -> None:
    """A row such as (label, text) has the form of a list of tokens."""
    if any(isinstance(token, str) and len(token.split()) > _LONGEST_TOKEN for token in first):
        cause = f"{repr(first)[:60]} holds running text, so it is a row and not a list of tokens"
        raise InputError(source, cause, "Give only each document's text, or its tokens")


def json_row(line: bytes, source: object) -> dict[str, Any] | None:
    with streams.reading(source):
        text = line.decode()
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _not_text(source: object, column: str) -> InputError:
    return _other_column(source, f"column {column!r} holds neither text nor lists of string tokens")


def _other_column(source: object, cause: str) -> InputError:
    return InputError(source, cause, f"Name the documents' column with {option('text_column')}")
