"""Normalise text at the speed of a table look-up.

Folding rewrites each character as its normal form, or as a zero byte where it separates tokens.
That works one character at a time because the normal form is the decomposed one; only the order
of combining marks depends on neighbours, and the rare token with marks out of order is mended
afterwards.
"""

import re
import threading
import unicodedata
from collections.abc import Callable
from itertools import takewhile

import numpy as np

from tealeaves.arrays import Bytes, Ints
from tealeaves.errors import InputError
from tealeaves.io.streams import wrong_encoding
from tealeaves.jit import copy_plain, i64, kernel, lowest_bit, nonzero_bits, u64

# Kernels load up to 64 bytes at once, so text is followed by this many zeros.
PADDING = 128

# A character's row in the table: its folded length plus one (0: not looked up yet), the combining
# class at each end, how many of its first bytes need a word to attach to, then the folded bytes.
_LENGTH, _FIRST_CLASS, _LAST_CLASS, _ATTACHES, _TEXT = range(5)
_ROW_BYTES = 40
_PAGE = 64

# Bytes that leave the fast loop.
_ENDS_DOCUMENT, _SUFFIX, _MULTIBYTE = 128, 129, 130
# The kernel finds suffixes in raw bytes, so `Ｃ＃` must become `Ｃ#` first.
_PRINTED_BYTES = re.compile(rb"""(?:b(['"])[^\r\n\xff]*\1(?:[\r\n\xff]+|$)){2}""")
_WIDE_SUFFIXES = {"＃": b"#", "＋": b"+"}
# `ord` in a kernel would load all of numba's support for strings.
_SPACE, _SHARP, _A, _Z, _ZERO, _NINE = b" #az09"
_DONE, _INVALID, _DISORDER, _FULL = -1, -2, -3, -4


class Normaliser:
    """Applies `rule` (a character to its replacement, "\\0" for a separator) to whole batches.

    With `normalises`, marks are put in canonical order, and `++` or `#` stays on a word.
    """

    def __init__(self, rule: Callable[[str], str], *, normalises: bool) -> None:
        self._rule, self._normalises = rule, normalises
        # Zeroed pages cost nothing until touched, and a corpus uses few of them.
        self._table = np.zeros((0x110000, _ROW_BYTES), np.uint8)
        self._lock = threading.Lock()
        plain = np.full(256, _MULTIBYTE, np.uint8)
        plain[:128] = [ord(rule(chr(code))) for code in range(128)]
        if normalises:
            plain[[ord("+"), ord("#")]] = _SUFFIX
        self._bytes = {False: plain.copy(), True: plain.copy()}
        self._bytes[False][0xFF] = self._bytes[True][[10, 13]] = _ENDS_DOCUMENT

    def fold(self, data: bytes, by_line: bool, source: str) -> tuple[Bytes, Ints]:
        """The folded text, and the offset in it at which each document ends."""
        if _PRINTED_BYTES.match(data):
            cause = (
                "its documents are bytes as Python prints them, b'...', with escapes for letters"
            )
            raise InputError(source, cause, "Save each as ast.literal_eval(text).decode()")
        raw = np.frombuffer(data, np.uint8)
        out = np.empty(len(raw) + len(raw) // 16 + 2 * PADDING, np.uint8)
        ends = np.empty(len(raw) + 1, np.int64)
        out[0] = 0
        read, written, documents, last_class = 0, 1, 0, 0
        while True:
            stop, read, written, documents, last_class = _fold(
                raw, self._bytes[by_line], self._table, out, ends,
                read, written, documents, last_class,
            )  # fmt: skip
            if stop == _DONE:
                break
            if stop == _INVALID:
                raise wrong_encoding(source)
            if stop == _FULL:
                out = np.concatenate([out, np.empty(len(out) // 2, np.uint8)])
            elif stop == _DISORDER:
                _order_marks(out, written)
            elif self._normalises and chr(stop) in _WIDE_SUFFIXES:
                narrow = data.replace(chr(stop).encode(), _WIDE_SUFFIXES[chr(stop)])
                return self.fold(narrow, by_line, source)
            else:
                self._look_up_page(stop)
        out[written : written + PADDING] = 0
        ends[documents] = written
        return out[: written + PADDING], ends[: documents + 1]

    def _look_up_page(self, code: int) -> None:
        first = code - code % _PAGE
        rows = b"".join([self._row(chr(code)) for code in range(first, first + _PAGE)])
        page = np.frombuffer(rows, np.uint8).reshape(_PAGE, _ROW_BYTES)
        with self._lock:  # The length goes in last: other threads take it to mean "ready".
            self._table[first : first + _PAGE, 1:] = page[:, 1:]
            self._table[first : first + _PAGE, 0] = page[:, 0]

    def _row(self, character: str) -> bytes:
        if self._normalises and character in _WIDE_SUFFIXES:
            return bytes(_ROW_BYTES)  # Never looked up, so that the kernel always stops for it.
        folded = self._rule(character)
        text = folded.encode()
        marks = [0, 0, 0]
        if self._normalises and folded:
            leading = takewhile(lambda part: unicodedata.category(part)[0] == "M", folded)
            attaches = len("".join(leading).encode())
            marks = [unicodedata.combining(folded[0]), unicodedata.combining(folded[-1]), attaches]
        return (bytes([len(text) + 1, *marks]) + text).ljust(_ROW_BYTES, b"\0")


def _order_marks(out: Bytes, end: int) -> None:
    # Unicode's stream-safe format allows 30 marks in a row; they fit in this many bytes.
    tail = out[max(0, end - 128) : end].tobytes().decode(errors="ignore")
    ordered = unicodedata.normalize("NFD", tail).encode()
    out[end - len(ordered) : end] = np.frombuffer(ordered, np.uint8)


@kernel
def _fold(
    raw: Bytes, byte_table: Bytes, table: Bytes, out: Bytes, ends: Ints,
    read: int, written: int, documents: int, last_class: int,
) -> tuple[int, int, int, int, int]:  # fmt: skip
    """Fold until done or until Python must help; returns why, and the state to resume from."""
    size, splits_at_spaces = len(raw), byte_table[_SPACE] == 0
    stop = _DONE
    while read < size:
        run_start = read
        # Every rule keeps small letters and digits, so only the other bytes are looked up.
        while read + 64 <= size and byte_table[raw[u64(read)]] < 128:
            others, step = copy_plain(raw, read, out, written), 64
            if not splits_at_spaces:
                others = ~nonzero_bits(out, written)
            while others:
                at = lowest_bit(others)
                out[u64(written + at)] = byte = byte_table[raw[u64(read + at)]]
                if byte >= 128:
                    step = at
                    break
                others &= others - u64(1)
            read += step
            written += step
        while read < size:
            byte = byte_table[raw[u64(read)]]
            if byte >= 128:
                break
            out[u64(written)] = byte
            read += 1
            written += 1
        if read == size:
            break
        if read > run_start:
            last_class = 0

        if byte == _ENDS_DOCUMENT:
            ends[documents] = written
            documents += 1
            out[written] = 0
            read += 1
            written += 1
        elif byte == _SUFFIX:
            kept = _suffix_length(raw, read, out[written - 1], byte_table)
            for offset in range(kept):
                out[written + offset] = raw[read + offset]
            # `c++11` is two tokens. The separator takes a byte more than was read.
            if written + size - read + 1 + PADDING > len(out):
                stop = _FULL
                break
            out[written + kept] = 0
            read += max(kept, 1)
            written += kept + 1
        else:
            code, length = _decode(raw, read)
            if code < 0 or table[code, _LENGTH] == 0:
                stop = _INVALID if code < 0 else code
                break
            if written + size - read + _ROW_BYTES + PADDING > len(out):
                stop = _FULL
                break
            read += length
            dropped = i64(table[code, _ATTACHES])
            if dropped and out[written - 1] != 0:
                dropped = 0
            folded = i64(table[code, _LENGTH]) - 1 - dropped
            if folded == 0:
                continue
            for offset in range(folded):
                out[u64(written + offset)] = table[u64(code), u64(_TEXT + dropped + offset)]
            written += folded
            if 0 < table[code, _FIRST_CLASS] < last_class:
                last_class = max(last_class, i64(table[code, _LAST_CLASS]))
                stop = _DISORDER
                break
            last_class = i64(table[code, _LAST_CLASS])
    return stop, read, written, documents, last_class


@kernel
def _suffix_length(raw: Bytes, at: int, before: int, byte_table: Bytes) -> int:
    """How many bytes at `at` belong to the word before them, as in `c++` and `f#`."""
    length = 1 if raw[at] == _SHARP else 2
    if not _A <= before <= _Z or at + length > len(raw):
        return 0
    if raw[at + length - 1] != raw[at]:
        return 0
    after = byte_table[raw[at + length]] if at + length < len(raw) else 0
    # `page#top`, `issue#3` and `a++b` join two tokens.
    if _A <= after <= _Z or (length == 1 and _ZERO <= after <= _NINE):
        return 0
    return length


@kernel
def _decode(raw: Bytes, at: int) -> tuple[int, int]:
    """The code point and length of the multibyte character at `at`, or -1 if it is not UTF-8."""
    lead = i64(raw[at])
    length = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if not 0xC2 <= lead <= 0xF4 or at + length > len(raw):
        return -1, 0
    code = lead & (0x7F >> length)
    for offset in range(1, length):
        byte = i64(raw[u64(at + offset)])
        if byte & 0xC0 != 0x80:
            return -1, 0
        code = code << 6 | byte & 0x3F
    overlong = length > 2 and code < 1 << (5 * length - 4)
    if overlong or code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        return -1, 0
    return code, length
