"""From what the user asked for to measures, and from a measure to its signature."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.errors import OptionError
from tealeaves.options import as_list, completed
from tealeaves.result import Result, table
from tealeaves.signature import Signature, fingerprint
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
            settings=[str(Signature("", row.scorer.fields)) for row in rows],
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
) -> Signature:
    """Scores are comparable only if this is equal. `evidence` is None if no corpus was used."""
    fields = {
        "top": ",".join(map(str, tops)),
        "tokenizer": tokenizer.name,
        "stop": fingerprint(tokenizer.stop_words) if tokenizer.stop_words else None,
        "corpus": evidence.fingerprint if evidence else None,
        "v": _DEFINITIONS,
    }
    return Signature(measure.name, {**measure.scorer.fields, **fields})
