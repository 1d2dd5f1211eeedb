"""Quick runs of the simulations that `python -m benchmarks calibration` runs in full."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from tealeaves.stats.comparison import compare_all
from tealeaves.stats.split import Cells

simulate = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/simulate.py"))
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
        Cells(np.ones(scores.shape, int), scores, None, passes >= 0), alpha=0.05
    ).models
    covered = (models.low <= rates) & (rates <= models.high)
    assert (stats.binom.pmf(passes, questions, rates) * covered).sum(1).min() >= 0.93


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
    ours, plain = simulate.power(POPULATIONS["close models"], 500, samples, 1000)
    assert ours >= plain - 0.05


@pytest.mark.parametrize("samples", [1, 16, 64])
def test_a_plan_reaches_its_power(samples):
    better, worse = POPULATIONS["close models"]
    rates = np.array([better + 0.05 * (1 - better), worse])
    assert 0.77 <= simulate.planned_power(rates, samples, pilots=25, trials=50) <= 0.88
