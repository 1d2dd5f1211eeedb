"""The list of coherence measures."""

from collections.abc import Iterator
from dataclasses import replace

from tealeaves.messages import for_caller
from tealeaves.report.blocks import Block, Column, Paragraph, Table, Verdict
from tealeaves.report.presenter import Presenter
from tealeaves.topics.measures.table import MeasuresResult


class MeasuresPresenter(Presenter[MeasuresResult]):
    def verdicts(self) -> list[Verdict]:
        return []

    def summary(self) -> Iterator[Block]:
        rows = self.result.measures
        shown = rows.select("measure", "description", "source", "range")
        call = for_caller(
            shell="tealeaves coherence --measure NAME",
            python="tealeaves.coherence(..., measure=NAME)",
        )
        yield Paragraph(
            f"If in doubt, use {rows['measure'][0]}. Higher is better for all. By default the "
            f"first five are scored, and the first decides. Choose others with `{call}`."
        )
        names, *others = map(Column.text, shown)
        yield Table([names, *(replace(column, cut_at=" ") for column in others)])
        yield Paragraph(
            "PMI is how much more often two words occur together than they would by chance, on a "
            "log scale. NPMI is PMI scaled from -1 (never together) through 0 (chance) to 1 "
            "(always)."
        )
