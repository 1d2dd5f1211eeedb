"""Compressed input is refused before it fills memory, and honest files still read."""

import gzip
import subprocess
import sys

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import tealeaves
from tealeaves.io import parquet, streams
from tealeaves.io.streams import zstd
from tealeaves.topics.measures.embeddings import read_vectors

PACKERS = {"gz": lambda data: gzip.compress(data, 1), "zst": zstd.compress}
RESULT = b'{"model":"a","question":"q","score":1}\n'
ENDLESS = {
    "results.csv": ("noise {}", b"model,question,score\n", b"a,q,1\n"),
    "results.jsonl": ("noise {}", b"", RESULT),
    "results.json": ("noise {}", b"[", RESULT + b","),
    "votes.csv": ("arena {}", b"model_a,model_b,winner\n", b"a,b,tie\n"),
    "published.csv": ("published {}", b"model,accuracy,questions\n", b"a,0.5,10\n"),
    "blank.jsonl": ("noise {}", b"", b" " * 99 + b"\n"),
    "predictions.txt": ("noise {} --reference {} --statistic f1", b"", b"yes\n"),
    "line.txt": ("index {} --out {}.index", b"", b"cat "),
    "line.jsonl": ("index {} --out {}.index", b'{"text":"a"}\n{"text":"', b"cat "),
    "line.csv": ("index {} --out {}.index", b"id,text\n" + b"1,a cat\n" * 200_000 + b"2,", b"cat "),
    "list.json": ("index {} --out {}.index", b"[", b'"a cat",'),
}


def endless(packing, start, piece, size):
    """One packed block over and over, which costs next to nothing to make."""
    block = piece * (min(size // 8, 16 << 20) // len(piece))
    return PACKERS[packing](start) + PACKERS[packing](block) * (size // len(block) + 1)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNPACKED", 4 << 20)
    monkeypatch.setattr(streams, "MAX_LINE", 2 << 20)


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("name", ENDLESS)
def test_past_a_limit(command, write, low_limits, name, packing):
    typed, start, piece = ENDLESS[name]
    path = write(f"{name}.{packing}", endless(packing, start, piece, 8 << 20))
    refusal = command(*(word.format(path) for word in typed.split())).refusal
    assert "unpacks to more than the limit" in refusal


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_five_gigabytes_are_refused_in_less_than_one(write):
    path = write("results.jsonl.zst", endless("zst", b"", RESULT, 5 << 30))
    script = """
import pathlib, sys, tealeaves.cli
print(tealeaves.cli.run(["noise", sys.argv[1]]))
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    run = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    status, kilobytes = map(int, run.stdout.split())
    assert status == 2
    assert "more than the limit of 4 GB" in run.stderr
    assert kilobytes < 1_000_000


def test_a_very_compressible_table_reads(write):
    rows = (f'{{"question":{n},"score":{n % 4 // 3},"pad":"{"a" * 50_000}"}}\n' for n in range(400))
    path = write("results.jsonl.zst", zstd.compress("".join(rows).encode()))
    assert path.stat().st_size < 20_000
    assert tealeaves.noise(path).models["mean"].item() == 0.25


@pytest.mark.parametrize(
    ("name", "start", "row"), [("a.txt.gz", b"", b"%s\n"), ("a.csv.zst", b"id,text\n", b'1,"%s"\n')]
)
def test_a_corpus_has_no_limit_in_all(write, tmp_path, low_limits, name, start, row):
    pack = PACKERS[name.rpartition(".")[2]]
    path = write(name, pack(start + row % (b"a cat " * 1000) * 1000))
    assert tealeaves.index(path, tmp_path / "index").index["tokens"].item() == 2_000_000


@pytest.mark.parametrize("writer", ["polars", "pyarrow"])
def test_parquet_sizes_are_those_that_arrow_reads(tmp_path, writer):
    columns = {f"c{n}": [f"{row}" * 40 for row in range(300)] for n in range(20)}
    frame = pl.DataFrame(columns | {"same": [1.5] * 300, "list": [[True, False]] * 300})
    path = tmp_path / "table.parquet"
    frame.write_parquet(path, row_group_size=100, use_pyarrow=writer == "pyarrow")
    about = pq.read_metadata(path)
    expected = [
        sum(max(one.total_uncompressed_size, 4 * one.num_values) for one in chunks)
        for group in map(about.row_group, range(about.num_row_groups))
        for chunks in [map(group.column, range(group.num_columns))]
    ]
    assert [size for size, _ in parquet._group_sizes(path)] == expected


def test_parquet_past_a_limit(command, tmp_path, low_limits):
    rows, long = tmp_path / "rows.parquet", tmp_path / "long.parquet"
    pl.select(question=pl.repeat(1, 2_000_000), score=1).write_parquet(rows)
    pl.DataFrame({"text": ["cat " * 600_000]}).write_parquet(long, statistics=False)
    assert "more than the limit" in command("noise", rows).refusal
    assert "more than the limit" in command("index", long, "--out", tmp_path / "index").refusal


def test_parquet_that_repeats_one_long_value(command, tmp_path):
    repeated = pa.DictionaryArray.from_arrays([0] * 5000, ["cat " * 250_000])
    table, path = pa.table({"question": repeated, "score": [1] * 5000}), tmp_path / "a.parquet"
    pq.write_table(table, path, store_schema=False)
    assert "more than the limit of 4 GB" in command("noise", path).refusal


def test_a_stray_value_in_a_far_corner_of_a_sheet(command, tmp_path):
    def book(name, corner):
        with xlsxwriter.Workbook(tmp_path / name) as made:
            sheet = made.add_worksheet()
            for at, row in enumerate([("question", "score"), ("a", 1), ("b", 0)]):
                sheet.write_row(at, 0, row)
            sheet.write("XFD1048576", corner, made.add_format({"bold": True}))
        return tmp_path / name

    assert "1,048,576 rows and 16,384 columns" in command("noise", book("a.xlsx", "x")).refusal
    assert command("noise", book("b.xlsx", None), "--json").json["models"][0]["mean"] == 0.5


@pytest.mark.parametrize(("name", "piece"), [("a.vec.zst", b"1 "), ("a.bin.zst", b"\n")])
def test_vectors_that_never_end(write, low_limits, name, piece):
    path = write(name, endless("zst", b"9 2\n", piece, 1 << 30))
    with pytest.raises(tealeaves.InputError, match=r"more than the limit|not a whole word2vec"):
        read_vectors(path, ["cat"])
