import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

from tealeaves import compare

PAIR = ("--baseline", "toy-small", "--candidate", "toy-huge")


@pytest.mark.parametrize(
    ("gain", "margin", "verdict", "not_worse"),
    [
        (0.5, 0.1, "better", True),
        (-0.5, 0.1, "worse", False),
        (-0.5, 1.0, "worse", True),
        (0.0, 0.3, "equivalent", True),
        (0.0, 0.1, "not resolved", False),
        (0.15, 0.1, "not resolved", True),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_verdicts_and_gates(gain, margin, verdict, not_worse, sign):
    """The differences have a standard error of 0.1."""
    scores = sign * np.array([np.zeros(100), gain + np.tile([1, -1], 50)]) + 5.5
    options = {"margin": margin, "lower_is_better": sign < 0, "scale": (4, 7)}
    result = compare(scores, require="not-worse", **options)
    assert (result.verdict, result.passed) == (verdict, not_worse)
    assert compare(scores, require="better", **options).passed == (verdict == "better")
    words = verdict.replace("not resolved", "too close to call")
    assert words in repr(result).split("\n\n")[0].replace("\n", " ")


def test_the_first_of_two_files_is_the_baseline(command, write):
    old, new = (
        write(f"{name}.csv", "question,score\n" + "".join(f"{q},{int(q < n)}\n" for q in range(50)))
        for name, n in (("old", 10), ("new", 40))
    )
    row = command("compare", old, new, "--json").json["pairs"][0]
    assert (row["a"], row["b"], row["difference"]) == ("new", "old", pytest.approx(0.6))
    assert "old came first" in command("compare", old, new).text
    assert compare(old, new, candidate="old").verdict == "worse"


def test_an_unmet_gate_exits_1_and_still_answers(command, example):
    assert command("compare", example, *PAIR, "--require", "better").status == 0
    options = "compare", example, *PAIR, "--require", "better", "--lower-is-better"
    done = command(*options)
    assert done.status == 1
    assert done.text.startswith("toy-huge is clearly worse than toy-small")
    assert json.loads(command(*options, "--json").out)["gate"][0]["passed"] is False


def no_evidence(long):
    same = np.array([[1, 0, 1, 1, 0, 1, 1, 1]] * 2)
    yield long(same)
    yield long(same * 0.9)
    yield long(np.full((2, 500), 250))
    yield long([[0, 0, np.nan, np.nan], [np.nan, np.nan, 1, 1]])
    yield long([[0, 0, np.nan], [np.nan, 1, 1]])
    won = long([[0] * 50, [1] * 50])
    yield won.with_columns(cluster=1)
    yield long([[0] * 50 + [1] * 50, [1] * 30 + [0] * 20 + [np.nan] * 50])
    yield pl.concat([won.with_columns(eval=1), won.filter(model=0).with_columns(eval=2)])


@pytest.mark.parametrize("require", ["better", "not-worse"])
def test_lack_of_evidence_never_passes(long, require):
    for frame in no_evidence(long):
        result = compare(frame, require=require, margin=0.05)
        assert result.passed is False
        assert "NOT met" in " ".join(repr(result).split())


@pytest.mark.parametrize("lower", [False, True])
def test_missing_answers_count_against_a_candidate_at_the_gate(lower):
    def passed(missing):
        scores = np.array([[0] * 50 + [1] * 50, [1] * (100 - missing) + [np.nan] * missing])
        result = compare(abs(lower - scores), require="better", lower_is_better=lower)
        assert result.overall["scored_verdict"] == "better"
        return result.passed

    assert (passed(2), passed(48)) == (True, False)


@pytest.mark.parametrize("scale", [1, 0.9])
def test_many_identical_answers_are_evidence(passes, scale):
    scores = scale * passes([0.5], 1000).repeat(2, 0)
    assert compare(scores, margin=0.01).verdict == "equivalent"


def test_no_shared_questions_is_said_in_words(long):
    result = compare(long([[0, 1, np.nan, np.nan], [np.nan, np.nan, 1, 1]]))
    assert [result.overall[name] for name in ("difference", "se", "p")] == [None] * 3
    assert "too few questions" in repr(result)


def test_means_and_moves_are_on_the_shared_questions():
    result = compare({"old": [0.2, 0.5, 0.4, 9], "new": [0.3, 0.1, 0.4, np.nan]})
    assert result.overall["baseline_mean"] == pytest.approx(1.1 / 3)
    assert result.moved["question"].to_list() == ["1", "0"]
    assert (result.overall["rose"], result.overall["fell"]) == (1, 1)


def test_savings_start_from_unpaired_single_samples(passes):
    scores = passes([0.3, 0.6], 50, 4)
    rates = scores.mean((1, 2))
    row = compare(scores).overall
    assert row["se_unpaired"] == pytest.approx(np.sqrt((rates * (1 - rates)).sum() / 50))
    assert row["se"] == pytest.approx(stats.sem(np.subtract(*scores.mean(2))))


def test_a_suite_names_the_eval_that_regressed(long):
    scores = np.random.default_rng(0).normal(size=(3, 2, 100))
    scores[:, 1] += [[2], [2], [-1]]
    result = compare(long(scores, "eval", "model", "question"))
    assert result.pairs["verdict"].to_list() == ["better", "better", "worse"]
    assert result.pairs["p_adjusted"].min() == pytest.approx(3 * result.pairs["p"].min(), abs=0)
    assert repr(result).startswith(
        "1 is clearly better than 0 over 3 evals. 1 is clearly worse on 2."
    )
    assert "Higher is better; each eval counts equally." in result.verdicts[0].text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "Name two"),
        ((*PAIR, "--scale", "5", "1"), "not a scale"),
        ((*PAIR, "--scale", "1", "5"), "outside 1 to 5"),
        ((*PAIR, "--by", "subject"), "--by"),
        ((*PAIR, "--at-least", "70"), "outside the scores' scale"),
        (("--baseline", "toy-smal", "--candidate", "toy-huge"), "toy-small"),
        (("--baseline", "toy-huge", "--candidate", "toy-huge"), "same as the baseline"),
        ((*PAIR, "--require", "not-worse"), "--margin"),
        ((*PAIR, "--margin", "2"), "write 0.02"),
        ((*PAIR, "--margin", "0"), "above 0"),
        ((*PAIR, "--margin", "nan"), "above 0"),
        ((*PAIR, "--json", "--markdown"), "Choose one"),
    ],
)
def test_bad_options(command, example, options, cause):
    assert cause in command("compare", example, *options).refusal
