"""Results on each slice of the questions."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tealeaves.messages import plural
from tealeaves.presenters.columns import interval_column, rank_column, score_name
from tealeaves.presenters.pairs import MANY_GAPS, gap_chart
from tealeaves.presenters.ranking import MOST_MODELS, leader
from tealeaves.report import charts
from tealeaves.report.blocks import Block, Column, Heading, More, Table, Verdict
from tealeaves.report.charts import CHOICE
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import Precision, Unit, confidence

_MOST_ROWS = 5000


def slice_leaders(slices: pl.DataFrame) -> Iterator[Verdict]:
    for models in slices.partition_by("slice"):
        yield leader(models, models["slice"][0]).led_by(models["slice"][0])


def slice_rankings(slices: pl.DataFrame, by: str, alpha: float, unit: Unit) -> Iterator[Block]:
    def table(rows: pl.DataFrame) -> Table:
        number = Precision.for_noise(rows["se"], unit)
        columns = [Column.text(rows["slice"], by), Column.count(rows["questions"])]
        columns += [
            Column.text(rows["model"]),
            Column(score_name(rows), number.scores(rows["mean"])),
        ]
        return Table([*columns, interval_column(rows, number, alpha), rank_column(rows)], 20)

    count = plural(slices["slice"].n_unique(), "slice")
    if slices.height <= 20:
        yield Heading(f"By {by} ({count})")
        yield table(slices)
        return
    yield Heading(f"The top scorer by {by} ({count})")
    yield table(slices.unique("slice", keep="first", maintain_order=True))
    yield More("every model on every slice", [table(slices)])


def slice_scores(
    slices: pl.DataFrame, ranked: pl.Series, by: str, alpha: float, unit: Unit
) -> Figure:
    rows, picker, rest = _by_model(slices, "model", ranked, "Model")
    rows = rows.select(CHOICE, "slice", "questions", "mean", "ci_low", "ci_high").with_columns(
        rank=pl.Series(rank_column(rows).cells)
    )
    caption = (
        f"The score on each slice, with its {confidence(alpha)} interval. On the right are the "
        f"ranks that the model could hold there, allowing for the number of slices.{rest}"
    )
    rows, title = (
        unit.scaled(rows, "mean", "ci_low", "ci_high"),
        unit.score_title(score_name(slices)),
    )
    chart = charts.intervals(rows, "slice", "mean", title=title, note="rank")
    return Figure("slices", f"Scores by {by}", caption, chart, picker)


def slice_gaps(slices: pl.DataFrame, by: str, alpha: float, unit: Unit) -> Figure:
    rows, picker, rest = _by_model(
        slices, "a", slices["a"].unique(maintain_order=True), "Candidate"
    )
    rows = rows.select(CHOICE, "slice", "questions", "difference", "ci_low", "ci_high", "verdict")
    caption = (
        f"The candidate minus {slices['b'][0]}, with its {confidence(alpha)} interval. "
        f"{MANY_GAPS}{rest}"
    )
    chart = gap_chart(rows, "slice", "candidate minus baseline", unit)
    return Figure("slices", f"The difference by {by}", caption, chart, picker)


def _by_model(
    slices: pl.DataFrame, column: str, models: pl.Series, label: str
) -> tuple[pl.DataFrame, Picker | None, str]:
    """The rows to draw, with a picker of their models, and what the caption says of the rest."""
    sizes = slices.group_by("slice", maintain_order=True).agg(pl.max("questions"))
    largest = sizes.sort("questions", descending=True, maintain_order=True).head(MOST_MODELS)
    offered = models.head(max(_MOST_ROWS // largest.height, 1))
    rows = slices.filter(
        pl.col("slice").is_in(largest["slice"].implode()), pl.col(column).is_in(offered.implode())
    )
    choice = pl.col(column).replace_strict(offered, np.arange(len(offered))).alias(CHOICE)
    rest = f" Shown: the {MOST_MODELS} largest slices." if sizes.height > MOST_MODELS else ""
    rest += f" Offered: the first {len(offered)} models." if len(offered) < len(models) else ""
    return (
        rows.with_columns(choice),
        Picker(label, offered.to_list()) if len(offered) > 1 else None,
        rest,
    )
