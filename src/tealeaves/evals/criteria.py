"""How the models of an eval are judged, and how the answers for several evals are joined."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.averaging import parsed
from tealeaves.evals.direction import in_one_direction, reversing
from tealeaves.evals.grid import Eval
from tealeaves.evals.read.rows import ReadOptions, Rows
from tealeaves.evals.read.sources import read_rows
from tealeaves.evals.scales import UNIT, check_scale
from tealeaves.evals.tabulating import evals_of, number_labels
from tealeaves.messages import Note, listed, option
from tealeaves.options import (
    Alpha,
    Option,
)
from tealeaves.signature import Signature
from tealeaves.stats.comparison import Comparison, Measured, allowing_for, infer
from tealeaves.stats.judges import Judgements, Leanings
from tealeaves.stats.runs import RunNoise
from tealeaves.stats.sequential import ONCE, Look
from tealeaves.stats.split import Scale

_scoring = partial(Option, group="Scoring")


class ScoreOptions(ReadOptions, total=False):
    """What every analysis of question-level scores takes."""

    alpha: Alpha
    scale: Annotated[
        tuple[float, float] | None,
        _scoring(
            None,
            "The lowest and the highest possible score. By default, the usual scale that the "
            "scores fit, or else their range.",
            check=check_scale,
            metavar="LOW HIGH",
        ),
    ]
    judge_only: Annotated[
        bool, _scoring(False, "Go by the judge's scores, and leave people's labels out.")
    ]
    fixed_judges: Annotated[
        bool,
        _scoring(False, "The claim is about these judges only, and not judges like them."),
    ]


class DirectionOptions(TypedDict, total=False):
    lower_is_better: Annotated[
        bool, _scoring(False, "For scores such as loss or error rate, unless the log says so.")
    ]
    lower_is_better_on: Annotated[
        str | Sequence[str] | None,
        _scoring(
            None,
            "An eval where lower is better, unlike on the rest. Its scores are reversed.",
            several="repeated",
            metavar="EVAL",
        ),
    ]
    higher_is_better: Annotated[
        bool, _scoring(False, "Confirms this for a score or eval whose name suggests otherwise.")
    ]


class EvalOptions(ScoreOptions, DirectionOptions, total=False):
    """What `noise` and `compare` share."""

    by: Annotated[
        str | None,
        Option(
            None,
            "A column, or a key of a log's metadata, to slice the results by.",
            metavar="COLUMN",
        ),
    ]
    average: Annotated[
        str,
        _scoring(
            "mean",
            "How to score a question that has several samples: mean, majority (the commonest "
            "answer), pass@5 (any of 5 passes) or pass^5 (all 5 pass). Any number can replace 5.",
            check=parsed,
        ),
    ]
    averaging: Annotated[
        bool, _scoring(False, "Show what each way of averaging does to the score and the noise.")
    ]
    ignore_blanks: Annotated[
        bool,
        _scoring(
            False,
            "Blank scores have nothing to do with the model, so a lead need not outlast them. A "
            "requirement still counts them.",
        ),
    ]
    weights: Annotated[
        Literal["evals", "questions"] | None,
        _scoring(None, "What counts equally in a suite of several evals. By default, evals."),
    ]


def read_results(results: Sequence[Any], options: ScoreOptions, by: str | None = None) -> Rows:
    if by is not None:
        options = options | {"columns": {**(options["columns"] or {}), "slice": by}}
    rows = read_rows(results, options)
    if options.get("averaging") and "statistic" in rows.frame:
        raise OptionError("averaging", "only a mean can be taken in other ways", "Leave it out")
    if options["judge_only"]:
        rows = replace(rows, frame=rows.frame.drop("human", strict=False))
    return in_one_direction(rows, options)


@dataclass(frozen=True)
class Criteria:
    """How the models of an eval are judged: the options, and the direction that its logs give."""

    alpha: float
    adjust: str = "holm"
    lower_is_better: bool = False
    weights: str = "evals"
    average: str = "mean"
    scale: Scale | None = None
    """As the user stated it."""
    show_text: bool = False
    fixed_judges: bool = False
    ignore_blanks: bool = False
    look: Look = ONCE

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Criteria":
        names = (field.name for field in fields(cls) if field.name != "scale")
        scale = None if options["scale"] is None else Scale(*map(float, options["scale"]))
        return cls(**{name: options[name] for name in names if options.get(name)}, scale=scale)

    @property
    def sign(self) -> int:
        """Turns a score so that higher is better."""
        return -1 if self.lower_is_better else 1

    def evals_of(self, rows: Rows) -> list[Eval]:
        return evals_of(rows, self.lower_is_better, self.scale)

    def signature(
        self,
        analysis: str,
        evals: Sequence[Eval],
        margin: float | None = None,
        planned: int | None = None,
    ) -> Signature:
        fields = {
            "average": self.average,
            "alpha": self.alpha,
            "adjust": self.adjust,
            "lower-is-better": self.lower_is_better,
            "margin": margin,
            "planned": planned,
            "weights": self.weights if len(evals) > 1 else None,
            "scale": ";".join({f"{e.scale.low:g},{e.scale.high:g}": None for e in evals}),
            "labels": "human" if any(each.labelled is not None for each in evals) else None,
            "judges": "fixed" if self.fixed_judges else None,
            "blanks": "ignored" if self.ignore_blanks else None,
            "statistic": statistics_of(evals),
        }
        return Signature(analysis, fields)

    def directed(self, rows: Rows) -> tuple["Criteria", list[Note]]:
        """With the direction that the logs give, and a note if that is news."""
        names = number_labels(rows.frame, "eval")[0].to_list() if rows.lower_is_better else []
        stated = {name: rows.lower_is_better.get(name) for name in names}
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
                rows.source,
                cause,
                f"Add {reversing(lower)}, analyse them apart, or choose with {option('metric')}",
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
        tables = ([np.array([*scores.runs_of(m).values()])] for m in range(len(scores.models)))
        return self.inferred(scores.measured(), tables if scores.runs else None, scores.judged())

    def inferred(
        self, measured: Measured, runs: Iterable[list[Floats]] | None, judged: Judgements | None
    ) -> Comparison:
        """`runs` has each model's table of runs by questions, in blocks that share neither."""
        leanings = None
        if judged is not None:
            leanings = Leanings.of(judged, len(measured.pass_fail), fixed=self.fixed_judges)
        return infer(
            measured,
            alpha=self.alpha,
            adjust=self.adjust,
            lower_is_better=self.lower_is_better,
            runs=None if runs is None else RunNoise.of_blocks(list(runs), borrow=True),
            leanings=leanings,
            look=self.look,
        )

    def allowing_for(self, comparison: Comparison, lost_leads: Floats | None) -> Comparison:
        if lost_leads is None or not len(comparison.a):
            return comparison
        return allowing_for(comparison, lost_leads, self.alpha, self.adjust, self.lower_is_better)


def statistics_of(evals: Sequence[Eval]) -> str | None:
    """For a signature."""
    return ";".join({e.statistic.signature: None for e in evals if e.statistic}) or None


def stacked(
    evals: Sequence[Eval], frames: Iterable[pl.DataFrame], kind: str = "eval"
) -> pl.DataFrame:
    """One table from one for each eval or slice, led by its name and closed by its statistic."""
    named = (
        frame.select(pl.lit(scores.name).alias(kind), pl.all()).with_columns(
            **{"statistic": pl.lit(scores.statistic.name)} if scores.statistic else {}
        )
        for scores, frame in zip(evals, frames, strict=True)
    )
    return pl.concat(named, how="diagonal_relaxed")


def one_row(**values: Any) -> pl.DataFrame:
    return pl.DataFrame([values]).fill_nan(None)


def gathered_notes(evals: Sequence[Eval], notes: Iterable[Iterable[Note]]) -> list[Note]:
    """Each note once, naming its evals unless it is true of all."""
    where: dict[Note, dict[str, None]] = {}
    for scores, texts in zip(evals, notes, strict=True):
        for text in texts:
            where.setdefault(text, {})[scores.name] = None
    count = len({each.name for each in evals})
    return [
        text if len(names) == count else text.about(listed(names, 3))
        for text, names in where.items()
    ]


def check_gap(parameter: str, gap: float | None, scale: Scale | None) -> None:
    if gap is not None and scale is not None and 0 < scale.width <= gap:
        remedy = f"Give it on that scale, or state another with {option('scale')}"
        if scale == UNIT:
            remedy = f"If that is in percentage points, write {gap / 100:g}"
        raise OptionError(parameter, f"scores run from {scale}, so {gap:g} is out of range", remedy)
