"""What every analysis returns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import polars as pl

from tealeaves.errors import check_choice
from tealeaves.io.paths import PathLike, as_path
from tealeaves.signature import Signature

if TYPE_CHECKING:
    from tealeaves.report.figure import Figure

JSON_FORMAT = 1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """Tables, as Polars data frames, and notes for the reader. Printing gives the summary."""

    view: ClassVar[str]
    """The module in `report.views` that presents this kind of result."""
    notes: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """The keyword arguments that it was made with, defaults included."""
    signatures: tuple[Signature, ...] = ()
    """What its scores depend on."""

    @property
    def passed(self) -> bool | None:
        """Whether a requirement was met; None if nothing was required."""
        return None

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}

    def to_json(self) -> str:
        """What `--json` prints."""
        tables = "".join(f'"{name}":{rows.write_json()},' for name, rows in self.tables.items())
        notes = json.dumps(self.notes, ensure_ascii=False)
        return f'{{"format":{JSON_FORMAT},{tables}"notes":{notes}}}'

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The report's figures, by name."""
        from tealeaves import report

        return {figure.name: figure for figure in report.page.figures_in(report.page.parts(self))}

    def to_html(self, path: PathLike | None = None) -> str | None:
        """What `--html` writes: to `path`, or else as text."""
        from tealeaves import report

        if path is None:
            return report.page.render(self)
        report.page.write(self, as_path(path))
        return None

    def to_csv(self, table: str | pl.DataFrame) -> str:
        """A table, by name or as a frame, that is safe to open in a spreadsheet."""
        from tealeaves import report

        return report.export.as_csv(self._frame(table))

    def to_markdown(self, table: str | pl.DataFrame | None = None) -> str:
        """A table, or else the summary."""
        from tealeaves import report

        return (
            report.as_markdown(self)
            if table is None
            else report.export.as_markdown(self._frame(table))
        )

    def to_latex(self, table: str | pl.DataFrame) -> str:
        """A table as a tabular, for the booktabs package."""
        from tealeaves import report

        return report.export.as_latex(self._frame(table))

    def export(self, folder: PathLike) -> None:
        """Write every table and figure, in every format, into a new folder."""
        from tealeaves import report

        report.export.write(self, as_path(folder))

    def _frame(self, table: str | pl.DataFrame) -> pl.DataFrame:
        if isinstance(table, pl.DataFrame):
            return table
        check_choice("table", table, self.tables)
        return self.tables[table]

    def _repr_html_(self) -> str:
        from tealeaves import report

        return report.notebook.render(self)

    def __repr__(self) -> str:
        from tealeaves import report

        return report.as_text(self)


def table(**columns: Any) -> pl.DataFrame:
    """A result table, in which whatever could not be estimated is null."""
    return pl.DataFrame(
        {
            name: pl.Series(values, nan_to_null=True) if isinstance(values, np.ndarray) else values
            for name, values in columns.items()
        }
    )
