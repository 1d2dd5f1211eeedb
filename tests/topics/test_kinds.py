"""The kinds of topic."""

from itertools import compress, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.built_topics import built_topics, kinds_found
from tealeaves import coherence
from tealeaves.topics.diagnosis import LIMITS
from tealeaves.topics.filler import is_boilerplate
from training import kinds as training
from training.labelled import counted

SEA, LAW, ART = ([f"{theme}{letter}" for letter in "abcdefghij"] for theme in ("sea", "law", "art"))
OTHERS = [[f"other{number}"] for number in range(1000)]


def kinds(topics, corpus):
    return coherence(topics, corpus, measure="diversity").diagnosis["kind"].to_list()


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("0 1 2 3 4 5 x 6 8 7", "boilerplate"),
        ("regards thanks john phone fax sent subject houston smith enron", "boilerplate"),
        ("nbsp div href font table span style width img color", "boilerplate"),
        ("right good say know people like ask want tell get", "generic"),
        ("the of and in a to s was war is", "generic"),
        ("apollo 11 moon crew lunar 1969 nasa launch orbit module", "coherent"),
        ("猫 犬 馬 牛 羊 豚 鶏 猿 熊 鹿", "coherent"),
    ],
)
def test_words_that_always_meet_are_judged_by_what_they_are(words, kind):
    assert kinds([words.split()], [words.split()] * 30 + OTHERS) == [kind]


@pytest.mark.parametrize("word", ["1,000", "3.5%", "19th", "１２", "ж", "<br>", "a@b.org", "--"])
def test_boilerplate(word):
    assert is_boilerplate(word)


@pytest.mark.parametrize("word", ["c++", "mp3", "covid_19", "u.s.", "new york", "水", "물", "3d"])
def test_not_boilerplate(word):
    assert not is_boilerplate(word)


def test_words_that_are_everywhere_are_generic_in_any_language():
    german = ["der", "die", "und", "das", "von", "mit"]
    every_mixture = [list(compress(german, held)) for held in product([0, 1], repeat=6)]
    assert kinds([german], every_mixture) == ["generic"]


def test_two_themes_in_one_topic_are_not_generic_though_each_fills_a_third_of_the_corpus():
    assert kinds([SEA[:5] + LAW[:5]], [SEA, LAW, ART] * 100) == ["intruded"]


def test_one_stray_is_forgiven_unless_it_shuns_the_rest():
    # "rare" meets the sea as often as chance would have it.
    corpus = [SEA, LAW] * 100 + [["rare"]] * 11 + [[*SEA, "rare"]] + OTHERS
    assert kinds([[*SEA[:9], "rare"]], corpus) == ["coherent"]
    assert kinds([[*SEA[:9], LAW[0]]], corpus) == ["intruded"]


def test_general_words_beside_technical_ones_are_no_fault():
    random = np.random.default_rng(0)
    texts = [random.permutation(words).tolist() for words in [SEA] * 10 + [SEA[:5]] * 400]
    corpus = texts + OTHERS * 5
    assert kinds([SEA], corpus) == ["coherent"]


def test_a_topic_of_mostly_absent_words_is_not_called_coherent():
    assert kinds([SEA[:4] + LAW[:6]], [SEA] * 30 + OTHERS) == [None]


def test_a_duplicate_names_its_twin_in_the_same_model():
    models = {
        "a": {"sea": SEA, "law": LAW, "again": SEA[:7] + ART[:3], "near": LAW[:6] + ART[:4]},
        "b": {"sea": SEA},
    }
    found = coherence(models, measure="diversity").diagnosis
    assert found.drop_nulls("twin").select("model", "topic", "kind", "twin").rows() == [
        ("a", "again", "duplicate", "sea")
    ]


@given(st.lists(st.lists(st.sampled_from([*SEA, *LAW[:3]]), min_size=2, unique=True), min_size=1))
def test_twins_are_those_that_comparing_every_pair_finds(topics):
    sets, originals, expected = [set(words[:10]) for words in topics], [], []
    for number, own in enumerate(sets):
        shares = [len(own & sets[at]) / max(len(own), len(sets[at])) for at in originals]
        if shares and max(shares) >= 0.7:
            expected.append(str(originals[shares.index(max(shares))]))
        else:
            expected.append(None)
            originals.append(number)
    assert coherence(topics, measure="diversity").diagnosis["twin"].to_list() == expected


def test_kinds_of_bad_topic_built_from_wikipedia(data):
    corpus = data / "topics/wikipedia"
    built = built_topics(corpus, 2)
    found = kinds_found(built, corpus)
    # One stray leaves a topic good, so it is named and need not be a fault.
    swapped = found.filter(built="one word swapped")
    assert (swapped["weakest_word"] == swapped["words"].str.split(" ").list.last()).mean() >= 0.8
    del built["one word swapped"]
    for name, (kind, _) in built.items():
        assert (found.filter(built=name)["kind"] == kind).mean() >= 0.5, name


def test_the_shipped_limits_are_what_training_chooses(data):
    sets = list(counted())
    assert training.chosen(sets, training.at_each_core(sets)) == LIMITS


def test_the_summary_names_the_twin():
    assert "duplicate of 0" in str(coherence([SEA, SEA], measure="diversity"))
