"""human-eval: `<samples>.jsonl_results.jsonl`, a row for each sample."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from tealeaves.evals.read.choices import Choices
from tealeaves.evals.read.harness.log import File, Log, benchmark_of, name_from_file
from tealeaves.io import records


class _Row(msgspec.Struct, gc=False):
    task_id: str | int
    passed: bool
    result: str = ""


def recognises(file: File) -> bool:
    is_table = file.format != ".jsonl" or file.has("model") or file.has("question", "score")
    return not is_table and file.has("task_id", "passed")


def read(file: File, choices: Choices) -> Iterator[Log]:
    rows = list(records.load_lines(file.path, _Row))
    questions = [str(row.task_id) for row in rows]
    timed_out = sum(row.result == "timed out" for row in rows)
    yield Log(
        run=file.path,
        files=[file.path],
        model=name_from_file(file.path, "results"),
        states_model=False,
        eval=benchmark_of(questions, "HumanEval"),
        columns={"question": questions, "score": [float(row.passed) for row in rows]},
        mishaps=Counter({"timed out (counted as failed)": timed_out}),
    )
