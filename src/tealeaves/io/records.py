"""JSON and JSON Lines: typed decoding, and tables of records."""

import codecs
import glob
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import polars as pl

from tealeaves.arrays import Bytes
from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.headers import expected_in
from tealeaves.messages import listed
from tealeaves.parallel import map_on_threads

T = TypeVar("T")

# A larger file is parsed only once, so its field names come from lines spread all over it.
READ_WHOLE_BYTES = 32 << 20
_PROBES = 4096
_PROBED_BYTES = 16 << 20
_BLOCK_BYTES = 1 << 20

_UP_TO_CONSTANT = re.compile(rb'(?:[^"NI]++|"(?:[^"\\]++|\\.)*+")*+(NaN|Infinity)')
_SURROGATE = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)
_Record = dict[str, msgspec.Raw]


def standard(data: bytes) -> bytes:
    """Mend what Python writes and strict parsers refuse: NaN, Infinity, and half an emoji."""
    data = _SURROGATE.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)
    parts, position = [], 0
    while found := _UP_TO_CONSTANT.match(data, position):
        parts.append(data[position : found.start(1)].removesuffix(b"-"))
        parts.append(b"null" if found[1] == b"NaN" else b'"Infinity"')
        position = found.end()
    return b"".join([*parts, data[position:]])


def _parse(parser: Callable[[Any], T], data: bytes | msgspec.Raw) -> T:
    try:
        return parser(data)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        return parser(standard(bytes(data)))


def _unreadable(source: object, error: Exception, where: str = "it") -> InputError:
    fault = (
        "has another layout than expected"
        if isinstance(error, msgspec.ValidationError)
        else "is not valid JSON"
    )
    return InputError(source, f"{where} {fault} ({error})", "Check that the file is whole")


def decode(data: bytes | msgspec.Raw, kind: type[T], source: object) -> T:
    """Fields that `kind` does not name are skipped without being built."""
    try:
        return _parse(lambda text: msgspec.json.decode(text, type=kind), data)
    except (msgspec.DecodeError, RecursionError) as error:
        raise _unreadable(source, error) from None
    except UnicodeError:
        raise streams.wrong_encoding(source) from None


def load(path: Path, kind: type[T], encoding: str = "utf-8") -> T:
    with streams.reading(path):
        return decode(streams.read_utf8(path, encoding), kind, path)


def load_lines(path: Path, kind: type[T]) -> Iterator[T]:
    """The records of a JSON Lines file, holding only a block of it at a time."""
    decoder, before = msgspec.json.Decoder(kind), 0
    with streams.open_bytes(path, held=True) as stream:
        while block := stream.read(_BLOCK_BYTES) + stream.readline(streams.MAX_UNPACKED):
            records = _decode_lines(block.removeprefix(codecs.BOM_UTF8), decoder, path, before)
            before += len(records)
            yield from records


def _decode_lines(
    data: bytes, decoder: msgspec.json.Decoder[T], source: object, before: int = 0
) -> list[T]:
    try:
        return _parse(decoder.decode_lines, data)
    except (msgspec.DecodeError, RecursionError) as whole:
        for number, line in enumerate(filter(bytes.strip, data.splitlines()), before + 1):
            try:
                _parse(decoder.decode, line)
            except (msgspec.DecodeError, RecursionError) as error:
                raise _unreadable(source, error, f"record {number:,}") from None
        raise _unreadable(source, whole) from None


def scan_records(
    path: Path,
    encoding: str,
    thorough: bool,
    expect: Collection[str] = (),
) -> pl.LazyFrame:
    """Every field comes as text; so does a list or an object, though not as valid JSON."""
    if not thorough and _is_read_in_place(path, encoding) and (names := _probed_names(path)):
        names += _rare_names(path, names)
        return _scan_in_place(path, dict.fromkeys(names, pl.String()))
    return scan_lines(_lines_of(path, encoding, thorough, expect), path)


def typed_scanner(
    path: Path, encoding: str
) -> Callable[[dict[str, pl.DataType]], pl.LazyFrame] | None:
    """For a large file, in which making text of each number would take a third of the time."""
    with streams.reading(path):
        if not _is_read_in_place(path, encoding):
            return None
    return partial(_scan_in_place, path)


def _scan_in_place(path: Path, schema: dict[str, pl.DataType]) -> pl.LazyFrame:
    source = streams.for_polars(path)
    return pl.scan_ndjson(glob.escape(str(path)) if source is path else source, schema=schema)


def _is_read_in_place(path: Path, encoding: str) -> bool:
    plain = streams.format_of(path) != ".json" and not streams.is_compressed(path)
    plain = plain and not streams.is_growing()
    return plain and streams.is_utf8(encoding) and path.stat().st_size > READ_WHOLE_BYTES


def _lines_of(path: Path, encoding: str, thorough: bool, expect: Collection[str]) -> bytes:
    data = streams.read_utf8(path, encoding)
    if not data.strip():
        raise streams.empty(path)
    if thorough or b"NaN" in data or b"Infinity" in data:
        data = standard(data)
    return data if _is_a_record_a_line(data) else _as_lines(data, path, expect)


def scan_lines(data: bytes, path: Path) -> pl.LazyFrame:
    if not (names := _all_names(data, path)):
        raise InputError(path, "it holds no records", "Check that it was written in full")
    return pl.scan_ndjson(data, schema=dict.fromkeys(names, pl.String))


def field_in_file(
    path: Path, encoding: str, expect: Collection[str], name: str
) -> Iterator[pl.Series]:
    """As `field_in`, for a file that `scan_records` reads."""
    if not (_is_read_in_place(path, encoding) and _probed_names(path)):
        yield from field_in(_lines_of(path, encoding, False, expect), path, name)
        return
    with path.open("rb") as stored:
        while block := stored.read(_BLOCK_BYTES) + stored.readline():
            yield from field_in(block, path, name)


def field_in(lines: bytes, path: Path, name: str) -> Iterator[pl.Series]:
    """One field of each record as JSON, a block of records at a time."""
    decoder, stream = msgspec.json.Decoder(_Record), io.BytesIO(lines)
    while block := stream.read(_BLOCK_BYTES) + stream.readline():
        values = [bytes(one.get(name, b"null")) for one in _decode_lines(block, decoder, path)]
        yield pl.Series(name, values, pl.Binary).cast(pl.String)


def load_document(path: Path, encoding: str, is_nested: Callable[[Any], bool]) -> Any:
    """None for JSON Lines, and for a list unless its first item `is_nested`."""
    streams.check_content(path)
    with streams.reading(path):
        data = streams.read_utf8(path, encoding)
    if not data.strip() or _is_a_record_a_line(data):
        return None
    if re.match(rb"\s*\[", data):
        items = decode(data, list[msgspec.Raw], path)
        if not (items and is_nested(decode(items[0], object, path))):
            return None
    content = decode(data, object, path)
    if _may_have_lost_keys(data, msgspec.json.encode(content)):
        _refuse_repeats(data, path, "an object")
    return content


def _may_have_lost_keys(written: bytes, parsed_and_written: bytes) -> bool:
    before, after = (np.frombuffer(data, np.uint8) for data in (written, parsed_and_written))
    return bool(np.count_nonzero(before == ord(":")) != np.count_nonzero(after == ord(":")))


def _refuse_repeats(data: bytes, path: Path, where: str) -> None:
    def checked(pairs: list[tuple[str, object]]) -> dict[str, object]:
        fields: dict[str, object] = {}
        for key, value in pairs:
            if (first := fields.setdefault(key, value)) is not value and first != value:
                named = f"the key {key!r}" if re.fullmatch(r"\S{1,18}", key) else "a key"
                cause = f"{where} has {named} twice, with different values"
                raise InputError(path, cause, "Keep one, or save a list with a record for each")
        return fields

    json.loads(data, object_pairs_hook=checked)


def as_lines(records: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)


def as_json(value: object) -> str:
    """Python's own objects, NumPy's too."""
    return msgspec.json.encode(value, enc_hook=_plain).decode()


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _probed_names(path: Path) -> list[str]:
    """Empty if these lines show that Polars cannot take the file as it is."""
    size, decoder = path.stat().st_size, msgspec.json.Decoder(_Record)
    with path.open("rb") as stored:
        lines = stored.readlines(1 << 16)
        probes = min(_PROBES, _PROBED_BYTES * len(lines) // sum(map(len, lines)) + 1)
        for position in range(0, size, size // probes + 1):
            stored.seek(position)
            stored.readline()
            lines.append(stored.readline())
        stored.seek(max(size - (1 << 16), 0))
        lines += stored.readlines()[1:]
    try:
        return list(dict.fromkeys(chain.from_iterable(decoder.decode_lines(b"".join(lines)))))
    except (msgspec.DecodeError, RecursionError):
        return []


def _rare_names(path: Path, known: list[str]) -> list[str]:
    """Fields between the probes. A block with the usual number of keys a line is not parsed."""

    def names_from(start: int) -> list[str]:
        with path.open("rb") as stored:
            stored.seek(start)
            block = stored.read(_BLOCK_BYTES)
            block += stored.readline()
        # Up to its first line break, a later block repeats the end of the one before.
        lines = block.find(b"\n") + 1 if start else 0
        if (start and not lines) or _has_only(len(known), np.frombuffer(block, np.uint8)[lines:]):
            return []
        try:
            return _all_names(block[lines:], path, known)
        except InputError:  # Again, now that it is worth counting to the record at fault.
            return _all_names(block[lines:], path, known, _records_before(path, start + lines))

    starts = range(0, path.stat().st_size, _BLOCK_BYTES)
    names = dict.fromkeys(chain.from_iterable(map_on_threads(names_from, starts)))
    return [name for name in names if name not in known]


def _records_before(path: Path, end: int) -> int:
    with path.open("rb") as stored:
        lines = takewhile(lambda _: stored.tell() <= end, stored)
        return sum(not line.isspace() for line in lines)


def _has_only(fields: int, text: Bytes) -> bool:
    """Whether there are just so many keys a line, found at the speed of memory."""
    keys = np.count_nonzero((text[:-1] == ord('"')) & (text[1:] == ord(":")))
    return bool(keys == fields * np.count_nonzero(text == ord("\n")))


def _all_names(data: bytes, path: Path, known: Iterable[str] = (), before: int = 0) -> list[str]:
    """Also refuses a record with a key twice, of which Polars would silently take one."""
    names = dict.fromkeys(known)
    any_fields, known_fields = msgspec.json.Decoder(_Record), _only(tuple(names))
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + (_BLOCK_BYTES if names else 0)) + 1 or len(data)
        block = data[start:end]
        try:  # Checking that no field is new is several times quicker than listing them all.
            records = known_fields.decode_lines(block)
        except (msgspec.DecodeError, RecursionError):
            records = _decode_lines(block, any_fields, path, before)
            names |= dict.fromkeys(chain.from_iterable(records))
            known_fields = _only(tuple(names))
        if _may_have_lost_keys(block, as_lines(records)):
            for number, line in enumerate(filter(bytes.strip, block.splitlines()), before + 1):
                _refuse_repeats(line, path, f"record {number:,}")
        start, before = end, before + len(records)
    return list(names)


@lru_cache(8)
def _only(names: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    # A struct cannot have these characters in a field's name.
    usable = [name for name in names if not re.search(r'["\\\x00-\x1f]', name)]
    rename = {f"field{number}": name for number, name in enumerate(usable)}
    fields = [(field, msgspec.Raw, msgspec.UNSET) for field in rename]
    return msgspec.json.Decoder(
        msgspec.defstruct("Known", fields, rename=rename, forbid_unknown_fields=True, gc=False)
    )


def _is_a_record_a_line(data: bytes) -> bool:
    return re.match(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\S", data) is not None


def _as_lines(data: bytes, path: Path, expect: Collection[str]) -> bytes:
    """From a list of records, perhaps under a key; an object of columns; or a lone record."""
    if re.match(rb"\s*\[", data):
        records = decode(data, list[msgspec.Raw], path)
        # A line break in JSON is never inside a string, and NUL never occurs.
        return b"\0".join(records).translate(bytes.maketrans(b"\n\r\0", b"  \n"))
    fields = decode(data, _Record, path)
    values = {name: bytes(value) for name, value in fields.items()}
    lists = {name: value for name, value in values.items() if re.match(rb"\[\s*\{", value)}
    if lists and streams.format_of(path) == ".json":
        return _as_lines(_one_list(lists, path, expect), path, expect)
    columns = {name: decode(value, object, path) for name, value in values.items()}
    rows: dict[object, dict[str, object]] = {}
    for name, column in columns.items():
        if streams.format_of(path) != ".json" or not isinstance(column, list | dict):
            return msgspec.json.encode(columns)
        for position, value in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(position, {})[name] = value
    return as_lines(rows.values())


def _one_list(lists: dict[str, bytes], path: Path, expect: Collection[str]) -> bytes:
    """The only list of records, or the only one with fields that the caller expects."""

    def is_expected(records: bytes) -> bool:
        first = decode(decode(records, list[msgspec.Raw], path)[0], _Record, path)
        return expected_in(list(first), expect) > 0

    names = list(lists)
    if len(names) > 1:
        names = [name for name in names if is_expected(lists[name])] or names
    if len(names) > 1:
        cause = f"it has several lists of records: {listed(names)}"
        raise InputError(path, cause, "Save the one that is meant as a file of its own")
    return lists[names[0]]
