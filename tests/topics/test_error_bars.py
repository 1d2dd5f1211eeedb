import numpy as np
import polars as pl
import pytest
from planted import THEMES, mixed_topics, themed_corpus

from tealeaves import coherence
from tealeaves.corpus.batch import Batch
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.stats.power import runs_to_settle

MODELS = {"a": mixed_topics(0, 1), "b": mixed_topics(1, 3)}


def test_errors_equal_rescoring_without_each_block():
    corpus, names = themed_corpus(150), ["smooth_npmi", "c_v", "tws_pmi_dice", "rss_npmi_cosine"]
    tokenizer = choose_tokenizer("whitespace", tokenised=False)
    blocks = tokenizer.tokens(Batch.of(map(" ".join, corpus), "")).blocks
    without = [
        coherence(MODELS, [d for d, b in zip(corpus, blocks, strict=True) if b != k], measure=names)
        for k in range(20)
    ]
    whole = coherence(MODELS, corpus, measure=names)
    for table, value in {"topics": "score", "models": "score", "pairs": "difference"}.items():
        values = np.array([result.tables[table][value] for result in without])
        np.testing.assert_allclose(
            whole.tables[table]["se"], np.sqrt(19 * values.var(0)), rtol=1e-7
        )


def test_stated_errors_match_the_spread_over_fresh_corpora():
    corpus = themed_corpus(200 * 80, length=20)
    results = [coherence(MODELS, corpus[at::80], measure="smooth_npmi") for at in range(80)]
    difference, se = np.array([r.pairs.select("difference", "se").row(0) for r in results]).T
    assert np.sqrt(np.mean(se**2)) / difference.std(ddof=1) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("corpus", [themed_corpus(99), themed_corpus(3) * 100])
def test_a_small_corpus_gets_a_note_and_no_error(corpus):
    result = coherence(MODELS, corpus)
    for table in (result.topics, result.models, result.pairs):
        assert table["se"].is_null().all()
    assert result.pairs["p"].is_null().all()
    assert "No error bars" in str(result)


def test_one_run_each_is_a_verdict_on_topic_lists():
    result = coherence(MODELS, themed_corpus(300), measure="smooth_npmi")
    assert result.pairs.select("about", "se_run").row(0) == ("topic lists", None)
    assert str(result).startswith("a is clearly better than b by smooth_npmi")


def test_runs_add_their_spread_and_make_it_a_verdict_on_methods(write):
    def runs(name, strangers):
        lists = (mixed_topics(seed, count) for seed, count in enumerate(strangers))
        texts = ("\n".join(map(" ".join, topics)) for topics in lists)
        return [f"{name}={write(f'{name}{run}.txt', text)}" for run, text in enumerate(texts)]

    corpus = themed_corpus(3000)
    result = coherence(runs("a", [0, 1, 3]) + runs("b", [1, 2, 4]), corpus, measure="smooth_npmi")
    means = result.topics.group_by("model", "run").agg(pl.col("score").mean())
    by_hand = np.sqrt(sum(means.filter(model=name)["score"].var() / 3 for name in "ab"))
    pair = result.pairs.row(0, named=True)
    assert pair["se_run"] == pytest.approx(by_hand, rel=0.02)
    assert pair["se"] == pytest.approx(np.hypot(pair["se_run"], pair["se_corpus"]))
    assert (pair["about"], pair["p"] > 0.05, pair["runs_to_settle"] > 3) == ("methods", True, True)
    assert "Most of the noise comes from the seed" in " ".join(str(result).split())


def test_runs_to_settle_follows_cohens_table():
    # Groups of 17, 26 and 64 give 80% power at 1, 0.8 and 0.5 standard deviations.
    found = runs_to_settle(
        np.array([1, 0.8, 0.5, 1]), np.array([0, 0, 0, 0.5]), np.full(4, 2.0), 0.05
    )
    np.testing.assert_equal(found, [17, 26, 70, np.nan])


def test_identical_lists_do_not_differ():
    pair = coherence({"a": THEMES, "b": THEMES}, themed_corpus(200), measure="npmi").pairs
    assert pair.select("difference", "p").row(0) == (0, 1)


def test_made_up_words_win_no_comparison():
    # In a corpus this sparse, real pairs that never meet score below the 0 of absent words.
    models = {"junk": [["zz", "yy", "ww"]], "real": [[f"x{n}" for n in range(10)]]}
    result = coherence(models, themed_corpus(200, length=8), measure="npmi")
    junk, real = result.models.select("score", "se", "scored_share", "missing_share").rows()
    assert junk == (None, None, 0, 1)
    assert real[0] < 0
    assert result.pairs.select("difference", "p").row(0) == (None, None)
    assert str(result).startswith("real: npmi is -")


def test_a_lead_that_rests_on_absent_words_says_so():
    real = [f"x{n}" for n in range(10)]
    models = {"real": [real], "holes": [real[:3] + [f"zz{n}" for n in range(7)]]}
    text = str(coherence(models, themed_corpus(200, length=8), measure="npmi"))
    assert "70% of holes's words are not in" in " ".join(text.split("\n\n")[0].split())


def test_equal_scores_are_not_a_lead():
    result = coherence({"a": THEMES, "b": THEMES[:2]}, measure="diversity")
    assert str(result).startswith("a and b have the same diversity")
