"""Run a race: shuffle the questions, call the user's function, and drop models as they lose."""

import asyncio
import hashlib
import inspect
import math
import os
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.errors import OptionError
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.race_log import Outcome, RaceLog
from tealeaves.evals.read.labels import holds_free_text, label_of, shown
from tealeaves.evals.scales import USUAL, scales_of
from tealeaves.io import tables
from tealeaves.messages import Note, listed, option, plural, printable
from tealeaves.progress import Progress
from tealeaves.stats.comparison import Comparison, measure
from tealeaves.stats.sequential import FEWEST, Look, beaten_by, is_look
from tealeaves.stats.split import Cells, Scale

Score = Callable[[Any, Any], Any]
# While one slow call holds up a look, the others go on for at most this many turns each.
_AHEAD = 8


def losers(comparison: Comparison, p: Floats, criteria: Criteria) -> Ints:
    """For each model, the one that beats it, or -1. `p` allows for the looks."""
    ahead, a, b = criteria.sign * comparison.pairs.split.mean > 0, comparison.a, comparison.b
    count = len(comparison.rank_low)
    return beaten_by(count, np.where(ahead, a, b), np.where(ahead, b, a), p, criteria.alpha)


class Driver:
    """Judges only questions that every model left has finished, in their shuffled order.

    So quick answers count no sooner than slow ones, and the outcome is the same however many
    calls run at once, or however often the race is resumed.
    """

    def __init__(
        self, score: Score, models: Any, questions: Any, seed: int, criteria: Criteria
    ) -> None:
        self._score, self._seed, self._criteria = score, seed, criteria
        self._models, asked = _several(models, "models"), _several(questions, "questions")
        self.names = _distinct([_name(*one) for one in enumerate(self._models, 1)], "models")
        ids = _distinct(_identifiers(asked), "questions")
        # By a hash, so that neither their order as given nor a library's version moves them.
        order = sorted(range(len(ids)), key=lambda at: _digest(f"{seed} {ids[at]}"))
        self._questions, self._ids = [asked[at] for at in order], [ids[at] for at in order]
        self._scores = np.full((len(self.names), len(ids)), np.nan)
        self.called = np.zeros(self._scores.shape, bool)
        self.beaten_by = np.full(len(self.names), -1)
        self.notes: list[Note] = []
        self._left, self._judged = list(range(len(self.names))), 0
        self._failing = 0
        """For how many questions in a row every new call has failed."""
        self._errors: Counter[tuple[int, str]] = Counter()
        self._raised: dict[int, Exception] = {}
        self._log: RaceLog | None = None

    def run(self, log: Path | None, concurrency: int) -> None:
        with ExitStack() as stack:
            if log is not None:
                digest = _digest("\n".join(sorted(self._ids)))[:12]
                self._log = RaceLog(
                    log,
                    self.names,
                    self._ids,
                    self._seed,
                    digest,
                    lower_is_better=self._criteria.lower_is_better,
                )
                stack.enter_context(self._log.opened())
                self.notes += self._log.notes
                for place, outcome in self._log.earlier.items():
                    self._record(place, outcome)
            self._progress = stack.enter_context(Progress("Racing", self.called.size))
            self._await = stack.enter_context(_event_loop())
            self._judge(logged=True)
            if concurrency == 1:  # On the caller's thread, where signals and debuggers work.
                for place in self._turns():
                    self._record(place, self._call(place))
                    self._judge()
            else:
                self._run_together(
                    stack.enter_context(ThreadPoolExecutor(concurrency)), concurrency
                )
        self.notes += self._failures()

    def _run_together(self, pool: ThreadPoolExecutor, concurrency: int) -> None:
        """No call waits in a queue, so Ctrl-C has only those under way to finish and log."""
        running: dict[Future[Outcome], tuple[int, int]] = {}

        def collect() -> None:
            for call in wait(running, return_when=FIRST_COMPLETED).done:
                self._record(running.pop(call), call.result())
            self._judge()

        for model, question in self._turns():
            while running and (
                len(running) == concurrency
                or (question - self._judged - 1) * len(self._left) > _AHEAD * concurrency
            ):
                collect()
            if self._is_wanted(model):
                running[pool.submit(self._call, (model, question))] = model, question
        while running:
            collect()

    def _turns(self) -> Iterator[tuple[int, int]]:
        for question in range(len(self._questions)):
            for model in self._left:
                if self._is_wanted(model) and not self.called[model, question]:
                    yield model, question

    def _is_wanted(self, model: int) -> bool:
        return self._is_on() and self.beaten_by[model] < 0

    def _is_on(self) -> bool:
        """An outage would otherwise use up the questions."""
        return len(self._left) > 1 and self._judged < len(self._ids) and self._failing < FEWEST

    def unfinished(self) -> list[str]:
        return self.names if self._judged < len(self._ids) else []

    def _call(self, place: tuple[int, int]) -> Outcome:
        outcome: Outcome
        try:
            value = self._score(self._models[place[0]], self._questions[place[1]])
            outcome = _number(self._await(value) if inspect.isawaitable(value) else value)
        except Exception as error:
            # Only its kind is kept: a message may quote a prompt or a key.
            self._raised[place[0]], outcome = error, type(error).__name__
        if self._log is not None:
            self._log.add(*place, outcome)
        return outcome

    def _record(self, place: tuple[int, int], outcome: Outcome) -> None:
        self.called[place] = True
        if isinstance(outcome, str):
            self._errors[place[0], outcome] += 1
        else:
            self._scores[place] = outcome

    def _judge(self, *, logged: bool = False) -> None:
        planned = len(self._questions)
        while self._is_on():
            if not self.called[self._left, self._judged].all():
                return
            failed = np.isnan(self._scores[self._left, self._judged]).all()
            self._failing = self._failing + 1 if failed and not logged else 0
            self._judged += 1
            if self._judged == min(FEWEST, planned):
                self._check_any_score()
            self._progress.advance(len(self.names))
            if self._judged == planned:
                self._drop(Look.last(racing=True))
            elif is_look(self._judged):
                self._drop(Look.early(planned, racing=True))

    def _drop(self, look: Look) -> None:
        left = np.array(self._left)
        scores, scale = self._as_counted(self._scores[left, : self._judged])
        open_ended = self._criteria.scale is None and scale not in USUAL
        cells = replace(Cells.single(scores, scale), open_ended=open_ended)
        comparison = self._criteria.inferred(measure(cells), None, None)
        by = losers(comparison, look.valid(comparison.p), self._criteria)
        self.beaten_by[left] = np.where(by < 0, -1, left[by])
        self._left = left[by < 0].tolist()

    def _as_counted(self, scores: Floats) -> tuple[Floats, Scale]:
        """A call that failed gets the worst score of the scale."""
        seen = self._scores[:, : self._judged]
        ends = pl.DataFrame({"score": [np.nanmin(seen), np.nanmax(seen)]})
        scale = scales_of({"the race": ends}, self._criteria.scale)["the race"]
        worst = scale.high if self._criteria.lower_is_better else scale.low
        return np.where(np.isnan(scores), worst, scores), scale

    def out_of(self) -> float | None:
        scores, scale = self._as_counted(self._scores)
        return scale.high if scale.low == 0 and np.isin(scores, scale).all() else None

    def means(self) -> Floats:
        scores = self._as_counted(self._scores)[0]
        means: Floats = scores.sum(1, where=self.called) / self.called.sum(1)
        return means

    def failed(self) -> Floats:
        """The share of each model's calls."""
        shares: Floats = np.isnan(self._scores).sum(1, where=self.called) / self.called.sum(1)
        return shares

    def _check_any_score(self) -> None:
        """A wrong key or model name would otherwise lose that model the race."""
        if np.isnan(self._scores[:, : self._judged]).all():
            broken, whose = list(range(len(self.names))), ""
            remedy = "Make it take a model and a question, and return a number"
        elif broken := np.flatnonzero(np.isnan(self._scores).all(1)).tolist():
            whose = f" of {listed([self.names[at] for at in broken], 3)}"
            remedy = (
                "Mend that and run the race again. If the failures are the model's own, return the "
                "worst score for them"
            )
        else:
            return
        kinds = listed({kind: None for at, kind in self._errors if at in broken}, 3)
        cause = (
            f"every call{whose} on the first {plural(self._judged, 'question')} failed ({kinds})"
        )
        raise OptionError("score", cause, remedy) from self._raised.get(broken[0])

    def _failures(self) -> Iterator[Note]:
        if self._failing == FEWEST and self.unfinished():
            yield Note(
                "race-paused",
                f"The race paused, as every call on {FEWEST} questions in a row failed. With a "
                f"{option('log')}, the same call resumes it. If the failures are the models' own, "
                f"have {option('score')} return the worst score for them.",
            )
        if self._errors:
            kinds = [
                f"{n:,} of {self.names[at]} ({kind})"
                for (at, kind), n in self._errors.most_common()
            ]
            text = f"Calls that failed count as the worst score: {listed(kinds, 3)}."
            if self._log is not None:
                text += f" To try them again, delete their lines from the {option('log')}."
            yield Note("failed-calls", text)


@contextmanager
def _event_loop() -> Iterator[Callable[[Awaitable[Any]], Any]]:
    """Awaits on a thread of its own, since a notebook's is already running a loop."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)

    async def awaited(value: Awaitable[Any]) -> Any:
        return await value

    async def cancel_the_rest() -> None:
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)

    def run(value: Awaitable[Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(awaited(value), loop).result()

    thread.start()
    try:
        yield run
    finally:
        asyncio.run_coroutine_threadsafe(cancel_the_rest(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def _number(value: Any) -> Outcome:
    if value is None or isinstance(value, str | bytes) or not hasattr(value, "__float__"):
        return f"returned {type(value).__name__}"
    return number if math.isfinite(number := float(value)) else f"returned {number}"


def _several(given: Any, parameter: str) -> list[Any]:
    if (frame := tables.as_frame(given)) is not None:
        given = frame.rows(named=True)
    if isinstance(given, str) or not isinstance(given, Iterable) or len(given := list(given)) < 2:
        raise OptionError(parameter, "a race takes two or more", "Give a list of them")
    return list(given)


def _name(place: int, model: Any) -> str:
    """Never an object's repr, which may differ between runs or hold a key."""
    if isinstance(model, str | Real | os.PathLike):
        return printable(str(model))
    if isinstance(model, tuple) and all(isinstance(part, str | Real) for part in model):
        return printable(", ".join(map(str, model)))
    name = getattr(model, "name", None) or getattr(model, "__name__", None)
    return printable(name) if isinstance(name, str) and name != "<lambda>" else f"model {place}"


def _identifiers(questions: list[Any]) -> list[str]:
    """Free text and records go by a label, so that a log holds no prompt."""
    if all(isinstance(one, str | Real) for one in questions):
        texts = list(map(str, questions))
        if not holds_free_text(pl.Series(texts)):
            return texts
    else:
        try:
            texts = [msgspec.json.encode(one, order="sorted").decode() for one in questions]
        except TypeError:
            return [str(place) for place in range(1, len(questions) + 1)]
    labels = list(map(label_of, texts))
    # Among very many questions, two short labels may be the same.
    return labels if len(set(labels)) == len(set(texts)) else list(map(_digest, texts))


def _distinct(names: list[str], parameter: str) -> list[str]:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        called = shown(name) if parameter == "questions" else name
        raise OptionError(parameter, f"{called!r} is given {count} times", "Give each once")
    return names


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
