"""Paths as users give them, and short names for them."""

import os
from collections.abc import Collection, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeGuard

from tealeaves.errors import InputError
from tealeaves.io import streams

PathLike = str | os.PathLike[str]


def is_path(given: object) -> TypeGuard[PathLike]:
    return isinstance(given, str | os.PathLike)


def as_path(given: PathLike) -> Path:
    """Every path from a user comes through here, so that `~` works everywhere."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises on `~draft.csv`.)


def named_path(argument: str) -> tuple[str | None, Path]:
    """`PATH` or `NAME=PATH`. A path that exists is always a path, even with `=` in it."""
    name, equals, path = argument.partition("=")
    if argument and (not equals or os.path.lexists(as_path(argument))):
        return None, as_path(argument)
    if not (name and path):
        raise InputError(repr(argument), "a name or a path is missing", "Write PATH or NAME=PATH")
    # A mistyped path with `=` in it is better reported whole.
    if not os.path.lexists(as_path(path)) and "/" in name:
        return None, as_path(argument)
    return streams.shown(name.strip()), as_path(path)


def by_short_name(sources: Any, default: str) -> dict[str, Any]:
    """One source, a list of them, or a mapping from their names, as such a mapping."""
    if isinstance(sources, Mapping):
        return {str(name): source for name, source in sources.items()}
    sources = list(sources) if isinstance(sources, list | tuple) else [sources]
    names = short_names([as_path(one) for one in sources if is_path(one)])

    def name_of(source: Any, number: int) -> str:
        if is_path(source):
            return names[as_path(source)]
        return f"{default}-{number}" if len(sources) > 1 else default

    return {name_of(source, number): source for number, source in enumerate(sources, 1)}


def short_names(paths: Collection[Path]) -> dict[Path, str]:
    """The least of each path that tells it from the others."""
    whole = {path: Path(os.path.abspath(path)).parts for path in paths}  # noqa: PTH100
    shared = _in_common(*whole.values())
    # The last component is the name that people chose; failing that, where the paths fork.
    for strip in (True, False):
        bare = {path: (*parts[:-1], _bare(parts[-1], strip)) for path, parts in whole.items()}
        names = {path: parts[-1] for path, parts in bare.items()}
        if len(set(names.values())) < len(set(whole.values())):
            names = {path: _fork(parts, bare.values(), shared) for path, parts in bare.items()}
        if len(set(names.values())) == len(set(whole.values())):
            return {path: streams.shown(name) for path, name in names.items()}
    return {path: streams.shown(path) for path in paths}


def _in_common(*paths: tuple[str, ...]) -> int:
    levels = zip(*paths, strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _bare(name: str, strip: bool) -> str:
    known = streams.format_of(Path(name)) in (*streams.TABLE_FORMATS, ".eval")
    return streams.name_of(Path(name)) if strip and known else name


def _fork(parts: tuple[str, ...], everyone: Collection[tuple[str, ...]], shared: int) -> str:
    others = [other for other in everyone if other != parts]
    end = max((_in_common(parts, other) for other in others), default=shared)
    return "/".join(parts[min(shared, len(parts) - 1) : end + 1])
