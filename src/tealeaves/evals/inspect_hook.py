"""End an Inspect AI run once its comparison with a finished baseline can stop."""

import asyncio
import logging
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.compare import CompareOptions, CompareResult, compare
from tealeaves.evals.criteria import read_results
from tealeaves.evals.gate import check_gate
from tealeaves.io.paths import as_path, is_path
from tealeaves.messages import option
from tealeaves.options import completed
from tealeaves.stats.sequential import is_look

_Turn = tuple[str | int, int]
_PAUSE_SECONDS = 0.02


class InspectStopping:
    """For `Task(early_stopping=...)`: skips the samples that `compare` no longer needs.

    It takes the options of `compare`, and the task's size is what is `planned`. The task must be
    shuffled, as by `sample_shuffle`, or it runs in full.

    Args:
        baseline: One model's finished results on the same task, such as its log.
        **options: Those of `compare`, such as `require`, `margin` or `alpha`.

    Attributes:
        result: The latest comparison; None before the first.
    """

    def __init__(self, baseline: Any, **options: Any) -> None:
        for name in ("candidate", "planned"):
            if name in options:
                raise OptionError(name, "the task sets it", "Leave it out")
        checked = completed(CompareOptions, options)
        check_gate(checked)
        # Inspect changes the working folder while a task runs.
        self._baseline = as_path(baseline).resolve() if is_path(baseline) else baseline
        rows = read_results([self._baseline], checked, checked["by"])
        if rows.frame.select("eval", "model").n_unique() > 1:
            cause = "it holds more than one model or eval"
            raise InputError(rows.source, cause, "Give one model's results on this task")
        self._options, self._name = options, rows.frame["model"][0]
        self._owner: asyncio.Task[Any] | None = None
        self.result: CompareResult | None = None

    async def start_task(self, task: Any, samples: list[Any], epochs: int) -> str:
        """Inspect calls this before the first sample.

        Returns:
            The name under which the log records it.
        """
        if self._owner is not None and not self._owner.done():
            cause = "two runs share it, and Inspect does not say whose a sample is"
            raise InputError("InspectStopping", cause, "Make a task for each model")
        self._owner, self.result = asyncio.current_task(), None
        self._early_stop = import_module("inspect_ai.util").EarlyStop
        ids = [sample.id for sample in samples]
        self._spec = {
            **task.model_dump(include={"task", "model", "task_args", "task_args_passed"}),
            "config": {"epochs": epochs},
            "dataset": {"sample_ids": ids, "shuffled": task.dataset.shuffled},
        }
        logged = {"id", "input", "choices", "target", "metadata"}
        self._samples = {one.id: one.model_dump(include=logged) for one in samples}
        self._turns = [(name, epoch) for epoch in range(1, epochs + 1) for name in ids]
        self._scores: dict[_Turn, dict[str, Any]] = {}
        self._running: dict[_Turn, asyncio.Task[Any] | None] = {}
        self._complete = 0
        self._stopped, self._looking = False, asyncio.Lock()
        self._watching = bool(task.dataset.shuffled or self._options.get("shuffled"))
        if not self._watching:
            logging.getLogger(__name__).warning(
                "tealeaves: the task is not shuffled, so it runs in full. Use sample_shuffle, or "
                f"if its order is random already, {option('shuffled', True)}."
            )
        return "tealeaves"

    async def schedule_sample(self, id: str | int, epoch: int) -> Any:
        """Inspect calls this before each sample.

        Returns:
            An `EarlyStop` if the sample is not needed.
        """
        if self._watching and (id, epoch) not in self._running:
            async with self._looking:
                self._stopped = self._stopped or await self._can_stop()
            if self._stopped:
                return self._early_stop(id=id, epoch=epoch, reason=self._conclusion())
        self._running[id, epoch] = asyncio.current_task()
        return None

    async def complete_sample(self, id: str | int, epoch: int, scores: dict[str, Any]) -> None:
        """Inspect calls this with each sample's scores, unless it failed."""
        self._running.pop((id, epoch), None)
        self._scores[id, epoch] = {
            name: {"value": one.score.value, "answer": one.score.answer}
            for name, one in scores.items()
        }

    async def complete_task(self) -> dict[str, Any]:
        """Inspect calls this after the last sample.

        Returns:
            The verdict, for the log.
        """
        self._owner = None
        self._scores |= {turn: {} for turn in self._running}
        if not self._stopped:
            await self._look(self._turns, "success")
        if self.result is None or self.result.progress is None:
            return {}
        found = {"verdict": self.result.verdict, "passed": self.result.passed}
        return found | self.result.progress.row(0, named=True) | {"text": self._conclusion()}

    async def _can_stop(self) -> bool:
        """Samples under way will be in the log, so they are awaited and must agree."""
        before = self._complete
        self._advance()
        if not any(map(is_look, range(before + 1, self._complete + 1))):
            return False
        if not await self._look(self._turns[: self._complete], "started"):
            return False
        before = self._complete
        while self._running:
            await asyncio.sleep(_PAUSE_SECONDS)
            self._advance()
        self._advance()
        return before == self._complete or await self._look(
            self._turns[: self._complete], "started"
        )

    def _advance(self) -> None:
        """Past the samples that have ended. Inspect reports no failure, but the task ends."""
        for turn, task in list(self._running.items()):
            if task is None or task.done():
                self._scores[turn] = {}
                del self._running[turn]
        while self._complete < len(self._turns) and self._turns[self._complete] in self._scores:
            self._complete += 1

    async def _look(self, turns: list[_Turn], status: str) -> bool:
        samples = [
            self._samples[name] | {"epoch": epoch, "scores": self._scores.get((name, epoch))}
            for name, epoch in turns
        ]
        if sum(bool(sample["scores"]) for sample in samples) < 2:
            return False
        log = {"eval": self._spec, "status": status, "samples": samples}
        self.result = await asyncio.to_thread(self._compared, log)
        return bool(self.result.stop)

    def _compared(self, log: dict[str, Any]) -> CompareResult:
        """Through a log, so that scores are read and questions paired as they will be later."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "run.json")
            path.write_bytes(msgspec.json.encode(log, enc_hook=str))
            model = self._spec["model"]
            baseline = "baseline" if self._name == model else self._name
            runs = {baseline: self._baseline, model: path}
            return compare(runs, baseline=baseline, planned=len(self._samples), **self._options)

    def _conclusion(self) -> str:
        assert self.result is not None
        said = self.result.verdicts
        stop = next(one for one in said if one.outcome in ("stop", "keep going"))
        return f"{said[0].text} {stop.text}"
