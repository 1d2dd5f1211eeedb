"""Hold what was read against the score that the harness itself states."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices
from tealeaves.messages import Note, option


@dataclass(frozen=True)
class Stated:
    score: float | None
    samples: int | None = None
    """How many samples the harness says that the run has."""
    ways: Mapping[str, float] = field(default_factory=dict)
    """What the samples give if they are totalled in the harness's other ways, by description."""
    slack: float = 1e-5
    """How far the harness's rounding may have moved the score."""
    logs: int | None = None
    """For a group of tasks: how many logs must be joined before the score applies."""
    measure: str = "mean"

    def equals(self, figure: float) -> bool:
        return self.score is None or abs(figure - self.score) <= self.slack * max(1, abs(figure))

    def explains(self, mean: float, samples: int) -> bool:
        partial = samples < (self.samples or 0)
        return partial or any(map(self.equals, (mean, *self.ways.values())))

    def confirm(self, mean: float, samples: int, source: object, choices: Choices) -> list[Note]:
        """Nothing if the mean of these samples is the stated score; else why not, or an error."""
        figures = ""
        if not self.equals(mean):
            figures = (
                f"the {self.measure} of its questions is {mean:.5g}, but the harness reported "
                f"{self.score:.5g}"
            )
        if samples < (self.samples or 0):
            held = f"it holds {samples:,} of the run's {self.samples:,} samples"
            return [Note("partial-log", f"{held}, so {figures}." if figures else f"{held}.")]
        if not figures:
            return []
        for way, figure in self.ways.items():
            if self.equals(figure):
                return [Note("not-a-plain-mean", f"{figures}, which is {way}.")]
        if choices.options["trust_scores"]:
            return [Note("score-not-reproduced", f"{figures}.")]
        raise InputError(
            source,
            f"{figures}, and nothing in the log explains the difference",
            "Use the files as the harness wrote them, or go by the samples alone with "
            f"{option('trust_scores', True)}",
        )
