"""Excel workbooks."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from tealeaves.errors import InputError, import_extra
from tealeaves.io import archives, streams
from tealeaves.io.headers import column_names, expected_in, header_position, width
from tealeaves.messages import listed, option


def read_workbook(path: Path, expect: Collection[str], sheet: str | None) -> pl.DataFrame:
    fastexcel = import_extra("fastexcel", "xlsx")
    with archives.open_archive(path) as archive:
        archives.check_size(archive, archive.namelist())
    try:
        book = fastexcel.read_excel(path)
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
