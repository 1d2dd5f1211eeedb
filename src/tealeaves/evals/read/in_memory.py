"""Scores given as arrays or lists."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.columns import SPELLINGS
from tealeaves.io.headers import find_column
from tealeaves.io.tables import series_of


def records_table(source: Any) -> pl.DataFrame | None:
    """A list of records, or a mapping of column name to values, as a frame."""
    if isinstance(source, Mapping):
        names = [name for name in source if isinstance(name, str)]
        if find_column(names, *SPELLINGS["question"]) is None:
            return None
        columns = {name: source[name] for name in names}
    elif isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        if not all(isinstance(record, Mapping) for record in source):
            raise _wrong_shape("results")
        keys = dict.fromkeys(chain.from_iterable(source))
        columns = {str(key): [record.get(key) for record in source] for key in keys}
    else:
        return None
    try:
        return pl.DataFrame([series_of(name, values) for name, values in columns.items()])
    except (TypeError, pl.exceptions.ShapeError):
        raise _wrong_shape("results") from None


def keyed_scores(source: Any) -> pl.DataFrame | None:
    """One model's scores under their questions: a mapping, or a pandas series."""
    if not hasattr(source, "items"):
        return None
    rows = [
        (question, score)
        for question, scores in source.items()
        for score in _numbers(scores, "results").ravel().tolist()
    ]
    return pl.DataFrame(
        [
            series_of("question", [question for question, _ in rows]),
            pl.Series("score", [score for _, score in rows], pl.Float64),
        ]
    )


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
