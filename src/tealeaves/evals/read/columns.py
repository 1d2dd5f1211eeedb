"""Work out which column of a score table plays which role."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import polars as pl

from tealeaves.errors import InputError, OptionError, check_choice
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.rows import IDENTIFIERS
from tealeaves.io.fields import Fields
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.tables import label_text, no_column, only_column
from tealeaves.messages import Note, listed, option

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
    "slice": (),
    "judge": (),
    "human": (),
    "prediction": (),
    "reference": (),
}
# What the `columns` option takes besides roles.
DIRECTIONS = ("models", "ignore", "records")
# These name the eval only if they group the questions.
MAYBE_EVALS = ("dataset", "dataset_name", "task", "task_name")
# These name the question only if nothing else could.
MAYBE_QUESTIONS = ("task_id", "id", "sample_id", "user_input")
QUESTIONS = (*SPELLINGS["question"], *MAYBE_QUESTIONS)

_PROMPTS = ("problem", "query", "prompt", "input", "instruction", "text", "sentence")
_RIVALS = (
    "instance_id",
    "doc_id",
    "case_id",
    "test_id",
    "prompt_id",
    "problem",
    "prompt",
    "input",
    "query",
)
# Two columns identify the same things if they differ only by a few repeated texts.
_ALIKE = 0.9


@dataclass
class Layout:
    """How one table is read."""

    fields: Fields
    source: str
    choices: Choices
    asked: dict[str, str]
    """What the user said, by role."""
    roles: dict[str, str] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    """In a wide table, each model's column."""
    ignored: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def free(self) -> list[str]:
        """The columns with no role. Slicing by a column does not give it one."""
        taken = [name for role, name in self.roles.items() if role != "slice"]
        parts = (part for name in taken for part in self.fields.parts(name))
        used = {*parts, *self.models.values(), *self.ignored}
        return [name for name in self.fields.names if name.strip() and name not in used]

    @property
    def free_leaves(self) -> list[str]:
        """The same, with each column of records replaced by its fields."""
        used = {*self.roles.values(), *self.models.values(), *self.ignored}
        used -= {self.roles.get("slice")}
        leaves = (leaf for name in self.free for leaf in self.fields.leaves(name) or [name])
        return [name for name in leaves if name not in used]

    def text(self, name: str) -> pl.Expr:
        return label_text(self.fields.column(name), self.fields.kind(name), name, self.source)

    def ignoring(self, name: str) -> str:
        """The option that leaves this column out too."""
        return option("columns", {"ignore": ",".join([*self.ignored, name])})

    def missing(self, name: str, remedy: str, error: type[InputError] = NoScores) -> InputError:
        shown = (leaf for one in self.fields.names for leaf in self.fields.leaves(one) or [one])
        return error(self.source, no_column(name, list(shown)), remedy)

    def missing_role(self, role: str) -> InputError:
        return self.missing(role, f"Rename one, or add {option('columns', {role: 'NAME'})}")


def asked_columns(choices: Choices) -> dict[str, str]:
    asked = dict(choices.options["columns"] or {})
    for role in asked:
        check_choice("columns", role, [*SPELLINGS, *DIRECTIONS])
    cluster = choices.options["cluster"]
    if cluster and asked.setdefault("cluster", cluster) != cluster:
        raise OptionError("cluster", f"{option('columns')} names another", "Choose one")
    if len(scores := [role for role in ("score", "correct", "models") if role in asked]) > 1:
        raise OptionError("columns", f"{listed(scores)} each say where scores are", "Choose one")
    return asked


def asked_pair(choices: Choices) -> list[str]:
    """The baseline and the candidate, as far as the caller has them and they were named."""
    options: Mapping[str, object] = choices.options
    named = (options.get("baseline"), options.get("candidate"))
    return [str(name) for name in named if name is not None]


def listed_columns(fields: Fields, names: str) -> dict[str, str | None]:
    """From each name in a list with commas to its column."""
    parts = [names] if fields.find(names) else [name.strip() for name in names.split(",")]
    return {name: fields.find(name) for name in parts}


def find_roles(layout: Layout, stated: Collection[str]) -> None:
    """Every role that the user or a column's own name gives. The score may still be unknown."""
    fields, roles = layout.fields, layout.roles
    if "ignore" in layout.asked:
        _ignore(layout, stated)
    for role, name in layout.asked.items():
        if role in SPELLINGS and (column := _named(layout, role, name)) is not None:
            roles[role] = column
    if "models" in layout.asked:
        for model, column in listed_columns(fields, layout.asked["models"]).items():
            if column is None:
                raise layout.missing(model, "Name the models among those")
            layout.models[model] = column
    free = layout.free
    for role, spellings in SPELLINGS.items():
        column = None if role in layout.asked else only_column(free, spellings, layout.source)
        if column is not None and _can_play(fields, role, column):
            roles[role] = column
    if "question" not in layout.asked and "question" not in roles:
        roles["question"] = _question(layout)
    guess = None if "eval" in roles else find_column(free, *MAYBE_EVALS)
    if guess is not None and not fields.is_nested(guess):
        roles["eval"] = guess


def check_asked(layout: Layout, roles: Collection[str], error: type[InputError]) -> None:
    for role in roles:
        if role in layout.asked and role not in layout.roles:
            remedy = f"Name one of those as the {role}"
            if role == "slice":
                remedy = f"Give {option('by')} one of those"
            raise layout.missing(layout.asked[role], remedy, error)


def question_text(layout: Layout) -> dict[str, str]:
    """The column with the words of questions that have an identifier.

    Its role is `content` if all models must have the same words, and otherwise `wording`.
    """
    role, column = "content", find_column(layout.free, "question", "user_input", "question_text")
    if column is None and not layout.models:
        role, column = "wording", find_column(layout.free, *_PROMPTS)
    if column is None or layout.choices.options["trust_ids"]:
        return {}
    return {role: column} if layout.fields.kind(column) == pl.String else {}


def guessed_eval(layout: Layout) -> bool:
    column = layout.roles.get("eval", "")
    return "eval" not in layout.asked and header_key(column) in MAYBE_EVALS


def _ignore(layout: Layout, stated: Collection[str]) -> None:
    """`stated` are the figures beside the table, which may be ignored as well."""
    for name, column in listed_columns(layout.fields, layout.asked["ignore"]).items():
        layout.ignored.append(column or name)
        if column is None and name not in stated:
            text = f"{layout.source} has no column {name!r} to ignore."
            layout.notes.append(Note("nothing-to-ignore", text))


def _named(layout: Layout, role: str, name: str) -> str | None:
    """A column, a path into one, or for a label several joined as in `model+temperature`."""
    if (column := layout.fields.find(name)) is not None or role not in IDENTIFIERS:
        return column
    parts = [column for part in name.split("+") if (column := layout.fields.find(part))]
    if len(parts) <= name.count("+"):
        return None
    return layout.fields.join(parts, layout.text)


def _can_play(fields: Fields, role: str, column: str) -> bool:
    if role not in ("answer", "metric"):
        return True
    if fields.is_nested(column):
        return False
    # A `metric` column of numbers holds a measure, not its name.
    values = fields.sample(column).cast(pl.String).drop_nulls()
    return role == "answer" or values.is_empty() or values.cast(float, strict=False).count() == 0


def _question(layout: Layout) -> str:
    free = layout.free

    def present(spellings: Collection[str]) -> list[str]:
        found = (only_column(free, [one], layout.source) for one in spellings)
        return [name for name in found if name and not layout.fields.kind(name).is_nested()]

    names, rivals = present(MAYBE_QUESTIONS), present(_RIVALS)
    if names and len(names + rivals) > 1:
        names = _told_apart(layout, names, rivals)
    if len(names) > 1:
        ways = " or ".join(option("columns", {"question": name}) for name in names)
        cause = f"each of {listed(names)} could identify the question"
        has_scores = any(map(vocabulary.is_measure, layout.fields.names))
        raise (InputError if has_scores else NoScores)(layout.source, cause, f"Add {ways}")
    if names:
        return names[0]
    if find_column(free, "accuracy", "acc") is not None:
        remedy = (
            "For one accuracy per model, use tealeaves published; "
            f"otherwise add {option('columns', {'question': 'NAME'})}"
        )
        raise layout.missing("question", remedy)
    raise layout.missing_role("question")


def _told_apart(layout: Layout, names: list[str], rivals: list[str]) -> list[str]:
    """The first of `names` that can be the question, and the columns that disagree with it."""
    everyone = [*names, *rivals]
    model = layout.roles.get("model")
    hashes = {name: layout.fields.column(name).hash() for name in filter(None, [*everyone, model])}
    frame = layout.fields.collect(hashes)
    sizes = {name: frame[name].n_unique() for name in hashes}
    if model is not None and sizes[model] > 1:  # Models share questions, and not row numbers.
        names = [name for name in names if sizes[name] < len(frame)] or names
    first, *others = names

    def counts_repeats(name: str) -> bool:
        crosses = frame.select(first, name).n_unique() > sizes[first] > sizes[name]
        return crosses and vocabulary.is_counter(name)

    def disagrees(name: str) -> bool:
        fewer = 1 < sizes[name] < _ALIKE * sizes[first]
        return fewer or (name in others and sizes[first] < _ALIKE * sizes[name])

    return [first, *(one for one in others + rivals if disagrees(one) and not counts_repeats(one))]
