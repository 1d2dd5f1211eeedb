"""Read a file, or a range of its bytes, in batches of whole lines."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from tealeaves.corpus.batch import BATCH_BYTES, MAX_DOCUMENT_BYTES, Batch, check_document_size
from tealeaves.io import streams


def read_lines(
    path: Path, encoding: str, start: int = 0, end: int | None = None
) -> Iterator[Batch]:
    """All lines that begin from byte `start` and before byte `end`. Ranges need plain UTF-8."""
    with streams.reading(path), path.open("rb") as stored:
        stream = streams.decompressed(path, stored, encoding)
        text = None if streams.is_utf8(encoding) else streams.as_text(stream, encoding)
        if start and end:
            # The line that crosses `start` belongs to the range before.
            stored.seek(start - 1)
            _rest_of_line(stored, end - start + 1)
        done = stored.tell() if start else 0
        while (size := BATCH_BYTES if end is None else min(BATCH_BYTES, end - done)) > 0:
            if text is None:
                most, rest = stream.read(size - 1), _rest_of_line(stream, MAX_DOCUMENT_BYTES)
            else:
                most = text.read(size - 1).encode()
                rest = text.readline(MAX_DOCUMENT_BYTES + 1).encode()
            check_document_size(len(rest), path)
            if not (data := most + rest):
                return
            position = stored.tell() if stored.seekable() else done + len(data)
            data = data.removeprefix(codecs.BOM_UTF8)
            yield Batch(data, str(path), by_line=True, stored_bytes=position - done)
            done = position


def first_lines(path: Path, encoding: str) -> bytes:
    return next((batch.data for batch in read_lines(path, encoding) if batch.data.strip()), b"")


def _rest_of_line(stream: IO[bytes], enough: int) -> bytes:
    """As `readline`, but a lone CR ends a line too. Gives up when past `enough` bytes."""
    parts: list[bytes] = []
    size = 0
    while size <= enough and (ahead := cast(io.BufferedReader, stream).peek(1)):
        ends = [at + 1 for at in (ahead.find(b"\n"), ahead.find(b"\r")) if at >= 0]
        parts.append(stream.read(min(ends, default=len(ahead))))
        size += len(parts[-1])
        if ends:
            break
    return b"".join(parts)
