"""The examples in the README and the docs run, page by page, as a reader would run them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tealeaves
from tealeaves import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Installing is tested in test_install.py, and benchmarks are not tests.
NOT_RUN = ("make ", "pip ", "python -m benchmarks", "#")


def run_line(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "tealeaves":
        assert cli.run(arguments) == 0, line
    else:
        assert program == "python", line
        subprocess.run(
            line.replace("python", shlex.quote(sys.executable), 1), shell=True, check=True
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for folder in ("examples", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line and not line.startswith(NOT_RUN):
                run_line(line)


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in tealeaves.__all__:
        assert getattr(tealeaves, name).__name__ == name
        assert name[0].isupper() or f"`{name}" in text, name
