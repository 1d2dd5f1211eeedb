"""Where to keep what is slow to fetch or build, and can be made again."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tealeaves.errors import InputError
from tealeaves.io.paths import as_path
from tealeaves.io.writing import atomic_write

VARIABLE = "TEALEAVES_CACHE"


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tealeaves")
    return as_path(os.environ.get(VARIABLE) or usual)


def kept(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives. A copy that is damaged or cannot be stored is just made again."""
    path = cache_folder() / f"{name}.crc"
    with suppress(OSError):
        stored = path.read_bytes()
        if (data := stored[4:]) and stored[:4] == _checksum(data):
            return data
    data = make()
    with suppress(InputError, OSError), atomic_write(path) as partial:
        partial.write_bytes(_checksum(data) + data)
    return data


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
