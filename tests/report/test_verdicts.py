"""Verdicts as data, what --json holds beside the tables, and advice that suits the caller."""

import json
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tealeaves
from tealeaves.presenters.pairs import Contest, turned
from tealeaves.report.blocks import Table
from tealeaves.report.numbers import Precision
from tealeaves.report.presenter import Presenter

TOY = Path(__file__).parents[2] / "examples" / "simulated-results.csv"
LOW, HIGH = [0, 1, 0, 0] * 10, [1, 1, 1, 0] * 10
RESULTS = [name for name in tealeaves.__all__ if name.endswith(("Result", "Status"))]


def data(result):
    return [(one.outcome, one.about, one.models) for one in result.verdicts]


def suite(**evals):
    return [
        {"eval": name, "model": model, "question": question, "score": score}
        for name, models in evals.items()
        for model, scores in models.items()
        for question, score in enumerate(scores)
    ]


@pytest.mark.parametrize("name", sorted({*RESULTS} - {"Result"}))
def test_every_public_result_has_its_own_presenter(name):
    result = getattr(tealeaves, name)
    presenter = resolve_name(result.presenter)
    assert presenter.__orig_bases__ == (Presenter[result],)
    assert not presenter.__abstractmethods__


@pytest.mark.parametrize(
    ("scores", "outcome", "models"),
    [
        ({"a": LOW, "b": HIGH}, "best", ("b", "a")),
        ({"a": [0, 1, 0], "b": [1, 0, 1]}, "not resolved", ("b", "a")),
        ({"a": LOW, "b": LOW}, "tied", ("a", "b")),
        ({"a": LOW}, "one model", ("a",)),
    ],
)
def test_a_leaderboard_names_its_leader_and_runner_up(scores, outcome, models):
    assert data(tealeaves.noise(suite(x=scores))) == [(outcome, "x", models)]


def test_a_suite_has_a_verdict_overall_for_its_gate_and_for_each_eval():
    rows = suite(x={"a": LOW, "b": HIGH}, y={"a": HIGH, "b": LOW})
    result = tealeaves.compare(rows, baseline="a", candidate="b", require="better")
    outcomes = [("not resolved", None), ("not met", None), ("better", "x"), ("worse", "y")]
    assert data(result) == [(*each, ("b", "a")) for each in outcomes]
    assert data(tealeaves.noise(rows))[1:] == [("best", "x", ("b", "a")), ("best", "y", ("a", "b"))]


def test_a_plan_says_whether_it_can_be_done():
    assert data(tealeaves.plan(difference=0.05)) == [("feasible", None, ())]
    (beyond,) = tealeaves.plan(TOY, difference=0.0001, questions=50).verdicts
    assert beyond.outcome == "not feasible"


def test_verdicts_are_the_summarys_and_need_none_of_its_tables(toy, chain, monkeypatch):
    results = toy, chain, tealeaves.published({"a": 90, "b": 10}, questions=100)
    texts = [" ".join(str(result).split()) for result in results]
    monkeypatch.setattr(Table, "__init__", None)
    for result, text in zip(results, texts, strict=True):
        assert text.startswith(result.verdicts[0].text)


def pair(difference, verdict, p=0.01):
    ends = {"ci_low": difference - 1.0, "ci_high": difference + 2.0}
    row = {"a": "x", "b": "y", "difference": difference, "p_adjusted": p, "verdict": verdict}
    return pl.DataFrame([row | ends])


@given(st.integers(-9, 9), st.sampled_from(["better", "likely worse", "not resolved"]))
def test_turning_a_pair_twice_changes_nothing(difference, verdict):
    pairs = pair(difference, verdict)
    assert turned(turned(pairs)).equals(pairs)


def test_the_leader_is_put_first_whichever_way_its_pair_was_tested():
    models = pl.DataFrame({"model": ["y", "x"], "score": [5.0, 2.0]})
    verdict = Contest("m", models, pair(-3, "worse"), Precision(0), 0.1).verdict()
    assert (
        verdict.text
        == "y is clearly better than x by m: +3 (90% interval +1 to +4, adjusted p 0.010)."
    )
    assert (verdict.outcome, verdict.about, verdict.models) == ("better", "m", ("y", "x"))


def test_json_has_the_tables_and_then_what_they_rest_on(command):
    found = command("compare", TOY, "--baseline", "toy-tiny", "--candidate", "toy-huge",
                    "--require", "better", "--alpha", 0.01, "--json").json  # fmt: skip
    assert [*found][:2] == ["format", "pairs"]
    assert [*found][-5:] == ["options", "verdicts", "signatures", "note_codes", "notes"]
    assert (found["options"][0]["alpha"], found["options"][0]["margin"]) == (0.01, None)
    assert found["verdicts"][1] == {
        "text": "Requirement 'better': met.",
        "outcome": "met",
        "about": found["pairs"][0]["eval"],
        "models": ["toy-huge", "toy-tiny"],
    }
    (signature,) = found["signatures"]
    assert signature["text"] == "compare|average:mean|alpha:0.01|adjust:holm|scale:0,1"
    assert (signature["name"], signature["fields"]["alpha"]) == ("compare", 0.01)


def test_json_gives_each_note_its_code():
    found = json.loads(tealeaves.published({"a": 90, "b": 10}, questions=100).to_json())
    assert found["note_codes"] == [{"code": "predicted-noise", "text": found["notes"][0]}]


def test_any_option_can_be_written_as_json(toy):
    (loop := []).append(loop)
    cases = {
        "function": (len, "len"),
        "path": (Path("a/b"), "a/b"),
        "numpy": (np.int64(3), 3),
        "infinite": (float("inf"), None),
        "several": ((1, len), [1, "len"]),
        "words": ({"b", "a"}, ["a", "b"]),
        "columns": ({"model": "m"}, {"model": "m"}),
        "vectors": ({"cat": np.ones(3)}, "dict"),
        "odd": (object(), "object"),
        "loop": (loop, ["list"]),
    }
    result = replace(toy, options={name: given for name, (given, _) in cases.items()})
    (options,) = json.loads(result.to_json())["options"]
    assert options == {name: expected for name, (_, expected) in cases.items()}


def test_advice_is_spelled_for_the_caller(command):
    models = {"baseline": "toy-large-tuned", "candidate": "toy-huge"}
    result = tealeaves.compare(TOY, **models)
    assert "--" not in str(result)
    assert "`margin`" in str(result)
    assert "result.to_text(full=True)" in str(result)
    assert all(question in result.to_text(full=True) for question in result.moved["question"])
    typed = command("compare", TOY, *(f"--{role}={name}" for role, name in models.items())).text
    assert "give --margin (0.01 is 1 point)." in typed
    assert "(--all shows them)" in typed
