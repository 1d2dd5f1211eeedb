"""A judge beside the people whose labels corrected it."""

from collections.abc import Iterator

import polars as pl

from tealeaves.presenters.columns import gap_column, interval_column
from tealeaves.report import charts
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, Unit, confidence

_MOST_DRAWN = 60


def judges_own(judge: pl.DataFrame, number: Precision) -> Precision:
    """For the judge's scores. A bias is known only where they are on the people's scale."""
    return (
        number
        if judge["bias"].count() == judge.height or not number.unit.is_percent
        else Precision(2)
    )


def against_people(judge: pl.DataFrame | None, number: Precision, alpha: float) -> Iterator[Block]:
    if judge is None:
        return
    names = ["eval"] if "eval" in judge and judge["eval"].n_unique() > 1 else []
    columns = [
        *map(Column.text, judge.select(*names, "model")),
        Column.count(judge["labels"]),
        Column("by people", number.scores(judge["mean"])),
        Column("by the judge", judges_own(judge, number).scores(judge["judge_mean"])),
    ]
    if judge["bias"].count():
        columns.append(gap_column("bias", judge["bias"], number))
        columns.append(interval_column(judge, number, alpha, "bias", signed=True))
    if judge["agreement"].count():
        shares = ["" if share is None else f"{share:.0%}" for share in judge["agreement"]]
        columns.append(Column("agreement", shares))
    yield Heading("The judge against people")
    yield Table([*columns, Column("correlation", Precision(2).each(judge["correlation"]))], 20)


def bias_figure(judge: pl.DataFrame | None, alpha: float, unit: Unit) -> Iterator[Figure]:
    if judge is None or not judge["bias"].count():
        return
    several = "eval" in judge and judge["eval"].n_unique() > 1
    name = pl.format("{} on {}", "model", "eval") if several else pl.col("model")
    rows = judge.drop_nulls("bias").sort("bias", descending=True).head(_MOST_DRAWN)
    rows = rows.select(model=name, bias="bias", ci_low="bias_low", ci_high="bias_high")
    rows = unit.scaled(rows, "bias", "ci_low", "ci_high")
    chart = charts.intervals(
        rows, "model", "bias", title=unit.gap_title("the judge's score minus people's")
    )
    caption = (
        f"How much higher the judge scores each model than people do, with its {confidence(alpha)} "
        "interval. Only a bias that differs between models distorts their gaps."
    )
    yield Figure("judge-bias", "The judge's bias", caption, charts.overlay(chart, charts.rule(x=0)))


def correction_method(judge: pl.DataFrame | None) -> Iterator[Paragraph]:
    if judge is not None:
        yield Paragraph(
            "Scores estimate what people would have given. For each model, people's labels are "
            "predicted from the judge's scores; the estimate is the mean prediction on all answers "
            "plus the mean error on the labelled ones (Angelopoulos, Duchi and Zrnic, “PPI++”, "
            "arXiv 2311.01453). Where labels follow the judge's scores, they are weighted by them."
        )
