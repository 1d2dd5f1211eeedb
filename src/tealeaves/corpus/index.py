"""A corpus that was tokenised once and stored as word numbers.

An index is a folder. `index.json` describes it; `words` holds the vocabulary, each word ended by
a zero byte; `tokens` holds little-endian 32-bit word numbers; `documents` holds two 64-bit
integers for each document, its length and its hash; and `segments` holds four for each run of
documents, as in `SEGMENT`.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from tealeaves.corpus.batch import Piece, TokenBatch
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.tokens import Documents, NumberedTokens, Tokens
from tealeaves.errors import InputError

FORMAT = 1
KIND = "tealeaves index"
MANIFEST = "index.json"
PARTS = ("words", "tokens", "documents", "segments")
TOKEN = np.dtype("<i4")
DOCUMENT = np.dtype([("length", "<i8"), ("hash", "<u8")])
SEGMENT = np.dtype(
    [("tokens", "<i8"), ("documents", "<i8"), ("token_sum", "<u8"), ("document_sum", "<u8")]
)

_SEGMENTS_PER_PIECE = 16


def checksum(values: np.ndarray) -> int:
    """A plain sum, which runs at the speed of memory and so can be checked on every pass."""
    raw = values.view(np.uint8)
    whole = len(raw) // 8 * 8
    return (int(raw[:whole].view("<u8").sum()) + int.from_bytes(raw[whole:], "little")) % 2**64


def is_index(path: Path) -> bool:
    """True of a damaged index too, so that its files are never taken for documents."""
    with suppress(OSError), (path / MANIFEST).open("rb") as manifest:
        if KIND.encode() in manifest.read(100):
            return True
    return sum((path / part).is_file() for part in PARTS) >= len(PARTS) - 1


@dataclass(frozen=True)
class Index:
    folder: Path
    tokenizer: str
    stop_words: tuple[str, ...]
    words_crc: int
    segments: np.ndarray
    language: str | None
    snapshot: str | None
    """The public data that it was made from."""

    @classmethod
    def open(cls, folder: Path) -> "Index":
        with _reading(folder):
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if (version := manifest["format"]) > FORMAT:
                cause = f"this index has format {version}, and this version reads up to {FORMAT}"
                raise InputError(folder, cause, "Upgrade tealeaves, or build the index again")
            _check(manifest.pop("crc") == manifest_crc(manifest), folder, MANIFEST)
            segments = np.fromfile(folder / "segments", SEGMENT)
            _check(zlib.crc32(segments.data) == manifest["segments_crc"], folder, "segments")
            for part, kind in (("tokens", TOKEN), ("documents", DOCUMENT)):
                size = int(segments[part].sum()) * kind.itemsize
                _check((folder / part).stat().st_size == size, folder, part)
            names = str(manifest["tokenizer"]), tuple(manifest["stop_words"])
            about = manifest.get("language"), manifest.get("snapshot")
            return cls(folder.absolute(), *names, int(manifest["words_crc"]), segments, *about)

    @property
    def stored_bytes(self) -> int:
        return int(self.segments["tokens"].sum()) * TOKEN.itemsize

    def pieces(self, _workers: int) -> Iterator[Piece]:
        token = document = 0
        for start in range(0, len(self.segments), _SEGMENTS_PER_PIECE):
            segments = self.segments[start : start + _SEGMENTS_PER_PIECE]
            tokens = int(segments["tokens"].sum())
            read = partial(_read, self.folder, self.words_crc, segments, token, document)
            yield Piece(read, tokens * TOKEN.itemsize)
            token, document = token + tokens, document + int(segments["documents"].sum())


def manifest_crc(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise _damaged(folder, f"{Path(error.filename or '').name} cannot be read") from error
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{MANIFEST} is not as it was written") from error


def _check(intact: bool, folder: Path, part: str) -> None:
    if not intact:
        raise _damaged(folder, f"{part} is not as it was written")


def _damaged(folder: Path, detail: str) -> InputError:
    return InputError(folder, f"this index is damaged ({detail})", "Build it again")


def _read(
    folder: Path, words_crc: int, segments: np.ndarray, token: int, document: int
) -> Iterator[TokenBatch]:
    # Only this piece is mapped, so that memory does not grow with the index.
    def mapped(part: str, kind: np.dtype[Any], first: int) -> Iterator[np.ndarray]:
        counts = segments[part]
        rows = np.memmap(folder / part, kind, "r", first * kind.itemsize, int(counts.sum()))
        sums = segments[f"{part[:-1]}_sum"].tolist()
        for run, expected in zip(np.split(np.asarray(rows), counts.cumsum()), sums, strict=False):
            _check(checksum(run) == expected, folder, part)
            yield run

    with _reading(folder):
        vocabulary = _vocabulary(folder, words_crc, (folder / "words").stat().st_mtime_ns)
        runs = mapped("tokens", TOKEN, token), mapped("documents", DOCUMENT, document)
        for numbers, rows in zip(*runs, strict=True):
            documents = Documents(rows["length"].cumsum(), rows["hash"].copy())
            # Kernels do not check bounds.
            in_range = numbers.view("<u4").max() < len(vocabulary) and rows["length"].min() > 0
            if not in_range or documents.ends[-1] != len(numbers):
                raise _damaged(folder, "its parts do not agree")
            yield TokenBatch(NumberedTokens(vocabulary, numbers, documents), numbers.nbytes)


@lru_cache(maxsize=1)
def _vocabulary(folder: Path, crc: int, _modified: int) -> Tokens:
    words = (folder / "words").read_bytes()
    _check(zlib.crc32(words) == crc, folder, "words")
    return Tokens.of_words(words)


def write(
    folder: Path, batches: Iterable[Tokens], tokenizer: Tokenizer, about: Mapping[str, str | None]
) -> dict[str, int]:
    """Make the folder an index, and give its numbers of documents, tokens and words."""
    folder.mkdir()
    sizes, sums = _write_parts(folder, batches)
    recorded = {"tokenizer": tokenizer.name, "stop_words": list(tokenizer.stop_words)}
    recorded |= {name: value for name, value in about.items() if value}
    manifest = {"kind": KIND, "format": FORMAT, **recorded, **sizes, **sums}
    manifest["crc"] = manifest_crc(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
    return sizes


def _write_parts(folder: Path, batches: Iterable[Tokens]) -> tuple[dict[str, int], dict[str, int]]:
    lexicon = Lexicon()
    segments = []
    with (folder / "tokens").open("wb") as tokens, (folder / "documents").open("wb") as documents:
        for batch in filter(len, batches):
            numbers = lexicon.add(batch).astype(TOKEN, copy=False)
            real = batch.documents.lengths > 0
            rows = np.empty(real.sum(), DOCUMENT)
            rows["length"] = batch.documents.lengths[real]
            rows["hash"] = batch.documents.hashes[real]
            tokens.write(numbers.data)
            documents.write(rows.data)
            segments.append((len(numbers), len(rows), *map(checksum, (numbers, rows))))
    listed, words = np.array(segments, SEGMENT), lexicon.written()
    (folder / "segments").write_bytes(listed.data)
    (folder / "words").write_bytes(words)
    sizes = {part: int(listed[part].sum()) for part in ("documents", "tokens")}
    sums = {"words_crc": zlib.crc32(words), "segments_crc": zlib.crc32(listed.data)}
    return sizes | {"words": len(lexicon)}, sums
