"""Whether a candidate may ship. All that was given must be checked, and a gap in it never helps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.criteria import Criteria, check_gap
from tealeaves.evals.details import Details
from tealeaves.evals.grid import Eval, one_question
from tealeaves.evals.missing import Missing, counted
from tealeaves.evals.read.rows import Rows
from tealeaves.evals.scales import PERCENT, UNIT
from tealeaves.evals.selection import Match, only_models
from tealeaves.evals.slices import slices_of
from tealeaves.evals.suite import Suite, suite_of
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Option
from tealeaves.stats.comparison import infer, measure
from tealeaves.stats.split import Cells, Scale

_gating = partial(Option, group="Gating a release")
# Without statistics and people's labels, for want of which a slice could be left out.
_PLAIN = ("eval", "model", "question", "score", "count", "cluster", "slice", "errored", "unscored")
# On a scale from 0 to 1, a margin this large was most likely meant as points.
_HUGE_MARGIN = 0.25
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
            None,
            "The largest gap that is too small to matter, on the scores' scale: 0.02 is 2 points "
            "where a pass scores 1.",
            above=0,
        ),
    ]
    each: Annotated[
        bool,
        _gating(False, "Also fail if the candidate is clearly worse on any one eval or slice."),
    ]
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


def check_margin(margin: float | None, scale: Scale | None, stated: Scale | None) -> None:
    check_gap("margin", margin, scale)
    if margin is not None and margin >= _HUGE_MARGIN and scale == UNIT and stated is None:
        raise _as_points("margin", margin, f"allows a gap of {100 * margin:g} points in 100")


def _as_points(name: str, value: float, effect: str) -> OptionError:
    remedy = (
        f"If that is in percentage points, write {value / 100:g}; or else add "
        f"{option('scale', (0, 1))}"
    )
    return OptionError(name, f"scores run from {UNIT}, so {value:g} {effect}", remedy)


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
            reasons += self._at_worst(match, suite, met)
        if floor is not None:
            figures, if_missing = self._against_floor(match, floor)
            row, reasons = row | figures, reasons + if_missing
        if self.options["each"]:
            row["each_met"] = not any_worse
            reasons += self._hidden_losses(match)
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

    def _missing(self, match: Match) -> list[Missing]:
        asked = self.rows.unscored_questions.filter(model=match.whole[0].models[0]).unique()
        by_eval = {own["eval"][0]: own["question"] for own in asked.partition_by("eval")}

        def unanswered(scores: Eval) -> int:
            blank = by_eval.get(scores.name, asked["question"].clear()).cast(pl.String)
            return int((~blank.is_in(scores.questions.implode())).sum())

        return [Missing(each, self.criteria, unanswered(each)) for each in match.whole]

    def _at_worst(self, match: Match, suite: Suite, met: bool) -> Iterator[str]:
        """The gain must hold with the worst score for every answer that the candidate lacks."""
        gaps, sign, missing = suite.comparison.gaps, self.criteria.sign, self._missing(match)
        lacking, doubted = counted(missing), self._doubted_leads(match)
        if gaps is None or not (lacking or any(doubted)):
            return
        margin = self.options["margin"] if self.options["require"] == "not-worse" else None
        scored, level = replace(gaps, slack=(0, 0)), self.criteria.alpha / self.candidates

        def outlasts(loss: float) -> bool:
            needed = loss - (margin or 0)
            return bool(sign * scored.mean[0] > needed and scored.p(sign * needed)[0] < level)

        if not (met or outlasts(0)):
            return
        lost = float(suite.weights @ [each.lost_gain() for each in missing])
        if lacking and not outlasts(lost):
            yield f"The requirement is not met once {lacking} count against {suite.models[0]}."
        elif any(doubted) and not outlasts(lost + float(suite.weights @ doubted)):
            yield (
                f"The requirement is not met without {suite.models[int(sign > 0)]}'s scores of 0 "
                "beside an error, which may be failed calls."
            )

    def _doubted_leads(self, match: Match) -> list[float]:
        """On each eval, how much of the lead comes from zeros that may stand for no answer."""
        # A 0 sinks the baseline, or where lower is better it flatters the candidate.
        frame, holder = self.rows.frame, int(self.criteria.sign > 0)
        if "doubted" not in frame:
            return [0.0] * len(match.shared)

        def lead(scores: Eval) -> float:
            own = frame.filter(eval=scores.name, model=scores.models[holder])
            shares = own.group_by("question").agg(pl.col("doubted").fill_null(False).mean())
            share = scores.questions.replace_strict(
                shares["question"].cast(pl.String), shares["doubted"], default=0.0
            )
            if scores.statistic is not None:  # Any one of them may decide it.
                return np.inf if share.sum() else 0.0
            return max(0, float(np.nanmean(share.to_numpy() * scores.cells.mean[1 - holder])))

        return [*map(lead, match.shared)]

    def _hidden_losses(self, match: Match) -> Iterator[str]:
        """An eval or slice must not pass for "no worse" because its results are missing."""
        names, criteria = match.whole[0].models, replace(self.criteria, average="mean")
        kinds = [match.whole]
        if self.options.get("by") is not None:
            frame = only_models(self.rows, names.to_list()).frame
            frame = frame.filter(pl.col("eval").is_in([each.name for each in match.whole]))
            yield from _unfit_slices(replace(self.rows, frame=frame), match, criteria)
            if any(each.questions or each.samples for each in self._missing(match)):
                plain = replace(self.rows, frame=frame.select(r for r in _PLAIN if r in frame))
                unscaled = replace(criteria, scale=None if "human" in frame else criteria.scale)
                kinds.append(slices_of(plain, unscaled.evals_of(plain), criteria)[0])
        for parts in kinds:
            strict = replace(criteria, alpha=criteria.alpha / len(parts))
            if worse := [part.name for part in parts if _loses_at_worst(part, names, strict)]:
                yield (
                    f"{names[0]} is worse on {listed(worse, 3)} once its missing results count "
                    "against it."
                )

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
        is_rate = all(each.out_of == 1 for each in match.whole)
        if is_rate and criteria.lower_is_better and criteria.scale is None and floor == 1:
            raise _as_points("at_least", floor, "allows any score")
        lead = min(sign * own.low[0], sign * own.high[0]) - sign * floor
        figures = {"score": own.split.mean[0], "score_low": own.low[0], "score_high": own.high[0]}
        missing = self._missing(match)
        reasons = []
        if 0 < lead <= suite.weights @ [each.lost_score() for each in missing]:
            reasons.append(
                f"The requirement is not met once {counted(missing)} count against {name[0]}."
            )
        return figures | {"at_least_met": bool(lead > 0)}, reasons


def _unfit_slices(rows: Rows, match: Match, criteria: Criteria) -> Iterator[str]:
    labels = rows.frame.group_by("eval", "question").agg(pl.col("slice").drop_nulls().n_unique())
    if torn := int((labels["slice"] > 1).sum()):
        yield (
            f"The requirement cannot be met while {plural(torn, 'question')} fall in several "
            "slices."
        )
    if "human" in rows.frame and slices_of(rows, match.whole, criteria)[1]:
        yield "The requirement cannot be met while slices lack people's labels."


def _loses_at_worst(part: Eval, names: pl.Series, criteria: Criteria) -> bool:
    """On the baseline's questions. The candidate may have no score in the part at all."""
    if names[1] not in part.models:
        return False
    own = part.of_models(names if names[0] in part.models else names[1:])
    missing, theirs = Missing(own, criteria), own.cells.count[-1] > 0
    if own.scale.width == np.inf:  # As for perplexity, one worst score outweighs all else.
        return bool(len(own.models) < 2 or missing.samples or (own.cells.count[0] == 0).any())
    ours = missing.at_worst(0) if len(own.models) > 1 else np.zeros(len(theirs))
    if len(own.models) > 1 and np.array_equal(ours[theirs], missing.scores[0, theirs]):
        return False
    scale = Scale(0, (own.human_scale or own.scale).width)
    cells = Cells.single(np.array([ours, missing.scores[-1]]), scale)
    found = infer(measure(cells, own.clusters), alpha=criteria.alpha, look=criteria.look)
    return bool(found.pairs.split.mean[0] < 0 and found.p[0] < criteria.alpha)
