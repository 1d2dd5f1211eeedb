"""Known documents, with labels and keys around them, are read back or asked about."""

import csv
import io
import json
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tealeaves
from tealeaves.corpus.sources import CorpusOptions, open_corpus
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.errors import InputError
from tealeaves.options import completed

WORD = st.sampled_from(
    ["text", "topic", "pass", "model", "word", "0", "train", "café,", '5"', "a;"]
)
DOCUMENTS = st.lists(st.lists(WORD, min_size=7, max_size=9), min_size=4, max_size=8)
LABEL = st.sampled_from(["text", "0", "1", "pass"])
TEXTS = [f"the cat and dog number {n} ran off" for n in range(9)]


def read(source, **options):
    corpus = open_corpus(source, completed(CorpusOptions, options))
    tokenizer = choose_tokenizer("whitespace", tokenised=corpus.tokenised)
    batches = (batch for piece in corpus.pieces(1) for batch in piece.read())
    return [words for batch in batches for words in tokenizer.tokens(batch).as_lists() if words]


def following_the_remedy(source, **options):
    with pytest.raises(InputError) as refusal:
        read(source, **options)
    return read(source, text_column=re.search(r"text_column='(\w+)'", refusal.value.remedy)[1])


def raw(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def from_a_spreadsheet(rows, separator):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows)
    return "\ufeff" + out.getvalue()


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")

    def write(name, content):
        (folder / name).write_bytes(content.encode())
        return folder / name

    return write


@settings(max_examples=30)
@given(documents=DOCUMENTS, labels=st.lists(LABEL, min_size=8, max_size=8), at=st.integers(0, 2))
def test_rows_with_no_header(save, documents, labels, at):
    rows = [[f"d{n}", label] for n, label in enumerate(labels[: len(documents)])]
    for row, words in zip(rows, documents, strict=True):
        row.insert(at, " ".join(words))
    for name, content in [
        ("a.tsv", raw(rows)),
        ("a.txt", raw(rows)),
        ("a.tsv", from_a_spreadsheet(rows, "\t")),
        ("a.csv", from_a_spreadsheet(rows, ",")),
        ("a.csv", from_a_spreadsheet(rows, ";")),
    ]:
        path = save(name, content)
        assert following_the_remedy(path) == documents
        assert following_the_remedy(path, text_column=str((at + 1) % 3)) == documents
        assert following_the_remedy(path, text_column="3") == documents


@settings(max_examples=30)
@given(documents=DOCUMENTS, label=LABEL)
def test_rows_that_say_what_they_are(save, documents, label):
    texts = list(map(" ".join, documents))
    assert read(save("a.tsv", raw([text, "train", label] for text in texts))) == documents
    rows = [["label", "Text"], *([label, text] for text in texts)]
    assert read(save("a.txt", raw(rows))) == read(save("a.tsv", raw(rows))) == documents
    assert read(save("a.csv", from_a_spreadsheet(rows, ";"))) == documents
    titled = [["What people wrote to us in May", ""], *(row[::-1] for row in rows)]
    assert read(save("a.csv", from_a_spreadsheet(titled, ","))) == documents
    numbered = pd.DataFrame([[label, text] for text in texts])
    for source in (
        numbered,
        save("a.csv", numbered.to_csv()),
        save("b.csv", numbered.to_csv(index=False)),
    ):
        assert read(source, text_column="1") == documents


KEYED = {
    "records by id": lambda d: {f"r{n}": {"user": "u", "text": t} for n, t in enumerate(d)},
    "records by word": lambda d: dict(
        zip(["text", *"abcdefg"], ({"text": t} for t in d), strict=False)
    ),
    "by id": lambda d: {f"doc{n}": text for n, text in enumerate(d)},
    "under a key": lambda d: {"users": [{"id": 1}] * 99, "data": [{"text": t} for t in d]},
    "by id under a key": lambda d: {"v": 1, "docs": {n: {"text": t} for n, t in enumerate(d)}},
    "a list": lambda d: d,
    "columns": lambda d: {"id": list(range(len(d))), "text": d},
    "pandas": lambda d: pd.DataFrame({"id": 1, "text": d}).to_dict(),
    "pandas, split": lambda d: pd.DataFrame({"id": 1, "text": d}).to_dict("split"),
}


@pytest.mark.parametrize("layout", KEYED)
@settings(max_examples=10)
@given(documents=DOCUMENTS, indent=st.sampled_from([None, 1]), as_tokens=st.booleans())
def test_json_and_mappings(layout, save, documents, indent, as_tokens):
    value = KEYED[layout](documents if as_tokens else list(map(" ".join, documents)))
    path = save("a.json", "\ufeff" + json.dumps(value, indent=indent).replace("\n", "\r\n"))
    assert read(path) == read(value) == documents
    assert open_corpus(path).tokenised == as_tokens


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        (
            "a.csv",
            "id,body\n" + "".join(f"7,{t}\n" for t in TEXTS),
            {"text_column": "1"},
            "header or",
        ),
        ("a.csv", "\n".join(TEXTS), {}, "no header"),
    ],
)
def test_remedies(name, content, options, message, save):
    with pytest.raises(InputError, match=message):
        read(save(name, content), **options)
    assert following_the_remedy(save(name, content), **options) == [text.split() for text in TEXTS]


def test_lines_with_commas_are_no_table(save):
    lines = "\n".join([*TEXTS, "well, that is all"])
    with pytest.raises(InputError, match=r"no header.*\.txt"):
        read(save("a.csv", lines))
    assert len(read(save("a.txt", lines))) == len(TEXTS) + 1


def test_lines_that_may_be_rows_can_be_taken_whole(save):
    for lines in (raw(["a", text] for text in TEXTS), '{"text": "a b"}\n'):
        with pytest.raises(InputError, match="documents='lines'"):
            read(path := save("a.txt", lines))
        assert read(path, documents="lines") == [line.split() for line in lines.splitlines()]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"train": [{"text": "a"}], "test": [{"text": "b"}]}, {}, "several lists.*train, test"),
        ({"title": "a", "body": "b"}, {}, "no 'text' column, only title, body"),
        ({"r1": {"body": "b"}}, {}, "no 'text' column, only body"),
        ([("spam", text) for text in TEXTS], {}, "a row and not a list of tokens"),
        (["absent.txt", "other.txt"], {}, "no such file"),
        (TEXTS, {"text_column": "body"}, "text_column: corpus has no columns"),
        (TEXTS, {"documents": "lines"}, "documents: corpus is not made of text files"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, **options)


def test_an_option_may_suit_only_one_of_two_corpora(save, tmp_path):
    themes = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"] * 9
    table, text = save("a.csv", "\n".join(["body", *themes])), save("a.txt", "\n".join(themes))
    with pytest.raises(InputError, match="has no columns"):
        read(text, text_column="body")
    options = {"model": "plsi", "topics": 3, "held_out": 0, "iterations": 2, "text_column": "body"}
    one = tealeaves.fit(table, reference=text, out=tmp_path / "one", **options)
    other = tealeaves.fit(text, reference=table, out=tmp_path / "other", **options)
    assert one.scores.equals(other.scores)


NUMBERED = "".join(f"{n},{text}\n" for n, text in enumerate(TEXTS))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,text\n" + NUMBERED, "header of a table"),
        (NUMBERED, "start with their numbers"),
        ("".join(f"__label__a {text}\n" for text in TEXTS), "fastText"),
        ("".join(f'<doc id="1">\n{text}\n</doc>\n' for text in TEXTS), "<doc>"),
        (str(TEXTS), "one list"),
        ("2 0:1 5:2\n1 3:1\n", "counts"),
    ],
)
def test_marks_in_a_text_file_are_not_counted_as_words(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read(path := save("marked.txt", text))
    assert read(path, documents="lines") == [line.split() for line in text.splitlines()]


def test_a_table_saved_in_two_formats_is_not_read_twice(tmp_path):
    frame = pd.DataFrame({"text": TEXTS})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    with pytest.raises(InputError, match="may hold the same documents"):
        read(tmp_path)
    (tmp_path / "a.csv").unlink()
    assert read(tmp_path) == [text.split() for text in TEXTS]
