"""The list of coherence measures."""

from collections.abc import Iterator

import polars as pl

from tealeaves.report.blocks import Block, Column, Paragraph, Table, Verdict, for_caller
from tealeaves.report.presenter import Presenter
from tealeaves.topics.measures.table import MeasuresResult


class MeasuresPresenter(Presenter[MeasuresResult]):
    analysis = "measures"

    def verdicts(self) -> list[Verdict]:
        return []

    def summary(self) -> Iterator[Block]:
        better = pl.col("direction").str.split(" ").list.first()
        rows = self.result.measures.select(
            "measure", "description", "source", "range", better=better
        )
        yield Table(list(map(Column.text, rows)))
        call = for_caller(
            shell="tealeaves coherence --measure NAME",
            python="tealeaves.coherence(..., measure=NAME)",
        )
        yield Paragraph(f"Choose with `{call}`. The first five are the default.")
