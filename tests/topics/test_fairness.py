"""A gap that comes from something other than better topics gets no verdict."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from planted import THEMES, mixed_topics, themed_corpus

from tealeaves import coherence, fit

CORPUS = themed_corpus(400)
REAL = [THEMES[0], *mixed_topics(0, 3)[1:]]
FILLER = [[f"x{n}" for n in range(start, start + 8)] for start in range(0, 32, 8)]
GRADED = [*THEMES, *([f"x{n + step}" for step in range(8)] for n in range(0, 168, 8))]


def judged(first, second, corpus=CORPUS, **options):
    result = coherence({"first": first, "second": second}, corpus, **options)
    return set(result.pairs.select("verdict", "flaw").rows())


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    "repeats",
    [
        [THEMES[0]] * 20,
        [np.roll(THEMES[0], step).tolist() for step in range(8)],
        [[*THEMES[0][:7], f"x{n}"] for n in range(20)],
        [THEMES[0], THEMES[0], REAL[1], REAL[2]],
    ],
)
def test_repeating_a_good_topic_beats_nothing(repeats):
    for sides in ((repeats, REAL), (REAL, repeats)):
        assert judged(*sides, measure="smooth_npmi") == {("not comparable", "repeated topics")}


def test_repeats_neither_spoil_a_real_lead_nor_excuse_a_loss():
    assert judged([*THEMES, THEMES[0]], FILLER) == {("better", None)}
    assert judged(FILLER[:1] * 9, THEMES, measure="smooth_npmi") == {("worse", None)}
    assert judged([THEMES[0]] * 2, THEMES, measure="diversity") == {("not resolved", None)}


@pytest.mark.parametrize("padded", [[*GRADED, GRADED[0]], [*GRADED[:-1], GRADED[0]]])
def test_one_duplicate_among_many_topics_wins_nothing(padded):
    assert judged(padded, GRADED, measure="smooth_npmi") == {("not comparable", "repeated topics")}


def test_invented_words_do_not_beat_real_intruders():
    corpus = themed_corpus(2000)
    invented = [[*theme[:6], f"zz{n}", f"yy{n}"] for n, theme in enumerate(THEMES)]
    intruded = [[*theme[:6], THEMES[n - 1][6], THEMES[n - 2][7]] for n, theme in enumerate(THEMES)]
    pair = coherence({"invented": invented, "intruded": intruded}, corpus).pairs.row(0, named=True)
    assert pair["difference"] > 0
    assert (pair["verdict"], pair["flaw"]) == ("not comparable", "absent words")


def test_one_absent_word_decides_nothing():
    holed = [[*GRADED[0][:7], "zz"], *GRADED[1:]]
    pair = coherence({"holed": holed, "whole": GRADED}, CORPUS).pairs.row(0, named=True)
    assert pair["reason"].startswith("0.5% of holed's words are not in the corpus")


def test_empty_topics_are_not_blamed_on_the_corpus():
    pairs = coherence({"gappy": [*THEMES[:3], []], "whole": THEMES}, CORPUS).pairs
    assert pairs["reason"][0].startswith("25% of gappy's topics have fewer than two words")


def test_one_word_fewer_wins_nothing_and_spoils_no_real_lead():
    whole = mixed_topics(0, 1)
    cut = [topic[:7] for topic in whole]
    assert judged(cut, whole, measure="smooth_npmi") == {("not comparable", "topic lengths")}
    assert judged(cut, FILLER, measure="smooth_npmi") == {("better", None)}


def test_the_top_that_is_advised_settles_uneven_lengths():
    uneven = [topic[:3] if number % 2 else topic for number, topic in enumerate(REAL)]
    assert "top=3" in coherence({"uneven": uneven, "even": REAL}, CORPUS).pairs["reason"][0]
    assert judged(uneven, REAL, top=3) == {("not resolved", None)}


def test_the_answer_says_when_a_leader_only_has_fewer_topics():
    few = mixed_topics(0, 1)[:3]
    assert "whose best 3 score" in said(coherence({"few": few, "many": GRADED}, CORPUS))
    assert "whose best" not in said(coherence({"few": GRADED[:3], "many": GRADED[3:]}, CORPUS))


def test_the_better_half_said_twice_does_not_beat_the_whole():
    whole = THEMES + FILLER
    assert judged(THEMES * 2, whole, measure="c_v") == {("not comparable", "repeated topics")}


def test_ranks_and_words_follow_the_verdict():
    result = coherence({"copies": [THEMES[0]] * 20, "real": REAL, "filler": FILLER}, CORPUS)
    models = result.models.filter(measure="smooth_npmi")
    assert models.select("rank_low", "rank_high").rows() == [(1, 3), (1, 2), (2, 3)]
    assert models["diversity"].to_list() == pytest.approx([0.05, 1, 1], abs=0.04)
    assert result.verdicts[0].outcome == "not comparable"
    assert "5% of its top words are distinct" in result.verdicts[0].text
    assert "copies and filler are not comparable" in said(result)
    assert "beats" not in said(result)


@pytest.mark.parametrize("documents", [60, 150])
def test_invented_words_neither_tie_nor_win(documents):
    real = [[f"x{n}" for n in range(start, start + 10)] for start in range(0, 100, 10)]
    invented = [[*topic[:4], *(f"zz{word}" for word in topic[4:])] for topic in real]
    corpus = themed_corpus(documents, length=10)
    assert judged(invented, real, corpus) == {("not comparable", "absent words")}


def test_a_few_absent_words_do_not_spoil_a_real_lead():
    holed = [[*theme[:7], f"zz{theme[0]}"] for theme in THEMES]
    assert judged(holed, FILLER, measure="smooth_npmi") == {("better", None)}
    assert judged(holed, THEMES, measure="smooth_npmi") == {("not comparable", "absent words")}


def test_a_model_with_no_scored_topic_has_no_score_and_comes_last(tmp_path):
    result = coherence({"junk": [["zz", "yy"]], "real": FILLER}, CORPUS[:120], measure="npmi")
    assert result.models["score"][0] is None
    assert result.pairs.select("verdict", "flaw").row(0) == ("not comparable", "no score")
    assert "No topic of junk has a score" in said(result)


def test_lemmas_are_not_compared_with_words_as_written():
    # Half of each theme is mostly in the plural.
    random, plurals = np.random.default_rng(0), {word for theme in THEMES for word in theme[::2]}
    corpus = [
        " ".join(f"{w}s" if w in plurals and random.random() < 0.8 else w for w in text)
        for text in CORPUS
    ]
    written = [[f"{word}s" if word in plurals else word for word in theme] for theme in THEMES]
    assert judged(written, THEMES, corpus) == {("not comparable", "word forms")}

    def stemmer(text):
        return [word.removesuffix("s") for word in text.split()]

    assert judged(written, THEMES, corpus, tokenizer=stemmer) == {("not resolved", None)}
    unfair = coherence({"written": written, "lemmas": THEMES}, corpus)
    assert "match='stem'" in unfair.pairs["reason"][0]
    assert judged(written, THEMES, corpus, match="stem") == {("not resolved", None)}


def test_sound_models_of_one_corpus_are_comparable(data):
    topics = data / "topics/rated/hoyle-topics.csv"
    pairs = coherence(
        topics, data / "topics/wikipedia/part-0.jsonl.zst", measure="smooth_npmi"
    ).pairs
    assert set(pairs["verdict"]) == {"better", "worse"}


def test_short_lists_are_signed_and_judged_as_what_they_are():
    short = [topic[:4] for topic in REAL]
    result = coherence({"short": short, "long": REAL}, CORPUS, measure="npmi", top=25)
    assert result.models["signature"].str.extract(r"top:(\d+)").to_list() == ["4", "8"]
    assert result.pairs["flaw"].item() == "topic lengths"
    assert "top=4" in result.pairs["reason"].item()
    assert judged(short, REAL, top=4) == {("not resolved", None)}
    assert "few-words" in [note.code for note in coherence(REAL, CORPUS, top=25).notes]


def test_the_answer_says_when_other_measures_disagree():
    # Frequent words that never avoid each other suit umass; rare ones that keep together, NPMI.
    corpus = [["the", "of", f"x{n}", *(["yin", "yang"] if n % 9 == 0 else [])] for n in range(900)]
    corpus += [[word, f"y{n}"] for n in range(40) for word in ("yin", "yang")]
    models = {"rare": [["yin", "yang"]], "common": [["the", "of"]]}
    result = coherence(models, corpus + [["the"]] * 60, measure=["uci", "umass"])
    assert result.pairs["verdict"].to_list() == ["better", "worse"]
    assert result.verdicts[0].text.endswith(
        "The measures disagree: common is clearly better by umass."
    )


def test_the_summary_shows_each_models_size_and_diversity():
    text = str(coherence({"twice": THEMES * 2, "once": [REAL, REAL[::-1]]}, CORPUS))
    rows = {row[0]: row[1:] for row in map(str.split, text.splitlines()) if row}
    assert rows["measure"] == ["twice", "once"]
    assert (rows["topics"], rows["diversity"][0]) == (["8", "4"], "0.50")


def test_fit_does_not_recommend_repeating_the_themes(tmp_path):
    random = np.random.default_rng(0)
    corpus = [random.choice(THEMES[n % 4], 40).tolist() for n in range(300)]
    result = fit(corpus, model="plsi", topics=[4, 24], runs=3, top=6, margin=2, out=tmp_path)
    assert result.settings.select("repeats", "recommended").rows() == [(False, True), (True, False)]
    assert "not comparable with plsi-24" in said(result)


def test_fit_does_not_choose_by_words_that_the_reference_lacks(tmp_path):
    # Four topics hold the themes' words alone, but more reach the filler.
    reference = [[word for word in text if word[0] != "x"] for text in CORPUS]
    options = {"model": "plsi", "topics": [4, 24], "runs": 3, "top": 8}
    result = fit(CORPUS, reference=reference, out=tmp_path, **options)
    assert result.no_recommendation.code == "not-comparable"
    assert not result.settings["recommended"].any()
    assert fit(CORPUS, out=tmp_path, **options).no_recommendation is None


def test_fit_does_not_pick_the_fewest_topics_for_tweets(data, tmp_path):
    pytest.importorskip("tomotopy")
    tweets = data / "topics/corpora/tweets.parquet"
    result = fit(tweets, topics=[10, 30], runs=3, iterations=100, out=tmp_path)
    assert result.settings.filter("recommended")["topics"].item() == 30


def test_fit_says_when_a_further_measure_prefers_another_setting(tmp_path):
    options = {"model": "plsi", "topics": [4, 12], "runs": 3, "top": 8, "measure": "umass"}
    result = fit(CORPUS, out=tmp_path, **options)
    assert result.verdicts[0].models == ("plsi-4",)
    assert "prefers" not in result.verdicts[0].text
    opposed = replace(result, pairs=result.pairs.with_columns(verdict=pl.lit("worse")))
    assert opposed.verdicts[0].text.endswith("But umass prefers plsi-12.")


@pytest.mark.parametrize(
    ("in_plural", "expected"), [(0.5, ("better", None)), (0.01, ("not comparable", "word forms"))]
)
def test_lemmas_can_win_only_on_text_that_favours_their_rival(in_plural, expected):
    random, plurals = np.random.default_rng(0), {word for theme in THEMES for word in theme[::2]}
    corpus = [
        " ".join(f"{w}s" if w in plurals and random.random() < in_plural else w for w in text)
        for text in CORPUS
    ]
    dealt = [[THEMES[(n + k // 2) % len(THEMES)][k] for k in range(8)] for n in range(len(THEMES))]
    written = [[f"{word}s" if word in plurals else word for word in topic] for topic in dealt]
    assert judged(THEMES, written, corpus, measure="smooth_npmi") == {expected}


def test_separate_fits_show_their_forms_by_a_few_shared_words():
    plain, lemmas = (
        [[f"{side}{n}w{k}" for k in range(10)] for n in range(20)] for side in ("p", "l")
    )
    # 8 of 200 words, as in German news without its commonest words.
    for n, word in enumerate(["bank", "auto", "film", "club", "team", "park", "chef", "job"]):
        plain[n][0], lemmas[n][0] = f"{word}s", word
    corpus = [" ".join(topic) for topic in plain + lemmas]
    assert judged(plain, lemmas, corpus, measure="npmi") == {("not comparable", "word forms")}


def test_a_few_lemmatised_words_lose_nothing():
    plain = [["studies", "driving", "cats", "exam", "road", "pet"], *THEMES]
    lemmas = [["study", "drive", "cat", "exam", "road", "pet"], *THEMES]
    corpus = [*CORPUS, *([*plain[0], *(f"y{n}z{k}" for k in range(20))] for n in range(60))]
    corpus += [[word, f"x{n}"] for n in range(20) for word in lemmas[0][:3]]
    corpus = [" ".join(text) for text in corpus]
    for sides in ((plain, lemmas), (lemmas, plain)):
        assert judged(*sides, corpus, measure="smooth_npmi") == {("not comparable", "word forms")}
    assert judged(plain, lemmas, corpus, match="stem") == {("not resolved", None)}
    # The same words in worse topics still lose.
    dealt = [lemmas[0], *(THEMES[n][:4] + THEMES[n - 1][4:] for n in range(len(THEMES)))]
    assert judged(plain, dealt, corpus, measure="smooth_npmi") == {("better", None)}
