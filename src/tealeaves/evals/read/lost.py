"""Keep count of the samples that have no score, which a gate must allow for."""

import polars as pl

from tealeaves.evals.read.repeats import CELL, INDEXES


def without_blanks(frame: pl.DataFrame) -> pl.DataFrame:
    """The scored rows. The first of each question says in `lost` how many samples had none."""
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
    lost = blank.group_by(cell).agg(lost=samples.cast(pl.Int64))
    joined = scored.join(lost, on=cell, how="left", maintain_order="left")
    return joined.with_columns(lost=pl.when(pl.struct(cell).is_first_distinct()).then("lost"))
