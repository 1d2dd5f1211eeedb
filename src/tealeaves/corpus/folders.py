"""Which files make a corpus, and whether each is a document or holds many."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from tealeaves.corpus.index import is_index
from tealeaves.corpus.shards import first_lines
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


class File(NamedTuple):
    """What is asked of a file again and again, and a folder may have a million."""

    path: Path
    format: str
    size: int
    is_regular: bool
    identity: object

    @classmethod
    def at(cls, path: Path) -> "File":
        try:
            status = path.stat()
        except OSError:
            with streams.reading(path):
                raise
        identity = (status.st_dev, status.st_ino) if status.st_ino else path
        is_regular = stat.S_ISREG(status.st_mode)
        return cls(path, streams.format_of(path), status.st_size, is_regular, identity)

    @property
    def is_table(self) -> bool:
        return self.format in streams.TABLE_FORMATS


def corpus_files(paths: list[Path], notes: list[Note]) -> list[File]:
    """The files at or under `paths`, each once."""
    given: list[File] = []
    for path in paths:
        given += _files_in(path, notes) if path.is_dir() else [File.at(path)]
    distinct: dict[object, File] = {}
    for file in given:
        if 0 < file.size < _POINTER_BYTES and file.is_regular:
            streams.check_content(file.path)
        distinct.setdefault(file.identity, file)
        if file.format in _ARCHIVES:
            raise InputError(file.path, f"{file.format} archives are not read", "Unpack it first")
        if file.format in _NOT_TEXT:
            remedy = "Give the documents as text, JSON Lines, CSV or Parquet"
            raise InputError(file.path, f"{file.format} files are not read", remedy)
    if repeats := len(given) - len(distinct):
        notes.append(
            Note(
                "repeated-files",
                f"The corpus named {plural(repeats, 'file')} again; each was read once.",
            )
        )
    return list(distinct.values())


def _files_in(folder: Path, notes: list[Note]) -> list[File]:
    """A folder holds one kind of file. Those of kinds that take less space only describe it."""
    kinds, left_out = defaultdict[str, list[File]](list), []
    with streams.reading(folder):
        for path in _walk(folder, set()):
            if _ABOUT_THE_CORPUS.fullmatch(path.name):
                left_out.append(path.name)
            else:
                kinds[_kind(file := File.at(path))].append(file)
    if not kinds:
        raise InputError(folder, "there are no documents in this folder", "Check the path")
    # What cannot be read is chosen last, and then only to be refused by name.
    usable = [kind for kind in kinds if kind != "other"] or ["other"]
    kept = kinds.pop(max(usable, key=lambda kind: sum(file.size for file in kinds[kind])))
    tables: dict[Path, Path] = {}
    for path, suffix in ((file.path, file.format) for file in kept if file.is_table):
        stem = path.with_name(path.name.lower().rpartition(suffix)[0])
        if (twin := tables.setdefault(stem, path)) != path:
            cause = f"{twin.name} and {path.name} may hold the same documents"
            raise InputError(path.parent, cause, "Keep one of them, or rename one if they differ")
    if left_out := left_out + [file.path.name for files in kinds.values() for file in files]:
        text = f"Left out of the corpus: {listed(sorted(left_out))}."
        notes.append(Note("files-left-out", text))
    return kept


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """In order of name, following links, without what is hidden or is our own output."""
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    with os.scandir(folder) as entries:
        named = sorted((entry.name, entry.is_dir()) for entry in entries)
    for name, is_folder in named:
        if name.startswith(_HIDDEN):
            continue
        path = folder / name
        if is_folder and not _is_output_folder(path):
            yield from _walk(path, seen)
        elif not is_folder and not _is_output(path, name.lower()):
            yield path


def _kind(file: File) -> str:
    if file.format in _ARCHIVES or file.format in _NOT_TEXT:
        return "other"
    return "json" if file.format == ".json" else "table" if file.is_table else "text"


def layout(files: list[File], encoding: str, name: str) -> str:
    """Whether text files are documents ("files") or hold one a line ("lines")."""
    if len(files) == 1 or all(_SHARD_NAME.search(file.path.name) for file in files):
        return "lines"
    typical = sorted(files, key=attrgetter("size"))[len(files) // 2]
    lines = first_lines(typical.path, encoding).splitlines() if len(files) < MANY_FILES else []
    if sum(map(bool, lines)) > _MANY_LINES or typical.size > _LARGE_FILE_BYTES:
        raise InputError(
            name,
            f"its {plural(len(files), 'long text file')} could each be one document, "
            "or hold a document a line",
            f"Say which with {option('documents', 'files')} or {option('documents', 'lines')}",
        )
    return "files"


def _is_output(file: Path, name: str) -> bool:
    """A model, a study, a report, or saved `--json`."""
    if sign := _OUTPUT_STARTS.get(name[name.rfind(".") :]):
        with file.open("rb") as stored:
            return bool(sign.search(stored.read(200)))
    return name.endswith(_OUTPUT_ENDINGS)


def _is_output_folder(folder: Path) -> bool:
    """An index, or what `--export` wrote."""
    exported = (
        all(table.with_suffix(kind).is_file() for kind in _EXPORTED)
        for table in folder.glob("*.tex")
    )
    return is_index(folder) or any(exported)
