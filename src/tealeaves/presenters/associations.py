"""The figure of a topic's words against each other."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.report import charts, theme
from tealeaves.report.charts import CHOICE
from tealeaves.report.figure import Figure, Picker

_MOST_WORDS = 20
_MOST_CELLS = 120_000
_STRONG = 0.4


def word_by_word(matrices: Sequence[Floats], topics: pl.DataFrame) -> Figure:
    longest = max(map(len, matrices))
    size = min(_MOST_WORDS, longest)
    shown = topics.head(_MOST_CELLS // size**2)
    rows, columns, cells, marked = [], [], [], []
    for row, topic, weakest in shown.select("place", "words", "weakest_word").rows():
        kept = np.arange(min(size, len(topic)))
        if weakest is not None:
            kept[-1] = max(kept[-1], topic.index(weakest))
        strengths = matrices[row][np.ix_(kept, kept)]
        absent = np.isnan(strengths.diagonal())
        order = _neighbours_together(strengths)
        words = [topic[at] for at in kept[order]]
        labels = [
            f"{word} (absent)" if is_absent else f"{word} (weakest)" if word == weakest else word
            for word, is_absent in zip(words, absent[order], strict=True)
        ]
        ordered = strengths[np.ix_(order, order)]
        np.fill_diagonal(ordered, np.nan)
        rows += [label for label in labels for _ in labels]
        columns += words * len(words)
        cells.append(ordered.ravel())
        marked.append(None if weakest is None else labels[words.index(weakest)])
    choice = np.arange(len(cells)).repeat(list(map(len, cells)))
    npmi = pl.Series(np.concatenate(cells).round(3), nan_to_null=True)
    frame = pl.DataFrame({CHOICE: choice, "word": rows, "with": columns, "NPMI": npmi})
    axes = charts.grid_axes("with", "word")
    shade = charts.shades("NPMI", "occur together (NPMI)", -_STRONG, _STRONG, diverging=True)
    # Drawn for every pair, so that an absent word keeps its row.
    outline = {"type": "rect", "fill": theme.PAPER, "stroke": theme.GRID}
    empty = {"data": frame, "mark": outline, "encoding": axes}
    filled = charts.marks(frame, {"type": "rect", "stroke": theme.PAPER}, color=shade, **axes)
    weak = pl.DataFrame({"word": marked}, {"word": pl.String}).with_row_index(CHOICE).drop_nulls()
    box = {"type": "rect", "filled": False, "stroke": theme.INK, "strokeWidth": 1.5}
    boxed = {"data": weak, "mark": box, "encoding": {"y": axes["y"]}}
    caption = (
        "Blue pairs occur together, and orange ones avoid each other. A good topic is blue all "
        "over. The boxed row is its weakest word, which goes least with the rest."
    )
    if longest > size:
        caption += f" Shown: {size} words, the top ones and the weakest."
    if shown.height < topics.height:
        caption += f" Only the weakest {shown.height:,} topics can be chosen."
    side = max(8, size) * (32 if size <= 12 else 22)
    chart = {"layer": [empty, filled, boxed], "height": side, "width": side + 150}
    # A topic with no score has nothing to draw.
    picker = Picker("Topic", shown["name"].to_list(), shown["score"].is_null().arg_min() or 0)
    return Figure("associations", "Word by word", caption, chart, picker)


def _neighbours_together(strengths: Floats) -> Ints:
    """Words along the Fiedler vector, which lays a chain out end to end. Absent ones go last."""
    absent = np.isnan(strengths.diagonal())
    known = np.flatnonzero(~absent)
    if len(known) > 2:
        # A faint link between all words keeps the graph in one piece.
        links = np.maximum(np.nan_to_num(strengths[np.ix_(known, known)]), 0) ** 2 + 1e-4
        line = np.linalg.eigh(np.diag(links.sum(1)) - links)[1][:, 1]
        known = known[np.argsort(line * np.sign(line[np.abs(line).argmax()]), kind="stable")]
    return np.concatenate([known, np.flatnonzero(absent)])
