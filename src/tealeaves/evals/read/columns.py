"""Work out which column of a score table plays which role."""

from collections.abc import Mapping, Sequence

from tealeaves.errors import InputError, check_choice
from tealeaves.evals.read.choices import NoScores
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.tables import no_column, only_column, repeated_column
from tealeaves.messages import option

RATES = ("pass1", "pass_rate")
SPELLINGS = {
    "eval": ("eval", "benchmark_id", "benchmark"),
    "model": ("model", "model_name", "model_id"),
    "question": ("example_id", "question_id", "qid", "problem_id", "item_id", "question"),
    "sample": ("sample",),
    "run": ("run",),
    "cluster": ("cluster",),
    "answer": ("answer",),
    "metric": ("metric", "metric_name"),
    "count": ("count",),
    "correct": ("correct",),
    "score": ("score", *RATES),
}
# These name the eval only if they group the questions.
MAYBE_EVALS = ("dataset", "dataset_name", "task", "task_name")

_ROW_NUMBERS = ("", "id", "index", "#", "unnamed:_0")
# A column named only with these words measures something: it is not a model.
_MEASURES = {
    *("acc", "accuracy", "bleu", "cost", "em", "f1", "grade", "label", "latency", "length"),
    *("loss", "match", "metric", "outcome", "pass", "passed", "points", "rating", "result"),
    *("reward", "rouge", "seconds", "seed", "success", "temperature", "time", "tokens", "value"),
    *("correct", "exact", "input", "is", "ms", "num", "output", "score", "scores"),
}
# A column named only with these words describes the question.
_METADATA = {
    *("category", "chapter", "difficulty", "fold", "gold", "group", "id", "idx", "index", "level"),
    *("max", "number", "question", "section", "subject", "target", "tier", "topic", "type"),
    *("weight", "year", "answer", "doc", "task", "row"),
}


def describes_questions(name: str) -> bool:
    return set(header_key(name).split("_")) <= _METADATA


def find_roles(names: Sequence[str], asked: Mapping[str, str], source: str) -> dict[str, str]:
    """From role to column. With no "score" or "correct" in it, the table may be wide."""
    found = {}
    for role, name in asked.items():
        check_choice("columns", role, SPELLINGS)
        if (column := find_column(names, name)) is None:
            raise _missing(name, names, source, f"Name one of those as the {role}")
        found[role] = column
    free = [name for name in names if name not in found.values()]
    for role, spellings in SPELLINGS.items():
        if role not in found and (column := only_column(free, spellings, source)) is not None:
            found[role] = column
    if "correct" in found and "score" in found:
        use_correct = "correct" in asked or ("count" in found and "score" not in asked)
        del found["score" if use_correct else "correct"]
    if "question" not in found:
        if find_column(names, "accuracy", "acc") is not None:
            remedy = (
                "For one accuracy per model, use tealeaves published; "
                f"otherwise add {option('columns', {'question': 'NAME'})}"
            )
            raise _missing("question", names, source, remedy)
        raise missing_role("question", names, source)
    return found


def model_columns(names: Sequence[str], found: Mapping[str, str], source: str) -> list[str]:
    """The columns of a table with no score column that could each be a model."""
    rest = [name for name in names if name not in found.values()]
    rest = [name for name in rest if header_key(name) not in _ROW_NUMBERS]
    measures = any(set(header_key(name).split("_")) <= _MEASURES for name in rest)
    if "model" in found or "count" in found or measures or len(rest) < 2:
        raise missing_role("score", names, source)
    for name in rest:
        if name != name.strip() and name.strip() in rest:
            raise repeated_column(name, source)
    return rest


def missing_role(role: str, names: Sequence[str], source: str) -> InputError:
    return _missing(role, names, source, f"Rename one, or add {option('columns', {role: 'NAME'})}")


def _missing(column: str, names: Sequence[str], source: str, remedy: str) -> InputError:
    return NoScores(source, no_column(column, names), remedy)
