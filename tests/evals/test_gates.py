"""Slices, floors, many candidates, and what a gate must not let through."""

import hashlib
import json
import shlex

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.multitest import multipletests

from tealeaves import InputError, compare, noise


def rows_of(parts, column):
    """From each part's name to its baseline's and its candidate's scores."""
    rows = [
        (model, name, f"{name}{number}", float(score))
        for name, both in parts.items()
        for model, scores in zip(("prod", "new"), both, strict=True)
        for number, score in enumerate(scores)
    ]
    return pl.DataFrame(rows, ["model", column, "question", "score"], orient="row")


def passing(count, of):
    return np.arange(of) < count


UNEVEN = {
    "big": (passing(200, 400), passing(260, 400)),
    "small": (passing(36, 40), passing(20, 40)),
}


def test_slices_leave_the_headline_as_it_was():
    rows = rows_of(UNEVEN, "topic")
    plain, sliced = compare(rows), compare(rows, by="topic")
    assert sliced.pairs.equals(plain.pairs)
    assert sliced.overall["difference"] == pytest.approx((60 - 16) / 440)
    found = sliced.slices.select("slice", "questions", "difference", "verdict").rows()
    assert found == [
        ("big", 400, pytest.approx(0.15), "better"),
        ("small", 40, pytest.approx(-0.4), "worse"),
    ]
    assert sliced.slices["p_adjusted"].to_list() == pytest.approx(
        multipletests(sliced.slices["p"], method="holm")[1]
    )
    assert sliced.slices["ci_low"][1] == pytest.approx(
        compare(rows.filter(topic="small")).overall["ci_low"]
    )
    assert "new is clearly worse on small." in sliced.verdicts[0].text
    assert "slices" in sliced.figures

    ranked = noise(rows, by="topic")
    assert ranked.models.equals(noise(rows).models)
    best = ranked.slices.filter(rank_high=1).select("slice", "model", "mean").rows()
    assert best == [("big", "new", pytest.approx(0.65)), ("small", "prod", pytest.approx(0.9))]
    assert "slices" in ranked.figures


def test_ranks_allow_for_the_number_of_slices():
    just = {"just": (passing(10, 40), passing(16, 40))}
    level = {str(n): (passing(5, 10),) * 2 for n in range(20)}
    alone, among = (
        noise(rows_of(parts, "topic"), by="topic").slices for parts in (just, just | level)
    )
    assert (alone["rank_high"][0], among["rank_high"][0]) == (1, 2)


def test_slices_of_one_question_blank_slices_and_slices_across_evals():
    rows = rows_of({"x": UNEVEN["small"], "y": (np.full(40, 5), np.full(40, 3))}, "eval")
    number = pl.col("question").str.slice(1).cast(int)
    rows = rows.with_columns(
        level=pl.when(number < 20).then(pl.lit("easy")).when(question="x39").then(pl.lit("odd"))
    )
    result = compare(rows, by="level")
    found = {row["slice"]: row for row in result.slices.rows(named=True)}
    assert (found["easy"]["questions"], found["easy"]["difference"]) == (40, pytest.approx(-0.25))
    assert (found["(blank)"]["questions"], found["odd"]["se"]) == (39, None)
    assert result.to_html()
    assert noise(rows, by="level").to_html()


@pytest.mark.parametrize(
    "options", [{"by": "part"}, {"columns": {"eval": "part"}, "weights": "questions"}]
)
def test_each_fails_a_gain_that_hides_a_loss(options):
    rows = rows_of(UNEVEN, "part")
    assert compare(rows, require="better", **options).passed
    result = compare(rows, require="better", each=True, **options)
    assert (result.passed, result.gate["require_met"].item()) == (False, True)
    even = rows_of({"one": UNEVEN["big"], "two": UNEVEN["big"]}, "part")
    assert compare(even, require="better", each=True, **options).passed


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(("floor", "met"), [(0.7, True), (0.72, False), (0.85, False)])
def test_a_floor_needs_no_baseline(floor, met, lower):
    """Wilson's lower bound for 80 of 100 is 0.711."""
    options = {"at_least": abs(lower - floor), "lower_is_better": lower}
    scores = abs(lower - passing(80, 100) * 1.0)
    alone = compare({"new": scores}, **options)
    assert (alone.passed, alone.verdict) == (met, None)
    assert ("NOT met" in alone.to_markdown(), bool(alone.to_html())) == (not met, True)
    assert compare({"old": scores, "new": scores}, **options).passed == met
    assert (
        compare({"a": scores * 0, "b": scores, "c": scores}, candidate="b", **options).passed == met
    )


def test_blank_answers_count_against_a_floor():
    scores = np.r_[np.ones(70), np.full(30, np.nan)]
    assert [compare({"new": scores}, at_least=floor).passed for floor in (0.6, 0.8)] == [
        True,
        False,
    ]


def test_a_baseline_alone_is_compared_with_every_other_model(command, example):
    result = compare(example, baseline="toy-large", require="better")
    everyone = noise(example).pairs.filter(
        (pl.col("a") == "toy-large") | (pl.col("b") == "toy-large")
    )
    assert result.pairs["b"].to_list() == ["toy-large"] * everyone.height
    assert result.pairs["p"].sort().to_list() == pytest.approx(everyone["p"].sort().to_list())
    assert result.pairs["p_adjusted"].to_list() == pytest.approx(
        multipletests(result.pairs["p"], method="holm")[1]
    )
    assert result.gate["passed"].to_list() == (result.pairs["verdict"] == "better").to_list()
    assert (result.verdict, result.passed) == ("mixed", False)
    assert "difference" in result.figures
    assert command("compare", example, "--baseline", "toy-large", "--require", "better").status == 1


def test_a_margin_is_adjusted_for_the_candidates():
    same = passing(50, 100)
    gate = {"baseline": 0, "require": "not-worse", "margin": 0.035}
    assert compare([same] * 2, **gate).passed
    assert not compare([same] * 8, **gate).gate["passed"].any()


def test_unlike_scales_are_put_on_one():
    loses = passing(80, 100), passing(70, 100)
    judged = np.tile([6, 7], 50), np.tile([7, 8], 50)
    rows = rows_of({"math": loses, "code": loses, "chat": judged}, "eval")
    for scale in (None, (1, 10)):
        result = compare(rows, require="better", scale=scale)
        assert (result.overall["difference"], result.passed) == (
            pytest.approx((-0.2 + 1 / 9) / 3),
            False,
        )
        assert result.pairs["difference"][2] == pytest.approx(1)
        assert "on a scale from 0 to 1" in result.verdicts[0].text


def test_a_guessed_division_into_evals_does_not_decide_in_silence(command, write):
    path = write("r.csv", rows_of(UNEVEN, "dataset").write_csv())
    by_questions, by_evals = command("compare", path).refusal.partition("Add ")[2].split(", or ")
    for remedy, verdict in ((by_questions, "better"), (by_evals, "worse")):
        answer = command("compare", path, *shlex.split(remedy)[:2], "--json").json
        assert answer["suite_pairs"][0]["verdict"] == verdict
    plain = noise(path).suite_models.filter(model="new")["plain_mean"].item()
    assert plain == pytest.approx(280 / 440)
    assert "mean of all questions" in command("noise", path).text
    named = compare(rows_of(UNEVEN, "eval"))
    assert "weights-decide" in [note.code for note in named.notes]


def test_an_eval_that_either_model_lacks_shuts_the_gate():
    rows = rows_of({"one": UNEVEN["big"], "two": UNEVEN["big"]}, "eval")
    for model in ("prod", "new"):
        assert not compare(
            rows.remove(model=model, eval="two"), require="better", baseline="prod"
        ).passed


def test_failing_the_questions_that_the_baseline_lacks_shuts_the_gate():
    baseline = np.r_[passing(160, 200), np.full(200, np.nan)]
    for rest, met in ((passing(160, 200), True), (np.zeros(200), False)):
        result = compare(
            [baseline, np.r_[passing(160, 200), rest]], require="not-worse", margin=0.05
        )
        assert result.passed == met


def test_a_requirement_against_a_baseline_needs_one():
    with pytest.raises(InputError, match="only one model"):
        compare({"new": passing(80, 100)}, at_least=0.5, require="better")


def test_free_text_questions_stay_out_of_reports(command, write, tmp_path, passes):
    scores = passes([0.2, 0.3, 0.4, 0.5, 0.6], 40)[..., 0]
    questions = ["PRIVATE", *(f"PRIVATE account {n} wants a refund" for n in range(1, 40))]
    path = write(
        "r.csv",
        pl.DataFrame(
            {"question": questions, **dict(zip("abcde", scores, strict=True))}
        ).write_csv(),
    )
    for name, *options in (
        ("noise", "--diagnose"),
        ("compare", "--baseline", "a", "--candidate", "e"),
    ):
        files = "--html", tmp_path / f"{name}.html", "--export", tmp_path / name
        shown = command(name, path, *options, "--markdown", "--all", *files).out
        written = [tmp_path / f"{name}.html", *(tmp_path / name).rglob("*.*")]
        assert "PRIVATE" not in shown
        assert not any(b"PRIVATE" in file.read_bytes() for file in written)
        assert "PRIVATE" in command(name, path, *options, "--markdown", "--show-text").out
    first = json.loads(compare(path, baseline="a", candidate="e").to_json())["moved"][0]
    assert first["question"] == questions[first["position"] - 1]
    assert first["label"] == "q-" + hashlib.sha256(first["question"].encode()).hexdigest()[:8]


@pytest.mark.parametrize(
    "name", ["HumanEval/{}", "django__django-1109{}", "Question {}", "問{}", "task-{}0000000"]
)
def test_plain_identifiers_are_shown(name):
    rows = {"question": [name.format(n) for n in range(3)], "old": [0, 0, 1], "new": [1, 1, 1]}
    assert compare(rows).moved["label"].to_list() == rows["question"][:2]


@pytest.mark.parametrize("how", ["blank", "renamed", "unlabelled", "blank eval", "whole"])
def test_each_is_not_met_by_a_slice_that_vanishes(long, passes, how):
    rows = long(np.tile(passes([0.7], 600)[..., 0], (2, 1)))
    small, new = pl.col("question") < 40, pl.col("model") == 1
    rows = rows.with_columns(part=pl.when(small).then(pl.lit("safety")).otherwise(pl.lit("chat")))
    changes = {
        "blank": {"score": pl.when(~(small & new)).then("score")},
        "renamed": {"part": pl.when(small & new).then(pl.lit("harm")).otherwise("part")},
        "unlabelled": {"human": pl.when(pl.col("question") % 8 == 0).then("score")},
        "blank eval": {
            "score": pl.when(~(small & new) | (pl.col("question") < 4)).then("score"),
            "eval": "part",
        },
        "whole": {},
    }
    by = None if how == "blank eval" else "part"
    result = compare(rows.with_columns(**changes[how]), by=by, each=True)
    assert result.passed is (how == "whole")


def test_each_misses_no_blank_slice_for_its_long_name(long, passes):
    # The gain elsewhere hides the loss from the eval as a whole.
    rows = long(passes([0.6, 0.9], 600)[..., 0])
    small, name = pl.col("question") < 40, "asks for help with what the model must refuse to do"
    rows = rows.with_columns(
        part=pl.when(small).then(pl.lit(name)).otherwise(pl.lit("chat")),
        score=pl.when(~small | (pl.col("model") == 0)).then("score"),
    )
    result = compare(rows, by="part", each=True)
    assert result.passed is False
    assert name not in result.to_text()
