"""Intervals for scores on a scale."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from tealeaves import compare, noise
from tealeaves.stats.comparison import compare_all, sides
from tealeaves.stats.split import Cells, Differences, Scale

GRADES = st.sampled_from([1, 1, 2, 3.5, 5, 5, 5])
GRIDS = st.lists(st.tuples(GRADES, GRADES), min_size=2, max_size=60).map(lambda s: np.array(s).T)


@settings(max_examples=150)
@given(GRIDS, st.sampled_from([0.01, 0.05, 0.3]))
def test_an_interval_stays_on_the_scale_and_agrees_with_p(scores, alpha):
    result = compare_all(Cells.single(scores * 1.0, Scale(1, 5)), alpha=alpha)
    models, pairs = result.models, result.pairs
    assert np.all((models.low >= 1) & (models.low <= scores.mean(1) + 1e-9))
    assert np.all((scores.mean(1) - 1e-9 <= models.high) & (models.high <= 5))
    assert -4 <= pairs.low[0] <= pairs.split.mean[0] <= pairs.high[0] <= 4
    for end in (pairs.low[0], pairs.high[0]):
        assert abs(end) == 4 or result.gaps.p(end)[0] == pytest.approx(alpha, rel=1e-6)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=20, max_size=60), st.integers(1, 3)
)
def test_there_is_no_step_from_pass_fail_to_graded(answers, samples):
    scores = np.array(answers, float).T[..., None].repeat(samples, 2)
    nudged = scores.copy()
    nudged[0, 0, 0] = abs(nudged[0, 0, 0] - 0.001)
    for table in ("models", "pairs"):
        before, after = (
            noise(s).tables[table].sort(noise(s).tables[table].columns[1]) for s in (scores, nudged)
        )
        ends = before.select("ci_low", "ci_high").to_numpy()
        assert after.select("ci_low", "ci_high").to_numpy() == pytest.approx(ends, abs=0.003)


@pytest.mark.parametrize("passes", [0, 40, 500, 930, 1000])
def test_a_pass_rate_gets_wilsons_interval(passes):
    row = noise([np.arange(1000) < passes]).models.row(0, named=True)
    expected = proportion_confint(passes, 1000, method="wilson")
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=1e-4)


def test_with_many_questions_it_is_the_t_interval():
    scores = np.random.default_rng(1).random((2, 5000))
    row, expected = noise(scores, alpha=0.1).pairs.row(0, named=True), stats.ttest_rel(*scores)
    assert row["p"] == pytest.approx(expected.pvalue, abs=0.002)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(
        expected.confidence_interval(0.9), abs=2e-5
    )


@pytest.mark.parametrize("questions", [20, 50, 500])
def test_a_collapse_that_was_never_seen_fools_the_gate_under_4_percent(questions):
    """Exact: the largest share of collapses that is ruled out must seldom go unseen."""
    share = -compare(np.full((2, questions), 5)).overall["ci_low"] / 4
    assert 0.025 < (1 - share) ** questions < 0.04


@pytest.mark.parametrize("missing", [0, 0.3])
def test_third_moments_equal_scipys(missing):
    random = np.random.default_rng(2)
    scores = random.exponential(size=(3, 50))
    scores[random.random(scores.shape) < missing] = np.nan
    a, b = sides(3)
    padded = np.vstack([scores, np.zeros(50)])
    expected = stats.moment(padded[a] - padded[b], 3, axis=1, nan_policy="omit")
    assert Differences(scores, a, b).third_moment() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "scale"),
    [
        ([0.2, 0.9], "0,1"),
        ([4, 5], "1,5"),
        ([0, 3], "0,5"),
        ([7, 9], "1,10"),
        ([40, 95], "0,100"),
        ([0.5, 14], "0.5,14"),
        ([-7, -2], "-7,-2"),
    ],
)
def test_the_scale_is_the_usual_one_or_the_range(scores, scale):
    assert noise([scores * 3]).signatures[0].fields["scale"] == scale


def test_a_stated_scale_sets_what_an_unseen_question_could_cost():
    scores = np.full((2, 50), 3)
    narrow, wide = (compare(scores, scale=(0, top)).overall["ci_low"] for top in (3, 30))
    assert wide == pytest.approx(10 * narrow)
