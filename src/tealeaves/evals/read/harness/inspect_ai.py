"""Inspect AI: a `.json` log, or an `.eval` archive."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean, median, mode
from typing import Any

import msgspec

from tealeaves.errors import InputError
from tealeaves.evals.read.harness.log import UNSCORED, File, Harness, Log, canonical, remark
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.evals.read.rows import Arguments, Schedule
from tealeaves.io import archives, records, streams
from tealeaves.messages import option

# Samples are unpacked one at a time, so together they may be far larger than memory.
MAX_SAMPLE_BYTES = 200 << 30

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
# An archive's summaries keep this many characters of each text.
_KEPT = 5120


class _Score(msgspec.Struct, gc=False):
    value: object = None
    answer: str | None = None


class _Content(msgspec.Struct, gc=False):
    type: str = "text"
    text: str | None = None


class _Message(msgspec.Struct, gc=False):
    role: str = "user"
    content: str | list[_Content] = ""


class _Sample(msgspec.Struct, gc=False):
    id: int | str
    epoch: int = 1
    input: str | list[_Message] = ""
    choices: list[str] | None = None
    target: object = None
    metadata: object = None
    scores: dict[str, _Score] | None = None
    error: object = None

    def texts(self) -> list[str]:
        """The question without its system prompt, and with media named as summaries name them."""
        if isinstance(self.input, str):
            return [self.input]
        texts = []
        for message in self.input:
            if message.role == "system":
                continue
            if isinstance(message.content, str):
                texts.append(message.content)
            else:
                texts += (one.text or f"({one.type.capitalize()})" for one in message.content)
        return texts

    def content(self) -> int | None:
        if isinstance(self.input, str):
            return hash(self.input[:_KEPT]) if self.input else None
        return hash("\n".join(text[:_KEPT] for text in self.texts()))

    def detail(self) -> int:
        """Choices may be shuffled, and the target with them."""
        answers = sorted(self.choices) if self.choices else self.target
        return hash(canonical([self.texts(), answers, self.metadata or None]))


class _Config(msgspec.Struct):
    epochs: int | None = None
    epochs_reducer: list[str] | None = None


class _Dataset(msgspec.Struct):
    samples: int | None = None
    sample_ids: list[int | str] | None = None
    """Those to be run, in that order."""
    shuffled: bool | None = None


class _Eval(msgspec.Struct):
    task: str
    model: str
    task_id: str = ""
    created: str = ""
    task_args: dict[str, object] = {}
    task_args_passed: dict[str, object] | None = None
    config: _Config = msgspec.field(default_factory=_Config)
    dataset: _Dataset = msgspec.field(default_factory=_Dataset)


class _Result(msgspec.Struct):
    name: str
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, _Score] = {}


class _Results(msgspec.Struct):
    scores: list[_Result] = []
    total_samples: int | None = None


class _Header(msgspec.Struct):
    eval: _Eval
    status: str = "started"
    results: _Results | None = None


def _recognises(file: File) -> bool:
    if file.format != ".json":
        return file.format == ".eval"
    if not (file.has_object("eval") and (file.has("samples") or file.has("plan"))):
        return False
    spec = file.field("eval", dict[str, msgspec.Raw])
    return "task" in spec and "model" in spec


def _read(file: File) -> Iterator[Log]:
    header, logged = _from_archive(file) if file.format == ".eval" else _from_json(file)
    samples = list({(sample.id, sample.epoch): sample for sample in logged}.values())
    schedule, logged_count = _schedule(header), len(samples)
    if streams.is_growing():
        samples = _in_turn(samples, header)
    spec, contents = header.eval, [sample.content() for sample in samples]
    passed = spec.task_args if spec.task_args_passed is None else spec.task_args_passed
    log = Log(
        run=file.path,
        files=[file.path],
        model=spec.model,
        eval=spec.task,
        columns={
            "question": [str(sample.id) for sample in samples],
            "sample": [str(sample.epoch) for sample in samples],
            "score": [None] * len(samples),
            "content": contents,
        },
        metadata=[{"metadata": one.metadata} for one in samples] if file.choices.keys else (),
        arguments=Arguments(
            {name: canonical(value).decode() for name, value in spec.task_args.items()},
            tuple(passed),
        ),
        schedule=schedule,
    )
    if ahead := logged_count - len(samples):
        text = f"{ahead:,} finished samples wait for earlier ones, as quick answers may be unusual"
        log.notes.append(remark(text))
    if alike := _alike(samples, contents):
        log.columns["detail"] = [
            sample.detail() if content in alike else None
            for sample, content in zip(samples, contents, strict=True)
        ]
    if spec.task_id:  # A retry keeps the task's identity, and the samples done so far.
        identity = f"{spec.task_id} {spec.task} {spec.model}"
        log.attempt = identity, (header.status == "success", spec.created)
    if not (schedule.finished or streams.is_growing()):
        log.notes.append(remark(f"the run did not finish (its status is {header.status!r})"))
    _add_scores(log, header, samples, file)
    yield log


def _schedule(header: _Header) -> Schedule:
    dataset, epochs = header.eval.dataset, header.eval.config.epochs or 1
    questions = len(dataset.sample_ids or ()) or dataset.samples or 0
    return Schedule(questions, epochs, bool(dataset.shuffled), header.status == "success")


def _in_turn(samples: list[_Sample], header: _Header) -> list[_Sample]:
    """In the order in which they began; of an unfinished run, up to the first that is not in."""
    places = {name: place for place, name in enumerate(header.eval.dataset.sample_ids or ())}
    if not all(sample.id in places for sample in samples):
        return samples
    turns = {(one.epoch - 1) * len(places) + places[one.id]: one for one in samples}
    order = sorted(turns)
    if header.status != "success":
        # With no answer to the very first, there would be no model to say "keep going" of.
        order = [turn for place, turn in enumerate(order) if turn == place] or order[:1]
    return [turns[turn] for turn in order]


def _alike(samples: list[_Sample], contents: list[int | None]) -> set[int | None]:
    """The contents that several questions share, if their numbers may be only their positions."""
    numbered = {
        sample.id: content
        for sample, content in zip(samples, contents, strict=True)
        if isinstance(sample.id, int)
    }
    return {one for one, count in Counter(numbered.values()).items() if count > 1} - {None}


def _add_scores(log: Log, header: _Header, samples: list[_Sample], file: File) -> None:
    results = header.results or _Results()
    metrics = _metrics(samples, [result.scorer for result in results.scores])
    if not metrics:
        return
    scorer, key = metrics[file.choices.pick("metric", log.eval, metrics, file.path)]
    absent = _Score()
    scores = [(sample.scores or {}).get(scorer, absent) for sample in samples]
    written = [one.value.get(key) if isinstance(one.value, dict) else one.value for one in scores]
    values = [_number(value) for value in written]
    figures = _figures(header, scorer, key)
    unknown = values.count(None) - written.count(None)
    if unknown and not (figures and values.count(None) < len(values)):
        cause = f"{scorer} gives scores that are not numbers or one of C, P, I and N"
        raise InputError(file.path, cause, f"Choose another scorer with {option('metric')}")
    if unknown:
        values = [None if one is None else _number(one) or 0.0 for one in written]
    log.columns |= {"score": values, "answer": [score.answer for score in scores]}
    log.mishaps = Counter(
        _fate(sample.error is not None, value is not None)
        for sample, value in zip(samples, values, strict=True)
        if sample.error is not None or value is None
    ) + Counter({"had a word for a score (counted as 0, as Inspect does)": unknown})
    reducer = "mean" if "mean" in figures else next(iter(figures), "mean")
    ways = {} if reducer == "mean" else _reduced(reducer, samples, values)
    log.stated = Stated(figures.get(reducer), results.total_samples, ways)


def _figures(header: _Header, scorer: str, key: str | None) -> dict[str, float]:
    """The mean score that the log states, for each way in which it reduces the epochs."""
    usual = (header.eval.config.epochs_reducer or ["mean"])[0]
    figures: dict[str, float] = {}
    for result in header.results.scores if header.results else []:
        mean = result.metrics.get("accuracy") or result.metrics.get("mean")
        ours = result.name == (key or scorer) and result.scorer in ("", scorer, key)
        if ours and mean and isinstance(mean.value, int | float):
            figures.setdefault(result.reducer or usual, mean.value)
    return figures


def _reduced(name: str, samples: list[_Sample], values: list[float | None]) -> dict[str, float]:
    epochs = defaultdict(list)
    for sample, value in zip(samples, values, strict=True):
        if value is not None:
            epochs[sample.id].append(value)
    reduced = [one for one in map(_reducer(name), epochs.values()) if one is not None]
    return {f"the mean after its epochs are reduced by {name}": fmean(reduced)} if reduced else {}


def _reducer(name: str) -> Callable[[list[float]], float | None]:
    plain: dict[str, Callable[[list[float]], float | None]] = {
        "max": max,
        "min": min,
        "median": median,
        "mode": mode,
        "majority": lambda got: mode(got) if 2 * got.count(mode(got)) > len(got) else None,
    }
    if not (counted := re.fullmatch(r"(at_least|pass_at|pass_k)_(\d+)", name)):
        return plain.get(name, lambda got: None)
    kind, k = counted[1], int(counted[2])

    def reduce(got: list[float]) -> float | None:
        passes, draws = sum(value >= 1 for value in got), math.comb(len(got), k)
        if kind == "at_least":
            return float(passes >= k)
        if not draws:
            return None
        if kind == "pass_k":
            return math.comb(passes, k) / draws
        return 1 - math.comb(len(got) - passes, k) / draws

    return reduce


def _from_json(file: File) -> tuple[_Header, list[_Sample]]:
    small = {name: file.fields[name] for name in _Header.__struct_fields__ if file.has(name)}
    header = records.decode(msgspec.json.encode(small), _Header, file.path)
    return header, file.field("samples", list[_Sample]) if file.has_list("samples") else []


def _from_archive(file: File) -> tuple[_Header, list[_Sample]]:
    path: Path = file.path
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
        if "summaries.json" in names and len(set(members)) == len(members):
            summaries = load("summaries.json", list[_Sample])
            if not members or (len(members) == len(summaries) and _suffice(summaries, file)):
                return header, summaries
        archives.check_size(archive, members, MAX_SAMPLE_BYTES)
        return header, [load(member, _Sample) for member in dict.fromkeys(members)]


def _suffice(summaries: list[_Sample], file: File) -> bool:
    """They have the scores without the transcripts, but cut long metadata and questions."""
    if file.choices.keys or not any(one.scores for one in summaries):
        return False
    return not _alike(summaries, [one.content() for one in summaries])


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


def _number(value: Any) -> float | None:
    try:
        if isinstance(value, str):
            return float(_GRADES.get(value, _WORDS.get(value.lower(), value)))
        return float(value)
    except (TypeError, ValueError):
        return None


def _fate(errored: bool, scored: bool) -> str:
    if scored:
        return "raised an error but had a score (counted)"
    return "raised an error (left out)" if errored else UNSCORED


HARNESS = Harness(
    recognises=_recognises, read=_read, file_names=r"\d{4}-\d\d-\d\dT.*", suffixes=(".eval",)
)
