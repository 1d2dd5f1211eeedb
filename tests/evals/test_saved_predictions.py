"""Predictions and references as people save them score as clean ones do, or are refused."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import tealeaves
from tealeaves.errors import InputError

TRUTH = [0, 1, 2, 0, 1, 2] * 10
SAID = [0, 1, 2, 1, 1, 0] * 10
NAMES = ["cat", "dog", "bird"]
TEXTS = [f"the train number {n} left on time" for n in range(20)]


def score(predictions, reference, statistic="macro-f1"):
    result = tealeaves.noise({"m": predictions}, reference=reference, statistic=statistic)
    return result.tables["models"]["mean"].item()


def saved(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def macro(said):
    return pytest.approx(f1_score(TRUTH, said, labels=[0, 1, 2], average="macro"))


@pytest.mark.parametrize("header", [[], ["label"], ["Prediction"]])
def test_a_header_is_no_class(tmp_path, header):
    truth = saved(tmp_path / "truth.txt", ["label", *TRUTH])
    assert score(saved(tmp_path / "m.txt", header + SAID), truth) == macro(SAID)


def test_a_class_may_be_named_like_a_header(tmp_path):
    names = np.array(["gold", "silver", "bronze"])
    files = saved(tmp_path / "m.txt", names[SAID]), saved(tmp_path / "truth.txt", names[TRUTH])
    assert score(*files) == macro(SAID)


def test_classes_saved_by_numpy(tmp_path):
    np.savetxt(tmp_path / "m.txt", SAID)
    assert score(tmp_path / "m.txt", saved(tmp_path / "truth.txt", TRUTH)) == macro(SAID)


@pytest.mark.parametrize("form", ["{}.", '"{}"', "**{}**"])
def test_punctuation_makes_no_new_class(form):
    said = [NAMES[one] if n % 5 else form.format(NAMES[one]) for n, one in enumerate(SAID)]
    assert score(said, [NAMES[one] for one in TRUTH]) == macro(SAID)


@pytest.mark.parametrize("word", ["nan", "NA", "None"])
def test_a_word_for_no_answer_is_blank_unless_it_is_a_class(word):
    assert score([word, *map(str, SAID[1:])], TRUTH) == macro([-1, *SAID[1:]])
    names = [word, "mild", "severe"]
    assert score([names[one] for one in SAID], [names[one] for one in TRUTH]) == macro(SAID)


@pytest.mark.parametrize(("step", "way"), [(1, "higher"), (-1, "lower")])
def test_classes_numbered_from_elsewhere(step, way):
    with pytest.raises(InputError, match=f"one {way}"):
        score([one + step for one in SAID], TRUTH)


@pytest.mark.parametrize(
    ("lines", "mark", "statistic"),
    [(TRUTH, "\t", "macro-f1"), (TRUTH, ",", "mcc"), (TEXTS, "\t", "bleu")],
)
def test_lines_that_start_with_identifiers(tmp_path, lines, mark, statistic):
    lines = [f"{n}{mark}{line}" for n, line in enumerate(lines)]
    with pytest.raises(InputError, match="start with identifiers"):
        score(saved(tmp_path / "m.txt", lines), saved(tmp_path / "truth.txt", lines), statistic)


def record(text):
    return json.dumps({"translation": text})


@pytest.mark.parametrize(
    ("prediction", "reference", "cause"),
    [
        (str, lambda text: str([text, text]), "list written out as text"),
        (lambda text: str([text]), str, "a list or a record"),
        (record, str, "a list or a record"),
        (str, str.split, "list of words"),
        (lambda text: text[:9], lambda text: text[:9], "under four words"),
    ],
)
def test_texts_that_bleu_would_misread(prediction, reference, cause):
    rows = [
        {"question": n, "prediction": prediction(text), "reference": reference(text)}
        for n, text in enumerate(TEXTS)
    ]
    with pytest.raises(InputError, match=cause):
        tealeaves.noise(pl.DataFrame(rows), statistic="bleu")


def test_records_are_scored_against_records():
    records = [*map(record, TEXTS)]
    assert score(records, records, "chrf") == pytest.approx(100)


def test_slices_that_are_all_too_small():
    rows = [{"question": n, "score": n / 7, "part": n % 4} for n in range(100)]
    with pytest.raises(InputError, match="no slice can be scored"):
        tealeaves.noise(pl.DataFrame(rows), statistic="p95", by="part")
