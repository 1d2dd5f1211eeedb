"""What the tables share: cells, marks and the words of a caption."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from tealeaves.estimates import NOT_COMPARABLE
from tealeaves.report.numbers import (
    Precision,
    Unit,
    confidence,
)
from tealeaves.report.paper import Cell, Mark, PaperTable, Scores

_ADJUSTMENTS = {"holm": "Holm", "bh": "Benjamini-Hochberg"}
_MARKS = {"not resolved": Mark.TIED, "equivalent": Mark.TIED, "likely": Mark.LIKELY}


def table_of(
    columns: Sequence[Scores], opening: str, tests: str, models: Iterable[str] = ()
) -> PaperTable:
    """In the order of the first column. `models` adds those that may have no score at all."""
    scored = (model for column in columns for model in column.cells)
    return PaperTable(list(dict.fromkeys([*scored, *models])), columns, opening, tests)


def marked_column(
    name: str,
    rows: pl.DataFrame,
    pairs: pl.DataFrame,
    number: Precision,
    lower_is_better: bool = False,
) -> Scores:
    """`rows` has each `model` and its `score`, and `pairs` the `verdict` on `a` against `b`."""
    rows = rows.drop_nulls("score").sort(
        "score", descending=not lower_is_better, maintain_order=True
    )
    cells = score_cells(rows, number)
    marks, obstacle = _marks(rows, pairs) if rows.height > 1 else ({}, "")
    cells |= {model: replace(cells[model], mark=mark) for model, mark in marks.items()}
    remark = f"No best is marked for {name}: {obstacle}." if obstacle else ""
    return Scores(name, cells, percent_sign(number.unit), lower_is_better, remark)


def _marks(ranked: pl.DataFrame, pairs: pl.DataFrame) -> tuple[dict[str, Mark | None], str]:
    """Each model's mark, or else why none can be given."""
    # Equal scores that were summed in another order differ in their last bits.
    leaders = ranked.filter(pl.col("score").is_close(ranked["score"][0], rel_tol=1e-12))["model"]
    scored, sides = ranked["model"].implode(), pl.col("a", "b")
    pairs = pairs.filter(pl.any_horizontal(sides.is_in(leaders.implode())))
    winner = pl.when(verdict="better").then("a").when(verdict="worse").then("b")
    for rival in pairs.select(winner).to_series().drop_nulls():
        if rival not in leaders:
            return {}, f"{rival} is clearly better than the top scorer when the two are compared"
    pairs = pairs.filter(pl.all_horizontal(sides.is_in(scored)))
    for a, b in pairs.filter(verdict=NOT_COMPARABLE)["a", "b"].rows():
        return {}, f"{a} and {b} are not comparable"
    if (tested := pairs.drop_nulls("p_adjusted")).is_empty():
        return {}, "its gaps could not be tested"
    marks: dict[str, Mark | None] = dict.fromkeys(ranked["model"], Mark.UNTESTED)
    # The weakest evidence comes last: one tied with any of several leaders is tied.
    strength = pl.col("verdict").replace_strict({"better": 0, "worse": 0, "likely": 1}, default=2)
    for a, b, verdict in tested.sort(strength)["a", "b", "verdict"].rows():
        marks[a] = marks[b] = _MARKS.get(verdict)
    return marks | dict.fromkeys(leaders, Mark.BEST), ""


def score_cells(rows: pl.DataFrame, number: Precision, *, signed: bool = False) -> dict[str, Cell]:
    def cell(row: Mapping[str, float | None]) -> Cell:
        ends = row.get("ci_low"), row.get("ci_high")
        # A comma between thousands would be taken for the one between the ends.
        score, low, high = (
            number(value, signed=signed).replace(",", "") for value in (row["score"], *ends)
        )
        return Cell(score, None if None in ends else (low, high))

    return {row["model"]: cell(row) for row in rows.drop_nulls("score").iter_rows(named=True)}


def percent_sign(unit: Unit) -> str:
    return "%" if unit.is_percent else ""


def interval_words(alpha: float) -> str:
    return f"{confidence(alpha)} intervals in brackets"


def verdict_words(alpha: float, kind: str = "paired tests", adjust: str = "holm") -> str:
    return (
        f"Unmarked scores are clearly worse than the best ({kind} at {alpha:g}, with the "
        f"{_ADJUSTMENTS[adjust]} correction for the number of pairs)."
    )
