import csv
import gzip
import io
import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tealeaves import InputError
from tealeaves.io import records, streams, tables

ROWS = [{"id": "007", "text": "café, noir"}, {"id": "1.10", "text": "b; c"}]
CSV = 'id,text\n007,"café, noir"\n1.10,b; c\n'
SEMICOLONS = 'id;text\n007;café, noir\n1.10;"b; c"\n'
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def read(path, **options):
    with streams.reading(path):
        return tables.read_table(path, tables.data_rows, **options).to_dicts()


FILES = {
    "clean.csv": CSV,
    "[odd] name*.csv": CSV,
    "mark.csv": "\ufeff" + CSV,
    "windows.csv": CSV.replace("\n", "\r\n"),
    "doubled-returns.csv": CSV.replace("\n", "\r\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": SEMICOLONS,
    "hint.csv": "sep=;\n" + SEMICOLONS,
    "tabs.csv": "id\ttext\n007\tcafé, noir\n1.10\tb; c",
    "commas.tsv": CSV,
    "title.csv": "My texts\n\n" + CSV,
    "padded-title.csv": "My texts;\n;\n" + SEMICOLONS,
    "empty-rows.csv": "\n" + CSV.replace("\n", "\n\n,\n"),
    "trailing-commas.csv": CSV.replace("\n", ",,\n"),
    "spaces.csv": 'id, text \n007, "café, noir"\n1.10, b; c\n',
    "packed.CSV.gz": gzip.compress(("Title\n" + CSV).encode()),
    "packed.csv.zst": streams.zstd.compress(CSV.encode()),
    "clean.jsonl": LINES,
    "mark.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "lines.json": LINES,
    "list.json": json.dumps(ROWS, indent=2),
    "list.jsonl": json.dumps(ROWS),
    "wrapped.json": json.dumps({"version": 1, "rows": ROWS}),
    "columns.json": json.dumps(pd.DataFrame(ROWS).to_dict("list")),
    "pandas.json": pd.DataFrame(ROWS).to_json(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_table(write, name):
    assert read(write(name, FILES[name])) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["t.csv", "t.json"])
def test_an_encoding_is_named_not_guessed(write, name, encoding):
    text = CSV if name == "t.csv" else json.dumps(ROWS, ensure_ascii=False)
    path = write(name, text.encode(encoding))
    assert read(path, encoding=encoding) == ROWS
    with pytest.raises(InputError, match="encoding="):
        read(path)


def test_one_column_is_not_split(write):
    assert read(write("t.csv", "words\na;b;c\nd;e;f\n")) == [{"words": "a;b;c"}, {"words": "d;e;f"}]


def test_expected_names_find_the_header_under_a_wide_title(write):
    assert read(write("t.csv", "Texts, March, final\n" + CSV), expect=["ID"]) == ROWS


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_workbook(tmp_path):
    table = [["Title"], [], ["id", "text"], ["007", "café, noir"], [], ["1.10", "b; c"]]
    assert read(workbook(tmp_path / "a.xlsx", blank=[], texts=table)) == ROWS
    notes = [["Notes"], ["Made in March"]]
    assert read(workbook(tmp_path / "b.xlsx", notes=notes, texts=table), expect=["id"]) == ROWS
    with pytest.raises(InputError, match="several sheets hold a table: one, two"):
        read(workbook(tmp_path / "c.xlsx", one=table, two=table))


@pytest.mark.parametrize("limit", [100, 1 << 30])
def test_a_late_field_is_kept(write, monkeypatch, limit):
    monkeypatch.setattr(records, "READ_WHOLE_BYTES", limit)
    rows = [{"a": "x"}] * 20_000 + [{"a": "x", "b": "y"}] * 30 + [{"a": "x"}] * 20_000
    path = write("[t].jsonl", "\n".join(map(json.dumps, rows)))
    assert read(path) == [{"b": None} | row for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "\n \n", "empty"),
        ("t.json", "[]", "no records"),
        ("t.json", "[1, 2]", "record 1 has another layout"),
        ("t.jsonl", LINES + '{"id": "3", "te', "record 3 is not valid JSON"),
        ("t.json", "[" * 100_000, "not valid JSON"),
        ("t.csv", "id,text\n1,a\n2,b,c\n3,d\n", "line 3 has 3 fields"),
        ("t.xlsx", CSV, "damaged"),
        ("t.parquet", CSV, "cannot be read"),
        ("t.csv.gz", gzip.compress(CSV.encode())[:-12], "cannot be read"),
        ("t.parquet", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("t.pkl", CSV, "format is not known"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(name, content))


def test_unpacked_size_is_limited(write, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNPACKED", 1000)
    packed = write("t.json.gz", gzip.compress(json.dumps(ROWS * 100).encode()))
    for path in packed, workbook(tmp_path / "t.xlsx", one=[["id"], ["1"]]):
        with pytest.raises(InputError, match="unpacks to more than the limit"):
            read(path)


@given(
    rows=st.lists(
        st.lists(st.from_regex(r'[a1][a,;\t"\n é]{0,6}', fullmatch=True), min_size=2, max_size=2),
        min_size=1,
    ),
    separator=st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["id", "text"], *rows])
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode())
    assert [list(row.values()) for row in read(tmp_path / "t.csv", expect=["id"])] == rows


@given(st.lists(st.sampled_from([float("nan"), 1, "NaN", '\\" NaN', "\\", "Infinity"])))
def test_only_a_bare_nan_becomes_null(values):
    expected = [None if isinstance(value, float) else value for value in values]
    assert json.loads(records.standard(json.dumps(values).encode())) == expected


def test_half_an_emoji_is_replaced():
    written = json.dumps(["\ud83d", "😀", "\\ud83d", "\ude00x"]).encode()
    assert records.decode(written, list[str], "t") == ["\ufffd", "😀", "\\ud83d", "\ufffdx"]


def test_frames_of_other_libraries():
    indexed = pd.DataFrame(ROWS).set_index("id")
    for source in indexed, pd.DataFrame(ROWS), pa.Table.from_pylist(ROWS), pl.LazyFrame(ROWS):
        assert tables.as_frame(source).to_dicts() == ROWS
    assert tables.as_frame(ROWS) is None


def test_a_minus_sign_is_no_spacing():
    table = tables.Table("t", pl.DataFrame({"Topic -1": [1], "topic-1": [2]}))
    assert (table.find("topic_-1"), table.find("topic_1")) == ("Topic -1", "topic-1")
