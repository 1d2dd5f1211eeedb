"""Leads that come from how topics were chosen or written down, and what settles each."""

import numpy as np
import pytest
from planted import THEMES, mixed_topics, themed_corpus

from tealeaves import InputError, coherence

CORPUS = themed_corpus(400)
FILLER = [[f"x{n}" for n in range(start, start + 8)] for start in range(0, 96, 8)]
GRADED = [*THEMES, *FILLER]


def pair(first, second, corpus=CORPUS, **options):
    models = {"first": first, "second": second}
    return coherence(models, corpus, measure="smooth_npmi", **options).pairs.row(0, named=True)


def judged(*sides, **options):
    found = pair(*sides, **options)
    return found["verdict"], found["flaw"]


@pytest.mark.parametrize(
    "part",
    [THEMES, FILLER, GRADED[:-1], [t[::-1] for t in THEMES], [*THEMES, mixed_topics(0, 2)[0]]],
)
def test_a_models_own_topics_neither_beat_it_nor_lose_to_it(part):
    for sides in ((part, GRADED), (GRADED, part)):
        assert judged(*sides) == ("not comparable", "chosen topics")


def test_the_best_of_each_run_do_not_beat_the_runs():
    runs = [[*mixed_topics(seed, 1), *FILLER] for seed in range(4)]
    found = pair([run[:4] for run in runs], runs)
    assert found["reason"].startswith("first has 4 of second's 16 topics")
    assert "topics=[4, 16]" in found["reason"]


def test_models_of_different_sizes_get_a_verdict():
    assert judged(mixed_topics(0, 1), GRADED) == ("better", None)
    # A refit keeps most topics, and changes a few.
    assert judged([*mixed_topics(0, 1)[:3], THEMES[3], *FILLER[:8]], GRADED) == ("better", None)
    # Most topics are shared, but the lead comes from one that is better.
    assert judged([THEMES[0], *FILLER[:9]], FILLER[:11]) == ("better", None)


@pytest.fixture(scope="module")
def named_things():
    """Each word of a theme is followed by another, so both say the same of a document."""
    return [" ".join(f"{word} {word}z" for word in text) for text in CORPUS]


@pytest.mark.parametrize("joint", [" ", "_"])
def test_phrases_are_compared_with_words_once_split(named_things, joint):
    phrases = [[f"{word}{joint}{word}z" for word in theme] for theme in THEMES]
    words = [[part for word in theme[:4] for part in (word, f"{word}z")] for theme in THEMES]
    for sides in ((phrases, words), (words, phrases)):
        assert judged(*sides, named_things) == ("not comparable", "phrases")
    assert "split_phrases=True" in pair(phrases, words, named_things)["reason"]
    assert pair(phrases, words, named_things, split_phrases=True, top=8)["difference"] == 0
    signature = coherence(phrases, named_things, split_phrases=True).models["signature"][0]
    assert "|phrases:split|" in signature


def test_a_few_phrases_spoil_only_the_lead_that_they_make(named_things):
    mixed = [[*theme[:7], f"{theme[7]} {theme[7]}z"] for theme in THEMES]
    assert judged(mixed, FILLER, named_things) == ("better", None)
    rare = [[*theme[:7], f"{theme[7]}z x1"] for theme in THEMES]
    corpus = [*named_things, *(topic[7] for topic in rare)]
    assert judged(rare, THEMES, corpus) == ("not comparable", "phrases")


def test_two_models_of_phrases_get_a_verdict(named_things):
    good, bad = ([[f"{w} {w}z" for w in topic] for topic in model] for model in (THEMES, FILLER))
    assert judged(good, bad, named_things) == ("better", None)


def test_splitting_leaves_out_stop_words():
    corpus, options = ["the bank of england", "an e-mail"], {"stop_words": ["of"]}
    result = coherence([["bank of england", "e-mail"]], corpus, split_phrases=True, **options)
    assert result.diagnosis["words"].to_list() == [["bank", "england", "e-mail"]]


@pytest.mark.parametrize(("capitals", "flaw"), [(3, "absent words"), (8, "no score")])
def test_capitals_are_named_as_the_cause(capitals, flaw):
    topics = [[*map(str.title, theme[:capitals]), *theme[capitals:]] for theme in THEMES]
    found = pair(topics, mixed_topics(0, 1))
    assert found["flaw"] == flaw
    assert "tokenizer='words'" in found["reason"]
    assert judged(topics, mixed_topics(0, 1), tokenizer="words") == ("better", None)
    assert "letter-case" in [note.code for note in coherence(topics, CORPUS).notes]


def test_lower_case_topics_on_tokens_with_capitals():
    corpus = [[word.title() if word[-1] in "ab" else word for word in text] for text in CORPUS]
    cased = [[*map(str.title, theme[:2]), *theme[2:]] for theme in THEMES]
    assert "tokenizer='words'" in pair(THEMES, cased, corpus)["reason"]


def test_capitals_are_not_blamed_where_case_is_ignored():
    texts = list(map(" ".join, CORPUS))
    assert "letter-case" not in [n.code for n in coherence([["seaa", "Zz", "seab"]], texts).notes]


def rows(topics):
    return "".join(f"{','.join(topic)}\n" for topic in topics)


@pytest.mark.parametrize(
    "header",
    [
        "a b c d e f g h",
        "kw_one kw_two kw_three kw_four kw_five kw_six kw_seven kw_eight",
        "haupt neben dritt viert weiter sonst extra zuletzt",
    ],
)
def test_an_unknown_header_is_not_scored(write, header):
    with pytest.raises(InputError, match="header or a topic"):
        coherence(write("t.csv", rows([header.split(), *THEMES])), CORPUS)


def test_a_header_of_common_words_loses_no_comparison(write):
    header = ["main", "next", "other", "more", "extra", "minor", "rare", "last"]
    corpus = [[*text, header[number % 8]] for number, text in enumerate(CORPUS)]
    headed = write("headed.csv", rows([header, *THEMES]))
    assert judged(headed, mixed_topics(0, 1)[:1] + THEMES[1:], corpus)[1] == "header row"
    known = write("known.csv", rows([[f"word{n}" for n in range(1, 9)], header, *THEMES]))
    assert judged(known, mixed_topics(0, 1)[:1] + THEMES[1:], corpus) == ("worse", None)
    # A first row that is no worse than the rest explains nothing.
    bare = write("bare.csv", rows([THEMES[0], THEMES[1], header]))
    assert judged(bare, THEMES[1:], corpus) == ("worse", None)


def test_irregular_forms_lose_nothing_under_stemming():
    plain = [["women", "children", "told", "schools", "home", "family"], *THEMES]
    lemmas = [["woman", "child", "tell", "school", "home", "family"], *THEMES]
    random = np.random.default_rng(0)
    texts = ([*plain[0], *map(str, random.integers(999, size=20))] for _ in range(60))
    corpus = [*CORPUS, *map(random.permutation, texts)]
    corpus += [[word, f"x{n}"] for n in range(20) for word in [*lemmas[0][:3], "car", "road"]]
    corpus = list(map(" ".join, corpus))
    for sides in ((plain, lemmas), (lemmas, plain)):
        assert judged(*sides, corpus, match="stem") == ("not comparable", "word forms")
    assert "women/woman" in pair(plain, lemmas, corpus, match="stem")["reason"]
    swapped = [["car", "road", *plain[0][2:]], *THEMES]
    assert judged(plain, swapped, corpus, match="stem") == ("better", None)
    pytest.importorskip("simplemma")
    assert pair(plain, lemmas, corpus, match="lemma")["difference"] == 0
