"""Word similarity from WordNet's hierarchy, through NLTK."""

import io
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from tealeaves.arrays import Bools
from tealeaves.errors import InputError, import_extra
from tealeaves.io.paths import as_path
from tealeaves.messages import option
from tealeaves.topics.measures.similarity import Comparer, pairwise

# Where Debian's and Ubuntu's `wordnet` package puts the database.
_SYSTEM_FOLDER = "/usr/share/wordnet"
# WordNet lists senses by frequency; with all of them, most words are close in some rare one.
_SENSES = 3
_LEXICOGRAPHER_FILES = 45


@dataclass(frozen=True)
class WordNet:
    """Wu and Palmer's similarity of the closest common senses, as nouns or as verbs."""

    folder: str | None
    name = f"wordnet,wu-palmer,{_SENSES}-senses"

    def prepare(self, words: Sequence[str]) -> tuple[Bools | None, Comparer]:
        reader = _reader(str(as_path(self.folder or os.environ.get("WNSEARCHDIR", _SYSTEM_FOLDER))))
        senses = [
            [reader.synsets("_".join(word.split()), part)[:_SENSES] for part in "nv"]
            for word in words
        ]

        def compare(a: int, b: int) -> float:
            # In a fixed order, since NLTK's answer can depend on which sense asks.
            alike = zip(senses[a], senses[b], strict=True)
            pairs = (sorted(pair) for of_a, of_b in alike for pair in product(of_a, of_b))
            if not (any(senses[a]) and any(senses[b])):
                return np.nan
            return float(max((x.wup_similarity(y) or 0 for x, y in pairs), default=0))

        return np.array([any(parts) for parts in senses]), pairwise(compare)


@cache
def _reader(folder: str) -> Any:
    nltk = import_extra("nltk", "wordnet")
    if not Path(folder, "data.noun").is_file():
        raise InputError(
            folder,
            "there is no WordNet database here",
            f"Install the system's wordnet package, or name its folder with {option('wordnet')}",
        )

    class Reader(nltk.corpus.reader.WordNetCorpusReader):  # type: ignore[misc,name-defined]
        """Reads a bare database. NLTK also wants two things that similarity never uses."""

        def open(self, file: str) -> Any:
            if file == "lexnames":
                return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
            return super().open(file)

        def map_wn(self, version: str = "") -> None:
            return None

    nltk.data.path.append(folder)  # NLTK opens only folders that are listed here.
    with warnings.catch_warnings(action="ignore"):  # That other languages are not loaded.
        return Reader(folder, None)
