"""Take apart what the user gave into single sources, each with the name given to it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.paths import named_path
from tealeaves.topics.read import fitted, saved
from tealeaves.topics.read.terms import split_terms
from tealeaves.topics.read.values import is_topic, plain

_FILE_FORMATS = (".txt", ".log", ".keys", saved.SUFFIX, *streams.TABLE_FORMATS)


@dataclass(frozen=True)
class Source:
    content: Any
    given_name: str | None
    given_run: str | None = None

    @property
    def identity(self) -> object:
        if not isinstance(self.content, Path):
            return self.given_name, id(
                self.content[0] if fitted.is_pair(self.content) else self.content
            )
        with streams.reading(self.content):
            status = self.content.stat()
        return self.given_name, status.st_dev, status.st_ino or self.content.resolve()


def single_sources(given: Any, name: str | None = None) -> Iterator[Source]:
    if isinstance(given, str | os.PathLike):
        yield from _files(given, name)
    elif _is_whole(given) or _is_whole(given := plain(given)):
        yield Source(given, name)
    elif isinstance(given, Mapping) and _names_models(given):
        for key, value in given.items():
            inner = single_sources(value, name or str(key))
            yield from (replace(source, given_run=str(key)) for source in inner) if name else inner
    elif isinstance(given, list | tuple) and _lists_sources(given):
        for item in given:
            yield from single_sources(item, name)
    else:
        yield Source(given, name)


def _is_whole(value: Any) -> bool:
    kinds = (fitted.is_model, fitted.is_matrix, fitted.is_pair)
    whole = isinstance(value, saved.SavedModel) or hasattr(value, "columns")
    return whole or any(is_kind(value) for is_kind in kinds)


def _names_models(given: Mapping[Any, Any]) -> bool:
    """Otherwise its keys name topics, or the columns of a table."""
    values = list(given.values())
    if any(map(_is_source, values)):
        return True
    # A lone word here is likelier a path with a slip in it than a topic.
    if all(isinstance(value, str) and len(split_terms(value)) == 1 for value in values):
        return bool(values)
    nested = all(isinstance(v, Iterable) and not isinstance(v, str) for v in values)
    return nested and not any(map(is_topic, values))


def _lists_sources(given: Sequence[Any]) -> bool:
    return bool(given) and (_is_source(given[0]) or not any(map(_is_written_topic, given)))


def _is_source(value: Any) -> bool:
    """Whether this is, or lists, something other than words."""
    if isinstance(value, str):
        return _looks_like_a_path(value)
    if isinstance(value, os.PathLike | Iterator) or _is_whole(value):
        return True
    return isinstance(value, list | tuple) and bool(value) and all(map(_is_source, value))


def _is_written_topic(value: Any) -> bool:
    if isinstance(value, str):
        return not _looks_like_a_path(value) and len(split_terms(value)) > 2
    return is_topic(value) and not _is_source(value)


def _looks_like_a_path(text: str) -> bool:
    # Path.is_file raises on a name that is too long.
    if os.path.isfile(text) or streams.format_of(Path(text)) in _FILE_FORMATS:  # noqa: PTH113
        return True
    return os.sep in text and (os.path.isdir(text) or len(split_terms(text)) < 3)  # noqa: PTH112


def _files(given: str | os.PathLike[str], name: str | None) -> Iterator[Source]:
    if isinstance(given, str) and name is None:
        name, given = named_path(given)
    path = Path(given)
    with streams.reading(path):
        # What `fit` wrote is one source, so that a name given to it keeps its settings apart.
        if not path.is_dir() or saved.saved_in(path):
            yield Source(path, name)
            return
        files = sorted(file for file in path.iterdir() if _is_topics_file(file))
    if not files:
        raise InputError(path, "there are no topic files in this folder", "Name the files")
    yield from (Source(file, name) for file in files)


def _is_topics_file(path: Path) -> bool:
    about = path.name.lower().startswith((".", "~$", "readme"))
    return path.is_file() and streams.format_of(path) in _FILE_FORMATS and not about
