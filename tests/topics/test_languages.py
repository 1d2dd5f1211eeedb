"""Languages, and matching words by their form."""

import random
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pickle import dumps, loads

import polars as pl
import pytest
import Stemmer

import tealeaves
from tealeaves.corpus.forms import Stems
from tealeaves.corpus.sources import open_corpus
from tealeaves.models import saved

# Each lemma, its Snowball stem, and how a text writes it.
ENGLISH = [
    ("university", "universiti", "university Universities"),
    ("study", "studi", "study studies studied"),
    ("agree", "agre", "agreed agrees agree"),
    ("die", "die", "dying died"),
    ("house", "hous", "houses house"),
    ("day", "day", "days day"),
    ("horse", "hors", "horse horses"),
    ("cat", "cat", "cats cat"),
]
LEMMAS, STEMS, WRITTEN = zip(*ENGLISH, strict=True)
PLAIN = [forms.split()[0] for forms in WRITTEN]
_random = random.Random(0)
DRAWN = [
    _random.choices(range(8), [1 + 5 * ((n + i) % 2) for i in range(8)], k=5) for n in range(150)
]
RAW = [" ".join(_random.choice(WRITTEN[at].split()) for at in drawn) for drawn in DRAWN]
REDUCED = [" ".join(LEMMAS[at] for at in drawn) for drawn in DRAWN]
GERMAN = [
    "Die Regierungen und der Kanzler wollen mit dem Parlament über Wahlen und Gesetze reden",
    "Der Trainer ist nach dem Spiel mit den Spielern und auch Toren im Stadion zufrieden",
    "Eine Regierung hat für das Gesetz von 2011 bei einer Wahl im Parlament Stimmen",
    "Das Tor war für einen Spieler bei den Spielen von 2011 nicht der Sieg",
    "Äpfel sind wie Birnen oder Pflaumen aus dem Garten",
    "Wolken bringen Regen zu uns wenn es dort am Himmel stürmt",
]


def topics(words):
    return [list(words[::2]), list(words[1::2]), [words[0], f"{words[2]} {words[4]}", words[5]]]


def scores(result):
    return result.topics["score"].to_list()


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("match", "models"), [("stem", [PLAIN, LEMMAS, STEMS]), ("lemma", [PLAIN, LEMMAS])]
)
def test_every_form_scores_as_on_a_corpus_reduced_by_hand(match, models, indexed, tmp_path):
    measures = ["npmi", "umass", "c_v", "rss_pmi_cosine"]
    expected = scores(tealeaves.coherence(topics(LEMMAS), REDUCED, measure=measures))
    corpus = tealeaves.index(RAW, tmp_path / "index") if indexed else RAW
    named = {f"model{at}": topics(words) for at, words in enumerate(models)}
    result = tealeaves.coherence(named, corpus, measure=measures, match=match)
    assert scores(result) == pytest.approx(expected * len(models))
    assert f"|match:{match}(en," in str(result.signatures[0])


def test_random_words_are_drawn_among_forms_and_workers_get_the_stemmer():
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            return super().submit(*loads(dumps((function, *arguments))))

    options = {"measure": "npmi", "chance": True}
    by_hand = [" ".join(STEMS[at] for at in drawn) for drawn in DRAWN]
    expected = tealeaves.coherence([STEMS[:4]], by_hand, **options).topics
    with Elsewhere(2) as pool:
        found = tealeaves.coherence(
            [STEMS[:4]], RAW, match="stem", scheduler=pool, **options
        ).topics
    assert found.select("score", "chance").row(0) == expected.select("score", "chance").row(0)


def test_a_phrase_that_was_stemmed_whole_is_found():
    result = tealeaves.coherence([[*STEMS[:3], "houses_hors"]], RAW, match="stem")
    assert result.models["missing_share"].max() == 0


def test_porters_stems_are_noticed_and_found():
    porter = [["univers", "dai", "studi", "hous"]]
    snowball = tealeaves.coherence(porter, RAW, match="stem")
    assert "porter-stems" in [note.code for note in snowball.notes]
    assert tealeaves.coherence(porter, RAW, match="porter").models["missing_share"].max() == 0


@pytest.mark.parametrize(
    ("language", "corpus", "words"),
    [
        ("de", ["Häuser Straßen", "Haeusern Strasse", "Mond"], ["Haus", "Straße"]),
        ("fr", ["chevaux étoilés", "cheval étoile", "lune"], ["cheval", "étoiles"]),
        ("ru", ["войны книги", "войной книгой", "луна"], ["война", "книга"]),
    ],
)
def test_other_languages_are_stemmed(language, corpus, words):
    result = tealeaves.coherence([words], corpus, measure="npmi", match="stem", language=language)
    assert scores(result) == pytest.approx([1])


@pytest.mark.parametrize(
    ("match", "language", "name"),
    [("stem", "en", "us-news"), ("porter", "en", "us-news"), ("stem", "de", "german-news")],
)
def test_the_shortlist_misses_no_word_of_a_stem(data, match, language, name):
    texts = pl.read_parquet(data / f"topics/corpora/{name}.parquet")["text"]
    words = sorted(set(re.findall(r"[^\W_]+", " ".join(texts[:1000]).casefold())))
    stems = Stemmer.Stemmer("porter" if match == "porter" else language).stemWords(words)
    heads = Stems(match, language).heads
    for word, stem in zip(words, stems, strict=True):
        assert unicodedata.normalize("NFD", word).startswith(tuple(heads(stem or word))), word


@pytest.mark.parametrize(
    ("name", "language"),
    [("german-news", "de"), ("us-news", "en"), ("tweets", "en"), ("stackoverflow", "en")],
)
def test_the_language_of_real_text_is_told(data, name, language):
    corpus = open_corpus(data / f"topics/corpora/{name}.parquet")
    assert corpus.with_language({"tokenizer": None}, needed=True).language == language


def test_chinese_is_split_and_is_refused_unsplit():
    corpus = ["我们今天在北京大学学习中文和历史", "他们昨天在北京大学研究历史和文化", "天气很好"]
    result = tealeaves.coherence([["北京大学", "历史"]], corpus, measure="npmi", language="zh")
    assert scores(result) == pytest.approx([1])
    assert "tokenizer:zh(rjieba-" in str(result.signatures[0])
    with pytest.raises(tealeaves.InputError, match="tokenizer='zh'"):
        tealeaves.coherence([["北京大学", "历史"]], corpus)


def test_gensims_names_are_accepted():
    result = tealeaves.coherence([PLAIN], RAW, measure=["c_npmi", "U_MASS", "c_uci"])
    assert result.models["measure"].to_list() == ["npmi", "umass", "uci"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"language": "german"}, "not known. Give one of the codes af, "),
        ({"language": "ko", "match": "stem"}, "no stems for 'ko'"),
        ({"language": "ko", "match": "lemma"}, "no lemmas for 'ko'"),
        ({"language": "de", "match": "porter"}, "for English"),
        ({"language": "ta", "stop_words": "auto"}, "no stop list"),
    ],
)
def test_what_a_language_lacks_is_refused(options, cause):
    with pytest.raises(tealeaves.OptionError, match=cause):
        tealeaves.coherence([PLAIN], RAW, **options)


def fitted(out, **options):
    texts = [f"{GERMAN[n % 6]} seite{n}" for n in range(90)]
    result = tealeaves.fit(texts, model="plsi", topics=3, iterations=20, out=out, **options)
    return result, set(saved.load(result.models["path"][0]).vocabulary), texts


def test_fit_drops_the_texts_own_stop_words_and_numbers(tmp_path):
    result, words, _ = fitted(tmp_path / "told")
    assert "regierung" in words
    assert not words & {"und", "für", "eine", "2011"}
    assert "language" in [note.code for note in result.notes]
    stated, same, _ = fitted(tmp_path / "stated", language="de")
    assert same == words
    assert "language" not in [note.code for note in stated.notes]
    assert fitted(tmp_path / "numbers", keep_numbers=True)[1] == words | {"2011"}
    with pytest.raises(tealeaves.InputError, match="fitted with keep_numbers=True"):
        fitted(tmp_path / "numbers")


def test_a_model_of_stems_is_readable_and_brings_its_forms_along(tmp_path):
    result, words, texts = fitted(tmp_path / "stems", match="stem")
    assert len(words & {"regierung", "regierungen"}) == 1
    assert "regier" not in words
    again = tealeaves.coherence(result, texts, measure="smooth_npmi")
    assert again.models["score"].item() == pytest.approx(result.settings["coherence"].item())
    assert again.models["missing_share"].item() == 0
    held_out = tealeaves.perplexity(result, texts)
    assert held_out.models["perplexity"].item() == pytest.approx(result.settings["perplexity"][0])
    assert held_out.signatures[0] == result.signatures[0]
    unseen_form = tealeaves.mixtures(result, ["Gesetzen", "Gesetz"]).mixtures["weight"]
    assert unseen_form[:3].equals(unseen_form[3:])
    with pytest.raises(tealeaves.InputError, match="predict different things"):
        tealeaves.perplexity({"stems": result, "words": fitted(tmp_path / "words")[0]}, texts)
    with pytest.raises(tealeaves.InputError, match="fitted with match='stem'"):
        fitted(tmp_path / "stems")


def test_a_languages_tokenizer_brings_its_stop_list(tmp_path):
    themes = ["银行的贷款利率股票市场", "足球比赛球队教练球员", "老虎狮子熊猫大象猴子"]
    result = tealeaves.fit(themes * 9, topics=3, held_out=0, tokenizer="zh", out=tmp_path)
    words = set(saved.load(result.models["path"][0]).vocabulary)
    assert "银行" in words
    assert "的" not in words
