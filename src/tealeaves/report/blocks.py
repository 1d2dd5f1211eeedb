"""The parts of an answer. They hold plain text; each output escapes it in its own way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import polars as pl

from tealeaves.messages import for_caller
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import UNKNOWN, counts
from tealeaves.signature import Signature

Outcome = Literal[
    "best", "likely best", "better", "worse", "equivalent", "not resolved", "tied", "no error bar",
    "one model", "not measured", "by eval", "by candidate", "met", "not met", "feasible",
    "not feasible", "recommended", "not recommended", "agrees", "done", "stop", "keep going",
    "not comparable",
]  # fmt: skip


@dataclass(frozen=True)
class Verdict:
    """A conclusion, as a sentence for people and as data for programs.

    Attributes:
        text: The sentence.
        outcome: A code such as `"not resolved"`. It stays the same when the words change.
        about: The eval, measure or task; None if it is about the whole result.
        models: The leader and then the runner-up, or the candidate and then the baseline.
    """

    text: str
    outcome: Outcome
    about: str | None = None
    models: tuple[str, ...] = ()

    def led_by(self, words: str) -> Self:
        """The same verdict, its text starting with `words` and a colon."""
        return replace(self, text=f"{words}: {self.text}")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Column:
    header: str
    cells: Sequence[str]
    numeric: bool = True
    cut_at: str | None = None
    """What divides the words of prose or of a list, which lose their end if they must be cut.
    Without it the cells are names, which keep whatever tells them apart."""

    @classmethod
    def text(cls, values: pl.Series, header: str = "", unknown: str = UNKNOWN) -> Self:
        header = header or values.name.replace("_", " ")
        return cls(header, values.cast(pl.String).fill_null(unknown).to_list(), numeric=False)

    @classmethod
    def count(cls, values: pl.Series, header: str = "") -> Self:
        return cls(header or values.name.replace("_", " "), counts(values))


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    brief: int | None = None
    """How many rows a short answer shows."""

    def shown(self, full: bool) -> tuple[int, str]:
        """How many rows to show, and what to say of the rest."""
        rows = len(self.columns[0].cells)
        # Hiding a row or two would save nothing.
        if full or self.brief is None or rows <= self.brief + 2:
            return rows, ""
        return self.brief, f"… and {rows - self.brief:,} more ({_in_full()} shows them)"


@dataclass(frozen=True)
class Notes:
    texts: Sequence[str]


@dataclass(frozen=True)
class More:
    """Blocks that a short answer only mentions."""

    subject: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Tabs:
    """Sections of a page, by name, of which the reader sees one at a time."""

    label: str
    sections: Sequence[tuple[str, Sequence["Part"]]]


@dataclass(frozen=True)
class PickerTable:
    """A table whose rows are the options of a figure's picker, in the same order."""

    table: Table
    figure: Figure


Shown = Verdict | Heading | Paragraph | Table | Notes
Block = Shown | More
"""What every output can lay out."""
Part = Block | Figure | Tabs | PickerTable | Signature
"""What a page can."""


def unfolded(blocks: Iterable[Block], full: bool) -> Iterator[Shown]:
    for block in blocks:
        if not isinstance(block, More):
            yield block
        elif full:
            yield from unfolded(block.blocks, full)
        else:
            yield Paragraph(f"{_in_full()} shows {block.subject}.")


def _in_full() -> str:
    return for_caller(shell="--all", python="result.to_text(full=True)")
