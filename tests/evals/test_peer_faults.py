"""Mistakes seen in other tools."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from tealeaves import compare, noise, plan


def test_samples_add_power(passes):
    """eval-arena's sign test never finds this 3-point gap."""
    rates = np.random.default_rng(0).beta(0.5, 0.5, 500) * 0.97
    trials = (compare(passes([rates, rates + 0.03], 500, 16, seed)) for seed in range(10))
    assert all(result.verdict == "better" for result in trials)


def test_each_question_has_its_own_sample_count():
    """eval-arena uses the first question's for all."""
    frame = pl.DataFrame({"question": [1, 2], "count": [2, 10], "correct": [1, 5]})
    expected = np.sqrt((0.5 + 2.5 / 9) / 2 / 2)
    assert noise(frame).models["se_prediction"].item() == pytest.approx(expected)


def test_real_scores_are_not_taken_for_pass_rates():
    """eval-arena's error is 46 times too large."""
    scores = np.random.default_rng(0).normal(0.5, 0.01, (2, 100))
    assert noise(scores).pairs["se"].item() == pytest.approx(stats.sem(scores[0] - scores[1]))


def test_p_does_not_depend_on_the_order(passes):
    """eval-arena's does."""
    scores = passes([0.4, 0.5], 60, 3)
    assert compare(scores).overall["p"] == pytest.approx(compare(scores[::-1]).overall["p"])


def test_integer_names_no_count_and_distant_models(long, passes):
    """Each crashes eval-arena."""
    assert compare(long(passes([0.01, 0.99], 300)), baseline=0, candidate=1).verdict == "better"


def test_samples_do_not_shrink_data_noise(passes):
    """errorbars divides all variance by K."""
    pilot = passes(np.random.default_rng(0).beta(0.2, 0.2, (2, 500)), 500, 8)
    one, many = (plan(pilot, difference=0.05, samples=k).plans["questions"][0] for k in (1, 16))
    assert many > 0.6 * one


def test_samples_are_not_questions(passes):
    """errorbars counts them so."""
    scores = passes([0.4, 0.5], 30)
    copied = noise(scores.repeat(20, 2))
    assert copied.pairs["se"].item() == pytest.approx(noise(scores).pairs["se"].item())
    assert any("cached copies" in note for note in copied.notes)


def test_fifty_wins_to_none():
    """errorbars gives p = 1."""
    assert compare([[0] * 50, [1] * 50]).overall["p"] < 1e-10


def test_many_models_can_still_be_resolved(passes):
    """evalci resolves nothing from 33 models up."""
    assert noise(passes(np.linspace(0.1, 0.9, 40), 500)).evals["resolved_pairs"].item() > 390


def test_one_nan_is_one_missing_answer(passes):
    """evalci gives p = 0.0001."""
    scores = passes([0.5, 0.5], 100)
    expected = compare(scores[:, 1:]).overall["p"]
    scores[0, 0] = np.nan
    assert compare(scores, ignore_blanks=True).overall["p"] == pytest.approx(expected)


def test_a_perfect_score_has_an_interval():
    """Inspect AI gives [1, 1]."""
    low, high = noise([[1] * 20]).models["ci_low", "ci_high"].row(0)
    assert (0.8 < low < 0.87, high) == (True, 1)


def test_one_cluster_has_no_error(long, passes):
    """Inspect AI gives 0."""
    result = noise(long(passes([0.4, 0.5], 30, 2)).with_columns(cluster=1))
    for rows in (result.models, result.pairs):
        assert set(rows["se", "ci_low", "se_total"].rows()) == {(None, None, None)}
    assert "one cluster" in repr(result)


def test_the_answer_is_short_and_never_says_tied(passes):
    """evalstats prints 495 lines for 20 models, and shows each model's bar for a pair."""
    scores = passes([0.5] * 100, 100)
    board, pair = repr(noise(scores)), repr(compare(scores[:2]))
    assert len(board.splitlines()) < 45
    assert "tied" not in board + pair
    assert "too close to call" in pair
    assert "95% interval -" in " ".join(pair.split())
