"""Tables of weights: topics by words, or words by topics. Names say which, and never the shape."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats
from tealeaves.errors import InputError
from tealeaves.io import tables
from tealeaves.io.headers import column_names, header_key
from tealeaves.io.numbers import numbers_of
from tealeaves.messages import listed
from tealeaves.topics.read.entries import TOPIC_HEADING, TOPIC_ID, WEIGHT, WORD

_WORD_AXIS = (*WORD, "words", "terms", "vocab", "vocabulary", "feature")
# What pandas and R call a column of row names, and columns that have only a position.
UNNAMED = re.compile(r"(?i)\s*(|index|unnamed: 0|\.\.\.1|x)\s*")
ROW_NAMES = "Unnamed: 0"
POSITION = re.compile(r"[VX]?(\d+)|column_(\d+)")
_GAP = r"(?i)^#?(n/?a|nan)$"
_FEWEST_WORDS, _FEW_STATISTICS, _MOST_STATISTICS = 4, 10, 50
_STATISTIC = re.compile(
    r"coherence|exclusivity|prevalence|perplexity|proportion|pmi$|u_?mass|^c_?(v|uci)$"
    r"|^(n|num|avg|mean|topic)_|_(count|size|share|score)$"
)


class Matrix(NamedTuple):
    weights: Floats
    """Topics by words, where the words are known."""
    words: Sequence[str] | None
    topics: Sequence[str] | None


def frame_of(source: Any) -> pl.DataFrame | None:
    """As `tables.as_frame`, but words or topics in a pandas index are kept, named or not."""
    index = getattr(source, "index", None)
    if not hasattr(source, "columns") or index is None or getattr(index, "nlevels", 0) != 1:
        return tables.as_frame(source)
    names = list(map(str, source.columns))
    if index.name is not None or index.dtype.kind not in "iu":
        source = source.set_axis(range(len(names)), axis=1).reset_index(names=-1)
        names.insert(0, ROW_NAMES if index.name is None else str(index.name))
    return tables.as_frame(source.set_axis(column_names(names), axis=1).reset_index(drop=True))


def matrix_in(frame: pl.DataFrame, source: str) -> Matrix | None:
    """None unless the columns, or all but the first, are numbers."""
    if frame.width < 2 or (weights := numbers_in(frame[:, 1:])) is None:
        return None
    if header_key(frame.columns[0]) not in (*WORD, "topic") and _holds_lists(frame.to_series()):
        return None
    first, *names = map(str.strip, frame.columns)
    key, numbers = header_key(first), numbers_in(frame[:, :1])
    unnamed, keys = bool(UNNAMED.fullmatch(first)), set(map(header_key, names))
    if key in _WORD_AXIS and numbers is None and keys & {*TOPIC_ID, *WEIGHT}:
        return None  # A row a word
    counted = numbers is not None and np.array_equal(
        np.diff(numbers[:, 0]), np.ones(len(frame) - 1)
    )
    if numbers is not None and not (counted and (unnamed or key == "topic")) and first:
        weights, names, rows = np.hstack([numbers, weights]), [first, *names], None
    else:
        text = tables.label_text(pl.first(), frame.dtypes[0], first, source)
        rows = frame.select(text.str.strip_chars().fill_null("")).to_series().to_list()
    weights = np.nan_to_num(weights, nan=-np.inf if (weights < 0).any() else 0, neginf=-np.inf)

    headings = [TOPIC_HEADING.fullmatch(name) for name in names]
    by_position = all(map(POSITION.fullmatch, names))
    if sum(map(bool, headings)) >= len(names) / 2:
        weights, names = weights[:, list(map(bool, headings))], [h[1] for h in headings if h]
    elif rows is None or counted or key == "topic" or all(map(TOPIC_HEADING.fullmatch, rows)):
        topics = rows and [row[1] if (row := TOPIC_HEADING.fullmatch(r)) else r for r in rows]
        if by_position:
            return Matrix(weights, None, None)
        # Anything narrower is likelier a table about the topics, such as of their sizes.
        wide = len(names) >= max(_FEWEST_WORDS, len(frame))
        plain = rows is None and all(kind.is_float() for kind in frame.dtypes)
        if not (wide or plain):
            return None
        if _are_statistics(weights, keys | {key}):
            raise InputError(
                source,
                f"its columns ({listed(names)}) look like figures about topics, and not words",
                "Give the topics' words; if these are words, give a row to each, under 'word'",
            )
        return _without_totals(weights, names, topics)
    elif key not in _WORD_AXIS and not (unnamed and by_position):
        if not unnamed:
            return None
        cause = "it holds weights, but does not say whether its rows are words or topics"
        raise InputError(source, cause, "Name the first column, or the index, 'word' or 'topic'")
    if rows is None or counted:
        return Matrix(weights.T, None, names)
    if key not in _WORD_AXIS and (not unnamed or np.allclose(weights.sum(1), 1, atol=0.01)):
        cause = "its rows could be documents, with the weights of their topics"
        remedy = "Give the weights of words, with the first column, or the index, named 'word'"
        raise InputError(source, cause, remedy)
    return _without_totals(weights.T, rows, names)


def _are_statistics(weights: Floats, keys: set[str]) -> bool:
    """Of a few columns: some are named as measures are, or their values cannot be weights."""
    if weights.shape[1] > _MOST_STATISTICS or np.allclose(weights.sum(1), 1, atol=0.01):
        return False
    whole = (np.floor(weights) == weights).all(0)
    counts = whole & (np.ptp(weights.clip(0), axis=0) > 0) & (weights > 1).all(0)
    # Probabilities of words add up to no more than 1, and other weights have zeros or pass 1.
    fractions = ((weights != 0) & (abs(weights) < 1)).all() and weights.sum(1).max() > 1.05
    if fractions and weights.shape[1] < _FEW_STATISTICS:
        return True
    return any(map(_STATISTIC.search, keys)) or bool(counts.any() and not whole.all())


def numbers_in(frame: pl.DataFrame) -> Floats | None:
    """Null as NaN. Words such as `pass` and `no`, which count as scores, are not numbers here."""
    if all(kind.is_numeric() for kind in frame.dtypes):
        return frame.to_numpy().astype(float)
    if not len(frame) or any(kind.is_nested() for kind in frame.dtypes):
        return None
    for part in (frame.head(1), frame):  # Most tables of words are known by their first row.
        cells = pl.concat([column.cast(pl.String).alias("") for column in part], rechunk=True)
        if (cells.str.contains(r"^\D*\p{L}\D*$") & ~cells.str.contains(_GAP)).any():
            return None
    try:
        numbers = numbers_of(cells, "", "")
    except InputError:
        return None
    return numbers.to_numpy().reshape(frame.width, -1).T if numbers.count() else None


def _holds_lists(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_nested()
    return 2 * cells.str.contains(r"\D[\s,;、，]+\D").sum() > len(cells)


def _without_totals(weights: Floats, words: list[str], topics: list[str] | None) -> Matrix:
    kept = ~_totals(weights.T, words) & (np.array(words) != "")
    weights, words = (
        weights[:, kept],
        [word for word, keep in zip(words, kept, strict=True) if keep],
    )
    if topics is None:
        return Matrix(weights, words, None)
    kept = ~_totals(weights, topics)
    return Matrix(weights[kept], words, np.array(topics)[kept].tolist())


def _totals(rows: Floats, labels: list[str]) -> Bools:
    """`total` and `mean` are words too, so the numbers must bear it out."""
    found = pl.select(tables.is_total(pl.lit(pl.Series(labels)))).to_series().to_numpy().copy()
    for at in np.flatnonzero(found):
        rest = np.delete(rows, at, 0).sum(0)
        found[at] = any(np.allclose(rows[at] * n, rest, rtol=0.02) for n in (1, len(rows) - 1))
    return found
