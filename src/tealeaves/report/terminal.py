"""Lay an answer out as aligned text."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from tealeaves.messages import printable
from tealeaves.report import blocks
from tealeaves.report.blocks import Block, Heading, Notes, Paragraph, Shown, Table, Verdict
from tealeaves.report.names import cut_at_end, shortened

_BOLD, _DIM, _PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[0m"
_GAP = "  "
_NARROWEST_TEXT = 24
_MOST_RIVALS = 2000


def render(answer: Sequence[Block], *, width: int, full: bool, styled: bool) -> str:
    lines: list[str] = []
    shown = list(blocks.unfolded(answer, full))
    for previous, block in zip([None, *shown], shown, strict=False):
        if previous is not None and not isinstance(previous, Heading):
            lines.append("")
        for line, style in _lines(block, width, full):
            lines.append(f"{style}{line}{_PLAIN}" if styled and style else line)
    return "\n".join(lines)


def _lines(block: Shown, width: int, full: bool) -> Iterator[tuple[str, str]]:
    match block:
        case Verdict(text) | Heading(text):
            yield from ((line, _BOLD) for line in _wrap(text, width))
        case Paragraph(text):
            yield from ((line, "") for line in _wrap(text, width))
        case Notes(texts):
            yield from ((line, "") for text in texts for line in _wrap(text, width, "Note: "))
        case Table():
            yield from _table(block, width, full)


def _wrap(text: str, width: int, label: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(min(width, 100), label, " " * len(label))
    wrapper.break_long_words = wrapper.break_on_hyphens = False
    return wrapper.wrap(printable(text))


def _table(table: Table, width: int, full: bool) -> Iterator[tuple[str, str]]:
    shown, rest = table.shown(full)
    columns = [
        [printable(cell) for cell in [column.header, *column.cells[:shown]]]
        for column in table.columns
    ]
    widths = [max(map(cell_len, cells)) for cells in columns]
    texts = [number for number, column in enumerate(table.columns) if not column.numeric]
    if texts and not full:
        widest = max(texts, key=widths.__getitem__)
        excess = sum(widths) + len(_GAP) * (len(widths) - 1) - width
        widths[widest] -= max(0, min(excess, widths[widest] - _NARROWEST_TEXT))
        if gap := table.columns[widest].cut_at:
            columns[widest] = [cut_at_end(cell, widths[widest], gap) for cell in columns[widest]]
        elif max(map(cell_len, columns[widest])) > widths[widest]:
            # A name must also differ from those of the rows that are left out.
            others = map(printable, table.columns[widest].cells[shown:_MOST_RIVALS])
            labels = shortened([*columns[widest], *others], widths[widest])
            columns[widest] = [labels[cell] for cell in columns[widest]]
    for row, cells in enumerate(zip(*columns, strict=True)):
        fitted = map(_padded, cells, widths, (column.numeric for column in table.columns))
        yield _GAP.join(fitted).rstrip(), "" if row else _DIM
    if rest:
        yield rest, _DIM


def _padded(cell: str, size: int, numeric: bool) -> str:
    spare = " " * (size - cell_len(cell))
    return spare + cell if numeric else cell + spare
