"""A published table, with the noise that its size predicts."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.evals.published import PublishedResult
from tealeaves.messages import plural
from tealeaves.presenters import eval_pages, subjects
from tealeaves.presenters.pairs import TOO_CLOSE
from tealeaves.presenters.paper.evals import of_published
from tealeaves.presenters.ranking import Ranking, leader, leaderboard
from tealeaves.report.blocks import Block, Column, Paragraph, Part, Table, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import unit_for
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter

_KINDS_OF_GAP = Paragraph(
    "Higher is better. Clearly: the gap holds even if the two models' mistakes are unrelated. "
    "Likely: it holds if they find the same questions hard, as models usually do. Ranks count both "
    "kinds of gap."
)
_AGAINST_THE_TOP = {
    "better": "clearly worse",
    "likely better": "likely worse",
    "not resolved": TOO_CLOSE,
}


class PublishedPresenter(Presenter[PublishedResult]):
    def __init__(self, result: PublishedResult) -> None:
        super().__init__(result)
        self.alpha, self.boards = result.options["alpha"], result.models.partition_by("eval")
        self.unit = unit_for(result.out_of)
        # In every pair, a has the higher accuracy.
        sided = pl.col("verdict").replace({"resolved": "better", "likely": "likely better"})
        self.pairs = result.pairs.with_columns(sided)

    def verdicts(self) -> Iterator[Verdict]:
        yield from self._overall()
        yield from map(self._verdict, self.boards)

    def summary(self) -> Iterator[Block]:
        for models in self.boards:
            yield from (self._verdict(models), self._table(models))
        if self.result.pairs.height:
            yield _KINDS_OF_GAP

    def page(self) -> Iterator[Part]:
        yield from self._overall()
        names = [models["eval"][0] for models in self.boards]
        yield from eval_pages.by_eval(names, map(self._section, self.boards))

    def paper_table(self) -> PaperTable:
        return of_published(self.result)

    def subject(self, figure: Figure) -> str:
        return subjects.of_evals(self.result, self.result.models, figure)

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "With p the accuracy and N the number of questions, chance moves the gap between two "
            "similar models by about sqrt(p(1-p)/N), and between unrelated ones by up to 1.4 times "
            "that. Holm's method allows for the number of pairs. A gap that is too close to call "
            "may still be real."
        )

    def _overall(self) -> Iterator[Verdict]:
        if len(self.boards) > 1:
            yield Verdict(f"Each of the {len(self.boards)} evals has its own verdict.", "by eval")

    def _gaps_to_top(self, models: pl.DataFrame) -> pl.Series:
        return self.pairs.filter(a=models["model"][0], eval=models["eval"][0])["verdict"]

    def _verdict(self, models: pl.DataFrame) -> Verdict:
        name, gaps = models["eval"][0], self._gaps_to_top(models)
        verdict = leader(models, name, self.pairs.filter(eval=name))
        if "likely better" in gaps and "not resolved" not in gaps:
            text = f"{verdict.models[0]} is likely better than every other model."
            verdict = replace(verdict, text=text, outcome="likely best")
        sizes = models["questions"].unique()
        size = plural(sizes[0], "question") if len(sizes) == 1 else "size"
        return verdict.led_by(f"{name}, with noise estimated from its {size}")

    def _table(self, models: pl.DataFrame) -> Table:
        board = leaderboard(models, self.alpha, 20, self.unit)
        gaps = self._gaps_to_top(models).replace(_AGAINST_THE_TOP)
        behind = Column("against the top", ["", *gaps], numeric=False)
        return Table([*board.columns, behind], board.brief)

    def _section(self, models: pl.DataFrame) -> Iterator[Part]:
        pairs = self.pairs.filter(eval=models["eval"][0])
        most = eval_pages.models_to_draw(len(self.boards))
        ranking = Ranking(models, pairs, self.alpha, axis="accuracy", most=most, unit=self.unit)
        yield self._verdict(models)
        if pairs.height:
            yield _KINDS_OF_GAP
        yield from ranking.section(self._table(models))
