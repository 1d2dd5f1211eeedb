"""Write the logs in `logs/` by running two real harnesses on their stand-in models.

    python -m venv harnesses && harnesses/bin/pip install inspect-ai lm-eval
    harnesses/bin/python tests/scores/make_logs.py

Only the folders that `logs/` lacks are written, so delete one to make it again.
Nothing is downloaded. What describes the machine is taken out of the logs.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import inspect_ai  # Also teaches zipfile to read and write Zstandard.
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, accuracy, match, scorer, stderr
from inspect_ai.solver import solver

LOGS = Path(__file__).resolve().parent / "logs"
MACHINE = {"pretty_env_info", "git_hash", "upper_git_hash", "traceback", "traceback_ansi"}


@solver
def guess(skill):
    async def solve(state, generate):
        if (state.sample_id, state.epoch) == (2, 2) and skill < 0.5:
            raise RuntimeError("the sandbox stopped")
        right = random.Random(f"{skill} {state.sample_id} {state.epoch}").random() < skill
        state.output = ModelOutput.from_content("mockllm", state.target.text if right else "0")
        return state

    return solve


@solver
def knows_small_sums():
    async def solve(state, generate):
        right = int(state.target.text) < 2 + 4 * state.epoch
        state.output = ModelOutput.from_content("mockllm", state.target.text if right else "-1")
        return state

    return solve


@scorer(metrics=[accuracy(), stderr()])
def lenient():
    async def score(state, target):
        if state.sample_id == 4:
            return Score(value=float("nan"))
        return Score(value="C" if state.output.completion == target.text else "P")

    return score


def run_inspect():
    for name, skill, log_format, size in [
        ("base", 0.4, "eval", 4),
        ("new", 0.8, "eval", 4),
        ("json", 0.4, "json", 4),
    ]:
        task = inspect_ai.Task(
            name="doubling",
            dataset=[Sample(f"{n} + {n}", target=str(2 * n), id=n) for n in range(1, size + 1)],
            solver=guess(skill),
            scorer=[match(), lenient()],
            epochs=3 if log_format == "eval" else 2,
            fail_on_error=False,
        )
        folder = f"out/inspect/{name}"
        inspect_ai.eval(
            task, "mockllm/model", log_dir=folder, log_format=log_format, display="none"
        )


def run_inspect_traps():
    """Samples with no ids, shuffled; a task with an argument; and epochs that are not averaged."""

    @inspect_ai.task
    def sums(offset=0, reducer="mean"):
        samples = [
            Sample(
                f"{n} + {n}",
                target=str(2 * n),
                metadata={"size": {"name": ("odd", "even")[n % 2 == 0]}},
            )
            for n in range(offset, offset + 6)
        ]
        epochs = inspect_ai.Epochs(1 if reducer == "mean" else 3, reducer)
        return inspect_ai.Task(samples, solver=knows_small_sums(), scorer=match(), epochs=epochs)

    runs = {
        "shuffled-1": {"sample_shuffle": 1},
        "shuffled-2": {"sample_shuffle": 2},
        "offset": {"task_args": {"offset": 2}},
        "reduced": {"task_args": {"reducer": "pass_at_2"}},
    }
    for name, options in runs.items():
        folder = f"out/inspect-traps/{name}"
        inspect_ai.eval(sums, "mockllm/model", log_dir=folder, display="none", **options)


def run_lm_eval():
    Path("tasks").mkdir()
    filters = [
        {
            "name": name,
            "filter": [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}],
        }
        for name, pattern in [("whole", "(.+)"), ("vowel", "([aeiou])")]
    ]
    answers = {
        "short": ["lol", "o", "o"],
        "long": ["o", "lol", "lol", "x", "o"],
        "pick": [0, 1] * 3,
    }
    for name, targets in answers.items():
        docs = [{"q": f"{name} {n}", "a": target} for n, target in enumerate(targets)]
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, docs)))
        task = {
            "task": name if name == "pick" else f"echo_{name}",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": f"{name}.jsonl"}},
            "test_split": "test",
            "doc_to_text": "q",
            "doc_to_target": "a",
        }
        if name == "pick":
            task |= {"output_type": "multiple_choice", "doc_to_choice": ["no", "oh yes"]}
            task["metric_list"] = [{"metric": "acc"}, {"metric": "acc_norm"}]
        else:
            task |= {"output_type": "generate_until", "filter_list": filters}
            task["metric_list"] = [{"metric": "exact_match", "aggregation": "mean"}]
        Path(f"tasks/{name}.yaml").write_text(json.dumps(task))
    total = {"metric": "exact_match", "weight_by_size": True, "filter_list": ["whole", "vowel"]}
    group = {"group": "echo", "task": ["echo_short", "echo_long"], "aggregate_metric_list": [total]}
    Path("tasks/echo.yaml").write_text(json.dumps(group))
    for name, seed in ("base", 1), ("new", 2):
        command = "-m lm_eval --model dummy --model_args pretrained=org/dummy --tasks echo,pick "
        command += (
            f"--include_path tasks --log_samples --seed {seed} --output_path out/lm-eval/{name}"
        )
        subprocess.run([sys.executable, *command.split()], check=True)

    # A summary with a name of its own, a group that ignores its tasks' sizes, and a metric that is
    # computed over the whole task.
    total["weight_by_size"] = False
    Path("tasks/echo.yaml").write_text(json.dumps(group))
    whole = task | {"task": "whole", "metric_list": [{"metric": "brier_score"}]}
    Path("tasks/whole.yaml").write_text(json.dumps(whole))
    command = "-m lm_eval --model dummy --model_args pretrained=org/dummy --tasks echo,whole "
    command += "--include_path tasks --log_samples --output_path out/lm-eval-traps/base.json"
    subprocess.run([sys.executable, *command.split()], check=True)


def scrubbed(value):
    if isinstance(value, dict):
        return {key: "" if key in MACHINE else scrubbed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [scrubbed(item) for item in value]
    if isinstance(value, str):
        return re.sub(r"(?<![\w/])/(?:[\w.-]+/)+", "", value)
    return value


def scrub(text):
    return json.dumps(scrubbed(json.loads(text)))


def keep(made, kept):
    kept.parent.mkdir(parents=True, exist_ok=True)
    if made.suffix == ".eval":
        with zipfile.ZipFile(made) as source, zipfile.ZipFile(kept, "w") as copy:
            for member in source.infolist():
                copy.writestr(member.filename, scrub(source.read(member)), member.compress_type)
    elif made.suffix == ".jsonl":
        kept.write_text("".join(scrub(line) + "\n" for line in made.read_text().splitlines()))
    else:
        kept.write_text(scrub(made.read_text()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        os.environ |= {"HF_HOME": work, "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
        run_inspect()
        run_inspect_traps()
        run_lm_eval()
        for folder in Path("out").iterdir():
            if not (LOGS / folder.name).exists():
                for made in filter(Path.is_file, folder.rglob("*")):
                    keep(made, LOGS / made.relative_to("out"))
