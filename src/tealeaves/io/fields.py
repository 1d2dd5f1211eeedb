"""A table's columns and the values nested in them, found by dotted paths such as `scores.0.f1`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import polars as pl

from tealeaves.io.headers import find_column
from tealeaves.io.numbers import holds_numbers, pass_or_fail

Steps = tuple[str | int, ...]
JsonOf = Callable[[str], Iterable[pl.Series]]
"""From a column's name to its values as JSON, a block at a time."""

_SAMPLE_ROWS = 200
_OPENS_JSON = r'^\s*(\{\s*["}]|\[)'
_PLAIN = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")


class Fields:
    """`json_of` is for JSON files, whose nested values Polars turns to text with no escapes.

    `typed` scans the table again with the given types, and fails on a value of another.
    """

    def __init__(
        self,
        table: pl.LazyFrame,
        json_of: JsonOf | None = None,
        typed: Callable[[dict[str, pl.DataType]], pl.LazyFrame] | None = None,
    ) -> None:
        self._table, self._json_of, self._typed = table, json_of, typed
        self._kinds = dict(table.collect_schema())
        self.names = list(self._kinds)
        # By name, `^a$` would be a pattern.
        self._columns = {name: pl.nth(number) for number, name in enumerate(self.names)}
        self._paths: dict[str, tuple[str, Steps]] = {}
        self._parts: dict[str, list[str]] = {}
        self._distinct: dict[str, set[str]] = {}
        self._samples: dict[str, pl.Series] = {}
        self._whole_json: dict[str, pl.Series] = {}

    def find(self, wanted: str) -> str | None:
        """A column of that name, dots and all, or else the nested value at that path."""
        if wanted in self._head:
            return wanted
        if (name := find_column(self.names, wanted)) is not None:
            return name
        path = re.sub(r"\[(-?\d+)\]", r".\1", wanted)
        for dot in reversed([found.start() for found in re.finditer(r"\.", path)]):
            if (parent := find_column(self.names, path[:dot])) is None:
                continue
            for value in self._nested_values(parent, whole=True):
                if (steps := _steps_to(path[dot + 1 :].split("."), value)) is not None:
                    return self._register(parent, steps)
        return None

    def join(self, names: list[str], text: Callable[[str], pl.Expr]) -> str:
        """The name of a new column that holds the `text` of each of these."""
        name = "+".join(names)
        self._columns[name] = pl.concat_str(map(text, names), separator="/", ignore_nulls=True)
        self._kinds[name], self._parts[name] = pl.String(), names
        return name

    def parts(self, name: str) -> list[str]:
        return self._parts.get(name, [name])

    def leaves(self, name: str) -> list[str]:
        """The fields, at any depth, that the first rows have in a column of records."""
        if name not in self._head or not self.is_nested(name):
            return []
        paths = (steps for value in self._nested_values(name) for steps in _leaves(value))
        return [self._register(name, steps) for steps in dict.fromkeys(paths) if steps]

    def is_nested(self, name: str) -> bool:
        if self.kind(name) != pl.String:
            return self.kind(name).is_nested()
        filled = self._texts(name)
        return bool(filled) and all(re.match(_OPENS_JSON, text) for text in filled)

    def with_numbers(self, names: list[str]) -> list[str]:
        """Those of the columns that hold a number, or a word for pass or fail, in any row."""
        names = [name for name in names if not self.is_nested(name)]
        numeric = {
            name for name in names if self._is_plain(name) or holds_numbers(self.sample(name))
        }
        rest = [name for name in names if name not in numeric]
        if rest and len(self._head[self.names[0]]) == _SAMPLE_ROWS:
            starts = (self.column(name).cast(pl.String).str.slice(0, 40) for name in rest)
            whole = self.collect(dict(zip(map(str, range(len(rest))), starts, strict=True)))
            numeric |= {name for name, one in zip(rest, whole, strict=True) if holds_numbers(one)}
        return [name for name in names if name in numeric]

    def column(self, name: str) -> pl.Expr:
        if name not in self._columns:
            parent, steps = self._paths[name]
            column = self._columns[parent]
            if self._json_of is not None:
                if parent not in self._whole_json:
                    self._whole_json[parent] = pl.concat(self._json_of(parent))
                column = pl.lit(self._whole_json[parent])
            self._columns[name] = _followed(column, steps, self.kind(parent))
        return self._columns[name]

    def kind(self, name: str) -> pl.DataType:
        return self._kinds[name] if name in self._kinds else self.sample(name).dtype

    def sample(self, name: str) -> pl.Series:
        """The column's first rows."""
        if name in self._head:
            return self._head[name]
        if name not in self._samples:
            parent, steps = self._paths[name]
            values = self._exact_sample(parent).to_frame()
            followed = _followed(pl.first(), steps, self.kind(parent))
            self._samples[name] = values.select(followed).to_series()
        return self._samples[name]

    def collect(self, columns: dict[str, pl.Expr]) -> pl.DataFrame:
        return self._table.select(**columns).collect(engine="streaming")

    def collect_with_numbers(
        self, columns: dict[str, pl.Expr], numbers: Mapping[str, str]
    ) -> pl.DataFrame:
        """Also the columns named in `numbers`, which stay as text unless they are plain.

        Those are converted as they stream by, and never held as text.
        """
        written = {key: self.column(name) for key, name in numbers.items()}
        kinds = {name: self._json_kind(name) for name in numbers.values() if name in self._head}
        if self._typed is not None:
            with suppress(pl.exceptions.PolarsError):
                table = self._typed({name: kinds.get(name, pl.String()) for name in self.names})
                return table.select(**columns, **written).collect(engine="streaming")
        try:
            return self.collect(
                columns | {key: self._number(name) for key, name in numbers.items()}
            )
        except pl.exceptions.InvalidOperationError:
            return self.collect(columns | written)

    def _number(self, name: str) -> pl.Expr:
        column = self.column(name)
        if self.kind(name) != pl.String:
            return column
        if self._is_plain(name):
            return column.cast(pl.Float64)
        words = {word: pass_or_fail(word) for word in self._texts(name)}
        if len(words) != 2 or None in words.values():
            return column
        rest = pl.when(*(column != word for word in words)).then(column).cast(pl.Float64)
        return pl.coalesce(*(pl.when(column == w).then(score) for w, score in words.items()), rest)

    def _json_kind(self, name: str) -> pl.DataType:
        if self._is_plain(name):
            return pl.Float64()
        return pl.Boolean() if self._texts(name) <= {"true", "false"} else pl.String()

    def _is_plain(self, name: str) -> bool:
        texts = self._texts(name)
        return bool(texts) and all(map(_PLAIN.fullmatch, texts))

    def _texts(self, name: str) -> set[str]:
        """The distinct values in the first rows of a column of text."""
        if name not in self._distinct:
            is_text = self.kind(name) == pl.String
            self._distinct[name] = set(self.sample(name).to_list() if is_text else ()) - {None}
        return self._distinct[name]

    @cached_property
    def _head(self) -> dict[str, pl.Series]:
        return self._table.head(_SAMPLE_ROWS).collect(engine="streaming").to_dict()

    def _register(self, parent: str, steps: Steps) -> str:
        name = ".".join(map(str, (parent, *steps)))
        self._paths[name] = parent, steps
        return name

    def _exact_sample(self, name: str) -> pl.Series:
        if self._json_of is None:
            return self._head[name]
        if name not in self._samples:
            self._samples[name] = next(iter(self._json_of(name))).head(_SAMPLE_ROWS)
        return self._samples[name]

    def _nested_values(self, name: str, *, whole: bool = False) -> Iterator[Any]:
        """Those of the first rows and, with `whole`, then of all."""
        if whole or self.is_nested(name):
            yield from _decoded(self._exact_sample(name))
        if whole and self._json_of is not None:
            for block in self._json_of(name):
                yield from _decoded(block)
        elif whole:
            yield from _decoded(self.collect({"values": self.column(name)}).to_series())


def _decoded(values: pl.Series) -> Iterator[Any]:
    if values.dtype.is_nested():
        yield from values.drop_nulls().to_list()
    elif values.dtype == pl.String:
        for text in values.filter(values.str.contains(_OPENS_JSON)):
            try:
                yield json.loads(text)
            except (ValueError, RecursionError):
                continue


def _leaves(value: Any, steps: Steps = ()) -> Iterator[Steps]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*steps, key))
    elif value is not None and not isinstance(value, list):
        yield steps


def _steps_to(parts: list[str], value: Any) -> Steps | None:
    """How to follow a path, whose keys may have dots of their own."""
    if not parts:
        return ()
    ways: list[tuple[str | int, int]] = []
    if isinstance(value, dict):
        keys = (
            (find_column(value, ".".join(parts[:end])), end) for end in range(len(parts), 0, -1)
        )
        ways = [(key, end) for key, end in keys if key is not None]
    elif isinstance(value, list) and re.fullmatch(r"-?\d+", parts[0]):
        ways = [(int(parts[0]), 1)] if -len(value) <= int(parts[0]) < len(value) else []
    for step, end in ways:
        if (rest := _steps_to(parts[end:], value[step])) is not None:
            return step, *rest
    return None


def _followed(column: pl.Expr, steps: Steps, kind: pl.DataType) -> pl.Expr:
    if not kind.is_nested():
        path = "".join(f"[{json.dumps(step, ensure_ascii=False)}]" for step in steps)
        return column.str.json_path_match(f"${path}")
    for step in steps:
        if isinstance(step, str):
            column = column.struct.field(step)
        else:
            column = column.list.get(step, null_on_oob=True)
    return column
