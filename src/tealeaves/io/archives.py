"""ZIP archives, whose members may be Zstandard."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tealeaves.errors import InputError
from tealeaves.io import streams

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

Archive = zipfile.ZipFile


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with streams.reading(path):
        try:
            with Archive(path) as archive:
                yield archive
        except (zipfile.BadZipFile, RuntimeError) as error:
            cause = f"the archive is damaged, locked or cut short ({error})"
            raise InputError(path, cause, "Check that it was written or copied in full") from None


def check_size(archive: Archive, members: list[str], most: int | None = None) -> None:
    """Refuse before unpacking anything. No more than a member's stated size is ever unpacked."""
    most = most or streams.MAX_UNPACKED
    if sum(archive.getinfo(member).file_size for member in members) > most:
        raise streams.too_large(archive.filename, most)


def read_member(archive: Archive, member: str) -> bytes:
    check_size(archive, [member])
    with archive.open(member) as stream:
        return stream.read(archive.getinfo(member).file_size)
