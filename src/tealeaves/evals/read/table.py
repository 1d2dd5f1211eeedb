"""Bring a score table, in any of its shapes, into the common layout."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import columns, unused_columns
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.rows import IDENTIFIERS, LABEL, Rows
from tealeaves.evals.read.samples import without_blanks
from tealeaves.io import streams, tables
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.numbers import (
    has_percent_signs,
    holds_numbers,
    is_pass_or_fail,
    mixed_percentages,
    numbers_of,
    refuse,
)
from tealeaves.messages import Note, listed, option, plural

_REQUIRED = ("eval", "model", "question")


def file_rows(path: Path, choices: Choices) -> Rows:
    options = choices.options
    expect = [name for names in columns.SPELLINGS.values() for name in names]
    expect += (options["columns"] or {}).values()

    return tables.read_table(
        path,
        lambda table: _rows(table, str(path), choices),
        encoding=options["encoding"],
        expect=expect,
        sought=[*expect, *columns.MAYBE_EVALS, *filter(None, [options["cluster"]])],
        sheet=options["sheet"],
    )


def frame_rows(frame: pl.DataFrame, source: str, choices: Choices) -> Rows:
    with streams.reading(source):
        return _rows(frame.lazy(), source, choices)


def _rows(table: pl.LazyFrame, source: str, choices: Choices) -> Rows:
    """The rows have a `model` column only if the table names its models."""
    schema = table.collect_schema()
    names, notes = schema.names(), list[Note]()
    if not names:
        raise _no_scores(source)
    found = columns.find_roles(names, _asked(names, source, choices), source)
    free = [name for name in names if name not in found.values()]
    guess = None if "eval" in found else find_column(free, *columns.MAYBE_EVALS)
    if guess is not None and not schema[guess].is_nested():
        found["eval"] = guess
    for role in ("answer", "metric"):
        if role in found and schema[found[role]].is_nested():
            del found[role]
    wide = "score" not in found and "correct" not in found
    models = columns.model_columns(names, found, source) if wide else []
    # A position stands for each model, whose own name could be that of a role.
    taken = found | {str(number): name for number, name in enumerate(models)}
    frame = _collect(table, taken, source)
    frame = _without_summary(_without_repeated_header(frame, taken), source, notes)
    if guess is not None and "eval" in found:
        if not unused_columns.names_evals(frame):
            frame = frame.drop("eval")
            del found["eval"], taken["eval"]
        elif frame["eval"].drop_nulls().n_unique() > 1:
            notes.append(
                Note("evals-from-column", f"{source}: each value of {guess!r} is an eval.")
            )
    if "metric" in frame:
        frame = unused_columns.with_one_metric(frame, source, choices)
    unused = [name for name in names if name.strip() and name not in taken.values()]
    if wide:
        frame, percent = _stacked(frame, models, names, source, notes)
    else:
        unused_columns.check_unused(frame, table, unused, source)
        written = frame.get_column("score", default=None)
        frame = _scored(frame, found, source)
        percent = written is not None and has_percent_signs(written)
    frame = _complete_rows(frame, found, source, notes)
    if "model" not in frame and "sample" not in frame and unused and _repeats(frame):
        notes.append(
            Note(
                "no-model-column",
                f"{source} has no model column, so repeated questions are samples of one model. "
                f"If one of {listed(unused, 4)} names models, add "
                f"{option('columns', {'model': 'NAME'})}.",
            )
        )
    return Rows(frame, source, notes, percent)


def _asked(names: list[str], source: str, choices: Choices) -> dict[str, str]:
    asked = dict(choices.options["columns"] or {})
    if cluster := choices.options["cluster"]:
        asked["cluster"] = cluster
    metrics = [name for name in choices.asked("metric") if find_column(names, name) is not None]
    if metrics:
        asked["score"] = choices.pick("metric", source, metrics[:1], source)
    return asked


def _collect(table: pl.LazyFrame, taken: Mapping[str, str], source: str) -> pl.DataFrame:
    schema = table.collect_schema()
    labels, numbers, texts = {}, {}, []
    for role, name in taken.items():
        column = pl.nth(schema.names().index(name))  # By name, `^a$` would be a pattern.
        if role not in IDENTIFIERS:
            numbers[role] = column
            if schema[name] == pl.String:
                texts.append(role)
        else:
            labels[role] = tables.label_text(column, schema[name], name, source).cast(LABEL)
    table = table.select(**labels, **numbers)
    try:  # Plain numbers are converted as they stream by, and never held as text.
        frame = table.with_columns(pl.col(texts).cast(pl.Float64)).collect(engine="streaming")
    except pl.exceptions.InvalidOperationError:
        frame = table.collect(engine="streaming")
    # The distinct labels show whether any needs tidying, with no look at the rows.
    known = LABEL.categories.to_series().drop_nulls().to_frame("label")
    label = pl.col("label")
    if known.select(tables.tidy(label).ne_missing(label).any()).item():
        frame = frame.with_columns(tables.tidy(pl.col(list(labels)).cast(pl.String)).cast(LABEL))
    return frame


def _without_repeated_header(frame: pl.DataFrame, taken: Mapping[str, str]) -> pl.DataFrame:
    """Joined files repeat their header. It is blanked, so that rows keep their numbers."""
    if pl.String not in frame.dtypes:
        return frame
    is_header = pl.all_horizontal(
        pl.col(role).cast(pl.String).str.strip_chars(" \ufeff").eq_missing(name)
        for role, name in taken.items()
    )
    return frame.select(pl.when(~is_header).then(pl.all()).name.keep())


def _without_summary(frame: pl.DataFrame, source: str, notes: list[Note]) -> pl.DataFrame:
    """Drop a spreadsheet's closing rows of totals, which would pass for questions."""
    end = len(frame)
    for position in reversed(range(max(end - 8, 0), end)):
        row = frame.row(position, named=True)
        labels = [row[role] for role in ("model", "question") if row.get(role) is not None]
        if not labels:
            continue
        if len(labels) > 1 or not _names_total(labels[0]):
            break
        values = [str(value) for role, value in row.items() if role not in IDENTIFIERS]
        if "model" not in row and all(map(is_pass_or_fail, values)):  # A task called `sum`.
            break
        end = position
        notes.append(Note("total-row", f"{source}: left out the closing row {labels[0]!r}."))
    return frame.head(end)


def _scored(frame: pl.DataFrame, found: Mapping[str, str], source: str) -> pl.DataFrame:
    role = "correct" if "correct" in found else "score"
    column, counted = found[role], "count" in found
    score = numbers_of(frame[role], column, source, whole=counted and role == "correct")
    if not counted:
        frame = frame.drop(role).with_columns(score=score)
        is_rate = header_key(column) in columns.RATES and score.is_between(0, 1).all()
        return frame.with_columns(count=pl.lit(1, pl.Int64)) if is_rate else frame

    count = numbers_of(frame["count"], found["count"], source, whole=True)
    wrong = (count.is_null() & score.is_not_null()) | (count < 0) | (count != count.round())
    refuse(wrong | (count > 1e12), count, found["count"], source, "a whole number of samples")
    passes = score if role == "correct" else score * count
    # A pass rate may have been rounded to two decimals.
    slack = 1e-6 if role == "correct" else 0.0051 * count
    wrong = (passes < 0) | (passes > count) | ((passes - passes.round()).abs() > slack)
    what = "number" if role == "correct" else "share"
    expected = f"the {what} of {found['count']!r} samples that passed"
    refuse(wrong, score, column, source, f"{expected} (other scores need a row per sample)")
    rate = (score / count if role == "correct" else score).set(count.fill_null(0) == 0, None)
    return frame.drop(role).with_columns(score=rate, count=count.cast(pl.Int64))


def _stacked(
    frame: pl.DataFrame, candidates: list[str], names: list[str], source: str, notes: list[Note]
) -> tuple[pl.DataFrame, bool]:
    """From a column per model to a row per sample, and whether the scores were percentages."""
    if frame.is_empty():
        raise _no_scores(source)
    values = {name: frame[str(number)] for number, name in enumerate(candidates)}
    models = [
        name
        for name in candidates
        if not _names_total(name)
        and not columns.describes_questions(name)
        and holds_numbers(values[name])
    ]
    labels = frame.select(role for role in IDENTIFIERS if role in frame and role != "answer")
    others = [name for name in candidates if name not in models]
    # Repeated questions beside a column of text are a long table whose columns have other names.
    texts = any(not _names_total(name) for name in others)
    if len(models) < 2 or (texts and _repeats(labels)):
        raise columns.missing_role("score", names, source)
    left_out = f" Left out: {listed(others)}." if others else ""
    notes.append(Note("wide-table", f"{source}: read as a column per model.{left_out}"))
    scores = {name: numbers_of(values[name], name, source) for name in models}
    marked = [name for name in models if has_percent_signs(values[name])]
    _check_one_scale(scores, marked, source)
    rows = pl.concat(
        labels.with_columns(model=pl.lit(name.strip(), LABEL), score=score)
        for name, score in scores.items()
    )
    return rows, bool(marked)


def _check_one_scale(scores: Mapping[str, pl.Series], marked: list[str], source: str) -> None:
    """A column of other numbers among pass rates is more likely a fact about the questions."""
    beyond = [name for name, score in scores.items() if not score.is_between(0, 1).all()]
    if not beyond:
        return
    if marked and (bare := [n for n in beyond if n not in marked and (scores[n] > 1).any()]):
        raise mixed_percentages(source, f"column {marked[0]!r}", repr(bare[0]))
    within = [score for name, score in scores.items() if name not in beyond]
    counted = [name for name in beyond if (scores[name] == scores[name].round()).all()]
    pass_fail = any(set(score.drop_nulls().unique()) == {0, 1} for score in within)
    if pass_fail or (counted and len(within) > 1):
        odd = (counted or beyond)[0]
        raise InputError(
            source,
            f"column {odd!r} is not on the 0 to 1 scale of other columns, so it may not be a model",
            "Remove the columns that are not models, or give model, question and score columns",
        )


def _repeats(frame: pl.DataFrame) -> bool:
    keys = [role for role in ("eval", "question", "sample", "run") if role in frame]
    return frame.select(keys).drop_nulls("question").is_duplicated().any()


def _complete_rows(
    frame: pl.DataFrame, found: Mapping[str, str], source: str, notes: list[Note]
) -> pl.DataFrame:
    if frame["score"].null_count():
        if blank := frame.filter(pl.col("score").is_null())["question"].count():
            notes.append(
                Note("blank-scores", f"{source}: left out {plural(blank, 'blank score')}.")
            )
        frame = without_blanks(frame)
    if frame.is_empty():
        raise _no_scores(source)
    for role in _REQUIRED:
        if role in found and (blank := frame[role].null_count()):
            cause = f"column {found[role]!r} is blank in {plural(blank, 'row')}"
            raise InputError(source, cause, "Fill it in, or remove those rows")
    return frame


def _no_scores(source: str) -> InputError:
    return NoScores(source, "the table has no scores", "Give it a row per sample or question")


def _names_total(label: str) -> bool:
    return bool(pl.select(tables.is_total(pl.lit(label.strip()))).item())
