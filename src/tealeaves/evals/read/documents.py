"""Choose among the tables of a JSON document, or join them into one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.columns import SPELLINGS
from tealeaves.evals.read.json_tables import KEY, Evidence, Finder, Keys, Record, Table, field_names
from tealeaves.evals.read.labels import shown
from tealeaves.io.headers import find_column
from tealeaves.messages import listed, option


@dataclass(frozen=True)
class Document:
    finder: Finder

    def records(self, content: Any) -> list[Record] | None:
        """None if nothing in it is a table of results."""
        tables = list(self.finder.tables(content))
        if "records" in self.finder.asked:
            tables = self._chosen(tables, self.finder.asked["records"])
        tables = [table for table in tables if self.finder.has_scores(table)] or tables
        sure = [table for table in tables if table.evidence is not Evidence.NONE]
        if tables and not sure:
            raise self._unsure(tables)
        if len(sure := self._without_asides(sure)) > 1:
            return self._joined(sure)
        return sure[0].records if sure else None

    def _without_asides(self, tables: list[Table]) -> list[Table]:
        """Numbers under keys, such as scores by category, beside plainer results on other ids."""
        if len({table.evidence for table in tables}) < 2:
            return tables
        best = max(tables, key=lambda table: table.evidence)
        name = self.finder.question_in(field_names(best.records)) or KEY
        questions = {str(record.get(name)) for record in best.records}

        def is_aside(table: Table) -> bool:
            keys = {str(next(iter(record.values()))) for record in table.records}
            return table.evidence < best.evidence and 2 * len(keys & questions) < len(questions)

        return [table for table in tables if not is_aside(table)]

    def _chosen(self, tables: list[Table], under: str) -> list[Table]:
        def is_under(inner: str, outer: str) -> bool:
            return f"{inner}.".startswith(f"{outer}.")

        kept = [table for table in tables if is_under(_dotted(table.path), under)]
        if not kept:
            paths = [_dotted(table.path) for table in tables if table.path]
            remedy = f"Name one of {listed(paths, 8)}" if paths else "Leave that out"
            raise InputError(self.finder.source, f"it has no records under {under!r}", remedy)
        # What is stated beside other records as well need not be about these.
        homes = {
            t.path[:-1]
            for t in tables
            if self.finder.has_scores(t) and not is_under(_dotted(t.path), under)
        }
        own = {table.path[:-1] for table in kept} - homes
        if homes:
            self.finder.stated = {
                path[len(home) :]: value
                for path, value in self.finder.stated.items()
                for home in own
                if len(own) == 1 and path[: len(home)] == home
            }
        return kept

    def _joined(self, tables: list[Table]) -> list[Record]:
        """Tables that stand side by side are one only if it is known what sets them apart."""
        if len({len(table.path) for table in tables}) > 1:
            raise self._several(tables)
        steps = enumerate(zip(*(table.path for table in tables), strict=True))
        levels = {depth: keys for depth, keys in steps if len(set(keys)) > 1}
        models = [self._models_in(table) for table in tables]
        if not any(name.startswith(KEY) for name in self.finder.asked.values()):
            if all(models) and len(set().union(*models)) == sum(map(len, models)):
                self._name_statements(tables, models)
                return [record for table in tables for record in table.records]
            if len(levels) == 1 and self._are_columns(tables, *levels.values()) and not any(models):
                return _side_by_side(tables, *levels.values())
        columns: list[str] = []
        for number, (depth, keys) in enumerate(levels.items(), 1):
            key = KEY if number == 1 else f"{KEY}{number}"
            above = tables[0].path[:depth]
            are_models = self.finder.are_models(set(keys)) or above[-1:] == ("models",)
            if key in self.finder.asked.values():
                columns.append(key)
            elif are_models and not any(models) and "model" not in {*self.finder.asked, *columns}:
                columns.append("model")
            else:
                raise self._several(tables, key, above)
        return [
            dict(zip(columns, keys, strict=True)) | record
            for table, *keys in zip(tables, *levels.values(), strict=True)
            for record in table.records
        ]

    def _are_columns(self, tables: list[Table], keys: Keys) -> bool:
        """As in a wide table, whose columns' names then say if they are models or metrics."""
        if not all(table.bare for table in tables) or "question" in self.finder.asked:
            return False
        if (
            self.finder.are_models(keys)
            or vocabulary.names_questions(keys)
            or vocabulary.names_evals(keys)
        ):
            return False
        questions = [{record["question"] for record in table.records} for table in tables]
        shared = 2 * len(set.intersection(*questions)) >= min(map(len, questions))
        named = all(table.evidence is Evidence.NAMES for table in tables)
        return shared and (named or any(map(vocabulary.is_measure, keys)))

    def _models_in(self, table: Table) -> set[str]:
        spellings = (
            [self.finder.asked["model"]] if "model" in self.finder.asked else SPELLINGS["model"]
        )
        name = find_column(field_names(table.records), *spellings)
        return set() if name is None else {str(record.get(name)) for record in table.records}

    def _name_statements(self, tables: list[Table], models: list[set[str]]) -> None:
        """A score that is stated beside one model's records is that model's."""
        for table, names in zip(tables, models, strict=True):
            if len(names) == 1 and (home := table.path[:-1]):
                self.finder.stated = {
                    (*names, *path[len(home) :]) if path[: len(home)] == home else path: value
                    for path, value in self.finder.stated.items()
                }

    def _unsure(self, tables: list[Table]) -> InputError:
        if len(tables) > 1:
            return self._several(tables, KEY, tables[0].path[:-1], NoScores)
        cause = "it has numbers under keys that may not be questions"
        return NoScores(
            self.finder.source, cause, f"If they are, add {_as('question', tables[0].path)}"
        )

    def _several(
        self,
        tables: list[Table],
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
        return error(self.finder.source, cause, "; or add ".join(ways))


def _as(role: str, path: Keys, key: str = KEY) -> str:
    """The option that gives a role to the keys of the object at `path`."""
    return option("columns", {"records": _dotted(path), role: key} if path else {role: key})


def _shown(key: str) -> str:
    return key if len(key.split()) < 3 and not key.endswith("?") else shown(key)


def _side_by_side(tables: list[Table], names: Keys) -> list[Record]:
    rows: dict[str, Record] = {}
    for name, table in zip(names, tables, strict=True):
        for record in table.records:
            question = record["question"]
            rows.setdefault(question, {"question": question})[name] = record["score"]
    return list(rows.values())


def _dotted(path: Iterable[str]) -> str:
    return ".".join(path)
