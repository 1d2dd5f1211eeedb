"""Whether evals' time and memory grow faster than the job does, at ten times one dimension."""

import re
from functools import partial

import numpy as np
import polars as pl

from benchmarks.timing import generated, measure, tealeaves

_question, _model = pl.col("question"), pl.col("model")
_COMPARE = ("compare", "--baseline", "0")
_SLICED = ("--by", "topic")
_PLANNED = ("--planned", "1000000", "--shuffled")
_P95 = ("--statistic", "p95", "--lower-is-better", "--scale", "0", "100")


def grid(**sizes):
    """A row with a pass or a fail for every combination."""
    places = np.indices(sizes.values()).reshape(len(sizes), -1)
    scores = np.random.default_rng(0).integers(0, 2, places.shape[1])
    return pl.DataFrame(dict(zip(sizes, places, strict=True)) | {"score": scores})


def one_in(count):
    return pl.int_range(pl.len()).hash(0) % count == 0


def with_blanks(rows):
    return rows.with_columns(score=pl.when(~one_in(100)).then("score"))


def gated(rows):
    """The baseline fails half of the questions outright, so that the gate is met."""
    weak = (_model == 0) & one_in(2)
    return with_blanks(rows.with_columns(score=pl.when(weak).then(0).otherwise("score")))


def evals(count, models=20):
    return grid(eval=count, model=models, question=300)


def slices(count, models=2):
    return grid(model=models, question=40 * count).with_columns(topic=_question % count)


def clusters(models, count):
    return grid(model=models, question=3 * count).with_columns(cluster=_question % count)


def latencies(models, questions):
    rows = grid(model=models, question=questions)
    return rows.with_columns(score=np.random.default_rng(0).lognormal(0, 0.5, rows.height))


def labelled(questions):
    rows = grid(model=10, question=questions)
    return rows.with_columns(human=pl.when(one_in(4)).then("score"))


def battles(models, votes):
    random = np.random.default_rng(0)
    first = random.integers(0, models, votes)
    return pl.DataFrame(
        {
            "model_a": first,
            "model_b": (first + random.integers(1, models, votes)) % models,
            "winner": random.choice(["model_a", "model_b", "tie"], votes),
            "question_id": random.integers(0, votes // 3, votes),
            "judge": random.integers(0, votes // 20, votes),
        }
    )


def accuracies(count, models):
    rows = grid(eval=count, model=models).drop("score")
    accuracy = np.random.default_rng(0).uniform(0.2, 0.9, rows.height).round(3)
    return rows.with_columns(accuracy=accuracy, questions=1000)


# What grows, the smaller size, the input of a size, and the command. Pairs grow as models squared.
SHAPES = [
    ("evals that share questions", 30, evals, ("noise",)),
    ("evals, gated", 30, lambda n: gated(evals(n, 2)), (*_COMPARE, "--each")),
    ("evals, planned", 30, partial(evals, models=2), (*_COMPARE, *_PLANNED)),
    ("evals of a pilot", 30, partial(evals, models=5), ("plan", "--difference", "0.01")),
    ("slices", 30, partial(slices, models=10), ("noise", *_SLICED)),
    ("slices, gated", 30, lambda n: gated(slices(n)), (*_COMPARE, *_SLICED, "--each")),
    (
        "candidates",
        20,
        lambda n: gated(grid(model=n, question=1000)),
        (*_COMPARE, "--require", "better"),
    ),
    ("clusters, one cell missing", 200, lambda n: clusters(800, n)[1:], ("noise",)),
    ("clusters, 1% missing", 200, lambda n: clusters(200, n).remove(one_in(100)), ("noise",)),
    ("models, 1% blank", 50, lambda n: with_blanks(grid(model=n, question=1000)), ("noise",)),
    ("runs", 20, lambda n: grid(model=10, run=n, question=500), ("noise",)),
    ("judges", 20, lambda n: grid(model=10, judge=n, question=500), ("noise",)),
    ("samples", 20, lambda n: grid(model=10, question=500, sample=n), ("noise", "--averaging")),
    ("questions with people's labels", 5000, labelled, ("noise",)),
    ("questions, p95", 5000, partial(latencies, 10), ("noise", *_P95)),
    ("models, p95, 1% blank", 6, lambda n: with_blanks(latencies(n, 500)), ("noise", *_P95)),
    ("models in a race", 30, lambda n: grid(model=n, question=500), ("race", *_PLANNED)),
    ("models in an arena", 50, partial(battles, votes=200_000), ("arena",)),
    ("votes", 100_000, partial(battles, 50), ("arena",)),
    ("published evals", 30, partial(accuracies, models=20), ("published",)),
    ("published models", 100, partial(accuracies, 1), ("published",)),
]


def row(label, size, make, command):
    def job(count):
        name = f"growth-{re.sub(r'[^a-z0-9]+', '-', label)}-{count}.parquet"
        path = generated(name, lambda path: make(count).write_parquet(path))
        return tealeaves(command[0], path, *command[1:])

    (seconds, megabytes), (more_seconds, more_megabytes) = (measure(job(n * size)) for n in (1, 10))
    print(
        f"| `{command[0]}`: {size:,} {label} | {seconds:.3g} s, {megabytes:,.0f} MB "
        f"| {more_seconds:.3g} s, {more_megabytes:,.0f} MB "
        f"| {more_seconds / seconds:.1f}x, {more_megabytes / megabytes:.1f}x |",
        flush=True,
    )


def run():
    print("| Job | As it is | Ten times as many | Growth |\n|---|---|---|---|")
    for shape in SHAPES:
        row(*shape)
