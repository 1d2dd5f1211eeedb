"""`fit` removes the stop words of each language in a corpus, and of no other."""

import polars as pl
import pytest

import tealeaves
from tealeaves.corpus.sources import open_corpus
from tealeaves.models import saved
from tealeaves.models.multilingual import with_stop_words

ENGLISH = [
    "The war was fought by an army of kings, and it ended with a treaty after their war",
    "She wrote this song for the band when they were on tour in some cities",
]
GERMAN = [
    "Die Regierung und der Kanzler wollen mit dem Parlament über Wahlen reden",
    "Das Spiel war für einen Trainer nach den Toren nicht auch eine Freude",
]
FRENCH = ["Le roi et la reine sont dans une ville avec leurs chevaux pour les fêtes qui durent"]


def fitted(texts, out, **options):
    result = tealeaves.fit(
        texts, model="plsi", topics=2, iterations=2, held_out=0, out=out, **options
    )
    return set(saved.load(result.models["path"][0]).vocabulary), [n.code for n in result.notes]


@pytest.mark.parametrize("step", [1, -1])
def test_each_languages_stop_words_go_and_themes_stay(step, tmp_path):
    texts = (ENGLISH * 30 + GERMAN * 20 + FRENCH * 20)[::step]
    words, notes = fitted(iter(texts), tmp_path)
    assert not words & {"the", "their", "und", "für", "nicht", "dans", "leurs"}
    assert words >= {"war", "treaty", "kanzler", "reine"}
    assert "several-languages" in notes


def test_a_language_that_starts_after_the_first_megabytes_is_found(tmp_path):
    words, _ = fitted(ENGLISH * 30_000 + GERMAN * 1000, tmp_path)
    assert "kanzler" in words
    assert "und" not in words


def test_english_words_on_another_languages_list_stay(tmp_path):
    on_malays = ["china", "india", "australia", "asia", "islam", "bank", "media", "global", "air"]
    titles = [f"{word} {theme}" for word in on_malays for theme in ("trade talks", "storm warning")]
    words, notes = fitted(ENGLISH * 30 + titles * 5, tmp_path)
    assert words >= set(on_malays)
    assert "several-languages" not in notes


def test_a_named_language_is_the_only_one(tmp_path):
    words, notes = fitted(ENGLISH * 30 + GERMAN * 20, tmp_path, language="en")
    assert "und" in words
    assert "several-languages" not in notes


@pytest.mark.parametrize(
    "name", ["german-news", "us-news", "bbc-lemmas", "tweets", "stackoverflow", "search-snippets"]
)
def test_real_text_of_one_language_keeps_one_list(data, name):
    texts = pl.read_parquet(data / f"topics/corpora/{name}.parquet")["text"]
    texts = texts.head(2000) if name == "us-news" else texts
    options = {"tokenizer": None, "stop_words": "auto"}
    assert with_stop_words(open_corpus(texts).with_language(options), options)[1] == "auto"
