"""Ratings, their errors and their verdicts, against other libraries and known truth."""

import json
import math
import subprocess
import sys
from pathlib import Path

import evalica
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize
from statsmodels.stats.multitest import multipletests

from benchmarks import votes as simulated
from tealeaves import arena
from tealeaves.stats import bradley_terry

ELO = 400 / math.log(10)
TOY = Path(__file__).parents[2] / "examples" / "simulated-votes.csv"


def drawn(**design):
    return simulated.simulate(np.random.default_rng(1), **design)[0]


def played(*records):
    """From (a, b, a's wins, b's wins), each played once with either model first."""
    return [
        {"model_a": first, "model_b": second, "winner": winner}
        for a, b, wins, losses in records
        for winner in [a] * wins + [b] * losses
        for first, second in ((a, b), (b, a))
    ]


def column(result, name):
    return dict(result.models["model", name].rows())


def codes(result):
    return {note.code for note in result.notes}


def regression(votes, **fitting):
    """statsmodels' logistic regression, with the last model at zero, and its design."""
    names = sorted({*votes["model_a"], *votes["model_b"]})
    sides = [(votes["model_a"] == name).cast(int) - (votes["model_b"] == name) for name in names]
    x = np.column_stack([*sides[:-1], np.ones(votes.height)]).astype(float)
    y = votes["winner"].replace_strict({"model_a": 1.0, "tie": 0.5, "model_b": 0.0}).to_numpy()
    return sm.GLM(y, x, sm.families.Binomial()).fit(**fitting), x, y


def against_last(result):
    return result.pairs.filter(b=result.pairs["b"].max())


def test_the_crowds_ratings_are_evalicas(data):
    path = data / "evals" / "battles" / "llmfao-crowd.csv"
    crowd, result = pl.read_csv(path), arena(path)
    outcomes = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    given = [*crowd["left"]], [*crowd["right"]], [*map(outcomes.get, crowd["winner"])]
    theirs = ELO * np.log(evalica.bradley_terry(*given, tolerance=1e-12, limit=10_000).scores)
    assert column(result, "rating") == pytest.approx(dict(theirs - theirs.mean() + 1000), abs=1e-4)
    assert result.totals["votes", "questions", "judges"].row(0) == (8931, 13, 124)
    assert result.models["df"].max() <= 12


def test_two_models_by_hand():
    result = arena(played(("x", "y", 30, 10)))
    pair = result.pairs.row(0, named=True)
    assert pair["difference"] == pytest.approx(400 * math.log10(3))
    assert pair["se"] == pytest.approx(ELO / math.sqrt(80 * 0.75 * 0.25), rel=0.02)
    assert result.models["wins", "ties", "losses"].rows() == [(60, 0, 20), (20, 0, 60)]
    assert result.position["advantage"].item() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("models", "questions"), [(6, 300), (100, 4000)])
def test_many_clusters_give_statsmodels_errors(models, questions):
    votes = drawn(models=models, votes=20_000, questions=questions, knack=1, first=0.4)
    theirs, *_ = regression(
        votes, cov_type="cluster", cov_kwds={"groups": votes["question"].to_numpy()}
    )
    result = arena(votes, position="adjust")
    ours = pl.concat([against_last(result)["difference"], result.position["advantage"]])
    assert ours.to_numpy() == pytest.approx(ELO * theirs.params, abs=1e-4)
    least = regression(votes)[0].bse
    errors = pl.concat([against_last(result)["se"], result.position["se"]]).to_numpy()
    assert errors == pytest.approx(ELO * np.maximum(theirs.bse, least), rel=0.01)


def test_few_clusters_give_cr2_from_its_definition():
    votes = drawn(models=4, votes=1500, questions=6, knack=1, uneven=True)
    theirs, x, y = regression(votes)
    root = np.sqrt(theirs.mu * (1 - theirs.mu))
    x, residual = x * root[:, None], (y - theirs.mu) / root
    bread, squares = np.linalg.inv(x.T @ x), 0
    for question in range(6):
        rows = (votes["question"] == question).to_numpy()
        values, axes = np.linalg.eigh(np.eye(rows.sum()) - x[rows] @ bread @ x[rows].T)
        squares += (bread @ x[rows].T @ (axes / np.sqrt(values) @ axes.T) @ residual[rows]) ** 2
    expected = ELO * np.maximum(np.sqrt(squares), theirs.bse)[:-1]
    assert against_last(arena(votes))["se"].to_numpy() == pytest.approx(expected, rel=1e-3)


def test_repeating_every_vote_adds_no_certainty():
    votes = drawn(votes=2000, questions=40, knack=1)
    once, often = arena(votes), arena(pl.concat([votes] * 5))
    assert column(often, "se") == pytest.approx(column(once, "se"), rel=0.02)
    assert once.pairs["df"].max() <= 39


@pytest.mark.parametrize(
    "design",
    [
        "6 models, 60 votes",
        "Lopsided: 1,200 points from first to last",
        "5 questions",
        "… a few with most votes",
        "2 models, one first in 95%, worth 50",
        "30 judges with tastes, a few busy",
    ],
)
def test_intervals_cover(design):
    assert min(simulated.coverage(150, **simulated.DESIGNS[design])) >= 0.93


def test_intervals_cover_on_resampled_prompts(data):
    votes = pl.read_csv(data / "evals" / "battles" / "llmfao-crowd.csv")
    assert min(simulated.resampled_coverage(votes, 40)) >= 0.93


def test_pairs_are_adjusted_by_holm_and_give_the_ranks():
    result = arena(TOY)
    expected = multipletests(result.pairs["p"], method="holm")[1]
    assert result.pairs["p_adjusted"].to_numpy() == pytest.approx(expected)
    assert result.models["rank_low", "rank_high"].rows() == [(1, 2), (1, 2), (3, 3), (4, 4), (5, 5)]
    assert result.models["rating"].mean() == pytest.approx(1000)


def test_sitting_first_does_not_make_a_winner():
    votes = drawn(models=2, votes=4000, spread=0.3, first=1, favoured=0.9)
    result = arena(votes)
    assert (result.verdicts[0].outcome, result.verdicts[0].models[0]) == ("best", "model-001")
    assert result.position.select(pl.lit(ELO).is_between("ci_low", "ci_high")).item()
    assert "position-uneven" in codes(result)
    assert arena(votes, position="ignore").verdicts[0].models[0] == "model-000"


def test_a_baseline_that_always_sat_first_is_not_judged():
    votes = played(("base", "x", 70, 30), ("base", "y", 90, 10))[::2] * 3
    result = arena(votes)
    assert result.pairs["verdict"].to_list() == ["not resolved", "not resolved", "better"]
    assert result.position["advantage"].item() is None
    assert "position-confounded" in codes(result)
    assert arena(votes, position="ignore").verdicts[0].outcome == "best"


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 2, st.sampled_from([0, 0.5, 1])), max_size=12))
def test_a_position_is_unbounded_when_a_linear_program_finds_a_direction(rows):
    rows = [(0, 1, 1), *(row for row in rows if row[0] != row[1])]
    first, second, score = map(np.array, zip(*rows, strict=True))
    x = np.eye(4)[first] - np.eye(4)[second]
    signs = np.r_[-np.ones((score > 0).sum()), np.ones((score < 1).sum())]
    limits = np.r_[x[score > 0], x[score < 1]] * signs[:, None]
    free = [optimize.linprog([0] * 4, limits, -signs * way, bounds=(None, None)) for way in (1, -1)]
    votes = bradley_terry.Votes(4, first, second, score.astype(float))
    assert bradley_terry.position_is_finite(votes) == (not any(one.success for one in free))


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ([("new", "x", 3, 0)], "never lost"),
        ([("new", "z", 0, 3)], "never won"),
        ([("new", "other", 3, 2)], "never met a rated model"),
        ([("new", "other", 3, 2), ("other", "x", 1, 0)], "never lost to a rated model"),
    ],
)
def test_a_model_with_no_finite_rating_leaves_the_others_theirs(more, reason):
    core = ("x", "y", 40, 10), ("y", "z", 30, 10)
    result, alone = arena(played(*core, *more)), arena(played(*core))
    assert column(result, "unrated")["new"] == reason
    shown = "model", "rating", "ci_low", "ci_high"
    assert result.models.drop_nulls("rating")[shown].equals(alone.models[shown])
    assert result.verdicts[0].outcome == "not resolved"
    assert "No rating for new" in result.verdicts[0].text


def test_a_clean_sweep_is_a_win_with_no_rating():
    result = arena(played(("x", "y", 0, 5)))
    assert result.pairs["difference", "p", "verdict"].row(0) == (
        None,
        pytest.approx(2**-9),
        "worse",
    )
    assert (result.verdicts[0].outcome, result.verdicts[0].models) == ("best", ("y", "x"))
    one_question = pl.DataFrame(played(("x", "y", 0, 5))).with_columns(question=1)
    for votes in (one_question, played(("x", "y", 20, 0))[::2]):
        assert arena(votes).verdicts[0].outcome == "not measured"
    assert "position-confounded" in codes(arena(votes))
    assert arena(votes, position="ignore").verdicts[0].outcome == "best"


def test_one_question_gives_no_error_bar():
    result = arena(drawn(questions=1))
    assert (result.models["rating"].count(), result.models["se"].count()) == (6, 0)
    assert (result.verdicts[0].outcome, codes(result)) == ("no error bar", {"one-cluster"})


@pytest.mark.parametrize("questions", [10, 200])
def test_a_model_seen_on_one_question_has_no_interval(questions):
    late = pl.DataFrame(played(("late", "model-000", 200, 100))).with_columns(question=0)
    result = arena(pl.concat([drawn(questions=questions), late], how="vertical_relaxed"))
    assert result.models.filter(pl.col("ci_low").is_null())["model"].to_list() == ["late"]
    assert result.pairs.filter(a="late")["p"].count() == 0


def test_a_cluster_holds_questions_or_cuts_across_them():
    votes = drawn(votes=3000, questions=40, knack=1, judges=3, taste=1)
    grouped = votes.with_columns(topic=pl.col("question") % 8)
    expected = arena(grouped.with_columns(question="topic")).models["se"].to_list()
    assert arena(grouped, cluster="topic").models["se"].to_list() == pytest.approx(expected)
    plain, by_judge = arena(votes), arena(votes, cluster="judge")
    assert "few-judges" in codes(plain)
    assert (by_judge.pairs["se"] >= plain.pairs["se"]).all()
    assert by_judge.pairs["se"].mean() > 1.2 * plain.pairs["se"].mean()


def test_each_slice_is_rated_alone():
    result = arena(TOY, by="category")
    alone = arena(pl.read_csv(TOY).filter(category="math")).models
    shown = "model", "questions", "rating", "se"
    ours = result.slices.filter(slice="math")[shown]
    assert ours.rows() == [pytest.approx(row) for row in alone[shown].rows()]
    assert [verdict.about for verdict in result.verdicts] == [None, "code", "math", "writing"]


_VOTE = st.tuples(
    *[st.sampled_from("wxyz")] * 2, st.sampled_from(["a", "b", "tie"]), *[st.integers(0, 5)] * 2
)


@settings(max_examples=60)
@given(st.lists(_VOTE, max_size=30), st.randoms())
def test_any_votes_give_finite_numbers_in_any_order(rows, random):
    def rated(rows):
        names = ["model_a", "model_b", "winner", "question", "judge"]
        return arena(pl.DataFrame(rows, names, orient="row"), by="question")

    rows = [("w", "x", "a", 0, 0), *rows]
    result, shuffled = rated(rows), rated(random.sample(rows, len(rows)))
    for table in result.tables.values():
        assert all(one.is_finite().all() for one in table if one.dtype.is_float())
    for name in ("rating", "se"):
        known = (column(one, name).items() for one in (shuffled, result))
        again, first = ({model: value for model, value in one if value} for one in known)
        assert again == pytest.approx(first, rel=1e-6)
    assert result.to_text(full=True)


def test_every_output(command, tmp_path):
    assert json.loads(arena(TOY).to_json()) == command("arena", TOY, "--json").json
    assert "| toy-huge" in command("arena", TOY, "--markdown").out
    result = arena(TOY, by="category")
    assert list(result.figures) == ["leaderboard", "differences", "pairs", "slices"]
    for votes in (played(("x", "y", 0, 5)), drawn(questions=1)):
        assert all(figure.to_svg() for figure in arena(votes).figures.values())
    assert command("arena", TOY, "--html", tmp_path / "page.html").status == 0
    assert "Being shown first" in (tmp_path / "page.html").read_text("utf-8")


def test_it_starts_without_slow_imports():
    code = (
        "import sys, tealeaves; print(tealeaves.arena(sys.argv[1]))\n"
        "assert not {'numba', 'scipy.stats'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, TOY], check=True, capture_output=True)
