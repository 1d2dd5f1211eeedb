"""Input that could turn a verdict, or make it look surer than it is."""

import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tealeaves
from tealeaves.errors import InputError

TIME = "2025-01-01T00-00-00.000000"
ON_THE_SCALE = (
    r"^(mean|difference|floor|shift|se|se_(total|data|prediction|rule)|ci_.*|.*_gap|.*_mean)$"
)


def assert_scaled(ones, hundreds):
    for name, rows in ones.tables.items():
        scaled = hundreds.tables[name].with_columns(pl.col(ON_THE_SCALE) / 100)
        assert_frame_equal(rows, scaled, check_row_order=name != "questions")


@pytest.mark.parametrize("average", ["mean", "pass@2"])
def test_passes_of_100_give_the_results_of_passes_of_1(passes, long, average):
    scores = np.stack([passes([0.3, 0.5, 0.9], 40, 3), np.zeros((3, 40, 3))])
    ones, hundreds = (long(scores * top, "eval", "model", "question", "sample") for top in (1, 100))
    options = {"average": average, "averaging": True}
    assert_scaled(tealeaves.noise(ones, **options), tealeaves.noise(hundreds, **options))
    pilots = [rows.filter(eval=0) for rows in (ones, hundreds)]
    assert_scaled(*map(tealeaves.plan, pilots))
    kinds = [tealeaves.noise(rows, diagnose=True).questions["diagnosis"].sort() for rows in pilots]
    assert kinds[0].equals(kinds[1])


def test_thirty_passes_of_100_prove_no_tight_margin():
    result = tealeaves.compare([[100] * 30] * 2, require="not-worse", margin=5)
    assert result.overall["ci_low"] == pytest.approx(-100 * (1 - np.exp(-3.35 / 30)), rel=1e-3)
    assert result.passed is False
    with pytest.raises(InputError, match="a pass is 1 for 0 but 100 for 1"):
        tealeaves.compare([[0, 1, 1], [0, 100, 100]])


@pytest.fixture
def lm_eval(write):
    def make(metric, base, new, task="t"):
        for model, score in {"base": base, "new": new}.items():
            summary = {"model_name": model, "higher_is_better": {task: {metric: False}}}
            folder = write(f"{task}/{model}/results_{TIME}.json", json.dumps(summary)).parent
            rows = ({"doc_id": n, "metrics": [metric], metric: score} for n in range(20))
            write(folder / f"samples_{task}_{TIME}.jsonl", "\n".join(map(json.dumps, rows)))
        return folder.parent

    return make


def test_a_log_gives_the_direction(lm_eval):
    toxic, likely = lm_eval("toxic", 0, 1), lm_eval("perplexity", -2, -1, "u")
    assert tealeaves.compare(toxic).verdict == "worse"
    assert tealeaves.compare(toxic, lower_is_better=True).verdict == "worse"
    assert tealeaves.noise(toxic).models["model"][0] == "base"
    assert tealeaves.compare(likely).verdict == "better"
    with pytest.raises(InputError, match="log-likelihood"):
        tealeaves.compare(likely, lower_is_better=True)
    with pytest.raises(InputError, match="lower is better on t, but not on u"):
        tealeaves.compare(toxic, likely)


def test_lighteval_gives_the_direction(write, tmp_path):
    config = {"t": {"metrics": [{"metric_name": "slips", "higher_is_better": False}]}}
    for model, score in {"base": 0, "new": 1}.items():
        write(f"results/{model}/results_{TIME}.json", json.dumps({"config_tasks": config}))
        rows = [{"doc": {"id": str(n)}, "metric": {"slips": score}} for n in range(20)]
        pl.DataFrame(rows).write_parquet(
            write(f"details/{model}/{TIME}/details_t_{TIME}.parquet", "")
        )
    assert tealeaves.compare(tmp_path / "details").verdict == "worse"


@pytest.mark.parametrize("top", [1, 100])
def test_blank_samples_count_as_failures_in_a_gate(top):
    scores = np.full((2, 100, 4), float(top))
    scores[1, :40, 0] = np.nan  # A tenth of the samples, beside an interval of about 0.03.

    def passed(margin, scores=scores):
        return tealeaves.compare(scores, require="not-worse", margin=margin * top).passed

    assert (passed(0.125), passed(0.135)) == (False, True)
    assert passed(0.035, scores[::-1])


def test_errored_epochs_count_as_failures_in_a_gate(write):
    def log(model):
        samples = [
            {"id": n, "epoch": epoch}
            | ({"error": {}} if (model, epoch) == ("new", 2) else {"scores": {"s": {"value": "C"}}})
            for n in range(100)
            for epoch in (1, 2)
        ]
        content = {"eval": {"task": "t", "model": model}, "status": "success", "samples": samples}
        return write(f"{model}.json", json.dumps(content))

    gate = {"require": "not-worse", "margin": 0.4, "scale": (0, 1)}
    result = tealeaves.compare(log("base"), log("new"), **gate)
    assert result.passed is False
    assert "100 samples" in result.notes[1]


def test_an_eval_of_one_question_is_left_out_unless_that_opens_a_gate(long):
    big = long([[0] * 30, [1] * 30]).with_columns(eval=pl.lit("big"))
    rows = pl.concat([big, long([[1], [0]]).with_columns(eval=pl.lit("tiny"))])
    for result in (tealeaves.noise(rows), tealeaves.compare(rows)):
        assert result.pairs["eval"].to_list() == ["big"]
        assert "Left out, having only one question: tiny." in result.notes
    assert tealeaves.compare(rows, baseline=1, require="better").passed is False
    with pytest.raises(InputError, match="'tiny' has only one question"):
        tealeaves.compare(rows, require="better")


def test_constant_scores_claim_no_certainty():
    gate = {"require": "not-worse", "margin": 0.5}
    rated = tealeaves.compare([[3] * 20] * 2, **gate)
    unseen = 4 * (1 - np.exp(-3.35 / 20))
    assert (rated.overall["ci_low"], rated.passed) == (pytest.approx(-unseen, rel=1e-3), False)
    unscaled = tealeaves.compare([[250] * 20] * 2, **gate)
    assert (unscaled.overall["ci_low"], unscaled.overall["p"], unscaled.passed) == (None, 1, False)


def test_no_gap_between_pass_rates_is_over_one():
    scores = [[1, 0], [1, 1]]
    results = [tealeaves.noise(scores), tealeaves.compare(scores), tealeaves.plan(scores)]
    assert results[0].evals.select("significant_gap", "detectable_gap").row(0) == (None, None)
    assert results[1].next_steps["detectable"][0] is None
    assert results[2].plans["difference"][0] is None
    for result in [*results, tealeaves.plan(questions=2)]:
        assert any("too few questions to show any difference" in note for note in result.notes)
        assert result.to_html()


@pytest.mark.parametrize(("lower", "mean"), [(True, 0.5 + 0.5 * 0.3), (False, 0.5 * 0.3)])
def test_an_error_is_the_worst_score_either_way(write, lower, mean):
    def result(model, number):
        row = {"provider": {"id": model}, "promptIdx": 0, "testCase": {"vars": {"n": number}}}
        if model == "new" and number % 2:
            return row | {"success": False, "score": 0, "failureReason": 2, "error": "timed out"}
        return row | {"success": True, "score": 0.3, "failureReason": 0}

    results = [result(model, number) for model in ("base", "new") for number in range(60)]
    log = write("out.json", json.dumps({"evalId": "e", "results": {"results": results}}))
    found = tealeaves.compare(log, metric="score", lower_is_better=lower, require="better")
    assert found.overall["candidate_mean"] == pytest.approx(mean)
    assert (found.verdict, found.passed) == ("worse", False)


def test_a_task_that_cannot_be_read_shuts_the_gate(lm_eval, write):
    folder = lm_eval("errors", 1, 0)
    assert tealeaves.compare(folder, require="better").passed
    for model in ("base", "new"):
        rows = ({"doc_id": n, "metrics": ["own"], "own": {"text": "x"}} for n in range(20))
        write(f"t/{model}/samples_odd_{TIME}.jsonl", "\n".join(map(json.dumps, rows)))
    found = tealeaves.compare(folder, require="better")
    assert (found.verdict, found.passed) == ("better", False)
    assert "odd" in next(note for note in found.notes if note.code == "gate-incomplete")


def test_a_name_that_suggests_a_direction_asks_for_it(long, passes):
    rows = long(passes([0.2, 0.6], 200)).rename({"score": "wer"})
    with pytest.raises(InputError, match="lower is better"):
        tealeaves.compare(rows, metric="wer")
    ways = ({"lower_is_better": True}, {"higher_is_better": True})
    assert [tealeaves.compare(rows, metric="wer", **w).verdict for w in ways] == ["worse", "better"]


def test_a_zero_beside_an_error_is_no_good_score(long):
    rows = long(np.tile(np.linspace(1, 9, 100), (2, 1)))
    failed = (pl.col("model") == 1) & (pl.col("question") < 30)
    rows = rows.with_columns(
        score=pl.when(failed).then(0).otherwise("score"),
        error=pl.when(failed).then(pl.lit("timeout")).otherwise(pl.lit("None")),
    )
    assert tealeaves.compare(rows, lower_is_better=True).verdict == "worse"


def test_shares_and_percentages_are_not_mixed():
    shares = np.linspace(0, 0.9, 50)
    with pytest.raises(InputError, match="up to 1 for 0 but 100 for 1"):
        tealeaves.compare([shares, 80 * shares])
    assert tealeaves.compare([shares, 80 * shares], scale=(0, 100)).verdict == "better"
    with pytest.raises(InputError, match="write 80"):
        tealeaves.compare({"new": 100 * shares}, at_least=0.8)


def test_a_suite_needs_about_as_many_questions_in_all_as_one_eval(long, passes):
    scores = passes([0.6] * 6, 1000).reshape(3, 2, 1000)
    result = tealeaves.plan(
        long(scores, "eval", "model", "question").with_columns(
            question=pl.col("question") + 1000 * pl.col("eval")
        ),
        difference=0.03,
    )
    by_hand = (2.8 / 0.03) ** 2 * 2 * 0.6 * 0.4
    assert result.suite_plans["questions"].item() == pytest.approx(by_hand, rel=0.08)
    assert "mean of 3 evals" in result.verdicts[0].text


def test_a_tally_of_votes_counts_each():
    tally = pl.DataFrame({"model_a": ["x", "x", "y", "y"], "model_b": ["y", "y", "x", "x"],
                          "winner": ["x", "y"] * 2, "count": [90, 10, 90, 10]})  # fmt: skip
    assert tealeaves.arena(tally).pairs["difference"].abs().item() == pytest.approx(
        400 * np.log10(9)
    )
