"""The leaderboard, the split of its noise, and all pairs of models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Unpack

import numpy as np
import polars as pl

from tealeaves import estimates
from tealeaves.evals.caveats import UNDETECTABLE, caveats
from tealeaves.evals.characteristic import characteristic_noise
from tealeaves.evals.criteria import (
    Criteria,
    EvalOptions,
    gathered_notes,
    one_row,
    read_results,
    stacked,
)
from tealeaves.evals.details import Details
from tealeaves.evals.grid import Eval, measurable
from tealeaves.evals.missing import blanks_notes
from tealeaves.evals.plausible import check_filtered
from tealeaves.evals.read.rows import Results
from tealeaves.evals.slices import slices_of
from tealeaves.evals.suite import suite_notes, suite_of
from tealeaves.messages import Note
from tealeaves.options import (
    Option,
    takes_options,
)
from tealeaves.parallel import map_on_threads
from tealeaves.result import Result, table
from tealeaves.stats import multiple
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.split import Differences


class NoiseResult(Result, presenter="noise:NoisePresenter"):
    evals: pl.DataFrame
    models: pl.DataFrame
    """Best first within each eval."""
    pairs: pl.DataFrame
    suite_models: pl.DataFrame | None = None
    """With several evals, the mean over them; `plain_mean` counts every question equally."""
    suite_pairs: pl.DataFrame | None = None
    slices: pl.DataFrame | None = None
    """With `by`, the models on each slice. Ranks allow for the number of slices."""
    judge: pl.DataFrame | None = None
    """With people's labels: each model's score by the judge, its bias, and how often they agree."""
    averaging: pl.DataFrame | None = None
    averaging_effects: pl.DataFrame | None = None
    questions: pl.DataFrame | None = None
    details: Mapping[str, Details]
    """By eval: curves, fits, diagnosis and the grid of scores, computed on demand."""
    criteria: Criteria
    rescaled: bool
    """Whether evals on unlike scales were each put on 0 to 1 for the overall figures."""


class NoiseOptions(EvalOptions, total=False):
    adjust: Annotated[
        Literal["holm", "bh"],
        Option(
            "holm",
            "How to allow for testing many pairs. holm limits the risk of any false verdict; bh "
            "(Benjamini-Hochberg) limits the share that are false, and finds more gaps. "
            "Ranks always use holm.",
        ),
    ]
    diagnose: Annotated[
        bool, Option(False, "List questions that tell nothing, or that may be mislabelled.")
    ]


@takes_options
def noise(*results: Results, **options: Unpack[NoiseOptions]) -> NoiseResult:
    """Rank models, split the noise into prediction and data noise, and compare all pairs.

    Returns:
        The tables `evals`, `models` and `pairs`, and with several evals `suite_models` and
        `suite_pairs`.

    Raises:
        InputError: If the results cannot be read, could mean two things, or have one question.

    Examples:
        >>> import tealeaves
        >>> result = tealeaves.noise({"base": [1, 0, 0, 0], "new": [1, 1, 1, 0]})
        >>> result.models.select("model", "mean").rows()
        [('new', 0.75), ('base', 0.25)]
        >>> result.pairs["verdict"].item()
        'not resolved'
    """
    rows = read_results(results, options, options["by"])
    criteria, direction = Criteria.of(options).directed(rows)
    evals, left_out = measurable(criteria.evals_of(rows), rows.source)
    for scores in evals:
        check_filtered(scores, rows)
    details = map_on_threads(lambda scores: Details.of(scores, criteria), evals)
    parts: dict[str, Iterator[pl.DataFrame]] = {
        "evals": map(_summary, details),
        "models": map(_models, details),
        "pairs": map(_pairs, details),
    }
    if options["averaging"]:
        parts["averaging"] = (each.averaging for each in details)
        parts["averaging_effects"] = (each.averaging_effects for each in details)
    if options["diagnose"]:
        parts["questions"] = (each.questions for each in details)
    tables: dict[str, Any] = {name: stacked(evals, frames) for name, frames in parts.items()}
    tables["judge"] = judge_table(details)
    if options["by"] is not None:
        slices, unlabelled = slices_of(rows, evals, criteria)
        tables["slices"] = _slices(slices, criteria)
        left_out += unlabelled
    suite = suite_of(details, criteria)
    if suite is not None and len(evals) > 1:
        tables["suite_models"] = _ranked(
            suite.comparison, suite.models, criteria, plain_mean=suite.plain_mean
        )
        tables["suite_pairs"] = _judged_pairs(suite.comparison, suite.models, criteria)
    notes = gathered_notes(evals, map(_notes, details, tables["evals"]["detectable_gap"]))
    blanks = blanks_notes(tables["pairs"], tables.get("suite_pairs"))
    return NoiseResult(
        **tables,
        details={each.scores.name: each for each in details},
        criteria=criteria,
        rescaled=suite is not None and suite.rescaled,
        signatures=(criteria.signature("noise", evals),),
        notes=(*rows.notes, *blanks, *left_out, *direction, *suite_notes(evals, suite), *notes),
    )


def pairs_table(comparison: Comparison, models: pl.Series) -> pl.DataFrame:
    return table(
        **estimates.pair_columns(comparison, models),
        **estimates.noise_columns(comparison.pairs),
        **estimates.shift_columns(comparison)[1],
    )


def _judged_pairs(comparison: Comparison, models: pl.Series, criteria: Criteria) -> pl.DataFrame:
    verdict = estimates.verdict(criteria.alpha, criteria.lower_is_better)
    pairs = pairs_table(comparison, models).with_columns(verdict)
    if comparison.p_scored is None:
        return pairs
    adjusted = table(p_adjusted=multiple.adjust(comparison.p_scored, criteria.adjust))
    scored = pairs.with_columns(adjusted).select(verdict)
    return pairs.with_columns(scored_verdict=scored.to_series())


def _pairs(details: Details) -> pl.DataFrame:
    pairs = _judged_pairs(details.comparison, details.scores.models, details.criteria)
    return pairs.with_columns(**judge_differences(details))


def judge_differences(details: Details) -> dict[str, pl.Series]:
    """Beside differences that people's labels corrected, the judge's own."""
    if details.human_labels is None:
        return {}
    pairs = Differences(details.scores.cells.mean, details.comparison.a, details.comparison.b)
    return {"judge_difference": table(mean=pairs.mean)["mean"]}


def judge_table(details: Sequence[Details]) -> pl.DataFrame | None:
    labels = [each.human_labels for each in details if each.human_labels is not None]
    if not labels:
        return None
    alpha = details[0].criteria.alpha
    rows = stacked([each.judged for each in labels], (each.table(alpha) for each in labels))
    return rows.unique(["eval", "model"], keep="first", maintain_order=True)


def _notes(details: Details, detectable_gap: float | None) -> Iterator[Note]:
    if detectable_gap is None and (details.comparison.pairs.se > 0).any():
        yield UNDETECTABLE
    yield from caveats(details)


def _slices(slices: list[Eval], criteria: Criteria) -> pl.DataFrame:
    def ranked(scores: Eval) -> pl.DataFrame:
        details = Details.of(scores, criteria)
        own = details.comparison
        resolved = multiple.adjust(own.p) < criteria.alpha / len(slices)
        ahead = criteria.sign * own.pairs.split.mean > 0
        low, high = multiple.rank_intervals(len(scores.models), own.a, own.b, ahead, resolved)
        return _models(replace(details, comparison=replace(own, rank_low=low, rank_high=high)))

    return stacked(slices, map(ranked, slices), "slice")


def _summary(details: Details) -> pl.DataFrame:
    scores, comparison, alpha = details.tested, details.comparison, details.criteria.alpha
    return one_row(
        models=len(scores.models),
        questions=len(scores.questions),
        **characteristic_noise(scores, comparison, alpha),
        resolved_pairs=np.count_nonzero(comparison.p_adjusted < alpha),
    ).cast({"leading_noise": pl.String})


def _models(details: Details) -> pl.DataFrame:
    cells, comparison = details.tested.cells, details.comparison
    questions = comparison.models.split.questions
    return _ranked(
        comparison,
        details.scores.models,
        details.criteria,
        # Summed afresh, so that equal scores come out equal to the last digit.
        mean=cells.mean.sum(1, where=cells.count > 0) / questions,
        samples=details.samples.cells.count.sum(1) / questions,
        **estimates.beta_columns(comparison),
        **(
            {"judge_mean": np.nanmean(details.scores.cells.mean, 1)} if details.human_labels else {}
        ),
    )


def _ranked(
    comparison: Comparison, models: pl.Series, criteria: Criteria, **more: Any
) -> pl.DataFrame:
    columns = {
        "model": models,
        "questions": comparison.models.split.questions.astype(np.int64),
        "mean": comparison.models.split.mean,
        **estimates.interval_columns(comparison.models),
        **estimates.noise_columns(comparison.models),
        **estimates.shift_columns(comparison)[0],
        "rank_low": comparison.rank_low,
        "rank_high": comparison.rank_high,
    }
    descending = not criteria.lower_is_better
    return table(**columns | more).sort("mean", descending=descending, maintain_order=True)
