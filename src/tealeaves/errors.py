"""The errors that bad input raises, and how to tell the machine's from them."""

import errno
import shlex
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from tealeaves.messages import SPELLING, listed


class InputError(ValueError):
    """Input that cannot be used. The message is one line: where, the cause and the remedy.

    Attributes:
        source: The file or argument at fault.
        cause: What is wrong with it.
        remedy: What to do.
    """

    def __init__(self, source: object, cause: str, remedy: str) -> None:
        super().__init__(str(source), cause, remedy)
        self.source, self.cause, self.remedy = str(source), cause, remedy

    def __str__(self) -> str:
        return " ".join(f"{self.source}: {self.cause}. {self.remedy}.".splitlines())


class OptionError(InputError):
    """An option's value cannot be used.

    Attributes:
        parameter: The name of the keyword argument.
    """

    def __init__(self, parameter: str, cause: str, remedy: str) -> None:
        super().__init__(parameter, cause, remedy)
        self.parameter, self.source = parameter, SPELLING.get()(parameter, None)


def is_shortage(error: BaseException | None) -> bool:
    """Whether the machine ran out of disk, memory or open files, which is no fault of the input."""
    codes = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM, errno.EMFILE, errno.ENFILE
    return isinstance(error, OSError) and error.errno in codes


def check_choice(parameter: str, value: object, choices: Iterable[str]) -> None:
    choices = list(choices)
    if value not in choices:
        cause = f"{value!r} is not known"
        raise OptionError(parameter, cause, f"Choose from {listed(choices, 40)}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        from importlib.metadata import distributions

        # One who installed from a wheel or a git URL has no source folder.
        ours = (line for one in distributions(name="tealeaves") for line in one.requires or ())
        needed = {line.partition(";")[0]: None for line in ours if line.endswith(f"== '{extra}'")}
        remedy = f'pip install ".[{extra}]" in the tealeaves source folder'
        if needed:
            remedy = f"{shlex.join(['pip', 'install', *needed])}, or {remedy}"
        raise InputError(
            module, f"this feature needs the {extra!r} extra", f"Run {remedy}"
        ) from error
