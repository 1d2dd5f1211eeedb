"""Shorten names so that different ones stay different, and other text at a word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, takewhile

from rich.cells import cell_len, chop_cells, set_cell_size

_CUT = "…"
_FEWEST = 8
_WORD_END = re.compile(r"[^\W_]*$")


def shortened(names: Iterable[str], size: int) -> dict[str, str]:
    """Each name in at most `size` places, of which a Chinese character takes two."""
    labels = _telling(list(dict.fromkeys(names)), size)
    taken = {name for name, label in labels.items() if name == label}
    numbers = count(2)
    for name, label in labels.items():
        if name == label:
            continue
        # A last resort, for names that differ in more places than there is room for.
        while labels[name] in taken:
            number = f" ({next(numbers)})"
            labels[name] = _ends(label, size - len(number)) + number
        taken.add(labels[name])
    return labels


def cut_at_end(text: str, size: int, gap: str = " ") -> str:
    """In at most `size` places: up to a `gap`, unless that would leave under half of them used."""
    if cell_len(text) <= size:
        return text
    whole_words = chop_cells(text, size - 1)[0].rpartition(gap)[0]
    return whole_words + gap + _CUT if 2 * cell_len(whole_words) >= size else _start(text, size)


def _telling(names: Sequence[str], size: int) -> dict[str, str]:
    """Keep both ends of each name or, where those are alike, the part that differs."""
    labels = {name: _ends(name, size) for name in names}
    if size < _FEWEST:
        return labels
    families = {name: group for group in _alike(labels) for name in group}
    for group in _alike(labels):
        labels |= _middles(group, size)
    # Names that differ in two places, such as a size and a version, are cut as one family.
    joined = {
        frozenset(kin for name in group for kin in families.get(name, ()))
        for group in _alike(labels)
    }
    for family in sorted(map(sorted, joined - {frozenset(own) for own in families.values()})):
        labels |= _middles(family, size)
    return labels


def _alike(labels: Mapping[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, label in labels.items():
        groups[label].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _middles(group: Sequence[str], size: int) -> dict[str, str]:
    """Labels that spend little on the start and end that these names share."""
    start = _shared_words(group, size // 4)
    end = _shared_words([name[start:][::-1] for name in group], size // 4)
    if not (start or end):
        return {}
    middles = {name: name[start : len(name) - end] for name in group}
    tail = _CUT if end else ""
    spare = size - len(tail) - max(map(cell_len, middles.values()))
    head = _start(group[0][:start], max(spare, size // 4))
    inner = _telling([*middles.values()], size - max(1, cell_len(head + tail)))
    long = (name for name in group if cell_len(name) > size)
    return {name: head + inner[middles[name]] + tail for name in long}


def _shared_words(names: Sequence[str], longest: int) -> int:
    """How long their common start is, less up to `longest` letters of the word that differs."""
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    shared = "".join(letters[0] for letters in alike)
    return max(len(_WORD_END.sub("", shared)), len(shared) - longest)


def _start(text: str, size: int) -> str:
    return text if cell_len(text) <= size else set_cell_size(text, size - 1).rstrip() + _CUT


def _ends(name: str, size: int) -> str:
    if cell_len(name) <= size:
        return name
    tail = set_cell_size(name[::-1], max(0, size - 1) // 2).rstrip()[::-1]
    return _start(name, max(1, size - cell_len(tail))) + tail
