"""The design to run, and its neighbours."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tealeaves.evals.plan import PlanResult
from tealeaves.messages import plural
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table, Verdict
from tealeaves.report.numbers import Precision, counts


def summary(result: PlanResult) -> Iterator[Block]:
    grids = result.grid.partition_by("eval") if "eval" in result.grid else [result.grid]
    for place, (row, grid) in enumerate(
        zip(result.plans.iter_rows(named=True), grids, strict=True)
    ):
        number = Precision.for_noise(grid["difference"] / 2)
        yield Verdict((f"{row['eval']}: " if len(grids) > 1 else "") + _answer(row, number))
        lines = [f"Planned from {result.basis}, for a two-sided test at {result.alpha:g}."]
        if row["floor"] is not None:
            lines.append(
                f"With {plural(row['questions'], 'question')}, no number of samples detects less "
                f"than {number(row['floor'])}."
            )
        if result.cheapest is not None:
            lines += _costs(row, result.cheapest.row(place, named=True))
        yield Paragraph(" ".join(lines))
        yield Heading(f"Detectable difference at {_percent(grid['power'][0])} power")
        yield _grid(grid, number)


def _percent(power: float) -> str:
    return "over 99.9%" if power > 0.999 else f"{100 * power:.3g}%"


def _design(row: dict[str, Any]) -> str:
    return f"{plural(row['questions'], 'question')} with {plural(row['samples'], 'sample')} each"


def _answer(row: dict[str, Any], number: Precision) -> str:
    solved = row["solved_for"]
    if row["difference"] is None:
        return f"{_design(row)} detect no difference, however large: add questions."
    difference = number(row["difference"]) if solved == "difference" else f"{row['difference']:g}"
    goal = f"a difference of {difference} with {_percent(row['power'])} power"
    if row["questions"] is None:
        return f"No number of questions detects {goal}."
    if row["samples"] is not None:
        if solved in ("questions", "samples"):
            return f"Use {_design(row)} to detect {goal}."
        return f"{_design(row)} detect {goal}."
    questions = plural(row["questions"], "question")
    if row["floor"] is None:
        return f"At one sample each, {questions} do not detect {goal}; more may not help."
    return f"No number of samples lets {questions} detect {goal}: add questions."


def _costs(row: dict[str, Any], cheapest: dict[str, Any]) -> Iterator[str]:
    if cheapest["cost"] is None:
        return
    price = f"{cheapest['cost']:,.2f}"
    if (row["questions"], row["samples"]) == (cheapest["questions"], cheapest["samples"]):
        yield f"This is the cheapest design, at a cost of {price}."
        return
    if row["cost"] is not None:
        yield f"It costs {row['cost']:,.2f}."
    yield f"The cheapest design for this difference is {_design(cheapest)}, at a cost of {price}."


def _grid(grid: pl.DataFrame, number: Precision) -> Table:
    parts = grid.partition_by("samples")
    columns = [
        Column("questions", counts(parts[0]["questions"])),
        *(Column(f"K={part['samples'][0]:,}", number.each(part["difference"])) for part in parts),
    ]
    if grid["floor"].is_not_null().any():
        columns.append(Column("floor", number.each(parts[0]["floor"])))
    return Table(columns)
