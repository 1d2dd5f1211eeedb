"""Open a file that may be compressed, and word what goes wrong while reading it."""

import codecs
import gzip
import io
import re
import shutil
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from tealeaves.errors import InputError, is_shortage
from tealeaves.messages import option

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# The most that is ever unpacked into memory at once.
MAX_UNPACKED = 4 << 30
# The longest line of a compressed file that is otherwise read a part at a time.
MAX_LINE = 1 << 29
# Past so many bytes, a file is measured before more is held; sooner if it is packed very tightly.
_UNMEASURED, _UNMEASURED_IF_TIGHT, _TIGHT = 256 << 20, 16 << 20, 100
_BLOCK_BYTES = 1 << 18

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
    suffix = path.suffix.lower()
    return _uncompressed(path).suffix.lower() if suffix in _DECOMPRESSORS else suffix


def name_of(path: Path) -> str:
    """The file's name without its format and compression."""
    return shown(_uncompressed(path).stem)


def shown(path: str | Path) -> str:
    """As text that can be stored and printed. A byte that is not UTF-8 becomes such as `\\xe9`."""
    return re.sub("[\udc80-\udcff]", lambda found: f"\\x{ord(found[0]) & 255:x}", str(path))


def for_polars(path: Path) -> Path | IO[bytes]:
    """Polars takes no path that is not UTF-8, but keeps its own handle on a file that is open."""
    return path if shown(path) == str(path) else path.open("rb")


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


def too_long(source: object) -> InputError:
    cause = f"a line or value unpacks to more than the limit of {MAX_LINE >> 20} MB"
    return InputError(source, cause, "Split it into shorter ones")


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
        if is_shortage(error):
            raise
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


class _Unpacking(io.RawIOBase):
    """Refuses a compressed file before what is held of it, a line or the whole, grows large."""

    def __init__(self, path: Path, stored: IO[bytes], held: bool) -> None:
        self._path, self._stored, self._held = path, stored, held
        self._stream = _DECOMPRESSORS[path.suffix.lower()](stored, "rb")
        self._given = self._line = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), _BLOCK_BYTES))
        self._given += len(data)
        if self._held:
            self._check_whole()
        else:
            self._line = 0 if b"\n" in data or b"\r" in data else self._line + len(data)
            if self._line > MAX_LINE - _BLOCK_BYTES:
                raise too_long(self._path)
        buffer[: len(data)] = data
        return len(data)

    def _check_whole(self) -> None:
        if self._given > MAX_UNPACKED:
            raise too_large(self._path, MAX_UNPACKED)
        if self._given > _UNMEASURED_IF_TIGHT and self._given > self._unmeasured():
            check_unpacked(self._path)

    def _unmeasured(self) -> int:
        packed = self._stored.tell() if self._stored.seekable() else 0
        return min(_UNMEASURED, _TIGHT * packed)


def check_unpacked(path: Path) -> None:
    """Refuse a compressed file that is too large to hold."""
    with reading(path):
        if is_compressed(path) and path.is_file():
            status = path.stat()
            _measure(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(64)
def _measure(path: Path, _version: object) -> None:
    """Unpack without holding anything. No format states its size reliably."""
    with _DECOMPRESSORS[path.suffix.lower()](path, "rb") as stream:
        size = 0
        while block := stream.read1(_BLOCK_BYTES):
            if (size := size + len(block)) > MAX_UNPACKED:
                raise too_large(path, MAX_UNPACKED)


def decompressed(
    path: Path, stored: IO[bytes], encoding: str = "utf-8", *, held: bool = False
) -> IO[bytes]:
    """The content of the open text file `stored`, whose own position still measures progress.

    If all of it is to be `held`, its unpacked size is limited, and otherwise that of each line.
    """
    stream: Any = stored
    if is_compressed(path):
        stream = io.BufferedReader(_Unpacking(path, stored, held), _BLOCK_BYTES)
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
def open_bytes(path: Path, encoding: str = "utf-8", *, held: bool = False) -> Iterator[IO[bytes]]:
    with reading(path), path.open("rb") as stored:
        stream, cut = decompressed(path, stored, encoding, held=held), _CUT.get()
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
def open_text(
    path: Path, encoding: str = "utf-8", newline: str | None = None, *, held: bool = False
) -> Iterator[IO[str]]:
    with open_bytes(path, encoding, held=held) as stream:
        yield as_text(stream, encoding, newline)


def read_utf8(path: Path, encoding: str = "utf-8") -> bytes:
    """The whole file as UTF-8, unpacked and without a byte-order mark."""
    with open_bytes(path, encoding, held=True) as stream:
        data = _all_of(stream) if is_compressed(path) else stream.read()
        if not is_utf8(encoding):
            data = data.decode(encoding).encode()
    return data.removeprefix(codecs.BOM_UTF8)


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """The whole file, with any byte-order mark dropped and line ends as `\\n`."""
    with reading(path):
        return as_text(io.BytesIO(read_utf8(path, encoding)), "utf-8").read()


def _all_of(stream: IO[bytes]) -> bytes:
    """Unlike `read`, this never holds two copies."""
    shutil.copyfileobj(stream, held := io.BytesIO(), _BLOCK_BYTES)
    return held.getvalue()
