"""A published table, with the noise that its size predicts."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.evals.published import PublishedResult
from tealeaves.presenters import eval_pages
from tealeaves.presenters.ranking import Ranking, leader, leaderboard
from tealeaves.report.blocks import Block, Column, Paragraph, Part, Table, Verdict
from tealeaves.report.presenter import Presenter

_KINDS_OF_GAP = Paragraph(
    "A resolved gap holds even if the two models' mistakes are unrelated. A likely gap "
    "holds if they find the same questions hard, as models usually do. Ranks count both."
)


class PublishedPresenter(Presenter[PublishedResult]):
    def __init__(self, result: PublishedResult) -> None:
        super().__init__(result)
        self.alpha, self.boards = result.options["alpha"], result.models.partition_by("eval")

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

    def method(self) -> Iterator[Paragraph]:
        yield _KINDS_OF_GAP

    def _overall(self) -> Iterator[Verdict]:
        if len(self.boards) > 1:
            yield Verdict(f"Each of the {len(self.boards)} evals has its own verdict.", "by eval")

    def _gaps_to_top(self, models: pl.DataFrame) -> pl.Series:
        return self.result.pairs.filter(a=models["model"][0], eval=models["eval"][0])["verdict"]

    def _verdict(self, models: pl.DataFrame) -> Verdict:
        verdict, gaps = leader(models, models["eval"][0]), self._gaps_to_top(models)
        if "likely" in gaps and "not resolved" not in gaps:
            text = f"{verdict.models[0]} is likely the best."
            verdict = replace(verdict, text=text, outcome="likely best")
        return verdict.led_by(f"{verdict.about}, by predicted noise")

    def _table(self, models: pl.DataFrame) -> Table:
        board = leaderboard(models, self.alpha, 20)
        behind = Column("gap to the top", ["", *self._gaps_to_top(models)], numeric=False)
        return Table([*board.columns, behind], board.brief)

    def _section(self, models: pl.DataFrame) -> Iterator[Part]:
        # In every pair, a has the higher accuracy.
        sided = pl.col("verdict").replace({"resolved": "better", "likely": "likely better"})
        pairs = self.result.pairs.filter(eval=models["eval"][0]).with_columns(sided)
        most = eval_pages.models_to_draw(len(self.boards))
        ranking = Ranking(models, pairs, self.alpha, axis="accuracy", most=most, basis="predicted")
        yield self._verdict(models)
        yield from ranking.section(self._table(models))
