"""The columns that label the rows of a study's tables."""

from collections.abc import Mapping, Sequence

import polars as pl

from tealeaves.topics.lists import Topic

MODEL, RUN = ("model", "model_name"), ("run", "run_id", "seed")
RATER = ("rater", "rater_id", "WorkerId", "worker_id", "worker", "participant_id", "annotator")


def topic_table(topics: Sequence[Topic]) -> pl.DataFrame:
    return pl.DataFrame(
        [(topic.model, topic.run, topic.label, topic.words) for topic in topics],
        {"model": pl.String, "run": pl.String, "topic": pl.String, "words": pl.List(pl.String)},
        orient="row",
    )


def led_by(labels: Mapping[str, str | None], frame: pl.DataFrame) -> pl.DataFrame:
    """With these constant columns in front."""
    constants = (pl.lit(label, pl.String).alias(name) for name, label in labels.items())
    return frame.select(*constants, pl.all())
