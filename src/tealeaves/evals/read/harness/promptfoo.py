"""promptfoo: the JSON, JSON Lines or CSV that `promptfoo eval --output` writes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import msgspec
import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.harness.log import (
    UNSCORED,
    File,
    Harness,
    Log,
    canonical,
    questions_from_text,
    remark,
)
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.io import records, streams, tables
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.numbers import numbers_of
from tealeaves.messages import Note

_FAILED, _ERROR = 1, 2
_REASONS = {"PASS": 0, "FAIL": _FAILED, "ERROR": _ERROR}
# A CSV has a column headed `[provider] prompt` for each model. Its cells start with the verdict,
# as in `[PASS] (1.00, tone: 0.50)`, or in later versions leave that to these columns after it.
_HEADING = re.compile(r"\[(.+?)\] ")
_VERDICT = r"^\[(PASS|FAIL|ERROR)\](?: \((-?\d+\.\d\d)(?:, ([^\n]*))?\)(?:\s*\n|\s*$))?"
_AFTER = ["status", "score", "named_scores"]


class _Provider(msgspec.Struct, gc=False):
    id: str = "provider"
    label: str | None = None

    def name(self) -> str:
        """It may be a URL, which can hold a key in its query or before its host."""
        return self.label or re.sub(r"(?<=://)[^/]*@", "", self.id.partition("?")[0])


class _Prompt(msgspec.Struct, gc=False):
    label: str | None = None
    display: str | None = None


class _Test(msgspec.Struct, gc=False):
    description: str | None = None
    checks: object = msgspec.field(default=None, name="assert")
    vars: dict[str, object] | None = None
    metadata: object = None


class _Graded(msgspec.Struct, gc=False):
    pass


class _Result(msgspec.Struct, rename="camel", gc=False):
    provider: _Provider
    success: bool
    prompt_idx: int | None = None
    prompt: _Prompt | None = None
    score: float | None = None
    named_scores: dict[str, float | None] | None = None
    vars: dict[str, object] | None = None
    test_case: _Test = msgspec.field(default_factory=_Test)
    failure_reason: int = 0
    error: object = None
    grading_result: _Graded | None = None

    def __post_init__(self) -> None:
        if not self.failure_reason and self.error and self.grading_result is None:
            self.failure_reason = _ERROR  # Old versions give no reason.

    def variables(self) -> dict[str, object]:
        return self.vars or self.test_case.vars or {}

    def text(self) -> str:
        """Its variables as a CSV would have them, without those that promptfoo adds."""
        written = {
            name: value if isinstance(value, str) else canonical(value).decode()
            for name, value in self.variables().items()
            if value not in ("", None) and name[:2] != "__"
        }
        return canonical(written).decode()

    def value(self, metric: str) -> float | None:
        if self.failure_reason == _ERROR:
            return 0.0
        if metric == "success":
            return float(self.success)
        return self.score if metric == "score" else (self.named_scores or {}).get(metric)


class _Stats(msgspec.Struct):
    successes: int = 0
    failures: int = 0
    errors: int = 0


class _Results(msgspec.Struct):
    results: list[_Result]
    stats: _Stats | None = None


def _recognises(file: File) -> bool:
    if file.format == ".csv":
        return _is_export(file)
    if file.is_lines:
        return file.has("promptIdx", "success") and file.has_object("provider")
    if not file.has_object("results"):
        return False
    return file.has("evalId") or {"results", "version", "stats"} <= set(
        file.field("results", dict[str, msgspec.Raw])
    )


def _read(file: File) -> Iterator[Log]:
    if file.format == ".csv":
        found = _Results(list(_from_csv(file)))
    else:
        found = _Results(file.lines(_Result)) if file.is_lines else file.field("results", _Results)
    if not (results := found.results):
        raise NoScores(file.path, "it holds no results", "Run the eval again")
    offered = {"success": None, "score": None} | {
        name: None for one in results for name in one.named_scores or ()
    }
    metric = file.choices.pick("metric", "promptfoo", offered, file.path)
    notes = _confirmed(found, file)
    if file.format == ".csv" and metric != "success":
        notes.append(remark("a CSV has its scores to two decimals only"))
    # A test is known by its variables, and by its checks too where those do not suffice.
    checks = (canonical((one.test_case.description, one.test_case.checks)) for one in results)
    questions = questions_from_text([one.text() for one in results], checks, file.choices)
    rows = list(zip(questions, results, strict=True))
    if metric not in ("success", "score"):
        rows = _measured(rows, metric, notes)
    for model, ours in _by_model(rows):
        scores = [result.value(metric) for _, result in ours]
        errored = [result.failure_reason == _ERROR for _, result in ours]
        yield Log(
            run=file.path,
            files=[file.path],
            model=model,
            eval="promptfoo",
            columns={"question": [one for one, _ in ours], "score": scores, "errored": errored},
            metadata=[
                {"vars": result.variables(), "metadata": result.test_case.metadata}
                for _, result in (ours if file.choices.keys else ())
            ],
            mishaps={
                f"of {model} raised an error (counted as failed)": sum(errored),
                f"of {model} {UNSCORED}": scores.count(None),
            },
            notes=notes,
        )


def _confirmed(found: _Results, file: File) -> list[Note]:
    stats, results = found.stats, found.results
    if stats is None or not (total := stats.successes + stats.failures + stats.errors):
        return []
    rate = sum(one.success for one in results) / len(results)
    return Stated(stats.successes / total, total).confirm(
        rate, len(results), file.path, file.choices
    )


def _measured(
    rows: list[tuple[str, _Result]], metric: str, notes: list[Note]
) -> list[tuple[str, _Result]]:
    """The tests that have a named score, or would have had it but for an error."""
    graded = {question for question, one in rows if one.failure_reason != _ERROR}
    measured = {
        question
        for question, one in rows
        if metric in (one.named_scores or ())
        or (question not in graded and _may_measure(one.test_case, metric))
    }
    if others := len({question for question, _ in rows} - measured):
        notes.append(remark(f"{metric} is not measured on {others:,} of its tests"))
    return [row for row in rows if row[0] in measured]


def _may_measure(test: _Test, metric: str) -> bool:
    return not test.checks or canonical(metric) in canonical(test.checks)


def _by_model(rows: list[tuple[str, _Result]]) -> Iterator[tuple[str, list[tuple[str, _Result]]]]:
    """Each provider and prompt make a model. Old versions do not number the prompts."""
    columns = defaultdict(list)
    for row in rows:
        result = row[1]
        old = result.prompt if result.prompt_idx is None else None
        prompt = (old.label or old.display or "") if old else ""
        columns[result.prompt_idx or 0, prompt, result.provider.id, result.provider.label].append(
            row
        )
    ordered = [columns[key] for key in sorted(columns, key=lambda key: key[:2])]
    providers = [ours[0][1].provider.name() for ours in ordered]
    turn: Counter[str] = Counter()
    for provider, ours in zip(providers, ordered, strict=True):
        turn[provider] += 1
        alone = providers.count(provider) == 1
        yield provider if alone else f"{provider}, prompt {turn[provider]}", ours


def _is_export(file: File) -> bool:
    with streams.open_text(file.path, file.encoding) as text:
        head = text.read(1 << 18)
    if "] " not in head or not re.search(r"\[(PASS|FAIL|ERROR)\]|(?i:named scores)", head):
        return False
    top = tables.read_table(file.path, lambda rows: rows.head(20).collect(), encoding=file.encoding)
    scored = find_column(top.columns, _AFTER[-1]) and any(map(_HEADING.match, top.columns))
    return bool(scored or _outputs(top))


def _outputs(table: pl.DataFrame) -> list[int]:
    """The positions of the models' columns."""
    return [
        position
        for position, column in enumerate(table)
        if _HEADING.match(column.name)
        and (_has_own_columns(table, position) or column.str.contains(_VERDICT).any())
    ]


def _has_own_columns(table: pl.DataFrame, position: int) -> bool:
    return list(map(header_key, table.columns[position + 1 : position + 4])) == _AFTER


def _from_csv(file: File) -> Iterator[_Result]:
    table = tables.read_table(file.path, pl.LazyFrame.collect, encoding=file.encoding)
    outputs = _outputs(table)
    blocks = list(map(header_key, table.columns)).count(_AFTER[-1])
    if blocks != sum(_has_own_columns(table, position) for position in outputs):
        cause = "its Status and Score columns do not each follow their model's column"
        raise InputError(file.path, cause, "Export the eval again, or give its JSON")
    tests: list[_Test] = []
    variables = table[:, : outputs[0]].select(pl.all().str.replace_all("\r\n", "\n", literal=True))
    for row in variables.to_dicts() if outputs[0] else [{}] * len(table):
        description = row.pop("Description", None)
        # With nothing to know a test by, each row is one.
        tests.append(_Test(description, None if row or description else len(tests), row))
    for number, position in enumerate(outputs):
        provider = _Provider(_HEADING.findall(table.columns[position])[0])
        verdicts = zip(tests, *_verdicts(table, position, file), strict=True)
        for test, status, score, named in verdicts:
            if status:
                yield _Result(
                    provider,
                    status == "PASS",
                    number,
                    score=score,
                    named_scores=named,
                    test_case=test,
                    failure_reason=_REASONS[status],
                )


def _verdicts(
    table: pl.DataFrame, position: int, file: File
) -> tuple[pl.Series, pl.Series, list[dict[str, float | None]]]:
    """Each row's status, score and named scores."""
    named: list[dict[str, float | None]]
    if _has_own_columns(table, position):
        status, score, others = table[:, position + 1 : position + 4]
        named = [
            records.decode(one.encode(), dict[str, float | None], file.path) if one else {}
            for one in others
        ]
    else:
        status, score, others = table[:, position].str.extract_groups(_VERDICT).struct.unnest()
        pairs = (re.findall(r"(.+?): (-?\d+\.\d+)(?:, |$)", one) if one else [] for one in others)
        named = [{name: float(value) for name, value in some} for some in pairs]
    status = status.str.strip_chars().str.to_uppercase()
    unclear = table[:, position].str.contains(r"\S") & status.is_null()
    if (unclear := unclear | ~status.is_in([*_REASONS, ""]).fill_null(True)).any():
        cause = f"row {unclear.arg_true()[0] + 1} has an answer with no PASS, FAIL or ERROR"
        raise InputError(file.path, cause, "Export the eval again, or give its JSON")
    return status, numbers_of(score, "Score", str(file.path)), named


HARNESS = Harness(recognises=_recognises, read=_read)
