"""Why a topic is bad: its kind, its weakest word, and the pairs that never meet.

Mimno's kinds are told from the graph of which words go together. The paper labels them by eye.
These thresholds were set on topics of each kind built from Wikipedia; `python -m benchmarks kinds`
measures how often they are right.
"""

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.result import table
from tealeaves.topics.evidence import Evidence
from tealeaves.topics.measures.associations import smooth_npmi
from tealeaves.topics.measures.base import ranked_pairs
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from tealeaves.topics.terms import Terms

# A word seen less often than this could look unrelated by luck.
_FEWEST_OCCURRENCES = 10
# In smoothed NPMI: a firm link, and anything above chance.
_LINKED, _RELATED = 0.12, 0.02
# Shares of related pairs: in a word that strays, in a random topic, and in one that hangs loose.
_STRAY, _RANDOM, _LOOSE = 0.3, 0.35, 0.7
_FREQUENCY_SPREAD = 30
_FEWEST_WORDS = 4


def diagnose(terms: Terms, evidence: Evidence | None) -> tuple[pl.DataFrame, list[Floats]]:
    """The table, and each topic's words by its words in smoothed NPMI; NaN for an absent word."""
    words = terms.top_words()
    kinds: list[str | None] = [None] * len(words)
    weakest: list[str | None] = [None] * len(words)
    unseen = np.full(len(words), np.nan)
    associations: list[Floats] = [np.full((len(topic),) * 2, np.nan) for topic in words]
    for positions, ids in terms.groups():
        if evidence is None or len(words[positions[0]]) < 2:
            continue
        counts = evidence.counts(HEADLINE_WINDOW, ids, whole_only=True)
        strengths = smooth_npmi(counts)[0]
        present = counts.present[0].diagonal(axis1=1, axis2=2)
        unseen[positions] = ranked_pairs(counts.both[0] == 0).mean(-1)
        to_others = strengths.sum(-1) - strengths.diagonal(axis1=1, axis2=2)
        weak = np.where(present, to_others, np.inf).argmin(-1)
        frequency = evidence.occurrences[ids]
        found = _kinds(strengths, frequency >= _FEWEST_OCCURRENCES, frequency)
        shown = np.where(counts.present[0], strengths, np.nan)
        for row, (topic, enough) in enumerate(zip(positions, present.sum(-1), strict=True)):
            associations[topic] = shown[row]
            weakest[topic] = words[topic][weak[row]] if enough > 2 else None
            kinds[topic] = found[row]
    frame = table(
        words=pl.Series(words, dtype=pl.List(pl.String)),
        kind=pl.Series(kinds, dtype=pl.String),
        weakest_word=pl.Series(weakest, dtype=pl.String),
        unseen_pairs=unseen,
    )
    return frame, associations


def _kinds(strengths: Floats, judged: Bools, frequency: Ints) -> list[str | None]:
    """For topics of one length. Only the `judged` words play a part."""
    size = strengths.shape[-1]
    words = judged.sum(-1)
    strengths = strengths * (judged[:, :, None] & judged[:, None, :] & ~np.eye(size, dtype=bool))
    links, related = strengths > _LINKED, strengths > _RELATED
    of_word = related.sum(-1) / np.maximum(words - 1, 1)[:, None]
    of_topic = of_word.sum(-1) / np.maximum(words, 1)

    group = _within(links, size)
    connected = group.max(-1) == words
    far_ends = (judged & (_within(links, 2) < words[:, None])).any(-1)
    mostly_alone = (group >= 3).sum(-1) < words / 2
    strays = (judged & (of_word < _STRAY)).any(-1) | (_within(related, size).max(-1) < words)

    # One very common or very rare word is usual, so the second of each is taken.
    commonest = np.sort(frequency * judged)[:, -2]
    rarest = np.sort(np.where(judged, frequency, np.inf))[:, 1]
    rules = {
        # A word that strays from most but is firmly linked to one came in along a chain.
        "chained": connected & (strays | (far_ends & (of_topic < _LOOSE))),
        "random": (of_topic < _RANDOM) | (mostly_alone & (of_topic < 0.5)),
        "intruded": strays | (~connected & (of_topic < _LOOSE)),
        "unbalanced": commonest > _FREQUENCY_SPREAD * rarest,
    }
    kinds = np.select(list(rules.values()), list(rules), "coherent").astype(object)
    kinds[words < _FEWEST_WORDS] = None
    return list(kinds)


def _within(links: Bools, steps: int) -> Ints:
    """How many words each reaches in `steps` links (rounded up to a power of two), itself too."""
    reach = (links | np.eye(links.shape[-1], dtype=bool)).astype(np.float32)
    for _ in range((steps - 1).bit_length()):
        reach = np.minimum(reach @ reach, 1)
    reached: Ints = (reach > 0).sum(-1)
    return reached
