"""Count the n-grams that many predictions share with their references, all at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints


class Texts(NamedTuple):
    symbols: Ints
    """Those of all the texts, end to end, as numbers from 0."""
    lengths: Ints

    def totals(self, orders: int) -> Ints:
        """Each text's number of n-grams, for n from 1."""
        totals: Ints = np.maximum(self.lengths[:, None] - np.arange(orders), 0)
        return totals


class _Grams(NamedTuple):
    """The n-grams still in play. Each is the one before it, and one more symbol."""

    text: Ints
    end: Ints
    """Where its next symbol is."""
    number: Ints

    def kept(self, wanted: Bools) -> "_Grams":
        places = np.flatnonzero(wanted)
        return _Grams(*(part[places] for part in self))


def matches(predictions: Texts, segment: Ints, references: Sequence[Texts], orders: int) -> Floats:
    """For each prediction and n, its n-grams that its `segment` of some reference has as often.

    The references' n-grams are numbered once, segment by segment. A prediction's is looked up only
    if its first n - 1 symbols were found.
    """
    segments, sides = len(references[0].lengths), [predictions, *references]
    base = max(int(side.symbols.max(initial=0)) for side in sides) + 2
    # A last symbol that no n-gram may include marks the end of each text.
    symbols = [np.insert(side.symbols, side.lengths.cumsum(), base - 1) for side in sides]
    grams = []
    for side, own, number in zip(
        sides, symbols, [segment, *(np.arange(segments) for _ in references)], strict=True
    ):
        text = np.arange(len(side.lengths)).repeat(side.lengths)
        grams.append(_Grams(text, np.flatnonzero(own != base - 1), number[text]))
    found, edges = np.zeros((len(segment), orders)), np.arange(segments + 1)
    for order in range(orders):
        grams = [
            _Grams(one.text, one.end + 1, one.number * base + own[one.end])
            for one, own in zip(grams, symbols, strict=True)
        ]
        theirs = [one.kept(one.number % base != base - 1) for one in grams[1:]]
        known = np.sort(np.concatenate([one.number for one in theirs]))
        if not len(known):
            break
        known = known[np.diff(known, prepend=-1) > 0]
        theirs = [one._replace(number=known.searchsorted(one.number)) for one in theirs]
        most = np.max([np.bincount(one.number, minlength=len(known)) for one in theirs], 0)
        edges = known.searchsorted(edges * base)
        number = known.searchsorted(grams[0].number)
        ours = (
            grams[0]
            ._replace(number=number)
            .kept(known.take(number, mode="clip") == grams[0].number)
        )
        # Each prediction has a counter for each n-gram of its segment.
        sizes = np.diff(edges)[segment]
        counter = ours.number + (sizes.cumsum() - sizes - edges[segment])[ours.text]
        credit = np.minimum(most[ours.number] / np.bincount(counter)[counter], 1)
        found[:, order] = np.bincount(ours.text, credit, len(segment)).round()
        grams = [ours, *theirs]
    return found
