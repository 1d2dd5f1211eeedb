"""Quick runs of the simulations that `python -m benchmarks calibration` runs in full."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import graded, simulate
from tealeaves.stats.comparison import compare_all
from tealeaves.stats.split import Cells, Scale

POPULATIONS = simulate.populations()


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize(("questions", "samples"), [(15, 1), (30, 1000), (164, 10), (500, 1000)])
def test_intervals_cover(name, questions, samples):
    assert min(simulate.question_coverage(POPULATIONS[name], questions, samples, 1500)) >= 0.93


@pytest.mark.parametrize("questions", [15, 20, 30, 50, 164, 500])
def test_a_pass_rate_is_covered_at_every_true_rate(questions):
    """Exact: every number of passes, weighted by its binomial chance."""
    passes, rates = np.arange(questions + 1), np.linspace(0.0005, 0.9995, 2000)[:, None]
    scores = (np.arange(questions) < passes[:, None]).astype(float)
    models = compare_all(
        Cells(np.ones(scores.shape, int), scores, None, passes >= 0, Scale(0, 1)), alpha=0.05
    ).models
    covered = (models.low <= rates) & (rates <= models.high)
    assert (stats.binom.pmf(passes, questions, rates) * covered).sum(1).min() >= 0.93


@pytest.mark.parametrize("questions", [30, 100, 1000])
def test_equal_models_that_seldom_disagree_are_seldom_told_apart(questions):
    """Exact: every split of up to 30 disagreements, weighted by its multinomial chance."""
    splits = np.array([(won, lost) for won in range(1, 31) for lost in range(min(won, 31 - won))])
    place = np.arange(questions)
    clear = []
    for won, lost in splits:
        scores = np.array([place < won, (won <= place) & (place < won + lost)], float)
        clear.append(compare_all(Cells.single(scores, Scale(0, 1)), alpha=0.05).p[0] < 0.05)
    counts = np.column_stack([splits, questions - splits.sum(1)])[clear]
    for expected in range(1, 17):
        share = expected / questions
        chances = stats.multinomial.pmf(counts, questions, [share / 2, share / 2, 1 - share])
        assert 2 * chances.sum() <= 0.055


@pytest.mark.parametrize("sizes", [simulate.SWE_BENCH, (25,) * 20])
@pytest.mark.parametrize("spread", [0, 0.1, 0.25])
def test_clusters_are_calibrated(sizes, spread):
    for coverage in simulate.cluster_coverage(sizes, spread, 1500):
        assert 0.93 <= coverage <= 0.985


@pytest.mark.parametrize("runs", [2, 3, 5])
@pytest.mark.parametrize("spreads", [(0, 0), (3, 3), (100, 20)])
def test_runs_are_calibrated(runs, spreads):
    alone, pair = simulate.run_coverage((runs, runs), 20, spreads, 1500)
    assert alone >= 0.93
    assert 0.93 <= pair <= 0.99


def test_family_wise_error_at_100_equal_models():
    assert simulate.family_error(100, 500, 1, 1000) <= 0.05


@pytest.mark.parametrize("samples", [1, 16])
def test_power_is_near_the_paired_t_test(samples):
    ours, plain, padded = simulate.power(POPULATIONS["close models"], 500, samples, 1000)
    assert ours >= padded
    assert ours >= plain - 0.05


@pytest.mark.parametrize("samples", [1, 16, 64])
def test_a_plan_reaches_its_power(samples):
    better, worse = POPULATIONS["close models"]
    rates = np.array([better + 0.05 * (1 - better), worse])
    assert 0.77 <= simulate.planned_power(rates, samples, pilots=25, trials=50) <= 0.88


@pytest.mark.parametrize("kind", graded.SCALES)
@pytest.mark.parametrize(
    ("questions", "collapse"), [(20, 0.13), (50, 0.03), (50, 0.08), (200, 0.02)]
)
def test_graded_scores_with_rare_collapses(kind, questions, collapse):
    scores, scale = graded.population(kind, collapse, level=1.1, wobble=0.03)
    alone, paired, fooled = graded.errors(scores, scale, questions, 2000)
    assert min(alone, paired) >= 0.93
    assert fooled <= 0.04


def test_power_on_alpaca_eval(data):
    pairs = graded.pairs_apart(graded.alpaca_eval(data), 0.03, 0.15)
    assert graded.power(pairs, Scale(0, 1), 50, 50)[0] >= 0.38
    ours, plain = graded.power(pairs[::3], Scale(0, 1), 200, 25)
    assert ours >= plain - 0.04


def test_small_graded_pilots_seldom_give_weak_plans():
    scores, scale = graded.population("1-5", 0.05, wobble=0.05)
    assert np.mean(graded.planned_powers([scores[::-1]], scale, 60) < 0.5) <= 0.1


@pytest.mark.parametrize("design", graded.DESIGNS)
def test_equal_models_are_seldom_told_apart_in_suites_and_runs(design):
    # 150 trials at 5% exceed this once in a hundred, and at 14% stay under it once in ten.
    assert graded.false_verdicts(design, 150) <= 0.1
