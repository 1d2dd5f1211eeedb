"""Take apart what the user gave into single sources, and name their models and runs apart."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.paths import PathLike, as_path, is_path, named_path
from tealeaves.topics.read import fitted, saved
from tealeaves.topics.read.entries import Entry
from tealeaves.topics.read.terms import split_terms
from tealeaves.topics.read.values import is_topic, plain, topics_within

_FILE_FORMATS = (".txt", ".log", ".keys", saved.SUFFIX, *streams.TABLE_FORMATS)

# From each model and run as a source has them, to their names in the result.
_Names = dict[tuple[str | None, str | None], tuple[str, str | None]]


@dataclass(frozen=True)
class Source:
    content: Any
    given_name: str | None
    given_run: str | None = None

    def __str__(self) -> str:
        return str(self.content) if isinstance(self.content, Path) else self.given_name or "topics"

    @property
    def model(self) -> Any:
        """The content without its vocabulary."""
        return self.content[0] if fitted.is_pair(self.content) else self.content

    @property
    def identity(self) -> object:
        if not isinstance(self.content, Path):
            return self.given_name, id(self.model)
        with streams.reading(self.content):
            status = self.content.stat()
        return self.given_name, status.st_dev, status.st_ino or self.content.resolve()


def single_sources(given: Any, name: str | None = None) -> Iterator[Source]:
    if is_path(given):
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
    whole = whole or topics_within(value) is not None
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
    path = as_path(text)  # Its own is_file raises on a name that is too long.
    if os.path.isfile(path) or streams.format_of(path) in _FILE_FORMATS:  # noqa: PTH113
        return True
    return os.sep in text and (os.path.isdir(path) or len(split_terms(text)) < 3)  # noqa: PTH112


def _files(given: PathLike, name: str | None) -> Iterator[Source]:
    if isinstance(given, str) and name is None:
        name, given = named_path(given)
    path = as_path(given)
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


def _own_names(sources: Sequence[Source]) -> list[str]:
    """Each source's shortest name that sets it apart from the others under its given name."""
    groups = defaultdict(list)
    choices = [_choices(source) for source in sources]
    for number, source in enumerate(sources):
        groups[source.given_name, choices[number][0]].append(number)
    names = [""] * len(sources)
    for (given_name, first), group in groups.items():
        counted = [f"{'' if given_name else f'{first}-'}{n + 1}" for n in range(len(group))]
        levels = zip(*(choices[number] for number in group), strict=False)
        distinct = next((level for level in levels if len(set(level)) == len(group)), counted)
        for number, name in zip(group, distinct, strict=True):
            names[number] = name
    return names


def _choices(source: Source) -> list[str]:
    if source.given_run:
        return [source.given_run]
    if isinstance(path := source.content, Path):
        folders = path.resolve().parent.parts[1:]
        stem = streams.name_of(path)
        within = ["/".join([*folders[-n:], stem]) for n in range(1, min(len(folders), 4) + 1)]
        return [stem, path.name, *within, str(path)]
    return [type(source.model).__name__ if fitted.is_model(source.model) else "topics"]


def fit_names(sources: Sequence[Source], entries: Sequence[list[Entry]]) -> list[_Names]:
    """Sources given one name are runs of one model. Others are never pooled by accident."""
    names = _own_names(sources)
    fits = [_fits(*parts) for parts in zip(sources, names, entries, strict=True)]
    claims = Counter(fit for own in fits for fit in set(own.values()))
    models = Counter(model for own in fits for model in {model for model, _ in own.values()})
    given = Counter(source.given_name for source in sources)
    for number, (source, name, own) in enumerate(zip(sources, names, fits, strict=True)):
        # Files add up to one model only where each says which runs of it they hold.
        clash = any(
            claims[model, run] > 1 or (models[model] > 1 and None in key)
            for key, (model, run) in own.items()
        )
        for key, (model, run) in own.items():
            if source.given_name:
                if given[source.given_name] > 1 and (run is None or claims[model, run] > 1):
                    own[key] = model, f"{name}/{run}" if run else name
            elif clash:
                fuller = (
                    str(source) if isinstance(source.content, Path) else f"topics ({number + 1})"
                )
                own[key] = f"{name}/{model}" if key[0] else fuller, run
    return fits


def _fits(source: Source, name: str, entries: list[Entry]) -> _Names:
    """Before any clash with other sources."""
    written = dict.fromkeys((entry.model, entry.run) for entry in entries)
    if not source.given_name:
        return {(model, run): (model or name, run) for model, run in written}
    several = len({model for model, _ in written}) > 1
    return {
        (model, run): (f"{source.given_name}/{model}" if several else source.given_name, run)
        for model, run in written
    }
