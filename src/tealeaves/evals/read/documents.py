"""Find the table of results in a JSON document, however it is nested or keyed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import chain, islice
from typing import Any

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.columns import QUESTIONS, SPELLINGS
from tealeaves.evals.read.labels import shown
from tealeaves.io.headers import find_column
from tealeaves.io.numbers import is_pass_or_fail
from tealeaves.messages import listed, option

Record = dict[str, Any]
Keys = tuple[str, ...]

KEY = "@key"
"""What the user calls an object's keys. Those further in are `@key2`, and so on."""
_ENOUGH_KEYS = 10
_ABOUT_THE_RUN = ("accuracy", "acc", "pass_rate", "n", "count", "temperature", "seed")
_DEEPEST = 12
_SAMPLE = 200


class _Evidence(IntEnum):
    """What shows that a set of records has a record for each question, weakest first."""

    NONE = auto()
    SCORES = auto()
    NAMES = auto()
    FIELD = auto()


@dataclass
class _Table:
    path: Keys
    records: list[Record]
    evidence: _Evidence = _Evidence.FIELD
    bare: bool = False
    """Whether it is just one score under each question."""


@dataclass
class Document:
    """`asked` is the `columns` option, and `pair` the baseline and the candidate."""

    source: str
    asked: Mapping[str, str]
    metrics: Collection[str] = ()
    pair: Collection[str] = ()
    stated: dict[Keys, float] = field(default_factory=dict)
    """The numbers found beside the records, by their path."""

    def records(self, content: Any) -> list[Record] | None:
        """None if nothing in it is a table of results."""
        tables = list(self._tables(content, (), {}))
        if "records" in self.asked:
            tables = self._chosen(tables, self.asked["records"])
        tables = [table for table in tables if self._has_scores(table)] or tables
        sure = [table for table in tables if table.evidence is not _Evidence.NONE]
        if tables and not sure:
            raise self._unsure(tables)
        if len(sure := self._without_asides(sure)) > 1:
            return self._joined(sure)
        return sure[0].records if sure else None

    def wraps_tables(self, record: Any) -> bool:
        """Whether an object is a run with results inside, and not itself a result."""
        if not isinstance(record, dict):
            return False
        question = self._question_in(record)
        is_run = question == "id" and find_column(record, *SPELLINGS["model"]) is not None
        inner = Document(self.source, self.asked, self.metrics)._inside(record, (), {})
        return (question is None or is_run) and any(
            table.evidence >= _Evidence.NAMES and self._has_scores(table) for table in inner
        )

    def _tables(self, node: Any, path: Keys, labels: Record) -> Iterator[_Table]:
        if isinstance(node, list):
            yield from self._in_list(node, path, labels)
        elif _is_number(node):
            self.stated[path] = node
        elif not (isinstance(node, dict) and node and len(path) < _DEEPEST):
            return
        elif (records := self._from_columns(node, path)) is not None:
            yield _Table(path, [labels | record for record in records])
        elif (keyed := self._keyed(node, path, labels)) is None:
            yield from self._inside(node, path, labels)
        elif keyed.evidence is not _Evidence.NONE:
            yield keyed
        else:
            inside = list(self._inside(node, path, labels))
            yield from inside if any(t.evidence is not _Evidence.NONE for t in inside) else [keyed]

    def _inside(self, node: Record, path: Keys, labels: Record) -> Iterator[_Table]:
        """The tables in an object take on its model, and any label that the user named."""
        asked = (name for role, name in self.asked.items() if role not in ("score", "correct"))
        for name in filter(None, [find_column(node, *SPELLINGS["model"]), *asked]):
            if name in node and _is_scalar(node[name]):
                labels = labels | {name: node[name]}
        for key, value in node.items():
            yield from self._tables(value, (*path, key), labels)

    def _in_list(self, items: list[Any], path: Keys, labels: Record) -> Iterator[_Table]:
        if not items or not all(isinstance(item, dict) for item in items):
            return
        if self.wraps_tables(items[0]):
            for number, item in enumerate(items):
                yield from self._inside(item, (*path, str(number)), labels)
        elif self._question_in(names := _names(items)) or self._score_in(names):
            yield _Table(path, [labels | item for item in items] if labels else items)

    def _from_columns(self, node: Record, path: Keys) -> list[Record] | None:
        """An object of columns, or what pandas writes with `orient="split"`."""
        match node:
            case {"columns": list(names), "data": list(rows)} if all(
                isinstance(row, list) and len(row) == len(names) for row in rows
            ):
                return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        question = node.get(self._question_in(node) or "")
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

    def _keyed(self, node: Record, path: Keys, labels: Record) -> _Table | None:
        """Scores, records or lists of either, each under its question."""
        if (beside := _beside_entries(node)) is None:
            return None
        entries = {key: value for key, value in node.items() if key not in beside}
        pairs = [(key, one) for key, value in entries.items() for one in _listed(value)]
        values = [value for _, value in pairs if value is not None]
        bare = all(map(_is_scalar, values)) and 2 * sum(map(_is_score, values)) > len(values)
        if not values or not (bare or all(isinstance(value, dict) for value in values)):
            return None
        names = [] if bare else _names(values)
        if (evidence := self._keyed_by_question(entries, values, names, path)) is None:
            return None
        labels = labels | {key: value for key, value in beside.items() if isinstance(value, str)}
        self.stated |= {(*path, key): one for key, one in beside.items() if _is_number(one)}
        column = KEY if self.asked.get("question") == KEY else "question"
        if column != KEY and self._question_in(names) not in (None, "sample_id"):
            return _Table(path, [labels | value for value in values], evidence)
        records = [
            {column: key} | labels | ({"score": value} if bare else value or {})
            for key, value in pairs
        ]
        return _Table(path, records, evidence, bare and len(pairs) == len(entries))

    def _keyed_by_question(
        self, entries: Record, values: list[Any], names: list[str], path: Keys
    ) -> _Evidence | None:
        """None if the keys are plainly something else. `names` are the records' fields."""
        keys, score = _first(entries), self._score_in(names)
        scored = score is not None or not names
        is_outermost = self.asked.get("records", "") == ".".join(path)
        if is_outermost and self.asked.get("question") == KEY:
            return _Evidence.NAMES
        if 2 * sum(map(vocabulary.is_known, keys)) > len(keys) or self._are_models(keys):
            return None
        first = next(value for value in entries.values() if value is not None)
        has_own_questions = isinstance(first, list) and self._question_in(names) not in (
            None,
            "sample_id",
        )
        if has_own_questions or self._holds_a_table(first, scored):
            return None
        if KEY in (name for role, name in self.asked.items() if role != "question"):
            # The outer keys are spoken for, so the inner ones are the questions.
            return _Evidence.NAMES if scored and not is_outermost else None
        if not scored and vocabulary.names_questions(names):
            return None
        if vocabulary.names_questions(keys) or (not scored and self._are_models(names)):
            return _Evidence.NAMES
        if not scored:
            return None
        scores = (value.get(score) if names else value for value in values)
        pass_fail = all(is_pass_or_fail(str(one)) for one in scores if one is not None)
        many = len(keys) >= _ENOUGH_KEYS
        under_model = bool(path) and self._are_models(path[-1:])
        is_asked = score in _roots(self.asked.get("score", ""))
        is_likely = (
            is_asked
            or (pass_fail and (many or under_model))
            or (many and (under_model or score in ("score", "reward")))
        )
        return _Evidence.SCORES if is_likely else _Evidence.NONE

    def _holds_a_table(self, value: Any, scored: bool) -> bool:
        """A result may hold a record of its tests, but not a list of other questions."""
        if not isinstance(value, dict):
            return False
        has_lists = any(isinstance(one, list) for one in value.values())
        return (has_lists or not scored) and self.wraps_tables(value)

    def _are_models(self, keys: Collection[str]) -> bool:
        return vocabulary.names_models(keys) or not set(keys).isdisjoint(self.pair)

    def _question_in(self, names: Collection[str]) -> str | None:
        asked = self.asked.get("question", KEY)
        return find_column(names, *(QUESTIONS if asked == KEY else _roots(asked)))

    def _score_in(self, names: Collection[str]) -> str | None:
        asked = filter(None, [self.asked.get("score"), self.asked.get("correct"), *self.metrics])
        named = find_column(names, *chain(*map(_roots, asked)), *SPELLINGS["score"], "correct")
        measures = (n for n in names if vocabulary.is_measure(n) and not vocabulary.is_cost(n))
        return named or next(measures, None)

    def _has_scores(self, table: _Table) -> bool:
        """Unlike a list of the questions, or of the errors."""
        names = _names(table.records)
        if KEY not in names and self._question_in(names) is None:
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

    def _without_asides(self, tables: list[_Table]) -> list[_Table]:
        """Numbers under keys, such as scores by category, beside plainer results on other ids."""
        if len({table.evidence for table in tables}) < 2:
            return tables
        best = max(tables, key=lambda table: table.evidence)
        name = self._question_in(_names(best.records)) or KEY
        questions = {str(record.get(name)) for record in best.records}

        def is_aside(table: _Table) -> bool:
            keys = {str(next(iter(record.values()))) for record in table.records}
            return table.evidence < best.evidence and 2 * len(keys & questions) < len(questions)

        return [table for table in tables if not is_aside(table)]

    def _chosen(self, tables: list[_Table], under: str) -> list[_Table]:
        def is_under(inner: str, outer: str) -> bool:
            return f"{inner}.".startswith(f"{outer}.")

        kept = [table for table in tables if is_under(_dotted(table.path), under)]
        if not kept:
            paths = [_dotted(table.path) for table in tables if table.path]
            remedy = f"Name one of {listed(paths, 8)}" if paths else "Leave that out"
            raise InputError(self.source, f"it has no records under {under!r}", remedy)
        # What is stated beside other records as well need not be about these.
        homes = {
            t.path[:-1]
            for t in tables
            if self._has_scores(t) and not is_under(_dotted(t.path), under)
        }
        own = {table.path[:-1] for table in kept} - homes
        if homes:
            self.stated = {
                path[len(home) :]: value
                for path, value in self.stated.items()
                for home in own
                if len(own) == 1 and path[: len(home)] == home
            }
        return kept

    def _joined(self, tables: list[_Table]) -> list[Record]:
        """Tables that stand side by side are one only if it is known what sets them apart."""
        if len({len(table.path) for table in tables}) > 1:
            raise self._several(tables)
        steps = enumerate(zip(*(table.path for table in tables), strict=True))
        levels = {depth: keys for depth, keys in steps if len(set(keys)) > 1}
        models = [self._models_in(table) for table in tables]
        if not any(name.startswith(KEY) for name in self.asked.values()):
            if all(models) and len(set().union(*models)) == sum(map(len, models)):
                self._name_statements(tables, models)
                return [record for table in tables for record in table.records]
            if len(levels) == 1 and self._are_columns(tables, *levels.values()) and not any(models):
                return _side_by_side(tables, *levels.values())
        columns: list[str] = []
        for number, (depth, keys) in enumerate(levels.items(), 1):
            key = KEY if number == 1 else f"{KEY}{number}"
            above = tables[0].path[:depth]
            are_models = self._are_models(set(keys)) or above[-1:] == ("models",)
            if key in self.asked.values():
                columns.append(key)
            elif are_models and not any(models) and "model" not in {*self.asked, *columns}:
                columns.append("model")
            else:
                raise self._several(tables, key, above)
        return [
            dict(zip(columns, keys, strict=True)) | record
            for table, *keys in zip(tables, *levels.values(), strict=True)
            for record in table.records
        ]

    def _are_columns(self, tables: list[_Table], keys: Keys) -> bool:
        """As in a wide table, whose columns' names then say if they are models or metrics."""
        if not all(table.bare for table in tables) or "question" in self.asked:
            return False
        if (
            self._are_models(keys)
            or vocabulary.names_questions(keys)
            or vocabulary.names_evals(keys)
        ):
            return False
        questions = [{record["question"] for record in table.records} for table in tables]
        shared = 2 * len(set.intersection(*questions)) >= min(map(len, questions))
        named = all(table.evidence is _Evidence.NAMES for table in tables)
        return shared and (named or any(map(vocabulary.is_measure, keys)))

    def _models_in(self, table: _Table) -> set[str]:
        spellings = [self.asked["model"]] if "model" in self.asked else SPELLINGS["model"]
        name = find_column(_names(table.records), *spellings)
        return set() if name is None else {str(record.get(name)) for record in table.records}

    def _name_statements(self, tables: list[_Table], models: list[set[str]]) -> None:
        """A score that is stated beside one model's records is that model's."""
        for table, names in zip(tables, models, strict=True):
            if len(names) == 1 and (home := table.path[:-1]):
                self.stated = {
                    (*names, *path[len(home) :]) if path[: len(home)] == home else path: value
                    for path, value in self.stated.items()
                }

    def _unsure(self, tables: list[_Table]) -> InputError:
        if len(tables) > 1:
            return self._several(tables, KEY, tables[0].path[:-1], NoScores)
        cause = "it has numbers under keys that may not be questions"
        return NoScores(self.source, cause, f"If they are, add {_as('question', tables[0].path)}")

    def _several(
        self,
        tables: list[_Table],
        key: str | None = None,
        above: Keys = (),
        error: type[InputError] = InputError,
    ) -> InputError:
        paths = [_dotted(map(_shown, table.path)) for table in tables]
        ways = [f"Choose one, as in {option('columns', {'records': paths[0]})}"]
        if key is not None:
            meanings = {"model": "a model", "eval": "an eval", "sample": "a repeat"}
            ways += (f"{_as(role, above, key)} if each is {one}" for role, one in meanings.items())
            if all(table.bare for table in tables):
                ways.append(f"{_as('question', above)} if each is a question")
        cause = f"it has several sets of records: {listed(paths)}"
        return error(self.source, cause, "; or add ".join(ways))


def _as(role: str, path: Keys, key: str = KEY) -> str:
    """The option that gives a role to the keys of the object at `path`."""
    return option("columns", {"records": _dotted(path), role: key} if path else {role: key})


def _shown(key: str) -> str:
    return key if len(key.split()) < 3 and not key.endswith("?") else shown(key)


def _side_by_side(tables: list[_Table], names: Keys) -> list[Record]:
    rows: dict[str, Record] = {}
    for name, table in zip(names, tables, strict=True):
        for record in table.records:
            question = record["question"]
            rows.setdefault(question, {"question": question})[name] = record["score"]
    return list(rows.values())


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


def _dotted(path: Iterable[str]) -> str:
    return ".".join(path)


def _first(node: Record) -> list[str]:
    return list(islice(node, _SAMPLE))


def _names(records: list[Record]) -> list[str]:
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
