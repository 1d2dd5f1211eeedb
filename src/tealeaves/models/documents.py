"""A corpus in memory as runs of word numbers: read, and pruned."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Ints
from tealeaves.corpus.batch import TOKEN_END, Batch, TokenBatch
from tealeaves.corpus.forms import Forms, Stems
from tealeaves.corpus.identifiers import RowCounter
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.scan import in_order
from tealeaves.corpus.sources import Corpus, empty_corpus
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import InputError
from tealeaves.jit import kernel, u64
from tealeaves.messages import option, plural
from tealeaves.models.saved import opening

OPENING_CHARACTERS = 600
# A topic is judged by its top ten words.
_FEWEST_WORDS = 10
_NUMBER = r"^[-+]?\d[\d.,:/%-]*$"


class Bags(NamedTuple):
    """Each document's distinct words, and how often it holds each."""

    words: Ints
    counts: Ints
    starts: Ints


@dataclass(frozen=True)
class Documents:
    vocabulary: pl.Series
    words: Ints
    lengths: Ints
    hashes: Ints
    positions: Ints
    """Places in the corpus, among the documents that have tokens."""
    families: Ints

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Ints:
        """With one more, for the end."""
        return np.concatenate([[0], self.lengths.cumsum()])

    @property
    def fingerprint(self) -> str:
        """Order counts, since it changes a fit."""
        weighted = self.hashes * (2 * np.arange(len(self), dtype=np.uint64) + 1)
        return f"{len(self)}d,{len(self.words)}t,{int(weighted.sum()):016x}"

    def only(self, keep: Bools) -> Self:
        if keep.all():
            return self
        columns = self.lengths, self.hashes, self.positions, self.families
        by_document = (column[keep] for column in columns)
        return type(self)(self.vocabulary, self.words[keep.repeat(self.lengths)], *by_document)

    def within(self, vocabulary: pl.Series) -> Self:
        """Numbered by this vocabulary, and without the tokens outside it."""
        renumbered = places(self.vocabulary, vocabulary, -1)
        words, lengths = _renumber(self.words, self.starts, renumbered)
        return replace(self, vocabulary=vocabulary, words=words, lengths=lengths)

    def by_form(self, forms: Forms | None, *, readable: bool = False) -> Self:
        """With one word for each form. A `readable` stem is spelled as its commonest word."""
        if forms is None:
            return self
        words = pl.DataFrame(
            {
                "word": self.vocabulary,
                "form": pl.Series(forms.of(self.vocabulary.to_list()), dtype=pl.String),
                "rarity": -np.bincount(self.words, minlength=len(self.vocabulary)),
            }
        )
        firsts = words.sort("rarity", "word").unique("form", keep="first", maintain_order=True)
        numbers = places(words["form"], firsts["form"], -1)
        names = firsts["word" if readable and isinstance(forms, Stems) else "form"]
        return replace(self, vocabulary=names, words=numbers[self.words])

    def bags(self, step: int = 1, first: int = 0) -> Bags:
        """Of every `step`th token of each document, beginning at `first`."""
        return Bags(*_bags(self.words, self.starts, len(self.vocabulary), step, first))


def places(words: pl.Series, vocabulary: pl.Series, absent: int) -> Ints:
    numbers = pl.Series(np.arange(len(vocabulary), dtype=np.int32))
    found = words.replace_strict(vocabulary, numbers, default=absent, return_dtype=pl.Int32)
    return found.to_numpy()


def words_of(lexicon: Lexicon, tokenizer: Tokenizer) -> pl.Series:
    """Tokenizers that normalise give decomposed text. The others' words must stay as they are."""
    words: pl.Series = pl.Series([lexicon.written().decode()]).str.split(TOKEN_END)[0][:-1]
    return words.str.normalize("NFC") if tokenizer.normalises else words


def read_documents(
    corpus: Corpus,
    tokenizer: Tokenizer,
    openings: list[str] | None = None,
    rows: RowCounter | None = None,
) -> Documents:
    """Read in order. `openings` receives the start of each document, and `rows` its place."""
    [documents] = read_in_parts(corpus, tokenizer, openings, math.inf, rows)
    return documents


def read_in_parts(
    corpus: Corpus,
    tokenizer: Tokenizer,
    openings: list[str] | None,
    part_tokens: float,
    rows: RowCounter | None = None,
) -> Generator[Documents, None, None]:
    """Each part has its own vocabulary, and ends with the batch that fills it."""
    part, done, has_words = _Part(tokenizer, openings), 0, False
    with closing(in_order(corpus, tokenizer)) as batches:
        for batch, tokens in batches:
            if part.tokens >= part_tokens:
                documents, part = part.finished(done), _Part(tokenizer, openings)
                done += len(documents)
                yield documents
            part.add(batch, tokens)
            if rows:
                rows.add(batch, tokens.documents.hashes != 0)
            has_words |= part.tokens > 0
    if not has_words:
        raise empty_corpus(corpus)
    yield part.finished(done)


class _Part:
    def __init__(self, tokenizer: Tokenizer, openings: list[str] | None) -> None:
        self._tokenizer, self._openings, self._lexicon = tokenizer, openings, Lexicon()
        self._batches: list[tuple[Ints, ...]] = []
        self._texts: list[str | None] = []
        self.tokens = 0

    def add(self, batch: Batch | TokenBatch, tokens: Tokens) -> None:
        lengths, hashes = tokens.documents.lengths, tokens.documents.hashes
        # A document of stop words alone has no length left, but it has a hash and a place.
        real = hashes != 0
        by_document = lengths[real], hashes[real], tokens.families[real]
        self._batches.append((self._lexicon.add(tokens).copy(), *by_document))
        self.tokens += len(tokens)
        if self._openings is not None:
            self._texts += _texts(batch, self._tokenizer, real)

    def finished(self, first: int) -> Documents:
        words, lengths, hashes, families = map(np.concatenate, zip(*self._batches, strict=True))
        vocabulary = words_of(self._lexicon, self._tokenizer)
        positions = first + np.arange(len(lengths))
        documents = Documents(vocabulary, words, lengths, hashes, positions, families)
        if self._openings is not None:
            texts = enumerate(self._texts)
            self._openings += (text or _from_tokens(documents, place) for place, text in texts)
        return documents


def pruned(
    training: Documents,
    name: str,
    min_documents: int,
    max_share: float,
    *,
    keep_numbers: bool = False,
) -> Documents:
    """With only the words that are neither rare nor everywhere, the most widespread first."""
    holders = np.bincount(training.bags().words, minlength=len(training.vocabulary))
    wanted = (holders >= min_documents) & (holders <= max_share * len(training))
    is_number = training.vocabulary.str.contains(_NUMBER).to_numpy()
    kept = np.flatnonzero(wanted if keep_numbers else wanted & ~is_number)
    if len(kept) < _FEWEST_WORDS <= wanted.sum():
        cause = "nearly all of its words are numbers, which are left out"
        raise InputError(name, cause, f"Give {option('keep_numbers', True)}")
    if len(kept) < _FEWEST_WORDS:
        raise InputError(
            name,
            f"a fit needs {_FEWEST_WORDS} different words, and this has only "
            f"{plural(len(kept), 'word')} in at least {min_documents:,} and at most "
            f"{max_share:.0%} of its {plural(len(training), 'document')} to train on",
            "Give more documents (in a text file, one a line), or loosen "
            f"{option('min_documents')} and {option('max_share')}",
        )
    ranked = pl.DataFrame({"rarity": -holders[kept], "word": training.vocabulary.gather(kept)})
    known = training.within(ranked.sort("rarity", "word")["word"])
    return known.only(known.lengths > 0)


def _texts(batch: Batch | TokenBatch, tokenizer: Tokenizer, real: Bools) -> Sequence[str | None]:
    if isinstance(batch, TokenBatch):  # An index keeps no text.
        return [None] * int(real.sum())
    if batch.by_line and tokenizer.segmenter is None:
        # Cut as folding cuts, to which CR LF is two line ends.
        batch = replace(batch, data=batch.data.replace(b"\r", b"\n"))
    texts = batch.documents()
    return [_opening(texts[place]) for place in np.flatnonzero(real).tolist()]


def _from_tokens(documents: Documents, place: int) -> str:
    words = documents.words[documents.starts[place] : documents.starts[place + 1]]
    return _opening(" ".join(documents.vocabulary.gather(words[:OPENING_CHARACTERS]).to_list()))


def _opening(text: str) -> str:
    text = text.lstrip()[: 2 * OPENING_CHARACTERS].replace(TOKEN_END, " ").replace("\ufeff", "")
    start, is_cut = opening(text, OPENING_CHARACTERS, slack=OPENING_CHARACTERS // 2)
    return f"{start[: OPENING_CHARACTERS - 1]}…" if is_cut else start


@kernel
def _renumber(words: Ints, starts: Ints, renumbered: Ints) -> tuple[Ints, Ints]:
    kept = np.empty(len(words) + 1, np.int32)
    lengths = np.empty(len(starts) - 1, np.int64)
    size = 0
    for document in range(len(lengths)):
        before = size
        for token in range(starts[document], starts[document + 1]):
            kept[u64(size)] = number = renumbered[u64(words[u64(token)])]
            size += number >= 0
        lengths[document] = size - before
    return kept[:size], lengths


@kernel
def _bags(
    words: Ints, starts: Ints, vocabulary: int, step: int, first: int
) -> tuple[Ints, Ints, Ints]:
    distinct, counts = np.empty(len(words), np.int32), np.zeros(len(words), np.int32)
    bag_starts = np.zeros(len(starts), np.int64)
    latest = np.full(vocabulary, -1, np.int64)
    size = 0
    for document in range(len(starts) - 1):
        for token in range(starts[document] + first, starts[document + 1], step):
            word = u64(words[u64(token)])
            is_new = latest[word] < bag_starts[document]
            latest[word] = entry = size if is_new else latest[word]
            distinct[u64(entry)] = word
            counts[u64(entry)] += 1
            size += is_new
        bag_starts[document + 1] = size
    return distinct[:size], counts[:size], bag_starts
