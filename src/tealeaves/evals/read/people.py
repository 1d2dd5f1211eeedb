"""The columns that say who gave a score, and what people gave."""

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.columns import Layout
from tealeaves.evals.read.samples import CELL
from tealeaves.io.numbers import numbers_of
from tealeaves.io.tables import only_column
from tealeaves.messages import listed, option, plural

_JUDGES = ("judge", "judge_model", "judge_name", "judge_id")
_KINDS = ("score", "label", "rating", "grade", "verdict", "judgement", "judgment", "annotation")
_HUMANS = ("human", *(f"human_{kind}" for kind in _KINDS))
_PEOPLE = {"human", "humans", "manual", "expert", "annotator"}
_LONGEST_LABEL = 60


def find_judges(layout: Layout) -> None:
    """These could also name a model or the score, and so take a role only if they are left over."""
    fields = layout.fields
    for role, spellings in (("judge", _JUDGES), ("human", _HUMANS)):
        free = [name for name in layout.free if not fields.is_nested(name)]
        if role not in layout.asked and (column := only_column(free, spellings, layout.source)):
            # Longer texts are a judge's reasons, or a person's turn in a chat.
            lengths = fields.sample(column).cast(pl.String).str.len_chars()
            if not (lengths > _LONGEST_LABEL).any():
                layout.roles[role] = column
    if layout.models and "human" in layout.roles:
        if "human" in layout.asked:
            cause = "one column of labels cannot belong to several columns of models"
            raise OptionError("columns", cause, "Give a row for each model and question")
        del layout.roles["human"]
    if not (layout.models or "human" in layout.roles or layout.choices.options.get("judge_only")):
        _check_for_labels(layout)


def _check_for_labels(layout: Layout) -> None:
    """A column named after people, with scores in some rows only, looks like their labels."""
    fields = layout.fields
    named = [name for name in layout.free_leaves if _PEOPLE & set(vocabulary.words_of(name))]
    if not (named := fields.with_numbers([one for one in named if not vocabulary.is_cost(one)])):
        return
    texts = {name: fields.column(name).cast(pl.String).str.to_lowercase() for name in named}
    blank = fields.collect({n: text.fill_null("").is_in(["", "nan"]) for n, text in texts.items()})
    if sparse := [column.name for column in blank if 2 * column.sum() > len(column)]:
        raise InputError(
            layout.source,
            f"{listed(sparse)} may hold people's labels, which would correct the scores",
            f"Add {option('columns', {'human': sparse[0]})} if so (averaging several columns into "
            f"one first), or else {option('judge_only', True)}",
        )


def with_labels(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """`human` as numbers, on the rows that have a score."""
    if "human" not in frame:
        return frame
    column = layout.roles["human"]
    try:
        frame = frame.with_columns(human=numbers_of(frame["human"], column, layout.source))
    except InputError as error:
        remedy = f"Write people's scores there as numbers, or add {layout.ignoring(column)}"
        raise InputError(error.source, error.cause, remedy) from None
    if "score" not in frame:
        return frame
    # A label may stand in a row of its own, below the one with the judge's score.
    answer = [role for role in (*CELL, "run", "sample") if role in frame]
    human, scored = pl.col("human"), pl.col("score").is_not_null()
    if frame.filter(human.is_not_null(), ~scored).is_empty():
        return frame
    judged = pl.struct("judge").filter(scored).n_unique() if "judge" in frame else pl.lit(1)
    rows = frame.select(
        apart=human.is_not_null() & ~scored,
        answers=scored.sum().over(answer),
        several=(scored.sum() > judged).over(answer),
        label=human.mean().over(answer),
    )
    unplaced = rows["apart"] & (rows["several"] | (rows["answers"] == 0))
    if 10 * unplaced.sum() > frame["human"].count():
        raise InputError(
            layout.source,
            f"{plural(int(unplaced.sum()), 'row')} with a label in {column!r} have no score, and "
            "match no single answer that has one",
            "Put each label beside the judge's score for that answer",
        )
    frame = frame.with_columns(human=pl.when(rows["several"]).then(human).otherwise(rows["label"]))
    return frame.filter(~rows["apart"] | unplaced)
