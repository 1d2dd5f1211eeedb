"""A run of whole documents as UTF-8 bytes: the unit that kernels work on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import InputError

T = TypeVar("T")

# Large enough to hide Python's overhead, small enough to stay in the processor's cache.
BATCH_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 1 << 29

# No UTF-8 text holds this byte, so it can end documents that have line breaks in them.
DOCUMENT_END = b"\xff"
# Every tokenizer splits here. It keeps apart tokens that the user has already split.
TOKEN_END = "\0"


@dataclass(frozen=True)
class Batch:
    data: bytes
    source: str
    by_line: bool = False
    """Whether line breaks end documents, in place of DOCUMENT_END."""
    stored_bytes: int = 0
    """How much of the source file this took, for progress."""

    @classmethod
    def of(cls, documents: Iterable[str], source: str) -> "Batch":
        return cls(DOCUMENT_END.join([text.encode(errors="replace") for text in documents]), source)

    def documents(self) -> list[str]:
        parts = self.data.splitlines() if self.by_line else self.data.split(DOCUMENT_END)
        return [part.decode() for part in parts]


@dataclass(frozen=True)
class TokenBatch:
    """What an index gives in place of text."""

    tokens: Tokens
    stored_bytes: int


@dataclass(frozen=True)
class Piece:
    """A share of the corpus for one worker. It pickles, so that may be on another machine."""

    read: Callable[[], Iterator[Batch | TokenBatch]]
    size: int
    """In bytes, as stored."""

    @classmethod
    def of(cls, batch: Batch) -> "Piece":
        """One that is already in memory."""
        return cls([batch].__iter__, len(batch.data))


def check_document_size(size: int, source: object) -> None:
    if size > MAX_DOCUMENT_BYTES:
        cause = f"a document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB"
        raise InputError(source, cause, "Split it into smaller documents")


def grouped(items: Iterable[T], size_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """Each group ends with the item that makes it large enough."""
    group: list[T] = []
    size = 0
    for item in items:
        group.append(item)
        size += size_of(item) + 1
        if size >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group


def batched(documents: Iterable[bytes], source: str, *, stored: bool = False) -> Iterator[Batch]:
    """Gather documents into batches. With `stored`, their size counts as progress."""
    for group in grouped(documents, len, BATCH_BYTES):
        check_document_size(len(group[-1]), source)
        data = DOCUMENT_END.join(group)
        yield Batch(data, source, stored_bytes=len(data) if stored else 0)
