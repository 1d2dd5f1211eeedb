"""Turn a column for each model into a row for each sample."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.columns import Layout, asked_pair
from tealeaves.evals.read.rows import IDENTIFIERS, LABEL
from tealeaves.evals.read.totals import derived_columns
from tealeaves.io.numbers import has_percent_signs, mixed_percentages, numbers_of
from tealeaves.messages import Note, listed, option


def stacked(frame: pl.DataFrame, layout: Layout) -> tuple[pl.DataFrame, bool]:
    """Also whether the scores were percentages. In `frame`, positions name the models' columns."""
    source, columns = layout.source, layout.models
    written = {model: frame[str(number)] for number, model in enumerate(columns)}
    scores = {model: numbers_of(written[model], columns[model], source) for model in columns}
    named = list(columns) if "models" in layout.asked else asked_pair(layout.choices)
    derived = [model for model in derived_columns(scores) if model not in named]
    scores = {model: score for model, score in scores.items() if model not in derived}
    marked = [model for model in scores if has_percent_signs(written[model])]
    _check_one_scale(scores, marked, named, layout)
    others = layout.free_leaves + derived
    left_out = f" Left out: {listed(others)}." if others else ""
    layout.notes.append(Note("wide-table", f"{source}: read as a column per model.{left_out}"))

    labels = frame.select(role for role in IDENTIFIERS if role in frame and role != "answer")
    models = pl.Series([model.strip() for model in scores], dtype=LABEL)
    positions = np.arange(len(models), dtype=np.uint32).repeat(len(frame))
    rows = pl.concat([labels] * len(models), rechunk=True).with_columns(
        model=models.gather(positions), score=pl.concat(scores.values(), rechunk=True)
    )
    return rows, bool(marked)


def _check_one_scale(
    scores: Mapping[str, pl.Series], marked: list[str], named: list[str], layout: Layout
) -> None:
    """A column of other numbers among pass rates is more likely a fact about the questions."""
    beyond = [name for name, score in scores.items() if not _is_a_share(score)]
    if marked and (bare := [n for n in beyond if n not in marked and (scores[n] > 1).any()]):
        raise mixed_percentages(layout.source, f"column {marked[0]!r}", repr(bare[0]))
    if not (doubted := [name for name in beyond if name not in named]):
        return
    within = [score for name, score in scores.items() if name not in beyond]
    counted = [name for name in doubted if (scores[name] == scores[name].round()).all()]
    pass_fail = any(set(score.drop_nulls().unique()) == {0, 1} for score in within)
    if pass_fail or (counted and len(within) > 1):
        odd = layout.models[(counted or doubted)[0]]
        raise InputError(
            layout.source,
            f"column {odd!r} is not on the 0 to 1 scale of other columns, so it may not be a model",
            f"Add {layout.ignoring(odd)}, or name the columns that are models with "
            f"{option('columns', {'models': 'A,B'})}",
        )


def _is_a_share(score: pl.Series) -> bool:
    values = score.to_numpy()
    return not ((values < 0) | (values > 1)).any()
