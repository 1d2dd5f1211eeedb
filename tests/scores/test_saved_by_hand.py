"""Results as people file, join, shuffle and print them."""

import itertools

import polars as pl
import pytest

import tealeaves
from tealeaves import InputError


def scores(passes, prefix=""):
    return "question,score\n" + "".join(f"{prefix}{n},{int(n < passes)}\n" for n in range(10))


PASSES = {("mmlu", "gpt-4o"): 1, ("mmlu", "zeta"): 2, ("law", "gpt-4o"): 3, ("law", "zeta"): 4}


@pytest.mark.parametrize("layout", ["out/{model}/{eval}.csv", "out/{eval}/{model}.csv"])
@pytest.mark.parametrize("pattern", ["out", "out/*", "out/*/*"])
def test_a_table_for_each_model_and_eval(read, write, tmp_path, layout, pattern):
    for (name, model), passes in PASSES.items():
        write(layout.format(eval=name, model=model), scores(passes))
    assert read(*tmp_path.glob(pattern)).means == {key: n / 10 for key, n in PASSES.items()}


def test_named_folders_do_not_pool_benchmarks(read, write, tmp_path):
    for (name, model), passes in PASSES.items():
        write(f"{model}/{name}.csv", scores(passes))
    found = read({model: tmp_path / model for model in ("gpt-4o", "zeta")})
    assert found.means == {key: n / 10 for key, n in PASSES.items()}


def test_the_models_of_one_run_are_not_pooled(read, write, tmp_path):
    for passes, (seed, model) in enumerate(itertools.product("12", ("base", "new"))):
        write(f"out/seed{seed}/{model}.csv", scores(passes))
    assert {model: mean for (_, model), mean in read(tmp_path / "out").means.items()} == {
        "base (seed1)": 0,
        "new (seed1)": 0.1,
        "base (seed2)": 0.2,
        "new (seed2)": 0.3,
    }


@pytest.mark.parametrize("layout", ["out/{model}/{eval}.csv", "out/{eval}/{model}.csv"])
def test_questions_show_which_names_are_models(read, write, tmp_path, layout):
    for name, (model, passes) in itertools.product(("law", "art"), (("red", 2), ("blue", 7))):
        write(layout.format(eval=name, model=model), scores(passes, name))
    assert read(tmp_path / "out").means == {("out", "red"): 0.2, ("out", "blue"): 0.7}


def test_folders_or_files_could_be_the_models(read, write, tmp_path):
    passes = dict(zip(itertools.product(("law", "art"), ("red", "blue")), range(4), strict=True))
    for (name, model), count in passes.items():
        write(f"out/{model}/{name}.csv", scores(count))
    with pytest.raises(InputError, match=r"folders \(blue, red\) or the files.*as an argument"):
        read(tmp_path / "out")
    assert read(*tmp_path.glob("out/*")).means == {key: n / 10 for key, n in passes.items()}


@pytest.mark.parametrize("layout", ["out/{}.csv", "out/{}/results.csv"])
@pytest.mark.parametrize(("first", "second"), [("before", "after"), ("old", "new")])
def test_the_earlier_run_in_a_folder_is_the_baseline(read, write, tmp_path, layout, first, second):
    write(layout.format(first), scores(9))
    write(layout.format(second), scores(1))
    assert read(tmp_path / "out").models == [first, second]


def test_joined_runs_with_no_model_column(read, write):
    with pytest.raises(InputError, match="joins tables that answer the same questions"):
        read(write("r.csv", scores(2) + scores(8)))
    assert read(write("r.csv", scores(2) + scores(8, "x"))).means == {("r", "r"): 0.5}


@pytest.mark.parametrize(
    "text",
    [
        "question,base,new\n1,0,1\nquestion,new,base\n2,1,0\n",
        "model,question,score\na,1,0\nquestion,model,score\n1,b,1\n",
        "question,accuracy\n1,0\nquestion,f1\n2,0.5\n",
    ],
)
def test_joined_tables_with_other_columns(read, write, text):
    with pytest.raises(InputError, match=r"row 2 is the header of another table.*separate files"):
        read(write("r.csv", text))


def run(order, column, template="{}"):
    return pl.DataFrame(
        {
            "id": range(len(order)),
            column: [template.format(f"Is {n} even?") for n in order],
            "score": [int(n % 2 == 0) for n in order],
        }
    )


@pytest.mark.parametrize("column", ["prompt", "input", "problem"])
@pytest.mark.parametrize("joined", [False, True])
def test_row_numbers_do_not_pair_shuffled_prompts(read, column, joined):
    runs = {"a": run(range(10), column), "b": run(range(9, -1, -1), column)}
    if joined:
        runs = pl.concat(one.with_columns(model=pl.lit(name)) for name, one in runs.items())
    with pytest.raises(InputError, match=f"10 values of '{column}' are under other identifiers"):
        read(runs)
    rows = read(runs, columns={"question": column}).rows
    assert len({row[1:] for row in rows}) == 10


def test_prompts_may_differ_by_model_and_repeat(read):
    order = [*range(20), 0, 1]
    runs = {"a": run(order, "prompt"), "b": run(order, "prompt", "Think. {}")}
    assert len({question for _, question, _ in read(runs).rows}) == 22


def test_blanks_among_passes_may_be_failures(read, write):
    with pytest.raises(InputError, match="the 6 blanks may be failures"):
        read(write("r.csv", scores(4).replace(",0\n", ",\n")))
    assert read(write("r.csv", scores(9).replace(",0\n", ",\n"))).means == {("r", "r"): 1}


def test_row_numbers_and_a_summary_are_no_results(read, write):
    path = write("r.csv", "No.,question,a,b\n1,x,10,30\n2,y,20,70\n3,z,60,80\n,summary,30,60\n")
    assert read(path).means == {("r", "a"): 30, ("r", "b"): 60}


def test_credentials_in_a_model_s_address_stay_private():
    names = ["https://me:hunter2@x.test", *(f"https://x.test?api_key=hunter{n}" for n in (3, 4))]
    result = tealeaves.noise({name: [1, 0, 1] for name in names})
    assert result.models["model"].n_unique() == 3
    assert "hunter" not in result.to_markdown() + result.to_json()


@pytest.mark.parametrize(
    "text",
    [
        "Model,MMLU,WER,Refusals ↓,Tok/s\na,70,7,3,50\nb,72,12,4,80\n",
        "Model,MMLU\n# shots,5\na,70\nb,72\nImprovement,+2\nΔ (b - a),-0.5\n",
        "Benchmark,# Shots,a,b,Δ\nMMLU,5,70,72,2\nWER,0,7,12,5\n",
    ],
)
def test_only_accuracies_of_models_are_judged(write, text):
    models = tealeaves.published(write("t.csv", text), questions=500).models
    assert models.select("eval", "model", "mean").rows() == [("MMLU", "b", 72), ("MMLU", "a", 70)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Model,MMLU\na,70\nwith tools,+1.9\n", "not a gain"),
        ("model,score,questions\na,45,50\nb,40,50\n", "numbers of correct answers"),
    ],
)
def test_gains_and_counts_are_not_percentages(write, text, cause):
    with pytest.raises(InputError, match=cause):
        tealeaves.published(write("t.csv", text), questions=50)
