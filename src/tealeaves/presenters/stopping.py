"""Whether a comparison in progress can stop."""

from collections.abc import Iterator

import polars as pl

from tealeaves.evals.compare import CompareResult
from tealeaves.messages import listed, option, plural
from tealeaves.presenters.pairs import GAP_COLUMNS
from tealeaves.report import charts
from tealeaves.report.blocks import Paragraph, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Unit, confidence
from tealeaves.stats.sequential import HOPELESS, HOPELESS_GATE

METHOD = Paragraph(
    "The run was planned at a fixed size, and every interval and p allows for looking at it after "
    "each question. That makes them wider than those of a single look: much wider on the way, and "
    "a little wider at the end. A run that stops early tends to overstate its difference."
)


def verdict(progress: pl.DataFrame, *, gated: bool) -> Verdict:
    running = tuple(progress.filter(~pl.col("stop"))["candidate"])
    if progress.height > 1:
        text = f"Keep running {listed(running, 3)}." if running else "Every run can stop."
        return Verdict(text, "keep going" if running else "stop", None, running)
    row = progress.row(0, named=True)
    at = f"{row['questions']:,} of {plural(row['planned'], 'question')}"
    match row["reason"]:
        case "finished":
            text = f"Stop: all {plural(row['planned'], 'planned question')} are in."
        case "clear":
            text = f"Stop: the answer is clear at {at}."
        case "futile":
            goal, most = (
                ("meeting the requirement", HOPELESS_GATE)
                if gated
                else ("a clear winner", HOPELESS)
            )
            text = f"Stop: at {at}, the chance of {goal} by the end is under {100 * most:g}%."
        case _ if not row["more_questions"]:
            text = "Keep going: every question has begun, but samples are still to come."
        case "waiting":
            text = f"Keep going: {at} are in, and nothing can be decided yet."
        case _ if row["questions"] + row["more_questions"] < row["planned"]:
            text = (
                f"Keep going: {at} are in, and about {row['more_questions']:,} more may settle it."
            )
        case _:
            text = f"Keep going: {at} are in, and it may take all the rest."
    return Verdict(text, "keep going" if running else "stop", None, (row["candidate"],))


def advice(progress: pl.DataFrame) -> pl.Series:
    """A cell for each candidate."""
    word = pl.when("stop").then(pl.lit("stop")).otherwise(pl.lit("keep going"))
    return progress.select(pl.format("{} (at {})", word, "questions")).to_series()


def next_step(result: CompareResult) -> str | None:
    """None where the advice is that for a finished run."""
    if result.progress is None:
        return None
    row = result.progress.row(0, named=True)
    if not row["stop"]:
        return "keep running, and check again as often as you like: the verdict allows for that."
    if row["reason"] == "futile":
        return (
            "the rest of this run is unlikely to change the answer. That does not show the models "
            "to be equal: the interval says how far apart they may be."
        )
    if row["reason"] == "clear" and result.passed is False:
        return "this needs no more data. Read the questions that moved, to see what changed."
    return None


def adding_safely(questions: int | None = None) -> str:
    return (
        "Fix the total first, since adding questions until one model wins finds false winners. To "
        f"check as you go, run them in random order and give {option('planned', questions)} "
        f"and {option('shuffled', True)}."
    )


def narrowing(result: CompareResult, unit: Unit) -> Iterator[Figure]:
    if (looks := result.looks) is None or looks.height < 2:
        return
    x = charts.quantity("questions", domain=[0, result.options["planned"]], nice=False)
    y = charts.quantity("difference", unit.gap_title("candidate minus baseline"))
    looks = unit.scaled(looks, *GAP_COLUMNS)
    chart = charts.curves(looks, x, y, band=("ci_low", "ci_high"))
    caption = (
        f"The difference as the run grew, with a {confidence(result.criteria.alpha)} interval that "
        "stays valid however often you look. The axis ends at the planned size."
    )
    chart = charts.overlay(chart, charts.rule(y=0))
    yield Figure("narrowing", "The interval as questions came in", caption, chart)
