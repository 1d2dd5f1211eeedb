"""Find the logs at or under a path."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness import HARNESSES
from tealeaves.evals.read.harness.log import File, Harness, Log
from tealeaves.io import streams

FORMATS = (*streams.TABLE_FORMATS, *(suffix for one in HARNESSES for suffix in one.suffixes))
_HIDDEN = [name for one in HARNESSES for name in one.hidden]
_LANDMARKS = [Path(name).parts for one in HARNESSES for name in one.landmarks]
_NAMED_AS_A_LOG = re.compile("|".join(one.file_names for one in HARNESSES if one.file_names))


class Search:
    """Reads the logs that one argument names, and sets aside the other files."""

    def __init__(self, path: Path, choices: Choices, is_new: Callable[[Path], bool]) -> None:
        self.logs: list[Log] = []
        self.skipped: list[InputError] = []
        self._path, self._choices, self._is_new = path, choices, is_new
        self._cache: dict[object, Any] = {}
        self._others: list[Path] = []
        self._by_products: set[str] = set()
        self._taken: set[Path] = set()
        self._visited: set[tuple[int, int]] = set()
        with streams.reading(path):
            if not path.is_dir():
                streams.check_content(path)
            self._visit(path)

    @property
    def others(self) -> list[Path]:
        """The files that could be tables, and that belong to no harness."""
        used = {file for log in self.logs for file in log.files}
        return [
            file
            for file in self._others
            if file not in used
            and self._by_products.isdisjoint(file.parts[len(self._path.parts) : -1])
        ]

    def _visit(self, path: Path) -> None:
        if path.is_dir():
            self._walk(path)
        else:
            self._take(path)

    def _walk(self, folder: Path) -> None:
        status = folder.stat()
        if status.st_ino and (status.st_dev, status.st_ino) in self._visited:
            return  # A link, such as `latest`.
        self._visited.add((status.st_dev, status.st_ino))
        entries = {entry.name: entry for entry in os.scandir(folder)}
        for parts in _LANDMARKS:
            if parts[0] in entries:
                landmark = folder.joinpath(*parts)
                if landmark.is_file() and self._take(landmark, "/".join(parts)):
                    return
        names = [name for name in entries if not name.startswith((".", "~$", "__MACOSX"))]
        names.sort(key=lambda name: (entries[name].is_symlink(), name))
        for name in [*names, *(name for name in _HIDDEN if name in entries)]:
            if entries[name].is_dir():
                self._walk(folder / name)
            elif streams.format_of(folder / name) in FORMATS:
                self._take(folder / name)

    def _take(self, path: Path, landmark: str | None = None) -> bool:
        """Read a file once, and say whether the folder whose `landmark` it is holds no more."""
        if path in self._taken:
            return False
        self._taken.add(path)
        file, is_new = File(path, self._choices, self._cache), self._is_new(path)
        if not (is_new or landmark):
            return False
        try:
            harness = self._harness(file)
        except InputError as error:
            if path == self._path or _NAMED_AS_A_LOG.fullmatch(path.name):
                raise
            self.skipped.append(error)
            return False
        if is_new and harness:
            self._read(harness, file)
        elif is_new:
            self._others.append(path)
        return harness is not None and landmark in harness.landmarks and harness.owns_folder(file)

    def _harness(self, file: File) -> Harness | None:
        try:
            harness = next((one for one in HARNESSES if one.recognises(file)), None)
        except InputError:
            # The table reader takes JSON Lines named `.json`, and says what is wrong with the rest.
            if file.format == ".csv" or (file.path == self._path and file.format != ".parquet"):
                return None
            if file.format == ".json" and re.match(rb"{.*}\s*\n{", file.data):
                return None
            raise
        if harness is None and _NAMED_AS_A_LOG.fullmatch(file.path.name):
            streams.check_content(file.path)
        return harness

    def _read(self, harness: Harness, file: File) -> None:
        self._by_products.update(harness.by_products)
        try:
            for found in harness.read(file):
                if isinstance(found, Log):
                    self.logs.append(found)
                else:
                    self.skipped.append(found)
        except NoScores as error:
            self.skipped.append(error)
        if file.path == self._path:
            for path in harness.stands_for(file):
                self._visit(path)
