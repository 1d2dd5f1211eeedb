"""Excel workbooks."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from tealeaves.errors import InputError, import_extra
from tealeaves.io import archives, streams
from tealeaves.io.headers import column_names, expected_in, header_position, width
from tealeaves.messages import listed, option

# Every cell of a sheet's rectangle is held, filled or not, at 32 bytes each.
_MOST_CELLS = 100_000_000
_STATED_CORNER = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def read_workbook(path: Path, expect: Collection[str], sheet: str | None) -> pl.DataFrame:
    fastexcel = import_extra("fastexcel", "xlsx")
    with archives.open_archive(path) as archive:
        archives.check_size(archive, archive.namelist())
        for member in archive.namelist():
            if re.search(r"worksheets/[^/]+\.xml$", member):
                _check_extent(archive, member, path)
    try:
        book = fastexcel.read_excel(path.read_bytes())  # It takes no path that is not UTF-8.
        if sheet is not None and sheet not in book.sheet_names:
            cause = f"there is no sheet {sheet!r}, only {listed(book.sheet_names, 10)}"
            raise InputError(path, cause, f"Name one of those with {option('sheet')}")
        sheets = (
            book.load_sheet(name, header_row=None, dtypes="string")
            for name in (book.sheet_names if sheet is None else [sheet])
        )
        tables = {
            one.name: _under_header(_cells(book, one), expect)
            for one in sheets
            if one.height and (sheet or one.visible == "visible")
        }
    except fastexcel.FastExcelError as error:
        cause = f"cannot be read ({str(error).splitlines()[0]})"
        raise InputError(path, cause, "Save it again as .xlsx or .csv") from error
    if not tables:
        raise streams.empty(path)
    merits = {
        name: (expected_in(table.columns, expect) > 0, table.height > 0)
        for name, table in tables.items()
    }
    best = [name for name in tables if merits[name] == max(merits.values())]
    if len(best) > 1:
        cause = f"several sheets hold a table: {listed(best)}"
        raise InputError(
            path, cause, f"Keep one, or for eval results name one with {option('sheet')}"
        )
    return tables[best[0]]


def _check_extent(archive: archives.Archive, member: str, path: Path) -> None:
    """One stray value in a far corner would take all the memory there is."""
    with archive.open(member) as stream:
        stated = _STATED_CORNER.search(block := stream.read(1 << 20))
        if stated and _column_number(stated[1]) * int(stated[2]) <= _MOST_CELLS:
            return
        # The stated corner may be that of cells that are only formatted, which cost nothing.
        columns = rows = 0
        while block:
            if filled := _FILLED_CELL.findall(block):
                columns = max(columns, *map(_column_number, {letters for letters, _ in filled}))
                rows = max(rows, int(filled[-1][1]))
            block = block[-200:] + more if (more := stream.read(1 << 20)) else b""
    if columns * rows > _MOST_CELLS:
        cause = (
            f"a sheet spans {rows:,} rows and {columns:,} columns, over the limit of "
            f"{_MOST_CELLS:,} cells"
        )
        raise InputError(path, cause, "Delete any stray cells outside the table, or save it as CSV")


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - ord("@")) for place, letter in enumerate(letters[::-1]))


def _cells(book: Any, sheet: Any) -> pl.DataFrame:
    """As text, numbers are cut to nine decimals. Where that shows, fetch them again in full."""
    texts: pl.DataFrame = sheet.to_polars()
    if not any(column.str.contains(r"^-?\d+\.\d{8,9}$").any() for column in texts):
        return texts
    numbers = book.load_sheet(sheet.name, header_row=None, dtypes="float").to_polars()
    return pl.DataFrame(
        text.zip_with(
            (text.cast(pl.Float64, strict=False) == full).fill_null(True), full.cast(pl.String)
        )
        for text, full in zip(texts, numbers, strict=True)
    )


def _under_header(cells: pl.DataFrame, expect: Collection[str]) -> pl.DataFrame:
    top = cells.head(30).rows()
    at = header_position(top, expect)
    names = column_names(top[at][: width(top[at])])
    return cells[at + 1 :, : len(names)].rename(dict(zip(cells.columns, names, strict=False)))
