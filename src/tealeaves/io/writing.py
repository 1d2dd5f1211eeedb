"""Write safely: whole or not at all, and CSV that a spreadsheet opens without running any of it."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import polars as pl

from tealeaves.errors import InputError

# A spreadsheet skips white space before it looks for a formula, and Japanese Excel takes
# full-width signs for the plain ones.
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"


# From each hidden folder in use to the path that it is for.
_unfinished: dict[Path, Path] = {}


@contextmanager
def atomic_write(path: Path, *, private: bool = False, replace: bool = False) -> Iterator[Path]:
    """Give a hidden path to write a file or folder to, which becomes `path` if all goes well.

    No one else can read it meanwhile, nor afterwards if it is `private`, as users' text must be.
    A file replaces a file, and a folder only an empty folder, unless told to `replace` a full one.
    """
    # Through any link, so that the link stays and the move is within one file system.
    target = path.resolve()
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise InputError(path, "this is a device or a pipe", "Name a file")
    hidden = target.with_name(f".partial-{secrets.token_hex(4)}")
    try:
        _unfinished[hidden] = target
        target.parent.mkdir(parents=True, exist_ok=True)
        hidden.mkdir(0o700)
        yield (partial := hidden / f"new{target.suffix[:20]}")
        for made in (partial, *partial.rglob("*")) if private else ():
            _keep_to_owner(made)
        if replace and target.is_dir():
            target.rename(hidden / "old")
        partial.replace(target)
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error})"
        raise InputError(path, cause, "Choose another path, or free some space") from error
    finally:
        _discard(hidden, target)


def discard_unfinished() -> None:
    """For a process that is about to end while other threads may still be writing."""
    for hidden, target in list(_unfinished.items()):
        _discard(hidden, target)


def _discard(hidden: Path, target: Path) -> None:
    with suppress(OSError):
        if not target.exists():  # Stopped between the two moves of a replacement.
            (hidden / "old").rename(target)
    shutil.rmtree(hidden, ignore_errors=True)
    _unfinished.pop(hidden, None)


def _keep_to_owner(path: Path) -> None:
    with suppress(PermissionError):  # Some file systems, such as FAT, have no permissions.
        path.chmod(path.stat().st_mode & 0o700)


def open_private(path: Path) -> BinaryIO:
    """Open a file to add to. If it is new, only its owner can read it."""
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))


def safe_csv(frame: pl.DataFrame) -> str:
    """An apostrophe leads any text that could pass for a formula. Numbers stay as they are.

    Text is always quoted, since some spreadsheets also split cells at semicolons.
    """
    frame = flattened(frame).with_columns(_defused(pl.col(pl.String)))
    header = pl.DataFrame({"name": frame.columns}, {"name": pl.String})
    names = header.select(_defused(pl.col("name"))).transpose()
    return "".join(
        part.write_csv(include_header=False, quote_style="non_numeric") for part in (names, frame)
    )


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists and categories as plain text, and NaN as unknown."""
    lists = [name for name, kind in frame.schema.items() if isinstance(kind, pl.List)]
    return frame.fill_nan(None).with_columns(
        pl.selectors.categorical().cast(pl.String),
        pl.selectors.enum().cast(pl.String),
        *(pl.col(name).cast(pl.List(pl.String)).list.join(", ") for name in lists),
    )


def _defused(text: pl.Expr) -> pl.Expr:
    live = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(live).then("'" + text).otherwise(text).name.keep()
