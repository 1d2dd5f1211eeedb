"""Rows of a candidate against its baseline, and what may be claimed of each."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tealeaves import estimates
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.details import Details
from tealeaves.evals.noise import judge_differences, pairs_table
from tealeaves.result import table
from tealeaves.stats import multiple
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.split import ratio


def pair_row(
    comparison: Comparison, details: Sequence[Details], margin: float | None
) -> pl.DataFrame:
    """For one eval or slice, or for the suite of all `details`."""
    alone, pair, gaps = comparison.models.split, comparison.pairs.split, comparison.gaps
    moves = np.concatenate([np.subtract(*each.scores.cells.mean) for each in details])
    drawn = np.hstack([each.samples.cells.count for each in details])
    samples = ratio(drawn.sum(1), (drawn > 0).sum(1))
    beyond = {}
    for name, side in (("_p_above_loss", -1), ("_p_below_gain", 1)):
        edge = np.nan if margin is None else side * details[0].criteria.sign * margin
        inside = gaps is not None and margin is not None and edge * (edge - gaps.mean[0]) > 0
        beyond[name] = gaps.p(edge) if gaps is not None and inside else np.ones(1)
    more = table(
        candidate_mean=alone.mean[:1],
        baseline_mean=alone.mean[1:],
        candidate_samples=samples[:1],
        baseline_samples=samples[1:],
        se_unpaired=np.hypot(*alone.error_of(alone.total)) + 0 * pair.total,
        rose=[np.count_nonzero(moves > 1e-12)],
        fell=[np.count_nonzero(moves < -1e-12)],
        **beyond,
        **({} if comparison.p_scored is None else {"_p_scored": comparison.p_scored}),
        **(judge_differences(details[0]) if len(details) == 1 else {}),
    )
    return pairs_table(comparison, details[0].scores.models).hstack(more)


def judged(
    rows: pl.DataFrame, criteria: Criteria, margin: float | None, by: str | None
) -> pl.DataFrame:
    """Every claim needs evidence, so an unknown fails it.

    A direction is adjusted for all the rows. A claim about the margin is made of each eval or slice
    (`by`) apart, and so is adjusted for the number of candidates.
    """

    def adjusted(name: str) -> pl.Expr:
        return pl.col(name).map_batches(
            lambda p: pl.Series(multiple.adjust(p.to_numpy()), nan_to_null=True), pl.Float64
        )

    def shown(name: str) -> pl.Expr:
        p = adjusted(name).over(by or pl.lit(0)) if rows["a"].n_unique() > 1 else pl.col(name)
        return (p < criteria.alpha).fill_null(False)

    direction = estimates.verdict(criteria.alpha, criteria.lower_is_better)
    if "_p_scored" in rows:
        scored = rows.with_columns(p=pl.coalesce("_p_scored", "p"))
        scored = scored.with_columns(p_adjusted=adjusted("p")).select(direction)
        rows = rows.drop("_p_scored").with_columns(scored_verdict=scored.to_series())
    rows = rows.with_columns(p_adjusted=adjusted("p"))
    within = shown("_p_above_loss") & shown("_p_below_gain")
    equivalent = (direction == "not resolved") & within
    claims = {
        "not_worse": shown("_p_above_loss") | (direction == "better"),
        "within_margin": within,
    }
    return rows.with_columns(
        verdict=pl.when(equivalent).then(pl.lit("equivalent")).otherwise(direction),
        **{name: pl.lit(None, pl.Boolean) if margin is None else c for name, c in claims.items()},
    ).drop("_p_above_loss", "_p_below_gain")
