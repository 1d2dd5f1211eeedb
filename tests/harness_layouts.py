"""Write known answers as each harness lays out its own.

Each writer takes a folder, the answers in the order in which they are logged, and the score that
the harness is to state.
"""

import csv
import hashlib
import json
from typing import NamedTuple

import polars as pl

TIME = "2025-01-01T00-00-00.000000"


class Answer(NamedTuple):
    text: str
    topic: str
    passed: bool


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
    else:
        text = json.dumps(content, ensure_ascii=False, indent=1)
    path.write_text(text, encoding="utf-8")
    return path


def save_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    return path


def counts(answers, stated):
    passes = round(stated * len(answers))
    return passes, len(answers) - passes


def lm_eval(folder, answers, stated, hashed=True):
    rows = []
    for number, one in enumerate(answers):
        doc = {"question": one.text, "topic": one.topic}
        rows.append({"doc_id": number, "doc": doc, "filtered_resps": ["x"], "acc": int(one.passed)})
        if hashed:
            text = json.dumps(doc, indent=2, ensure_ascii=False)
            rows[-1] |= {"doc_hash": hashlib.sha256(text.encode()).hexdigest(), "filter": "none"}
    save(folder / f"samples_quiz_{TIME}.jsonl", rows)
    summary = {"results": {"quiz": {"acc,none": stated}}, "n-shot": {}, "model_name": "model"}
    save(folder / f"results_{TIME}.json", summary | {"config": {"api_key": "PRIVATE"}})


def old_lm_eval(folder, answers, stated):
    lm_eval(folder, answers, stated, hashed=False)


def inspect(folder, answers, stated, **spec):
    samples = [
        {
            "id": number,
            "input": [{"id": folder.name, "role": "user", "content": one.text}],
            "metadata": {"topic": one.topic},
            "scores": {"match": {"value": "C" if one.passed else "I"}},
        }
        for number, one in enumerate(answers, 1)
    ]
    total = {"name": "match", "scorer": "match", "metrics": {"accuracy": {"value": stated}}}
    log = {"status": "success", "eval": {"task": "quiz", "model": "model", **spec}, "plan": {}}
    return save(folder / "log.json", log | {"results": {"scores": [total]}, "samples": samples})


def human_eval(folder, answers, stated):
    rows = [
        {"task_id": f"HumanEval/{number}", "topic": one.topic, "passed": one.passed}
        for number, one in enumerate(answers)
    ]
    save(folder / "samples.jsonl_results.jsonl", rows)


def evalplus(folder, answers, stated):
    tasks = {
        f"Mbpp/{number}": [{"base_status": "pass", "plus_status": "pass" if one.passed else "fail"}]
        for number, one in enumerate(answers)
    }
    rates = {"base": {"pass@1": 1.0}, "plus": {"pass@1": stated}}
    save(folder / "eval_results.json", {"eval": tasks, "pass_at_k": rates})


def save_lighteval(folder, rows, stated):
    path = folder / "details/model" / TIME / f"details_quiz_0_{TIME}.parquet"
    pl.DataFrame(rows).write_parquet(path, mkdir=True)
    summary = {"results": {"quiz|0": {"em": stated}}, "config_tasks": {}}
    return save(folder / f"results/model/results_{TIME}.json", summary)


def lighteval(folder, answers, stated):
    rows = [
        {
            "doc": {"id": str(number), "query": one.text, "specific": {"topic": one.topic}},
            "metric": {"em": int(one.passed)},
        }
        for number, one in enumerate(answers)
    ]
    return save_lighteval(folder, rows, stated)


def old_lighteval(folder, answers, stated):
    rows = [
        {"example": one.text, "specifics": {"topic": one.topic}, "metrics": {"em": int(one.passed)}}
        for one in answers
    ]
    save_lighteval(folder, rows, stated)


def printed_lighteval(folder, answers, stated):
    rows = [
        {"example": one.text, "metrics": f"{{'qem': 1, 'em': np.float64({one.passed:.1f})}}"}
        for one in answers
    ]
    save_lighteval(folder, rows, stated)


def helm(folder, answers, stated):
    name = {"name": "exact_match", "split": "test"}
    scored = [
        {"instance_id": f"id{number}", "stats": [{"name": name, "mean": float(one.passed)}]}
        for number, one in enumerate(answers)
    ]
    instances = [
        {"id": f"id{number}", "input": {"text": one.text}, "extra_data": {"topic": one.topic}}
        for number, one in enumerate(answers)
    ]
    save(folder / "per_instance_stats.json", scored)
    save(folder / "scenario_state.json", {"request_states": [{"instance": i} for i in instances]})
    save(folder / "run_spec.json", {"name": "mmlu:model=m", "adapter_spec": {"model": "model"}})
    save(folder / "stats.json", [{"name": name, "mean": stated}])


def promptfoo_results(answers):
    return [
        {
            "provider": {"id": "model"},
            "promptIdx": 0,
            "success": one.passed,
            "testCase": {"vars": {"question": one.text, "topic": one.topic}},
            "failureReason": int(not one.passed),
        }
        for one in answers
    ]


def promptfoo(folder, answers, stated):
    stats = dict(zip(("successes", "failures"), counts(answers, stated), strict=True))
    results = {"results": promptfoo_results(answers), "stats": stats}
    save(folder / "out.json", {"evalId": "e", "results": results})


def promptfoo_lines(folder, answers, stated):
    save(folder / "out.jsonl", promptfoo_results(answers))


def promptfoo_csv(folder, answers, stated):
    after = ["Status", "Score", "Named Scores", "Grader Reason", "Comment"]
    rows = [
        [one.text, one.topic, "[PASS] x", "PASS" if one.passed else "FAIL", "0.50", "", "", ""]
        for one in answers
    ]
    save_csv(
        folder / "out.csv", [["question", "topic", "[model] Say\n{{question}}", *after], *rows]
    )


def old_promptfoo_csv(folder, answers, stated):
    rows = [
        [one.text, one.topic, f"[{'PASS' if one.passed else 'FAIL'}] (0.50)\n\n[PASS] (1.00)"]
        for one in answers
    ]
    save_csv(folder / "out.csv", [["question", "topic", "[model] {{question}}"], *rows])


def swe_bench(folder, answers, stated):
    ids = {True: [], False: []}
    for number, one in enumerate(answers):
        ids[one.passed].append(f"{one.topic}-{number}")
    report = {"total_instances": len(answers), "resolved_instances": counts(answers, stated)[0]}
    save(
        folder / "model.run.json",
        report | {"resolved_ids": ids[True], "unresolved_ids": ids[False]},
    )


def harbor(folder, answers, stated):
    for number, one in enumerate(answers):
        trial = {"task_name": f"task-{number}", "agent_info": {"name": "model"}}
        trial["verifier_result"] = {"rewards": {"reward": int(one.passed)}}
        save(folder / f"task-{number}__x/result.json", trial)
    evals = {"model__adhoc": {"n_trials": len(answers), "metrics": [{"mean": stated}]}}
    save(folder / "result.json", {"n_total_trials": len(answers), "stats": {"evals": evals}})
    save(folder / "config.json", {"agents": [{"name": "model", "env": {"KEY": "PRIVATE"}}]})


def terminal_bench(folder, answers, stated):
    trials = [
        {
            "trial_name": "t",
            "task_id": f"task-{n}",
            "instruction": one.text,
            "is_resolved": one.passed,
        }
        for n, one in enumerate(answers)
    ]
    for trial in trials:
        save(folder / trial["task_id"] / "1-of-1/results.json", trial)
    ids = {"resolved_ids": [], "unresolved_ids": []}
    save(folder / "results.json", {"results": trials, **ids, "accuracy": stated})
    save(folder / "run_metadata.json", {"agent_name": "agent", "model_name": "model"})


def deepeval(folder, answers, stated):
    cases = [
        {
            "name": f"test_case_{number}",
            "input": one.text,
            "metadata": {"topic": one.topic},
            "metricsData": [{"name": "Relevancy", "score": float(one.passed)}],
        }
        for number, one in enumerate(answers)
    ]
    totals = [{"metric": "Relevancy", "scores": [stated] * len(answers)}]
    run = {"testCases": cases, "metricsScores": totals}
    save(folder / ".deepeval/.latest_run_full.json", run)
    return save(folder / ".deepeval/.latest_test_run.json", {"testRunData": run})


def opencompass(folder, answers, stated):
    details = [
        {
            "example_abbr": f"quiz_{n}",
            "prompt": [one.text],
            "answer": [one.text[-1]],
            "correct": [one.passed],
        }
        for n, one in enumerate(answers)
    ]
    save(folder / "results/model/quiz.json", {"accuracy": 100 * stated, "details": details})
    save_csv(folder / "summary/summary.csv", [["dataset", "model"], ["quiz", 100 * stated]])


def old_opencompass(folder, answers, stated):
    details = {
        str(n): {"prompt": one.text, "references": "A", "predictions": "A" if one.passed else "B"}
        for n, one in enumerate(answers)
    }
    result = {"accuracy": round(100 * stated, 2), "details": {"type": "GEN", **details}}
    save(folder / "results/model/quiz.json", result)
