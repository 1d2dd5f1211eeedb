"""Which way is better. One analysis has one direction, so evals that run the other are reversed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.rows import LABEL, Rows
from tealeaves.evals.scales import scales_of
from tealeaves.evals.tabulating import number_labels
from tealeaves.messages import Note, for_caller, listed, option
from tealeaves.options import as_list
from tealeaves.stats.split import Scale

_ON = "lower_is_better_on"


def in_one_direction(rows: Rows, options: Mapping[str, Any]) -> Rows:
    """Tables do not say which way is better, and a name such as `wer` or `latency` only hints."""
    if "lower_is_better" not in options:
        return rows
    lower, higher, named = (options[n] for n in ("lower_is_better", "higher_is_better", _ON))
    if lower and (higher or named):
        other = "higher_is_better" if higher else _ON
        raise OptionError(other, "lower is said to be better everywhere", "Give one of them")
    named, plain = as_list(named), _evals(rows) if rows.has_plain_scores else []
    hinted = [*filter(vocabulary.eval_is_loss, plain)]
    if not (named or rows.lower_is_better or higher):
        _check_names(rows, hinted, lower)
    if not named:
        return rows
    evals = _evals(rows)
    if unknown := [name for name in named if name not in evals]:
        raise OptionError(
            _ON, f"there is no eval {unknown[0]!r}", f"Choose from {listed(evals, 40)}"
        )
    if not higher and (others := [name for name in hinted if name not in named]):
        raise _which_way(others, evals, named)
    if set(named) == set(evals):
        return replace(rows, lower_is_better=dict.fromkeys(evals, True))
    return _reversed(rows, named, options["scale"] and Scale(*options["scale"]))


def reversing(names: list[str]) -> str:
    """What to type, to say that lower is better on these evals only."""
    flags = " ".join(option(_ON, name) for name in names)
    return for_caller(shell=flags, python=option(_ON, names))


def _evals(rows: Rows) -> list[str]:
    return number_labels(rows.frame, "eval")[0].to_list()


def _check_names(rows: Rows, hinted: list[str], lower: bool) -> None:
    if lower:
        if hinted and (gains := [*filter(vocabulary.eval_is_gain, _evals(rows))]):
            cause = f"the name of the eval {gains[0]!r} suggests that higher is better there"
            raise OptionError("lower_is_better", cause, f"Give {reversing(hinted)} in its place")
        return
    if name := next(filter(vocabulary.lower_is_better, rows.score_names), None):
        remedy = (
            f"Add {option('lower_is_better', True)}, or else {option('higher_is_better', True)}"
        )
        if len(set(rows.score_names)) > 1 and len(_evals(rows)) > 1:
            remedy += f". If it is so on some evals only, name those with {option(_ON)}"
        raise InputError(f"the score {name!r}", "its name suggests that lower is better", remedy)
    if hinted:
        raise _which_way(hinted, _evals(rows), [])


def _which_way(hinted: list[str], evals: list[str], named: list[str]) -> InputError:
    everywhere = not named and len(hinted) == len(evals)
    way = option("lower_is_better", True) if everywhere else reversing([*named, *hinted])
    return InputError(
        f"the eval {hinted[0]!r}",
        "its name suggests that lower is better",
        f"Add {way}, or else {option('higher_is_better', True)}",
    )


def _reversed(rows: Rows, names: list[str], stated: Scale | None) -> Rows:
    """End for end on each one's scale, and under a name that says so."""
    frame, name = rows.frame, pl.col("eval").cast(pl.String)
    own = frame.filter(pl.col("eval").is_in(names))
    if any(own[role].count() for role in ("statistic", "human") if role in own):
        cause = "only plain scores can be reversed, and not a statistic or people's labels"
        raise OptionError(_ON, cause, f"Analyse {listed(names, 3)} apart")
    scales = scales_of({part["eval"][0]: part for part in frame.partition_by("eval")}, stated)
    ends = {one: scales[one].low + scales[one].high for one in names}
    new = {one: f"{one} (reversed)" for one in names}
    renamed = name.replace(new).cast(LABEL)
    end = name.replace_strict(ends, default=None, return_dtype=pl.Float64)
    shown = listed([f"{one} as {end:g} minus the score" for one, end in ends.items()], 3)
    return replace(
        rows,
        frame=frame.with_columns(score=pl.coalesce(end - pl.col("score"), "score"), eval=renamed),
        unscored_questions=rows.unscored_questions.with_columns(eval=renamed),
        schedules={(new.get(one, one), model): s for (one, model), s in rows.schedules.items()},
        lower_is_better={one: way for one, way in rows.lower_is_better.items() if one not in new},
        scales={new[one]: scales[one] for one in names},
        notes=[
            *rows.notes,
            Note("reversed", f"Higher is better throughout, since this shows {shown}."),
        ],
    )
