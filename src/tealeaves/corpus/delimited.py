"""Tell whether a corpus in rows has a header, and read one that has none by position."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from statistics import median

from tealeaves.corpus.batch import Batch, batched
from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.delimited import LONGEST_FIELD
from tealeaves.io.headers import find_column, width
from tealeaves.messages import option

_HEAD_CHARACTERS = 1 << 20
_HEAD_ROWS, _MOST_TITLES = 30, 5
# A cell of so many words, or letters of an unspaced script, is running text and not a name.
_PROSE_WORDS, _PROSE_LETTERS = 4, 12
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Rows:
    """The start of a file of separated values."""

    path: Path
    encoding: str
    separator: str
    quoted: bool
    """False where each line is a row, as in the many TSV files whose quotes do not pair up."""
    head: list[list[str]]

    @classmethod
    def of(cls, path: Path, encoding: str) -> "Rows":
        csv.field_size_limit(LONGEST_FIELD)
        with streams.open_text(path, encoding, newline="") as text:
            lines = text.readlines(_HEAD_CHARACTERS)
        tabs = {line.count("\t") for line in lines if line.strip()}
        quoted = len(tabs) > 1 or tabs == {0}
        options = []
        for mark in ",;\t" if quoted and streams.format_of(path) == ".csv" else "\t":
            head = list(islice(filter(width, _split(lines, mark, quoted)), _HEAD_ROWS))
            options.append(cls(path, encoding, mark, quoted, head))
        return max(options, key=lambda rows: rows.width if rows.width > 1 else 0)

    @property
    def width(self) -> int:
        """0 if the rows differ."""
        return widths.pop() if len(widths := set(map(len, self.head))) == 1 else 0

    def is_labelled_text(self) -> bool:
        """Whether some columns are documents and others are identifiers or labels."""
        return len(self.head) > 2 and bool(self._prose() and self._labels())

    def position(self, wanted: str) -> tuple[int, int] | None:
        """The documents' column, and how many rows precede them. None leaves it to a header."""
        if not self.head:
            return None
        prose, first = self._prose(), self.head[0]
        headless = any(_is_prose(first[at]) for at in prose)
        if wanted.isdecimal():
            # pandas writes its columns' numbers as their names.
            is_header = re.fullmatch(r"\d*", "".join(first)) or (prose and not headless)
            if is_header and wanted in first and self.width:
                return first.index(wanted), 1
            return self._checked(int(wanted), prose), 0
        titles = len(list(takewhile(lambda row: width(row) == 1, self.head[:_MOST_TITLES])))
        if any(find_column(row, wanted) for row in self.head[1 : titles + 1]):
            return None
        name = find_column(first, wanted)
        at = None if name is None else first.index(name)
        is_named = any(find_column(row, wanted) for row in self.head)
        if not self.width and not is_named and any(map(_is_prose, first)):
            raise self._ragged()
        if not headless or (at is not None and at not in self._labels()):
            is_text = streams.format_of(self.path) not in streams.TABLE_FORMATS
            return (at, 1) if is_text and at is not None else None
        # OCTIS has the partition of each document beside it.
        parts = {row[1] for row in self.head} if self.width in (2, 3) else {""}
        if wanted == "text" and prose == [0] and parts <= {"train", "val", "test"}:
            return 0, 0
        cause = f"it has no header, so no column is called {wanted!r}"
        raise InputError(self.path, cause, self.remedy())

    def remedy(self) -> str:
        prose = self._prose()
        choices = " or ".join(option("text_column", str(at)) for at in prose or [0])
        return f"Give the documents' column by its number from 0: {choices}"

    def batches(self, position: int, skipped: int) -> Iterator[Batch]:
        def cells(text: Iterable[str]) -> Iterator[bytes]:
            rows = _split(text, self.separator, self.quoted, strict=True)
            rows = dropwhile(lambda row: not any(row), rows) if skipped else rows
            for number, row in enumerate(islice(rows, skipped, None), skipped + 1):
                if len(row) != self.width and width(row):
                    raise self._ragged(number)
                yield row[position].encode() if width(row) else b""

        with streams.open_text(self.path, self.encoding, newline="") as text:
            try:
                yield from batched(cells(text), str(self.path), stored=True)
            except csv.Error:
                remedy = "Close the quote, and double any inside a value"
                raise InputError(self.path, "its quotes do not pair up", remedy) from None

    def _ragged(self, row: int | None = None) -> InputError:
        where = "" if row is None else f" from row {row:,} on"
        return InputError(
            self.path,
            f"it has no header of names, and its rows differ in their number of fields{where}",
            "Give it a header, or if each line is a document end its name in .txt",
        )

    def _checked(self, at: int, prose: list[int]) -> int:
        if not self.width:
            raise self._ragged()
        if at >= self.width or (prose and at in self._labels()):
            cause = "holds labels, not documents" if at < self.width else "is past its last"
            raise InputError(self.path, f"column {at} {cause}", self.remedy())
        name, *below = (row[at] for row in self.head)
        if (
            len(below) > 2
            and " " not in name.strip()
            and name.isascii()
            and all(map(_is_prose, below))
        ):
            raise InputError(
                self.path,
                f"its first row, with {name[:40]!r}, could be a header or a document",
                f"If it is a header, give {option('text_column', name)}; if not, add one",
            )
        return at

    def _prose(self) -> list[int]:
        """The columns of running text, below any header."""
        rows = self.head[1:] or self.head
        return [at for at in range(self.width) if median(_is_prose(row[at]) for row in rows) > 0]

    def _labels(self) -> list[int]:
        return [at for at in range(self.width) if not any(_is_prose(row[at]) for row in self.head)]


def _split(
    lines: Iterable[str], separator: str, quoted: bool, strict: bool = False
) -> Iterator[list[str]]:
    if quoted:
        return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=True)
    return (list(map(_unquoted, line.rstrip("\r\n").split(separator))) for line in lines)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' and _QUOTED.fullmatch(cell) else cell


def _is_prose(cell: str) -> bool:
    unspaced = len(re.findall("[\u0e00-\u0eff\u3041-\u9fff]", cell[:100])) >= _PROSE_LETTERS
    return unspaced or len(cell.split(maxsplit=_PROSE_WORDS)) >= _PROSE_WORDS
