"""Inspect AI: a `.json` log, or an `.eval` archive."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.log import File, Log
from tealeaves.io import archives, records, streams
from tealeaves.messages import option

# Samples are unpacked one at a time, so together they may be far larger than memory.
MAX_SAMPLE_BYTES = 200 << 30

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class _Score(msgspec.Struct, gc=False):
    value: object = None
    answer: str | None = None


class _Sample(msgspec.Struct, gc=False):
    id: int | str
    epoch: int = 1
    scores: dict[str, _Score] | None = None
    error: object = None


class _SampleWithMetadata(_Sample, gc=False):
    metadata: dict[str, object] | None = None


class _Eval(msgspec.Struct):
    task: str
    model: str
    task_id: str = ""
    created: str = ""


class _Result(msgspec.Struct):
    name: str
    scorer: str = ""
    metrics: dict[str, _Score] = {}


class _Results(msgspec.Struct):
    scores: list[_Result] = []


class _Header(msgspec.Struct):
    eval: _Eval
    status: str = "started"
    results: _Results | None = None


def recognises(file: File) -> bool:
    if file.format == ".json":
        return file.has_object("eval") and (file.has("samples") or file.has("plan"))
    return file.format == ".eval"


def read(file: File, choices: Choices) -> Iterator[Log]:
    cluster = choices.options["cluster"]
    kind: Any = _SampleWithMetadata if cluster else _Sample
    if file.format == ".eval":
        header, logged = _from_archive(file.path, kind)
    else:
        small = {name: file.fields[name] for name in _Header.__struct_fields__ if file.has(name)}
        header = records.decode(msgspec.json.encode(small), _Header, file.path)
        listed: Any = list[kind] | None
        logged = (file.field("samples", listed) if file.has("samples") else None) or []
    samples = list({(sample.id, sample.epoch): sample for sample in logged}.values())
    results = header.results.scores if header.results else []
    metrics = _metrics(samples, [result.scorer for result in results])
    if not metrics:
        cause = "none of its samples has a score" if samples else "it holds no samples"
        raise NoScores(file.path, cause, "Use a log that was scored and has its samples")
    metric = choices.pick("metric", header.eval.task, metrics, file.path)
    scorer, key = metrics[metric]
    scores = [(sample.scores or {}).get(scorer) or _Score() for sample in samples]
    values = [_number(score.value, key, file.path) for score in scores]

    log = Log(
        run=file.path,
        files=[file.path],
        model=header.eval.model,
        eval=header.eval.task,
        columns={
            "question": [str(sample.id) for sample in samples],
            "sample": [str(sample.epoch) for sample in samples],
            "score": values,
            "answer": [score.answer for score in scores],
        },
        mishaps=Counter(
            _fate(sample.error is not None, value is not None)
            for sample, value in zip(samples, values, strict=True)
            if sample.error is not None or value is None
        ),
    )
    if header.eval.task_id:  # A retry keeps the task's identity, and the samples done so far.
        identity = f"{header.eval.task_id} {header.eval.task} {header.eval.model}"
        log.attempt = identity, (header.status == "success", header.eval.created)
    if header.status != "success":
        log.remarks.append(f"the run did not finish (its status is {header.status!r})")
    if cluster and any(cluster in (sample.metadata or {}) for sample in samples):
        groups = ((sample.metadata or {}).get(cluster) for sample in samples)
        log.columns["cluster"] = [None if group is None else str(group) for group in groups]
    for result in results:
        mean = result.metrics.get("accuracy") or result.metrics.get("mean")
        if result.name == (key or scorer) and mean and isinstance(mean.value, float):
            log.reported = log.reported or (mean.value, 1)
    yield log


def _from_archive(path: Path, kind: Any) -> tuple[_Header, list[Any]]:
    streams.check_content(path)
    with archives.open_archive(path) as archive:

        def load(member: str, wanted: Any) -> Any:
            return records.decode(archives.read_member(archive, member), wanted, path)

        names = archive.namelist()
        start = next((one for one in ("header.json", "_journal/start.json") if one in names), None)
        if start is None:
            raise InputError(path, "the archive has no header", "Give a log that Inspect wrote")
        header = load(start, _Header)
        members = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
        # The summaries have the scores without the transcripts; use them if they cover all.
        if "summaries.json" in names and len(set(members)) == len(members):
            summaries = load("summaries.json", list[kind])
            if len(members) in (0, len(summaries)) and any(one.scores for one in summaries):
                return header, summaries
        archives.check_size(archive, members, MAX_SAMPLE_BYTES)
        return header, [load(member, kind) for member in dict.fromkeys(members)]


def _metrics(samples: list[_Sample], listed: list[str]) -> dict[str, tuple[str, str | None]]:
    """From a metric's name to its scorer and, where a score has several parts, its key."""
    found: dict[str, tuple[str, str | None]] = {}
    for sample in samples:
        for scorer, score in (sample.scores or {}).items():
            if isinstance(score.value, dict):
                found |= {f"{scorer}.{key}": (scorer, key) for key in score.value}
            elif score.value is not None and not isinstance(score.value, list):
                found[scorer] = scorer, None
    order = [*listed, *(scorer for scorer, _ in found.values())]
    return dict(sorted(found.items(), key=lambda item: order.index(item[1][0])))


def _number(value: Any, key: str | None, path: Path) -> float | None:
    if isinstance(value, dict):
        value = value.get(key)
    if value is None:
        return None
    try:
        if isinstance(value, str):
            return float(_GRADES.get(value, _WORDS.get(value.lower(), value)))
        return float(value)
    except (TypeError, ValueError):
        cause = f"the score {repr(value)[:40]} is not a number or one of C, P, I and N"
        raise InputError(path, cause, f"Choose another scorer with {option('metric')}") from None


def _fate(errored: bool, scored: bool) -> str:
    if scored:
        return "raised an error but had a score (counted)"
    return f"{'raised an error' if errored else 'had no score'} (left out)"
