import json
import runpy
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tealeaves
from tealeaves import InputError, compare, noise, plan


def test_json_has_the_documented_tables_and_nothing_costly(command, example):
    result = command("noise", example, "--json").json
    beside = ["options", "verdicts", "signatures", "note_codes", "notes"]
    assert [*result] == ["format", "evals", "models", "pairs", *beside]
    errors = {"eval", "questions", "se_total", "se_data", "se_prediction"}
    tested = errors | {"se", "ci_low", "ci_high"}
    assert errors <= {*result["evals"][0]}
    assert tested | {"model", "mean", "rank_low", "rank_high"} <= {*result["models"][0]}
    assert tested | {"a", "b", "difference", "p", "p_adjusted"} <= {*result["pairs"][0]}


def test_one_sample_leaves_the_split_unknown(passes):
    result = noise(passes([0.4, 0.6], 30))
    for rows in (result.evals, result.models, result.pairs):
        assert set(rows["se_data", "se_prediction"].rows()) == {(None, None)}
    assert "A second sample of each question" in result.notes[0]


def test_intervals_agree_with_p(passes):
    pairs = noise(passes(np.linspace(0.2, 0.8, 25), 40, 2)).pairs
    assert ((pairs["ci_low"] * pairs["ci_high"] > 0) == (pairs["p"] < 0.05)).all()


def test_eval_commands_import_neither_numba_nor_scipy_stats(example):
    code = (
        "import sys, tealeaves.cli as cli\n"
        "assert cli.run(['noise', sys.argv[1]]) == cli.run(['plan', sys.argv[1]]) == 0\n"
        "import tealeaves.evals.compare\n"
        "assert not {'numba', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, example], check=True, capture_output=True)


def test_the_example_is_what_its_script_makes(example):
    made = runpy.run_path(example.with_name("simulate_results.py"))["simulate"]()
    assert pl.read_csv(example).rows() == made.rows()


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(tealeaves, "nothing")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("model,score\na,1\n", "question"),
        ("model,question,score\n", "no scores"),
        ("model,question,score\na,1,1\na,2,maybe\n", "maybe"),
        ("model,question,score\na,1,1\nb,1,0\n", "one question"),
    ],
)
@pytest.mark.parametrize("name", ["noise", "compare", "plan"])
def test_bad_files_get_one_line(command, write, name, content, cause):
    refusal = command(name, write("bad.csv", content)).refusal
    assert "bad.csv" in refusal
    assert cause in refusal


def test_bad_arguments_get_one_line(command, example):
    assert "absent.csv" in command("noise", "absent.csv").refusal
    assert "--alpha" in command("noise", example, "--alpha", 5).refusal
    assert "pass@5" in command("noise", example, "--average", "pass@k").refusal


def test_too_many_models_are_refused():
    with pytest.raises(InputError, match="over the limit"):
        noise(np.zeros((6001, 2)))


@settings(max_examples=120)
@given(st.integers(0, 10**6))
def test_any_small_design_gets_an_answer_or_a_refusal(seed):
    random = np.random.default_rng(seed)
    shape = random.integers([1, 1, 1, 2, 1], [3, 4, 3, 7, 4])
    places = np.indices(shape).reshape(5, -1)
    frame = pl.DataFrame(
        dict(zip(["eval", "model", "run", "question", "sample"], places, strict=True))
    )
    frame = frame.with_columns(
        score=(random.random(frame.height) < random.choice([0, 0.5, 0.5, 1]))
        * random.choice([1, 2.5]),
        cluster=pl.col("question") % random.integers(1, 4),
    ).with_columns(answer="score")
    frame = frame.filter(random.random(frame.height) < random.choice([0.4, 0.8, 1]))
    frame = frame.drop(name for name in ("run", "cluster", "answer") if random.random() < 0.6)
    analyses = (
        lambda: noise(frame, averaging=True, diagnose=True),
        lambda: compare(frame, baseline=0, candidate=1, margin=0.1, averaging=True),
        lambda: plan(frame, difference=0.1, questions=50, question_cost=1, sample_cost=1),
    )
    for analysis in analyses:
        try:
            result = analysis()
        except InputError:
            continue
        assert not {"nan", "None"} & set(repr(result).replace(".", " ").split())
        assert json.loads(result.to_json())["format"] == 1
        for rows in result.tables.values():
            assert not np.isnan(rows.select(pl.col(pl.Float64).fill_null(0)).to_numpy()).any()
        for details in getattr(result, "details", {}).values():
            for rows in (
                details.curves,
                details.pass_rates,
                details.detectable,
                details.close_pairs,
            ):
                assert rows is None or rows.width
