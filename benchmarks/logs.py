"""Simulated logs of any size, laid out as each harness lays out its own."""

import json

import polars as pl

from benchmarks.results import pass_fail
from tealeaves.io.archives import Archive

TIME = "2025-01-01T00-00-00.000000"
TEXT = "The train covers 80 miles a day,\nso in two days it covers 160. " * 8
ZSTANDARD = 93


def _scores(size):
    return enumerate(pass_fail(1, size)[0].tolist())


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = content if path.suffix == ".jsonl" else [content]
    with path.open("w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)


def lm_eval(folder, size):
    rows = (
        {
            "doc_id": number,
            "doc": {"question": TEXT, "answer": TEXT},
            "arguments": {"gen_args_0": {"arg_0": TEXT * 3, "arg_1": {"until": ["\n"]}}},
            "resps": [[TEXT]],
            "filtered_resps": ["160"],
            "filter": name,
            "metrics": ["exact_match"],
            "doc_hash": f"{number:064x}",
            "exact_match": score,
        }
        for name in ("strict-match", "flexible-extract")
        for number, score in _scores(size)
    )
    _write(folder / f"samples_sums_{TIME}.jsonl", rows)
    _write(folder / f"results_{TIME}.json", {"model_name": "simulated"})


_INSPECT_HEADER = {"status": "success", "eval": {"task": "sums", "model": "simulated"}, "plan": {}}
_TRANSCRIPT = {
    "messages": [{"role": role, "content": TEXT} for role in ("user", "assistant")],
    "events": [{"event": "step", "timestamp": TIME, "name": "generate"}] * 10,
}


def _inspect_summaries(size):
    return [
        {
            "id": number,
            "epoch": 1,
            "input": f"{number} {TEXT}",
            "scores": {"match": {"value": "IC"[score]}},
        }
        for number, score in _scores(size)
    ]


def inspect_json(folder, size):
    samples = [summary | _TRANSCRIPT for summary in _inspect_summaries(size)]
    _write(folder / "log.json", _INSPECT_HEADER | {"samples": samples})


def inspect_archive(folder, size):
    folder.mkdir()
    summaries = _inspect_summaries(size)
    with Archive(folder / "log.eval", "w", ZSTANDARD) as archive:
        for one in summaries:
            archive.writestr(f"samples/{one['id']}_epoch_1.json", json.dumps(one | _TRANSCRIPT))
        archive.writestr("summaries.json", json.dumps(summaries))
        archive.writestr("header.json", json.dumps(_INSPECT_HEADER))


def human_eval(folder, size):
    rows = (
        {"task_id": f"HumanEval/{number % 164}", "completion": TEXT, "passed": bool(score)}
        for number, score in _scores(size)
    )
    _write(folder / "samples.jsonl_results.jsonl", rows)


def evalplus(folder, size):
    tasks = {}
    for number, score in _scores(size):
        sample = {"solution": TEXT, "base_status": "pass", "plus_status": ("fail", "pass")[score]}
        tasks.setdefault(f"HumanEval/{number % 164}", []).append(sample)
    _write(folder / "samples_eval_results.json", {"eval": tasks})


def lighteval(folder, size):
    path = folder / "details" / "simulated" / TIME / f"details_sums_{TIME}.parquet"
    rows = [
        {"doc": {"id": str(number), "query": f"{number} {TEXT}"}, "metric": {"acc": score}}
        for number, score in _scores(size)
    ]
    pl.DataFrame(rows).write_parquet(path, mkdir=True)


def helm(folder, size):
    names = ["exact_match", *(f"statistic_{number}" for number in range(26))]
    instances = [
        {
            "instance_id": f"id{number}",
            "stats": [
                {"name": {"name": name, "split": "test"}, "count": 1}
                | dict.fromkeys(("sum", "sum_squared", "min", "max", "mean"), score)
                for name in names
            ],
        }
        for number, score in _scores(size)
    ]
    _write(folder / "per_instance_stats.json", instances)
    _write(folder / "run_spec.json", {"name": "mmlu", "adapter_spec": {"model": "simulated"}})


def _promptfoo_results(size):
    return [
        {
            "provider": {"id": "simulated"},
            "promptIdx": 0,
            "prompt": {"raw": TEXT},
            "response": {"output": TEXT},
            "vars": {"question": f"What is {number} + {number}?"},
            "testCase": {"assert": [{"type": "equals", "value": str(2 * number)}]},
            "gradingResult": {"pass": bool(score), "reason": "Checked"},
            "success": bool(score),
        }
        for number, score in _scores(size)
    ]


def promptfoo(folder, size):
    results = {"results": _promptfoo_results(size)}
    _write(folder / "output.json", {"evalId": "simulated", "results": results})


def promptfoo_lines(folder, size):
    _write(folder / "output.jsonl", _promptfoo_results(size))


def promptfoo_csv(folder, size):
    rows = [
        {
            "question": f"What is {number} + {number}?",
            "[simulated] {{question}}": TEXT,
            "Status": ("FAIL", "PASS")[score],
            "Score": f"{score:.2f}",
            "Named Scores": None,
            "Grader Reason": "Checked",
        }
        for number, score in _scores(size)
    ]
    folder.mkdir()
    pl.DataFrame(rows).write_csv(folder / "output.csv")


def swe_bench(folder, size):
    ids = [], []
    for number, score in _scores(size):
        ids[score].append(f"owner__project-{number}")
    report = {"unresolved_ids": ids[0], "resolved_ids": ids[1], "completed_ids": ids[0] + ids[1]}
    _write(folder / "simulated.run.json", report)


def harbor(folder, size):
    for number, score in _scores(size):
        trial = {
            "id": str(number),
            "task_name": f"task-{number // 5}",
            "config": {f"setting_{setting}": TIME for setting in range(80)},
            "agent_info": {"name": "simulated"},
            "verifier_result": {"rewards": {"reward": score}},
        }
        _write(folder / f"trial-{number}" / "result.json", trial)


def terminal_bench(folder, size):
    trials = [
        {
            "trial_name": f"task-{number // 5}.{number % 5 + 1}-of-5",
            "task_id": f"task-{number // 5}",
            "instruction": f"{number // 5} {TEXT}",
            "is_resolved": bool(score),
            "parser_results": {f"test_{test}": "passed" for test in range(8)},
        }
        for number, score in _scores(size)
    ]
    _write(folder / "results.json", {"results": trials})


def deepeval(folder, size):
    cases = [
        {
            "input": f"What is {number} + {number}?",
            "actualOutput": TEXT,
            "retrievalContext": [TEXT] * 3,
            "success": bool(score),
            "metricsData": [
                {"name": name, "threshold": 0.5, "success": bool(score), "score": score}
                | {"reason": TEXT, "verboseLogs": TEXT}
                for name in ("Faithfulness", "Answer Relevancy")
            ],
        }
        for number, score in _scores(size)
    ]
    _write(folder / "test_run.json", {"testCases": cases, "metricsScores": []})


def opencompass(folder, size):
    details = [
        {
            "example_abbr": f"sums_{number}",
            "pred": [TEXT],
            "answer": ["160"],
            "correct": [bool(score)],
        }
        for number, score in _scores(size)
    ]
    _write(folder / "results" / "simulated" / "sums.json", {"details": details})
