"""A command as a process: its signals, its standard streams, and how it ends.

Status 1 says that a gate was not met, so no failure may end with it, as Python's would.
"""

import errno
import gc
import io
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from tealeaves.errors import is_shortage
from tealeaves.messages import printable

BAD_INPUT, FAILED, BROKEN_PIPE = 2, 3, 141
TRACEBACK = "TEALEAVES_TRACEBACK"

_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_SECONDS_TO_UNWIND = 2
_HOW_TO_SEE = f"Set {TRACEBACK}=1 to see where"


def complain(message: str) -> None:
    """One line on stderr, after the traceback if that is asked for."""
    with suppress(OSError, ValueError):  # With nowhere to say it, the status must do.
        if os.environ.get(TRACEBACK):
            traceback.print_exc()
        line = printable(" ".join(message.splitlines()))
        print(f"tealeaves: {line}", file=sys.stderr, flush=True)


def run_to_exit(command: Callable[[], int]) -> NoReturn:
    received: list[int] = []
    try:
        _prepare_streams()
        _stop_on_signals(received)
        status = command()
        sys.stdout.flush()
    except BaseException as error:  # A panic in Polars is no `Exception`.
        if received or isinstance(error, KeyboardInterrupt):
            _end(128 + (received[0] if received else signal.SIGINT))
        _end(_reported(error))
    if status > 1:
        _end(status)
    gc.freeze()
    sys.exit(status)


def _prepare_streams() -> None:
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    if sys.stdout is None:
        raise OSError(errno.EBADF, "stdout is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _reported(error: BaseException) -> int:
    # Rich, which prints the help, turns a broken pipe into an exit.
    if isinstance(error, BrokenPipeError) or isinstance(error.__context__, BrokenPipeError):
        complain("the output was cut short, as the program that was reading it has ended.")
        return BROKEN_PIPE
    if isinstance(error, MemoryError):
        complain("out of memory. Give it more, or a smaller input.")
    elif isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        remedy = "Run it again with more room" if is_shortage(error) else _HOW_TO_SEE
        complain(f"could not finish: {error.strerror or error}{where}. {remedy}.")
    else:
        detail = str(error).partition("\n")[0][:200].rstrip(".")
        complain(f"internal error ({type(error).__name__}: {detail}). {_HOW_TO_SEE}.")
    return FAILED


def _stop_on_signals(received: list[int]) -> None:
    """Each unwinds the command as Ctrl-C does. One that is ignored, as under nohup, stays so."""

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def watch() -> None:
        # Python runs no handler while the main thread is inside a kernel or a query.
        while (number := os.read(reader, 1)[0]) not in _STOPS:
            pass
        time.sleep(_SECONDS_TO_UNWIND)
        _end(128 + number)

    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)
    if sys.platform != "win32":
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        threading.Thread(target=watch, daemon=True).start()


def _end(status: int) -> NoReturn:
    """At once: a worker may be inside a kernel, or midway through a file."""
    try:
        if writing := sys.modules.get("tealeaves.io.writing"):
            writing.discard_unfinished()
    finally:
        os._exit(status)
