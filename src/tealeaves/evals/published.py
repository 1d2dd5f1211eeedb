"""Judge a table that gives only each model's accuracy and the number of questions."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import Annotated, Any, TypedDict, Unpack

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.characteristic import predicted_noise
from tealeaves.evals.grid import MAX_MODELS
from tealeaves.io import streams
from tealeaves.io.numbers import has_percent_signs, refuse
from tealeaves.io.paths import as_path, is_path
from tealeaves.io.tables import Table
from tealeaves.messages import Note, option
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


class PublishedResult(Result, presenter="published:PublishedPresenter"):
    models: pl.DataFrame
    """Best first within each eval."""
    pairs: pl.DataFrame
    """a has the higher accuracy. `verdict` is "resolved", "likely" or "not resolved"."""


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
    return PublishedResult(models=models, pairs=pairs, notes=(note,), signatures=(signature,))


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
    name = streams.name_of(as_path(results)) if is_path(results) else "eval"
    if isinstance(results, Mapping):
        results = [{"model": str(model), "accuracy": str(one)} for model, one in results.items()]
    if isinstance(results, list):
        results = pl.DataFrame(results, strict=False)
    given = Table.read(results, "results", list(chain(*_SPELLINGS.values())), encoding)
    source = given.source
    bare = {one: re.sub(r"\W*%\W*", "", one) for one in given.frame.columns if "%" in one}
    with streams.reading(source):
        given = Table(source, given.frame.rename(bare))
    model, accuracy = (
        given.require(*_SPELLINGS[role], remedy="Add one") for role in ("model", "accuracy")
    )
    remedy = f"Add one, or give {option('questions')}"
    size = None if questions else given.require(*_SPELLINGS["questions"], remedy=remedy)
    evals, signed = given.find(*_SPELLINGS["eval"]), has_percent_signs(given.frame[accuracy])
    frame = pl.DataFrame({"model": given.labels(model)}).with_columns(
        eval=given.labels(evals) if evals else pl.lit(name),
        accuracy=(given.numbers(accuracy) * 100).round(10) if signed else given.numbers(accuracy),
        questions=given.numbers(size, whole=True) if size else pl.lit(questions, pl.Float64),
    )
    written = {"model": model, "eval": evals, "accuracy": accuracy, "questions": size}
    sizes = frame["questions"]
    checks = {
        "model": (frame["model"].is_not_null(), "a name"),
        "eval": (frame["eval"].is_not_null(), "a name"),
        "accuracy": (frame["accuracy"].is_between(0, 100), "a share or a percentage"),
        "questions": (
            sizes.is_between(2, 1e12) & (sizes == sizes.round()),
            "a whole number from 2",
        ),
    }
    for role, (valid, expected) in checks.items():
        refuse(
            ~valid.fill_null(False),
            given.frame.get_column(written[role] or "", default=frame[role]),
            role,
            source,
            expected,
        )
    if len(twice := frame.filter(frame.select("eval", "model").is_duplicated())["model"]):
        cause = f"{twice[0]!r} has more than one row"
        raise InputError(source, cause, "Keep one per eval, or use tealeaves noise for questions")
    if not 0 < frame.height <= MAX_MODELS:
        raise InputError(
            source, f"the table has {frame.height:,} rows", f"Give 1 to {MAX_MODELS:,}"
        )
    percent = (frame["accuracy"] > 1).any() or signed
    return frame, 100 if percent or accuracy in bare.values() else 1
