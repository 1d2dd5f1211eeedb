"""What the user calls each document: a column's value, a file's name, or the number of its row."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Ints
from tealeaves.corpus.batch import DOCUMENT_END, Batch, TokenBatch
from tealeaves.corpus.columns import documents_in
from tealeaves.corpus.delimited import Rows
from tealeaves.corpus.sources import Corpus, CorpusOptions
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.errors import InputError, OptionError
from tealeaves.io import streams, tables
from tealeaves.messages import option
from tealeaves.options import Option

IdColumn = Annotated[
    str | None,
    Option(
        None,
        "The column that names each document. By default, its row's number from 0.",
        group="Reading the corpus",
    ),
]


class RowCounter:
    """Give it a corpus's batches in order. Blank rows count, as they do in the user's file."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._by_folding = tokenizer.segmenter is None
        self._cut_in: str | None = None
        """The file whose last batch ended in CR, and so perhaps in the middle of CR LF."""
        self._with_text: list[Ints] = []
        self.rows = 0

    def add(self, batch: Batch | TokenBatch, has_text: Bools) -> None:
        self._with_text.append(self._rows_of(batch)[: len(has_text)][has_text])

    @property
    def with_text(self) -> Ints:
        return np.concatenate(self._with_text)

    def _rows_of(self, batch: Batch | TokenBatch) -> Ints:
        """The row of each of the batch's documents, as its tokens have them."""
        first = self.rows
        if isinstance(batch, TokenBatch):
            self.rows += len(batch.tokens.documents.ends)
        elif not batch.by_line:
            self.rows += batch.data.count(DOCUMENT_END) + 1
        else:
            first -= self._cut_in == batch.source and batch.data.startswith(b"\n")
            self._cut_in = batch.source if batch.data.endswith(b"\r") else None
            self.rows = first + len(batch.data.splitlines())
            if self._by_folding:  # To which CR LF is two line ends
                raw = np.frombuffer(b" " + batch.data, np.uint8)
                ends = np.flatnonzero((raw == 10) | (raw == 13))
                is_new = (raw[ends] == 13) | (raw[ends - 1] != 13)
                return np.concatenate([[first], first + is_new.cumsum()])
        return np.arange(first, max(self.rows, first + 1))


def repeatable(source: Any, id_column: str | None) -> Any:
    """Rows that can be read a second time, for their identifiers."""
    return list(source) if id_column and isinstance(source, Iterator) else source


def read_ids(
    source: Any, corpus: Corpus, options: CorpusOptions, column: str | None
) -> pl.Series | None:
    """One for each row, blank ones included. None if rows go by their numbers."""
    if column is None:
        names = corpus.document_names
        return pl.Series(list(map(streams.shown, names()))) if names else None
    if "text_column" not in corpus.can_have:
        cause = f"{corpus.name} has no columns"
        raise OptionError("id_column", cause, "Leave it out, and rows go by their numbers")
    if corpus.files:
        parts = [_in_file(path, str(column), options) for path in corpus.files]
        return pl.concat([part.to_frame("id") for part in parts], how="vertical_relaxed")["id"]
    if (frame := tables.as_frame(source)) is not None:
        return frame[_found(frame.columns, column, corpus.name)]
    if isinstance(source, Mapping):
        return documents_in(source, _found(_fields(source), column, corpus.name), corpus.name)
    rows = [row if isinstance(row, Mapping) else {} for row in source]
    name = _found(_fields(rows), column, corpus.name)
    return tables.series_of(name, [row.get(name) for row in rows])


def ids_at(ids: pl.Series | None, counter: RowCounter, source: str) -> pl.Series:
    """The identifiers of the rows that have text."""
    rows = counter.with_text
    if ids is None:
        return pl.Series("id", rows, pl.Int64)
    remedy = f"Give {option('id_column')} a column that names each document once, or leave it out"
    if len(ids) != counter.rows or ids.dtype.is_nested():
        raise InputError(source, f"column {ids.name!r} does not hold one value a document", remedy)
    ids = ids.gather(rows)
    blank = ids.cast(pl.String).str.strip_chars().fill_null("") == ""
    if blank.any():
        raise InputError(source, f"row {rows[blank.arg_true()[0]] + 1:,} has no id", remedy)
    if (again := ids.is_duplicated()).any():
        first, second = rows[(ids == ids.filter(again)[0]).arg_true()[:2]] + 1
        raise InputError(source, f"rows {first:,} and {second:,} have the same id", remedy)
    return ids.alias("id")


def _in_file(path: Path, column: str, options: CorpusOptions) -> pl.Series:
    encoding, kind = options["encoding"], streams.format_of(path)
    if kind not in (".parquet", ".xlsx", ".json", *streams.JSON_LINES):
        rows = Rows.of(path, encoding)
        # The text is read by position, so its identifiers must be too.
        if position := rows.position(str(options["text_column"])):
            skipped = position[1]
            names = rows.head[0] if skipped else list(map(str, range(rows.width)))
            at = names.index(_found(names, column, path))
            cells = (cell for batch in rows.batches(at, skipped) for cell in batch.documents())
            return pl.Series(column, cells, pl.String)

    def read(table: pl.LazyFrame) -> pl.Series:
        return table.select(_found(table.collect_schema().names(), column, path)).collect()[:, 0]

    expect = [options["text_column"]]
    return tables.read_table(path, read, encoding=encoding, expect=expect)


def _fields(value: Any) -> list[str]:
    """The keys of a mapping, and of the records in it or in a list."""
    own = list(value) if isinstance(value, Mapping) else []
    parts = value.values() if isinstance(value, Mapping) else value
    rows = (row for part in parts for row in (part if isinstance(part, list) else [part]))
    keys = (key for row in rows if isinstance(row, Mapping) for key in row)
    return list(dict.fromkeys(map(str, [*keys, *own])))


def _found(names: Iterable[str], column: str, source: object) -> str:
    if (found := tables.only_column(names := list(names), [column], str(source))) is None:
        remedy = f"Give {option('id_column')} one of those"
        raise InputError(source, tables.no_column(column, names), remedy)
    return found
