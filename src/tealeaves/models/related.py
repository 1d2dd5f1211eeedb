"""Which words the generalised Pólya urn (Mimno et al. 2011) raises together."""

import numpy as np
from scipy import sparse

from tealeaves.arrays import Floats, Ints
from tealeaves.jit import kernel, u64
from tealeaves.models.documents import Documents

_RARE_IDF = 3


def related_words(documents: Documents, related: int) -> sparse.csr_array:
    """A[v, w] is in proportion to idf(v) times the documents that hold both; columns sum to 1.

    A column keeps its diagonal, and what its `related` largest other entries have above the next
    largest. Kept whole, a few of many near-equal words would get the weight of all of them.
    A common word keeps only its diagonal, in both its row and its column.
    """
    size = len(documents.vocabulary)
    if not related:
        return sparse.eye_array(size, dtype=np.float32, format="csr")
    bags = documents.bags()
    holders = np.bincount(bags.words, minlength=size)
    idf = np.log(len(documents) / holders)
    is_rare = idf >= _RARE_IDF
    held = sparse.csr_array((is_rare[bags.words], bags.words, bags.starts), (len(documents), size))
    held.eliminate_zeros()
    by_word = held.tocsc()
    rows, values = _largest(
        held.indices, held.indptr, by_word.indices, by_word.indptr, idf, min(related, size) + 1
    )
    values = values - values[:, -1:]
    own = np.where(is_rare, idf * holders, 1)
    totals = own + values.sum(1)
    columns, places = np.nonzero(values)
    entries = values[columns, places] / totals[columns], (rows[columns, places], columns)
    matrix = sparse.coo_array(entries, (size, size)) + sparse.diags_array(own / totals)
    return sparse.csr_array(matrix, dtype=np.float32)


@kernel
def _largest(
    words: Ints, document_starts: Ints, holders: Ints, word_starts: Ints, idf: Floats, kept: int
) -> tuple[Ints, Floats]:
    """For each word, the others of most weight, in falling order."""
    rows, values = np.zeros((len(idf), kept), np.int32), np.zeros((len(idf), kept))
    together, met = np.zeros(len(idf), np.int32), np.empty(len(idf) + 1, np.int32)
    for word in range(len(idf)):
        distinct = 0
        for document in holders[word_starts[word] : word_starts[word + 1]]:
            for entry in range(document_starts[document], document_starts[document + 1]):
                met[u64(distinct)] = other = words[u64(entry)]
                distinct += together[u64(other)] == 0
                together[u64(other)] += 1
        together[word] = 0
        for other in met[:distinct]:
            value = idf[u64(other)] * together[u64(other)]
            together[u64(other)] = 0
            place = kept - 1
            if value > values[word, place]:
                while place and value > values[word, place - 1]:
                    rows[word, place] = rows[word, place - 1]
                    values[word, place] = values[word, place - 1]
                    place -= 1
                rows[word, place], values[word, place] = other, value
    return rows, values
