"""From what users have to a score, through the public function and the command."""

import json
import unicodedata

import pytest
from rich.cells import cell_len
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import tealeaves
from tealeaves.io.streams import zstd


def missing(topics, corpus, **options):
    result = tealeaves.coherence(topics, corpus, measure="npmi", **options)
    return [word for words in result.topics["missing_words"].to_list() for word in words]


def test_terms_match_running_text():
    corpus = [
        "The U.S. Bank of New York uses C++ and C#.",
        unicodedata.normalize("NFD", "A Café in हिन्दी"),
    ]
    present = ["new_york", "u.s.", "bank of new york", "c++", "c#", "café", "हिन्दी"]
    absent = ["c", "york new", "cafe", "ह", "c# a"]
    assert missing([present + absent], corpus, top=20) == absent


def test_stop_words_and_a_custom_tokenizer():
    corpus = ["Bank of America/the Fed"]
    assert missing([["bank america", "the", "fed"]], corpus, stop_words="english") == ["the"]
    terms = [["Bank of America", "the Fed", "Fed"]]
    assert missing(terms, corpus, tokenizer=lambda text: text.split("/")) == ["Fed"]


def test_a_pipeline_scores_as_its_words_do():
    texts = ["cat cat dog", "sun sun sun moon", "cat dog cat", "moon sun sun"] * 5
    pipeline = make_pipeline(CountVectorizer(), NMF(2, random_state=0)).fit(texts)
    fitted, written = (
        tealeaves.coherence(topics, (text.split() for text in texts), top=2, measure="npmi")
        for topics in (pipeline, [["cat", "dog"], ["sun", "moon"]])
    )
    assert sorted(fitted.topics["score"]) == pytest.approx(sorted(written.topics["score"]))
    assert fitted.topics["score"].min() > 0.9


def test_japanese_news(command, write, data):
    whole = data / "topics" / "wikinews-ja.jsonl.zst"
    related = write("関連.txt", "地震、津波、震度、気象庁\n選挙　候補　当選　投票\n")
    mixed = write("mixed.txt", "地震 当選 列車 映画\n選挙 震度 台風 優勝\n")
    assert "--tokenizer ja" in command("coherence", related, "--corpus", whole).refusal

    with zstd.open(whole) as file:
        articles = [json.loads(line)["text"] for line in file][:400]
    # The last document is far longer than Sudachi takes at once.
    corpus = write("news.txt", "\n".join([*articles[:300], "".join(articles[300:])]))
    arguments = ["coherence", related, mixed, "--corpus", corpus, "--tokenizer", "ja"]
    result = command(*arguments, "--json").json
    scores = [row["score"] for row in result["topics"] if row["measure"] == "smooth_npmi"]
    assert min(scores[:2]) > 0 > max(scores[2:])
    assert not any(row["missing_words"] for row in result["topics"])

    printed = command(*arguments).out.splitlines()
    header, row = (next(x for x in printed if x.startswith(name)) for name in ("measure ", "uci "))
    assert "関連" in header
    assert cell_len(header) == cell_len(row)
