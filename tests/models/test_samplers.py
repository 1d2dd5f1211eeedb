from collections import Counter

import naive_models
import numba
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import THEMES
from scipy import optimize, sparse, special, stats

import tealeaves
from tealeaves.models import saved, simd
from tealeaves.models.ctm import Correlated, fit_ctm
from tealeaves.models.documents import Documents
from tealeaves.models.gibbs import Urn, fit_gibbs
from tealeaves.models.plsi import fit_plsi
from tealeaves.models.related import related_words


def numbered(lists):
    words = np.concatenate(lists).astype(np.int32)
    places = np.arange(len(lists))
    lengths = np.array(list(map(len, lists)))
    return Documents(pl.Series(range(words.max() + 1)).cast(str), words, lengths, *[places] * 3)


@numba.njit
def draws(rows, added, weights, current, stay, count):
    scratch = np.empty_like(weights)
    evenly = ((np.arange(count) + 0.5) / count).astype(np.float32)
    return [simd.draw(rows, 1, added, weights, current, stay, u, scratch) for u in evenly]


@given(st.lists(st.integers(0, 20), min_size=1, max_size=70), st.integers(0), st.integers(1, 99))
@settings(max_examples=40)
def test_a_draw_is_in_proportion_to_its_weight(weights, current, stay):
    counts, current = np.arange(len(weights)), current % len(weights)
    arrays = np.array([0 * counts, counts]), np.full(len(weights), 0.5), np.array(weights)
    drawn = np.array(draws(*map(simd.padded, arrays), current, np.float32(stay), 10_000))
    assert current not in drawn
    expected = (counts + 0.5) * weights
    expected[current] = stay
    times = np.bincount(np.where(drawn < 0, current, drawn), None, len(weights))
    assert times == pytest.approx(10_000 * expected / expected.sum(), abs=1.01)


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


@pytest.mark.parametrize("length", [20, 50, 200])
def test_the_urn_favours_none_of_many_equally_related_words(length):
    """The longer the documents, the nearer a theme's words are to an exact tie."""
    random = np.random.default_rng(0)
    lists = [(n % 25 * 20 + random.integers(20, size=length)).tolist() for n in range(1000)]
    # A topic that holds one theme, with each of its words drawn equally often.
    weights = related_words(numbered(lists), 10) @ np.full(500, 1 / 20)
    assert np.exp(-np.log(weights).mean()) == pytest.approx(20, rel=0.1)


def test_lda_is_the_urn_with_no_related_words_and_finds_the_planted_prior(texts, tmp_path):
    result = tealeaves.fit(texts, model=["lda", "polya-urn"], topics=4, related=0, out=tmp_path)
    lda, urn = map(saved.load, result.models["path"])
    order = (lda.topic_words @ urn.topic_words.T).argmax(1)
    assert urn.topic_words[order] == pytest.approx(lda.topic_words, abs=0.005)
    assert np.abs(urn.document_topics[:, order] - lda.document_topics).mean() < 0.005
    assert lda.prior == pytest.approx(0.1, abs=0.03)


def test_the_learned_prior_is_the_likeliest(texts):
    words = sorted(set(" ".join(texts).split()))
    lists = [list(map(words.index, text.split()[: 5 + n % 35])) for n, text in enumerate(texts)]
    urn = Urn(numbered(lists), sparse.eye_array(32, dtype=np.float32, format="csr"), 3, seed=0)
    for _ in range(20):
        urn.sweep()
    for _ in range(30):
        urn.learn_prior()
    counts = urn.counts[1].astype(float)
    best = optimize.minimize(lambda x: -naive_models.dirichlet_evidence(counts, np.exp(x)), [0] * 3)
    assert urn.alpha == pytest.approx(np.exp(best.x), rel=1e-3)


def correlated(random, documents, length, mean, covariance):
    """Each topic has six words of its own."""
    mixtures = special.softmax(random.multivariate_normal(mean, covariance, documents), axis=1)
    return [random.choice(6 * len(mean), length, p=own.repeat(6) / 6).tolist() for own in mixtures]


def test_ctm_raises_the_papers_bound_to_a_fixed_point():
    lists = correlated(np.random.default_rng(0), 20, 30, [1, 0, 0], 4 * np.eye(3))
    documents = numbered(lists)
    model = Correlated(documents, fit_gibbs(documents, 3, 30, 0, lambda: None))

    def bounds():
        weights = model.weights()
        fitted = weights.topic_words.astype(float), weights.prior[0], weights.prior[1:]
        posteriors = zip(lists, model.logits, model.variances, strict=True)
        return fitted, [naive_models.ctm_bound(own, *fitted, *rest) for own, *rest in posteriors]

    path = []
    for _ in range(20):
        model.step()
        (topics, _, covariance), parts = bounds()
        spread = np.linalg.slogdet(covariance)[1] + np.linalg.inv(covariance).trace()
        log_prior = 0.01 * np.log(topics).sum() - 3 * spread / 2
        path.append(sum(bound for bound, _ in parts) + log_prior)
    assert (np.diff(path) > 0).all()
    for _ in range(1000):
        model.step()
    (topics, mean, covariance), parts = bounds()
    best = [naive_models.ctm_posterior(words, topics, mean, covariance) for words in lists]
    logits, variances = map(np.array, zip(*best, strict=True))
    assert model.logits == pytest.approx(logits, abs=0.01)
    assert model.variances == pytest.approx(variances, rel=0.01)
    assert mean == pytest.approx(logits.mean(0), abs=0.01)
    spread = np.cov(logits.T, bias=True) + np.diag(variances.mean(0))
    assert covariance == pytest.approx((20 * spread + 3 * np.eye(3)) / 23, abs=0.02)
    counts = np.full(topics.T.shape, 0.01)
    np.add.at(counts, documents.words, np.vstack([chances for _, chances in parts]))
    assert topics == pytest.approx((counts / counts.sum(0)).T, abs=1e-4)


def test_ctm_finds_planted_correlations():
    """Only differences of logits can be known, so both covariances are centred.

    A mean field finds too little variance, so only correlations are compared.
    """
    planted = 3 * np.array([[1, 0.7, 0, 0], [0.7, 1, 0, 0], [0, 0, 1, -0.5], [0, 0, -0.5, 1]])
    lists = correlated(np.random.default_rng(0), 600, 100, np.zeros(4), planted)
    fitted = fit_ctm(numbered(lists), 4, 500, 0, lambda: None)
    mass = fitted.topic_words.reshape(4, 4, 6).sum(2)
    assert mass.max(0).min() > 0.95
    order, centre = mass.argmax(0), np.eye(4) - 1 / 4

    def correlations(covariance):
        centred = centre @ covariance @ centre
        return centred / np.sqrt(np.outer(np.diag(centred), np.diag(centred)))

    found = fitted.prior[1:][np.ix_(order, order)]
    assert correlations(found) == pytest.approx(correlations(planted), abs=0.1)


def test_plsi_ends_at_a_fixed_point_of_em():
    random = np.random.default_rng(0)
    lists = [random.integers(12, size=30).tolist() for _ in range(15)]
    fitted = fit_plsi(numbered(lists), 3, 2000, 0, lambda: None)
    counts = np.array([np.bincount(words, minlength=12) for words in lists])
    mixtures = (fitted.document_topics * 31 - 1 / 3) / 30
    expected = fitted.topic_words * (mixtures.T @ (counts / (mixtures @ fitted.topic_words)))
    assert fitted.topic_words == pytest.approx(expected / expected.sum(1)[:, None], abs=1e-4)


@pytest.mark.parametrize("fitter", [fit_plsi, fit_gibbs, fit_ctm])
@pytest.mark.parametrize("iterations", [1, 2, 23])
def test_every_pass_ticks_and_any_number_of_them_gives_a_model(fitter, iterations):
    """A tick is where Ctrl-C stops a fit."""
    ticks, lists = [], [[0], [1, 2] * 5000, [3, 3, 4], [0, 1]]
    fitted = fitter(numbered(lists), 9, iterations, 0, lambda: ticks.append(1))
    assert len(ticks) == iterations
    for weights in (fitted.topic_words, fitted.document_topics):
        assert weights.min() > 0
        assert weights.sum(1) == pytest.approx(1)
    assert np.isfinite(fitted.prior).all()
