"""Known scores, written in every layout, come back as they were."""

import csv
import io
import json

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves import InputError
from tealeaves.io import records

WORDS = ["topic", "pass", "model", "score", "sum", "question", "id", "007", "1.10", 'é, "x"']
MODELS = ["base", "cand", "gpt-4.1"]


@st.composite
def results(draw, models=MODELS):
    """From model to question to score. Some questions are words that a reader also looks for."""
    words = draw(st.lists(st.sampled_from(WORDS), unique=True, max_size=3))
    questions = draw(st.permutations([*words, "q1", "q2", "q3", "q4"]))
    names = draw(st.lists(st.sampled_from(models), unique=True, min_size=2, max_size=3))
    return {name: {one: draw(st.integers(0, 1)) for one in questions} for name in names}


def triples(data):
    return sorted((m, q, score) for m, scores in data.items() for q, score in scores.items())


def long(data, model="model", question="question", score="score"):
    return [{model: m, question: q, score: value} for m, q, value in triples(data)]


def wide(data):
    questions = next(iter(data.values()))
    return [{"question": q} | {m: scores[q] for m, scores in data.items()} for q in questions]


def counted(data):
    return [{"model": m, "question": q, "count": 2, "correct": 2 * s} for m, q, s in triples(data)]


def as_csv(rows, mark=",", before="", ending="\n"):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=mark, lineterminator=ending)
    writer.writeheader()
    writer.writerows(rows)
    return before + text.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def by_polars(rows, method):
    buffer = io.BytesIO()
    getattr(pl.DataFrame(rows), method)(buffer)
    return buffer.getvalue()


FORMATS = {
    "t.csv": as_csv,
    "windows.csv": lambda rows: as_csv(rows, ";", "\ufeffResults of March\r\n\r\n", "\r\n"),
    "t.tsv": lambda rows: as_csv(rows, "\t"),
    "t.jsonl": as_lines,
    "t.json": json.dumps,
    "under.json": lambda rows: json.dumps({"errors": [{"code": 1}] * 99, "run": {"rows": rows}}),
    "columns.json": lambda rows: pd.DataFrame(rows).to_json(),
    "index.json": lambda rows: pd.DataFrame(rows).to_json(orient="index"),
    "split.json": lambda rows: pd.DataFrame(rows).to_json(orient="split"),
    "t.parquet": lambda rows: by_polars(rows, "write_parquet"),
    "t.xlsx": lambda rows: by_polars(rows, "write_excel"),
}


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=12)
@given(data=results(), shape=st.sampled_from([long, wide, counted]))
def test_every_shape_in_every_format(read, write, name, data, shape):
    assert sorted(read(write(name, FORMATS[name](shape(data)))).rows) == triples(data)


@settings(max_examples=30)
@given(
    data=results(WORDS),
    name=st.sampled_from(["t.csv", "windows.csv", "t.jsonl", "t.json"]),
    question=st.sampled_from(["question", "id", "task_id", "sample_id", "user_input"]),
    score=st.sampled_from(["score", "reward"]),
)
def test_any_word_can_be_a_model(read, write, data, name, question, score):
    rows = long(data, question=question, score=score)
    # A row that spells out the header is a header.
    rows = [row for row in rows if list(row.values())[:2] != ["model", question]]
    expected = sorted(tuple(row.values()) for row in rows)
    assert sorted(read(write(name, FORMATS[name](rows))).rows) == expected
    assert sorted(read(rows).rows) == expected


def each(data, make):
    return {m: {q: make(score) for q, score in scores.items()} for m, scores in data.items()}


def listed(scores):
    return [{"id": question, "score": score} for question, score in scores.items()]


KEYED = {
    "scores": lambda data: data,
    "booleans": lambda data: each(data, bool),
    "records": lambda data: each(data, lambda score: {"score": score, "latency": 3}),
    "samples": lambda data: each(data, lambda score: [score]),
    "under a key": lambda data: {"version": 2, "results": data},
    "lists": lambda data: {model: listed(scores) for model, scores in data.items()},
    "runs": lambda data: [{"model": m, "results": listed(one)} for m, one in data.items()],
    "stated": lambda data: {
        model: {"accuracy": round(sum(one.values()) / len(one), 3), "results": listed(one)}
        for model, one in data.items()
    },
    "by question": lambda data: {row.pop("question"): row for row in wide(data)},
}


@pytest.mark.parametrize("layout", KEYED)
@settings(max_examples=12)
@given(data=results())
def test_json_keyed_by_model_and_question(read, write, layout, data):
    assert sorted(read(write("t.json", json.dumps(KEYED[layout](data)))).rows) == triples(data)


@pytest.mark.parametrize("layout", ["scores", "booleans", "records"])
@settings(max_examples=12)
@given(data=results())
def test_one_model_keyed_by_question(read, write, layout, data):
    keyed = KEYED[layout](data)
    assert sorted(read(keyed).rows) == triples(data)
    paths = [write(f"{model}.json", json.dumps(one)) for model, one in keyed.items()]
    assert sorted(read(*paths).rows) == triples(data)
    assert sorted(read(*keyed.values()).means.values()) == pytest.approx(
        sorted(sum(one.values()) / len(one) for one in data.values())
    )


NESTED = [
    {
        "case": {"name": f"q{number}", "repo": f"r{number // 2}"},
        "evaluation": {"why": 'It said "no"\\', "score": number / 4, "rouge.l": 1 - number / 4},
        "checks": [{"value": 0.5}, {"value": float(number % 2)}],
        "a.b": number,
    }
    for number in range(4)
]


@pytest.fixture(
    params=[
        "t.jsonl",
        "large.jsonl",
        "t.json",
        "under.json",
        "t.parquet",
        "t.csv",
        "records",
        "pandas",
    ]
)
def nested(request, write, monkeypatch):
    if request.param == "large.jsonl":
        monkeypatch.setattr(records, "READ_WHOLE_BYTES", 0)
        return write("t.jsonl", as_lines(NESTED))
    if request.param == "t.csv":
        return write("t.csv", as_csv([{k: json.dumps(v) for k, v in r.items()} for r in NESTED]))
    if request.param in FORMATS:
        return write(request.param, FORMATS[request.param](NESTED))
    return NESTED if request.param == "records" else pd.DataFrame(NESTED)


def test_dotted_paths(read, nested):
    def scores(columns=(), **options):
        found = read(nested, columns={"question": "case.name", **dict(columns)}, **options)
        assert [question for _, question, _ in found.rows] == ["q0", "q1", "q2", "q3"]
        return [score for *_, score in found.rows]

    assert scores({"score": "evaluation.score"}) == [0, 0.25, 0.5, 0.75]
    assert scores(metric="evaluation.rouge.l") == [1, 0.75, 0.5, 0.25]
    assert scores({"score": "checks.1.value"}) == scores(metric="checks[-1].value") == [0, 1, 0, 1]
    assert scores({"score": "a.b"}) == [0, 1, 2, 3]
    found = read(nested, columns={"question": "case.name"}, metric="a.b", cluster="case.repo")
    assert [row["cluster"] for row in found.records] == ["r0", "r0", "r1", "r1"]
    with pytest.raises(InputError, match=r"no 'evaluation\.scor' column.*evaluation\.score"):
        scores({"score": "evaluation.scor"})
    with pytest.raises(InputError, match=r"'score': 'evaluation\.score'"):
        scores({"score": "evaluation"})


def test_a_path_that_only_late_records_have(read, write):
    rows = [{"id": number, "grade": None} for number in range(300)]
    rows += [{"id": "x", "grade": {"value": 1}}, {"id": "y", "grade": {"value": 0.5}}]
    found = read(write("t.jsonl", as_lines(rows)), columns={"score": "grade.value"})
    assert found.rows == [("t", "x", 1), ("t", "y", 0.5)]


@settings(max_examples=30)
@given(
    data=results(),
    shape=st.sampled_from([long, wide, counted]),
    column=st.sampled_from(["topic", "dataset", "eval", "cluster"]),
)
def test_a_slice_changes_nothing_else(read, data, shape, column):
    rows = [row | {column: "xy"[row["question"] in ("q1", "q2")]} for row in shape(data)]
    plain, sliced = read(rows), read(rows, columns={"slice": column})
    slices = [row.pop("slice") for row in sliced.records]
    assert (sliced.records, sliced.notes) == (plain.records, plain.notes)
    assert slices == ["xy"[row["question"] in ("q1", "q2")] for row in plain.records]


def test_a_slice_is_never_found_by_name_and_must_be_there(read, write):
    text = "question,slice,score\n1,x,1\n2,y,0\n"
    assert "slice" not in read(write("runs/a.csv", text)).records[0]
    folder = write("runs/b.csv", "question,score\n1,1\n2,0\n").parent
    with pytest.raises(InputError, match=r"b\.csv: there is no 'slice' column.*`by`"):
        read(folder, columns={"slice": "slice"})


@pytest.mark.parametrize("usual", [(0, 1), (False, True), ("fail", "pass"), ("0", "1")])
@pytest.mark.parametrize(("late", "meant"), [(0.5, 0.5), (True, 1), ("50%", 0.5), ("No", 0)])
@pytest.mark.parametrize("name", ["t.jsonl", "t.csv"])
def test_a_late_score_of_another_type(read, write, monkeypatch, name, usual, late, meant):
    monkeypatch.setattr(records, "READ_WHOLE_BYTES", 0)
    rows = [{"question": n, "score": score} for n, score in enumerate([*usual * 150, late])]
    found = read(write(name, FORMATS[name](rows))).rows
    assert [score for *_, score in found] == [0, 1] * 150 + [meant]
