"""Simulations of judges and of people's labels, shared by the judges job and the tests."""

import numpy as np
import polars as pl

import tealeaves
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.details import Details
from tealeaves.evals.read.rows import LABEL, Rows

POPULATION = 40_000
# Each gives the chance that a judge passes a right answer, and a wrong one, for two models.
PASSING = {
    "a judge that favours one model": ((0.9, 0.9), (0.05, 0.35)),
    "a good judge": ((0.93, 0.93), (0.07, 0.07)),
    "a useless judge": ((0.6, 0.6), (0.6, 0.6)),
}


def pass_fail(judge):
    """What people would say of two equal models, and what the judge says."""
    random = np.random.default_rng(0)
    human = random.random((2, POPULATION)) < random.beta(1.2, 0.8, POPULATION)
    right, wrong = (np.array(chances)[:, None] for chances in PASSING[judge])
    return human * 1.0, (random.random(human.shape) < np.where(human, right, wrong)) * 1.0


def graded(noise):
    """Marks from 1 to 5. The judge's are no straight line of people's, and favour one model."""
    random = np.random.default_rng(0)
    quality = random.normal(3.3, 0.9, POPULATION) + random.normal(0, 0.6, (2, POPULATION))
    judge = quality + 0.25 * (quality - 3) ** 2 + [[0], [0.4]]
    judge += random.normal(0, noise, quality.shape)
    return quality.round().clip(1, 5), judge.round().clip(1, 5)


def llmfao(data):
    """The crowd's and GPT-4's votes for the left side. Each half of the pairs acts as a model."""
    won = pl.col("winner").replace_strict({"left": 1.0, "tie": 0.5, "right": 0.0})
    crowd, judge = (
        pl.read_csv(data / "evals" / "battles" / f"llmfao-{who}.csv").group_by("id").agg(won.mean())
        for who in ("crowd", "gpt4")
    )
    both = crowd.join(judge, on="id").sort("id").drop("id").to_numpy().T
    return both[:, : both.shape[1] // 2 * 2].reshape(2, 2, -1)


def chosen(way, judge, labels, random):
    """Which answers people label. "Mostly" is four times as often as the others."""
    order = random.random(judge.shape)
    if way == "the same questions":
        order[1] = order[0]
    elif way == "mostly the judge's failures":
        order = order * np.where(judge < judge.mean(), 1, 4)
    elif way == "mostly where the models differ":
        order[:] = order[0] * np.where(judge[0] != judge[1], 1, 4)
    return order <= np.sort(order, 1)[:, labels - 1 : labels]


def labelled(population, way, labels, trials, questions=1000):
    """Each trial's judge scores, and people's with NaN for no label."""
    random = np.random.default_rng([labels, 15])
    for _ in range(trials):
        drawn = random.integers(0, population[0].shape[1], questions)
        human, judge = (part[:, drawn] for part in population)
        yield judge, np.where(chosen(way, judge, labels, random), human, np.nan)


def rows_of(**grids):
    shape = next(iter(grids.values())).shape
    roles = zip(("model", "question", "judge"), np.indices(shape), strict=False)
    return pl.DataFrame({name: grid.ravel() for name, grid in (*roles, *grids.items())})


def intervals(rows):
    """For the two models and their difference; None if the labels are refused.

    Reading the table and building the result would be most of the time, and are left out.
    """
    names = pl.col("^(eval|model|question|judge)$").cast(pl.String).cast(LABEL)
    rows = rows.with_columns(eval=0).with_columns(names).fill_nan(None).drop_nulls("score")
    criteria = Criteria(alpha=0.05)
    try:
        found = Details.of(criteria.evals_of(Rows(rows, "simulated"))[0], criteria).comparison
    except tealeaves.InputError:
        return None
    return np.vstack([np.c_[each.low, each.high] for each in (found.models, found.pairs)])


def corrected(population, way, labels, trials):
    """Each trial's intervals, leaving out those that were refused."""
    drawn = labelled(population, way, labels, trials)
    found = (intervals(rows_of(score=judge, human=human)) for judge, human in drawn)
    return np.array([one for one in found if one is not None])


def labels_alone(population, labels, trials):
    drawn = labelled(population, "the same questions", labels, trials)
    return np.array([intervals(rows_of(score=human)) for _, human in drawn])


def coverage(found, means):
    """Of the two models' intervals, and of the difference's."""
    truth = np.append(means, np.subtract(*means))
    covered = ((found[..., 0] <= truth) & (truth <= found[..., 1])).mean(0)
    return covered[:2].mean(), covered[2]


def widths(found):
    mean = np.diff(found).mean((0, 2))
    return np.array([mean[:2].mean(), mean[2]])


def panels(judges, leaning, trials, *, each=None, questions=200):
    """Intervals for two equal models, before judges who each favour one by chance.

    With `each`, so many judges are drawn for every answer.
    """
    random, found = np.random.default_rng([judges, 16]), []
    for _ in range(trials):
        answers = random.normal(0, 1, questions) + random.normal(0, 0.5, (2, questions))
        harshness = random.normal(0, leaning, judges) + random.normal(0, leaning, (2, 1, judges))
        scores = answers[..., None] + harshness + random.normal(0, 1, (2, questions, judges))
        if each is not None:
            scores[random.random(scores.shape).argsort(2) >= each] = np.nan
        found.append(intervals(rows_of(score=scores)))
    return np.array(found)
