"""Topics in lists and mappings: from Python, from JSON, or printed by Python."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.headers import find_column
from tealeaves.io.tables import series_of
from tealeaves.topics.read import frames
from tealeaves.topics.read.entries import TOPIC_ID, WORD, Entry, ReadContext
from tealeaves.topics.read.terms import is_fraction, split_terms, words_of

# Keys that hold topics beside other things: BERTopic's, pyLDAvis's, and the usual one.
_WRAPPERS = ("topic_representations", "tinfo", "topics")
_OCTIS_MATRIX = "topic-word-matrix"


def plain(value: Any) -> Any:
    """An array, a series or a generator as a list."""
    if isinstance(value, str | bytes | list | tuple | Mapping) or not isinstance(value, Iterable):
        return value
    return value.tolist() if hasattr(value, "tolist") else list(value)


def is_topic(value: Any) -> bool:
    """Whether this is one topic's words, and not a collection of topics."""
    if isinstance(value, Mapping):
        if not _is_record(value):
            return bool(value) and all(map(_is_number, value.values()))
        fields = frames.word_lists(key for key in value if isinstance(key, str))
        return not any(isinstance(value[k], list) and not _is_terms(value[k]) for k in fields)
    return _is_terms(value) or _with_fields(value) is not None


def topics_within(value: Any) -> Any:
    """The topics in what a tool returns together with its matrices, or else None."""
    if hasattr(value, "token_table"):  # pyLDAvis
        return value.topic_info
    if isinstance(value, Mapping):
        if _OCTIS_MATRIX in value:
            return value.get("topics", value[_OCTIS_MATRIX])
        others = [key for key in value if not (_depth(value[key]) or _is_scalar(value[key]))]
        words = [key for key in others if not _is_words(value[key])]
        is_named = len(words) == 1 and (words == ["topics"] or frames.word_lists(map(str, words)))
        return value[words[0]] if is_named and 2 in map(_depth, value.values()) else None
    # Top2Vec's words, weights and numbers; FASTopic's words and documents' weights.
    if isinstance(value, tuple | list) and len(value) in (2, 3) and _depth(value[1]) == 2:
        topics, numbers = value[0], value[-1]
        if hasattr(topics, "columns") or not hasattr(topics, "__len__") or isinstance(topics, str):
            return None
        if not _depth(topics) and _depth(numbers):
            return dict(zip(numbers, topics, strict=False)) if _depth(numbers) == 1 else topics
    return None


def read_values(value: Any, context: ReadContext) -> list[Entry]:
    value = plain(value if (within := topics_within(value)) is None else within)
    if isinstance(value, Mapping):
        return _from_mapping(value, context)
    if not isinstance(value, list | tuple):
        raise _not_topics(value, context)
    if value and all(isinstance(row, Mapping) and _is_record(row) for row in value):
        names = dict.fromkeys(name for row in value for name in row)
        return _from_columns({n: [row.get(n) for row in value] for n in names}, context)
    if value and all(map(is_word_row, value)):
        columns = zip(("topic", "word", "weight"), zip(*value, strict=True), strict=True)
        return _from_columns(dict(columns), context)
    entries = []
    for topic in map(plain, value):
        label, terms = _with_fields(topic) or (None, topic)
        entries.append(Entry(label, _terms(terms, context)))
    if all(isinstance(v, str) for v in value) and {len(entry.terms) for entry in entries} == {1}:
        raise context.error("it is one list of words", "Give a list of such lists")
    return entries


def is_word_row(value: Any) -> bool:
    """A topic's number, one word and its weight."""
    if not isinstance(value, list | tuple) or len(value) != 3 or not isinstance(value[1], str):
        return False
    return isinstance(value[0], Integral) and _is_number(value[2]) and value[1].count(" ") < 2


def _not_topics(got: object, context: ReadContext) -> InputError:
    return context.error(
        f"got {repr(got)[:60]} where topics or their words were expected",
        "Give lists of words, a file, a table, a fitted model, or a matrix and its vocabulary",
    )


def _from_mapping(value: Mapping[Any, Any], context: ReadContext) -> list[Entry]:
    if {"columns", "data"} <= value.keys() <= {"columns", "data", "index"}:  # As pandas splits
        columns = zip(value["columns"], zip(*value["data"], strict=False), strict=False)
        if not is_topic(value["data"]):
            return _from_columns(dict(columns), context)
    if value and all(isinstance(v, Mapping) and _is_column_of_words(v) for v in value.values()):
        return _from_columns({name: [*cells.values()] for name, cells in value.items()}, context)
    if not _are_labelled_lists(value) and (wrapper := find_column(map(str, value), *_WRAPPERS)):
        topics = value[wrapper]
        if wrapper == "tinfo" and isinstance(topics, Mapping):
            return _from_columns(topics, context)
        if not _depth(topics):
            return read_values(topics, context)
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
        if frames.word_lists([str(name)]) and not all(map(_is_scalar, cells)):
            lists = [_terms(cell or [], context) for cell in map(plain, cells)]
            table[str(name)] = pl.Series(lists, dtype=pl.List(pl.String))
        else:
            table[str(name)] = series_of(str(name), [c if _is_scalar(c) else str(c) for c in cells])
    if len(set(map(len, table.values()))) > 1:
        raise _not_topics(columns, context)
    return frames.read_frame(pl.DataFrame(table), context)


def _terms(topic: Any, context: ReadContext) -> list[str]:
    if isinstance(topic, str):
        return split_terms(topic)
    topic = plain(topic)
    if isinstance(topic, Mapping):
        if _is_record(topic) and len(keys := frames.word_lists(map(str, topic))) == 1:
            return _terms(topic[keys[0]], context)
        if not all(map(_is_number, topic.values())):
            raise _not_topics(topic, context)
        topic = sorted(topic, key=topic.__getitem__, reverse=True)
    if isinstance(topic, list | tuple) and all(type(term) is str for term in topic):
        return list(filter(None, map(str.strip, topic)))
    if fields := _with_fields(topic):
        return _terms(fields[1], context)
    # Numbers alone are words' numbers or weights. Among words, NaN is only a gap.
    if not _is_terms(topic) or _depth(topic) or any(is_fraction(t) and t % 1 > 0 for t in topic):
        raise _not_topics(topic, context)
    return words_of(topic)


def _is_terms(value: Any) -> bool:
    value = value.tolist() if getattr(value, "ndim", 0) == 1 else value
    return isinstance(value, list | tuple) and all(map(_is_term, value))


def _is_term(value: Any) -> bool:
    """A word, perhaps with its weight and other fields."""
    if isinstance(value, Mapping):
        if isinstance(value.get(find_column(map(str, value), *WORD)), str):
            return find_column(map(str, value), *TOPIC_ID) is None
        value = list(value.values())
    elif not isinstance(value, list | tuple):
        return _is_scalar(value)
    if len(value) < 2 or not all(map(_is_scalar, value)):
        return False
    words = [isinstance(part, str) for part in value]
    if not words[0]:
        return words[1] and is_fraction(value[0])
    tagged = len(value) == 3 and is_fraction(value[1]) and value[1] == value[1]
    return tagged or all(map(_is_number, value[1:]))


def _with_fields(value: Any) -> tuple[str | None, Any] | None:
    """The label and words of such as `(3, words)`, `(words, score)` or `(3, name, words, size)`."""
    if not isinstance(value, list | tuple) or not 2 <= len(value) <= 5:
        return None
    label = str(value[0]) if isinstance(value[0], Integral | str) else None
    lists = [part for part in value if not _is_scalar(part) and _depth(part) != 1]
    if isinstance(value[0], Integral) and not lists:
        lists = [part for part in value if isinstance(part, str) and len(split_terms(part)) > 1]
        return (label, lists[0]) if len(lists) == 1 and not is_word_row(value) else None
    if len(lists) != 1 or len((label or "").split()) > 2:
        return None
    is_weighted = isinstance(lists[0], Mapping) and not _is_record(lists[0]) and is_topic(lists[0])
    return (label, lists[0]) if is_weighted or _is_terms(lists[0]) else None


def _are_labelled_lists(value: Mapping[Any, Any]) -> bool:
    """Several lists of distinct words are topics, even if their labels are `topic` and `words`."""
    return len(value) > 1 and all(map(_is_words, value.values()))


def _is_column_of_words(cells: Mapping[Any, Any]) -> bool:
    """pandas keys a column's cells by their row."""
    return all(str(row).isdecimal() for row in cells) and _is_words([*cells.values()])


def _is_words(value: Any) -> bool:
    if not isinstance(value, list | tuple) or not all(isinstance(word, str) for word in value):
        return False
    single = [word for word in value if not re.search(r"[\s,]", word)]
    return len(set(value)) == len(value) > 1 and len(single) > len(value) / 2


def _is_record(value: Mapping[Any, Any]) -> bool:
    """A row, or columns, of a table. Words mapped to weights may include `words` too."""
    names = [name for name in value if isinstance(name, str)]
    has_words = frames.word_lists(names) or find_column(names, "word", "term")
    return bool(has_words) and not (
        all(map(_is_number, value.values())) or _are_labelled_lists(value)
    )


def _depth(value: Any) -> int:
    """1 for a list of numbers, 2 for a matrix, and 0 for anything else."""
    if hasattr(value, "ndim"):
        return int(value.ndim) if getattr(getattr(value, "dtype", 0), "kind", "O") in "fiu" else 0
    if not isinstance(value, list | tuple) or not value:
        return 0
    return 1 if all(map(_is_number, value)) else 2 if _depth(value[0]) == 1 else 0


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, str | Real)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real)
