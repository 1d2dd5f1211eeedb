"""What every table of topics shows, and how to read it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import polars as pl
from rich.cells import cell_len

from tealeaves.report.blocks import Column, Paragraph
from tealeaves.report.numbers import UNKNOWN
from tealeaves.topics.stability import STABLE

STABILITY = Paragraph(
    "Stability says whether a topic comes back with another seed. It is the share of the topic's "
    "words that its match in another run has too, on average; the topics of two runs are matched "
    f"one to one. A topic counts as coming back at {STABLE:g} or more."
)
_KINDS = {
    "coherent": "its words belong together",
    "intruded": "a word or a group has nothing to do with the rest",
    "chained": "each word goes with a neighbour, but they drift from one subject to another",
    "random": "few of its words go together",
    "generic": "its words would suit any subject",
    "boilerplate": "numbers, markup, or repeated text such as a footer or a retweet",
    "duplicate": "it repeats another topic",
    None: "its words are too rare in the corpus to tell",
}


def kinds_explained(kinds: pl.Series, *, has_corpus: bool = True) -> Iterator[Paragraph]:
    """Those that occur. `coherent` alone needs no explaining."""
    found = set(kinds if has_corpus else kinds.drop_nulls())
    if found - {"coherent"}:
        told = (f"{kind or UNKNOWN} ({text})" for kind, text in _KINDS.items() if kind in found)
        yield Paragraph(f"Kinds: {'; '.join(told)}.")


def word_lists(topics: pl.Series, width: int | None = None) -> list[str]:
    """Commas keep phrases apart, where there are any. A list is cut between its terms."""
    gap = _gap(topics)
    return [_joined(words, gap, width) for words in topics.to_list()]


def words_column(topics: pl.DataFrame, width: int | None = None) -> Column:
    words = topics["words"]
    return Column("words", word_lists(words, width), numeric=False, cut_at=_gap(words))


def _gap(topics: pl.Series) -> str:
    return ", " if topics.explode().str.contains(r"\s").any() else " "


def _joined(words: Sequence[str], gap: str, width: int | None) -> str:
    if width is None or cell_len(gap.join(words[: width + 1])) <= width:
        return gap.join(words)
    ends = accumulate(cell_len(word) + len(gap) for word in words[:width])
    return gap.join([*words[: max(sum(end < width for end in ends), 1)], "…"])
