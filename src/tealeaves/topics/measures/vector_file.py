"""Pick the vectors of some words out of a word2vec or GloVe file, which may be gigabytes."""

import codecs
import re
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from tealeaves.arrays import Floats
from tealeaves.errors import InputError
from tealeaves.io import streams

_CHUNK = 1 << 22


def read_vectors(path: Path, words: Sequence[str]) -> Floats:
    """A word is looked up as spelled, then in lower case; failing that, a phrase is the sum of
    its parts. An unknown word gets zeros."""
    parts = {word: re.split(r"[\s_-]+", word) for word in words}
    wanted = {form for word in words for text in (word, *parts[word]) for form in _forms(text)}
    found: dict[bytes, Floats] = {}
    with streams.open_bytes(path) as stream:
        try:
            first = stream.readline(_CHUNK).removeprefix(codecs.BOM_UTF8)
            fields = first.split()
            has_header = len(fields) == 2 and fields[0].isdigit()
            size = int(fields[1]) if has_header else len(np.array(fields[1:], float))
            if size < 1:
                raise ValueError(size)
            if streams.format_of(path) == ".bin":
                entries = _binary(stream, size, wanted)
            else:
                entries = _text(chain([] if has_header else [first], stream), size, wanted)
            for spelled, vector in entries:
                found.setdefault(spelled, np.asarray_chkfinite(vector))
        except ValueError:
            raise InputError(
                path,
                "this is not a whole word2vec or GloVe file",
                "Give a word and its numbers on each line, or word2vec's binary format as .bin",
            ) from None

    def look_up(text: str) -> Floats | None:
        return next((found[form] for form in _forms(text) if form in found), None)

    vectors = np.zeros((len(words), size))
    for row, word in zip(vectors, words, strict=True):
        whole = look_up(word)
        pieces = [whole] if whole is not None else list(map(look_up, parts[word]))
        if all(piece is not None for piece in pieces):
            row[:] = np.array(pieces).sum(0)
    return vectors


def _forms(text: str) -> list[bytes]:
    joined = "_".join(text.split())
    return [joined.encode(), joined.lower().encode()]


def _text(
    lines: Iterator[bytes], size: int, wanted: Container[bytes]
) -> Iterator[tuple[bytes, Floats]]:
    for line in lines:
        head = line[:256].split(None, 1)
        if head and head[0] in wanted:
            fields = line.split()[1:]
            # A longer line is a word with a space in it, as some of GloVe's are.
            if len(fields) <= size:
                yield head[0], np.array(fields, float).reshape(size)


def _binary(
    stream: IO[bytes], size: int, wanted: Container[bytes]
) -> Iterator[tuple[bytes, Floats]]:
    held = b""
    while chunk := stream.read(_CHUNK):
        held, start = held + chunk, 0
        while 0 <= (space := held.find(b" ", start)) < len(held) - 4 * size:
            if (word := held[start:space].lstrip(b"\n")) in wanted:
                yield word, np.frombuffer(held, "<f4", size, space + 1).copy()
            start = space + 1 + 4 * size
        held = held[start:]
    if held.strip():
        raise ValueError("cut short")
