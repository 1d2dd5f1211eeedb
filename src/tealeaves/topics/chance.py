"""What random words of like frequency score: the yardstick for "is 0.12 good?"."""

import unicodedata
import zlib

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.topics.evidence import Evidence
from tealeaves.topics.terms import NO_TERM, Terms

# A topic that beats them all has p = 1 / 21.
DRAWS = 20
_LIKE_FREQUENCY = 1.25
_FEWEST_CANDIDATES = 50


def random_topics(terms: Terms, evidence: Evidence) -> Terms:
    """DRAWS sets for each topic in turn, each word swapped for another about as frequent.

    An absent word stays absent. A topic's own words seed its sets.
    """
    assert evidence.vocabulary
    words, counts = evidence.vocabulary.lexicon.words(), evidence.vocabulary.counts.sum(0)
    # Words' numbers depend on the workers; this order does not.
    order = np.lexsort((evidence.vocabulary.lexicon.hashes, counts))
    counts = counts[order]
    number: dict[int, int] = {}
    listed = []
    for ids, given in zip(terms.ids, terms.words, strict=True):
        random = np.random.default_rng(zlib.crc32(" ".join(given).encode()))
        frequencies = evidence.occurrences[ids[ids != NO_TERM]]
        for ranks in _like(frequencies, counts, random).tolist():
            listed.append([number.setdefault(rank, len(number) + 1) for rank in ranks])

    tokens = ["", *(words[order[rank]] if rank >= 0 else "" for rank in number)]
    ids = np.full((len(listed), terms.ids.shape[1]), NO_TERM)
    for row, drawn in zip(ids, listed, strict=True):
        row[: len(drawn)] = drawn
    spelled = [unicodedata.normalize("NFC", token) for token in tokens]
    return Terms(
        spellings=[((token,),) if token else () for token in tokens],
        ids=ids,
        words=[[spelled[term] for term in drawn] for drawn in listed],
        listed=listed,
        fits=terms.fits.repeat(DRAWS),
    )


def _like(frequencies: Ints, ascending: Ints, random: np.random.Generator) -> Ints:
    """Draws by words: distinct positions in `ascending`, and negative for no word."""
    middle = np.searchsorted(ascending, frequencies)
    reach = max(_FEWEST_CANDIDATES, len(frequencies))
    low = np.minimum(np.searchsorted(ascending, frequencies / _LIKE_FREQUENCY), middle - reach // 2)
    high = np.searchsorted(ascending, frequencies * _LIKE_FREQUENCY, side="right")
    low = np.clip(low, 0, max(len(ascending) - reach, 0))
    high = np.minimum(np.maximum(high, low + reach), len(ascending))

    drawn = np.tile(-1 - np.arange(len(frequencies)), (DRAWS, 1))
    for word in np.flatnonzero(frequencies)[: len(ascending)]:
        again = np.arange(DRAWS)
        while len(again):
            drawn[again, word] = random.integers(low[word], high[word], len(again))
            again = np.flatnonzero((drawn[:, :word] == drawn[:, [word]]).any(1))
    return drawn


def against_chance(scores: Floats, draws: Floats) -> dict[str, Floats]:
    """The columns that place scores among those of the random sets: draws by topics or models."""
    beaten = np.where(np.isnan(draws[0]), np.nan, (scores > draws + 1e-12).mean(0))
    return {"chance": draws.mean(0), "chance_sd": draws.std(0, ddof=1), "beats_chance": beaten}
