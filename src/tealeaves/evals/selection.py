"""Pick the baseline and the candidates out of the results, and set them side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Annotated, TypedDict

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.grid import Eval, measurable
from tealeaves.evals.read.rows import UNNAMED, Rows
from tealeaves.evals.read.vocabulary import comes_later
from tealeaves.evals.tabulating import number_labels
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Option


class PairOptions(TypedDict, total=False):
    baseline: Annotated[
        str | int | None,
        Option(None, "The model to beat. Of two models or two files, the first."),
    ]
    candidate: Annotated[
        str | int | None, Option(None, "The model on trial. By default, all but the baseline.")
    ]


def chosen(
    rows: Rows, options: PairOptions, *, alone: bool = False
) -> tuple[str | None, list[str]]:
    """The baseline and the candidates. `alone` says that a candidate may do without a baseline."""
    models = number_labels(rows.frame, "model")[0].to_list()
    named = [
        None if name is None else str(name) for name in (options["baseline"], options["candidate"])
    ]
    for role, name in zip(("baseline", "candidate"), named, strict=True):
        if name is not None and name not in models:
            likely = listed(get_close_matches(name, models, 3) or models)
            cause = f"there is no model {name!r}"
            raise InputError(rows.source, cause, f"Give {option(role)} a name such as {likely}")
    baseline, candidate = named
    if baseline is not None and baseline == candidate:
        raise OptionError("candidate", "it is the same as the baseline", "Name two models")
    if baseline is None and len(models) == 2:
        baseline = next(model for model in models if model != candidate)
    candidates = (
        [model for model in models if model != baseline] if candidate is None else [candidate]
    )
    if (len(candidates) == 1 and alone) or (candidates and baseline is not None):
        return baseline, candidates
    if len(models) < 2:
        cause = f"there is only one model, {models[0]!r}"
        raise InputError(rows.source, cause, "Add the results of a second")
    cause = f"there are {len(models):,} models: {listed(models)}"
    remedy = f"Name two with {option('baseline')} and {option('candidate')}"
    raise InputError(rows.source, cause, f"{remedy}, or the baseline alone to compare all with it")


def check_roles(rows: Rows, baseline: str, candidate: str) -> None:
    """For a pair that is known only by its order. The wrong way round, a gate passes a loss."""
    if comes_later(baseline, candidate):
        cause = f"{baseline!r} came first, but the names suggest that {candidate!r} is the baseline"
    elif rows.in_one_folder and not comes_later(candidate, baseline):
        cause = f"nothing says whether {baseline!r} or {candidate!r} is the baseline"
    else:
        return
    ways = f"{option('baseline', candidate)} or {option('baseline', baseline)}"
    raise InputError(rows.source, cause, f"Add {ways}")


def only_models(rows: Rows, models: Sequence[str | None]) -> Rows:
    wanted = [model for model in models if model is not None]
    return replace(rows, frame=rows.frame.filter(pl.col("model").is_in(wanted)))


@dataclass(frozen=True)
class Match:
    """A candidate and its baseline, in that order, on the evals that both ran."""

    whole: list[Eval]
    """With every question that either answered."""
    shared: list[Eval]
    """The same, cut to the questions that both answered."""
    single: list[str]
    """The evals that were left out for having one question."""
    unshared: list[str]
    """The evals that only one of them ran."""
    notes: list[Note]


def head_to_head(evals: Sequence[Eval], candidate: str, baseline: str | None, rows: Rows) -> Match:
    names = pl.Series([candidate] if baseline is None else [candidate, baseline])
    common, unshared, notes = [], [], list[Note]()
    for scores in evals:
        present = names.filter(names.is_in(scores.models.implode()))
        if len(present) == len(names):
            common.append(scores.of_models(names))
        elif len(present):
            unshared.append(scores.name)
            text = f"Left out {scores.name}: only {present[0]} has results on it."
            notes.append(Note("eval-not-shared", text))
    if not common:
        cause = f"{baseline!r} and {candidate!r} have no eval in common"
        remedy = "Give results from the same eval, under one name"
        if any(note.code == "evals-from-arguments" for note in rows.notes):
            remedy = (
                f"Their tasks had other arguments; {option('trust_ids', True)} pairs them anyway"
            )
        raise InputError(rows.source, cause, remedy)
    whole, left_out = measurable(common, rows.source)
    single = [scores.name for scores in common if len(scores.questions) < 2]
    notes += (note for scores in whole for note in _unshared_questions(scores))
    return Match(whole, list(map(on_shared_questions, whole)), single, unshared, notes + left_out)


def on_shared_questions(scores: Eval) -> Eval:
    shared = scores.cells.count.min(0) > 0
    return scores.of_questions(shared) if 2 <= shared.sum() < len(shared) else scores


def _unshared_questions(scores: Eval) -> Iterator[Note]:
    lacks = (scores.cells.count == 0).sum(1)
    if lacks.any() and (shared := len(scores.questions) - lacks.sum()) > 1:
        opening = "Compared" if scores.name == UNNAMED else f"{scores.name}: compared"
        yield Note(
            "questions-not-shared",
            f"{opening} on the {plural(shared, 'question')} that both answered. "
            f"{scores.models[0]} lacks {lacks[0]:,} and the baseline {lacks[1]:,}.",
        )
