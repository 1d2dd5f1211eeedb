"""Choose the reader for a file of topics."""

import re
from contextlib import suppress
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io import records, streams, tables
from tealeaves.messages import Note, option
from tealeaves.topics.read import frames, saved
from tealeaves.topics.read.entries import Entry, Options
from tealeaves.topics.read.lines import read_lines
from tealeaves.topics.read.terms import literal
from tealeaves.topics.read.values import is_topic, read_values

MAX_TEXT_BYTES = 128 << 20
_PICKLES = (".pkl", ".pickle", ".joblib", ".model", ".gensim", ".bin", ".pt", ".npy", ".npz")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")
_FEWEST_WORDS_UNHEADED = 3


def read_file(path: Path, options: Options, notes: list[Note]) -> list[Entry]:
    kind = streams.format_of(path)
    if path.is_file():
        streams.check_content(path)
        _refuse_saved_model(path)
    if saved.is_saved(path) or path.is_dir():
        return saved.read_saved(path, options.words)
    if kind in (".parquet", ".xlsx"):
        return _table(path, options)
    if kind in (".csv", ".tsv"):
        return _delimited(path, options, notes)
    text = _text(path, options.encoding)
    if kind == ".json" or kind in streams.JSON_LINES:
        return read_values(_json(text, path, kind), path, options.words)
    # What Python prints: one value for all topics, or one for each.
    if re.match(r"\s*[\[{]", text) and (value := literal(text.strip())) is not None:
        single = not isinstance(value, tuple | dict) and is_topic(value) and not _sentences(value)
        return read_values([value] if single else value, path, options.words)
    return read_lines(text, path, notes)


def _sentences(value: object) -> bool:
    return isinstance(value, list) and all(len(str(item).split()) > 3 for item in value)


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
        content = "" if path.stat().st_size > MAX_TEXT_BYTES else text.read(MAX_TEXT_BYTES + 1)
        if max(path.stat().st_size, len(content)) > MAX_TEXT_BYTES:
            cause = f"it is over the limit of {MAX_TEXT_BYTES >> 20} MB for topics as text"
            raise InputError(
                path, cause, f"Give top words only, and the corpus after {option('corpus')}"
            )
    return content


def _json(text: str, path: Path, kind: str) -> object:
    lines = [line.encode() for line in text.split("\n") if line.strip()]
    # Either suffix is given to either layout.
    if kind in streams.JSON_LINES or len(lines) > 1:
        with suppress(InputError):
            return [records.decode(line, object, path) for line in lines]
    return records.decode(text.encode(), object, path)


def _table(path: Path, options: Options) -> list[Entry]:
    table = tables.Table.read(path, "topics", frames.EXPECTED, options.encoding)
    with streams.reading(path):
        return frames.read_frame(table.frame, path, options.words)


def _delimited(path: Path, options: Options, notes: list[Note]) -> list[Entry]:
    """Lists of words are often saved as CSV with no header."""
    try:
        entries = _table(path, options)
        if any(len(entry.terms) > 1 for entry in entries):
            return entries
        return _unheaded(path, options, notes) or entries
    except InputError:
        if entries := _unheaded(path, options, notes):
            return entries
        raise


def _unheaded(path: Path, options: Options, notes: list[Note]) -> list[Entry]:
    """Empty unless every row, the first too, looks like a topic."""
    own_notes = [Note("no-header", f"{path} has no header, so each row was read as a topic.")]
    try:
        entries = read_lines(_text(path, options.encoding), path, own_notes)
    except InputError:
        return []
    terms = pl.Series([term for entry in entries for term in entry.terms], dtype=pl.String)
    if (
        not entries
        or len(entries[0].terms) < _FEWEST_WORDS_UNHEADED
        or frames.is_header(entries[0].terms)
    ):
        return []
    numbers = terms.str.contains(r"^[-\d.,]+$").sum()
    if numbers > len(terms) / 8 or terms.str.contains(r"(\S\s+){4}").any():
        return []
    notes += own_notes
    return entries
