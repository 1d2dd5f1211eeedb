"""Harbor: `<job>/<trial>/result.json`. Trials of one task are its samples."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.harness.log import File, Harness, Log
from tealeaves.evals.read.harness.stated import Stated

_FILE_NAME = "result.json"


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
    reward_valid: bool = True


class _Eval(msgspec.Struct):
    n_trials: int = 0
    metrics: list[dict[str, object]] = []


class _Stats(msgspec.Struct):
    evals: dict[str, _Eval] = {}


class _Job(msgspec.Struct):
    n_total_trials: int
    stats: _Stats = msgspec.field(default_factory=_Stats)

    def stated(self, key: str, metric: str) -> Stated:
        """One reward's mean is called `mean`. Of several, each mean has its reward's name."""
        ours = self.stats.evals.get(key, _Eval())
        figures = (one[name] for name in ("mean", metric) for one in ours.metrics if name in one)
        figure = next((one for one in figures if isinstance(one, int | float)), None)
        return Stated(figure, self.n_total_trials if len(self.stats.evals) < 2 else ours.n_trials)


def _is_trial(file: File) -> bool:
    return file.format == ".json" and file.has("task_name") and file.has_object("agent_info")


def _recognises(file: File) -> bool:
    return _is_trial(file) or (file.path.name == _FILE_NAME and file.has("n_total_trials"))


def _job_folder(file: File) -> list[Path]:
    return [] if _is_trial(file) else [file.path.parent]


def _read(file: File) -> Iterator[Log]:
    if _is_trial(file):
        yield _log(file)
    elif any(file.path.parent.glob(f"*/{_FILE_NAME}")):
        file.cache[_Job, file.folder()] = file.decode(_Job)
    else:
        cause = "this is a job's summary, and the folders of its trials are not beside it"
        raise NoScores(file.path, cause, "Give the job's whole folder", file.folder().name)


def _log(file: File) -> Log:
    trial, folder = file.decode(_Trial), file.folder(1)
    name, agent = trial.source or "Harbor", trial.agent_info
    names = [agent.name, agent.model_info.name] if agent.model_info else [agent.name]
    rewards = trial.verifier_result.rewards if trial.verifier_result else None
    reward, stated, mishaps = None, None, {}
    if rewards and trial.reward_valid:
        metric = file.choices.pick("metric", name, rewards, file.path, ["reward"])
        reward = rewards[metric]
        if job := file.cache.get((_Job, folder)):
            stated = job.stated("__".join([*names, trial.source or "adhoc"]), metric)
    if not trial.reward_valid:
        mishaps["had no valid reward (left out, as Harbor does)"] = 1
    elif reward is None:
        mishaps["had no result (counted as 0)"] = 1
    elif trial.exception_info is not None:
        mishaps["raised an error but had a reward (counted)"] = 1
    return Log(
        run=folder,
        files=[file.path],
        model="/".join(names),
        eval=name,
        columns={
            "question": [trial.task_name],
            "score": [(reward or 0.0) if trial.reward_valid else None],
            "errored": [trial.reward_valid and reward is None],
        },
        mishaps=mishaps,
        stated=stated,
        attempt=(trial.id, ()) if trial.id else None,
    )


HARNESS = Harness(
    recognises=_recognises,
    read=_read,
    stands_for=_job_folder,
    file_names=r"result\.json",
    landmarks=(_FILE_NAME,),
    owns_folder=_is_trial,
)
