"""The topics behind a coherence score, weakest first, and what is wrong with each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tealeaves.presenters.associations import word_by_word
from tealeaves.presenters.columns import TOPIC_NAME
from tealeaves.presenters.topic_rows import kinds_explained, word_lists, words_column
from tealeaves.report import blocks
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Part, Table
from tealeaves.report.charts import CHOICE
from tealeaves.report.numbers import Precision
from tealeaves.topics.coherence import CoherenceResult

_BRIEF = 5
_WIDEST_WORDS = 400


@dataclass(frozen=True)
class WeakTopics:
    result: CoherenceResult
    measure: str
    leading: pl.Expr
    """Picks the rows of the measure and top-N that lead the verdict."""
    decimals: int

    @cached_property
    def _topics(self) -> pl.DataFrame:
        """Each topic's leading score and diagnosis: the unscored first, then the weakest."""
        keys = ["model", "run", "topic"]
        stable = self.result.stability.unique(keys)
        topics = self.result.diagnosis.join(stable, keys, "left", maintain_order="left")
        scores = self.result.topics.filter(self.leading).select("score", "missing_words")
        name = TOPIC_NAME if topics.select("model", "run").n_unique() > 1 else "topic"
        told = pl.coalesce(pl.format("{} of {}", "kind", "twin"), "kind")
        topics = topics.hstack(scores).with_columns(name=name, told=told).with_row_index("place")
        return topics.sort("score", nulls_last=False, maintain_order=True)

    def summary(self) -> Iterator[Block]:
        topics = self._topics
        scores = Column(self.measure, Precision(min(self.decimals, 3)).each(topics["score"]))
        columns = [Column.text(topics["name"], "topic"), scores]
        if self.result.documents or topics["kind"].count():
            columns.append(Column.text(topics["told"], "kind"))
        if self.result.documents:
            columns.append(Column.text(topics["weakest_word"]))
        yield _topics_heading(topics)
        yield Table([*columns, words_column(topics, 64)], _BRIEF)
        yield from self._kinds(topics.head(_BRIEF + 2))

    def _kinds(self, topics: pl.DataFrame) -> Iterator[Paragraph]:
        return kinds_explained(topics["kind"], has_corpus=self.result.documents > 0)

    def page(self, scores: pl.DataFrame) -> Iterator[Part]:
        """`scores` has every measure of every topic, with the measure's name and place."""
        scores = scores.sort(CHOICE, maintain_order=True)
        topics = self._topics
        lead, *others = (
            Column(own["name"][0], Precision(3).each(own["score"].gather(topics["place"])))
            for own in scores.partition_by(CHOICE)
        )
        columns = [Column.text(topics["name"], "topic"), lead, words_column(topics, _WIDEST_WORDS)]
        if self.result.documents or topics["kind"].count():
            columns.insert(2, Column.text(topics["told"], "kind"))
        if self.result.documents:
            columns.append(Column.text(topics["weakest_word"]))
        if topics["stability"].count():
            columns.insert(2, Column("stability", Precision(2).each(topics["stability"])))
        if topics["missing_words"].list.len().sum():
            absent = word_lists(topics["missing_words"], _WIDEST_WORDS)
            columns.append(Column("absent words", absent, numeric=False))
        yield _topics_heading(topics)
        yield from self._kinds(topics)
        if self.result.documents:
            yield Paragraph(
                "Choose a header to sort by it, or a topic to see it word by word below."
            )
            yield blocks.PickerTable(Table(columns), word_by_word(self.result.associations, topics))
        else:
            yield Table(columns)
        if others:
            yield blocks.More("every measure of every topic", [Table([*columns[:2], *others])])


def _topics_heading(topics: pl.DataFrame) -> Heading:
    kinds = topics["kind"].drop_nulls().value_counts().sort("count", "kind", descending=True)
    unscored = [("with no score", count)] if (count := topics["score"].null_count()) else []
    tally = ", ".join(f"{count:,} {kind}" for kind, count in [*kinds.rows(), *unscored])
    return Heading(f"Topics, weakest first ({tally})" if tally else "Topics, weakest first")
