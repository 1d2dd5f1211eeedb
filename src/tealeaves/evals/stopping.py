"""Whether a comparison in progress can stop, and how it got there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tealeaves.evals.details import Details
from tealeaves.evals.restating import Undefined
from tealeaves.evals.stages import Stage
from tealeaves.evals.suite import suite_of
from tealeaves.stats.bounded import padding
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.intervals import t_quantile
from tealeaves.stats.sequential import (
    FEWEST,
    HOPELESS,
    HOPELESS_GATE,
    Look,
    chance_by_the_end,
    chance_of_a_verdict,
)

Row = Mapping[str, Any]
_POINTS = 30
PROGRESS: dict[str, Any] = {
    "candidate": pl.String,
    "questions": pl.Int64,
    "planned": pl.Int64,
    "stop": pl.Boolean,
    "reason": pl.String,
    "chance": pl.Float64,
    "more_questions": pl.Int64,
}


@dataclass(frozen=True)
class Outlook:
    """One candidate's prospects. A lead is in standard errors, and above zero if it is ahead."""

    stage: Stage
    comparison: Comparison
    sign: int
    alpha: float
    margin: float | None

    def progress(self, pair: Row | None, gate: Row | None) -> dict[str, Any]:
        """A row of `progress`, from the candidate's overall pair and its row of the gate."""
        stage = self.stage
        row: dict[str, Any] = {"questions": stage.questions, "planned": stage.planned}
        left = stage.planned - stage.questions
        if stage.finished:
            return row | {"stop": True, "reason": "finished"}
        if stage.held:
            return row | {"stop": False, "reason": "waiting", "more_questions": left}
        if self._is_clear(pair, gate):
            return row | {"stop": True, "reason": "clear"}
        chance, lead = self._of_a_verdict() if gate is None else self._of_passing(gate)
        row |= {"chance": chance}
        if chance < (HOPELESS if gate is None else HOPELESS_GATE):
            return row | {"stop": True, "reason": "futile"}
        if lead > 0 and not (gate and (gate["each_met"] or gate["incomplete"])):
            df = self.comparison.pairs.df if pair else self.comparison.models.df
            growth = (t_quantile(df, 1 - stage.look.level(self.alpha) / 2)[0] / lead) ** 2 - 1
            left = int(min(left, max(np.ceil(stage.questions * growth), FEWEST)))
        return row | {"stop": False, "reason": "open", "more_questions": left}

    def _is_clear(self, pair: Row | None, gate: Row | None) -> bool:
        if gate is None:
            return pair is not None and pair["verdict"] != "not resolved"
        failed = gate["each_met"] is False
        if pair is not None and gate["require"] is not None:
            failed |= self._falls_short(pair["ci_low"], pair["ci_high"], -self.sign * _slack(gate))
        if gate["at_least"] is not None:
            failed |= self._falls_short(gate["score_low"], gate["score_high"], gate["at_least"])
        return bool(gate["passed"] or failed)

    def _falls_short(self, low: float | None, high: float | None, edge: float) -> bool:
        best = high if self.sign > 0 else low
        return best is not None and self.sign * (best - edge) < 0

    def _of_a_verdict(self) -> tuple[float, float]:
        """The chance of one by the end, and the lead of the nearest."""
        lead = self._lead(0)
        chance, nearest = float(chance_of_a_verdict(lead, self.stage.done, self.alpha)), abs(lead)
        if self.margin is not None:
            sides = self._lead(self.margin), -self._lead(-self.margin)
            chance += max(sum(map(self._chance, sides)) - 1, 0)
            nearest = max(nearest, min(sides))
        return min(chance, 1), nearest

    def _of_passing(self, gate: Row) -> tuple[float, float]:
        leads = [] if gate["require"] is None else [self._lead(_slack(gate))]
        if gate["at_least"] is not None:
            leads.append(self.sign * (gate["score"] - gate["at_least"]) / self._error(pair=False))
        lead = float(np.min(leads, initial=np.inf))
        return self._chance(lead), lead

    def _lead(self, slack: float) -> float:
        return float(self.sign * self.comparison.pairs.split.mean[0] + slack) / self._error()

    def _error(self, *, pair: bool = True) -> float:
        """Questions that have all gone one way so far do not show that the rest will."""
        measured = self.comparison.measured
        se = (self.comparison.pairs if pair else self.comparison.models).se[0]
        unseen = padding(measured.width, measured.units)[-1 if pair else 0]
        return float(np.sqrt(se**2 + np.nan_to_num(unseen))) or np.nan

    def _chance(self, lead: float) -> float:
        return float(chance_by_the_end(lead, self.stage.done, self.alpha))


def _slack(gate: Row) -> float:
    return float(gate["margin"]) if gate["require"] == "not-worse" else 0


def narrowing(details: Sequence[Details], stage: Stage) -> pl.DataFrame | None:
    """The difference and its interval at earlier points of the run, if it was shuffled."""
    if stage.held or (order := stage.reached) is None:
        return None
    look = Look.early(stage.planned) if stage.finished else stage.look
    early = replace(details[0].criteria, look=look)
    # A part of the run may have too few labels, and a quantile is looked at only once.
    statistics = (each.scores.statistic for each in details)
    if any(each.human_labels for each in details) or any(s and not s.formula for s in statistics):
        return None
    turns = [
        each.samples.questions.replace_strict(
            own["question"], own["turn"], default=order.height, return_dtype=pl.Int64
        ).to_numpy()
        for each in details
        for own in [order.with_row_index("turn").filter(eval=each.scores.name)]
    ]
    rows = []
    # The very first intervals fill the scale, and would flatten the rest of a figure.
    for count in np.unique(np.geomspace(order.height / 12, order.height, _POINTS).round())[:-1]:
        if min(np.count_nonzero(turn < count) for turn in turns) < FEWEST:
            continue
        try:
            parts = [
                Details.of(each.samples.of_questions(turn < count), early)
                for each, turn in zip(details, turns, strict=True)
            ]
        except Undefined:
            continue
        suite = suite_of(parts, early)
        assert suite is not None
        pairs = suite.comparison.pairs
        rows.append((int(count), pairs.split.mean[0], pairs.low[0], pairs.high[0]))
    numbers = dict.fromkeys(("difference", "ci_low", "ci_high"), pl.Float64)
    return pl.DataFrame(rows, {"questions": pl.Int64, **numbers}, orient="row").fill_nan(None)
