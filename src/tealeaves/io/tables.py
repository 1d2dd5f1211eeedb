"""Read a table from a file or from another library's data frame."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.delimited import scan_delimited
from tealeaves.io.headers import TOTAL, find_column, header_key
from tealeaves.io.numbers import numbers_of
from tealeaves.io.parquet import scan_parquet
from tealeaves.io.paths import as_path, is_path
from tealeaves.messages import listed

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    """A table held whole, whose columns are found by name and read as labels or numbers."""

    source: str
    frame: pl.DataFrame

    @classmethod
    def read(
        cls,
        given: Any,
        name: str,
        expect: Collection[str],
        encoding: str,
        sheet: str | None = None,
        even: bool = True,
    ) -> "Table":
        """From a path, or from a data frame, which messages then call `name`."""
        if is_path(given):
            path = as_path(given)
            return cls(
                streams.shown(path),
                read_table(
                    path, data_rows, encoding=encoding, expect=expect, sheet=sheet, even=even
                ),
            )
        if (frame := as_frame(given)) is None:
            cause = f"a {type(given).__name__} is not a table"
            raise InputError(name, cause, "Give a path or a data frame")
        return cls(name, frame)

    def find(self, *spellings: str) -> str | None:
        return only_column(self.frame.columns, spellings, self.source)

    def require(self, *spellings: str, remedy: str) -> str:
        if (found := self.find(*spellings)) is None:
            raise InputError(self.source, no_column(spellings[0], self.frame.columns), remedy)
        return found

    def labels(self, column: str | None) -> pl.Series:
        """Tidy text; null for a blank, and throughout if there is no column."""
        if column is None:
            return pl.Series(dtype=pl.String).extend_constant(None, self.frame.height)
        values = self.frame[column]
        text = label_text(pl.first(), values.dtype, column, self.source)
        return values.to_frame().select(tidy(text)).to_series()

    def numbers(self, column: str, *, whole: bool = False) -> pl.Series:
        written = r"^[\s\d.,%+-]*$"
        texts = (one for one in self.frame if one.dtype == pl.String)
        beside = (one for one in texts if one.str.contains(written).all())
        return numbers_of(self.frame[column], column, self.source, whole=whole, beside=beside)

    def check_filled(self, column: str, labels: pl.Series, needed: pl.Series) -> None:
        if (blank := labels.is_null() & needed).any():
            cause = f"row {blank.arg_true()[0] + 1} has nothing in column {column!r}"
            raise InputError(self.source, cause, "Fill it in, also where cells are merged")


def only_column(names: Collection[str], spellings: Collection[str], source: str) -> str | None:
    """As `find_column`, but two columns of that name are refused."""
    found = find_column(names, *spellings)
    if found is not None and list(map(header_key, names)).count(header_key(found)) > 1:
        raise repeated_column(found, source)
    return found


def repeated_column(column: str, source: str) -> InputError:
    return InputError(source, f"two columns are called {column.strip()!r}", "Rename one of them")


def no_column(wanted: str, names: Collection[str]) -> str:
    # In a file with no header, these are cells, and a sentence among them may be private.
    names = [name if len(name.split()) < 4 and len(name) < 50 else "(text)" for name in names]
    shown = listed([name for name in names if name.strip()], 10)
    return f"there is no {wanted!r} column, only {shown}"


def label_text(column: pl.Expr, kind: pl.DataType, name: str, source: str) -> pl.Expr:
    """Identifiers are text. pandas makes floats of whole numbers where a column has a gap."""
    if kind.is_nested():
        raise InputError(source, f"column {name!r} holds lists or records", "Give one name a row")
    if kind.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def tidy(label: pl.Expr) -> pl.Expr:
    """Without the spaces and Unicode forms that no one can see. A blank is null."""
    spaced = label.str.replace_all("[\xa0\u2007\u202f]", " ").str.replace_all("[\u200b\ufeff]", "")
    return spaced.str.strip_chars().str.normalize("NFC").replace("", None)


def is_total(*labels: pl.Expr) -> pl.Expr:
    """Whether a row is a spreadsheet's total or average. Give the most specific label first."""
    return (
        pl.coalesce(label.cast(pl.String) for label in labels).str.contains(TOTAL).fill_null(False)
    )


def read_table(path: Path, use: Callable[[pl.LazyFrame], T], **how: Any) -> T:
    """What `use` makes of the table. `how` is as for `scan_table`.

    A text file's dialect is judged from its start. Where the rest differs, it is read again in
    full, which either copes or names the line at fault.
    """
    with streams.reading(path):
        try:
            return use(scan_table(path, **how, held=True))
        except pl.exceptions.PolarsError:
            return use(scan_table(path, **how, held=True, thorough=True))


def scan_table(
    path: Path,
    *,
    encoding: str = "utf-8",
    expect: Collection[str] = (),
    sheet: str | None = None,
    thorough: bool = False,
    even: bool = False,
    held: bool = False,
) -> pl.LazyFrame:
    """Formats without types come as text, so that an identifier such as `007` survives.

    Names that the caller can `expect` in the header settle which line, separator and sheet are
    meant. In an `even` table, rows that lack a field or have run together are refused. One that
    is to be `held` whole is refused if it unpacks to too much.
    """
    streams.check_content(path)
    kind = streams.format_of(path)
    if kind not in streams.TABLE_FORMATS:
        remedy = f"Use one of {listed(streams.TABLE_FORMATS, 10)}"
        raise InputError(path, "its format is not known", remedy)
    with streams.reading(path):
        if kind == ".parquet":
            return scan_parquet(path, held=held)
        if kind == ".xlsx":
            from tealeaves.io.workbooks import read_workbook

            return read_workbook(path, expect, sheet).lazy()
        if kind in (".csv", ".tsv"):
            return scan_delimited(path, encoding, expect, thorough=thorough, even=even, held=held)
        from tealeaves.io.records import scan_records

        return scan_records(path, encoding, thorough, expect)


def data_rows(table: pl.LazyFrame) -> pl.DataFrame:
    """Without blank rows, Markdown's rules and fences, or the headers of files that were joined."""
    frame = table.collect()
    if set(frame.dtypes) != {pl.String()}:
        return frame
    names = [name.strip() for name in frame.columns]
    if len(names) > 1 and names[-1] in frame[:, -1].str.strip_chars():
        cells = (pl.nth(at).fill_null("").str.strip_chars(" \ufeff") for at in range(len(names)))
        frame = frame.filter(pl.any_horizontal(map(pl.Expr.ne, cells, names)))
    return frame.filter(pl.any_horizontal(~pl.all().str.contains(r"^\s*([-:]{2,}|```\w*)?\s*$")))


def as_frame(source: Any) -> pl.DataFrame | None:
    """A Polars, pandas or Arrow table as a Polars frame; None for anything else."""
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    if not hasattr(source, "columns"):
        return None
    if hasattr(source, "reset_index"):  # pandas: a named index holds identifiers.
        named = any(name is not None for name in source.index.names)
        source = source.reset_index(drop=not named)
        # By column, since Polars' own conversion needs pyarrow and refuses mixed types.
        return pl.DataFrame([_from_pandas(str(name), column) for name, column in source.items()])
    return pl.DataFrame(source)


def _from_pandas(name: str, column: Any) -> pl.Series:
    if column.dtype.kind in "biuf" and not hasattr(column.dtype, "na_value"):
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(name, column)
    return series_of(name, column.to_numpy(object, na_value=None).tolist())


def series_of(name: str, values: Any) -> pl.Series:
    """Values of mixed types become text, and records JSON, so that a conversion loses none."""
    if isinstance(values, list) and any(isinstance(value, Mapping) for value in values):
        return pl.Series(name, [_as_text(value) for value in values], pl.String)
    try:
        series = pl.Series(name, values)
        if series.dtype != pl.Object:
            return series
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, [_as_text(value) for value in values], pl.String)


def _as_text(value: object) -> str | None:
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, Mapping | list):
        from tealeaves.io.records import as_json

        return as_json(value)
    return None if value is None else str(value)
