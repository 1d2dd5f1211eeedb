"""HELM: `per_instance_stats.json`, beside `run_spec.json`."""

import re
from collections import Counter
from collections.abc import Iterator

import msgspec

from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.log import LOWER_IS_BETTER, File, Log
from tealeaves.io import records, streams

FILE_NAME = "per_instance_stats.json"
_ACCURACY = re.compile("match|acc|correct|score|equiv|rouge|bleu|pass")
_MODEL_ARGUMENT = re.compile(r"(?<=[:,-])model(?:_deployment)?=([^,]*),?")


class _Name(msgspec.Struct, gc=False):
    name: str
    split: str | None = None
    perturbation: object = None


class _Stat(msgspec.Struct, gc=False):
    name: _Name
    mean: float | None = None


class _Instance(msgspec.Struct, gc=False):
    instance_id: str
    stats: list[_Stat]
    train_trial_index: int = 0
    perturbation: object = None


class _Adapter(msgspec.Struct):
    model: str | None = None


class _Run(msgspec.Struct):
    name: str
    adapter_spec: _Adapter


def recognises(file: File) -> bool:
    return file.path.name.startswith(FILE_NAME)


def read(file: File, choices: Choices) -> Iterator[Log]:
    streams.check_content(file.path)
    beside = file.path.with_name("run_spec.json")
    if stated := beside.exists():
        run = records.load(beside, _Run)
    else:  # The folder is named as the run is.
        run = _Run(file.path.resolve().parent.name, _Adapter())
    named = _MODEL_ARGUMENT.search(run.name)
    name = _MODEL_ARGUMENT.sub("", run.name).rstrip(":,-") if stated or named else "HELM"
    instances = records.load(file.path, list[_Instance])
    originals = [one for one in instances if one.perturbation is None]
    offered = {stat.name.name: None for one in originals for stat in one.stats}
    # Accuracies first: most of the rest is bookkeeping, such as token counts.
    offered = dict.fromkeys(sorted(offered, key=lambda one: not _ACCURACY.search(one)))
    if not offered:
        raise NoScores(file.path, "it holds no unperturbed instances", "Use another run")
    metric = choices.pick("metric", name, offered, file.path, ["exact_match"])
    found = [
        (one, stat)
        for one in originals
        for stat in one.stats
        if stat.name.name == metric and stat.name.perturbation is None
    ]
    splits = {stat.name.split or "all": None for _, stat in found}
    split = choices.pick("split", name, splits, file.path, ["test"])
    found = [(one, stat) for one, stat in found if (stat.name.split or "all") == split]
    scores = [stat.mean for _, stat in found]
    yield Log(
        run=file.path.parent,
        files=[file.path, beside] if stated else [file.path],
        model=run.adapter_spec.model or (named[1] if named else run.name),
        states_model=stated,
        eval=name,
        columns={
            "question": [one.instance_id for one, _ in found],
            "sample": [str(one.train_trial_index) for one, _ in found],
            "score": scores,
        },
        lower_is_better=metric in LOWER_IS_BETTER or None,
        mishaps=Counter({"had no score (left out)": scores.count(None)}),
        remarks=["its perturbed copies were left out"] if len(originals) < len(instances) else [],
    )
