"""Refuse scores that show by their own pattern that their mean would mislead."""

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.grid import Eval
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.samples import INDEXES
from tealeaves.evals.scales import PERCENT, USUAL
from tealeaves.messages import listed, option

_TOPS = (1, 5, 10, 100)
# Scores pile up at the top of their scale: so many questions, and such a share of them.
_PILE, _PILE_SHARE = 10, 0.1
# On a rubric, a poor model may earn a mark now and then and never two.
_PILE_OF_ONES = 0.3
# Seconds are 1,000 milliseconds, and one model may well be a few times quicker than another.
_OTHER_UNIT = 300
_CODES = (-9999, -999, -99, -1, 99, 999, 9999)
_BY_CHANCE = 1e-5
# Reruns are few, and a search of larger tables for them would cost more than the analysis.
_MOST_RERUNS, _MOST_ROWS = 4, 1_000_000
_FEWEST_RERUN = 20
_STANDARD_ERRORS = 5


def check_one_scale(scores: Eval, source: str, *, stated: bool) -> None:
    cells, models = scores.cells, scores.models
    if cells.scale != PERCENT or cells.pass_fail.all():
        return
    highest = np.fmax.reduce(cells.mean, 1)
    ones, hundreds, best = highest == 1, cells.pass_fail & (highest > 1), "a pass is"
    if not (stated or (ones.any() and hundreds.any())):
        ones, hundreds, best = (highest > 0.5) & (highest <= 1), highest > 1, "scores run up to"
    if ones.any() and hundreds.any():
        low, high = listed(models.filter(ones), 3), listed(models.filter(hundreds), 3)
        raise _two_scales(source, f"{best} 1 for {low} but 100 for {high}")


def check_tops(scores: Eval, source: str) -> None:
    """A model that often scores 5 and never more was not marked out of 10."""
    if scores.scale not in USUAL or scores.scale.high == 1:
        return
    mean = scores.cells.mean
    highest, questions = np.fmax.reduce(mean, 1), (scores.cells.count > 0).sum(1)
    at_top = (mean == highest[:, None]).sum(1)
    least = np.maximum(_PILE, np.where(highest == 1, _PILE_OF_ONES, _PILE_SHARE) * questions)
    capped = np.isin(highest, _TOPS) & (at_top >= least) & (at_top < questions)
    single = scores.cells.count.max(1) == 1
    capped |= single & (highest > 0.5) & (highest <= 1) & (mean > np.floor(mean)).any(1)
    top = scores.scale.high
    # Marks out of 100 spread too thinly to pile up.
    full = highest > top / 2 if scores.scale == PERCENT else (highest == top) & (at_top >= _PILE)
    if full.any() and len(short := np.flatnonzero(capped & (highest < top))):
        one, others = scores.models[int(short[0])], listed(scores.models.filter(full), 3)
        cause = f"scores run up to {highest[short[0]]:g} for {one} but {top:g} for {others}"
        raise _two_scales(source, cause)


def check_time_units(scores: Eval, names: list[str], source: str) -> None:
    if not any(map(vocabulary.is_time, names)):
        return
    means = np.nanmean(scores.cells.mean, 1)
    if 0 < _OTHER_UNIT * means.min() < means.max():
        quick, slow = scores.models[int(means.argmin())], scores.models[int(means.argmax())]
        cause = (
            f"{slow} takes {means.max() / means.min():,.0f} times as long as {quick}, as if one "
            "were timed in milliseconds and the other in seconds"
        )
        raise _two_scales(source, cause)


def _two_scales(source: str, cause: str) -> InputError:
    remedy = f"Put all models on one scale, or if they are, state it with {option('scale')}"
    return InputError(source, cause, remedy)


def check_codes(scores: Eval, frame: pl.DataFrame, source: str) -> None:
    """Scripts write -1 or 999 where grading failed."""
    if scores.scale.low >= 0 and scores.scale.high <= 10:
        return
    ends = frame.select(low=pl.min("score"), high=pl.max("score")).row(0)
    for code in (end for end in ends if end in _CODES):
        is_code = frame["score"] == code
        rest = frame["score"].filter(~is_code)
        if rest.n_unique() < 2 or (rest < 0).any():
            continue
        if code > 0:
            stands_apart = bool(((rest <= 10) & (rest == rest.round())).all())
        elif code < -1 or (rest >= 5).any() or rest.n_unique() > 10:
            stands_apart = True
        else:  # Where -1 is a loss or a penalty, no model escapes it for long.
            own = (
                frame.select("model", code=is_code).group_by("model").agg(pl.len(), pl.sum("code"))
            )
            spared = own.filter(code=0)["len"].sum()
            stands_apart = (1 - is_code.sum() / (len(frame) - spared)) ** spared < _BY_CHANCE
        if stands_apart:
            low, high = rest.to_frame().select(low=pl.min("score"), high=pl.max("score")).row(0)
            raise InputError(
                source,
                f"scores run from {low:g} to {high:g} but for {is_code.sum():,} of {code:g}, "
                "which may stand for no score",
                f"Leave those blank, or if they are scores, state the scale with {option('scale')}",
            )


def check_repeats(scores: Eval, frame: pl.DataFrame, source: str) -> None:
    """Rows that repeat a question pass for samples where no column says what they are."""
    if not any(role in frame for role in (*INDEXES, "count")):
        _check_second_chances(scores, frame, source)
        _check_reruns(scores, frame, source)


def _check_reruns(scores: Eval, frame: pl.DataFrame, source: str) -> None:
    """A script that appends leaves a broken run above the one that replaced it."""
    if len(frame) > _MOST_ROWS:
        return
    most = scores.cells.count.max(1)
    if (models := scores.models.filter((most > 1) & (most <= _MOST_RERUNS))).is_empty():
        return
    rows = frame.lazy().with_row_index().filter(pl.col("model").is_in(models.to_list()))
    # First and last samples differ also where they were sorted by score, in all or by question.
    step = pl.col("score").diff()
    rows = rows.filter(((step > 0).any() & (step < 0).any()).over("model"))
    cells = rows.group_by("model", "question").agg(
        old=pl.first("score"), new=pl.last("score"), start=pl.first("index"), end=pl.last("index")
    )
    appended = cells.filter(pl.col("end") > pl.col("start").max().over("model"))
    change = pl.col("new") - pl.col("old")
    runs = appended.group_by("model").agg(
        pl.mean("old", "new"), pl.len(), se=change.std() / pl.len().sqrt()
    )
    unlike = runs.filter(
        pl.col("len") >= _FEWEST_RERUN, change.abs() > _STANDARD_ERRORS * pl.col("se")
    ).collect()
    if len(unlike):
        model, old, new, count, _ = unlike.sort("model").row(0)
        raise InputError(
            source,
            f"{model} answers {count:,} questions again further down, and scores {old:.3g} the "
            f"first time but {new:.3g} the last, so these may be different runs",
            "Keep the rows of one run; or to average them, number them in a 'sample' column",
        )


def _check_second_chances(scores: Eval, frame: pl.DataFrame, source: str) -> None:
    """To ask again only after a failure can only raise a score."""
    cells = scores.cells
    for row in np.flatnonzero(cells.pass_fail & (cells.count.max(1) > 1)).tolist():
        count = cells.count[row]
        passes = np.nan_to_num(cells.mean[row]) * count / scores.scale.high
        if passes.max() > 1.5 or not passes[count == 1].any():
            continue
        own = frame.filter(model=scores.models[row]).group_by("question")
        firsts = own.agg(passed=pl.first("score") > 0, again=pl.len() > 1)
        passed, again = firsts["passed"], firsts["again"]
        chance = (1 - int(passed.sum()) / len(passed)) ** int(again.sum())
        if not (passed & again).any() and chance < _BY_CHANCE:
            raise InputError(
                source,
                f"{scores.models[row]} has further rows for {again.sum():,} questions, all of "
                "which it first failed, so they may be retries",
                "Keep each question's first try or its last; or to average them, number them in a "
                "'sample' column",
            )
