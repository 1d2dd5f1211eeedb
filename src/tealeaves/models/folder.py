"""The folder of a sweep. Each model in it says how it was made, so it needs no other record."""

import os
from collections.abc import Callable
from pathlib import Path

from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.messages import option
from tealeaves.topics.read.saved import SUFFIX, Header, load_header, saved_in

_REMEDY = f"Give {option('out')} a new or empty folder"
_RESUMING = f"To resume, repeat the first command; otherwise give {option('out')} a new folder"


def path_of(folder: Path, header: Header) -> Path:
    return folder / f"{header.name}-run{header.run}{SUFFIX}"


def check_ours(folder: Path) -> None:
    """Refuse a folder that `fit` did not write or cannot write."""
    with streams.reading(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(nearest, "this is a file", _REMEDY)
        if nearest == folder and saved_in(folder):
            return
        if not os.access(nearest, os.W_OK):
            raise InputError(nearest, "permission denied", _REMEDY)
        # A run that was killed while saving leaves a partial file.
        if nearest == folder and set(folder.iterdir()) - set(folder.glob(".partial-*")):
            raise InputError(folder, "this folder holds files that fit did not write", _REMEDY)


def finished(folder: Path, planned: Callable[[str, int, int], Header]) -> set[Path]:
    """The models already there. Each must be what this sweep would make of its place in a grid."""
    paths = saved_in(folder) if folder.is_dir() else []
    for path in paths:
        found = load_header(path)
        if path != path_of(folder, found):
            cause = f"this is run {found.run} of {found.name}, under another name"
            raise InputError(path, cause, "Move it out of the folder")
        if difference := _difference(found, planned(found.model, found.topics, found.run)):
            raise InputError(path, f"it was fitted with {difference}", _RESUMING)
    return set(paths)


def _difference(found: Header, planned: Header) -> str | None:
    if found.tokenizer != planned.tokenizer:
        return f"the tokenizer {found.tokenizer}"
    if found.stop_words != planned.stop_words:
        return "other stop words"
    if found.corpus != planned.corpus:
        return "another corpus"
    for name, value in found.settings.items():
        if value != planned.settings.get(name):
            return f"--{name.replace('_', '-')} {value}, not {planned.settings.get(name)}"
    return None if found == planned else "other settings"
