"""Read any number of sources of scores into one table."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import lines, vocabulary
from tealeaves.evals.read.choices import Choices
from tealeaves.evals.read.combine import combine
from tealeaves.evals.read.in_memory import array_table, keyed_scores, records_table
from tealeaves.evals.read.paths import PathReader, table_part
from tealeaves.evals.read.predictions import check_options, with_statistic
from tealeaves.evals.read.rows import LABEL, Part, ReadOptions, Rows, Schedule
from tealeaves.evals.read.table import frame_rows
from tealeaves.io import tables
from tealeaves.io.paths import as_path, is_path, named_path
from tealeaves.messages import Note, listed

# A source, and the name that its model was given.
Named = tuple[str | None, Any]


def read_rows(sources: Sequence[Any], options: ReadOptions) -> Rows:
    """All sources' rows, in order, with an `eval` column."""
    check_options(options)
    choices, notes = Choices(options), list[Note]()
    if options["reference"] is not None:
        named = lines.as_tables(sources, options, notes)
    else:
        named = [one for source in sources for one in _unpacked(source)]
        lines.check_none(named, options)
        named = _with_arrays_joined(named)
    if not named:
        raise InputError("results", "none were given", "Name at least one file")
    reader, parts = PathReader(choices, notes), list[Part]()
    for number, (name, source) in enumerate(named):
        if isinstance(source, Path):
            found = reader.read(source, name)
        else:
            rows = frame_rows(source, name or "results", choices)
            found = [table_part(rows, Path(str(number)), str(number), notes)]
            if found[0].states_model and any(n == name and s is source for n, s in named[:number]):
                notes.append(
                    Note("repeated-input", "A table was given more than once, and counted once.")
                )
                continue
        if name is not None:
            _give_name(found, name)
        parts += found
    choices.check_used(any_table=not all(part.is_log for part in parts))
    called = (str(one) if isinstance(one, Path) else name or "results" for name, one in named)
    source = listed(dict.fromkeys(called), 3)
    frame, unscored = combine(parts, source, options, notes)
    notes = list(dict.fromkeys([*choices.notes(), *notes]))
    directed = [(part, way) for part in parts if (way := part.lower_is_better) is not None]
    rows = Rows(
        frame,
        source,
        notes,
        lower_is_better={name: way for part, way in directed for name in part.distinct("eval")},
        left_out=list(dict.fromkeys(reader.left_out)),
        unused_metrics=choices.unused("metric"),
        score_names=choices.score_names,
        has_plain_scores=_has_plain_scores(parts, choices.score_names),
        unscored_questions=unscored,
        schedules=_schedules(parts),
        pooled="ignore" in (options["columns"] or {})
        or any(note.code == "pooled-runs" for note in notes),
        in_one_folder=len(named) == 1
        and not (isinstance(named[0][1], Path) and named[0][1].is_file())
        and len(parts) > 1
        and all(len(part.distinct("model")) == 1 for part in parts),
    )
    return with_statistic(rows, options)


def _has_plain_scores(parts: list[Part], names: list[str]) -> bool:
    any_table = any(not (part.is_log or "prediction" in part.frame) for part in parts)
    return any_table and (not names or any(map(vocabulary.says_no_direction, names)))


def _schedules(parts: list[Part]) -> dict[tuple[str, str], Schedule]:
    """Shards that each shuffle their own questions are not one random order, and state none."""
    found = defaultdict(list)
    for part in parts if any(part.schedule for part in parts) else ():
        for name, model in part.frame.select("eval", "model").unique().rows():
            found[name, model].append(part.schedule)
    return {
        key: replace(
            own[0],
            shuffled=own[0].shuffled and len(own) == 1,
            finished=all(one and one.finished for one in own),
        )
        for key, own in found.items()
        if own[0]
    }


def _is_whole_source(source: object) -> bool:
    return isinstance(source, str | os.PathLike | pl.LazyFrame) or hasattr(source, "columns")


def _unpacked(source: Any, name: str | None = None) -> Iterator[Named]:
    """Paths, frames, and what can only be arrays."""
    if isinstance(source, Iterator):
        source = list(source)
    if isinstance(source, str) and name is None:
        yield named_path(source)
    elif is_path(source):
        yield name, as_path(source)
    elif (frame := tables.as_frame(source)) is not None or (
        frame := records_table(source)
    ) is not None:
        yield name, frame
    elif isinstance(source, list | tuple) and source and all(map(_is_whole_source, source)):
        for one in source:
            yield from _unpacked(one, name)
    elif isinstance(source, Mapping) and name is None:
        for model, one in source.items():
            yield from _unpacked(one, str(model))
    else:
        frame = keyed_scores(source)
        yield name, source if frame is None else frame


def _with_arrays_joined(named: list[Named]) -> list[Named]:
    """An array alone holds all models; beside other sources, or under a name, it holds one."""
    arrays = {
        str(number) if name is None else name: source
        for number, (name, source) in enumerate(named)
        if not isinstance(source, Path | pl.DataFrame)
    }
    if not arrays:
        return named
    if len(named) == 1 and named[0][0] is None:
        return [(None, array_table(named[0][1], "results"))]
    frame = array_table(arrays, "results")
    if len(arrays) == len(named):
        return [(None, frame)]
    return [
        (name, source)
        if isinstance(source, Path | pl.DataFrame)
        else (name, frame.filter(model=str(number) if name is None else name))
        for number, (name, source) in enumerate(named)
    ]


def _give_name(parts: list[Part], name: str) -> None:
    """The models of a source that has several keep their own names as well."""
    several = len({m for part in parts if part.states_model for m in part.distinct("model")}) > 1
    for part in parts:
        part.given_name = name
        if several:
            model = pl.format("{} ({})", "model", pl.lit(name)).cast(LABEL)
            part.frame = part.frame.with_columns(model=model)
        else:
            part.label("model", name)
