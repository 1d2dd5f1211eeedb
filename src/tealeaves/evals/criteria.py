"""How the models of an eval are judged, and how the answers for several evals are joined."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.averaging import parsed
from tealeaves.evals.grid import Eval
from tealeaves.evals.read.rows import ReadOptions, Rows
from tealeaves.messages import Note, listed, option
from tealeaves.options import (
    Alpha,
    Option,
)
from tealeaves.signature import Signature
from tealeaves.stats.comparison import Comparison, Measured, allowing_for_unseen, infer, measure
from tealeaves.stats.runs import RunNoise

_scoring = partial(Option, group="Scoring")


class EvalOptions(ReadOptions, total=False):
    """What `noise` and `compare` share."""

    alpha: Alpha
    lower_is_better: Annotated[
        bool, _scoring(False, "For scores such as loss or error rate, unless the log says so.")
    ]
    average: Annotated[
        str,
        _scoring(
            "mean",
            "How samples make a question's score: mean, majority, or such as pass@5 or pass^5.",
            check=parsed,
        ),
    ]
    averaging: Annotated[
        bool, _scoring(False, "Show what each way of averaging does to the score and the noise.")
    ]
    weights: Annotated[
        Literal["evals", "questions"],
        _scoring("evals", "What counts equally in a suite of several evals."),
    ]


@dataclass(frozen=True)
class Criteria:
    """How the models of an eval are judged: the options, and the direction that its logs give."""

    alpha: float
    adjust: str = "holm"
    lower_is_better: bool = False
    weights: str = "evals"
    average: str = "mean"

    @classmethod
    def of(cls, options: EvalOptions, adjust: str = "holm") -> "Criteria":
        alpha, lower = options["alpha"], options["lower_is_better"]
        return cls(alpha, adjust, lower, options["weights"], options["average"])

    def signature(self, analysis: str, *, suite: bool, margin: float | None = None) -> Signature:
        fields = {
            "average": self.average,
            "alpha": self.alpha,
            "adjust": self.adjust,
            "lower-is-better": self.lower_is_better,
            "margin": margin,
            "weights": self.weights if suite else None,
        }
        return Signature(analysis, fields)

    def directed(self, rows: Rows, evals: Sequence[Eval]) -> tuple["Criteria", list[Note]]:
        """With the direction that the logs give, and a note if that is news."""
        stated = {scores.name: rows.lower_is_better.get(scores.name) for scores in evals}
        lower = [name for name, way in stated.items() if way]
        if self.lower_is_better:
            if higher := [name for name, way in stated.items() if way is False]:
                cause = f"{listed(higher, 3)} is scored by log-likelihood, where higher is better"
                raise OptionError("lower_is_better", cause, "Leave it out")
            return self, []
        if not lower:
            return self, []
        if others := [name for name in stated if name not in lower]:
            cause = f"lower is better on {listed(lower, 3)}, but not on {listed(others, 3)}"
            raise InputError(
                rows.source, cause, f"Analyse them apart, or choose with {option('metric')}"
            )
        note = f"The metric of {listed(lower, 3)} is better when lower, and is judged so."
        return replace(self, lower_is_better=True), [Note("lower-is-better", note)]

    def shares(self, evals: Sequence[Eval]) -> Floats:
        """Each eval's weight in a suite."""
        sizes = np.array(
            [len(each.questions) if self.weights == "questions" else 1 for each in evals]
        )
        shares: Floats = sizes / sizes.sum()
        return shares

    def compared(self, scores: Eval) -> Comparison:
        runs = None if scores.runs is None else scores.runs.tables(len(scores.models))
        return self.inferred(measure(scores.cells, scores.clusters), runs, [scores])

    def inferred(
        self, measured: Measured, runs: Iterable[dict[str, Floats]] | None, evals: Sequence[Eval]
    ) -> Comparison:
        tables = None if runs is None else [np.array([*each.values()], ndmin=2) for each in runs]
        comparison = infer(
            measured,
            alpha=self.alpha,
            adjust=self.adjust,
            lower_is_better=self.lower_is_better,
            runs=None if tables is None else RunNoise.of(tables),
        )
        return allowing_for_unseen(comparison, [each.cells.mean for each in evals], self.alpha)


def stacked(evals: Sequence[Eval], frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One table from one per eval, led by the eval's name."""
    named = (
        frame.select(pl.lit(scores.name).alias("eval"), pl.all())
        for scores, frame in zip(evals, frames, strict=True)
    )
    return pl.concat(named, how="diagonal_relaxed")


def one_row(**values: Any) -> pl.DataFrame:
    return pl.DataFrame([values]).fill_nan(None)


def gathered_notes(evals: Sequence[Eval], notes: Iterable[Iterable[Note]]) -> list[Note]:
    """Each note once, naming its evals unless it is true of all."""
    where: dict[Note, list[str]] = {}
    for scores, texts in zip(evals, notes, strict=True):
        for text in texts:
            where.setdefault(text, []).append(scores.name)
    return [
        text if len(names) == len(evals) else text.about(listed(names, 3))
        for text, names in where.items()
    ]


def check_gap(parameter: str, gap: float | None, pass_fail: bool, top: float) -> None:
    if gap is not None and pass_fail and gap >= top:
        cause = f"pass rates run from 0 to {top:g}, so {gap:g} is out of range"
        points = f"If that is in percentage points, write {gap / 100:g}"
        raise OptionError(parameter, cause, points if top == 1 else "Give it in percentage points")
