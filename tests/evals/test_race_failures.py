"""A race that was lost to failed calls, or run the wrong way round, never passes for a fair one."""

import numpy as np
import polars as pl
import pytest

import tealeaves
from tealeaves import OptionError

RATES = {"small": 0.3, "medium": 0.6, "large": 0.85}
DRAWS = dict(zip(RATES, np.random.default_rng(1).random((3, 200)), strict=True))


def failing(is_down, calls=None):
    def score(model, question):
        if calls is not None:
            calls.append((model, question))
        if model == "large" and is_down(question):
            raise PermissionError
        return DRAWS[model][question] < RATES[model]

    return score


def run(score, **options):
    return tealeaves.race(score=score, models=RATES, questions=range(200), **options)


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_model_that_never_answers_stops_the_race_and_is_tried_again(tmp_path, concurrency):
    log, calls = tmp_path / "race.csv", []
    with pytest.raises(OptionError, match=r"every call of large .*PermissionError") as caught:
        run(failing(lambda _: True, calls), log=log, concurrency=concurrency)
    assert isinstance(caught.value.__cause__, PermissionError)
    logged = pl.read_csv(log).filter(pl.col("model") != "large")
    calls.clear()
    assert run(failing(lambda _: False, calls), log=log).best == "large"
    assert not set(calls) & set(logged["model", "question"].rows())
    rows = pl.read_csv(log)
    assert rows["score"].null_count() == 0
    assert rows.height == logged.height + len(calls)


def test_the_verdict_names_a_model_that_failures_may_have_beaten(tmp_path):
    log = tmp_path / "race.csv"
    driven = run(failing(lambda question: question % 3), log=log)
    share = pl.read_csv(log).filter(model="large")["score"].is_null().mean()
    plain = pl.read_csv(log).drop("race", "error")
    read = (tealeaves.race(one, planned=200, shuffled=True) for one in (log, plain))
    for result in (driven, *read):
        assert result.models.filter(model="large")["failed"].item() == pytest.approx(share)
        assert "clearly beaten" not in result.verdicts[0].text
        for text in (result.verdicts[0].text, result.paper_table().to_markdown()):
            assert "may be all that beat large" in text
    assert "fail" not in str(run(failing(lambda _: False)))


def test_a_function_named_for_a_cost_needs_a_direction():
    def latency(model, question):
        return RATES[model] * 10 + DRAWS[model][question]

    with pytest.raises(OptionError, match="lower is better"):
        run(latency)
    assert run(latency, lower_is_better=True).best == "small"
    assert run(latency, higher_is_better=True).best == "large"
