"""From a sweep's scores to the best settings, their equals, and a recommendation."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tealeaves.messages import Note, option, plural
from tealeaves.result import table
from tealeaves.stats.multiple import within_margin

HEADLINE = "smooth_npmi"
FEWEST_RUNS = 3


def with_leaders(scores: pl.DataFrame, pairs: pl.DataFrame, alpha: float) -> pl.DataFrame:
    """Mark each measure's `best` setting, and as `tied` those that cannot be told from it."""
    merit = pl.when(measure="perplexity").then(-pl.col("score")).otherwise("score")
    scores = scores.with_columns(leader=pl.col("setting").get(merit.arg_max()).over("measure"))
    resolved = pairs.filter(pl.col("p_adjusted") < alpha).select("measure", "a", "b").rows()
    apart = {(measure, frozenset(sides)) for measure, *sides in resolved}
    rows = scores.select("measure", "setting", "leader").rows()
    best = [setting == leader for _, setting, leader in rows]
    tied = [b not in (a, None) and (name, frozenset((a, b))) not in apart for name, a, b in rows]
    return scores.drop("leader").hstack(table(best=best, tied=tied))


def choose(
    scores: pl.DataFrame, pairs: pl.DataFrame, margin: float, alpha: float
) -> tuple[pl.DataFrame, Note | None]:
    """The table of settings, and why none is recommended, if none is."""
    coherent = scores.filter(measure=HEADLINE)
    settings = coherent.select("setting", "model", "topics", "runs")
    columns = {"perplexity": "perplexity", "coherence": HEADLINE, "diversity": "diversity"}
    for name, measure in columns.items():
        values = scores.filter(measure=measure).select("setting", pl.col("score").alias(name))
        settings = settings.join(values, "setting", "left", maintain_order="left")
    reason = next(_obstacles(settings, coherent), None)
    p = np.full(len(settings), np.nan)
    if reason is None:
        names, own = settings["setting"], pairs.filter(measure=HEADLINE)
        a, b = (own[side].replace_strict(names, range(len(names))).to_numpy() for side in "ab")
        difference, se, df = (own[name].to_numpy() for name in ("difference", "se", "df"))
        p = within_margin(len(names), a, b, difference, se, df, margin)
    settings = settings.hstack(table(p_margin=p))
    settings = settings.with_columns(within_margin=pl.col("p_margin") < alpha)
    # With much noise not even the leader is shown to be near the best, yet it is the best bet.
    eligible = pl.when(pl.col("within_margin") | coherent["best"]).then("perplexity")
    chosen = (pl.int_range(pl.len()) == eligible.arg_min()).fill_null(False) & (reason is None)
    return settings.with_columns(recommended=chosen), reason


def edge_of_grid(settings: pl.DataFrame) -> Iterator[Note]:
    fewest, most = settings.select(pl.min("topics"), most=pl.max("topics")).row(0)
    for (size,) in settings.filter("recommended").select("topics").rows():
        if fewest < most and size in (fewest, most):
            which, more = ("most", "more") if size == most else ("fewest", "fewer")
            text = f"The choice has the {which} topics that were tried, so {more} may be better."
            yield Note("edge-of-grid", text)


def _obstacles(settings: pl.DataFrame, coherent: pl.DataFrame) -> Iterator[Note]:
    if len(settings) == 1:
        remedy = f"give several {option('topics')} or {option('model')} values to choose among"
        yield Note("one-setting", f"there is one setting; {remedy}")
    if (runs := settings["runs"][0]) < FEWEST_RUNS:
        yield Note(
            "few-runs",
            f"with {plural(runs, 'run')} of each, the luck of a seed cannot be told from the "
            f"merit of a setting; {option('runs', FEWEST_RUNS)} would fit only the missing runs",
        )
    if settings["perplexity"].has_nulls():
        yield Note("no-perplexity", "there is no held-out perplexity to choose by")
    if coherent["se"].has_nulls():
        text = "coherence has no error bar: its corpus is too small, or lacks the topics' words"
        yield Note("no-error-bars", text)
