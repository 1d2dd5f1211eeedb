"""A table from token to number that kernels can search and extend, and counts by it."""

from collections.abc import Iterable

import numpy as np

from tealeaves.arrays import Bytes, Ints
from tealeaves.corpus.folding import PADDING
from tealeaves.corpus.tokens import NumberedTokens, Tokens
from tealeaves.jit import eight_bytes, i64, kernel, u64


class Lexicon:
    """Distinct words, numbered in the order in which they came. Searching is thread-safe."""

    def __init__(self) -> None:
        self._size = 0
        self._text = np.zeros(PADDING, np.uint8)
        self._offsets = np.zeros(1, np.int64)
        self._hashes = np.zeros(0, np.uint64)
        self._slots: Ints = np.zeros(2, np.int32)
        self._translation: tuple[Tokens, Ints] | None = None

    @classmethod
    def of(cls, words: Iterable[str]) -> "Lexicon":
        lexicon = cls()
        lexicon.add(Tokens.of_words("\0".join(words).encode()))
        return lexicon

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_translation": None}

    def written(self) -> bytes:
        """The words, each ended by a zero byte."""
        return self._text[: self._offsets[self._size]].tobytes()

    def __len__(self) -> int:
        return self._size

    @property
    def hashes(self) -> Ints:
        return self._hashes[: self._size]

    def words(self, first: int = 0) -> list[str]:
        written = self._text[self._offsets[first] : self._offsets[self._size]]
        return written.tobytes().decode().split("\0")[:-1]

    def find(self, tokens: Tokens) -> tuple[Ints, Ints]:
        """The positions of the tokens that are known words, and those words' numbers."""
        if not isinstance(tokens, NumberedTokens):
            return self._search(tokens, grow=False)
        positions, numbers = np.empty((2, len(tokens) + 1), np.int32)
        found = _translate(tokens.numbers, self._translated(tokens.vocabulary), positions, numbers)
        return positions[:found], numbers[:found]

    def _translated(self, vocabulary: Tokens) -> Ints:
        """Our number for each word of another vocabulary, or -1."""
        held = self._translation
        if held is None or held[0] is not vocabulary:
            table = np.full(len(vocabulary), -1, np.int32)
            positions, numbers = self.find(vocabulary)
            table[positions] = numbers
            held = self._translation = vocabulary, table
        return held[1]

    def add(self, tokens: Tokens) -> Ints:
        """Every token's number; new words get the next ones."""
        self._make_room(len(tokens), len(tokens.text))
        self._translation = None
        numbers = self._search(tokens, grow=True)[1]
        self._size = max(self._size, int(numbers.max(initial=-1)) + 1)
        return numbers

    def _search(self, tokens: Tokens, *, grow: bool) -> tuple[Ints, Ints]:
        positions, numbers = np.empty((2, len(tokens) + 1), np.int32)
        found = _search(
            tokens.text, tokens.spans, tokens.hashes,
            self._text, self._offsets, self._hashes, self._slots, self._size, grow,
            positions, numbers,
        )  # fmt: skip
        return positions[:found], numbers[:found]

    def _make_room(self, words: int, text_bytes: int) -> None:
        text_needed = int(self._offsets[self._size]) + text_bytes + PADDING
        if text_needed > len(self._text):
            self._text = np.pad(self._text, (0, text_needed))
        if self._size + words > len(self._hashes):
            more = self._size // 2 + words
            self._hashes = np.pad(self._hashes, (0, more))
            self._offsets = np.pad(self._offsets, (0, more))
            self._slots = hash_table(self.hashes, len(self._hashes))


def hash_table(hashes: Ints, capacity: int) -> Ints:
    """Open-address slots that hold each hash's position plus one, starting at its `home`."""
    # A small table is left nearly empty, so that one load rules out most keys.
    wanted = max(2 * capacity, min(32 * capacity, 1 << 17), 2)
    slots = np.zeros(1 << (wanted - 1).bit_length(), np.int32)
    _fill(hashes, slots)
    return slots


@kernel
def home(value: int, slots: Ints) -> int:
    return i64(value >> u64(32)) & (len(slots) - 1)


@kernel
def _fill(hashes: Ints, slots: Ints) -> None:
    for number in range(len(hashes)):
        slot = home(hashes[number], slots)
        while slots[slot]:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number + 1


@kernel
def _translate(theirs: Ints, table: Ints, positions: Ints, numbers: Ints) -> int:
    found = 0
    for token in range(len(theirs)):
        number = table[u64(theirs[token])]
        positions[u64(found)], numbers[u64(found)] = token, number
        found += number >= 0
    return found


@kernel
def _search(
    text: Bytes, spans: Ints, hashes: Ints,
    known_text: Bytes, known_offsets: Ints, known_hashes: Ints, slots: Ints, size: int, grow: bool,
    positions: Ints, numbers: Ints,
) -> int:  # fmt: skip
    # Shortlist without a branch: the processor cannot predict which tokens are topic words.
    shortlisted = 0
    for token in range(len(hashes)):
        positions[u64(shortlisted)] = token
        shortlisted += grow | (slots[u64(home(hashes[token], slots))] != 0)

    found = 0
    for entry in range(shortlisted):
        token = positions[entry]
        value = hashes[u64(token)]
        start = i64(spans[u64(token), 0])
        length = i64(spans[u64(token), 1]) - start
        slot = home(value, slots)
        number = slots[u64(slot)] - 1
        while number >= 0:
            if known_hashes[u64(number)] == value:
                # Words can share a hash, so compare the bytes, with the zero that ends them.
                known, left = known_offsets[u64(number)], length + 1
                differ = eight_bytes(text, start) ^ eight_bytes(known_text, known)
                while left > 8 and differ == 0:
                    left -= 8
                    done = length + 1 - left
                    differ = eight_bytes(text, start + done) ^ eight_bytes(known_text, known + done)
                if differ << u64(64 - 8 * min(left, 8)) == 0:
                    break
            slot = (slot + 1) & (len(slots) - 1)
            number = slots[u64(slot)] - 1
        if number < 0 and grow:
            number = size
            size += 1
            slots[slot] = size
            known_hashes[number] = value
            known_offsets[size] = known_offsets[number] + length + 1
            for offset in range(length + 1):
                known_text[known_offsets[number] + offset] = text[start + offset]
        positions[u64(found)] = token
        numbers[u64(found)] = number
        found += number >= 0
    return found


class WordCounts:
    """Every word of a corpus. Their numbers depend on the order of reading; no result may."""

    def __init__(self, blocks: int) -> None:
        self.lexicon = Lexicon()
        self._counts = np.zeros((blocks, 0), np.int64)

    @property
    def counts(self) -> Ints:
        """Blocks by words."""
        return self._counts[:, : len(self.lexicon)]

    def add(self, tokens: Tokens) -> Ints:
        """Count the tokens, and give their numbers."""
        numbers = self.lexicon.add(tokens)
        self._make_room()
        blocks = tokens.blocks % len(self._counts)
        _tally(numbers, tokens.documents.ends, blocks, self._counts)
        return numbers

    def merge(self, other: "WordCounts") -> Ints:
        """Add the other's counts, and give its words' numbers here."""
        numbers = self.lexicon.add(Tokens.of_words(other.lexicon.written()))
        self._make_room()
        for mine, theirs in zip(self._counts, other.counts, strict=True):
            mine[numbers] += theirs
        return numbers

    def renamed(self, words: Iterable[str]) -> tuple["WordCounts", Ints]:
        """The counts under a new name for each word, and its number. Like names add up."""
        renamed = WordCounts(len(self._counts))
        numbers = renamed.lexicon.add(Tokens.of_words("\0".join(words).encode()))
        renamed._make_room()
        for theirs, mine in zip(renamed._counts, self.counts, strict=True):
            np.add.at(theirs, numbers, mine)
        return renamed, numbers

    def _make_room(self) -> None:
        if (room := self._counts.shape[1]) < len(self.lexicon):
            self._counts = np.pad(self._counts, ((0, 0), (0, 2 * len(self.lexicon) - room)))


@kernel
def _tally(numbers: Ints, document_ends: Ints, blocks: Ints, counts: Ints) -> None:
    start = 0
    for document in range(len(document_ends)):
        for token in range(start, document_ends[document]):
            counts[u64(blocks[document]), u64(numbers[u64(token)])] += 1
        start = document_ends[document]
