import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from benchmarks import judged
from tealeaves import InputError, compare, noise, plan

PANEL = ("model", "question", "sample", "judge")


def panel(data, prediction, judge, shape=(2, 2000, 2, 3), seed=0):
    """Scores with these standard deviations, before judges of unlike harshness."""
    random = np.random.default_rng(seed)
    scores = random.normal(0, 1, shape[1])[:, None, None] + np.arange(shape[3])
    for spread, axes in ((data, 2), (prediction, 3), (judge, 4)):
        scores = scores + random.normal(0, spread, shape[:axes] + (1,) * (4 - axes))
    return scores


@pytest.mark.parametrize("leader", range(3))
def test_the_three_noises_are_recovered(long, leader):
    spreads = np.full(3, 0.5)
    spreads[leader] = 1
    result = noise(long(panel(*spreads), *PANEL))
    found = result.pairs.select("se_data", "se_prediction", "se_judge", "se_total").row(0)
    assert found[:3] == pytest.approx(spreads * np.sqrt(2 / 2000), rel=0.15)
    assert found[3] == pytest.approx(np.linalg.norm(found[:3]))
    assert result.evals["leading_noise"].item() == ["data", "prediction", "judge"][leader]
    assert result.models["samples"].to_list() == [2, 2]


def test_a_judges_view_of_a_question_cancels_between_models(long):
    scores = panel(0.5, 0, 0.3, (2, 2000, 1, 3))
    scores += np.random.default_rng(1).normal(0, 1, (2000, 1, 3))
    result = noise(long(scores, *PANEL))
    assert result.pairs["se_judge"].item() == pytest.approx(0.3 * np.sqrt(2 / 2000), rel=0.1)
    assert result.pairs["se_prediction"].item() is None


def test_judgements_need_no_sample_index_and_may_come_in_a_file_each(long, tmp_path):
    rows = long(panel(1, 1, 1, (2, 40, 2, 3)), *PANEL)
    expected = noise(rows).pairs.drop("eval")
    assert_frame_equal(noise(rows.drop("sample")).pairs.drop("eval"), expected)
    for (name,), part in rows.group_by("judge"):
        part.write_csv(tmp_path / f"judge-{name}.csv")
    assert_frame_equal(noise(tmp_path).pairs.drop("eval"), expected)


def test_one_judge_of_three_cannot_carry_a_verdict(long):
    scores = panel(0.3, 0, 0.3, (2, 500, 1, 3))
    scores[1, :, :, 0] += 0.6
    rows = long(scores, *PANEL)
    assert compare(rows).verdict == "not resolved"
    assert compare(rows, fixed_judges=True).verdict == "better"
    # The judges' own gaps are 0.6, 0 and 0, whose mean has an error of 0.2.
    assert compare(rows).overall["se_leaning"] == pytest.approx(0.2, rel=0.1)
    suite = rows.with_columns(eval=pl.col("question") % 20)
    assert compare(suite).overall["se_leaning"] == pytest.approx(0.2, rel=0.1)


def test_a_harsher_share_of_judges_is_no_verdict(long):
    random = np.random.default_rng(2)
    judge = random.random((2, 1000)) < [[0.2], [0.8]]
    rows = long(random.normal(0, 1, (2, 1000)) + judge).with_columns(judge=judge.ravel())
    assert compare(rows).verdict == "not resolved"
    assert compare(rows, columns={"ignore": "judge"}).verdict == "better"


def test_models_with_no_judge_in_common_are_refused(long):
    rows = long(np.random.default_rng(3).integers(1, 6, (2, 50)))
    with pytest.raises(InputError, match=r"could be one between judges.*ignore"):
        noise(rows.with_columns(judge=pl.col("model")))


def test_a_judge_column_of_verdicts_changes_nothing(long, passes):
    rows = long(passes([0.4, 0.7], 80))
    verdicts = rows.with_columns(judge=pl.col("score").replace_strict({0: "no", 1: "yes"}))
    assert_frame_equal(noise(verdicts).pairs, noise(rows).pairs)


@pytest.mark.parametrize(("judges", "each"), [(3, None), (20, 2)])
def test_intervals_hold_for_other_judges(judges, each):
    found = judged.panels(judges, 0.3, 150, each=each, questions=60)
    assert min(judged.coverage(found, np.zeros(2))) > 0.9


def test_a_plan_buys_the_cheap_judgement_where_the_judge_is_the_noise(long):
    rows = long(panel(0.2, 0.2, 1), *PANEL)
    costs = {"difference": 0.1, "question_cost": 1, "sample_cost": 1, "fixed_judges": True}
    cheap, dear = (plan(rows, judge_cost=cost, **costs) for cost in (0.02, 50))
    assert cheap.plans["judgements"].item() >= 8
    assert dear.plans["judgements"].item() == 1
    design = plan(rows, questions=500, samples=2, judgements=4, fixed_judges=True)
    assert design.plans["se"].item() == pytest.approx(
        np.sqrt(2 * (0.04 + 0.04 / 2 + 1 / 8) / 500), rel=0.1
    )
    assert design.levers["doubled"].to_list() == ["questions", "samples", "judgements"]
    with pytest.raises(InputError, match="judge's noise is not known"):
        plan(rows.filter(judge=0), judgements=2)


def labelled(judge="a judge that favours one model", way="other questions", labels=150):
    ((scores, human),) = judged.labelled(judged.pass_fail(judge), way, labels, 1)
    return judged.rows_of(score=scores, human=human).fill_nan(None)


def test_by_hand():
    # The judge passes 80 of 100. People agree with 3 in 4 of its passes and of its failures.
    human = [1] * 12 + [0] * 4 + [None] * 64 + [1] + [0] * 3 + [None] * 16
    rows = pl.DataFrame({"question": range(100), "score": [1] * 80 + [0] * 20, "human": human})
    row = noise(rows).judge.row(0, named=True)
    assert [row[name] for name in ("mean", "judge_mean", "bias", "agreement")] == pytest.approx(
        [0.65, 0.8, 0.15, 0.75]
    )
    assert row["labels"] == 20


def test_the_verdict_is_peoples(command, tmp_path):
    labelled().rename({"human": "human_score"}).write_csv(path := tmp_path / "judged.csv")
    found = command("compare", path, "--json").json
    assert found["pairs"][0]["verdict"] == "not resolved"
    assert found["pairs"][0]["judge_difference"] == pytest.approx(0.4 * 0.3, abs=0.04)
    bias = {row["model"]: row for row in found["judge"]}
    for model, truth in {"0": 0.4 * 0.05 - 0.06, "1": 0.4 * 0.35 - 0.06}.items():
        assert bias[model]["bias_low"] < truth < bias[model]["bias_high"]
    assert "is better" in command("compare", path, "--judge-only").out
    assert "judge-bias" in compare(path).figures.keys() & noise(path).figures.keys()


@pytest.mark.parametrize("way", ["the same questions", "mostly the judge's failures"])
def test_corrected_intervals_cover_from_thirty_labels(way):
    population = judged.pass_fail("a judge that favours one model")
    found = judged.corrected(population, way, 30, 200)
    assert min(judged.coverage(found, population[0].mean(1))) > 0.91


def test_a_useless_judge_costs_little():
    population = judged.pass_fail("a useless judge")
    ours = judged.corrected(population, "the same questions", 50, 60)
    assert (
        judged.widths(ours) < 1.05 * judged.widths(judged.labels_alone(population, 50, 60))
    ).all()


@given(st.integers(0, 1000), st.sampled_from([1, 10, -3]))
def test_with_every_answer_labelled_the_judge_is_irrelevant(seed, stretch):
    random = np.random.default_rng(seed)
    human = random.integers(1, 6, (2, 30)) * 1.0
    rows = judged.rows_of(score=stretch * (human + random.normal(0, 1, (2, 30))), human=human)
    columns = ["difference", "se", "ci_low", "ci_high"]
    alone = noise(judged.rows_of(score=human), scale=(1, 5)).pairs[columns]
    assert_frame_equal(noise(rows, scale=(1, 5)).pairs[columns], alone, abs_tol=1e-3)


@pytest.mark.parametrize(
    ("kept", "cause"),
    [
        (pl.col("score") == 0, "leave out the answers that the judge scored 1"),
        (pl.col("score").n_unique().over("question") > 1, "no random sample"),
        (pl.col("question") < 9, "it takes 10"),
        (pl.col("model") == 0, "'1' has them on 0 questions"),
    ],
)
def test_labels_that_cannot_speak_for_all_answers_are_refused(kept, cause):
    rows = labelled(labels=1000).with_columns(pl.when(kept).then("human"))
    with pytest.raises(InputError, match=f"{cause}.*judge_only=True"):
        compare(rows)
    assert_frame_equal(compare(rows, judge_only=True).pairs, compare(rows.drop("human")).pairs)


def test_a_model_called_human_and_a_chats_turns_are_no_labels(long, passes):
    scores = passes([0.3, 0.8], 40)[..., 0]
    wide = pl.DataFrame({"question": range(40), "gpt-4": scores[0], "human": scores[1]})
    assert noise(wide).models["model"].to_list() == ["human", "gpt-4"]
    assert noise(long(scores).with_columns(human=pl.lit("Tell me a story. " * 9))).judge is None
    with pytest.raises(InputError, match="ignore"):
        noise(long(scores).with_columns(human=pl.lit("so-so")))


def test_slices_suites_and_gates_are_corrected_too():
    rows = labelled(labels=300).with_columns(part=pl.col("question") % 2)
    rare = rows.with_columns(part=pl.when(pl.col("question") < 8).then(2).otherwise("part"))
    sliced = compare(rare, by="part", require="better")
    assert sliced.passed is False
    assert "slices-without-labels" in [note.code for note in sliced.notes]
    apart = compare(rare.filter(part=1)).overall["difference"]
    assert sliced.slices.filter(slice="1")["difference"].item() == pytest.approx(apart)
    suite = compare(rows.rename({"part": "eval"}))
    assert suite.overall["difference"] == pytest.approx(suite.pairs["difference"].mean())
    whole = compare(rows).overall
    assert suite.overall["difference"] == pytest.approx(whole["difference"], abs=0.01)
    assert suite.overall["se"] == pytest.approx(whole["se"], rel=0.05)


def test_the_planned_labels_give_the_planned_power():
    planned = plan(labelled("a good judge", labels=100), difference=0.08).labels.row(0, named=True)
    assert planned["more_labels"] == planned["labels"] - 100 > 0
    se = compare(labelled("a good judge", labels=planned["labels"])).overall["se"]
    assert 2.4 < 0.08 / se < 3.5
    assert plan(labelled("a good judge"), difference=0.01).labels["labels"].item() is None


@pytest.mark.parametrize("name", ["human_rating", "Human Verdict"])
def test_labels_as_people_lay_them_out(name):
    rows = labelled()
    expected = compare(rows).pairs
    assert_frame_equal(compare(rows.rename({"human": name})).pairs, expected)
    below = pl.concat([rows.drop("human"), rows.drop("score").drop_nulls()], how="diagonal")
    assert_frame_equal(compare(below).pairs, expected)
    with pytest.raises(InputError, match="may hold people's labels"):
        compare(unclear := rows.rename({"human": "manual_check"}))
    assert_frame_equal(compare(unclear, columns={"human": "manual_check"}).pairs, expected)
    with pytest.raises(InputError, match="another table holds too"):
        compare(rows.drop("human"), rows.drop_nulls())


def test_labels_on_one_run_do_not_speak_for_the_others():
    rows = labelled().with_columns(run=0)
    others = [rows.with_columns(run=run, human=pl.lit(None, float)) for run in (1, 2)]
    with pytest.raises(InputError, match="leave out some runs' answers"):
        compare(pl.concat([rows, *others]))


def test_fixed_judges_met_in_unlike_shares_give_no_verdict(long, passes):
    kind, harsh = passes([0.8, 0.4], 1000)[..., 0]
    scores = np.tile(np.c_[kind, harsh], (2, 1, 1))
    scores[0, :300, 0] = np.nan
    rows = long(scores, "model", "question", "judge")
    assert compare(rows, fixed_judges=True).verdict == "not resolved"
