"""The page of a candidate against a baseline."""

from collections.abc import Iterator

import polars as pl

from tealeaves.evals.compare import CompareResult
from tealeaves.evals.details import Details
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Paragraph, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.figures import closeups, sections
from tealeaves.report.figures.ranking import gaps
from tealeaves.report.html import Part
from tealeaves.report.numbers import confidence
from tealeaves.report.views.compare import summary


def page(result: CompareResult) -> Iterator[Part]:
    blocks = list(summary(result))
    yield from (block for block in blocks if isinstance(block, Verdict | Paragraph))
    yield from _figures(result)
    yield from (block for block in blocks if not isinstance(block, Verdict | Paragraph))


def _figures(result: CompareResult) -> Iterator[Figure]:
    if result.overall["difference"] is None:
        return
    yield _difference(result)
    if result.moved.height and result.suite_pairs is None:
        yield _changes(result, *result.details.values())
    if result.suite_pairs is None and result.verdict == "not resolved":
        (details,) = result.details.values()
        as_run = {**result.overall, "difference": result.next_steps["detectable"][0]}
        if details.detectable is not None:
            yield closeups.detectable(details.detectable, as_run, "this comparison as run")


def method(result: CompareResult) -> Iterator[Part]:
    more = [] if result.margin is None else [f"margin:{result.margin:g}"]
    more += [f"weights:{result.criteria.weights}"] * (result.suite_pairs is not None)
    return sections.paired_method("compare", result.criteria, result.criteria.average, *more)


def _difference(result: CompareResult) -> Figure:
    columns, row = ("eval", "difference", "ci_low", "ci_high", "verdict"), result.overall
    rows = result.pairs.select(columns)
    if result.suite_pairs is not None:
        overall = result.suite_pairs.with_columns(eval=pl.lit("All evals together"))
        rows = pl.concat([overall.select(columns), rows], how="vertical_relaxed")
    chart = gaps(rows, "eval", "candidate minus baseline")
    caption = f"{row['a']} minus {row['b']}, with the paired {confidence(result.criteria.alpha)} "
    caption += "interval." + " Lower is better." * result.criteria.lower_is_better
    if result.margin is not None:
        edges = (charts.rule(x=side * result.margin, dashed=True) for side in (-1, 1))
        chart = charts.overlay(chart, *edges)
        caption += " Between the dashed lines, a difference is too small to matter."
    chart["height"] = max(chart["height"], 56)
    return Figure("difference", "The difference", caption, chart)


def _changes(result: CompareResult, details: Details) -> Figure:
    gained = (pl.col("change") > 0) != result.criteria.lower_is_better
    side = pl.when(gained).then(pl.lit("candidate better")).otherwise(pl.lit("baseline better"))
    rows = details.changes.with_columns(side=side)
    colours = {"baseline better": theme.ORANGE, "candidate better": theme.BLUE}
    bars = charts.marks(
        rows.rename({"low": "_low", "high": "_high"}),
        {"type": "rect", "stroke": theme.PAPER},
        x=charts.quantity("_low", "change in a question's score") | {"axis": {"grid": False}},
        x2={"field": "_high"},
        y=charts.quantity("questions", zero=True) | {"axis": {"tickMinStep": 1}},
        y2={"datum": 0},
        **charts.colour(rows, "side", colours),
    )
    still = result.overall["questions"] - result.moved.height
    caption = (
        "Noise moves questions both ways; a real difference makes one side heavier. "
        f"Questions that did not change: {still:,}."
    )
    chart = charts.overlay(bars, charts.rule(x=0)) | {"height": 200}
    return Figure("changes", "How the questions moved", caption, chart)
