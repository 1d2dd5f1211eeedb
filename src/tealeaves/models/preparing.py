"""Hold documents out, and choose the vocabulary from the rest."""

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Ints
from tealeaves.errors import InputError
from tealeaves.messages import option, plural
from tealeaves.models.documents import Documents

# A topic is judged by its top ten words.
FEWEST_WORDS = 10


def choose_held_out(hashes: Ints, share: float) -> Bools:
    """By content, so that copies of a document fall on one side and order plays no part."""
    # The high bits choose the jackknife's blocks, so the low ones lead here.
    keys = hashes << np.uint64(32) | hashes >> np.uint64(32)
    distinct = np.unique(keys)
    count = min(int(np.ceil(round(share * len(distinct), 6))), len(distinct) - 1)
    held_out: Bools = keys < distinct[count]
    return held_out


def pruned(training: Documents, name: str, min_documents: int, max_share: float) -> Documents:
    """With only the words that are neither rare nor everywhere, the most widespread first."""
    holders = np.bincount(training.bags().words, minlength=len(training.vocabulary))
    kept = np.flatnonzero((holders >= min_documents) & (holders <= max_share * len(training)))
    if len(kept) < FEWEST_WORDS:
        raise InputError(
            name,
            f"of the {plural(len(training), 'document')} to train on, at least {min_documents:,} "
            f"and at most {max_share:.0%} hold only {plural(len(kept), 'word')}; "
            f"a fit needs {FEWEST_WORDS}",
            "Give more documents (in a text file, one a line), or loosen "
            f"{option('min_documents')} and "
            f"{option('max_share')}",
        )
    ranked = pl.DataFrame({"rarity": -holders[kept], "word": training.vocabulary.gather(kept)})
    known = training.within(ranked.sort("rarity", "word")["word"])
    return known.only(known.lengths > 0)
