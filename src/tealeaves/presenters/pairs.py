"""Pairs of models: either way round, and the leader against the runner-up."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tealeaves.estimates import NOT_COMPARABLE
from tealeaves.messages import plural
from tealeaves.presenters.columns import Row, gap_column, in_words, interval_column
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Column, Outcome, Table, Verdict
from tealeaves.report.charts import Chart
from tealeaves.report.numbers import PLAIN, Precision, Unit, confidence, p_value

_WORSE = {"better": "worse", "likely better": "likely worse"}
_OPPOSITES = _WORSE | {worse: better for better, worse in _WORSE.items()}
TOO_CLOSE = "too close to call"
PLAINLY = {"better": "clearly better", "worse": "clearly worse", "not resolved": TOO_CLOSE}
"""What people read for the verdicts that tables and JSON hold."""
MANY_GAPS = (
    "With several comparisons a clear verdict takes more evidence, so a bar can miss zero and "
    "still be too close to call."
)
GAP_COLUMNS = ("difference", "ci_low", "ci_high")
_COLOURS = {
    "better": theme.BLUE,
    "likely better": theme.SKY,
    "equivalent": theme.GREEN,
    "not resolved": theme.GREY,
    NOT_COMPARABLE: theme.YELLOW,
    "likely worse": theme.YELLOW,
    "worse": theme.ORANGE,
    "baseline": theme.INK,
}


def turned(pairs: pl.DataFrame, where: pl.Expr | bool = True) -> pl.DataFrame:
    """The same pairs, with a and b swapped."""
    swapped = {
        "a": pl.col("b"),
        "b": pl.col("a"),
        "difference": -pl.col("difference"),
        "ci_low": -pl.col("ci_high"),
        "ci_high": -pl.col("ci_low"),
        "verdict": pl.col("verdict").replace(_OPPOSITES),
    }
    return pairs.with_columns(
        pl.when(where).then(value).otherwise(name).alias(name) for name, value in swapped.items()
    )


def place(column: str, models: pl.DataFrame) -> pl.Expr:
    """Where in `models` the model in a column stands."""
    places = np.arange(models.height)
    return pl.col(column).replace_strict(models["model"], places, return_dtype=pl.Int64)


def leader_first(pairs: pl.DataFrame, ranked: pl.DataFrame) -> pl.DataFrame:
    return turned(pairs, place("a", ranked) > place("b", ranked))


def not_behind(ranked: pl.DataFrame, pairs: pl.DataFrame) -> list[str]:
    """The models that the first of `ranked` is not clearly better than."""
    first, names = ranked["model"][0], ranked["model"]
    own = turned(
        pairs.filter((pl.col("a") == first) | (pl.col("b") == first)), pl.col("b") == first
    )
    beaten = own.filter(pl.col("verdict").is_in(["better", "likely better"]))["b"]
    return names.filter(~names.is_in(beaten.implode())).to_list()[1:]


def verdict_column(pairs: pl.DataFrame) -> Column:
    verdicts = pairs["verdict"].replace(PLAINLY)
    return Column.text(verdicts.set(pairs["p"].is_null() & (verdicts == TOO_CLOSE), "not tested"))


def gap_chart(rows: pl.DataFrame, label: str, title: str, unit: Unit = PLAIN) -> Chart:
    """Differences against a line at zero, coloured by their `verdict`."""
    rows = unit.scaled(rows, *GAP_COLUMNS).with_columns(pl.col("verdict").replace(PLAINLY))
    colours = {PLAINLY.get(verdict, verdict): colour for verdict, colour in _COLOURS.items()}
    title = unit.gap_title(title)
    return charts.intervals(
        rows, label, "difference", title=title, by="verdict", colours=colours, reference=0
    )


def pair_table(pairs: pl.DataFrame, number: Precision, alpha: float) -> Table:
    """The closest pairs first."""
    pairs = pairs.sort(pl.col("difference").abs())
    columns = [
        Column.text(pairs["a"], "model"),
        Column.text(pairs["b"], "against"),
        verdict_column(pairs),
        gap_column("gap", pairs["difference"], number),
        interval_column(pairs, number, alpha, signed=True),
        Column("adjusted p", list(map(p_value, pairs["p_adjusted"]))),
    ]
    return Table(columns, 6)


@dataclass(repr=False, eq=False)
class Contest:
    """Topic models by one measure."""

    measure: str
    models: pl.DataFrame
    """Best first, with their `score`."""
    pairs: pl.DataFrame
    number: Precision
    alpha: float

    @property
    def top_pair(self) -> Row:
        """The leader against the runner-up."""
        names = self.models["model"][:2].implode()
        pair = self.pairs.filter(pl.col("a").is_in(names), pl.col("b").is_in(names))
        return leader_first(pair, self.models).row(0, named=True)

    def verdict(self, title: str = "") -> Verdict:
        outcome, text = self._alone(title) if self.models.height == 1 else self._against_runner_up()
        verdict = Verdict(text, outcome, self.measure, tuple(self.models["model"][:2]))
        return verdict.led_by(title) if title else verdict

    def _alone(self, title: str) -> tuple[Outcome, str]:
        row = self.models.row(0, named=True)
        claim = f" has {self.measure}" if title else f": {self.measure} is"  # One colon is enough.
        text = f"{row['model']}{claim} {self.number.score(row['score'])}"
        if row["ci_low"] is not None:
            text += f" ({self._interval(row, signed=False)})"
        if "topics" in row:
            text += f", over {plural(row['topics'], 'topic')}"
        return "one model", f"{text}."

    def _against_runner_up(self) -> tuple[Outcome, str]:
        pair, measure = self.top_pair, self.measure
        first, second, gap = pair["a"], pair["b"], self.number.gap(pair["difference"], signed=True)
        if pair["verdict"] == NOT_COMPARABLE:
            text = f"{first} and {second} are not comparable by {measure} ({gap})."
            return NOT_COMPARABLE, f"{text} {pair['reason']}"
        if pair["difference"] == 0:
            top = self.models["score"][0]
            tied = dict.fromkeys([first, second, *self.models.filter(score=top)["model"]])
            return "tied", f"{in_words(tied)} have the same {measure}, {self.number.score(top)}."
        if pair["p_adjusted"] is None:
            return "no error bar", (
                f"{first} scores {'highest' if pair['difference'] > 0 else 'lowest'} by {measure}, "
                f"{gap} over {second}, but with no error bar the difference cannot be judged."
            )
        evidence = f"{self._interval(pair, signed=True)}, adjusted p {p_value(pair['p_adjusted'])}"
        numbers = f"by {measure}: {gap} ({evidence})."
        if pair["verdict"] == "better":
            role = "the runner-up " if self.models.height > 2 else ""
            outcome: Outcome = "better"
            text = f"{first} is clearly better than {role}{second} {numbers}"
        else:
            outcome, text = "not resolved", f"{first} and {second} are {TOO_CLOSE} {numbers}"
        # Nothing can be said of a model that is not comparable, not even that it is close.
        unfair = self.pairs.filter(
            pl.any_horizontal(pl.col("a", "b") == first), verdict=NOT_COMPARABLE
        )
        spoken_of = {second, *unfair["a"], *unfair["b"]}
        if rivals := [
            name for name in not_behind(self.models, self.pairs) if name not in spoken_of
        ]:
            text += f" {first} is not clearly better than {in_words(rivals)}."
        return outcome, text

    def _interval(self, row: Row, *, signed: bool) -> str:
        ends = self.number.interval(row["ci_low"], row["ci_high"], signed=signed)
        return f"{confidence(self.alpha)} interval {ends}"
