"""lm-evaluation-harness: `samples_<task>_<time>.jsonl`, beside `results_<time>.json`."""

import glob
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.log import LOWER_IS_BETTER, File, Log
from tealeaves.io import records, streams

_TIME = r"\d{4}-\d\d-\d\dT[\d:.-]+"
_OWN_FIELDS = ("filtered_resps", "resps", "doc_hash", "metrics")
_NOT_METRICS = ("doc_id", "doc", "target")
# The logged value of these is not a score whose mean the harness reports.
_NOT_BY_DEFAULT = ("perplexity", "bypass")


class _Summary(msgspec.Struct):
    model_name: str | None = None
    results: dict[str, dict[str, object]] = {}
    group_subtasks: dict[str, list[str]] = {}
    higher_is_better: dict[str, dict[str, object] | None] = {}

    def tasks_of(self, name: str, above: tuple[str, ...] = ()) -> list[str]:
        inner = [one for one in self.group_subtasks.get(name, []) if one not in (*above, name)]
        return [task for one in inner for task in self.tasks_of(one, (*above, name))] or [name]

    def scores_of(self, tasks: list[str]) -> list[tuple[str, str]]:
        """The metrics and filters that all these tasks report."""
        first, *rest = (self.results.get(task, {}) for task in tasks)
        keys = [key for key in first if "," in key and all(key in other for other in rest)]
        return [(key.partition(",")[0], key.partition(",")[2]) for key in keys]

    def eval_of(self, task: str) -> str:
        """The largest group around the task whose members share a metric."""
        around = {
            name: tasks for name in self.group_subtasks if task in (tasks := self.tasks_of(name))
        }
        usable = [name for name, tasks in around.items() if self.scores_of(tasks)]
        return max(usable, key=lambda name: len(around[name]), default=task)


def recognises(file: File) -> bool:
    return file.format == ".jsonl" and file.has("doc_id") and any(map(file.has, _OWN_FIELDS))


def is_summary(file: File) -> bool:
    return file.path.name.startswith("results") and file.has("results", "n-shot")


def samples_beside(summary: Path) -> list[Path]:
    if not (named := re.fullmatch(rf"results_({_TIME})\.json", summary.name)):
        return []
    return sorted(summary.parent.glob(f"samples_*_{glob.escape(named[1])}.jsonl*"))


def read(file: File, choices: Choices) -> Iterator[Log]:
    path, stem = file.path, streams.name_of(file.path)
    named = re.fullmatch(rf"samples_(.+)_({_TIME})", stem)
    task, time = named.groups() if named else ("eval", stem)
    beside = path.with_name(f"results_{time}.json")
    if beside not in file.cache:
        file.cache[beside] = records.load(beside, _Summary) if beside.exists() else None
    summary: _Summary = file.cache[beside] or _Summary()
    name = summary.eval_of(task)
    tasks = summary.tasks_of(name)
    shared = summary.scores_of(tasks)

    metrics = _shared(_metrics(file), [metric for metric, _ in shared])
    if not metrics:
        cause = "its metrics are computed over the whole task, not for each question"
        raise NoScores(path, cause, "Use a task with a metric such as acc or exact_match")
    defaults = sorted(metrics, key=_NOT_BY_DEFAULT.__contains__)
    metric = choices.pick("metric", name, metrics, path, defaults)
    cluster = choices.options["cluster"]
    rows = list(records.load_lines(path, _row_type(metric, cluster)))
    if rows[0].filter is None:
        _name_filters(rows, list(dict.fromkeys(one for _, one in summary.scores_of([task]))))
    filters = _shared(list(dict.fromkeys(row.filter for row in rows)), [one for _, one in shared])
    chosen = choices.pick("filter", name, filters, path)
    # A question comes twice only as padding across devices, never as a second sample.
    rows = list({row.doc_id: row for row in rows if row.filter == chosen}.values())

    prefix = "" if name == task else f"{task}/"
    scores = [_number(row.score) for row in rows]
    log = Log(
        run=path.with_name(time),
        files=[path, beside] if file.cache[beside] else [path],
        model=summary.model_name
        or (path.resolve().parent.name.replace("__", "/") if named else stem),
        states_model=bool(summary.model_name),
        eval=name,
        columns={
            "question": [f"{prefix}{row.doc_id}" for row in rows],
            "score": scores,
            "content": [row.doc_hash for row in rows],
        },
        mishaps=Counter({"had no score (left out)": scores.count(None)}),
    )
    if cluster == "subtask":
        log.columns["cluster"] = [task] * len(rows)
    elif cluster and any(row.doc.cluster is not None for row in rows):
        log.columns["cluster"] = [row.doc.cluster for row in rows]
    if isinstance(reported := summary.results.get(name, {}).get(f"{metric},{chosen}"), float):
        log.reported = reported, len(tasks)
    higher = (summary.higher_is_better.get(task) or {}).get(metric, metric not in LOWER_IS_BETTER)
    if "perplexity" in metric and all(score is None or score <= 0 for score in scores):
        log.lower_is_better, log.reported = False, None
        log.remarks.append(f"{metric} is logged as a log-likelihood, so higher is better")
    elif higher is False:
        log.lower_is_better = True
    yield log


def _shared(own: list[str], of_group: list[str]) -> list[str]:
    return [name for name in own if name in of_group] or own


def _metrics(file: File) -> list[str]:
    """Those with one number for each question. Old logs do not list them."""
    if file.has("metrics"):
        listed = file.field("metrics", list[str])
    else:
        listed = [name for name in file.fields if name not in _NOT_METRICS]
    # How a number, quoted or not, a boolean or null starts.
    single = re.compile(rb'[-\dtfn]|"(-?[\d.]{1,24}|Infinity)"')
    return [name for name in listed if file.has(name) and single.match(file.fields[name])]


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _row_type(metric: str, cluster: str | None) -> Any:
    fields: list[Any] = [
        ("doc_id", int | str),
        ("filter", str | None, None),
        ("doc_hash", str | None, None),
        ("score", object, None),
    ]
    if cluster:
        value = [("cluster", str | int | None, None)]
        fields.insert(1, ("doc", msgspec.defstruct("Doc", value, rename={"cluster": cluster})))
    return msgspec.defstruct("Row", fields, rename={"score": metric}, gc=False)


def _name_filters(rows: list[Any], names: list[str]) -> None:
    """Old logs repeat each question once for each filter, without saying which."""
    seen: Counter[object] = Counter()
    for row in rows:
        turn = seen[row.doc_id]
        row.filter = names[turn] if turn < len(names) else str(turn + 1)
        seen[row.doc_id] += 1
