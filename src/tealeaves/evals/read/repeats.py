"""Keep one sample from being counted twice."""

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.messages import Note, plural

CELL = ("eval", "model", "question")
INDEXES = ("run", "sample")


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
    values = [column for column in ("score", "count") if column in frame]
    if len(rows := frame.filter(again & indexed & pl.struct(*keys, *values).is_first_distinct())):
        raise InputError(
            source,
            f"{_cell(rows)} has sample {rows['sample'][0]!r} twice, with different scores",
            "Keep one, or tell them apart with an eval or run column",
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
    hashes = np.sort(frame.select(pl.col(keys).to_physical()).hash_rows().to_numpy())
    return bool(np.any(hashes[1:] == hashes[:-1]))


def _cell(rows: pl.DataFrame) -> str:
    model = f" of model {rows['model'][0]!r}" if "model" in rows else ""
    return f"question {rows['question'][0][:60]!r}{model}"
