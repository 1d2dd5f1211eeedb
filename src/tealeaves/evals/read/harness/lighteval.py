"""lighteval: `details/<model>/<time>/details_<task>_<time>.parquet`."""

import re
from collections import Counter
from collections.abc import Iterator

import msgspec
import polars as pl

from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.log import LOWER_IS_BETTER, File, Log
from tealeaves.io import records, streams

_NAME = re.compile(r"details_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.parquet")
# The details sort their metrics by name, so without the summary their first means nothing.
_USUAL = ("acc", "em", "exact_match", "extractive_match", "acc_norm")


class _Metric(msgspec.Struct):
    metric_name: object = None
    higher_is_better: object = None


class _Task(msgspec.Struct):
    metrics: list[_Metric | str] = []


class _Summary(msgspec.Struct):
    results: dict[str, dict[str, object]] = {}
    config_tasks: dict[str, _Task] = {}

    def lower_is_better(self, name: str) -> bool:
        for task in self.config_tasks.values():
            for metric in task.metrics:
                if isinstance(metric, _Metric):
                    higher = metric.higher_is_better  # A group of metrics has one for each.
                    by_name = (
                        higher if isinstance(higher, dict) else {str(metric.metric_name): higher}
                    )
                    if isinstance(by_name.get(name), bool):
                        return not by_name[name]
        return name in LOWER_IS_BETTER


def _fields(file: File, column: str) -> dict[str, pl.DataType]:
    streams.check_content(file.path)
    with streams.reading(file.path):
        kind = pl.scan_parquet(file.path, glob=False).collect_schema().get(column)
    return dict(pl.Schema(kind.to_schema())) if isinstance(kind, pl.Struct) else {}


def recognises(file: File) -> bool:
    return bool(_NAME.fullmatch(file.path.name)) and "id" in _fields(file, "doc")


def read(file: File, choices: Choices) -> Iterator[Log]:
    path = file.path.absolute()
    task, time = _NAME.findall(path.name)[0]
    root = next((folder for folder in path.parents[1:] if folder.name == "details"), None)
    home = path.parents[1] if path.parent.name == time else path.parent
    model = home.relative_to(root).as_posix() if root and root != home else None
    summary = _Summary()
    if (
        root
        and model
        and (beside := root.parent / "results" / model / f"results_{time}.json").exists()
    ):
        summary = records.load(beside, _Summary)
    reported = summary.results.get(task) or summary.results.get(task.replace("|", ":")) or {}

    fields = _fields(file, "metric")
    numeric = [name for name, kind in fields.items() if kind.is_numeric() or kind == pl.Boolean]
    if not numeric:
        cause = "its metrics are computed over the whole task, not for each question"
        raise NoScores(file.path, cause, "Use a task with a metric such as acc or em")
    listed = [name for name in reported if name in numeric]
    metric = choices.pick(
        "metric", task, dict.fromkeys(listed + numeric), file.path, [*listed, *_USUAL]
    )
    with streams.reading(file.path):
        rows = (
            pl.scan_parquet(path, glob=False)
            .select(
                question=pl.col("doc").struct.field("id").cast(pl.String),
                score=pl.col("metric").struct.field(metric).cast(pl.Float64).fill_nan(None),
            )
            .collect()
        )
    if rows["question"].has_nulls() or (rows["question"] == "").any():
        raise NoScores(file.path, "its questions have no doc.id", "Run it with a newer lighteval")
    score = reported.get(metric)
    yield Log(
        run=file.path.parent,
        files=[file.path],
        model=model or home.name,
        states_model=model is not None,
        eval=task,
        columns=rows.to_dict(as_series=False),
        lower_is_better=summary.lower_is_better(metric) or None,
        mishaps=Counter({"had no score (left out)": rows["score"].null_count()}),
        reported=(score, 1) if isinstance(score, float) else None,
    )
