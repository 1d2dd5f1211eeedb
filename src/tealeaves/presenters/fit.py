"""A sweep of topic models: which setting to use, and what perplexity and coherence each say."""

from collections.abc import Iterator

import polars as pl

from tealeaves.estimates import NOT_COMPARABLE
from tealeaves.messages import listed, option, plural
from tealeaves.models.choosing import HEADLINE
from tealeaves.models.fit import FitResult
from tealeaves.models.sweep import ITERATIONS
from tealeaves.presenters.columns import Row, precision
from tealeaves.presenters.mixtures import best_documents
from tealeaves.presenters.pairs import turned
from tealeaves.presenters.paper.topics import of_fit
from tealeaves.presenters.perplexity import COMPLETION
from tealeaves.presenters.topic_rows import STABILITY, kinds_explained, words_column
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Heading, Outcome, Paragraph, Table, Verdict
from tealeaves.report.charts import Chart, quantity
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, confidence
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter

_STEADIER = 0.1
_BRIEF = 8
# Pixels, for the label above the recommended setting.
_HEADROOM = 28
_MEANINGS = {
    "perplexity": "Lower perplexity: it predicts new documents better.",
    "coherence": "Higher coherence: a topic's words occur together more.",
    "diversity": "Higher diversity: topics share fewer words.",
    "stability": "Higher stability: another seed gives more of the same topics.",
}
_COLOURS = dict(zip(ITERATIONS, theme.SERIES, strict=False))


class FitPresenter(Presenter[FitResult]):
    def __init__(self, result: FitResult) -> None:
        super().__init__(result)
        self.alpha, self.margin = result.options["alpha"], result.options["margin"]
        self.settings = result.settings
        self.chosen = self.settings.filter("recommended")["setting"].to_list()
        scores = result.scores.with_columns(pl.col("measure").replace(HEADLINE, "coherence"))
        self.scores = {rows["measure"][0]: rows for rows in scores.partition_by("measure")}
        self.contested = [self.scores[m] for m in ("perplexity", "coherence") if m in self.scores]
        self.scope = ", for these fits only" if self.settings["runs"][0] == 1 else ""
        self.refusal = f"Nothing is recommended: {result.no_recommendation}."

    def verdicts(self) -> Iterator[Verdict]:
        yield self._recommendation()
        if self.settings.height > 1:
            unfair = self.result.pairs.filter(verdict=NOT_COMPARABLE)
            for rows in self.contested:
                measure = rows["measure"].replace("coherence", HEADLINE)[0]
                yield _best(rows, self.scope, unfair.filter(measure=measure))

    def summary(self) -> Iterator[Block]:
        result, (verdict, *leaders) = self.result, self.verdicts()
        yield verdict
        if self.settings.filter("recommended", within_margin=False).height and leaders:
            yield Paragraph(
                "This is a weak choice: the scores are so noisy that another setting could be "
                f"over {self.margin:g} more coherent. More {option('runs')} or a larger "
                f"{option('reference')} corpus would tell."
            )
        yield from self._stability()
        yield Paragraph(" ".join(one.text for one in leaders) if leaders else self.refusal)
        if len(leaders) == 2 and leaders[1].outcome != NOT_COMPARABLE:
            yield Paragraph(_agreement(self.contested, self.scope))
        yield Heading(
            f"Scores ± standard error; {plural(result.trained_on, 'document')} fitted, "
            f"{result.held_out:,} held out, {plural(result.words, 'word')}, "
            f"{plural(self.settings['runs'][0], 'run')} a setting"
        )
        columns = [Column(name, _cells(rows)) for name, rows in self.scores.items()]
        if self.settings["stability"].count():
            columns.append(Column("stability", Precision(2).each(self.settings["stability"])))
        if not result.no_recommendation:
            marks = list(map(_mark, self.settings.rows(named=True)))
            columns.append(Column("choice", marks, numeric=False))
        yield Table([Column.text(self.settings["setting"]), *columns], 24)
        yield Paragraph(" ".join(filter(None, map(_MEANINGS.get, (c.header for c in columns)))))
        yield from self._topics()
        yield Paragraph(f"{plural(result.models.height, 'model')} saved in {result.out}")

    def figures(self) -> Iterator[Figure]:
        if self.result.held_out and self.settings.height > 1:
            yield self._trade_off()
        for name, rows in self.scores.items():
            if rows.height > 1 or rows["se"].count():  # A lone dot has no scale.
                yield _scores_figure(name, rows, self.chosen, self.alpha)
        if self.settings["stability"].count() and self.settings["topics"].n_unique() > 1:
            yield _stability_figure(self.settings, self.chosen)

    def paper_table(self) -> PaperTable:
        return of_fit(self.result)

    def subject(self, figure: Figure) -> str:
        return f"Coherence is {HEADLINE}." if figure.name in ("trade_off", "coherence") else ""

    def method(self) -> Iterator[Paragraph]:
        yield COMPLETION
        if self.settings["stability"].count():
            yield STABILITY
        yield Paragraph(
            f"Coherence is {HEADLINE} over each topic's top {self.result.options['top']} words, "
            "and diversity is the share of those words that are distinct. A setting is clearly "
            "better than another if the gap's p, adjusted for the number of pairs by Holm's "
            f"method, is below {self.alpha:g}; otherwise they are too close to call."
        )
        yield Paragraph(
            "The recommended setting has the lowest perplexity among those that are coherent "
            f"enough: the most coherent one, and any that is safely within {self.margin:g} "
            f"({option('margin')}) of the best. Safely means that one-sided tests, adjusted by "
            "Holm's method, rule out a larger gap. Where their perplexities are too close to call, "
            "the more coherent is taken. A setting that scores high by repeating topics is left "
            "out."
        )

    def _recommendation(self) -> Verdict:
        if self.settings.height == 1:
            scores = (f"{rows['measure'][0]} {_cells(rows)[0]}" for rows in self.contested)
            only = self.settings["setting"][0]
            return Verdict(f"{only}: {' and '.join(scores)}.", "one model", models=(only,))
        if self.result.no_recommendation:
            return Verdict(self.refusal, "not recommended")
        chosen = self.settings.filter("recommended").row(0, named=True)
        most_coherent = _leader(self.scores["coherence"])
        eligible = self.settings.filter(
            pl.col("within_margin") | (pl.col("setting") == most_coherent)
        )
        reason = "it has the highest coherence"
        if chosen["setting"] != most_coherent:
            is_lowest = chosen["perplexity"] == eligible["perplexity"].min()
            well = "best" if is_lowest else "about as well as any"
            reason = (
                f"it predicts new documents {well} of the {eligible.height} settings whose "
                f"coherence is the highest or safely within {self.margin:g} of it"
            )
        elif chosen["setting"] == _leader(self.scores["perplexity"]):
            reason += ", and predicts new documents best"
        if self.settings["repeats"].any():
            reason = f"leaving out settings that repeat topics, {reason}"
        text = f"Use {chosen['model']} with {chosen['topics']:,} topics: {reason}."
        doubts = [*self._passed_over(chosen, most_coherent), *self._dissent(chosen["setting"])]
        text = " ".join([text, *doubts])
        return Verdict(text, "recommended", models=(chosen["setting"],))

    def _passed_over(self, chosen: Row, most_coherent: str) -> Iterator[str]:
        """Why not the setting that predicts best, which a reader of the figure would ask."""
        rivals = self.settings.filter(
            ~pl.col("repeats"), pl.col("perplexity") < chosen["perplexity"]
        )
        highest = self.settings.filter(setting=most_coherent)["coherence"].item()
        for rival in rivals.sort("perplexity").head(1).rows(named=True):
            if rival["within_margin"]:
                yield (
                    f"{rival['setting']} has a lower perplexity, but that may be noise, and it is "
                    "less coherent."
                )
                return
            gap, limit = (
                highest - rival["coherence"],
                f"the {self.margin:g} that {option('margin')} allows",
            )
            excess = (
                f"more than {limit}"
                if gap > self.margin
                else f"and with the noise that could be more than {limit}"
            )
            yield (
                f"{rival['setting']} has a lower perplexity, but its coherence is "
                f"{precision(self.scores['coherence'])(gap)} below the highest, {excess}."
            )

    def _dissent(self, chosen: str) -> Iterator[str]:
        """Where a further measure of coherence resolves another setting as the better."""
        pairs = turned(self.result.pairs, pl.col("b") == chosen)
        further = ~pl.col("measure").is_in(["perplexity", "diversity", HEADLINE])
        against = pairs.filter(further, a=chosen, verdict="worse")
        for measure, rivals in against.group_by("measure", maintain_order=True).agg("b").rows():
            yield f"But {measure} prefers {listed(rivals)}."

    def _stability(self) -> Iterator[Paragraph]:
        for chosen in self.settings.filter("recommended").rows(named=True):
            text = f"{chosen['stable_share']:.0%} of its topics come back with another seed"
            steadiest = self.settings.sort("stable_share", descending=True).row(0, named=True)
            if steadiest["stable_share"] > chosen["stable_share"] + _STEADIER:
                text += f", against {steadiest['stable_share']:.0%} for {steadiest['setting']}"
            yield Paragraph(f"{text}.")

    def _topics(self) -> Iterator[Block]:
        """The first run stands for its setting: the best run would flatter it."""
        setting = self.settings.sort("recommended", "coherence", descending=True)["setting"][0]
        topics = self.result.topics.filter(setting=setting, run=1)
        topics = topics.sort("coherence", descending=True, nulls_last=True, maintain_order=True)
        yield Heading(f"Topics of {setting}, run 1, most coherent first")
        names = Column("topic", list(map(str, topics["topic"])))
        scores = Column("coherence", Precision().each(topics["coherence"]))
        columns = [names, scores, Column.text(topics["kind"]), words_column(topics, 80)]
        if topics["stability"].count():
            columns.insert(2, Column("stability", Precision(2).each(topics["stability"])))
        yield Table(columns, _BRIEF)
        yield from kinds_explained(topics["kind"])
        best = self.result.best_documents
        yield from best_documents(
            best if best is None else best.filter(setting=setting, run=1), topics, _BRIEF
        )

    def _trade_off(self) -> Figure:
        x = quantity("perplexity", "perplexity (lower is better)", padding=24, nice=False)
        y = quantity("coherence", padding=_HEADROOM, nice=False)
        rows = self.settings.select("setting", "model", "topics", "perplexity", "coherence")
        rows = rows.join(
            self.scores["coherence"].select("setting", "ci_low", "ci_high"),
            "setting",
            maintain_order="left",
        )
        runs = self.result.models.select("setting", "run", "model", "perplexity", "coherence")
        place = {"x": x, "y": y}
        shared = place | charts.colour(rows, "model", _COLOURS)
        label = {"type": "text", "align": "left", "dx": 7, "dy": -9}
        line, others = {"type": "line", "opacity": 0.4}, rows.filter(~self.settings["recommended"])
        layers = [
            charts.marks(runs, {"type": "circle", "size": 18, "opacity": 0.35}, **shared),
            charts.marks(rows, line, order={"field": "topics"}, **shared),
            charts.marks(rows, {"type": "circle", "size": 80, "opacity": 1}, **shared),
            charts.marks(others, label, text={"field": "topics"}, **place),
        ]
        caption = "Top left is best. Labels are numbers of topics, and faint dots single runs."
        if rows["ci_low"].count():
            ends = {"y": y | {"field": "ci_low"}, "y2": {"field": "ci_high"}}
            layers.insert(0, charts.marks(rows, {"type": "rule", "opacity": 0.6}, **shared | ends))
            caption += f" Upright lines are {confidence(self.alpha)} intervals."
        if not self.result.no_recommendation:
            floor = self.scores["coherence"].filter("best")["score"][0] - self.margin
            layers.append(charts.rule(y=floor, dashed=True))
            layers += _ringed(rows, self.chosen, **place)
            caption += (
                f" The dashed line is {self.margin:g} below the highest coherence; a setting that "
                "is not safely above it is passed over."
            )
        return Figure("trade_off", "Perplexity against coherence", caption, charts.overlay(*layers))


def _ringed(rows: pl.DataFrame, chosen: list[str], **place: Chart) -> list[Chart]:
    """The recommended setting, if there is one. Its name runs towards the middle of the figure."""
    if not chosen:
        return []
    ring = {"type": "point", "size": 260, "color": theme.INK, "strokeWidth": 1.5}
    at = f"scale('x', datum.{place['x']['field']})"
    align = {"expr": f"{at} < 60 ? 'left' : {at} > width - 60 ? 'right' : 'center'"}
    label = {"type": "text", "dy": -19, "fontWeight": "bold", "color": theme.INK, "align": align}
    named = rows.filter(setting=chosen[0]).with_columns(_label=pl.format("use {}", "setting"))
    return [
        charts.marks(named, ring, **place),
        charts.marks(named, label, text={"field": "_label"}, **place),
    ]


def _leader(rows: pl.DataFrame) -> str:
    return str(rows.filter("best")["setting"][0])


def _best(rows: pl.DataFrame, scope: str, unfair: pl.DataFrame) -> Verdict:
    """`unfair` has the pairs that are not comparable by this measure."""
    measure, best, tied = rows["measure"][0], _leader(rows), rows.filter("tied")["setting"]
    beyond = [a if b == best else b for a, b in unfair.select("a", "b").rows() if best in (a, b)]

    def verdict(outcome: Outcome, standing: str) -> Verdict:
        return Verdict(f"Best {measure}: {best}, {standing}.", outcome, measure, (best, *tied))

    if rows["se"].has_nulls():
        return verdict("no error bar", "with no error bar to judge by")
    if beyond:
        standing = f"which is not comparable with {listed(beyond, 8)}"
        also = f", and too close to call against {listed(tied, 8)}" if len(tied) else ""
        return verdict(NOT_COMPARABLE, standing + also)
    if tied.is_empty():
        return verdict("best", f"clearly better than every other setting{scope}")
    rivals = "every other setting" if len(tied) == len(rows) - 1 > 2 else listed(tied, 8)
    return verdict("not resolved", f"but too close to call against {rivals}")


def _agreement(contested: list[pl.DataFrame], scope: str) -> str:
    perplexity, coherence = contested
    predictive, coherent = _leader(perplexity), _leader(coherence)
    if predictive == coherent:
        return "Perplexity and coherence agree."
    both = (perplexity["best"] | perplexity["tied"]) & (coherence["best"] | coherence["tied"])
    if shared := perplexity["setting"].filter(both).to_list():
        return (
            f"Perplexity and coherence differ, but that may be noise: {listed(shared, 8)} could "
            "be best by both."
        )
    return (
        f"Perplexity and coherence clearly disagree{scope}: {predictive} predicts new documents "
        f"better, and {coherent} has the more coherent topics."
    )


def _cells(rows: pl.DataFrame) -> list[str]:
    is_perplexity = rows["measure"][0] == "perplexity"
    number = Precision(1) if is_perplexity and rows["se"].has_nulls() else precision(rows)
    return number.with_errors(rows["score"], rows["se"])


def _mark(setting: Row) -> str:
    if setting["recommended"]:
        return "recommended"
    if setting["repeats"]:
        return "repeats topics"
    return "coherent enough" if setting["within_margin"] else ""


def _scores_figure(name: str, rows: pl.DataFrame, chosen: list[str], alpha: float) -> Figure:
    caption = f"{'Lower' if name == 'perplexity' else 'Higher'} is better."
    if not rows["se"].has_nulls():
        noise = "documents and seeds" if rows["runs"][0] > 1 else "documents, but not other seeds"
        noise = "seeds" if rows["se_corpus"].has_nulls() else noise
        caption += f" The {confidence(alpha)} intervals allow for other {noise}."
    title = name if "_" in name else name.capitalize()
    rows = rows.select("setting", "model", "topics", "score", "ci_low", "ci_high")
    if len(sizes := rows["topics"].unique().sort().to_list()) == 1:
        chart = charts.intervals(rows, "setting", "score", title=name)
        return Figure(name, f"{title} by model", caption, chart)
    x = quantity("topics", axis={"values": sizes, "format": "d"}, nice=False, padding=16)
    y = quantity("score", name, padding=_HEADROOM)
    chart = charts.curves(rows, x, y, by="model", colours=_COLOURS, band=("ci_low", "ci_high"))
    chart = charts.overlay(chart, *_ringed(rows, chosen, x=x, y=y))
    return Figure(name, f"{title} by number of topics", caption, chart)


def _stability_figure(settings: pl.DataFrame, chosen: list[str]) -> Figure:
    rows = settings.select("setting", "model", "topics", "stability")
    sizes = rows["topics"].unique().sort().to_list()
    x = quantity("topics", axis={"values": sizes, "format": "d"}, nice=False, padding=16)
    y = quantity("stability", padding=_HEADROOM)
    chart = charts.curves(rows, x, y, by="model", colours=_COLOURS)
    chart = charts.overlay(chart, *_ringed(rows, chosen, x=x, y=y))
    caption = "The share of a topic's top words that come back with another seed."
    return Figure("stability", "Stability by number of topics", caption, chart)
