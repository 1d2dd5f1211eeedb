"""Terminal-Bench: a run's `results.json`, or failing that, those of `<run>/<task>/<trial>/`."""

import re
from collections.abc import Iterator

import msgspec

from tealeaves.evals.read.harness.log import File, Harness, Log, name_from_file
from tealeaves.evals.read.harness.stated import Stated

_METADATA = "run_metadata.json"


class _Trial(msgspec.Struct, gc=False):
    task_id: str
    is_resolved: bool | None = None
    instruction: str | None = None


class _Results(msgspec.Struct):
    results: list[_Trial]
    accuracy: float | None = None
    n_resolved: int = 0
    n_unresolved: int = 0


class _Run(msgspec.Struct):
    agent_name: str | None = None
    model_name: str | None = None


def _is_trial(file: File) -> bool:
    return file.format == ".json" and file.has("trial_name", "task_id", "is_resolved")


def _recognises(file: File) -> bool:
    if file.format != ".json" or not file.has_list("results"):
        return _is_trial(file)
    keys = [b"is_resolved", b"task_id"]
    if not file.has("resolved_ids", "accuracy"):
        keys.append(b"trial_name")
    return all(re.search(rb'"%b"\s*:' % key, file.fields["results"]) for key in keys)


def _read(file: File) -> Iterator[Log]:
    if one_trial := _is_trial(file):
        folder, found = file.folder(2), _Results([file.decode(_Trial)])
        if (_Results, folder.resolve()) in file.cache:
            return
    else:
        folder, found = file.folder(), file.decode(_Results)
        file.cache[_Results, folder.resolve()] = True
    own_name = folder.name if one_trial else name_from_file(file, "results")
    run = file.neighbour(folder / _METADATA, _Run) if own_name == folder.name else None
    model = "/".join(filter(None, [run.agent_name, run.model_name])) if run else ""
    trials = found.results
    errored = [trial.is_resolved is None for trial in trials]
    yield Log(
        run=folder if one_trial else file.path,
        files=[file.path, folder / _METADATA] if run else [file.path],
        model=model or own_name,
        states_model=bool(model),
        eval="Terminal-Bench",
        columns={
            "question": [trial.task_id for trial in trials],
            "score": [float(bool(trial.is_resolved)) for trial in trials],
            "errored": errored,
            "content": [hash(trial.instruction) if trial.instruction else None for trial in trials],
        },
        mishaps={"had no result (counted as failed)": sum(errored)},
        stated=Stated(found.accuracy, found.n_resolved + found.n_unresolved),
    )


HARNESS = Harness(
    recognises=_recognises, read=_read, landmarks=("results.json",), owns_folder=_is_trial
)
