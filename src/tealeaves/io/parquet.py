"""Parquet files, whose footers say how large they are once unpacked."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from tealeaves.io import streams

# Only the columns in use are loaded, so a file of long answers may be far past the usual limit.
_HONEST_RATIO = 50
# Repeated text is stored once, as each prompt is for a thousand models, so it may be further still.
_HONEST_REPEATS = 20_000
# A run of equal values is stored as one, but takes at least this much a value in memory.
_VALUE_BYTES = 4

# Thrift's compact types, and Parquet's numbers for the fields that are needed.
_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 7, 8, 9, 12
_ROW_GROUPS, _COLUMNS, _ABOUT_COLUMN, _VALUES, _UNPACKED_BYTES = 4, 1, 3, 5, 6
_SIZE_STATISTICS, _TEXT_BYTES = 16, 1


def scan_parquet(path: Path, *, held: bool = True) -> pl.LazyFrame:
    """Unless the table is to be `held` whole, the limit is on each group of rows."""
    with streams.reading(path):
        table = pl.scan_parquet(streams.for_polars(path), glob=False, hive_partitioning=False)
        table.collect_schema()  # Polars words what is wrong with a footer.
        groups, stored = list(_group_sizes(path)), path.stat().st_size
    # Each group's unpacked size, and then that of its text with every repeat spelled out.
    for sizes, ratio in zip(
        zip(*groups, strict=True), (_HONEST_RATIO, _HONEST_REPEATS), strict=False
    ):
        if (sum(sizes) if held else max(sizes)) > max(streams.MAX_UNPACKED, ratio * stored):
            raise streams.too_large(path, streams.MAX_UNPACKED)
    return table


def _group_sizes(path: Path) -> Iterator[tuple[int, int]]:
    with path.open("rb") as stored:
        stored.seek(-8, 2)
        length = int.from_bytes(stored.read(4), "little")
        stored.seek(-8 - length, 2)
        footer = _Thrift(stored.read(length)).struct()
    for group in footer.get(_ROW_GROUPS, []):
        columns = [chunk[_ABOUT_COLUMN] for chunk in group[_COLUMNS]]
        if any(one[_UNPACKED_BYTES] > streams.MAX_LINE * max(one[_VALUES], 1) for one in columns):
            raise streams.too_long(path)
        yield (
            sum(max(one[_UNPACKED_BYTES], _VALUE_BYTES * one[_VALUES]) for one in columns),
            sum(one.get(_SIZE_STATISTICS, {}).get(_TEXT_BYTES, 0) for one in columns),
        )


class _Thrift:
    """The whole numbers, lists and structs of a footer, which Polars does not give out."""

    def __init__(self, data: bytes) -> None:
        self._bytes = iter(data)
        self._byte = self._bytes.__next__

    def struct(self) -> dict[int, Any]:
        fields, number = {}, 0
        while head := self._byte():
            number = number + (head >> 4) if head >> 4 else self._signed()
            if (kind := head & 15) not in (_TRUE, _FALSE):
                fields[number] = self._value(kind)
        return fields

    def _value(self, kind: int) -> Any:
        if _BYTE < kind < _DOUBLE:
            return self._signed()
        if kind == _STRUCT:
            return self.struct()
        if kind == _LIST:
            count, kind = divmod(self._byte(), 16)
            return [self._value(kind) for _ in range(self._unsigned() if count == 15 else count)]
        skipped = self._unsigned() if kind == _BINARY else 8 if kind == _DOUBLE else 1
        return bytes(islice(self._bytes, skipped))

    def _unsigned(self) -> int:
        number = shift = 0
        while (byte := self._byte()) > 127:
            number, shift = number | (byte & 127) << shift, shift + 7
        return number | byte << shift

    def _signed(self) -> int:
        number = self._unsigned()
        return (number >> 1) ^ -(number & 1)
