"""Rewrite the output that the pages show, from the real commands: `python tools/transcripts.py`.

A transcript is a `console` block. A command follows `$ `, and its output stands below it. A line
`[...]` stands for one paragraph of output or, if it is the last, for all the rest. A command that
fails must be followed by `$ echo $?`. A page's commands share one folder, which holds `examples`.
"""

import io
import re
import shlex
import subprocess
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from tealeaves import cli

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TRANSCRIPT = re.compile(r"(?<=^```console\n).*?(?=^```)", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)", re.MULTILINE | re.DOTALL)
OMITTED = "[...]"
SHOW_STATUS = "echo $?"


def refreshed(page: str) -> str:
    """The text of a page, with the output that its commands give now."""
    with TemporaryDirectory() as folder, chdir(folder):
        Path("examples").symlink_to(ROOT / "examples")
        return TRANSCRIPT.sub(lambda block: _replayed(block[0]), page)


def _replayed(transcript: str) -> str:
    steps, status, lines = STEP.findall(transcript), 0, []
    for number, (command, shown) in enumerate(steps, start=1):
        status, output = (0, str(status)) if command == SHOW_STATUS else _run(command)
        if status and [following for following, _ in steps[number:]][:1] != [SHOW_STATUS]:
            raise RuntimeError(f"{command} ended with status {status}")
        lines.append(f"$ {command}\n{_abridged(output, shown)}\n")
    return "".join(lines)


def _run(command: str) -> tuple[int, str]:
    program, *arguments = shlex.split(command.replace("\\\n", " "))
    if program != "tealeaves":
        return 0, subprocess.check_output([program, *arguments], encoding="utf-8")
    # In this process, since starting another takes longer than most commands do.
    with redirect_stdout(io.StringIO()) as output:
        status = cli.run(arguments)
    return status, output.getvalue()


def _abridged(output: str, shown: str) -> str:
    """The output, less the paragraphs that are left out of what is shown."""
    paragraphs, model = output.strip("\n").split("\n\n"), shown.strip("\n").split("\n\n")
    if model[-1] == OMITTED:
        paragraphs = paragraphs[: len(model)]
    omitted = {place for place, text in enumerate(model) if text == OMITTED}
    return "\n\n".join(
        OMITTED if place in omitted else text for place, text in enumerate(paragraphs)
    )


if __name__ == "__main__":
    for path in PAGES:
        before = path.read_text(encoding="utf-8")
        if (after := refreshed(before)) != before:
            path.write_text(after, encoding="utf-8")
            print(f"Rewrote {path.relative_to(ROOT)}: check that its prose still fits.")
