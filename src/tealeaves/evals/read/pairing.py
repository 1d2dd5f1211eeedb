"""Check that the same identifier means the same question in every log."""

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.rows import LABEL, Part
from tealeaves.messages import Note, listed, option, plural


def confirm_pairing(parts: list[Part], source: str, notes: list[Note]) -> None:
    """Where logs hash each question's content, one identifier must mean one question."""
    if len(parts) < 2:
        return
    rows = pl.concat(part.frame.select("eval", "question", "content") for part in parts)
    seen = rows.drop_nulls().unique(maintain_order=True)
    mixed = seen.filter(pl.struct("eval", "question").is_duplicated())
    for name in mixed["eval"].unique(maintain_order=True):
        runs = [part for part in parts if part.frame["eval"][0] == name]
        first = runs[0].frame
        contents = first["content"].sort()
        if contents.is_duplicated().any() or not all(
            run.frame["content"].sort().equals(contents) for run in runs
        ):
            questions = mixed.filter(pl.col("eval") == name)["question"].unique(maintain_order=True)
            raise InputError(
                source,
                f"in {name}, the runs hold different content under the same identifier for "
                f"{plural(len(questions), 'question')} ({listed(questions, 3)})",
                "Run both on one version of the data, or pair them anyway with "
                f"{option('trust_ids', True)}",
            )
        question = pl.col("content").replace_strict(
            first["content"], first["question"].cast(pl.String)
        )
        for run in runs:
            run.frame = run.frame.with_columns(question=question.cast(LABEL))
        notes.append(
            Note(
                "paired-by-content",
                f"{name}: the runs number their questions differently; paired by content.",
            )
        )
