"""What each segment adds to BLEU and chrF: sacrebleu's counts, taken for all segments at once."""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.errors import InputError, OptionError, import_extra
from tealeaves.messages import option
from tealeaves.stats.ngrams import Texts, matches
from tealeaves.stats.whole_set import Chrf

# Small blocks stay in the processor's cache.
_BLOCK = 4_000
_WORD_ORDERS, _CHARACTER_ORDERS = 4, 6
# The share of the references' letters that a script needs, to be theirs.
_SCRIPT = 0.2
_KANA = r"\p{Hiragana}\p{Katakana}"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"


def counted(
    name: str, predictions: pl.Series, references: pl.Series, tokenize: str | None
) -> tuple[str, Floats]:
    """The signature, and each row's parts. Each row has a list of references, and no nulls."""
    metric = _metric(name, tokenize)
    sizes = references.list.len().to_numpy()
    metric.num_refs = int(sizes[0]) if sizes.min() == sizes.max() else -1
    # A reference that is given twice changes nothing, so short lists are filled with their first.
    streams = pl.DataFrame(
        {
            str(place): references.list.get(pl.Series(np.where(place < sizes, place, 0)))
            for place in range(sizes.max())
        }
    )
    segment = streams.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy()
    order = np.argsort(segment, kind="stable")
    words, blocks = _Words(metric.tokenizer) if name == "bleu" else None, []
    for rows in np.array_split(order, -(-len(order) // _BLOCK)):
        _, firsts, own = np.unique(segment[rows], return_index=True, return_inverse=True)
        texts = [side.to_list() for side in (predictions.gather(rows), *streams[rows[firsts]])]
        ours, *theirs = map(_characters if words is None else words, texts)
        blocks.append((_chrf if words is None else _bleu)(ours, own, theirs))
    return f"{name}|{metric.get_signature()}", np.vstack(blocks)[np.argsort(order)]


def are_too_short(parts: Floats) -> bool:
    """Whether BLEU has no n-gram of its highest order to match."""
    lengths, longest_matches = parts[:, 1], parts[:, 1 + _WORD_ORDERS]
    return bool(lengths.max() < _WORD_ORDERS and not longest_matches.any())


def tokenizer_for(references: pl.Series, source: str) -> str:
    """Where words are not set apart by spaces, the default tokenizer takes a clause for a word."""
    script = script_of(references)
    if script in (None, "Chinese"):
        return "zh" if script else "13a"
    ways = [f"{option('tokenize', 'char')} to count characters"]
    if usual := {"Japanese": "ja-mecab", "Korean": "ko-mecab"}.get(script):
        ways.insert(0, f"{option('tokenize', usual)} as sacrebleu does for {script}")
    cause = f"the references are {script}, where BLEU depends on how words are split"
    raise InputError(
        source, cause, f"Add {', or '.join(ways)}; or use {option('statistic', 'chrf')}"
    )


def script_of(references: pl.Series) -> str | None:
    """None for one that sacrebleu's default tokenizer suits."""
    texts = references.list.first().unique()

    def letters(kinds: str) -> float:
        return float(texts.str.count_matches(f"[{kinds}]").sum())

    enough = _SCRIPT * max(len(re.sub(r"[\W\d]+", "", "".join(texts))), 1)
    if letters(r"\p{Hangul}") >= enough:
        return "Korean"
    if (ideographic := letters(r"\p{Han}" + _KANA)) >= enough:
        return "Japanese" if letters(_KANA) >= 0.1 * ideographic else "Chinese"
    return "in a script without spaces" if letters(_UNSPACED) >= enough else None


def _metric(name: str, tokenize: str | None) -> Any:
    sacrebleu = import_extra("sacrebleu", "bleu")
    try:
        return sacrebleu.BLEU(tokenize=tokenize) if name == "bleu" else sacrebleu.CHRF()
    except RuntimeError:
        remedy = f'Run: pip install "sacrebleu[{str(tokenize)[:2]}]"'
        raise OptionError("tokenize", f"{tokenize} is not installed", remedy) from None


class _Words(dict[str, list[int]]):
    """From a piece of text to the numbers of its tokens, so that each piece is tokenized once."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer: Callable[[str], str] = tokenizer
        self._numbers: dict[str, int] = {}
        # No rule of 13a looks past a space, so its pieces can be words.
        self._most_cuts = -1 if tokenizer.signature() == "13a" else 0

    def __missing__(self, piece: str) -> list[int]:
        numbers, tokens = self._numbers, self._tokenizer(piece).split()
        self[piece] = [numbers.setdefault(token, len(numbers)) for token in tokens]
        return self[piece]

    def __call__(self, texts: list[str]) -> Texts:
        pieces = (text.rstrip().split(" ", self._most_cuts) for text in texts)
        tokens = [[*chain.from_iterable(map(self.__getitem__, own))] for own in pieces]
        return Texts(np.fromiter(chain.from_iterable(tokens), np.int64), _lengths(tokens))


def _characters(texts: list[str]) -> Texts:
    joined = ["".join(text.split()) for text in texts]
    points = np.frombuffer("".join(joined).encode("utf-32-le"), np.uint32)
    return Texts(points.astype(np.int64), _lengths(joined))


def _lengths(texts: list[Any]) -> Ints:
    return np.fromiter(map(len, texts), np.int64)


def _bleu(predictions: Texts, segment: Ints, references: list[Texts]) -> Floats:
    lengths = np.sort([one.lengths[segment] for one in references], axis=0)
    closest = lengths[np.abs(lengths - predictions.lengths).argmin(0), np.arange(len(segment))]
    found = matches(predictions, segment, references, _WORD_ORDERS)
    return np.column_stack([predictions.lengths, closest, found, predictions.totals(_WORD_ORDERS)])


def _chrf(predictions: Texts, segment: Ints, references: list[Texts]) -> Floats:
    """Each segment is scored against the reference that suits it best."""
    each = []
    for reference in references:
        theirs = reference.totals(_CHARACTER_ORDERS)[segment]
        ours = np.where(theirs > 0, predictions.totals(_CHARACTER_ORDERS), 0)
        found = matches(predictions, segment, [reference], _CHARACTER_ORDERS)
        each.append(np.hstack([ours, theirs, found]))
    best = np.argmax([Chrf().of_sums(parts) for parts in each], 0)
    parts: Floats = np.array(each)[best, np.arange(len(segment))]
    return parts
