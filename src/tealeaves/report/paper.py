"""A table for a paper: models down the side, scores with their intervals, and the best marked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Self, TypeVar

from tealeaves.errors import check_choice
from tealeaves.messages import plural
from tealeaves.report import latex, markdown, terminal
from tealeaves.report.blocks import Block, Column, Paragraph, Table
from tealeaves.report.numbers import UNKNOWN

T = TypeVar("T")
# What one page of print holds. The numbers of columns are even, since some come in twos.
_MOST_ROWS, _MOST_LETTERS = 36, 120
_NARROW_COLUMNS, _WIDE_COLUMNS = 6, 4


class Mark(Enum):
    """How a score stands to the best, or a gap to zero: its sign, and what the caption says."""

    BEST = "", "Bold: the best score in its column."
    TIED = "†", "†: too close to call against the best."
    LIKELY = "‡", "‡: likely worse than the best, if models find the same questions hard."
    UNTESTED = "§", "§: not tested against the best."
    UNCLEAR_GAP = (
        "¶",
        "¶: too close to call against the baseline once the number of comparisons is allowed for, "
        "though its own interval misses zero.",
    )

    def __init__(self, sign: str, meaning: str) -> None:
        self.sign, self.meaning = sign, meaning


_LATEX_SIGNS = {"†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"$^\S$", "¶": r"$^\P$"}
_SIGNS_IN_CAPTION = str.maketrans({**_LATEX_SIGNS, "↓": r"$\downarrow$", UNKNOWN: "--"})


@dataclass(frozen=True)
class Cell:
    score: str
    interval: tuple[str, str] | None = None
    mark: Mark | None = None

    def text(self, *, bold: str = "") -> str:
        score = f"{bold}{self.score}{bold}" if self.mark is Mark.BEST else self.score
        ends = "" if self.interval is None else " [{}, {}]".format(*self.interval)
        return f"{score}{self.mark.sign if self.mark else ''}{ends}"

    def latex(self) -> str:
        score = latex.number(self.score)
        if self.mark is Mark.BEST:
            score = rf"\textbf{{\boldmath {score}}}" if "$" in score else rf"\textbf{{{score}}}"
        elif self.mark is not None:
            score += rf"\rlap{{{_LATEX_SIGNS[self.mark.sign]}}}"  # The digits stay in line.
        if self.interval is None:
            return score
        return rf"{score}\enspace{{\scriptsize [{', '.join(map(latex.number, self.interval))}]}}"


_MISSING = Cell(UNKNOWN)


@dataclass(frozen=True)
class Scores:
    """A column: one benchmark or measure."""

    name: str
    cells: Mapping[str, Cell]
    """By model, best first."""
    unit: str = ""
    lower_is_better: bool = False
    remark: str = ""
    """What the caption must say of it, such as why it has no marks."""

    @property
    def header(self) -> str:
        name = f"{self.name} ({self.unit})" if self.unit else self.name
        return f"{name} ↓" if self.lower_is_better else name

    def of(self, model: str) -> Cell:
        return self.cells.get(model, _MISSING)


@dataclass(frozen=True, repr=False)
class PaperTable:
    """Models by benchmarks or measures, with intervals, and the best and those tied with it marked.

    Attributes:
        models: Its rows.
        columns: Each has a `name`, and `cells` by model.
        opening: What the caption says of the scores and their intervals.
        tests: What it says of the tests behind the marks.
        side: The heading of the rows.

    Examples:
        >>> import tealeaves
        >>> result = tealeaves.noise({"base": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10})
        >>> table = result.paper_table().select(models=["new"])
        >>> table.to_markdown().splitlines()[2].split(" [")[0]
        '| new | **75.0**'
    """

    models: Sequence[str]
    columns: Sequence[Scores]
    opening: str
    tests: str
    side: str = "Model"

    @property
    def caption(self) -> str:
        """What the scores, the intervals and each mark that occurs mean."""
        cells = [column.of(model) for column in self.columns for model in self.models]
        marks = [mark.meaning for mark in Mark if any(cell.mark is mark for cell in cells)]
        sentences = [self.opening, self._direction(), *marks]
        if any(c.mark is Mark.BEST for column in self.columns for c in column.cells.values()):
            sentences.append(self.tests)
        sentences += dict.fromkeys(column.remark for column in self.columns if column.remark)
        if _MISSING in cells:
            sentences.append(f"{UNKNOWN}: no score.")
        count = len({model for column in self.columns for model in column.cells} | {*self.models})
        if count > len(self.models):
            whole = plural(count, self.side.lower())
            sentences.append(f"Shown: {len(self.models):,} of {whole}; the marks allow for all.")
        return " ".join(sentences)

    def select(
        self, *, models: Sequence[str] | None = None, columns: Sequence[str] | None = None
    ) -> Self:
        """Keep some rows or columns, in the order given. The marks stay as they are.

        Returns:
            The smaller table.

        Raises:
            InputError: If it has no model or column of one of these names.
        """
        return replace(
            self,
            models=_chosen("models", models, {model: model for model in self.models}),
            columns=_chosen("columns", columns, {column.name: column for column in self.columns}),
        )

    def to_markdown(self) -> str:
        """Write the table and then its caption.

        Returns:
            GitHub-flavoured Markdown.
        """
        rows = [
            [markdown.escaped(text) for text in (self.side, *(c.header for c in self.columns))],
            [":--", *["--:"] * len(self.columns)],
            *(
                [markdown.escaped(model), *(c.of(model).text(bold="**") for c in self.columns)]
                for model in self.models
            ),
        ]
        lines = (f"| {' | '.join(cells)} |" for cells in rows)
        return "\n".join([*lines, "", markdown.escaped(self.caption), ""])

    def to_latex(self) -> str:
        """Write a `table` with its caption, or several if one page cannot hold it.

        Returns:
            LaTeX for the booktabs and graphicx packages.
        """
        pages = math.ceil(len(self.models) / _MOST_ROWS)
        parts = [
            (models, columns)
            for columns in _pieces(self.columns, self._columns_a_page())
            for models in _pieces(self.models, math.ceil(len(self.models) / pages))
        ]
        lines = [r"% Needs \usepackage{booktabs,graphicx}"]
        for place, (models, columns) in enumerate(parts):
            caption = f"Continued: part {place + 1} of {len(parts)}." if place else self.caption
            header = [_words(text) for text in (self.side, *(c.header for c in columns))]
            rows = ([latex.escaped(m), *(c.of(m).latex() for c in columns)] for m in models)
            lines += [
                r"\begin{table}[tp]",
                r"\centering\small",
                rf"\caption{{{_words(caption)}}}",
                r"\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                latex.tabular("l" + "r" * len(columns), header, rows) + "}",
                r"\end{table}",
            ]
        return "\n".join(lines) + "\n"

    def _columns_a_page(self) -> int:
        widths = (
            max(len(column.header), *(len(column.of(model).text()) for model in self.models))
            for column in self.columns[:_NARROW_COLUMNS]
        )
        fits = max(map(len, self.models)) + sum(widths) <= _MOST_LETTERS
        return _NARROW_COLUMNS if fits else _WIDE_COLUMNS

    def _direction(self) -> str:
        lower = {column.lower_is_better for column in self.columns}
        if len(lower) > 1:
            return "Higher is better, except where marked ↓."
        return "Lower is better." if True in lower else "Higher is better."

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        scores = (
            Column(column.header, [column.of(model).text(bold="*") for model in self.models])
            for column in self.columns
        )
        names = Column(self.side, self.models, numeric=False)
        blocks: list[Block] = [Table([names, *scores]), Paragraph(self.caption)]
        return terminal.render(blocks, width=100, full=True, styled=False)


def _chosen(option: str, names: Sequence[str] | None, known: Mapping[str, T]) -> list[T]:
    names = [names] if isinstance(names, str) else names or list(known)
    for name in names:
        check_choice(option, name, known)
    return [known[name] for name in dict.fromkeys(names)]


def _pieces(items: Sequence[T], most: int) -> Iterator[Sequence[T]]:
    return (items[start : start + most] for start in range(0, len(items), most))


def _words(text: str) -> str:
    return latex.escaped(text).translate(_SIGNS_IN_CAPTION)
