"""Find the tables of results in a JSON document, however they are nested or keyed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import chain, islice
from typing import Any

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.columns import QUESTIONS, SPELLINGS
from tealeaves.io.headers import find_column
from tealeaves.io.numbers import is_pass_or_fail

Record = dict[str, Any]
Keys = tuple[str, ...]

KEY = "@key"
"""What the user calls an object's keys. Those further in are `@key2`, and so on."""
_ENOUGH_KEYS = 10
_ABOUT_THE_RUN = ("accuracy", "acc", "pass_rate", "n", "count", "temperature", "seed")
_DEEPEST = 12
_SAMPLE = 200


class Evidence(IntEnum):
    """What shows that a set of records has a record for each question, weakest first."""

    NONE = auto()
    SCORES = auto()
    NAMES = auto()
    FIELD = auto()


@dataclass
class Table:
    path: Keys
    records: list[Record]
    evidence: Evidence = Evidence.FIELD
    bare: bool = False
    """Whether it is just one score under each question."""


@dataclass
class Finder:
    """`asked` is the `columns` option, and `pair` the baseline and the candidate."""

    source: str
    asked: Mapping[str, str]
    metrics: Collection[str] = ()
    pair: Collection[str] = ()
    stated: dict[Keys, float] = field(default_factory=dict)
    """The numbers found beside the records, by their path."""

    def tables(self, content: Any) -> Iterator[Table]:
        return self._tables(content, (), {})

    def wraps_tables(self, record: Any) -> bool:
        """Whether an object is a run with results inside, and not itself a result."""
        if not isinstance(record, dict):
            return False
        question = self.question_in(record)
        is_run = question == "id" and find_column(record, *SPELLINGS["model"]) is not None
        inner = Finder(self.source, self.asked, self.metrics)._inside(record, (), {})
        return (question is None or is_run) and any(
            table.evidence >= Evidence.NAMES and self.has_scores(table) for table in inner
        )

    def _tables(self, node: Any, path: Keys, labels: Record) -> Iterator[Table]:
        if isinstance(node, list):
            yield from self._in_list(node, path, labels)
        elif _is_number(node):
            self.stated[path] = node
        elif not (isinstance(node, dict) and node and len(path) < _DEEPEST):
            return
        elif (records := self._from_columns(node, path)) is not None:
            yield Table(path, [labels | record for record in records])
        elif (keyed := self._keyed(node, path, labels)) is None:
            yield from self._inside(node, path, labels)
        elif keyed.evidence is not Evidence.NONE:
            yield keyed
        else:
            inside = list(self._inside(node, path, labels))
            yield from inside if any(t.evidence is not Evidence.NONE for t in inside) else [keyed]

    def _inside(self, node: Record, path: Keys, labels: Record) -> Iterator[Table]:
        """The tables in an object take on its model, and any label that the user named."""
        asked = (name for role, name in self.asked.items() if role not in ("score", "correct"))
        for name in filter(None, [find_column(node, *SPELLINGS["model"]), *asked]):
            if name in node and _is_scalar(node[name]):
                labels = labels | {name: node[name]}
        for key, value in node.items():
            yield from self._tables(value, (*path, key), labels)

    def _in_list(self, items: list[Any], path: Keys, labels: Record) -> Iterator[Table]:
        if not items or not all(isinstance(item, dict) for item in items):
            return
        if self.wraps_tables(items[0]):
            for number, item in enumerate(items):
                yield from self._inside(item, (*path, str(number)), labels)
        elif self.question_in(names := field_names(items)) or self._score_in(names):
            yield Table(path, [labels | item for item in items] if labels else items)

    def _from_columns(self, node: Record, path: Keys) -> list[Record] | None:
        """An object of columns, or what pandas writes with `orient="split"`."""
        match node:
            case {"columns": list(names), "data": list(rows)} if all(
                isinstance(row, list) and len(row) == len(names) for row in rows
            ):
                return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        question = node.get(self.question_in(node) or "")
        if _is_scalar(question) or not all(_is_scalar(one) for _, one in _items(question)):
            return None
        columns: Record = {name: one for name, one in node.items() if type(one) is type(question)}
        if len(columns) < 2 or vocabulary.names_questions(_first(node)):
            return None
        if isinstance(question, list) and len(set(map(len, columns.values()))) > 1:
            cause = "its lists differ in length, so their values cannot be paired"
            raise InputError(self.source, cause, "Write null for each missing value")
        records: dict[object, Record] = {}
        for name, column in columns.items():
            for position, value in _items(column):
                records.setdefault(position, {})[name] = value
        self.stated |= {(*path, key): one for key, one in node.items() if _is_number(one)}
        return list(records.values())

    def _keyed(self, node: Record, path: Keys, labels: Record) -> Table | None:
        """Scores, records or lists of either, each under its question."""
        if (beside := _beside_entries(node)) is None:
            return None
        entries = {key: value for key, value in node.items() if key not in beside}
        pairs = [(key, one) for key, value in entries.items() for one in _listed(value)]
        values = [value for _, value in pairs if value is not None]
        bare = all(map(_is_scalar, values)) and 2 * sum(map(_is_score, values)) > len(values)
        if not values or not (bare or all(isinstance(value, dict) for value in values)):
            return None
        names = [] if bare else field_names(values)
        if (evidence := self._keyed_by_question(entries, values, names, path)) is None:
            return None
        labels = labels | {key: value for key, value in beside.items() if isinstance(value, str)}
        self.stated |= {(*path, key): one for key, one in beside.items() if _is_number(one)}
        column = KEY if self.asked.get("question") == KEY else "question"
        if column != KEY and self.question_in(names) not in (None, "sample_id"):
            return Table(path, [labels | value for value in values], evidence)
        records = [
            {column: key} | labels | ({"score": value} if bare else value or {})
            for key, value in pairs
        ]
        return Table(path, records, evidence, bare and len(pairs) == len(entries))

    def _keyed_by_question(
        self, entries: Record, values: list[Any], names: list[str], path: Keys
    ) -> Evidence | None:
        """None if the keys are plainly something else. `names` are the records' fields."""
        keys, score = _first(entries), self._score_in(names)
        scored = score is not None or not names
        is_outermost = self.asked.get("records", "") == ".".join(path)
        if is_outermost and self.asked.get("question") == KEY:
            return Evidence.NAMES
        if 2 * sum(map(vocabulary.is_known, keys)) > len(keys) or self.are_models(keys):
            return None
        first = next(value for value in entries.values() if value is not None)
        has_own_questions = isinstance(first, list) and self.question_in(names) not in (
            None,
            "sample_id",
        )
        if has_own_questions or self._holds_a_table(first, scored):
            return None
        if KEY in (name for role, name in self.asked.items() if role != "question"):
            # The outer keys are spoken for, so the inner ones are the questions.
            return Evidence.NAMES if scored and not is_outermost else None
        if not scored and vocabulary.names_questions(names):
            return None
        if vocabulary.names_questions(keys) or (not scored and self.are_models(names)):
            return Evidence.NAMES
        if not scored:
            return None
        scores = (value.get(score) if names else value for value in values)
        pass_fail = all(is_pass_or_fail(str(one)) for one in scores if one is not None)
        many = len(keys) >= _ENOUGH_KEYS
        under_model = bool(path) and self.are_models(path[-1:])
        is_asked = score in _roots(self.asked.get("score", ""))
        is_likely = (
            is_asked
            or (pass_fail and (many or under_model))
            or (many and (under_model or score in ("score", "reward")))
        )
        return Evidence.SCORES if is_likely else Evidence.NONE

    def _holds_a_table(self, value: Any, scored: bool) -> bool:
        """A result may hold a record of its tests, but not a list of other questions."""
        if not isinstance(value, dict):
            return False
        has_lists = any(isinstance(one, list) for one in value.values())
        return (has_lists or not scored) and self.wraps_tables(value)

    def are_models(self, keys: Collection[str]) -> bool:
        return vocabulary.names_models(keys) or not set(keys).isdisjoint(self.pair)

    def question_in(self, names: Collection[str]) -> str | None:
        asked = self.asked.get("question", KEY)
        return find_column(names, *(QUESTIONS if asked == KEY else _roots(asked)))

    def _score_in(self, names: Collection[str]) -> str | None:
        asked = filter(None, [self.asked.get("score"), self.asked.get("correct"), *self.metrics])
        named = find_column(names, *chain(*map(_roots, asked)), *SPELLINGS["score"], "correct")
        measures = (n for n in names if vocabulary.is_measure(n) and not vocabulary.is_cost(n))
        return named or next(measures, None)

    def has_scores(self, table: Table) -> bool:
        """Unlike a list of the questions, or of the errors."""
        names = field_names(table.records)
        if KEY not in names and self.question_in(names) is None:
            return False
        rest = [name for name in names if name != KEY and name not in QUESTIONS]
        values = (
            record.get(name)
            for name in rest
            if not vocabulary.is_fact(name)
            for record in table.records[:_SAMPLE]
        )
        return self._score_in(names) is not None or any(
            isinstance(value, dict) or _is_score(value) for value in values
        )


def _beside_entries(node: Record) -> Record | None:
    """A model's name or a stated score, among the entries. None if the rest are not alike."""
    scalars = {key: one for key, one in node.items() if one is not None and _is_scalar(one)}
    if all(map(_is_scalar, node.values())):
        return {
            key: value
            for key, value in scalars.items()
            if (key in SPELLINGS["model"] and not _is_score(value))
            or (key in _ABOUT_THE_RUN and not is_pass_or_fail(str(value)))
        }
    is_few = 2 * len(scalars) < len(node)
    return (
        scalars
        if is_few and all(key in _ABOUT_THE_RUN or vocabulary.is_known(key) for key in scalars)
        else None
    )


def _first(node: Record) -> list[str]:
    return list(islice(node, _SAMPLE))


def field_names(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records[:_SAMPLE])))


def _roots(path: str) -> list[str]:
    """The fields that a dotted or joined name may start with."""
    return [path, *(path[:end] for end, mark in enumerate(path) if mark in ".[+")]


def _items(column: Any) -> Iterable[tuple[object, Any]]:
    return column.items() if isinstance(column, dict) else enumerate(column)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_score(value: Any) -> bool:
    if isinstance(value, str):
        return is_pass_or_fail(value) or value.rstrip("%").replace(".", "", 1).isdecimal()
    return isinstance(value, int | float)
