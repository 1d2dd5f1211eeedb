"""How format-1.db was made. Its topics are made up, and its raters are this script."""

from pathlib import Path

import numpy as np
import polars as pl

from tealeaves import study_create, study_import
from tealeaves.studies.dealer import TaskDealer, issue_tokens
from tealeaves.studies.store import JUDGE, open_study

path = Path(__file__).with_name("format-1.db")
models = {m: [[f"{m}{t}w{r}" for r in range(10)] for t in range(4)] for m in "ab"}
theta = np.array([[0.5, 0.3, 0.15, 0.05], [0.1, 0.2, 0.3, 0.4]])
study_create(
    models, path, weights=dict.fromkeys(models, (theta, ["One.", "二つ目。"])), documents=2
)

with open_study(path) as study:
    issue_tokens(study, 1)
    dealer = TaskDealer(study)
    screen = dealer.current(1)
    intruders = {
        frozenset(task.options): task.options[np.argmax(task.scores)] for task in study.tasks
    }
    for position in range(5):
        choice = screen["options"].index(intruders[frozenset(screen["options"])])
        screen = dealer.answer(1, position, choice)
    rows = [(task.code, "script", np.argmax(task.scores) + 1) for task in study.tasks]

study_import(path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
with open_study(path) as study:
    judge = study.rater(JUDGE, "always-first")
    for number in range(len(study.tasks)):
        study.record(judge, number, 0, reply="1")
