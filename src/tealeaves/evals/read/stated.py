"""Check the scores that were read against those that their file states beside them."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.columns import Layout
from tealeaves.io.numbers import loose_numbers, rounds_to
from tealeaves.messages import Note, option

# Words that say where a figure is kept, or that it is a mean, but not what it measures.
_PLAIN = {
    *("aggregate", "aggregated", "aggregates", "average", "avg", "final", "mean", "metadata"),
    *("meta", "metric", "metrics", "models", "overall", "results", "scores", "statistics", "stats"),
    *("summary", "total", "totals", "value"),
}
_MEANS = {"mean", "average", "avg"}
_ANY_SCORE = (
    "score",
    "accuracy",
    "acc",
    "pass rate",
    "success rate",
    "pass 1",
    "pass1",
    "pass at 1",
)


def check_stated(
    rows: pl.DataFrame, stated: Mapping[tuple[str, ...], float], layout: Layout
) -> None:
    """`rows` still has the samples with no score, which the file may count as failures."""
    models = set(rows["model"].drop_nulls().unique()) if "model" in rows else set()
    column = layout.roles.get("score") or layout.roles.get("correct") or "score"
    own = " ".join(word for word in vocabulary.words_of(column.rpartition(".")[2]))
    figures: dict[str | None, list[tuple[bool, str, float]]] = {}
    for path, value in stated.items():
        words = [word for key in path if key not in models for word in vocabulary.words_of(key)]
        measure = " ".join(word for word in words if word not in _PLAIN)
        is_own = measure in (own, f"{own} rate") and own != "score"
        is_any = measure in _ANY_SCORE or (not measure and bool(_MEANS & set(words[-1:])))
        if (is_own or is_any) and (name := ".".join(path)) not in layout.ignored:
            model = next((key for key in path if key in models), None)
            figures.setdefault(model, []).append((is_own, name, value))
    for model, claims in figures.items():
        claims = [claim for claim in claims if claim[0]] or claims
        part = rows if model is None else rows.filter(pl.col("model") == model)
        _check(part.drop_nulls("question"), claims, column, layout)


def _check(
    rows: pl.DataFrame, claims: list[tuple[bool, str, float]], column: str, layout: Layout
) -> None:
    values = [value for *_, value in claims]
    is_own, name, value = claims[0]
    if not rows["score"].count() or _gives(rows, values):
        return
    if _gives(rows.with_columns(pl.col("score").fill_null(0)), values):
        text = f"{layout.source} states {value:g}, which counts the blank scores as 0."
        layout.notes.append(Note("stated-score", text))
        return
    chosen = "score" in layout.asked or bool(layout.choices.asked("metric"))
    other = None if is_own else _column_that_gives(values, layout)
    if other is not None and chosen:
        return
    mean = rows["score"].drop_nulls().to_numpy().mean()
    remedy = f"Check that it has all the records, or add {layout.ignoring(name)} to read it anyway"
    if other is not None:
        remedy = (
            f"Add {option('metric', other)}, which gives that figure, or {option('metric', column)}"
        )
    cause = f"it states {name} = {value:g}, but the mean of {column!r} in its records is {mean:.4g}"
    raise InputError(layout.source, cause, remedy)


def _gives(rows: pl.DataFrame, values: list[float]) -> bool:
    """Whether one of the values is a mean over samples or questions, or the number of passes."""
    score, weight = pl.col("score"), pl.col("count") if "count" in rows else pl.lit(1)
    rows = rows.drop_nulls("score").with_columns(weight=weight)
    total, samples = rows.select((score * pl.col("weight")).sum(), pl.sum("weight")).row(0)
    means = [total / max(samples, 1)]
    if "question" in rows:
        cells = rows.group_by(role for role in ("eval", "model", "question") if role in rows)
        means.append(cells.agg(score.mean())["score"].mean())
    figures = np.array([total, *means, *(100 * mean for mean in means)], float)
    return any(rounds_to(figures, np.full(len(figures), float(value))).any() for value in values)


def _column_that_gives(values: list[float], layout: Layout) -> str | None:
    fields = layout.fields
    names = [name for name in layout.free_leaves if not vocabulary.is_fact(name)]
    for name in fields.with_numbers(names):
        scores = loose_numbers(fields.collect({"score": fields.column(name)})["score"])
        if _gives(scores.to_frame("score"), values):
            return name
    return None
