"""The list of coherence measures."""

from collections.abc import Iterator

from tealeaves.report.blocks import Block, Column, Paragraph, Table
from tealeaves.topics.measures.table import MeasuresResult


def summary(result: MeasuresResult) -> Iterator[Block]:
    names = ("measure", "description", "source", "range")
    columns = [Column(name, result.measures[name].to_list(), numeric=False) for name in names]
    better = [direction.split()[0] for direction in result.measures["direction"]]
    yield Table([*columns, Column("better", better, numeric=False)])
    yield Paragraph(
        "Choose with `tealeaves coherence --measure NAME`. The first five are the default."
    )
