"""SWE-bench: a run's `<model>.<run>.json`, or a leaderboard entry's `results/results.json`.

Both list identifiers by outcome.
"""

import re
from collections.abc import Iterator

import msgspec

from tealeaves.errors import InputError
from tealeaves.evals.read.harness.log import File, Harness, Log, name_from_file
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.io import streams
from tealeaves.io.paths import as_path
from tealeaves.io.tables import Table
from tealeaves.messages import option, plural

# `submitted_ids` is not among these: it may name instances that the run did not cover.
_ORDINARY = ("resolved_ids", "unresolved_ids", "completed_ids", "resolved", "generated")
_MISHAPS = {
    "error_ids": "raised an error",
    "empty_patch_ids": "had an empty patch",
    "incomplete_ids": "had no prediction",
    "no_generation": "had no prediction",
    "no_logs": "had no test log",
}
_INSTANCE = re.compile(r"\S+__\S+-\d+")


class _Repository(msgspec.Struct):
    resolved: int
    total: int


def _is_entry(file: File) -> bool:
    return file.has_list("resolved") and file.has_list("no_generation")


def _recognises(file: File) -> bool:
    if not (file.has_list("resolved_ids") and file.has_list("unresolved_ids")):
        return _is_entry(file)
    if any(map(file.has, ("empty_patch_ids", "completed_ids", "total_instances"))):
        return True
    ids = file.field("resolved_ids", list[object]) + file.field("unresolved_ids", list[object])
    return all(_INSTANCE.fullmatch(str(one)) for one in ids) and len(set(ids)) == len(ids)


def _read(file: File) -> Iterator[Log]:
    ids = {name: _ids(file, name) for name in (*_ORDINARY, *_MISHAPS)}
    resolved = ids["resolved_ids"] | ids["resolved"]
    failures = {name: ids[name] - resolved for name in _MISHAPS if ids[name]}
    passes, total = _totals(file)
    questions = sorted(_questions(file, set().union(*ids.values()), total))
    errored = set().union(*failures.values())
    yield Log(
        run=file.path,
        files=[file.path],
        model=_model(file),
        states_model=False,
        eval="SWE-bench",
        columns={
            "question": questions,
            "score": [float(one in resolved) for one in questions],
            "errored": [one in errored for one in questions],
        },
        metadata=[{"repo": one.rpartition("-")[0]} for one in questions if file.choices.keys],
        mishaps={
            f"{_MISHAPS[name]} (counted as failed)": len(some) for name, some in failures.items()
        },
        stated=Stated(passes / total) if passes is not None and total else None,
    )


def _ids(file: File, name: str) -> set[str]:
    return set(file.field(name, list[str])) if file.has_list(name) else set()


def _model(file: File) -> str:
    if not _is_entry(file):
        stem = streams.name_of(file.path)
        return (stem.rpartition(".")[0] or stem).replace("__", "/")
    name = name_from_file(file, "results")
    return file.folder(1).name if name == "results" else name


def _totals(file: File) -> tuple[int | None, int | None]:
    """How many instances are said to be resolved, and of how many."""
    by_repo = file.path.with_name("resolved_by_repo.json")
    if _is_entry(file) and (repos := file.neighbour(by_repo, dict[str, _Repository])):
        return sum(one.resolved for one in repos.values()), sum(one.total for one in repos.values())
    passes, total = (
        file.field(name, int) if file.has(name) else None
        for name in ("resolved_instances", "total_instances")
    )
    return passes, total


def _questions(file: File, named: set[str], total: int | None) -> set[str]:
    """Every instance of the benchmark. Without those that failed, any score would be too high."""
    if len(named) >= total if total else not _is_entry(file) or file.has("generated"):
        return named
    if len(submitted := named | _ids(file, "submitted_ids")) == total:
        return submitted
    if (given := file.choices.use("instances")) is None:
        raise InputError(
            file.path,
            "it does not list all the questions that failed, so the score cannot be worked out",
            f"Give {option('instances')} a file of the benchmark's instance ids: one a line, or a "
            "table with an instance_id column, such as the data set itself",
        )
    path = as_path(given)
    if streams.format_of(path) in streams.TABLE_FORMATS:
        table = Table.read(path, "instances", ["instance_id"], file.encoding)
        column = table.require("instance_id", remedy="Give that name to the column of ids")
        every = set(table.labels(column).drop_nulls())
    else:
        every = set(streams.read_text(path, file.encoding).split()) - {"instance_id"}
    remedy = "List the instances of the benchmark that this run was on"
    if strays := named - every:
        raise InputError(path, f"it lacks {plural(len(strays), 'instance')} of {file.path}", remedy)
    if total not in (None, len(every)):
        cause = f"it has {plural(len(every), 'instance')}, but {file.path} is of {total:,}"
        raise InputError(path, cause, remedy)
    return every


HARNESS = Harness(
    recognises=_recognises,
    read=_read,
    landmarks=("results/results.json",),
    owns_folder=_is_entry,
    by_products=("run_evaluation",),
)
