"""The file of raters' links, in which people also note who was sent which."""

import re
from collections.abc import Sequence
from pathlib import Path

from tealeaves.io import streams
from tealeaves.io.writing import atomic_write

_HEADER = b"rater,link,completion_code"
# On bytes, so that notes survive in whatever encoding and dialect a spreadsheet saved them.
_LINK = re.compile(rb'https?://[^\s,"#]*#([0-9a-f]{32})')


def save_links(study: Path, links: Sequence[tuple[str, str, str]]) -> Path:
    """List each rater, link and completion code once. Outdated rows move to a second file."""
    path = study.with_name(f"{study.name}.links.csv")
    held = _content(path)
    lines, outdated = _brought_up_to_date(held.splitlines(), links)
    if outdated:
        old = path.with_suffix(".old.csv")
        _write(old, [*_content(old).splitlines(), *outdated])
    if lines != held.splitlines():
        _write(path, lines)
    return path


def _brought_up_to_date(
    held: list[bytes], links: Sequence[tuple[str, str, str]]
) -> tuple[list[bytes], list[bytes]]:
    """The lines that the file should have, and those that leave it."""
    rows = {row[1].rpartition("#")[2].encode(): row for row in links}
    tokens = [found[1] if (found := _LINK.search(line)) else None for line in held]
    # Of a rater's several rows, the one with the most notes stays.
    by_notes = sorted(range(len(held)), key=lambda at: len(_LINK.sub(b"", held[at])))
    places = {token: at for at in by_notes if (token := tokens[at]) in rows}
    new = [",".join(row).encode() for token, row in rows.items() if token not in places]
    if not places:
        return [_HEADER, *new], held
    lines, outdated = [], []
    for at, (line, token) in enumerate(zip(held, tokens, strict=True)):
        if token is None:
            lines.append(line)
        elif places.get(token) == at:
            before, _, after = _LINK.split(line, maxsplit=1)
            lines.append(before + rows[token][1].encode() + after)
        else:
            outdated.append(line)
    return [*lines, *new], outdated


def _content(path: Path) -> bytes:
    with streams.reading(path):
        return path.read_bytes() if path.exists() else b""


def _write(path: Path, lines: list[bytes]) -> None:
    with atomic_write(path, private=True) as partial:
        partial.write_bytes(b"\n".join([*lines, b""]))
