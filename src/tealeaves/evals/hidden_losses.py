"""An eval or slice must not pass for "no worse" because its results are missing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tealeaves.evals.criteria import Criteria
from tealeaves.evals.read.labels import label_of
from tealeaves.evals.read.rows import LABEL, Rows
from tealeaves.evals.selection import Match, only_models
from tealeaves.evals.slices import slices_of
from tealeaves.messages import listed, plural

_QUESTION = ["eval", "question"]
_KEPT = ("eval", "model", "question", "score", "count", "cluster", "slice", "errored")
_MOST_REPEATS = 1000


def hidden_losses(match: Match, rows: Rows, criteria: Criteria, *, sliced: bool) -> Iterator[str]:
    """Why some eval or slice cannot be said to be no worse."""
    candidate, baseline = match.whole[0].models
    frame = only_models(rows, [candidate, baseline]).frame
    frame = frame.filter(pl.col("eval").is_in([each.name for each in match.whole]))
    if sliced:
        labels = frame.group_by(_QUESTION).agg(pl.col("slice").drop_nulls().n_unique())
        if torn := int((labels["slice"] > 1).sum()):
            yield (
                f"The requirement cannot be met while {plural(torn, 'question')} fall in several "
                "slices."
            )
        if "human" in frame and slices_of(replace(rows, frame=frame), match.whole, criteria)[1]:
            yield "The requirement cannot be met while slices lack people's labels."
    if (lost := _lost(frame, candidate, baseline)).is_empty():
        return
    plain = frame.select(role for role in _KEPT if role in frame)
    filled = replace(rows, frame=pl.concat([plain, lost], how="diagonal"))
    evals = replace(criteria, scale=None if "human" in frame else criteria.scale).evals_of(filled)
    kinds = {"eval": evals} | ({"slice": slices_of(filled, evals, criteria)[0]} if sliced else {})
    for kind, parts in kinds.items():
        written = lost[kind].cast(pl.String).fill_null("(blank)").unique()
        names = {*written, *map(label_of, written)}  # A slice named in prose goes by its label.
        touched = [part for part in parts if part.name in names and len(part.models) == 2]
        found = (criteria.compared(one.of_models(match.whole[0].models)) for one in touched)
        worse = [
            part.name
            for part, own in zip(touched, found, strict=True)
            if criteria.sign * own.pairs.split.mean[0] < 0
            and own.p[0] < criteria.alpha / len(parts)
        ]
        if worse:
            yield (
                f"{candidate} is worse on {listed(worse, 3)} once its missing results count "
                "against it."
            )


def _lost(frame: pl.DataFrame, candidate: str, baseline: str) -> pl.DataFrame:
    """A row marked as an error for each question or sample that the candidate has no score for."""
    own = frame.filter(model=candidate)
    lost = frame.filter(model=baseline).join(own, on=_QUESTION, how="anti").unique(_QUESTION)
    if "unscored" in own:
        times = own["unscored"].fill_null(0).clip(0, _MOST_REPEATS).to_numpy()
        lost = pl.concat([lost, own[np.arange(own.height).repeat(times)]])
    kept = (role for role in _KEPT if role in lost and role != "count")
    return lost.select(kept).with_columns(model=pl.lit(candidate, LABEL), errored=True)
