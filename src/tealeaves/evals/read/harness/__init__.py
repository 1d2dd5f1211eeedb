"""Find and read the logs of eval harnesses. Each module here reads one harness.

Only scores, identifiers and names are taken. A log's configuration, which may hold keys, is not.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness import (
    evalplus,
    harbor,
    helm,
    human_eval,
    inspect_ai,
    lighteval,
    lm_eval,
    promptfoo,
    swe_bench,
)
from tealeaves.evals.read.harness.joining import parts_of
from tealeaves.evals.read.harness.log import File, Log, Reader
from tealeaves.evals.read.rows import Part
from tealeaves.io import streams
from tealeaves.messages import Note

READERS: tuple[Reader, ...] = (
    helm,
    lighteval,
    lm_eval,
    human_eval,
    harbor,
    inspect_ai,
    evalplus,
    promptfoo,
    swe_bench,
)
_FORMATS = (*streams.TABLE_FORMATS, ".eval")
# The rest of such a file's folder is transcripts and artefacts.
_ALONE = (helm.FILE_NAME, harbor.FILE_NAME)
_NAMED_AS_A_LOG = re.compile(
    r"samples_.*\.jsonl|.*_results\.jsonl?|result\.json|\d{4}-\d\d-\d\dT.*"
)


def read_logs(
    path: Path,
    choices: Choices,
    is_new: Callable[[Path], bool],
    skipped: list[InputError],
    notes: list[Note],
) -> tuple[list[Part], list[Path]]:
    """The logs at or under `path`, and the other files that could be tables."""
    logs: list[Log] = []
    others = []
    cache: dict[Path, Any] = {}

    def take(found: Path) -> bool:
        """Whether the file is a log."""
        file = File(found, cache)
        lenient = found == path or not streams.is_utf8(choices.options["encoding"])
        if not is_new(found):
            return found.name in _ALONE and _reader(file, lenient, []) is not None
        reader = _reader(file, lenient, skipped)
        if reader is not None:
            try:
                logs.extend(reader.read(file, choices))
            except NoScores as error:
                skipped.append(error)
        elif not (skipped and skipped[-1].source == str(found)):
            others.append(found)
        return reader is not None

    with streams.reading(path):
        for start in _stands_for(path):
            if start.is_dir():
                _walk(start, take, set())
            else:
                take(start)
        return parts_of(logs, choices, skipped, notes), others


def _stands_for(path: Path) -> Iterator[Path]:
    """A run's summary, which is the file that people know, stands for its per-question logs."""
    if not path.is_dir():
        streams.check_content(path)
        if path.name == harbor.FILE_NAME and harbor.is_summary(File(path, {})):
            yield path.parent
            return
        if beside := lm_eval.samples_beside(path):
            yield from beside
            return
    yield path


def _walk(folder: Path, take: Callable[[Path], bool], visited: set[tuple[int, int]]) -> None:
    status = folder.stat()
    if status.st_ino and (status.st_dev, status.st_ino) in visited:  # A link, such as `latest`.
        return
    visited.add((status.st_dev, status.st_ino))
    entries = [
        entry for entry in os.scandir(folder) if not entry.name.startswith((".", "~$", "__MACOSX"))
    ]
    entries.sort(key=lambda entry: (entry.name not in _ALONE, entry.is_symlink(), entry.name))
    for entry in entries:
        path = folder / entry.name
        if entry.is_dir():
            _walk(path, take, visited)
        elif streams.format_of(path) in _FORMATS and take(path) and entry.name in _ALONE:
            return


def _reader(file: File, lenient: bool, skipped: list[InputError]) -> Reader | None:
    """If `lenient`, a file that does not parse is left to the table reader, to read or refuse."""
    try:
        reader = next((reader for reader in READERS if reader.recognises(file)), None)
    except InputError as error:
        if lenient or re.match(rb"{.*}\s*\n{", file.data):  # JSON Lines named `.json`.
            return None
        if _NAMED_AS_A_LOG.fullmatch(file.path.name):
            raise
        skipped.append(error)
        return None
    if reader is None and _NAMED_AS_A_LOG.fullmatch(file.path.name):
        streams.check_content(file.path)
    if reader is None and lm_eval.is_summary(file) and not lm_eval.samples_beside(file.path):
        cause = "this is a summary, with no score for each question"
        skipped.append(NoScores(file.path, cause, "Run lm_eval again with --log_samples"))
    return reader
