"""The examples in the pages and the docstrings run, as a reader would run them."""

import doctest
import importlib
import inspect
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

import tealeaves
from tealeaves import cli
from tools.transcripts import PAGES, ROOT, refreshed

PROMPT = re.compile(r"^ *>>> ", re.MULTILINE)
# How many lines of examples each module has, by its text.
EXAMPLES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): count
    for path in sorted((ROOT / "src").rglob("*.py"))
    if (count := len(PROMPT.findall(path.read_text(encoding="utf-8"))))
}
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


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "\n```console\n" in page.read_text(encoding="utf-8")],
    ids=lambda page: page.name,
)
def test_the_output_shown_is_what_the_commands_print(page):
    text = page.read_text(encoding="utf-8")
    assert text == refreshed(text), "To rewrite it, run: python tools/transcripts.py"


def test_stale_output_is_rewritten_and_omissions_are_kept():
    page = "Prose.\n\n```console\n$ printf 'a\\n\\nb\\n\\nc\\n\\nd\\n\\ne'\n{}\n```\n".format
    assert refreshed(page("old")) == page("a\n\nb\n\nc\n\nd\n\ne")
    assert refreshed(page("x\n\n[...]\n\ny\n\n[...]")) == page("a\n\n[...]\n\nc\n\n[...]")


def test_a_transcript_cannot_hide_a_command_that_fails():
    gate = "$ tealeaves compare examples/pilot/old.csv examples/pilot/new.csv --require better"
    page = f"```console\n{gate}\n[...]\n{{}}```\n".format
    assert refreshed(page("$ echo $?\n0\n")) == page("$ echo $?\n1\n")
    with pytest.raises(RuntimeError, match="status 1"):
        refreshed(page(""))


@pytest.mark.parametrize("module", EXAMPLES)
def test_every_docstring_example_runs_in_an_empty_folder(module, tmp_path_factory, monkeypatch):
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    for docstring in doctest.DocTestFinder().find(importlib.import_module(module)):
        if docstring.examples:
            monkeypatch.chdir(tmp_path_factory.mktemp("example"))
            runner.run(docstring)
    # The count shows that no decorator hid an example, and that none was skipped.
    assert (runner.failures, runner.tries) == (0, EXAMPLES[module])


@pytest.mark.parametrize("name", [name for name in tealeaves.__all__ if name.islower()])
def test_a_public_function_says_what_it_returns_and_raises_and_has_an_example(name):
    function = getattr(tealeaves, name)
    _, *parts = re.split(r"^(\w+):$", inspect.getdoc(function), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    if inspect.signature(function).parameters:
        assert "Error: " in sections["Raises"]
        assert "Args" in sections
    assert "Returns" in sections
    assert f"{name}(" in sections["Examples"]


def test_every_page_is_in_the_sites_navigation():
    navigation = str(tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]["nav"])
    for page in PAGES:
        assert repr(page.relative_to(ROOT).as_posix()) in navigation


def test_the_citation_is_of_this_version():
    assert f"\nversion: {tealeaves.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in tealeaves.__all__:
        assert getattr(tealeaves, name).__name__ == name
        assert re.search(f"`{name}[`(]", text), name
