"""A file whose name is not UTF-8, as old archives leave them, works like any other."""

import io
import os
import sys

import polars as pl
import pytest

import tealeaves
from tealeaves.io import records

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="others refuse such names")

LATIN = os.fsdecode("café".encode("latin-1"))
SCORES = pl.DataFrame({"question": list("abcde"), "score": [1, 0, 1, 1, None]})
WRITERS = {"csv": "csv", "parquet": "parquet", "jsonl": "ndjson", "json": "json", "xlsx": "excel"}


@pytest.mark.parametrize("suffix", WRITERS)
def test_results(command, write, monkeypatch, suffix):
    monkeypatch.setattr(records, "READ_WHOLE_BYTES", 0)
    getattr(SCORES, f"write_{WRITERS[suffix]}")(content := io.BytesIO())
    path = write(f"{LATIN}/{LATIN}.{suffix}", content.getvalue())
    for given in path, path.parent, f"{LATIN}={path}":
        (model,) = command("noise", given, "--json").json["models"]
        assert (model["model"], model["mean"]) == (r"caf\xe9", 0.75)


def test_reports(command, write, tmp_path):
    path = write(f"{LATIN}.csv", SCORES.write_csv())
    page, folder = tmp_path / f"{LATIN}.html", tmp_path / LATIN
    assert command("noise", path, "--html", page, "--export", folder).status == 0
    assert r"caf\xe9" in page.read_text("utf-8")
    assert r"caf\xe9" in (folder / "models.csv").read_text("utf-8")


def test_topics_corpora_and_indexes(command, write, tmp_path):
    topics = write(f"{LATIN}.txt", "cat dog\n")
    corpus = write(f"{LATIN}/{LATIN}.csv", "id,text\n1,cat and dog\n2,a bird\n").parent
    index = tmp_path / f"{LATIN}-index"
    assert command("index", corpus, "--out", index, "--json").json["index"][0]["tokens"] == 5
    text, indexed = (
        command("coherence", topics, "--corpus", one, "--json").json["topics"]
        for one in (corpus, index)
    )
    assert text == indexed
    assert text[0]["model"] == r"caf\xe9"
    assert tealeaves.coherence(topics, tealeaves.index(corpus, index)).tokens == 5


def test_models_and_documents(command, write, tmp_path):
    texts = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"] * 9
    for number, text in enumerate(texts):
        corpus = write(f"corpus/{LATIN}{number:02}.txt", text).parent
    out = tmp_path / LATIN
    fit = ["--model", "plsi", "--topics", 3, "--held-out", 0, "--out", out, "--json"]
    assert r"caf\xe9" in command("fit", corpus, *fit).json["models"][0]["path"]
    mixtures = command("mixtures", out / "plsi-3-run1.tea", "--corpus", corpus, "--json").json
    assert r"caf\xe900" in mixtures["documents"][0]["id"]
