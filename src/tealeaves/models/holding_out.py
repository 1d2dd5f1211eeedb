"""Which documents to keep back for perplexity.

A model that has trained on a near-copy of a document predicts it too well, the more so the more
topics it has. So near-copies fall on one side. Their content picks the side, and order does not.
"""

from dataclasses import dataclass, replace

import numpy as np

from tealeaves.arrays import Bools, Ints
from tealeaves.corpus.copies import families_in_memory
from tealeaves.models.completion import FEWEST_DOCUMENTS
from tealeaves.models.documents import Documents


@dataclass(frozen=True)
class Split:
    held_out: Bools
    is_regrouped: bool
    """Whether near-copies made it differ from a split of single documents."""
    parts_copies: bool
    """Whether the documents were too much alike to keep near-copies on one side."""


def with_near_copies(documents: Documents) -> Documents:
    """With each near-copy in its original's family."""
    # Words are numbered as they came, and the search would depend on that.
    words = documents.vocabulary.rank("ordinal").to_numpy()[documents.words]
    families = families_in_memory(words, documents.lengths, documents.hashes, documents.families)
    return replace(documents, families=families)


def hold_out(documents: Documents, share: float) -> Split:
    # A folder of fits can be resumed only while this order stays as it is.
    keys = documents.hashes << np.uint64(32) | documents.hashes >> np.uint64(32)
    distinct, firsts = np.unique(keys, return_index=True)
    singly = np.isin(keys, _first_share(distinct, np.ones(len(distinct), int), share))

    # A family goes by its least key. One that is larger than the share would be all that is scored.
    families, leaders, sizes = np.unique(
        documents.families[firsts], return_index=True, return_counts=True
    )
    order = leaders.argsort()
    small = order[sizes[order] <= np.ceil(share * len(distinct))]
    if len(small) < FEWEST_DOCUMENTS:
        parted = np.intersect1d(documents.families[singly], documents.families[~singly])
        return Split(singly, is_regrouped=False, parts_copies=parted.size > 0)
    together = np.isin(documents.families, _first_share(families[small], sizes[small], share))
    return Split(together, is_regrouped=bool((together != singly).any()), parts_copies=False)


def _first_share(groups: Ints, sizes: Ints, share: float) -> Ints:
    """The first that hold this share of the documents between them, and never all."""
    before = sizes.cumsum() - sizes
    chosen: Ints = groups[:-1][before[:-1] < round(share * int(sizes.sum()), 6)]
    return chosen
