"""Simulations of graded scores, gates and suites, shared by the calibration job and the tests."""

import numpy as np
import polars as pl

import tealeaves
from benchmarks.simulate import BATCH, compare_all, draw, t_resolves, trial_pairs
from tealeaves.stats.split import Cells, Scale

SCALES = {
    "pass/fail": (Scale(0, 1), 1),
    "partial credit": (Scale(0, 1), 0.25),
    "1-5": (Scale(1, 5), 1),
    "1-10": (Scale(1, 10), 1),
    "0-100": (Scale(0, 100), 1),
}


def population(kind, collapse, *, level=0.8, wobble=0.1):
    """Two like models' scores, of which the first falls to the bottom on a share of questions."""
    scale, step = SCALES[kind]
    random, size = np.random.default_rng(0), 20_000
    quality = random.normal(level, 0.15, size) + random.normal(0, wobble, (2, size))
    if kind == "pass/fail":
        quality = 0.5 + (quality - level + 0.1) * 9
    scores = scale.low + np.round(quality.clip(0, 1) * scale.width / step) * step
    scores[0, : round(collapse * size)] = scale.low
    return scores, scale


def batches(scores, scale, questions, trials):
    random = np.random.default_rng([questions, 6])
    for _ in range(trials // BATCH):
        drawn = draw(random, scores, questions)
        yield drawn, compare_all(Cells.single(drawn, scale))


def errors(scores, scale, questions, trials):
    """Coverage for the worse-covered model and for the gap, and how often a gate is fooled.

    The gate's margin is the true loss, so it is fooled where the whole interval lies above that.
    """
    truth, gap = scores.mean(1), np.subtract(*scores.mean(1))
    alone, below, above = [], [], []
    for _, result in batches(scores, scale, questions, trials):
        low, high = (end.reshape(-1, 2) for end in (result.models.low, result.models.high))
        alone.append((low <= truth) & (truth <= high))
        below.append(result.pairs.high[trial_pairs(result)] < gap)
        above.append(result.pairs.low[trial_pairs(result)] > gap)
    fooled = np.mean(above)
    return np.concatenate(alone).mean(0).min(), 1 - fooled - np.mean(below), fooled


def alpaca_eval(data):
    rows = pl.read_parquet(data / "evals" / "alpaca-eval.parquet")
    return rows.pivot("question", index="model", values="score").drop("model").to_numpy()


def pairs_apart(grid, least, most):
    means = grid.mean(1)
    return [
        grid[[a, b]]
        for a, b in np.argwhere(
            abs(means[:, None] - means - (least + most) / 2) <= (most - least) / 2
        )
    ]


def power(pairs, scale, questions, trials):
    """Ours and the paired t-test's, over all these pairs."""
    ours, plain = [], []
    for seed, scores in enumerate(pairs):
        random = np.random.default_rng(seed)
        for _ in range(trials // BATCH):
            drawn = draw(random, scores, questions)
            result = compare_all(Cells.single(drawn, scale))
            ours.append(result.pairs.low[trial_pairs(result)] > 0)
            plain.append(t_resolves(drawn[::2] - drawn[1::2]))
    return np.mean(ours), np.mean(plain)


def planned_powers(pairs, scale, pilots, trials=50):
    """The power that each 80% plan reaches, from a pilot of 30 questions of its own."""
    random, reached = np.random.default_rng(7), []
    for number in range(pilots):
        scores = pairs[random.integers(len(pairs))]
        pilot, gap = draw(random, scores, 30)[:2], np.subtract(*scores.mean(1))
        if np.ptp(np.subtract(*pilot)) == 0:  # Such a pilot is refused, and gives no plan.
            continue
        questions = tealeaves.plan(pilot, difference=gap, scale=scale).plans["questions"].item()
        found = np.random.default_rng(number)
        results = (
            compare_all(Cells.single(draw(found, scores, questions), scale))
            for _ in range(trials // BATCH)
        )
        reached.append(np.mean([result.p[trial_pairs(result)] < 0.05 for result in results]))
    return np.array(reached)


def _rows(chances, random, *axes):
    places = np.indices(chances.shape).reshape(chances.ndim, -1)
    passes = random.random(chances.size) < chances.ravel()
    return pl.DataFrame({**dict(zip(axes, places, strict=True)), "score": passes * 1.0})


def _chances(logits):
    return 1 / (1 + np.exp(-logits))


def _shared_questions(random, questions):
    """Two equal models, each with a knack for some questions that shows in all six evals."""
    logits = random.normal(0, 1.5, questions) + random.normal(0, 1.5, (2, 1, questions))
    return _rows(_chances(logits + np.zeros((6, 1))), random, "model", "eval", "question")


def _languages(random):
    translated = pl.format("{}-{}", "eval", "question")
    return _shared_questions(random, 100).with_columns(cluster="question", question=translated)


def _runs(random, runs=(5, 5)):
    logits = random.normal(0, 1.5, 300) + random.normal(0, 0.3, (2, 5, 1))
    rows = _rows(_chances(logits), random, "model", "run", "question")
    return rows.filter(pl.col("run") < pl.when(model=0).then(runs[0]).otherwise(runs[1]))


DESIGNS = {
    "100 questions in 6 languages, as clusters": _languages,
    "30 questions under 6 prompts, as evals": lambda random: _shared_questions(random, 30),
    "6 unrelated evals that all count from 0": lambda random: _rows(
        _chances(random.normal(0, 1.5, (6, 30)) + np.zeros((2, 1, 1))),
        random,
        "model",
        "eval",
        "question",
    ),
    "5 runs against 5, one of each ending early": lambda random: _runs(random).filter(
        (pl.col("run") > 0) | (pl.col("question") < 8)
    ),
    "1 run against 5": lambda random: _runs(random, (5, 1)),
}


def false_verdicts(design, trials):
    """How often `compare` tells two equal models apart."""
    random = np.random.default_rng(8)
    return np.mean(
        [
            tealeaves.compare(DESIGNS[design](random)).verdict != "not resolved"
            for _ in range(trials)
        ]
    )
