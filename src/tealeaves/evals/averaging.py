"""Ways to turn a question's samples into one score."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.grid import Eval
from tealeaves.messages import listed, option, plural
from tealeaves.stats.pass_at_k import all_pass, any_pass
from tealeaves.stats.split import Cells

_CHANCES = {"pass@": any_pass, "pass^": all_pass}
_USUAL_K = (2, 5, 10, 20, 50, 100, 200, 500, 1000)


def parsed(average: str) -> tuple[str, int | None]:
    """The way of averaging, and its k if it has one."""
    if average in ("mean", "majority"):
        return average, None
    if not (match := re.fullmatch(r"(pass[@^])([1-9]\d{0,8})", average)):
        remedy = "Choose mean, majority, or pass@k or pass^k with a number, such as pass@5"
        raise OptionError("average", f"{average!r} is not known", remedy)
    return match[1], int(match[2])


def averaged(scores: Eval, average: str) -> Eval:
    """The eval with each question's samples replaced by one score."""
    way, k = parsed(average)
    if way == "mean":
        return scores
    if scores.labelled is not None:
        cause = "people's labels can correct only a mean"
        raise InputError(option("average", average), cause, f"Add {option('judge_only', True)}")
    if k is None:
        return rescored(scores, _majority(scores))
    source = option("average", average)
    if not scores.cells.pass_fail.all():
        cause = f"{scores.name} has scores other than pass and fail"
        raise InputError(source, cause, "Use pass/fail scores, or the mean")
    if (fewest := _fewest_samples(scores)).min() < k:
        short = listed(scores.models.filter(fewest < k), 3)
        cause = f"{short} gave as few as {plural(fewest.min(), 'sample')} on {scores.name}"
        raise InputError(source, cause, "Lower k, or draw more samples")
    return rescored(scores, _chances(scores, way, k))


def every_way(scores: Eval) -> Iterator[tuple[str, Eval]]:
    """Each way that the samples allow. A model with too few for some k has no scores there."""
    yield "mean", scores
    if scores.labelled is not None or scores.statistic is not None:
        return
    cells, fewest = scores.sampled, _fewest_samples(scores)
    if scores.answers is not None and cells.count.max() > 1:
        yield "majority", averaged(scores, "majority")
    if not cells.pass_fail.all():
        return
    sizes = sorted({k for k in (*_USUAL_K, int(fewest.min())) if 1 < k <= fewest.max()})
    for way in _CHANCES:
        for k in sizes:
            enough = fewest >= k if scores.runs is None else fewest[scores.runs.model] >= k
            values = np.where(enough[:, None], _chances(scores, way, k), np.nan)
            yield f"{way}{k}", rescored(scores, values)


def rescored(scores: Eval, values: Floats) -> Eval:
    """`values` takes the place of `scores.sampled`."""
    runs = scores.runs
    if runs is not None:
        runs, values = replace(runs, cells=Cells.single(values, scores.scale)), runs.average(values)
    cells = replace(Cells.single(values, scores.scale), pass_fail=scores.cells.pass_fail)
    return replace(scores, cells=cells, runs=runs, answers=None, judgements=None, labelled=None)


def _chances(scores: Eval, way: str, k: int) -> Floats:
    top = scores.cells.top
    return top * _CHANCES[way](scores.sampled.mean / top, scores.sampled.count, k)


def _fewest_samples(scores: Eval) -> Floats:
    count = scores.sampled.count
    fewest = np.full(len(scores.models), np.inf)
    model = np.arange(len(count)) if scores.runs is None else scores.runs.model
    np.minimum.at(fewest, model, count.min(1, where=count > 0, initial=count.max()))
    return fewest


def _majority(scores: Eval) -> Floats:
    """The score of the commonest answer; ties share it. A blank answer casts no vote."""
    if scores.answers is None:
        cause = f"{scores.name} has no answers to vote on"
        raise InputError(option("average", "majority"), cause, "Add an 'answer' column")
    winners = (
        scores.answers.drop_nulls("answer")
        .group_by("cell", "answer")
        .agg(pl.len(), pl.col("score").mean())
        .filter(pl.col("len") == pl.col("len").max().over("cell"))
        .group_by("cell")
        .agg(pl.col("score").mean())
    )
    values = scores.sampled.mean.copy()
    values.put(winners["cell"].to_numpy(), winners["score"].to_numpy())
    return values
