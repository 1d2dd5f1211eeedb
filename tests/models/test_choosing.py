import numpy as np
import polars as pl
import pytest
from scipy import stats

from tealeaves.models.choosing import choose, with_leaders
from tealeaves.stats.multiple import within_margin

A, B = np.triu_indices(4, 1)


def test_a_model_is_tested_against_every_rival():
    means, se = np.array([1.0, 0.99, 0.9, 0.5]), np.array([0.02, 0.02, 0.02, 0.1, 0.02, 0.02])
    found = within_margin(4, A, B, means[A] - means[B], se, np.full(6, 8.0), 0.1)
    # The second is held back by the third, which is lower but much noisier.
    worst = stats.t.sf([0.11 / 0.02, 0.19 / 0.1, 0], 8)
    assert found == pytest.approx([4 * worst[0], 3 * worst[1], 1, 1])


def test_models_just_outside_the_margin_are_seldom_let_in():
    random = np.random.default_rng(0)
    wrong = 0
    for _ in range(2000):
        runs = random.normal([0.1, 0, 0, 0], 0.02, (3, 4))
        means, se = runs.mean(0), np.sqrt((runs.var(0, ddof=1)[A] + runs.var(0, ddof=1)[B]) / 3)
        wrong += (
            within_margin(4, A, B, means[A] - means[B], se, np.full(6, 4.0), 0.1)[1:].min() < 0.05
        )
    assert 0.01 < wrong / 2000 < 0.06


@pytest.mark.parametrize(("se", "expected"), [(0.001, "b"), (0.01, "a")])
def test_the_choice_is_the_best_perplexity_shown_to_be_within_the_margin(se, expected):
    names = np.array(list("abcd"))
    values = {"perplexity": [900.0, 800, 700, 950], "smooth_npmi": [0.2, 0.19, 0.17, 0.195]}
    scores = pl.concat(
        pl.DataFrame({"setting": names, "score": score}).with_columns(
            measure=pl.lit(measure), model=pl.lit("lda"), topics=10, runs=3, se=se
        )
        for measure, score in values.items()
    )
    gaps = np.subtract.outer(*[values["smooth_npmi"]] * 2)[A, B]
    pairs = pl.DataFrame({"a": names[A], "b": names[B], "difference": gaps}).with_columns(
        measure=pl.lit("smooth_npmi"),
        se=se,
        df=4.0,
        verdict=pl.Series(["not resolved", "better", *["not resolved"] * 4]),
        flaw=pl.lit(None, pl.String),
    )
    scores = with_leaders(scores, pairs)
    assert scores.filter("best")["setting"].to_list() == ["c", "a"]
    assert scores.filter("tied", measure="smooth_npmi")["setting"].to_list() == ["b", "d"]
    settings, reason = choose(scores, pairs, 0.02, 0.05)
    assert (settings.filter("recommended")["setting"].to_list(), reason) == ([expected], None)
    assert settings["p_margin"][0] == pytest.approx(4 * stats.t.sf(0.025 / se, 4))


@pytest.mark.parametrize(
    ("too_close", "expected"), [([], "d"), (["cd"], "c"), (["bd", "cd"], "b"), (["ab", "bc"], "d")]
)
def test_coherence_is_not_given_up_for_a_perplexity_that_may_be_noise(too_close, expected):
    names = np.array(list("abcd"))
    values = {"perplexity": [900.0, 800, 799, 798], "smooth_npmi": [0.2, 0.198, 0.196, 0.194]}
    scores = pl.concat(
        pl.DataFrame({"setting": names, "score": score}).with_columns(
            measure=pl.lit(measure), model=pl.lit("lda"), topics=10, runs=3, se=0.001
        )
        for measure, score in values.items()
    )
    is_close = (pl.col("a") + pl.col("b")).is_in(too_close)
    pairs = pl.concat(
        pl.DataFrame({"a": names[A], "b": names[B]}).with_columns(
            difference=np.subtract.outer(score, score)[A, B],
            measure=pl.lit(measure),
            se=0.001,
            df=4.0,
            verdict=pl.when(is_close).then(pl.lit("not resolved")).otherwise(pl.lit("worse")),
            flaw=pl.lit(None, pl.String),
        )
        for measure, score in values.items()
    )
    settings, _ = choose(with_leaders(scores, pairs), pairs, 0.02, 0.05)
    assert settings["within_margin"].all()
    assert settings.filter("recommended")["setting"].to_list() == [expected]
