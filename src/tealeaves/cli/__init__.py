"""The command line. It registers the library's functions, and restates none of their options."""

import argparse
import gc
import os
import shlex
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import tealeaves
from tealeaves.errors import InputError
from tealeaves.messages import options_spelled, printable

# A function loads only when its command runs, so the list of commands needs its own summaries.
_COMMANDS = {
    "noise": "Rank models on an eval, and split its noise.",
    "compare": "Decide whether a candidate model beats a baseline.",
    "race": "Say which of many models to keep running.",
    "plan": "Find the questions and samples that an eval needs.",
    "published": "Judge a table that has only model, accuracy and size.",
    "arena": "Rate models from pairwise votes.",
    "coherence": "Score topics against a reference corpus.",
    "measures": "List the coherence measures.",
    "index": "Index a corpus for repeated use.",
    "fit": "Fit topic models.",
    "mixtures": "Give documents' topics by a saved model.",
    "perplexity": "Score topic models on held-out text.",
    "agreement": "Check coherence measures against people's judgements.",
    "study create": "Make a study's tasks from topic models.",
    "study serve": "Run the web app in which people do the tasks.",
    "study judge": "Have a language model do the tasks.",
    "study export": "Write the tasks as CSV for a crowd platform.",
    "study import": "Add the answers from a crowd platform.",
    "study score": "Score the topics and models, and compare the models.",
}
# A flag that is repeated takes the singular.
_FLAGS = {"columns": "--column", "sizes": "--size"}


def flag(name: str, value: object = None) -> str:
    """An option as it is typed on the command line."""
    typed = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if isinstance(value, dict):
        return " ".join(flag(name, f"{key}={one}") for key, one in value.items())
    if value is None or value is True:
        return typed
    values = value if isinstance(value, tuple) else [value]
    return " ".join([typed, *(shlex.quote(str(one)) for one in values)])


def _app() -> App:
    app = App(
        name="tealeaves",
        help="Is this model score real?",
        version=tealeaves.__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    study = App(name="study", help="Collect judgements of topics.", sort_key=len(_COMMANDS))
    app.command(study)
    for place, (words, summary) in enumerate(_COMMANDS.items()):
        group, _, name = words.rpartition(" ")
        function = f"tealeaves.cli.commands:{words.replace(' ', '_')}"
        (study if group else app).command(function, name=name, help=summary, sort_key=place)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command and give its exit status."""
    try:
        with options_spelled(flag):
            return _app()(arguments) or 0
    except (InputError, CycloptsError) as error:
        hint = "" if isinstance(error, InputError) else " See --help."
        print(f"tealeaves: {printable(' '.join(str(error).splitlines()))}{hint}", file=sys.stderr)
        return 2


def _limit_libraries(arguments: Sequence[str]) -> None:
    """Polars and OpenBLAS size their thread pools as they load, before options are read."""
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--threads", nargs="?")
    threads = early.parse_known_args(arguments)[0].threads or ""
    if threads.isascii() and threads.isdigit() and 0 < int(threads) <= (os.cpu_count() or 1):
        os.environ.update(POLARS_MAX_THREADS=threads, OPENBLAS_NUM_THREADS=threads)


def main() -> None:
    # Imports make many objects and no garbage; collecting among them costs a tenth of a short run.
    gc.set_threshold(1_000_000)
    _limit_libraries(sys.argv[1:])
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        os._exit(130)  # At once: a worker may be inside a kernel.
    except BrokenPipeError:
        os._exit(141)  # The reader, such as `head`, has all it wants.
    gc.freeze()
    sys.exit(status)
