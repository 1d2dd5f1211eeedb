"""lighteval: `details/<model>/<time>/details_<task>_<time>.parquet`.

Its summary is `results/<model>/results_<time>.json`.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
import polars as pl

from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.harness.log import (
    LOWER_IS_BETTER,
    UNSCORED,
    File,
    Harness,
    Log,
    canonical,
    own_formula,
    questions_from_text,
    told_apart,
    whole_task_metrics,
)
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.io import streams
from tealeaves.io.parquet import scan_parquet

_NAME = re.compile(r"details_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.parquet")
# The details sort their metrics by name, so without the summary their first means nothing.
_USUAL = ("acc", "em", "exact_match", "extractive_match", "acc_norm")
# Some old versions wrote each cell as Python prints it, as in `{'acc': np.float64(1.0)}`.
_PRINTED = r"[{{ ]'({name})': (?:np\.\w+\()?(-?\d[\d.e+-]*|True|False|nan)\)?[,}}]"


class _Metric(msgspec.Struct):
    metric_name: object = None
    higher_is_better: object = None
    corpus_level_fn: object = None


class _Task(msgspec.Struct):
    metrics: list[_Metric | str] = []
    metric: list[_Metric | str] = []
    effective_num_docs: int | None = None

    def setting(self, field: str, name: str) -> object:
        """A group of metrics has a value for each."""
        for metric in (*self.metrics, *self.metric):
            value = getattr(metric, field, None)
            if isinstance(value, dict) and name in value:
                return value[name]
            if isinstance(metric, _Metric) and metric.metric_name == name:
                return value
        return None


class _Summary(msgspec.Struct):
    results: dict[str, dict[str, object]] = {}
    config_tasks: dict[str, _Task] = {}

    def of_task(self, task: str) -> tuple[dict[str, object], _Task]:
        """Old versions name a task's settings without its number of shots."""
        results = {_key(name): one for name, one in self.results.items()}
        settings = {_key(name): one for name, one in self.config_tasks.items()}
        key = _key(task)
        return results.get(key, {}), settings.get(
            key, settings.get(key.rpartition("_")[0], _Task())
        )


def _key(task: str) -> str:
    """The bars and colons of a task's name vary, and no file's name has them on Windows."""
    return re.sub(r"[\W_]", "_", task)


def _schema(file: File) -> pl.Schema:
    streams.check_content(file.path)
    with streams.reading(file.path):
        return scan_parquet(file.path).collect_schema()


def _fields(kind: pl.DataType | None) -> pl.Schema:
    return pl.Schema(kind.to_schema() if isinstance(kind, pl.Struct) else {})


def _recognises(file: File) -> bool:
    if not _NAME.fullmatch(file.path.name):
        return file.format == ".json" and file.has("results", "config_tasks")
    schema = _schema(file)
    return bool(_fields(schema.get("doc"))) or {"example", "metrics"} <= set(schema)


def _under(folder: Path, name: str) -> tuple[Path, Path] | None:
    """The output folder, and the model's path within its `results` or `details`."""
    root = next((one for one in folder.parents if one.name == name), None)
    return (root.parent, folder.relative_to(root)) if root else None


def _details_of(file: File) -> list[Path]:
    place = _under(file.path.parent, "results") or _under(file.path.resolve().parent, "results")
    if file.format != ".json" or place is None:
        return []
    time = streams.name_of(file.path).removeprefix("results_")
    found = (place[0] / "details" / place[1]).rglob("details_*.parquet")
    return sorted(path for path in found if path.stem.endswith(time) and _NAME.fullmatch(path.name))


def _read(file: File) -> Iterator[Log | NoScores]:
    if file.format != ".json":
        yield _log(file)
        return
    remedy = "Run lighteval again with --save-details"
    if not (details := _details_of(file)):
        raise NoScores(file.path, "this is a summary, with no score for each question", remedy)
    logged = {_key(_NAME.findall(path.name)[0][0]) for path in details}
    for task in file.decode(_Summary).results:
        if task != "all" and "_average" not in task and _key(task) not in logged:
            yield NoScores(f"{task} in {file.path}", "its details file is absent", remedy, task)


def _log(file: File) -> Log:
    path, choices = file.path.absolute(), file.choices
    task, time = _NAME.findall(path.name)[0]
    home = path.parents[1] if path.parent.name == time else path.parent
    place, summary = _under(home, "details"), None
    if place:
        summary = file.neighbour(place[0] / "results" / place[1] / f"results_{time}.json", _Summary)
    reported, settings = (summary or _Summary()).of_task(task)
    schema = _schema(file)
    with streams.reading(file.path):
        table = scan_parquet(path)
        metrics = _metrics(table, schema)
        if not metrics:
            raise whole_task_metrics(file.path, task, "acc or em")
        listed = [name for name in reported if name in metrics]
        offered = dict.fromkeys([*listed, *metrics])
        metric = choices.pick("metric", task, offered, file.path, [*listed, *_USUAL])
        doc = _doc(schema, bool(choices.keys))
        rows = table.select(**doc, score=metrics[metric].cast(pl.Float64).fill_nan(None)).collect()

    figure, higher = reported.get(metric), settings.setting("higher_is_better", metric)
    mean = rows.select(pl.col("score").mean()).item() or 0.0
    stated = Stated(
        figure if isinstance(figure, int | float) else None, settings.effective_num_docs
    )
    is_mean = "mean" in str(settings.setting("corpus_level_fn", metric) or "mean")
    if not (is_mean or choices.options["trust_scores"] or stated.explains(mean, len(rows))):
        raise own_formula(file.path, task, metric)
    columns = {"question": _questions(rows, file), "score": rows["score"]}
    if "query" in rows:
        columns["content"] = rows["query"].hash().reinterpret(signed=True)
    if "choices" in rows:
        columns["detail"] = rows["choices"].hash().reinterpret(signed=True)
    return Log(
        run=file.path.parent,
        files=[file.path],
        model=place[1].as_posix() if place else home.name,
        states_model=place is not None,
        eval=task,
        columns=columns,
        metadata=rows.select("specific").to_dicts() if "specific" in rows else (),
        lower_is_better=(not higher if isinstance(higher, bool) else metric in LOWER_IS_BETTER)
        or None,
        mishaps={UNSCORED: rows["score"].null_count()},
        stated=stated,
    )


def _metrics(table: pl.LazyFrame, schema: pl.Schema) -> dict[str, pl.Expr]:
    """Those with one number for each question."""
    name = "metric" if "metric" in schema else "metrics"
    column = pl.col(name)
    if schema.get(name) != pl.String:
        fields = _fields(schema.get(name)).items()
        numbers = [field for field, kind in fields if kind.is_numeric() or kind == pl.Boolean]
        return {field: column.struct.field(field) for field in numbers}
    first = "".join(table.select(column.drop_nulls()).head(1).collect().to_series())
    return {
        field: column.str.extract(_PRINTED.format(name=pl.escape_regex(field)), 2).replace(
            {"True": "1", "False": "0"}
        )
        for field, _ in re.findall(_PRINTED.format(name="[^']+"), first)
    }


def _doc(schema: pl.Schema, with_metadata: bool) -> dict[str, pl.Expr]:
    """What the file has of each question, under the names of the present layout."""
    if fields := _fields(schema.get("doc")):
        found = {name: pl.col("doc").struct.field(name) for name in fields}
    else:
        old = {"query": "example", "choices": "choices", "specific": "specifics"}
        found = {name: pl.col(column) for name, column in old.items() if column in schema}
    wanted = ["id", "query", "choices", "specific"] if with_metadata else ["id", "query", "choices"]
    return {name: found[name] for name in wanted if name in found}


def _questions(rows: pl.DataFrame, file: File) -> pl.Series | list[str]:
    """`id` restarts in each split, and old versions have none."""
    ids = rows["id"].cast(pl.String) if "id" in rows else None
    if ids is not None and (ids.fill_null("") == "").any():
        ids = None
    if ids is not None and not ids.is_duplicated().any():
        return ids
    if "query" not in rows:
        cause = "its questions have neither their text nor ids of their own"
        raise NoScores(file.path, cause, "Give the details as lighteval wrote them")
    texts = rows["query"].fill_null("").to_list()
    choices = rows["choices"].to_list() if "choices" in rows else [None] * len(rows)
    details = [canonical(one) for one in choices]
    if ids is None:
        return questions_from_text(texts, details, file.choices)
    return told_apart(ids.to_list(), texts, details)


HARNESS = Harness(
    recognises=_recognises, read=_read, stands_for=_details_of, file_names=_NAME.pattern
)
