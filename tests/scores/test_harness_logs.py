"""Published logs, read in place, and small made-up ones for the traps that those lack."""

import json
import shutil

import pytest

from tealeaves import InputError


@pytest.fixture
def public(data):
    return data / "harness-logs"


def load(path):
    return json.loads(path.read_text())


def mean_of(found):
    (mean,) = found.means.values()
    return mean


def test_lm_eval(read, public):
    folder = public / "lm-eval"
    assert mean_of(read(folder / "gsm8k-two-filters")) == pytest.approx(0.1)
    flexible = read(folder / "gsm8k-two-filters", filter="flexible-extract")
    assert mean_of(flexible) == pytest.approx(0.8)
    cut_down = read(folder / "gsm8k-pyfade")
    assert cut_down.models == ["gemma3:12b-u1", "gemma3:12b-it-q4_K_M"]
    assert "the harness reported 0.75" in cut_down.notes
    subtasks = read(folder / "math-subtasks")
    assert len({(row["eval"], row["question"]) for row in subtasks.records}) == 3 * 40
    with pytest.raises(InputError, match="Git LFS pointer"):
        read(folder / "lfs-pointer-trap")


def test_inspect(read, public):
    folder = public / "inspect"
    for pattern, reported in {
        "*mj7k*": 0.8,
        "*streaming*": 0.75,
        "*00_popularity.json": 2 / 3,
    }.items():
        assert mean_of(read(*folder.glob(pattern))) == pytest.approx(reported)
    assert read(folder / "log_formats.eval").rows == read(folder / "log_formats.json").rows
    for pattern, cause in {"*no-samples*": "no samples", "*dPiJ*": "none of its samples"}.items():
        with pytest.raises(InputError, match=cause):
            read(*folder.glob(pattern))
        assert cause in read(folder).notes


def test_human_eval(read, public):
    means = read(public / "human-eval").means
    assert [round(mean * 164) for mean in means.values()] == [96, 85, 140, 118, 72]
    assert next(iter(means)) == ("HumanEval", "gemma2-9b-it")


def test_human_eval_rows_are_samples_and_folders_name_models(read, write):
    def run(name, *passed):
        rows = (json.dumps({"task_id": "HumanEval/0", "passed": one}) for one in passed)
        return write(f"{name}/samples.jsonl_results.jsonl", "\n".join(rows)).parent

    found = read(run("base", True, False), run("new", True, True))
    assert found.means == {("HumanEval", "base"): 0.5, ("HumanEval", "new"): 1}
    assert len(found.rows) == 4


def test_evalplus(read, public):
    plus, base = read(public / "evalplus").means, read(public / "evalplus", metric="base").means
    assert len(plus) == 5
    for path in (public / "evalplus").glob("*/*.json"):
        tasks = load(path)["eval"].values()
        if path.parent.name == "old-layout":
            model = "codet5_2b"
            passed = [
                [task[kind][0][0] == "success" for kind in ("base", "plus")] for task in tasks
            ]
        else:
            model = path.parent.name
            passed = [
                [task[0][f"{kind}_status"] == "pass" for kind in ("base", "plus")] for task in tasks
            ]
        assert plus["HumanEval+", model] == pytest.approx(sum(map(all, passed)) / 164)
        assert base["HumanEval", model] == pytest.approx(sum(one for one, _ in passed) / 164)


def test_evalplus_needs_both_to_pass_and_both_runs_to_have_plus(read, write):
    def run(name, base, plus):
        log = {"eval": {"Mbpp/2": [{"base_status": base, "plus_status": plus}]}}
        return write(f"{name}/eval_results.json", json.dumps(log))

    assert read(run("a", "fail", "pass")).means == {("Mbpp+", "a"): 0}
    assert read(run("b", "pass", None)).means == {("Mbpp", "b"): 1}
    with pytest.raises(InputError, match="read with the metric 'plus', but here it has only base"):
        read(run("a", "fail", "pass"), run("b", "pass", None))


@pytest.mark.parametrize("metric", [None, "idk_score"])
def test_lighteval(read, public, metric):
    expected = {}
    for path in (public / "lighteval/results").rglob("*.json"):
        summary = load(path)
        key = "community|lexam-en-idk|0", summary["config_general"]["model_name"]
        expected[key] = summary["results"]["all"][metric or "trad_score"]
    assert read(public / "lighteval", metric=metric).means == pytest.approx(expected)


def test_lighteval_without_its_summary_asks(read, public, tmp_path):
    path = shutil.copy(next((public / "lighteval").rglob("*.parquet")), tmp_path)
    with pytest.raises(InputError, match=r"trad_score\. Choose one with `metric`"):
        read(path)


@pytest.mark.parametrize(
    ("pattern", "asked", "split"),
    [("mmlu*", None, "test"), ("mmlu*", "valid", "valid"), ("common*", None, "valid")],
)
def test_helm(read, public, pattern, asked, split):
    (folder,) = (public / "helm").glob(pattern)
    name = {"name": "exact_match", "split": split}
    (reported,) = (stat["mean"] for stat in load(folder / "stats.json") if stat["name"] == name)
    found = read(str(folder), split=asked)
    assert mean_of(found) == pytest.approx(reported)
    assert found.models == [load(folder / "run_spec.json")["adapter_spec"]["model"]]


def test_helm_perturbed_copies_and_other_metrics(read, write):
    def run(model):
        def instance(mean, **more):
            stats = [
                {"name": {"name": name, "split": "test", **more}, "mean": mean}
                for name in ("f1", "n")
            ]
            return {"instance_id": "id1", "stats": stats, **more}

        spec = {"name": f"qa:model={model},mode=open", "adapter_spec": {"model": model}}
        write(f"{model}/run_spec.json", json.dumps(spec))
        instances = [instance(0.5), instance(0, perturbation={"name": "typos"})]
        return write(f"{model}/per_instance_stats.json", json.dumps(instances))

    with pytest.raises(InputError, match="Choose one with `metric`"):
        read(run("a"))
    means = read(run("a"), run("b"), metric="f1").means
    assert means == {("qa:mode=open", "a"): 0.5, ("qa:mode=open", "b"): 0.5}


def test_promptfoo(read, public):
    means = read(public / "promptfoo").means
    assert means == pytest.approx({("promptfoo", "openai:chat:gpt-4o-mini"): 2 / 3})


def test_promptfoo_repeats_prompts_errors_and_secrets(read, command, write):
    def result(prompt, word, success, **more):
        provider = {"id": "https://example.org/chat?key=SECRET", "label": ""}
        fields = {"provider": provider, "promptIdx": prompt, "vars": {"word": word}}
        return fields | {"success": success, "score": success / 2} | more

    results = [result(1, "x", True), result(1, "y", False, failureReason=2)]
    results += [result(0, "x", True), result(0, "x", False), result(0, "y", True)]
    results = [one | {"testIdx": number} for number, one in enumerate(results)]
    log = {"evalId": "e", "results": {"results": results}, "config": {"apiKey": "SECRET"}}
    path = write("out.json", json.dumps(log))
    found = read(path)
    assert found.models == [f"https://example.org/chat, prompt {number}" for number in (1, 2)]
    assert list(found.means.values()) == [0.75, 0.5]
    assert list(read(path, metric="score").means.values()) == [0.375, 0.25]
    assert "1 of 2 samples" in found.notes
    assert "SECRET" not in json.dumps(command("noise", path, "--json").json)


def test_swe_bench(read, public):
    for path in (public / "swe-bench").glob("*.json"):
        found, report = read(path), load(path)
        assert len(found.rows) == report["total_instances"]
        assert sum(score for *_, score in found.rows) == report["resolved_instances"]


def test_swe_bench_errors_and_empty_patches_fail(read, write):
    kinds = ("resolved", "unresolved", "error", "empty_patch", "incomplete")
    report = {f"{kind}_ids": [f"org__my-lib-{number}"] for number, kind in enumerate(kinds)}
    found = read(write("org__gpt-4.1.run1.json", json.dumps(report)), cluster="repo")
    assert found.means == {("SWE-bench", "org/gpt-4.1"): 0.2}
    assert {row["cluster"] for row in found.records} == {"org__my-lib"}
    assert "1 of 5 samples had an empty patch" in found.notes


def test_harbor(read, public):
    trials = [load(path) for path in (public / "harbor").rglob("result.json")]
    passed = sum(one["verifier_result"] == {"rewards": {"reward": 1}} for one in trials)
    found = read(public / "harbor")
    assert found.means == {("terminal-bench/terminal-bench-2", "anode"): passed / len(trials)}
    assert "8 of 16 samples raised an error" in found.notes
    assert "1 of 16 samples had no result" in found.notes


def test_harbor_trials_are_samples_and_jobs_are_runs(read, write, tmp_path):
    for job, rewards in ("base", [0, 1]), ("new", [1, 1]):
        write(f"{job}/result.json", json.dumps({"n_total_trials": 2}))
        for number, reward in enumerate(rewards):
            trial = {"id": f"{job}{number}", "task_name": "t", "agent_info": {"name": "agent"}}
            trial["verifier_result"] = {"rewards": {"speed": 9, "reward": reward}}
            write(f"{job}/t__{number}/result.json", json.dumps(trial))
            write(f"{job}/t__{number}/artifacts/result.json", "not JSON")
    for pattern in "*", "*/result.json", "*/t__*/result.json":
        found = read(*sorted(tmp_path.glob(pattern)))
        assert found.means == {("Harbor", "base"): 0.5, ("Harbor", "new"): 1}
        assert len(found.rows) == 4


def test_terminal_bench(read, public):
    found = read(public / "terminal-bench")
    assert mean_of(found) == pytest.approx(0.36)
    assert (len(found.rows), len({question for _, question, _ in found.rows})) == (400, 80)


def test_deepeval(read, public):
    (path,) = (public / "deepeval").iterdir()
    assert mean_of(read(path)) == 7 / 14
    for stated in load(path)["testRunData"]["metricsScores"]:
        found = read(path, metric=stated["metric"])
        assert sorted(score for *_, score in found.rows) == sorted(stated["scores"])
