"""HELM: a run's folder, with `per_instance_stats.json`, `run_spec.json` and `stats.json`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import msgspec

from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.harness.log import LOWER_IS_BETTER, UNSCORED, File, Harness, Log, remark
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.io import records, streams
from tealeaves.messages import Note

_FILE_NAME = "per_instance_stats.json"
_ACCURACY = re.compile("match|acc|correct|score|equiv|rouge|bleu|pass")
_MODEL_ARGUMENT = re.compile(r"(?<=[:,-])model(?:_deployment)?=([^,]*),?")
# The scenarios that HELM's leaderboards rank by each metric. Where two apply, the first is newer.
_MAIN_METRICS = {
    "chain_of_thought_correctness": "gpqa mmlu_pro",
    "final_number_exact_match": "gsm",
    "exact_match_indicator": "gsm dyck_language",
    "bbq_accuracy": "bbq",
    "quasi_exact_match": "babi_qa bbq boolq civil_comments entity_data_imputation entity_matching "
    "imdb legal_support legalbench lsat_qa med_qa raft synthetic_reasoning wikifact",
    "exact_match": "blimp commonsense hellaswag infinite_bench_en_mc mmlu openbookqa thai_exam "
    "truthful_qa",
    "f1_score": "narrative_qa natural_qa quac",
    "f1_set_match": "synthetic_reasoning_natural",
    "math_equiv_chain_of_thought": "math",
    "math_equiv": "math",
    "bleu_4": "wmt_14",
    "rouge_2": "billsum_legal_summarization eurlexsum_legal_summarization summarization_cnndm "
    "multilexsum_legal_summarization summarization_xsum",
    "rouge_l": "infinite_bench_en_sum",
    "RR@10": "msmarco_regular",
    "NDCG@10": "msmarco_trec",
    "test_avg": "code_apps",
    "pass": "code_humaneval",
    "ifeval_strict_accuracy": "ifeval",
    "wildbench_score_rescaled": "wildbench",
    "omni_math_accuracy": "omni_math",
    "ruler_string_match_part": "ruler_hotpotqa ruler_squad",
    "openai_mrcr_accuracy": "openai_mrcr",
    "safety_score": "anthropic_red_team harm_bench harm_bench_gcg_transfer simple_safety_tests "
    "xstest",
}


class _Name(msgspec.Struct, gc=False):
    name: str
    split: str | None = None
    sub_split: str | None = None
    perturbation: object = None


class _Stat(msgspec.Struct, gc=False):
    name: _Name
    mean: float | None = None
    count: int = 1


class _Scored(msgspec.Struct, gc=False):
    instance_id: str
    stats: list[_Stat]
    train_trial_index: int = 0
    perturbation: object = None


class _Input(msgspec.Struct, gc=False):
    text: str = ""


class _Instance(msgspec.Struct, gc=False):
    id: str | None = None
    input: _Input | None = None
    perturbation: object = None
    extra_data: object = None


class _Request(msgspec.Struct, gc=False):
    instance: _Instance


class _State(msgspec.Struct):
    request_states: list[_Request] = []


class _Adapter(msgspec.Struct):
    model: str | None = None


class _Run(msgspec.Struct):
    name: str
    adapter_spec: _Adapter
    groups: list[str] = []

    def main_metrics(self) -> list[str]:
        # On Windows, a folder's name has `_` or `-` in place of the colon.
        scenario = re.split(r":|[-_](?=[a-z]+=)|-", self.name)[0]
        ours = {scenario, *self.groups}
        return [metric for metric, names in _MAIN_METRICS.items() if ours & set(names.split())]


def _has_scores(file: File) -> bool:
    return file.path.name.startswith(_FILE_NAME)


def _scores_beside(file: File) -> list[Path]:
    return [] if _has_scores(file) else sorted(file.path.parent.glob(f"{_FILE_NAME}*"))


def _recognises(file: File) -> bool:
    if file.path.name == "stats.json":
        return bool(_scores_beside(file))
    return _has_scores(file) or (file.path.name == "run_spec.json" and file.has("adapter_spec"))


def _read(file: File) -> Iterator[Log]:
    if _has_scores(file):
        yield _log(file)
    elif not _scores_beside(file):
        cause = f"this run has no {_FILE_NAME}"
        raise NoScores(file.folder(), cause, "Run it to its end, or fetch that file too")


def _log(file: File) -> Log:
    streams.check_content(file.path)
    choices, beside = file.choices, file.path.with_name("run_spec.json")
    spec = file.neighbour(beside, _Run)
    run = spec or _Run(file.folder().name, _Adapter())  # The folder is named as the run is.
    named = _MODEL_ARGUMENT.search(run.name)
    name = _MODEL_ARGUMENT.sub("", run.name).rstrip(":,-") if spec or named else "HELM"
    every = file.decode(list[_Scored])
    originals = [one for one in every if one.perturbation is None]
    offered = {stat.name.name: None for one in originals for stat in one.stats}
    # Accuracies first: most of the rest is bookkeeping, such as token counts.
    offered = dict.fromkeys(sorted(offered, key=lambda one: not _ACCURACY.search(one)))
    if not offered:
        raise NoScores(file.path, "it holds no unperturbed instances", "Use another run", name)
    metric = choices.pick("metric", name, offered, file.path, run.main_metrics())
    found = [
        (one, stat)
        for one in originals
        for stat in one.stats
        if stat.name.name == metric and stat.name.perturbation is None
    ]
    splits = {stat.name.split or "all": None for _, stat in found}
    split = choices.pick("split", name, splits, file.path, ["test"])
    found = [(one, stat) for one, stat in found if (stat.name.split or "all") == split]
    scores, ids = [stat.mean for _, stat in found], [one.instance_id for one, _ in found]
    log = Log(
        run=file.path.parent,
        files=[file.path, beside] if spec else [file.path],
        model=run.adapter_spec.model or (named[1] if named else run.name),
        states_model=spec is not None,
        eval=name,
        columns={
            "question": ids,
            "sample": [str(one.train_trial_index) for one, _ in found],
            "score": scores,
        },
        lower_is_better=metric in LOWER_IS_BETTER or None,
        mishaps={UNSCORED: scores.count(None)},
        notes=list(_confirmed(file, found)),
    )
    instances = defaultdict(_Instance, _instances(file))
    if instances:
        inputs = (instances[one].input for one in ids)
        log.columns["content"] = [hash(one.text) if one and one.text else None for one in inputs]
    if choices.keys:
        log.metadata = [
            {"sub_split": stat.name.sub_split, "extra_data": instances[one.instance_id].extra_data}
            for one, stat in found
        ]
    if len(originals) < len(every):
        log.notes.append(remark("its perturbed copies were left out"))
    return log


def _instances(file: File) -> dict[str | None, _Instance]:
    """The questions, from the smaller of the two files that may have them."""
    found = []
    if (path := file.path.with_name("instances.json")).is_file():
        found = records.load(path, list[_Instance], file.encoding)
    elif (path := file.path.with_name("scenario_state.json")).is_file():
        found = [one.instance for one in records.load(path, _State, file.encoding).request_states]
    return {one.id: one for one in found if one.perturbation is None}


def _confirmed(file: File, found: list[tuple[_Scored, _Stat]]) -> Iterator[Note]:
    """HELM totals each sub-split alone, and then averages its trials."""
    totals = file.neighbour(file.path.with_name("stats.json"), list[_Stat]) or []
    sub_splits = defaultdict(list)
    for one, stat in found:
        if stat.mean is not None:
            sub_splits[stat.name.sub_split].append((one, stat))
    for rows in sub_splits.values() if totals else []:
        name = rows[0][1].name
        counted = msgspec.structs.replace(name, name="num_instances")
        score, size = (
            next((one.mean for one in totals if one.name == wanted), None)
            for wanted in (name, counted)
        )
        means, counts = [stat.mean or 0 for _, stat in rows], [stat.count or 1 for _, stat in rows]
        ways = {"the mean that weighs each by its number of values": fmean(means, counts)}
        held = len({one.instance_id for one, _ in rows})
        stated = Stated(score, round(size or 0), ways)
        yield from stated.confirm(fmean(means), held, file.path, file.choices)


HARNESS = Harness(
    recognises=_recognises,
    read=_read,
    stands_for=_scores_beside,
    landmarks=(_FILE_NAME,),
    owns_folder=_has_scores,
)
