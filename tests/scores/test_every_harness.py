"""The rules that hold for every harness, on known answers written in each layout."""

import json
from statistics import fmean

import harness_layouts as layouts
import pytest
from harness_layouts import Answer
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves import InputError


def writers(names):
    return [getattr(layouts, name) for name in names.split()]


def each(some):
    return pytest.mark.parametrize("layout", some, ids=lambda layout: layout.__name__)


PROMPTFOO = "promptfoo promptfoo_lines promptfoo_csv old_promptfoo_csv"
NUMBERED = "lm_eval old_lm_eval inspect lighteval helm terminal_bench opencompass"
UNNUMBERED = f"old_lighteval printed_lighteval deepeval {PROMPTFOO}"
EVERY = writers(f"{NUMBERED} {UNNUMBERED} old_opencompass human_eval evalplus swe_bench harbor")
STATING = [one for one in EVERY if one not in writers(PROMPTFOO)[1:] + writers("human_eval")]
WITH_TOPICS = writers(
    f"lm_eval inspect lighteval old_lighteval helm human_eval deepeval {PROMPTFOO}"
)

WORDS = st.sampled_from(["topic", "pass", "model", "score", "total", "NaN", 'a "b", c', "é 問"])
ANSWERS = st.lists(st.tuples(WORDS, WORDS, st.booleans()), min_size=2, max_size=6).map(
    lambda rows: [Answer(f"{text} {n}", *rest) for n, (text, *rest) in enumerate(rows)]
)
KNOWN = [Answer(f"PRIVATE text {n}", "odd" if n % 2 else "even", n in (0, 2, 3)) for n in range(8)]


def written(layout, folder, answers=KNOWN):
    layout(folder, answers, fmean(one.passed for one in answers))
    return folder


def scores_of(found, model):
    return {question: score for name, question, score in found.rows if name == model}


@each(EVERY)
@settings(max_examples=6)
@given(answers=ANSWERS, encoding=st.sampled_from([None, "utf-8-sig", "utf-16"]))
def test_what_was_written_is_read_back(read, tmp_path_factory, layout, answers, encoding):
    folder = written(layout, tmp_path_factory.mktemp("run"), answers)
    for path in folder.rglob("*.*") if encoding else []:
        if path.suffix in (".json", ".jsonl", ".csv"):
            path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    found = read(folder, encoding="utf-16" if encoding == "utf-16" else "utf-8")
    assert sorted(score for *_, score in found.rows) == sorted(one.passed for one in answers)
    assert len({question for _, question, _ in found.rows}) == len(answers)
    assert (len(found.models), found.whole.left_out) == (1, [])


@each(STATING)
def test_a_stated_score_is_reproduced_or_nothing_is_read(read, tmp_path, layout):
    layout(tmp_path, KNOWN, 0.75)
    if layout is layouts.old_opencompass:  # Only the stated score could show how it marks answers.
        with pytest.raises(InputError, match="do not give the score of each question"):
            read(tmp_path)
        return
    with pytest.raises(InputError, match=r"0\.375, but the harness reported 0\.75.*trust_scores"):
        read(tmp_path)
    trusted = read(tmp_path, trust_scores=True)
    assert list(trusted.means.values()) == [0.375]
    assert "reported 0.75" in trusted.notes


@each(writers(f"{NUMBERED} {UNNUMBERED}"))
@settings(max_examples=4)
@given(order=st.permutations(KNOWN), kept=st.integers(5, 8))
def test_runs_in_another_order_are_paired_by_content(read, tmp_path_factory, layout, order, kept):
    runs = {"a": KNOWN, "b": order[:kept]}
    found = read({n: written(layout, tmp_path_factory.mktemp(n), run) for n, run in runs.items()})
    a, b = scores_of(found, "a"), scores_of(found, "b")
    assert len(b) == kept
    assert b.items() <= a.items()


@each(writers(NUMBERED))
def test_other_questions_under_the_same_ids_are_refused(read, tmp_path, layout):
    edited = [Answer("PRIVATE too", "odd", True), *KNOWN[1:]]
    runs = {"a": written(layout, tmp_path / "a"), "b": written(layout, tmp_path / "b", edited)}
    with pytest.raises(InputError, match="same identifier for 1 question") as refusal:
        read(runs)
    assert "PRIVATE" not in str(refusal.value)
    found = read(runs, trust_ids=True)
    assert scores_of(found, "a") == scores_of(found, "b")


@each(EVERY)
def test_a_named_folder_pools_its_runs(read, tmp_path, layout):
    written(layout, tmp_path / "first")
    written(layout, tmp_path / "second", [one._replace(passed=True) for one in KNOWN])
    found = read(f"mine={tmp_path}")
    assert found.models == ["mine"]
    assert list(found.means.values()) == [(0.375 + 1) / 2]
    assert (len(found.rows), len(scores_of(found, "mine"))) == (16, 8)
    assert len(read(tmp_path).models) == 2


@each(WITH_TOPICS)
def test_metadata_plays_any_role(read, tmp_path, layout):
    folder = written(layout, tmp_path)
    by_eval = read(folder, columns={"eval": "topic"}).means
    assert {name: mean for (name, _), mean in by_eval.items()} == {"even": 0.5, "odd": 0.25}
    rows = read(folder, columns={"slice": "topic"}, cluster="topic").records
    assert [(row["slice"], row["cluster"]) for row in rows] == [(one.topic,) * 2 for one in KNOWN]
    with pytest.raises(InputError, match=r"no 'level' .* only .*topic.* Give `by` one of those"):
        read(folder, columns={"slice": "level"})


@each(EVERY)
@pytest.mark.parametrize(
    "options",
    [
        {"metric": "absent"},
        {"filter": "absent"},
        {"split": "absent"},
        {"sheet": "absent"},
        {"instances": "absent"},
        {"cluster": "absent"},
        {"columns": {"eval": "absent"}},
        {"columns": {"model": "absent"}},
    ],
    ids=str,
)
def test_no_option_is_ignored(read, tmp_path, layout, options):
    with pytest.raises(InputError):
        read(written(layout, tmp_path), **options)


@each(EVERY)
def test_no_question_or_setting_reaches_the_rows_or_notes(read, tmp_path, layout):
    found = read(written(layout, tmp_path))
    assert "PRIVATE" not in json.dumps(found.records) + found.notes


@each(writers(UNNUMBERED))
def test_text_is_shown_on_request(read, tmp_path, layout):
    found = read(written(layout, tmp_path), show_text=True)
    assert all(one.text in row[1] for one, row in zip(KNOWN, found.rows, strict=True))


def test_the_layouts_of_one_harness_pair_with_each_other(read, tmp_path):
    for names in PROMPTFOO, "lm_eval old_lm_eval", "lighteval old_lighteval printed_lighteval":
        runs = {one.__name__: written(one, tmp_path / one.__name__) for one in writers(names)}
        first, *others = (scores_of(read(runs), name) for name in runs)
        assert all(other == first for other in others)
