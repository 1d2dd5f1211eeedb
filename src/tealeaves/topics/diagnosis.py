"""Why a topic is bad: its kind, its twin, its weakest word, and the pairs that never meet.

Whether a topic has a fault follows model-labelled ratings: see `python -m training.kinds`. Which
of Mimno's kinds it then is, is told from the graph of which words go together.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.result import table
from tealeaves.topics.cohesion import bonds, core, filler_words
from tealeaves.topics.evidence import Counts, Evidence
from tealeaves.topics.measures.associations import smooth_npmi
from tealeaves.topics.measures.base import ranked_pairs
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from tealeaves.topics.terms import NO_TERM, Terms


class Limits(NamedTuple):
    """What makes a fault."""

    core: float = 0.5
    """The least that a good topic's central words are bound to the rest."""
    boilerplate: float = 0.4
    generic: float = 0.5
    """These two are shares of a topic's words."""


LIMITS = Limits()

# A word seen less often than this could look unrelated by luck.
_FEWEST_OCCURRENCES = 10
# In smoothed NPMI: a firm link, and anything above chance.
_LINKED, RELATED = 0.12, 0.02
# Shares of related pairs: in a word that strays, in a random topic, and in one that hangs loose.
_STRAY, _RANDOM, _LOOSE = 0.3, 0.35, 0.7
_FREQUENCY_SPREAD = 30
_FEWEST_WORDS = 4
# A word in this share of all windows is generic, in any language.
_EVERYWHERE = 0.1
# The share of their words that twins have in common.
_TWINS = 0.7


def diagnose(
    terms: Terms,
    evidence: Evidence | None,
    labels: Sequence[str],
    limits: Limits = LIMITS,
    *,
    copied: Bools | bool = False,
) -> tuple[pl.DataFrame, list[Floats]]:
    """The table, and each topic's words by its words in smoothed NPMI; NaN for an absent word.

    `copied` marks the topics that are made of text which the corpus repeats.
    """
    words = terms.top_words()
    boilerplate, generic = filler_words(terms)
    filler = boilerplate | generic
    by_counts = np.full(len(words), None)
    weakest: list[str | None] = [None] * len(words)
    unseen = np.full(len(words), np.nan)
    associations: list[Floats] = [np.broadcast_to(np.nan, (len(topic),) * 2) for topic in words]
    for positions, ids in terms.groups():
        if evidence is None or len(words[positions[0]]) < 2:
            continue
        both = evidence.symmetric(HEADLINE_WINDOW, ids, _strength_and_meetings, whole_only=True)
        strengths, meetings = both
        alone = evidence.counts(HEADLINE_WINDOW, ids.reshape(-1, 1), whole_only=True)
        present = alone.a.reshape(ids.shape) > 0
        unseen[positions] = ranked_pairs(meetings == 0).mean(-1)
        to_others = strengths.sum(-1) - strengths.diagonal(axis1=1, axis2=2)
        weak = np.where(present, to_others, np.inf).argmin(-1)
        everywhere = (alone.a > _EVERYWHERE * alone.total).reshape(ids.shape)
        own_filler, frequency = filler[positions, : ids.shape[1]], evidence.occurrences[ids]
        by_counts[positions] = _kinds(strengths, frequency, own_filler, everywhere, limits.core)
        shown = np.where(present[:, :, None] & present[:, None, :], strengths, np.nan)
        for row, (topic, enough) in enumerate(zip(positions, present.sum(-1), strict=True)):
            associations[topic] = shown[row]
            weakest[topic] = words[topic][weak[row]] if enough > 2 else None

    twins = [None if twin is None else labels[twin] for twin in _twins(terms)]
    sizes = np.where(terms.sizes < _FEWEST_WORDS, np.inf, terms.sizes)
    by_words = {
        "duplicate": np.array([twin is not None for twin in twins]),
        "boilerplate": (boilerplate.sum(1) / sizes >= limits.boilerplate) | copied,
        "generic": generic.sum(1) / sizes >= limits.generic,
    }
    kinds = np.select(list(by_words.values()), list(by_words), by_counts)
    frame = table(
        words=pl.Series(words, dtype=pl.List(pl.String)),
        kind=pl.Series(kinds.tolist(), dtype=pl.String),
        weakest_word=pl.Series(weakest, dtype=pl.String),
        unseen_pairs=unseen,
        twin=pl.Series(twins, dtype=pl.String),
    )
    return frame, associations


def _strength_and_meetings(counts: Counts) -> Floats:
    return np.concatenate([smooth_npmi(counts), counts.both])


def _twins(terms: Terms) -> list[int | None]:
    """For each topic, the earlier one of its fit that it repeats, and that is itself no repeat."""
    twins: list[int | None] = [None] * len(terms.ids)
    sets = [set(row) - {NO_TERM} for row in terms.ids.tolist()]
    for positions in terms.by_fit():
        holders: dict[int, list[int]] = defaultdict(list)
        for topic in positions.tolist():
            own = sets[topic]
            # A twin lacks few of these words, so it holds one of the rarest: the rest need no look.
            rarest = sorted((holders[term] for term in own), key=len)
            candidates = set().union(*rarest[: int(len(own) * (1 - _TWINS)) + 1])
            shares = {c: len(own & sets[c]) / max(len(own), len(sets[c])) for c in candidates}
            if max(shares.values(), default=0) >= _TWINS:
                twins[topic] = max(sorted(shares), key=shares.__getitem__)
            else:
                for term in own:
                    holders[term].append(topic)
    return twins


def _kinds(
    strengths: Floats, frequency: Ints, filler: Bools, everywhere: Bools, least_core: float
) -> list[str | None]:
    """For topics of one length. Words too rare to judge play no part."""
    size, judged = strengths.shape[-1], frequency >= _FEWEST_OCCURRENCES
    words = judged.sum(-1)
    others = np.maximum(words - 1, 1)
    strengths = strengths * (judged[:, :, None] & judged[:, None, :] & ~np.eye(size, dtype=bool))
    links, related = strengths > _LINKED, strengths > RELATED
    of_word = related.sum(-1) / others[:, None]
    of_topic = of_word.sum(-1) / np.maximum(words, 1)

    holds = core(bonds(strengths, filler)) * (size - 1) / others >= least_core
    # Raters forgive a stray, unless it is clearly below chance with every other word.
    alien = (~filler & ((strengths < -RELATED).sum(-1) == others[:, None])).any(-1)

    group = _within(links, size)
    connected = group.max(-1) == words
    far_ends = (judged & (_within(links, 2) < words[:, None])).any(-1)
    mostly_alone = (group >= 3).sum(-1) < words / 2
    strays = (judged & (of_word < _STRAY)).any(-1) | (_within(related, size).max(-1) < words)

    # One very common or very rare word is usual, so the second of each is taken.
    commonest = np.sort(frequency * judged)[:, -2]
    rarest = np.sort(np.where(judged, frequency, np.inf))[:, 1]
    common = ~holds & (everywhere.mean(-1) > 0.5)
    rules = [
        ("coherent", holds & ~alien),
        # Where a corpus has few themes, their words are common too, but they stay linked.
        ("generic", common & mostly_alone),
        # A word that strays from most but is firmly linked to one came in along a chain.
        ("chained", connected & (strays | (far_ends & (of_topic < _LOOSE)))),
        ("random", (of_topic < _RANDOM) | (mostly_alone & (of_topic < 0.5))),
        ("intruded", strays | (~connected & (of_topic < _LOOSE))),
        # Mimno's "unbalanced". Common words bind loosely to rare ones, and raters do not mind.
        ("coherent", ~common & (commonest > _FREQUENCY_SPREAD * rarest)),
    ]
    names, conditions = zip(*rules, strict=True)
    # What is left has most pairs above chance, and few that are firm.
    kinds = np.select(conditions, names, "generic").astype(object)
    kinds[(words < _FEWEST_WORDS) | (words < size / 2)] = None
    return list(kinds)


def _within(links: Bools, steps: int) -> Ints:
    """How many words each reaches in `steps` links (rounded up to a power of two), itself too."""
    reach = (links | np.eye(links.shape[-1], dtype=bool)).astype(np.float32)
    for _ in range((steps - 1).bit_length()):
        nearer, reach = reach, np.minimum(reach @ reach, 1)
        if np.array_equal(nearer, reach):
            break
    reached: Ints = (reach > 0).sum(-1)
    return reached
