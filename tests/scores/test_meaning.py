"""Tables whose columns or scales could be misread."""

import itertools
import json
import random

import polars as pl
import pytest

from tealeaves.errors import InputError
from tealeaves.io import records
from tealeaves.io.paths import named_path


def crossed(column, levels, score=lambda level: 1):
    return [
        {"model": model, "question": question, column: level, "score": score(level)}
        for model, question, level in itertools.product("ab", range(12), levels)
    ]


def test_a_metric_column_is_chosen_from(read):
    rows = crossed("metric", ["acc", "latency"], {"acc": 1, "latency": 300}.get)
    with pytest.raises(InputError, match=r"acc, latency.*`metric`"):
        read(rows)
    assert set(read(rows, metric="acc").means.values()) == {1}
    assert set(read(rows, metric="latency").means.values()) == {300}
    with pytest.raises(InputError, match="metric"):
        read(rows, metric="f1")


def test_each_eval_may_have_its_own_metric(read):
    rows = [{**row, "eval": row["metric"] + "s"} for row in crossed("metric", ["em", "f1"])]
    assert len(read(rows).rows) == 48


@pytest.mark.parametrize("column", ["task", "Dataset", "benchmark"])
def test_tasks_whose_identifiers_restart_are_evals(read, column):
    means = read(crossed(column, ["x", "y"], {"x": 1, "y": 0}.get)).means
    assert means == {("x", "a"): 1, ("x", "b"): 1, ("y", "a"): 0, ("y", "b"): 0}


def test_a_task_for_each_question_is_not_an_eval(read):
    rows = [{**row, "task": f"Do {row['question']}"} for row in crossed("trial", [1, 2])]
    assert len(read(rows).means) == 2


@pytest.mark.parametrize(
    ("column", "levels", "named"),
    [
        ("seed", [1, 2, 3], "'sample': 'seed'.*'run': 'seed'"),
        ("temperature", [0, 1], "'eval': 'temperature'"),
        ("temperature", [0, 0.8, 0.8, 0.8], "'eval': 'temperature'"),
        ("split", ["dev", "test"], "'eval': 'split'"),
        ("persona", ["pirate", "judge"] * 2, "'eval': 'persona'"),
    ],
)
def test_a_factor_stops_the_reading(read, column, levels, named):
    with pytest.raises(InputError, match=named):
        read(crossed(column, levels))
    assert len(read(crossed(column, levels), columns={"eval": column}).means) == 2 * len({*levels})


@pytest.mark.parametrize("column", ["trial", "repeat", "epoch", "attempt", "sample_idx", "i"])
def test_counters_and_columns_that_vary_by_row_leave_samples_alone(read, write, column):
    draw = random.Random(0)
    rows = [
        {
            **row,
            "latency": draw.randrange(20),
            "response": f"text {draw.random()}",
            "finish": draw.choice(["stop", "length"]),
            "seed": draw.randrange(10**9),
            "temperature": row["model"] == "a",
        }
        for row in crossed(column, [0, 1, 2])
    ]
    assert len(read(rows).rows) == 72
    assert len(read(write("t.csv", pl.DataFrame(rows).write_csv())).rows) == 72


def test_the_identifier_wins_over_the_text(read, write):
    text = "question,question_id,score\nWhich?,1,1\nWhich?,2,0\n"
    assert read(write("m.csv", text)).rows == [("m", "1", 1), ("m", "2", 0)]
    with pytest.raises(InputError, match="'question': 'question'"):
        read(write("m.csv", "question,question_id,score\nWho?,1,1\nWhy?,1,0\n"))


def test_percentages_beside_bare_numbers_are_refused(read, write):
    marked = write("a.csv", "question,score\n1,76%\n2,50%\n")
    with pytest.raises(InputError, match="no % sign"):
        read(marked, write("b.csv", "question,score\n1,76\n2,50\n"))
    with pytest.raises(InputError, match="no % sign"):
        read(write("w.csv", "question,a,b\n1,76%,76\n2,50%,50\n"))
    means = read(marked, write("c.csv", "question,score\n1,0.76\n2,0.5\n")).means
    assert [*means.values()] == pytest.approx([0.63, 0.63])


def test_facts_about_questions_are_not_models(read, write):
    text = "question,{},a,b\nq,1,0,1\nr,5,1,1\n"
    assert read(write("w.csv", text.format("difficulty"))).models == ["a", "b"]
    with pytest.raises(InputError, match="'hops' is not on the 0 to 1 scale"):
        read(write("w.csv", text.format("hops")))


def test_a_table_of_accuracies_is_sent_to_published(read, write):
    with pytest.raises(InputError, match="tealeaves published"):
        read(write("t.csv", "model,accuracy\na,0.5\nb,0.6\n"))


@pytest.mark.parametrize("block", [31, 32, 33, 1 << 20])
def test_a_field_between_the_probes_of_a_large_file_is_read(read, write, monkeypatch, block):
    monkeypatch.setattr(records, "_BLOCK_BYTES", block)
    monkeypatch.setattr(records, "READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(records, "_PROBES", 1)
    rows = [{"question": number, "score": 1} for number in range(9000)]
    rows[4000]["run"] = "second"
    found = read(write("t.jsonl", "\n".join(map(json.dumps, rows)))).records
    assert [row["question"] for row in found if row.get("run")] == ["4000"]


def test_a_name_may_precede_a_path(write):
    path = write("lr=3.csv", "")
    assert named_path(str(path)) == (None, path)
    assert named_path(f"new={path}") == ("new", path)
