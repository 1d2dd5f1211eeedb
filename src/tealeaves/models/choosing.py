"""From a sweep's scores to the best settings, their equals, and a recommendation."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tealeaves.estimates import NOT_COMPARABLE
from tealeaves.messages import Note, listed, option, plural
from tealeaves.result import table
from tealeaves.stats.multiple import within_margin
from tealeaves.topics.fairness import ABSENT, REPEATS

HEADLINE = "smooth_npmi"
FEWEST_RUNS = 3


def with_leaders(scores: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Mark each measure's `best` setting, and as `tied` those that cannot be told from it."""
    merit = pl.when(measure="perplexity").then(-pl.col("score")).otherwise("score")
    flattered = pl.col("setting").is_in(_flattered(scores, pairs))
    merit = pl.when(~flattered | (pl.col("measure") != HEADLINE)).then(merit)
    scores = scores.with_columns(leader=pl.col("setting").get(merit.arg_max()).over("measure"))
    resolved = pairs.filter(pl.col("verdict") != "not resolved").select("measure", "a", "b").rows()
    apart = {(measure, frozenset(sides)) for measure, *sides in resolved}
    rows = scores.select("measure", "setting", "leader").rows()
    best = [setting == leader for _, setting, leader in rows]
    tied = [b not in (a, None) and (name, frozenset((a, b))) not in apart for name, a, b in rows]
    return scores.drop("leader").hstack(table(best=best, tied=tied))


def _flattered(scores: pl.DataFrame, pairs: pl.DataFrame) -> list[str]:
    """The settings whose coherence rests on repeated topics."""
    diversity = dict(scores.filter(measure="diversity").select("setting", "score").rows())
    rows = pairs.filter(measure=HEADLINE, flaw=REPEATS).select("a", "b").rows()
    return [min(pair, key=diversity.__getitem__) for pair in rows]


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
    aside = _flattered(scores, pairs)
    settings = settings.with_columns(repeats=pl.col("setting").is_in(aside))
    own = pairs.filter(~pl.any_horizontal(pl.col("a", "b").is_in(aside)), measure=HEADLINE)
    reason = next(_obstacles(settings, coherent), None)
    p = np.full(len(settings), np.nan)
    if reason is None:
        kept = ~settings["repeats"].to_numpy()
        names = settings["setting"].filter(kept).to_list()
        a, b = (np.array([names.index(name) for name in own[side]], int) for side in "ab")
        difference, se, df = (own[name].to_numpy() for name in ("difference", "se", "df"))
        p[kept] = within_margin(len(names), a, b, difference, se, df, margin)
    settings = settings.hstack(table(p_margin=p))
    settings = settings.with_columns(within_margin=pl.col("p_margin") < alpha)
    # With much noise not even the leader is shown to be near the best, yet it is the best bet.
    eligible = settings.filter(pl.col("within_margin") | coherent["best"])
    choice = [] if reason else [_best_of(eligible, pairs)]
    settings = settings.with_columns(recommended=pl.col("setting").is_in(choice))
    unfair = own.filter(pl.any_horizontal(pl.col("a", "b").is_in(choice)), verdict=NOT_COMPARABLE)
    if unfair.height:
        return settings.with_columns(recommended=False), _not_comparable(unfair.row(0, named=True))
    return settings, reason


def _best_of(eligible: pl.DataFrame, pairs: pl.DataFrame) -> str:
    """Coherence is given up only for a gain in perplexity that is more than noise."""
    lowest = eligible.sort("perplexity", maintain_order=True)["setting"][0]
    close = pairs.filter(measure="perplexity", verdict="not resolved").select("a", "b").rows()
    equals = {lowest}.union(*(pair for pair in close if lowest in pair))
    finalists = eligible.filter(pl.col("setting").is_in(equals))
    return str(finalists.sort("coherence", descending=True, maintain_order=True)["setting"][0])


def _not_comparable(pair: dict[str, str]) -> Note:
    text = f"{pair['a']} and {pair['b']} cannot be compared fairly, because of their {pair['flaw']}"
    if pair["flaw"] == ABSENT:
        text += f"; without {option('reference')}, they are scored on a corpus that has them all"
    return Note("not-comparable", text)


def set_aside(settings: pl.DataFrame) -> Iterator[Note]:
    if names := settings.filter("repeats")["setting"].to_list():
        text = (
            f"Left out of the choice: {listed(names, 8)}. Some of their topics are near-copies of "
            "each other, which makes their coherence look better than it is."
        )
        yield Note("repeated-topics-set-aside", text)


def edge_of_grid(settings: pl.DataFrame) -> Iterator[Note]:
    fewest, most = settings.select(pl.min("topics"), most=pl.max("topics")).row(0)
    for (size,) in settings.filter("recommended").select("topics").rows():
        if fewest < most and size in (fewest, most):
            which, more = ("most", "more") if size == most else ("fewest", "fewer")
            text = (
                f"Try {more} topics too: the recommended setting has the {which} that were tried."
            )
            yield Note("edge-of-grid", text)


def _obstacles(settings: pl.DataFrame, coherent: pl.DataFrame) -> Iterator[Note]:
    if len(settings) == 1:
        remedy = f"give several {option('topics')} or {option('model')} values to choose among"
        yield Note("one-setting", f"there is one setting; {remedy}")
    if (runs := settings["runs"][0]) < FEWEST_RUNS:
        yield Note(
            "few-runs",
            f"with {plural(runs, 'run')} of each setting, one may lead through a lucky random "
            f"seed; run again with {option('runs', FEWEST_RUNS)}, which fits only the missing runs",
        )
    if settings["perplexity"].has_nulls():
        yield Note(
            "no-perplexity",
            "no held-out document was scored, so there is no perplexity to choose by",
        )
    if coherent["se"].has_nulls():
        text = "coherence has no error bar, as the corpus is too small or lacks the topics' words"
        yield Note("no-error-bars", text)
