"""The interface of a harness's reader: what it is given, and what it hands back."""

import codecs
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.evals.read.labels import label_of
from tealeaves.evals.read.rows import Arguments, Schedule
from tealeaves.io import records, streams
from tealeaves.messages import Note, option

T = TypeVar("T")

# For logs that do not say which way a metric runs.
LOWER_IS_BETTER = (
    *("bits_per_byte", "brier_score", "cer", "edit_distance", "inference_runtime"),
    *("likelihood_diff", "pct_stereotype", "perplexity", "ter", "toxic_frac", "wer"),
)
UNSCORED = "had no score (left out)"

canonical = msgspec.json.Encoder(order="sorted").encode
"""JSON that is the same for equal values."""


@dataclass
class File:
    """A file that may be a log."""

    path: Path
    choices: Choices
    cache: dict[object, Any]
    """Shared by the files under one argument, for what several logs need from a summary."""

    @property
    def encoding(self) -> str:
        return self.choices.options["encoding"]

    @cached_property
    def format(self) -> str:
        return streams.format_of(self.path)

    @cached_property
    def data(self) -> bytes:
        """A JSON file, or the first line of JSON Lines."""
        if self.format == ".json":
            return streams.read_utf8(self.path, self.encoding)
        if not streams.is_utf8(self.encoding):
            with streams.open_text(self.path, self.encoding, held=True) as text:
                return next(filter(str.strip, text), "").encode()
        with streams.open_bytes(self.path, held=True) as stream:
            lines = iter(lambda: stream.readline(streams.MAX_UNPACKED), b"")
            return next(filter(bytes.strip, lines), b"").removeprefix(codecs.BOM_UTF8)

    @cached_property
    def fields(self) -> dict[str, msgspec.Raw]:
        """The outermost fields of `data`, still unparsed; none if it is not an object."""
        is_json = self.format == ".json" or self.is_lines
        if not is_json or not self.data[:256].lstrip().startswith(b"{"):
            return {}
        return records.decode(self.data, dict[str, msgspec.Raw], self.path)

    @property
    def is_lines(self) -> bool:
        return self.format in streams.JSON_LINES

    def has(self, *names: str) -> bool:
        return all(map(self.fields.__contains__, names))

    def has_object(self, name: str) -> bool:
        return name in self.fields and memoryview(self.fields[name])[0] == ord("{")

    def has_list(self, name: str) -> bool:
        return name in self.fields and memoryview(self.fields[name])[0] == ord("[")

    def field(self, name: str, kind: type[T]) -> T:
        return records.decode(self.fields[name], kind, self.path)

    def decode(self, kind: type[T]) -> T:
        return records.decode(self.data, kind, self.path)

    def lines(self, kind: type[T]) -> list[T]:
        if streams.is_utf8(self.encoding):
            return list(records.load_lines(self.path, kind))
        lines = streams.read_utf8(self.path, self.encoding).splitlines()
        return [records.decode(line, kind, self.path) for line in lines if line.strip()]

    def neighbour(self, path: Path, kind: type[T]) -> T | None:
        """Another JSON file of the run, if it is there."""
        if (path, kind) not in self.cache:
            found = records.load(path, kind, self.encoding) if path.is_file() else None
            self.cache[path, kind] = found
        loaded: T | None = self.cache[path, kind]
        return loaded

    def folder(self, up: int = 0) -> Path:
        """The folder that it is in, or one above, which a relative path may not spell out."""
        spelled = self.path.parent
        for _ in range(up):
            spelled = spelled.parent if spelled.name != ".." else spelled
        if spelled.name not in ("", ".."):
            return spelled
        whole = (self.path.parent.resolve() / self.path.name).parents
        return whole[min(up, len(whole) - 1)]


@dataclass(kw_only=True)
class Log:
    """Scores of one model on one eval. Logs that also share a `run` are joined."""

    run: Path
    files: list[Path]
    model: str
    states_model: bool = True
    eval: str
    columns: dict[str, Any]
    """`question` and `score` (None where there is none), and any other column of the layout.

    `content` is a hash of the question, by which pairing is confirmed. `detail`, another hash,
    tells apart questions of equal content; it may differ between runs without that being a fault.
    """
    metadata: Sequence[Mapping[str, object]] = ()
    """What the log knows of each row's question. Needed only if `Choices.keys` asks for some."""
    arguments: Arguments | None = None
    lower_is_better: bool | None = None
    """See `Rows`."""
    schedule: Schedule | None = None
    mishaps: Mapping[str, int] = field(default_factory=dict)
    """How many samples met each fate, worded to follow "3 samples"."""
    notes: list[Note] = field(default_factory=list)
    """Each is worded to follow the name of the log."""
    stated: Stated | None = None
    """The harness's own score for the joined logs."""
    attempt: tuple[str, tuple[object, ...]] | None = None
    """An identity and a rank: of logs with one identity, only the highest counts."""


@dataclass(frozen=True, kw_only=True)
class Harness:
    """How one harness's files are found and read."""

    recognises: Callable[[File], bool]
    """Whether this is its log or its summary, on evidence that no other tool writes."""
    read: Callable[[File], Iterable[Log | NoScores]]
    """A `NoScores`, yielded or raised, is a task or a log that has nothing to analyse."""
    stands_for: Callable[[File], Iterable[Path]] = lambda file: ()
    """What else to read when this file, a run's summary, is all that the user names."""
    file_names: str = ""
    """A pattern of names that promise a log, so that a damaged file is not passed over."""
    suffixes: tuple[str, ...] = ()
    """Its formats other than those of tables."""
    landmarks: tuple[str, ...] = ()
    """Paths within a folder that are read before the rest of it."""
    owns_folder: Callable[[File], bool] = lambda file: False
    """Whether the rest of the folder with this landmark is transcripts and artefacts."""
    hidden: tuple[str, ...] = ()
    """Hidden files and folders to look in, after the rest."""
    by_products: tuple[str, ...] = ()
    """Folders beside its logs whose tables are not other results."""


def remark(text: str) -> Note:
    return Note("log-remark", f"{text}.")


def whole_task_metrics(path: Path, task: str, example: str) -> NoScores:
    cause = "its metrics are computed over the whole task, not for each question"
    return NoScores(path, cause, f"Use a task with a metric such as {example}", task)


def own_formula(path: Path, task: str, metric: str) -> NoScores:
    cause = f"the harness totals {metric} by a formula of the task's own, not by a mean"
    remedy = f"Choose another metric, or take the mean anyway with {option('trust_scores', True)}"
    return NoScores(path, cause, remedy, task)


def name_from_file(file: File, *endings: str) -> str:
    """A model's name from `samples_NAME<ending>`, or from the folder where that says nothing."""
    name = streams.name_of(file.path)
    for ending in (*endings, ".jsonl"):
        name = name.removesuffix(ending).rstrip("_-.")
    name = name.removeprefix("samples").lstrip("_-.")
    return name or file.folder().name


def benchmark_of(task_ids: Iterable[str], default: str) -> str:
    """`HumanEval`, from identifiers such as `HumanEval/0`."""
    prefix, slash, _ = next(iter(task_ids), "").partition("/")
    return prefix if slash else default


def questions_from_text(texts: list[str], details: Iterable[bytes], choices: Choices) -> list[str]:
    """Identifiers for questions that have only their text, which is private."""
    show = choices.options["show_text"]
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    names = {text: text if show else label_of(text) for text in set(texts)}
    return told_apart([names[text] for text in texts], texts, details)


def told_apart(names: list[str], texts: list[str], details: Iterable[bytes]) -> list[str]:
    """A name that stands for different questions gains a checksum of each."""
    if len(set(names)) == len(names):
        return names
    rows = list(zip(names, texts, details, strict=True))
    meanings = Counter(name for name, _, _ in set(rows))
    return [
        name if meanings[name] == 1 else f"{name}-{zlib.crc32(text.encode() + detail):08x}"
        for name, text, detail in rows
    ]
