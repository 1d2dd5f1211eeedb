"""A leaderboard: its verdict, its table, and figures of its models and their gaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tealeaves.arrays import Ints
from tealeaves.estimates import NOT_COMPARABLE
from tealeaves.messages import plural
from tealeaves.presenters.columns import interval_column, rank_column, score_name
from tealeaves.presenters.pairs import gap_chart, place, turned
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Column, More, Outcome, Part, Table, Verdict
from tealeaves.report.charts import CHOICE
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import Precision, confidence

MOST_MODELS = 150
_NEIGHBOURS = 30
_MOST_NUMBERS = 16


def spaced(count: int, most: int) -> Ints:
    """Evenly spaced positions, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def thinned(count: int, most: int, things: str = "models, evenly spaced in rank") -> str:
    """What a caption adds where `spaced` left some out."""
    return f" Shown: {most:,} of {count:,} {things}." if count > most else ""


def leader(models: pl.DataFrame, name: str | None = None) -> Verdict:
    """What the ranks say of the first model of an eval, or of all evals together."""
    names = tuple(models["model"][:2])

    def verdict(outcome: Outcome, text: str) -> Verdict:
        return Verdict(f"{names[0]} {text}.", outcome, name, names)

    if models.height == 1:
        return verdict("one model", "is the only model, so there is nothing to compare")
    if models["rank_high"][0] == 1:
        return verdict("best", "is the best, resolved from every other model")
    if models["mean"][1] == models["mean"][0]:
        return verdict("tied", f"and {names[1]} share the best score")
    doubt = "is not resolved from every other model"
    if rivals := int(models["rank_low"][1:].eq(1).sum()):
        doubt = f"{plural(rivals, 'other')} could be first"
    return verdict("not resolved", f"has the best score, but {doubt}")


def leaderboard(models: pl.DataFrame, alpha: float, brief: int) -> Table:
    number = Precision.for_noise(models["se"])
    columns = [rank_column(models), Column.text(models["model"])]
    columns += [
        Column(score_name(models), number.each(models["mean"])),
        interval_column(models, number, alpha),
    ]
    if "plain_mean" in models and (models["plain_mean"] - models["mean"]).abs().gt(1e-9).any():
        columns.append(Column("mean of all questions", number.each(models["plain_mean"])))
    known = {column.name for column in models if column.count()}
    if models["questions"].n_unique() > 1:
        columns.append(Column.count(models["questions"]))
    if {"samples", "se_prediction"} <= known:
        columns.append(Column.count(models["samples"]))
        for part in ("data", "prediction"):
            columns.append(Column(part, number.each(models[f"se_{part}"])))
    if "se_judge" in known:
        columns.append(Column("judge", number.each(models["se_judge"])))
    if "se_run" in known:
        columns += [Column.count(models["runs"]), Column("run", number.each(models["se_run"]))]
    return Table(columns, brief)


@dataclass(repr=False, eq=False)
class Ranking:
    models: pl.DataFrame
    """Best first."""
    pairs: pl.DataFrame
    alpha: float
    lower_is_better: bool = False
    score: str = "mean"
    axis: str = "score"
    most: int = MOST_MODELS
    basis: str = "paired"
    """How the noise of a gap is known."""

    def section(self, table: Table) -> Iterator[Part]:
        yield self.leaderboard()
        yield More("the leaderboard as a table", [table])
        yield from self.comparisons()

    def comparisons(self) -> Iterator[Figure]:
        if self.models.height > 1:
            yield self.differences()
        if self.models.height > 2:
            yield self.matrix()

    def leaderboard(self) -> Figure:
        count, head = self.models.height, self.most // 3
        shown = np.arange(count)
        if count > self.most:
            shown = np.r_[shown[:head], head + spaced(count - head, self.most - head)]
        models = self.models[shown]
        rows = models.select("model", self.score, "ci_low", "ci_high")
        caption = f"Each model's score and its own {confidence(self.alpha)} interval."
        ranked = count > 1 and not models["rank_low"].has_nulls()
        if ranked:
            rows = rows.with_columns(rank=pl.Series(rank_column(models).cells))
            caption += " On the right are the ranks that it could hold."
        caption += thinned(count, self.most, f"models: the best {head}, then evenly spaced in rank")
        title = f"{self.axis} (lower is better)" if self.lower_is_better else self.axis
        note = "rank" if ranked else None
        chart = charts.intervals(rows, "model", self.score, title=title, note=note)
        return Figure("leaderboard", "Leaderboard", caption, chart)

    def differences(self) -> Figure:
        count = self.models.height
        window = count if count <= self.most else _NEIGHBOURS + 1
        first = (pl.col("_b") - window // 2).clip(0, count - window)
        near = self._both_ways((pl.col("_a") - pl.col("_b")).abs() < window)
        places = pl.int_range(pl.len(), dtype=pl.Int64)
        itself = self.models.select(
            a="model", _a=places, _b=places, difference=0.0, verdict=pl.lit("baseline")
        )
        rows = pl.concat([near, itself], how="diagonal_relaxed")
        rows = rows.filter(pl.col("_a").is_between(first, first + window - 1)).sort("_b", "_a")
        rows = rows.rename({"_b": CHOICE, "a": "model"})
        rows = rows.select(CHOICE, "model", "difference", "ci_low", "ci_high", "verdict")
        interval = f"{self.basis} {confidence(self.alpha)} interval"
        caption = f"Each model minus the baseline, with its {interval}."
        if count > 2:
            caption += " Colours allow for many tests, so a grey one can miss zero."
        caption += thinned(count, window, "models, those nearest the baseline in rank")
        chart = gap_chart(rows, "model", f"difference in {self.axis} from the baseline")
        picker = Picker("Baseline", self.models["model"].to_list())
        return Figure("differences", "Differences from a baseline", caption, chart, picker)

    def matrix(self) -> Figure:
        kept = spaced(self.models.height, self.most)
        names, count = self.models["model"][kept].to_list(), len(kept)
        rows = self._both_ways(pl.col("_a").is_in(kept) & pl.col("_b").is_in(kept))
        rows = rows.select(row="a", column="b", difference="difference", verdict="verdict")
        rows = rows.drop_nulls("difference")
        reach = float(np.abs(rows["difference"].to_numpy()).max(initial=0)) or 1
        shade = charts.shades("difference", "row minus column", -reach, reach, diverging=True)
        if self.lower_is_better:
            shade["scale"]["range"] = shade["scale"]["range"][::-1]
        cell = 34 if count <= _MOST_NUMBERS else max(5, min(18, 720 // count))
        axes = charts.grid_axes("column", "row", names)
        unresolved = pl.col("verdict").is_in(["not resolved", NOT_COMPARABLE])
        side = f"min(width / {count}, {cell})"
        dot = {"type": "circle", "color": theme.INK, "size": {"expr": f"pow(1 + {side} * 0.3, 2)"}}
        # Wide cells are parted by a line; narrow ones overlap slightly, which closes their seams.
        edge = {"stroke": theme.PAPER} if cell > 12 else {"width": {"band": 1.15}}
        layers = [charts.marks(rows, {"type": "rect", **edge}, color=shade, **axes)]
        if count <= _MOST_NUMBERS:
            number = Precision.for_noise(self.pairs["se"])
            texts = pl.Series(number.each(rows["difference"], signed=True), dtype=pl.String)
            written = rows.with_columns(
                _text=pl.when(unresolved).then("• " + texts).otherwise(texts),
                _deep=pl.col("difference").abs() > 0.7 * reach,
            )
            layers.append(charts.cell_numbers(written, f"width / {count} > 54", **axes))
            dot["opacity"] = {"expr": f"width / {count} > 54 ? 0 : 0.7"}
        layers.append(charts.marks(rows.filter(unresolved), dot, **axes))
        caption = (
            "Blue where the row beats the column, orange where it loses. A dot marks a gap that "
            "is not resolved." + thinned(self.models.height, self.most)
        )
        chart = {"layer": layers, "height": cell * count, "width": 240 + 90 * count}
        return Figure("pairs", "All pairs", caption, chart)

    def _both_ways(self, wanted: pl.Expr) -> pl.DataFrame:
        """`wanted` chooses pairs by the places of their models, `_a` and `_b`."""
        places = {"_a": place("a", self.models), "_b": place("b", self.models)}
        pairs = self.pairs.with_columns(**places).filter(wanted)
        return pl.concat([pairs, turned(pairs).with_columns(**places)])
