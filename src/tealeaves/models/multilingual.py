"""Stop words for a corpus whose documents are in several languages."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from tealeaves.arrays import Bools, Ints
from tealeaves.corpus.languages import ENGLISH, LEAD_OVER_ENGLISH, LEAST_WORDS, stop_lists, telling
from tealeaves.corpus.sources import Corpus, CorpusOptions
from tealeaves.corpus.stop_words import OF_LANGUAGE, StopWords, follows_language, read_stop_words
from tealeaves.messages import Note, listed, option
from tealeaves.models.documents import Documents, read_documents

# A further language counts if its documents hold this share of the corpus's tokens,
_LEAST_OF_CORPUS = 0.01
# and its list takes this share of theirs that the earlier lists leave. A close relative's does not.
_LEAST_GAIN = 0.15


def with_stop_words(corpus: Corpus, options: CorpusOptions) -> tuple[Corpus, StopWords]:
    """A guess at the language rests on the corpus's start, so the rest is searched for others."""
    if not (corpus.is_language_guessed and follows_language(options["stop_words"])):
        return corpus, options["stop_words"]
    corpus = corpus.for_several_passes()
    documents = read_documents(corpus, corpus.tokenizer(options["tokenizer"]))
    codes, stop_words = _stop_words(documents, corpus.language or ENGLISH)
    if len(codes) == 1:
        return corpus, options["stop_words"]
    text = (
        f"The documents are in several languages ({listed(codes)}), so the stop words of each "
        f"were removed. To use one language's list, name it with {option('language')}."
    )
    return replace(corpus, notes=(*corpus.notes, Note("several-languages", text))), stop_words


def _stop_words(documents: Documents, guessed: str) -> tuple[list[str], list[str]]:
    """The languages that count, and their stop words."""
    bags = documents.bags()
    counts = sparse.csr_array(
        (bags.counts, bags.words, bags.starts), (len(documents), len(documents.vocabulary))
    )
    words = pl.Series(map(telling, documents.vocabulary), dtype=pl.String)
    codes, language = _languages(counts, words)
    sizes = np.bincount(language, documents.lengths, len(codes))

    lists: dict[str, tuple[str, ...]] = {}
    removed, votes = np.zeros(len(words), bool), np.zeros(len(words))
    first = codes.index(guessed)
    large = [at for at in np.argsort(-sizes) if sizes[at] >= _LEAST_OF_CORPUS * sizes.sum()]
    for at in dict.fromkeys([first, *large]):
        stop_words = read_stop_words(OF_LANGUAGE, codes[at])
        is_listed, tokens = _among(words, stop_words), (language == at).astype(float) @ counts
        # Some lists have English words (Malay's `china`), so one in a document shows nothing.
        new = counts[:, is_listed & ~removed]
        gained = ((language == at) & (np.diff(new.indptr) > 1)).astype(float) @ new
        enough = gained.sum() >= _LEAST_GAIN * tokens[~removed].sum()
        if at == first or (enough and np.count_nonzero(gained) >= LEAST_WORDS):
            lists[codes[at]] = stop_words
            removed |= is_listed
            votes += np.where(is_listed, tokens, -tokens)
    # `war` is a stop word in German and a theme in English, so its commoner use decides.
    kept = set(words.filter(removed & (votes < 0)))
    stopped = [word for own in lists.values() for word in own if word.casefold() not in kept]
    return list(lists), stopped


def _languages(counts: sparse.csr_array, words: pl.Series) -> tuple[list[str], Ints]:
    """The codes, and for each document the one whose stop words cover most of it."""
    codes = sorted(stop_lists(), key=lambda code: code != ENGLISH)
    language, most = np.zeros(counts.shape[0], int), np.zeros(counts.shape[0])
    on_any_list = _among(words, frozenset().union(*stop_lists().values()))
    counts, words = counts[:, on_any_list], words.filter(on_any_list)
    for at, code in enumerate(codes):
        weight = LEAD_OVER_ENGLISH if code == ENGLISH else 1
        covered = weight * (counts @ _among(words, stop_lists()[code]))
        language[covered > most], most = at, np.maximum(covered, most)
    return codes, language


def _among(words: pl.Series, stop_words: Iterable[str]) -> Bools:
    return words.is_in(list(map(str.casefold, stop_words))).fill_null(False).to_numpy()
