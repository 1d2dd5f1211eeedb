"""Logs that Inspect AI and lm-evaluation-harness wrote, against the scores they reported."""

import json
import shutil

import pytest

from tealeaves import InputError
from tealeaves.evals.read.harness import inspect_ai
from tealeaves.io import streams
from tealeaves.io.archives import Archive

ZSTANDARD = 93


def only(folder, pattern="*"):
    (path,) = folder.rglob(pattern)
    return path


def inspect_header(path):
    if path.suffix == ".json":
        return json.loads(path.read_text())
    with Archive(path) as archive:
        assert archive.getinfo("header.json").compress_type == ZSTANDARD
        return json.loads(archive.read("header.json"))


def rebuilt(source, target, keep=lambda name: True, **changed):
    with Archive(source) as old, Archive(target, "w", ZSTANDARD) as new:
        for name in filter(keep, old.namelist()):
            new.writestr(name, old.read(name))
        for name, content in changed.items():
            new.writestr(name, json.dumps(content))
    return target


@pytest.mark.parametrize("run", ["base", "new", "json"])
def test_inspect_means_are_the_reported_ones(read, logs, run):
    path = only(logs / "inspect" / run)
    for result in inspect_header(path)["results"]["scores"]:
        found = read(path, metric=result["name"])
        reported = result["metrics"]["accuracy"]["value"]
        assert found.means == pytest.approx({("doubling", "mockllm/model"): reported})
        assert "harness reported" not in found.notes


def test_inspect_errors_and_unscored_samples_are_counted(read, logs):
    found = read(logs / "inspect/base")
    assert len(found.rows) == 4 * 3 - 1
    assert "1 of 12 samples raised an error" in found.notes
    assert "read the metric match; `metric` picks another: lenient" in found.notes
    assert {row["answer"] for row in found.records if row["question"] == "4"} <= {"0", "8"}
    assert "3 of 12 samples had no score" in read(logs / "inspect/base", metric="lenient").notes


def test_an_interrupted_archive_is_read_from_its_samples(read, logs, tmp_path):
    whole = only(logs / "inspect/base")
    cut = rebuilt(whole, tmp_path / "a.eval", lambda name: "/" in name)
    assert sorted(read(cut).rows) == sorted(read(whole).rows)
    assert "did not finish" in read(cut).notes


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_duplicate_member_wins(read, logs, tmp_path):
    again = {"id": 1, "epoch": 1, "scores": {"match": {"value": 0.125}}}
    path = rebuilt(
        only(logs / "inspect/new"), tmp_path / "a.eval", **{"samples/1_epoch_1.json": again}
    )
    with pytest.raises(InputError, match="nothing in the log explains"):
        read(path)
    found = read(path, trust_scores=True)
    assert len(found.rows) == 12
    assert ("mockllm/model", "1", 0.125) in found.rows


def test_a_retry_replaces_the_attempt_before_it(read, logs, tmp_path):
    whole = only(logs / "inspect/base")
    rebuilt(whole, tmp_path / "z.eval", lambda name: "/" in name and "epoch_3" not in name)
    shutil.copy(whole, tmp_path)
    assert read(tmp_path).rows == read(whole).rows
    assert "earlier attempt" in read(tmp_path).notes


def test_archives_past_a_limit_or_cut_short(read, logs, write, tmp_path, monkeypatch):
    whole = only(logs / "inspect/base")
    with pytest.raises(InputError, match="cut short"):
        read(write("cut.eval", whole.read_bytes()[:9000]))
    monkeypatch.setattr(inspect_ai, "MAX_SAMPLE_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(rebuilt(whole, tmp_path / "a.eval", lambda name: name != "summaries.json"))
    monkeypatch.setattr(streams, "MAX_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(whole)


def test_inspect_scores_with_parts_and_clusters(read, write):
    samples = [
        {"id": n, "scores": {"s": {"value": {"x": "P", "y": n}}}, "metadata": {"book": "b"}}
        for n in (1, 2)
    ]
    log = {"eval": {"task": "t", "model": "m"}, "plan": {}, "samples": samples}
    path = write("log.json", json.dumps(log))
    assert read(path).means == {("t", "m"): 0.5}
    assert read(path, metric="s.y").means == {("t", "m"): 1.5}
    assert [row["cluster"] for row in read(path, cluster="book").records] == ["b", "b"]


@pytest.mark.parametrize(
    ("options", "echo", "pick"),
    [({}, "whole", "acc"), ({"filter": "vowel", "metric": "acc_norm"}, "vowel", "acc_norm")],
)
def test_lm_eval_means_are_the_reported_ones(read, logs, options, echo, pick):
    summary = only(logs / "lm-eval/base", "results_*")
    reported = json.loads(summary.read_text())["results"]
    expected = {
        ("echo", "org/dummy"): reported["echo"][f"exact_match,{echo}"],
        ("pick", "org/dummy"): reported["pick"][f"{pick},none"],
    }
    for source in logs / "lm-eval/base", summary, sorted(summary.parent.iterdir()):
        found = read(source, **options)
        assert found.means == pytest.approx(expected)
        assert len(set(found.rows)) == len(found.rows) == 3 + 5 + 6


@pytest.mark.parametrize("harness", ["inspect", "lm-eval"])
def test_runs_of_one_model_are_named_by_their_folders(read, command, logs, harness):
    base, new = logs / harness / "base", logs / harness / "new"
    alone = {
        (name, run.name): mean for run in (base, new) for (name, _), mean in read(run).means.items()
    }
    assert read(new, base).models == ["new", "base"]
    models = command("noise", base, new, "--json").json["models"]
    assert {(row["eval"], row["model"]): row["mean"] for row in models} == pytest.approx(alone)


def test_two_lm_eval_runs_in_one_folder(read, logs, tmp_path):
    for path in (logs / "lm-eval").rglob("*.json*"):
        shutil.copy(path, tmp_path)
    times = sorted(path.stem.removeprefix("results_") for path in tmp_path.glob("results_*"))
    assert read(tmp_path).models == times
    assert len(read(tmp_path).rows) == 2 * 14


def edited(logs, tmp_path, change, pattern="samples_pick*"):
    folder = shutil.copytree(logs / "lm-eval/base", tmp_path / "edited")
    for path in folder.rglob(pattern):
        rows = [change(json.loads(line)) for line in path.read_text().splitlines()]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def test_reordered_questions_are_paired_by_content(read, logs, tmp_path):
    other = edited(logs, tmp_path, lambda row: row | {"doc_id": 5 - row["doc_id"]})
    found = read({"a": logs / "lm-eval/base", "b": other})
    a, b = ({row[1:] for row in found.rows if row[0] == model} for model in "ab")
    assert a == b
    assert "paired by content" in found.notes


def test_other_questions_under_the_same_ids_are_refused(read, logs, tmp_path):
    other = edited(logs, tmp_path, lambda row: row | {"doc_hash": row["doc_hash"][1:]})
    with pytest.raises(InputError, match="different content under the same identifier for 6"):
        read(logs / "lm-eval/new", other)
    assert read(logs / "lm-eval/new", other, trust_ids=True).models == ["new", "edited"]


def test_all_runs_are_read_with_one_metric(read, logs, tmp_path):
    other = edited(logs, tmp_path, lambda row: row | {"metrics": ["acc_norm", "acc"]})
    means = read({"a": logs / "lm-eval/base", "b": other}).means
    assert means["pick", "a"] == means["pick", "b"]
    with pytest.raises(InputError, match="Choose from exact_match, acc, acc_norm"):
        read(logs / "lm-eval/base", metric="f1")


def test_old_lm_eval_logs_name_neither_metrics_nor_filters(read, logs, tmp_path):
    def old(row):
        return {key: value for key, value in row.items() if key not in ("metrics", "filter")}

    folder = edited(logs, tmp_path, old, "samples_*")
    for name in "whole", "vowel":
        assert read(folder, filter=name).rows == read(logs / "lm-eval/base", filter=name).rows


def test_lm_eval_clusters(read, logs):
    found = read(logs / "lm-eval/base", cluster="subtask")
    assert {row["cluster"] for row in found.records} == {"echo_long", "echo_short", "pick"}
    found = read(only(logs / "lm-eval/base", "samples_pick*"), cluster="a")
    assert [row["cluster"] for row in found.records] == ["0", "1"] * 3
    with pytest.raises(InputError, match="has no 'book'"):
        read(logs / "lm-eval/base", cluster="book")


def test_a_summary_alone_or_a_cut_log_is_explained(command, logs, tmp_path):
    summary = shutil.copy(only(logs / "lm-eval/base", "results_*"), tmp_path)
    for source in tmp_path, summary:
        assert "--log_samples" in command("noise", source).refusal
    samples = only(logs / "lm-eval/base", "samples_pick*")
    (tmp_path / samples.name).write_bytes(samples.read_bytes()[:-50])
    assert "record 6 is not valid JSON" in command("noise", tmp_path).refusal


def test_inspect_runs_that_were_shuffled_are_paired_by_content(read, logs):
    found = read(logs / "inspect-traps/shuffled-1", logs / "inspect-traps/shuffled-2")
    first, second = ({row[1:] for row in found.rows if row[0] == name} for name in found.models)
    assert first == second
    assert sorted(score for _, score in first) == [0, 0, 0, 1, 1, 1]


def test_inspect_task_arguments_make_another_eval(read, logs):
    means = read(logs / "inspect-traps/shuffled-1", logs / "inspect-traps/offset").means
    by_eval = {name: mean for (name, _), mean in means.items()}
    assert by_eval == pytest.approx({"sums (offset=0)": 3 / 6, "sums (offset=2)": 1 / 6})


def test_inspect_reducers_and_metadata(read, logs):
    found = read(logs / "inspect-traps/reduced", columns={"eval": "size.name"})
    by_eval = {name: mean for (name, _), mean in found.means.items()}
    assert by_eval == pytest.approx({"even": 8 / 9, "odd": 6 / 9})
    assert "reduced by pass_at_2" in found.notes


def test_lm_eval_with_a_named_summary_an_unweighted_group_and_a_corpus_metric(read, logs):
    for source in logs / "lm-eval-traps", only(logs / "lm-eval-traps", "base_*"):
        found = read(source)
        assert found.means == {("echo", "org/dummy"): 3 / 8}
        assert "0.36667, which is the mean of its tasks, whatever their sizes" in found.notes
        assert found.whole.left_out == ["whole"]
