"""What every analysis returns."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, ClassVar, dataclass_transform

import numpy as np
import polars as pl

from tealeaves.errors import InputError, check_choice
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.writing import atomic_write, safe_csv
from tealeaves.messages import Note
from tealeaves.report import export, markdown, targets, terminal
from tealeaves.report.blocks import Block, Notes, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter
from tealeaves.signature import Signature

JSON_FORMAT = 1


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """Tables, as Polars data frames, with verdicts and notes. Printing gives the summary.

    Examples:
        >>> import tealeaves
        >>> result = tealeaves.noise({"base": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10})
        >>> list(result.tables)
        ['evals', 'models', 'pairs']
        >>> result.verdicts[0].outcome, result.verdicts[0].models
        ('best', ('new', 'base'))
        >>> print(result.to_csv(result.models.select("model", "mean")).split())
        ['"model","mean"', '"new",0.75', '"base",0.25']
    """

    presenter: ClassVar[str]
    """Its `Presenter`, as "module:Class": a name, because that module imports the result's."""
    notes: tuple[Note, ...] = ()
    """What a reader should know before relying on it."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The keyword arguments that it was made with, defaults included."""
    signatures: tuple[Signature, ...] = ()
    """What its scores depend on."""

    def __init_subclass__(cls, *, presenter: str) -> None:
        """Each kind of result is a frozen dataclass, and names its class in `presenters`."""
        dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)
        cls.presenter = f"tealeaves.presenters.{presenter}"

    @property
    def passed(self) -> bool | None:
        """Whether a requirement was met; None if nothing was required."""
        return None

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by name."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """Every conclusion that the summary or the page states, the main one first."""
        return tuple(self._presenter().verdicts())

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The page's figures, by name."""
        from tealeaves.report import page  # A plain run does without HTML.

        return {one.name: one for one in page.figures_in(page.parts_of(self._presenter()))}

    def to_text(self, *, full: bool = False, width: int = 100, styled: bool = False) -> str:
        """Lay the summary out for a terminal. `full` cuts nothing; `styled` adds bold type.

        Returns:
            What a command prints, and with `full` what `--all` does.
        """
        return terminal.render(self._summary(), width=width, full=full, styled=styled)

    def to_json(self) -> str:
        """Write the tables, and then the options, verdicts, signatures and notes.

        Returns:
            What `--json` prints. Each key but `format` and `notes` holds a list of rows.
        """
        beside_tables = {
            "options": [_plain_fields(self.options)],
            "verdicts": list(map(asdict, self.verdicts)),
            "signatures": [
                {"text": str(one), "name": one.name, "fields": _plain_fields(one.fields)}
                for one in self.signatures
            ],
            "note_codes": [{"code": note.code, "text": note} for note in self.notes],
            "notes": self.notes,
        }
        # Polars writes a large table many times faster than `json` does.
        tables = "".join(f'"{name}":{rows.write_json()},' for name, rows in self.tables.items())
        rest = json.dumps(beside_tables, ensure_ascii=False, separators=(",", ":"))
        return f'{{"format":{JSON_FORMAT},{tables}{rest.removeprefix("{")}'

    def to_html(self, path: PathLike | None = None) -> str | None:
        """Make the page that `--html` writes. It may replace only an earlier report.

        Returns:
            Its text, unless it was written to `path`.

        Raises:
            InputError: If `path` cannot be used, or the `report` extra is not installed.
        """
        from tealeaves.report import page

        if path is None:
            return page.render(self._presenter(), self.notes, self.signatures)
        targets.check_page(path := as_path(path))
        with atomic_write(path, private=self._holds_text()) as partial:
            partial.write_text(str(self.to_html()), "utf-8", errors="replace")
        return None

    def to_csv(self, table: str | pl.DataFrame) -> str:
        """Write a table, given by name or as a frame.

        Returns:
            CSV that is safe to open in a spreadsheet.

        Raises:
            InputError: If there is no table of that name.
        """
        return safe_csv(self._frame(table))

    def to_markdown(self, table: str | pl.DataFrame | None = None, *, full: bool = False) -> str:
        """Write a table, or else the summary, which `full` keeps from being cut.

        Returns:
            GitHub-flavoured Markdown.

        Raises:
            InputError: If there is no table of that name.
        """
        if table is None:
            return markdown.render(self._summary(), full=full)
        return export.as_markdown(self._frame(table))

    def to_latex(self, table: str | pl.DataFrame) -> str:
        """Write a table, given by name or as a frame.

        Returns:
            A tabular, for the booktabs package.

        Raises:
            InputError: If there is no table of that name.
        """
        return export.as_latex(self._frame(table))

    def paper_table(self) -> PaperTable:
        """Set the models against their benchmarks or measures, with the best marked.

        Returns:
            A table with a caption, to write with its `to_latex()` or `to_markdown()`.

        Raises:
            InputError: If this result does not set models against each other.
        """
        if (found := self._presenter().paper_table()) is None:
            cause = "this result does not set models against each other"
            raise InputError("paper_table", cause, "Give one of its tables to to_latex()")
        return found

    def export(self, folder: PathLike) -> None:
        """Write every table and figure, and the paper table, into a new or empty folder.

        Raises:
            InputError: If `folder` cannot be used, or the `report` extra is not installed.
        """
        tables = {name: self._frame(name) for name in self.tables}
        paper = self._presenter().paper_table()
        export.write(as_path(folder), tables, self.figures, paper, private=self._holds_text())

    def _holds_text(self) -> bool:
        """Whether it shows documents, which are for the owner of a file alone."""
        return bool(self.options.get("show_documents"))

    def _presenter(self) -> Presenter[Any]:
        kind: type[Presenter[Any]] = resolve_name(self.presenter)
        return kind(self)

    def _summary(self) -> list[Block]:
        blocks = list(self._presenter().summary())
        return [*blocks, Notes(self.notes)] if self.notes else blocks

    def _frame(self, table: str | pl.DataFrame) -> pl.DataFrame:
        """A table to be shared, in which a question that has a label goes by that alone."""
        if not isinstance(table, pl.DataFrame):
            check_choice("table", table, self.tables)
            table = self.tables[table]
        if "question" in table and "label" in table:
            return table.with_columns(question="label").drop("label")
        return table

    def _repr_html_(self) -> str:
        from tealeaves.report import page

        figures = self.figures if find_spec("vl_convert") else {}
        return page.for_notebook(self._summary(), self.tables, figures)

    def __repr__(self) -> str:
        return self.to_text()


def table(**columns: Any) -> pl.DataFrame:
    """A result table, in which whatever could not be estimated is null."""
    arrays = {name: one for name, one in columns.items() if isinstance(one, np.ndarray)}
    nulled = {name: pl.Series(array, nan_to_null=True) for name, array in arrays.items()}
    return pl.DataFrame(columns | nulled)


def _plain_fields(given: Mapping[str, object]) -> dict[str, object]:
    return {name: _plain(value) for name, value in given.items()}


def _plain(value: object) -> object:
    """A setting as JSON holds it. Data, such as a mapping from words to vectors, is only named."""
    if isinstance(value, Mapping) and all(isinstance(one, str) for one in value.values()):
        return {str(key): one for key, one in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_scalar, value), key=str)
    return list(map(_scalar, value)) if isinstance(value, list | tuple) else _scalar(value)


def _scalar(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    # Never its repr, which could be long, differ between runs or hold a secret.
    kind = type(value).__name__
    return str(getattr(value, "__name__", kind)) if callable(value) else kind
