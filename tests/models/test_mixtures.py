"""Documents' topics, under the user's own identifiers."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tealeaves
from tealeaves.corpus import shards
from tealeaves.models import saved

THEMES = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"]
BLANK = {0, 7, 8, 40, 65}
TEXTS = [None if row in BLANK else f"{THEMES[row % 3]} secret{row}" for row in range(66)]
ROWS = [row for row in range(66) if row not in BLANK]
FRAME = pl.DataFrame({"key": [f"00{row}" for row in range(66)], "text": TEXTS})
LINES = [text or "" for text in TEXTS]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    out = tmp_path_factory.mktemp("models")
    return tealeaves.fit(FRAME, topics=3, iterations=50, id_column="key", out=out)


def check_themes(documents, rows):
    """Each theme has one topic, and no two the same."""
    pairs = {(row % 3, topic) for row, topic in zip(rows, documents["topic"], strict=True)}
    assert len(pairs) == len({topic for _, topic in pairs}) == 3


def test_fit_places_every_document_under_its_id(fitted):
    documents = fitted.documents
    assert documents.columns[:5] == ["setting", "run", "id", "topic", "weight"]
    assert documents["id"].to_list() == [f"00{row}" for row in ROWS]
    check_themes(documents, ROWS)
    assert documents["trained_on"].sum() == fitted.trained_on == len(ROWS) - 7
    assert documents["weight"].min() > 0.8


TABLES = {
    "a.csv": FRAME.write_csv,
    "a.tsv": lambda path: FRAME.write_csv(path, separator="\t"),
    "a.parquet": FRAME.write_parquet,
    "a.jsonl": FRAME.write_ndjson,
    "a.json": FRAME.write_json,
    "a.xlsx": FRAME.write_excel,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_tables_rows_keep_their_numbers_and_ids(fitted, name, tmp_path):
    TABLES[name](tmp_path / name)
    numbered = tealeaves.mixtures(fitted, tmp_path / name).documents
    assert numbered["id"].to_list() == ROWS
    check_themes(numbered, ROWS)
    named = tealeaves.mixtures(fitted, tmp_path / name, id_column="key").documents
    assert named["id"].equals(fitted.documents["id"])


@pytest.mark.parametrize("tokenizer", [None, str.split])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blank_lines_count_wherever_a_batch_ends(fitted, write, monkeypatch, end, tokenizer):
    monkeypatch.setattr(shards, "BATCH_BYTES", 100)
    words = write("a.txt", end.join(LINES))
    model = saved.load(fitted.models["path"][0])
    if tokenizer:
        model = tealeaves.fit(LINES, topics=3, tokenizer=tokenizer, out=words.with_name("out"))
    assert tealeaves.mixtures(model, words, tokenizer=tokenizer).documents["id"].to_list() == ROWS


def test_other_corpora_keep_their_rows(fitted, write):
    def ids(corpus, **options):
        return tealeaves.mixtures(fitted, corpus, **options).documents["id"].to_list()

    keys = fitted.documents["id"].to_list()
    for corpus in (TEXTS, iter(LINES), FRAME["text"], FRAME.to_pandas()):
        assert ids(corpus) == ROWS
    assert ids([text and text.split() for text in TEXTS]) == ROWS
    for corpus in (FRAME.iter_rows(named=True), FRAME.to_dict(as_series=False), FRAME.to_pandas()):
        assert ids(corpus, id_column="key") == keys
    halves = [write("a.csv", FRAME[:30].write_csv()), write("b.csv", FRAME[30:].write_csv())]
    assert (ids(halves), ids(halves, id_column="key")) == (ROWS, keys)
    bare = write("bare.csv", FRAME.write_csv(include_header=False))
    assert (ids(bare, text_column="1"), ids(bare, text_column="1", id_column="0")) == (ROWS, keys)
    gaps = write("gaps.csv", "key,text\na,cat dog\n\n,\nb,oak elm\n")
    assert (ids(gaps), ids(gaps, id_column="key")) == ([0, 3], ["a", "b"])
    files = [write(f"notes/{name}", text) for name, text in {"a.txt": "", "b/c.txt": "oak"}.items()]
    assert ids(files[0].parent, documents="files") == ["b/c.txt"]


@pytest.mark.parametrize(
    ("corpus", "cause"),
    [
        ({"key": ["a", "b", "a"], "text": THEMES}, "rows 1 and 3 have the same id"),
        ({"key": ["a", None, "c"], "text": THEMES}, "row 2 has no id"),
        ({"name": ["a", "b", "c"], "text": THEMES}, "no 'key' column, only name, text"),
        (THEMES, "has no columns"),
    ],
)
def test_ids_that_cannot_name_the_documents_are_refused(corpus, cause, tmp_path):
    with pytest.raises(tealeaves.InputError, match=cause):
        tealeaves.fit(corpus, topics=2, id_column="key", out=tmp_path)


def test_a_mixture_follows_the_words_of_new_text(fitted):
    result = tealeaves.mixtures(fitted, ["cat dog " * 30 + "oak " * 20, "nothing known"])
    assert sorted(result.mixtures["weight"]) == pytest.approx([0, 0.25, 0.75], abs=0.01)
    topic, unknown = result.documents["topic"]
    assert "cat" in result.topics["words"][topic][:5]
    assert unknown is None
    assert [note.code for note in result.notes] == ["no-known-words"]


def test_a_model_of_the_first_format_gives_mixtures():
    model = saved.load(Path(__file__).with_name("version-1.tea"))
    topic = np.argmax(model.topic_words[:, 0])
    assert tealeaves.mixtures(model, [model.vocabulary[0]]).documents["topic"].item() == topic


def test_text_is_shown_only_on_request(fitted, command, write, tmp_path):
    assert "secret" not in fitted.to_json() + fitted.to_text(full=True)
    corpus = write("a.csv", FRAME.write_csv())
    asked = "fit", corpus, "--topics", 3, "--out", tmp_path / "out", "--show-documents", 2
    best = command(*asked, "--json").json["best_documents"]
    assert [(row["topic"], row["rank"]) for row in best] == [
        (t, r) for t in range(3) for r in (1, 2)
    ]
    assert all(row["text"] == TEXTS[row["id"]] for row in best)
    assert best[0]["text"] in command(*asked).out
    new = write("new.txt", "\n".join(["cat", "cat dog cow hen secret", "cat dog cow hen secret"]))
    asked = "mixtures", tmp_path / "out", "--corpus", new, "--json"
    assert "secret" not in json.dumps(command(*asked).json)
    longer_first = command(*asked, "--show-documents", 3).json["best_documents"]
    assert [row["id"] for row in longer_first] == [1, 0]


def test_the_answer_says_how_little_of_foreign_text_it_rests_on(fitted):
    result = tealeaves.mixtures(
        fitted, ["Gold kostet viel", "Hunde bellen", "Katzen schlafen gern"]
    )
    assert result.verdicts[0].text.endswith("over 1 document with a topic, out of 3.")
    assert "knows only 12.5% of this text's words" in " ".join(str(result).split())
    assert not tealeaves.mixtures(fitted, THEMES).notes
