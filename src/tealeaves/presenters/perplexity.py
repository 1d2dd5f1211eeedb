"""Which topic model predicts held-out documents best."""

from collections.abc import Iterator
from dataclasses import replace

from tealeaves.messages import plural
from tealeaves.models.perplexity import PerplexityResult
from tealeaves.presenters.columns import interval_column, precision, rank_column
from tealeaves.presenters.pairs import Contest, leader_first, pair_table
from tealeaves.presenters.paper.topics import of_perplexity
from tealeaves.report import charts
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Part, Table, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, confidence
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter

_MOSTLY = 0.5
COMPLETION = Paragraph(
    "Perplexity is how surprised a model is by documents that it was not fitted on: 1,000 is like "
    "guessing each word among 1,000. The model sees every other word of a document and predicts "
    "the rest (document completion). All models get the same documents and words. Error bars "
    "allow for other documents and, where there are several runs, for another seed."
)
_THESE_FITS = Paragraph(
    "This holds for these fits only. Another seed gives another fit, so to compare the methods, "
    "give several runs of each."
)


class PerplexityPresenter(Presenter[PerplexityResult]):
    def __init__(self, result: PerplexityResult) -> None:
        super().__init__(result)
        self.alpha = result.options["alpha"]
        self.models = result.models.sort("perplexity", maintain_order=True)
        self.number = Precision(min(precision(self.models).decimals, 2))
        scored = self.models.with_columns(score="perplexity")
        self.contest = Contest("perplexity", scored, result.pairs, self.number, self.alpha)

    def verdicts(self) -> Iterator[Verdict]:
        verdict, unknown = self.contest.verdict(), self.models["unknown_share"].to_numpy().max()
        caution = (
            f" But {unknown:.0%} of the text was skipped, as words that a model does not know, "
            "so this speaks only of the rest."
        )
        yield replace(verdict, text=verdict.text + caution) if unknown >= _MOSTLY else verdict

    def summary(self) -> Iterator[Block]:
        yield from self._opening()
        yield from self._tables()
        yield Heading("Signature, to quote with the score")
        yield Paragraph(self.models["signature"][0])

    def figures(self) -> Iterator[Figure]:
        rows = self.models.select("model", "runs", "perplexity", "ci_low", "ci_high")
        caption = (
            f"Lower is better; lines are {confidence(self.alpha)} intervals. Models are compared "
            "on the same documents, so one can be clearly better even where the lines overlap."
        )
        chart = charts.intervals(rows, "model", "perplexity")
        yield Figure("models", "Held-out perplexity", caption, chart)

    def page(self) -> list[Part]:
        return [*self._opening(), *self.figures(), *self._tables()]

    def paper_table(self) -> PaperTable:
        return of_perplexity(self.result)

    def method(self) -> Iterator[Paragraph]:
        yield COMPLETION

    def _opening(self) -> Iterator[Block]:
        (verdict,) = self.verdicts()
        yield verdict
        compared = verdict.outcome in ("better", "not resolved")
        if compared and self.contest.top_pair["about"] == "fits":
            yield _THESE_FITS

    def _tables(self) -> Iterator[Block]:
        result, models = self.result, self.models
        yield Heading(
            f"Perplexity (lower is better; blind guessing scores {result.words:,}), on "
            f"{plural(result.documents, 'document')}, {plural(result.tokens, 'token')}"
        )
        columns = [
            Column.text(models["model"]),
            Column.count(models["runs"]),
            Column("perplexity", self.number.each(models["perplexity"])),
            interval_column(models, self.number, self.alpha),
            Column.count(models["words"], "vocabulary"),
            Column("unknown tokens", [f"{share:.1%}" for share in models["unknown_share"]]),
        ]
        if models["rank_low"].count() > 2:
            columns.insert(0, rank_column(models))
        yield Table(columns, 20)
        if result.pairs.height > 1:
            pairs = leader_first(result.pairs, models)
            yield More("every pair", [pair_table(pairs, self.number, self.alpha)])
