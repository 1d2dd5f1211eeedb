"""One pass over a corpus: on all cores, on an executor, or in order."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from tealeaves.corpus.batch import BATCH_BYTES, Batch, Piece, TokenBatch, grouped
from tealeaves.corpus.sources import ELSEWHERE, Corpus
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.corpus.unspaced import check_spaced
from tealeaves.parallel import Workers, workers
from tealeaves.progress import Progress

_LABEL = "Reading the corpus"
# A task on an executor sends all its counts back, so it should be worth the trip.
_TASK_BYTES = 64 * BATCH_BYTES


class Tally(Protocol):
    """Sums over documents. Each worker keeps its own, so the order of adding must not matter."""

    def add(self, tokens: Tokens) -> None: ...
    def merge(self, other: Self) -> None: ...


T = TypeVar("T", bound=Tally)


@dataclass(frozen=True)
class Counting(Generic[T]):
    """What every worker does, wherever it runs. All of it must pickle."""

    tokenizer: Tokenizer
    new_tally: Callable[[], T]
    first_look: Callable[[Tokens], None]
    """Sees a worker's first batch, and may refuse the corpus."""

    def count(
        self, pieces: Iterable[Piece], tally: T | None, after_batch: Callable[[int], object] = bool
    ) -> T | None:
        """Add to a worker's tally, which is None until it has had a batch."""
        for batch in (batch for piece in pieces for batch in piece.read()):
            tokens = self.tokenizer.tokens(batch)
            if tally is None:
                self.first_look(tokens)
                tally = self.new_tally()
            tally.add(tokens)
            after_batch(batch.stored_bytes)
        return tally


def scan(corpus: Corpus, counting: Counting[T], scheduler: Any = None) -> T:
    """Count every document, and merge the workers' tallies."""
    _keep_freed_memory()
    count = _on_threads if scheduler is None else _on_executor
    with Progress(_LABEL, corpus.stored_bytes) as progress, workers(scheduler) as pool:
        tallies = (tally for tally in count(corpus, counting, pool, progress) if tally is not None)
        total = next(tallies, None) or counting.new_tally()
        for tally in tallies:
            total.merge(tally)
    return total


def _keep_freed_memory() -> None:
    """glibc gives back to the system what exceeds twice the largest block freed so far. Without
    this, a tenth of a pass goes on fetching each batch's arrays anew."""
    np.empty(30 * BATCH_BYTES, np.uint8)


def _on_threads(
    corpus: Corpus, counting: Counting[T], pool: Workers, progress: Progress
) -> Iterator[T | None]:
    """Each thread keeps one tally. An error or Ctrl-C stops them all within one batch."""
    tallies: dict[int, T | None] = {}

    def after_batch(stored_bytes: int) -> None:
        pool.check_wanted()
        progress.advance(stored_bytes)

    def count(piece: Piece) -> None:
        thread = threading.get_ident()
        tallies[thread] = counting.count([piece], tallies.get(thread), after_batch)

    deque(pool.as_finished(count, corpus.pieces(pool.count), queued=2 * pool.count), 0)
    while tallies:
        yield tallies.popitem()[1]


def _on_executor(
    corpus: Corpus, counting: Counting[T], pool: Workers, progress: Progress
) -> Iterator[T | None]:
    """A lost task is the executor's to run again; each result is merged once."""
    size = min((corpus.stored_bytes or _TASK_BYTES) // (4 * pool.count), _TASK_BYTES)
    bundles = grouped(corpus.pieces(ELSEWHERE), lambda piece: piece.size, size)
    for tally, stored_bytes in pool.as_finished(partial(_count_bundle, counting), bundles):
        progress.advance(stored_bytes)
        yield tally


def _count_bundle(counting: Counting[T], pieces: list[Piece]) -> tuple[T | None, int]:
    return counting.count(pieces, None), sum(piece.size for piece in pieces)


def in_order(
    corpus: Corpus, tokenizer: Tokenizer
) -> Generator[tuple[Batch | TokenBatch, Tokens], None, None]:
    """Batches and their tokens as they stand in the corpus, with other threads working ahead."""

    def tokenise(piece: Piece) -> list[tuple[Batch | TokenBatch, Tokens]]:
        return [(batch, tokenizer.tokens(batch)) for batch in piece.read()]

    _keep_freed_memory()
    with workers() as pool, Progress(_LABEL, corpus.stored_bytes) as progress:
        # Asking on behalf of very many workers keeps every piece small.
        tokenised = chain.from_iterable(pool.in_order(tokenise, corpus.pieces(1 << 30)))
        for number, (batch, tokens) in enumerate(tokenised):
            if not number:
                check_spaced(corpus.name, tokenizer, tokens, ())
            progress.advance(batch.stored_bytes)
            yield batch, tokens
