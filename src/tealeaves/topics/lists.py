"""Topics as lists of top words: what every topic reader gives."""

from dataclasses import dataclass
from typing import Any

from tealeaves.messages import Note

Fit = tuple[str, str | None]
"""A model's name and its run."""


@dataclass(frozen=True)
class Topic:
    model: str
    label: str
    """The topic's own identifier, or else its position in its run, from 0."""
    words: tuple[str, ...]
    """Most probable first, spelled as given. May be empty."""
    run: str | None = None
    """Which fit of the model this is, where there are several."""
    may_be_header: bool = False
    """Whether it is the first row of a table in which no header was found."""


@dataclass(frozen=True)
class TopicLists:
    topics: list[Topic]
    notes: list[Note]
    origins: dict[Fit, Any]
    """For each model and run, the path or object that it was read from."""
