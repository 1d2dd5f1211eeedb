"""Join logs into runs, and report what happened to their samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.log import Log
from tealeaves.evals.read.rows import IDENTIFIERS, LABEL, Part
from tealeaves.evals.read.samples import without_blanks, without_repeats
from tealeaves.messages import Note, listed, option, plural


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
    if (cluster := choices.options["cluster"]) and any(
        "cluster" not in log.columns for log in logs
    ):
        cause = f"this log has no {cluster!r} by which to group questions"
        raise InputError(
            source, cause, f"Leave out {option('cluster')}, or give a table with that column"
        )
    columns = [
        _series(name, list(chain.from_iterable(log.columns[name] for log in logs)), source)
        for name in first.columns
    ]
    frame = without_blanks(pl.DataFrame(columns))
    if frame.is_empty():
        raise NoScores(source, "none of its samples has a score", "Score the run, then try again")
    part = Part(
        frame=without_repeats(frame, source, notes),
        path=first.run,
        files=tuple(dict.fromkeys(file for log in logs for file in log.files)),
        states_model=first.states_model,
        is_log=True,
    )
    for log in logs:
        if log.lower_is_better is not None:
            choices.lower_is_better[log.eval] = log.lower_is_better
    part.label("model", first.model)
    part.label("eval", first.eval)
    notes += [
        Note("log-remark", f"{source}: {remark}.")
        for remark in _remarks(logs, part.frame, len(columns[0]))
    ]
    return part


def _series(name: str, values: list[object], source: str) -> pl.Series:
    if name != "score":
        text = pl.Series(name, values, pl.String, strict=False)
        return text.cast(LABEL) if name in IDENTIFIERS else text
    scores = pl.Series(name, values, pl.Float64, strict=False).fill_nan(None)
    if scores.is_infinite().any():
        raise InputError(source, "a score is infinite", f"Choose another with {option('metric')}")
    return scores


def _remarks(logs: list[Log], frame: pl.DataFrame, samples: int) -> Iterator[str]:
    mishaps: Counter[str] = Counter()
    for log in logs:
        mishaps.update(log.mishaps)
    for fate, count in (+mishaps).items():
        yield f"{count:,} of {plural(samples, 'sample')} {fate}"
    yield from dict.fromkeys(remark for log in logs for remark in log.remarks)
    if logs[0].reported and logs[0].reported[1] == len(logs):
        reported = logs[0].reported[0]
        means = frame["score"] if "sample" not in frame else _question_means(frame)
        if abs((mean := float(means.sum()) / len(means)) - reported) > 1e-5 * max(1, abs(reported)):
            yield (
                f"the mean of its questions is {mean:.4g}, but the harness reported "
                f"{reported:.4g}: the log is partial, or the harness does not take a plain mean"
            )


def _question_means(frame: pl.DataFrame) -> pl.Series:
    return frame.group_by("question").agg(pl.col("score").mean())["score"]
