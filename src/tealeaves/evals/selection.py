"""Pick the baseline and the candidate out of the results."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Annotated, TypedDict

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.grid import Eval, evals_of, measurable, number_labels
from tealeaves.evals.read.rows import Rows
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import (
    Option,
)


class PairOptions(TypedDict, total=False):
    baseline: Annotated[
        str | int | None, Option(None, "The model to beat. Of two models or two files, the first.")
    ]
    candidate: Annotated[str | int | None, Option(None, "The model on trial.")]


@dataclass(frozen=True)
class Match:
    evals: list[Eval]
    """Those that both models ran, candidate first, cut to the questions that both answered."""
    unanswered: list[Floats]
    """For each of those, the baseline's scores on the questions that the candidate lacks."""
    unscored: list[Floats]
    """For each of those, how many of the candidate's samples of each question had no score."""
    extremes: list[tuple[float, float]]
    """For each of those, the lowest and the highest score of a sample."""
    single: list[str]
    """The evals that were left out for having one question."""
    skipped: list[str]
    """The evals that only the baseline ran."""
    notes: list[Note]


def chosen(rows: Rows, options: PairOptions) -> tuple[str, str]:
    """Of two models, the first is the baseline unless either is named."""
    models = number_labels(rows.frame, "model")[0].to_list()
    named = [
        None if name is None else str(name) for name in (options["baseline"], options["candidate"])
    ]
    for role, name in zip(("baseline", "candidate"), named, strict=True):
        if name is not None and name not in models:
            likely = get_close_matches(name, models, 3) or models
            cause = f"there is no model {name!r}"
            raise InputError(
                rows.source, cause, f"Give {option(role)} a name such as {listed(likely)}"
            )
    if len(models) < 2:
        cause = f"there is only one model, {models[0]!r}"
        raise InputError(rows.source, cause, "Add the results of a second")
    if len(models) > 2 and None in named:
        cause = f"there are {len(models):,} models: {listed(models)}"
        raise InputError(
            rows.source, cause, f"Name two with {option('baseline')} and {option('candidate')}"
        )
    if named[0] is not None and named[0] == named[1]:
        raise OptionError("candidate", "it is the same as the baseline", "Name two models")
    others = (model for model in models if model not in named)
    first, second = (next(others) if name is None else name for name in named)
    return first, second


def head_to_head(rows: Rows, baseline: str, candidate: str) -> Match:
    frame = pl.concat(rows.frame.filter(pl.col("model") == name) for name in (candidate, baseline))
    common, evals, unanswered, skipped, notes = [], [], [], [], []
    for scores in evals_of(replace(rows, frame=frame)):
        if len(scores.models) < 2:
            text = f"Left out {scores.name}: only {scores.models[0]} has results on it."
            notes.append(Note("eval-not-shared", text))
            if scores.models[0] == baseline:
                skipped.append(scores.name)
        else:
            common.append(scores)
    if not common:
        cause = f"{baseline!r} and {candidate!r} have no eval in common"
        raise InputError(rows.source, cause, "Give results from the same eval, under one name")
    kept, left_out = measurable(common, rows.source)
    for scores in kept:
        unanswered.append(scores.cells.mean[1, scores.cells.count[0] == 0])
        shared = scores.cells.count.min(0) > 0
        if 2 <= shared.sum() < len(shared):
            lacks = (scores.cells.count == 0).sum(1)
            notes.append(
                Note(
                    "questions-not-shared",
                    f"{scores.name}: compared on the {plural(shared.sum(), 'question')} that both "
                    f"answered. The candidate lacks {lacks[0]:,} and the baseline {lacks[1]:,}.",
                )
            )
            scores = scores.of_questions(shared)
        evals.append(scores)
    score = pl.col("score")
    ends = frame.group_by("eval").agg(low=score.min(), high=score.max())
    extremes = {name: (low, high) for name, low, high in ends.rows()}
    return Match(
        evals,
        unanswered,
        [_unscored(frame, scores) for scores in evals],
        [extremes[scores.name] for scores in evals],
        [scores.name for scores in common if len(scores.questions) < 2],
        skipped,
        notes + left_out,
    )


def _unscored(frame: pl.DataFrame, scores: Eval) -> Floats:
    if "unscored" not in frame:
        return np.zeros(len(scores.questions))
    rows = frame.filter(pl.col("unscored") > 0, eval=scores.name, model=scores.models[0])
    totals = dict(rows.group_by("question").agg(pl.col("unscored").sum()).rows())
    return scores.questions.replace_strict(totals, default=0, return_dtype=pl.Float64).to_numpy()
