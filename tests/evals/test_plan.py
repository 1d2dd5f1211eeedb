import numpy as np
import pytest
from statsmodels.stats.power import TTestPower

from tealeaves import InputError, plan


@pytest.fixture(scope="module")
def pilot():
    """Differences have a data variance of 2 and a prediction variance of 8."""
    random = np.random.default_rng(0)
    return random.normal(size=(2, 5000, 1)) + random.normal(0, 2, (2, 5000, 4))


def answer(*results, **options):
    return plan(*results, **options).plans.row(0, named=True)


@pytest.mark.parametrize(("samples", "power"), [(1, 0.8), (16, 0.8), (4, 0.95)])
def test_questions_agree_with_statsmodels(pilot, samples, power):
    expected = TTestPower().solve_power(0.2 / np.sqrt(2 + 8 / samples), alpha=0.05, power=power)
    found = answer(pilot, difference=0.2, samples=samples, power=power)["questions"]
    # The test that is planned for also allows for unseen questions.
    assert expected < found < 1.2 * expected


def test_samples_are_recommended_up_to_where_they_stop_paying(pilot):
    def questions(samples):
        return answer(pilot, difference=0.02, samples=samples)["questions"]

    samples = answer(pilot, difference=0.02)["samples"]
    assert samples == pytest.approx(4 * 8 / 2, abs=1)
    assert (
        questions(2 * samples) / questions(samples)
        >= 0.9
        > questions(samples) / questions(samples // 2)
    )


def test_a_pilot_with_very_many_samples_does_not_ask_for_as_many(data):
    assert 4 <= answer(data / "evals" / "math500.csv", difference=0.02)["samples"] <= 32


def test_any_two_give_the_third(example):
    difference = answer(example, questions=400, samples=5)["difference"]
    assert answer(example, difference=difference, samples=5)["questions"] == 400
    assert answer(example, difference=difference, questions=400)["samples"] == 5
    power = answer(example, difference=difference, questions=400, samples=5)["power"]
    assert power == pytest.approx(0.8)


def test_no_number_of_samples_passes_the_floor(pilot):
    result = plan(pilot, difference=0.1, questions=500)
    assert result.plans["samples"].item() is None
    assert result.plans["floor"].item() == pytest.approx(2.8 * np.sqrt(2 / 500), rel=0.12)
    assert (result.grid["difference"] > result.grid["floor"]).all()
    assert repr(result).startswith("No number of samples")


def test_the_cheapest_design_is_near_the_closed_form(pilot):
    row = answer(pilot, difference=0.1, question_cost=25, sample_cost=1)
    assert row["samples"] == pytest.approx(np.sqrt(8 * 25 / 2), abs=1)
    assert row["cost"] == row["questions"] * (25 + row["samples"])


def test_a_pilot_without_data_noise_promises_no_free_lunch():
    result = plan([[[0, 1]] * 30, [[1, 0]] * 29 + [[1, 1]]], questions=30, samples=10**6)
    assert result.plans["floor"].item() > 0.1
    assert any("pilot is too small" in note for note in result.notes)


def test_one_sample_pilots_credit_samples_with_nothing(passes):
    scores = passes([0.5, 0.5], 200)
    one, many = (answer(scores, difference=0.05, samples=k) for k in (1, 16))
    assert (many["questions"], many["floor"]) == (one["questions"], None)
    assert "no gain from more samples" in " ".join(
        repr(plan(scores, difference=0.05, questions=200)).split()
    )


def test_without_a_pilot_the_rule_of_thumb_is_used_and_named(command):
    result = command("plan", "--questions", 5000, "--accuracy", 0.9, "--json").json
    assert result["plans"][0]["difference"] == pytest.approx(2.8 * 0.3 / np.sqrt(5000), rel=0.01)
    assert "rule of thumb" in result["notes"][0]


def test_a_named_pair_is_planned_from_its_own_rows(pilot):
    crowd = np.concatenate([pilot, 5 * pilot])[:, :200]
    assert answer(crowd, baseline=0, candidate=1) == pytest.approx(answer(pilot[:, :200]))


def test_a_pilot_with_no_noise_is_refused():
    with pytest.raises(InputError, match="no noise"):
        plan([[1, 0, 1], [1, 0, 1]], difference=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "nothing to plan from"),
        ("--difference 3", "write 0.03"),
        ("--questions 1", "whole number"),
        ("--questions 9 --samples 0", "whole number"),
        ("--questions 9 --power 80", "--power"),
        ("--questions 9 --accuracy 85", "--accuracy"),
        ("--questions 9 --sample-cost 1", "Give both"),
        ("--questions 9 --baseline a", "no pilot"),
    ],
)
def test_bad_options(command, options, cause):
    assert cause in command("plan", *options.split()).refusal


def test_a_design_that_mostly_misses_the_gap_is_not_feasible():
    """By hand: 5 points over sqrt(0.21 / N) is z = 1.5 at 200 questions, and 4.9 at 2,000."""
    few, many = (
        plan(difference=0.05, questions=count, samples=1, accuracy=0.7).verdicts[0]
        for count in (200, 2000)
    )
    assert (few.outcome, many.outcome) == ("not feasible", "feasible")
    assert few.text.endswith("That is short of 80%: add questions.")
