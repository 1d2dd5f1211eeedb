"""Suites whose evals each have training runs of their own."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves import compare
from tealeaves.stats.runs import RunNoise


def suite(runs_by_eval, questions, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "eval": f"e{at}",
            "model": model,
            "run": f"r{run}",
            "question": f"{at}/{question}",
            "score": score,
        }
        for at, runs in enumerate(runs_by_eval)
        for model in "ab"
        for run in runs
        for question, score in enumerate(0.5 * random.random() + 0.5 * random.random(questions))
    )


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.integers(0, 9), min_size=2, max_size=3), min_size=2, max_size=4))
def test_blocks_give_what_one_table_of_all_runs_by_all_questions_does(runs_by_eval):
    rows = suite(runs_by_eval, 6)
    tables = [
        own.pivot("question", index="run", values="score").drop("run").to_numpy()
        for own in rows.partition_by("model")
    ]
    expected = np.sqrt(RunNoise.of(tables).variance.sum())
    assert compare(rows).overall["se_run"] == pytest.approx(expected)


def test_memory_does_not_grow_with_the_square_of_the_evals():
    rows = suite([range(10 * at, 10 * at + 10) for at in range(30)], 100)
    compare(rows.filter(eval="e0"))
    tracemalloc.start()
    compare(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * (30 * 10) * (30 * 100)
