"""What is said to the user: notes, and the wording that notes and errors share."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Self, SupportsInt

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Note(str):
    """Something a reader should know about a result. It is text, and has a code for programs.

    Attributes:
        code: The kind of note, such as `"one-sample"`. It stays the same when the words change.
    """

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        return note

    def __reduce__(self) -> tuple[type["Note"], tuple[str, str]]:
        return Note, (self.code, str(self))

    def about(self, subject: object) -> "Note":
        """The same note, led by the file or eval that it concerns."""
        return Note(self.code, f"{subject}: {self}")


Spelling = Callable[[str, object], str]
"""From an option's name and a value, or None, to what a user would type."""


def _as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


SPELLING: ContextVar[Spelling] = ContextVar("spelling", default=_as_keyword)


def option(name: str, value: object = None) -> str:
    """An option as the caller writes it: `metric='acc'` in Python, `--metric acc` in a command.

    Call it as the message is made. A constant would be spelled before the caller is known.
    """
    spell = SPELLING.get()
    # Without its quotes, a bare keyword such as `top` would read as part of the sentence.
    return f"`{name}`" if spell is _as_keyword and value is None else spell(name, value)


def for_caller(*, shell: str, python: str) -> str:
    """What to type, where a command and Python differ by more than an option's spelling."""
    return python if SPELLING.get(None) is None else shell


@contextmanager
def options_spelled(spell: Spelling) -> Iterator[None]:
    token = SPELLING.set(spell)
    try:
        yield
    finally:
        SPELLING.reset(token)


def listed(names: Collection[object], most: int = 5) -> str:
    """The first few names, and a count of the rest."""
    shown = ", ".join(str(name) for name in islice(names, most))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def plural(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Show control characters, so that a name cannot move the cursor or forge a line."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
