"""The design to run, and its neighbours."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.evals.plan import PlanResult
from tealeaves.messages import option, plural
from tealeaves.presenters import eval_figures, eval_pages, subjects
from tealeaves.presenters.columns import Row, gap_column
from tealeaves.report.blocks import (
    Block,
    Column,
    Heading,
    More,
    Paragraph,
    Part,
    Table,
    Verdict,
)
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, counts, unit_for
from tealeaves.report.presenter import Presenter


class PlanPresenter(Presenter[PlanResult]):
    def __init__(self, result: PlanResult) -> None:
        super().__init__(result)
        grids = result.grid.partition_by("eval") if "eval" in result.grid else [result.grid]
        self.plans = list(zip(result.plans.rows(named=True), grids, strict=True))
        names = (row.get("eval") for row, _ in self.plans)
        self.units = dict(zip(names, map(unit_for, result.out_of), strict=True))

    def verdicts(self) -> Iterator[Verdict]:
        yield from self._overall()
        yield from self._by_eval()

    def _number(self, row: Row, grid: pl.DataFrame) -> Precision:
        return Precision.for_noise(grid["difference"] / 2, self.units[row.get("eval")])

    def _overall(self) -> Iterator[Verdict]:
        if (suite := self.result.suite_plans) is not None:
            row = suite.row(0, named=True)
            title = f"For the mean of {len(self.plans)} evals, counting all their questions"
            unit = unit_for(*self.result.out_of)
            number = Precision.for_noise(suite["difference"] / 2, unit)
            yield self._verdict(row, number).led_by(title)

    def _by_eval(self) -> Iterator[Verdict]:
        for row, grid in self.plans:
            number = self._number(row, grid)
            verdict = replace(self._verdict(row, number), about=row.get("eval"))
            if self.result.labels is not None:
                for needed in self.result.labels.filter(eval=row["eval"]).rows(named=True):
                    text = f"{_labels(needed, number)} Or, with more questions: {verdict.text}"
                    verdict = replace(verdict, text=text)
            yield verdict.led_by(row["eval"]) if len(self.plans) > 1 else verdict

    def _verdict(self, row: Row, number: Precision) -> Verdict:
        text, wanted = _answer(row, number), self.result.options["power"]
        if row[row["solved_for"]] is None:
            return Verdict(text, "not feasible")
        if row["solved_for"] == "power" and row["power"] < wanted:
            return Verdict(
                f"{text} That is short of {_percent(wanted)}: add questions.", "not feasible"
            )
        return Verdict(text, "feasible")

    def summary(self) -> Iterator[Block]:
        yield from self._opening()
        if len(self.plans) == 1:
            yield from (*self._advice(0), *self._tables(0))
            return
        blocks: list[Block] = []
        for place, (row, _) in enumerate(self.plans):
            blocks += [Heading(row["eval"]), *self._advice(place), *self._tables(place)]
        yield More("each eval's other designs, limits and costs", blocks)

    def page(self) -> Iterator[Part]:
        yield from self._opening()
        names = [row.get("eval", "") for row, _ in self.plans]
        yield from eval_pages.by_eval(names, map(self._section, range(len(names))))

    def subject(self, figure: Figure) -> str:
        return subjects.of_evals(self.result, self.result.plans, figure)

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "With N questions and K samples of each, the variance of a gap is (data + prediction / "
            "K) / N, plus that of training runs. Data noise comes from which questions were "
            "picked, and prediction noise from models answering differently each time. With J "
            "judgements of each sample, the judge's variance over J joins the prediction's. "
            "Samples shrink only the prediction part; the rest sets the limit. The noise is taken "
            f"from {self.result.basis}."
        )

    def _opening(self) -> Iterator[Block]:
        """Under an overall answer, those of the evals are details."""
        if overall := list(self._overall()):
            yield from overall
            yield from (Paragraph(verdict.text) for verdict in self._by_eval())
        else:
            yield from self._by_eval()

    def _section(self, place: int) -> Iterator[Part]:
        row, grid = self.plans[place]
        yield from self._advice(place)
        yield eval_figures.detectable(grid, row, "the plan", self.units[row.get("eval")])
        yield from self._tables(place)

    def _advice(self, place: int) -> Iterator[Paragraph]:
        result, (row, grid) = self.result, self.plans[place]
        lines = (
            []
            if result.cheapest is None
            else [*_costs(row, result.cheapest.row(place, named=True))]
        )
        if row["floor"] is not None:
            lines.append(
                f"With {plural(row['questions'], 'question')}, no number of samples reliably "
                f"detects less than {self._number(row, grid).gap(row['floor'])}."
            )
        lines.append(
            f"Planned from {result.basis}, with a {100 * result.options['alpha']:g}% chance of "
            "finding a gap where there is none."
        )
        yield Paragraph(" ".join(lines))
        if row["expected_questions"] is not None:
            yield Paragraph(_early_stopping(row))

    def _tables(self, place: int) -> Iterator[Block]:
        row, grid = self.plans[place]
        number = self._number(row, grid)
        if self.result.levers is not None:
            yield from _levers(self.result.levers.filter(eval=row["eval"]), number)
        what = "gap, in points," if number.unit.is_percent else "gap"
        yield Heading(
            f"The smallest {what} detected {_percent(grid['power'][0])} of the time, by samples "
            "per question"
        )
        yield _grid(grid, number)


def _percent(power: float) -> str:
    return "over 99.9%" if power > 0.999 else f"{100 * power:.3g}%"


def _design(row: Row) -> str:
    text = f"{plural(row['questions'], 'question')} with {plural(row['samples'], 'sample')} each"
    return (
        f"{text} ({plural(row['judgements'], 'judgement')} a sample)"
        if row.get("judgements")
        else text
    )


def _labels(row: Row, number: Precision) -> str:
    if not row["difference"]:
        return f"To count the labels that it takes, give {option('difference')}."
    goal = f"a gap of {number.gap(row['difference'])} on the present questions"
    if row["labels"] is None:
        return f"Labelling every answer would not settle {goal}: add questions."
    if not row["more_labels"]:
        return f"The {plural(row['labelled'], 'label')} for each model are enough for {goal}."
    return (
        f"{plural(row['more_labels'], 'more label')} for each model ({row['labels']:,} in all, "
        f"drawn at random) would settle {goal}."
    )


def _levers(levers: pl.DataFrame, number: Precision) -> Iterator[Block]:
    if levers.is_empty():
        return
    columns = [
        Column.text(levers["doubled"], "twice the"),
        *map(Column.count, levers.select("questions", "samples", "judgements")),
        gap_column("detects", levers["difference"], number, signed=False),
    ]
    if "cost" in levers:
        columns.append(Column("cost", Precision(2).each(levers["cost"])))
    yield Heading("What to double: questions, samples or judgements")
    yield Table(columns)


def _answer(row: Row, number: Precision) -> str:
    solved = row["solved_for"]
    if row["difference"] is None:
        return f"{_design(row)} cannot reliably detect any gap: add questions."
    gap = (number if solved == "difference" else number.unit).gap(row["difference"])
    goal = f"a true gap of {gap}, {_percent(row['power'])} of the time"
    if row["questions"] is None:
        return f"No number of questions detects {goal}."
    if row["samples"] is not None:
        if solved in ("questions", "samples"):
            return f"Use {_design(row)} to detect {goal}."
        return f"{_design(row)} detect {goal}."
    questions = plural(row["questions"], "question")
    if row["floor"] is None:
        return (
            f"At one sample each, {questions} are too few to detect {goal}: add questions, since "
            "more samples may not help."
        )
    return f"No number of samples lets {questions} detect {goal}: add questions."


def _early_stopping(row: Row) -> str:
    cost = "" if row.get("expected_cost") is None else f" (a cost of {row['expected_cost']:,.2f})"
    return (
        "To stop early, run the questions in random order and give compare "
        f"{option('planned', row['questions'])} and {option('shuffled', True)}. On average that "
        f"takes {plural(row['expected_questions'], 'question')}{cost} if the true gap is as "
        f"planned, {row['expected_questions_if_double']:,} if it is twice that, and "
        f"{row['expected_questions_if_equal']:,} if there is none. It misses a real gap slightly "
        "more often."
    )


def _costs(row: Row, cheapest: Row) -> Iterator[str]:
    if cheapest["cost"] is None:
        return
    price = f"{cheapest['cost']:,.2f}"
    if all(row.get(n) == cheapest.get(n) for n in ("questions", "samples", "judgements")):
        yield f"This is the cheapest design, at a cost of {price}."
        return
    if row["cost"] is not None:
        yield f"It costs {row['cost']:,.2f}."
    yield f"The cheapest design for this gap is {_design(cheapest)}, at a cost of {price}."


def _grid(grid: pl.DataFrame, number: Precision) -> Table:
    parts = grid.partition_by("samples")
    first, *others = (part["samples"][0] for part in parts)
    headers = [plural(first, "sample"), *counts(others)]
    columns = [
        Column.count(parts[0]["questions"]),
        *(
            Column(header, number.each(part["difference"]))
            for header, part in zip(headers, parts, strict=True)
        ),
    ]
    if grid["floor"].is_not_null().any():
        columns.append(Column("unlimited", number.each(parts[0]["floor"])))
    return Table(columns)
