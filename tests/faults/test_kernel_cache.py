"""Whatever happens to the compiled code on disk, a kernel gives the right answer."""

import errno
import importlib.util
import sys

import pytest
from numba.core import caching, config


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import a kernel afresh, as a new process would. Gives f(7), and whether it was cached."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    path = tmp_path / "scaling.py"

    def run(factor=3):
        source = f"from tealeaves.jit import kernel\n@kernel\ndef f(x): return x * {factor}\n"
        if not path.exists() or path.read_text() != source:
            path.write_text(source)
        spec = importlib.util.spec_from_file_location("scaling", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "scaling", module)
        spec.loader.exec_module(module)
        return module.f(7), bool(module.f.stats.cache_hits)

    return run


def zeroed_inside(data):
    third = len(data) // 3
    return data[:third] + bytes(100) + data[third + 100 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-40], lambda _: b"garbage", zeroed_inside]
)
def test_a_damaged_cache_is_made_again(run, tmp_path, suffix, damage):
    assert run() == (21, False)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert run() == (21, False)
    assert run() == (21, True)


def refuse(monkeypatch, owner, method, code):
    def fail(*_):
        raise OSError(code, "refused")

    monkeypatch.setattr(owner, method, fail)


def test_a_full_disk_does_not_stop_a_kernel(run, monkeypatch):
    refuse(monkeypatch, caching.IndexDataCacheFile, "_open_for_write", errno.ENOSPC)
    assert [run(), run()] == [(21, False)] * 2


def test_no_folder_need_be_writable(run, monkeypatch):
    refuse(monkeypatch, caching._CacheLocator, "ensure_cache_path", errno.EROFS)
    assert [run(), run()] == [(21, False)] * 2


def test_a_disk_that_fills_midway_does_not_bring_back_older_code(run, monkeypatch):
    assert run(3) == (21, False)
    refuse(monkeypatch, caching.IndexDataCacheFile, "_save_data", errno.ENOSPC)
    assert [run(10), run(10)] == [(70, False)] * 2
