"""What a command did to a study, and how the study then stands."""

from collections.abc import Sequence

import polars as pl

from tealeaves.messages import Note
from tealeaves.result import Result
from tealeaves.studies.store import JUDGE, Study
from tealeaves.studies.tasks import KINDS


class StudyStatus(Result, presenter="study_status:StudyStatusPresenter"):
    """What the functions that make, export or add to a study return."""

    outcome: str
    """What was done, in a sentence."""
    next_step: str
    tasks: pl.DataFrame
    """For each kind: tasks, attention checks, and answers so far from people and from models."""


def status(study: Study, outcome: str, next_step: str, notes: Sequence[Note] = ()) -> StudyStatus:
    rows = study.database.execute(
        """SELECT kind, count(topic), count(*) - count(topic), ifnull(sum(people), 0),
            ifnull(sum(models), 0)
        FROM tasks LEFT JOIN (
            SELECT task, sum(source != ?1) AS people, sum(source = ?1) AS models
            FROM answers JOIN raters ON raters.id = rater GROUP BY task
        ) ON task = tasks.id GROUP BY kind""",
        [JUDGE],
    )
    columns = ["task", "tasks", "checks", "human_answers", "model_answers"]
    tasks = pl.DataFrame(sorted(rows, key=lambda row: KINDS.index(row[0])), columns, orient="row")
    return StudyStatus(outcome=outcome, next_step=next_step, tasks=tasks, notes=tuple(notes))
