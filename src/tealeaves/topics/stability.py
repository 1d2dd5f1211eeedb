"""Which topics come back when a model is fitted again with another seed."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.result import table
from tealeaves.topics.error_bars import Models
from tealeaves.topics.terms import NO_TERM, Terms

# A topic is stable if it keeps this share of its words, on average.
STABLE = 0.5
# A run is matched with so many on each side of it, lest the work grow with the square of the runs.
_REACH = 10


def of_topics(labels: pl.DataFrame, terms: Terms, models: Models) -> pl.DataFrame:
    """The `labels` of the topics of models with several runs, each with its `stability`."""
    values = np.full(len(labels), np.nan)
    for runs in models.runs:
        if len(runs) > 1:
            values[np.concatenate(runs)] = np.concatenate(_of_runs([terms.ids[at] for at in runs]))
    return labels.hstack(table(stability=values)).drop_nulls("stability")


def of_models(topics: pl.DataFrame) -> pl.DataFrame:
    """Each model's mean stability, with its runs weighted alike, and its share of stable topics."""
    stable = (pl.col("stability") >= STABLE - 1e-9).mean()
    runs = topics.group_by("model", "run", maintain_order=True)
    means = runs.agg(pl.mean("stability"), stable_share=stable).drop("run")
    return means.group_by("model", maintain_order=True).mean()


def _of_runs(runs: Sequence[Ints]) -> list[Floats]:
    """A topic's mean overlap with its match in the other runs. Without a match it has none."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

    totals, rivals = [np.zeros(len(run)) for run in runs], np.zeros(len(runs))
    for a, b in combinations(range(len(runs)), 2):
        if min(b - a, len(runs) - (b - a)) <= _REACH:
            overlaps = _overlaps(runs[a], runs[b])
            # One to one, so that two halves of a split topic cannot both claim it.
            first, second = linear_sum_assignment(overlaps, maximize=True)
            totals[a][first] += overlaps[first, second]
            totals[b][second] += overlaps[first, second]
            rivals[[a, b]] += 1
    return [total / count for total, count in zip(totals, rivals, strict=True)]


def _overlaps(first: Ints, second: Ints) -> Floats:
    """Topics by topics: the terms that two have in common, as a share of the longer one's."""
    from scipy.sparse import csr_array

    def holds(ids: Ints) -> csr_array:
        real = ids != NO_TERM
        shape = len(ids), max(first.max(), second.max()) + 1
        return csr_array((np.ones(real.sum()), (real.nonzero()[0], ids[real])), shape)

    a, b = holds(first), holds(second)
    overlaps: Floats = (a @ b.T).toarray() / np.maximum.outer(a.sum(1), b.sum(1)).clip(1)
    return overlaps
