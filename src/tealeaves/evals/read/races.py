"""Read a race's log as the race counted it, whichever analysis asks."""

import polars as pl

from tealeaves.evals.read.columns import Layout
from tealeaves.io.numbers import loose_numbers
from tealeaves.messages import Note, plural

LOWER = "; lower is better"
_STAMP = r"^seed \d+ of [0-9a-f]+; turn (\d+)"


def as_raced(frame: pl.DataFrame, layout: Layout) -> tuple[pl.DataFrame, bool]:
    """The rows, and whether the race took lower to be better. Other tables stay as they are."""
    fields = layout.fields
    if not ({"race", "error"} <= {*fields.names} and {"model", "score"} <= {*frame.columns}):
        return frame, False
    if fields.kind("race") != pl.String:
        return frame, False
    stamps = fields.collect({"race": fields.column("race")})["race"]
    turn = stamps.str.extract(_STAMP).cast(pl.Int64)
    if not turn.count():
        return frame, False
    # Calls are logged as they end, and slow ones are often the wrong ones. A model's first row
    # stays in any case, lest the others seem to have no such rival.
    rank = pl.col("turn").rank("dense").over("model")
    in_turn = (pl.col("turn") == rank) | (rank == 1)
    frame = frame.with_columns(turn=turn).filter(in_turn.fill_null(True))
    if ahead := len(turn) - frame.height:
        text = (
            f"left out {plural(ahead, 'call')} that came after one with no line, since quick "
            "answers may be unlike slow ones. Resuming the race fills in what it needs."
        )
        layout.notes.append(Note("calls-ahead", text).about(layout.source))
    errored = loose_numbers(frame["score"]).is_null() & frame["turn"].is_not_null()
    if failed := int(errored.sum()):
        text = f"counted {plural(failed, 'failed call')} as the worst score."
        layout.notes.append(Note("failed-calls", text).about(layout.source))
        frame = frame.with_columns(
            score=pl.when(errored).then(0).otherwise("score"), errored=errored
        )
    # A race may be resumed the other way round, and its very last line may be cut short.
    lower = stamps.drop_nulls().tail(2).str.ends_with(LOWER).any()
    return frame.drop("turn"), lower and not layout.choices.options.get("higher_is_better")
