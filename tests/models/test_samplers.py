from collections import Counter
from concurrent.futures import CancelledError

import naive_models
import numba
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import THEMES
from scipy import sparse, stats

import tealeaves
from tealeaves.models import saved, simd, tomotopy_fit
from tealeaves.models.documents import Documents
from tealeaves.models.plsi import fit_plsi
from tealeaves.models.urn import Urn, related_words


def numbered(lists):
    words = np.concatenate(lists).astype(np.int32)
    places = np.arange(len(lists))
    lengths = np.array(list(map(len, lists)))
    return Documents(pl.Series(range(words.max() + 1)).cast(str), words, lengths, *[places] * 3)


@numba.njit
def draws(rows, weights, count):
    scratch = np.empty_like(weights)
    evenly = (np.arange(count) + 0.5) / count
    return [simd.draw(rows, 1, weights, np.float32(u), scratch) for u in evenly]


@given(st.lists(st.integers(0, 20), min_size=1, max_size=70).filter(any))
@settings(max_examples=40)
def test_a_draw_is_in_proportion_to_its_weight(weights):
    factors = np.arange(1, len(weights) + 1)
    rows = simd.padded(np.array([0 * factors, factors]))
    drawn = np.bincount(draws(rows, simd.padded(np.array(weights)), 10_000), None, len(weights))
    assert drawn == pytest.approx(10_000 * factors * weights / (factors @ weights), abs=1.01)


@pytest.mark.parametrize(
    "matrix", [np.eye(3), np.array([[0.5, 0.3, 0], [0.1, 0.6, 0.2], [0.4, 0.1, 0.8]])]
)
def test_a_sweep_moves_as_the_papers_sampler_does(matrix):
    urn = Urn(numbered([[0, 1, 2], [1, 0]]), sparse.csr_array(matrix, dtype=np.float32), 2, seed=0)
    states, sweep = naive_models.urn_sweep([(0, 0), (1, 0), (0, 1), (1, 1), (0, 2)], matrix, 2)
    path = []
    for _ in range(30_000):
        path.append(states.index(tuple(urn.assigned.tolist())))
        urn.sweep()
    observed = np.zeros_like(sweep)
    np.add.at(observed, (path[:-1], path[1:]), 1)
    expected = observed.sum(1, keepdims=True) * sweep
    cells = expected > 5
    assert cells.sum() > 30
    assert (
        stats.chi2.sf(((observed - expected)[cells] ** 2 / expected[cells]).sum(), cells.sum())
        > 0.01
    )


@pytest.mark.parametrize("related", [0, 2, 1000])
def test_the_schema_is_the_papers(related):
    random = np.random.default_rng(1)
    chances = 1 / np.arange(1, 61) ** 1.2
    lists = [random.choice(60, 8, p=chances / chances.sum()).tolist() for _ in range(600)]
    expected = naive_models.schema(lists, 60, related)
    found = related_words(numbered(lists), related).toarray()
    assert 0 < (np.diag(expected) == 1).sum() < 60 or not related
    # Which of two equal entries is kept is free.
    assert np.sort(found, 0) == pytest.approx(np.sort(expected, 0), abs=1e-6)
    if related != 2:
        assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("model", ["plsi", "lda", "ctm", "polya-urn"])
def test_planted_topics_are_recovered(model, texts, tmp_path):
    """A fit can stall with two themes in one topic, so the run of best perplexity is judged."""
    result = tealeaves.fit(texts, model=model, topics=4, runs=2, iterations=400, out=tmp_path)
    fitted = saved.load(result.models.sort("perplexity")["path"][0])
    top = np.array(fitted.vocabulary)[np.argsort(-fitted.topic_words)[:, :8]]
    assert set(map(frozenset, top)) == set(map(frozenset, THEMES))
    found = [top[topic, 0][:3] for topic in fitted.document_topics.argmax(1)]
    themes = [Counter(word[:3] for word in texts[p].split()) for p in fitted.positions]
    assert (
        np.mean([own[t] == max(own.values()) for own, t in zip(themes, found, strict=True)]) > 0.95
    )


def test_the_urn_recovers_topics_of_rare_words(tmp_path):
    """Only words in under one document in twenty bring others along."""
    random = np.random.default_rng(0)
    themes = [[f"{theme}{n}" for n in range(100)] for theme in "abc"]
    corpus = [random.choice(themes[n % 3], 10).tolist() for n in range(900)]
    urn = saved.load(
        tealeaves.fit(corpus, model="polya-urn", topics=3, out=tmp_path).models["path"][0]
    )
    theme = np.array([word[0] for word in urn.vocabulary])
    mass = np.array([urn.topic_words[:, theme == letter].sum(1) for letter in "abc"])
    assert mass.max(1).min() > 0.99
    # Plain counts would give many words the very same weight.
    assert len(np.unique(urn.topic_words.max(0))) > 290


def test_the_urn_with_no_related_words_matches_tomotopys_lda(texts, tmp_path):
    result = tealeaves.fit(
        texts, model=["lda", "polya-urn"], topics=4, related=0, iterations=300, out=tmp_path
    )
    lda, urn = map(saved.load, result.models["path"])
    order = (lda.topic_words @ urn.topic_words.T).argmax(1)
    assert urn.topic_words[order] == pytest.approx(lda.topic_words, abs=0.005)
    assert np.abs(urn.document_topics[:, order] - lda.document_topics).mean() < 0.005
    assert urn.prior[:, order] == pytest.approx(lda.prior, rel=0.1)
    assert urn.prior == pytest.approx(0.1, abs=0.03)
    assert result.models["perplexity"][1] == pytest.approx(
        result.models["perplexity"][0], rel=0.005
    )


def test_plsi_ends_at_a_fixed_point_of_em():
    random = np.random.default_rng(0)
    lists = [random.integers(12, size=30).tolist() for _ in range(15)]
    fitted = fit_plsi(numbered(lists), 3, 2000, 0, lambda: None)
    counts = np.array([np.bincount(words, minlength=12) for words in lists])
    mixtures = (fitted.document_topics * 31 - 1 / 3) / 30
    expected = fitted.topic_words * (mixtures.T @ (counts / (mixtures @ fitted.topic_words)))
    assert fitted.topic_words == pytest.approx(expected / expected.sum(1)[:, None], abs=1e-4)


def test_a_child_process_gives_the_same_model_and_stops_when_told():
    documents = numbered(np.random.default_rng(0).integers(30, size=(50, 20)).tolist())
    job = tomotopy_fit.Job(False, documents.words, documents.starts, 3, 25, 7)
    ticks = []
    apart = tomotopy_fit.fit_apart(job, lambda: ticks.append(1))
    assert len(ticks) == 25
    np.testing.assert_equal(vars(apart), vars(tomotopy_fit.fit_here(job, lambda: None)))

    def stop():
        raise CancelledError

    endless = tomotopy_fit.Job(False, documents.words, documents.starts, 3, 10**9, 7)
    with pytest.raises(CancelledError):
        tomotopy_fit.fit_apart(endless, stop)
