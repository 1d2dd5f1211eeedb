"""Lay an answer out as GitHub-flavoured Markdown."""

import re
from collections.abc import Sequence

from tealeaves.messages import printable
from tealeaves.report import blocks
from tealeaves.report.blocks import Block, Heading, Notes, Paragraph, Shown, Table, Verdict

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#]")
# GitHub makes mentions, links and emoji of these even when they are escaped. A comment parts them.
_LIVE = re.compile(r"(?<=[@#:])(?=[^\s])|(?<=www)(?=\.)|(?<=\bGH)(?=-\d)", re.IGNORECASE)
_STARTS_A_LIST = re.compile(r"^(\d*)([-+.)])(?=\s|-|$)")


def escaped(text: str) -> str:
    """Text that shows as it was written, whatever a model or question is called."""
    text = _LIVE.sub("<!-- -->", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))
    return _STARTS_A_LIST.sub(r"\1\\\2", text)


def render(answer: Sequence[Block], *, full: bool) -> str:
    return "\n\n".join(_block(block, full) for block in blocks.unfolded(answer, full))


def _block(block: Shown, full: bool) -> str:
    match block:
        case Verdict(text):
            return f"**{escaped(text)}**"
        case Heading(text):
            return f"#### {escaped(text)}"
        case Paragraph(text):
            return escaped(text)
        case Notes(texts):
            return "\n".join(f"- Note: {escaped(text)}" for text in texts)
        case Table():
            return _table(block, full)


def _table(table: Table, full: bool) -> str:
    shown, rest = table.shown(full)
    columns = [
        [escaped(each.header), "--:" if each.numeric else ":--", *map(escaped, each.cells[:shown])]
        for each in table.columns
    ]
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True)]
    return "\n".join([*lines, "", rest] if rest else lines)
