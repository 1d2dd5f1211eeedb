"""Topic models' coherence: who leads, and whether that is real."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import polars as pl

from tealeaves.estimates import NOT_COMPARABLE
from tealeaves.messages import for_caller, listed, option, plural
from tealeaves.presenters.columns import Row, precision, rank_column
from tealeaves.presenters.pairs import (
    MANY_GAPS,
    Contest,
    gap_chart,
    leader_first,
    pair_table,
    place,
)
from tealeaves.presenters.paper.topics import of_coherence
from tealeaves.presenters.ranking import MOST_MODELS, Ranking
from tealeaves.presenters.topic_rows import STABILITY
from tealeaves.presenters.weak_topics import WeakTopics
from tealeaves.report import blocks, charts
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Part, Table, Verdict
from tealeaves.report.charts import CHOICE, Chart
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import Precision, confidence
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter
from tealeaves.stats.power import POWER
from tealeaves.topics.coherence import CoherenceResult
from tealeaves.topics.diagnosis import RELATED

_MOST_PAIRS = 15
_LONGEST_NAME = 20
# A leader with at most this share of its rival's topics is checked against the rival's best.
_FEWER = 0.8
_TWO_LINES: Chart = {
    "labelExpr": "split(replace(datum.label, ' − ', '|||− '), '|||')",
    "labelOffset": -6,
}


class CoherencePresenter(Presenter[CoherenceResult]):
    def __init__(self, result: CoherenceResult) -> None:
        super().__init__(result)
        self.alpha, self.measure = result.options["alpha"], result.models["measure"][0]
        # The first measure leads, averaged over top-N where there are several.
        top = result.models.filter(measure=self.measure)["top"][-1]
        self.leading = (pl.col("measure") == self.measure) & pl.col("top").eq_missing(top)
        is_scored = pl.col("scored_share") > 0
        models = result.models.filter(self.leading)
        self.ranked = models.sort(is_scored, "score", descending=True, maintain_order=True)
        self.best, self.number = self.ranked.row(0, named=True), precision(models)
        self.pairs = result.pairs.filter(self.leading).drop_nulls("difference")
        scored = self.ranked.filter(is_scored)
        self.contest = Contest(self.measure, scored, self.pairs, self.number, self.alpha)
        self.topics = WeakTopics(result, self.measure, self.leading, self.number.decimals)

    def verdicts(self) -> Iterator[Verdict]:
        if self.contest.models.is_empty():
            text = f"No topic could be scored by {self.measure}; the notes say why."
            yield Verdict(text, "not measured", self.measure)
            return
        verdict, absent = self.contest.verdict(), self.best["missing_share"]
        cautions = []
        if verdict.outcome in ("better", "not resolved") and (dissent := self._dissent()):
            cautions.append(
                f"The measures disagree: {verdict.models[1]} is clearly better by {dissent}."
            )
        if verdict.outcome == "better":
            cautions += self._fewer_topics()
        if absent >= 0.1 and verdict.outcome not in ("tied", NOT_COMPARABLE):
            cautions.append(
                f"But {absent:.0%} of {self.best['model']}'s words are absent, "
                "and such words get a fixed score."
            )
        elif self.measure == "smooth_npmi" and self.best["score"] < RELATED:
            cautions.append(
                f"But {self.best['model']}'s words hardly go together in this corpus: unrelated "
                "words score about 0, and a model fitted to random text a little more."
            )
        yield replace(verdict, text=" ".join([verdict.text, *cautions]))

    def _fewer_topics(self) -> Iterator[str]:
        """A mean favours a model that stops at the easiest themes."""
        first, second = self.ranked.head(2).rows(named=True)
        few, many = (round(model["topics"] / model["runs"]) for model in (first, second))
        if self.measure == "diversity" or few > _FEWER * many:
            return
        topics = self.result.topics.filter(self.leading, model=second["model"]).drop_nulls("score")
        best = topics.group_by("run").agg(pl.col("score").top_k(few).mean())["score"].to_numpy()
        if best.mean() >= first["score"] - (first["se"] or 0):
            yield (
                f"But {first['model']} has {plural(few, 'topic')} and {second['model']} has "
                f"{many}, whose best {few} score about as high or higher."
            )

    def _dissent(self) -> str:
        """The other measures by which the runner-up is resolved as the better."""
        first, second = self.ranked["model"][:2]
        pairs = self._by_measure(leader_first(self.result.pairs, self.ranked))
        against = pairs.filter(pl.col("measure") != "diversity", a=first, b=second, verdict="worse")
        return listed(against["name"])

    def _unfair_pairs(self) -> Iterator[Paragraph]:
        """Those that the verdict has not spoken of, the best models' first."""
        pairs = leader_first(self.result.pairs.filter(self.leading), self.ranked)
        pairs = pairs.sort(place("a", self.ranked), place("b", self.ranked))
        unfair = pairs.slice(int(self.contest.models.height > 1)).filter(verdict=NOT_COMPARABLE)
        if unfair.height and self.contest.models.height:
            a, b, reason = unfair.select("a", "b", "reason").row(0)
            text = f"{a} and {b} are not comparable. {reason}"
            if more := unfair.height - 1:
                where = for_caller(shell="--json", python="result.pairs")
                text += f" Nor can {plural(more, 'more pair')} be compared; {where} says why."
            yield Paragraph(text)

    def summary(self) -> Iterator[Block]:
        yield from self._opening()
        yield from self._scores()
        if self.contest.models.height > 2:
            yield from self._pairs()
        yield from self.topics.summary()
        others = f" ({for_caller(shell='--json', python='result.signatures')} has the others)"
        several = self.result.models.height > self.ranked.height
        yield Heading(f"Signature, to quote with the score{others if several else ''}")
        # One unbroken word, so that it is never cut or wrapped, and can be copied.
        yield Paragraph(self.best["signature"])

    def figures(self) -> Iterator[Figure]:
        names = self._measures["name"].to_list()
        picker = Picker("Measure", names) if len(names) > 1 else None
        if self.ranked["score"].count() > 1:
            yield self._models(picker)
        # Two long names do not fit in one label.
        long_names = max(map(len, self.ranked["model"])) > _LONGEST_NAME
        if self.pairs.height > _MOST_PAIRS or (self.pairs.height and long_names):
            ranking = Ranking(
                self.contest.models, self.pairs, self.alpha, score="score", axis=names[0]
            )
            yield from ranking.comparisons()
        elif self.pairs.height:
            yield self._differences(picker)

    def page(self) -> list[Part]:
        tables = [*self._scores(), *self._pairs(), *self._reasons()]
        topics = self.topics.page(self._by_measure(self.result.topics))
        return [*self._opening(), *self.figures(), *tables, *topics]

    def paper_table(self) -> PaperTable:
        return of_coherence(self.result)

    def subject(self, figure: Figure) -> str:
        has_own = figure.picker and figure.picker.label != "Baseline"
        return "" if has_own else f"Measure: {self.measure}."

    def method(self) -> Iterator[Paragraph]:
        if self.result.documents:
            yield Paragraph(
                "Coherence is how often a topic's top words occur near each other in the corpus. "
                "Its error bars show how far it would move with other documents of the same kind "
                "(a jackknife over blocks of them) and, where a model has several runs, with "
                "another seed. A model is clearly better if the gap's p, adjusted for the number "
                f"of pairs by Holm's method, is below {self.alpha:g}. A topic's kind comes from a "
                "rule of thumb: use it to choose what to read."
            )
        if self.result.stability.height:
            yield STABILITY
        yield Paragraph(
            "A signature records the settings and corpus behind a score. Compare scores only if "
            "their signatures are equal."
        )

    def _opening(self) -> Iterator[Block]:
        (verdict,), best, number = self.verdicts(), self.best, self.number
        yield verdict
        if verdict.outcome in ("better", "not resolved"):
            yield Paragraph(_scope(self.contest.top_pair, number))
        elif verdict.outcome == "one model" and best["se_run"] is not None:
            yield Paragraph(_which_noise_leads(best, number))
        elif verdict.outcome == "one model" and best["se"] is not None:
            yield Paragraph(
                "The interval allows for other documents in the corpus, but not for another seed."
            )
        yield from self._unfair_pairs()
        if best.get("chance") is not None:
            beaten = self.result.topics.filter(self.leading, model=best["model"], beats_chance=1)
            yield Paragraph(
                f"{beaten.height:,} of {best['model']}'s {plural(best['topics'], 'topic')} score "
                "above every set of random words drawn for them. Random words that are about as "
                f"common score {number(best['chance'])} ± {number(best['chance_sd'])}."
            )
        elif self.ranked.height == 1 and self.result.documents and "chance" not in best:
            advice = f"{option('chance', True)} shows what random words would score."
            yield Paragraph(f"Is that good? {advice}")

    def _scores(self) -> Iterator[Block]:
        result = self.result
        size = f"{plural(result.documents, 'document')}, {plural(result.tokens, 'token')}"
        yield Heading(
            f"Scores ± standard error (higher is better), on {size}"
            if result.documents
            else "Scores (higher is better)"
        )
        yield _score_table(result.models, self.ranked)
        if (repeated := self.ranked.drop_nulls("stability")).height:
            shares = [f"{share:.0%}" for share in repeated["stable_share"]]
            stability = Column("stability", Precision(2).each(repeated["stability"]))
            yield Heading("Stability across runs")
            yield Table(
                [
                    Column.text(repeated["model"]),
                    stability,
                    Column("topics that come back", shares),
                ],
                20,
            )

    def _pairs(self) -> Iterator[Block]:
        if self.pairs["se"].count():
            yield Heading(f"Pairs by {self.measure}, closest first")
            yield pair_table(leader_first(self.pairs, self.ranked), self.number, self.alpha)

    def _reasons(self) -> Iterator[Block]:
        pairs = self.result.pairs.filter(self.leading, verdict=NOT_COMPARABLE)
        if pairs.height > 1:
            rows = pairs.select(model="a", against="b", reason="reason")
            yield blocks.More("why pairs are not comparable", [Table(list(map(Column.text, rows)))])

    @cached_property
    def _measures(self) -> pl.DataFrame:
        """Each measure at each top-N, the one that leads the verdict first."""
        both = pl.concat([self.ranked, self.result.models])
        found = both.select("measure", "top").unique(maintain_order=True).with_row_index(CHOICE)
        return found.with_columns(name=_measure_name(found))

    def _by_measure(self, rows: pl.DataFrame) -> pl.DataFrame:
        keys = ["measure", "top"]
        return rows.join(self._measures, keys, nulls_equal=True, maintain_order="left")

    def _models(self, picker: Picker | None) -> Figure:
        rows = self.ranked.select("model").head(MOST_MODELS)
        rows = self._by_measure(rows.join(self.result.models, "model", maintain_order="left"))
        rows = rows.select(CHOICE, "model", "score", "ci_low", "ci_high").drop_nulls("score")
        caption = (
            "Higher is better. Each dot is the mean over a model's topics, and its line the "
            f"{confidence(self.alpha)} interval, where one can be measured. One model can be "
            "clearly better even where the lines overlap."
        )
        if self.ranked.height > MOST_MODELS:
            caption += f" Shown: the best {MOST_MODELS}."
        chart = charts.intervals(rows, "model", "score", title="" if picker else self.measure)
        return Figure("models", "Models", caption, chart, picker)

    def _differences(self, picker: Picker | None) -> Figure:
        pairs = leader_first(self.result.pairs.drop_nulls("difference"), self.ranked)
        pairs = self._by_measure(pairs).sort(place("a", self.ranked), place("b", self.ranked))
        name = pl.format("{} − {}", "a", "b").alias("pair")
        rows = pairs.select(CHOICE, name, "difference", "ci_low", "ci_high", "verdict")
        caption = (
            f"The first model minus the second, with a {confidence(self.alpha)} interval. Right of "
            "zero, the first scores higher."
        )
        if self.ranked.height > 2:
            caption += f" {MANY_GAPS}"
        chart = gap_chart(rows, "pair", "difference")
        chart["height"] = 36 * pairs.height // self._measures.height
        for layer in chart["layer"]:
            if "y" in layer["encoding"]:
                layer["encoding"]["y"] = charts.names("pair", **_TWO_LINES)
        return Figure("differences", "Differences between models", caption, chart, picker)


def _measure_name(rows: pl.DataFrame) -> pl.Expr:
    at_top = pl.format("{}@{}", "measure", pl.col("top").cast(pl.String).fill_null("mean"))
    return at_top if rows["top"].n_unique() > 1 else pl.col("measure")


def _scope(pair: Row, number: Precision) -> str:
    if pair["about"] == "topic lists":
        return (
            "This holds for these topics only. Another seed gives other topics, so to compare "
            "the methods, give several runs of each."
        )
    text, runs = "This holds for the methods, since each has several runs.", pair["runs_to_settle"]
    if pair["verdict"] != "better" and runs is None:
        text = f"More runs alone would not settle a gap this small. {text}"
    elif pair["verdict"] != "better":
        text = (
            f"If the gap is real, {runs} runs of each would have an {POWER:.0%} chance of showing "
            f"it. {text}"
        )
    return f"{text} {_which_noise_leads(pair, number)}"


def _which_noise_leads(row: Row, number: Precision) -> str:
    run, corpus = row["se_run"], row["se_corpus"]
    if corpus is None:
        return f"All the noise comes from the seed (standard error {number(run)})."
    source = "the seed" if run > corpus else "the choice of documents"
    return (
        f"Most of the noise comes from {source} (standard error {number(run)} from seeds, "
        f"{number(corpus)} from documents)."
    )


def _score_table(scores: pl.DataFrame, ranked: pl.DataFrame) -> Table:
    """Whichever of models and measures is more numerous runs down the page."""
    models, measures = ranked["model"].to_list(), []
    for rows in scores.with_columns(name=_measure_name(scores)).partition_by("name"):
        rows = ranked.select("model").join(rows, "model", maintain_order="left")
        number = precision(rows)
        chance = number.each(rows["chance"][:1]) if "chance" in rows else []
        cells = number.with_errors(rows["score"], rows["se"])
        measures.append(Column(rows["name"][0], cells + chance))
    blank = [""] if "chance" in ranked else []
    sizes = [f"{round(topics / runs):,}" for topics, runs in ranked.select("topics", "runs").rows()]
    measures.insert(0, Column("topics", sizes + blank))
    if "diversity" not in scores["measure"]:
        measures.append(Column("diversity", Precision(2).each(ranked["diversity"]) + blank))
    if "chance" in ranked:
        models.append(f"random words like {models[0]}'s")
    has_ranks = ranked["rank_low"].count() > 2
    ranks = [Column("rank", [*rank_column(ranked).cells, *blank])] if has_ranks else []
    if len(models) < len(measures) and (len(models) <= 4 or len(measures) > 7):
        lines = [*ranks, *measures]
        names = Column("measure", [line.header for line in lines], numeric=False)
        by_model = zip(*(line.cells for line in lines), strict=True)
        return Table([names, *map(Column, models, by_model)])
    return Table([*ranks, Column("model", models, numeric=False), *measures], 20)
