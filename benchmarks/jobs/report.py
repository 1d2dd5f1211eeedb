"""`noise --html` beside plain `noise`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import results_file
from benchmarks.timing import header, python, side_by_side, tealeaves

_WITH_EMPTY_CACHE = """
import os, tempfile, tealeaves.cli
with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
    tealeaves.cli.main()
"""


def run(sizes=(100, 1000), questions=1000):
    header()
    with TemporaryDirectory() as folder:
        pages = {models: Path(folder, f"{models}.html") for models in sizes}
        for models, page in pages.items():
            results = results_file(models, questions, "jsonl")
            job = f"`noise --html`, {models:,} models x {questions:,} questions"
            arguments = ("noise", results, "--html", page)
            plain = ("plain `noise`", tealeaves("noise", results))
            first = models == sizes[0]
            side_by_side(
                job, tealeaves(*arguments), *plain, within=1.3 if first else None, repeats=9
            )
            if first:
                cold = python(_WITH_EMPTY_CACHE, *arguments)
                side_by_side("The same, as the first report on a machine", cold, *plain, within=5)
        for models, page in pages.items():
            print(f"\nThe page of {models:,} models: {page.stat().st_size / 1e6:.1f} MB.")
