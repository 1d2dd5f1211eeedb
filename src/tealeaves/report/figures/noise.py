"""The page of a leaderboard and its noise."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tealeaves.evals.noise import NoiseResult
from tealeaves.report import charts
from tealeaves.report.blocks import Heading, More, Paragraph
from tealeaves.report.figure import Figure
from tealeaves.report.figures import closeups, sections
from tealeaves.report.figures.ranking import Ranking
from tealeaves.report.html import Part
from tealeaves.report.numbers import Precision
from tealeaves.report.views import noise as words
from tealeaves.report.views.leaderboard import leaderboard

_MOST_OVERVIEW = 150


def page(result: NoiseResult) -> Iterator[Part]:
    evals = result.evals
    suite: list[Part] = []
    if evals.height > 1:
        yield from sections.opening(words.summary(result))
        yield Heading("The evals side by side")
        yield words.overview(result)
        yield Paragraph(
            "Noise is between close models at one sample. The gap is the smallest detectable as "
            "run. Signal/noise is how far models spread, in units of that noise."
        )
        yield from _overview(evals)
    if result.suite_models is not None and result.suite_pairs is not None:
        suite.append(
            Paragraph(
                f"The mean over the evals, all {result.criteria.weights} counting equally. "
                "Choose an eval above for its own ranking, its noise and its questions."
            )
        )
        suite += _ranking(result, result.suite_models, result.suite_pairs)
    own = (_one_eval(result, row) for row in evals.iter_rows(named=True))
    yield from sections.by_eval(evals["eval"].to_list(), own, suite)


def method(result: NoiseResult) -> Iterator[Part]:
    weights = [f"weights:{result.criteria.weights}"] * (result.suite_models is not None)
    return sections.paired_method("noise", result.criteria, result.criteria.average, *weights)


def _overview(evals: pl.DataFrame) -> Iterator[Figure]:
    rows = closeups.noise_parts(evals.head(_MOST_OVERVIEW), "eval")
    if rows.is_empty():
        return
    order = [name for name in closeups.NOISES if name in rows["noise"]]
    bars = charts.marks(
        rows,
        {"type": "bar"},
        x=charts.quantity("se", "noise between close models", zero=True),
        y=charts.names("eval"),
        yOffset={"field": "noise", "sort": order},
        **charts.colour(rows, "noise", closeups.NOISES),
    )
    caption = (
        "Where prediction noise leads, draw more samples; where data noise leads, add questions."
        + f" Shown: the first {_MOST_OVERVIEW} evals." * (evals.height > _MOST_OVERVIEW)
    )
    height = rows["eval"].n_unique() * (12 + 11 * len(order))
    yield Figure("overview", "Noise and its split", caption, bars | {"height": height})


def _ranking(result: NoiseResult, models: pl.DataFrame, pairs: pl.DataFrame) -> Iterator[Part]:
    alpha, lower = result.criteria.alpha, result.criteria.lower_is_better
    axis = "score" if result.criteria.average == "mean" else result.criteria.average
    most = sections.models_to_draw(result.evals.height)
    board, *rest = Ranking(models, pairs, alpha, lower, axis=axis, most=most).figures()
    yield board
    yield More("the leaderboard as a table", [leaderboard(models, alpha, 20)])
    yield from rest


def _one_eval(result: NoiseResult, row: dict[str, Any]) -> Iterator[Part]:
    name, most = row["eval"], sections.models_to_draw(result.evals.height)
    models, details = result.models.filter(eval=name), result.details[name]
    yield from words.about(row, models)
    yield Paragraph(f"{words.size(result, row)}.")
    yield from _ranking(result, models, result.pairs.filter(eval=name))
    yield from closeups.noise_by_accuracy(details, most)
    if details.detectable is not None:
        as_run = {"questions": row["questions"], "difference": row["detectable_gap"]}
        yield closeups.detectable(details.detectable, as_run, "this eval as run")
    yield closeups.heat_map(details, models["model"], most)
    yield from closeups.pass_rates(details, models["model"])
    yield from closeups.pass_at_k(details, models["model"], most)
    if result.averaging_effects is not None:
        number = Precision.for_noise(models["se"])
        yield from words.averaging(result.averaging_effects.filter(eval=name), number)
    yield from words.diagnosis(details.questions, row, "Suspect questions")
    if "likely mislabelled" in details.questions["diagnosis"]:
        yield Paragraph("Likely mislabelled: weak models beat strong ones, so read the answer key.")
