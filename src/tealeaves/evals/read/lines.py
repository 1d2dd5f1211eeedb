"""Predictions that come one a line, or in a list, and are matched to references by position."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read.harness.search import FORMATS
from tealeaves.evals.read.predictions import SPELLINGS
from tealeaves.evals.read.rows import ReadOptions
from tealeaves.evals.statistic import OF_CLASSES, OF_PREDICTIONS, asked_for
from tealeaves.io import streams
from tealeaves.io.paths import as_path, is_path, named_path, short_names
from tealeaves.io.tables import label_text, series_of
from tealeaves.messages import Note, option, plural
from tealeaves.options import as_list

_HEADERS = (*SPELLINGS, "labels", "class", "category", "y", "truth")


def as_tables(
    sources: Sequence[Any], options: ReadOptions, notes: list[Note]
) -> list[tuple[str | None, Any]]:
    """Each model's name and its table."""
    found = [one for source in sources for one in _unpacked(source, None)]
    given = as_list(options["reference"])
    first = next((one for _, one in found), None)
    # Beside files, a few texts are the names of files too, even if they are mistyped.
    mistyped = isinstance(first, Path) and len(given) != len(_lines(first, options, []))
    if _are_paths(given) or (mistyped and all(map(is_path, given))):
        references = [_lines(as_path(one), options, notes) for one in given]
        found = _without_references(found, {as_path(one).resolve() for one in given}, notes)
    else:
        several = all(map(_is_sequence, given))
        references = [_values(one, option("reference")) for one in (given if several else [given])]
    reference = _joined(references, options)
    names = _names([one for name, one in found if name is None and isinstance(one, Path)])
    tables: list[tuple[str | None, Any]] = []
    for number, (name, source) in enumerate(found):
        if isinstance(source, Path):
            name, lines = name or names[source], _lines(source, options, notes)
        else:
            name = name or str(number)
            lines = _values(source, name)
        _check_length(lines, references[0])
        columns = {"question": pl.int_range(1, len(lines) + 1, eager=True), "prediction": lines}
        tables.append((name, pl.DataFrame(columns | {"reference": reference})))
    return tables


def _joined(references: list[pl.Series], options: ReadOptions) -> pl.Series:
    if not references or references[0].is_empty():
        raise OptionError("reference", "it is empty", "Give a reference for each prediction")
    if len(references) == 1:
        return references[0]
    if asked_for(options["statistic"]) in OF_CLASSES:
        raise OptionError("reference", "a question has only one class", "Give one reference")
    for other in references[1:]:
        _check_length(other, references[0])
    return pl.select(pl.concat_list(references)).to_series()


def _without_references(
    found: list[tuple[str | None, Any]], references: set[Path], notes: list[Note]
) -> list[tuple[str | None, Any]]:
    """A folder or a wildcard may take in a reference, or give a file twice."""
    kept, seen = list[tuple[str | None, Any]](), set()
    for name, source in found:
        key = name, source.resolve() if isinstance(source, Path) else len(kept)
        if name is None and key[1] in references:
            notes.append(Note("reference-as-model", f"Not a model, but a reference: {source}."))
        elif key in seen:
            notes.append(Note("repeated-input", f"Given twice, and counted once: {source}."))
        else:
            kept.append((name, source))
        seen.add(key)
    return kept


def check_none(sources: list[tuple[str | None, Any]], options: ReadOptions) -> None:
    """Without references, bare predictions would be refused as a poor table."""
    if asked_for(options["statistic"]) not in OF_PREDICTIONS:
        return
    for name, source in sources:
        if isinstance(source, Path):
            bare = source.is_file() and streams.format_of(source) not in FORMATS
        else:
            bare = not isinstance(source, pl.DataFrame)
        if bare:
            called = source if isinstance(source, Path) else name or "results"
            remedy = (
                f"If it holds only predictions, one for each question, add {option('reference')}"
            )
            raise InputError(called, "it is not a table or a log", remedy)


def _is_sequence(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _are_paths(values: list[Any]) -> bool:
    """As against texts. One text alone could not be analysed."""

    def is_file(one: Any) -> bool:
        return not isinstance(one, str) or ("\0" not in one and os.path.exists(as_path(one)))  # noqa: PTH110

    return (
        bool(values)
        and all(map(is_path, values))
        and (len(values) == 1 or all(map(is_file, values)))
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
    elif name is None and values and all(map(_is_sequence, values)):
        yield from ((None, as_list(one)) for one in values)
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


def _lines(path: Path, options: ReadOptions, notes: list[Note]) -> pl.Series:
    """Only a line feed ends a line, as in sacrebleu: a segment may hold other breaks."""
    if streams.format_of(path) in streams.TABLE_FORMATS:
        raise _table(path)
    streams.check_content(path)
    streams.check_unpacked(path)
    with streams.open_text(path, options["encoding"], newline="\n") as text:
        lines = pl.Series(str(path), [line.rstrip() for line in text], pl.String)
    of_classes = asked_for(options["statistic"]) in OF_CLASSES
    if _have_identifiers(lines, of_classes):
        remedy = (
            "Remove those, or give tables with 'question', 'prediction' and 'reference' columns"
        )
        raise InputError(path, "its lines start with identifiers, which would be scored", remedy)
    if of_classes and _have_header(lines):
        notes.append(Note("header-line", f"{path}: left out the header, {lines[0]!r}."))
        return lines[1:]
    return lines


def _have_identifiers(lines: pl.Series, of_classes: bool) -> bool:
    """The first line may be a header, and a blank prediction leaves its identifier alone."""
    mark = r"[\t, ]" if of_classes else r"\t"
    rest = lines[1:].filter(lines[1:] != "")
    first = rest.str.extract(rf"^([\w./-]*\d[\w./-]*)(?:{mark}|$)")
    joined = rest.str.contains(mark).sum() > len(rest) / 2
    return len(rest) >= 5 and joined and first.drop_nulls().n_unique() == len(rest)


def _have_header(lines: pl.Series) -> bool:
    names = lines.str.to_lowercase()
    return len(names) > 1 and names[0] in _HEADERS and names[0] not in names[1:]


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
