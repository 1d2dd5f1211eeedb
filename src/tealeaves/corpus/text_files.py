"""Whether a text file holds only its documents' words, or is a table or markup in disguise."""

import re
from pathlib import Path

from tealeaves.corpus.columns import (
    json_row,
)
from tealeaves.corpus.delimited import Rows
from tealeaves.corpus.shards import first_lines
from tealeaves.errors import InputError
from tealeaves.io.headers import find_column
from tealeaves.messages import option

USUAL_COLUMN = "text"
_TEXT_ALONE = "Give each document's text alone, on a line"
# How a text file starts if it holds more than its documents' words.
_NOT_PLAIN = (
    (r"__label__", "its lines start with fastText's labels", _TEXT_ALONE),
    (r"(?i)<doc[ >]", "its documents stand between <doc> tags", _TEXT_ALONE),
    (r"%%MatrixMarket|\d+( \d+:\d+)+\s*\n", "it holds counts, and no words", _TEXT_ALONE),
    (r"""\[\[?['"{][^\n]*['"}\]], ?['"{\[][^\n]*$""", "it is one list, on one line", _TEXT_ALONE),
    (
        r"(0([ ,;|]).*\s+)?1([ ,;|]).*\s+2\3.*\s+3\3.*\s+4\3",
        "its lines start with their numbers",
        _TEXT_ALONE,
    ),
)


def has_columns(file: Path, column: str, encoding: str) -> bool:
    """Whether a text file is a table, whose other columns must not be counted as words."""
    if not file.is_file():
        return False
    head = first_lines(file, encoding).strip()
    first = head.splitlines()[0] if head else b""
    as_text = f"{option('documents', 'lines')} reads each whole line as a document"
    if first.startswith(b"{") and json_row(first, file):
        raise InputError(file, "its lines are JSON", f"End its name in .jsonl; or {as_text}")
    start = head[:10_000].decode(errors="replace")
    for sign, cause, remedy in _NOT_PLAIN:
        if re.match(sign, start):
            raise InputError(file, cause, f"{remedy}; or {as_text}")
    names = re.split("[,;]", start.partition("\n")[0].replace('"', "").strip())
    if len(names) > 1 and find_column(names, column) and " " not in "".join(names):
        cause = "its first line is the header of a table"
        raise InputError(file, cause, f"End its name in .csv; or {as_text}")
    if b"\t" not in first:
        return False
    rows = Rows.of(file, encoding)
    is_named = rows.width > 1 and (column.isdecimal() or find_column(rows.head[0], column))
    if is_named and (rows.is_labelled_text() or column != USUAL_COLUMN):
        return True
    if rows.is_labelled_text():
        cause = "tabs divide its lines into text and what may be identifiers or labels"
        raise InputError(file, cause, f"{rows.remedy()}; or {as_text}")
    return False
