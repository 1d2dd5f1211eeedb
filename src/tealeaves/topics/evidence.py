"""Everything that measures need from a corpus, gathered in one pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.corpus.contexts import PLACES, ContextCounts, ContextLog, Contexts
from tealeaves.corpus.copies import Originals, Sample, Texts
from tealeaves.corpus.forms import Forms
from tealeaves.corpus.lexicon import WordCounts
from tealeaves.corpus.matching import Matcher
from tealeaves.corpus.scan import Counting, scan
from tealeaves.corpus.sources import Corpus, Recording, empty_corpus
from tealeaves.corpus.tokenizers import Spelling, Tokenizer
from tealeaves.corpus.tokens import BLOCKS, Tokens
from tealeaves.corpus.unspaced import check_spaced
from tealeaves.corpus.windows import DOCUMENT, Pairs, Window, WindowCounts
from tealeaves.errors import InputError
from tealeaves.messages import option
from tealeaves.parallel import cores, limited_to
from tealeaves.topics.terms import CELLS_AT_ONCE, Terms

MAX_PAIRS = 10_000_000
# Each thread counts on its own, so with very many pairs fewer are used.
_TALLY_BYTES = 2 << 30

# Where two words count as together.
Span = Window | Literal["context"]


@dataclass
class Needs:
    """Measures add to this before the corpus is read."""

    spans: set[Span] = field(default_factory=set)
    word_sets: list[Ints] = field(default_factory=list)
    """Rows of terms whose pairs must be counted, besides the topics themselves."""
    vocabulary: bool = False
    contexts: bool = False


@dataclass(frozen=True)
class Counts:
    """Arrays that broadcast to replicates x topics x word a x word b."""

    both: Floats
    a: Floats
    b: Floats
    total: Floats
    meeting: Floats
    """What one meeting of two words adds to `both`, on average over the corpus."""

    @property
    def present(self) -> Bools:
        return (self.a > 0) & (self.b > 0)


def replicates(by_block: Ints | Floats) -> Floats:
    """The whole corpus first, and then, if it is in blocks, the corpus without each."""
    whole = by_block.sum(0, keepdims=True, dtype=float)
    return whole if len(by_block) == 1 else np.concatenate([whole, whole - by_block])


class Evidence:
    def __init__(
        self, needs: Needs, matcher: Matcher, pairs: Pairs, blocks: int, originals: Originals | None
    ) -> None:
        self._matcher, self._blocks, self._originals = matcher, blocks, originals
        self.sample = Sample() if originals is None and blocks > 1 else None
        self.widening = 1.0
        """What errors must be multiplied by, for near-copies in different blocks."""
        self.occurrences = np.zeros(pairs.terms, np.int64)
        self.documents = np.zeros(BLOCKS, np.int64)
        self.tokens = self.checksum = 0
        self.snapshot: str | None = None
        windows = sorted(span for span in needs.spans if isinstance(span, Window))
        # Whole documents are counted apart: only a term's first occurrence matters to them.
        kinds = [w for w in windows if w != DOCUMENT], [w for w in windows if w == DOCUMENT]
        self._windows = [WindowCounts(pairs, kind, blocks) for kind in kinds if kind]
        self.near = ContextCounts(pairs, blocks) if "context" in needs.spans else None
        self.vocabulary = WordCounts(blocks) if needs.vocabulary or needs.contexts else None
        self._log = ContextLog() if needs.contexts else None

    def add(self, tokens: Tokens) -> None:
        if self.sample:
            self.sample.add(Texts.of(tokens))
        elif self._originals:
            tokens.families = self._originals.families(Texts.of(tokens))
        hits = self._matcher.hits(tokens)
        real = tokens.documents.lengths > 0
        self.documents += np.bincount(tokens.blocks[real], minlength=BLOCKS)
        self.tokens += len(tokens)
        self.checksum += int(tokens.documents.hashes[real].sum())
        self.occurrences += np.bincount(hits.terms, minlength=len(self.occurrences))
        for counts in self._windows:
            counts.add(hits)
        if self.near:
            self.near.add(hits)
        if self.vocabulary:
            numbers = self.vocabulary.add(tokens)
            if self._log:
                self._log.add(hits, numbers, self._blocks)

    def merge(self, other: "Evidence") -> None:
        self.occurrences += other.occurrences
        self.documents += other.documents
        self.tokens += other.tokens
        self.checksum += other.checksum
        if self.sample and other.sample:
            self.sample.merge(other.sample)
        for mine, theirs in zip(self._windows, other._windows, strict=True):
            mine.merge(theirs)
        if self.near and other.near:
            self.near.merge(other.near)
        if self.vocabulary and other.vocabulary:
            renumbered = self.vocabulary.merge(other.vocabulary)
            if self._log and other._log:
                self._log.merge(other._log, renumbered)

    def reduce_vocabulary(self, forms: Forms) -> None:
        """Count the corpus's other words by form too, as the terms were."""
        if self.vocabulary:
            words = forms.of(self.vocabulary.lexicon.words())
            self.vocabulary, renumbered = self.vocabulary.renamed(words)
            if written := self._log:
                self._log = ContextLog()
                self._log.merge(written, renumbered)

    @property
    def fingerprint(self) -> str:
        """The same for the same documents, in any order or format."""
        return f"{self.documents.sum()}d,{self.tokens}t,{self.checksum % 2**64 >> 32:08x}"

    @cached_property
    def contexts(self) -> Contexts:
        assert self._log
        return self._log.drain(self.occurrences)

    def counts(
        self, span: Span, terms: Ints, *, whole_only: bool = False, rows: slice = slice(0, None)
    ) -> Counts:
        """Of the words in `rows`, by the first of them and all that follow it."""

        def summed(by_block: Ints | Floats) -> Floats:
            return replicates(by_block.sum(0, keepdims=True) if whole_only else by_block)

        first, second = terms[..., rows], terms[..., rows.start :]
        if span == "context":
            assert self.near
            both, single, total = map(summed, self.near.of(first, second))
            meeting = np.full(len(total), 1 / PLACES)
        else:
            counted = next(c for c in self._windows if span in c.windows)
            both, single, total = map(summed, counted.of(span, first, second))
            meetings, shared = summed(counted.meetings[:, counted.windows.index(span)]).T
            meeting = np.maximum(shared, 1) / np.maximum(meetings, 1)
        of_corpus = total[:, None, None, None], meeting[:, None, None, None]
        return Counts(both, single[..., : first.shape[-1], None], single[..., None, :], *of_corpus)

    def strips(
        self, span: Span, terms: Ints, *, whole_only: bool = False
    ) -> Iterator[tuple[slice, Counts]]:
        """The counts on and above the diagonal, in rows few enough to work on in the cache."""
        size, start = terms.shape[-1], 0
        while start < size:
            height = max(CELLS_AT_ONCE // (size - start), 1)
            rows = slice(start, start := start + height)
            yield rows, self.counts(span, terms, whole_only=whole_only, rows=rows)

    def symmetric(
        self, span: Span, terms: Ints, of: Callable[[Counts], Floats], *, whole_only: bool = False
    ) -> Floats:
        """Words by words, for a function of their counts that is the same either way round."""
        size = terms.shape[-1]
        for rows, counts in self.strips(span, terms, whole_only=whole_only):
            strip = of(counts)
            if not rows.start:
                matrix = np.empty((*strip.shape[:-2], size, size))
            matrix[..., rows.start :, rows] = strip.mT
            matrix[..., rows, rows.start :] = strip
        return matrix


@dataclass(frozen=True)
class Reference:
    """A corpus and how to read it."""

    corpus: Corpus
    tokenizer: Tokenizer
    scheduler: Any = None

    def gather(self, terms: Terms, needs: Needs, *, blocks: int = BLOCKS) -> Evidence:
        matcher = Matcher(terms.spellings, self.tokenizer.lexicon)
        pairs = _pairs(terms.spellings, [terms.ids, *needs.word_sets])
        words = [word for topic in terms.top_words() for word in topic]
        look = partial(check_spaced, self.corpus.name, self.tokenizer, terms=list(set(words)))
        threads = max(_TALLY_BYTES // (4 * blocks * len(pairs) * max(len(needs.spans), 1)), 1)

        def count(corpus: Corpus, originals: Originals | None) -> Evidence:
            new_tally = partial(Evidence, needs, matcher, pairs, blocks, originals)
            with limited_to(threads if threads < cores() else None):
                return scan(corpus, Counting(self.tokenizer, new_tally, look), self.scheduler)

        recording = Recording(self.corpus)
        evidence = count(recording.corpus, None)
        if not evidence.tokens:
            raise empty_corpus(self.corpus)
        if evidence.sample:
            again = recording.again()
            remedy = evidence.sample.remedy(can_count_again=again is not None)
            if again and remedy.originals:
                del evidence  # Or both passes' counts would be in memory at once.
                evidence = count(again, remedy.originals)
            evidence.sample, evidence.widening = None, remedy.widening
        if self.tokenizer.forms:
            evidence.reduce_vocabulary(self.tokenizer.forms)
        evidence.snapshot = self.corpus.index.snapshot if self.corpus.index else None
        return evidence


def check_pairs(word_sets: list[Ints], times: int = 1, remedy: str = "") -> None:
    asked = times * sum(rows.size * (rows.shape[1] - 1) // 2 for rows in word_sets)
    if asked > MAX_PAIRS:
        cause = f"{asked:,} pairs of words is over the limit of {MAX_PAIRS:,}"
        usual = f"Give a lower {option('top')}, or fewer topics at once"
        raise InputError("topics", cause, usual + remedy)


def _pairs(spellings: list[tuple[Spelling, ...]], word_sets: list[Ints]) -> Pairs:
    check_pairs(word_sets)
    firsts, seconds = [], []
    for rows in word_sets:
        above, below = np.triu_indices(rows.shape[1], 1)
        firsts.append(rows[:, above].ravel())
        seconds.append(rows[:, below].ravel())
    return Pairs(spellings, np.concatenate(firsts), np.concatenate(seconds))
