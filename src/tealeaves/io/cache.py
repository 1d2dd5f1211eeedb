"""Where to keep what is slow to fetch or build, and can be made again."""

import os
from pathlib import Path

from tealeaves.io.paths import as_path

VARIABLE = "TEALEAVES_CACHE"


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tealeaves")
    return as_path(os.environ.get(VARIABLE) or usual)
