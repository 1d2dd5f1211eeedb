"""Bring a score table, in any of its shapes, into the common layout."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import columns, measures, people, predictions, unused_columns
from tealeaves.evals.read.battles import holds_votes
from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.collecting import collect
from tealeaves.evals.read.columns import Layout
from tealeaves.evals.read.failed_calls import with_failed_calls
from tealeaves.evals.read.labels import shown, with_bytes_as_text
from tealeaves.evals.read.partitions import Partitioned
from tealeaves.evals.read.races import as_raced
from tealeaves.evals.read.rows import IDENTIFIERS, LABEL, Rows, unanswered
from tealeaves.evals.read.samples import CELL, without_blanks
from tealeaves.evals.read.spellings import check_spellings
from tealeaves.evals.read.stated import check_stated
from tealeaves.evals.read.totals import without_total_rows
from tealeaves.evals.read.wide import stacked
from tealeaves.io import streams, tables
from tealeaves.io.fields import Fields
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.numbers import has_percent_signs, loose_numbers, numbers_of, refuse, without_ticks
from tealeaves.messages import Note, for_caller, listed, option, plural

_REQUIRED = ("eval", "model", "question")
# A pass rate may have been rounded to two decimals.
_ROUNDING = 0.0051
_MOST_SAMPLES = 1e12
_MANY_BLANKS = 5
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "validation"),
    "test": "test",
}


def file_rows(path: Path, choices: Choices) -> Rows:
    options, kind = choices.options, streams.format_of(path)
    asked = columns.asked_columns(choices)
    if kind == ".json" and (rows := _document_rows(path, choices)) is not None:
        return rows
    expect = [name for names in columns.SPELLINGS.values() for name in names]
    expect += (name for role, name in asked.items() if role not in ("slice", "cluster"))
    expect += (name for names in predictions.ROLES.values() for name in names[:1])
    weak = [*predictions.SPELLINGS, *columns.MAYBE_QUESTIONS, "reward", *choices.asked("metric")]
    json_of = typed = None
    if kind in (".json", *streams.JSON_LINES):
        from tealeaves.io import records

        json_of = partial(records.field_in_file, path, options["encoding"], expect)
        typed = records.typed_scanner(path, options["encoding"])
    return tables.read_table(
        path,
        lambda table: _rows(Fields(with_bytes_as_text(table), json_of, typed), str(path), choices),
        encoding=options["encoding"],
        # A sheet that merely has an `id` is no rival to one with scores.
        expect=expect if kind == ".xlsx" else expect + weak,
        sheet=options["sheet"],
        even=True,
    )


def partitioned_rows(table: Partitioned, choices: Choices) -> Rows:
    encoding = choices.options["encoding"]
    scans = [tables.scan_table(file, encoding=encoding, even=True) for file in table.files]
    with streams.reading(table.source):
        return _rows(Fields(with_bytes_as_text(table.joined(scans))), str(table.source), choices)


def frame_rows(frame: pl.DataFrame, source: str, choices: Choices) -> Rows:
    with streams.reading(source):
        return _rows(Fields(with_bytes_as_text(frame.lazy())), source, choices)


def _document_rows(path: Path, choices: Choices) -> Rows | None:
    """None for a plain list of records, which is read with no Python object for each."""
    from tealeaves.evals.read.documents import Document
    from tealeaves.evals.read.json_tables import Finder
    from tealeaves.io import records

    asked, source = columns.asked_columns(choices), str(path)
    finder = Finder(source, asked, choices.asked("metric"), columns.asked_pair(choices))
    content = records.load_document(path, choices.options["encoding"], finder.wraps_tables)
    if content is None or (found := Document(finder).records(content)) is None:
        return None
    with streams.reading(path):
        lines = records.as_lines(found)
        fields = Fields(records.scan_lines(lines, path), partial(records.field_in, lines, path))
        return _rows(fields, source, choices, finder.stated)


def _rows(
    fields: Fields,
    source: str,
    choices: Choices,
    stated: Mapping[tuple[str, ...], float] | None = None,
) -> Rows:
    """The rows have a `model` column only if the table names its models."""
    layout = _layout(fields, source, choices, stated)
    # A position stands for each model, whose own name could be that of a role.
    models = {str(number): name for number, name in enumerate(layout.models.values())}
    texts = columns.question_text(layout)
    values = list(models) or ["correct" if "correct" in layout.roles else "score"]
    taken = {role: name for role, name in layout.roles.items() if role not in predictions.ROLES}
    frame = collect(layout, taken | models | texts, [] if "prediction" in layout.roles else values)
    if "prediction" not in layout.roles:
        frame = frame.with_columns(without_ticks(frame[name]) for name in values if name in frame)
    if not models:
        frame = _with_split(frame, layout)
    if predictions.are_wanted(layout):
        frame = predictions.with_predictions(frame, layout)
    elif not models:
        frame = with_failed_calls(frame, values[0], layout)
    frame, lower_is_better = as_raced(frame, layout)
    frame = without_total_rows(frame, values, layout)
    if columns.guessed_eval(layout) and not unused_columns.names_evals(frame):
        frame = frame.drop("eval")
        del layout.roles["eval"]
    check_spellings(frame, source)
    if "metric" in frame:
        frame = measures.with_one_metric(frame, layout)
    unused_columns.check_unused(frame, layout)
    if "content" in frame:
        frame = _with_pairing_confirmed(frame, layout)
    if models:
        frame, percent = stacked(frame, layout)
    elif "prediction" in frame:
        frame, percent = people.with_labels(frame, layout), False
    else:
        percent = "score" in frame and has_percent_signs(frame["score"])
        frame = people.with_labels(_scored(frame, layout), layout)
        unused_columns.check_retries(frame, layout)
    if stated and "prediction" not in frame:
        check_stated(frame, stated, layout)
    scored = _complete_rows(frame, layout)
    if columns.guessed_eval(layout) and (scored["eval"] != scored["eval"][0]).any():
        text = f"{source}: each value of {layout.roles['eval']!r} is an eval."
        layout.notes.append(Note("evals-from-column", text))
    unscored = unanswered(frame, scored).select(role for role in CELL if role in frame)
    return Rows(
        scored,
        source,
        layout.notes,
        percent,
        lower_is_better={source: True} if lower_is_better else {},
        unscored_questions=unscored,
        wording=texts.get("wording"),
    )


def _layout(
    fields: Fields, source: str, choices: Choices, stated: Mapping[tuple[str, ...], float] | None
) -> Layout:
    if not fields.names:
        raise _no_scores(source)
    layout = Layout(fields, source, choices, columns.asked_columns(choices))
    if holds_votes(fields.names) and not layout.asked.keys() & {"score", "correct", "models"}:
        arena = for_caller(shell="tealeaves arena", python="tealeaves.arena")
        raise NoScores(source, "it holds votes between pairs of models", f"Use {arena}")
    if stated is None and "records" in layout.asked:
        cause = "it is one table, with no sets of records to choose from"
        raise InputError(source, cause, f"Leave 'records' out of {option('columns')}")
    columns.find_roles(layout, [".".join(path) for path in stated or ()])
    columns.check_asked(layout, ("question", "score", "correct"), NoScores)
    if predictions.are_wanted(layout):
        predictions.find(layout)
    else:
        measures.find_scores(layout)
    choices.score_names += measures.score_names(layout)
    people.find_judges(layout)
    # It has scores, so in a folder it is not a file to pass over.
    columns.check_asked(layout, [*IDENTIFIERS, "count", "human"], InputError)
    for role in ("score", "correct", "count", "slice"):
        name = layout.roles.get(role)
        if name is not None and not fields.parts(name)[1:] and fields.is_nested(name):
            ways = [option("columns", {role: leaf}) for leaf in fields.leaves(name)]
            remedy = f"Name a part, as in {listed(ways, 3)}" if ways else "Give one value a row"
            raise InputError(source, f"column {name!r} holds lists or records", remedy)
    return layout


def _with_split(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Data sets number each split from the start, so the rows keep theirs until they are paired."""
    options, column = layout.choices.options, find_column(layout.free, "split")
    if column is None or options["trust_ids"] or layout.fields.is_nested(column):
        return frame
    written = layout.fields.column(column).cast(pl.String).str.to_lowercase()
    split = written.replace_strict(_SPLITS, default=None, return_dtype=pl.String)
    return frame.with_columns(layout.fields.collect({"split": split.cast(LABEL)}))


def _with_pairing_confirmed(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """One run keeps its `content`, by which it is later paired with the runs in other files."""
    owners = (frame[role].drop_nulls() for role in ("eval", "model") if role in frame)
    if not layout.models and all(one.is_empty() or (one == one[0]).all() for one in owners):
        return frame
    content, keys = pl.col("content"), [role for role in ("eval", "question") if role in frame]
    texts = frame.lazy().group_by(keys).agg(differ=content.min() != content.max())
    torn = texts.filter("differ").drop_nulls("question").collect(engine="streaming")["question"]
    if len(torn):
        column = columns.question_text(layout)["content"]
        raise InputError(
            layout.source,
            f"column {column!r} differs from model to model for {plural(len(torn), 'question')}, "
            f"such as {shown(min(torn))!r}",
            f"Pair them by it with {option('columns', {'question': column})}, or by "
            f"{layout.roles['question']!r} anyway with {option('trust_ids', True)}",
        )
    return frame.drop("content")


def _scored(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    found, source = layout.roles, layout.source
    role = "correct" if "correct" in found else "score"
    column, counted = found[role], "count" in found
    whole = counted and role == "correct"
    # A row that is removed no longer counts against its model.
    score = numbers_of(frame[role], column, source, whole=whole, otherwise="leave it blank")
    if not counted:
        if role == "correct" and not layout.choices.asked("metric") and (score > 1).any():
            raise InputError(
                source,
                f"column {column!r} has numbers over 1, but no column says of how many samples",
                f"Name that column with {option('columns', {'count': 'NAME'})}, or if these are "
                f"scores as they stand, add {option('metric', column)}",
            )
        frame = frame.drop(role).with_columns(score=score)
        is_rate = header_key(column) in columns.RATES and score.is_between(0, 1).all()
        return frame.with_columns(count=pl.lit(1, pl.Int64)) if is_rate else frame

    count = numbers_of(frame["count"], found["count"], source, whole=True)
    checked = _rates(score, count, are_passes=role == "correct")
    refuse(checked["wrong_count"], count, found["count"], source, "a whole number of samples")
    what = "number" if role == "correct" else "share"
    expected = f"the {what} of {found['count']!r} samples that passed"
    others = f"for other scores, add {layout.ignoring(found['count'])}"
    refuse(checked["wrong_score"], score, column, source, f"{expected} ({others})")
    if "rate" in frame:
        _check_rate(checked["score"], loose_numbers(frame["rate"]), layout)
    return frame.drop(role, "rate", strict=False).with_columns(checked["score"], checked["count"])


def _rates(scores: pl.Series, counts: pl.Series, *, are_passes: bool) -> pl.DataFrame:
    """Streamed, since new memory for each step would be most of the cost."""
    score, count = pl.col("score"), pl.col("count")
    passes, slack = (score, 1e-6) if are_passes else (score * count, _ROUNDING * count)
    rows = pl.LazyFrame({"score": scores, "count": counts}).select(
        score=pl.when(count > 0).then(score / count if are_passes else score),
        count=count.cast(pl.Int64, strict=False),
        wrong_count=(count.is_null() & score.is_not_null())
        | ~count.is_between(0, _MOST_SAMPLES)
        | (count != count.floor()),
        wrong_score=(passes < 0) | (passes > count) | ((passes - passes.round()).abs() > slack),
    )
    return rows.collect(engine="streaming")


def _check_rate(rate: pl.Series, stated: pl.Series, layout: Layout) -> None:
    """A table with `correct`, `count` and a score says the same thing twice."""
    wrong = (stated - rate).abs() > _ROUNDING
    if wrong.any() and ((stated / 100 - rate).abs() > _ROUNDING).any():
        correct, count, score = (layout.roles[role] for role in ("correct", "count", "rate"))
        raise InputError(
            layout.source,
            f"in row {wrong.arg_true()[0] + 1}, {score!r} is not {correct!r} over {count!r}",
            f"Choose with {option('metric', correct)} or {option('metric', score)}",
        )


def _complete_rows(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    source = layout.source
    if frame["score"].null_count():
        if blank := frame.filter(pl.col("score").is_null())["question"].count():
            _check_blanks(frame, blank, layout)
            text = f"{source}: left out {plural(blank, 'blank score')}."
            layout.notes.append(Note("blank-scores", text))
        frame = without_blanks(frame)
    if frame.is_empty():
        raise _no_scores(source)
    for role in _REQUIRED:
        if role in layout.roles and (blank := frame[role].null_count()):
            cause = f"column {layout.roles[role]!r} is blank in {plural(blank, 'row')}"
            raise InputError(source, cause, "Fill it in, or remove those rows")
    return frame


def _check_blanks(frame: pl.DataFrame, blank: int, layout: Layout) -> None:
    """People tick the passes and leave the rest empty, and some tools omit what is false."""
    options: Mapping[str, object] = layout.choices.options
    if options.get("require") or options.get("at_least") is not None:
        return  # A gate counts blanks against the candidate.
    scores = frame["score"].drop_nulls()
    if blank >= _MANY_BLANKS and 0 < len(scores) <= 9 * blank and (scores == 1).all():
        raise InputError(
            layout.source,
            f"every score is a pass or blank, so the {blank:,} blanks may be failures",
            "Write 0 for each failure, and remove the rows that were not scored",
        )


def _no_scores(source: str) -> InputError:
    return NoScores(source, "the table has no scores", "Give it a row per sample or question")
