"""Counting that does not flatter: phrases, near-copies, and a model's own tokens."""

import numpy as np
import pytest
from planted import THEMES, themed_corpus

from tealeaves import coherence, fit, index, perplexity

STEMS = ["ba", "be", "bi", "bo", "bu", "by", "da", "de", "di", "do", "du", "dy"]


def scores(topics, corpus, **options):
    return coherence(topics, corpus, measure="npmi", **options).topics["score"].to_list()


@pytest.mark.parametrize("phrase", ["a b", "b a", "a b a"])
def test_a_word_does_not_meet_itself_in_a_phrase(phrase):
    result = coherence([["b", phrase]], [phrase, "x"], measure="npmi")
    assert result.topics["unseen_pairs"].item() == 1


def test_a_word_meets_a_phrase_that_stands_beside_it():
    # Of four windows, a is in two, "a b" in two, and they are apart in one.
    assert scores([["a", "a b"]], ["a b a", "a b", "x", "y"]) == pytest.approx([0], abs=1e-9)


def test_phrases_made_of_independent_words_gain_nothing():
    corpus = np.random.default_rng(0).choice([f"w{n}" for n in range(60)], (2000, 60)).tolist()
    words = [[f"w{n + step}" for step in range(6)] for n in range(0, 60, 6)]
    phrases = [[a, b, f"{a} {b}", c, d, f"{c} {d}"] for a, b, c, d, *_ in words]
    result = coherence({"phrases": phrases, "words": words}, corpus)
    assert "better" not in result.pairs["verdict"]
    assert result.models.filter(measure="smooth_npmi")["score"].abs().max() < 0.02


@pytest.mark.parametrize("length", [8, 40])
def test_copies_with_an_id_leave_the_error_as_it_was(length):
    originals = themed_corpus(200, length=length)
    copies = [[*text, f"id{n}x{copy}"] for n, text in enumerate(originals) for copy in range(5)]
    once, five_times = (
        coherence(THEMES, corpus, measure="umass").models["se"].item()
        for corpus in (copies[::5], copies)
    )
    assert five_times == pytest.approx(once, rel=1e-6)


def test_edited_copies_leave_the_error_near_what_it_was(tmp_path):
    random, originals = np.random.default_rng(0), themed_corpus(200, length=100)
    copies = [list(text) for text in originals for _ in range(9)]
    for text in copies:
        text.insert(random.integers(100), "edit")
    once, as_text, as_index = (
        coherence(THEMES, corpus, measure="umass").topics["se"].mean()
        for corpus in (originals, copies, index(copies, tmp_path / "index"))
    )
    # Taken as independent, the copies would give a third.
    assert as_index == as_text == pytest.approx(once, rel=0.25)


def test_near_copies_do_not_narrow_perplexity():
    originals = themed_corpus(60)
    words = sorted({word for text in originals for word in text})
    model = np.random.default_rng(0).dirichlet(np.ones(len(words)), 3), words
    copies = [[*text, f"id{n}x{copy}"] for n, text in enumerate(originals) for copy in range(5)]
    once, five_times = (perplexity({"m": model}, c).models["se"][0] for c in (originals, copies))
    assert five_times == pytest.approx(once)


def clip(text):
    """A stemmer that, like Porter's, cuts its own stems again."""
    return [word[:-1] for word in text.split()]


@pytest.fixture(scope="module")
def texts():
    random = np.random.default_rng(0)
    themes = np.char.add(STEMS, "s").reshape(3, 4)
    return [" ".join(random.choice(themes[n % 3], 9)) for n in range(120)]


def test_a_fit_finds_its_own_stems(texts, tmp_path):
    options = {"model": "plsi", "topics": 3, "top": 4, "stop_words": None}
    stemmed = fit(texts, tokenizer=clip, out=tmp_path / "a", **options)
    given = fit(list(map(clip, texts)), out=tmp_path / "b", **options)
    assert "absent-words" not in [note.code for note in stemmed.notes]
    assert stemmed.topics.equals(given.topics)


@pytest.mark.parametrize("as_given", [list, iter])
def test_stems_and_whole_words_are_each_stemmed_once(texts, as_given):
    stems = [STEMS[:4], STEMS[2:6]]
    expected = scores(stems, list(map(clip, texts)))
    models = {"stems": stems, "words": np.char.add(stems, "s").tolist()}
    assert scores(models, as_given(texts), tokenizer=clip) == expected * 2


@pytest.fixture(scope="module")
def banks():
    text = pytest.importorskip("sklearn.feature_extraction.text")
    texts = ["The Bank of England cut a rate", "Bank of England rate", "A cat", "The cat's system"]
    vectorizer = text.CountVectorizer(stop_words="english", ngram_range=(1, 2)).fit(texts)
    weights = np.isin(vectorizer.get_feature_names_out(), ["bank england", "rate"])[None] * 1.0
    return texts, weights, vectorizer


def test_a_vectorizer_brings_its_analyzer(banks):
    texts, weights, vectorizer = banks
    result = coherence((weights, vectorizer), texts, measure="npmi")
    assert result.topics["score"].item() == pytest.approx(1)
    assert result.tokens == 9
    assert "tokenizer:vectorizer(" in result.models["signature"].item()
    assert scores(weights, texts, vocabulary=vectorizer) == pytest.approx([1])


def test_its_stop_words_spare_another_models_words(banks, tmp_path):
    texts, weights, vectorizer = banks
    # scikit-learn has "system" for a stop word.
    models = {"own": (weights, vectorizer), "other": [["cat", "system"]]}
    for corpus in (texts, index(texts, tmp_path / "index")):
        assert scores(models, corpus) == pytest.approx([1, 0.5])


@pytest.mark.parametrize("analyzer", [list, lambda tokens: tokens, lambda row: row.copy()])
def test_an_analyzer_of_token_lists_is_not_given_text(analyzer):
    text = pytest.importorskip("sklearn.feature_extraction.text")
    vectorizer = text.CountVectorizer(analyzer=analyzer).fit([["cat", "dog"]])
    assert scores((np.ones((1, 2)), vectorizer), ["cat dog", "sun"]) == pytest.approx([1])
