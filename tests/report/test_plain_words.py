"""What the evals' verdicts, tables and figures say to a reader who is no statistician."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tealeaves
from tealeaves.presenters.columns import in_words
from tealeaves.presenters.pairs import Contest
from tealeaves.presenters.ranking import leader
from tealeaves.report.numbers import PERCENTAGES, SHARES, Precision

LOW, HIGH = [0, 1, 0, 0] * 25, [1, 1, 1, 0] * 25


def said(result, **options):
    return " ".join(result.to_text(**options).split())


def drawn(figure, layer=0):
    spec = figure.to_dict()
    return spec.get("layer", [spec])[layer]["data"]["values"]


def suite(**evals):
    return [
        {"eval": name, "model": model, "question": f"{name}{question}", "score": score}
        for name, models in evals.items()
        for model, scores in models.items()
        for question, score in enumerate(scores)
    ]


def passing(count, start=0):
    return [int(start <= question < start + count) for question in range(100)]


@pytest.mark.parametrize("top", [1, 100])
def test_pass_rates_are_percentages_in_words_and_figures_but_not_in_data(top):
    scores = {"old": [top * s for s in LOW], "new": [top * s for s in HIGH]}
    result, board = tealeaves.compare(scores), tealeaves.noise(scores)
    assert "scores 75.0% and old (baseline) 25.0%: a gap of +50.0 points" in said(result)
    assert result.pairs["difference"].item() == top / 2
    assert drawn(result.figures["difference"])[0]["difference"] == 50
    assert "1 new 75.0%" in said(board)
    assert [row["mean"] for row in drawn(board.figures["leaderboard"])] == [75, 25]
    assert board.models["mean"].to_list() == [0.75 * top, 0.25 * top]


@pytest.mark.parametrize(("fail", "top"), [(0.2, 0.9), (0, 10), (1, 5), (30, 90)])
def test_other_scores_stay_as_they_are(fail, top):
    scores = {m: [top if s else fail for s in own] for m, own in {"a": LOW, "b": HIGH}.items()}
    for result in (tealeaves.compare(scores), tealeaves.noise(scores)):
        assert not re.search(r"\d points|\.\d+%", said(result))


def test_an_eval_keeps_its_own_unit_in_a_suite_of_unlike_ones():
    rows = suite(x={"a": LOW, "b": HIGH}, y={"a": [2, 3, 4, 9] * 25, "b": [3, 3, 7, 9] * 25})
    figures = tealeaves.noise(rows).figures
    assert [row["mean"] for row in drawn(figures["x/leaderboard"])] == [75, 25]
    assert [row["mean"] for row in drawn(figures["y/leaderboard"])] == [5.5, 4.5]
    assert drawn(figures["leaderboard"])[0]["mean"] == (0.75 + 0.5) / 2


@given(st.integers(-1000, 1000))
def test_shares_and_percentages_read_the_same(tenths):
    shares, percentages = Precision(1, SHARES), Precision(1, PERCENTAGES)
    assert shares.score(tenths / 1000) == percentages.score(tenths / 10) == f"{tenths / 10:.1f}%"
    assert SHARES.gap(tenths / 1000) == PERCENTAGES.gap(tenths / 10)


@pytest.mark.parametrize(("top", "shown"), [(1, "75.0%"), (100, "75.0%"), (0.8, "0.600 ")])
def test_a_race_shows_only_pass_rates_as_percentages(top, shown):
    scores = {"a": [top * s for s in HIGH], "b": [top * s for s in HIGH[::-1]]}
    driven = tealeaves.race(score=lambda m, q: scores[m][q], models=[*scores], questions=range(100))
    for result in (tealeaves.race(scores, planned=100), driven):
        assert f"a 100 {shown}" in said(result)


@pytest.mark.parametrize(("top", "gap"), [(1, "5 points"), (100, "5 points"), (0.8, "0.04")])
def test_a_plan_gives_only_gaps_between_pass_rates_in_points(top, gap):
    scores = {"a": [top * s for s in passing(60)], "b": [top * s for s in passing(55, 20)]}
    assert f"a true gap of {gap}, 80%" in said(tealeaves.plan(scores, difference=0.05 * top))


@pytest.mark.parametrize(
    ("given", "shown"), [("0.8", "80.00%"), ("80", "80.00%"), ("0.8%", "0.800%")]
)
def test_a_published_accuracy_is_a_percentage_however_it_came(given, shown):
    assert f"a {shown}" in said(tealeaves.published({"a": given}, questions=90_000))


def test_peoples_pass_rates_are_percentages_beside_a_judges_marks():
    rows = [
        {"model": model, "question": question, "score": 2 + 6 * passed, "human": passed}
        for model, scores in {"a": LOW, "b": HIGH}.items()
        for question, passed in enumerate(scores)
    ]
    text = said(tealeaves.compare(rows))
    assert "a gap of +50.0 points" in text
    assert "the judge puts the gap at +3.00." in text
    assert "b 100 75.0% 6.50" in text


def test_a_gate_shows_its_margin_in_points():
    result = tealeaves.compare({"a": HIGH, "b": HIGH}, require="not-worse", margin=0.2)
    assert "Requirement 'not worse by more than 20 points': met." in said(result)


@pytest.mark.parametrize(
    ("names", "text"),
    [("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcd", "a, b and 2 more")],
)
def test_names_in_a_sentence(names, text):
    assert in_words(names, 2) == text


def test_a_tie_names_all_who_share_it_and_all_who_could_be_first():
    scores = {"a": passing(60), "b": passing(60, 20), "c": passing(60, 40)}
    (verdict,) = tealeaves.noise(scores | {"d": passing(58, 10), "e": passing(5)}).verdicts
    assert "a, b and c share the best score, and d could also be first." in verdict.text


def test_a_tie_between_topic_models_names_them_all():
    models = pl.DataFrame({"model": [*"xyz"], "score": 2.0})
    pairs = pl.DataFrame(
        {"a": [*"xxy"], "b": [*"yzz"], "difference": 0.0, "verdict": "not resolved"}
    )
    pairs = pairs.with_columns(ci_low=-1, ci_high=1)
    assert Contest("m", models, pairs, Precision(0), 0.1).verdict().text == (
        "x, y and z have the same m, 2."
    )


def test_rivals_are_named_even_when_they_are_not_next_in_rank():
    scores = {"a": passing(60), "b": passing(59, 40), "c": passing(58, 20), "d": passing(5)}
    assert "too close to call: b and c could also be first." in said(tealeaves.noise(scores))
    board = pl.DataFrame({"model": [*"abc"], "mean": [3.0, 2, 1], "rank_low": [1, 2, 1]})
    assert leader(board.with_columns(rank_high=2)).text.endswith(": c could also be first.")


def test_a_gap_with_no_error_bar_is_not_called_close():
    rows = [row | {"cluster": "only"} for row in suite(x={"a": LOW, "b": HIGH})]
    assert "the noise cannot be measured: a could also be first" in said(tealeaves.noise(rows))
    assert "too little data to compare b with a" in said(tealeaves.compare(rows))


def test_a_leader_with_no_rival_for_first_is_not_called_clearly_better():
    board = pl.DataFrame(
        {"model": [*"abc"], "mean": [3.0, 2, 1], "rank_low": [1, 2, 2], "rank_high": [2, 2, 3]}
    )
    verdicts = ["better", "not resolved", "better"]
    pairs = pl.DataFrame({"a": [*"aab"], "b": [*"bcc"], "verdict": verdicts})
    text = leader(board, None, pairs.with_columns(difference=1, ci_low=0, ci_high=2)).text
    assert text == "a has the best score, but it is not clearly better than c."


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_a_suites_best_names_who_was_left_out_and_outscored_it(lower_is_better):
    def scores(count):
        return passing(100 - count if lower_is_better else count)

    both = {"a": scores(70), "b": scores(20)}
    rows = suite(x=both | {"weak": scores(10), "star": scores(95)}, y=both)
    text = tealeaves.noise(rows, lower_is_better=lower_is_better).verdicts[0].text
    assert "among the 2 of 4 models that ran them all: a is clearly better than b." in text
    assert "as well or better on some evals: star." in text
    assert "weak" not in text


def test_where_training_runs_differ_most_the_overview_says_so():
    random = np.random.default_rng(0)
    rows = [
        {"eval": name, "model": model, "run": run, "question": question, "score": int(passed)}
        for name in "xy"
        for model in "abc"
        for run, rate in enumerate([0.3, 0.5, 0.7])
        for question in range(200)
        for passed in random.random(2) < rate
    ]
    result = tealeaves.noise(rows)
    assert said(result).count("more training runs") == 2
    assert "more samples" not in said(result) + result.figures["overview"].caption
    longest = max(drawn(result.figures["overview"]), key=lambda bar: bar["se"])
    # Two runs, each with a standard deviation of 20 points.
    assert (longest["noise"], longest["se"]) == ("run", pytest.approx(28, abs=4))


@pytest.mark.parametrize(
    ("samples", "remedy"), [(2, "more samples or questions"), (60, "more questions")]
)
def test_more_samples_are_advised_only_until_they_have_done_their_work(samples, remedy):
    random = np.random.default_rng(0)
    rates = random.uniform(0.25, 0.75, (3, 400, 1))
    result = tealeaves.noise(random.random((3, 400, samples)) < rates)
    assert result.evals["leading_noise"].item() == "prediction"
    assert f"For smaller gaps, use {remedy}." in said(result)


@settings(max_examples=15, deadline=None)
@given(st.lists(st.integers(-500, 500).filter(bool), min_size=2, max_size=30))
def test_the_bars_of_changes_hold_their_questions_and_add_up_to_the_gap(thousandths):
    moves = np.array(thousandths) / 1000
    result = tealeaves.compare({"old": np.full(len(moves), 0.5), "new": 0.5 + moves})
    bars = drawn(result.figures["changes"])
    for bar in bars:
        assert bar["_low"] * bar["_high"] >= 0
        inside = (bar["_low"] - 1e-4 <= moves) & (moves <= bar["_high"] + 1e-4)
        assert inside.sum() >= bar["questions"]
    assert sum(bar["questions"] for bar in bars) == len(moves)
    net = sum(np.sign(bar["change"]) * bar["effect"] for bar in bars)
    assert net == pytest.approx(moves.mean(), abs=1e-4)


def test_many_small_gains_do_not_outweigh_a_few_large_losses():
    result = tealeaves.compare({"old": [0.9] * 100, "new": [0.901] * 70 + [0.1] * 30})
    loss, gain = drawn(result.figures["changes"])
    assert result.verdict == "worse"
    assert (loss["effect"], gain["effect"]) == pytest.approx((0.24, 0.0007))


def test_each_evals_plan_has_its_table_under_its_own_figure():
    rows = suite(x={"a": passing(60), "b": passing(55, 20)}, y={"a": LOW * 3, "b": LOW[::-1] * 3})
    sections = re.findall(r"<section.*?</section>", tealeaves.plan(rows).to_html(), re.DOTALL)
    sections = [section for section in sections if "<figure" in section]
    for section, name, fewest in zip(sections, "xy", (25, 75), strict=True):
        assert re.findall(r'data-name="(.*?)"', section) == [f"{name}/detectable"]
        assert re.findall(r"<tbody><tr><t[dh][^>]*>(\d+)", section) == [str(fewest)]


def test_differences_have_a_table():
    result = tealeaves.noise({"a": passing(25), "b": passing(75), "c": passing(74, 5)})
    table = result.figures["differences"].choose("c").table
    assert table.select("model", "score minus the baseline's (points)", "verdict").rows() == [
        ("b", pytest.approx(1), "too close to call"),
        ("c", 0, "baseline"),
        ("a", pytest.approx(-49), "clearly worse"),
    ]


def test_no_house_term_reaches_a_reader():
    scores = {"a": passing(60), "b": passing(58, 20), "c": passing(5)}
    rows = suite(x=scores, y=scores)
    votes = [
        {"model_a": a, "model_b": b, "winner": w}
        for a, b in ("xy", "yz", "zx")
        for w in ("model_a", "model_b")
    ]
    for result in (
        tealeaves.noise(rows),
        tealeaves.compare(rows, baseline="a"),
        tealeaves.compare(rows, baseline="a", candidate="b"),
        tealeaves.plan(rows),
        tealeaves.published({"a": 83, "b": 82, "c": 20}, questions=100),
        tealeaves.arena(votes * 5),
        tealeaves.race(scores, planned=100),
    ):
        text = said(result, full=True).partition("Note:")[0]
        text += " ".join(figure.caption for figure in result.figures.values())
        assert not re.search(r"(?i)resolved|padding|its split|\bpower\b|paired", text)
