"""Find and hash the tokens of folded text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tealeaves.arrays import Bools, Bytes, Ints
from tealeaves.corpus.folding import PADDING
from tealeaves.jit import count_bits, eight_bytes, i64, kernel, lowest_bit, nonzero_bits, u64

# Counts are kept apart for this many blocks of documents, for the jackknife.
BLOCKS = 20

# A document's family is told from its runs of this many tokens, in this many about its middle.
_RUN, _MIDDLE = 5, 1000
# So far that a token has left the hash when it leaves the run.
_SHIFT = np.uint64(-(-64 // _RUN))

# More than 64 bytes of prose usually have.
_EDGES_AT_ONCE = 28

_MIX_A = np.uint64(0x9E3779B97F4A7C15)
_MIX_B = np.uint64(0xD6E8FEB86659FD93)
# For a word of each length up to 16, which bytes of two loads are its own.
_HEADS, _TAILS = np.array([divmod(256**n - 1, 2**64)[::-1] for n in range(17)], np.uint64).T.copy()


@dataclass(frozen=True)
class Documents:
    """Where documents end in a run of tokens. One without tokens is not a document."""

    ends: Ints
    hashes: Ints
    """Of each document's tokens."""

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.ends, prepend=0)


@dataclass(eq=False)
class Tokens:
    text: Bytes
    spans: Ints
    """Each token's start and end in `text`."""
    hashes: Ints
    documents: Documents

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def families(self) -> Ints:
        """For each document, a hash that its near-copies are likely to share."""
        return _families(self.hashes, None, self.documents.ends)

    @cached_property
    def blocks(self) -> Ints:
        return block_of(self.families)

    def hashes_at(self, places: Ints) -> Ints:
        return self.hashes.take(places)

    @classmethod
    def split(cls, text: Bytes, text_ends: Ints) -> "Tokens":
        edges = np.empty(len(text), np.uint32)
        edges = edges[: _find_edges(text, edges)]
        hashes = np.empty(len(edges) // 2, np.uint64)
        documents = Documents(np.empty_like(text_ends), np.empty(len(text_ends), np.uint64))
        _hash(text, edges, text_ends, hashes, documents.ends, documents.hashes)
        return cls(text, edges.reshape(-1, 2), hashes, documents)

    @classmethod
    def of_words(cls, words: bytes) -> "Tokens":
        """From words that are kept apart by zero bytes."""
        text = np.frombuffer(words + bytes(PADDING), np.uint8).copy()
        return cls.split(text, np.array([len(text)]))

    def only(self, keep: Bools) -> "Tokens":
        """The kept tokens, closed up."""
        kept = np.flatnonzero(keep)
        ends = np.searchsorted(kept, self.documents.ends)
        return self.taken(kept, Documents(ends, self.documents.hashes))

    def taken(self, kept: Ints, documents: Documents) -> "Tokens":
        return Tokens(self.text, self.spans.take(kept, axis=0), self.hashes[kept], documents)

    def as_lists(self) -> list[list[str]]:
        text = self.text.data
        words = [str(text[start:end], "utf-8") for start, end in self.spans.tolist()]
        ends = self.documents.ends.tolist()
        return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]


class NumberedTokens(Tokens):
    """Tokens as positions in a vocabulary. They are spelled out only for code that asks."""

    def __init__(self, vocabulary: Tokens, numbers: Ints, documents: Documents) -> None:
        self.vocabulary, self.numbers = vocabulary, numbers
        self.text, self.documents = vocabulary.text, documents

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def spans(self) -> Ints:  # type: ignore[override]
        return self.vocabulary.spans.take(self.numbers, axis=0)

    @cached_property
    def hashes(self) -> Ints:  # type: ignore[override]
        return self.vocabulary.hashes.take(self.numbers)

    @cached_property
    def families(self) -> Ints:
        return _families(self.vocabulary.hashes, self.numbers, self.documents.ends)

    def hashes_at(self, places: Ints) -> Ints:
        return self.vocabulary.hashes.take(self.numbers.take(places))

    def taken(self, kept: Ints, documents: Documents) -> Tokens:
        return NumberedTokens(self.vocabulary, self.numbers[kept], documents)


def block_of(families: Ints) -> Ints:
    """Chosen by content, so order, files and workers make no difference."""
    return ((families >> 32) % BLOCKS).astype(np.int64)


@kernel
def _families(hashes: Ints, numbers: Ints | None, ends: Ints) -> Ints:
    """The least hash of a run. Two documents agree in it as often as they share runs."""
    families = np.empty(len(ends), np.uint64)
    for document in range(len(ends)):
        start, end = ends[document - 1] if document else 0, ends[document]
        length = end - start
        # Ids, handles and links stand first or last, and would part the copies of a short text.
        beyond = (length - _MIDDLE) // 2
        start, end = start + max(beyond, i64(length > _RUN + 1)), end - max(beyond, i64(length > 3))
        first_whole = min(start + _RUN, end) - 1
        run, least = u64(0), ~u64(0)
        for token in range(start, end):
            value = hashes[u64(token)] if numbers is None else hashes[u64(numbers[u64(token)])]
            run = (run << _SHIFT) + (value ^ value >> u64(32))
            if token >= first_whole:
                least = min(least, run * _MIX_A)
        families[document] = (least ^ least >> u64(32)) * _MIX_B
    return families


@kernel
def _find_edges(text: Bytes, edges: Ints) -> int:
    """Offsets where tokens start and end, by turns. Working on bits avoids a branch per byte."""
    found = 0
    carried = u64(0)
    for offset in range(0, len(text) - PADDING + 1, 64):
        inside = nonzero_bits(text, offset)
        changes = inside ^ (inside << u64(1) | carried)
        carried = inside >> u64(63)
        place, found = found, found + count_bits(changes)
        # Writing too many, which the next ones overwrite, saves guessing where the loop ends.
        while changes:
            for _ in range(_EDGES_AT_ONCE):
                edges[u64(place)] = offset + lowest_bit(changes)
                place += 1
                changes &= changes - u64(1)
    return found


@kernel
def _hash(
    text: Bytes, edges: Ints, text_ends: Ints, hashes: Ints, ends: Ints, document_hashes: Ints
) -> None:
    token = 0
    for document in range(len(text_ends)):
        text_end = text_ends[document]
        whole = u64(0)
        while token < len(hashes) and edges[u64(2 * token)] < text_end:
            start = i64(edges[u64(2 * token)])
            length = i64(edges[u64(2 * token + 1)]) - start
            # Two masked loads cover nearly every word, with no branch on its length.
            head = eight_bytes(text, start) & _HEADS[u64(min(length, 16))]
            tail = eight_bytes(text, start + 8) & _TAILS[u64(min(length, 16))]
            value = head * _MIX_A
            value = (value ^ value >> u64(32) ^ tail) * _MIX_B
            if length > 16:
                for offset in range(16, length):
                    value = (value ^ value >> u64(32) ^ u64(text[start + offset])) * _MIX_B
            hashes[u64(token)] = value
            whole = (whole << u64(7) | whole >> u64(57)) + value
            token += 1
        ends[document] = token
        document_hashes[document] = (whole ^ whole >> u64(32)) * _MIX_A
