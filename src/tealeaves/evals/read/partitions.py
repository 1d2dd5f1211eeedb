"""One table that Spark, DuckDB or Arrow wrote as folders, such as `model=a/part-0.parquet`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from tealeaves.io import streams
from tealeaves.io.headers import find_column

_FOLDER = re.compile(r"([^=]+)=([^=]*)")
_BLANKS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
_WRITERS_NAME = re.compile(r"(part|data)([-_.]\d.*)?|\d+|[0-9a-f-]{32,}.*")


@dataclass(frozen=True)
class Partitioned:
    files: tuple[Path, ...]
    source: Path
    """What to call it."""

    def joined(self, scans: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
        """From each file's table. Where a file has a folder's column too, that is the value."""
        parts = [
            scan.with_columns(
                pl.lit(value, pl.String).alias(key)
                for key, value in _values(file).items()
                if key not in scan.collect_schema()
            )
            for file, scan in zip(self.files, scans, strict=True)
        ]
        return pl.concat(parts, how="diagonal_relaxed")


def grouped(files: Sequence[Path], roles: Collection[str]) -> list[Path | Partitioned]:
    """Folders such as `lr=0.1` are only names of runs, unless one is named after one of `roles`.

    Files that a person named, such as `base.csv`, stay apart: that may be their model or eval.
    """
    groups = defaultdict(list)
    for file in files:
        keys, source = _values(file), None
        if streams.format_of(file) in (".parquet", ".csv", ".tsv") and find_column(keys, *roles):
            source = file.parents[len(keys)]
            if not _WRITERS_NAME.fullmatch(streams.name_of(file)):
                source = source.joinpath(*(f"{key}=*" for key in keys), file.name)
        groups[source, None if source else file].append(file)
    return [
        own[0] if source is None else Partitioned(tuple(own), source)
        for (source, _), own in groups.items()
    ]


def _values(file: Path) -> dict[str, str | None]:
    """From the outermost folder in."""
    found = takewhile(bool, (_FOLDER.fullmatch(folder.name) for folder in file.parents))
    pairs = [map(unquote, one.groups()) for one in found if one]
    return {key: None if value in _BLANKS else value for key, value in reversed(pairs)}
