"""Save fitted models, and load them. The format's reader is in `topics`, which needs it too."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tealeaves.io.archives import Archive
from tealeaves.io.writing import atomic_write
from tealeaves.topics.read.saved import HEADER, Header, SavedModel, is_saved, load

__all__ = ["Header", "SavedModel", "as_saved", "load", "opening", "save"]


def save(model: SavedModel, path: Path) -> None:
    """Write the model whole or not at all. The same model always gives the same bytes."""
    lists = {"vocabulary.json": model.vocabulary, "openings.json": model.openings}
    with atomic_write(path, private=True) as partial, Archive(partial, "w") as archive:
        for member, value in {HEADER: model.header, **lists}.items():
            with archive.open(member, "w", force_zip64=True) as stream:
                stream.write(msgspec.json.encode(value))
        for name in ("topic_words", "document_topics", "positions", "hashes", "prior"):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.save(stream, getattr(model, name), allow_pickle=False)


def as_saved(origin: Any) -> SavedModel | None:
    """The model, if this is one of ours or the path of one."""
    if isinstance(origin, Path) and is_saved(origin):
        return load(origin)
    return origin if isinstance(origin, SavedModel) else None


def opening(text: str, length: int, *, slack: int) -> tuple[str, bool]:
    """A document's start on one line, and whether it was cut: at a space, if one is in `slack`."""
    start = " ".join(text[: 2 * length].split())
    if len(start) <= length:
        return start, False
    space = start.rfind(" ", length - slack, length)
    return start[: space if space > 0 else length], True
