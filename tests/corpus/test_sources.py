import csv
import gzip
import io
import json
import os
import pickle
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tealeaves.corpus import batch, shards
from tealeaves.corpus.sources import CorpusOptions, open_corpus
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.errors import InputError
from tealeaves.io.streams import zstd
from tealeaves.options import completed

TEXTS = [f'Doc {number}, "café" and; more {"word " * (number % 7)}end' for number in range(120)]
TOKENS = [text.split() for text in TEXTS]
ROWS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]


def documents(corpus, workers=2, name="whitespace"):
    """Each document's tokens and block. Pieces go through pickle, as for another machine."""
    tokenizer = choose_tokenizer(name, tokenised=corpus.tokenised)
    found = []
    for piece in corpus.pieces(workers):
        for part in pickle.loads(pickle.dumps(piece)).read():
            tokens = tokenizer.tokens(part)
            found += zip(tokens.as_lists(), tokens.blocks.tolist(), strict=True)
    return [document for document in found if document[0]]


def words(source, **options):
    return [
        tokens for tokens, _ in documents(open_corpus(source, completed(CorpusOptions, options)))
    ]


def text(texts=TEXTS, end="\n"):
    return (end.join(texts) + end).encode()


def jsonl(rows=ROWS, end="\n"):
    return text(map(json.dumps, rows), end)


def table(delimiter=",", header=("id", "text")):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([header, *enumerate(TEXTS)])
    return out.getvalue().encode()


def parquet(column):
    out = io.BytesIO()
    pl.DataFrame({"text": column}).write_parquet(out)
    return out.getvalue()


BOM = b"\xef\xbb\xbf"
FILES = {
    "a.txt": text(),
    "no-suffix": text()[:-1],
    "windows.txt": BOM + text(end="\r\n"),
    "old-mac.txt": text(end="\r"),
    "blank-lines.txt": text(end="\n \n\n"),
    "a.txt.gz": gzip.compress(text(TEXTS[:50])) + gzip.compress(text(TEXTS[50:])),
    "a.txt.zst": zstd.compress(text(TEXTS[:50])) + zstd.compress(text(TEXTS[50:], "\r")),
    "a.jsonl": jsonl(),
    "windows.JSONL": BOM + jsonl(end="\r\n\r\n"),
    "old-mac.jsonl": jsonl(end="\r"),
    "header.jsonl": jsonl([{"Text ": text} for text in TEXTS]),
    "gaps.jsonl": jsonl([{"id": 0}, {"text": None}, *ROWS, {"text": float("nan")}, {"id": 1}]),
    "tokens.jsonl": jsonl([{"text": tokens} for tokens in [[], *TOKENS]]),
    "a.jsonl.zst": zstd.compress(jsonl()),
    "lines.json.gz": gzip.compress(jsonl()),
    "array.json": json.dumps(ROWS).encode(),
    "indented.json": json.dumps(ROWS, indent=1).encode(),
    "a.csv": table(),
    "a.tsv": table("\t"),
    "excel.csv": BOM + table(";", ("ID", "Text")),
    "a.csv.gz": gzip.compress(table()),
    "a.parquet": parquet([None, *TEXTS]),
    "tokens.parquet": parquet(TOKENS),
}


@pytest.fixture(params=["whole", "cut"])
def sizes(request, monkeypatch):
    """Also with batches and ranges so small that they cut lines and characters."""
    if request.param == "cut":
        monkeypatch.setattr(shards, "BATCH_BYTES", 97)
        monkeypatch.setattr(batch, "BATCH_BYTES", 97)
        monkeypatch.setattr(shards, "_RANGE_BYTES", 211)


@pytest.mark.usefixtures("sizes")
@pytest.mark.parametrize("name", FILES)
def test_every_file_form_gives_the_same_tokens_and_blocks_twice(name, write):
    corpus = open_corpus(write(name, FILES[name]))
    found = documents(corpus)
    assert [tokens for tokens, _ in found] == TOKENS
    assert found == documents(corpus, workers=0) == documents(open_corpus(TEXTS))
    assert (corpus.repeatable, corpus.tokenised) == (True, name.startswith("tokens"))


OBJECTS = {
    "list": [None, *TEXTS, float("nan"), ""],
    "token lists": [[], *TOKENS, ""],
    "tuples": tuple(map(tuple, TOKENS)),
    "rows": ROWS,
    "array": np.array(TEXTS),
    "arrays of tokens": [np.array(tokens) for tokens in TOKENS],
    "pandas": pd.DataFrame({"Text": [*TEXTS, None]}),
    "pandas tokens": pd.DataFrame({"text": TOKENS}),
    "pandas column": pd.Series([None, *TEXTS], dtype="string"),
    "polars": pl.DataFrame(ROWS),
    "polars lazy": pl.LazyFrame(ROWS),
    "polars column": pl.Series(TOKENS),
    "arrow": pa.table({"text": TEXTS}),
    "arrow column": pa.chunked_array([TEXTS]),
}


@pytest.mark.usefixtures("sizes")
@pytest.mark.parametrize("name", OBJECTS)
def test_every_python_form_gives_the_same_tokens_and_blocks_twice(name):
    corpus = open_corpus(OBJECTS[name])
    found = documents(corpus)
    assert [tokens for tokens, _ in found] == TOKENS
    assert corpus.repeatable
    assert found == documents(corpus) == documents(open_corpus(TEXTS))


@given(st.text("aé日 \n\r", max_size=60), st.integers(1, 20), st.integers(1, 9))
def test_ranges_give_each_line_once(tmp_path_factory, content, range_bytes, batch_bytes):
    path = tmp_path_factory.getbasetemp() / "ranges.txt"
    path.write_bytes(content.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "_RANGE_BYTES", range_bytes)
        patch.setattr(shards, "BATCH_BYTES", batch_bytes)
        assert words(path) == [line.split() for line in content.splitlines() if line.strip()]


def test_one_huge_line_is_one_document(write):
    found = words(write("a.txt", "first\n" + f"{'x' * 99} " * 100_000 + "\nlast"))
    assert list(map(len, found)) == [1, 100_000, 1]


def test_line_breaks_inside_a_document_do_not_end_it(write):
    sources = [["a\nb\r\nc"], write("a.csv", 'text\n"a\nb\r\nc"\n'), write("a.txt", "a\u2028b\fc")]
    assert [words(source) for source in sources] == [[["a", "b", "c"]]] * 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
def test_other_encodings_must_be_named(name, encoding, write):
    path = write(name, FILES[name].decode().replace("\\u00e9", "é").encode(encoding))
    assert words(path, encoding=encoding) == TOKENS
    with pytest.raises(InputError, match="encoding="):
        words(path)


def test_a_stray_quote_far_down_a_table_loses_and_repeats_nothing(write):
    rows = [f"{number},w{number} {'x' * 60}" for number in range(30_000)]
    found = words(write("a.csv", text(["id,text", *rows, '7,a 5" nail', "8,last"])))
    assert [tokens[0] for tokens in found] == [*(f"w{n}" for n in range(30_000)), "a", "last"]


def test_a_generator_is_read_once_and_lazily():
    taken = []
    corpus = open_corpus(taken.append(tokens) or tokens for tokens in TOKENS)
    assert (len(taken), corpus.repeatable, corpus.tokenised) == (1, False, True)
    assert documents(corpus) == documents(open_corpus(TEXTS))
    with pytest.raises(InputError, match="only once"):
        documents(corpus)


def test_a_wrapped_generator_is_not_silently_empty_the_second_time():
    class Wrapped:
        inner = iter(TEXTS)

        def __iter__(self):
            return self.inner

    corpus = open_corpus(Wrapped())
    assert len(documents(corpus)) == len(TEXTS)
    with pytest.raises(InputError, match="only once"):
        documents(corpus)


@pytest.mark.usefixtures("sizes")
@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "header.jsonl", "a.jsonl.zst"])
def test_a_pipe(name, tmp_path):
    os.mkfifo(path := tmp_path / name)
    threading.Thread(target=path.write_bytes, args=[FILES[name]], daemon=True).start()
    corpus = open_corpus(path)
    assert not corpus.repeatable
    assert [tokens for tokens, _ in documents(corpus)] == TOKENS


def test_a_folder_of_documents(write, tmp_path):
    for number, document in enumerate(TEXTS):
        write(f"{number // 50}/{number:03}.txt", BOM + document.replace(" ", "\r\n").encode())
    for name in ("README.md", ".DS_Store", "labels.csv", "cover.png"):
        write(name, "not a document")
    (tmp_path / "0" / "loop").symlink_to(tmp_path)
    assert words(tmp_path) == words(sorted(tmp_path.glob("?/*.txt"))) == TOKENS
    assert "README.md, cover.png, labels.csv" in open_corpus(tmp_path).notes[0]


@pytest.mark.parametrize(
    ("suffix", "make", "items"), [("txt", text, TEXTS), ("jsonl", jsonl, ROWS)]
)
def test_a_folder_or_list_of_shards(suffix, make, items, write, tmp_path):
    paths = [write(f"part-{n}.{suffix}", make(items[20 * n : 20 * n + 20])) for n in range(6)]
    write(f"part-6.{suffix}", "")
    write("state.json", "{}")
    assert words(tmp_path) == words(paths) == words([str(path) for path in paths]) == TOKENS
    assert words([*paths, paths[0]], documents="lines") == TOKENS


def test_long_text_files_could_be_either(write, tmp_path):
    write("a.txt", "a short first file")
    write("b.txt", text())
    write("c.txt", text())
    with pytest.raises(InputError, match="documents='files' or documents='lines'"):
        open_corpus(tmp_path)
    assert len(words(tmp_path, documents="files")) == 3
    assert len(words(tmp_path, documents="lines")) == 241


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.txt.gz", gzip.compress(text())[:-20], "is whole"),
        ("cut.jsonl.zst", zstd.compress(jsonl())[:-20], "is whole"),
        ("cut.jsonl", jsonl()[:-20], "is whole"),
        ("cut.parquet", parquet(TEXTS)[:-20], "is whole"),
        ("plain.txt.gz", text(), "format that its name says"),
        ("a.tar.gz", gzip.compress(text()), "Unpack"),
        ("a.txt", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("a.csv", "id,text\n" + "1,a\n" * 50 + "2,b, c\n", "line 52 has 3 fields"),
        ("a.pdf", "%PDF", "not read"),
        ("a.jsonl", '{"body": "a"}', "no 'text' column, only body.*text_column"),
        ("a.csv", "id,body\n1,a", "no 'text' column, only id, body"),
        ("a.jsonl", '"a"', "not a JSON object"),
        ("a.jsonl", '{"text": [{"role": "user"}]}', "neither text"),
        ("a.parquet", parquet([[1, 2]]), "neither text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files_are_named(name, content, cause, write):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        words(write(name, content))


def test_nothing_at_the_path(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        open_corpus(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="no documents"):
        open_corpus(tmp_path)


@pytest.mark.parametrize(
    "source",
    [7, b"a", [[(0, 1)]], [[1, 2]], ["a", ["b"]], [["a"], "b c"], [{"a"}], ["a", 1.5]],
)
def test_what_is_not_documents(source):
    with pytest.raises(InputError, match="where a document was expected"):
        words(source)


def test_the_limit_on_one_document(write, monkeypatch):
    for module in (batch, shards):
        monkeypatch.setattr(module, "MAX_DOCUMENT_BYTES", 2 << 20)
    long = b"word " * 700_000
    packed = write("a.txt.gz", gzip.compress(long, 1))
    for source, layout in [(write("a.txt", long), None), (packed, None), (packed, "files")]:
        with pytest.raises(InputError, match="over the limit of 2 MB"):
            words(source, documents=layout)
    with pytest.raises(InputError, match="over the limit"):
        words([long.decode()])
    assert len(words(write("cr.txt", (b"x" * 999 + b"\r") * 4000))) == 4000
