"""Match words by their stem or lemma. A word is reduced once, however often it occurs."""

import hashlib
import re
import threading
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from itertools import product, repeat
from typing import Any, Literal

import numpy as np
import polars as pl

from tealeaves.arrays import Bytes, Ints
from tealeaves.corpus.batch import TOKEN_END
from tealeaves.corpus.languages import ENGLISH
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.tokens import Documents, NumberedTokens, Tokens
from tealeaves.errors import InputError, OptionError, import_extra
from tealeaves.io.cache import kept
from tealeaves.jit import eight_bytes, kernel, u64
from tealeaves.messages import option

Match = Literal["exact", "stem", "lemma", "porter"]

# Words are shortlisted for stemming by their first bytes, in a table of hashes of this many bits.
_HEAD_BYTES, _HEAD_BITS = (2, 3, 4, 6), 17
# Where that cannot be done, a table of this many bits keeps the hashes of words of other stems.
_UNWANTED_BITS = 17
# An index with fewer words is stemmed too quickly for its stems to be worth a file.
_LEAST_KEPT = 100_000
_MIX = np.uint64(0x9E3779B97F4A7C15)
_IRREGULAR = {"die": "dy", "lie": "ly", "tie": "ty", "sky": "ski"}
_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs"}
_CAPITAL_NOUNS = ("de", "lb")

_composed, _decomposed = (partial(unicodedata.normalize, form) for form in ("NFC", "NFD"))


@dataclass(frozen=True)
class Forms(ABC):
    """A way to reduce a language's words, so that those of one form count as one."""

    match: Match
    language: str

    @property
    @abstractmethod
    def name(self) -> str:
        """For a signature."""

    @abstractmethod
    def of(self, words: Sequence[str]) -> list[str]:
        """Each word's form, in NFC and never empty."""

    @abstractmethod
    def lexicon(self, forms: Sequence[str], *, folded: bool) -> Lexicon:
        """One that finds a token under the number of its form. `folded` is as `words` leaves it."""


def choose_forms(match: Match | None, language: str) -> Forms | None:
    """None if words must match as they are."""
    if match in (None, "exact"):
        return None
    if match == "porter" and language != ENGLISH:
        cause = f"Porter's stemmer is for English, and the language is {language!r}"
        raise OptionError("match", cause, f"Use {option('match', 'stem')}")
    forms = Lemmas("lemma", language) if match == "lemma" else Stems(match or "stem", language)
    try:
        forms.of(["word"])
    except (KeyError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        remedy = "Leave it out, or from Python give a tokenizer function that reduces words"
        raise OptionError("match", f"there are no {match}s for {language!r}", remedy) from None
    return forms


class Stems(Forms):
    @property
    def name(self) -> str:
        return f"{self.match}({self.language},pystemmer-{version('PyStemmer')})"

    def of(self, words: Sequence[str]) -> list[str]:
        import Stemmer

        # A stemmer serves one thread, and is quick to make. Its own cache would only slow it.
        stemmer = Stemmer.Stemmer("porter" if self.match == "porter" else self.language, 0)
        words = list(map(_composed, words))
        stems: list[str] = stemmer.stemWords(words)
        return stems if all(stems) else [s or word for s, word in zip(stems, words, strict=True)]

    def lexicon(self, forms: Sequence[str], *, folded: bool) -> Lexicon:
        known = folded and self.language in (ENGLISH, "de")
        heads = [head for stem in forms for head in self.heads(stem)] if known else [""]
        return _StemLexicon(self, forms, heads)

    def heads(self, stem: str) -> list[str]:
        """Every folded word with this English or German stem starts with one of these."""
        if self.language == ENGLISH:
            # The stemmer cuts endings, and may then rewrite the last letters.
            head = re.sub(r"(?<=b)le?$|(?<=.)[ei]$", "", stem)
            return [_decomposed(head), _IRREGULAR.get(stem, head), f"{head[:1]}ying"]
        # The stemmer cuts endings, and drops umlauts however they are written.
        letters = stem[: _HEAD_BYTES[-1]]
        ways = ([one, f"{one}\u0308", f"{one}e"] if one in "aou" else [one] for one in letters)
        return [_decomposed("".join(way)) for way in product(*ways)]


class Lemmas(Forms):
    @property
    def name(self) -> str:
        return f"lemma({self.language},simplemma-{version('simplemma')})"

    def of(self, words: Sequence[str]) -> list[str]:
        given = pl.Series("word", words, pl.String).str.normalize("NFC")
        rows = _lemmas(self.language).filter(pl.col("word").is_in(given.implode()))
        return given.replace(rows["word"], rows["lemma"]).to_list()

    def lexicon(self, forms: Sequence[str], *, folded: bool) -> Lexicon:
        inflected = _lemmas(self.language).filter(pl.col("lemma").is_in(list(forms)))
        number = {form: place for place, form in enumerate(forms)}
        number |= {word: number[lemma] for word, lemma in inflected.rows()}
        return _ListedLexicon(number | {_decomposed(word): at for word, at in number.items()})


@cache
def _lemmas(language: str) -> pl.DataFrame:
    """Each `word` that is not its own `lemma`. The table takes seconds to make, so it is kept."""
    import_extra("simplemma", "lemma")
    name = f"lemmas-{language}-simplemma-{version('simplemma')}.arrow"
    return pl.read_ipc(kept(name, lambda: _lemma_table(language).write_ipc(None).getvalue()))


def _lemma_table(language: str) -> pl.DataFrame:
    from simplemma.strategies import DefaultDictionaryFactory

    listed = DefaultDictionaryFactory().get_dictionary(_SIMPLEMMA_CODES.get(language, language))
    # Tokens have lost their case, so one entry must stand for all: a noun's, where case marks it.
    nouns = language in _CAPITAL_NOUNS
    lemmas: dict[str, str] = {}
    for word, lemma in listed.items():
        if (folded := word.casefold()) not in lemmas or word.islower() != nouns:
            lemmas[folded] = lemma.casefold()

    def last(word: str) -> str:
        """A lemma must reduce to itself, or lemmatised topics would miss their own words."""
        chain = [word]
        while (word := lemmas.get(word, word)) not in chain:
            chain.append(word)
        return min(chain[chain.index(word) :])

    pairs = [(word, last(word)) for word, lemma in lemmas.items() if lemma != word]
    rows = pl.DataFrame(pairs, ["word", "lemma"], orient="row")
    rows = rows.select(pl.all().str.normalize("NFC")).unique("word", keep="first")
    is_one_token = pl.col("lemma").str.contains(r"^[\p{L}\p{M}\p{N}]+$")
    return rows.filter(pl.col("word") != pl.col("lemma"), is_one_token)


class _ListedLexicon(Lexicon):
    """Finds each listed word under the number that it is given."""

    def __init__(self, numbers: dict[str, int]) -> None:
        super().__init__()
        self._listed = Lexicon.of(numbers)
        self._numbers = np.array(list(numbers.values()), np.int32)

    def find(self, tokens: Tokens) -> tuple[Ints, Ints]:
        positions, listed = self._listed.find(tokens)
        return positions, self._numbers[listed]


class _StemLexicon(Lexicon):
    """A stem's words cannot be listed beforehand, so those that may have it are stemmed, once."""

    def __init__(self, stems: Stems, wanted: Sequence[str], heads: Iterable[str]) -> None:
        super().__init__()
        self._stems, self._wanted = stems, {stem: at for at, stem in enumerate(wanted)}
        self._heads = _head_table(heads)
        self._start()

    def _start(self) -> None:
        # Other threads wait for a word's stem, and do not make it too.
        self._lock = threading.RLock()
        self._met, self._numbers = Lexicon(), np.empty(0, np.int32)
        self._unwanted = np.zeros(1 << _UNWANTED_BITS, np.uint64)

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | dict.fromkeys(["_lock", "_met", "_numbers", "_unwanted"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start()

    def _translated(self, vocabulary: Tokens) -> Ints:
        with self._lock:
            if self._translation and self._translation[0] is vocabulary:
                return self._translation[1]
            if len(self._heads) or len(vocabulary) < _LEAST_KEPT:
                return super()._translated(vocabulary)
            wanted = pl.Series(_hashes(self._wanted)).implode()
            likely = _stem_hashes(self._stems, vocabulary).is_in(wanted).to_numpy()
            positions, numbers = self.find(vocabulary.only(likely))
            table = np.full(len(vocabulary), -1, np.int32)
            table[np.flatnonzero(likely)[positions]] = numbers
            self._translation = vocabulary, table
            return table

    def find(self, tokens: Tokens) -> tuple[Ints, Ints]:
        if isinstance(tokens, NumberedTokens):
            return super().find(tokens)
        positions, spans, hashes = _shortlist(
            tokens.text, tokens.spans, tokens.hashes, self._heads, self._unwanted
        )
        none = Documents(np.empty(0, np.int64), np.empty(0, np.uint64))
        with self._lock:
            first = len(self._met)
            words = self._met.add(Tokens(tokens.text, spans, hashes, none))
            if (last := len(self._met)) > len(self._numbers):
                self._numbers = np.pad(self._numbers, (0, last))
            stems = self._stems.of(self._met.words(first))
            self._numbers[first:last] = list(map(self._wanted.get, stems, repeat(-1)))
        return _known(positions, words, hashes, self._numbers, self._unwanted)


def _stem_hashes(stems: Stems, vocabulary: Tokens) -> pl.Series:
    """For each word of an index. They are kept, since an index is there to be read again."""

    def make() -> bytes:
        words = vocabulary.text.tobytes().rstrip(b"\0").decode().split(TOKEN_END)
        return _hashes(stems.of(words)).tobytes()

    digest = hashlib.sha256(stems.name.encode() + vocabulary.text.tobytes()).hexdigest()
    return pl.Series(np.frombuffer(kept(f"stems-{digest[:32]}", make), np.uint64))


def _hashes(words: Iterable[str]) -> Ints:
    return Tokens.of_words(TOKEN_END.join(words).encode()).hashes


def _head_table(heads: Iterable[str]) -> Bytes:
    """Empty, if a word may start with anything."""
    table = np.zeros(1 << _HEAD_BITS, np.uint8)
    keys = []
    for head in {head.encode() for head in heads}:
        if not head:
            return table[:0]
        for whole in [head] if len(head) > 1 else [head + bytes([byte]) for byte in range(256)]:
            size = max(size for size in _HEAD_BYTES if size <= len(whole))
            keys.append(int.from_bytes(whole[:size], "little") << 64 - 8 * size)
    mixed = np.array(keys, np.uint64)
    table[(mixed ^ mixed >> np.uint64(40)) * _MIX >> np.uint64(64 - _HEAD_BITS)] = 1
    return table


@kernel
def _shortlist(
    text: Bytes, spans: Ints, hashes: Ints, heads: Bytes, unwanted: Ints
) -> tuple[Ints, Ints, Ints]:
    positions = np.empty(len(spans) + 1, np.int32)
    found = 0
    for token in range(len(spans)):
        positions[u64(found)] = token
        if len(heads):
            start, may_match = eight_bytes(text, np.int64(spans[token, 0])), 0
            for size in _HEAD_BYTES:
                key = start << u64(64 - 8 * size)
                may_match |= heads[(key ^ key >> u64(40)) * _MIX >> u64(64 - _HEAD_BITS)]
            found += may_match
        else:
            found += unwanted[hashes[token] >> u64(64 - _UNWANTED_BITS)] != hashes[token]
    kept, their_hashes = np.empty((found, 2), spans.dtype), np.empty(found, np.uint64)
    for place in range(found):
        at = u64(positions[place])
        kept[place, 0], kept[place, 1], their_hashes[place] = spans[at, 0], spans[at, 1], hashes[at]
    return positions[:found], kept, their_hashes


@kernel
def _known(
    positions: Ints, words: Ints, hashes: Ints, numbers: Ints, unwanted: Ints
) -> tuple[Ints, Ints]:
    found = 0
    for place in range(len(words)):
        number = numbers[u64(words[place])]
        positions[u64(found)], words[u64(found)] = positions[place], number
        found += number >= 0
        if number < 0:
            unwanted[hashes[place] >> u64(64 - _UNWANTED_BITS)] = hashes[place]
    return positions[:found], words[:found]
