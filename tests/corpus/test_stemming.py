"""Languages with no shortlist of words to stem give what stemming every token gives."""

import random
from itertools import product

import pytest
import Stemmer

import tealeaves
from tealeaves.corpus import forms

ROOTS = ["chant", "parl", "étoil", "march", "trouv", "pens", "port", "mont"]
ENDINGS = ["e", "es", "er", "ait", "aient", "é", "ées", "eur", "ement", "oir"]


@pytest.mark.parametrize("indexed", [False, True])
def test_scores_are_those_of_a_corpus_stemmed_by_hand(indexed, tmp_path, monkeypatch):
    monkeypatch.setenv("TEALEAVES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(forms, "_LEAST_KEPT", 10)
    stem = Stemmer.Stemmer("french").stemWords
    words = list(map("".join, product(ROOTS, ENDINGS)))
    topic = ["chanter", "étoiles", "parlait", "porte"]
    # Several batches each, so that later ones meet words that earlier ones ruled out.
    for seed in (0, 1):
        draw = random.Random(seed)
        lists = [draw.choices(words, k=12) for _ in range(25_000)]
        expected = tealeaves.coherence([stem(topic)], [" ".join(stem(own)) for own in lists])
        corpus = list(map(" ".join, lists))
        if indexed:
            corpus = tealeaves.index(corpus, tmp_path / f"index{seed}")
        for _ in range(2):
            found = tealeaves.coherence([topic], corpus, match="stem", language="fr")
            assert found.models["score"].to_list() == pytest.approx(list(expected.models["score"]))
    assert len(list(tmp_path.glob("cache/stems-*"))) == (2 if indexed else 0)
