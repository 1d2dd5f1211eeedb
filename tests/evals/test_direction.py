"""Evals on which lower is better, among others."""

import shlex

import numpy as np
import polars as pl
import pytest

from tealeaves import InputError, compare, noise

RISES = np.tile([0.0, 0, 0, 1], 25), np.tile([1.0, 1, 0, 1], 25)


def suite(score="score", **evals):
    return pl.concat(
        pl.DataFrame({"eval": name, "model": model, "question": range(len(own)), score: own})
        for name, both in evals.items()
        for model, own in zip(("old", "new"), both, strict=True)
    )


@pytest.mark.parametrize("name", ["toxicity", "p95_latency", "wer", "error_rate"])
@pytest.mark.parametrize("others", [{}, {"math": RISES}, {"math": RISES, "bias": RISES}])
def test_an_eval_named_as_a_loss_is_asked_about(command, write, name, others):
    path = write("r.csv", suite(**{name: RISES}, **others).write_csv())
    lower, higher = command("compare", path).refusal.partition("Add ")[2].split(", or else ")
    for remedy, verdict in ((lower, "worse"), (higher.strip().rstrip("."), "better")):
        pairs = command("compare", path, *shlex.split(remedy), "--json").json["pairs"]
        assert [row["verdict"] for row in pairs[:2]] == [verdict, "better"][: len(pairs)]


def test_names_that_only_look_like_a_cost_or_whose_score_says_more_are_not():
    assert compare(suite(ms_marco=RISES, time_qa=RISES)).verdict == "better"
    assert compare(suite("correct", toxicity=RISES, math=RISES)).verdict == "better"


def test_a_reversed_eval_keeps_its_scale_and_counts_against_the_suite():
    harm = np.tile([6.0, 7], 50), np.tile([8.0, 9], 50)
    rows = suite(math=(RISES[0], RISES[0]), toxicity=harm)
    result = compare(rows, lower_is_better_on="toxicity")
    assert (result.overall["difference"], result.verdict) == (pytest.approx(-1 / 9), "worse")
    ranked = noise(rows, lower_is_better_on="toxicity").models.filter(eval="toxicity (reversed)")
    assert ranked.select("model", "mean").rows() == [("old", 4.5), ("new", 2.5)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lower_is_better": True}, "higher is better there"),
        ({"lower_is_better_on": "toxic"}, "no eval 'toxic'"),
        ({"lower_is_better_on": "accuracy"}, "suggests that lower"),
        ({"lower_is_better_on": "toxicity", "statistic": "median"}, "only plain scores"),
    ],
)
def test_a_direction_that_cannot_be_right_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        compare(suite(accuracy=RISES, toxicity=RISES), **options)


LOSSES = "attack_success_rate failure_rate timeout_rate FalsePositiveRate ttft nll mean_abs_error"


@pytest.mark.parametrize(
    "name", [*LOSSES.split(), "response_time", "toxicity_detection_error_rate"]
)
def test_a_rate_of_bad_outcomes_is_never_taken_for_a_gain(name):
    for rows, options in (
        (suite(**{name: RISES}), {}),
        (suite(name, chat=RISES), {"columns": {"score": name}}),
    ):
        with pytest.raises(InputError, match="suggests that lower"):
            compare(rows, **options)
        assert compare(rows, **options, lower_is_better=True).verdict == "worse"


@pytest.mark.parametrize("name", ["failed", "is_toxic", "hallucinated", "num_errors"])
def test_a_score_that_counts_mishaps_is_asked_about(name):
    with pytest.raises(InputError, match="suggests that lower"):
        compare(suite(name, chat=RISES), metric=name)


@pytest.mark.parametrize(
    "name",
    ["toxicity_detection", "HallucinationFree", "non-toxicity", "bias_accuracy", "fix_errors"],
)
def test_avoiding_or_spotting_a_harm_is_a_gain(name):
    assert compare(suite(**{name: RISES}, math=RISES)).verdict == "better"
    assert compare(suite(name, chat=RISES), metric=name).verdict == "better"


def test_a_known_benchmark_is_not_turned_around_with_the_loss_beside_it():
    with pytest.raises(InputError, match="'GSM8K' suggests that higher"):
        compare(suite(GSM8K=RISES, toxicity=RISES), lower_is_better=True)
    assert (
        compare(suite("loss", GSM8K=RISES), metric="loss", lower_is_better=True).verdict == "worse"
    )
