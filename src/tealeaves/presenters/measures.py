"""The list of coherence measures."""

from collections.abc import Iterator

from tealeaves.messages import for_caller
from tealeaves.report.blocks import Block, Column, Paragraph, Table, Verdict
from tealeaves.report.presenter import Presenter
from tealeaves.topics.measures.table import MeasuresResult


class MeasuresPresenter(Presenter[MeasuresResult]):
    def verdicts(self) -> list[Verdict]:
        return []

    def summary(self) -> Iterator[Block]:
        rows = self.result.measures
        better = rows["direction"].str.split(" ").list.first().alias("better")
        shown = rows.select("measure", "description", "source", "range", better)
        yield Table(list(map(Column.text, shown)))
        call = for_caller(
            shell="tealeaves coherence --measure NAME",
            python="tealeaves.coherence(..., measure=NAME)",
        )
        yield Paragraph(f"Choose with `{call}`. The first five are the default.")
