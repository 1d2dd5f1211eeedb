"""Documents with their topic weights, which topic intrusion needs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError, check_choice
from tealeaves.io.paths import as_path
from tealeaves.io.tables import Table, is_total
from tealeaves.messages import listed
from tealeaves.models.saved import Fit, opening

_OPENING = 500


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
        found[fit] = _checked(_read(source, labels[fit], encoding), len(labels[fit]), model)
    return found


def _by_model(paths: list[str], models: list[str]) -> Any:
    """From MODEL=FILE, as on the command line. A name or a path may have = in it too."""
    if len(paths) == 1 and os.path.lexists(as_path(paths[0])):
        return paths[0]
    found = {m: p.removeprefix(f"{m}=") for p in paths for m in models if p.startswith(f"{m}=")}
    if len(found) < len(paths) and (len(models) > 1 or len(paths) > 1):
        remedy = f"Give MODEL=FILE once for each of {listed(models)}"
        raise OptionError("weights", "a file's model is not clear", remedy)
    return found or paths[0]


def _read(source: Any, labels: Sequence[str], encoding: str) -> DocumentWeights:
    if isinstance(source, tuple | list) and len(source) == 2:
        matrix, texts = source
        try:
            weights = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)
        except (TypeError, ValueError):
            cause = "the first of the pair is not a matrix of numbers"
            raise InputError("weights", cause, "Give (documents by topics, texts)") from None
        return DocumentWeights(weights, list(texts))
    sheet = Table.read(source, "weights", ["text", "topic_0", "topic_1"], encoding)
    remedy = "Give a row a document, with its text and a column for each topic"
    text = sheet.require("text", "document", remedy=remedy)
    columns = [sheet.require(f"topic_{n}", f"topic{n}", n, remedy=remedy) for n in labels]
    weights = np.column_stack([sheet.numbers(column).to_numpy() for column in columns])
    totals = pl.select(is_total(pl.lit(sheet.labels(text)))).to_series().to_numpy()
    documents = ~totals & ~np.isnan(weights).all(1)
    if len(gaps := np.argwhere(np.isnan(weights) & documents[:, None])):
        cause = f"row {gaps[0, 0] + 1} has nothing in column {columns[gaps[0, 1]]!r}"
        raise InputError(sheet.source, cause, "Write 0 where a topic has no weight")
    return DocumentWeights(weights[documents], sheet.labels(text).filter(documents).to_list())


def _checked(documents: DocumentWeights, topics: int, model: str) -> DocumentWeights:
    source, shape = f"weights of {model}", documents.weights.shape
    if shape != (len(documents.texts), topics):
        cause = f"their shape is {shape}, for {len(documents.texts):,} texts and {topics:,} topics"
        raise InputError(source, cause, "Give a row a document and a column a topic")
    if not (np.isfinite(documents.weights).all() and (documents.weights >= 0).all()):
        raise InputError(source, "some are missing or negative", "Give each topic's share")
    return documents
