"""Find where terms, single words or phrases, occur in a run of tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tealeaves.arrays import Ints
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.tokenizers import Spelling
from tealeaves.corpus.tokens import Documents, Tokens
from tealeaves.jit import i64, kernel, u64


@dataclass(frozen=True)
class Hits:
    """Occurrences of terms, ordered by their last token."""

    terms: Ints
    firsts: Ints
    lasts: Ints
    documents: Documents
    blocks: Ints
    """Each document's."""

    @cached_property
    def document(self) -> Ints:
        return np.searchsorted(self.documents.ends, self.lasts, side="right")


class Matcher:
    """A trie of the terms' words, last word first, so that hits come out in order."""

    def __init__(
        self,
        terms: Sequence[Sequence[Spelling]],
        lexicon_of: Callable[[list[str]], Lexicon] = Lexicon.of,
    ) -> None:
        spellings = [(run, term) for term, runs in enumerate(terms) for run in runs]
        words = list(dict.fromkeys(word for run, _ in spellings for word in run))
        number = {word: position for position, word in enumerate(words)}
        self.lexicon = lexicon_of(words)

        # Node n, for n below len(words), is word n on its own.
        term_at = [-1] * len(words)
        children: dict[tuple[int, int], int] = {}
        for run, term in spellings:
            node = number[run[-1]]
            for word in reversed(run[:-1]):
                node = children.setdefault((node, number[word]), len(term_at))
                if node == len(term_at):
                    term_at.append(-1)
            term_at[node] = term
        edges = np.array(sorted((*edge, child) for edge, child in children.items()), np.int64)
        parents, self._edge_words, self._edge_children = edges.reshape(-1, 3).T.copy()
        self._first_edge = np.searchsorted(parents, np.arange(len(term_at) + 1))
        self._term_at = np.array(term_at, np.int32)
        self._most_per_token = len({len(run) for run, _ in spellings})

    def hits(self, tokens: Tokens) -> Hits:
        positions, words = self.lexicon.find(tokens)
        terms, firsts, lasts = np.empty((3, len(words) * self._most_per_token + 1), np.int32)
        found = _match(
            positions, words, tokens.documents.ends,
            self._term_at, self._first_edge, self._edge_words, self._edge_children,
            terms, firsts, lasts,
        )  # fmt: skip
        return Hits(terms[:found], firsts[:found], lasts[:found], tokens.documents, tokens.blocks)


@kernel
def _match(
    positions: Ints, words: Ints, document_ends: Ints,
    term_at: Ints, first_edge: Ints, edge_words: Ints, edge_children: Ints,
    terms: Ints, firsts: Ints, lasts: Ints,
) -> int:  # fmt: skip
    found = document = document_start = 0
    for last in range(len(words)):
        while positions[last] >= document_ends[u64(document)]:
            document_start = document_ends[u64(document)]
            document += 1
        first, node = last, i64(words[last])
        while True:
            terms[u64(found)] = term_at[u64(node)]
            firsts[u64(found)] = positions[u64(first)]
            lasts[u64(found)] = positions[last]
            found += term_at[u64(node)] >= 0

            low, end = first_edge[u64(node)], first_edge[u64(node + 1)]
            adjacent = positions[u64(max(first - 1, 0))] == positions[u64(first)] - 1
            if not (adjacent & (low < end) & (positions[u64(first)] > document_start)):
                break
            first -= 1
            high = end - 1
            while low < high:
                middle = (low + high) // 2
                if edge_words[middle] < words[first]:
                    low = middle + 1
                else:
                    high = middle
            if edge_words[low] != words[first]:
                break
            node = edge_children[low]
    return found
