"""A leaderboard: its verdict, its table, and figures of its models and their gaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tealeaves.arrays import Ints
from tealeaves.estimates import NOT_COMPARABLE, undone_leads
from tealeaves.presenters.columns import in_words, interval_column, rank_column, score_name
from tealeaves.presenters.pairs import (
    MANY_GAPS,
    PLAINLY,
    TOO_CLOSE,
    gap_chart,
    not_behind,
    place,
    turned,
)
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Column, More, Outcome, Part, Table, Verdict
from tealeaves.report.charts import CHOICE
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import PLAIN, Precision, Unit, confidence

MOST_MODELS = 150
_NEIGHBOURS = 30
_MOST_NUMBERS = 16


def spaced(count: int, most: int) -> Ints:
    """Evenly spaced positions, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def thinned(count: int, most: int, things: str = "models, evenly spaced in rank") -> str:
    """What a caption adds where `spaced` left some out."""
    return f" Shown: {most:,} of {count:,} {things}." if count > most else ""


def leader(
    models: pl.DataFrame,
    name: str | None = None,
    pairs: pl.DataFrame | None = None,
    *,
    score: str = "score",
) -> Verdict:
    """What the ranks say of the first model of an eval, or of all evals together."""
    names, top = tuple(models["model"][:2]), models.row(0, named=True)
    first = names[0]

    def verdict(outcome: Outcome, text: str) -> Verdict:
        return Verdict(f"{text}.", outcome, name, names)

    if models.height == 1:
        return verdict("one model", f"{first} is the only model, so there is nothing to compare")
    if top["rank_high"] == 1:
        rest = names[1] if models.height == 2 else "every other model"
        return verdict("best", f"{first} is clearly better than {rest}")
    # Equal scores that were summed in another order differ in their last bits.
    level = pl.col("mean").is_close(top["mean"], rel_tol=1e-12).fill_null(False)
    tied, rivals = models.filter(level)["model"], models.filter(~level, rank_low=1)["model"]
    also = f"{in_words(rivals)} could also be first"
    if len(tied) > 1:
        text = f"{in_words(tied)} share the best {score}"
        return verdict("tied", f"{text}, and {also}" if len(rivals) else text)
    if top["rank_low"] > 1:
        doubt = "it is clearly worse than another model on the questions that both answered"
        if len(rivals):
            doubt += f". {in_words(rivals)} could be first"
    elif len(rivals):
        unmeasured = "se" in models and not models["se"].count()
        doubt = (
            f"the noise cannot be measured: {also}" if unmeasured else f"it is {TOO_CLOSE}: {also}"
        )
    else:
        close = "every other model" if pairs is None else in_words(not_behind(models, pairs))
        doubt = f"it is not clearly better than {close}"
    if pairs is not None and len(lost := undone_leads(pairs).filter(leader=first)["rival"]):
        doubt += f". Its lead over {in_words(lost, 3)} does not hold if its blanks were failures"
    return verdict("not resolved", f"{first} has the best {score}, but {doubt}")


def leaderboard(models: pl.DataFrame, alpha: float, brief: int, unit: Unit = PLAIN) -> Table:
    number = Precision.for_noise(models["se"], unit)
    columns = [rank_column(models), Column.text(models["model"])]
    columns += [
        Column(score_name(models), number.scores(models["mean"])),
        interval_column(models, number, alpha),
    ]
    if "plain_mean" in models and (models["plain_mean"] - models["mean"]).abs().gt(1e-9).any():
        columns.append(Column("mean of all questions", number.scores(models["plain_mean"])))
    known = {column.name for column in models if column.count()}
    if models["questions"].n_unique() > 1:
        columns.append(Column.count(models["questions"]))
    if {"samples", "se_prediction"} <= known:
        columns.append(Column.count(models["samples"]))
    if "se_run" in known:
        columns.append(Column.count(models["runs"]))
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
    unit: Unit = PLAIN

    def section(self, table: Table) -> Iterator[Part]:
        yield self.leaderboard()
        yield More("the full leaderboard", [table])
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
        rows = self.unit.scaled(rows, self.score, "ci_low", "ci_high")
        caption = f"Each model's {self.axis}, with its {confidence(self.alpha)} interval."
        ranked = count > 1 and not models["rank_low"].has_nulls()
        if ranked:
            rows = rows.with_columns(rank=pl.Series(rank_column(models).cells))
            caption += (
                " On the right are the ranks that it could hold. Two models can clearly differ "
                "even where their intervals overlap."
            )
        caption += thinned(count, self.most, f"models: the best {head}, then evenly spaced in rank")
        title = self.unit.score_title(self.axis)
        if self.lower_is_better:
            title += ", lower is better"
        note = "rank" if ranked else None
        chart = charts.intervals(rows, "model", self.score, title=title, note=note)
        return Figure("leaderboard", "Leaderboard", caption, chart)

    def _has_unshared_questions(self) -> bool:
        """Then a gap need not be the difference of two scores on the leaderboard."""
        if self.score != "mean" or "questions" not in self.pairs:
            return False
        return not self.models["questions"].eq(self.pairs["questions"].min()).all()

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
        interval = f"{confidence(self.alpha)} interval"
        caption = f"Each model minus the baseline, with its {interval}."
        if self._has_unshared_questions():
            caption += " Each gap is over the questions that both models answered."
        if count > 2:
            caption += f" {MANY_GAPS}"
        caption += thinned(count, window, "models, those nearest the baseline in rank")
        chart = gap_chart(rows, "model", f"{self.axis} minus the baseline's", self.unit)
        picker = Picker("Baseline", self.models["model"].to_list())
        return Figure("differences", "Differences from a baseline", caption, chart, picker)

    def matrix(self) -> Figure:
        kept = spaced(self.models.height, self.most)
        names, count = self.models["model"][kept].to_list(), len(kept)
        rows = self._both_ways(pl.col("_a").is_in(kept) & pl.col("_b").is_in(kept))
        rows = rows.select(row="a", column="b", difference="difference", verdict="verdict")
        rows = self.unit.scaled(rows.drop_nulls("difference"), "difference")
        rows = rows.with_columns(pl.col("verdict").replace(PLAINLY))
        reach = float(np.abs(rows["difference"].to_numpy()).max(initial=0)) or 1
        title = self.unit.gap_title("row minus column")
        shade = charts.shades("difference", title, -reach, reach, diverging=True)
        if self.lower_is_better:
            shade["scale"]["range"] = shade["scale"]["range"][::-1]
        cell = 34 if count <= _MOST_NUMBERS else max(5, min(18, 720 // count))
        axes = charts.grid_axes("column", "row", names)
        unresolved = pl.col("verdict").is_in([TOO_CLOSE, NOT_COMPARABLE])
        side = f"min(width / {count}, {cell})"
        dot = {"type": "circle", "color": theme.INK, "size": {"expr": f"pow(1 + {side} * 0.3, 2)"}}
        # Wide cells are parted by a line; narrow ones overlap slightly, which closes their seams.
        edge = {"stroke": theme.PAPER} if cell > 12 else {"width": {"band": 1.15}}
        layers = [charts.marks(rows, {"type": "rect", **edge}, color=shade, **axes)]
        if count <= _MOST_NUMBERS:
            number = Precision.for_noise(self.pairs["se"] * self.unit.factor)
            texts = pl.Series(number.each(rows["difference"], signed=True), dtype=pl.String)
            written = rows.with_columns(
                _text=pl.when(unresolved).then("• " + texts).otherwise(texts),
                _deep=pl.col("difference").abs() > 0.7 * reach,
            )
            layers.append(charts.cell_numbers(written, f"width / {count} > 54", **axes))
            dot["opacity"] = {"expr": f"width / {count} > 54 ? 0 : 0.7"}
        layers.append(charts.marks(rows.filter(unresolved), dot, **axes))
        caption = (
            "Blue where the row's model is ahead of the column's, orange where it is behind. A dot "
            f"marks a gap that is {TOO_CLOSE}." + thinned(self.models.height, self.most)
        )
        chart = {"layer": layers, "height": cell * count, "width": 240 + 90 * count}
        return Figure("pairs", "All pairs", caption, chart)

    def _both_ways(self, wanted: pl.Expr) -> pl.DataFrame:
        """`wanted` chooses pairs by the places of their models, `_a` and `_b`."""
        places = {"_a": place("a", self.models), "_b": place("b", self.models)}
        pairs = self.pairs.with_columns(**places).filter(wanted)
        return pl.concat([pairs, turned(pairs).with_columns(**places)])
