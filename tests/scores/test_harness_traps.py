"""What is peculiar to one harness, on made-up logs."""

import json
import shutil

import harness_layouts as layouts
import pytest
from harness_layouts import TIME, Answer, save, save_csv

from tealeaves import InputError
from tealeaves.evals.read.harness import HARNESSES
from tealeaves.evals.read.harness.log import File

ANSWERS = [Answer(f"question {n}", "topic", n < 3) for n in range(4)]


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    return save(path, content)


def column(found, name):
    return [row[name] for row in found.records]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", {"resolved_ids": ["t1", "t1"], "unresolved_ids": ["t1"]}),
        ("a.json", {"results": {"results": [{"id": 1, "score": 1}]}}),
        ("a.json", {"results": [{"task_id": "t", "is_resolved": True}]}),
        ("a.json", {"eval": {"name": "x", "base": "gpt"}, "samples": [{"id": 1, "score": 1}]}),
        ("a.json", {"accuracy": 0.5, "details": [{"id": 1, "pred": "A", "correct": True}]}),
        ("a.json", {"testCases": [{"id": 1, "score": 1}]}),
        ("a.jsonl", [{"doc_id": 1, "metrics": {"f1": 1}, "score": 1}]),
        ("a.jsonl", [{"task_id": "t", "passed": True, "temperature": 1}]),
        ("a_results.jsonl", [{"task_id": "t", "passed": True, "model_name": "m"}]),
    ],
)
def test_other_tools_files_are_not_claimed(choices, tmp_path, name, content):
    file = File(save(tmp_path / name, content), choices, {})
    assert not any(harness.recognises(file) for harness in HARNESSES)


def test_terminal_bench_attempts_are_samples(read, tmp_path):
    outcomes = [("a", True), ("a", False), ("a", None), ("b", True)]
    trials = [{"task_id": task, "is_resolved": resolved} for task, resolved in outcomes]
    ids = {"resolved_ids": ["a", "b"], "unresolved_ids": ["a", "a"]}
    found = read(save(tmp_path / "run/results.json", {"results": trials, **ids, "accuracy": 0.5}))
    assert found.means == pytest.approx({("Terminal-Bench", "run"): (1 / 3 + 1) / 2})
    assert column(found, "errored") == [False, False, True, False]
    assert "reported 0.5, which is the mean of its samples" in found.notes


def test_terminal_bench_trials_serve_when_the_run_has_no_summary(read, tmp_path):
    layouts.terminal_bench(tmp_path, ANSWERS, 0.75)
    (tmp_path / "results.json").unlink()
    assert read(tmp_path).means == {("Terminal-Bench", "agent/model"): 0.75}


def test_harbor_leaves_out_invalid_rewards_and_zeroes_missing_ones(read, tmp_path):
    layouts.harbor(tmp_path, ANSWERS, 1 / 3)
    edit(tmp_path / "task-0__x/result.json", lambda trial: trial.update(reward_valid=False))
    edit(tmp_path / "task-1__x/result.json", lambda trial: trial.update(verifier_result=None))
    found = read(tmp_path / "result.json")
    assert (column(found, "score"), column(found, "errored")) == ([0, 1, 0], [True, False, False])
    assert found.whole.unscored_questions.rows() == [("Harbor", "model", "task-0")]
    shutil.rmtree(tmp_path / "task-3__x")
    assert "holds 3 of the run's 4 samples" in read(tmp_path).notes


def test_lighteval_ids_restart_in_each_split_and_repeat_for_each_seed(read, tmp_path):
    rows = [
        {"doc": {"id": str(n), "query": f"{split} {n}"}, "metric": {"em": int(split == "test")}}
        for split in ("validation", "test")
        for n in range(3)
    ]
    found = read(layouts.save_lighteval(tmp_path, rows * 2, 0.5))
    assert (len(found.rows), len(set(column(found, "question")))) == (12, 6)


def test_tasks_that_a_summary_lists_without_samples_are_left_out(read, tmp_path):
    layouts.lighteval(tmp_path / "a", ANSWERS, 0.75)
    layouts.lm_eval(tmp_path / "b", ANSWERS, 0.75)
    layouts.opencompass(tmp_path / "c", ANSWERS, 0.75)
    for path in tmp_path.rglob("results_*"):
        edit(path, lambda summary: summary["results"].update(absent={"acc": 1}))
    save(tmp_path / "c/results/model/bare.json", {"accuracy": 50.0})
    save_csv(tmp_path / "b/more.csv", [["question", "score"], [1, 1]])
    save(tmp_path / "b/more.json", [{"question": 1, "score": 1}])
    assert [read(tmp_path / name).whole.left_out for name in "abc"] == [
        ["absent"],
        ["absent", "more.csv", "more.json"],
        ["bare"],
    ]


def test_helm_ranks_by_the_scenarios_own_metric(read, tmp_path):
    def run(name):
        means = {"exact_match": 0.0, "f1_score": 0.5}
        stats = [{"name": {"name": one, "split": "test"}, "mean": means[one]} for one in means]
        save(tmp_path / name / "run_spec.json", {"name": f"{name}:model=m", "adapter_spec": {}})
        save(tmp_path / name / "per_instance_stats.json", [{"instance_id": "1", "stats": stats}])
        return tmp_path / name

    assert read(run("narrative_qa")).means == {("narrative_qa", "m"): 0.5}
    assert read(run("mmlu")).means == {("mmlu", "m"): 0}
    with pytest.raises(InputError, match="Choose one with `metric`"):
        read(run("mine"))
    assert read(run("mine"), metric="f1_score").means == {("mine", "m"): 0.5}
    (run("mine") / "per_instance_stats.json").unlink()
    assert read(tmp_path).whole.left_out == ["mine"]


def test_promptfoo_marks_errors_and_skips_tests_without_the_metric(read, tmp_path):
    results = layouts.promptfoo_results(ANSWERS[:3])
    results[0] |= {"namedScores": {"toxicity": 0.25}}
    results[1] |= {"success": False, "failureReason": 2}
    found = read(save(tmp_path / "out.jsonl", results), metric=["toxicity", "tone"])
    assert (column(found, "score"), column(found, "errored")) == ([0.25, 0], [False, True])
    assert found.whole.unscored_questions.is_empty()
    assert found.whole.unused_metrics == ["tone"]


@pytest.mark.parametrize(
    "rows",
    [
        [["n", "[a] p"], [1, "[PASS] (0.75, tone: 0.25, x: 1.00)\n\nok"], [2, "[ERROR] (0.00)"]],
        [
            ["Description", "[a] p", "Status", "Score", "Named Scores"],
            ["one", "ok", "PASS", "0.75", '{"tone":0.25}'],
            ["two", "", "ERROR", "0.00", ""],
        ],
    ],
)
def test_promptfoo_csv_has_scores_and_named_scores(read, tmp_path, rows):
    path = save_csv(tmp_path / "out.csv", rows)
    for metric, score in {"success": 1, "score": 0.75, "tone": 0.25}.items():
        found = read(path, metric=metric)
        assert (column(found, "score"), column(found, "errored")) == ([score, 0], [False, True])


def test_deepeval_direction_errors_and_its_hidden_copy(read, tmp_path):
    def case(text, score):
        metric = {"name": "Toxicity", "threshold": 0.5, "score": score, "success": score == 0.25}
        return {"input": text, "success": metric["success"], "metricsData": [metric]}

    run = {"testCases": [case("a", 0.25), case("b", 0.75), case("c", None)], "testPassed": 1}
    save(tmp_path / "test_run_1.json", run | {"testFailed": 2})
    save(tmp_path / ".deepeval/.latest_test_run.json", {"testRunData": run | {"testFailed": 2}})
    found = read(tmp_path)
    assert found.means == {("DeepEval", "test_run_1"): 0.5}
    assert (found.whole.lower_is_better, len(found.whole.unscored_questions)) == (
        {"DeepEval": True},
        1,
    )
    assert column(read(tmp_path, metric="success"), "errored") == [False, False, True]


def test_opencompass_repeats_are_samples(read, tmp_path):
    details = [{"example_abbr": f"d_{n}", "correct": [True, n == 0]} for n in range(2)]
    found = read(save(tmp_path / "m/d.json", {"accuracy (2 runs average)": 75, "details": details}))
    assert found.rows == [("m", "d_0", 1), ("m", "d_0", 1), ("m", "d_1", 1), ("m", "d_1", 0)]


@pytest.mark.parametrize("listing", ["ids.txt", "test.csv"])
def test_a_swe_bench_entry_needs_its_questions(command, write, tmp_path, listing):
    ids = [f"org__repo-{number}" for number in range(5)]
    for name, resolved in ("a", ids[1:3]), ("b", ids[1:4]):
        entry = {"no_generation": ids[:1], "no_logs": [], "resolved": resolved}
        save(tmp_path / "lite" / name / "results/results.json", entry)
        save(tmp_path / "lite" / name / "all_preds.jsonl", [{"instance_id": ids[1]}])
    assert "--instances" in command("noise", tmp_path / "lite").refusal

    def run(some):
        path = write(listing, "\r\n".join(["instance_id", *some]))
        return command("noise", tmp_path / "lite", "--instances", path, "--json")

    assert {row["model"]: row["mean"] for row in run(ids).json["models"]} == {"a": 0.4, "b": 0.6}
    assert "lacks 1 instance" in run(ids[1:]).refusal
    save(tmp_path / "lite/a/results/resolved_by_repo.json", {"r": {"resolved": 2, "total": 5}})
    assert "has 4 instances" in run(ids[:4]).refusal


def test_a_swe_bench_report_that_omits_failures_is_not_inflated(read, write, tmp_path):
    report = {"total_instances": 4, "resolved_instances": 1, "resolved_ids": ["a"]}
    path = save(tmp_path / "m.run.json", report | {"unresolved_ids": ["b"]})
    with pytest.raises(InputError, match="does not list all the questions"):
        read(path)
    assert read(path, instances=write("ids.txt", "a\nb\nc\nd\n")).means == {
        ("SWE-bench", "m"): 0.25
    }


def test_lm_eval_totals_that_are_not_means(read, tmp_path):
    def run(aggregation, stated):
        layouts.lm_eval(tmp_path, ANSWERS, stated)
        task = {"metric_list": [{"metric": "acc", "aggregation": aggregation}]}
        return edit(tmp_path / f"results_{TIME}.json", lambda s: s.update(configs={"quiz": task}))

    assert "reported 1, which is their median" in read(run("median", 1)).notes
    with pytest.raises(InputError, match="a formula of the task's own"):
        read(run("def harmonic(values): ...", 0.1))
    assert read(tmp_path, trust_scores=True).means == {("quiz", "model"): 0.75}


def test_lm_eval_repeats_are_not_samples(read, tmp_path):
    row = {"resps": [list("abac")], "metrics": ["acc"], "acc": 1}
    found = read(save(tmp_path / "samples.jsonl", [row | {"doc_id": n} for n in range(2)]))
    assert len(found.rows) == 2
    assert "4 answers were drawn for each question, but the harness kept one score" in found.notes


@pytest.mark.parametrize(
    ("reducer", "stated"),
    [
        ("max", 1),
        ("min", 0),
        ("median", 0.5),
        ("mode", 0.5),
        ("at_least_1", 1),
        ("pass_at_2", (1 + 2 / 3) / 2),
        ("pass_k_2", 1 / 6),
    ],
)
def test_inspect_reducers_are_reproduced(read, tmp_path, reducer, stated):
    answers = [
        Answer(text, "", bool(n)) for text, n in zip("aaabbb", (1, 1, 0, 1, 0, 0), strict=True)
    ]

    def run(figure):
        path = layouts.inspect(tmp_path, answers, figure, config={"epochs_reducer": [reducer]})
        epochs = [{"id": n // 3, "epoch": n % 3} for n in range(6)]
        return edit(path, lambda log: [*map(dict.update, log["samples"], epochs)])

    assert read(run(stated)).means == {("quiz", "model"): 0.5}
    with pytest.raises(InputError, match="nothing in the log explains"):
        read(run(0.9))


def test_inspect_counts_an_unknown_word_as_zero_if_its_total_agrees(read, tmp_path):
    path = layouts.inspect(tmp_path, ANSWERS, 0.5)
    edit(path, lambda log: log["samples"][0]["scores"]["match"].update(value="PRIVATE"))
    assert column(read(path), "score") == [0, 1, 1, 0]
    with pytest.raises(InputError, match="not numbers") as refusal:
        read(edit(path, lambda log: log.pop("results")))
    assert "PRIVATE" not in str(refusal.value)


def test_inspect_arguments_make_evals_and_stay_private(read, tmp_path):
    a, b = (
        layouts.inspect(tmp_path / name, ANSWERS, 0.75, task_args={"prompt": f"PRIVATE {name}"})
        for name in "ab"
    )
    found = read(a, b)
    assert len(set(column(found, "eval"))) == 2
    assert "PRIVATE" not in json.dumps(found.records) + found.notes
    for one_eval in read(a, b, trust_ids=True), read({"a": a, "b": b}):
        assert one_eval.means == {("quiz", "a"): 0.75, ("quiz", "b"): 0.75}


def test_inspect_questions_with_one_prompt_are_told_apart_or_refused(read, tmp_path):
    def runs(topics):
        answers = [Answer("Describe the image.", t, n < 3) for n, t in enumerate(topics)]
        orders = {"a": answers, "b": answers[::-1]}
        return {name: layouts.inspect(tmp_path / name, one, 0.75) for name, one in orders.items()}

    rows = read(runs("wxyz")).rows
    assert {row[1:] for row in rows[:4]} == {row[1:] for row in rows[4:]}
    with pytest.raises(InputError, match="many look the same"):
        read(runs("xxyy"))


def test_dotted_keys_reach_into_metadata(read, tmp_path):
    answers = [
        one._replace(topic={"a.b": {"c": n % 2}, "list": [1, 2]}) for n, one in enumerate(ANSWERS)
    ]
    path = layouts.inspect(tmp_path, answers, 0.75)
    for key in "topic.a.b.c", "metadata.topic.a.b.c":
        assert column(read(path, columns={"slice": key}), "slice") == list("0101")
    with pytest.raises(InputError, match="holds lists or records"):
        read(path, cluster="topic.list")


def test_promptfoo_csv_never_drops_an_answer_without_a_verdict(read, tmp_path):
    rows = [["n", "[a] p"], [1, "[PASS] (1.00)"], [2, ""], [3, "PRIVATE"]]
    with pytest.raises(InputError, match="row 3 has an answer with no PASS"):
        read(save_csv(tmp_path / "out.csv", rows))
    rows = [["Named Scores", "Score", "Status", "[a] p", "question"], ["", 0, "FAIL", "ok", 1]]
    with pytest.raises(InputError, match="do not each follow their model's column"):
        read(save_csv(tmp_path / "out.csv", rows))


def test_a_harnesss_settings_and_inputs_are_not_results_that_were_left_out(read, tmp_path):
    layouts.swe_bench(tmp_path, ANSWERS, 0.75)
    save(tmp_path / "logs/run_evaluation/r/m/a-1/report.json", {"a-1": {"resolved": True}})
    save(tmp_path / "preds.jsonl", [{"instance_id": "a-1", "model_patch": "diff"}])
    save(tmp_path / "settings.json", {"workers": 4, "timeout": 1800})
    save(tmp_path / "empty.json", {})
    assert read(tmp_path).whole.left_out == []
