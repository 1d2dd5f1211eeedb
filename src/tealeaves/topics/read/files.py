"""Choose the reader for a file of topics."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from tealeaves.errors import InputError
from tealeaves.io import records, streams, tables
from tealeaves.io.delimited import scan_delimited
from tealeaves.io.headers import header_key
from tealeaves.messages import listed, option
from tealeaves.topics.read import frames, saved
from tealeaves.topics.read.entries import WEIGHT, Entry, ReadContext
from tealeaves.topics.read.lines import LABEL, read_lines
from tealeaves.topics.read.matrices import POSITION
from tealeaves.topics.read.outputs import read_output
from tealeaves.topics.read.terms import literal
from tealeaves.topics.read.values import is_topic, is_word_row, read_values

MAX_TEXT_BYTES = 128 << 20
_PICKLES = (".pkl", ".pickle", ".joblib", ".model", ".gensim", ".bin", ".pt", ".npy", ".npz")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")
_COUNTER = r"\d+(st|nd|rd|th)?|_[a-z]$|first|second|third|(four|fif|six|seven|eigh|nin|ten)th"
_SERIES = (
    "a b c", "i ii iii", "one two three", "alpha beta gamma", "primary secondary tertiary",
    "first second third",
)  # fmt: skip
_HEAD, _HEAD_ROWS = 1 << 20, 12


def read_file(path: Path, context: ReadContext) -> list[Entry]:
    kind = streams.format_of(path)
    if path.is_file():
        streams.check_content(path)
        _refuse_saved_model(path)
    if saved.is_saved(path) or path.is_dir():
        return saved.read_saved(path, context)
    entries = _read_file(path, kind, context)
    _check_for_names([entry.terms for entry in entries if entry.terms], context)
    return entries


def _check_for_names(topics: list[list[str]], context: ReadContext) -> None:
    """A capital alone may only start a sentence, but not if a round number of words follows."""
    if len(topics) > 1 and all(
        first != first.lower() and rest and len(rest) % 5 == 0 and "".join(rest).islower()
        for first, *rest in topics
    ):
        raise context.error(
            f"each topic's first word, such as {topics[0][0]!r}, could be its name",
            "Remove the names; if they are words, write them in lower case",
        )


def _read_file(path: Path, kind: str, context: ReadContext) -> list[Entry]:
    if kind in (".parquet", ".xlsx"):
        return _first_table(path, [(), frames.EXPECTED], context)
    text = re.sub(r"(?m)^```\w* *$", "", _text(path, context.encoding))
    if kind == ".json" or kind in streams.JSON_LINES:
        return read_values(_json(text, path, kind), context)
    if kind in (".csv", ".tsv"):
        return _delimited(path, text, context)
    # What Python prints: one value for all topics, or one for each.
    if re.match(r"\s*\(\d+, \[", text):
        text = f"[{re.sub(r'(?m)[)]$', '),', text)}]"
    if re.match(r"\s*[\[{]", text) and (value := literal(text.strip())) is not None:
        single = not isinstance(value, tuple | dict) and _is_one_topic(value)
        return read_values([value] if single else value, context)
    if header := _header_of_text(text):
        with suppress(InputError):
            if _is_borne_out(entries := _first_table(path, [header], context)):
                return entries
    return _read_text(text, context)


def _read_text(text: str, context: ReadContext) -> list[Entry]:
    if not re.search(r"(?m)^[ \t]*(?!#[#>]?(?: |$))\S", text):  # R Markdown marks all it prints.
        text = re.sub(r"(?m)^[ \t]*#[#>]? ?", "", text)
    text = text.replace("\xa0", " ")  # As copied from a web page
    entries = read_output(text, context)
    return read_lines(text, context) if entries is None else entries


def _is_one_topic(value: Any) -> bool:
    return is_topic(value) and not all(
        is_word_row(item) or (isinstance(item, str) and len(item.split()) > 3) for item in value
    )


def _refuse_saved_model(path: Path) -> None:
    with streams.reading(path), path.open("rb") as stored:
        start = stored.read(2)
    if streams.format_of(path) in _PICKLES or _PICKLE_START.match(start):
        raise InputError(
            path,
            "other libraries' saved models are not opened, since loading one can run code",
            "Load it in Python and pass the model, or save its top words as text",
        )


def _text(path: Path, encoding: str) -> str:
    with streams.open_text(path, encoding) as text:
        content = text.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        cause = f"it is over the limit of {MAX_TEXT_BYTES >> 20} MB for topics as text"
        raise InputError(
            path, cause, f"Give top words only, and give a corpus with {option('corpus')}"
        )
    return content


def _json(text: str, path: Path, kind: str) -> object:
    lines = [line.encode() for line in text.split("\n") if line.strip()]
    # Either suffix is given to either layout.
    if kind in streams.JSON_LINES or len(lines) > 1:
        with suppress(InputError):
            return [records.decode(line, object, path) for line in lines]
    return records.decode(text.encode(), object, path)


def _top_rows(text: str) -> list[list[str]]:
    lines = (line for line in text[:_HEAD].split("\n") if line.strip(' ,;\t"'))
    unquoted = (
        re.sub(r'"[^"]*"', lambda cell: re.sub("[,;]", " ", cell[0]), line) for line in lines
    )
    rows = (re.split(r"[,;\t|]", line.rstrip(" ,;\t")) for line in islice(unquoted, _HEAD_ROWS))
    return [[cell.strip(' "') for cell in row] for row in rows]


def _headers(text: str) -> list[list[str]]:
    """The first row of several names that could be the header, then a lone one.

    Below a row as wide as itself, a row with such names has them as words.
    """
    rows = _top_rows(text)
    named = [
        row
        for at, row in enumerate(rows)
        if frames.could_be_header(row)
        and not any(len(above) == len(row) > 2 for above in rows[:at])
    ]
    return [
        *[row for row in named if len(row) > 1][:1],
        *[row for row in named if len(row) == 1][:1],
    ]


def _header_of_text(text: str) -> list[str]:
    """A file that is not called a table must leave less doubt: names alone, in its first row."""
    for cells in _top_rows(text)[:3]:
        if len(cells) > 1:
            named = sum(frames.could_be_header([cell, cell]) for cell in filter(None, cells))
            is_plain = not any(re.search(r":|^[\d.]+$", cell) for cell in cells)
            return cells if named > 1 and is_plain else []
        if LABEL.match(cells[0]):
            break
    return []


def _first_table(path: Path, headers: Sequence[Sequence[str]], context: ReadContext) -> list[Entry]:
    """By the first of these headers that the rows bear out; or else as the first one has it."""
    outcomes: list[list[Entry] | InputError] = []
    for header in headers:
        expect = list(filter(None, header))
        try:
            with streams.reading(path):
                if streams.format_of(path) in streams.TABLE_FORMATS:
                    frame = tables.Table.read(
                        path, "topics", expect, context.encoding, even=False
                    ).frame
                else:
                    frame = tables.data_rows(scan_delimited(path, context.encoding, expect, True))
                outcomes.append(entries := frames.read_frame(frame, context))
            if _is_borne_out(entries):
                return entries
        except InputError as error:
            outcomes.append(error)
    if isinstance(outcomes[0], InputError):
        raise outcomes[0]
    return outcomes[0]


def _is_borne_out(entries: list[Entry]) -> bool:
    """Under a row of words that is taken for a header, topics have one word or one phrase each."""
    sizes = [len(entry.terms) for entry in entries if entry.terms]
    return 2 * sum(size > 1 for size in sizes) > len(sizes)


def _delimited(path: Path, text: str, context: ReadContext) -> list[Entry]:
    """Lists of words are often saved as CSV with no header."""
    rows, entries, failure = _top_rows(text), [], None
    try:
        entries = _first_table(path, _headers(text) or [()], context)
    except InputError as error:
        failure = error
    if not rows:
        return entries
    # Among nothing but single words, two topics that share one can pass for rows of one topic.
    only_words = len(rows) > 1 and len(rows[0]) > 1 and _are_single_words(rows)
    longest = max((len(entry.terms) for entry in entries), default=0)
    if _is_borne_out(entries) and (longest > 3 or len(rows[0]) < 3 or not only_words):
        return entries
    if not _has_header(rows, readable=failure is None):
        return _without_header(text, context)
    if only_words:
        raise context.error("its first row could be a header or a topic", frames.HEADER_REMEDY)
    if failure:
        raise failure
    return entries


def _without_header(text: str, context: ReadContext) -> list[Entry]:
    entries = _read_text(_unquoted(text), context)
    said = f"{context.source} seems to have no header, so each row was read as a topic."
    if entries and entries[0].label is None:
        entries[0].may_be_header = True
        said += f" If its first row ({listed(entries[0].terms, 4)}) is a header, remove it."
    context.note("no-header", said)
    return entries


def _has_header(rows: list[list[str]], *, readable: bool) -> bool:
    """Of a table that gave no topics. If it was `readable`, its names led to single words."""
    wide = [row for row in rows if len(row) > 1]
    first, *below = wide if len(wide) > len(rows) / 2 else rows
    keys = [header_key(cell) for cell in first]
    if len(first) == 1:
        return bool(frames.word_lists(first))
    # Columns of words under their topics' names are likelier than many topics of so few words.
    # So are a name and ten words than eleven topics, and a topic has no word twice.
    is_tall = len(first) < min(len(rows), 5) or len(first) < len(rows) == 11
    repeats = any(len(set(row)) < len(row) for row in below if all(row))
    if (is_tall or repeats) and _are_single_words(rows):
        return True
    if not keys[0] or all(map(POSITION.fullmatch, first)):
        return True

    def kinds(row: list[str]) -> list[bool]:
        return [bool(re.fullmatch(r"[-+\d.,%eE]*\d%?", c)) or c.count(" ") > 1 for c in row]

    # A name above a column that is all numbers or all long lists.
    columns = zip(*map(kinds, [first, *below]), strict=False)
    if below and any(not top and all(rest) for top, *rest in columns):
        return True
    known = [key in (*frames.EXPECTED, *WEIGHT, "id", "name", "label", "theme") for key in keys]
    words = str([row[1:] for row in below])  # The first column may hold the topics' names.
    capitals = all(cell != cell.lower() for cell in first) and words == words.lower()
    stems = {re.sub(_COUNTER, "", key) for key in keys[1:]}
    numbered = len(stems) == 1 < len(keys) - 1 or _is_a_series(keys)
    if readable:
        return len(first) < 3 or not below or capitals or numbered
    return known[0] or 3 * sum(known) >= len(keys) or capitals or numbered


def _is_a_series(keys: list[str]) -> bool:
    """Such as `a, b, c` or `kw_one, kw_two, kw_three`, perhaps after a column of names."""
    ends = f" {' '.join(key.rpartition('_')[2] for key in keys[:4])} "
    return any(f" {start} " in ends for start in _SERIES)


def _are_single_words(rows: list[list[str]]) -> bool:
    return not any(re.search(r"\d|\s", cell) for row in rows for cell in row)


def _unquoted(text: str) -> str:
    """A spreadsheet quotes the cell that holds a topic's list."""
    return re.sub(r'(?m)^([^"\n,;\t]*)[,;\t]"([^"\n]*[ ,][^"\n]*)"$', r"\1\t\2", text)
