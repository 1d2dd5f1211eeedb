import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive_coherence import Shares

from tealeaves.corpus.batch import Batch
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.matching import Matcher
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.corpus.windows import DOCUMENT, Pairs, Window, WindowCounts

TOKENIZER = choose_tokenizer("whitespace", tokenised=False)
WORDS = st.sampled_from("abcdefghijkl")
FEW_WORDS = st.sampled_from("abc")
TERMS = WORDS | st.lists(FEW_WORDS, min_size=2, max_size=4).map(" ".join)
SLIDING = st.builds(Window, st.integers(1, 12), st.booleans())


def tokens_of(documents):
    return TOKENIZER.tokens(Batch.of(map(" ".join, documents), "test"))


@settings(max_examples=400)
@given(
    documents=st.lists(st.lists(WORDS | FEW_WORDS, max_size=30), min_size=1, max_size=4),
    terms=st.lists(TERMS, min_size=2, max_size=14, unique=True),
    windows=st.lists(SLIDING, min_size=1, max_size=3, unique=True) | st.just([DOCUMENT]),
    share_wanted=st.sampled_from([0.3, 1.0]),
)
def test_counts_equal_visiting_every_window(documents, terms, windows, share_wanted):
    first, second = np.triu_indices(len(terms), 1)
    wanted = np.random.default_rng(0).random(len(first)) < share_wanted
    pairs = Pairs(TOKENIZER.spellings(terms), first[wanted], second[wanted])
    counts = WindowCounts(pairs, windows)
    counts.add(Matcher(TOKENIZER.spellings(terms)).hits(tokens_of(documents)))

    a = np.concatenate([first[wanted], np.arange(len(terms))])
    b = np.concatenate([second[wanted], np.arange(len(terms))])
    for column, window in enumerate(windows):
        naive = Shares(documents, terms, window.size, window.padded)
        assert counts.totals[:, column].sum() == naive.total
        assert counts.holding[:, pairs.rows(a, b), column].sum(0).tolist() == [
            naive.count(terms[x], terms[y]) for x, y in zip(a, b, strict=True)
        ]


def test_counts_pass_four_billion_exactly():
    spellings = TOKENIZER.spellings(["a", "b"])
    counts = WindowCounts(Pairs(spellings, np.array([0]), np.array([1])), [Window(2)], 1)
    hits = Matcher(spellings).hits(tokens_of([["a", "b", "a", "b"]]))
    counts.add(hits)
    for _ in range(32):
        counts.merge(counts)
    counts.add(hits)
    assert counts.holding.ravel().tolist() == [3 * 2**32 + 3] * 3


@given(st.lists(st.text("ab", min_size=1, max_size=20), min_size=1, max_size=30))
def test_words_that_share_a_hash_stay_apart(words):
    real = tokens_of([words])
    colliding = Tokens(real.text, real.spans, np.zeros_like(real.hashes), real.documents)
    lexicon = Lexicon()
    distinct = list(dict.fromkeys(words))
    assert lexicon.add(colliding).tolist() == [distinct.index(word) for word in words]
    assert lexicon.words() == distinct


@pytest.mark.parametrize("length", [1, 7, 8, 9, 15, 16, 17, 63, 64, 65, 300])
def test_a_word_is_not_found_in_a_longer_or_shorter_one(length):
    word = "w" * length
    near = [word + "w", word[:-1] + "x", word, "x" + word[1:], word[1:] or "y"]
    assert Lexicon.of([word]).find(tokens_of([near]))[0].tolist() == [2]


def test_documents_spread_evenly_over_blocks():
    blocks = tokens_of([["doc", str(number)] for number in range(20_000)]).blocks
    # Four standard deviations of a binomial count.
    assert np.abs(np.bincount(blocks) - 1000).max() < 4 * (1000 * 0.95) ** 0.5
