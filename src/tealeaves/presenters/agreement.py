"""Measures against people: which agrees best, and which do as well as the raters."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from tealeaves.messages import plural
from tealeaves.presenters.columns import Row, in_words, interval_column
from tealeaves.presenters.pairs import PLAINLY, TOO_CLOSE
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table, Verdict
from tealeaves.report.charts import CHOICE, quantity
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import Precision, confidence, p_value
from tealeaves.report.presenter import Presenter
from tealeaves.studies.agreement import AgreementResult

_NUMBER = Precision(2)
_MOST_POINTS = 20_000
_WORSE, _BETTER, _UNTESTED = PLAINLY["worse"], PLAINLY["better"], "not compared"
_STANDINGS = {
    _WORSE: "It is clearly better than {}.",
    TOO_CLOSE: "Its lead over {} is too close to call.",
    _BETTER: "On the topics that both could score, it is clearly worse than {}.",
    _UNTESTED: "It was not compared with {}.",
}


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
                tests = [rivals.get(key) for key in measures.select("measure", "corpus").rows()[1:]]
                standings = ["", *(self._standing(test) for test in tests)]
                columns.append(Column("against the first", standings, numeric=False))
                p = ["", *(p_value(test["p_adjusted"] if test else None) for test in tests)]
                columns.append(Column("adjusted p", p))
            yield Table(columns, 12)
        if (tasks := self.result.tasks.drop_nulls("spearman")).height:
            yield Heading("How the sets of ratings agree with each other")
            names = map(Column.text, tasks.select(ratings="a", against="b", by="level"))
            points = Column.count(tasks["points"], "count")
            yield Table([*names, points, *_correlations(tasks, self.alpha)], 10)

    def figures(self) -> Iterator[Figure]:
        if self.rankings:
            yield self._measures()
        if by_topic := [measures for measures in self.rankings if measures["level"][0] == "topic"]:
            yield _points(self.result.topics.with_columns(name=self.name), by_topic)

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "Spearman's correlation is 1 if a measure ranks the topics just as the raters do, and "
            "0 if the two rankings are unrelated. Pearson's uses the scores themselves. Intervals "
            "(by Fisher's transform) cover which topics or models happened to be rated. Two "
            "measures are compared on the same topics or models, by a jackknife, with Holm's "
            "adjustment for the number of comparisons."
        )
        yield Paragraph(
            "To see how well the raters agree, they are put in two random halves, whose scores are "
            "correlated. Half of the raters are less reliable than all of them, so a very good "
            "measure can do better than that."
        )

    def _halves(self, best: Row, *, agree: bool) -> pl.Series:
        """How two halves of the raters correlate, if they are (or are not) shown to agree."""
        own = self.result.humans.filter(human=best["human"], level=best["level"])
        return own.filter(raters_agree=agree)["split_half"]

    def _remarks(self, measures: pl.DataFrame) -> Iterator[str]:
        best = measures.row(0, named=True)
        yield from self._lead(measures)
        for level in self._halves(best, agree=True).drop_nulls():
            reach = measures.filter("human_level")["name"].to_list()
            who = in_words(reach)
            if len(reach) == measures.height > 1:
                who = "every measure here"
            standing = f"is matched by {who}" if reach else "no measure here reaches"
            yield (
                f"One half of the raters agrees with the other at {_NUMBER(level)}, which "
                f"{standing}."
            )
        for level in self._halves(best, agree=False):
            yield (
                "The raters do not clearly agree with each other (one half with the other: "
                f"{_NUMBER(level)}), so they set no standard for a measure to match."
            )

    def _lead(self, measures: pl.DataFrame) -> Iterator[str]:
        """How the first measure stands against each of the others, tested or not."""
        best, groups = measures.row(0, named=True), defaultdict(list)
        rivals = self._against_best(best)
        for name, measure, corpus in measures.select("name", "measure", "corpus").rows()[1:]:
            groups[self._standing(rivals.get((measure, corpus)))].append(name)
        if set(groups) == {_WORSE} and len(groups[_WORSE]) > 1:
            yield "It is clearly better than every other measure."
            return
        for standing, sentence in _STANDINGS.items():
            if names := groups.get(standing):
                yield sentence.format(in_words(names))

    def _standing(self, test: Row | None) -> str:
        """A rival's, from the first measure's test against it."""
        if test is None:
            return _UNTESTED
        if test["p_adjusted"] >= self.alpha:
            return TOO_CLOSE
        # The test is on the topics that both scored, where the order can be the other way.
        return _WORSE if test["difference"] > 0 else _BETTER

    def _against_best(self, best: Row) -> dict[tuple[str, str | None], Row]:
        """The best's test against each measure and corpus, where there was one."""
        pairs = self.result.pairs.filter(human=best["human"], level=best["level"])
        pairs = pairs.filter(correlation="spearman").drop_nulls("p_adjusted")
        own, tests = (best["measure"], best["corpus"]), {}
        for pair in pairs.iter_rows(named=True):
            a, b = (pair["a"], pair["a_corpus"]), (pair["b"], pair["b_corpus"])
            if a == own:
                tests[b] = pair
            elif b == own:
                tests[a] = pair | {"difference": -pair["difference"]}
        return tests

    def _measures(self) -> Figure:
        leaders = [measures.row(0, named=True) for measures in self.rankings]
        ends = {"ci_low": "spearman_low", "ci_high": "spearman_high"}
        rows = charts.choices(self.rankings)
        rows = rows.select(CHOICE, measure="name", Spearman="spearman", **ends)
        levels = (self._halves(best, agree=True).drop_nulls() for best in leaders)
        lines = charts.choices(level.to_frame("human level") for level in levels)
        chart = charts.intervals(rows, "measure", "Spearman")
        interval = f"{confidence(self.alpha)} interval"
        caption = (
            f"How closely each measure follows the raters, with its {interval}: 1 is the same "
            "ranking, and 0 an unrelated one."
        )
        if lines.height:
            mark = {"type": "rule", "color": theme.ORANGE, "strokeDash": [4, 3], "strokeWidth": 2}
            place = {"field": "human level", "type": "quantitative", "title": "Spearman"}
            chart = charts.overlay(chart, charts.marks(lines, mark, x=place))
            caption += " The dashed line is how well one half of the raters agrees with the other."
        picker = Picker("Against", [f"{best['human']}, by {best['level']}" for best in leaders])
        return Figure("measures", "Agreement of each measure", caption, chart, picker)


def _verdict(measures: pl.DataFrame, alpha: float) -> Verdict:
    best = measures.row(0, named=True)
    name, agrees = best["name"], (best["spearman_low"] or 0) > 0
    whom = f"{best['human']} by {best['level']}"
    if measures.height == 1:
        claim = f"{'agrees' if agrees else 'does not clearly agree'} with {whom}"
    elif agrees:
        claim = f"has the highest agreement with {whom}"
    else:
        claim = f"comes first, but does not clearly agree with {whom}"
    interval = _NUMBER.interval(best["spearman_low"], best["spearman_high"])
    evidence = f"{_NUMBER(best['spearman'])} ({confidence(alpha)} interval {interval})"
    text = f"{name} {claim}: rank correlation {evidence}."
    return Verdict(text, "agrees" if agrees else "not resolved", whom, (name,))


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
        caption += f" The menu has the best {offered} measures."
    names = [f"{name}, against {human}" for human, name in choices.select("human", "name").rows()]
    picker = Picker("Measure", names[:offered])
    return Figure("points", "Measure against the raters", caption, charts.overlay(dots), picker)
