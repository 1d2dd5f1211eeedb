"""Simulations with a known truth, shared by the calibration job and the tests."""

from functools import partial

import numpy as np
from scipy import stats

from tealeaves.stats import comparison
from tealeaves.stats.runs import RunNoise
from tealeaves.stats.split import Cells, Scale

compare_all = partial(comparison.compare_all, alpha=0.05)

# Questions in each repository of SWE-bench Verified.
SWE_BENCH = (231, 75, 44, 34, 32, 22, 22, 19, 10, 8, 2, 1)
# Trials stacked into one call, as models with nothing in common.
BATCH = 25


def populations():
    """Pass rates of two models on every question that could be asked."""
    random = np.random.default_rng(0)
    size = 20_000
    difficulty = random.normal(0, 2.5, size)

    def model(skill, knack):
        return 1 / (1 + np.exp(difficulty - skill - random.normal(0, knack, size)))

    shared = random.beta(0.5, 0.5, size)
    rare = {share: np.arange(size) < share * size for share in (0.01, 0.05)}
    return {
        "close models": np.array([model(0.2, 1), model(0, 1)]),
        "weak models": np.array([model(-5, 1), model(-7, 1)]),
        "identical models": np.array([shared, shared]),
        **{
            f"identical but for {share:.0%} of questions": np.where(won, [[1], [0]], shared)
            for share, won in rare.items()
        },
    }


def sampled(random, rates, samples):
    mean = random.binomial(samples, rates) / samples
    variance = mean * (1 - mean) * samples / (samples - 1) if samples > 1 else None
    return Cells(
        np.full(mean.shape, samples), mean, variance, np.ones(len(mean), bool), Scale(0, 1)
    )


def draw(random, population, questions):
    """A batch of trials: rows 0 and 1 are the first trial's two models, and so on."""
    asked = random.integers(population.shape[1], size=(BATCH, questions))
    return population[:, asked].swapaxes(0, 1).reshape(-1, questions)


def trial_pairs(comparison):
    return (comparison.a % 2 == 0) & (comparison.b == comparison.a + 1)


def coverage(batch, truth, trials):
    """How often the intervals hold the truth: the worse of the two models, and their difference."""
    models, pairs = [], []
    for _ in range(trials // BATCH):
        result = batch()
        low, high = result.models.low.reshape(-1, 2), result.models.high.reshape(-1, 2)
        models.append((low <= truth) & (truth <= high))
        gap = truth[0] - truth[1]
        pairs.append(((result.pairs.low <= gap) & (gap <= result.pairs.high))[trial_pairs(result)])
    return np.concatenate(models).mean(0).min(), np.mean(pairs)


def question_coverage(population, questions, samples, trials):
    random = np.random.default_rng([questions, samples])

    def batch():
        return compare_all(sampled(random, draw(random, population, questions), samples))

    return coverage(batch, population.mean(1), trials)


def cluster_coverage(sizes, spread, trials, *, robust=True):
    """Each model's pass rate in a cluster is 0.5, give or take `spread`."""
    random = np.random.default_rng(1)
    clusters = np.repeat(np.arange(len(sizes)), sizes)

    def batch():
        rates = np.clip(random.normal(0.5, spread, (2 * BATCH, len(sizes))), 0, 1)[:, clusters]
        return compare_all(sampled(random, rates, 1), clusters=clusters if robust else None)

    return coverage(batch, np.array([0.5, 0.5]), trials)


def run_coverage(runs, questions, spreads, trials):
    """`runs` and `spreads` are per model. A run's spread is in errors of one run's mean."""
    random = np.random.default_rng(2)

    def table(count, spread):
        shift = random.normal(0, spread * np.sqrt(2 / questions), (count, 1))
        return shift + random.normal(size=questions) + random.normal(size=(count, questions))

    def batch():
        tables = [table(*model) for _ in range(BATCH) for model in zip(runs, spreads, strict=True)]
        means = np.array([each.mean(0) for each in tables])
        return compare_all(Cells.single(means), runs=RunNoise.of(tables))

    return coverage(batch, np.zeros(2), trials)


def family_error(models, questions, samples, trials):
    """How often any pair of equal models is resolved."""
    random = np.random.default_rng(3)
    errors = 0
    for _ in range(trials):
        rates = np.tile(random.beta(0.5, 0.5, questions), (models, 1))
        errors += (compare_all(sampled(random, rates, samples)).p_adjusted < 0.05).any()
    return errors / trials


def t_resolves(gaps, padding=0):
    error = np.sqrt(gaps.var(1, ddof=1) / gaps.shape[1] + padding)
    return np.abs(gaps.mean(1)) > stats.t.ppf(0.975, gaps.shape[1] - 1) * error


def power(population, questions, samples, trials):
    """On the same trials: our power, the paired t-test's, and that of t with a padded error."""

    random = np.random.default_rng(4)
    ours, plain, padded = [], [], []
    for _ in range(trials // BATCH):
        cells = sampled(random, draw(random, population, questions), samples)
        result = compare_all(cells)
        ours.append(result.p[trial_pairs(result)] < 0.05)
        gaps = cells.mean[::2] - cells.mean[1::2]
        plain.append(t_resolves(gaps))
        padded.append(t_resolves(gaps, (1 + 1 / samples) / (questions + 2) ** 2))
    return np.mean(ours), np.mean(plain), np.mean(padded)


def planned_power(population, samples, pilots, trials):
    """The mean power of 80% plans, each from its own pilot of 500 questions and 8 samples."""
    from tealeaves import plan

    random = np.random.default_rng(5)
    gap = population[0].mean() - population[1].mean()
    reached = []
    for _ in range(pilots):
        pilot = random.random((2, 500, 8)) < draw(random, population, 500)[:2, :, None]
        questions = plan(pilot, difference=gap, samples=samples).plans["questions"].item()
        for _ in range(trials // BATCH):
            result = compare_all(sampled(random, draw(random, population, questions), samples))
            reached.append(result.p[trial_pairs(result)] < 0.05)
    return np.mean(reached)
