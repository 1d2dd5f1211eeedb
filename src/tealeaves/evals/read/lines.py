"""Predictions that come one a line, or in a list, and are matched to references by position."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read.harness.search import FORMATS
from tealeaves.evals.read.rows import ReadOptions
from tealeaves.evals.statistic import OF_CLASSES, OF_PREDICTIONS, asked_for
from tealeaves.io import streams
from tealeaves.io.paths import as_path, is_path, named_path, short_names
from tealeaves.io.tables import label_text, series_of
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import as_list


def as_tables(
    sources: Sequence[Any], options: ReadOptions, notes: list[Note]
) -> list[tuple[str | None, Any]]:
    """Each model's name and its table."""
    found = [one for source in sources for one in _unpacked(source, None)]
    given, encoding = as_list(options["reference"]), options["encoding"]
    paths = []
    if given and _are_paths(given):
        paths = [as_path(one) for one in given]
        references = [_lines(path, encoding) for path in paths]
    else:
        several = bool(given) and all(map(_is_sequence, given))
        references = [_values(one, option("reference")) for one in (given if several else [given])]
    if len(references) > 1 and asked_for(options["statistic"]) in OF_CLASSES:
        raise OptionError("reference", "a question has only one class", "Give one reference")
    for other in references[1:]:
        _check_length(other, references[0])
    if not len(references[0]):
        raise OptionError("reference", "it is empty", "Give a reference for each prediction")
    reference = pl.select(pl.concat_list(references) if references[1:] else references[0])
    own = {path.resolve() for path in paths}
    if skipped := [one for _, one in found if isinstance(one, Path) and one.resolve() in own]:
        found = [
            (n, one) for n, one in found if n or not (isinstance(one, Path) and one in skipped)
        ]
        if skipped := [path for path in skipped if not any(path is one for _, one in found)]:
            notes.append(
                Note("reference-as-model", f"Not a model, but a reference: {listed(skipped)}.")
            )
    names = _names([one for name, one in found if name is None and isinstance(one, Path)])
    tables: list[tuple[str | None, Any]] = []
    seen = set()
    for number, (name, source) in enumerate(found):
        if isinstance(source, Path):
            if (name, source.resolve()) in seen:
                notes.append(
                    Note("repeated-input", f"Given more than once, and counted once: {source}.")
                )
                continue
            seen.add((name, source.resolve()))
            name, lines = name or names[source], _lines(source, encoding)
        else:
            name = name or str(number)
            lines = _values(source, name)
        _check_length(lines, references[0])
        columns = {"question": pl.int_range(1, len(lines) + 1, eager=True), "prediction": lines}
        tables.append((name, pl.DataFrame(columns | {"reference": reference.to_series()})))
    return tables


def check_none(sources: list[tuple[str | None, Any]], options: ReadOptions) -> None:
    """Without references, a text file of predictions would be refused as a poor table."""
    if asked_for(options["statistic"]) in OF_PREDICTIONS:
        for _, source in sources:
            if (
                isinstance(source, Path)
                and source.is_file()
                and streams.format_of(source) not in FORMATS
            ):
                remedy = f"If it has a prediction a line, add {option('reference')}"
                raise InputError(source, "it is not named as a table or a log", remedy)


def _is_sequence(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _are_paths(values: list[Any]) -> bool:
    """As against texts. One text alone could not be analysed."""
    return all(map(is_path, values)) and (
        len(values) == 1
        or any(not isinstance(one, str) or os.path.isfile(as_path(one)) for one in values)  # noqa: PTH113
    )


def _unpacked(source: Any, name: str | None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(source, Mapping) and name is None:
        for model, one in source.items():
            yield from _unpacked(one, str(model))
    elif is_path(source):
        name, path = (
            named_path(source) if isinstance(source, str) and not name else (name, as_path(source))
        )
        with streams.reading(path):
            files = sorted(filter(_is_shown, path.iterdir())) if path.is_dir() else [path]
        if not files:
            raise InputError(path, "it holds no files", "Name a text file for each model")
        yield from ((name, file) for file in files)
    elif hasattr(source, "columns"):
        raise _table("results")
    elif _are_paths(values := as_list(source)):
        for one in values:
            yield from _unpacked(one, name)
    else:
        yield name, values


def _is_shown(path: Path) -> bool:
    return path.is_file() and not path.name.startswith(".")


def _names(paths: list[Path]) -> dict[Path, str]:
    stems = {path: streams.name_of(path) for path in paths}
    return stems if len(set(stems.values())) == len(stems) else short_names(paths)


def _table(source: object) -> InputError:
    cause = f"it is a table, but {option('reference')} is for predictions that come one a line"
    return InputError(source, cause, "Give the table a 'reference' column, and leave that out")


def _lines(path: Path, encoding: str) -> pl.Series:
    """Only a line feed ends a line, as in sacrebleu: a segment may hold other breaks."""
    if streams.format_of(path) in streams.TABLE_FORMATS:
        raise _table(path)
    streams.check_content(path)
    with streams.open_text(path, encoding, newline="\n") as text:
        return pl.Series(str(path), [line.rstrip() for line in text], pl.String)


def _values(values: Any, name: str) -> pl.Series:
    series = series_of(name, list(values))
    return pl.select(label_text(pl.lit(series), series.dtype, name, name).alias(name)).to_series()


def _check_length(lines: pl.Series, reference: pl.Series) -> None:
    if len(lines) != len(reference):
        raise InputError(
            lines.name,
            f"it has {plural(len(lines), 'line')}, but {reference.name} has {len(reference):,}",
            "Give each one line for every segment, left blank where there is nothing",
        )
