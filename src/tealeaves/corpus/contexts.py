"""Count what stands within a few tokens of each occurrence of a term."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from tealeaves.arrays import Ints
from tealeaves.corpus.matching import Hits
from tealeaves.corpus.windows import BlockCounts, Pairs
from tealeaves.jit import kernel, u64

REACH = 5
PLACES = 2 * REACH


class ContextCounts:
    """How often one term is in another's context, by block, for chosen pairs."""

    def __init__(self, pairs: Pairs, blocks: int) -> None:
        self._pairs = pairs
        self._near = np.zeros((blocks, len(pairs)), np.int64)
        self.occurrences = np.zeros((blocks, pairs.terms), np.int64)
        self.tokens = np.zeros(blocks, np.int64)

    def add(self, hits: Hits) -> None:
        blocks, document = hits.blocks % len(self.tokens), hits.document
        np.add.at(self.tokens, blocks, hits.documents.lengths)
        np.add.at(self.occurrences, (blocks[document], hits.terms), 1)
        later = np.arange(len(hits.terms))
        for lag in count(1):
            later = later[later >= lag]
            gap = hits.firsts[later] - hits.lasts[later - lag]
            in_reach = (gap <= REACH) & (document[later] == document[later - lag])
            later, gap = later[in_reach], gap[in_reach]
            if not len(later):
                return
            first, second = hits.terms[later - lag], hits.terms[later]
            counted = (gap > 0) & self._pairs.wanted(first, second)
            first, second = first[counted], second[counted]
            cells = blocks[document[later[counted]]], self._pairs.rows(first, second)
            # Two copies of one term are each in the other's context.
            np.add.at(self._near, cells, 1 + (first == second))

    def of(self, first: Ints, second: Ints) -> BlockCounts:
        """Joint counts are per place, so that all three kinds are shares of the tokens."""
        joint = self._near[:, self._pairs.between(first, second)] / PLACES
        return joint, self.occurrences[:, second], self.tokens

    def merge(self, other: "ContextCounts") -> None:
        self._near += other._near
        self.occurrences += other.occurrences
        self.tokens += other.tokens


@dataclass(frozen=True)
class Contexts:
    """Term t's occurrences are rows `starts[t]` to `starts[t + 1]`."""

    starts: Ints
    words: Ints
    """The vocabulary's number for the word in each place; -1 beyond the document."""
    blocks: Ints


class ContextLog:
    """Every occurrence's context, in 45 bytes. A table of term, word and block would be larger."""

    def __init__(self) -> None:
        self._batches: list[tuple[Ints, Ints, Ints]] = []

    def add(self, hits: Hits, numbers: Ints, blocks: int) -> None:
        documents, document = hits.documents, hits.document
        words = np.empty((len(document), PLACES), np.int32)
        _surround(hits.firsts, hits.lasts, document, documents.ends, numbers, words)
        block = (hits.blocks[document] % blocks).astype(np.uint8)
        self._batches.append((hits.terms.copy(), words, block))

    def merge(self, other: "ContextLog", renumbered: Ints) -> None:
        renumbered = np.append(renumbered, np.int32(-1))
        while other._batches:
            terms, words, blocks = other._batches.pop()
            self._batches.append((terms, renumbered[words], blocks))

    def drain(self, occurrences: Ints) -> Contexts:
        """Sort by term, given how often each occurs. The log is emptied as it goes."""
        starts = np.concatenate([[0], occurrences.cumsum()])
        words, blocks = np.empty((starts[-1], PLACES), np.int32), np.empty(starts[-1], np.uint8)
        next_row = starts.copy()
        while self._batches:
            _file(*self._batches.pop(), next_row, words, blocks)
        return Contexts(starts, words, blocks)


@kernel
def _surround(
    firsts: Ints, lasts: Ints, document: Ints, document_ends: Ints, numbers: Ints, words: Ints
) -> None:
    for hit in range(len(firsts)):
        start = document_ends[document[hit] - 1] if document[hit] else 0
        end = document_ends[document[hit]]
        for step in range(REACH):
            before, after = firsts[hit] - 1 - step, lasts[hit] + 1 + step
            words[hit, step] = numbers[u64(before)] if before >= start else -1
            words[hit, REACH + step] = numbers[u64(after)] if after < end else -1


@kernel
def _file(
    terms: Ints, words: Ints, blocks: Ints, next_row: Ints, all_words: Ints, all_blocks: Ints
) -> None:
    for hit in range(len(terms)):
        row = u64(next_row[terms[hit]])
        next_row[terms[hit]] += 1
        all_blocks[row] = blocks[hit]
        for place in range(PLACES):
            all_words[row, place] = words[hit, place]
