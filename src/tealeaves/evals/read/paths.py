"""Read a file or a folder, whether it holds tables or a harness's logs."""

import re
from itertools import chain
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.columns import MAYBE_EVALS, SPELLINGS, asked_columns
from tealeaves.evals.read.harness.joining import parts_of
from tealeaves.evals.read.harness.search import FORMATS, Search
from tealeaves.evals.read.partitions import grouped
from tealeaves.evals.read.rows import Part, ReadOptions, Rows
from tealeaves.evals.read.samples import without_repeats
from tealeaves.evals.read.table import file_rows, partitioned_rows
from tealeaves.io import streams
from tealeaves.messages import Note, listed
from tealeaves.options import completed

_SHARD = re.compile(r"(^|[-_. ])((part|shard|chunk|rank)[-_ ]?\d+|\d+-of-\d+)$", re.IGNORECASE)
_BASELINE = re.compile(
    r"(results?[-_])?(base|baseline|before|control|old|original|previous)([-_]results?)?", re.I
)


class PathReader:
    """Remembers the files it has read, so that none counts twice under one name."""

    def __init__(self, choices: Choices, notes: list[Note]) -> None:
        self.left_out: list[str] = []
        self._choices, self._notes = choices, notes
        self._seen: set[object] = set()

    def read(self, path: Path, name: str | None) -> list[Part]:
        again: list[Path] = []

        def is_new(file: Path) -> bool:
            with streams.reading(file):
                status = file.stat()
            key = name, status.st_dev, status.st_ino or file.resolve()
            if key in self._seen:
                again.append(file)
                return False
            self._seen.add(key)
            return True

        search = Search(path, self._choices, is_new)
        skipped = search.skipped
        parts = parts_of(search.logs, self._choices, skipped, self._notes)
        self.left_out += map(_short_name, skipped)
        if parts:
            self._note_tables_beside_logs(search.others)
        else:
            parts = self._tables(search.others, skipped)
        if again:
            self._notes.append(
                Note(
                    "repeated-input", f"Given more than once, and counted once: {listed(again, 3)}."
                )
            )
        elif not parts:
            remedy = f"Name a folder with a harness's logs, or with tables ({listed(FORMATS, 10)})"
            raise skipped[0] if skipped else InputError(path, "it holds no results", remedy)
        self._notes += (Note("no-scores", f"Left out {e.source}: {e.cause}.") for e in skipped[:5])
        if rest := [_short_name(error) for error in skipped[5:]]:
            self._notes.append(
                Note("no-scores", f"Also left out, having no scores: {listed(rest)}.")
            )
        folder = path if path.is_dir() else None
        for part in parts:
            part.folder = folder
        # The first model is the baseline, and by the alphabet `after` would come before `before`.
        return sorted(parts, key=lambda part: not _is_baseline(part.path, path))

    def _tables(self, files: list[Path], skipped: list[InputError]) -> list[Part]:
        parts = []
        asked = (name for one in asked_columns(self._choices).values() for name in one.split("+"))
        for table in grouped(files, [*chain(*SPELLINGS.values()), *MAYBE_EVALS, *asked]):
            own, name = (
                ((table,), table) if isinstance(table, Path) else (table.files, table.source)
            )
            try:
                if isinstance(table, Path):
                    rows = file_rows(table, self._choices)
                else:
                    rows = partitioned_rows(table, self._choices)
            except NoScores as error:
                skipped.append(error)
                if streams.format_of(name) != ".json":  # Which is how settings are kept.
                    self.left_out.append(name.name)
                continue
            if streams.format_of(name) == ".xlsx":
                self._choices.use("sheet")
            parts.append(table_part(rows, own[0], _model_of(name), self._notes))
            parts[-1].files = own
        return parts

    def _note_tables_beside_logs(self, files: list[Path]) -> None:
        if unread := [file for file in files if self._may_hold_scores(file)]:
            self.left_out += (file.name for file in unread)
            self._notes.append(
                Note(
                    "unread-tables",
                    f"Not a harness's log, so not read with them: {listed(unread, 3)}.",
                )
            )

    def _may_hold_scores(self, file: Path) -> bool:
        """Harnesses keep their own settings, summaries and inputs as JSON."""
        if streams.format_of(file) not in (".json", *streams.JSON_LINES):
            return True
        plain = completed(ReadOptions, {"encoding": self._choices.options["encoding"]})
        try:
            file_rows(file, Choices(plain))
        except InputError as error:
            return not isinstance(error, NoScores) and file.stat().st_size > len("{}\r\n")
        return True


def table_part(rows: Rows, path: Path, model: str, notes: list[Note]) -> Part:
    """`model` names the model of a table that has no such column."""
    notes += rows.notes
    frame = without_repeats(rows.frame, rows.source, notes)
    if len(rows.unscored_questions):
        frame = pl.concat([frame, rows.unscored_questions], how="diagonal")
    part = Part(
        frame=frame,
        path=path,
        states_model="model" in frame,
        percent=rows.percent,
        wording=rows.wording,
        lower_is_better=rows.lower_is_better.get(rows.source),
    )
    if not part.states_model:
        part.label("model", model)
    return part


def _is_baseline(file: Path, folder: Path) -> bool:
    names = (*file.parent.parts[len(folder.parts) :], streams.name_of(file))
    return any(map(_BASELINE.fullmatch, names))


def _short_name(error: InputError) -> str:
    return (error.task if isinstance(error, NoScores) else None) or Path(error.source).name


def _model_of(file: Path) -> str:
    return _SHARD.sub("", streams.name_of(file)) or file.resolve().parent.name
