"""DeepEval: a saved test run, or the latest one, which it keeps in the hidden `.deepeval`."""

from collections.abc import Iterator
from statistics import fmean

import msgspec

from tealeaves.evals.read.harness.log import (
    File,
    Harness,
    Log,
    canonical,
    name_from_file,
    questions_from_text,
    remark,
)
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.messages import Note

_FOLDER = ".deepeval"


class _Metric(msgspec.Struct, gc=False):
    name: str
    score: float | None = None
    success: bool | None = None
    threshold: float | None = None


class _Turn(msgspec.Struct, gc=False):
    role: str = "user"
    content: str = ""


class _Case(msgspec.Struct, rename="camel", gc=False):
    input: object = None
    scenario: str | None = None
    turns: list[_Turn] = []
    expected_output: object = None
    context: object = None
    success: bool | None = None
    metrics_data: list[_Metric] | None = None
    metadata: object = None
    additional_metadata: object = None
    tags: object = None
    trace: msgspec.Raw = msgspec.Raw()

    def text(self) -> str:
        """Its name will not do: that is its position, which may change from run to run."""
        opening = next((turn.content for turn in self.turns if turn.role == "user"), "")
        asked = self.input or self.scenario or opening
        return asked if isinstance(asked, str) else canonical(asked).decode()


class _Scores(msgspec.Struct):
    metric: str
    scores: list[float] = []


class _Run(msgspec.Struct, rename="camel"):
    test_cases: list[_Case] = []
    conversational_test_cases: list[_Case] = []
    metrics_scores: list[_Scores] = []
    test_passed: int | None = None
    test_failed: int | None = None
    run_duration: float = 0


def _recognises(file: File) -> bool:
    own = ("conversationalTestCases", "metricsScores", "testPassed")
    return file.has_object("testRunData") or (file.has("testCases") and any(map(file.has, own)))


def _read(file: File) -> Iterator[Log]:
    run = file.field("testRunData", _Run) if file.has("testRunData") else file.decode(_Run)
    cases = [*run.test_cases, *run.conversational_test_cases]
    # A hidden file repeats the last run that was saved in the open.
    identity = _Run, run.run_duration, hash(canonical([case.metrics_data for case in cases]))
    hidden = file.path.name.startswith(".")
    if hidden and identity in file.cache:
        return
    file.cache[identity] = True

    names = {one.name: None for case in cases for one in case.metrics_data or ()}
    # The metrics of one run are equals, and none is the first in any sense that would last.
    defaults = list(names) if len(names) == 1 else ["success"]
    if not names or any(case.success is not None for case in cases):
        names["success"] = None
    metric = file.choices.pick("metric", "DeepEval", names, file.path, defaults)
    details = (canonical((case.expected_output, case.context)) for case in cases)
    questions = questions_from_text([case.text() for case in cases], details, file.choices)
    rows = [
        (question, case, found)
        for question, case in zip(questions, cases, strict=True)
        for found in _measures(case, metric)
    ]
    scores = [found.score for _, _, found in rows]
    errored = [metric == "success" and _lacks_a_score(case) for _, case, _ in rows]
    notes = _confirmed_passes(run, cases, file)
    if unmeasured := sum(not _measures(case, metric) for case in cases):
        notes.append(remark(f"{metric} is not measured on {unmeasured:,} of its test cases"))
    folder = file.folder(1) if file.folder().name == _FOLDER else file.folder()
    yield Log(
        run=file.path,
        files=[file.path],
        model=folder.name if hidden else name_from_file(file),
        states_model=False,
        eval="DeepEval",
        columns={"question": [row[0] for row in rows], "score": scores, "errored": errored},
        metadata=[
            {"metadata": case.metadata or case.additional_metadata, "tags": case.tags}
            for _, case, _ in rows
            if file.choices.keys
        ],
        lower_is_better=_lower_is_better([found for _, _, found in rows]) or None,
        mishaps={
            "raised an error or had no score (left out)": scores.count(None),
            "had a metric that raised an error (counted as failed)": sum(errored),
        },
        notes=notes,
        stated=_stated(run, cases, metric),
    )


def _measures(case: _Case, metric: str) -> list[_Metric]:
    if metric == "success":
        return [_Metric(metric, None if case.success is None else float(case.success))]
    return [one for one in case.metrics_data or () if one.name == metric]


def _lacks_a_score(case: _Case) -> bool:
    return case.success is False and any(one.score is None for one in case.metrics_data or ())


def _lower_is_better(metrics: list[_Metric]) -> bool:
    """The verdicts tell. Names do not: `Toxicity` has run both ways in different versions."""
    sides = {
        one.success == (one.score < one.threshold)
        for one in metrics
        if one.score is not None and one.threshold is not None and one.success is not None
        if one.score != one.threshold
    }
    return sides == {True}


def _confirmed_passes(run: _Run, cases: list[_Case], file: File) -> list[Note]:
    verdicts = [case.success for case in cases if case.success is not None]
    total = (run.test_passed or 0) + (run.test_failed or 0)
    if not (verdicts and total):
        return []
    stated = Stated((run.test_passed or 0) / total, total)
    return stated.confirm(fmean(verdicts), len(verdicts), file.path, file.choices)


def _stated(run: _Run, cases: list[_Case], metric: str) -> Stated | None:
    listed = next((one.scores for one in run.metrics_scores if one.metric == metric), None)
    # The list also has the scores of a trace's spans, which are not questions.
    if not listed or any(len(case.trace) > len("null") for case in cases):
        return None
    return Stated(fmean(listed), len(listed))


HARNESS = Harness(
    recognises=_recognises,
    read=_read,
    file_names=r"test_run_.*\.json",
    hidden=(_FOLDER, ".latest_test_run.json", ".latest_run_full.json"),
)
