"""The package works away from its checkout, on a base install or beside users' tools."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
# Importing any of these fails, as it would on a base install.
RUN = """
import sys
for extra in "altair distributed fastapi fastexcel jinja2 nltk onnxruntime openai pandas pyarrow \
        huggingface_hub rjieba sacrebleu simplemma sudachipy tomotopy vl_convert".split():
    sys.modules[extra] = None
import tealeaves.cli
assert tealeaves.__file__.startswith(sys.argv.pop(1)), tealeaves.__file__
tealeaves.cli.main()
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    builders = pytest.importorskip("hatchling.builders.wheel")
    return next(
        builders.WheelBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("dist")))
    )


def test_the_wheel_holds_every_source_file(wheel):
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file())
    wanted = {path.relative_to(ROOT / "src").as_posix() for path in files}
    assert {name for name in wanted if "__pycache__" not in name} <= set(ZipFile(wheel).namelist())


@pytest.fixture
def site(wheel, tmp_path):
    ZipFile(wheel).extractall(tmp_path / "site")
    return tmp_path / "site"


def test_transformers_imports_beside_the_extras():
    """It refuses to, if the tokenizers or hub library is not one that it accepts."""
    if find_spec("transformers") is None:
        pytest.skip("transformers is not installed")
    subprocess.run([sys.executable, "-c", "from transformers import AutoTokenizer"], check=True)


def test_a_type_checker_knows_the_keyword_arguments(site, tmp_path, write):
    pytest.importorskip("mypy")
    lines = [
        "import tealeaves",
        "result: tealeaves.NoiseResult = tealeaves.noise('a.csv', alpha=0.1, adjust='bh')",
        "tealeaves.noise('a.csv', alpha='low')",
        "tealeaves.coherence('topics.txt', 'corpus.txt', windows=10)",
        "tealeaves.fit('corpus.txt', out='models')",
        "text: str = tealeaves.measures()",
    ]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", write("user.py", "\n".join(lines))],
        env=os.environ | {"PYTHONPATH": str(site)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    errors = re.findall(r":(\d+): error: .*\[(.*)\]$", checked.stdout, re.MULTILINE)
    assert errors == [("3", "arg-type"), ("4", "call-arg"), ("5", "call-arg"), ("6", "assignment")]


def test_both_jobs_run_where_nothing_can_be_cached(site, tmp_path, write):
    # Files stand where the cache folders would go: permissions alone would not stop root.
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    blocked = str(write("not-a-folder", ""))
    environment = os.environ | {"PYTHONPATH": str(site), "HOME": blocked, "XDG_CACHE_HOME": blocked}

    def run(*arguments):
        command = [sys.executable, "-c", RUN, site, *arguments]
        return subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True
        )

    assert "toy-huge has the best score" in run("noise", EXAMPLES / "simulated-results.csv").stdout
    topics, corpus = write("t.txt", "a b"), write("c.txt", "a b\na x\nb x\na b\nx x\nx y")
    assert (
        "npmi is 0.262" in run("coherence", topics, "--corpus", corpus, "--measure", "npmi").stdout
    )
    refused = run("coherence", topics, "--corpus", corpus, "--tokenizer", "ja")
    assert (refused.returncode, 'pip install ".[ja]"' in refused.stderr) == (2, True)
    assert " sudachipy==0.7.0" in refused.stderr
