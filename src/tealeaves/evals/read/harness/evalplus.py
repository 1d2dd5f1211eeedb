"""EvalPlus: `<samples>_eval_results.json`, in its present layout and its old one."""

import re
from collections.abc import Iterator

import msgspec

from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.harness.log import File, Harness, Log, benchmark_of, name_from_file
from tealeaves.evals.read.harness.stated import Stated


class _Sample(msgspec.Struct, gc=False):
    base_status: str
    plus_status: str | None = None


class _OldStatus(msgspec.Struct, array_like=True, gc=False):
    status: str


class _OldTask(msgspec.Struct, gc=False):
    base: list[_OldStatus]
    plus: list[_OldStatus] | None = None

    def samples(self) -> list[_Sample]:
        plus = dict(enumerate(one.status for one in self.plus or []))
        return [_Sample(one.status, plus.get(number)) for number, one in enumerate(self.base)]


_PASSED = ("pass", "success")


def _recognises(file: File) -> bool:
    if file.format != ".json" or not file.has_object("eval"):
        return False
    return (
        re.search(rb'"base_status"\s*:|"base"\s*:\s*\[\s*\[\s*"', file.fields["eval"]) is not None
    )


def _read(file: File) -> Iterator[Log]:
    tasks = file.field("eval", dict[str, list[_Sample] | _OldTask])
    questions, samples = [], []
    for task, found in tasks.items():
        attempts = found if isinstance(found, list) else found.samples()
        questions += [task] * len(attempts)
        samples += attempts
    if not samples:
        raise NoScores(file.path, "it holds no samples", "Run the evaluation again")
    benchmark = benchmark_of(tasks, "EvalPlus")
    offered = ["plus", "base"] if any(sample.plus_status for sample in samples) else ["base"]
    metric = file.choices.pick("metric", benchmark, offered, file.path)
    plus = metric == "plus"
    # Plus is the extra tests on top of the base ones: the first failure decides.
    statuses = [
        sample.plus_status if plus and sample.base_status in _PASSED else sample.base_status
        for sample in samples
    ]
    errored = [status in (None, "timeout", "timed out") for status in statuses]
    rates = file.field("pass_at_k", dict[str, dict[str, float]]) if file.has("pass_at_k") else {}
    yield Log(
        run=file.path,
        files=[file.path],
        model=name_from_file(file, "eval_results", "_samples"),
        states_model=False,
        eval=f"{benchmark}+" if plus else benchmark,
        columns={
            "question": questions,
            "score": [float(one in _PASSED) for one in statuses],
            "errored": errored,
        },
        mishaps={
            "timed out (counted as failed)": sum(errored) - statuses.count(None),
            "had no result (counted as failed)": statuses.count(None),
        },
        stated=Stated(rates.get(metric, {}).get("pass@1")),
    )


HARNESS = Harness(recognises=_recognises, read=_read, file_names=r".*eval_results\.json")
