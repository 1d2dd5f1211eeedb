"""Simulated eval results of any size, in each shape of table."""

import numpy as np
import polars as pl

from benchmarks.timing import generated

_SAMPLES = 10
_EVALS = 4

_score, _row = pl.col("score"), pl.int_range(pl.len())
_correct = _score * 6 + _row.hash(0).mod(5).cast(pl.Int8)
# Each turns a row per sample into another shape with as many scores.
SHAPES = {
    "a row a sample": lambda rows: rows,
    "true and false": lambda rows: rows.with_columns(_score.cast(bool)),
    "correct and count": lambda rows: rows.select(
        "model", "question", count=_SAMPLES, correct=_correct
    ),
    "pass rate": lambda rows: rows.with_columns(count=_SAMPLES, score=_correct / _SAMPLES),
    "eval column": lambda rows: rows.with_columns(eval=pl.lit("exam")),
    "four evals": lambda rows: rows.with_columns(
        eval=pl.format("exam-{}", pl.col("question").hash(0) % _EVALS)
    ),
    "sample column": lambda rows: rows.with_columns(
        question=pl.format("question-{}", _row.over("model") // 2), sample=_row.over("model") % 2
    ),
    "unused columns": lambda rows: rows.with_columns(
        temperature=0.7, latency=_row.hash(0) % 5000, finish_reason=pl.lit("stop")
    ),
    "wide": lambda rows: rows.pivot("model", index="question", values="score"),
}


def pass_fail(models, questions, seed=0):
    random = np.random.default_rng(seed)
    skill, difficulty = random.normal(size=(models, 1)), random.normal(0, 2, questions)
    return (random.logistic(size=(models, questions)) < skill - difficulty).astype(np.int8)


def results_file(models, questions, suffix, shape="a row a sample", *, shuffled=False):
    def make(path):
        model, question = np.divmod(np.arange(models * questions), questions)
        score = pass_fail(models, questions).ravel()
        frame = pl.DataFrame({"model": model, "question": question, "score": score}).with_columns(
            model=pl.format("model-{}", "model"), question=pl.format("question-{}", "question")
        )
        frame = SHAPES[shape](frame)
        if shuffled:
            frame = frame.sample(fraction=1, shuffle=True, seed=0)
        writers = {"jsonl": frame.write_ndjson, "csv": frame.write_csv}
        writers.get(suffix, frame.write_parquet)(path)

    name = f"{shape.replace(' ', '-')}{'-shuffled' if shuffled else ''}"
    return generated(f"results-{models}x{questions}-{name}.{suffix}", make)
