"""human-eval: `<samples>.jsonl_results.jsonl`, a row for each sample."""

import re
from collections.abc import Iterator

import msgspec

from tealeaves.evals.read.columns import SPELLINGS
from tealeaves.evals.read.harness.log import File, Harness, Log, benchmark_of, name_from_file
from tealeaves.io import streams
from tealeaves.io.headers import find_column

_FIELDS = {"task_id", "completion", "result", "passed"}
_OF_TABLES = [name for role in ("eval", "model", "run", "metric") for name in SPELLINGS[role]]


class _Row(msgspec.Struct, gc=False):
    task_id: str | int
    passed: bool
    result: str = ""


def _recognises(file: File) -> bool:
    """It is also a plain table, and is read as one if it or the user names any other role."""
    if not (file.is_lines and file.has("task_id", "passed")) or file.choices.table_roles:
        return False
    if file.has("score") or find_column(file.fields, *_OF_TABLES):
        return False
    name = streams.name_of(file.path)
    verdict = re.match(rb'"(passed"|failed: |timed out")', file.fields.get("result", b""))
    return (
        name.endswith(".jsonl_results")
        or (verdict is not None and file.has("completion"))
        or (name.endswith("_results") and file.fields.keys() <= _FIELDS)
    )


def _read(file: File) -> Iterator[Log]:
    rows = file.lines(_Row)
    questions = [str(row.task_id) for row in rows]
    timed_out = [row.result == "timed out" for row in rows]
    yield Log(
        run=file.path,
        files=[file.path],
        model=name_from_file(file, "results"),
        states_model=False,
        eval=benchmark_of(questions, "HumanEval"),
        columns={
            "question": questions,
            "score": [float(row.passed) for row in rows],
            "errored": timed_out,
        },
        metadata=file.lines(dict[str, object]) if file.choices.keys else (),
        mishaps={"timed out (counted as failed)": sum(timed_out)},
    )


HARNESS = Harness(recognises=_recognises, read=_read, file_names=r".*_results\.jsonl")
