"""Tables that lie in several folders: whether it is the folders or the files that name models."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.rows import Part
from tealeaves.io import streams
from tealeaves.io.paths import short_names
from tealeaves.messages import listed


class Place(NamedTuple):
    """The part of a table's path that stands for its model, and the part that may be its eval."""

    model: Path
    eval: Path


def arrange(parts: list[Part], source: str) -> dict[Part, Place]:
    """Also names the models of bare tables after their folders, where those stand for models."""
    tables = [part for part in parts if part.files and not part.is_log]
    if side_by_side := len({part.folder for part in parts} - {None}) > 1:
        homes = {part: part.folder for part in tables if part.folder}
    else:
        homes = {part: part.path.parent for part in tables if not part.given_name}
    files = {part: part.path.relative_to(home) for part, home in homes.items()}
    is_grid = all(1 < len(set(side.values())) < len(side) for side in (homes, files))
    if not (side_by_side or is_grid):
        return {}
    folders = short_names(set(homes.values()))
    names = sorted({streams.name_of(file) for file in files.values()})
    bare = [part for part in homes if not (part.states_model or part.given_name)]
    plain = vocabulary.names_models(folders.values()) or vocabulary.names_evals(names)
    if is_grid and not plain and not any(part.given_name for part in homes):
        if vocabulary.has_benchmark(folders.values()):
            return {part: Place(files[part], home) for part, home in homes.items()}
        if _are_models(names) or not _share_questions(homes):
            return {}
        if bare and not side_by_side and _share_questions(files):
            raise InputError(
                source,
                f"the models could be the folders ({listed(sorted(folders.values()), 3)}) or the "
                f"files in them ({listed(names, 3)})",
                "Give each model's folder as an argument, or add model and eval columns",
            )
    for part in bare:
        part.label("model", folders[homes[part]])
    return {part: Place(home, files[part]) for part, home in homes.items()}


def _are_models(names: Collection[str]) -> bool:
    return all(vocabulary.names_models([name]) for name in names)


def _share_questions(groups: Mapping[Part, Path]) -> bool:
    """Whether any question is in two of the groups."""
    rows = pl.concat(
        part.frame.select(pl.col("question").unique(), group=pl.lit(str(group)))
        for part, group in groups.items()
    )
    return rows.unique()["question"].is_duplicated().any()
