"""Write safely: whole or not at all, and CSV that a spreadsheet opens without running any of it."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError

# A spreadsheet skips white space before it looks for a formula, and Japanese Excel takes
# full-width signs for the plain ones.
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Give a hidden name beside `path` to write to, which becomes `path` if all goes well.

    A file replaces a file, and a folder only an empty folder.
    """
    # Through any link, so that the link stays and the move is within one file system.
    target = path.resolve()
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise InputError(path, "this is a device or a pipe", "Name a file")
    partial = target.with_name(f".partial-{secrets.token_hex(4)}-{target.name[-100:]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(target)
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error})"
        raise InputError(path, cause, "Choose another path, or free some space") from error
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        elif partial.exists():
            partial.unlink()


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
