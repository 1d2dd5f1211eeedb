"""The table in which a race keeps each score as it comes, and from which it resumes."""

import csv
import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.races import LOWER
from tealeaves.io import streams
from tealeaves.io.writing import atomic_write, open_private, safe_csv
from tealeaves.messages import Note, listed

_HEADER = b"model,question,score,error,race\n"

Outcome = float | str
"""A score, or the kind of error that took its place."""


class RaceLog:
    """Models and questions go by their places in the race. Any thread may `add`."""

    def __init__(
        self,
        path: Path,
        models: Sequence[str],
        questions: Sequence[str],
        seed: int,
        digest: str,
        *,
        lower_is_better: bool,
    ) -> None:
        self.earlier: dict[tuple[int, int], Outcome] = {}
        self.notes: list[Note] = []
        self._path, self._race = path, f"seed {seed} of {digest}"
        self._direction = LOWER if lower_is_better else ""
        self._models, self._questions = _cells(models), _cells(questions)
        self._lock, self._kept = threading.Lock(), 0
        self._shortened: bytes | None = None
        if path.suffix.lower() != ".csv":
            raise InputError(path, "a race's log is a CSV file", "End its name with .csv")
        if path.exists():
            self._read()

    def _read(self) -> None:
        with streams.reading(self._path):
            data = self._path.read_bytes()
            # A line with no end was cut short, and its call has no result.
            whole = data[: data.rfind(b"\n") + 1]
            lines = whole.decode().splitlines()
        if not data:
            return
        if lines[:1] != _HEADER.decode().splitlines():
            raise InputError(self._path, "it is not a race's log", "Name a new file")
        models, questions = (_places(cells) for cells in (self._models, self._questions))
        others: dict[str, None] = {}
        owners: list[int | None] = [None]
        for number, row in enumerate(csv.reader(lines[1:]), 2):
            try:
                model, question, score, error, race = row
                self._check(race.partition(";")[0])
                place, outcome = questions[question], float(score) if score else error
            except InputError:
                raise
            except (ValueError, KeyError):
                cause = f"line {number:,} is not as the race wrote it"
                raise InputError(self._path, cause, "Delete that line to run it again") from None
            owners.append(models.get(model))
            if model in models:
                self.earlier[models[model], place] = outcome
            else:
                others[model] = None
        if others:
            text = f"In the log, but not in this race: {listed(others, 3)}."
            self.notes.append(Note("log-has-other-models", text))
        self._kept = len(whole)
        # If nothing worked for a model, the fault was the function's, and it may be mended now.
        working = {at for (at, _), outcome in self.earlier.items() if isinstance(outcome, float)}
        if broken := {at for at, _ in self.earlier} - working:
            self.earlier = {key: one for key, one in self.earlier.items() if key[0] in working}
            kept = (line for line, at in zip(lines, owners, strict=True) if at not in broken)
            self._shortened = "".join(f"{line}\n" for line in kept).encode()
            self._kept = len(self._shortened)

    def _check(self, race: str) -> None:
        if race != self._race:
            seed, _, digest = race.partition(" of ")
            cause = (
                f"it was run with {seed}"
                if self._race.endswith(digest)
                else "it was run on other questions"
            )
            raise InputError(self._path, cause, "Resume the race as it began, or name a new log")

    @contextmanager
    def opened(self) -> Iterator[None]:
        if self._shortened is not None:
            with atomic_write(self._path, private=True) as partial:
                partial.write_bytes(self._shortened)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open_private(self._path)
        except OSError as error:
            cause = f"cannot be written ({error.strerror})"
            raise InputError(self._path, cause, "Choose another path") from error
        with self._file:
            self._file.truncate(self._kept)
            if not self._kept:
                self._write(_HEADER)
            yield

    def add(self, model: int, question: int, outcome: Outcome) -> None:
        result = f"{outcome!r}," if isinstance(outcome, float) else f",{outcome}"
        stamp = f"{self._race}; turn {question + 1}{self._direction}"
        line = f"{self._models[model]},{self._questions[question]},{result},{stamp}\n"
        self._write(line.encode())

    def _write(self, line: bytes) -> None:
        with self._lock:
            self._file.write(line)
            self._file.flush()


def _cells(names: Sequence[str]) -> list[str]:
    """Each name as it is written, quotes and all. None has a line end."""
    return safe_csv(pl.DataFrame({"name": names})).splitlines()[1:]


def _places(cells: Sequence[str]) -> dict[str, int]:
    return {row[0]: place for place, row in enumerate(csv.reader(io.StringIO("\n".join(cells))))}
