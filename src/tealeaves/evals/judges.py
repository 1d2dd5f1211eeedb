"""Rows that judge one answer are not samples: join them, and keep what they show of the judges."""

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.messages import option


def by_answer(frame: pl.DataFrame, source: str) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """A row for each answer; and one for each judgement, with its answer's `row`.

    With no sample index, each judge's nth row on a question is taken to be about the nth answer.
    """
    judge = pl.col("judge").cast(pl.String).fill_null("").cast(frame["judge"].dtype)
    frame = frame.with_columns(judge) if frame["judge"].has_nulls() else frame
    if frame["judge"].n_unique() < 2:
        return frame, None
    keys = [role for role in ("model", "question", "run", "sample") if role in frame]
    place = pl.int_range(pl.len())
    turns = frame.select(*keys, turn=place.over(*keys, "judge"))
    firsts = turns.with_columns(first=place).select(pl.col("first").min().over(*keys, "turn"))
    first, row, peers = np.unique(firsts["first"].to_numpy(), False, True, True)
    if peers.max() == 1 and _repeats_the_score(frame):
        return frame, None
    _check_shared(frame, source)

    def mean(name: str) -> pl.Series:
        totals = np.bincount(row, frame[name].fill_null(0).to_numpy())
        known = np.bincount(row, frame[name].is_not_null().to_numpy())
        return pl.Series(name, totals / np.where(known > 0, known, np.nan), nan_to_null=True)

    answers = frame[first].with_columns(mean(name) for name in ("score", "human") if name in frame)
    judgements = frame.select(
        "score",
        judge=pl.col("judge").to_physical(),
        row=row,
        peers=peers[row],
        from_answer=(pl.col("score") - answers["score"].gather(row)).round(12),
    )
    return answers, judgements


def _repeats_the_score(frame: pl.DataFrame) -> bool:
    """Then the column holds the judge's verdict or its reasons, and not its name."""
    return frame.select("judge", "score").n_unique() == frame["judge"].n_unique()


def _check_shared(frame: pl.DataFrame, source: str) -> None:
    met = frame.select("model", "judge").unique(maintain_order=True)
    models = met["model"].unique(maintain_order=True)
    narrow = met.filter(pl.len().over("model") == 1, pl.len().over("judge") < len(models))
    if narrow.height:
        model, judge = narrow.row(0)
        other = models.filter(~models.is_in(met.filter(judge=judge)["model"].implode()))[0]
        raise InputError(
            source,
            f"{model!r} was scored only by the judge {judge!r}, and {other!r} never was, so a gap "
            "between them could be one between judges",
            f"Give them a judge in common, or if the judges are one and the same, add "
            f"{option('columns', {'ignore': 'judge'})}",
        )
