"""Coverage and width with judges and with people's labels, by seeded simulation."""

from itertools import product

import numpy as np
from ppi_py import ppi_mean_ci

from benchmarks import judged
from benchmarks.jobs.calibration import header, row
from benchmarks.timing import DATA

TRIALS = 400
WAYS = (
    "the same questions",
    "other questions",
    "mostly the judge's failures",
    "mostly where the models differ",
)


def run():
    populations = {name: judged.pass_fail(name) for name in judged.PASSING}
    populations |= {"marks from 1 to 5": judged.graded(0.5), "LLMFAO": judged.llmfao(DATA)}
    header("Coverage from 30 and 200 labels a model", "Labels on", "One model", "Gap", "Refused")
    for (name, population), way in product(populations.items(), WAYS):
        if name not in ("a good judge", "a useless judge") or way == WAYS[0]:
            found = [judged.corrected(population, way, labels, TRIALS) for labels in (30, 200)]
            covered = np.min([judged.coverage(one, population[0].mean(1)) for one in found], 0)
            row(name, way, *covered, 1 - min(map(len, found)) / TRIALS)

    header("Width with a useless judge, over the labels' alone", "One model", "Gap")
    useless = populations["a useless judge"]
    for labels in (30, 200):
        ours = judged.widths(judged.corrected(useless, WAYS[0], labels, TRIALS))
        alone = judged.widths(judged.labels_alone(useless, labels, TRIALS))
        row(f"{labels} labels", *(f"{one:.3f}" for one in ours / alone))

    header("One model, against ppi-python", "Labels", "Our width over its", "Ours covers", "Its")
    for name, labels in product(("a good judge", "marks from 1 to 5"), (30, 100, 300)):
        population = populations[name]
        ours, its = judged.corrected(population, WAYS[0], labels, TRIALS), _ppi(population, labels)
        covered = (judged.coverage(one, population[0].mean(1))[0] for one in (ours, its))
        row(name, str(labels), f"{judged.widths(ours)[0] / judged.widths(its)[0]:.3f}", *covered)

    header("Judges that lean, at worst", "One model", "Gap")
    for judges, each in [(2, None), (3, None), (5, None), (20, 2), (5, 1)]:
        found = (judged.panels(judges, size, 3 * TRIALS, each=each) for size in (0, 0.1, 0.3))
        covered = np.min([judged.coverage(one, np.zeros(2)) for one in found], 0)
        row(f"{each or judges} of {judges} for each answer", *covered)


def _ppi(population, labels):
    def interval(judge, human):
        known = ~np.isnan(human)
        return np.ravel(ppi_mean_ci(human[known], judge[known], judge[~known], alpha=0.05))

    drawn = judged.labelled(population, WAYS[0], labels, TRIALS)
    return np.array([[*map(interval, *trial), (np.nan, np.nan)] for trial in drawn])
