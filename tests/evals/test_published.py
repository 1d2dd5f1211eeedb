import shlex

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tealeaves import published


def test_gaps_are_judged_by_the_rule_and_by_independence():
    def pair(gap):
        scores = {"a": 0.5 + gap / 2, "b": 0.5 - gap / 2}
        return published(scores, questions=2500).pairs.row(0, named=True)

    assert pair(0.01)["se"] == pytest.approx(0.01)
    verdicts = [pair(gap)["verdict"] for gap in (0.019, 0.021, 0.027, 0.029)]
    assert verdicts == ["not resolved", "likely", "likely", "resolved"]
    assert "a is likely better than" in repr(published({"a": 51.2, "b": 48.8}, questions=2500))


@pytest.mark.parametrize(
    "content",
    [
        "model,accuracy,questions\nb,40,1000\na,60.5,1000\n",
        'Model,Accuracy,N\nb,40%,"1,000"\na,60.5 %,"1,000"\n',
        "model;accuracy;n\nb;40;1000\na;60,5;1000\n",
        "model;accuracy;n\nb;40;1.000\na;60,5;1.000\n",
        "model,accuracy,n\nb,40,1\u00a0000\na,６０．５,1 000\n",
        "Model,Accuracy (%),N\nb,40,1000\na,60.5,1000\n",
    ],
)
def test_percentages_stay_percentages(command, write, content):
    path = write("table.csv", content)
    row = command("published", path, "--json").json["pairs"][0]
    assert (row["a"], row["difference"]) == ("a", pytest.approx(20.5))
    assert row["se"] == pytest.approx(1.58, abs=0.01)
    assert "a is clearly better than b" in command("published", path).text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("model,accuracy\na,0.5\n", "--questions"),
        ("model,size,accuracy\na,7,0.5\nb,70,0.6\n", "number of questions in table is unknown"),
        ("model,accuracy,n\na,85%,500\nb,0.84,500\n", "0.84% or 84%"),
        ("model,accuracy,n\na,85,500\nb,0.84,500\n", "0.84% or 84%"),
        ("eval,model,accuracy,n\nx,a,0.7,50\nx,b,0.6,50\ny,a,7,50\ny,b,6,50\n", "0.7% or 70%"),
        ("model,accuracy,n\na,60,500.000\nb,50,500.000\n", "decimal"),
        ("model,accuracy,n\na,good,10\n", "'good'"),
        ("model,accuracy,n\na,120,10\n", "'120'"),
        ("model,accuracy,n\na,0.5,1\n", "whole number"),
        ("model,accuracy,n\na,0.5,10\na,0.6,10\n", "more than one row"),
    ],
)
def test_bad_tables(command, write, content, cause):
    assert cause in command("published", write("table.csv", content)).refusal


def read(result):
    rows = result["models"] if isinstance(result, dict) else result.models.to_dicts()
    return {(row["eval"], row["model"]): (row["mean"], row["questions"]) for row in rows}


GRID = {
    ("Maths", "a"): (70.1, 1400),
    ("Maths", "b"): (71.0, 1400),
    ("Code", "a"): (60.4, 164),
    ("Code", "b"): (64.0, 164),
}
SIZES = ("--size", "maths=1,400", "--size", "Code=164")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Model,Maths,Code\na,70.1,60.4\nb,71.0,64.0\n", SIZES),
        ("Model,Params,Maths,Code,Mean\na,7,70.1,60.4,65.3\nb,70,71.0,64.0,67.5\n", SIZES),
        ("Model,Maths,Chat,Code\na,70.1,8.3,60.4\nb,71.0,7.9,64.0\n", SIZES),
        ("Method,Maths (%),Code ↑\nOpen,,\na,70.1 ± 0.3,60.4†\nb,**71.0**,64.0 (3-shot)\n", SIZES),
        ("Model;Maths;Code\r\nN;1.400;164\r\na;70,1;60,4\r\nb;71,0;64,0\r\nAverage;70;62\r\n", ()),
        ('Model,"Maths (n=1,400)",Code (N = 164)\na,70.1,60.4\nb,71.0,64.0\n', ()),
        ("Benchmark,a,b\nMaths,70.1,71.0\nCode,60.4,64.0\nAvg.,65.3,67.5\n", SIZES),
        ("Benchmark,N,a,b\nMaths,1400.000,70.1,71.0\nCode,164.000,60.4,64.0\n", ()),
        (
            "eval,model,acc,n\nMaths,a,70.1,\nMaths,b,71,\nCode,a,60.4,164\nCode,b,64,164\n",
            ("--questions", 1400),
        ),
        (
            "set,llm,em,items\nMaths,a,70.1,1400\nMaths,b,71,1400\nCode,a,60.4,164\nCode,b,64,164\n",
            shlex.split("--column eval=set --column model=llm --column accuracy=em")
            + shlex.split("--column questions=items"),
        ),
    ],
)
def test_every_layout_gives_the_same_results(command, write, content, options):
    assert read(command("published", write("paper.csv", content), *options, "--json").json) == GRID


def test_the_remedy_for_a_grid_without_sizes_works(command, write):
    path = write("paper.csv", "Model,Maths,Code\na,70.1,60.4\nb,71.0,64.0\n")
    remedy = command("published", path).refusal.partition("as in ")[2].rstrip(".\n")
    filled = remedy.replace("=N", "=1400", 1).replace("=N", "=164")
    assert read(command("published", path, *shlex.split(filled), "--json").json) == GRID
    assert "no 'Math'" in command("published", path, "--size", "Math=3").refusal


def test_small_percentages_are_read_where_they_are_plain():
    def means(accuracies):
        return published(accuracies, questions=1000).models["ci_high"].to_list()

    assert max(means({"a": 2.5, "b": 0.8})) < 4
    assert means({"a": "85%", "b": "0.84%"})[1] < 2


NAMES = st.lists(st.sampled_from(["topic", "pass", "x y", "007", "é"]), min_size=2, unique=True)


@given(NAMES, NAMES, st.randoms(), st.booleans())
def test_a_grid_is_read_back_either_way_round(models, evals, random, turned):
    known = {(e, m): (random.randint(11, 999) / 10, 200) for e in evals for m in models}
    known[evals[0], models[0]] = 50.0, 200
    rows = pl.DataFrame(
        [(*key, value) for key, (value, _) in known.items()], list("ems"), orient="row"
    )
    down, across = ("e", "m") if turned else ("m", "e")
    grid = rows.pivot(across, index=down).rename({down: "Benchmark" if turned else "Model"})
    assert read(published(grid, sizes=dict.fromkeys(evals, 200))) == known
