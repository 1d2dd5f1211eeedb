"""Take an eval, a cluster or a slice from what a log knows of each question."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices
from tealeaves.evals.read.labels import label_of
from tealeaves.evals.read.rows import LABEL
from tealeaves.messages import listed, option, plural

Record = Mapping[str, object]

# Anything longer is a passage or a prompt, not the name of a group.
_LONGEST_NAME = 80


def role_columns(records: Sequence[Record], source: str, choices: Choices) -> Iterator[pl.Series]:
    """`eval` comes as `part`: runs are paired as whole evals, and only then divided."""
    for role, key in choices.keys.items():
        values = [_find(record, key) for record in records]
        if all(value is None for value in values):
            raise _no_key(role, key, records, source)
        if any(isinstance(value, list | dict) for value in values):
            cause = f"{key!r} holds lists or records"
            raise InputError(source, cause, f"Give {_option(role)} a key with one value a question")
        if role == "eval" and (blank := values.count(None)):
            cause = f"{key!r} is missing from {plural(blank, 'sample')}"
            raise InputError(source, cause, f"Give {_option(role)} a key that all of them have")
        names = [_name(value, choices.options["show_text"]) for value in values]
        yield pl.Series("part" if role == "eval" else role, names, pl.String).cast(LABEL)


def _find(record: Record, key: str) -> object:
    """`doc.level` may also be written `level`."""
    for section in (record, *record.values()):
        if (value := _at(section, key)) is not None:
            return value[0] if isinstance(value, list) and len(value) == 1 else value
    return None


def _at(value: object, key: str) -> object:
    if not isinstance(value, dict):
        return None
    if key in value:
        return value[key]
    inner = (_at(value[key[:dot]], key[dot + 1 :]) for dot in _dots(key) if key[:dot] in value)
    return next((found for found in inner if found is not None), None)


def _dots(key: str) -> list[int]:
    return [position for position, character in enumerate(key) if character == "."]


def _name(value: object, show_text: bool) -> str | None:
    if value is None:
        return None
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if show_text or len(text) <= _LONGEST_NAME else label_of(text)


def _keys(record: Record, above: tuple[str, ...] = ()) -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _keys(value, (*above, name))
        elif value is not None and not (isinstance(value, list) and len(value) != 1):
            yield ".".join([*above[1:], name])


def _option(role: str) -> str:
    return option({"slice": "by", "cluster": "cluster"}.get(role, "columns"))


def _no_key(role: str, key: str, records: Sequence[Record], source: str) -> InputError:
    cause = f"this log has no {key!r} for its questions"
    if keys := dict.fromkeys(chain.from_iterable(map(_keys, islice(records, 1000)))):
        remedy = f"Give {_option(role)} one of those"
        return InputError(source, f"{cause}, only {listed(keys, 30)}", remedy)
    remedy = f"Leave out {_option(role)}, or give a table with that column"
    return InputError(source, f"{cause}, nor any other key", remedy)
