"""Status 1 means that a gate was not met, and nothing else does."""

import contextlib
import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tealeaves import cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")


@pytest.fixture
def gate(write):
    """A comparison that the candidate passes."""
    rows = "".join(f"old,q{n},0\nnéw→,q{n},1\n" for n in range(30))
    path = write("results.csv", f"model,question,score\n{rows}")
    return ["compare", str(path), "--baseline", "old", "--require", "better"]


def started(arguments, env=(), **how):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | how
    return subprocess.run([sys.executable, *arguments], env=os.environ | dict(env), **how)


def failing(statement, **how):
    script = f"from tealeaves.cli import process\ndef command(): {statement}\n"
    return started(["-c", f"{script}process.run_to_exit(command)"], **how)


def one_line(run):
    assert run.stderr.count(b"\n") == 1, run.stderr
    return run.returncode, run.stderr.decode()


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("raise KeyError('a')", "internal error (KeyError"),
        ("raise type('PanicException', (BaseException,), {})('a\\nb')", "PanicException: a)"),
        ("raise MemoryError", "out of memory"),
        ("raise OSError(28, 'No space left on device')", "No space left"),
        ("raise SystemExit(1)", "SystemExit"),
    ],
)
def test_a_failure_gets_one_line_and_status_3(statement, words):
    status, line = one_line(failing(statement))
    assert status == 3
    assert words in line


def test_the_traceback_is_there_for_the_asking():
    run = failing("raise KeyError", env={"TEALEAVES_TRACEBACK": "1"})
    assert run.returncode == 3
    assert b"Traceback" in run.stderr
    assert b"in command" in run.stderr


def test_a_met_gate_fails_if_its_answer_cannot_be_written(gate):
    with Path("/dev/full").open("wb") as full:
        status, line = one_line(started(["-m", "tealeaves", *gate], stdout=full))
        assert status == 3
        assert "No space left on device (stdout)" in line
        assert failing("print('held until the end'); return 0", stdout=full).returncode == 3
        assert failing("raise KeyError", stderr=full).returncode == 3


def test_closed_streams():
    status, line = one_line(failing("return 0", preexec_fn=lambda: os.close(1)))
    assert status == 3
    assert "stdout is closed" in line
    run = failing("raise KeyError", preexec_fn=lambda: os.close(2))
    assert (run.returncode, run.stdout) == (3, b"")


@pytest.mark.parametrize("arguments", [["--help"], ["measures"]])
def test_a_broken_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    run = started(["-m", "tealeaves", *arguments], stdout=writer)
    os.close(writer)
    assert one_line(run)[0] == 141


def test_a_full_disk_is_not_bad_input(command, write, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tealeaves.corpus.index.write", fail)
    run = command("index", write("corpus.txt", "a cat\na dog\n"), "--out", tmp_path / "index")
    assert (run.status, run.err.count("\n")) == (3, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["corpus.txt"]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_stdout_that_lacks_a_character(gate, encoding):
    def printed(*more):
        with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as stdout:
            assert cli.run([*gate, *more]) == 0
            return stdout.buffer.getvalue()

    assert "w?" in printed().decode(encoding)
    assert {"old", "néw→"} <= set(json.loads(printed("--json"))["pairs"][0].values())


def test_stdout_that_takes_only_text(gate):
    with contextlib.redirect_stdout(io.StringIO()) as stdout:
        assert cli.run(gate) == 0
    assert "néw→" in stdout.getvalue()


def test_stdout_that_takes_a_little_at_a_time(gate):
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:100])

    with contextlib.redirect_stdout(io.TextIOWrapper(Slow(), "utf-8")) as stdout:
        assert cli.run([*gate, "--json"]) == 0
        assert json.loads(stdout.buffer.getvalue())["pairs"][0]["difference"] == 1


def test_help_groups_the_commands(command):
    text = command("--help").text
    places = [text.index(word) for word in ("Evals", "arena", "Topics", "coherence", "study")]
    assert places == sorted(places)
