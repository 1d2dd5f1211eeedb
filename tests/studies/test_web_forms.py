"""Mechanical Turk's batch results, in each shape that its form elements give."""

import csv
import json

import polars as pl
import pytest

from tealeaves import InputError, study_import


def shared_name(options, chosen):
    return {"intruder": {str(n): n == chosen for n in range(1, len(options) + 1)}}


FORMS = {
    "one name, numbers": shared_name,
    "one name, words": lambda options, chosen: {
        "answer": {word: n == chosen for n, word in enumerate(options, 1)}
    },
    "a name each": lambda options, chosen: {
        f"option{n}": {"on": n == chosen} for n in range(1, len(options) + 1)
    },
    "a name and a value each": lambda options, chosen: {
        f"btn{n}": {f"option_{n}": n == chosen} for n in range(1, len(options) + 1)
    },
    "classifier": lambda options, chosen: {"category": {"label": options[chosen - 1]}},
    "select": lambda _, chosen: {"pick": str(chosen)},
}


def as_columns(form):
    cells = {}
    for name, value in form.items():
        inner = {f".{key}": one for key, one in value.items()} if isinstance(value, dict) else {}
        for key, one in (inner or {"": value}).items():
            cells[f"Answer.{name}{key}"] = str(one).lower()
    return cells


def as_json(form):
    return {"Answer.taskAnswers": json.dumps([form])}


def batch(study, form, saved, **other_fields):
    """The worker picks each task's options in turn. Rows stop before Approve and Reject."""
    rows, expected = [], []
    for number, task in enumerate(study.tasks):
        expected.append(choice := number % len(task["options"]))
        fields = form(task["options"], choice + 1) | other_fields
        labels = {"WorkerId": "A1", "AssignmentStatus": "Submitted", "Input.task": task["code"]}
        rows.append(labels | saved(fields))
    names = list(dict.fromkeys(name for row in rows for name in row))
    with (path := study.path.with_name("batch.csv")).open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow([*names, "Approve", "Reject"])
        writer.writerows([row.get(name, "") for name in names] for row in rows)
    return path, expected


def choices(study):
    return [row["choice"] for row in study.query("SELECT choice FROM answers ORDER BY task")]


@pytest.mark.parametrize("saved", [as_json, as_columns])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_choices_made(study, form, saved):
    path, expected = batch(study, FORMS[form], saved, comments="good", consent={"on": True})
    study_import(study.path, path)
    assert choices(study) == expected


@pytest.mark.parametrize("saved", [as_json, as_columns])
@pytest.mark.parametrize("name", ["intruder", "Answer.intruder"])
def test_of_two_questions_the_user_names_one(study, saved, name):
    path, expected = batch(study, shared_name, saved, confidence="2")
    with pytest.raises(InputError, match=r"Answer\.intruder.*answer_column"):
        study_import(study.path, path)
    study_import(study.path, path, answer_column=name)
    assert choices(study) == expected


@pytest.mark.parametrize("kind", [pl.Boolean, pl.Int8])
def test_any_table_may_have_a_column_an_option(study, kind):
    code = study.real("rating")[0]["code"]
    ticks = {"good": [True, False, False], "middling": [False] * 3, "bad": [False, True, False]}
    rows = pl.DataFrame(ticks).cast(kind).with_columns(task=pl.lit(code), rater=pl.Series([*"abc"]))
    assert "1 row with no answer" in study_import(study.path, rows).notes[0]
    assert choices(study) == [2, 0]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (lambda _: as_json({"q": {"1": True, "2": True}}), "'1 and 2'"),
        (lambda _: as_json({"q": {"0": False, "1": True, "2": False}}), "numbered from 0"),
        (lambda _: {"Answer.taskAnswers": '[{"q": '}, "row 1 .* is not JSON"),
    ],
)
def test_a_doubtful_form_imports_nothing(study, saved, message):
    with pytest.raises(InputError, match=message):
        study_import(study.path, batch(study, shared_name, saved)[0])
    assert choices(study) == []
