"""Judge a table that gives only each model's accuracy and the number of questions."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypedDict, Unpack

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.characteristic import predicted_noise
from tealeaves.evals.grid import MAX_MODELS
from tealeaves.io import headers, streams, tables
from tealeaves.messages import Note, listed, option
from tealeaves.options import Alpha, Encoding, Input, Option, takes_options
from tealeaves.result import Result, table
from tealeaves.signature import Signature
from tealeaves.stats import intervals, multiple
from tealeaves.stats.power import MOST

_SPELLINGS = {
    "model": ("model", "name", "system"),
    "accuracy": ("accuracy", "acc", "score", "mean", "pass1", "pass@1", "pass_rate"),
    "questions": ("questions", "n", "size"),
    "eval": ("eval", "benchmark", "benchmark_id", "task"),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PublishedResult(Result):
    view: ClassVar[str] = "published"
    presenter: ClassVar[str] = "tealeaves.presenters.published:PublishedPresenter"
    models: pl.DataFrame
    """Best first within each eval."""
    pairs: pl.DataFrame
    """a has the higher accuracy. `verdict` is "resolved", "likely" or "not resolved"."""
    alpha: float


class PublishedOptions(TypedDict, total=False):
    questions: Annotated[
        int | None,
        Option(None, "The size of an eval, where the table lacks it.", least=2, most=int(MOST)),
    ]
    alpha: Alpha
    encoding: Encoding


@takes_options
def published(
    results: Annotated[
        Any,
        Input(
            "A table with the columns model, accuracy and questions, and eval if several.",
            python="Also a data frame, a list of records, or a mapping from model to accuracy.",
        ),
    ],
    **options: Unpack[PublishedOptions],
) -> PublishedResult:
    """Say which gaps in a published table stand clear of the noise that its size predicts.

    Returns:
        The tables `models` and `pairs`. Percentages stay percentages.

    Raises:
        InputError: If the table cannot be read, or an eval's size is not known.

    Examples:
        >>> import tealeaves
        >>> result = tealeaves.published({"ours": 83.3, "theirs": 80.0}, questions=30)
        >>> result.pairs["verdict"].item()
        'not resolved'
    """
    alpha = options["alpha"]
    frame, scale = _read(results, options["questions"], options["encoding"])
    parts = [_judged(part, scale, alpha) for part in frame.partition_by("eval")]
    models, pairs = map(pl.concat, zip(*parts, strict=True))
    note = Note(
        "predicted-noise",
        "The noise is predicted, not measured: sqrt(p(1-p)/N) for a gap between close models, "
        "at one sample per question. With question-level results, tealeaves noise measures it.",
    )
    signature = Signature("published", {"alpha": alpha, "adjust": "holm"})
    return PublishedResult(
        models=models, pairs=pairs, alpha=alpha, notes=(note,), signatures=(signature,)
    )


def _judged(frame: pl.DataFrame, scale: float, alpha: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    frame = frame.sort("accuracy", descending=True, maintain_order=True)
    rate, size = frame["accuracy"].to_numpy() / scale, frame["questions"].to_numpy()
    a, b = np.triu_indices(len(rate), 1)
    alone, gap, shared = (
        predicted_noise(rate, size),
        rate[a] - rate[b],
        np.minimum(size[a], size[b]),
    )
    independent = np.hypot(alone[a], alone[b])
    # Evals of different sizes cannot have been paired question by question.
    rule = np.where(size[a] == size[b], predicted_noise(rate[b] + gap / 2, shared), independent)
    padding = intervals.padding(shared, np.ones(len(a)))
    likely, sure = (
        intervals.t_inference(gap, np.sqrt(se**2 + padding), shared - 1, alpha)
        for se in (rule, np.maximum(rule, independent))
    )
    adjusted = multiple.adjust(likely.p)
    evidence = (adjusted < alpha).astype(int) + (multiple.adjust(sure.p) < alpha)
    pairs = table(
        eval=frame["eval"].gather(a),
        a=frame["model"].gather(a),
        b=frame["model"].gather(b),
        difference=scale * gap,
        se=scale * rule,
        se_independent=scale * independent,
        ci_low=scale * likely.low,
        ci_high=scale * likely.high,
        p=likely.p,
        p_adjusted=adjusted,
        verdict=pl.Series(["not resolved", "likely", "resolved"]).gather(evidence),
    )
    low, high = intervals.wilson(rate, size, size - 1, alpha)
    best, worst = multiple.rank_intervals(len(rate), a, b, gap > 0, adjusted < alpha)
    models = table(
        eval=frame["eval"],
        model=frame["model"],
        questions=size.astype(np.int64),
        mean=frame["accuracy"],
        se=scale * np.where(alone > 0, alone, np.nan),
        ci_low=scale * low,
        ci_high=scale * high,
        rank_low=best,
        rank_high=worst,
    )
    return models, pairs


def _read(results: Any, questions: int | None, encoding: str) -> tuple[pl.DataFrame, float]:
    """The table, and the accuracy of a perfect score."""
    source, name = "results", "eval"
    if isinstance(results, str | os.PathLike):
        source, name = str(results), streams.name_of(Path(results))
        known = [name for names in _SPELLINGS.values() for name in names]
        with streams.reading(source):
            frame = tables.Table.read(results, source, known, encoding).frame
    elif isinstance(results, Mapping):
        columns = {"model": map(str, results), "accuracy": map(str, results.values())}
        frame = pl.DataFrame({role: list(values) for role, values in columns.items()})
    elif (given := tables.as_frame(results)) is not None:
        frame = given
    else:
        frame = pl.DataFrame(results, strict=False)

    bare = {column: re.sub(r"\W*%\W*", "", column) for column in frame.columns if "%" in column}
    with streams.reading(source):
        frame = frame.rename(bare)
    found = {role: headers.find_column(frame.columns, *names) for role, names in _SPELLINGS.items()}
    roles = {role: pl.col(column) for role, column in found.items() if column is not None}
    roles = {"eval": pl.lit(name)} | roles | ({"questions": pl.lit(questions)} if questions else {})
    if missing := [role for role in _SPELLINGS if role not in roles]:
        cause = f"there is no {missing[0]!r} column, only {listed(frame.columns, 10)}"
        other = f", or give {option('questions')}" if missing[0] == "questions" else ""
        raise InputError(source, cause, f"Add one{other}")
    with streams.reading(source):
        text = frame.select(**roles).select(pl.all().cast(pl.String).str.strip_chars())
    frame = text.with_columns(pl.col("accuracy", "questions").str.normalize("NFKC")).with_columns(
        pl.col("accuracy").str.strip_chars("% ").str.replace(",", ".").cast(float, strict=False),
        pl.col("questions").str.replace_all(r"[,. ](\d{3})", "$1").cast(float, strict=False),
    )
    size = frame["questions"]
    checks = {
        "model": (text["model"].str.len_chars() > 0, "a name"),
        "eval": (text["eval"].is_not_null(), "a name"),
        "accuracy": (frame["accuracy"].is_between(0, 100), "a share or a percentage"),
        "questions": (size.is_between(2, 1e12) & (size == size.round()), "a whole number from 2"),
    }
    for role, (valid, expected) in checks.items():
        if len(wrong := (~valid.fill_null(False)).arg_true()):
            cause = f"row {wrong[0] + 1} has {text[role][wrong[0]] or ''!r} as its {role}"
            raise InputError(source, cause, f"Make it {expected}, or remove the row")
    if len(twice := frame.filter(frame.select("eval", "model").is_duplicated())["model"]):
        cause = f"{twice[0]!r} has more than one row"
        raise InputError(source, cause, "Keep one per eval, or use tealeaves noise for questions")
    if not 0 < frame.height <= MAX_MODELS:
        raise InputError(
            source, f"the table has {frame.height:,} rows", f"Give 1 to {MAX_MODELS:,}"
        )
    percent = (frame["accuracy"] > 1).any() or text["accuracy"].str.contains("%").any()
    return frame, 100 if percent or found["accuracy"] in bare.values() else 1
