"""Tasks out to a crowd platform as CSV, and its answers back in."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Annotated, Any, TypedDict, Unpack

import polars as pl

from tealeaves.errors import InputError, check_choice
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.tables import Table
from tealeaves.io.writing import atomic_write, safe_csv
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Encoding, Input, Option, as_list, takes_options
from tealeaves.studies.status import StudyStatus, status
from tealeaves.studies.store import CROWD, StudyInput, open_study, refuse_existing
from tealeaves.studies.tasks import KINDS, RATING, WORD_INTRUSION, Kind, Task, folded
from tealeaves.studies.wording import WORDING

RATER = ("rater", "rater_id", "WorkerId", "worker_id", "worker", "participant_id", "annotator")
_TASK = ("task", "task_id", "Input.task")
_ANSWER = ("answer", "Answer.answer", "choice", "response")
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
    rater_column: Annotated[str | None, Option(None, "The same for the raters.")]
    answer_column: Annotated[str | None, Option(None, "The same for the answers.")]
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
                partial = files.enter_context(atomic_write(path))
                partial.write_text(safe_csv(pl.DataFrame(rows)), "utf-8", newline="")
        next_step = "`tealeaves study import` takes back a table of task, rater and answer."
        if len(held) > 1 and WORD_INTRUSION in held:
            next_step = f"Run word intrusion to its end before another kind. {next_step}"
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
        InputError: If a column is missing, or a row's task or answer is not one of the study's.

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
        rows, notes = _rows(sheet, spellings)
        numbers = {task.code: number for number, task in enumerate(opened.tasks)}
        if stranger := next((row for row in rows if row[1] not in numbers), None):
            cause = f"row {stranger[0]} has the task {stranger[1][:40]!r}, which {study} lacks"
            raise InputError(sheet.source, cause, "Import into the study that was exported")
        tasks = [opened.tasks[numbers[code]] for _, code, _, _ in rows]
        choices = _choices(sheet.source, rows, tasks)

        new = changed = 0
        with opened.writing():
            raters = {name: opened.rater(CROWD, name) for name in dict.fromkeys(r[2] for r in rows)}
            for (_, code, name, _), choice in zip(rows, choices, strict=True):
                key = raters[name], numbers[code]
                if opened.record(*key, choice):
                    new += 1
                else:
                    query = "SELECT choice FROM answers WHERE rater = ? AND task = ?"
                    changed += opened.database.execute(query, key).fetchone()[0] != choice
        if new < len(rows):
            text = f"{len(rows) - new:,} of the rows repeat a rater's task, and count once."
            notes.append(Note("repeated-answers", text))
        if changed:
            text = f"In {changed:,} of those the answer differs; the first one stands."
            notes.append(Note("changed-answers", text))
        outcome = f"Imported {plural(new, 'new answer')} from {plural(len(raters), 'rater')}."
        return status(opened, outcome, "`tealeaves study score` compares the models.", notes)


_Row = tuple[int, str, str, str]
"""The row's number, task, rater and answer."""


def _rows(sheet: Table, spellings: dict[str, tuple[str, ...]]) -> tuple[list[_Row], list[Note]]:
    columns = [
        sheet.require(*names, remedy=f"Name the right one with {option(name)}")
        for name, names in spellings.items()
    ]
    task, rater, answer = map(sheet.labels, columns)
    # Mechanical Turk keeps rejected work in its results.
    rejected = sheet.labels(sheet.find("AssignmentStatus")).eq_missing("Rejected")
    kept = answer.is_not_null() & ~rejected
    for column, labels in zip(columns, (task, rater), strict=False):
        sheet.check_filled(column, labels, kept)
    if not kept.any():
        remedy = f"Check {option('answer_column')}"
        raise InputError(sheet.source, "there are no answers in it", remedy)
    left_out = {"with no answer": answer.null_count(), "marked Rejected": rejected.sum()}
    notes = [
        Note("rows-left-out", f"Left out: {plural(count, 'row')} {reason}.")
        for reason, count in left_out.items()
        if count
    ]
    frame = pl.DataFrame({"task": task.str.to_lowercase(), "rater": rater, "answer": answer})
    return frame.with_row_index(offset=1).filter(kept).rows(), notes


def _choices(source: str, rows: Sequence[_Row], tasks: Sequence[Task]) -> list[int]:
    def plain(text: str) -> str:
        return folded(text).removeprefix("'")  # Which the export puts before a formula.

    answers = [plain(row[3]) for row in rows]
    positions = [_position(answer, task) for answer, task in zip(answers, tasks, strict=True)]
    # A topic's word can be a number, so the whole file says which an answer is.
    by_number = all(
        position is not None or task.kind == RATING
        for position, task in zip(positions, tasks, strict=True)
    )
    named = {
        code: _GRADES if task.kind == RATING else {plain(o): n for n, o in enumerate(task.options)}
        for code, task in {task.code: task for task in tasks}.items()
    }
    choices = []
    for row, answer, position, task in zip(rows, answers, positions, tasks, strict=True):
        options = named[task.code]
        by_text = options.get(answer, options.get(answer.rstrip(".。")))
        choice = position if by_text is None or (by_number and position is not None) else by_text
        if choice is None:
            cause = f"row {row[0]} has the answer {row[3][:40]!r}, which its task does not offer"
            remedy = f"Give an option's text, or its number from 1 to {len(task.options)}"
            raise InputError(source, cause, remedy)
        choices.append(choice)
    return choices


def _position(answer: str, task: Task) -> int | None:
    number = answer.removeprefix("option ").removesuffix(".0")
    valid = len(number) == 1 and "1" <= number <= str(len(task.options))
    return int(number) - 1 if valid else None
