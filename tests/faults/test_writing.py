"""What is written is whole or absent, and users' text is theirs alone."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tealeaves
from tealeaves.io.writing import atomic_write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and permissions")

DOCUMENTS = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"] * 9

# A worker is midway through a file, and the main thread through a folder.
WRITER = """
import signal, sys, threading, time
from pathlib import Path
from tealeaves.cli import process
from tealeaves.io.writing import atomic_write

def write(name, wait):
    with atomic_write(Path(sys.argv[1], name)) as partial:
        partial.write_text("half")
        wait()

def command():
    begun = threading.Barrier(2)
    stay = lambda: (begun.wait(), time.sleep(600))
    threading.Thread(target=write, args=("a", stay), daemon=True).start()
    write("b", lambda: (begun.wait(), print(flush=True), {wait}))

for number in signal.SIGINT, signal.SIGHUP:
    signal.signal(number, signal.SIG_DFL)
process.run_to_exit(command)
"""
# Like a kernel, this lets other threads run, but no handler.
DEAF = "__import__('hashlib').pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)"


@pytest.mark.parametrize(
    ("name", "status", "wait"),
    [
        ("SIGINT", 130, "time.sleep(600)"),
        ("SIGHUP", 129, "time.sleep(600)"),
        ("SIGTERM", 143, "time.sleep(600)"),
        ("SIGTERM", 143, DEAF),
    ],
)
def test_a_signal_leaves_nothing_behind(tmp_path, name, status, wait):
    arguments = [sys.executable, "-c", WRITER.format(wait=wait), tmp_path]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            assert len(list(tmp_path.iterdir())) == 2
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.2)
            child.send_signal(getattr(signal, name))
            assert (child.wait(20), child.stderr.read()) == (status, b"")
        finally:
            child.kill()
    assert not list(tmp_path.iterdir())


def test_an_interrupted_replacement_keeps_the_old_folder(write, tmp_path, monkeypatch):
    old = write("index/words", "old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt), atomic_write(old.parent, replace=True) as partial:
        partial.mkdir()
    assert list(tmp_path.rglob("*")) == [old.parent, old]


@pytest.fixture
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o777


def test_only_the_owner_can_read_text(tmp_path, open_umask):
    tealeaves.index(DOCUMENTS, tmp_path / "index")
    tealeaves.fit(DOCUMENTS, model="plsi", topics=3, held_out=0, out=tmp_path / "models")
    scores = {"score": lambda model, question: 1.0, "questions": range(5)}
    tealeaves.race(models=["a", "b"], log=tmp_path / "race.csv", **scores)
    assert mode(tmp_path / "index") == 0o700
    assert {mode(path) for path in tmp_path.rglob("*") if path.is_file()} == {0o600}


def test_other_files_follow_the_umask_once_whole(tmp_path, open_umask):
    with atomic_write(tmp_path / "report.html") as partial:
        partial.write_text("page")
        assert [mode(path) for path in tmp_path.iterdir()] == [0o700]
    assert mode(tmp_path / "report.html") == 0o644


@pytest.mark.parametrize(("shown", "expected"), [({}, 0o644), ({"show_documents": 1}, 0o600)])
def test_reports_that_show_documents_are_private(tmp_path, open_umask, shown, expected):
    how = {"model": "plsi", "topics": 3, "held_out": 0, "out": tmp_path / "models"}
    model = tealeaves.fit(DOCUMENTS, **how).models["path"][0]
    result = tealeaves.mixtures(model, DOCUMENTS, **shown)
    result.to_html(page := tmp_path / "page.html")
    result.export(tmp_path / "export")
    assert mode(page) == mode(tmp_path / "export/topics.csv") == expected
