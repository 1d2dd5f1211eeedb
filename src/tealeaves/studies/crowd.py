"""Tasks out to a crowd platform as CSV, and its answers back in."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, Unpack

import polars as pl

from tealeaves.errors import InputError, check_choice
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.tables import Table, is_total
from tealeaves.io.writing import atomic_write, safe_csv
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Encoding, Input, Option, as_list, takes_options
from tealeaves.studies import web_forms
from tealeaves.studies.status import StudyStatus, status
from tealeaves.studies.store import CROWD, Study, StudyInput, open_study, refuse_existing
from tealeaves.studies.tasks import KINDS, MOST_OPTIONS, RATING, WORD_INTRUSION, Kind, Task, folded
from tealeaves.studies.wording import WORDING

RATER = ("rater", "rater_id", "WorkerId", "worker_id", "worker", "participant_id", "annotator")
_TASK = ("task", "task_id", "Input.task")
_ANSWER = ("answer", "Answer.answer", "choice", "response")
_STATUS = ("AssignmentStatus", "status")
_GRADES = {
    grade: position for words in WORDING.values() for position, grade in enumerate(words["grades"])
}


class StudyExportOptions(TypedDict, total=False):
    task: Annotated[
        Kind | Iterable[Kind] | None,
        Option(None, "The kinds of task to write. By default, all.", several="repeated"),
    ]


class StudyImportOptions(TypedDict, total=False):
    task_column: Annotated[
        str | None, Option(None, "The column of task codes, if it has another name.")
    ]
    rater_column: Annotated[
        str | None, Option(None, "The column that says who answered, if it has another name.")
    ]
    answer_column: Annotated[
        str | None, Option(None, "The column or form field of answers, if it has another name.")
    ]
    answer_as: Annotated[
        Literal["text", "number"] | None,
        Option(None, "How answers name an option, where a topic's words are numbers too."),
    ]
    encoding: Encoding


@takes_options
def study_export(
    study: StudyInput,
    out: Annotated[
        PathLike, Input("The CSV file to make. Several kinds get a file each, named after it.")
    ],
    **options: Unpack[StudyExportOptions],
) -> StudyStatus:
    """Write the tasks as CSV, with nothing of their key, their model or which are checks.

    Kinds are kept apart, since a topic's words in one give away its intruder in another. No file
    is ever replaced.

    Returns:
        The files' names, and how the study stands.

    Raises:
        InputError: If the study cannot be read or lacks a kind that was asked for, or if a file
            exists or is not named as a CSV file.

    Examples:
        >>> import tealeaves
        >>> topics = [["cat", "dog", "cow", "hen", "pig"], ["red", "blue", "pink", "grey", "gold"]]
        >>> made = tealeaves.study_create({"lda": topics}, "study.db", task="rating", checks=0)
        >>> tealeaves.study_export("study.db", "tasks.csv").outcome
        'Wrote tasks.csv.'
    """
    with open_study(study) as opened:
        held = [kind for kind in KINDS if any(one.kind == kind for one in opened.tasks)]
        kinds = list(dict.fromkeys(as_list(options["task"]) or held))
        base, paths = as_path(out), {}
        if base.suffix.lower() != ".csv":
            raise InputError(base, "this is not the name of a CSV file", "End the name with .csv")
        for kind in kinds:
            check_choice("task", kind, held)
            paths[kind] = base.with_stem(f"{base.stem}-{kind}") if len(kinds) > 1 else base
            refuse_existing(paths[kind])
        wording = WORDING[opened.settings.language]
        with ExitStack() as files:
            for kind, path in paths.items():
                rows = [_shown(one, wording) for one in opened.tasks if one.kind == kind]
                partial = files.enter_context(atomic_write(path, private=True))
                partial.write_text(safe_csv(pl.DataFrame(rows)), "utf-8", newline="")
        next_step = "`tealeaves study import` takes back a table of task, rater and answer."
        if len(held) > 1 and WORD_INTRUSION in held:
            next_step = (
                f"Finish word intrusion first: the other kinds give away its answers. {next_step}"
            )
        return status(opened, f"Wrote {listed(paths.values())}.", next_step)


def _shown(task: Task, wording: dict[str, Any]) -> dict[str, str]:
    options = wording["grades"] if task.kind == RATING else task.options
    return {
        "task": task.code,
        "question": wording[task.kind]["question"],
        **({} if task.kind == WORD_INTRUSION else {"text": task.text}),
        **{f"option_{number}": option for number, option in enumerate(options, 1)},
    }


@takes_options
def study_import(
    study: StudyInput,
    answers: Annotated[
        Any,
        Input(
            "A table of task, rater and answer: an option's text or its number.", positional=True
        ),
    ],
    **options: Unpack[StudyImportOptions],
) -> StudyStatus:
    """Add people's answers: all of a table, or none if a row is wrong. A repeat counts once.

    Returns:
        How many answers were new, and how the study stands.

    Raises:
        InputError: If a column is missing, a row's task or answer is not one of the study's,
            or a column or an answer could mean two things.

    Examples:
        >>> import polars as pl
        >>> import tealeaves
        >>> topics = [["cat", "dog", "cow", "hen", "pig"], ["red", "blue", "pink", "grey", "gold"]]
        >>> made = tealeaves.study_create({"lda": topics}, "study.db", task="rating", checks=0)
        >>> written = tealeaves.study_export("study.db", "tasks.csv")
        >>> answers = pl.read_csv("tasks.csv").with_columns(rater=pl.lit("r1"), answer=3)
        >>> tealeaves.study_import("study.db", answers).outcome
        'Imported 2 new answers from 1 rater.'
    """
    usual = {"task_column": _TASK, "rater_column": RATER, "answer_column": _ANSWER}
    given: Mapping[str, Any] = options
    spellings = {name: (given[name],) if given[name] else usual[name] for name in usual}
    with open_study(study) as opened:
        expect = [name for names in spellings.values() for name in names]
        sheet = Table.read(answers, "answers", expect, options["encoding"])
        if options["answer_column"] == web_forms.PACKED or not sheet.find(
            *spellings["answer_column"]
        ):
            sheet, spellings["answer_column"] = _from_form(sheet, options["answer_column"], opened)
        rows, notes = _rows(sheet, spellings, opened)
        choices = list(_choices(sheet, rows, options["answer_as"]))

        new = changed = 0
        with opened.writing():
            names = dict.fromkeys(row.rater for row in rows)
            raters = {name: opened.rater(CROWD, name) for name in names}
            for row, choice in zip(rows, choices, strict=True):
                key = raters[row.rater], row.task_number
                if opened.record(*key, choice):
                    new += 1
                else:
                    changed += opened.choice(*key) != choice
        if new < len(rows):
            text = f"{len(rows) - new:,} of the rows repeat a rater's task, and count once."
            notes.append(Note("repeated-answers", text))
        if changed:
            text = f"In {changed:,} of those the answer differs; the first one counts."
            notes.append(Note("changed-answers", text))
        outcome = f"Imported {plural(new, 'new answer')} from {plural(len(raters), 'rater')}."
        return status(opened, outcome, "`tealeaves study score` compares the models.", notes)


def column_for(sheet: Table, spellings: Sequence[str], remedy: str) -> str | None:
    """The column with the first spelling, or else the only one with any other."""
    if column := sheet.find(spellings[0]):
        return column
    found = list(dict.fromkeys(filter(None, map(sheet.find, spellings))))
    if len(found) > 1:
        cause = f"the {spellings[0]} could be in column {found[0]!r} or {found[1]!r}"
        raise InputError(sheet.source, cause, remedy)
    return found[0] if found else None


def rejected_rows(sheet: Table) -> pl.Series:
    """Platforms keep rejected work in their results. Mechanical Turk's reviewer fills in Reject."""
    status = sheet.labels(sheet.find(*_STATUS)).str.contains("(?i)^(rejected|returned|timed.out)$")
    tainted = sheet.labels(sheet.find("_tainted")).str.contains("(?i)^(true|1)$")
    reason = sheet.labels(sheet.find("Reject") if sheet.find(_STATUS[0]) else None)
    return (status | tainted | ~reason.str.contains("(?i)^(na|nan|no|false|0)$")).fill_null(False)


def rater_names(labels: pl.Series, source: str, known: Collection[str] = ()) -> pl.Series:
    """One spelling for each rater. Spacing tells no two people apart; case may, in an ID."""
    first = {folded(name).removesuffix(".0"): name for name in sorted(known)}
    spellings = {}
    for name in labels.drop_nulls().unique(maintain_order=True):
        twin = name if name in known else first.setdefault(folded(name).removesuffix(".0"), name)
        if twin.split() != name.split():
            cause = f"the raters {twin!r} and {name!r} may be one person"
            raise InputError(source, cause, f"Write {twin!r} for both, or give one another name")
        spellings[name] = twin
    return labels.replace(spellings)


def _from_form(sheet: Table, named: str | None, study: Study) -> tuple[Table, tuple[str, ...]]:
    """A web form's results as a plain table, and the names that its answers may be under."""
    offered = {*_GRADES, *(folded(own) for task in study.tasks for own in task.options)}
    sheet = web_forms.with_a_column_a_field(sheet, offered)
    if named not in (None, web_forms.PACKED):
        return sheet, (str(named), f"{web_forms.PREFIX}{named}")
    if sheet.find(*_ANSWER):
        return sheet, _ANSWER
    return sheet, (_ANSWER[0], *web_forms.answer_fields(sheet))


class _Row(NamedTuple):
    position: int
    rater: str
    answer: str
    task_number: int
    task: Task


def _rows(
    sheet: Table, spellings: Mapping[str, Sequence[str]], study: Study
) -> tuple[list[_Row], list[Note]]:
    columns = []
    for name, names in spellings.items():
        remedy = f"Name the right one with {option(name)}"
        columns.append(column_for(sheet, names, remedy) or sheet.require(*names, remedy=remedy))
    if len(set(columns)) < len(columns):
        cause = f"one column is named for two of task, rater and answer ({listed(columns)})"
        raise InputError(sheet.source, cause, "Name a column for each")
    code, rater, answer = map(sheet.labels, columns)
    rejected = rejected_rows(sheet)
    totals = pl.select(is_total(pl.lit(code), pl.lit(rater))).to_series()
    blank = answer.is_null() & ~(rejected | totals)
    kept = ~(blank | rejected | totals)
    for column, labels in zip(columns, (code, rater), strict=False):
        sheet.check_filled(column, labels, kept)
    if not kept.any():
        remedy = f"Check {option('answer_column')}"
        raise InputError(sheet.source, "there are no answers in it", remedy)
    known = study.database.execute("SELECT name FROM raters WHERE source = ?", [CROWD])
    rater = rater_names(rater.set(~kept, None), sheet.source, {name for (name,) in known})
    left_out = {"with no answer": blank.sum(), "marked Rejected or the like": rejected.sum()}
    notes = [
        Note("rows-left-out", f"Left out: {plural(count, 'row')} {reason}.")
        for reason, count in left_out.items()
        if count
    ]
    tasks = {task.code: (number, task) for number, task in enumerate(study.tasks)}
    code = code.str.normalize("NFKC").str.to_lowercase()
    frame = pl.DataFrame({"code": code, "rater": rater, "answer": answer})
    rows = []
    for position, task, who, text in frame.with_row_index().filter(kept).iter_rows():
        if task not in tasks:
            cause = f"row {position + 1} has the task {task[:40]!r}, which {study.path} lacks"
            remedy = f"Give the study that was exported; {option('task_column')} holds its codes"
            raise InputError(sheet.source, cause, remedy)
        rows.append(_Row(position, who, text, *tasks[task]))
    return rows, notes


def _choices(sheet: Table, rows: Sequence[_Row], answer_as: str | None) -> Iterator[int]:
    """A topic's word can be a number. Then the other answers of its kind must say which it is."""
    distinct = {(row.task_number, row.answer): row for row in reversed(rows)}
    firsts = sorted(distinct.values(), key=lambda row: row.position)
    readings = [_readings(row, answer_as, sheet.source) for row in firsts]
    forms: dict[str, set[str]] = {kind: set() for kind in KINDS}
    for row, own in zip(firsts, readings, strict=True):
        if len(own) == 1:
            forms[row.task.kind].update(own)
    choices, by_number = {}, set()
    for row, own in zip(firsts, readings, strict=True):
        meant = own
        if len(own) > 1 and len(forms[row.task.kind]) == 1:
            meant = {form: own[form] for form in forms[row.task.kind]}
        if len(set(meant.values())) > 1:
            cause = f"{_quoted(row)}, which is the text of one option and the number of another"
            either = f"{option('answer_as', 'text')} or {option('answer_as', 'number')}"
            raise InputError(sheet.source, cause, f"Say which all answers are, with {either}")
        choices[key := (row.task_number, row.answer)] = min(meant.values())
        if "text" not in meant:
            by_number.add(key)

    # A number means a place among the options that the rater saw, which the file may show.
    names = [sheet.find(f"option_{n + 1}", f"Input.option_{n + 1}") for n in range(MOST_OPTIONS)]
    shown = [sheet.labels(name).to_list() for name in names]
    for row in rows:
        choice = choices[key := (row.task_number, row.answer)]
        text = shown[choice][row.position]
        if text and key in by_number and _named(text, row.task) not in (choice, None):
            cause = f"{_quoted(row)}, but its options are in another order than the study's"
            raise InputError(sheet.source, cause, "Give each answer as its option's text")
        yield choice


def _readings(row: _Row, answer_as: str | None, source: str) -> dict[str, int]:
    """The option that an answer names as `text`, and the one that it names as a `number`."""
    numbers = {str(place + 1): place for place in range(len(row.task.options))}
    number = _loosely(folded(row.answer).removeprefix("option").lstrip())
    both = {"text": _named(row.answer, row.task), "number": numbers.get(number)}
    readings = {
        form: place
        for form, place in both.items()
        if place is not None and answer_as in (form, None)
    }
    if not readings:
        ways = {
            "text": "an option's text",
            "number": f"an option's number from 1 to {len(numbers)}",
        }
        remedy = f"Give {ways[answer_as] if answer_as else ' or '.join(ways.values())}"
        raise InputError(source, f"{_quoted(row)}, which its task does not offer", remedy)
    return readings


def _named(text: str, task: Task) -> int | None:
    """The option with this text, or else the only one that a spreadsheet could have made it of."""
    text = folded(text)
    if task.kind == RATING:
        return _GRADES.get(_loosely(text))
    options = _folded_options(tuple(task.options))
    if text in options:
        return options.index(text)
    alike = [place for place, own in enumerate(options) if _loosely(own) == _loosely(text)]
    return alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=1024)
def _folded_options(options: tuple[str, ...]) -> list[str]:
    return list(map(folded, options))


def _loosely(text: str) -> str:
    """Without a full stop, a number's idle zeros, or the export's apostrophe before a formula."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", text.removeprefix("'").rstrip(".。"))


def _quoted(row: _Row) -> str:
    return f"row {row.position + 1} has the answer {row.answer[:40]!r}"
