"""Read one corpus file in batches, or cut it into pieces for several workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from tealeaves.corpus.batch import (
    BATCH_BYTES,
    Batch,
    Piece,
    batched,
    check_document_size,
)
from tealeaves.corpus.columns import JsonField, column_batches, holds_tokens, json_row, text_column
from tealeaves.corpus.lines import first_lines, read_lines
from tealeaves.io import streams, tables

_RANGE_BYTES = 8 * BATCH_BYTES
ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Shard:
    """A file of many documents: a line each, or a row each in `column`."""

    path: Path
    column: str
    encoding: str

    def pieces(self, *, alone: bool) -> Iterator[Piece]:
        """A file that must be read from its start is one piece, unless it is `alone`: then the
        caller reads it, so that the other work on it can still be shared."""
        size = self.path.stat().st_size
        plain = streams.is_utf8(self.encoding) and not streams.is_compressed(self.path)
        if is_table(self.path) and not self._is_json_lines():
            whole = Piece(self._table_batches, size)
            yield from map(ready, self._table_batches()) if alone else [whole]
        elif plain and self.path.is_file():
            field = self._field(self._head()) if is_table(self.path) else None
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
            field = self._field(self._head())
            return field is not None and field.tokens
        if streams.format_of(self.path) != ".parquet":
            return False
        with streams.reading(self.path):
            return holds_tokens(self._table_column().collect_schema().dtypes()[0])

    def _is_json_lines(self) -> bool:
        kind = streams.format_of(self.path)
        if kind != ".json" or not self.path.is_file():
            return kind in streams.JSON_LINES
        with streams.reading(self.path), self.path.open("rb") as stored:
            text = streams.as_text(
                streams.decompressed(self.path, stored, self.encoding), self.encoding
            )
            if text.read(100).lstrip().startswith("["):  # Its one line may be very long.
                return False
        # Large public corpora give JSON Lines this suffix, and must stream all the same.
        first, _, rest = self._head().strip().partition(b"\n")
        return bool(rest) and json_row(first, self.path) is not None

    def _head(self) -> bytes:
        return first_lines(self.path, self.encoding)

    def _field(self, lines: bytes) -> JsonField | None:
        return JsonField.find(lines, self.column, self.path) if lines.strip() else None

    def _range_batches(self, field: JsonField | None, start: int, end: int) -> Iterator[Batch]:
        for lines in read_lines(self.path, self.encoding, start, end):
            yield from field.batches(lines) if field else [lines]

    def _streamed_lines(self) -> Iterator[tuple[JsonField | None, Batch]]:
        field = None
        for lines in read_lines(self.path, self.encoding):
            if field is None and is_table(self.path):
                field = self._field(lines.data)
            yield field, lines

    def _streamed_pieces(self) -> Iterator[Piece]:
        for field, lines in self._streamed_lines():
            yield Piece(partial(field.batches, lines), len(lines.data)) if field else ready(lines)

    def _streamed_batches(self) -> Iterator[Batch]:
        for field, lines in self._streamed_lines():
            yield from field.batches(lines) if field else [lines]

    def _table_column(self, *, thorough: bool = False) -> pl.LazyFrame:
        rows = tables.scan_table(
            self.path, encoding=self.encoding, expect=[self.column], thorough=thorough
        )
        return rows.select(text_column(rows.collect_schema().names(), self.column, self.path))

    def _table_batches(self) -> Iterator[Batch]:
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
        yield Batch(b"", str(self.path), stored_bytes=self.path.stat().st_size)


def is_table(path: Path) -> bool:
    return streams.format_of(path) in streams.TABLE_FORMATS


def ready(batch: Batch) -> Piece:
    """A piece that is already in memory."""
    return Piece([batch].__iter__, len(batch.data))


def whole_files(paths: Sequence[Path], encoding: str) -> Iterator[Batch]:
    """Each file as one document."""

    def read(path: Path) -> bytes:
        with streams.reading(path), path.open("rb") as stored:
            check_document_size(path.stat().st_size, path)
            text = streams.as_text(streams.decompressed(path, stored, encoding), encoding)
            document = bytearray()
            while part := text.read(BATCH_BYTES):
                document += part.encode()
                check_document_size(len(document), path)
        return bytes(document)

    return batched(map(read, paths), str(paths[0].parent), stored=True)
