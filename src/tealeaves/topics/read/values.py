"""Topics in lists and mappings: from Python, from JSON, or printed by Python."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.headers import find_column
from tealeaves.io.tables import series_of
from tealeaves.topics.read import frames
from tealeaves.topics.read.entries import Entry, ReadContext
from tealeaves.topics.read.terms import split_terms, word_of

# Keys that hold a file's topics beside other things. The first is BERTopic's.
_WRAPPERS = ("topic_representations", "topics")


def plain(value: Any) -> Any:
    """An array, a series or a generator as a list."""
    if isinstance(value, str | bytes | list | tuple | Mapping) or not isinstance(value, Iterable):
        return value
    return value.tolist() if hasattr(value, "tolist") else list(value)


def is_topic(value: Any) -> bool:
    """Whether this is one topic's words, and not a collection of topics."""
    if isinstance(value, Mapping):
        return _is_record(value) or (bool(value) and all(map(_is_number, value.values())))
    if getattr(value, "ndim", 0) == 1:
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return False
    return _is_numbered(value) or _is_scored(value) or all(map(_is_term, value))


def read_values(value: Any, context: ReadContext) -> list[Entry]:
    value = plain(value)
    if isinstance(value, Mapping):
        return _from_mapping(value, context)
    if not isinstance(value, list | tuple):
        raise _not_topics(value, context)
    if value and all(isinstance(row, Mapping) and _is_record(row) for row in value):
        names = dict.fromkeys(name for row in value for name in row)
        return _from_columns({n: [row.get(n) for row in value] for n in names}, context)
    entries = []
    for topic in map(plain, value):
        label, terms = (str(topic[0]), topic[1]) if _is_numbered(topic) else (None, topic)
        entries.append(Entry(label, _terms(terms, context)))
    if all(isinstance(v, str) for v in value) and {len(entry.terms) for entry in entries} == {1}:
        raise context.error("it is one list of words", "Give a list of such lists")
    return entries


def _not_topics(got: object, context: ReadContext) -> InputError:
    return context.error(
        f"got {repr(got)[:60]} where topics or their words were expected",
        "Give lists of words, a file, a table, a fitted model, or a matrix and its vocabulary",
    )


def _from_mapping(value: Mapping[Any, Any], context: ReadContext) -> list[Entry]:
    if wrapper := find_column(map(str, value), *_WRAPPERS):
        return read_values(value[wrapper], context)
    if _is_record(value):
        cells = [plain(column) for column in value.values()]
        if all(isinstance(column, Mapping) for column in cells):  # pandas' JSON
            cells = [list(column.values()) for column in cells]
        if not all(isinstance(column, list | tuple) for column in cells):
            return read_values([value], context)
        if len({len(column) for column in cells}) == 1:
            return _from_columns(dict(zip(value, cells, strict=True)), context)
    if all(isinstance(topic, str) or is_topic(topic) for topic in value.values()):
        return [Entry(str(label), _terms(topic, context)) for label, topic in value.items()]
    entries = []
    for model, topics in value.items():
        for entry in read_values(topics, context):
            entries.append(Entry(entry.label, entry.terms, str(model), entry.model or entry.run))
    return entries


def _from_columns(columns: Mapping[Any, Any], context: ReadContext) -> list[Entry]:
    table = {}
    for name, cells in columns.items():
        if find_column([str(name)], *frames.WORD_LISTS) and not all(map(_is_scalar, cells)):
            lists = [_terms(cell or [], context) for cell in map(plain, cells)]
            table[str(name)] = pl.Series(lists, dtype=pl.List(pl.String))
        else:
            table[str(name)] = series_of(str(name), [c if _is_scalar(c) else str(c) for c in cells])
    return frames.read_frame(pl.DataFrame(table), context)


def _terms(topic: Any, context: ReadContext) -> list[str]:
    if isinstance(topic, str):
        return split_terms(topic)
    topic = plain(topic)
    if isinstance(topic, Mapping):
        if key := find_column(map(str, topic), *frames.WORD_LISTS) if _is_record(topic) else None:
            return _terms(topic[key], context)
        if not all(map(_is_number, topic.values())):
            raise _not_topics(topic, context)
        topic = sorted(topic, key=topic.__getitem__, reverse=True)
    if not isinstance(topic, list | tuple):
        raise _not_topics(topic, context)
    if _is_scored(topic):
        topic = topic[0]
    terms = [term if type(term) is str else _term(term, context) for term in topic]
    if topic and all(map(_is_number, topic)):  # Word numbers, or weights.
        raise _not_topics(topic, context)
    return list(filter(None, map(str.strip, terms)))


def _term(term: Any, context: ReadContext) -> str:
    if not _is_term(term):
        raise _not_topics(term, context)
    if isinstance(term, Mapping | list | tuple):
        return word_of(term) or ""
    return "" if term is None or term != term else str(term)


def _is_term(value: Any) -> bool:
    """A word, perhaps with its weight."""
    if isinstance(value, Mapping):
        value = list(value.values())
    elif not isinstance(value, list | tuple):
        return _is_scalar(value)
    if len(value) != 2 or not any(isinstance(part, str) for part in value):
        return False
    return _is_number(value[1]) or (_is_number(value[0]) and not isinstance(value[0], Integral))


def _is_numbered(value: Any) -> bool:
    """gensim's `(3, words)`."""
    if not isinstance(value, list | tuple) or len(value) != 2 or not isinstance(value[0], Integral):
        return False
    return len(split_terms(value[1])) > 1 if isinstance(value[1], str) else is_topic(value[1])


def _is_scored(value: list[Any] | tuple[Any, ...]) -> bool:
    """gensim's `(words, coherence)`."""
    return len(value) == 2 and isinstance(value[0], list) and _is_number(value[1])


def _is_record(value: Mapping[Any, Any]) -> bool:
    """A row, or columns, of a table. Words mapped to weights may include `words` too."""
    keys = find_column(map(str, value), *frames.WORD_LISTS, "word", "term")
    return keys is not None and not all(map(_is_number, value.values()))


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, str | Real)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real)
