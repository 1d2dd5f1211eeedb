"""lm-evaluation-harness: `samples_<task>_<time>.jsonl`, beside `results_<time>.json`."""

import glob
import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from statistics import fmean, median, median_high
from typing import Any

import msgspec

from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.harness.lm_eval_totals import Reading, readings, statistic_of
from tealeaves.evals.read.harness.log import (
    LOWER_IS_BETTER,
    UNSCORED,
    File,
    Harness,
    Log,
    own_formula,
    remark,
    whole_task_metrics,
)
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.evals.statistic import OF_PREDICTIONS, asked_for
from tealeaves.evals.statistic import named as statistic_named
from tealeaves.io import streams
from tealeaves.messages import Note

_TIME = r"\d{4}-\d\d-\d\dT[\d:.-]+"
_SAMPLES = re.compile(rf"samples_(.+)_({_TIME})")
_NOT_METRICS = ("doc_id", "doc", "target")
# The logged value of these is not a score whose mean the harness reports.
_NOT_BY_DEFAULT = ("perplexity", "bypass")
# The harness's own aggregations of lists.
_OF_LISTS = ("f1", "matthews_corrcoef", "bleu", "chrf", "weighted_perplexity", "bits_per_byte")


class _Metric(msgspec.Struct):
    metric: object = None
    aggregation: object = None


class _Task(msgspec.Struct):
    metric_list: list[_Metric] | None = None


class _Size(msgspec.Struct):
    effective: int | None = None


class _Summary(msgspec.Struct, dict=True):
    model_name: str | None = None
    results: dict[str, dict[str, object]] = {}
    group_subtasks: dict[str, list[str]] = {}
    higher_is_better: dict[str, dict[str, object] | None] = {}
    configs: dict[str, _Task] = {}
    sizes: dict[str, _Size] = msgspec.field(default={}, name="n-samples")

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """The tasks of each group whose members share a metric."""
        tasks = {name: self.tasks_of(name) for name in self.group_subtasks}
        return {name: members for name, members in tasks.items() if self.scores_of(members)}

    def tasks_of(self, name: str, above: tuple[str, ...] = ()) -> list[str]:
        inner = [one for one in self.group_subtasks.get(name, []) if one not in (*above, name)]
        return [task for one in inner for task in self.tasks_of(one, (*above, name))] or [name]

    def scores_of(self, tasks: list[str]) -> list[tuple[str, str]]:
        """The metrics and filters that all these tasks report."""
        first, *rest = (self.results.get(task, {}) for task in tasks)
        keys = [key for key in first if "," in key and all(key in other for other in rest)]
        return [(key.partition(",")[0], key.partition(",")[2]) for key in keys]

    def eval_of(self, task: str) -> str:
        around = [name for name, tasks in self.groups.items() if task in tasks]
        return max(around, key=lambda name: len(self.groups[name]), default=task)

    def figure(self, name: str, key: str) -> float | None:
        found = self.results.get(name, {}).get(key)
        return found if isinstance(found, int | float) else None

    def aggregation(self, task: str, metric: str) -> str:
        listed = self.configs.get(task, _Task()).metric_list or []
        named = (one.aggregation for one in listed if one.metric == metric and one.aggregation)
        return str(next(named, metric if metric in _NOT_BY_DEFAULT else "mean"))

    def of_group(self, name: str, key: str) -> Stated:
        """Each task is checked alone, which leaves only how the group weighs them."""
        tasks = self.tasks_of(name)
        sizes = {task: self.sizes.get(task, _Size()).effective or 0 for task in tasks}
        members = self.group_subtasks[name]
        weightings = {
            "the mean of its tasks, whatever their sizes": dict.fromkeys(tasks, 1),
            "the mean of its subgroups, whatever their sizes": dict.fromkeys(members, 1),
            "the mean of its tasks' own totals": sizes,
            "the mean of its subgroups' own totals": {
                one: sum(sizes.get(task, 0) for task in self.tasks_of(one)) for one in members
            },
        }
        ways = {
            way: fmean([self.figure(one, key) or 0 for one in weights], list(weights.values()))
            for way, weights in weightings.items()
            if all(weights.values())
        }
        return Stated(self.figure(name, key), sum(sizes.values()), ways, logs=len(tasks))


def _is_summary(file: File) -> bool:
    return file.has_object("results") and (file.has("n-shot") or file.has("group_subtasks"))


def _recognises(file: File) -> bool:
    if not file.is_lines:
        return _is_summary(file)
    # A user's own table may well have `doc_id` and `metrics`, but hardly this name too.
    stripped = file.path.name.startswith("samples_") and file.has("metrics")
    answered = any(map(file.has, ("filtered_resps", "resps", "doc_hash")))
    return file.has("doc_id") and (answered or stripped)


def _samples_beside(file: File) -> list[Path]:
    named = re.fullmatch(rf".*_({_TIME})", streams.name_of(file.path))
    if file.is_lines or not named:
        return []
    return sorted(file.path.parent.glob(f"samples_*_{glob.escape(named[1])}.jsonl*"))


def _read(file: File) -> Iterator[Log | NoScores]:
    if file.is_lines:
        yield _log(file)
        return
    remedy = "Run lm_eval again with --log_samples"
    if not (beside := _samples_beside(file)):
        raise NoScores(file.path, "this is a summary, with no score for each question", remedy)
    logged = {named[1] for path in beside if (named := _SAMPLES.fullmatch(streams.name_of(path)))}
    summary = file.decode(_Summary)
    for task in summary.configs or summary.results:
        if task not in logged and summary.tasks_of(task) == [task]:
            yield NoScores(f"{task} in {file.path}", "its samples file is absent", remedy, task)


def _summary_of(file: File, time: str) -> tuple[_Summary, list[Path]]:
    """`--output_path base.json` names it `base_<time>.json`."""
    key = file.path.parent, time
    if key not in file.cache:
        found = sorted(file.path.parent.glob(f"*_{glob.escape(time)}.json*"))
        beside = (File(path, file.choices, {}) for path in found)
        file.cache[key] = [
            one.path
            for one in beside
            if one.format == ".json" and (one.path.name.startswith("results_") or _is_summary(one))
        ][:1]
    paths = file.cache[key]
    return (file.neighbour(paths[0], _Summary) if paths else None) or _Summary(), paths


def _log(file: File) -> Log:
    path, choices, stem = file.path, file.choices, streams.name_of(file.path)
    named = _SAMPLES.fullmatch(stem)
    task, time = named.groups() if named else ("eval", stem)
    summary, beside = _summary_of(file, time) if named else (_Summary(), [])
    name = summary.eval_of(task)
    shared = summary.scores_of(summary.tasks_of(name))

    single, lists = _metrics(file)
    # A group's figure for a statistic is the mean of its tasks', so each is an eval of its own.
    metrics = [*_shared(single, [metric for metric, _ in shared]), *lists]
    if not metrics:
        raise whole_task_metrics(path, task, "acc or exact_match")
    defaults = sorted(metrics, key=_NOT_BY_DEFAULT.__contains__)
    if (wanted := asked_for(choices.options["statistic"])) in OF_PREDICTIONS:
        defaults.sort(key=lambda one: statistic_of(one) != str(wanted).removeprefix("macro-"))
    metric = choices.pick("metric", name if single else task, metrics, path, defaults)
    if metric in lists:
        name, shared = task, summary.scores_of([task])
    rows = file.lines(_row_type(metric, with_doc=bool(choices.keys) or not file.has("doc_hash")))
    if rows[0].filter is None:
        _name_filters(rows, list(dict.fromkeys(one for _, one in summary.scores_of([task]))))
    filters = _shared(list(dict.fromkeys(row.filter for row in rows)), [one for _, one in shared])
    chosen = choices.pick("filter", name, filters, path)
    # A question comes twice only as padding across devices, never as a second sample.
    rows = list({row.doc_id: row for row in rows if row.filter == chosen}.values())

    prefix = "" if name == task else f"{task}/"
    columns: dict[str, Any] = {"score": [_number(row.score) for row in rows]}
    if metric in lists:
        reading, notes = _reading(file, summary, task, metric, chosen, [row.score for row in rows])
        columns = reading.columns
    else:
        notes = _confirmed(file, summary, task, metric, chosen, columns["score"])
    scores = columns["score"]
    log = Log(
        run=path.with_name(time),
        files=[path, *beside],
        model=summary.model_name or (file.folder().name.replace("__", "/") if named else stem),
        states_model=bool(summary.model_name),
        eval=name,
        columns={
            "question": [f"{prefix}{row.doc_id}" for row in rows],
            **columns,
            "content": [_content(prefix, row) for row in rows],
        },
        metadata=[{"subtask": task, "doc": row.doc} for row in rows] if choices.keys else (),
        mishaps={UNSCORED: scores.count(None)},
        notes=[*_repeats(file), *notes],
        stated=None if name == task else summary.of_group(name, f"{metric},{chosen}"),
    )
    higher = (summary.higher_is_better.get(task) or {}).get(metric, metric not in LOWER_IS_BETTER)
    if metric in lists:  # Some tasks mark these the wrong way.
        log.lower_is_better = statistic_named(reading.signature).is_open_ended or None
    elif "perplexity" in metric and all(score is None or score <= 0 for score in scores):
        log.lower_is_better = False
        log.notes.append(remark(f"{metric} is logged as a log-likelihood, so higher is better"))
    elif higher is False:
        log.lower_is_better = True
    return log


def _confirmed(
    file: File, summary: _Summary, task: str, metric: str, chosen: str, scores: list[float | None]
) -> list[Note]:
    known = [score for score in scores if score is not None and math.isfinite(score)]
    if not known:
        return []
    mean, aggregation = fmean(known), summary.aggregation(task, metric)
    ways = {}
    if aggregation == "perplexity":
        ways = {"the perplexity, e to the power of minus that mean": math.exp(min(-mean, 700))}
    elif aggregation == "median":
        ways = {
            "their median": median(known),
            "their upper median": median_high(known),
            "the middle one, its form of median": known[len(known) // 2],
        }
    elif aggregation != "mean":
        ways = {"that mean as a percentage": 100 * mean, "their sum": sum(known)}
    size = summary.sizes.get(task, _Size()).effective
    stated = Stated(summary.figure(task, f"{metric},{chosen}"), size, ways)
    is_known = aggregation in ("mean", "nanmean", "median", "perplexity")
    if not (is_known or file.choices.options["trust_scores"] or stated.explains(mean, len(scores))):
        raise own_formula(file.path, task, metric)
    notes = stated.confirm(mean, len(scores), file.path, file.choices)
    return notes if summary.eval_of(task) == task else [note.about(task) for note in notes]


def _reading(
    file: File, summary: _Summary, task: str, metric: str, chosen: str, values: list[Any]
) -> tuple[Reading, list[Note]]:
    """The statistic that gives the harness's own figure, since a task may bring its own formula."""
    aggregation = summary.aggregation(task, metric)
    size = summary.sizes.get(task, _Size()).effective
    stated = Stated(summary.figure(task, f"{metric},{chosen}"), size, measure="score")
    found = list(readings(metric, aggregation, values))
    if not found:
        raise whole_task_metrics(file.path, task, "acc or exact_match")
    fitting = [one for one in found if stated.explains(one.score, len(values))]
    if not (fitting or aggregation in _OF_LISTS or file.choices.options["trust_scores"]):
        raise own_formula(file.path, task, metric)
    reading = (fitting or found)[0]
    notes = stated.confirm(reading.score, len(values), file.path, file.choices)
    if stated.score is None and len(found) > 1:
        title = statistic_named(reading.signature).title
        notes.append(remark(f"with no summary to check it against, {metric} is read as {title}"))
    return reading, [*reading.notes, *notes]


def _repeats(file: File) -> Iterator[Note]:
    replies = file.field("resps", list[object]) if file.has_list("resps") else []
    first = replies[0] if replies else None
    if isinstance(first, list) and len(first) > 1 and _is_generation(first):
        yield Note(
            "one-score-kept",
            f"{len(first)} answers were drawn for each question, but the harness kept one score, "
            "so more repeats cannot show the luck of sampling. For that, run it again with another "
            "seed and give both runs one name, as NAME=FOLDER.",
        )


def _is_generation(replies: list[object]) -> bool:
    """As against a log-likelihood, and whether it was the greedy choice."""
    return all(isinstance(one, str) for one in replies) and replies[-1] not in ("True", "False")


def _content(prefix: str, row: Any) -> int | None:
    if row.doc_hash is not None:
        return hash((prefix, row.doc_hash))
    if (doc := getattr(row, "doc", None)) is None:
        return None
    # As later versions compute it.
    text = json.dumps(doc, indent=2, ensure_ascii=False)
    return hash((prefix, hashlib.sha256(text.encode()).hexdigest()))


def _shared(own: list[str], of_group: list[str]) -> list[str]:
    return [name for name in own if name in of_group] or own


def _metrics(file: File) -> tuple[list[str], list[str]]:
    """Those with one number for each question, and the known ones with a list.

    Old logs do not list them.
    """
    if file.has("metrics"):
        listed = file.field("metrics", list[str])
    else:
        listed = [name for name in file.fields if name not in _NOT_METRICS]
    # How a number, quoted or not, a boolean or null starts.
    single = re.compile(rb'[-\dtfn]|"(-?[\d.]{1,24}|Infinity)"')
    numbers = [name for name in listed if file.has(name) and single.match(file.fields[name])]
    return numbers, [name for name in listed if file.has_list(name) and statistic_of(name)]


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _row_type(metric: str, with_doc: bool) -> Any:
    fields: list[Any] = [
        ("doc_id", int | str),
        ("filter", str | None, None),
        ("doc_hash", str | None, None),
        ("score", object, None),
    ]
    if with_doc:
        fields.append(("doc", object, None))
    return msgspec.defstruct("Row", fields, rename={"score": metric}, gc=False)


def _name_filters(rows: list[Any], names: list[str]) -> None:
    """Old logs repeat each question once for each filter, without saying which."""
    seen: Counter[object] = Counter()
    for row in rows:
        turn = seen[row.doc_id]
        row.filter = names[turn] if turn < len(names) else str(turn + 1)
        seen[row.doc_id] += 1


HARNESS = Harness(
    recognises=_recognises,
    read=_read,
    stands_for=_samples_beside,
    file_names=rf"samples_.*\.jsonl|.*_{_TIME}json",
)
