"""Read a file or a folder, whether it holds tables or a harness's logs."""

import re
from pathlib import Path

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.rows import Part, Rows
from tealeaves.evals.read.samples import without_repeats
from tealeaves.evals.read.table import file_rows
from tealeaves.io import streams
from tealeaves.messages import Note, listed

_SHARD = re.compile(r"(^|[-_. ])((part|shard|chunk|rank)[-_ ]?\d+|\d+-of-\d+)$", re.IGNORECASE)
_NEVER_LOGS = (".csv", ".tsv", ".xlsx")


class PathReader:
    """Remembers the files it has read, so that none counts twice under one name."""

    def __init__(self, choices: Choices, notes: list[Note]) -> None:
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

        with streams.reading(path):
            in_folder = path.is_dir()
        skipped: list[InputError] = []
        parts: list[Part] = []
        if in_folder or _may_be_a_log(path):
            from tealeaves.evals.read.harness import read_logs

            parts, others = read_logs(path, self._choices, is_new, skipped, self._notes)
        else:
            others = [path] if is_new(path) else []
        if parts:
            self._note_tables_beside_logs(others)
        for file in [] if parts else others:
            try:
                parts.append(self._table(file))
            except NoScores as error:
                skipped.append(error)
        if again:
            self._notes.append(
                Note(
                    "repeated-input", f"Given more than once, and counted once: {listed(again, 3)}."
                )
            )
        elif not parts:
            formats = listed((*streams.TABLE_FORMATS, ".eval"), 10)
            remedy = f"Name a folder with a harness's logs, or with tables ({formats})"
            raise skipped[0] if skipped else InputError(path, "it holds no results", remedy)
        self._notes += (Note("no-scores", f"Left out {e.source}: {e.cause}.") for e in skipped[:5])
        if rest := [Path(error.source).name for error in skipped[5:]]:
            self._notes.append(
                Note("no-scores", f"Also left out, having no scores: {listed(rest)}.")
            )
        for part in parts:
            part.folder = path if in_folder else None
        return parts

    def _table(self, file: Path) -> Part:
        part = table_part(file_rows(file, self._choices), file, _model_of(file), self._notes)
        part.files = (file,)
        return part

    def _note_tables_beside_logs(self, files: list[Path]) -> None:
        # Harnesses keep their own summaries and settings as JSON.
        if unread := [file for file in files if streams.format_of(file) != ".json"]:
            self._notes.append(
                Note(
                    "unread-tables",
                    f"Not a harness's log, so not read with them: {listed(unread, 3)}.",
                )
            )


def table_part(rows: Rows, path: Path, model: str, notes: list[Note]) -> Part:
    """`model` names the model of a table that has no such column."""
    notes += rows.notes
    frame = without_repeats(rows.frame, rows.source, notes)
    part = Part(frame=frame, path=path, states_model="model" in frame, percent=rows.percent)
    if not part.states_model:
        part.label("model", model)
    return part


def _model_of(file: Path) -> str:
    return _SHARD.sub("", streams.name_of(file)) or file.resolve().parent.name


def _may_be_a_log(path: Path) -> bool:
    kind = streams.format_of(path)
    return path.name.startswith("details_") if kind == ".parquet" else kind not in _NEVER_LOGS
