"""Clusters, training runs and suites."""

import numpy as np
import polars as pl
import pytest
from scipy import linalg, stats

from tealeaves import InputError, compare, noise, plan


def cr2(values, clusters):
    """Bell and McCaffrey's estimator in its general matrix form, regressing on a constant."""
    n = len(values)
    residual_maker = np.eye(n) - 1 / n
    columns = []
    for cluster in set(clusters):
        rows = clusters == cluster
        adjustment = linalg.inv(linalg.sqrtm(residual_maker[np.ix_(rows, rows)]))
        columns.append(residual_maker[:, rows] @ adjustment @ np.ones(rows.sum()) / n)
    columns = np.array(columns)
    eigenvalues = linalg.eigvalsh(columns @ columns.T)
    return np.sqrt(((columns @ values) ** 2).sum()), eigenvalues.sum() ** 2 / (eigenvalues**2).sum()


@pytest.mark.parametrize("missing", [0, 0.2])
def test_clustered_errors_equal_the_matrix_form(long, missing):
    random = np.random.default_rng(0)
    clusters = random.permutation(np.repeat(np.arange(6), [20, 8, 5, 4, 2, 1]))
    scores = random.normal(size=(3, 40)) + random.normal(size=(3, 6))[:, clusters]
    scores[random.random(scores.shape) < missing] = np.nan
    frame = long(scores).with_columns(repo=pl.lit(pl.Series(clusters)).gather("question"))
    for row in noise(frame, cluster="repo").pairs.iter_rows(named=True):
        gaps = scores[int(row["a"])] - scores[int(row["b"])]
        se, df = cr2(gaps[~np.isnan(gaps)], clusters[~np.isnan(gaps)])
        assert row["se"] == pytest.approx(se)
        assert row["df"] == pytest.approx(df)
        assert row["ci_high"] >= np.nanmean(gaps) + se * stats.t.ppf(0.975, df)


def test_a_cluster_for_each_question_changes_nothing(long, passes):
    frame = long(passes([0.4, 0.6], 30, 3))
    plain, clustered = (noise(f).pairs for f in (frame, frame.with_columns(cluster="question")))
    assert clustered.row(0) == pytest.approx(plain.row(0))


def test_a_question_in_two_clusters_is_refused(long, passes):
    with pytest.raises(InputError, match="more than one cluster"):
        noise(long(passes([0.4, 0.6], 5)).with_columns(cluster="model"))


def test_repositories_widen_swe_bench(data):
    path = data / "evals" / "swebench-verified.parquet"
    plain, clustered = noise(path), noise(path, cluster="repo")
    assert clustered.evals["resolved_pairs"].item() < plain.evals["resolved_pairs"].item()
    assert any("12 clusters" in note for note in clustered.notes)


def shifted_runs(*shape):
    random = np.random.default_rng(0)
    return random.normal(size=shape) + random.normal(size=(*shape[:2], *[1] * (len(shape) - 2)))


def test_run_noise_follows_the_two_way_anova(long):
    scores = shifted_runs(2, 4, 30)
    added = []
    for table in scores:
        total = ((table - table.mean()) ** 2).sum()
        explained = 120 * table.mean(1).var() + 120 * table.mean(0).var()
        added.append(table.mean(1).var(ddof=1) - (total - explained) / (3 * 29) / 30)
    row = noise(long(scores, "model", "run", "question")).pairs.row(0, named=True)
    assert row["se_run"] ** 2 == pytest.approx(sum(added))
    assert row["se"] ** 2 == pytest.approx(
        stats.sem(np.subtract(*scores.mean(1))) ** 2 + sum(added) / 4
    )


def test_a_shift_between_runs_is_not_prediction_noise(long):
    scores = np.arange(10.0) + np.array([[0], [5], [9]])
    row = noise(long(scores, "run", "question")).models.row(0, named=True)
    assert (row["se_prediction"], row["se_run"]) == pytest.approx((0, np.std([0, 5, 9], ddof=1)))


def test_run_noise_can_lead(long):
    result = noise(long(shifted_runs(2, 4, 30), "model", "run", "question"))
    assert result.evals["leading_noise"].item() == "run"
    assert "only more training runs can average away" in " ".join(repr(result).split())


def test_runs_count_equally_whatever_their_samples(long):
    scores = np.array([[[0, 0, 0]] * 2, [[1, np.nan, np.nan]] * 2])
    assert noise(long(scores, "run", "question", "sample")).models["mean"].item() == 0.5


def test_one_run_is_said_in_words(long, passes):
    result = noise(long(passes([0.4, 0.6], 30)).with_columns(run=1))
    assert result.models["se_run"].to_list() == [None, None]
    assert any("again could give another result" in note for note in result.notes)


def test_questions_cannot_buy_down_run_noise(long):
    frame = long(shifted_runs(2, 4, 30), "model", "run", "question")
    assert plan(frame, difference=0.05).plans["questions"].item() is None
    assert "No number of questions" in repr(plan(frame, difference=0.05))


@pytest.mark.parametrize(("weights", "shares"), [("evals", [0.5, 0.5]), ("questions", [0.2, 0.8])])
def test_a_suite_and_its_error_use_the_same_weights(long, weights, shares):
    random = np.random.default_rng(0)
    small, large = random.normal(size=(3, 20)), random.normal(size=(3, 80))
    parts = (
        long(small).with_columns(eval=0),
        long(large).with_columns(eval=1, question=pl.col("question") + 20).reverse(),
    )
    result = noise(pl.concat(parts), weights=weights)
    assert result.pairs.height == 6
    for row in result.suite_pairs.iter_rows(named=True):
        gaps = [scores[int(row["a"])] - scores[int(row["b"])] for scores in (small, large)]
        assert row["difference"] == pytest.approx(np.dot(shares, [*map(np.mean, gaps)]))
        assert row["se"] == pytest.approx(np.hypot(*np.multiply(shares, [*map(stats.sem, gaps)])))


def test_asking_the_same_questions_twice_adds_no_evidence(long, passes):
    frame = long(passes([0.4, 0.5], 100))
    twice = pl.concat(frame.with_columns(eval=name) for name in (1, 2))
    once, suite = compare(frame).overall, compare(twice).overall
    for name in ("se", "ci_low", "p"):
        assert suite[name] == pytest.approx(once[name])


def test_a_run_shifts_every_eval_of_a_suite_at_once(long):
    scores = shifted_runs(2, 5, 4, 200)
    result = compare(long(scores, "model", "run", "eval", "question"))
    expected = np.hypot(*stats.sem(scores.mean((2, 3)), axis=1))
    assert result.overall["se"] == pytest.approx(expected, rel=0.02)


def test_evals_with_no_model_in_common_have_no_suite(long, passes):
    result = noise(long(passes([0.4, 0.5], 10)).with_columns(eval="model"))
    assert result.suite_models is None
    assert repr(result).startswith("No model ran all 2 evals")


def test_shared_questions_are_summed_as_one_draw(long):
    random = np.random.default_rng(0)
    scores = random.normal(size=(3, 2, 40)) + random.normal(size=(2, 40))
    frame = long(scores, "eval", "model", "question")
    expected = stats.sem(np.subtract(*scores.mean(0)))
    translated = frame.with_columns(
        cluster="question", question=pl.format("{}-{}", "eval", "question")
    )
    for rows in (frame, translated, frame.with_columns(cluster="question")):
        row = compare(rows).overall
        assert (row["se"], row["df"]) == pytest.approx((expected, 39))


def test_a_run_that_stopped_early_hides_no_run_noise(long):
    scores = shifted_runs(1, 5, 300)[0]
    whole = noise(long(scores[1:], "run", "question")).models["se_run"].item()
    scores[0] = np.r_[scores[1:, :8].mean(0), np.full(292, np.nan)]
    cut = noise(long(scores, "run", "question")).models["se_run"].item()
    assert cut == pytest.approx(whole, rel=0.05)


def test_a_single_run_borrows_the_other_models_run_noise(long):
    scores = shifted_runs(2, 5, 30)
    scores[1, 1:] = np.nan
    result = noise(long(scores, "model", "run", "question"))
    lent = result.models["se_run"].drop_nulls().item() ** 2
    expected = stats.sem(np.subtract(*np.nanmean(scores, 1))) ** 2 + lent / 5 + lent
    assert result.pairs["se"].item() ** 2 == pytest.approx(expected)
