"""Each formula against hand-worked values, a naive twin, and other implementations."""

import json
import math
import re
from collections import Counter
from statistics import median

import naive_coherence as naive
import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from planted import THEMES, mixed_topics, themed_corpus

from tealeaves import coherence
from tealeaves.io.streams import read_text

CONTEXT_MEASURES = [
    f"{space}_{weighting}_{similarity}"
    for space in ("tws", "rss")
    for weighting in ("pmi", "npmi")
    for similarity in ("cosine", "dice", "jaccard", "centroid")
]
WORDS = st.sampled_from("abcdefgh")
CORPORA = st.lists(st.lists(WORDS, min_size=1, max_size=25), min_size=1, max_size=5)
TOPICS = st.lists(
    WORDS | st.sampled_from(["z", "a b", "b a b"]), min_size=2, max_size=5, unique=True
)
SIX = "a b|a x|b x|a b|x x|x y"


def model_scores(topic, corpus, measures, **options):
    documents = corpus.split("|") if isinstance(corpus, str) else corpus
    return coherence([topic], documents, measure=measures, **options).models["score"].to_list()


@pytest.mark.parametrize(
    ("corpus", "window", "measure", "expected"),
    [
        ("a a b x x", 2, "npmi", 0),
        ("a b a b x x x", 3, "npmi", 0.436829),
        ("x x a b x x", 2, "npmi", 0.138647),
        ("a b|a b", 10, "npmi", 1),
        ("a b|a b", 10, "smooth_npmi", 1),
        # Six windows: a in three, b in three, both in two.
        (SIX, 10, "npmi", 0.261860),
        (SIX, 10, "uci", 0.287682),
        (SIX, 10, "c_v", 0.863166),
        (SIX, 10, "smooth_npmi", math.log(2.5 / 2) / -math.log(2.5 / 6.5)),
        # Windows abx, bxx, xxx. Seven pairs of tokens meet, in nine windows in all: m = 11 / 14.
        ("a b x x x", 3, "smooth_npmi", math.log(75 / 61) / -math.log(25 / 53)),
        (SIX, None, "umass", math.log(2 / 3)),
        (SIX, None, "mimno", math.log(3 / 3)),
        (SIX, None, "c_p", (2 / 3 - 1 / 3) / (2 / 3 + 1 / 3)),
        ("a b|a|a|x", None, "umass", math.log(1 / 3)),
        ("a b|a|a|x", None, "mimno", math.log(2 / 3)),
        # Padded windows: a, ab, bx, xx, x.
        ("a b x x", 2, "lau_pmi", math.log10(5 / 4)),
        ("a b x x", 2, "lau_npmi", math.log10(5 / 4) / math.log10(5)),
        ("a b x x", 2, "lau_lcp", math.log10(1 / 2)),
        ("a x b x", 2, "lau_pmi", 0),
        ("a x b x", 2, "lau_lcp", math.log10(2 / 5)),
    ],
)
def test_hand_worked(corpus, window, measure, expected):
    assert model_scores(["a", "b"], corpus, measure, window=window) == pytest.approx(
        [expected], abs=1e-6
    )


@pytest.mark.parametrize("name", CONTEXT_MEASURES)
def test_hand_worked_context_vectors(name):
    # a and b each meet c alone, and all three weights are equal, to w. Over (a, b, c) the vectors
    # are (0, 0, w), (0, 0, w) and (w, w, 0), and their sum is (w, w, 2w).
    corpus = "a c|b c|" + " ".join(["x"] * 96)
    expected = (2 * 2 / 6**0.5 + 2 / 12**0.5) / 3 if name.endswith("centroid") else 1 / 3
    assert model_scores(["a", "b", "c"], corpus, name) == pytest.approx([expected])


@settings(max_examples=120)
@given(CORPORA, TOPICS, st.none() | st.integers(2, 8), st.sampled_from(["mean", "median"]))
def test_window_measures_equal_their_twins(documents, topic, window, aggregate):
    combine = median if aggregate == "median" else None
    expected = [naive.window_score(m, topic, documents, window, combine) for m in naive.WINDOWS]
    # Opposite vectors can sum to nothing, and then c_v's direction is rounding error.
    assume(abs(expected[4]) > 1e-4 or expected[4] == 0)
    found = model_scores(topic, documents, list(naive.WINDOWS), window=window, aggregate=aggregate)
    # With under two words in a window there is no score.
    known = [naive.known(name, topic, documents, window) > 1 for name in naive.WINDOWS]
    assert found == pytest.approx(np.where(known, expected, None).tolist(), abs=1e-6)


@settings(max_examples=25)
@given(CORPORA, TOPICS, st.sampled_from([1, 2, 3]), st.sampled_from([1, 3, 10]))
def test_context_measures_equal_their_twins(documents, topic, gamma, delta):
    documents = [*documents, ["filler"] * 200]
    expected = [naive.context_score(m, topic, documents, gamma, delta) for m in CONTEXT_MEASURES]
    found = model_scores(topic, documents, CONTEXT_MEASURES, gamma=gamma, delta=delta)
    if naive.known("umass", topic, documents) < 2:
        expected = [None] * len(expected)
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["rss_pmi_jaccard", "rss_npmi_cosine"])
def test_the_reduced_space_keeps_only_the_strongest_features(name):
    corpus = themed_corpus(60)
    found = [model_scores(THEMES[0][:3], corpus, name, delta=delta)[0] for delta in (3, 0.01)]
    assert found[0] == pytest.approx(naive.context_score(name, THEMES[0][:3], corpus))
    assert found[0] != pytest.approx(found[1])


def test_agrees_with_topica_and_gensim():
    topica = pytest.importorskip("topica")
    gensim = pytest.importorskip("gensim")
    corpus, topics = themed_corpus(150, length=130), mixed_topics(0, 3)
    scores = coherence(topics, corpus, measure=["npmi", "uci", "c_v", "umass"]).topics
    for ours, theirs in {"npmi": "c_npmi", "uci": "c_uci", "c_v": "c_v"}.items():
        expected = topica.coherence(topics, corpus, coherence_type=theirs, n=8)
        np.testing.assert_allclose(scores.filter(measure=ours)["score"], expected, atol=1e-9)
    peer = gensim.models.CoherenceModel(
        topics=topics,
        texts=corpus,
        dictionary=gensim.corpora.Dictionary(corpus),
        coherence="u_mass",
    )
    expected = peer.get_coherence_per_topic()
    np.testing.assert_allclose(scores.filter(measure="umass")["score"], expected, atol=1e-9)


def test_agrees_with_topica_on_wikipedia(data):
    topica = pytest.importorskip("topica")
    lines = read_text(data / "topics/wikipedia/part-0.jsonl.zst").split("\n")[:300]
    texts = [json.loads(line)["text"] for line in lines]
    corpus = [re.findall(r"[a-z0-9]+", text.lower()) for text in texts]
    seen = {word for document in corpus for word in document}
    listed = map(str.split, read_text(data / "topics/benchmark-topics.txt").splitlines())
    # topica has another rule for absent words.
    topics = [words for words in listed if seen.issuperset(words)]
    assert len(topics) > 50
    scores = coherence(topics, corpus).topics
    for ours, theirs in {"npmi": "c_npmi", "uci": "c_uci", "c_v": "c_v"}.items():
        expected = topica.coherence(topics, corpus, coherence_type=theirs)
        # topica's NPMI adds epsilon only to unseen pairs, a gap of up to epsilon times the windows.
        gap = 1e-9 if ours == "uci" else 1e-12 * sum(map(len, corpus))
        np.testing.assert_allclose(scores.filter(measure=ours)["score"], expected, atol=gap)


@pytest.mark.parametrize("name", ["tweets", "search-snippets", "stackoverflow"])
def test_on_short_texts_true_topics_beat_two_glued_together(data, name):
    path = data / f"topics/corpora/{name}.parquet"
    texts = pl.read_parquet(path).group_by("label").agg("text").sort("label")["text"].to_list()

    def commonest(documents):
        return [word for word, _ in Counter(" ".join(documents).split()).most_common(10)]

    glued = [commonest(a + b) for a, b in zip(texts[::2], texts[1::2], strict=False)]
    models = {"true": list(map(commonest, texts)), "glued": glued}
    assert coherence(models, path, measure="smooth_npmi").pairs["verdict"].item() == "better"
