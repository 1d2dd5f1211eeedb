"""Deal tasks to the raters who come by link, and take their answers."""

import json
import secrets
import threading
from collections import Counter
from hashlib import sha256
from random import SystemRandom
from typing import Any

from tealeaves.studies.store import LINK, Study
from tealeaves.studies.tasks import CODE_LETTERS, KINDS, RATING

Screen = dict[str, Any]

_random = SystemRandom()


def issue_tokens(study: Study, raters: int) -> list[tuple[str, str, str]]:
    """Every link's rater, token and completion code, after making sure of at least this many."""
    query = "SELECT name, token, code FROM raters WHERE source = ? ORDER BY id"
    with study.writing():
        tokens = study.database.execute(query, [LINK]).fetchall()
        for number in range(len(tokens) + 1, raters + 1):
            code = "".join(_random.choices(CODE_LETTERS, k=8))
            tokens.append((f"rater-{number}", secrets.token_hex(16), code))
            insert = "INSERT INTO raters (source, name, token, code) VALUES (?, ?, ?, ?)"
            study.database.execute(insert, [LINK, *tokens[-1]])
    return tokens


class TaskDealer:
    """Threads may share it. All that a rater ever receives of a task comes from `_screen`."""

    def __init__(self, study: Study) -> None:
        self._study, self._execute = study, study.database.execute
        self._lock = threading.Lock()
        self._tasks, self._settings = study.tasks, study.settings
        links = self._execute("SELECT id, token FROM raters WHERE source = ?", [LINK])
        # By digest, so that the time a look-up takes says nothing about a token.
        self._raters = {sha256(token.encode()).digest(): rater for rater, token in links}

    def rater_of(self, token: str) -> int | None:
        return self._raters.get(sha256(token.encode()).digest())

    def current(self, rater: int) -> Screen:
        with self._lock, self._study.writing():
            if not self._execute("SELECT 1 FROM turns WHERE rater = ?", [rater]).fetchone():
                self._plan(rater)
            return self._screen(rater)

    def answer(self, rater: int, position: int, choice: int) -> Screen | None:
        """The next screen, once the answer is on disk. None if no such option was shown.

        It is marked `too_late` if the task already has another answer, as from a second tab.
        """
        with self._lock, self._study.writing():
            query = "SELECT task, shown FROM turns WHERE rater = ? AND position = ?"
            task, shown = self._execute(query, [rater, position]).fetchone() or (0, None)
            if choice >= len(order := json.loads(shown or "[]")):
                return None
            self._study.record(rater, task, order[choice])
            if self._study.choice(rater, task) != order[choice]:
                return self._screen(rater) | {"too_late": True}
            return self._screen(rater)

    def _plan(self, rater: int) -> None:
        """Checks are placed now. Other turns stay open, so that one who quits holds up no task."""
        turns: list[tuple[str, int | None]] = []
        for kind in KINDS:
            own = [number for number, task in enumerate(self._tasks) if task.kind == kind]
            checks = [number for number in own if self._tasks[number].topic is None]
            open_turns = [None] * min(self._settings.per_rater, len(own) - len(checks))
            block = [*self._varied(checks)[: self._settings.checks], *open_turns]
            turns += [(kind, task) for task in _random.sample(block, len(block))]
        self._study.database.executemany(
            "INSERT INTO turns (rater, position, kind, task) VALUES (?, ?, ?, ?)",
            [(rater, position, *turn) for position, turn in enumerate(turns)],
        )

    def _varied(self, checks: list[int]) -> list[int]:
        """Those with different keys first, so that always giving one grade cannot pass."""
        seen: Counter[object] = Counter()

        def repeats(check: int) -> int:
            seen[key := tuple(self._tasks[check].scores)] += 1
            return seen[key]

        return sorted(_random.sample(checks, len(checks)), key=repeats)

    def _screen(self, rater: int) -> Screen:
        done, total, code = self._execute(
            "SELECT (SELECT count(*) FROM answers WHERE rater = ?1), "
            "(SELECT count(*) FROM turns WHERE rater = ?1), code FROM raters WHERE id = ?1",
            [rater],
        ).fetchone()
        if done >= total:
            return {"done": done, "total": total, "code": code}
        query = "SELECT kind, task, shown FROM turns WHERE rater = ? AND position = ?"
        kind, number, shown = self._execute(query, [rater, done]).fetchone()
        if shown is None:
            number, shown = self._deal(rater, done, kind, number)
        task = self._tasks[number]
        options = [task.options[position] for position in json.loads(shown)]
        return {"done": done, "total": total, "kind": kind, "text": task.text, "options": options}

    def _deal(self, rater: int, position: int, kind: str, task: int | None) -> tuple[int, str]:
        if task is None:
            (task,) = self._execute(
                """SELECT id FROM tasks WHERE kind = ? AND topic IS NOT NULL AND id NOT IN
                    (SELECT task FROM turns WHERE rater = ? AND task IS NOT NULL)
                ORDER BY dealt, random() LIMIT 1""",
                [kind, rater],
            ).fetchone()
        order = list(range(len(self._tasks[task].options)))
        if kind != RATING:
            _random.shuffle(order)
        shown = json.dumps(order)
        self._execute("UPDATE tasks SET dealt = dealt + 1 WHERE id = ?", [task])
        update = "UPDATE turns SET task = ?, shown = ? WHERE rater = ? AND position = ?"
        self._execute(update, [task, shown, rater, position])
        return task, shown
