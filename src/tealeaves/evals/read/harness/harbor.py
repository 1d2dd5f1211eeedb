"""Harbor: `<job>/<trial>/result.json`. Trials of one task are its samples."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from tealeaves.evals.read.choices import Choices
from tealeaves.evals.read.harness.log import File, Log
from tealeaves.io import records

FILE_NAME = "result.json"


class _Model(msgspec.Struct):
    name: str


class _Agent(msgspec.Struct):
    name: str
    model_info: _Model | None = None


class _Verdict(msgspec.Struct):
    rewards: dict[str, float | None] | None = None


class _Raised(msgspec.Struct):
    pass


class _Trial(msgspec.Struct):
    task_name: str
    agent_info: _Agent
    id: str | None = None
    source: str | None = None
    verifier_result: _Verdict | None = None
    exception_info: _Raised | None = None


def recognises(file: File) -> bool:
    return file.has("task_name", "agent_info")


def is_summary(file: File) -> bool:
    return file.has("n_total_trials")


def read(file: File, choices: Choices) -> Iterator[Log]:
    trial = records.decode(file.data, _Trial, file.path)
    name, agent = trial.source or "Harbor", trial.agent_info
    rewards = trial.verifier_result.rewards if trial.verifier_result else None
    reward = (
        rewards[choices.pick("metric", name, rewards, file.path, ["reward"])] if rewards else None
    )
    mishaps: Counter[str] = Counter()
    if reward is None:
        mishaps["had no result (counted as 0)"] = 1
    elif trial.exception_info is not None:
        mishaps["raised an error but had a reward (counted)"] = 1
    folders = file.path.parents if len(file.path.parents) > 2 else file.path.absolute().parents
    yield Log(
        run=folders[1],
        files=[file.path],
        model=f"{agent.name}/{agent.model_info.name}" if agent.model_info else agent.name,
        eval=name,
        columns={"question": [trial.task_name], "score": [reward or 0.0]},
        mishaps=mishaps,
        attempt=(trial.id, ()) if trial.id else None,
    )
