"""Is the candidate better than the baseline?"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Unpack

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals import design
from tealeaves.evals.caveats import UNDETECTABLE, caveats
from tealeaves.evals.criteria import Criteria, EvalOptions, check_gap, gathered_notes, stacked
from tealeaves.evals.details import Details
from tealeaves.evals.gate import decided
from tealeaves.evals.grid import one_question
from tealeaves.evals.noise import pairs_table
from tealeaves.evals.read.rows import Results
from tealeaves.evals.read.sources import read_rows
from tealeaves.evals.selection import PairOptions, chosen, head_to_head
from tealeaves.evals.suite import suite_of
from tealeaves.messages import Note, option
from tealeaves.options import Option, takes_options
from tealeaves.result import Result, table
from tealeaves.stats import multiple
from tealeaves.stats.comparison import Comparison


class CompareResult(Result, presenter="compare:ComparePresenter"):
    pairs: pl.DataFrame
    """A row per eval: a is the candidate and b the baseline."""
    suite_pairs: pl.DataFrame | None
    """With several evals, the mean over them, which gives the verdict."""
    gate: pl.DataFrame | None
    moved: pl.DataFrame
    """The questions whose score changed, largest change first."""
    next_steps: pl.DataFrame
    """What it would take to detect `difference`: more questions, or else more samples."""
    averaging: pl.DataFrame | None
    details: Mapping[str, Details]
    criteria: Criteria

    @property
    def overall(self) -> dict[str, Any]:
        """The row that the verdict rests on."""
        return (self.pairs if self.suite_pairs is None else self.suite_pairs).row(0, named=True)

    @property
    def verdict(self) -> str:
        """One of "better", "worse", "equivalent" and "not resolved"."""
        return str(self.overall["verdict"])

    @property
    def passed(self) -> bool | None:
        """Whether `require` was met; None if nothing was required."""
        return None if self.gate is None else bool(self.gate["passed"].item())


class CompareOptions(EvalOptions, PairOptions, total=False):
    require: Annotated[
        Literal["better", "not-worse"] | None,
        Option(
            None,
            "What a release needs; not-worse takes a margin. A command exits with 1 if it is "
            "unmet.",
            python="See `CompareResult.passed`.",
        ),
    ]
    margin: Annotated[
        float | None,
        Option(None, "The largest difference that does not matter, on the scores' scale.", above=0),
    ]


@takes_options
def compare(*results: Results, **options: Unpack[CompareOptions]) -> CompareResult:
    """Decide whether a candidate model beats a baseline, on the questions that both answered.

    Returns:
        The `verdict`, whether a requirement `passed`, and the tables `pairs`, `moved` and
        `next_steps`.

    Raises:
        InputError: If the results cannot be read, or do not show which two models are meant.

    Examples:
        >>> import tealeaves
        >>> scores = {"old": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10}
        >>> result = tealeaves.compare(scores, require="better")
        >>> result.verdict, result.passed
        ('better', True)
    """
    require, margin, alpha = options["require"], options["margin"], options["alpha"]
    if require == "not-worse" and margin is None:
        cause = "no test can show that a loss is exactly zero"
        raise InputError(
            option("require", require), cause, f"Add {option('margin')}, the loss you would accept"
        )
    rows = read_rows(results, options)
    names = chosen(rows, options)
    match = head_to_head(rows, *names)
    evals, notes = match.evals, match.notes
    criteria, direction = Criteria.of(options).directed(rows, evals)
    notes += direction
    pass_fail = all(scores.cells.pass_fail.all() for scores in evals)
    check_gap("margin", margin, pass_fail, max(scores.cells.top for scores in evals))
    if options["baseline"] is None and options["candidate"] is None:
        text = f"{names[0]} came first, so it is the baseline. {option('baseline')} changes that."
        notes.insert(0, Note("default-baseline", text))

    details = [Details.of(scores, criteria) for scores in evals]
    pairs = stacked(evals, (_row(e.comparison, e.scores.models, [e]) for e in details))
    adjusted = multiple.adjust(pairs["p"].to_numpy())
    pairs = _judged(pairs.with_columns(table(p_adjusted=adjusted)), margin, criteria)
    suite, suite_notes = suite_of(details)
    overall = None
    if suite is not None:
        overall = _judged(_row(suite.comparison, suite.models, details), margin, criteria)
    gate = None
    if require is not None:
        deciding = (pairs if overall is None else overall).row(0, named=True)
        gate, reasons = decided(require, margin, deciding, match, details)
        if gate["passed"].item() and match.single:  # Leaving an eval out must not open the gate.
            raise one_question(match.single[0], rows.source)
        notes = reasons + notes
    steps = _next_steps(suite.comparison if suite else details[0].comparison, margin, alpha)
    if steps["detectable"].item() is None and pass_fail and pairs["se"].fill_null(0).gt(0).all():
        notes.append(UNDETECTABLE)
    return CompareResult(
        pairs=pairs,
        suite_pairs=overall,
        gate=gate,
        moved=_largest_first(stacked(evals, map(_moved, details))),
        next_steps=steps,
        averaging=stacked(evals, (e.averaging_pairs for e in details))
        if options["averaging"]
        else None,
        details={each.scores.name: each for each in details},
        criteria=criteria,
        signatures=(criteria.signature("compare", suite=suite is not None, margin=margin),),
        notes=(*rows.notes, *notes, *suite_notes, *gathered_notes(evals, map(caveats, details))),
    )


def _row(comparison: Comparison, models: pl.Series, details: Sequence[Details]) -> pl.DataFrame:
    alone, pair = comparison.models.split, comparison.pairs.split
    moves = np.concatenate([np.subtract(*each.scores.cells.mean) for each in details])
    drawn = np.hstack([each.samples.cells.count for each in details])
    samples = drawn.sum(1) / (drawn > 0).sum(1)
    more = table(
        candidate_mean=alone.mean[:1],
        baseline_mean=alone.mean[1:],
        candidate_samples=samples[:1],
        baseline_samples=samples[1:],
        se_unpaired=np.hypot(*alone.error_of(alone.total)) + 0 * pair.total,
        rose=[np.count_nonzero(moves > 1e-12)],
        fell=[np.count_nonzero(moves < -1e-12)],
    )
    return pairs_table(comparison, models).hstack(more)


def _judged(pairs: pl.DataFrame, margin: float | None, criteria: Criteria) -> pl.DataFrame:
    """Every claim needs evidence, so an unknown on either side of a comparison fails it."""
    low, high = pl.col("ci_low"), pl.col("ci_high")
    gain, least, most = pl.col("difference"), low, high
    if criteria.lower_is_better:
        gain, least, most = -gain, -high, -low
    limit = pl.lit(margin, pl.Float64)
    resolved = pl.col("p_adjusted") < criteria.alpha
    within = (least > -limit) & (most < limit)
    verdict = (
        pl.when(resolved & (gain > 0))
        .then(pl.lit("better"))
        .when(resolved & (gain < 0))
        .then(pl.lit("worse"))
        .when(within)
        .then(pl.lit("equivalent"))
        .otherwise(pl.lit("not resolved"))
    )
    shown = {"not_worse": (least > -limit) | (verdict == "better"), "within_margin": within}
    claims = {
        name: pl.when(limit.is_not_null()).then(claim.fill_null(False))
        for name, claim in shown.items()
    }
    return pairs.with_columns(verdict=verdict, **claims)


def _moved(details: Details) -> pl.DataFrame:
    candidate, baseline = details.scores.cells.mean
    columns = {"baseline": baseline, "candidate": candidate, "difference": candidate - baseline}
    moves = table(question=details.scores.questions, **columns)
    return moves.filter(pl.col("difference").abs() > 1e-12)


def _largest_first(moved: pl.DataFrame) -> pl.DataFrame:
    """Equal rises and falls take turns, so that the first few show both."""
    change = pl.col("difference").round_sig_figs(10)
    turn = pl.int_range(pl.len()).over(change)
    return moved.sort(-change.abs(), turn, change)


def _next_steps(comparison: Comparison, margin: float | None, alpha: float) -> pl.DataFrame:
    """Designs that would detect the difference seen, or the margin if that is larger."""
    planner, _ = design.planner_from(comparison, alpha)
    questions, samples = design.pilot_size(comparison)
    target = max(abs(float(comparison.pairs.split.mean[0])), margin or 0)
    steps = dict.fromkeys(["difference", "detectable", "questions", "samples"], np.array([np.nan]))
    if planner is not None:
        steps["detectable"] = design.designs(planner, questions, samples)["difference"].to_numpy()
        if target > 0:
            steps["difference"] = np.array([target])
            steps["questions"] = planner.questions_for(target, samples)
            steps["samples"] = planner.samples_for(target, questions)
    return table(**steps).cast({"questions": pl.Int64, "samples": pl.Int64})
