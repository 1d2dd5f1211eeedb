import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tealeaves import InputError
from tealeaves.io import records

ROWS = [("a", "007", 0.5), ("a", "7", 1.0), ("1.10", "007", 0.0), ("1.10", "7", 0.85)]
RECORDS = [dict(zip(("model", "question", "score"), row, strict=True)) for row in ROWS]
HEADER = "model,question,score\n"
CSV = HEADER + "a,007,0.5\na,7,1\n1.10,007,0\n1.10,7,0.85\n"
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
WIDE = "question,a,1.10\n007,0.5,0\n7,1,0.85\n"


def saved(method):
    buffer = io.BytesIO()
    getattr(pl.DataFrame(RECORDS), method)(buffer)
    return buffer.getvalue()


FILES = {
    "clean.csv": CSV,
    "clean.jsonl": LINES,
    "clean.json": json.dumps(RECORDS, indent=1),
    "clean.parquet": saved("write_parquet"),
    "clean.xlsx": saved("write_excel"),
    "german.csv": "\ufeffModel;Question;Score\r\na;007;0,5\r\na;7;1\r\n1.10;007;0\r\n1.10;7;0,85",
    "spaces.csv": CSV.replace(",", " , "),
    "title.csv": "Results, March, final\n\n" + CSV + ",,\n\n",
    "one-word-title.csv": "Results\n" + CSV.replace(",", ";"),
    "percent.csv": HEADER + "a,007,50%\na,7,100 %\n1.10,007,0%\n1.10,7,85%\n",
    "words.csv": CSV.replace(",1\n", ",TRUE\n").replace(",0\n", ",Fail\n"),
    "joined.csv": CSV.replace("a,7,1\n", "a,7,1\n" + HEADER),
    "total.csv": CSV + "Total,,2.35\n",
    "blanks.csv": CSV + "a,8,\na,9,N/A\na,10,NaN\n",
    "inches.csv": CSV.replace("\n", ',5" disk\n').replace('score,5" disk', "score,note"),
    "nan.jsonl": LINES + '{"model": "a", "question": "8", "score": NaN}\n',
    "mixed.jsonl": LINES.replace('"7"', "7").replace("1.0", "true"),
    "half-emoji.jsonl": LINES.replace("}", r', "text": "\ud83d"}', 1).replace(
        "5}", r'5, "text": "\ude00"}'
    ),
    "wide.csv": WIDE,
    "wide-extras.csv": ",question,topic,a,1.10,Mean\n0,007,x,0.5,0,.25\n1,7,y,1,0.85,.9\n"
    ",Average,,0.75,0.4,\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_rows(read, write, name):
    assert read(write(name, FILES[name])).rows == ROWS


@pytest.mark.parametrize(
    "source",
    [
        RECORDS,
        pd.DataFrame(RECORDS),
        pd.DataFrame(RECORDS).set_index(["model", "question"]),
        pd.DataFrame([*RECORDS, {"model": "a", "question": "8"}]),
        pd.DataFrame(RECORDS).astype({"model": "category", "score": "Float64"}),
        pd.DataFrame(RECORDS).to_dict("list"),
        pd.read_csv(io.StringIO(WIDE), dtype={"question": str}, index_col="question"),
        pl.LazyFrame(RECORDS),
        pa.Table.from_pylist(RECORDS),
        [record | {"score": True} if record["score"] == 1 else record for record in RECORDS],
        {"a": {"007": 0.5, "7": 1}, "1.10": pd.Series([0, 0.85], ["007", "7"])},
        {"a": pl.DataFrame(RECORDS[:2]), "1.10": pd.DataFrame(RECORDS[2:]).drop(columns="model")},
    ],
)
def test_objects_in_memory(read, source):
    assert read(source).rows == ROWS


def test_arrays_and_lists(read):
    rows = [("0", "0", 1), ("0", "1", 0), ("1", "0", 0.5), ("1", "1", 1)]
    assert read([[1, 0], [0.5, 1]]).rows == rows
    assert read(np.array([[[1, np.nan], [0, np.nan]], [[0.5, np.nan], [np.nan, 1]]])).rows == rows
    assert read(np.ma.masked_equal([[1, 0, 9], [0.5, 1, 9]], 9)).rows == rows
    assert read([True, False], np.array([0.5, 1])).rows == rows
    assert read({"0": [1, 0], "1": [[0.5], [1]]}).rows == rows
    assert read(np.ones((3, 2)), np.zeros((3, 2))).means == {("eval", "0"): 1, ("eval", "1"): 0}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"a": [1, 0], "b": [1]}, "different numbers of questions"),
        ([[1, 0], [1]], "not a table of scores"),
        (np.ones((2, 2, 2, 2)), "not a table of scores"),
        (None, "not a table of scores"),
        ([], "no scores"),
        (pd.DataFrame(), "no scores"),
        ([{"question": 1, "score": [1]}], "lists or records"),
    ],
)
def test_bad_objects(read, source, cause):
    with pytest.raises(InputError, match=cause):
        read(source)


def test_rows_per_question(read, write):
    arena = ",model,benchmark_id,example_id,count,correct,pass1\n"
    arena += '0,a,b,q,4,1,0.25\n1,a,b,r,"1,100",550,0.5\n'
    assert read(write("t.csv", arena)).records == [
        {"eval": "b", "model": "a", "question": "q", "score": 0.25, "count": 4},
        {"eval": "b", "model": "a", "question": "r", "score": 0.5, "count": 1100},
    ]
    assert read(write("m.csv", "example_id,pass1\nq,0.25\n")).records == [
        {"eval": "m", "model": "m", "question": "q", "score": 0.25, "count": 1}
    ]


def test_options_name_columns(read, write):
    path = write("t.csv", CSV.replace(HEADER, "LLM,Task ID,acc\n"))
    assert read(path, columns={"model": "llm", "question": "task_id"}, metric="acc").rows == ROWS


def test_a_question_named_like_a_total_is_kept(read, write):
    assert read(write("t.csv", CSV + "a,sum,1\n")).rows == [*ROWS, ("a", "sum", 1)]
    bare = "question,score\nq,1\nr,0\nsum,1\n"
    assert [row[1] for row in read(write("t.csv", bare + "Mean,0.67\n")).rows] == ["q", "r", "sum"]


def test_a_folder_in_another_encoding(read, write):
    folder = write("runs/t.json", json.dumps(RECORDS).encode("utf-16")).parent
    assert read(folder, encoding="utf-16").rows == ROWS


def test_workbook_cells_and_sheets(read, tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path) as book:
        pl.DataFrame({"question": [1, 2], "score": [True, False]}).write_excel(book, "first")
        pl.DataFrame({"question": [1, 2], "score": [1 / 3, 1e-12]}).write_excel(book, "second")
    assert read(path, sheet="first").rows == [("t", "1", 1), ("t", "2", 0)]
    scores = [score for *_, score in read(path, sheet="second").rows]
    assert scores == pytest.approx([1 / 3, 1e-12], rel=1e-14, abs=0)
    with pytest.raises(InputError, match="`sheet`"):
        read(path)


def test_a_model_column_with_another_name_is_pointed_out(read, write):
    with pytest.raises(InputError, match="'model': 'llm'"):
        read(write("t.csv", CSV.replace("model", "llm")))
    uneven = "bot,question,score\na,1,1\nb,1,0\nc,2,1\nd,2,1\n"
    assert "If one of bot names models" in read(write("u.csv", uneven)).notes


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234.5", "1,000,000"], [1234.5, 1e6]),
        (["12,5 %", "−3 %"], [0.125, -0.03]),
        (["0,125", "1,000"], [0.125, 1]),
        (["1 234,5", "1,5E-3"], [1234.5, 0.0015]),
    ],
)
def test_numbers_as_people_write_them(read, written, meant):
    rows = read({"question": ["q", "r"], "score": written}).rows
    assert [score for *_, score in rows] == meant


@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_decimal_commas_lose_nothing(read, scores):
    written = [repr(score).replace(".", ",") for score in scores]
    rows = read({"question": range(len(scores)), "score": written}).rows
    assert [score for *_, score in rows] == scores


def test_a_large_file_is_read_again_when_its_sample_misled(read, write, monkeypatch):
    monkeypatch.setattr(records, "READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(records, "_PROBES", 1)
    padding = LINES * 1000
    path = write("t.jsonl", padding + FILES["nan.jsonl"] + padding)
    assert read(path).rows == ROWS * 2001


def test_a_repeated_sample_index_counts_once(read, write):
    text = "question,sample,score\nq,1,1\nq,2,1\nq,1,1\nq,,0\nq,,0\n"
    found = read(write("m.csv", text))
    assert [score for *_, score in found.rows] == [1, 1, 0, 0]
    assert "left out 1 row that repeated a sample index" in found.notes
    assert len(read(write("m.csv", "question,run,sample,score\nq,1,1,1\nq,2,1,0\n")).rows) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        (HEADER, "no scores"),
        (HEADER + "a,q,\n", "no scores"),
        ("model,item,score\na,q,1\n", "no 'question' column, only model, item, score"),
        ("model,question,x,y\na,q,1,0\n", "no 'score' column"),
        ("question,loss\nq,1\nr,0\n", "--metric loss"),
        ("question,tokens,latency_ms\nq,1,30\nr,0,40\n", "no 'score' column"),
        ("question,llm,x,y\nq,a,1,2\nq,b,0,2\n", "'llm' tells apart"),
        (CSV + "a,8,good\n", "row 5 has 'good' in column 'score'"),
        (WIDE + "8,1,good\n", "row 3 has 'good' in column '1.10'"),
        (CSV + "a,8,inf\n", "finite"),
        (CSV + ",8,1\n", "'model' is blank in 1 row"),
        (CSV + "a, ,1\n", "'question' is blank in 1 row"),
        (HEADER + "a,q,1\n", "only one question"),
        (HEADER + 'a,q,"1,234"\na,r,2\n', "decimal"),
        (HEADER + "a,q,85%\na,r,70\n", "a percentage like the others"),
        (HEADER + "a,q,1\n" * 50 + "a,r,0,5\n", "line 52 has 4 fields"),
        ("question,score,x\n" + "q,1,2\n" * 50 + "r,0,5,2\n", "line 52 has 4 fields"),
        (HEADER + 'a,"q,1\na,r,0\n', "quotes from line 2"),
        ("question,score,Score\nq,1,0\n", "two columns are called 'score'"),
        ("question,a,a\nq,1,0\n", "two columns are called 'a'"),
        ("question,sample,score\nq,1,1\nq,1,0\n", "sample '1' twice, with different scores"),
        ("question,count,correct\nq,4,1\nq,4,1\n", "may be copies or more samples"),
        ("question,count,correct\nq,4,5\n", "row 1 has 5.0 in column 'correct'"),
        ("question,count,correct\nq,2.5,1\n", "whole number"),
        (CSV.replace("a,", "é,").encode("cp1252"), "--encoding"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_input_gets_one_line(command, write, content, cause):
    refusal = command("noise", write("bad.csv", content)).refusal
    assert "bad.csv" in refusal
    assert cause in refusal


def test_bad_arguments(command, write, tmp_path):
    assert "no such file" in command("noise", tmp_path / "absent.csv").refusal
    assert "no such file" in command("noise", tmp_path / "absent").refusal
    assert "holds no results" in command("noise", tmp_path).refusal
    assert "NAME=PATH" in command("noise", "base=").refusal
    assert "--filter: no input" in command("noise", write("t.csv", CSV), "--filter", "x").refusal
