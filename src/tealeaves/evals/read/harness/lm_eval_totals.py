"""lm-evaluation-harness's metrics that log a list for each question, and are no means."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError
from tealeaves.evals.read import segments
from tealeaves.evals.statistic import OF_TEXTS, named
from tealeaves.messages import Note, option

_BY_METRIC = {
    "f1": "f1",
    "f1_macro": "f1",
    "macro_f1": "f1",
    "mcc": "mcc",
    "bleu": "bleu",
    "chrf": "chrf",
    "word_perplexity": "word-perplexity",
    "byte_perplexity": "byte-perplexity",
    "bits_per_byte": "bits-per-byte",
    "inst_level_strict_acc": "item-accuracy",
    "inst_level_loose_acc": "item-accuracy",
}
"""The statistic that each metric has, unless its task has a formula of its own."""
_KINDS_OF_F1 = ("macro", "weighted", "micro")


@dataclass(frozen=True)
class Reading:
    """One way in which the harness may have totalled a metric."""

    signature: str
    parts: Floats
    notes: list[Note] = field(default_factory=list)

    @property
    def score(self) -> float:
        formula = named(self.signature).formula
        assert formula is not None
        return formula.of(self.parts, np.ones(len(self.parts)))

    @property
    def columns(self) -> dict[str, Any]:
        formula = named(self.signature).formula
        assert formula is not None
        return {
            "score": formula.of_each(self.parts).tolist(),
            "statistic": [self.signature] * len(self.parts),
            "parts": self.parts.tolist(),
        }


def statistic_of(metric: str) -> str | None:
    return _BY_METRIC.get(metric)


def readings(metric: str, aggregation: str, values: list[Any]) -> Iterator[Reading]:
    """The likeliest first. None if the values are not what the metric usually logs."""
    name = statistic_of(metric)
    try:
        if name == "item-accuracy":
            yield Reading(name, np.array([(sum(items), len(items)) for items in values], float))
        elif name in OF_TEXTS:
            yield _of_texts(name, values)
        elif name in ("f1", "mcc"):
            yield from _of_classes(name, f"{metric} {aggregation}", values)
        elif name is not None:
            parts = np.array([(amount, size) for amount, size in values], float)
            yield from [Reading(name, parts)] if np.isfinite(parts).all() else []
    except InputError:
        raise
    except (TypeError, ValueError):
        return


def _of_texts(name: str, values: list[Any]) -> Reading:
    """The harness keeps as many references as every question has, and always tokenizes by 13a."""
    references = [[gold] if isinstance(gold, str) else gold for gold, _ in values]
    fewest = min(map(len, references))
    lists = pl.Series([own[:fewest] for own in references], dtype=pl.List(pl.String))
    texts = [text[0] if isinstance(text, list) and text else text for _, text in values]
    if not fewest or None in texts or lists.explode().has_nulls():
        raise ValueError(name)
    signature, parts = segments.counted(name, pl.Series(texts, dtype=pl.String), lists, "13a")
    if name == "bleu" and (script := segments.script_of(lists)):
        text = (
            f"the references are {script}, where the harness's BLEU takes whole phrases for words. "
            f"If the task has it, {option('metric', 'chrf')} says more."
        )
        return Reading(signature, parts, [Note("bleu-tokenizer", text)])
    return Reading(signature, parts)


def _of_classes(name: str, words: str, values: list[Any]) -> Iterator[Reading]:
    """`words` are the metric's name, and the name or the source of its aggregation."""
    if any(isinstance(label, list | dict) for pair in values for label in pair):
        return
    pairs = [[_label(prediction), _label(gold)] for gold, prediction in values]
    labels, numbers = np.unique([["0", "1"], *pairs], return_inverse=True)
    parts = numbers.reshape(-1, 2)[1:].astype(float)
    found = {"mcc": Reading("mcc", parts)}
    if name == "f1":
        hits = np.column_stack([np.equal(*parts.T), np.ones(len(parts))])
        found = {"binary": Reading("f1|positive:1", parts)} if len(labels) == 2 else {}
        found |= {kind: Reading(f"{kind}-f1", parts) for kind in ("macro", "weighted")}
        found["micro"] = Reading("item-accuracy", hits)
    hinted = [kind for kind in _KINDS_OF_F1 if kind in words and kind in found]
    yield from (found[kind] for kind in dict.fromkeys([*hinted, *found]))


def _label(value: object) -> str:
    return f"{value:g}" if isinstance(value, bool | float) else str(value)
