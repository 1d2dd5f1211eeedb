"""Judge a table that gives only each model's accuracy and the number of questions."""

from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.characteristic import predicted_noise
from tealeaves.evals.read.accuracies import AccuracyOptions, read_accuracies
from tealeaves.evals.scales import UNIT
from tealeaves.evals.tabulating import MAX_MODELS
from tealeaves.messages import Note
from tealeaves.options import Alpha, Input, takes_options
from tealeaves.result import Result, table
from tealeaves.signature import Signature
from tealeaves.stats import multiple
from tealeaves.stats.bounded import Gaps, mean_interval


class PublishedResult(Result, presenter="published:PublishedPresenter"):
    models: pl.DataFrame
    """Best first within each eval."""
    pairs: pl.DataFrame
    """a has the higher accuracy. `verdict` is "resolved", "likely" or "not resolved"."""
    out_of: float
    """100 if the accuracies are percentages, and otherwise 1."""


class PublishedOptions(AccuracyOptions, total=False):
    alpha: Alpha


@takes_options
def published(
    results: Annotated[
        Any,
        Input(
            "A table of model, accuracy and questions (and eval), or of models by benchmarks.",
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
    notes: list[Note] = []
    frame, scale = read_accuracies(results, options, notes)
    if (count := frame["model"].n_unique()) > MAX_MODELS:
        raise InputError("results", f"there are {count:,} models", f"Give up to {MAX_MODELS:,}")
    parts = [_judged(part, scale, alpha) for part in frame.partition_by("eval")]
    models, pairs = map(pl.concat, zip(*parts, strict=True))
    note = Note(
        "predicted-noise",
        "These verdicts are estimates: they go by the noise that is usual between close models "
        "with one sample a question, sqrt(p(1-p)/N). With question-level results, tealeaves "
        "noise measures it.",
    )
    signature = Signature("published", {"alpha": alpha, "adjust": "holm"})
    return PublishedResult(
        models=models, pairs=pairs, out_of=scale, notes=(*notes, note), signatures=(signature,)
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
    likely, sure = (
        Gaps(gap, se, shared - 1, shared, 1) for se in (rule, np.maximum(rule, independent))
    )
    p, (lowest, highest) = likely.p(), likely.interval(alpha)
    adjusted = multiple.adjust(p)
    evidence = (adjusted < alpha).astype(int) + (multiple.adjust(sure.p()) < alpha)
    pairs = table(
        eval=frame["eval"].gather(a),
        a=frame["model"].gather(a),
        b=frame["model"].gather(b),
        difference=scale * gap,
        se=scale * rule,
        se_independent=scale * independent,
        ci_low=scale * lowest,
        ci_high=scale * highest,
        p=p,
        p_adjusted=adjusted,
        verdict=pl.Series(["not resolved", "likely", "resolved"]).gather(evidence),
    )
    low, high = mean_interval(
        rate, predicted_noise(rate, size - 1), size - 1, (1 - 2 * rate) / size, size, UNIT, alpha
    )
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
