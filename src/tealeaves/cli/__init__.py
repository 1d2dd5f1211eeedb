"""The command line. It registers the library's functions, and restates none of their options."""

import argparse
import gc
import os
import shlex
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter

import tealeaves
from tealeaves.cli import process
from tealeaves.errors import InputError, is_shortage
from tealeaves.messages import options_spelled
from tealeaves.messages import printable as printable

# A function loads only when its command runs, so the list of commands needs its own summaries.
_COMMANDS = {
    "Evals": {
        "noise": "Rank models on an eval, and say which gaps are real.",
        "compare": "Decide whether a candidate model beats a baseline.",
        "race": "Say which of many models are still worth running.",
        "plan": "Find how many questions and samples an eval needs.",
        "published": "Check a leaderboard that has only model, accuracy and size.",
        "arena": "Rate models from head-to-head votes.",
    },
    "Topics": {
        "coherence": "Score how well each topic's words go together in a corpus.",
        "measures": "List the coherence measures.",
        "index": "Prepare a corpus once, so that later commands are faster.",
        "fit": "Fit topic models to a corpus, and recommend one.",
        "mixtures": "Find each document's topics, with a model saved by fit.",
        "perplexity": "Score saved topic models on text that they have not seen.",
        "agreement": "Check coherence measures against people's judgements.",
    },
}
_STUDY_COMMANDS = {
    "create": "Make a study's tasks from topic models.",
    "serve": "Run the web app in which people do the tasks.",
    "judge": "Have a language model do the tasks.",
    "export": "Write the tasks as CSV for a crowd platform.",
    "import": "Add the answers from a crowd platform.",
    "score": "Score the topics and models, and compare the models.",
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
        help="Is this model score real? Each command has its own --help.",
        version=tealeaves.__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    groups = {
        title: Group(title, sort_key=place) for place, title in enumerate([*_COMMANDS, "Help"])
    }
    for title, summaries in _COMMANDS.items():
        _register(app, summaries, group=groups[title])
    summary = "Have people or a language model judge topics."
    study = App(
        name="study", help=summary, group=groups["Topics"], sort_key=len(_COMMANDS["Topics"])
    )
    app.command(study)
    _register(study, _STUDY_COMMANDS, prefix="study_")
    app["--help"].group = app["--version"].group = groups["Help"]
    return app


def _register(
    app: App, summaries: dict[str, str], prefix: str = "", group: Group | None = None
) -> None:
    for place, (name, summary) in enumerate(summaries.items()):
        function = f"tealeaves.cli.commands:{prefix}{name}"
        app.command(function, name=name, help=summary, group=group, sort_key=place)


def run(arguments: Sequence[str]) -> int:
    """Run a command and give its exit status."""
    try:
        with options_spelled(flag):
            return _app()(arguments) or 0
    except (InputError, CycloptsError) as error:
        hint = "" if isinstance(error, InputError) else " See --help."
        process.complain(f"{error}{hint}")
        return process.FAILED if is_shortage(error.__cause__) else process.BAD_INPUT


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
    process.run_to_exit(lambda: run(sys.argv[1:]))
