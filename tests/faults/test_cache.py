"""What is cached can always be made again."""

import pytest

from tealeaves.io import cache


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:-1], bytes.upper])
def test_a_damaged_copy_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path))
    assert [cache.kept("a", lambda: b"first"), cache.kept("a", lambda: b"other")] == [b"first"] * 2
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [cache.kept("a", lambda: b"again"), cache.kept("a", lambda: b"other")] == [b"again"] * 2


def test_a_folder_that_cannot_be_written(write, monkeypatch):
    monkeypatch.setenv(cache.VARIABLE, str(write("a-file", "")))
    assert cache.kept("a", lambda: b"made") == b"made"
