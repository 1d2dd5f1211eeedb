"""The one way to run work at once: on threads here, or on the user's executor or Dask cluster."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from tealeaves.errors import InputError, OptionError, import_extra
from tealeaves.messages import SPELLING, Spelling

S = TypeVar("S")
T = TypeVar("T")

_CONNECT_SECONDS = 10
_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def cores() -> int:
    """How many threads to use: the caller's `threads`, or else one for each core."""
    if limit := _limit.get():
        return limit
    # Affinity, where there is one, is what a container or a job scheduler really grants.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Hold all work inside to so many threads, NumPy's too. None changes nothing."""
    with ExitStack() as limits:
        if threads is not None:
            from threadpoolctl import threadpool_limits

            limits.callback(_limit.reset, _limit.set(threads))
            limits.enter_context(threadpool_limits(threads))
        yield


class _Threads(Executor):
    """Daemons, unlike the standard pool's: Python must not wait at exit for a kernel to compile."""

    def __init__(self, most: int) -> None:
        self._waiting: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._most, self._started = most, 0
        self.stopped = False

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        self._waiting.put((future := Future[T](), partial(function, *args, **kwargs)))
        if self._started < self._most:
            self._started += 1
            threading.Thread(target=self._work, daemon=True).start()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self.stopped = True
        for _ in range(self._started):
            self._waiting.put(None)

    def _work(self) -> None:
        for future, task in iter(self._waiting.get, None):
            if not self.stopped and future.set_running_or_notify_cancel():
                try:
                    future.set_result(task())
                except BaseException as error:
                    future.set_exception(error)


@dataclass(frozen=True)
class Workers:
    """Tasks are drawn on the caller's thread, and few wait at a time, so memory stays flat."""

    executor: Executor
    count: int

    def in_order(self, function: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
        ahead: deque[Future[T]] = deque()
        for item in items:
            ahead.append(self._submit(function, item))
            if len(ahead) > 2 * self.count:
                yield _result(ahead.popleft())
        while ahead:
            yield _result(ahead.popleft())

    def as_finished(
        self, function: Callable[[S], T], items: Iterable[S], *, queued: int | None = None
    ) -> Iterator[T]:
        """`queued` tasks wait beside those that run: by default, one for each worker."""
        running: set[Future[T]] = set()

        def finished() -> Iterator[T]:
            for future in wait(running, return_when=futures.FIRST_COMPLETED).done:
                running.remove(future)
                yield _result(future)

        try:
            for item in items:
                running.add(self._submit(function, item))
                if len(running) >= self.count + (self.count if queued is None else queued):
                    yield from finished()
            while running:
                yield from finished()
        finally:
            for future in running:
                future.cancel()

    def check_wanted(self) -> None:
        """A long task on threads calls this often, to end once its caller has left."""
        if isinstance(self.executor, _Threads) and self.executor.stopped:
            raise CancelledError

    def _submit(self, function: Callable[[S], T], item: S) -> Future[T]:
        return self.executor.submit(partial(_run, SPELLING.get(), _limit.get(), function, item))


@contextmanager
def workers(scheduler: Any = None, *, count: int | None = None) -> Iterator[Workers]:
    """Those behind an address, a Dask client or an executor; or else threads, one for each core.

    `count` is for tasks that only wait, such as requests. Leaving does not wait for the tasks
    that are still running, so that Ctrl-C and errors are prompt.
    """
    if sys.platform != "win32":  # Importing Polars makes waits carry on through Ctrl-C.
        signal.siginterrupt(signal.SIGINT, True)
    if scheduler is None:
        count = count or cores()
        with _Threads(count) as threads:
            yield Workers(threads, count)
    elif isinstance(scheduler, Executor):
        yield Workers(scheduler, getattr(scheduler, "_max_workers", cores()))
    elif hasattr(scheduler, "get_executor"):
        # Not pure: hashing a task's arguments would cost more than some tasks do.
        executor = scheduler.get_executor(pure=False)
        yield Workers(executor, max(sum(scheduler.nthreads().values()), 1))
    else:
        with _dask_client(scheduler) as client, workers(client) as found:
            yield found


def map_on_threads(function: Callable[[S], T], items: Iterable[S]) -> list[T]:
    with workers() as threads:
        return list(threads.in_order(function, items))


def _dask_client(address: Any) -> Any:
    distributed = import_extra("distributed", "cluster")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        remedy = "Check the address, such as tcp://127.0.0.1:8786, and that it is running"
        raise InputError(address, "no Dask scheduler answers here", remedy) from error


def _run(spell: Spelling, limit: int | None, function: Callable[[S], T], item: S) -> T:
    """A worker takes on its caller's limit, and its way of naming options in errors."""
    context = copy_context()
    context.run(SPELLING.set, spell)
    context.run(_limit.set, limit)
    return context.run(function, item)


def _result(future: Future[T]) -> T:
    try:
        return future.result()
    except Exception as error:
        from_dask = type(error).__module__.startswith("distributed")
        if not (
            from_dask or isinstance(error, futures.BrokenExecutor | CancelledError | ImportError)
        ):
            raise
        cause = f"the workers could not finish a task ({type(error).__name__})"
        remedy = "Check that they are running, with this version of tealeaves and enough memory"
        raise OptionError("scheduler", cause, remedy) from error
