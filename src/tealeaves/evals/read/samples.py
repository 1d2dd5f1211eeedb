"""Count each sample once, and keep count of those with no score, which a gate must allow for."""

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.labels import shown
from tealeaves.messages import Note, plural

CELL = ("eval", "model", "question")
INDEXES = ("run", "sample", "judge")


def without_blanks(frame: pl.DataFrame) -> pl.DataFrame:
    """The scored rows. The first of each question says in `unscored` how many samples had none."""
    if not frame["score"].has_nulls():
        return frame
    cell = [role for role in CELL if role in frame]
    scored = frame.drop_nulls("score")
    blank = frame.filter(pl.col("score").is_null(), pl.col("question").is_not_null())
    if "sample" in frame:  # A sample that was tried again is not lost.
        keys = [*cell, *(role for role in INDEXES if role in frame)]
        blank = blank.join(scored.select(keys), on=keys, how="anti")
    if blank.is_empty():
        return scored
    samples = pl.col("count").fill_null(1).sum() if "count" in frame else pl.len()
    unscored = blank.group_by(cell).agg(unscored=samples.cast(pl.Int64))
    joined = scored.join(unscored, on=cell, how="left", maintain_order="left")
    return joined.with_columns(
        unscored=pl.when(pl.struct(cell).is_first_distinct()).then("unscored")
    )


def without_repeats(frame: pl.DataFrame, source: str, notes: list[Note]) -> pl.DataFrame:
    """Rows with no sample index and no count are samples, however many share a question."""
    marks = [column for column in ("sample", "count") if column in frame]
    keys = [column for column in (*CELL, *INDEXES) if column in frame]
    if not marks or not may_repeat(frame, keys):
        return frame

    again = ~pl.struct(keys).is_first_distinct()
    indexed = pl.col("sample").is_not_null() if "sample" in frame else pl.lit(False)
    if "count" in frame and len(
        rows := frame.filter(again & ~indexed & pl.col("count").is_not_null())
    ):
        raise InputError(
            source,
            f"{_cell(rows)} has several rows with a pass rate, which may be copies or more samples",
            "Keep one, add them up, or tell them apart with an eval, run or sample column",
        )
    values = [column for column in ("score", "count", "prediction") if column in frame]
    if len(rows := frame.filter(again & indexed & pl.struct(*keys, *values).is_first_distinct())):
        raise InputError(
            source,
            f"{_cell(rows)} has sample {shown(rows['sample'][0])!r} twice, with different scores",
            "Keep one, or tell them apart with an eval, run or judge column",
        )
    kept = frame.filter(~(again & indexed))
    if copies := len(frame) - len(kept):
        notes.append(
            Note(
                "repeated-sample",
                f"{source}: left out {plural(copies, 'row')} that repeated a sample index.",
            )
        )
    return kept


def may_repeat(frame: pl.DataFrame, keys: list[str]) -> bool:
    rows = frame.lazy().select(pl.struct(pl.col(keys).to_physical()).hash())
    hashes = rows.collect(engine="streaming").to_series().to_numpy(writable=True)
    hashes.sort()
    return bool(np.any(hashes[1:] == hashes[:-1]))


def _cell(rows: pl.DataFrame) -> str:
    model = f" of model {rows['model'][0]!r}" if "model" in rows else ""
    return f"question {shown(rows['question'][0])!r}{model}"
