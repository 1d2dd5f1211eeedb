"""Tables whose plain reading gives a confident verdict that is wrong."""

import numpy as np
import polars as pl
import pytest

import tealeaves
from tealeaves import cli
from tealeaves.errors import InputError

N = 200
HALF = np.arange(N) % 2
OTHER_HALF = np.arange(N) // 2 % 2
GRADES = 1 + np.arange(N) % 5
EVERY_TENTH = np.arange(N) % 10 == 0
LOSS = np.where(np.arange(N) < N // 2, 0, HALF)


def run(scores, name="score", **columns):
    return pl.DataFrame({"question": range(len(scores)), name: scores, **columns})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("new", "old"),
        ("candidate", "gpt-4o"),
        ("my-branch", "main"),
        ("gsm8k_after", "gsm8k_before"),
        ("prompt-v10", "prompt-v9"),
        ("ckpt-1000", "ckpt-500"),
    ],
)
def test_a_gate_does_not_pass_a_loss_that_was_listed_first(first, second):
    scores = {first: LOSS, second: HALF}
    with pytest.raises(InputError, match="names suggest"):
        tealeaves.compare(scores, require="better")
    assert not tealeaves.compare(scores, require="better", baseline=second).passed
    assert not tealeaves.compare({second: HALF, first: LOSS}, require="better").passed
    assert tealeaves.compare(scores).verdict == "better"


@pytest.mark.parametrize(
    "names",
    [
        ("t5-small", "t5-base"),
        ("ft", "dpo"),
        ("llama-70b", "llama-8b"),
        ("b", "a"),
        ("x-v3", "y-v2"),
    ],
)
def test_names_that_say_nothing_keep_their_order(names):
    assert tealeaves.compare(dict(zip(names, (LOSS, HALF), strict=True)), require="better").passed


def test_the_alphabet_does_not_choose_a_gates_baseline(tmp_path):
    run(LOSS).write_csv(tmp_path / "claude.csv")
    run(HALF).write_csv(tmp_path / "gpt.csv")
    with pytest.raises(InputError, match="nothing says"):
        tealeaves.compare(tmp_path, require="better")
    (tmp_path / "gpt.csv").rename(tmp_path / "old.csv")
    assert not tealeaves.compare(tmp_path, require="better").passed


@pytest.mark.parametrize(("scores", "code"), [(HALF, -1), (GRADES, -1), (GRADES, 99)])
def test_a_code_for_no_score_is_not_averaged(scores, code):
    both = {"a": scores, "b": np.where(EVERY_TENTH, code, scores)}
    with pytest.raises(InputError, match=f"20 of {code}, which may stand for no score"):
        tealeaves.compare(both)
    gap = tealeaves.compare(both, scale=(-1, 100)).overall["difference"]
    assert gap == pytest.approx((code - scores[0]) / 10)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (np.arange(N) % 3 - 1, np.arange(N) % 4 % 3 - 1),  # Loss, tie and win.
        (2 * HALF - 1, np.ones(N)),
        (np.arange(N) % 100, np.arange(N) % 90),
        (np.ones(N), GRADES),
        (HALF, np.maximum(GRADES, 3)),
        (10 * HALF, 10 * (np.arange(N) % 11)),
        (np.arange(N) % 3 - 1, 1 - EVERY_TENTH),  # A model that never loses.
        (np.arange(N) % 12 - 1, np.arange(N) % 24 // 2 - 1),
        (EVERY_TENTH * 1, np.arange(N) % 6),  # A poor model on a rubric.
        (np.minimum(1 + np.arange(N) % 10, 7), 1 + np.arange(N) % 10),
    ],
)
def test_unusual_scores_on_one_scale_are_read(a, b):
    gap = tealeaves.compare({"a": a, "b": b}).overall["difference"]
    assert gap == pytest.approx(b.mean() - a.mean())


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (GRADES, 2 * GRADES),
        ((GRADES - 1) / 4, GRADES),
        (HALF, 10 * HALF),
        (GRADES, 20 * GRADES),
        (GRADES - 1, GRADES),
    ],
)
def test_the_same_marks_on_two_scales_are_no_gain(a, b):
    with pytest.raises(InputError, match="one scale"):
        tealeaves.compare({"a": a, "b": b}, require="better")
    assert tealeaves.compare({"a": a, "b": b}, scale=(0, b.max())).verdict == "better"


def test_seconds_do_not_beat_milliseconds():
    def compare(factor):
        runs = {"a": run(factor * GRADES, "latency"), "b": run(GRADES, "latency")}
        return tealeaves.compare(runs, metric="latency", lower_is_better=True)

    with pytest.raises(InputError, match="1,000 times as long"):
        compare(1000)
    assert compare(30).verdict == "better"


def test_failures_that_were_run_again_are_no_gain():
    rows = pl.concat([run(HALF), run(OTHER_HALF).filter(HALF == 0)])
    with pytest.raises(InputError, match=r"100 questions.*retries"):
        tealeaves.compare({"a": run(HALF), "b": rows})
    numbered = rows.with_columns(sample=pl.int_range(pl.len()).over("question"))
    # A quarter of the questions rise from 0 to a half.
    gap = tealeaves.compare({"a": run(HALF), "b": numbered}).overall["difference"]
    assert gap == pytest.approx(1 / 8)


def test_a_broken_run_is_not_averaged_with_its_rerun():
    rows = pl.concat([run(0 * HALF), run(HALF)])
    with pytest.raises(InputError, match=r"200 questions again.* 0 the first time but 0\.5"):
        tealeaves.compare({"a": run(HALF), "b": rows})


@pytest.mark.parametrize("order", [None, ["question", "score"], ["score"]])
def test_samples_are_read_in_any_order(order):
    rows = pl.concat([run(HALF), run(OTHER_HALF)])
    rows = rows.sort(order, maintain_order=True) if order else rows
    assert tealeaves.compare({"a": run(HALF), "b": rows}).overall["difference"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("column", "text", "gap"),
    [
        ("error", "RateLimitError: slow down", 0),
        ("exception", "Error code: 503", 0),
        ("status", "rate_limited", 0),
        ("error", "AssertionError: expected 429", 0.25),
        ("error", "NameError: rate_limiter", 0.25),
    ],
)
def test_an_outage_of_the_baseline_is_no_gain(column, text, gap):
    said = {column: np.where(np.arange(N) < N // 2, text, "")}
    runs = {"a": run(LOSS, **said), "b": run(HALF)}
    result = tealeaves.compare(runs, require="better")
    assert (result.overall["difference"], result.passed) == (pytest.approx(gap), gap > 0)


def test_calls_that_fail_quickly_are_not_quick_answers():
    failed = np.arange(N) < N // 2
    quick = run(np.where(failed, 0.01, GRADES), "latency", status=np.where(failed, "error", "ok"))
    runs = {"a": run(GRADES, "latency"), "b": quick}
    with pytest.raises(InputError, match="'status' cost far less"):
        tealeaves.compare(runs, metric="latency", lower_is_better=True, require="better")


def test_code_that_crashed_keeps_its_cost():
    crashed = run(GRADES + HALF, "tokens", status=np.where(HALF, "error", "ok"))
    runs = {"a": run(GRADES, "tokens"), "b": crashed}
    result = tealeaves.compare(runs, metric="tokens", lower_is_better=True)
    assert result.overall["difference"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("column", "text", "passed"),
    [
        ("status", "error", False),
        ("error", "HTTP 503", False),
        ("error", "500 != 200", False),
        ("error", "AssertionError: 503 Service Unavailable", True),
        ("error", "AssertionError: RateLimitError not raised", True),
        ("error", "TimeoutError", True),
    ],
)
def test_a_zero_beside_a_doubtful_error_stays_but_opens_no_gate(column, text, passed):
    runs = {"a": run(LOSS, **{column: np.where(np.arange(N) < N // 2, text, "")}), "b": run(HALF)}
    result = tealeaves.compare(runs, require="better")
    assert (result.overall["difference"], result.passed) == (pytest.approx(0.25), passed)
    assert tealeaves.compare(runs, require="better", columns={"ignore": column}).passed


def test_a_lead_that_needs_no_errors_passes():
    old = run(LOSS, status=np.where(np.arange(N) < 6, "error", "ok"))
    assert tealeaves.compare({"a": old, "b": run(HALF)}, require="better").passed


def test_errors_do_not_sink_a_baselines_median():
    failed = np.arange(N) < 0.6 * N
    old = run(np.where(failed, 0, GRADES), status=np.where(failed, "error", "ok"))
    runs = {"a": old, "b": run(GRADES)}
    assert not tealeaves.compare(runs, statistic="median", require="better").passed


def test_a_zero_beside_an_error_is_no_perfect_loss():
    new = run(LOSS, "toxicity", status=np.where(np.arange(N) < N // 2, "error", "ok"))
    runs = {"a": run(HALF, "toxicity"), "b": new}
    result = tealeaves.compare(runs, metric="toxicity", lower_is_better=True, require="better")
    assert not result.passed


@pytest.mark.parametrize("analysis", [tealeaves.compare, tealeaves.noise])
@pytest.mark.parametrize("kept", [0, 1])
def test_an_export_of_one_result_is_not_compared(analysis, kept):
    with pytest.raises(InputError, match="no row for 100 others"):
        analysis({"a": run(HALF).filter(score=kept), "b": run(OTHER_HALF)})


def test_a_perfect_start_is_compared():
    assert tealeaves.compare({"a": run(HALF), "b": run(np.ones(40))}).verdict == "better"


def test_a_hopeless_model_may_lack_a_few_rows():
    runs = {"a": run(0 * HALF).filter(~EVERY_TENTH), "b": run(OTHER_HALF)}
    assert tealeaves.compare(runs).verdict == "better"


def test_two_splits_are_not_paired():
    runs = {"a": run(LOSS, split=["test"] * N), "b": run(HALF, split=["Train"] * N)}
    with pytest.raises(InputError, match="200 identifiers in more than one split"):
        tealeaves.compare(runs, require="better")
    assert tealeaves.compare(runs, require="better", trust_ids=True).passed
    same = {"a": run(LOSS, split=["dev"] * N), "b": run(HALF, split=["validation"] * N)}
    assert tealeaves.compare(same, require="better").passed


@pytest.mark.parametrize("column", ["score", "correct", "passed"])
@pytest.mark.parametrize("marks", [("Y", "N"), ("✓", "✗"), ("✔️", "❌")])
def test_ticks_and_crosses_are_scores(tmp_path, column, marks):
    run(np.where(LOSS, *marks), column).write_csv(tmp_path / "a.csv")
    assert tealeaves.noise(tmp_path / "a.csv").models["mean"].item() == 0.25


def test_ticks_are_read_in_a_wide_table():
    table = run(np.where(LOSS, "Y", "N"), "old", new=np.where(HALF, "Y", "N"))
    assert tealeaves.compare(table).overall["difference"] == pytest.approx(0.25)


def test_a_confidence_is_no_alpha():
    with pytest.raises(InputError, match=r"95% confidence is 0\.05"):
        tealeaves.compare({"a": LOSS, "b": HALF}, alpha=0.95)


def test_a_flag_is_named_once(capsys):
    assert cli.run(["plan", "--questions", "2.5"]) == 2
    assert capsys.readouterr().err.count("--questions") == 1


def test_a_real_penalty_is_averaged():
    runs = {"a": run(np.where(EVERY_TENTH, -1, HALF), "reward"), "b": run(HALF, "reward")}
    assert tealeaves.compare(runs).overall["difference"] == pytest.approx(0.1)


def test_a_few_time_outs_are_no_other_unit():
    slow = run(np.where(EVERY_TENTH, 60_001, GRADES), "latency")
    runs = {"a": run(GRADES, "latency"), "b": slow}
    result = tealeaves.compare(runs, metric="latency", lower_is_better=True)
    assert result.overall["difference"] == pytest.approx(6000)


@pytest.mark.parametrize(
    "columns",
    [{"Helpfulness": [4.5, 3.1], "MMLU": [85, 84]}, {"score": [7.9, 6.1]}, {"Chat": [7.9, 6.1]}],
)
def test_mean_grades_are_no_percentages(columns):
    with pytest.raises(InputError, match="or a mean grade"):
        tealeaves.published(pl.DataFrame({"model": ["a", "b"], **columns}), questions=800)


@pytest.mark.parametrize("columns", [{"accuracy": [7.9, 6.1]}, {"HLE": [8, 3], "MMLU": [85, 84]}])
def test_low_percentages_are_read(columns):
    table = pl.DataFrame({"model": ["a", "b"], **columns})
    assert len(tealeaves.published(table, questions=800).models) == 2 * len(columns)


def votes_of(winners, **columns):
    return pl.DataFrame({"winner": winners, **columns}).with_columns(
        model_a=pl.lit("x"), model_b=pl.lit("y")
    )


@pytest.mark.parametrize(
    "votes",
    [
        votes_of(["a", "b", "tie"], n=[60, 30, 10]),
        votes_of(["a"] * 60 + ["b"] * 30 + ["tie"] * 10, n=range(100)),
        votes_of(["A>B", "[[A>>B]]", "B < A"] * 20 + ["B>A", "B>>A"] * 15 + ["A=B"] * 10),
        votes_of(["a"] * 60 + ["b"] * 30 + ["tie"] * 10, timestamp=np.arange(100) % 10),
    ],
)
def test_the_same_votes_in_other_layouts(votes):
    plain = tealeaves.arena(votes_of(["a"] * 60 + ["b"] * 30 + ["tie"] * 10)).pairs
    found = tealeaves.arena(votes).pairs
    assert found.select("difference", "se").row(0) == pytest.approx(
        plain.select("difference", "se").row(0)
    )


def test_an_n_that_may_be_a_count_is_not_ignored():
    with pytest.raises(InputError, match="may count the votes"):
        tealeaves.arena(votes_of(["a", "b", "a", "b"], n=[60, 30, 9, 7], topic=[*"ppqq"]))


def test_a_row_that_errored_is_not_to_be_removed():
    with pytest.raises(InputError, match="leave it blank"):
        tealeaves.noise(run(["1", "0", "ERROR"]))


@pytest.mark.parametrize("name", ["rank", "mistakes", "refused", "flagged"])
def test_more_mishaps_are_not_taken_to_be_better(name):
    with pytest.raises(InputError, match="lower is better"):
        tealeaves.compare({"a": run(LOSS, name), "b": run(HALF, name)}, metric=name)


def test_one_size_does_not_fit_a_smaller_benchmark():
    table = pl.DataFrame({"model": ["a", "b"], "MMLU": [85, 84], "AIME 2024": [80.0, 73.3]})
    with pytest.raises(InputError, match=r"AIME 2024.*at most 30"):
        tealeaves.published(table, questions=14042)
    sized = tealeaves.published(table, questions=14042, sizes={"AIME 2024": 30})
    assert set(sized.models["questions"]) == {30, 14042}


@pytest.mark.parametrize("key", ["id", "tstamp", "doc_id"])
def test_exports_that_overlap_are_no_new_evidence(key):
    # 56 wins of 100 give z = 1.2, and five copies would give 2.7.
    wins, swapped = np.arange(100) < 56, np.arange(100) % 2 == 1
    votes = pl.DataFrame(
        {
            key: range(100),
            "model_a": np.where(swapped, "y", "x"),
            "model_b": np.where(swapped, "x", "y"),
            "winner": np.where(wins ^ swapped, "Response A", "Response B"),
        }
    )
    once, copies = (tealeaves.arena([votes.clone() for _ in range(n)]).pairs for n in (1, 5))
    assert copies["verdict"][0] == "not resolved"
    assert copies["se"][0] == pytest.approx(once["se"][0], rel=0.05)
