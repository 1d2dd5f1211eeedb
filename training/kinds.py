"""Choose the limits of the diagnosis on the model-labelled topics: python -m training.kinds"""

import numpy as np
import polars as pl

from tealeaves.topics.cohesion import filler_words
from tealeaves.topics.diagnosis import LIMITS
from training.labelled import counted, diagnosed_alone

CORES = (0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7)
SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
# The errors to aim for: good topics with a fault, and bad ones with none.
AIMS = (0.08, 0.15)
PRECISION = 0.8

FAULTY = pl.col("kind").fill_null("coherent") != "coherent"
ERRORS = {
    "good with a fault": FAULTY.filter(pl.col("rating") >= 2.7).mean(),
    "bad with none": (~FAULTY).filter(pl.col("rating") <= 1.8).mean(),
}


def diagnosed(sets, **limits):
    """The topics, each on a corpus of the kind that it came from."""
    parts = [diagnosed_alone(*each, LIMITS._replace(**limits)) for each in sets]
    return pl.concat(parts).filter((pl.col("reference") == "own") | (pl.col("fold") == "wikipedia"))


def best_core(by_core, among):
    """The one whose worse error is the smallest share of its aim."""

    def cost(core):
        return np.divide(by_core[core].filter(among).select(**ERRORS).row(0), AIMS).max()

    return min(by_core, key=cost)


def best_share(faults, filler, kind):
    """The lowest share of such words at which the labels name that fault often enough."""
    named = faults.eq_missing(kind).to_numpy()
    return next(s for s in SHARES if named[filler.mean(1) >= s].mean() >= PRECISION)


def at_each_core(sets):
    return {core: diagnosed(sets, core=core) for core in CORES}


def chosen(sets, by_core):
    rows, terms, _ = sets[0]  # Every topic, once.
    fillers = zip(("boilerplate", "generic"), filler_words(terms), strict=True)
    shares = {kind: best_share(rows["fault"], filler, kind) for kind, filler in fillers}
    return LIMITS._replace(core=best_core(by_core, True), **shares)


def main():
    sets = list(counted())
    by_core = at_each_core(sets)
    held_out = []
    for fold in by_core[CORES[0]]["fold"].unique(maintain_order=True):
        core = best_core(by_core, pl.col("fold") != fold)
        held_out.append(by_core[core].filter(fold=fold))
        print(f"Without {fold}, core is {core}; on it:", held_out[-1].select(**ERRORS).row(0))
    print("Held out, in all:", pl.concat(held_out).select(**ERRORS).row(0, named=True))
    print(f"Chosen: {chosen(sets, by_core)}\nShipped: {LIMITS}")
    print(diagnosed(sets).group_by("kind").agg(pl.len(), pl.mean("rating")).sort("rating"))


if __name__ == "__main__":
    main()
