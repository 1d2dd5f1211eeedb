"""Documents with their topic weights, which topic intrusion needs."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats
from tealeaves.errors import InputError, OptionError, check_choice
from tealeaves.io.headers import header_key
from tealeaves.io.numbers import has_percent_signs, mixed_percentages
from tealeaves.io.paths import as_path
from tealeaves.io.tables import Table, is_total, repeated_column
from tealeaves.messages import listed
from tealeaves.models.saved import opening
from tealeaves.topics.lists import Fit

_OPENING = 500
_PREFIX = re.compile(r"(?i)^topic[\s_-]?")
_LAYOUT = "Give a row a document, with a `text` column and a column a topic, such as topic_0"


@dataclass(frozen=True)
class DocumentWeights:
    weights: Floats
    """Documents by topics."""
    texts: Sequence[Any]

    def opening(self, document: int) -> str:
        text = self.texts[document]
        if isinstance(text, list | tuple):
            text = " ".join(text[:_OPENING])
        start, is_cut = opening(text if isinstance(text, str) else "", _OPENING, slack=30)
        return f"{start} …" if is_cut else start


def read_weights(
    given: Any, labels: Mapping[Fit, Sequence[str]], encoding: str
) -> dict[Fit, DocumentWeights]:
    """`labels` are each fit's topics. With several fits, `given` maps a model's name to its own."""
    models = list(dict.fromkeys(model for model, _ in labels))
    if isinstance(given, list) and given and all(isinstance(path, str) for path in given):
        given = _by_model(given, models)
    if not isinstance(given, Mapping):
        if len(models) > 1:
            cause = f"it is not said which of {listed(models)} the weights are from"
            raise OptionError("weights", cause, "Give MODEL=FILE, or in Python a mapping")
        given = {models[0]: given}
    found = {}
    for model, source in given.items():
        check_choice("weights", model, models)
        fit, *others = (fit for fit in labels if fit[0] == model)
        if others:
            raise OptionError("weights", f"{model} has several runs", "Give the topics of one")
        name = f"weights of {model}"
        if isinstance(source, tuple | list) and len(source) == 2:
            found[fit] = _from_pair(source[0], list(source[1]), labels[fit], name)
        else:
            expect = ["text", "document", *(f"topic_{label}" for label in labels[fit])]
            found[fit] = _from_table(Table.read(source, name, expect, encoding), labels[fit])
        if not (np.isfinite(weights := found[fit].weights).all() and (weights >= 0).all()):
            remedy = "Give each topic's share, and not its logarithm"
            raise InputError(name, "some are missing or negative", remedy)
    return found


def _by_model(paths: list[str], models: list[str]) -> Any:
    """From MODEL=FILE, as on the command line. A name or a path may have = in it too."""
    if len(paths) == 1 and os.path.lexists(as_path(paths[0])):
        return paths[0]
    found = {m: p.removeprefix(f"{m}=") for p in paths for m in models if p.startswith(f"{m}=")}
    if len(found) < len(paths) and (len(models) > 1 or len(paths) > 1 or "=" in paths[0]):
        remedy = f"Give MODEL=FILE once for each of {listed(models)}"
        raise OptionError("weights", "a file's model is not clear", remedy)
    return found or paths[0]


def _from_pair(matrix: Any, texts: list[Any], labels: Sequence[str], name: str) -> DocumentWeights:
    try:
        weights = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)
    except (TypeError, ValueError):
        cause = "the first of the pair is not a matrix of numbers"
        raise InputError(name, cause, "Give (documents by topics, texts)") from None
    if weights.shape != (len(texts), len(labels)):
        sizes = f"{len(texts):,} texts and {len(labels):,} topics"
        cause = f"their shape is {weights.shape}, for {sizes}"
        raise InputError(name, cause, "Give a row a document and a column a topic")
    for text in texts:
        if isinstance(text, list | tuple) and text and not isinstance(text[0], str):
            cause = f"a document starts with {text[0]!r}, which is not a word"
            raise InputError(name, cause, "Give the texts, or lists of their tokens")
    # Topics may be listed in any order. Columns go by their names, or else by the topics' numbers.
    names = list(map(str, getattr(matrix, "columns", ())))
    if columns := _topic_columns(names, labels, name):
        weights = weights[:, list(map(names.index, columns))]
    elif all(label.isdecimal() for label in labels):
        weights = weights[:, np.argsort(np.argsort(list(map(int, labels))))]
    return DocumentWeights(weights, texts)


def _from_table(sheet: Table, labels: Sequence[str]) -> DocumentWeights:
    column = sheet.require("text", "document", remedy=_LAYOUT)
    texts, names = sheet.labels(column), [name for name in sheet.frame.columns if name != column]
    if not texts.count():
        raise InputError(sheet.source, f"column {column!r} is empty", _LAYOUT)
    if header_key(column) != "text" and texts.str.contains("^[!-~]+$").all():
        cause = f"column {column!r} looks like the documents' names, and raters need their text"
        raise InputError(sheet.source, cause, "Put that in a column called `text`")
    columns = _topic_columns(names, labels, sheet.source)
    _check_same_topics(names, columns, labels, sheet.source)
    weights = np.column_stack([sheet.numbers(name).to_numpy() for name in columns])
    marked = np.array([has_percent_signs(sheet.frame[name]) for name in columns])
    if marked.any() and (bare := ~marked & (weights > 1).any(0)).any():
        sides = (f"column {columns[side.argmax()]!r}" for side in (marked, bare))
        raise mixed_percentages(sheet.source, *sides)
    kept = ~np.isnan(weights).all(1) & ~_totals(texts, weights)
    if len(gaps := np.argwhere(np.isnan(weights) & kept[:, None])):
        cause = f"row {gaps[0, 0] + 1} has nothing in column {columns[gaps[0, 1]]!r}"
        raise InputError(sheet.source, cause, "Write 0 where a topic has no weight")
    return DocumentWeights(weights[kept], texts.filter(kept).to_list())


def _topic_columns(names: Sequence[str], labels: Sequence[str], source: str) -> list[str]:
    """Each topic's column: all as `topic_3`, or else all as `3`. Empty if some topic has none."""
    prefixed = {name: header_key(_PREFIX.sub("", name)) for name in names if _PREFIX.match(name)}
    for keys in (prefixed, {name: header_key(name) for name in names}):
        found: dict[str, list[str]] = {header_key(label): [] for label in labels}
        for name, key in keys.items():
            found.get(key, []).append(name)
        if all(found.values()) and len(found) == len(labels):
            if repeated := next((own for own in found.values() if len(own) > 1), None):
                raise repeated_column(repeated[0], source)
            return [own for (own,) in found.values()]
    return []


def _check_same_topics(
    names: Sequence[str], columns: Sequence[str], labels: Sequence[str], source: str
) -> None:
    """A column too many may be a document's main topic, or show that this is another model."""
    numbered = [name for name in names if _PREFIX.sub("", name).strip().isdecimal()]
    if columns and _PREFIX.match(columns[0]):
        numbered = list(filter(_PREFIX.match, numbered))
    if not columns or set(numbered) - set(columns):
        cause = (
            f"its topics' columns are {_span(numbered or names)}, but the model's topics are "
            f"{_span(labels)}"
        )
        remedy = f"Give every topic of that model, each with its own column, as topic_{labels[0]}"
        raise InputError(source, cause, remedy)


def _span(names: Sequence[str]) -> str:
    return listed(names) if len(names) < 4 else f"{names[0]} to {names[-1]} ({len(names):,})"


def _totals(texts: pl.Series, weights: Floats) -> Bools:
    """A row called Total is still a document if its weights add up as one's do, and are no mean."""
    named: Bools = pl.select(is_total(pl.lit(texts))).to_series().to_numpy()
    others = weights[~named & ~np.isnan(weights).any(1)]
    if not (named.any() and len(others)):
        return named
    usual = np.median(others.sum(1))
    is_mean = np.abs(weights - others.mean(0)).max(1) <= 0.01 * usual
    totals: Bools = named & (is_mean | ~np.isclose(weights.sum(1), usual, rtol=0.05))
    return totals
