"""From topics' scores to models and pairs, through the same statistics as evals.

Topics cannot be paired across models. What models share is the corpus, so the jackknife's
pseudo-values, one for each block of documents, play the part of questions.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.corpus.tokens import BLOCKS
from tealeaves.estimates import interval_columns, pair_columns, verdict
from tealeaves.messages import Note, plural
from tealeaves.result import table
from tealeaves.stats.comparison import Estimates, compare_all
from tealeaves.stats.jackknife import pseudo_values
from tealeaves.stats.power import runs_to_settle
from tealeaves.stats.runs import RunNoise
from tealeaves.stats.split import Cells
from tealeaves.topics.lists import Topic
from tealeaves.topics.terms import Terms

MIN_DOCUMENTS = 100

_ERRORS = r"^(se|se_corpus|se_run|ci_low|ci_high|df|p|p_adjusted|runs_to_settle)$"


def enough_for_error_bars(documents_by_block: Ints) -> bool:
    # Copies of a document share a block, so many documents can still fill few blocks.
    filled = np.count_nonzero(documents_by_block)
    return bool(documents_by_block.sum() >= MIN_DOCUMENTS and filled > BLOCKS // 2)


def no_error_bars(documents: int) -> Note:
    copies = ", many of them copies" if documents >= MIN_DOCUMENTS else ""
    cause = f"they need {MIN_DOCUMENTS} different documents, and the corpus has"
    return Note("no-error-bars", f"No error bars: {cause} {plural(documents, 'document')}{copies}.")


@dataclass(frozen=True)
class Models:
    names: pl.Series
    runs: list[list[Ints]]
    """For each model and run, the positions of its topics."""

    @classmethod
    def of(cls, topics: Sequence[Topic], terms: Terms) -> "Models":
        runs: dict[str, list[Ints]] = {}
        for positions in terms.by_fit():
            runs.setdefault(topics[positions[0]].model, []).append(positions)
        return cls(pl.Series(list(runs), dtype=pl.String), list(runs.values()))

    def run_means(self, values: Floats) -> list[Floats]:
        """For each model, its runs' means over the last axis, which is topics."""
        return [np.array([values[..., run].mean(-1) for run in runs]) for runs in self.runs]

    def means(self, values: Floats) -> Floats:
        return np.array([runs.mean(0) for runs in self.run_means(values)])


def compare_models(
    values: Floats,
    models: Models,
    *,
    measurable: bool,
    alpha: float,
    unscored: Collection[str] = (),
    lower_is_better: bool = False,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tables of models and pairs, from replicates by topics.

    A single replicate has no corpus noise, and only runs can give it an error. Where corpus noise
    exists but is not `measurable`, there is no error at all. `unscored` models get no error either,
    and play no part in any pair.
    """
    from_corpus = len(values) > 1
    pseudo = pseudo_values(values) if from_corpus else values.repeat(BLOCKS, 0)
    by_run = models.run_means(pseudo)
    void = np.where(models.names.is_in(list(unscored)).to_numpy(), np.nan, 0)
    runs = RunNoise.of(by_run)
    cells = Cells.single(models.means(pseudo) + void[:, None])
    comparison = compare_all(cells, alpha=alpha, lower_is_better=lower_is_better, runs=runs)
    a, b, repeated = comparison.a, comparison.b, runs.runs > 1
    run_variance = np.where(repeated, runs.variance, np.nan)
    of_mean = run_variance / runs.runs
    has_error = np.full(len(repeated), measurable) if from_corpus else repeated
    has_error = has_error & (void == 0)

    def sources(estimates: Estimates, run_part: Floats) -> dict[str, Floats]:
        corpus = estimates.split.se if from_corpus else np.full(len(run_part), np.nan)
        return {"se_corpus": corpus, "se_run": np.sqrt(run_part)}

    scores = models.means(values[0])
    ranks = table(rank_low=comparison.rank_low, rank_high=comparison.rank_high)
    model_table = table(
        model=models.names,
        runs=runs.runs,
        topics=[sum(map(len, runs)) for runs in models.runs],
        score=scores,
        **interval_columns(comparison.models),
        **sources(comparison.models, of_mean),
    ).hstack(ranks if has_error.all() else ranks.clear(len(ranks)))
    gaps, of_both = comparison.pairs.split, run_variance[a] + run_variance[b]
    more_runs = runs_to_settle(gaps.mean, gaps.se, of_both, alpha / max(len(a), 1))
    pair_table = table(
        **pair_columns(comparison, models.names),
        **sources(comparison.pairs, of_mean[a] + of_mean[b]),
        about=pl.Series(np.where(repeated[a] & repeated[b], "methods", "topic lists")),
        runs_to_settle=more_runs,
    ).drop("questions")
    pair_table = pair_table.with_columns(pl.col("runs_to_settle").cast(pl.Int64))
    pair_table = _only_where(pair_table, has_error[a] & has_error[b])
    judged = pair_table.with_columns(verdict(alpha, lower_is_better))
    return _only_where(model_table, has_error), judged


def _only_where(frame: pl.DataFrame, has_error: Bools) -> pl.DataFrame:
    return frame.with_columns(pl.when(pl.Series(has_error)).then(pl.col(_ERRORS)).name.keep())
