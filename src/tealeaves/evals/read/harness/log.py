"""What every harness's reader is given, and what it hands back."""

import codecs
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec

from tealeaves.evals.read.choices import Choices
from tealeaves.io import records, streams

T = TypeVar("T")

# For logs that do not say which way a metric runs.
LOWER_IS_BETTER = (
    *("bits_per_byte", "brier_score", "cer", "edit_distance", "inference_runtime"),
    *("likelihood_diff", "pct_stereotype", "perplexity", "ter", "toxic_frac", "wer"),
)


@dataclass
class File:
    """A file that may be a log."""

    path: Path
    cache: dict[Path, Any]
    """For what is worked out from a file that several logs share."""

    @cached_property
    def format(self) -> str:
        return streams.format_of(self.path)

    @cached_property
    def data(self) -> bytes:
        """A JSON file, or the first line of JSON Lines."""
        if self.format == ".json":
            return streams.read_utf8(self.path)
        with streams.open_bytes(self.path) as stream:
            lines = iter(lambda: stream.readline(streams.MAX_UNPACKED), b"")
            return next(filter(bytes.strip, lines), b"").removeprefix(codecs.BOM_UTF8)

    @cached_property
    def fields(self) -> dict[str, msgspec.Raw]:
        """The outermost fields of `data`, still unparsed; none if it is not an object."""
        if self.format not in (".json", ".jsonl") or not self.data[:256].lstrip().startswith(b"{"):
            return {}
        return records.decode(self.data, dict[str, msgspec.Raw], self.path)

    def has(self, *names: str) -> bool:
        return all(name in self.fields for name in names)

    def has_object(self, name: str) -> bool:
        return name in self.fields and memoryview(self.fields[name])[0] == ord("{")

    def field(self, name: str, kind: type[T]) -> T:
        return records.decode(self.fields[name], kind, self.path)


@dataclass(kw_only=True)
class Log:
    """Scores of one model on one eval. Logs that also share a `run` are joined."""

    run: Path
    files: list[Path]
    model: str
    states_model: bool = True
    eval: str
    columns: dict[str, list[Any]]
    """`question` and `score` (None where there is none), and any other column of the layout.

    `content` is a hash of the question, by which pairing is confirmed.
    """
    lower_is_better: bool | None = None
    """See `Rows`."""
    mishaps: Counter[str] = field(default_factory=Counter)
    """How many samples met each fate, worded to follow "3 samples"."""
    remarks: list[str] = field(default_factory=list)
    reported: tuple[float, int] | None = None
    """The harness's own score, and how many logs must be joined to cover it."""
    attempt: tuple[str, tuple[object, ...]] | None = None
    """An identity and a rank: of logs with one identity, only the highest counts."""


class Reader(Protocol):
    def recognises(self, file: File) -> bool: ...

    def read(self, file: File, choices: Choices) -> Iterable[Log]: ...


def name_from_file(path: Path, *endings: str) -> str:
    """A model's name from `samples_NAME<ending>`, or from the folder where that says nothing."""
    name = streams.name_of(path)
    for ending in (*endings, ".jsonl"):
        name = name.removesuffix(ending).rstrip("_-.")
    name = name.removeprefix("samples").lstrip("_-.")
    return name or path.resolve().parent.name


def benchmark_of(task_ids: Iterable[str], default: str) -> str:
    """`HumanEval`, from identifiers such as `HumanEval/0`."""
    prefix, slash, _ = next(iter(task_ids), "").partition("/")
    return prefix if slash else default
