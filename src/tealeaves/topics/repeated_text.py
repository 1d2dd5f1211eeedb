"""How much of a topic's score comes from text that the corpus repeats.

The words of a footer, a template or a retweet always occur together, so a topic made of them
outscores any real theme. The start of the corpus is counted again with each such passage once.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tealeaves.arrays import Bools, Floats
from tealeaves.corpus.batch import BATCH_BYTES, Batch, TokenBatch
from tealeaves.corpus.matching import Matcher
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.corpus.windows import Pairs
from tealeaves.messages import Note, listed
from tealeaves.topics.error_bars import Models
from tealeaves.topics.evidence import Evidence, Needs
from tealeaves.topics.measures.associations import smooth_npmi
from tealeaves.topics.measures.base import ranked_pairs
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from tealeaves.topics.scoring import USUAL_TOP
from tealeaves.topics.terms import Terms

MATTERS = 0.02
"""The least of a model's smoothed NPMI that is worth a word."""
REMEDY = "Remove the copies, footers or templates from the corpus, and fit and score again."

# A passage is repeated if so many documents have the same run of so many tokens.
_DOCUMENTS, _RUN = 3, 5
# A topic of repeated text scores above this, so without one the sample is left unread.
_STRONG = 0.25
# With fewer tokens left, smoothing alone would pull every score down.
_FEWEST_TOKENS = 2000
_MOST_BYTES = 8 * BATCH_BYTES
_MIX = np.uint64(0x9E3779B97F4A7C15)


class RepeatedText(NamedTuple):
    strength: Floats
    """Each topic's smoothed NPMI."""
    gain: Floats
    """What it would lose if each repeated passage stood only once."""

    @classmethod
    def of(
        cls,
        terms: Terms,
        evidence: Evidence | None,
        sample: Sequence[Batch | TokenBatch],
        tokenizer: Tokenizer,
    ) -> "RepeatedText":
        terms, none = terms.top(USUAL_TOP), np.zeros(len(terms.ids))
        whole = _strength(terms, evidence) if evidence else none
        sample = list(filter(_is_small, sample))
        if whole.max() < _STRONG or not sample:
            return cls(whole, none)
        parts = list(map(tokenizer.tokens, sample))
        once = list(map(_without, parts, _said_before(parts)))
        if not _FEWEST_TOKENS <= sum(map(len, once)) < sum(map(len, parts)):
            return cls(whole, none)
        as_it_is, without = _counted(terms, tokenizer, parts, once)
        # Copies that crowd the start of a corpus may count for little in the whole.
        return cls(whole, np.minimum(as_it_is - without, np.maximum(whole - without, 0)))

    @property
    def is_copied(self) -> Bools:
        """The topics that owe most of a high score to it."""
        return (self.strength >= _STRONG) & (2 * self.gain > self.strength)

    def notes(self, models: Models) -> Iterator[Note]:
        gains = models.means(self.gain)
        flattered = (gains >= MATTERS) & (models.means(self.is_copied.astype(float)) > 0)
        if names := models.names.filter(flattered).to_list():
            yield Note(
                "repeated-text",
                "Text that the corpus repeats, such as retweets or a footer, raises the "
                f"smooth_npmi of {listed(names)} by {'up to' if names[1:] else 'about'} "
                f"{gains[flattered].max():.2f}. {REMEDY}",
            )


def _is_small(batch: Batch | TokenBatch) -> bool:
    """A batch that ends in a huge document would cost more to search than the corpus to count."""
    size = len(batch.data) if isinstance(batch, Batch) else batch.stored_bytes
    return size <= _MOST_BYTES


def _strength(terms: Terms, evidence: Evidence) -> Floats:
    means = np.zeros(len(terms.ids))
    for positions, ids in terms.groups():
        matrix = evidence.symmetric(HEADLINE_WINDOW, ids, smooth_npmi, whole_only=True)[0]
        means[positions] = ranked_pairs(matrix).mean(-1)
    return means


def _counted(terms: Terms, tokenizer: Tokenizer, *corpora: list[Tokens]) -> Iterator[Floats]:
    """The topics' strengths in each."""
    matcher = Matcher(terms.spellings, tokenizer.lexicon)
    first, second = (terms.ids[:, side].ravel() for side in np.triu_indices(terms.ids.shape[1], 1))
    pairs = Pairs(terms.spellings, first, second)
    for parts in corpora:
        evidence = Evidence(Needs({HEADLINE_WINDOW}), matcher, pairs, 1, None)
        for part in parts:
            evidence.add(part)
        yield _strength(terms, evidence)


def _without(tokens: Tokens, repeated: Bools) -> Tokens:
    """A near-copy goes whole: its id or link would stay as a document, and dilute the rest."""
    lengths = tokens.documents.lengths
    in_each = np.diff(np.append(0, repeated.cumsum())[tokens.documents.ends], prepend=0)
    return tokens.only(~(repeated | (3 * in_each >= 2 * lengths).repeat(lengths)))


def _said_before(parts: Sequence[Tokens]) -> list[Bools]:
    """For each token, whether it is in a repeated passage that an earlier document has too."""
    hashes = np.concatenate([part.hashes for part in parts])
    lengths = np.concatenate([part.documents.lengths for part in parts])
    document = np.arange(len(lengths)).repeat(lengths)
    starts = np.flatnonzero(document[: 1 - _RUN] == document[_RUN - 1 :])
    runs = np.zeros(len(starts), np.uint64)
    for offset in range(_RUN):
        runs = (runs ^ runs >> np.uint64(32) ^ hashes[starts + offset]) * _MIX
    # With its place in the low bits, a plain sort puts a run's occurrences in the corpus's order.
    bits = np.uint64(len(hashes).bit_length())
    keys = np.sort(runs >> bits << bits | starts.astype(np.uint64))
    runs = keys >> bits
    starts = (keys - (runs << bits)).astype(np.int64)
    is_first = np.diff(runs, prepend=~runs[:1]) != 0
    run, holder = is_first.cumsum() - 1, document[starts]
    holders = np.bincount(run, is_first | (np.diff(holder, prepend=-1) != 0))
    again = starts[(holders[run] >= _DOCUMENTS) & (holder != holder[is_first][run])]
    covered = np.zeros(len(hashes), bool)
    covered[again[:, None] + np.arange(_RUN)] = True
    return np.split(covered, np.cumsum(list(map(len, parts)))[:-1])
