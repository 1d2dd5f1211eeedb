"""Join logs into runs, and report what happened to their samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.log import Log, remark
from tealeaves.evals.read.harness.metadata import role_columns
from tealeaves.evals.read.rows import LABEL, Part, unanswered
from tealeaves.evals.read.samples import without_blanks, without_repeats
from tealeaves.messages import Note, listed, option, plural

_TYPES: dict[str, Any] = {
    "errored": pl.Boolean,
    "content": pl.Int64,
    "detail": pl.Int64,
    "parts": pl.List(pl.Float64),
}


def parts_of(
    logs: list[Log], choices: Choices, skipped: list[InputError], notes: list[Note]
) -> list[Part]:
    runs = defaultdict(list)
    for log in _last_attempts(logs, notes):
        runs[log.run, log.model, log.eval].append(log)
    parts = []
    for run in runs.values():
        try:
            parts.append(_part(run, choices, notes))
        except NoScores as error:
            skipped.append(error)
    return parts


def _last_attempts(logs: list[Log], notes: list[Note]) -> list[Log]:
    tried = sorted((log for log in logs if log.attempt), key=lambda log: log.attempt or ())
    best = {log.attempt[0]: log for log in tried if log.attempt}
    dropped = {id(log): log for log in logs if log.attempt and best[log.attempt[0]] is not log}
    if dropped:
        files = listed([log.files[0] for log in dropped.values()], 3)
        notes.append(
            Note(
                "earlier-attempt",
                f"Left out as a copy or an earlier attempt of another log: {files}.",
            )
        )
    return [log for log in logs if id(log) not in dropped]


def _part(logs: list[Log], choices: Choices, notes: list[Note]) -> Part:
    first = logs[0]
    source = str(first.files[0] if len(logs) == 1 else first.run)
    every = pl.DataFrame([_series(name, _joined(logs, name), source) for name in first.columns])
    if not every["score"].count():
        cause = "none of its samples has a score" if len(every) else "it holds no samples"
        remedy = "Use a log that was scored and has its samples"
        raise NoScores(source, cause, remedy, f"{first.eval} of {first.model}")
    records = list(chain.from_iterable(log.metadata for log in logs))
    every = every.with_columns(role_columns(records, source, choices))
    scored = without_repeats(without_blanks(every), source, notes)
    part = Part(
        frame=pl.concat([scored, unanswered(every, scored)], how="diagonal"),
        path=first.run,
        files=tuple(dict.fromkeys(file for log in logs for file in log.files)),
        states_model=first.states_model,
        is_log=True,
        arguments=first.arguments,
        lower_is_better=first.lower_is_better,
        schedule=first.schedule,
    )
    part.label("model", first.model)
    part.label("eval", first.eval)
    found = [*_remarks(logs, len(every)), *_confirmed(logs, scored, len(every), source, choices)]
    notes += (note.about(source) for note in found)
    return part


def _joined(logs: list[Log], name: str) -> Any:
    if len(logs) == 1:
        return logs[0].columns[name]
    return list(chain.from_iterable(log.columns[name] for log in logs))


def _series(name: str, values: Any, source: str) -> pl.Series:
    if name in _TYPES:
        return pl.Series(name, values, _TYPES[name])
    if name != "score":
        return pl.Series(name, values, pl.String, strict=False).cast(LABEL)
    scores = pl.Series(name, values, pl.Float64, strict=False).fill_nan(None)
    if scores.is_infinite().any():
        raise InputError(source, "a score is infinite", f"Choose another with {option('metric')}")
    return scores


def _remarks(logs: list[Log], samples: int) -> Iterator[Note]:
    mishaps: Counter[str] = Counter()
    for log in logs:
        mishaps.update(log.mishaps)
    for fate, count in (+mishaps).items():
        yield remark(f"{count:,} of {plural(samples, 'sample')} {fate}")
    yield from dict.fromkeys(note for log in logs for note in log.notes)


def _confirmed(
    logs: list[Log], scored: pl.DataFrame, samples: int, source: str, choices: Choices
) -> list[Note]:
    stated = next((log.stated for log in logs if log.stated), None)
    if stated is None or stated.logs not in (None, len(logs)):
        return []
    score = pl.col("score").mean()
    ways = {
        "the mean of its samples, of which some questions have more": scored.select(score).item()
    }
    mean = scored.group_by("question").agg(score).select(score).item()
    return replace(stated, ways={**stated.ways, **ways}).confirm(mean, samples, source, choices)
