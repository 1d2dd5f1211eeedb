"""Scores given as arrays, lists or mappings."""

from collections.abc import Mapping, Sized
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.columns import QUESTIONS, SPELLINGS
from tealeaves.io.headers import find_column
from tealeaves.io.numbers import is_pass_or_fail
from tealeaves.io.paths import is_path
from tealeaves.io.tables import series_of


def records_table(source: Any) -> pl.DataFrame | None:
    """A list of records, records under their questions, or a mapping of columns, as a frame."""
    if isinstance(source, Mapping):
        if _holds_columns(source):
            return _frame({str(name): _column(values) for name, values in source.items()})
        return keyed_scores(source) if _is_keyed_by_question(source) else None
    if not (isinstance(source, list | tuple) and source and isinstance(source[0], Mapping)):
        return None
    if not all(isinstance(record, Mapping) for record in source):
        raise _wrong_shape("results")
    keys = dict.fromkeys(chain.from_iterable(source))
    return _frame({str(key): [record.get(key) for record in source] for key in keys})


def keyed_scores(source: Any) -> pl.DataFrame | None:
    """One model's scores or records under their questions: a mapping, or a pandas series."""
    if not hasattr(source, "items"):
        return None
    records = [
        _record(question, sample)
        for question, value in source.items()
        for sample in _samples(value)
    ]
    return records_table(records) if records else pl.DataFrame()


def _frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    try:
        return pl.DataFrame([series_of(name, values) for name, values in columns.items()])
    except (TypeError, pl.exceptions.ShapeError):
        raise _wrong_shape("results") from None


def _column(values: Any) -> Any:
    """pandas' `to_dict` puts each value under its row's number."""
    return list(values.values()) if isinstance(values, Mapping) else values


def _holds_columns(source: Mapping[Any, Any]) -> bool:
    """Otherwise its keys are models, or questions."""
    columns = {str(name): _column(values) for name, values in source.items()}
    if not all(
        isinstance(one, Sized) and getattr(one, "ndim", 1) and not is_path(one)
        for one in columns.values()
    ):
        return False
    if any(hasattr(one, "columns") for one in columns.values()):
        return False
    keys = {tuple(one) for one in source.values() if isinstance(one, Mapping)}
    if len(keys) > 1 or _is_keyed_by_question(source):
        return False
    if find_column(columns, *QUESTIONS) is not None:
        return True
    # Labels beside numbers. Text alone would be paths.
    firsts = [next(iter(one), None) for one in columns.values()]
    labels = [isinstance(first, str) and not is_pass_or_fail(first) for first in firsts]
    return any(labels) and any(isinstance(first, Number | np.generic) for first in firsts)


def _is_keyed_by_question(source: Mapping[Any, Any]) -> bool:
    """The keys of a mapping name models, unless its values cannot be a model's results."""
    keys, values = list(map(str, source)), list(source.values())
    if not values or vocabulary.names_models(keys):
        return False
    if all(value is None or isinstance(value, Number | np.generic) for value in values):
        return vocabulary.names_questions(keys) or all(is_pass_or_fail(str(one)) for one in values)
    if not all(isinstance(value, Mapping) for value in values):
        return False
    fields = list(map(str, dict.fromkeys(chain.from_iterable(values))))
    if not fields or vocabulary.names_questions(fields):
        return False
    has_lists = any(isinstance(one, list) for value in values for one in value.values())
    if has_lists and find_column(fields, *QUESTIONS) is not None:  # A table for each model.
        return False
    if find_column(fields, "score", "correct", "reward") is not None:
        return True
    are_fields = len(fields) == 1 or any(map(vocabulary.is_measure, fields))
    are_models = vocabulary.names_models(fields) and max(map(len, fields)) > 1
    return vocabulary.names_questions(keys) and (are_fields or are_models)


def _samples(value: Any) -> list[Any]:
    if isinstance(value, Mapping | str):
        return [value]
    if isinstance(value, list) and all(isinstance(one, Mapping | str) for one in value):
        return value
    samples: list[float] = _numbers(value, "results").ravel().tolist()
    return samples


def _record(question: Any, sample: Any) -> Mapping[str, Any]:
    if not isinstance(sample, Mapping):
        return {"question": question, "score": sample}
    has_own = find_column(map(str, sample), *SPELLINGS["question"], "id", "task_id") is not None
    return sample if has_own else {"question": question, **sample}


def array_table(scores: Any, source: str) -> pl.DataFrame:
    """A row per sample, from models x questions [x samples], or a mapping of model to such a row.

    Models without names, and questions, are called by their position.
    """
    if not isinstance(scores, Mapping):
        array = _numbers(scores, source)
        scores = dict(enumerate(array if array.ndim > 1 else [array]))
    tables = [_numbers(table, source) for table in scores.values()]
    if not tables or any(table.ndim not in (1, 2) for table in tables):
        raise _wrong_shape(source)
    if len({len(table) for table in tables}) > 1:
        raise InputError(
            source,
            "the models have different numbers of questions, so positions cannot be paired",
            "Mark missing answers with NaN, or give a table with a question column",
        )
    sizes = [table.size for table in tables]
    numbers = np.arange(len(tables[0]))
    questions = np.concatenate([numbers.repeat(table[:1].size) for table in tables])
    return pl.DataFrame(
        {
            "model": pl.Series(list(map(str, scores))).gather(np.arange(len(sizes)).repeat(sizes)),
            "question": questions,
            "score": np.concatenate([table.ravel() for table in tables]),
        }
    )


def _numbers(values: Any, source: str) -> np.ndarray:
    try:
        if isinstance(mask := getattr(values, "mask", None), np.ndarray):
            return np.where(mask, np.nan, np.asarray(values, float))
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise _wrong_shape(source) from None


def _wrong_shape(source: str) -> InputError:
    return InputError(
        source,
        "this is not a table of scores",
        "Give a path, a data frame, or numbers shaped models x questions [x samples]",
    )
