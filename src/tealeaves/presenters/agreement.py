"""Measures against people: which agrees best, and which reach the human level."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tealeaves.messages import listed, plural
from tealeaves.presenters.columns import Row, interval_column
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table, Verdict
from tealeaves.report.charts import CHOICE, quantity
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import Precision, confidence, p_value
from tealeaves.report.presenter import Presenter
from tealeaves.studies.agreement import AgreementResult

_NUMBER = Precision(2)
_MOST_POINTS = 20_000


class AgreementPresenter(Presenter[AgreementResult]):
    def __init__(self, result: AgreementResult) -> None:
        super().__init__(result)
        self.alpha = result.options["alpha"]
        several = result.measures["corpus"].n_unique() > 1
        self.name = pl.format("{} on {}", "measure", "corpus") if several else pl.col("measure")
        # For each set of scores and level that has a figure, the measures from best to worst.
        self.rankings = [
            part.sort("spearman", descending=True, nulls_last=True, maintain_order=True)
            for part in result.measures.with_columns(name=self.name).partition_by("human", "level")
            if part["spearman"].count()
        ]

    def verdicts(self) -> list[Verdict]:
        found = [_verdict(measures, self.alpha) for measures in self.rankings]
        return found or [Verdict("No correlation could be measured.", "not measured")]

    def summary(self) -> Iterator[Block]:
        if not self.rankings:
            yield from self.verdicts()
        for measures in self.rankings:
            yield _verdict(measures, self.alpha)
            if text := " ".join(self._remarks(measures)):
                yield Paragraph(text)
        for measures in self.rankings:
            best = measures.row(0, named=True)
            yield Heading(f"Against {best['human']}, over {plural(best['points'], best['level'])}")
            columns = [Column.text(measures["name"], "measure")]
            columns += _correlations(measures, self.alpha)
            if rivals := self._against_best(best):
                keys = measures.select("measure", "corpus").rows()[1:]
                tests = ["", *(p_value(rivals.get(key)) for key in keys)]
                columns.append(Column("adjusted p, against the best", tests))
            yield Table(columns, 12)
        if (tasks := self.result.tasks.drop_nulls("spearman")).height:
            yield Heading("Sets of scores against each other")
            names = map(Column.text, tasks.select("a", "b", "level"))
            points = Column.count(tasks["points"])
            yield Table([*names, points, *_correlations(tasks, self.alpha)], 10)

    def figures(self) -> Iterator[Figure]:
        if self.rankings:
            yield self._measures()
        if by_topic := [measures for measures in self.rankings if measures["level"][0] == "topic"]:
            yield _points(self.result.topics.with_columns(name=self.name), by_topic)

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "Intervals use Fisher's transform, and cover the choice of topics or models. Two "
            "measures are compared by a jackknife over the same points, adjusted by Holm's method. "
            "The human level is the mean correlation between two random halves of the raters. Each "
            "half is noisier than all raters together, so it is a bar to clear and not the best "
            "possible."
        )

    def _halves(self, best: Row, *, agree: bool) -> pl.Series:
        """How two halves of the raters correlate, if they are (or are not) shown to agree."""
        own = self.result.humans.filter(human=best["human"], level=best["level"])
        return own.filter(raters_agree=agree)["split_half"]

    def _remarks(self, measures: pl.DataFrame) -> Iterator[str]:
        best = measures.row(0, named=True)
        for level in self._halves(best, agree=True).drop_nulls():
            reach = measures.filter("human_level")["name"].to_list()
            who = f"is reached by {listed(reach)}" if reach else "no measure here reaches"
            yield f"Two halves of the raters agree at {_NUMBER(level)}, which {who}."
        for level in self._halves(best, agree=False):
            yield (
                "The raters are not shown to agree with each other (two halves: "
                f"{_NUMBER(level)}), so there is no human level to reach."
            )
        if rivals := self._against_best(best):
            rows = measures.select("name", "measure", "corpus").rows()
            close = [name for name, *key in rows if rivals.get(tuple(key), 0) >= self.alpha]
            yield f"The lead is {f'not resolved from {listed(close)}' if close else 'resolved'}."

    def _against_best(self, best: Row) -> dict[tuple[Any, ...], float]:
        """The adjusted p of each measure and corpus that was tested against the best."""
        pairs = self.result.pairs.filter(human=best["human"], level=best["level"])
        pairs = pairs.filter(correlation="spearman").drop_nulls("p_adjusted")
        own = best["measure"], best["corpus"]
        sides = pairs.select("a", "a_corpus").rows(), pairs.select("b", "b_corpus").rows()
        tests = zip(*sides, pairs["p_adjusted"], strict=True)
        return {b if a == own else a: p for a, b, p in tests if own in (a, b)}

    def _measures(self) -> Figure:
        leaders = [measures.row(0, named=True) for measures in self.rankings]
        ends = {"ci_low": "spearman_low", "ci_high": "spearman_high"}
        rows = charts.choices(self.rankings)
        rows = rows.select(CHOICE, measure="name", Spearman="spearman", **ends)
        levels = (self._halves(best, agree=True).drop_nulls() for best in leaders)
        lines = charts.choices(level.to_frame("human level") for level in levels)
        chart = charts.intervals(rows, "measure", "Spearman")
        interval = f"{confidence(self.alpha)} interval"
        caption = f"Rank correlation with the mean score, and its {interval}."
        if lines.height:
            mark = {"type": "rule", "color": theme.ORANGE, "strokeDash": [4, 3], "strokeWidth": 2}
            place = {"field": "human level", "type": "quantitative", "title": "Spearman"}
            chart = charts.overlay(chart, charts.marks(lines, mark, x=place))
            caption += " The dashed line is how well two halves of the raters agree."
        picker = Picker("Against", [f"{best['human']}, by {best['level']}" for best in leaders])
        return Figure("measures", "Agreement of each measure", caption, chart, picker)


def _verdict(measures: pl.DataFrame, alpha: float) -> Verdict:
    best = measures.row(0, named=True)
    agrees, several = (best["spearman_low"] or 0) > 0, measures.height > 1
    if agrees:
        claim = "agrees best" if several else "agrees"
    else:
        claim = "is highest, but is not shown to agree" if several else "is not shown to agree"
    whom = f"{best['human']} by {best['level']}"
    interval = _NUMBER.interval(best["spearman_low"], best["spearman_high"])
    evidence = f"Spearman {_NUMBER(best['spearman'])} ({confidence(alpha)} interval {interval})"
    text = f"{best['name']} {claim} with {whom}: {evidence}."
    return Verdict(text, "agrees" if agrees else "not resolved", whom, (best["name"],))


def _correlations(rows: pl.DataFrame, alpha: float) -> Iterator[Column]:
    for method in ("spearman", "pearson"):
        yield Column(method.capitalize(), _NUMBER.each(rows[method]))
        yield interval_column(rows, _NUMBER, alpha, method)


def _points(topics: pl.DataFrame, ranked: list[pl.DataFrame]) -> Figure:
    # In turn from each set of scores, so that a cut falls on the weakest measures.
    choices = pl.concat(m.select("human", "name").with_row_index("place") for m in ranked)
    choices = choices.sort("place", maintain_order=True).with_row_index(CHOICE)
    rows = topics.join(choices, ["human", "name"], maintain_order="left")
    offered = max(1, _MOST_POINTS * choices.height // rows.height)
    rows = rows.filter(pl.col(CHOICE) < offered).select(
        CHOICE, "model", "topic", pl.col("words").list.join(" "), "score", "human_score"
    )
    by = "model" if 1 < rows["model"].n_unique() <= len(theme.SERIES) else None
    x = quantity("score", "the measure's score", padding=8, nice=False)
    y = quantity("human_score", "the raters' mean score", padding=8, nice=False)
    mark = {"type": "circle", "size": 40, "opacity": 0.7}
    dots = charts.marks(rows, mark, x=x, y=y, **charts.colour(rows, by))
    caption = "A dot is a topic. The measure overrates those at lower right."
    if offered < choices.height:
        caption += f" Offered: the best {offered}."
    names = [f"{name}, against {human}" for human, name in choices.select("human", "name").rows()]
    picker = Picker("Measure", names[:offered])
    return Figure("points", "Measure against people", caption, charts.overlay(dots), picker)
