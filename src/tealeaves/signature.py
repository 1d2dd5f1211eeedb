"""What a score depends on, in a form to quote beside it."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Signature:
    """Scores are comparable only if their signatures are equal. `str()` gives the line to quote.

    Attributes:
        name: The measure or analysis.
        fields: Each setting that moves the number. True is written as its key alone; False and
            None are left out.
    """

    name: str
    fields: Mapping[str, object] = field(default_factory=dict)

    def __str__(self) -> str:
        return "|".join(filter(None, [self.name, *map(_written, self.fields.items())]))

    def __hash__(self) -> int:
        return hash(str(self))


def fingerprint(words: Iterable[str]) -> str:
    """A list of words as a field: how many, and a checksum."""
    words = list(words)
    return f"{len(words)},{zlib.crc32(' '.join(words).encode()):08x}"


def _written(setting: tuple[str, object]) -> str:
    key, value = setting
    if value is None or isinstance(value, bool):
        return key if value else ""
    return f"{key}:{value:g}" if isinstance(value, float) else f"{key}:{value}"
