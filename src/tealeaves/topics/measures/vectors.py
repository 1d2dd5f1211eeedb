"""Compare words as vectors.

Every similarity here needs only a word-by-word matrix of overlaps: sums of products, or sums of
minima. So dense and sparse vectors share the formulas. A zero vector is similar to nothing.
"""

from typing import Literal

import numpy as np

from tealeaves.arrays import Floats
from tealeaves.topics.measures.base import Pairing, ranked_pairs

Overlap = Literal["products", "minima"]


def overlaps(vectors: Floats, kind: Overlap) -> Floats:
    """Of the rows of each matrix."""
    if kind == "products":
        return vectors @ vectors.swapaxes(-1, -2)
    rows = [np.minimum(row[..., None, :], vectors).sum(-1) for row in np.moveaxis(vectors, -2, 0)]
    return np.stack(rows, axis=-2)


def _share(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)


def _own(matrix: Floats) -> tuple[Floats, Floats]:
    own = matrix.diagonal(axis1=-2, axis2=-1)
    return own[..., :, None], own[..., None, :]


def cosine(products: Floats) -> Floats:
    a, b = _own(products)
    return ranked_pairs(_share(products, np.sqrt(a * b)))


def centroid(products: Floats) -> Floats:
    """Each word's cosine with the sum of them all."""
    return _to_sum(products.sum(-1), products.diagonal(axis1=-2, axis2=-1))


def _to_sum(with_sum: Floats, with_itself: Floats) -> Floats:
    squared_lengths = with_itself * with_sum.sum(-1, keepdims=True)
    return _share(with_sum, np.sqrt(np.maximum(squared_lengths, 0)))


def dice(minima: Floats) -> Floats:
    a, b = _own(minima)
    return ranked_pairs(_share(2 * minima, a + b))


def jaccard(minima: Floats) -> Floats:
    a, b = _own(minima)
    return ranked_pairs(_share(minima, a + b - minima))


SIMILARITIES: dict[str, tuple[Overlap, Pairing]] = {
    "cosine": ("products", cosine),
    "dice": ("minima", dice),
    "jaccard": ("minima", jaccard),
    "centroid": ("products", centroid),
}


def of_rows(similarity: str, vectors: Floats) -> Floats:
    """One of `SIMILARITIES`, between the rows of each matrix."""
    if similarity == "centroid":  # It needs no product of two different rows.
        total = vectors.sum(-2, keepdims=True)
        return _to_sum(np.vecdot(vectors, total), np.vecdot(vectors, vectors))
    kind, pairing = SIMILARITIES[similarity]
    return pairing(overlaps(vectors, kind))
