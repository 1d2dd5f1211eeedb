"""Find a table's scores: in one column, among several metrics, or in a column for each model."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read import predictions, vocabulary
from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.columns import Layout, asked_pair
from tealeaves.evals.read.samples import CELL
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.numbers import loose_numbers, without_ticks
from tealeaves.io.tables import repeated_column
from tealeaves.messages import Note, listed, option

_SCORE_ROLES = ("score", "correct")
# A table with one of these holds one model's answers, so its columns of numbers grade them.
_ONE_ANSWER = (
    *("response", "actual_output", "output", "outputs", "prediction", "completion"),
    *("generated_answer", "model_answer", "retrieved_contexts", "retrieval_context"),
)
_VERDICTS = ("reward", "passed", "success", "is_correct", "resolved")
_REFERENCES = ("ground_truth", "ground_truths", "reference", "expected_output", "contexts")


def find_scores(layout: Layout) -> None:
    """Settle on the role `score`, the role `correct`, or `models`."""
    roles = layout.roles
    pair = {name: layout.fields.find(name) for name in asked_pair(layout.choices)}
    columns = {name: column for name, column in pair.items() if column is not None}
    named = any(role in layout.asked for role in (*_SCORE_ROLES, "models"))
    if not named and "model" not in roles and len(set(columns.values())) == 2:
        layout.models = columns
    if layout.models:
        if "model" in layout.asked or "count" in layout.asked:
            cause = "a table with a column for each model has no model or count column"
            raise OptionError("columns", cause, "Leave that out")
        _as_wide(layout)
        _confirm_metric(layout, list(layout.models.values()))
    elif named:
        role = "score" if "score" in layout.asked else "correct"
        roles.pop("correct" if role == "score" else "score", None)
        _confirm_metric(layout, [roles[role]])
    elif not _by_metric(layout):
        _by_names(layout)


def score_names(layout: Layout) -> list[str]:
    """Of a column for each model, only the measure that they all share names the score."""
    if not layout.models:
        return [layout.roles[role] for role in _SCORE_ROLES if role in layout.roles]
    shared = {vocabulary.measure_and_owner(name)[0] for name in layout.models.values()}
    return [" ".join(shared.pop())] if len(shared) == 1 else []


def _pick(layout: Layout, offered: Sequence[str], defaults: Sequence[str] | None = None) -> str:
    """All tables are read alike, unless several metrics were named for them to take from."""
    choices = layout.choices
    key = layout.source if len(choices.asked("metric")) > 1 else "Each table"
    return choices.pick("metric", key, offered, layout.source, defaults)


def _as_wide(layout: Layout) -> None:
    for role, name in list(layout.roles.items()):
        if role in (*_SCORE_ROLES, "model", "count") or (
            name in layout.models.values() and role not in layout.asked
        ):
            del layout.roles[role]
    if "question" not in layout.roles:
        raise layout.missing_role("question")


def _confirm_metric(layout: Layout, columns: list[str]) -> None:
    """Where the user named the score's column and also a metric, they must agree."""
    for metric in layout.choices.asked("metric"):
        if layout.fields.find(metric) in columns or all(
            vocabulary.beside_metric(name, metric) is not None for name in columns
        ):
            _pick(layout, [metric])
            return
        if "metric" not in layout.roles and layout.fields.find(metric) is not None:
            cause = f"it names {metric!r}, but the scores are to come from {listed(columns)}"
            raise OptionError("metric", cause, "Give only one of the two")


def _by_metric(layout: Layout) -> bool:
    """Whether a metric that was asked for is a column, or a column for each model."""
    roles, asked = layout.roles, layout.choices.asked("metric")
    found = {name: columns for name in asked if (columns := _columns_of(layout, name))}
    if not found:
        return False
    if len(found) > 1:
        raise _several_asked(layout, list(found))
    ((metric, columns),) = found.items()
    if len(asked) > 1:
        layout.notes.append(Note("chosen-metric", f"{layout.source}: read the metric {metric}."))
    if _pick(layout, [metric]) and "" in columns:
        role = "correct" if columns[""] == roles.get("correct") else "score"
        for other in [
            *_SCORE_ROLES,
            *(r for r in ("answer", "count") if roles.get(r) == columns[""]),
        ]:
            roles.pop(other, None)
        roles[role] = columns[""]
    else:
        pair = asked_pair(layout.choices)
        layout.models = {name if name in pair else model: name for model, name in columns.items()}
        _as_wide(layout)
    return True


def _several_asked(layout: Layout, metrics: list[str]) -> InputError:
    ways = " or ".join(option("metric", name) for name in metrics)
    cause = f"it has each of {listed(metrics)}, and an eval is read with one metric"
    return InputError(layout.source, cause, f"Give only {ways}")


def _columns_of(layout: Layout, metric: str) -> dict[str, str]:
    """By model, the columns that hold a metric. Under "" is the one that holds it for all."""
    labels = [name for role, name in layout.roles.items() if role in (*CELL, "metric")]
    if (column := layout.fields.find(metric)) is not None and column not in labels:
        leaves = layout.fields.with_numbers(layout.fields.leaves(column))
        return {"": leaves[0] if len(leaves) == 1 else column}
    rests = {name: vocabulary.beside_metric(name, metric) for name in layout.free_leaves}
    names = layout.fields.with_numbers([name for name, rest in rests.items() if rest is not None])
    columns = {rests[name] or "": name for name in names}
    if len(columns) < len(names):
        return {}
    if "" in columns:
        return {"": columns[""]}
    return columns if len(columns) > 1 and "model" not in layout.roles else {}


def _by_names(layout: Layout) -> None:
    roles = layout.roles
    if "correct" in roles and "score" in roles:
        if "count" in roles:  # It confirms the other two.
            roles["rate"] = roles.pop("score")
        else:
            other = roles.pop("correct")
            text = f"read {roles['score']!r}; {option('metric', other)} reads that column instead."
            layout.notes.append(Note("chosen-metric", text).about(layout.source))
    value = find_column(layout.free, "value")
    if value is not None and "metric" in roles and roles.keys().isdisjoint(_SCORE_ROLES):
        roles["score"] = value
    column = roles.get("score") or roles.get("correct")
    if column is None:
        _without_score(layout)
    elif layout.choices.asked("metric") and "metric" not in roles:
        _pick(layout, [column])


def _without_score(layout: Layout) -> None:
    """Names alone tell models from metrics. Values only show which columns could be either."""
    fields, pair = layout.fields, asked_pair(layout.choices)
    rest = [name for name in layout.free_leaves if name in pair or not vocabulary.is_fact(name)]
    numeric = [name for name in fields.with_numbers(rest) if not _is_answer(layout, name)]
    for name in numeric:
        if name != name.strip() and name.strip() in numeric:
            raise repeated_column(name, layout.source)
    scores = [name for name in numeric if not _is_cost(layout, name)]
    if not (scores or predictions.pointer(layout)):  # Beside scores, ticks are mere flags.
        scores = [name for name in rest if _has_ticks(layout, name)]
    if predictions.pointer(layout):  # Classes can be numbers.
        scores = [
            name
            for name in scores
            if header_key(name) not in map(header_key, predictions.SPELLINGS)
        ]
    outer = [name for name in scores if name in fields.names]
    # A record's own `reward` or `passed` comes before the details nested in it.
    if len(outer) == 1 and header_key(outer[0]) in _VERDICTS:
        scores = outer
    if not (scores or layout.choices.asked("metric")) and (error := predictions.pointer(layout)):
        raise error
    if layout.choices.asked("metric") and numeric and "metric" not in layout.roles:
        cause = f"it has no metric {layout.choices.asked('metric')[0]!r}"
        raise _which(layout, cause, numeric)
    if len(scores) == 1 and vocabulary.is_measure(scores[0]):
        if not vocabulary.higher_is_better(scores[0]):
            raise _which(layout, "no column is called 'score'", scores)
        layout.roles["score"] = _pick(layout, scores)
        layout.notes.append(
            Note("score-column", f"{layout.source}: read {scores[0]!r} as the score.")
        )
    elif len(scores) < 2:
        remedy = f"Rename one, or add {option('columns', {'score': 'NAME'})}"
        raise layout.missing("score", remedy + (_or_models() if scores else ""))
    elif "model" in layout.roles or "count" in layout.roles:
        raise _which(layout, "there is no 'score' column, and several could be it", scores)
    elif _grade_one_answer(layout, numeric, scores) or not _name_models(scores):
        raise _which(layout, "its columns seem to be metrics, not a model each", scores)
    elif not (_is_plainly_keyed(layout) or vocabulary.names_models(scores)):
        raise _which(layout, "no column is called 'question' or 'score'", scores, NoScores)
    else:
        shared = len({name.partition(".")[2] for name in scores}) == 1
        nested = shared and not set(scores) & {*fields.names, *pair}
        layout.models = {(name.partition(".")[0] if nested else name): name for name in scores}


def _has_ticks(layout: Layout, name: str) -> bool:
    if layout.fields.is_nested(name) or vocabulary.is_output(name):
        return False
    written = layout.fields.sample(name)
    return not without_ticks(written).equals(written)


def _is_plainly_keyed(layout: Layout) -> bool:
    """Any table at all may have an `id`."""
    return "question" in layout.asked or header_key(layout.roles["question"]) != "id"


def _is_cost(layout: Layout, name: str) -> bool:
    """A column of passes and fails under a name such as `more_tokens` is no cost."""
    if not vocabulary.is_cost(name):
        return False
    passes = set(loose_numbers(layout.fields.sample(name)).drop_nulls()) == {0, 1}
    return vocabulary.is_measure(name) or not passes


def _is_answer(layout: Layout, name: str) -> bool:
    """An answer can be a number. One from 0 to 1 could as well be its score."""
    if not vocabulary.is_output(name):
        return False
    written = layout.fields.sample(name).drop_nulls()
    return written.is_empty() or not loose_numbers(written).is_between(0, 1).fill_null(False).all()


def _grade_one_answer(layout: Layout, numeric: list[str], scores: list[str]) -> bool:
    free = layout.free
    one_answer = (
        find_column(free, *_ONE_ANSWER) is not None
        or ("answer" in layout.roles and find_column(free, *_REFERENCES) is not None)
        or header_key(layout.roles["question"]) == "user_input"
        or any(vocabulary.is_measure(name) and vocabulary.is_cost(name) for name in numeric)
    )
    return one_answer and not vocabulary.names_models(scores)


def _name_models(names: list[str]) -> bool:
    """Whether the names differ in whose scores they are, and not in what is measured."""
    if any(vocabulary.is_measure(name) or vocabulary.is_output(name) for name in names):
        return False
    parts = {name: vocabulary.measure_and_owner(name) for name in names}
    measures = Counter(measure for measure, _ in parts.values())
    if len(measures) == 1:
        owners = [" ".join(owner) for _, owner in parts.values()]
        return () in measures or vocabulary.names_models(owners)
    # Such as llama-3-safety, beside models with plain names.
    return () in measures and all(
        not measure
        or (
            measures[measure] == 1
            and (vocabulary.has_model_family(name) or vocabulary.is_cost(name))
        )
        for name, (measure, _) in parts.items()
    )


def _which(
    layout: Layout, cause: str, names: list[str], error: type[InputError] = InputError
) -> InputError:
    measures = [name for name in names if vocabulary.measure_and_owner(name)[0]] or names
    choice = min(measures, key=lambda name: _has_text(layout, name))
    shared = " ".join(vocabulary.measure_and_owner(choice)[0])
    columns = _columns_of(layout, shared) if shared else {}
    if len(columns) > 1 and vocabulary.names_models(columns):
        choice = choice.replace(next(iter(columns)), "", 1).strip(" _-./:()")
    how = option("columns", {"score": choice}) if "metric" in layout.roles else ""
    remedy = f"Choose one, as in {how or option('metric', choice)}"
    if len(names) > 1 and not {"model", "count"} & set(layout.roles):
        remedy += _or_models()
    return error(layout.source, f"{cause}; the numbers are in {listed(names, 40)}", remedy)


def _or_models() -> str:
    return f"; or name the columns that are models with {option('columns', {'models': 'A,B'})}"


def _has_text(layout: Layout, name: str) -> bool:
    written = layout.fields.sample(name)
    return loose_numbers(written).count() < written.count()


def with_one_metric(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """For a table with a `metric` column. Other rows are blanked, so rows keep their numbers."""
    rows = frame.filter(pl.col("question").is_not_null())
    keys = [role for role in ("eval", "question", "metric") if role in frame]
    name = pl.col("eval").cast(pl.String) if "eval" in frame else pl.lit("")
    metric = pl.col("metric").cast(pl.String)
    picked = {}
    for (key,), cells in (
        rows.select(keys).unique(maintain_order=True).group_by(name, maintain_order=True)
    ):
        if (choice := _row_metric(cells, key, layout, "model" in frame)) is not None:
            picked[key] = choice
    wanted = name.replace_strict(picked, default=None, return_dtype=pl.String)
    kept = wanted.is_null() | metric.eq_missing(wanted)
    return frame.select(pl.when(kept).then(pl.exclude("metric")).name.keep())


def _row_metric(cells: pl.DataFrame, name: str, layout: Layout, has_models: bool) -> str | None:
    """None where each question has one metric, and none was asked for."""
    choices, column = layout.choices, layout.roles["metric"]
    offered = cells["metric"].drop_nulls().unique(maintain_order=True).to_list()
    several = cells["question"].is_duplicated().any()
    if not offered:
        return None
    if several and cells["metric"].has_nulls():
        cause = f"column {column!r} is blank in some rows"
        raise InputError(layout.source, cause, "Fill it in, also where cells are merged")
    asked = choices.asked("metric")
    here = [metric for metric in asked if metric in offered]
    as_column = not here and any(_columns_of(layout, metric) for metric in asked)
    if not several and (as_column or not asked):
        if len(offered) > 1:
            text = f"{layout.source}: questions are scored by different metrics: {listed(offered)}."
            layout.notes.append(Note("mixed-metrics", text))
        if as_column or len(offered) > 1 or name or has_models:
            choices.score_names += offered
            return None
    if name:
        return choices.pick("metric", name, offered, layout.source, defaults=())
    if len(here) > 1:
        raise _several_asked(layout, here)
    return _pick(layout, offered, defaults=())
