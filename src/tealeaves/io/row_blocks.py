"""Find the rows of a CSV at the speed of memory, so that only a doubtful file is parsed twice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

_BLOCK_BYTES = 1 << 20
_LONGEST_ROW = 32 << 20


@dataclass(frozen=True)
class Block:
    """Whole rows. The arrays have a bit for each byte."""

    data: bytes
    line_ends: Any
    quoted: Any


def blocks(stream: IO[bytes]) -> Iterator[Block | None]:
    """Ends with None if a quote stays open or a row is very long."""
    rest = b""
    while data := stream.read(max(_BLOCK_BYTES, len(rest))):
        data = rest + data
        line_ends, quoted = _bits(data, "\n"), _quoted(data)
        end = _past_last(line_ends & ~quoted)
        if len(rest := data[end:]) > _LONGEST_ROW:
            break
        if end:
            yield Block(data[:end], _before(line_ends, end), _before(quoted, end))
    if len(rest) > _LONGEST_ROW or rest.count(b'"') % 2:
        yield None
    elif rest:
        yield Block(last := rest + b"\n", _bits(last, "\n"), _quoted(last))


def is_even(block: Block, separator: str, columns: int, are_rows: Callable[[bytes], bool]) -> bool:
    """Whether rows have the right number of fields on average, and none is several rows in quotes.

    A row that is too long would hide one that is too short, but Polars refuses those.
    """
    marks = _bits(block.data, separator)
    rows = _count(block.line_ends & ~block.quoted)
    missing = (columns - 1) * rows - _count(marks & ~block.quoted)
    if missing and missing != (columns - 1) * _blank_rows(block):
        return False
    if not (block.line_ends & block.quoted).any():
        return True
    # Rows of several lines are suspect only where every line has the fields of a row.
    ends = _places(block.line_ends)
    last_lines = np.flatnonzero((block.quoted[ends >> 6] >> _in_word(ends)) & 1 == 0)
    is_odd = np.diff(_count_before(marks, ends), prepend=0) != columns - 1
    odd_lines = np.diff(np.cumsum(is_odd)[last_lines], prepend=0)
    suspects = np.flatnonzero((np.diff(last_lines, prepend=-1) > 1) & (odd_lines == 0))
    bounds = np.concatenate([[0], ends[last_lines] + 1])
    return not any(are_rows(block.data[bounds[row] : bounds[row + 1]]) for row in suspects)


def _blank_rows(block: Block) -> int:
    ends = _places(block.line_ends & ~block.quoted)
    lengths = np.diff(ends, prepend=-1) - 1
    after_return = np.frombuffer(block.data, np.uint8)[ends - 1] == ord("\r")
    return int(np.count_nonzero(lengths == after_return))


def _bits(data: bytes, character: str) -> Any:
    words = np.zeros(-(-len(data) // 64), "<u8")
    packed = np.packbits(np.frombuffer(data, np.uint8) == ord(character), bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def _quoted(data: bytes) -> Any:
    """Set after an odd number of quotes: a running parity within words, and then across them."""
    if b'"' not in data:
        return np.zeros(-(-len(data) // 64), "<u8")
    words = _bits(data, '"')
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
    return words


def _past_last(bits: Any) -> int:
    filled = np.flatnonzero(bits)
    return 64 * int(filled[-1]) + int(bits[filled[-1]]).bit_length() if len(filled) else 0


def _before(bits: Any, end: int) -> Any:
    bits = bits[: -(-end // 64)]
    bits[-1] &= np.uint64(2**64 - 1 >> -end % 64)
    return bits


def _count(bits: Any) -> int:
    return int(np.bitwise_count(bits).sum())


def _count_before(bits: Any, places: Any) -> Any:
    word = places >> 6
    from_place = np.bitwise_count(bits[word] >> _in_word(places))
    return np.cumsum(np.bitwise_count(bits), dtype=np.int64)[word] - from_place


def _in_word(places: Any) -> Any:
    return (places & 63).astype(np.uint64)


def _places(bits: Any) -> Any:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))
