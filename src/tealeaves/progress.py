"""A progress bar on stderr that appears only when work turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

# Long work calls this after each step. It raises to stop the work.
Tick = Callable[[], None]

_QUIET_SECONDS = 0.5


class Progress(AbstractContextManager["Progress"]):
    """Use as a context manager; any thread may call `advance`."""

    def __init__(self, label: str, total: float | None) -> None:
        self._label, self._total = label, total
        self._done = 0.0
        self._lock = threading.Lock()
        self._show_from = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else None
        self._bar: rich.progress.Progress | None = None

    def advance(self, amount: float) -> None:
        with self._lock:
            self._done += amount
            if self._show_from is not None and time.monotonic() > self._show_from:
                self._show_from, self._bar = None, self._start()
            if self._bar is not None:
                self._bar.update(self._bar.task_ids[0], completed=self._done)

    def _start(self) -> "rich.progress.Progress":
        import rich.console
        import rich.progress

        bar = rich.progress.Progress(
            console=rich.console.Console(stderr=True), transient=True, redirect_stdout=False
        )
        bar.add_task(self._label, total=self._total)
        bar.start()
        return bar

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.stop()
            self._show_from = self._bar = None
