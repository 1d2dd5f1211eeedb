"""Whether a candidate may ship. All that was given must be checked, and a gap in it never helps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.averaging import averaged
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.details import Details
from tealeaves.evals.grid import Eval, one_question
from tealeaves.evals.hidden_losses import hidden_losses
from tealeaves.evals.read.rows import Rows
from tealeaves.evals.restating import abstentions, shortfall
from tealeaves.evals.scales import PERCENT
from tealeaves.evals.selection import Match
from tealeaves.evals.suite import Suite, suite_of
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Option
from tealeaves.stats.split import ratio

_gating = partial(Option, group="Gating a release")
_SCHEMA: dict[str, Any] = {
    "candidate": pl.String,
    "require": pl.String,
    **dict.fromkeys(("margin", "at_least", "score", "score_low", "score_high"), pl.Float64),
    **dict.fromkeys(
        ("require_met", "at_least_met", "each_met", "incomplete", "passed"), pl.Boolean
    ),
}


class GateOptions(TypedDict, total=False):
    """A command exits with status 1 unless all of these are met; see `CompareResult.passed`."""

    require: Annotated[
        Literal["better", "not-worse"] | None,
        _gating(None, "What must be shown against the baseline. not-worse takes a margin."),
    ]
    margin: Annotated[
        float | None,
        _gating(
            None, "The largest difference that does not matter, on the scores' scale.", above=0
        ),
    ]
    each: Annotated[bool, _gating(False, "Also fail if any eval or slice is shown to be worse.")]
    at_least: Annotated[
        float | None,
        _gating(
            None,
            "The candidate's score must be shown to be above this, or below it where lower is "
            "better. Needs no baseline.",
        ),
    ]


def check_gate(options: GateOptions) -> None:
    if options["require"] == "not-worse" and options["margin"] is None:
        cause = "no test can show that a loss is exactly zero"
        remedy = f"Add {option('margin')}, the loss you would accept"
        raise InputError(option("require", "not-worse"), cause, remedy)


def needs_baseline(options: GateOptions) -> bool:
    return bool(
        options["at_least"] is None or options["require"] or options["margin"] or options["each"]
    )


def gate_table(rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, _SCHEMA).fill_nan(None)


@dataclass(frozen=True)
class Gate:
    options: GateOptions
    criteria: Criteria
    rows: Rows
    candidates: int
    """Each is tested at so much stricter a level, since any of them may be picked."""

    @property
    def is_set(self) -> bool:
        options = self.options
        return bool(options["require"] or options["each"]) or options["at_least"] is not None

    def decide(
        self,
        match: Match,
        suite: Suite,
        overall: dict[str, Any] | None,
        any_worse: bool,
        running: bool,
    ) -> tuple[dict[str, Any], list[Note]]:
        """A row of the `gate` table, and what stands in the way besides the scores."""
        require, floor = self.options["require"], self.options["at_least"]
        row: dict[str, Any] = {"candidate": match.whole[0].models[0], "require": require}
        row |= {"margin": self.options["margin"], "at_least": floor}
        reasons = list(self._unchecked(match))
        if require is not None and overall is not None:
            met = overall["verdict"] == "better" if require == "better" else overall["not_worse"]
            row["require_met"] = met
            reasons += self._at_worst(match, suite) if met else ()
        if floor is not None:
            figures, if_missing = self._against_floor(match, floor)
            row, reasons = row | figures, reasons + if_missing
        if self.options["each"]:
            row["each_met"] = not any_worse
            sliced = self.options.get("by") is not None
            reasons += hidden_losses(match, self.rows, self.criteria, sliced=sliced)
            if running and not any_worse:
                reasons.append("A part may yet prove worse, so the requirement waits for the end.")
        checks = (row.get(name, True) for name in ("require_met", "at_least_met", "each_met"))
        passed = all(checks) and not reasons
        if passed and match.single:
            raise one_question(match.single[0], self.rows.source)
        notes = [Note("gate-incomplete", text) for text in dict.fromkeys(reasons)]
        return row | {"incomplete": bool(reasons), "passed": passed}, notes

    def _unchecked(self, match: Match) -> Iterator[str]:
        if match.unshared:
            names = listed(match.unshared, 3)
            yield f"The requirement cannot be met without results on {names} from both models."
        if left_out := self.rows.left_out:
            yield (
                f"The requirement cannot be met while {listed(left_out, 3)} cannot be checked. "
                "To gate on the rest, name only their files."
            )
        if unused := self.rows.unused_metrics:
            yield (
                f"The requirement cannot be met, as the metric {listed(unused, 3)} was asked for "
                "and not checked. Gate on one metric at a time."
            )

    def _at_worst(self, match: Match, suite: Suite) -> Iterator[str]:
        """The gain must hold with the worst score for every answer that the candidate lacks."""
        gaps, sign = suite.comparison.gaps, self.criteria.sign
        missing = [_Missing(each, self.rows, self.criteria) for each in match.whole]
        if gaps is None or not (lacking := _counted(missing)):
            return
        margin = self.options["margin"] if self.options["require"] == "not-worse" else None
        needed = float(suite.weights @ [each.lost_gain() for each in missing]) - (margin or 0)
        level = self.criteria.alpha / self.candidates
        if not (sign * gaps.mean[0] > needed and gaps.p(sign * needed)[0] < level):
            yield f"The requirement is not met once {lacking} count against {suite.models[0]}."

    def _against_floor(self, match: Match, floor: float) -> tuple[dict[str, Any], list[str]]:
        """On all the questions that the candidate answered, whether or not the baseline did."""
        name, sign = match.whole[0].models[:1], self.criteria.sign
        criteria = replace(self.criteria, alpha=self.criteria.alpha / self.candidates)
        suite = suite_of(
            [Details.of(each.of_models(name), criteria) for each in match.whole], criteria
        )
        assert suite is not None
        scale, own = suite.comparison.measured.scale, suite.comparison.models
        if len(match.whole) == 1 and (statistic := match.whole[0].statistic) is not None:
            scale = statistic.scale or criteria.scale
        if scale is not None and scale.width and not scale.low <= floor <= scale.high:
            remedy = f"Give it on that scale, or state another with {option('scale')}"
            raise OptionError(
                "at_least", f"{floor:g} is outside the scores' scale, {scale}", remedy
            )
        if scale == PERCENT and criteria.scale is None and 0 < floor < 1:
            remedy = (
                f"If that is a share, write {100 * floor:g}; or else add "
                f"{option('scale', (0, 100))}"
            )
            raise OptionError("at_least", f"scores run from {scale}, and it is {floor:g}", remedy)
        lead = min(sign * own.low[0], sign * own.high[0]) - sign * floor
        figures = {"score": own.split.mean[0], "score_low": own.low[0], "score_high": own.high[0]}
        missing = [_Missing(each, self.rows, self.criteria) for each in match.whole]
        reasons = []
        if 0 < lead <= suite.weights @ [each.lost_score() for each in missing]:
            reasons.append(
                f"The requirement is not met once {_counted(missing)} count against {name[0]}."
            )
        return figures | {"at_least_met": bool(lead > 0)}, reasons


class _Missing:
    """What one eval lacks. Scores are turned so that higher is better, and the worst is 0."""

    def __init__(self, whole: Eval, rows: Rows, criteria: Criteria) -> None:
        scores = averaged(whole, criteria.average)
        worst = scores.scale.high if criteria.lower_is_better else scores.scale.low
        # Where people's labels give the verdict, a lost answer costs as much on their scale.
        stretch = (whole.human_scale or whole.scale).width / (whole.scale.width or 1)
        self._scores: Floats = criteria.sign * stretch * (scores.cells.mean - worst)
        self._unanswered = _unanswered(whole, rows)
        self.questions = np.isnan(self._scores).any(0).sum() + self._unanswered
        unscored = _unscored_samples(whole, rows)
        self.samples = unscored.sum()
        # Only in a mean does a sample have a fixed share. Otherwise it may decide its question.
        shares = (
            ratio(unscored, unscored + whole.cells.count[0]) if scores is whole else unscored > 0
        )
        self._at_worst = np.nan_to_num(self._scores[0] * (1 - shares))
        self._of_statistic = None
        if whole.statistic is not None:
            self.samples += abstentions(whole)
            self._of_statistic = shortfall(
                whole, shares.astype(float), self._unanswered, criteria.sign
            )

    def lost_score(self) -> float:
        if self._of_statistic is not None:
            return self._of_statistic[0]
        at_worst = self._at_worst.sum() / (len(self._at_worst) + self._unanswered)
        return max(0, float(np.nanmean(self._scores[0]) - at_worst))

    def lost_gain(self) -> float:
        """Where the baseline lacks a question, it is taken to do as well there as elsewhere."""
        if self._of_statistic is not None:
            return self._of_statistic[1]
        candidate, baseline = self._scores
        at_worst = self._at_worst.sum() / (len(candidate) + self._unanswered) - np.nanmean(baseline)
        return max(0, float(np.nanmean(candidate - baseline) - at_worst))


def _counted(missing: list[_Missing]) -> str:
    questions, samples = sum(m.questions for m in missing), sum(m.samples for m in missing)
    counts = [plural(n, noun) for n, noun in ((questions, "question"), (samples, "sample")) if n]
    return f"the {' and '.join(counts)} with no result" if counts else ""


def _unscored_samples(scores: Eval, rows: Rows) -> Floats:
    if "unscored" not in rows.frame:
        return np.zeros(len(scores.questions))
    own = rows.frame.filter(pl.col("unscored") > 0, eval=scores.name, model=scores.models[0])
    totals = dict(own.group_by("question").agg(pl.col("unscored").sum()).rows())
    return scores.questions.replace_strict(totals, default=0, return_dtype=pl.Float64).to_numpy()


def _unanswered(scores: Eval, rows: Rows) -> int:
    """How many questions the candidate was asked that are in no grid, having no score at all."""
    asked = rows.unscored_questions.filter(eval=scores.name, model=scores.models[0])["question"]
    return int((~asked.cast(pl.String).unique().is_in(scores.questions.implode())).sum())
