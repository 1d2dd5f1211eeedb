"""Find a table's header, and its columns by name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

Cells = Sequence[str | None]
TOTAL = r"(?i)^((grand|sub)[ _-]?)?(totals?|sum|mean|average|avg\.?|overall):?$"


@lru_cache(1 << 14)
def header_key(name: str) -> str:
    """A header without the letter case and spacing that people vary. A minus sign stays."""
    return re.sub(r"(?:[\s_]|(?<=[^\s_])-|-(?!\d))+", "_", name.strip().casefold())


def find_column(names: Iterable[str], *wanted: str) -> str | None:
    """The table's own spelling of the first of `wanted` that it has."""
    names = list(names)
    spelled = {header_key(name): name for name in reversed(names)}
    found = (name if name in names else spelled.get(header_key(name)) for name in wanted)
    return next((name for name in found if name is not None), None)


def width(row: Cells) -> int:
    """How many cells a row has, up to its last filled one."""
    return next((end for end in range(len(row), 0, -1) if (row[end - 1] or "").strip()), 0)


def expected_in(row: Cells, expect: Collection[str]) -> int:
    return len({header_key(cell) for cell in row if cell} & set(map(header_key, expect)))


def header_position(rows: Sequence[Cells], expect: Collection[str]) -> int:
    """Skip a title: the header has the most expected names, or else is the first full row."""
    widths = [width(row) for row in rows]
    counts = Counter(filter(None, widths))
    usual = max(counts, key=lambda size: (counts[size], size), default=0)
    merits = [
        (expected_in(row, expect), size >= usual) for row, size in zip(rows, widths, strict=True)
    ]
    # Under a header, a row with numbers is data, though its words be `model` and `score`.
    first = next((at for at, (names, full) in enumerate(merits) if names and full), len(rows))
    rivals = [at for at, row in enumerate(rows) if at <= first or not any(map(is_number, row))]
    return max(rivals, key=merits.__getitem__)


def is_number(cell: str | None) -> bool:
    return re.fullmatch(r"\s*-?\d[\d.,]*\s*%?\s*", cell or "") is not None


def column_names(header: Cells) -> list[str]:
    """Trimmed names. A repeat gains trailing spaces, so it is distinct but has the same key."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        name = (cell or "").strip()
        names.append(name + " " * seen[name])
        seen[name] += 1
    return names
