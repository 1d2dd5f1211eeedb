import subprocess
import sys
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tealeaves import study_create, study_import, study_score
from tealeaves.stats.comparison import infer
from tealeaves.stats.raters import Ratings, krippendorff_alpha
from tealeaves.stats.split import Scale
from tealeaves.stats.unpaired import measure_unpaired


def answer(study, choose, raters):
    """`choose` answers the real tasks; everyone passes the checks."""
    rows = [
        (task["code"], f"r{rater}", choose(task, rater) if task["model"] else task["best"])
        for task in study.tasks
        for rater in raters
    ]
    study_import(study.path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))


def test_the_three_scores_by_hand(tmp_path, models, weights, key):
    study_create(models, tmp_path / "s.db", weights=weights, documents=5)
    study = key(tmp_path / "s.db")
    # Of four raters, three give the best answer for one model, and one does for the other.
    right = {"secretone": 3, "secrettwo": 1}
    answer(study, lambda t, r: t["best" if r < right[t["model"]] else "worst"], range(4))
    result = study_score(study.path)
    scores = {(task, model): s for task, model, s in result.models["task", "model", "score"].rows()}
    for model, count in right.items():
        assert scores["word-intrusion", model] == count / 4
        assert scores["rating", model] == 1 + 2 * count / 4
        worst = [min(t["scores"]) for t in study.real("topic-intrusion") if t["model"] == model]
        assert scores["topic-intrusion", model] == pytest.approx(np.mean(worst) * (1 - count / 4))
    assert result.topics.filter(task="rating")["score"].to_list() == [2.5] * 6 + [1.5] * 6
    assert result.pairs.filter(task="rating")["difference"].item() == 1


def test_a_careless_rater_is_left_out_and_reported(study, command):
    answer(study, lambda task, _: task["best"], range(2))
    careless = [(task["code"], "lazy", task["worst"]) for task in study.tasks]
    study_import(study.path, pl.DataFrame(careless, ["task", "rater", "answer"], orient="row"))
    result = command("study", "score", study.path, "--json").json
    assert [row["score"] for row in result["models"]] == [1, 1, 3, 3]
    assert [(r["failed_checks"], r["excluded"]) for r in result["raters"]] == [
        (0, 0),
        (0, 0),
        (4, 1),
    ]
    assert "1 of 3 raters (lazy)" in result["notes"][0]
    # All right on six topics does not prove that every topic would be.
    assert result["models"][0]["ci_low"] < 0.8
    kept = command("study", "score", study.path, "--min-passed", 0, "--json").json
    assert kept["models"][0]["score"] == pytest.approx(2 / 3)


def test_one_rater_gives_welchs_error_and_no_split(study):
    random = np.random.default_rng(0)
    answer(study, lambda task, _: str(random.integers(1, 4)), [0])
    result = study_score(study.path)
    one, two = (p["score"] for p in result.topics.filter(task="rating").partition_by("model"))
    pair = result.pairs.filter(task="rating").row(0, named=True)
    assert pair["difference"] / pair["se"] == pytest.approx(
        stats.ttest_ind(one, two, equal_var=False)[0]
    )
    assert pair["se_raters"] is pair["se_topics"] is pair["raters_to_settle"] is None
    assert result.agreement["split_half"].null_count() == 2


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=4), min_size=2, max_size=8))
def test_krippendorffs_alpha_against_its_definition(units):
    item = np.repeat(np.arange(len(units)), list(map(len, units)))
    found = krippendorff_alpha(Ratings(item, item, np.concatenate(units) * 1.0, len(units)))
    units = [unit for unit in units if len(unit) > 1]
    values = [value for unit in units for value in unit]
    if len(set(values)) < 2:
        assert np.isnan(found)
        return

    def disagreement(among):
        return sum((a - b) ** 2 for a, b in permutations(among, 2)) / (len(among) - 1)

    assert found == pytest.approx(
        1 - sum(map(disagreement, units)) / disagreement(values), abs=1e-9
    )


def simulated(random, topics, raters, gap=0.0, leaning=0.0):
    """Topic noise 0.4 and answer noise 0.8; every rater sees every topic of two models."""
    model = np.repeat([0, 1], topics)
    scores = random.normal(gap * model, 0.4)[:, None] + random.normal(0, 0.8, (2 * topics, raters))
    scores += random.normal(0, leaning, (2, raters))[model]
    item, rater = np.indices(scores.shape).reshape(2, -1)
    ratings = Ratings(item, rater, scores.ravel(), 2 * topics)
    return measure_unpaired(ratings, model, Scale(1, 3), crossed=True)


@pytest.mark.parametrize("leaning", [0, 0.4])
def test_equal_models_are_rarely_told_apart_even_if_raters_lean(leaning):
    random = np.random.default_rng(1)
    runs = [simulated(random, 30, 8, leaning=leaning) for _ in range(600)]
    assert 0.015 < np.mean([infer(run.measured, alpha=0.05).p[0] < 0.05 for run in runs]) < 0.07
    assert np.mean([run.from_items[2] for run in runs]) == pytest.approx(2 * 0.16 / 30, rel=0.15)


def test_the_topics_said_to_settle_a_gap_do():
    random = np.random.default_rng(2)
    pilots = (simulated(random, 30, 5, gap=0.2) for _ in range(1000))
    pilot = next(
        p for p in pilots if p.from_leanings[2] == 0 and abs(p.measured.split.mean[2] + 0.2) < 0.01
    )
    topics = pilot.to_settle(0.05)[0][0]
    # The textbook size for the pilot's own spread.
    variance = pilot.measured.split.se[2] ** 2 * 30
    assert topics == pytest.approx(variance * (2.8 / pilot.measured.split.mean[2]) ** 2, rel=0.06)


def test_the_answer_and_its_figures(study, command, tmp_path):
    random = np.random.default_rng(0)
    answer(study, lambda task, _: task["best" if random.random() < 0.7 else "worst"], range(5))
    done = command("study", "score", study.path, "--all", "--html", tmp_path / "r.html")
    assert done.text.startswith("Word intrusion by people: secret")
    assert "would settle" in done.text
    bars = study_score(study.path).figures["intrusions"].to_dict()["layer"][0]["data"]["values"]
    assert sum(bar["chosen"] for bar in bars) == 30
    assert sum(bar["share"] for bar in bars) == pytest.approx(6)


def test_all_but_serve_and_judge_need_no_extra():
    modules = ", ".join(f"tealeaves.studies.{m}" for m in ("create", "crowd", "score", "agreement"))
    code = (
        "import sys; sys.modules.update(dict.fromkeys("
        f"['fastapi', 'uvicorn', 'openai', 'jinja2', 'altair'])); import {modules}, "
        "tealeaves.cli.commands, tealeaves.presenters.study, tealeaves.presenters.agreement"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_each_pair_gets_its_own_plan():
    """Without topic noise, the error falls alike with more topics and with more raters."""
    item, rater = np.indices((120, 4)).reshape(2, -1)
    wobble = np.array([1, -1, 1, -1])[(rater + item) % 4] + 0.45 * (-1) ** (item // 2)
    model = np.arange(120) // 40
    ratings = Ratings(item, rater, wobble + np.array([0, 0.1, 0.3])[model][item], 120)
    noise = measure_unpaired(
        ratings, model, Scale(0, 1e-6), crossed=False
    )  # Leaves no unseen topics.
    topics, raters = noise.to_settle(0.05)
    textbook = 2 * 0.45**2 * 40 / 39 * (2.8 / np.array([0.1, 0.3, 0.2])) ** 2
    assert topics == pytest.approx(textbook, abs=3)
    # Here the topics stay 40, and so the degrees of freedom 39.
    errors = stats.t.ppf([0.975, 0.8], 39).sum()
    assert raters.tolist() == np.ceil(textbook * (errors / 2.8) ** 2 * 4 / 40).tolist()


def test_equal_answers_show_no_error_but_claim_no_certainty(study):
    answer(study, lambda task, _: task["worst"], range(3))
    result = study_score(study.path)
    for rows in (result.models, result.pairs):
        rated = rows.filter(task="rating")
        assert not rated["se"].count()
        assert (rated["ci_high"] - rated["ci_low"]).min() > 0.5
    assert "topic that this sample missed" in " ".join(str(result).split())


@pytest.mark.parametrize("own", [True, False])
def test_harsh_raters_count_though_each_topic_has_one_answer(own):
    """The models are equal, and have five raters each or the same five."""
    random, item = np.random.default_rng(3), np.arange(100)
    model, rater = item // 50, item % 5 + 5 * own * (item // 50)
    wrong = covered = 0
    for _ in range(200):
        scores = 2 + random.normal(0, 0.25, 10)[rater] + random.normal(0, 0.4, 100)
        ratings = Ratings(item, rater, scores, 100)
        noise = measure_unpaired(ratings, model, Scale(1, 3), crossed=True)
        found = infer(noise.measured, alpha=0.05)
        wrong += found.p[0] < 0.05
        covered += found.models.low[0] < 2 < found.models.high[0]
        assert own or noise.from_leanings[2] == 0
    # Two standard errors from 5% and 95% of 200.
    assert wrong <= 16
    assert covered >= 184


@pytest.mark.parametrize("answers", [1, 2])
def test_equal_models_with_two_raters_each_are_seldom_told_apart(answers):
    random, model = np.random.default_rng(4), np.arange(100) // 50
    item = np.arange(100).repeat(answers)
    rater = np.arange(len(item)) % 2 + 2 * model[item]
    wrong = 0
    for _ in range(400):
        scores = 2 + random.normal(0, 0.4, 4)[rater] + random.normal(0, 0.3, 100)[item]
        ratings = Ratings(item, rater, scores + random.normal(0, 0.3, len(item)), 100)
        noise = measure_unpaired(ratings, model, Scale(1, 3), crossed=True)
        wrong += infer(noise.measured, alpha=0.05).p[0] < 0.05
    # Two standard errors above 5% of 400.
    assert wrong <= 28


def test_a_gap_between_two_sole_raters_is_not_judged(study):
    grades = {"secretone": ["good", "middling"], "secrettwo": ["bad"]}
    rows = [
        (task["code"], task["model"], grades[task["model"]][-(at % 3 == 0)])
        for at, task in enumerate(study.real("rating"))
    ]
    study_import(study.path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
    result = study_score(study.path)
    assert result.verdicts[0].outcome == "no error bar"
    assert "too close to call" not in result.to_text(full=True)
    assert "sole-rater" in [note.code for note in result.notes]
    assert "topics but not of raters" in result.paper_table().caption


def test_a_model_with_no_answers_is_named(study):
    rows = [(t["code"], "r", "good") for t in study.real("rating") if t["model"] == "secretone"]
    study_import(study.path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
    assert "leaves out secrettwo" in " ".join(study_score(study.path).notes)
