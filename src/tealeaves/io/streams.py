"""Open a file that may be compressed, and word what goes wrong while reading it."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from tealeaves.errors import InputError
from tealeaves.messages import option

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# The most that is ever unpacked into memory at once.
MAX_UNPACKED = 4 << 30

JSON_LINES = (".jsonl", ".ndjson")
_LINES = (".csv", ".tsv", *JSON_LINES)
TABLE_FORMATS = (".csv", ".tsv", ".parquet", *JSON_LINES, ".json", ".xlsx")
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".zst": zstd.open, ".zstd": zstd.open}
_CUT: ContextVar[dict[Path, None] | None] = ContextVar("cut", default=None)


@contextmanager
def growing() -> Iterator[Collection[Path]]:
    """Read files of lines only up to their last whole one. Gives those that had more."""
    cut: dict[Path, None] = {}
    token = _CUT.set(cut)
    try:
        yield cut
    finally:
        _CUT.reset(token)


def is_growing() -> bool:
    return _CUT.get() is not None


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _DECOMPRESSORS


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if is_compressed(path) else path


def format_of(path: Path) -> str:
    """The suffix under any compression: `.jsonl` for `part-0.JSONL.zst`."""
    return _uncompressed(path).suffix.lower()


def name_of(path: Path) -> str:
    """The file's name without its format and compression."""
    return _uncompressed(path).stem


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def wrong_encoding(source: object, encoding: str = "UTF-8") -> InputError:
    return InputError(
        source,
        f"the text is not valid {encoding}",
        f"Save it as UTF-8, or name its encoding, as in {option('encoding', 'cp1252')} "
        f"or {option('encoding', 'utf-16')}",
    )


def empty(source: object) -> InputError:
    return InputError(source, "the file is empty", "Check that it was written in full")


def too_large(source: object, most: int) -> InputError:
    cause = f"it unpacks to more than the limit of {most / 2**30:.3g} GB"
    return InputError(source, cause, "Split it, or export only the columns that are needed")


def check_content(path: Path) -> None:
    """Refuse a file that is missing, empty, or only stands for one kept elsewhere."""
    with reading(path), path.open("rb") as stored:
        start = stored.read(64)
    if not start:
        raise empty(path)
    if start.startswith(b"version https://git-lfs"):
        raise InputError(path, "this is a Git LFS pointer, not the file", "Run `git lfs pull`")


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn any failure to read `path` into an InputError."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(path, "no such file or folder", "Check the path") from None
    except IsADirectoryError:
        raise InputError(path, "this is a folder", "Name the files in it") from None
    except PermissionError:
        raise InputError(path, "permission denied", "Make it readable") from None
    except UnicodeError as error:
        raise wrong_encoding(path, getattr(error, "encoding", "text").upper()) from error
    except (OSError, EOFError, zlib.error, zstd.ZstdError, pl.exceptions.PolarsError) as error:
        detail = str(error).partition("\n")[0].rstrip(".")[:200]
        if "utf-8" in detail.lower().replace("utf8", "utf-8"):
            raise wrong_encoding(path) from error
        if isinstance(error, pl.exceptions.PolarsError):  # It may go on to quote private text.
            detail = re.split(r"""[`"'{]""", detail)[0].rstrip(" :")
        raise InputError(
            path,
            f"cannot be read ({detail})",
            "Check that the file is whole and in the format that its name says",
        ) from error


def decompressed(path: Path, stored: IO[bytes], encoding: str = "utf-8") -> IO[bytes]:
    """The content of the open text file `stored`, whose own position still measures progress."""
    stream: Any = (
        _DECOMPRESSORS[path.suffix.lower()](stored, "rb") if is_compressed(path) else stored
    )
    # UTF-16 can be valid UTF-8, and is nearly always valid cp1252, so no decoder would refuse it.
    start = stream.peek(4)[: 4 if is_utf8(encoding) else 4096]
    if b"\0" in start and b"\0" not in "\n".encode(encoding):
        raise InputError(
            path,
            f"the text has NUL bytes, so it is not valid {encoding.upper()}",
            f"Save it as UTF-8, or add {option('encoding', 'utf-16')} (utf-16-le if it has no "
            "byte-order mark)",
        )
    return cast(IO[bytes], stream)


def as_text(stream: IO[bytes], encoding: str, newline: str | None = None) -> IO[str]:
    return io.TextIOWrapper(stream, "utf-8-sig" if is_utf8(encoding) else encoding, newline=newline)


@contextmanager
def open_bytes(path: Path, encoding: str = "utf-8") -> Iterator[IO[bytes]]:
    with reading(path), path.open("rb") as stored:
        stream, cut = decompressed(path, stored, encoding), _CUT.get()
        if cut is not None and stream is stored and format_of(path) in _LINES and is_utf8(encoding):
            data = stream.read()
            end = _whole_lines(data, quoted=format_of(path) not in JSON_LINES)
            if data[end:].strip():
                cut[path] = None
            stream = io.BufferedReader(io.BytesIO(data[:end]))
        yield stream


def _whole_lines(data: bytes, *, quoted: bool) -> int:
    """Where they end. Within quotes, a line end is part of a value."""
    end = last = data.rfind(b"\n") + 1
    if quoted and data.count(b'"', 0, end) % 2:
        opening = max(data.rfind(start, 0, end) for start in (b',"', b'\t"', b';"', b'\n"'))
        end = data.rfind(b"\n", 0, opening + 1) + 1
        # Otherwise the odd quote is a stray one, as in 5", and no value is open.
        if (
            not end
            or data.count(b'"', 0, end) % 2
            or data[opening + 2 :].replace(b'""', b"").count(b'"')
        ):
            end = last
    return end or len(data)


@contextmanager
def open_text(path: Path, encoding: str = "utf-8", newline: str | None = None) -> Iterator[IO[str]]:
    with open_bytes(path, encoding) as stream:
        yield as_text(stream, encoding, newline)


def read_utf8(path: Path, encoding: str = "utf-8") -> bytes:
    """The whole file as UTF-8, unpacked and without a byte-order mark."""
    with open_bytes(path, encoding) as stream:
        data = _unpacked(stream, path) if is_compressed(path) else stream.read()
        if not is_utf8(encoding):
            data = data.decode(encoding).encode()
    return data.removeprefix(codecs.BOM_UTF8)


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """The whole file, with any byte-order mark dropped and line ends as `\\n`."""
    with reading(path):
        return as_text(io.BytesIO(read_utf8(path, encoding)), "utf-8").read()


def _unpacked(stream: IO[bytes], path: Path) -> bytes:
    held = io.BytesIO()
    while held.write(stream.read(1 << 22)):
        if held.tell() > MAX_UNPACKED:
            raise too_large(path, MAX_UNPACKED)
    return held.getvalue()
