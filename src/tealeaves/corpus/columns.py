"""Take documents from a column, of a table or of JSON Lines."""

import io
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tealeaves.corpus.batch import TOKEN_END, Batch, batched
from tealeaves.errors import InputError
from tealeaves.io import records, streams, tables
from tealeaves.io.headers import find_column
from tealeaves.messages import option


def text_column(names: Collection[str], wanted: str, source: object) -> str:
    if (found := find_column(names, wanted)) is None:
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
        documents = texts.drop_nulls().cast(pl.String).cast(pl.Binary).to_list()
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
