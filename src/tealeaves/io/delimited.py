"""CSV and its relatives, as spreadsheets and people write them."""

import csv
import io
import re
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io import row_blocks, streams
from tealeaves.io.headers import TOTAL, column_names, expected_in, header_position, is_number, width
from tealeaves.io.numbers import is_pass_or_fail
from tealeaves.parallel import workers

_HEAD_CHARACTERS = 1 << 20
_HEAD_ROWS = 30
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
LONGEST_FIELD = 1 << 27  # The csv module holds four bytes a character.


@dataclass(frozen=True)
class _Layout:
    separator: str
    title_lines: int
    header: list[str]
    rows: list[list[str]]


def scan_delimited(
    path: Path,
    encoding: str,
    expect: Collection[str],
    thorough: bool,
    even: bool = False,
    held: bool = True,
) -> pl.LazyFrame:
    csv.field_size_limit(LONGEST_FIELD)
    with streams.open_text(path, encoding, newline="") as text:
        head = text.read(_HEAD_CHARACTERS)
    if not head.strip():
        raise streams.empty(path)
    layout = _layout(head, "\t" if streams.format_of(path) == ".tsv" else ",", expect)
    names = column_names(layout.header[: width(layout.header)])
    if held and streams.is_compressed(path):
        streams.check_unpacked(path)
    if even and not _is_plainly_even(path, encoding, layout, len(names)):
        _check_even(path, encoding, layout, len(names))
    plain = (
        streams.is_utf8(encoding)
        and not streams.is_growing()
        and "\r" not in head[:10_000].replace("\r\n", "")[:-1]
        # A space before an opening quote. Inside a quoted value, the quote would be doubled.
        and not re.search(f'{re.escape(layout.separator)} "(?!")', head)
        and all(len(row) <= len(names) for row in [layout.header, *layout.rows])
        and (held or not streams.is_compressed(path) or _has_short_rows(path))
    )
    table = pl.scan_csv(
        streams.for_polars(path)
        if plain and not thorough
        else _rewritten(path, encoding, layout, len(names)),
        separator=layout.separator,
        skip_lines=layout.title_lines if plain and not thorough else 0,
        infer_schema=False,
        new_columns=names,
        glob=False,
    )
    # Asked for only some columns, Polars would let a row with too many fields pass.
    return table.map_batches(lambda rows: rows, projection_pushdown=False, streamable=True)


def _layout(head: str, usual: str, expect: Collection[str]) -> _Layout:
    """Choose the separator that gives the expected names, or else the most regular table."""

    def merit(layout: _Layout) -> tuple[int, bool, float, int]:
        size = len(layout.header)
        even = sum(len(row) == size for row in layout.rows) / max(len(layout.rows), 1)
        return expected_in(layout.header, expect), size > 1, round(even, 1), size

    first, *others = (_split(head, mark, expect) for mark in dict.fromkeys(usual + ",;\t|"))
    one_column = all(len(row) == 1 for row in [first.header, *first.rows])
    if one_column and first.header[0].isidentifier() and not expect:
        return first
    return max([first, *others], key=merit)


def _split(head: str, separator: str, expect: Collection[str]) -> _Layout:
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(head)), delimiter=separator, skipinitialspace=True
    )
    rows, starts, start = [], [], 0
    for row in reader:
        if width(row):
            rows.append(row)
            starts.append(start)
        start = reader.line_num
        if len(rows) == _HEAD_ROWS:
            break
    if not rows:
        return _Layout(separator, 0, ["", ""], [])
    at = header_position(rows, expect)
    return _Layout(separator, starts[at], rows[at], rows[at + 1 :])


def _has_short_rows(path: Path) -> bool:
    """Polars unpacks as it goes, but holds a row however long."""
    with streams.open_bytes(path) as stream:
        return all(row_blocks.blocks(stream))


def _is_plainly_even(path: Path, encoding: str, layout: _Layout, columns: int) -> bool:
    """True of a clean file, and many times quicker than `_check_even`."""
    mark = layout.separator

    def are_rows(lines: bytes) -> bool:
        cells = [line.split(mark) for line in lines.decode(errors="replace").split("\n")[:-1]]
        return _are_rows(cells, columns)

    def is_even(block: row_blocks.Block | None) -> bool:
        return block is not None and row_blocks.is_even(block, mark, columns, are_rows)

    if not streams.is_utf8(encoding):
        return False
    with streams.open_bytes(path) as stream, workers() as threads:
        if b"\r" in b"".join(islice(stream, layout.title_lines)).replace(b"\r\n", b""):
            return False
        return all(threads.in_order(is_even, row_blocks.blocks(stream)))


def _rows_with_lines(
    path: Path, encoding: str, layout: _Layout
) -> Iterator[tuple[list[str], list[str], int]]:
    """Each row, the lines that it is written on, and how many lines precede them."""
    lines: list[str] = []

    def kept() -> Iterator[str]:
        with streams.open_text(path, encoding, newline="") as text:
            for line in islice(text, layout.title_lines, None):
                lines.append(line)
                yield line

    start = layout.title_lines
    try:
        for row in csv.reader(kept(), delimiter=layout.separator, skipinitialspace=True):
            yield row, lines, start
            start += len(lines)
            lines.clear()
    except csv.Error:
        raise _unpaired(path, start + 1) from None


def _check_even(path: Path, encoding: str, layout: _Layout, columns: int) -> None:
    """Polars pads a short row, and lets two stray quotes make one value of the rows between."""
    mark, short, full = layout.separator, [], -1
    for row, lines, start in _rows_with_lines(path, encoding, layout):
        if len(lines) > 1 and _are_rows([line.split(mark) for line in lines], columns):
            end = start + len(lines)
            cause = f"the quotes from line {start + 1:,} to {end:,} make one value of several rows"
            raise InputError(path, cause, "Close each quote, and double any inside a value")
        if len(row) >= columns:
            full += bool(row[columns - 1])
        elif width(row) > 1 and not _is_footer(row):
            short.append((start + 1, len(row)))
    # Where the last column is mostly empty, as one of remarks is, people leave it off.
    if 0 < len(short) < full:
        line, fields = short[0]
        cause = f"line {line:,} has {fields} fields, but the header has {columns}"
        raise InputError(
            path, cause, f"Add a {mark!r} where a value is missing, or remove the line"
        )


def _is_footer(row: list[str]) -> bool:
    return row[0].startswith("#") or any(re.match(TOTAL, cell.strip()) for cell in row)


def _are_rows(lines: list[list[str]], columns: int) -> bool:
    """Whether each line has the table's fields, with numbers in the same places."""
    if any(len(line) != columns for line in lines):
        return False
    kinds = [
        {is_number(cell) or is_pass_or_fail(cell) for cell in cells if cell.strip()}
        for cells in zip(*lines, strict=True)
        if '"' not in "".join(cells)
    ]
    return {True} in kinds and {True, False} not in kinds


def _rewritten(path: Path, encoding: str, layout: _Layout, columns: int) -> IO[bytes]:
    """A temporary copy in the one dialect that Polars reads."""
    copy = io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="")  # noqa: SIM115
    with streams.open_text(path, encoding, newline="") as text:
        csv.writer(copy, delimiter=layout.separator).writerows(_rows(text, layout, columns, path))
    copy.seek(0)
    return copy.detach()


def _rows(text: IO[str], layout: _Layout, columns: int, path: Path) -> Iterator[list[str]]:
    lines = islice(text, layout.title_lines, None)
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    line = layout.title_lines + 1
    try:
        for row in reader:
            if len(row) > columns and width(row) > columns:
                raise InputError(
                    path,
                    f"line {line:,} has {width(row)} fields, but the header has {columns}",
                    f"Name every column, and put quotes around values with {layout.separator!r}",
                )
            yield row[:columns]
            line = layout.title_lines + reader.line_num + 1
    except csv.Error:
        raise _unpaired(path, line) from None


def _unpaired(path: Path, line: int) -> InputError:
    cause = f"the quotes from line {line:,} on do not pair up"
    return InputError(path, cause, "Close the quote, and double any inside a value")
