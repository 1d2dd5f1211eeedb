"""The design to run, and its neighbours."""

from collections.abc import Iterator

import polars as pl

from tealeaves.evals.plan import PlanResult
from tealeaves.messages import option, plural
from tealeaves.presenters import eval_figures, eval_pages
from tealeaves.presenters.columns import Row
from tealeaves.report.blocks import Block, Column, Heading, Outcome, Paragraph, Table, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision
from tealeaves.report.presenter import Presenter


class PlanPresenter(Presenter[PlanResult]):
    def __init__(self, result: PlanResult) -> None:
        super().__init__(result)
        grids = result.grid.partition_by("eval") if "eval" in result.grid else [result.grid]
        self.plans = list(zip(result.plans.rows(named=True), grids, strict=True))

    def verdicts(self) -> Iterator[Verdict]:
        yield from self._overall()
        yield from self._by_eval()

    def _overall(self) -> Iterator[Verdict]:
        if (suite := self.result.suite_plans) is not None:
            row = suite.row(0, named=True)
            outcome: Outcome = "not feasible" if row[row["solved_for"]] is None else "feasible"
            title = f"For the mean of {len(self.plans)} evals, in all"
            yield Verdict(_answer(row, _precision(suite)), outcome).led_by(title)

    def _by_eval(self) -> Iterator[Verdict]:
        for row, grid in self.plans:
            solved = row[row["solved_for"]] is not None
            text = _answer(row, _precision(grid))
            if self.result.labels is not None:
                for needed in self.result.labels.filter(eval=row["eval"]).rows(named=True):
                    text = f"{_labels(needed, _precision(grid))} By questions instead: {text}"
            verdict = Verdict(text, "feasible" if solved else "not feasible", row.get("eval"))
            yield verdict.led_by(row["eval"]) if len(self.plans) > 1 else verdict

    def summary(self) -> Iterator[Block]:
        result, alpha = self.result, self.result.options["alpha"]
        yield from self._overall()
        for place, verdict in enumerate(self._by_eval()):
            row, grid = self.plans[place]
            lines = [f"Planned from {result.basis}, for a two-sided test at {alpha:g}."]
            if row["floor"] is not None:
                lines.append(
                    f"With {plural(row['questions'], 'question')}, no number of samples detects "
                    f"less than {_precision(grid)(row['floor'])}."
                )
            if result.cheapest is not None:
                lines += _costs(row, result.cheapest.row(place, named=True))
            yield verdict
            yield Paragraph(" ".join(lines))
            if row["expected_questions"] is not None:
                yield Paragraph(_early_stopping(row))
            if result.levers is not None:
                yield from _levers(result.levers.filter(eval=row["eval"]), _precision(grid))
            yield Heading(f"Detectable difference at {_percent(grid['power'][0])} power")
            yield _grid(grid, _precision(grid))

    def figures(self) -> Iterator[Figure]:
        for row, grid in self.plans:
            figure = eval_figures.detectable(grid, row, "the plan")
            yield eval_pages.of_eval(figure, row["eval"]) if len(self.plans) > 1 else figure

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "With N questions and K samples of each, the variance of a gap is (data + prediction / "
            "K) / N, plus that of training runs. With J judgements of each sample, the judge's "
            "noise over J joins the prediction's. Samples shrink only the prediction part; what "
            f"remains sets the floor. The noise is taken from {self.result.basis}."
        )


def _precision(grid: pl.DataFrame) -> Precision:
    return Precision.for_noise(grid["difference"] / 2)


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
    goal = f"a difference of {number(row['difference'])} on the present questions"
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
        Column("detects", number.each(levers["difference"])),
    ]
    if "cost" in levers:
        columns.append(Column("cost", Precision(2).each(levers["cost"])))
    yield Heading("Another question, sample or judgement?")
    yield Table(columns)


def _answer(row: Row, number: Precision) -> str:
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


def _early_stopping(row: Row) -> str:
    cost = "" if row.get("expected_cost") is None else f" (a cost of {row['expected_cost']:,.2f})"
    return (
        f"Shuffled, and watched by compare with {option('planned', row['questions'])}, it stops "
        f"after {plural(row['expected_questions'], 'question')} on average{cost} if that is the "
        f"true difference, {row['expected_questions_if_double']:,} if it is twice that, and "
        f"{row['expected_questions_if_equal']:,} if there is none. That costs a few points of "
        "power."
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
    yield f"The cheapest design for this difference is {_design(cheapest)}, at a cost of {price}."


def _grid(grid: pl.DataFrame, number: Precision) -> Table:
    parts = grid.partition_by("samples")
    columns = [
        Column.count(parts[0]["questions"]),
        *(Column(f"K={part['samples'][0]:,}", number.each(part["difference"])) for part in parts),
    ]
    if grid["floor"].is_not_null().any():
        columns.append(Column("floor", number.each(parts[0]["floor"])))
    return Table(columns)
