"""The tables of topic models and of studies."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from tealeaves.presenters.columns import precision
from tealeaves.presenters.paper.parts import (
    interval_words,
    marked_column,
    table_of,
    verdict_words,
)
from tealeaves.report.numbers import (
    Precision,
)
from tealeaves.report.paper import PaperTable

if TYPE_CHECKING:  # Each command loads only its own analysis.
    from tealeaves.models.fit import FitResult
    from tealeaves.models.perplexity import PerplexityResult
    from tealeaves.studies.score import StudyResult
    from tealeaves.topics.coherence import CoherenceResult


def of_coherence(result: "CoherenceResult") -> PaperTable:
    alpha, several = result.options["alpha"], result.models["top"].n_unique() > 1
    columns = []
    for (measure, top), rows in result.models.group_by("measure", "top", maintain_order=True):
        name = f"{measure}@{top or 'mean'}" if several else measure
        pairs = result.pairs.filter(pl.col("top").eq_missing(top), measure=measure)
        columns.append(
            marked_column(name, rows.filter(pl.col("scored_share") > 0), pairs, precision(rows))
        )
    # As in the verdict, the first measure leads, averaged over top-N where there are several.
    lead = result.models.filter(measure=result.models["measure"][0])["top"].n_unique() - 1
    columns.insert(0, columns.pop(lead))
    opening = f"Mean topic coherence, with {interval_words(alpha)}{_covering(result.models)}."
    return table_of(columns, opening, verdict_words(alpha), result.models["model"])


def of_perplexity(result: "PerplexityResult") -> PaperTable:
    alpha, rows = result.options["alpha"], result.models.rename({"perplexity": "score"})
    column = marked_column(
        "Perplexity", rows, result.pairs, _for_perplexity(rows), lower_is_better=True
    )
    opening = f"Held-out perplexity, with {interval_words(alpha)}{_covering(rows)}."
    return table_of([column], opening, verdict_words(alpha))


def of_fit(result: "FitResult") -> PaperTable:
    alpha, scores = result.options["alpha"], result.scores.with_columns(model="setting")
    columns = []
    for (measure,), rows in scores.group_by("measure", maintain_order=True):
        lower = measure == "perplexity"
        number = _for_perplexity(rows) if lower else precision(rows)
        columns.append(
            marked_column(measure, rows, result.pairs.filter(measure=measure), number, lower)
        )
    opening = f"Scores of each setting, with {interval_words(alpha)}{_covering(scores)}."
    for setting in result.settings.filter("recommended")["setting"]:
        opening += f" Recommended: {setting}."
    table = table_of(columns, opening, verdict_words(alpha))
    return replace(table, models=result.settings["setting"].to_list(), side="Setting")


def of_study(
    result: "StudyResult", metrics: Mapping[str, str], number: Callable[[pl.DataFrame], Precision]
) -> PaperTable:
    alpha, columns = result.options["alpha"], []
    sources = [
        (result.models, result.pairs, "model-labelled"),
        (result.corrected, result.corrected_pairs, "corrected by people"),
    ]
    for models, pairs, kind in sources:
        if models is None or pairs is None:
            continue
        for (task, judge), rows in models.group_by("task", "judge", maintain_order=True):
            name = metrics[task].capitalize() + ("" if judge is None else f" ({judge}, {kind})")
            own = pairs.filter(pl.col("judge").eq_missing(judge), task=task)
            columns.append(marked_column(name, rows, own, number(rows)))
    people = result.agreement.filter(labelled_by="people")
    alone = any(note.code == "sole-rater" for note in result.notes)
    raters = " but not of raters" if alone else " and raters" if people.height else ""
    opening = (
        f"Mean answers, with {interval_words(alpha)}, which cover the choice of topics{raters}."
    )
    return table_of(columns, opening, verdict_words(alpha, "tests"))


def _for_perplexity(rows: pl.DataFrame) -> Precision:
    return Precision(min(precision(rows).decimals, 2))


def _covering(rows: pl.DataFrame) -> str:
    if rows["runs"].gt(1).all():
        return ", which cover the choice of documents and of seeds"
    if rows["runs"].gt(1).any():
        return ", which cover the choice of documents, and of seeds where a model has several runs"
    return ", which cover the choice of documents but not refitting"
