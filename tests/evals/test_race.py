"""`race`, on results so far and as the driver of a run."""

import asyncio
import csv
import json
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import polars as pl
import pytest

import tealeaves
from benchmarks import replay
from tealeaves import InputError, OptionError, cli

RATES = {"poor": 0.1, "fair": 0.5, "good": 0.6, "best": 0.85}
DRAWS = dict(zip(RATES, np.random.default_rng(0).random((4, 300)), strict=True))


def score(model, question):
    return DRAWS[model][question] < RATES[model]


def run(function=score, **options):
    return tealeaves.race(score=function, **{"models": RATES, "questions": range(300)} | options)


def outcome(result):
    """Without the counts, which take in whatever else was paid for."""
    return sorted(result.models["model", "could_be_first", "beaten_by"].rows())


def counting(calls):
    def counted(model, question):
        calls.append((model, question))
        return score(model, question)

    return counted


def test_it_finds_the_best_with_few_calls_in_a_shuffled_order():
    calls = []
    result = run(counting(calls))
    assert (result.best, result.stop, result.verdicts[0].outcome) == ("best", True, "best")
    assert dict(result.models["model", "questions"].rows()) == Counter(one for one, _ in calls)
    assert len(set(calls)) == len(calls) < 1200 / 3
    asked = [question for model, question in calls if model == "best"]
    assert asked != sorted(asked)
    assert result.models["mean"][0] == np.mean([score("best", one) for one in asked])
    assert run(questions=range(299, -1, -1)).models.equals(result.models)
    assert not run(seed=1).models.equals(result.models)
    assert run(lower_is_better=True).best == "poor"
    assert "race" in result.figures


def test_the_best_of_near_equals_is_seldom_dropped():
    random, means = np.random.default_rng(0), np.full((5, 40), 0.5)
    means[0] += 1e-6
    assert np.mean([replay.raced(random, means, True)[1] for _ in range(100)]) <= 0.05


def test_equal_models_run_to_the_end():
    result = run(lambda model, question: question % 2, questions=range(30))
    assert (result.best, result.stop, set(result.models["questions"])) == (None, True, {30})
    assert result.verdicts[0].outcome == "not resolved"


@pytest.mark.parametrize("seed", range(4))
def test_the_command_agrees_with_the_driver_on_its_log(tmp_path, capsys, seed):
    log = tmp_path / "race.csv"
    driven = run(log=log, seed=seed).models.sort("model")
    assert cli.run(["race", str(log), "--planned", "300", "--shuffled", "--json"]) == 0
    read = pl.DataFrame(json.loads(capsys.readouterr().out)["models"]).sort("model")
    assert read["model", "questions", "could_be_first"].equals(
        driven["model", "questions", "could_be_first"]
    )
    means = dict(tealeaves.noise(log).models["model", "mean"].rows())
    assert means == pytest.approx(dict(driven["model", "mean"].rows()))


def so_far(count, **options):
    scores = {model: [score(model, one) for one in range(count)] for model in RATES}
    return tealeaves.race(scores, planned=300, **options)


def test_results_in_the_data_sets_order_drop_nothing_before_the_end():
    assert so_far(299).models["keep_running"].all()
    assert so_far(300).best == "best"
    early = so_far(40, shuffled=True)
    assert "poor" not in early.verdicts[0].models
    assert early.verdicts[0].outcome == "keep going"
    with pytest.raises(OptionError, match="planned"):
        tealeaves.race({"a": [0, 1], "b": [1, 1]})


@pytest.mark.parametrize("failure", [None, float("nan"), float("inf"), "1", KeyError("sk-secret")])
@pytest.mark.parametrize("lower", [False, True])
def test_a_failed_call_cannot_help_its_model(tmp_path, failure, lower):
    def dodging(model, question):
        if model == "poor" and not score(model, question):
            if isinstance(failure, Exception):
                raise failure
            return failure
        return score(model, question) != lower

    log = tmp_path / "race.csv"
    result = run(dodging, log=log, lower_is_better=lower)
    honest = run(lambda *call: score(*call) != lower, lower_is_better=lower)
    assert result.models.drop("failed").equals(honest.models.drop("failed"))
    assert [note.code for note in result.notes] == ["failed-calls"]
    assert "secret" not in log.read_text() + str(result)
    assert tealeaves.race(log, planned=300, shuffled=True, lower_is_better=lower).best == "best"
    # The log itself says which way is better.
    assert tealeaves.race(log, planned=300, shuffled=True).best == "best"
    means = dict(honest.models["model", "mean"].rows())
    assert dict(tealeaves.noise(log).models["model", "mean"].rows()) == pytest.approx(means)
    pair = tealeaves.compare(log, baseline="best", candidate="poor")
    assert pair.verdict == "worse"


def test_a_failed_call_is_no_short_wait(tmp_path):
    def seconds(model, question):
        return None if model == "flaky" and question % 2 else {"flaky": 2, "steady": 2.5}[model]

    log = tmp_path / "race.csv"
    run(seconds, models=["flaky", "steady"], questions=range(10), log=log, lower_is_better=True)
    with log.open("a") as file:
        file.write('"steady","10",2.5,,seed 0 o')
    means = tealeaves.noise(log, scale=(0, 8)).models["model", "mean"].rows()
    assert means == [("steady", 2.5), ("flaky", 5)]
    log.write_text(log.read_text().replace(",,returned", ",NA,returned"))  # As R saves it.
    assert tealeaves.noise(log, scale=(0, 8)).models["model", "mean"].rows() == means
    assert tealeaves.noise(log, higher_is_better=True).models["model"][0] == "steady"


def test_a_column_of_peoples_race_is_no_log():
    rows = {"model": ["a"] * 3 + ["b"] * 3, "question": [1, 2, 3] * 2, "race": "x", "error": ""}
    frame = pl.DataFrame(rows | {"score": [1, 0, None, 0, 0, 0]})
    assert tealeaves.noise(frame).models["mean"].to_list() == [0.5, 0]


def test_calls_still_under_way_cannot_help_their_model(tmp_path):
    log = tmp_path / "race.csv"
    run(lambda model, question: score("fair", question), models=["slow", "quick"], log=log)
    calls = pl.read_csv(log).head(240)
    calls.filter((pl.col("model") == "quick") | (pl.col("score") == 1)).with_columns(
        # The rival is as good, on other questions.
        score=pl.when(model="quick").then(1 - pl.col("score")).otherwise("score")
    ).write_csv(log)
    result = tealeaves.race(log, planned=300, shuffled=True)
    assert result.models["keep_running"].to_list() == [True, True]
    assert "calls-ahead" in [note.code for note in result.notes]
    gate = {"baseline": "quick", "candidate": "slow", "require": "better"}
    assert tealeaves.compare(log, planned=300, shuffled=True, **gate).passed is False


@pytest.mark.parametrize("concurrency", [1, 4])
def test_an_outage_pauses_the_race(tmp_path, concurrency):
    calls, log = [], tmp_path / "race.csv"

    def cut_off(model, question):
        calls.append((model, question))
        if len(calls) > 20:
            raise ConnectionError
        return score(model, question)

    paused = run(cut_off, log=log, concurrency=concurrency)
    assert (paused.stop, paused.best, paused.notes[0].code) == (False, None, "race-paused")
    assert len(calls) <= 20 + 4 * 11 + 9 * concurrency
    assert run(counting(calls), log=log).best == "best"
    assert len(calls) == len(set(calls))


def test_a_broken_function_stops_the_race_and_does_not_spoil_the_log(tmp_path):
    with pytest.raises(OptionError, match=r"every call.*TypeError") as caught:
        run(lambda model: 1, log=tmp_path / "race.csv")
    assert isinstance(caught.value.__cause__, TypeError)
    assert run(log=tmp_path / "race.csv").models.equals(run().models)


def test_quick_answers_count_no_sooner_than_slow_ones():
    active, most = set(), []

    def slow_when_right(model, question):
        active.add((model, question))
        most.append(len(active))
        time.sleep(0.02 if model == "best" and score(model, question) else 0.001)
        active.remove((model, question))
        return score(model, question)

    together, alone = (
        one.models.sort("model") for one in (run(slow_when_right, concurrency=8), run())
    )
    assert together["beaten_by"].equals(alone["beaten_by"])
    assert (together["questions"] >= alone["questions"]).all()
    assert 1 < max(most) <= 8


@pytest.mark.parametrize("concurrency", [1, 6])
def test_an_async_function_runs_inside_a_running_loop(concurrency):
    async def awaited(model, question):
        await asyncio.sleep(0)
        return score(model, question)

    async def notebook():
        return run(awaited, concurrency=concurrency)

    assert asyncio.run(notebook()).best == "best"


@pytest.mark.parametrize("concurrency", [1, 4])
def test_an_interrupted_race_resumes_with_no_call_made_twice(tmp_path, concurrency):
    calls, log = [], tmp_path / "race.csv"

    def interrupted(model, question):
        if len(calls) >= 70:
            raise KeyboardInterrupt
        return counting(calls)(model, question)

    with pytest.raises(KeyboardInterrupt):
        run(interrupted, log=log, concurrency=concurrency)
    with log.open("a") as file:
        file.write('"best","12",0.')
    assert outcome(run(counting(calls), log=log)) == outcome(run())
    assert len(calls) == len(set(calls)) == pl.read_csv(log).height
    assert run(lambda *call: pytest.fail("called again"), log=log).best == "best"


def test_it_resumes_after_being_killed(tmp_path):
    script = """
import os, sys, tealeaves
made = []
def score(model, question):
    if len(made) == int(sys.argv[1]):
        os.kill(os.getpid(), 9)
    made.append(print(model, question, flush=True))
    return question % 2
tealeaves.race(score=score, models=["a", "b"], questions=range(30), log=sys.argv[2])
"""
    first, second = (
        subprocess.run(
            [sys.executable, "-c", script, at, tmp_path / "race.csv"], capture_output=True
        )
        for at in ("25", "-1")
    )
    assert (bool(first.returncode), second.returncode) == (True, 0)
    calls = (first.stdout + second.stdout).splitlines()
    assert len(calls) == len(set(calls)) == pl.read_csv(tmp_path / "race.csv").height == 60


def test_a_log_belongs_to_one_order_of_one_set_of_questions(tmp_path):
    log, other = tmp_path / "race.csv", tmp_path / "mine.csv"
    run(log=log, models=["poor", "fair"])
    before = log.read_bytes()
    with pytest.raises(InputError, match="run with seed 0"):
        run(log=log, seed=1)
    with pytest.raises(InputError, match="other questions"):
        run(log=log, questions=range(299))
    assert log.read_bytes() == before
    assert outcome(run(log=log)) == outcome(run())
    assert run(log=log, models=["good", "best"]).notes[0].code == "log-has-other-models"
    other.write_text("model,question,score")
    with pytest.raises(InputError, match="not a race's log"):
        run(log=other)
    assert other.read_text() == "model,question,score"


@pytest.mark.parametrize(
    "questions",
    [
        [f"=What is {n},\nplus one?" for n in range(20)],
        [{"prompt": f"What is {n}?"} for n in range(20)],
        pl.DataFrame({"prompt": [f"What is {n}?" for n in range(20)]}),
        [object() for _ in range(20)],
        [f"+A{n}" for n in range(20)],
    ],
)
def test_the_log_holds_no_formula_and_no_prompt(tmp_path, questions):
    log, models = tmp_path / "race.csv", ["=1+1", 'say "a,b"\nnow', "日本語"]
    first = run(lambda *call: 1, models=models, questions=questions, log=log)
    again = run(
        lambda *call: pytest.fail("called again"), models=models, questions=questions, log=log
    )
    assert again.models.equals(first.models)
    text = log.read_text("utf-8")
    assert "What" not in text
    assert not any(
        cell.startswith(("=", "+")) for row in csv.reader(text.splitlines()) for cell in row
    )
    assert tealeaves.noise(log).models["questions"].to_list() == [20] * 3


@pytest.mark.parametrize(
    "options",
    [
        {"models": ["a"]},
        {"models": "ab"},
        {"models": ["a", "a"]},
        {"questions": [1, 2, 1]},
        {"questions": None},
        {"planned": 7},
        {"cluster": "repo"},
    ],
)
def test_what_cannot_be_raced_is_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        run(**options)
