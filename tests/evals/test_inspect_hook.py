"""The early-stopping hook, in real Inspect AI with its mock model."""

import asyncio

import pytest

import tealeaves

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.model import ModelOutput  # noqa: E402
from inspect_ai.scorer import match  # noqa: E402
from inspect_ai.solver import solver  # noqa: E402

SIZE = 120


@solver
def scripted(skill, broken):
    async def solve(state, generate):
        number = int(state.input_text.split()[-1])
        right = number % 10 < skill
        await asyncio.sleep(0 if right else 0.02)
        if number % 10 == broken:
            raise RuntimeError("no answer")
        state.output = ModelOutput.from_content("mockllm/model", "yes" if right else "no")
        return state

    return solve


def run(folder, skill, hook=None, broken=None, **options):
    task = inspect_ai.Task(
        name="exam",
        dataset=[Sample(f"Question {number}", target="yes") for number in range(SIZE)],
        solver=scripted(skill, broken),
        scorer=match(),
        early_stopping=hook,
    )
    usual = {"model": "mockllm/model", "display": "none", "max_samples": 6, "fail_on_error": False}
    log = inspect_ai.eval(task, log_dir=str(folder), **usual | options)[0]
    assert log.status == "success", log.error
    return log


@pytest.fixture(scope="module", autouse=True)
def private_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="module")
def baseline(tmp_path_factory, private_home):
    return run(tmp_path_factory.mktemp("baseline"), 2).location


@pytest.mark.parametrize("options", [{}, {"broken": 9}, {"epochs": 2}])
def test_a_clear_run_ends_by_itself_and_its_log_gives_the_same_answer(tmp_path, baseline, options):
    hook = tealeaves.InspectStopping(baseline, require="better")
    log = run(tmp_path, 8, hook, sample_shuffle=1, **options)
    assert 10 <= len(log.samples) < SIZE / 2
    said = log.results.early_stopping.metadata
    assert (said["verdict"], said["passed"], said["reason"]) == ("better", True, "clear")
    later = tealeaves.compare(
        {"old": baseline, "new": log.location}, planned=SIZE, require="better"
    )
    assert (later.stop, later.passed) == (True, True)
    assert later.overall["ci_low"] == pytest.approx(hook.result.overall["ci_low"])
    # Paired by content, no question is worse, though the runs numbered them differently.
    assert later.overall["fell"] == 0


def test_an_equal_model_stops_without_a_verdict(tmp_path, baseline):
    hook = tealeaves.InspectStopping(baseline)
    log = run(tmp_path, 2, hook, sample_shuffle=1)
    assert SIZE / 2 < len(log.samples) < SIZE
    assert (hook.result.verdict, hook.result.progress["reason"].item()) == (
        "not resolved",
        "futile",
    )


def test_a_task_in_its_own_order_runs_in_full(tmp_path, baseline):
    hook = tealeaves.InspectStopping(baseline)
    assert len(run(tmp_path, 8, hook).samples) == SIZE
    assert (hook.result.verdict, hook.result.progress["reason"].item()) == ("better", "finished")
