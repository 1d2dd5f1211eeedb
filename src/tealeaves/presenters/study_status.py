"""What a study command did, and how the study stands."""

from collections.abc import Iterator

from tealeaves.report.blocks import Block, Column, Paragraph, Table, Verdict
from tealeaves.report.presenter import Presenter
from tealeaves.studies.status import StudyStatus

_COUNTS = {
    "tasks": "tasks",
    "checks": "attention checks",
    "human_answers": "answers by people",
    "model_answers": "model-labelled answers",
}


class StudyStatusPresenter(Presenter[StudyStatus]):
    def verdicts(self) -> Iterator[Verdict]:
        yield Verdict(self.result.outcome, "done")

    def summary(self) -> Iterator[Block]:
        yield from self.verdicts()
        yield Paragraph(self.result.next_step)
        rows = self.result.tasks
        filled = (Column.count(rows[n], title) for n, title in _COUNTS.items() if rows[n].sum())
        yield Table([Column.text(rows["task"], "kind"), *filled])
