"""The interface between an analysis and every output."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import takewhile
from typing import Generic, TypeVar

from tealeaves.report.blocks import Block, Paragraph, Part, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.paper import PaperTable

R = TypeVar("R")


class Presenter(ABC, Generic[R]):
    """Puts one kind of result into words, tables and figures, and computes no statistic.

    A result's class names its presenter. Notes and signatures are added for it, and its page is
    headed by the name of its module.
    """

    def __init__(self, result: R) -> None:
        self.result = result

    @abstractmethod
    def verdicts(self) -> Iterable[Verdict]:
        """Every conclusion that the summary or the page states, the main one first."""

    @abstractmethod
    def summary(self) -> Iterable[Block]:
        """The short answer, verdict first: for the terminal, Markdown and notebooks."""

    def figures(self) -> Iterable[Figure]:
        return ()

    def page(self) -> Iterable[Part]:
        """By default the summary, with the figures after its opening words."""
        blocks = list(self.summary())
        words = opening(blocks)
        return [*words, *self.figures(), *blocks[len(words) :]]

    def subject(self, figure: Figure) -> str:
        """What a saved figure must say of its models, eval or measure, beyond its own words."""
        return ""

    def paper_table(self) -> PaperTable | None:
        """The models' scores for a paper, if the analysis scores any."""
        return None

    def method(self) -> Iterable[Paragraph]:
        """How the numbers were made, for the end of the page."""
        return ()


def opening(parts: Iterable[Part]) -> list[Part]:
    """The words before the first heading, table or figure."""
    return list(takewhile(lambda part: isinstance(part, Verdict | Paragraph), parts))
