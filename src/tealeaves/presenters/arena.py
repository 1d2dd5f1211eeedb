"""Ratings from pairwise votes."""

from collections.abc import Iterator

import polars as pl

from tealeaves.evals.arena import ArenaResult
from tealeaves.messages import option, plural
from tealeaves.presenters.columns import in_words, interval_column, rank_column
from tealeaves.presenters.pairs import leader_first
from tealeaves.presenters.paper.evals import of_arena
from tealeaves.presenters.ranking import MOST_MODELS, Ranking, leader, thinned
from tealeaves.report import charts
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Part, Table, Verdict
from tealeaves.report.charts import CHOICE
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import Precision, confidence, p_value
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter

_MOST_DRAWN_SLICES = 50
_COUNTED = ("model", "vote", "question", "cluster", "judge")


class ArenaPresenter(Presenter[ArenaResult]):
    def __init__(self, result: ArenaResult) -> None:
        super().__init__(result)
        self.alpha, self.by = result.options["alpha"], result.options["by"]
        self.number = Precision.for_noise(result.models["se"].fill_null(10))
        self.totals, self.first = (
            result.totals.row(0, named=True),
            result.position.row(0, named=True),
        )
        self.rated = result.models.drop_nulls("rating")
        self.slices = [] if result.slices is None else result.slices.partition_by("slice")

    def verdicts(self) -> Iterator[Verdict]:
        yield _verdict(self.result.models, None, self.first["confounded"], self.result.pairs)
        for models in self.slices:
            name = models["slice"][0]
            yield _verdict(models, name, models["confounded"][0]).led_by(name)

    def summary(self) -> Iterator[Block]:
        yield from self._opening()
        yield Heading(self._size())
        yield self._table(self.result.models)
        yield Paragraph(
            "A model that is rated 100 points higher wins 64% of votes, with a tie as half. Rank "
            "is the range of places that a model could hold."
        )
        yield from self._slice_tables()

    def page(self) -> Iterator[Part]:
        yield from self._opening()
        yield Paragraph(f"{self._size()}.")
        table = self._table(self.result.models)
        if self.rated.is_empty():
            yield table
        else:
            pairs = self.result.pairs.drop_nulls("difference")
            ranking = Ranking(self.rated, pairs, self.alpha, score="rating", axis="rating")
            yield from ranking.section(table)
        yield from self._slice_figure()
        yield from self._slice_tables()

    def paper_table(self) -> PaperTable:
        return of_arena(self.result)

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "Ratings are Bradley-Terry strengths on the Elo scale, with a mean of 1000: a lead of "
            "400 points is odds of 10 to 1. A tie counts half to each side. Intervals are "
            f"{confidence(self.alpha)} intervals, and allow for votes that share a question, a "
            "cluster or one of several judges (sandwich errors). A model is clearly better or "
            f"worse if the p of the gap is below {self.alpha:g}, after Holm's method allows for "
            "the number of pairs. Otherwise the gap is too close to call: it may still be real."
        )

    def _opening(self) -> Iterator[Block]:
        yield next(self.verdicts())
        pairs, resolved = self.result.pairs, self.totals["resolved_pairs"]
        count = f"Pairs of models that clearly differ: {resolved:,} of {pairs.height:,}."
        yield Paragraph(" ".join([*self._lead(), count]))
        if self.first["advantage"] is not None:
            yield Paragraph(self._position())

    def _lead(self) -> Iterator[str]:
        top = self.rated.head(2)
        names = top["model"].implode()
        pairs = self.result.pairs.filter(pl.col("a").is_in(names), pl.col("b").is_in(names))
        for pair in leader_first(pairs, top).drop_nulls("p_adjusted").rows(named=True):
            gap, p = self.number(pair["difference"]), p_value(pair["p_adjusted"])
            evidence = f"{self._interval(pair['ci_low'], pair['ci_high'])}, adjusted p {p}"
            yield (
                f"{pair['a']} is rated {gap} {'point' if gap == '1' else 'points'} above "
                f"{pair['b']} ({evidence})."
            )

    def _position(self) -> str:
        first = self.first
        text = (
            f"Being shown first seems to be worth {self.number(first['advantage'], signed=True)} "
            "rating points"
        )
        if first["ci_low"] is not None:
            text += f" ({self._interval(first['ci_low'], first['ci_high'])})"
        if first["adjusted"]:
            return (
                f"{text}. The ratings are corrected for that; {option('position', 'ignore')} "
                "leaves it in."
            )
        if self.result.options["position"] == "ignore":
            return f"{text}. As asked, the ratings ignore that."
        return text + ("." if first["se"] is None else ", and that hardly moves the ratings.")

    def _interval(self, low: float, high: float) -> str:
        return f"{confidence(self.alpha)} interval {self.number.interval(low, high, signed=True)}"

    def _size(self) -> str:
        counts = {noun: self.totals[f"{noun}s"] for noun in _COUNTED}
        return ", ".join(plural(count, noun) for noun, count in counts.items() if count)

    def _table(self, models: pl.DataFrame, *leading: Column) -> Table:
        columns = [
            *leading,
            rank_column(models),
            Column.text(models["model"]),
            Column("rating", self.number.each(models["rating"])),
            interval_column(models, self.number, self.alpha),
            *map(Column.count, models.select("wins", "ties", "losses")),
        ]
        return Table(columns, 20)

    def _slice_tables(self) -> Iterator[Block]:
        if (slices := self.result.slices) is None:
            return

        def table(rows: pl.DataFrame) -> Table:
            return self._table(rows, Column.text(rows["slice"], self.by))

        count = plural(len(self.slices), "slice")
        yield Heading(f"The top rating by {self.by} ({count})")
        yield table(slices.unique("slice", keep="first", maintain_order=True))
        yield More("every model on every slice", [table(slices)])

    def _slice_figure(self) -> Iterator[Figure]:
        rated = [models.drop_nulls("rating") for models in self.slices if models["rating"].count()]
        shown = sorted(rated, key=lambda models: -models["votes"].sum())[:_MOST_DRAWN_SLICES]
        if not shown:
            return
        rows = charts.choices(models.head(MOST_MODELS) for models in shown)
        rank = pl.Series(rank_column(rows).cells)
        rows = rows.select(CHOICE, "model", "rating", "ci_low", "ci_high", "votes", rank=rank)
        caption = (
            "Each slice is rated alone, with its own mean of 1000. On the right are the ranks that "
            "a model could hold there, allowing for the number of slices."
        ) + thinned(len(rated), _MOST_DRAWN_SLICES, "slices, those with most votes")
        picker = Picker("Slice", [models["slice"][0] for models in shown])
        chart = charts.intervals(rows, "model", "rating", note="rank")
        yield Figure("slices", f"Ratings by {self.by}", caption, chart, picker)


def _verdict(
    models: pl.DataFrame, about: str | None, confounded: bool, pairs: pl.DataFrame | None = None
) -> Verdict:
    top, names = models.row(0, named=True), tuple(models["model"][:2])
    if top["rank_high"] > 1:
        if top["rating"] is None:
            text = "No model can be rated: the votes are too few or too one-sided."
            return Verdict(text, "not measured", about, names)
        if models.drop_nulls("rating")["se"].count() == 0:
            text = (
                f"{names[0]} has the best rating, but the votes are too few to say if its lead is "
                "real."
            )
            return Verdict(text, "no error bar", about, names)
    verdict = leader(
        models.with_columns(mean=pl.col("rating").round(6)), about, pairs, score="rating"
    )
    text = verdict.text
    if verdict.outcome == "not resolved" and confounded:
        if pairs is not None and pairs.height == 1 and pairs["p"].has_nulls():
            text = (
                f"{names[0]} has the best rating, but no verdict can be given: the order in which "
                f"the answers were shown could explain its lead over {names[1]}."
            )
        else:
            text += " Which answer was shown first could explain some gaps."
    unrated = models.filter(pl.col("rating").is_null()).sort(
        pl.col("losses") > 0, maintain_order=True
    )
    if unrated.height:
        if verdict.outcome != "best":
            text = f"Among the rated models, {text}"
        reasons = [f"{name} ({why})" for name, why in unrated["model", "unrated"].rows()]
        text += f" No rating for {in_words(reasons, 2)}."
    return Verdict(text, verdict.outcome, about, names)
