"""Near-copies are found, and count as one piece of evidence however the corpus arrives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import THEMES, themed_corpus

from tealeaves import coherence, index
from tealeaves.corpus import copies, sources


def families(texts):
    """Each text starts in a family of its own."""
    words, own = np.concatenate(texts), np.arange(len(texts), dtype=np.uint64)
    return copies.families_in_memory(words, np.array(list(map(len, texts))), own, own).tolist()


def longest_in_common(first, second):
    row = [0] * (len(second) + 1)
    for word in first:
        above, row = row, [0]
        for place, other in enumerate(second):
            row.append(above[place] + 1 if word == other else max(above[place + 1], row[-1]))
    return row[-1]


def edited(texts, times):
    random = np.random.default_rng(0)
    changed = [list(text) for text in texts for _ in range(times)]
    for number, text in enumerate(changed):
        text[random.integers(len(text))] = f"slot{number}"
    return changed


def errors(corpus, **options):
    return coherence(THEMES, corpus, measure="smooth_npmi", **options).topics["se"].to_numpy()


@given(*[st.lists(st.integers(0, 3), min_size=4, max_size=14)] * 2)
def test_short_copies_share_a_run_and_two_thirds_of_their_words(first, second):
    runs = [set(zip(text, text[1:], text[2:], strict=False)) for text in (first, second)]
    shared = longest_in_common(first, second)
    near = bool(runs[0] & runs[1]) and shared >= max(4, 2 * max(len(first), len(second)) / 3)
    assert families([first, second]) == [0, 0 if near else 1]


def test_a_chain_of_like_texts_is_not_one_family():
    chain = [np.arange(start, start + 10) for start in range(0, 12, 3)]
    assert families(chain) == [0, 0, 2, 2]


def test_long_texts_are_compared_by_their_middles():
    text = np.arange(500)
    assert families([text, np.where(text % 10, text, 999), text[::-1]]) == [0, 0, 2]


@pytest.mark.parametrize("length", [7, 10, 25])
def test_a_changed_word_does_not_make_new_evidence(length):
    originals = themed_corpus(400, length=length)
    # Taken as independent, nine copies would give a third.
    ratio = errors(edited(originals, 9)).mean() / errors(edited(originals, 1)).mean()
    assert ratio == pytest.approx(1, abs=0.25)


def test_order_index_threads_and_generators_give_the_same_errors(tmp_path):
    corpus = edited(themed_corpus(300, length=10), 5)
    expected = errors(corpus)
    for other in (corpus[::-1], iter(corpus), index(corpus, tmp_path / "index")):
        np.testing.assert_allclose(errors(other, threads=2), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [(copies, "SAMPLED_TOKENS", 20_000), (sources, "RECORDED_BYTES", 0)],
)
def test_copies_that_cannot_be_gathered_widen_the_error(monkeypatch, module, limit, value):
    corpus = edited(themed_corpus(1500, length=10), 9)
    gathered = errors(corpus).mean()
    monkeypatch.setattr(module, limit, value)
    assert errors(iter(corpus)).mean() == pytest.approx(gathered, rel=0.25)


def test_the_sample_does_not_depend_on_who_read_what(monkeypatch):
    monkeypatch.setattr(copies, "SAMPLED_TOKENS", 300)
    random = np.random.default_rng(0)
    words, hashes = random.integers(99, size=(200, 5)), random.integers(2**64, size=200, dtype="u8")

    def sampled(shares):
        total = copies.Sample()
        for share in shares:
            documents = copies.Documents(5 * np.arange(1, len(share) + 1), hashes[share])
            sample = copies.Sample()
            sample.add(copies.Texts(documents, hashes[share], words[share].take))
            total.merge(sample)
        return total.originals().excerpts.hashes.tolist()

    # A quarter of 200 texts of five words is the most that fits.
    expected = sorted(hashes[hashes < 2**62].tolist())
    assert sampled([np.arange(200)]) == expected
    assert sampled(np.array_split(random.permutation(200), 7)) == expected
