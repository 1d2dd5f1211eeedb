"""`compare` with `planned`, on a run in progress."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tealeaves
from benchmarks import replay
from tealeaves import OptionError, cli
from tealeaves.stats.sequential import Look

OLD = [1, 0, 0, 0] * 50
NEW = [1, 1, 1, 0] * 50


def table(**models):
    rows = [(name, f"q{at}", one) for name, own in models.items() for at, one in enumerate(own)]
    schema = {"model": pl.String, "question": pl.String, "score": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def look(new, old=OLD, **options):
    return tealeaves.compare(
        table(old=old, new=new), **{"planned": 200, "shuffled": True} | options
    )


def reason(result):
    return result.progress["reason"].item()


def codes(result):
    return {note.code for note in result.notes}


@given(st.floats(1e-6, 0.5), st.integers(2, 10**9))
@settings(max_examples=50, derandomize=True, deadline=None)
def test_a_level_and_a_p_agree(alpha, planned):
    for one in (Look.early(planned), Look.last()):
        assert one.level(alpha) < alpha
        assert one.valid(np.array(one.level(alpha))) == pytest.approx(alpha)


def test_equal_models_get_few_verdicts_however_often_they_are_looked_at():
    random = np.random.default_rng(0)
    pair = random.random((2, 4000, 150))
    assert 0.025 < replay.watched(*pair, futility=False)[1].mean() < 0.05


def test_the_replay_stops_where_compare_does():
    random = np.random.default_rng(0)
    means = np.array([[0.3], [0.4], [0.45], [0.7]]) * np.ones(120)
    pair = replay.random_pairs(random, means, True, 12)
    assert set(replay.watched(*pair)[1]) == {True, False}
    replay.confirm(*pair)


def test_a_clear_gain_stops_and_questions_not_yet_run_are_no_failures():
    result = look(NEW[:60], require="better")
    assert (result.verdict, result.passed, result.stop) == ("better", True, True)
    assert result.pairs["stop"].to_list() == [True]
    assert "questions-not-shared" not in codes(result)
    assert tealeaves.compare(table(old=OLD, new=NEW[:60]), require="better").passed is False
    once = tealeaves.compare(table(old=OLD[:60], new=NEW[:60])).overall
    assert result.overall["ci_low"] < once["ci_low"] < once["ci_high"] < result.overall["ci_high"]


@pytest.mark.parametrize(
    "gate", [{}, {"require": "better"}, {"require": "not-worse", "margin": 0.1}, {"at_least": 0.3}]
)
@pytest.mark.parametrize("new", [NEW, OLD, [0] * 200])
def test_the_data_sets_own_order_decides_nothing(new, gate):
    result = look(new[:199], shuffled=False, **gate)
    assert (result.verdict, result.stop, bool(result.passed)) == ("not resolved", False, False)
    assert "not-shuffled" in codes(result)
    assert "keep going" in [one.outcome for one in result.verdicts]
    assert "interval -1" not in str(result)


def test_a_run_that_could_not_stop_ends_as_if_it_had_no_plan():
    plain = tealeaves.compare(table(old=OLD, new=NEW)).pairs
    assert look(NEW, shuffled=False).pairs.equals(plain.with_columns(stop=True))
    assert look(NEW).overall["ci_low"] < plain["ci_low"].item()


@pytest.mark.parametrize("count", [1, 2, 9])
def test_the_first_few_questions_decide_nothing(count):
    result = look([1] * count, [0] * 200, require="better")
    assert (reason(result), result.passed, result.verdict) == ("waiting", False, "not resolved")
    assert "Keep going" in " ".join(str(result).split())


def test_a_hopeless_run_stops_unresolved_but_not_at_once():
    level = [0, 1, 0, 0] * 50
    assert reason(look(level[:40])) == "open"
    result = look(level[:160])
    assert (reason(result), result.verdict) == ("futile", "not resolved")
    # With a margin in reach, there is still something to show.
    assert reason(look(level[:160], margin=0.12)) == "open"
    assert look(level[:160], margin=0.3, scale=(0, 1)).verdict == "equivalent"


def test_it_says_about_how_many_more_are_needed():
    new = [1, 1, 0, 0, 1, 0, 0, 0] * 25
    more = look(new[:48]).progress["more_questions"].item()
    first = next(count for count in range(48, 200, 8) if look(new[:count]).stop)
    assert first / 1.5 < 48 + more < first * 1.5


def test_a_lead_that_rests_on_blanks_promises_no_early_end():
    result = look([1, 1, None, None, None] * 20, [1, 0, 1, 0, 0, 1] * 33 + [0, 0], require="better")
    assert (result.verdict, result.passed) == ("not resolved", False)
    assert result.progress["more_questions"].item() == 100


def test_a_verdict_does_not_stop_a_gate_that_is_still_open():
    result = look(NEW[:60], require="better", at_least=0.7)
    assert (result.verdict, result.passed, result.stop) == ("better", False, False)
    assert "not met yet" in str(result)
    failed = look(OLD[:60], NEW, require="better")
    assert (reason(failed), failed.passed) == ("clear", False)


def test_a_floor_needs_no_baseline():
    def floor(value, **more):
        return tealeaves.compare(table(new=NEW[:80]), at_least=value, planned=200, **more)

    assert [
        (floor(at, shuffled=True).passed, floor(at, shuffled=True).stop) for at in (0.4, 0.7, 0.97)
    ] == [
        (True, True),
        (False, False),
        (False, True),
    ]
    assert "Keep going" in str(floor(0.4))


def test_no_part_is_cleared_before_the_end():
    def sliced(count):
        rows = table(old=OLD, new=NEW[:count]).with_columns(kind=pl.col("question").str.tail(1))
        return tealeaves.compare(rows, by="kind", each=True, planned=200, shuffled=True)

    assert (sliced(120).passed, sliced(120).stop, sliced(200).passed) == (False, False, True)


@pytest.mark.parametrize("count", [120, 200])
def test_questions_that_failed_count_against_a_gate(count):
    new = [one if at % 8 < 3 else None for at, one in enumerate(NEW)]
    result = look(new[:count], require="better")
    assert (result.verdict, result.passed, result.stop) == ("not resolved", False, count == 200)


def test_a_run_may_not_go_past_its_plan_but_a_baseline_may():
    with pytest.raises(OptionError, match="200 questions, more than the 150"):
        look(NEW, planned=150)
    assert look(NEW[:100], planned=100, require="better").passed
    assert not look(NEW[:60], planned=60, require="better", shuffled=False).passed
    with pytest.raises(OptionError, match="planned"):
        look(NEW, planned=None)


def test_each_candidate_has_its_own_stage():
    rows = table(old=OLD, clear=NEW[:80], young=NEW[:12], done=OLD)
    result = tealeaves.compare(rows, baseline="old", planned=200, shuffled=True)
    assert result.progress["reason"].to_list() == ["clear", "open", "finished"]
    assert result.pairs["stop"].to_list() == [True, False, True]
    assert result.verdicts[1].text == "Keep running young."


def test_a_suite_waits_for_every_eval():
    first = table(old=OLD, new=NEW).with_columns(eval=pl.lit("first"))

    def suite(count):
        second = table(old=OLD, new=NEW[:count]).with_columns(eval=pl.lit("second"))
        second = second.with_columns(question="other-" + pl.col("question"))
        return tealeaves.compare(pl.concat([first, second]), planned=400, shuffled=True)

    assert [(suite(n).verdict, suite(n).stop) for n in (0, 5, 60)] == [
        ("not resolved", False),
        ("not resolved", False),
        ("better", True),
    ]
    assert suite(60).suite_pairs["stop"].item()
    assert suite(60).looks["questions"][-1] == 260


def test_a_second_round_of_samples_is_still_a_run_in_progress():
    rows = pl.concat([table(old=OLD, new=[0, 1, 0, 0] * 50), table(new=OLD[:70])])
    result = tealeaves.compare(rows, planned=200)
    assert (result.stop, reason(result)) == (False, "waiting")


@pytest.mark.parametrize(
    ("suffix", "rest"),
    [
        ("csv", "new,q6"),
        ("csv", "new,q60,0."),
        ("csv", 'new,"q\n6'),
        ("jsonl", '{"model":"new","qu'),
    ],
)
def test_a_half_written_line_is_left_out(tmp_path, suffix, rest):
    rows, path = table(old=OLD, new=NEW[:60]), tmp_path / f"eval.{suffix}"
    path.write_text((rows.write_csv() if suffix == "csv" else rows.write_ndjson()) + rest)
    result = tealeaves.compare(path, planned=200, shuffled=True)
    assert result.pairs.equals(look(NEW[:60]).pairs)
    assert "half-written-line" in codes(result)


def test_a_finished_file_needs_no_last_line_end(tmp_path):
    path = tmp_path / "eval.csv"
    path.write_text(table(old=OLD, new=NEW).write_csv().rstrip())
    assert tealeaves.compare(path, planned=200, shuffled=True).pairs.equals(look(NEW).pairs)


def inspect_log(path, scores, *, shuffled, status="success", epochs=1):
    dataset = {"samples": 200, "sample_ids": [f"q{at}" for at in range(200)], "shuffled": shuffled}
    samples = [
        {"id": f"q{at}", "input": f"Q{at}", "epoch": 1, "scores": {"match": {"value": one}}}
        for at, one in enumerate(scores)
        if one is not None
    ]
    spec = {"task": "exam", "model": path.stem, "dataset": dataset, "config": {"epochs": epochs}}
    path.write_text(json.dumps({"eval": spec, "status": status, "samples": samples[::-1]}))
    return path


def test_an_inspect_log_says_how_it_runs(tmp_path):
    old = inspect_log(tmp_path / "old.json", OLD, shuffled=False)

    def running(scores, planned=200, **how):
        new = inspect_log(tmp_path / "new.json", scores, status="started", **how)
        return tealeaves.compare(old, new, planned=planned)

    assert reason(running(NEW[:60], shuffled=True)) == "clear"
    assert reason(running(NEW[:60], shuffled=False)) == "waiting"
    assert reason(running(NEW, shuffled=False, epochs=3)) == "waiting"
    # Another eval is yet to start.
    assert reason(running(NEW[:60], 400, shuffled=True)) == "waiting"
    # The wrong answers are slow, and those that overtook them must wait.
    quick = running([*NEW[:12], *(one or None for one in NEW[12:80])], shuffled=True)
    assert (quick.overall["questions"], quick.stop) == (15, False)


def test_the_command_and_its_page(tmp_path, capsys):
    path = tmp_path / "eval.csv"
    table(old=OLD, new=NEW[:60]).write_csv(path)
    arguments = ["compare", str(path), "--planned", "200", "--require", "better", "--json"]
    assert cli.run(arguments) == 1
    assert json.loads(capsys.readouterr().out)["pairs"][0]["stop"] is False
    assert cli.run([*arguments, "--shuffled"]) == 0
    assert json.loads(capsys.readouterr().out)["pairs"][0]["stop"] is True
    result = look(NEW[:60])
    assert "narrowing" in result.figures
    at = result.looks.row(10, named=True)
    assert at["ci_low"] == pytest.approx(look(NEW[: at["questions"]]).overall["ci_low"])


def test_a_plan_expects_what_a_replay_takes():
    costs = {"question_cost": 1, "sample_cost": 1}
    plan = tealeaves.plan(questions=400, samples=1, difference=0.08, **costs).plans.row(
        0, named=True
    )
    random = np.random.default_rng(0)
    for case, gap in (("", 0.08), ("_if_equal", 0), ("_if_double", 0.16)):
        # The rule of thumb's variance of a quarter.
        moved = 0.25 + gap**2
        gaps = random.choice(
            [1.0, -1, 0], (500, 400), p=[(moved + gap) / 2, (moved - gap) / 2, 1 - moved]
        )
        stops = replay.watched(gaps.clip(0), (-gaps).clip(0))[0]
        assert plan[f"expected_questions{case}"] == pytest.approx(stops.mean(), rel=0.1)
    assert plan["expected_cost"] == pytest.approx(2 * plan["expected_questions"])


def test_f1_can_stop_early_and_a_quantile_cannot():
    truth = pl.col("question").str.slice(1).cast(pl.Int64) // 4 % 2
    rows = table(old=OLD, new=NEW[:80]).select(
        "model", "question", reference=truth, prediction=(truth + pl.col("score") + 1).cast(int) % 2
    )
    result = tealeaves.compare(rows, statistic="f1", planned=200, shuffled=True)
    assert (result.verdict, result.stop, result.looks["questions"][-1]) == ("better", True, 80)
    ramp = np.linspace(0, 0.3, 200)
    for count in (100, 200):
        result = look(ramp[:count] + 0.5, ramp, statistic="median", at_least=0.2)
        assert result.passed == result.stop == (result.verdict == "better") == (count == 200)


def test_a_few_clusters_do_not_promise_an_early_answer():
    group = pl.col("question").str.slice(1).cast(pl.Int64) % 3
    rows = table(old=OLD, new=NEW[:100]).with_columns(group=group)
    rows = rows.with_columns(pl.col("score") * ((group > 0) | (pl.int_range(pl.len()) % 5 > 0)))
    result = tealeaves.compare(rows, cluster="group", planned=200, shuffled=True)
    assert (result.stop, result.progress["more_questions"].item()) == (False, 100)


def test_advice_to_add_questions_says_how():
    text = tealeaves.compare(table(old=OLD[:12], new=[1, 1, 0, 0] * 3)).to_markdown()
    assert "Fix the total first" in text
    assert "planned=" in text
