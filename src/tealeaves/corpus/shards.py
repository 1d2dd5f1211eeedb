"""Read one corpus file in batches of lines or rows, or cut it into pieces for several workers."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, cast

import polars as pl

from tealeaves.corpus.batch import (
    BATCH_BYTES,
    MAX_DOCUMENT_BYTES,
    Batch,
    Piece,
    TokenBatch,
    batched,
    check_document_size,
)
from tealeaves.corpus.columns import (
    JsonField,
    column_batches,
    documents_in,
    holds_tokens,
    json_row,
    text_column,
)
from tealeaves.corpus.delimited import Rows
from tealeaves.io import records, streams, tables

_RANGE_BYTES = 8 * BATCH_BYTES
ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Shard:
    """A file of many documents: a line each, or a row each in `column`."""

    path: Path
    column: str
    encoding: str
    in_columns: bool = False
    """Whether a text file is a table all the same."""

    def pieces(self, *, alone: bool) -> Iterator[Piece]:
        """A file that must be read from its start is one piece, unless it is `alone`: then the
        caller reads it, so that the other work on it can still be shared."""
        size = self.path.stat().st_size
        plain = streams.is_utf8(self.encoding) and not streams.is_compressed(self.path)
        if self.in_columns or (is_table(self.path) and not self._is_json_lines()):
            whole = Piece(self._table_batches, size)
            yield from map(Piece.of, self._table_batches()) if alone else [whole]
        elif plain and self.path.is_file():
            field = self._field()
            for start in range(0, size, _RANGE_BYTES):
                read = partial(self._range_batches, field, start, start + _RANGE_BYTES)
                yield Piece(read, min(_RANGE_BYTES, size - start))
        else:
            yield from self._streamed_pieces() if alone else [Piece(self._streamed_batches, size)]

    def holds_tokens(self) -> bool:
        """Whether the documents are lists of tokens. A pipe cannot be looked into."""
        if not self.path.is_file():
            return False
        if self._is_json_lines():
            return (field := self._field()) is not None and field.tokens
        if streams.format_of(self.path) == ".json":
            with streams.open_text(self.path, self.encoding) as text:
                has_lists = re.search(r'[:\[,]\s*\[\s*"', text.read(BATCH_BYTES))
            return bool(has_lists) and holds_tokens(self._json_documents().dtype)
        if streams.format_of(self.path) != ".parquet":
            return False
        with streams.reading(self.path):
            return holds_tokens(self._table_column().collect_schema().dtypes()[0])

    def _is_json_lines(self) -> bool:
        kind = streams.format_of(self.path)
        if kind != ".json" or not self.path.is_file():
            return kind in streams.JSON_LINES
        with streams.open_text(self.path, self.encoding) as text:
            if text.read(100).lstrip().startswith("["):  # Its one line may be very long.
                return False
        # Large public corpora give JSON Lines this suffix, and must stream all the same.
        first, _, rest = first_lines(self.path, self.encoding).strip().partition(b"\n")
        return bool(rest) and json_row(first, self.path) is not None

    def _field(self, lines: bytes | None = None) -> JsonField | None:
        """As these lines have it, or else the file's first. None for plain text."""
        if not is_table(self.path):
            return None
        lines = first_lines(self.path, self.encoding) if lines is None else lines
        return JsonField.find(lines, self.column, self.path) if lines.strip() else None

    def _range_batches(self, field: JsonField | None, start: int, end: int) -> Iterator[Batch]:
        for lines in read_lines(self.path, self.encoding, start, end):
            yield from field.batches(lines) if field else [lines]

    def _streamed_pieces(self) -> Iterator[Piece]:
        field = None
        for lines in read_lines(self.path, self.encoding):
            field = field or self._field(lines.data)
            yield (
                Piece(partial(field.batches, lines), len(lines.data)) if field else Piece.of(lines)
            )

    def _streamed_batches(self) -> Iterator[Batch | TokenBatch]:
        return chain.from_iterable(piece.read() for piece in self._streamed_pieces())

    def _json_documents(self) -> pl.Series:
        return documents_in(records.load(self.path, object, self.encoding), self.column, self.path)

    def _table_column(self, *, thorough: bool = False) -> pl.LazyFrame:
        # A number is as likely a label in some row as a name in the header.
        expect = [] if self.column.isdecimal() else [self.column]
        rows = tables.scan_table(
            self.path, encoding=self.encoding, expect=expect, thorough=thorough
        )
        return rows.select(text_column(rows.collect_schema().names(), self.column, self.path))

    def _table_batches(self) -> Iterator[Batch]:
        kind = streams.format_of(self.path)
        if kind == ".json":
            yield from column_batches(
                self._json_documents(), str(self.path), self.path.stat().st_size
            )
            return
        if kind not in (".parquet", ".xlsx") and self.path.is_file():
            rows = Rows.of(self.path, self.encoding)
            if position := rows.position(self.column):
                yield from rows.batches(*position)
                return
        done = 0
        with streams.reading(self.path):
            try:
                for frame in self._table_column().collect_batches(chunk_size=ROWS_AT_ONCE):
                    yield from column_batches(frame.to_series(), str(self.path))
                    done += frame.height
            except pl.exceptions.ComputeError:
                rest = self._table_column(thorough=True).slice(done)
                for frame in rest.collect_batches(chunk_size=ROWS_AT_ONCE):
                    yield from column_batches(frame.to_series(), str(self.path))
        yield Batch(b"", str(self.path), by_line=True, stored_bytes=self.path.stat().st_size)


def is_table(path: Path) -> bool:
    return streams.format_of(path) in streams.TABLE_FORMATS


def whole_files(paths: Sequence[Path], encoding: str) -> Iterator[Batch]:
    """Each file as one document."""

    def read(path: Path) -> bytes:
        parts, size = [], 0
        with streams.open_bytes(path, encoding) as stream:
            for part in iter(partial(cast(io.BufferedReader, stream).read1, BATCH_BYTES), b""):
                check_document_size(size := size + len(part), path)
                parts.append(part)
            # UTF-8 is decoded too: later, the file at fault could not be named.
            text = (stored := b"".join(parts)).decode(encoding)
        document = stored if streams.is_utf8(encoding) else text.encode()
        document = document.removeprefix(codecs.BOM_UTF8)
        return re.sub(rb"\r\n?", b"\n", document) if b"\r" in document else document

    return batched(map(read, paths), str(paths[0].parent), stored=True)


def read_lines(
    path: Path, encoding: str, start: int = 0, end: int | None = None
) -> Iterator[Batch]:
    """All lines that begin from byte `start` and before byte `end`. Ranges need plain UTF-8."""
    with streams.reading(path), path.open("rb") as stored:
        stream = streams.decompressed(path, stored, encoding)
        text = None if streams.is_utf8(encoding) else streams.as_text(stream, encoding)
        if start and end:
            # The line that crosses `start` belongs to the range before.
            stored.seek(start - 1)
            _rest_of_line(stored, end - start + 1)
        done = stored.tell() if start else 0
        while (size := BATCH_BYTES if end is None else min(BATCH_BYTES, end - done)) > 0:
            if text is None:
                most, rest = stream.read(size - 1), _rest_of_line(stream, MAX_DOCUMENT_BYTES)
            else:
                most = text.read(size - 1).encode()
                rest = text.readline(MAX_DOCUMENT_BYTES + 1).encode()
            check_document_size(len(rest), path)
            if not (data := most + rest):
                return
            position = stored.tell() if stored.seekable() else done + len(data)
            data = data.removeprefix(codecs.BOM_UTF8)
            yield Batch(data, str(path), by_line=True, stored_bytes=position - done)
            done = position


def first_lines(path: Path, encoding: str) -> bytes:
    return next((batch.data for batch in read_lines(path, encoding) if batch.data.strip()), b"")


def _rest_of_line(stream: IO[bytes], enough: int) -> bytes:
    """As `readline`, but a lone CR ends a line too. Gives up when past `enough` bytes."""
    parts: list[bytes] = []
    size = 0
    while size <= enough and (ahead := cast(io.BufferedReader, stream).peek(1)):
        ends = [at + 1 for at in (ahead.find(b"\n"), ahead.find(b"\r")) if at >= 0]
        parts.append(stream.read(min(ends, default=len(ahead))))
        size += len(parts[-1])
        if ends:
            break
    return b"".join(parts)
