"""From what the user asked for to measures, and from a measure to its signature."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.errors import OptionError
from tealeaves.options import as_list, completed
from tealeaves.result import Result, table
from tealeaves.topics.evidence import Evidence
from tealeaves.topics.measures.base import Measure
from tealeaves.topics.measures.similarity import FunctionSpace, Similarity, WordSimilarity
from tealeaves.topics.measures.table import MAIN_MEASURES, MeasureOptions, measure_table

MeasureChoice = str | WordSimilarity

# Goes up whenever a release changes any measure's value.
_DEFINITIONS = 1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MeasuresResult(Result):
    view: ClassVar[str] = "measures"
    presenter: ClassVar[str] = "tealeaves.presenters.measures:MeasuresPresenter"
    measures: pl.DataFrame


def measures() -> MeasuresResult:
    """List the coherence measures, with their source, range and direction."""
    rows = measure_table(completed(MeasureOptions, {})).values()
    return MeasuresResult(
        measures=table(
            measure=[row.name for row in rows],
            description=[row.description for row in rows],
            source=[row.source for row in rows],
            range=[row.range for row in rows],
            direction=["higher is better"] * len(rows),
            settings=[row.scorer.signature for row in rows],
        )
    )


def choose_measures(
    asked: MeasureChoice | Iterable[MeasureChoice] | None, options: MeasureOptions
) -> list[Measure]:
    known = measure_table(options)
    chosen: dict[str, Measure] = {}
    for choice in as_list(asked) or MAIN_MEASURES:
        if isinstance(choice, str):
            if choice.lower() not in known:
                cause = f"{choice!r} is not known"
                raise OptionError("measure", cause, "`tealeaves measures` lists them")
            chosen[choice.lower()] = known[choice.lower()]
        else:
            name = getattr(choice, "__name__", "similarity").strip("<>")
            while name in known or name in chosen:
                name += "'"
            scorer = Similarity(FunctionSpace(name, choice), options["aggregate"])
            chosen[name] = Measure(name, "The user's similarity", "user", "any", scorer)
    return list(chosen.values())


def signature(
    measure: Measure, tops: Sequence[int], tokenizer: Tokenizer, evidence: Evidence | None
) -> str:
    """Scores are comparable only if this is equal. `evidence` is None if no corpus was used."""
    parts = [measure.name, measure.scorer.signature, f"top:{','.join(map(str, tops))}"]
    parts.append(f"tokenizer:{tokenizer.name}")
    if words := tokenizer.stop_words:
        parts.append(f"stop:{len(words)},{zlib.crc32(' '.join(words).encode()):08x}")
    if evidence:
        parts.append(f"corpus:{evidence.fingerprint}")
    return "|".join([*filter(None, parts), f"v:{_DEFINITIONS}"])
