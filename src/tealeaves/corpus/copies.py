"""Find near-copies that `Tokens.families` leaves apart, since they are one piece of evidence.

No hash of one document can tell that a short text is another with a word changed. So a sample of
documents is kept while the corpus is read. Each becomes an *original*, or is found to be a copy of
one: it shares a run of three tokens with it, and two thirds of its tokens in order. A copy of a
copy is not thereby a copy, so that chains of like texts do not grow into one group.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tealeaves.arrays import Bools, Ints
from tealeaves.corpus.tokens import BLOCKS, Documents, Tokens, block_of
from tealeaves.jit import count_bits, i64, kernel, u64

SAMPLED_TOKENS = 1_000_000
# A document is known by its middle, which fits the bits of one integer.
_EXCERPT = 64
_FEWEST_SHARED = 4
# A few changes seldom part the families of longer ones.
_LONGEST = 500
_RUN = 3
# About so many of an excerpt's runs are filed, which is all of a short one's.
_FILED_RUNS = 12
_PROBES = 8
_SURELY_SAMPLED = 4
# Copies are let be if they hide less than this share of a variance.
_WORTH = 0.02
_CODE = np.uint16
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Texts:
    """Documents, whether they are tokens or word numbers."""

    documents: Documents
    families: Ints
    words_at: Callable[[Ints], Ints]
    """For these tokens, numbers whose last 16 bits tell words apart."""

    @classmethod
    def of(cls, tokens: Tokens) -> "Texts":
        return cls(tokens.documents, tokens.families, lambda at: tokens.hashes_at(at) >> 48)

    @property
    def comparable(self) -> Bools:
        return (self.documents.lengths >= _FEWEST_SHARED) & (self.documents.lengths <= _LONGEST)

    def excerpts(self, chosen: Ints) -> "Excerpts":
        lengths = self.documents.lengths[chosen]
        sizes = np.minimum(lengths, _EXCERPT)
        starts = self.documents.ends[chosen] - (lengths + sizes) // 2
        codes = self.words_at(_ranges(starts, sizes)).astype(_CODE)
        return Excerpts(codes, sizes, self.documents.hashes[chosen], self.families[chosen], lengths)


class Excerpts(NamedTuple):
    codes: Ints
    sizes: Ints
    hashes: Ints
    families: Ints
    weights: Ints
    """The tokens of each document and its exact copies."""

    @property
    def starts(self) -> Ints:
        """With one more, for the end."""
        return np.concatenate([[0], self.sizes.cumsum()])

    def take(self, chosen: Ints) -> "Excerpts":
        codes = self.codes[_ranges(self.starts[chosen], self.sizes[chosen])]
        return Excerpts(codes, *(column[chosen] for column in self[1:]))


def _ranges(starts: Ints, sizes: Ints) -> Ints:
    """The numbers of each range, one range after another."""
    numbers: Ints = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)
    return numbers


class Originals:
    """Excerpts, filed by their runs. Searching is thread-safe."""

    def __init__(self, excerpts: Excerpts) -> None:
        self.excerpts, self._starts = excerpts, excerpts.starts
        filed = int(np.minimum(excerpts.sizes - _RUN + 1, _FILED_RUNS).sum())
        self._slots = np.zeros(1 << (3 * filed // 2 + _PROBES).bit_length(), np.uint64)
        self.of_each = self._find(excerpts, file=True)
        """The place of each excerpt's original, which may be its own."""

    def families(self, texts: Texts) -> Ints:
        """The documents' families, where a copy takes its original's."""
        chosen = np.flatnonzero(texts.comparable)
        found = self._find(texts.excerpts(chosen), file=False)
        families = texts.families.copy()
        families[chosen[found >= 0]] = self.excerpts.families[found[found >= 0]]
        return families

    def only(self, kept: Bools) -> "Originals":
        """These originals and their copies: fewer to search and to send."""
        return Originals(self.excerpts.take(np.flatnonzero(kept[self.of_each])))

    def _find(self, excerpts: Excerpts, *, file: bool) -> Ints:
        found = np.empty(len(excerpts.sizes), np.int64)
        places = np.zeros(np.iinfo(_CODE).max + 1, np.uint64)
        known = self.excerpts.codes, self._starts, self._slots
        _find(excerpts.codes, excerpts.starts, *known, file, places, found)
        return found


class Remedy(NamedTuple):
    """What to do about copies that lie in different blocks."""

    originals: Originals | None
    """If it is worth counting again, with these and their copies together."""
    widening: float
    """What errors must be multiplied by, for the copies that are still apart."""


class Sample:
    """The documents of least hash: the same ones, however the corpus is ordered or shared out."""

    def __init__(self) -> None:
        self._halvings = 0
        self._parts: list[Excerpts] = []
        self._tokens = self._long_squares = 0

    def add(self, texts: Texts) -> None:
        long = texts.documents.lengths[texts.documents.lengths > _LONGEST]
        self._long_squares += int(long @ long)
        chosen = np.flatnonzero(texts.comparable & (texts.documents.hashes <= self._limit))
        self._parts.append(texts.excerpts(chosen))
        self._tokens += len(self._parts[-1].codes)
        if self._tokens > 3 * SAMPLED_TOKENS // 2:
            self._thin()

    def merge(self, other: "Sample") -> None:
        self._halvings = max(self._halvings, other._halvings)
        self._parts += other._parts
        self._long_squares += other._long_squares
        self._thin()

    def originals(self) -> Originals:
        """Call it after a batch has been added."""
        self._thin()
        return Originals(self._parts[0])

    def remedy(self, *, can_count_again: bool) -> Remedy:
        """A group adds the square of its tokens to a variance, but is seen to add only the squares
        of its parts in each block."""
        originals = self.originals()
        excerpts, original = originals.excerpts, originals.of_each
        cells, cell = np.unique(
            original * BLOCKS + block_of(excerpts.families), return_inverse=True
        )
        in_cells = np.bincount(cell, excerpts.weights) ** 2
        hidden = np.bincount(original, excerpts.weights) ** 2 - np.bincount(
            cells // BLOCKS, in_cells
        )
        # A pair is in the sample only if both documents are, so it stands for more than one does.
        stands_for, alone = 2**self._halvings, (excerpts.weights.astype(float) ** 2).sum()
        seen = in_cells.sum() - alone + alone / stands_for + self._long_squares / stands_for**2
        # Most groups that are small in a sample are not in it at all.
        gathered = np.bincount(original) >= (_SURELY_SAMPLED if self._halvings else 2)
        again = can_count_again and hidden[gathered].sum() > _WORTH * seen
        if again:
            seen, hidden = seen + hidden[gathered].sum(), hidden[~gathered]
        widening = math.sqrt(1 + hidden.sum() / seen) if hidden.sum() > _WORTH * seen else 1
        return Remedy(originals.only(gathered) if again else None, widening)

    @property
    def _limit(self) -> np.uint64:
        return np.uint64((2**64 - 1) >> self._halvings)

    def _thin(self) -> None:
        """Leave one part, in order of hash, with each document once."""
        held = Excerpts(*map(np.concatenate, zip(*self._parts, strict=True)))
        order = held.hashes.argsort()
        hashes = held.hashes[order]
        firsts = np.flatnonzero(np.diff(hashes, prepend=~hashes[:1]))
        hashes, tokens = hashes[firsts], np.append(0, held.sizes[order[firsts]].cumsum())
        while tokens[kept := hashes.searchsorted(self._limit, "right")] > SAMPLED_TOKENS:
            self._halvings += 1
        weights = np.add.reduceat(held.weights[order], firsts)[:kept]
        self._parts = [held.take(order[firsts[:kept]])._replace(weights=weights)]
        self._tokens = int(tokens[kept])


def families_in_memory(words: Ints, lengths: Ints, hashes: Ints, families: Ints) -> Ints:
    """For a whole corpus of word numbers, `families` with each copy in its original's."""
    texts, sample = Texts(Documents(lengths.cumsum(), hashes), families, words.take), Sample()
    sample.add(texts)
    return sample.originals().families(texts)


@kernel
def _find(
    codes: Ints, starts: Ints, known_codes: Ints, known_starts: Ints, slots: Ints, file: bool,
    places: Ints, found: Ints,
) -> None:  # fmt: skip
    """A slot holds half of a run's hash, and one more than the place of its original."""
    half, last_slot = u64(32), u64(len(slots) - 1)
    runs = np.empty(_EXCERPT, np.uint64)
    for document in range(len(found)):
        text = codes[starts[document] : starts[document + 1]]
        # Chosen by hash, so that copies choose the same runs.
        filed, run, limit = 0, u64(0), u64((_FILED_RUNS << 32) // (len(text) - _RUN + 1))
        for token in range(len(text)):
            run = (run << u64(16) | u64(text[token])) & u64((1 << 16 * _RUN) - 1)
            mixed = (run + u64(1)) * _MIX
            runs[filed] = (mixed ^ mixed >> half) * _MIX
            filed += (token >= _RUN - 1) & (runs[filed] >> half < limit)

        original = tried = -1
        for run in runs[:filed]:
            for probe in range(_PROBES):
                held = slots[(run + u64(probe)) & last_slot]
                if not held or held >> half == run >> half:
                    break
            other = i64(held << half >> half) - 1
            if held and held >> half == run >> half and other != tried:
                tried, known = other, known_codes[known_starts[other] : known_starts[other + 1]]
                shared = _in_common(text, known, places)
                if shared >= _FEWEST_SHARED and 3 * shared >= 2 * max(len(text), len(known)):
                    original = other
                    break

        found[document] = document if file and original < 0 else original
        for run in runs[: filed if file else 0]:
            for probe in range(_PROBES):
                slot = (run + u64(probe)) & last_slot
                if not slots[slot]:
                    slots[slot] = run >> half << half | u64(found[document] + 1)
                if slots[slot] >> half == run >> half:
                    break


@kernel
def _in_common(first: Ints, second: Ints, places: Ints) -> int:
    """The length of the longest common subsequence, with a bit for each token of `first`."""
    for token in range(len(first)):
        places[first[token]] |= u64(1) << u64(token)
    unmatched = ~u64(0)
    for code in second:
        matches = unmatched & places[code]
        unmatched = (unmatched + matches) | (unmatched - matches)
    for code in first:
        places[code] = 0
    return i64(count_bits(~unmatched))
