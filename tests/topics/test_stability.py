"""Topics matched across runs."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tealeaves


def scored(**models):
    runs = {name: [[list(topic) for topic in run] for run in own] for name, own in models.items()}
    return tealeaves.coherence(runs, measure="diversity")


def test_by_hand():
    result = scored(many=[["abcd", "efgh"], ["efgx", "abcd"], ["abyz", "pqrs"]], once=[["abcd"]])
    assert result.stability.columns == ["model", "run", "topic", "stability"]
    assert set(result.stability["model"]) == {"many"}
    assert result.stability["stability"].to_list() == [0.75, 0.375, 0.375, 0.75, 0.5, 0]
    many, once = result.models.select("stability", "stable_share").rows()
    assert (many, once) == (pytest.approx((2.75 / 6, 0.5)), (None, None))
    assert "Stability across runs" in result.to_text()


def test_a_repeated_topic_is_matched_once():
    result = scored(model=[["abcd", "abcd", "efgh"], ["abcd", "efgh"]])
    assert sorted(result.stability["stability"]) == [0, 1, 1, 1, 1]


RUN = st.lists(st.permutations("abcdefghij").map(lambda order: order[:4]), min_size=4, max_size=4)


@settings(max_examples=15)
@given(RUN, RUN)
def test_no_other_matching_shares_more_words(first, second):
    best = max(
        sum(len({*a} & {*b}) for a, b in zip(first, order, strict=True))
        for order in permutations(second)
    )
    assert scored(model=[first, second]).models["stability"].item() == pytest.approx(best / 16)


def test_fit_finds_the_planted_number_of_topics_the_most_stable(tmp_path):
    words = [[f"{theme}{letter}" for letter in "abcdefghijkl"] for theme in "wxyz"]
    texts = [" ".join(words[n % 4][: 10 + n % 3]) + f" page{n}" for n in range(120)]
    result = tealeaves.fit(texts, topics=[4, 12], runs=3, iterations=50, out=tmp_path)
    planted, too_many = result.settings["stability"]
    assert planted > 0.9
    assert too_many < planted - 0.1
    assert result.topics.filter(setting="lda-4")["stability"].mean() == pytest.approx(planted)
    assert "stability" in result.to_text()
    assert "stability" in result.figures
