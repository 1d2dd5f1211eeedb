"""What a set of documents is about, by a saved model."""

from collections.abc import Iterator

import polars as pl

from tealeaves.messages import for_caller, option, plural
from tealeaves.models.mixtures import MixturesResult
from tealeaves.presenters.topic_rows import word_lists, words_column
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Table, Verdict
from tealeaves.report.names import cut_at_end
from tealeaves.report.numbers import Precision
from tealeaves.report.presenter import Presenter

_WIDTH = 80


class MixturesPresenter(Presenter[MixturesResult]):
    def __init__(self, result: MixturesResult) -> None:
        super().__init__(result)
        self.topics = result.topics.sort("share", descending=True, maintain_order=True)

    def verdicts(self) -> Iterator[Verdict]:
        documents, largest = self.result.documents, self.topics.row(0, named=True)
        setting, run = documents.select("setting", "run").row(0)
        counted = plural(documents["topic"].count(), "document")
        if documents["topic"].has_nulls():
            counted += f" with a topic, out of {documents.height:,}"
        words = word_lists(self.topics["words"].list.head(5))[0]
        text = (
            f"The largest topic of {setting}, run {run}, is topic {largest['topic']} ({words}). "
            f"It makes up {largest['share']:.0%} of the average document, over {counted}."
        )
        yield Verdict(text, "done", models=(setting,))

    def summary(self) -> Iterator[Block]:
        yield from self.verdicts()
        topics = self.topics
        yield Heading("Topics, largest first, and how many documents are mainly about each")
        names = Column("topic", list(map(str, topics["topic"])))
        shares = Column("share", [f"{share:.1%}" for share in topics["share"]])
        leads = Column.count(topics["documents"], "main topic in")
        yield Table([names, shares, leads, words_column(topics, 80)], 10)
        yield from best_documents(self.result.best_documents, topics, 10)


def best_documents(best: pl.DataFrame | None, topics: pl.DataFrame, brief: int) -> Iterator[Block]:
    """One fit's, in the order of its `topics`, of which a short answer has the first `brief`."""
    if best is None:
        where = for_caller(shell="--json and --export have", python="result.documents has")
        yield Paragraph(
            f"{where} each document's topic; {option('show_documents', 3)} shows each topic's "
            "best documents."
        )
        return
    rows = topics.select("topic", "words").join(best, "topic", maintain_order="left_right")
    starts = pl.Series(word_lists(rows["words"].list.head(2)), dtype=pl.String)
    named = pl.format("{} {}", "topic", starts)
    names = rows.select(pl.when(rank=1).then(named).otherwise(pl.lit(""))).to_series()
    columns = [
        Column.text(names, "topic"),
        Column.text(rows["id"]),
        Column("weight", Precision(2).each(rows["weight"])),
    ]
    yield Heading("Each topic's best documents")
    shown = int(rows["topic"].is_in(topics["topic"].head(brief).implode()).sum())
    openings = [cut_at_end(text, _WIDTH) for text in rows["text"]]
    yield Table([*columns, Column("opening", openings, numeric=False, cut_at=" ")], shown)
    yield More("more of their text", [Table([*columns[:2], Column.text(rows["text"])])])
