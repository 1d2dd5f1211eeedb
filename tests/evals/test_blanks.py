"""No verdict is wider than its evidence: blanks, and questions that a run passed over."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves import compare, noise, race

TRUE = np.tile([1.0, 1, 1, 0, 0], 60)
# As good as `TRUE`, but right on other questions.
OTHER = np.tile([1.0, 0, 0, 1, 1], 60)


def codes(result):
    return [note.code for note in result.notes]


def timed_out(scores):
    """Most of its failures are blank."""
    return np.where((scores == 0) & (np.arange(len(scores)) % 25 > 4), np.nan, scores)


def test_blank_failures_make_no_model_better():
    scores = {"old": TRUE, "new": timed_out(OTHER)}
    result = compare(scores)
    assert (result.verdict, result.overall["scored_verdict"]) == ("not resolved", "better")
    assert result.overall["ci_low"] < 0 < result.overall["ci_high"]
    assert "blanks-decide" in codes(result)
    assert compare(scores, baseline="new").verdict == "not resolved"
    assert compare(scores, ignore_blanks=True).verdict == "better"
    assert compare(scores, ignore_blanks=True, require="better").passed is False
    ranked = noise(scores)
    assert ranked.pairs["verdict"].item() == "not resolved"
    assert ranked.models["rank_low"].to_list() == [1, 1]
    assert "blanks-decide" in codes(ranked)


@pytest.mark.parametrize("statistic", ["p95", "median", None])
def test_blank_time_outs_make_no_model_faster(statistic):
    rng = np.random.default_rng(0)
    old, new = rng.lognormal(6, 0.6, (2, 1000))
    scores = {"old": old, "new": np.where(new < np.quantile(new, 0.7), new, np.nan)}
    options = {"statistic": statistic, "lower_is_better": True}
    assert compare(scores, ignore_blanks=True, **options).verdict == "better"
    assert compare(scores, **options).verdict == "not resolved"
    assert noise(scores, **options).pairs["verdict"].item() == "not resolved"
    few = {"old": old, "new": np.r_[new[:-3] / 2, [np.nan] * 3]}
    assert compare(few, **options).verdict == "better"


def test_the_loser_gains_nothing_by_its_blanks_nor_does_anyone_by_shared_ones():
    weak = TRUE * (np.arange(300) % 5 == 0)
    half = np.where(np.arange(300) < 150, 1, np.nan)
    for scores in ({"old": weak * half, "new": TRUE}, {"old": weak * half, "new": TRUE * half}):
        assert compare(scores).verdict == "better"


def test_blanks_leave_no_models_equivalent():
    scores = {"old": TRUE, "new": np.where(np.arange(300) < 240, TRUE, np.nan)}
    assert compare(scores, margin=0.05, ignore_blanks=True).verdict == "equivalent"
    assert compare(scores, margin=0.05).verdict == "not resolved"


def test_suites_and_slices_count_blanks_too():
    wide = pl.DataFrame({"question": range(300), "old": TRUE, "new": timed_out(OTHER)})
    rows = pl.concat(
        wide.with_columns(eval=pl.lit(name), part=pl.col("question") < 150) for name in "xy"
    )
    options = {"by": "part", "columns": {"models": "old,new"}}
    result = compare(rows, **options)
    for table in (result.pairs, result.suite_pairs, result.slices):
        assert table.select("verdict", "scored_verdict").unique().rows() == [
            ("not resolved", "better")
        ]
    ranked = noise(rows, **options)
    assert {*ranked.suite_models["rank_low"], *ranked.slices["rank_low"]} == {1}


def test_the_baselines_blanks_excuse_no_loss_at_the_gate():
    scores = {"old": timed_out(OTHER), "new": TRUE}
    assert compare(scores, each=True).gate["each_met"].item() is False


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_an_interval_reaches_as_far_as_the_blanks_could_take_the_gap(seed):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.2, 0.8, (3, 40, 2))
    scores[rng.random(scores.shape) < 0.2] = np.nan
    wide, narrow = (noise(scores, ignore_blanks=flag).pairs for flag in (False, True))

    def lead_at_worst(model, rival):
        gaps = [
            np.nan_to_num(ours).mean() - np.nanmean(theirs)
            for ours, theirs in zip(scores[int(model)], scores[int(rival)], strict=True)
            if not np.isnan(theirs).all()
        ]
        return np.mean(gaps)

    for one, plain in zip(wide.rows(named=True), narrow.rows(named=True), strict=True):
        down = max(plain["difference"] - lead_at_worst(one["a"], one["b"]), 0)
        up = max(-plain["difference"] - lead_at_worst(one["b"], one["a"]), 0)
        assert (one["ci_low"], one["ci_high"]) == pytest.approx(
            (plain["ci_low"] - down, plain["ci_high"] + up)
        )
        assert (one["p"] < 0.05) == (not one["ci_low"] <= 0 <= one["ci_high"])


def run(model, scores, order):
    return pl.DataFrame({"model": model, "question": order, "score": scores[order]})


@pytest.mark.parametrize("reached", [150, 300])
def test_a_table_that_leaves_out_slow_failures_stops_no_run(reached):
    order = np.random.default_rng(0).permutation(300)
    old = np.random.default_rng(1).permutation(TRUE)
    quick = order[:reached][OTHER[order[:reached]] == 1]
    rows = pl.concat([run("old", old, order), run("new", OTHER, quick)])
    result = compare(rows, planned=300, shuffled=True)
    assert (result.verdict, result.stop) == ("not resolved", False)
    assert "passed-over" in codes(result)
    assert compare(rows, planned=300, shuffled=True, require="better").passed is False
    assert race(rows, planned=300, shuffled=True).best is None


def test_questions_that_are_unlike_the_rest_stop_no_run_in_any_order():
    order = np.random.default_rng(0).permutation(300)
    quick = order[OTHER[order] == 1]
    rows = pl.concat([run("old", TRUE, np.arange(300)), run("new", OTHER, quick)])
    result = compare(rows, planned=300, shuffled=True)
    assert (result.verdict, result.progress["reason"].item()) == ("not resolved", "waiting")
    assert "not-a-random-draw" in codes(result)


@pytest.mark.parametrize("layout", ["same order", "own order", "sorted"])
def test_a_true_start_of_a_random_order_still_stops(layout):
    order = np.random.default_rng(0).permutation(300)
    theirs = order if layout == "same order" else np.arange(300)
    ours = np.sort(order[:120]) if layout == "sorted" else order[:120]
    rows = pl.concat([run("old", TRUE, theirs), run("new", np.ones(300), ours)])
    result = compare(rows, planned=300, shuffled=True)
    assert (result.verdict, result.stop) == ("better", True)
