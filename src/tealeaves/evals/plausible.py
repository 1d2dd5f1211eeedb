"""Refuse scores that show by their own pattern that their mean would mislead."""

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError
from tealeaves.evals.grid import Eval
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.rows import Rows
from tealeaves.evals.read.samples import INDEXES
from tealeaves.evals.scales import PERCENT, USUAL
from tealeaves.messages import listed, option

_TOPS = (1, 5, 10, 100)
# Scores pile up at the top of their scale: so many questions, and such a share of them.
_PILE, _PILE_SHARE = 20, 0.1
# On a rubric, a poor model may often earn one mark and never two.
_PILE_OF_ONES = 0.6
# Marks of 0, 5 and 10 alone may be a poor model's out of 100.
_FEWEST_MARKS = 4
_FEW = 5
# A model that leads by this share of the range on the rest may well escape a penalty.
_LEAD = 0.1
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
    top = scores.scale.high
    # Marks out of 100 spread too thinly to pile up.
    full = highest > top / 2 if scores.scale == PERCENT else (highest == top) & (at_top >= _FEW)
    if not full.any():
        return
    piled = (at_top >= np.maximum(_PILE, _PILE_SHARE * questions)) & (at_top < questions)
    single = scores.cells.count.max(1) == 1
    short = (highest < top) & np.where(highest <= 1, highest > 0.5, piled)
    if not short.any():
        return
    theirs = _marks(mean[full])
    for row in np.flatnonzero(short).tolist():
        own, high = _marks(mean[row]), highest[row]
        if high > 1:
            unlike = high in _TOPS and len(own) >= _FEWEST_MARKS
            unlike |= high == top - 1 and _is_one_lower(mean[row], mean[full], theirs)
        elif single[row] and (own % 1).any():
            unlike = not (theirs % 1).any()
        else:
            mostly = at_top[row] >= _PILE_OF_ONES * questions[row]
            from_one = theirs[0] == 1 and (mean[full] == 1).mean() >= _PILE_SHARE
            unlike = high == 1 and piled[row] and (mostly or from_one or len(theirs) == 2)
        if unlike:
            cause = (
                f"scores run from {own[0]:g} to {high:g} for {scores.models[row]} but from "
                f"{theirs[0]:g} to {theirs[-1]:g} for {listed(scores.models.filter(full), 3)}"
            )
            raise _two_scales(source, cause)


def _marks(scores: Floats) -> Floats:
    return np.unique(scores[~np.isnan(scores)])


def _is_one_lower(own: Floats, others: Floats, theirs: Floats) -> bool:
    """As 0 to 4 is beside 1 to 5. On one scale, marks thin out before they stop."""
    ones, tops = (others == 1).sum(), (own == theirs[-1] - 1).sum()
    return bool(theirs[0] == 1 and min(ones, (own == 0).sum()) >= _FEW and ones + tops >= 2 * _PILE)


def check_time_units(scores: Eval, names: list[str], source: str) -> None:
    if not any(map(vocabulary.is_time_in_any_unit, names)):
        return
    # A few time-outs can raise a mean as far as another unit would.
    means = np.nanmedian(scores.cells.mean, 1)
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


def check_codes(scores: Eval, frame: pl.DataFrame, names: list[str], source: str) -> None:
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
            stands_apart = bool(((rest <= 10) & (rest % 1 == 0)).all() and (rest % 5 != 0).any())
        elif code == -1 and any(map(vocabulary.is_reward, names)):
            stands_apart = False
        elif code < -1:
            stands_apart = True
        else:
            is_graded = (rest >= 5).any() or rest.n_unique() > 10
            is_pile = is_code.sum() > (rest == 0).sum()
            stands_apart = (is_graded and is_pile) or _spares_an_equal(frame, is_code)
        if stands_apart:
            low, high = rest.to_frame().select(low=pl.min("score"), high=pl.max("score")).row(0)
            raise InputError(
                source,
                f"scores run from {low:g} to {high:g} but for {is_code.sum():,} of {code:g}, "
                "which may stand for no score",
                f"Leave those blank, or if they are scores, state the scale with {option('scale')}",
            )


def _spares_an_equal(frame: pl.DataFrame, is_code: pl.Series) -> bool:
    """Where -1 is a loss or a penalty, only a better model escapes it for long."""
    rows = frame.select("model", "score", code=is_code)
    spared = rows.select(~pl.col("code").any().over("model")).to_series()
    if (1 - int(is_code.sum()) / int((~spared).sum())) ** int(spared.sum()) >= _BY_CHANCE:
        return False
    ours, theirs = (rows["score"].filter(own).to_numpy() for own in (spared, ~spared & ~is_code))
    return not len(theirs) or bool(ours.mean() - theirs.mean() <= _LEAD * theirs.max())


def check_filtered(scores: Eval, rows: Rows) -> None:
    """An export of a model's passes alone, or its failures, lacks all that tells against it."""
    cells, top = scores.cells, scores.scale.high
    lacking = (cells.count == 0).sum(1)
    if rows.schedules or "turn" in rows.frame or scores.statistic or lacking.max() < _FEW:
        return
    rival = int(lacking.argmin())
    low, high = np.fmin.reduce(cells.mean, 1), np.fmax.reduce(cells.mean, 1)
    for row in np.flatnonzero((low == high) & cells.pass_fail & cells.pass_fail[rival]).tolist():
        model, asked = scores.models[row], cells.count[row] > 0
        if scores.blanks is not None:
            owner, question = scores.places(scores.blanks)
            asked[question[owner == row]] = True
        gaps, absent = abs(cells.mean[rival] - low[row]) / top, ~asked & (cells.count[rival] > 0)
        lead = np.nansum(gaps[asked])
        # It matters only if the other result on the absent questions would undo much of the gap.
        if min(lead, absent.sum()) < _FEW or 2 * (1 - gaps[absent]).sum() < lead:
            continue
        order = rows.frame.filter(eval=scores.name, model=scores.models[rival])["question"]
        order = order.unique(maintain_order=True).cast(pl.String)
        if order.is_in(scores.questions.filter(absent).implode()).rle_id()[-1] < 3:
            continue  # One stretch of the questions, as from a limit or a shard.
        raise InputError(
            rows.source,
            f"{model} scores {low[row]:g} on all its questions and has no row for "
            f"{absent.sum():,} others, so its results may have been filtered by score",
            "Add the missing rows, or if those were never asked, remove them from the other models",
        )


def check_repeats(scores: Eval, frame: pl.DataFrame, names: list[str], source: str) -> None:
    """Rows that repeat a question pass for samples where no column says what they are."""
    if not any(role in frame for role in (*INDEXES, "count")):
        _check_second_chances(scores, frame, source)
        # A first pass is slower, and a cache makes later ones cheaper.
        if not any(map(vocabulary.is_cost, names)):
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
