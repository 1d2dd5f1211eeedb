"""Split Chinese into words with jieba."""

import re
import unicodedata
from importlib.metadata import version

from tealeaves.errors import import_extra

# Other scripts are left for the `words` rule to split.
_HAN = re.compile("([\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+)")


def name() -> str:
    """The tokenizer's name in a signature. Another dictionary gives other words."""
    import_extra("rjieba", "zh")
    return f"zh(rjieba-{version('rjieba')})"


def segment(text: str) -> list[str]:
    cut = import_extra("rjieba", "zh").cut
    parts = _HAN.split(unicodedata.normalize("NFC", text))
    return [word for at, part in enumerate(parts) for word in (cut(part) if at % 2 else [part])]
