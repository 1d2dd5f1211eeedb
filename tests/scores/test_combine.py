"""Several inputs at once: copies, shards, evals and runs."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tealeaves import InputError


def table(*rows, header="model,question,score"):
    return "\n".join([header, *rows]) + "\n"


GOOD, POOR = table("m,q,1", "m,r,1"), table("m,q,0", "m,r,1")
BARE_GOOD, BARE_POOR = (text.replace("model,", "").replace("m,", "") for text in (GOOD, POOR))


@pytest.mark.parametrize("contents", [(POOR, GOOD), (BARE_POOR, BARE_GOOD)])
@pytest.mark.parametrize(
    "paths",
    [
        ("runs/old/results.csv", "runs/new/results.csv"),
        ("old/out/results.csv", "new/out/results.csv"),
        ("runs/old.csv", "runs/new.csv"),
        ("x/old.csv", "y/new.csv"),
    ],
)
def test_two_runs_are_two_models_in_the_order_given(read, write, paths, contents):
    found = read(*map(write, paths, contents))
    assert list(found.means.items()) == [(("eval", "old"), 0.5), (("eval", "new"), 1)]


def test_two_runs_in_one_folder(read, write):
    write("runs/monday.csv", POOR)
    found = read(write("runs/tuesday.csv", GOOD).parent)
    assert found.means == {("runs", "monday"): 0.5, ("runs", "tuesday"): 1}
    assert "Several runs of m" in found.notes


def test_a_third_model_keeps_the_names_in_full(read, write):
    paths = write("a.csv", POOR), write("b.csv", GOOD), write("c.csv", GOOD.replace("m,", "n,"))
    assert read(*paths).models == ["m (a)", "m (b)", "n"]


def test_identical_bare_results_are_still_two_models(read, write):
    assert read(write("a/r.csv", BARE_GOOD), write("b/r.csv", BARE_GOOD)).models == ["a", "b"]


def test_the_same_file_twice_counts_once(read, write, tmp_path):
    path = write("runs/a.csv", GOOD)
    (tmp_path / "link.csv").symlink_to(path)
    frame = pl.read_csv(path)
    others = path, tmp_path / "link.csv", write("copy.csv", GOOD), path.parent
    for sources in [*((path, other) for other in others), (frame, frame)]:
        found = read(*sources)
        assert found.rows == [("m", "q", 1), ("m", "r", 1)]
        assert "once" in found.notes


def test_shards_stay_together(read, write, tmp_path):
    for run, score in ("base", 0), ("new", 1):
        for question in "qr":
            write(f"{run}/{question}.csv", table(f"m,{question},{score}"))
    assert read(tmp_path / "base").rows == [("m", "q", 0), ("m", "r", 0)]
    expected = {("eval", "base"): 0, ("eval", "new"): 1}
    assert read(tmp_path / "base", tmp_path / "new").means == expected
    assert read(sorted(tmp_path.glob("*/*.csv"))).means == expected


@pytest.mark.parametrize("name", ["gpt/part-{}.csv", "out/gpt_shard{}.csv"])
def test_a_shard_number_is_not_part_of_a_model_name(read, write, name):
    paths = [write(name.format(number), f"question,score\n{number},1\n") for number in (0, 1)]
    assert read(*paths).rows == [("gpt", "0", 1), ("gpt", "1", 1)]


@pytest.mark.parametrize("index", ["sample", "run"])
def test_an_index_tells_files_apart(read, write, index):
    def file(name, *rows):
        return write(name, table(*rows, header=f"model,question,{index},score"))

    first = file("a.csv", "m,q,1,0")
    assert read(first, file("b.csv", "m,q,2,1")).rows == [("m", "q", 0), ("m", "q", 1)]
    assert read(first, file("c.csv", "m,q,1,1")).models == ["a", "c"]


def test_overlapping_exports_count_each_sample_once(read, write):
    header = "model,question,sample,score"
    first = write("a.csv", table("m,q,1,0", "m,q,2,1", header=header))
    second = write("b.csv", table("m,q,2,1", "m,q,3,0.5", header=header))
    assert read(first, second).rows == [("m", "q", 0), ("m", "q", 1), ("m", "q", 0.5)]


def test_overlapping_leaderboards_are_separate_evals(read, write):
    found = read(write("x.csv", table("a,1,0", "b,1,1")), write("y.csv", table("a,1,1", "b,1,1")))
    assert found.means == {("x", "a"): 0, ("x", "b"): 1, ("y", "a"): 1, ("y", "b"): 1}


def test_a_folder_for_each_model_and_a_file_for_each_eval(read, write, tmp_path):
    for name in "base/x", "base/y", "new/x", "new/y":
        write(f"{name}.csv", BARE_GOOD if name == "new/y" else BARE_POOR)
    assert read(tmp_path / "base", tmp_path / "new").means == {
        ("x", "base"): 0.5,
        ("y", "base"): 0.5,
        ("x", "new"): 0.5,
        ("y", "new"): 1,
    }


def test_names(read, write):
    poor, good = write("model=x/a.csv", POOR), write("b.csv", GOOD)
    expected = {("eval", "one"): 0.5, ("eval", "two"): 1}
    assert read(f"one={poor}", f"two={good}").means == expected
    assert read({"one": poor, "two": str(good)}).means == expected
    assert read(str(poor)).models == ["m"]
    assert read(f"one={good}", f"two={good}").models == ["one", "two"]
    assert read({"x": write("c.csv", table("a,1,0", "b,1,1"))}).models == ["a (x)", "b (x)"]
    with pytest.raises(InputError, match=r"model=x/absent\.csv: no such file"):
        read(str(poor.with_name("absent.csv")))


def test_one_name_for_two_runs_pools_them(read, write):
    poor, good = write("a.csv", POOR), write("b.csv", GOOD)
    found = read(f"x={poor}", f"x={good}", f"x={good}")
    assert found.rows == [("x", "q", 0), ("x", "r", 1), ("x", "q", 1), ("x", "r", 1)]
    assert "given the same name" in found.notes


def test_other_files_in_a_folder_are_reported(read, write):
    write("runs/costs.csv", "day,dollars\n1,2\n")
    found = read(write("runs/a.csv", GOOD).parent)
    assert found.models == ["m"]
    assert "costs.csv: there is no 'question' column" in found.notes


@given(st.lists(st.sets(st.integers(0, 5), min_size=1), min_size=2, max_size=4))
def test_separate_inputs_never_become_samples_and_no_row_is_lost(read, shares):
    frames = [pl.DataFrame({"model": "m", "question": list(one), "score": 1}) for one in shares]
    rows = read(*frames).rows
    assert len(set(rows)) == len(rows) == sum(map(len, shares))


@pytest.mark.parametrize("contents", [(POOR, GOOD), (BARE_POOR, BARE_GOOD)])
@pytest.mark.parametrize("files", [("run1", "run2"), ("monday", "tuesday"), ("1/out", "2/out")])
def test_a_named_folder_pools_its_runs(read, write, tmp_path, files, contents):
    for folder in "base", "new":
        for name, content in zip(files, contents, strict=True):
            write(f"{folder}/{name}.csv", content)
    found = read(f"a={tmp_path / 'base'}", f"b={tmp_path / 'new'}")
    assert found.means == {("eval", "a"): 0.75, ("eval", "b"): 0.75}
    assert len(found.rows) == 8


def test_named_folders_keep_files_with_other_questions_as_evals(read, write, tmp_path):
    for folder in "base", "new":
        write(f"{folder}/maths.csv", BARE_POOR)
        write(f"{folder}/law.csv", BARE_GOOD + "s,1\n")
    means = read(f"a={tmp_path / 'base'}", f"b={tmp_path / 'new'}").means
    assert means == {("law", "a"): 1, ("maths", "a"): 0.5, ("law", "b"): 1, ("maths", "b"): 0.5}


def test_numbered_runs_are_not_taken_for_evals(read, write):
    write("runs/seed_1.csv", table("a,1,0", "b,1,1"))
    folder = write("runs/seed_2.csv", table("a,1,1", "b,1,1")).parent
    with pytest.raises(InputError, match=r"named as repeated runs.*NAME=FOLDER"):
        read(folder)
    assert read(f"x={folder}").means == {("runs", "a (x)"): 0.5, ("runs", "b (x)"): 1}
