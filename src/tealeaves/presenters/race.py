"""Which models are still in a race, and when the others left it."""

from collections.abc import Iterator

import polars as pl

from tealeaves.evals.race import RaceResult
from tealeaves.messages import plural
from tealeaves.presenters.columns import in_words
from tealeaves.presenters.paper.evals import of_race, race_failures
from tealeaves.presenters.ranking import MOST_MODELS, thinned
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Paragraph, Table, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import SHARES, Precision, unit_for
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter

_STATUS = (
    pl.when("keep_running")
    .then(pl.lit("keep running"))
    .when("could_be_first")
    .then(pl.lit("could be first"))
    .otherwise(pl.lit("beaten"))
)
_COLOURS = {
    "keep running": theme.BLUE,
    "could be first": theme.BLUE,
    "best": theme.BLUE,
    "beaten": theme.MUTED,
}


class RacePresenter(Presenter[RaceResult]):
    def __init__(self, result: RaceResult) -> None:
        super().__init__(result)
        status = _STATUS if result.best is None else _STATUS.replace("could be first", "best")
        self.models = result.models.with_columns(status=status)
        self.unit = unit_for(*result.out_of)

    def verdicts(self) -> Iterator[Verdict]:
        result, count = self.result, plural(self.models.height, "model")
        left = tuple(self.models.filter("could_be_first")["model"])
        rule = f"{'Lower' if result.criteria.lower_is_better else 'Higher'} is better."
        why = "as every other is clearly beaten"
        if failures := race_failures(result):
            why, rule = "but only if failed calls are the models' own fault", f"{failures} {rule}"
        if result.best is not None:
            text = f"Stop: {result.best} is the best of {count}, {why}."
            yield Verdict(f"{text} {rule}", "best", None, left)
        elif result.stop:
            text = (
                f"The race is over, and it is too close to call: of {count}, {in_words(left)} "
                "could be first."
            )
            yield Verdict(f"{text} {rule}", "not resolved", None, left)
        else:
            running = tuple(self.models.filter("keep_running")["model"])
            text = f"Keep running {len(running):,} of {count}: {in_words(running)}."
            yield Verdict(f"{text} {rule}", "keep going", None, running)

    def summary(self) -> Iterator[Block]:
        models, planned = self.models, self.result.planned
        yield from self.verdicts()
        asked, whole = int(models["questions"].clip(0, planned).sum()), planned * models.height
        text = (
            f"The models have answered {asked:,} of the {whole:,} questions of a full run "
            f"({asked / whole:.0%})."
        )
        if models["questions"].n_unique() > 1:
            text += (
                " Each score is over the questions that the model answered, but two models are "
                "compared only on those that they share."
            )
        yield Paragraph(text)
        spread = models.select((pl.col("mean").max() - pl.col("mean").min()) / 20).to_series()
        columns = [
            Column.text(models["model"]),
            Column.count(models["questions"]),
            Column("score", Precision.for_noise(spread, self.unit).scores(models["mean"])),
            Column.text(models["status"]),
        ]
        if models["failed"].sum():
            shares = Precision(1, SHARES).scores(models["failed"])
            columns.insert(3, Column("calls failed", shares))
        if models["beaten_by"].count():
            columns.append(Column.text(models["beaten_by"], "by", unknown=""))
        # What to keep running is the answer, so none of it is cut.
        yield Table(columns, max(15, int(models["keep_running"].sum())))

    def figures(self) -> Iterator[Figure]:
        rows = self.models.head(MOST_MODELS).select(
            "model", "questions", "mean", "status", "beaten_by"
        )
        rows = self.unit.scaled(rows, "mean")
        longest = max(self.result.planned, *rows["questions"])
        x = charts.quantity(
            "questions",
            "questions answered",
            axis={"orient": "top"},
            domain=[0, longest],
            nice=False,
        )
        colour = charts.colour(rows, "status", _COLOURS)
        bars = charts.marks(rows, {"type": "bar"}, x=x, y=charts.names("model"), **colour)
        caption = (
            "The questions that each model answered. The space beside a beaten model is what "
            "dropping it "
            f"saves.{thinned(self.models.height, MOST_MODELS, 'models, the last to go')}"
        )
        chart = charts.overlay(bars) | {"height": rows.height * charts.ROW}
        yield Figure("race", "When each model dropped out", caption, chart)

    def paper_table(self) -> PaperTable:
        return of_race(self.result)

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "A model is beaten once another is clearly better on the questions that both "
            "answered. The test allows for looking after every question, and for the number of "
            "rivals left, so that the best model is dropped with a chance of at most "
            f"{100 * self.result.criteria.alpha:g}%. A sample with no score counts as the worst "
            "score."
        )
