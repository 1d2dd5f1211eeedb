"""Topics as numbers: each distinct term is counted once, however many topics hold it."""

import unicodedata
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

import numpy as np

from tealeaves.arrays import Ints
from tealeaves.corpus.forms import Forms
from tealeaves.corpus.tokenizers import Spelling, Tokenizer
from tealeaves.topics.lists import Fit, Topic

# Term 0 occurs nowhere. It pads short topics.
NO_TERM = 0
CELLS_AT_ONCE = 8192


@dataclass(frozen=True)
class Terms:
    spellings: list[tuple[Spelling, ...]]
    """For each term, the runs of tokens that count as it."""
    ids: Ints
    """Topics by their top terms."""
    words: list[list[str]]
    """For each topic, its distinct words as given, not cut to the top."""
    listed: list[list[int]]
    """The terms of those words."""
    fits: Ints
    """For each topic, the number of the model and run that it is from."""

    @classmethod
    def of(
        cls,
        topics: Sequence[Topic],
        tokenizer: Tokenizer,
        top: int,
        tokenised: Container[Fit] = (),
        stems: Mapping[Fit, frozenset[str]] | None = None,
    ) -> "Terms":
        """The words of `tokenised` fits are tokens already, and `stems` are not cut again."""
        owners = ((topic.model, topic.run) for topic in topics)
        marks = ((fit in tokenised, (stems or {}).get(fit, frozenset())) for fit in owners)
        marked = [list(zip(t.words, repeat(mark))) for t, mark in zip(topics, marks, strict=True)]
        given = list(dict.fromkeys(chain.from_iterable(marked)))
        all_runs = tokenizer.spellings([word for word, _ in given], [mark[0] for _, mark in given])
        if tokenizer.forms:
            all_runs = _reduced(all_runs, [mark[1] for _, mark in given], tokenizer.forms)
        spellings: list[tuple[Spelling, ...]] = [()]
        known: dict[object, int] = {}
        term_of = {}
        for (word, mark), runs in zip(given, all_runs, strict=True):
            term_of[word, mark] = known.setdefault(runs or word, len(spellings))
            if term_of[word, mark] == len(spellings):
                spellings.append(runs)

        distinct: list[dict[int, str]] = [{} for _ in topics]
        ids = np.full((len(topics), min(top, max([2, *(len(t.words) for t in topics)]))), NO_TERM)
        for row, own, spelled in zip(ids, marked, distinct, strict=True):
            for word, mark in own:
                spelled.setdefault(term_of[word, mark], word)
            row[: len(spelled)] = list(spelled)[:top]
        fit_of: dict[object, int] = {}
        fits = [fit_of.setdefault((topic.model, topic.run), len(fit_of)) for topic in topics]
        words = [list(spelled.values()) for spelled in distinct]
        return cls(spellings, ids, words, list(map(list, distinct)), np.array(fits))

    def top(self, count: int) -> "Terms":
        return replace(self, ids=self.ids[:, :count])

    @property
    def sizes(self) -> Ints:
        sizes: Ints = (self.ids != NO_TERM).sum(1)
        return sizes

    def top_words(self) -> list[list[str]]:
        return [words[: self.ids.shape[1]] for words in self.words]

    def written(self) -> list[str]:
        """For each term, a word that stands for it; empty if it is not among the top ones."""
        words = [""] * len(self.spellings)
        for terms, given in zip(self.listed, self.top_words(), strict=True):
            for term, word in zip(terms, given, strict=False):
                words[term] = word
        return words

    def by_fit(self) -> list[Ints]:
        """The positions of each fit's topics."""
        order = np.argsort(self.fits, kind="stable")
        return np.split(order, np.bincount(self.fits).cumsum()[:-1])

    def groups(self) -> Iterator[tuple[Ints, Ints]]:
        """Positions and terms of topics of one length, few enough to work on in the cache.

        A topic of under two words has no pair to score, so it stands as all absent words.
        """
        sizes = self.sizes
        for size in np.unique(sizes).tolist():
            positions = np.flatnonzero(sizes == size)
            ids = self.ids[positions, :size] if size > 1 else self.ids[positions] * NO_TERM
            step = max(1, CELLS_AT_ONCE // ids.shape[1] ** 2)
            for start in range(0, len(positions), step):
                yield positions[start : start + step], ids[start : start + step]


def _reduced(
    terms: Sequence[tuple[Spelling, ...]], stems: Sequence[frozenset[str]], forms: Forms
) -> list[tuple[Spelling, ...]]:
    tokens = list({token for runs in terms for run in runs for token in run})
    reduced = dict(zip(tokens, forms.of(tokens), strict=True))

    def form(token: str, kept: frozenset[str]) -> str:
        composed = unicodedata.normalize("NFC", token)
        return composed if composed in kept else reduced[token]

    return [
        tuple(tuple(form(token, kept) for token in run) for run in runs)
        for runs, kept in zip(terms, stems, strict=True)
    ]
