"""Footers, retweets and wire copies make topics that outscore real themes."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import THEMES, mixed_topics, themed_corpus

import tealeaves
from tealeaves.corpus.tokens import Documents, Tokens
from tealeaves.topics.repeated_text import _said_before

STOCK = ["mauve", "ferry", "walnut", "harbour", "violin", "glacier", "saddle", "lantern"]
HONEST = mixed_topics(0, 2)
MODELS = {"stock": [*HONEST[:3], STOCK], "honest": HONEST}


def with_footer():
    return [[*text, *STOCK] if n % 7 == 0 else text for n, text in enumerate(themed_corpus(400))]


def with_retweets():
    return themed_corpus(400) + [["rt", f"user{n}", *STOCK, f"link{n}"] for n in range(40)]


def with_wire_copies():
    story = [word for own in STOCK for word in (own, f"of{own}", f"in{own}")]
    return themed_corpus(400) + [[f"paper{n}", *story] for n in range(40)]


@pytest.mark.parametrize("corpus", [with_footer, with_retweets, with_wire_copies])
@pytest.mark.parametrize("form", [list, iter])
def test_a_lead_from_repeated_text_is_not_called_better(corpus, form):
    result = tealeaves.coherence(MODELS, form(corpus()), measure=["smooth_npmi", "npmi"])
    assert (result.pairs["difference"] > 0).all()
    assert set(result.pairs.select("verdict", "flaw").rows()) == {
        ("not comparable", "repeated text")
    }
    assert result.diagnosis.filter(kind="boilerplate")["words"].to_list() == [STOCK]
    assert "repeated-text" in [note.code for note in result.notes]


def test_an_index_gives_the_same_verdict(tmp_path):
    index = tealeaves.index(with_footer(), tmp_path / "index")
    assert set(tealeaves.coherence(MODELS, index).pairs["flaw"]) == {"repeated text"}


def test_a_tight_theme_in_texts_that_differ_is_a_real_lead():
    random = np.random.default_rng(0)
    corpus = themed_corpus(400)
    corpus += [random.permutation([*text[:20], *STOCK]).tolist() for text in themed_corpus(60, 1)]
    result = tealeaves.coherence(MODELS, corpus, measure="smooth_npmi")
    assert result.pairs["verdict"].item() == "better"
    assert result.diagnosis["kind"][3] == "coherent"


@pytest.mark.parametrize("copies", [1, 4])
def test_a_real_lead_stands_where_both_models_have_the_footer(copies):
    models = {"good": [*THEMES, STOCK], "poor": [*mixed_topics(0, 4), STOCK]}
    result = tealeaves.coherence(models, with_footer() * copies, measure="smooth_npmi")
    assert result.pairs["verdict"].item() == "better"
    assert result.diagnosis.filter(kind="boilerplate")["words"].to_list() == [STOCK, STOCK]


def test_a_lead_from_a_topic_of_numbers_is_not_called_better():
    random, numbers = np.random.default_rng(0), list(map(str, range(10, 18)))
    tables = [random.permutation([*text[:20], *numbers]).tolist() for text in themed_corpus(60, 1)]
    models = {"numbers": [*HONEST[:3], numbers], "honest": HONEST}
    result = tealeaves.coherence(models, themed_corpus(400) + tables, measure="smooth_npmi")
    assert result.pairs.select("verdict", "flaw").row(0) == ("not comparable", "boilerplate")


def as_tokens(documents):
    hashes = np.array([hash((word, 1)) % 2**64 for text in documents for word in text], np.uint64)
    ends = np.cumsum(list(map(len, documents)))
    return Tokens(None, None, hashes, Documents(ends, ends))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([1, 1, 1, 2]), max_size=14), min_size=2, max_size=12))
def test_repeated_passages_are_those_of_a_plain_search(documents):
    holders = defaultdict(set)
    runs = [
        (n, at, tuple(text[at : at + 5]))
        for n, text in enumerate(documents)
        for at in range(len(text) - 4)
    ]
    for n, _, run in runs:
        holders[run].add(n)
    expected = [[False] * len(text) for text in documents]
    for n, at, run in runs:
        if len(holders[run]) >= 3 and n > min(holders[run]):
            expected[n][at : at + 5] = [True] * 5
    found = _said_before([as_tokens(documents[:1]), as_tokens(documents[1:])])
    assert np.concatenate(found).tolist() == [flag for text in expected for flag in text]
