"""Choose the reader for a file of topics."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io import records, streams, tables
from tealeaves.messages import option
from tealeaves.topics.read import frames, saved
from tealeaves.topics.read.entries import Entry, ReadContext
from tealeaves.topics.read.lines import read_lines
from tealeaves.topics.read.terms import literal
from tealeaves.topics.read.values import is_topic, read_values

MAX_TEXT_BYTES = 128 << 20
_PICKLES = (".pkl", ".pickle", ".joblib", ".model", ".gensim", ".bin", ".pt", ".npy", ".npz")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")
_FEWEST_WORDS_UNHEADED = 3


def read_file(path: Path, context: ReadContext) -> list[Entry]:
    kind = streams.format_of(path)
    if path.is_file():
        streams.check_content(path)
        _refuse_saved_model(path)
    if saved.is_saved(path) or path.is_dir():
        return saved.read_saved(path, context)
    if kind in (".parquet", ".xlsx"):
        return _table(path, context)
    if kind in (".csv", ".tsv"):
        return _delimited(path, context)
    text = _text(path, context.encoding)
    if kind == ".json" or kind in streams.JSON_LINES:
        return read_values(_json(text, path, kind), context)
    # What Python prints: one value for all topics, or one for each.
    if re.match(r"\s*[\[{]", text) and (value := literal(text.strip())) is not None:
        single = not isinstance(value, tuple | dict) and is_topic(value) and not _sentences(value)
        return read_values([value] if single else value, context)
    return read_lines(text, context)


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


def _table(path: Path, context: ReadContext) -> list[Entry]:
    table = tables.Table.read(path, "topics", frames.EXPECTED, context.encoding)
    with streams.reading(path):
        return frames.read_frame(table.frame, context)


def _delimited(path: Path, context: ReadContext) -> list[Entry]:
    """Lists of words are often saved as CSV with no header."""
    try:
        entries = _table(path, context)
        if any(len(entry.terms) > 1 for entry in entries):
            return entries
        return _unheaded(path, context) or entries
    except InputError:
        if entries := _unheaded(path, context):
            return entries
        raise


def _unheaded(path: Path, context: ReadContext) -> list[Entry]:
    """Empty unless every row, the first too, looks like a topic."""
    attempt = replace(context, notes=[])
    try:
        entries = read_lines(_text(path, context.encoding), attempt)
    except InputError:
        return []
    terms = pl.Series([term for entry in entries for term in entry.terms], dtype=pl.String)
    first = entries[0].terms if entries else []
    if len(first) < _FEWEST_WORDS_UNHEADED or frames.is_header(first):
        return []
    numbers = terms.str.contains(r"^[-\d.,]+$").sum()
    if numbers > len(terms) / 8 or terms.str.contains(r"(\S\s+){4}").any():
        return []
    context.note("no-header", f"{path} has no header, so each row was read as a topic.")
    context.notes.extend(attempt.notes)
    return entries
