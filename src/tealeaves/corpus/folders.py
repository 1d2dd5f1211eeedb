"""Which files make a corpus, and whether each is a document or holds many."""

import os
import re
from collections import defaultdict
from itertools import filterfalse
from operator import attrgetter
from pathlib import Path

from tealeaves.corpus.index import is_index
from tealeaves.corpus.shards import first_lines, is_table
from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.messages import Note, listed, option, plural

# With fewer files than this, a document a file would make a very small corpus.
MANY_FILES = 100
_MANY_LINES = 100
_LARGE_FILE_BYTES = 900_000
_POINTER_BYTES = 200  # Git LFS leaves a smaller stand-in for a file that it has not fetched.

_SHARD_NAME = re.compile(r"(?i)^(part|shard|chunk|split)[-_.]?\d+|\d-of-\d")
_ABOUT_THE_CORPUS = re.compile(
    r"(?i)(readme|licen[cs]e|_success|thumbs\.db|desktop\.ini|dataset_infos?)(\.\w+)?"
)
_HIDDEN = (".", "__MACOSX")
_ARCHIVES = (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z", ".rar")
_NOT_TEXT = (".pdf", ".doc", ".docx", ".png", ".jpg", ".jpeg", ".pkl", ".pickle", ".npy", ".arrow")
# What tealeaves itself writes, which people save beside their documents.
_OUTPUT_ENDINGS = (".tea", ".db", ".db-journal", ".sqlite", ".study", ".links.csv")
_REPORT = re.compile(rb'<meta name="generator" content="tealeaves')
_OUTPUT_STARTS = {
    ".html": _REPORT,
    ".htm": _REPORT,
    ".json": re.compile(rb'^\{"format":\d+,"\w+":\['),
}
_EXPORTED = (".csv", ".md", ".tex")


def corpus_files(paths: list[Path], notes: list[Note]) -> list[Path]:
    """The files at or under `paths`, each once."""
    given = [
        file for path in paths for file in (_files_in(path, notes) if path.is_dir() else [path])
    ]
    distinct: dict[object, Path] = {}
    for file in given:
        with streams.reading(file):
            status = file.stat()
        if 0 < status.st_size < _POINTER_BYTES and file.is_file():
            streams.check_content(file)
        distinct.setdefault((status.st_dev, status.st_ino) if status.st_ino else file, file)
        if (kind := streams.format_of(file)) in _ARCHIVES:
            raise InputError(file, f"{kind} archives are not read", "Unpack it first")
        if kind in _NOT_TEXT:
            remedy = "Give the documents as text, JSON Lines, CSV or Parquet"
            raise InputError(file, f"{kind} files are not read", remedy)
    if repeats := len(given) - len(distinct):
        notes.append(
            Note(
                "repeated-files",
                f"The corpus named {plural(repeats, 'file')} again; each was read once.",
            )
        )
    return list(distinct.values())


def _files_in(folder: Path, notes: list[Note]) -> list[Path]:
    """A folder holds one kind of file. Those of kinds that take less space only describe it."""
    found: list[Path] = []
    seen: set[str] = set()
    with streams.reading(folder):
        for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            inner = [Path(parent, name) for name in folders if not name.startswith(_HIDDEN)]
            folders[:] = [path.name for path in filterfalse(_is_output_folder, inner)]
            files = [Path(parent, name) for name in names if not name.startswith(_HIDDEN)]
            found += filterfalse(_is_output, files)
    kinds = defaultdict(list)
    for file in sorted(found, key=attrgetter("parts")):
        if not _ABOUT_THE_CORPUS.fullmatch(file.name):
            kinds[_kind(file)].append(file)
    if not kinds:
        raise InputError(folder, "there are no documents in this folder", "Check the path")
    # What cannot be read is chosen last, and then only to be refused by name.
    usable = [files for kind, files in kinds.items() if kind != "other"] or [kinds["other"]]
    kept = max(usable, key=_size) if len(usable) > 1 else usable[0]
    tables: dict[Path, Path] = {}
    for file in filter(is_table, kept):
        stem = file.with_name(file.name.lower().rpartition(streams.format_of(file))[0])
        if (twin := tables.setdefault(stem, file)) != file:
            cause = f"{twin.name} and {file.name} may hold the same documents"
            raise InputError(file.parent, cause, "Keep one of them, or rename one if they differ")
    if left_out := sorted(file.name for file in set(found) - set(kept)):
        notes.append(Note("files-left-out", f"Left out of the corpus: {listed(left_out)}."))
    return kept


def _raise(error: OSError) -> None:
    raise error


def _kind(file: Path) -> str:
    kind = streams.format_of(file)
    if kind in _ARCHIVES or kind in _NOT_TEXT:
        return "other"
    return "json" if kind == ".json" else "table" if is_table(file) else "text"


def _size(files: list[Path]) -> int:
    with streams.reading(files[0].parent):
        return sum(file.stat().st_size for file in files)


def layout(files: list[Path], encoding: str, name: str) -> str:
    """Whether text files are documents ("files") or hold one a line ("lines")."""
    if len(files) == 1 or all(_SHARD_NAME.search(file.name) for file in files):
        return "lines"
    typical = sorted(files, key=lambda file: file.stat().st_size)[len(files) // 2]
    lines = first_lines(typical, encoding).splitlines() if len(files) < MANY_FILES else []
    if sum(map(bool, lines)) > _MANY_LINES or typical.stat().st_size > _LARGE_FILE_BYTES:
        raise InputError(
            name,
            f"its {plural(len(files), 'long text file')} could each be one document, "
            "or hold a document a line",
            f"Say which with {option('documents', 'files')} or {option('documents', 'lines')}",
        )
    return "files"


def _is_output(file: Path) -> bool:
    """A model, a study, a report, or saved `--json`."""
    if sign := _OUTPUT_STARTS.get(file.suffix.lower()):
        with file.open("rb") as stored:
            return bool(sign.search(stored.read(200)))
    return file.name.lower().endswith(_OUTPUT_ENDINGS)


def _is_output_folder(folder: Path) -> bool:
    """An index, or what `--export` wrote."""
    exported = (
        all(table.with_suffix(kind).is_file() for kind in _EXPORTED)
        for table in folder.glob("*.tex")
    )
    return is_index(folder) or any(exported)
