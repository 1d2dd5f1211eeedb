"""SWE-bench: the report `<model>.<run>.json`, which lists identifiers by outcome."""

from collections import Counter
from collections.abc import Iterator

from tealeaves.evals.read.choices import Choices
from tealeaves.evals.read.harness.log import File, Log
from tealeaves.io import streams

# `submitted_ids` is not among these: it may name instances that the run did not cover.
_ORDINARY = ("resolved_ids", "unresolved_ids", "completed_ids")
_MISHAPS = {
    "error_ids": "raised an error",
    "empty_patch_ids": "had an empty patch",
    "incomplete_ids": "had no prediction",
}


def recognises(file: File) -> bool:
    return file.has("resolved_ids", "unresolved_ids")


def read(file: File, choices: Choices) -> Iterator[Log]:
    ids = {
        name: set(file.field(name, list[str])) if file.has(name) else set()
        for name in (*_ORDINARY, *_MISHAPS)
    }
    questions, resolved = sorted(set().union(*ids.values())), ids["resolved_ids"]
    stem = streams.name_of(file.path)
    log = Log(
        run=file.path,
        files=[file.path],
        model=(stem.rpartition(".")[0] or stem).replace("__", "/"),
        states_model=False,
        eval="SWE-bench",
        columns={"question": questions, "score": [float(one in resolved) for one in questions]},
        mishaps=Counter(
            {
                f"{fate} (counted as failed)": len(ids[name] - resolved)
                for name, fate in _MISHAPS.items()
            }
        ),
    )
    if choices.options["cluster"] == "repo":
        log.columns["cluster"] = [one.rpartition("-")[0] for one in questions]
    yield log
