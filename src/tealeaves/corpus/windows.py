"""Count the windows that hold a term, or both terms of a pair, without visiting windows.

A window is named by its first token. An occurrence of term t lies in a run of windows; those that
start after t's previous occurrence are new for t. A new window also holds an earlier term u if it
starts no later than u's latest occurrence. So each term's latest position is all the state there
is, whatever the window size, and the cost follows the number of hits.

A token never meets itself: `york` is with `new york` only in a window that has another `york`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.corpus.lexicon import hash_table, home
from tealeaves.corpus.matching import Hits
from tealeaves.corpus.tokenizers import Spelling
from tealeaves.corpus.tokens import BLOCKS
from tealeaves.jit import i64, kernel, u64

_WHOLE = 1 << 30
# Looking a pair up costs about as much as checking this many partners.
_LOOK_UP_COST = 6
# So many partners are checked sooner than the choice is made.
_FEW = 64
# Long topics have millions of pairs, so counts stay this narrow for as long as they surely fit.
_NARROW = np.uint32
_NEVER = -(1 << 31)
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, order=True)
class Window:
    size: int
    padded: bool = False
    """Whether partial windows hang over both ends of a document."""

    def __str__(self) -> str:
        if self == DOCUMENT:
            return "document"
        return f"{self.size}-padded" if self.padded else str(self.size)


DOCUMENT = Window(_WHOLE)


class Partners(NamedTuple):
    """Entries `first[t]` to `first[t + 1]` are the terms paired with t, and those pairs' rows."""

    first: Ints
    terms: Ints
    rows: Ints

    @classmethod
    def of(cls, terms: int, low: Ints, high: Ints, rows: Ints) -> "Partners":
        owners = np.concatenate([low, high])
        order = np.argsort(owners, kind="stable")
        first = np.searchsorted(owners[order], np.arange(terms + 1))
        partners = np.concatenate([high, low])[order].astype(np.int32)
        return cls(first, partners, np.tile(rows, 2)[order])


class Pairs:
    """The pairs of terms to count. Row t of a count is term t alone; the pairs follow."""

    def __init__(self, spellings: Sequence[Sequence[Spelling]], first: Ints, second: Ints) -> None:
        self.terms = terms = len(spellings)
        self._keys = np.unique(self._key(first, second)[first != second])
        low, high = np.divmod(self._keys, max(terms, 1))
        rows = np.arange(terms, len(self), dtype=np.int32)
        shared = _share_a_word(spellings, low, high)
        self.overlapping = Partners.of(terms, low[shared], high[shared], rows[shared])
        self.separate = Partners.of(terms, low[~shared], high[~shared], rows[~shared])
        # Multiplying by an odd number is one to one, so equal hashes mean equal pairs.
        self.hashes = self._keys[~shared].astype(np.uint64) * _MIX
        self.slots = hash_table(self.hashes, len(self.hashes))
        self.slot_rows = np.insert(rows[~shared], 0, 0)

    def __len__(self) -> int:
        return self.terms + len(self._keys)

    def rows(self, first: Ints, second: Ints) -> Ints:
        paired = self.terms + np.searchsorted(self._keys, self._key(first, second))
        return np.where(first == second, first, paired)

    def between(self, first: Ints, second: Ints) -> Ints:
        """For each topic, the rows for some of its terms by others."""
        return self.rows(first[..., :, None], second[..., None, :])

    def wanted(self, first: Ints, second: Ints) -> Bools:
        keys = self._key(first, second)
        found = np.append(self._keys, -1)[np.searchsorted(self._keys, keys)]
        wanted: Bools = (first == second) | (found == keys)
        return wanted

    def _key(self, first: Ints, second: Ints) -> Ints:
        keys: Ints = np.minimum(first, second).astype(np.int64) * self.terms
        return keys + np.maximum(first, second)


def _share_a_word(spellings: Sequence[Sequence[Spelling]], low: Ints, high: Ints) -> Bools:
    is_phrase = np.array([any(len(run) > 1 for run in runs) for runs in spellings], bool)
    shared: Bools = is_phrase[low] | is_phrase[high]
    if shared.any():
        words = [{word for run in runs for word in run} for runs in spellings]
        candidates = zip(low[shared].tolist(), high[shared].tolist(), strict=True)
        shared[shared.copy()] = [not words[a].isdisjoint(words[b]) for a, b in candidates]
    return shared


BlockCounts = tuple[Ints | Floats, Ints, Ints]
"""Of first terms with second ones, of the second alone, and in all. The first axis is the block."""


class WindowCounts:
    """Counts for several window sizes, kept per block of documents. They merge by addition."""

    def __init__(self, pairs: Pairs, windows: Sequence[Window], blocks: int = BLOCKS) -> None:
        self.pairs, self.windows = pairs, list(windows)
        self.holding: Ints = np.zeros((blocks, len(pairs), len(windows)), _NARROW)
        self.totals = np.zeros((blocks, len(windows)), np.int64)
        self.meetings = np.zeros((blocks, len(windows), 2))
        """The pairs of tokens that share a window, and the sum of the windows that each shares."""
        self._sizes = np.array([window.size for window in windows])
        self._overhangs = np.array([w.size - 1 if w.padded else 0 for w in windows])

    def add(self, hits: Hits) -> None:
        pairs, blocks = self.pairs, hits.blocks % len(self.totals)
        lengths = hits.documents.lengths
        self._make_room(lengths.sum() + len(lengths) * (self._overhangs.max() + 1))
        latest = np.full(pairs.terms, _NEVER, np.int32)
        near_rows, near_places = np.empty((2, pairs.terms + 1), np.int32)
        _count(
            hits.terms, hits.firsts, hits.lasts, hits.documents.ends, blocks,
            *pairs.separate, pairs.hashes, pairs.slots, pairs.slot_rows,
            self._sizes, self._overhangs, latest, near_rows, near_places, self.holding, self.totals,
        )  # fmt: skip
        if len(pairs.overlapping.rows):
            _count_apart(
                hits.terms, hits.firsts, hits.lasts, hits.documents.ends, blocks,
                *pairs.overlapping, self._sizes, self._overhangs, self.holding,
            )  # fmt: skip
        _add_meetings(lengths, blocks, self._sizes, self.meetings)

    def of(self, window: Window, first: Ints, second: Ints) -> BlockCounts:
        column = self.windows.index(window)
        joint = self.holding[:, self.pairs.between(first, second), column]
        return joint, self.holding[:, second, column], self.totals[:, column]

    def _make_room(self, more_windows: int) -> None:
        """No count is above its block's number of windows."""
        if self.totals.max() + more_windows > np.iinfo(self.holding.dtype).max:
            self.holding = self.holding.astype(np.int64)

    def merge(self, other: "WindowCounts") -> None:
        self._make_room(other.totals.max())
        np.add(self.holding, other.holding, self.holding, casting="unsafe")
        self.totals += other.totals
        self.meetings += other.meetings


@kernel
def _add_meetings(lengths: Ints, blocks: Ints, sizes: Ints, meetings: Floats) -> None:
    for document in range(len(lengths)):
        for window in range(len(sizes)):
            held = min(lengths[document], sizes[window])
            pairs, steps = held * (held - 1) / 2, lengths[document] - held
            # Each step brings in one token, which meets the others in the window.
            meetings[blocks[document], window, 0] += pairs + steps * (held - 1)
            meetings[blocks[document], window, 1] += pairs * (steps + 1)


@kernel
def _count(
    terms: Ints, firsts: Ints, lasts: Ints, document_ends: Ints, blocks: Ints,
    first_partner: Ints, partners: Ints, partner_rows: Ints, pair_hashes: Ints, slots: Ints,
    slot_rows: Ints, sizes: Ints, overhangs: Ints, latest: Ints, near_rows: Ints, near_places: Ints,
    holding: Ints, totals: Ints,
) -> None:  # fmt: skip
    widest, narrowest = 0, _WHOLE
    for size in sizes:
        widest, narrowest = max(widest, size), min(narrowest, size)
    vocabulary = len(latest)

    hit = end = 0
    for document in range(len(document_ends)):
        start, end = end, document_ends[document]
        if start == end:
            continue
        block = u64(blocks[document])
        for window in range(len(sizes)):
            totals[block, window] += max(end - start - sizes[window] + 2 * overhangs[window], 0) + 1

        oldest = hit
        while hit < len(terms) and lasts[u64(hit)] < end:
            term, first, last = i64(terms[u64(hit)]), i64(firsts[u64(hit)]), i64(lasts[u64(hit)])
            previous = i64(latest[u64(term)]) if latest[u64(term)] >= start else _NEVER
            hit += 1
            if first <= previous or (previous >= start and narrowest == _WHOLE):
                continue

            # Partners that occur from `since` on share a new window with this term.
            since = max(last - widest + 1, previous + 1, start)
            near = 0
            low, high = first_partner[u64(term)], first_partner[u64(term + 1)]
            while high - low > _FEW and oldest < hit - 1 and lasts[u64(oldest)] <= last - widest:
                oldest += 1
            if high - low <= max(_FEW, _LOOK_UP_COST * (hit - 1 - oldest)):
                for entry in range(low, high):
                    near_rows[u64(near)] = partner_rows[u64(entry)]
                    near_places[u64(near)] = at = latest[u64(partners[u64(entry)])]
                    near += at >= since
            else:  # A term with many partners: it is quicker to look up the few recent hits.
                for earlier in range(oldest, hit - 1):
                    other, at = i64(terms[u64(earlier)]), firsts[u64(earlier)]
                    value = u64(min(term, other) * vocabulary + max(term, other)) * _MIX
                    slot = home(value, slots)
                    live = (at >= since) & (at == latest[u64(other)])
                    if live & (slots[u64(slot)] != 0):
                        while slots[u64(slot)] and pair_hashes[u64(slots[u64(slot)] - 1)] != value:
                            slot = (slot + 1) & (len(slots) - 1)
                        near_rows[u64(near)] = slot_rows[u64(slots[u64(slot)])]
                        near_places[u64(near)] = at
                        near += slots[u64(slot)] != 0

            for window in range(len(sizes)):
                size, extra = sizes[window], overhangs[window]
                from_window = max(last - size + 1, previous + 1, start - extra)
                to_window = min(first, max(end - size + extra, start))
                holding[block, u64(term), window] += max(to_window - from_window + 1, 0)
                for entry in range(near):
                    shared = min(to_window, near_places[entry]) - from_window + 1
                    holding[block, u64(near_rows[entry]), window] += max(shared, 0)
            latest[u64(term)] = first


@kernel
def _count_apart(
    terms: Ints, firsts: Ints, lasts: Ints, document_ends: Ints, blocks: Ints,
    first_partner: Ints, partners: Ints, partner_rows: Ints, sizes: Ints, overhangs: Ints,
    holding: Ints,
) -> None:  # fmt: skip
    """Count the windows that hold two occurrences with no token in common."""
    latest, earlier = np.full(len(first_partner), -1), np.empty(len(terms), np.int64)
    counted_to = np.full(holding.shape[1], _NEVER)
    document = start = 0
    for hit in range(len(terms)):
        term = terms[hit]
        earlier[hit], latest[term] = latest[term], hit
        while lasts[hit] >= document_ends[document]:
            start = document_ends[document]
            document += 1
        for entry in range(first_partner[term], first_partner[term + 1]):
            other, row = latest[partners[entry]], partner_rows[entry]
            while other >= 0 and lasts[other] >= firsts[hit]:
                other = earlier[other]
            if other < 0 or firsts[other] < start:
                continue
            # Windows that start by `counted_to` were counted for an earlier hit.
            since = counted_to[row] + 1 if counted_to[row] >= start else _NEVER
            for window in range(len(sizes)):
                size, extra = sizes[window], overhangs[window]
                from_window = max(lasts[hit] - size + 1, since, start - extra)
                to_window = min(firsts[other], max(document_ends[document] - size + extra, start))
                holding[blocks[document], row, window] += max(to_window - from_window + 1, 0)
            counted_to[row] = max(counted_to[row], firsts[other])
