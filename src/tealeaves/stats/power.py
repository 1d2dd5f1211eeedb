"""What a design of N questions and K samples can detect, by the test that will be used on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tealeaves.arrays import Bools, Floats
from tealeaves.stats import bounded, intervals, sequential

POWER = 0.8
MOST = 2.0**30
"""No search for questions or samples goes further."""
_MOST_PAYING = 64
_RUNS = np.concatenate([np.arange(2, 50), np.arange(50, 200, 10), np.arange(200, 1001, 100)])


@dataclass(frozen=True, kw_only=True)
class Planner:
    """The noise of a difference between two models, and the test to be passed."""

    data: float
    prediction: float
    """NaN if unknown. `data` is then the whole variance, and samples are credited with nothing."""
    width: float
    """Of the scale of the scores."""
    alpha: float
    power: float = POWER
    units_per_question: float = 1
    """Below 1 where degrees of freedom come from clusters."""
    worth_per_question: float = 1
    """Below 1 where clusters make questions less than independent."""
    run_variance: float = 0
    run_df: float = 1
    judge: float = 0
    judgements: float = 1
    """Of each sample."""
    leaning: float = 0
    """What the judges' leanings add at one judgement. More are taken to come from new judges."""
    judges_per_judgement: float = 1

    @property
    def _per_sample(self) -> Floats:
        return np.asarray(np.nan_to_num(self.prediction) + self.judge / self.judgements)

    def _test(self, questions: ArrayLike, samples: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """The smallest significant difference, the error, and the degrees of freedom."""
        n, k = np.broadcast_arrays(np.atleast_1d(questions) * 1.0, np.atleast_1d(samples) * 1.0)
        k = np.where(np.isnan(self.prediction), 1, k)
        variance = (self.data + self._per_sample / k) / n
        df = np.maximum(n * self.units_per_question - 1, 1)
        judges = self.judges_per_judgement * self.judgements
        shifts = (self.run_variance, self.run_df), (self.leaning / self.judgements, judges - 1)
        for size, own_df in shifts:
            if size:
                shift = np.full_like(n, size), np.full_like(n, max(own_df, 1))
                df, variance = intervals.blended_df((variance, df), shift), variance + size
        se, units = np.sqrt(variance), n * self.worth_per_question
        return bounded.least_significant(se, df, units, self.width, self.alpha), se, df

    def se(self, questions: ArrayLike, samples: ArrayLike) -> Floats:
        return self._test(questions, samples)[1]

    def detectable(self, questions: ArrayLike, samples: ArrayLike) -> Floats:
        significant, se, df = self._test(questions, samples)
        return significant + intervals.t_quantile(df, self.power) * se

    def floor(self, questions: ArrayLike) -> Floats:
        """The detectable difference with endless samples."""
        return self.detectable(questions, np.inf) + 0 * self.prediction

    def power_at(self, difference: float, questions: ArrayLike, samples: ArrayLike) -> Floats:
        significant, se, df = self._test(questions, samples)
        power: Floats = special.stdtr(df, (difference - significant) / se)
        return power

    def expected_questions(self, difference: float, questions: float, samples: float) -> float:
        """How many a run of this size takes on average if it stops early, by seeded simulation."""
        if not questions > sequential.FEWEST or np.isnan(samples + difference):
            return questions + 0 * (samples + difference)
        n = np.geomspace(sequential.FEWEST, questions, 200)
        level = sequential.Look.early(questions).level(self.alpha)
        significant, se, _ = replace(self, alpha=level)._test(n, samples)
        # Each estimate is the next one plus noise of its own, so they are drawn from the end.
        steps = np.sqrt(np.diff(se[::-1] ** 2, prepend=0).clip(0))
        noise = np.random.default_rng(0).normal(0, steps, (1000, len(n))).cumsum(1)[:, ::-1]
        seen = np.abs(difference + noise)
        error = np.sqrt(se**2 + bounded.padding(self.width, n * self.worth_per_question))
        chance = sequential.chance_of_a_verdict(seen / error, n / questions, self.alpha)
        stops = (seen > significant) | (chance < sequential.HOPELESS)
        stops[:, -1] = True
        return float(np.round(n[stops.argmax(1)].mean()))

    def questions_for(self, difference: float, samples: ArrayLike) -> Floats:
        start = np.full(np.size(samples), 2.0)
        return _least(lambda questions: self.detectable(questions, samples) <= difference, start)

    def samples_for(self, difference: float, questions: ArrayLike) -> Floats:
        start = np.ones(np.size(questions))
        return _least(lambda samples: self.detectable(questions, samples) <= difference, start)

    @property
    def paying_samples(self) -> int:
        """From this many samples on, twice as many would save under a tenth of the questions."""
        if np.isnan(self.prediction):
            return 1
        return int(np.clip(np.ceil(4 * self._per_sample / self.data), 1, _MOST_PAYING))

    def cheapest(
        self, difference: float, question_cost: float, sample_cost: float
    ) -> tuple[float, float]:
        """Questions and samples. A search, because the closed form ignores the padding."""
        samples = np.unique(np.geomspace(1, 4096, 300).round())
        questions = self.questions_for(difference, samples)
        cost = questions * (question_cost + samples * sample_cost)
        best = np.argmin(np.nan_to_num(cost, nan=np.inf))
        return questions[best], samples[best]


def possible(gap: ArrayLike, width: float) -> Floats:
    """NaN for a gap wider than the scale."""
    return np.where(np.greater(gap, width), np.nan, gap)


def runs_to_settle(difference: Floats, fixed_se: Floats, variance: Floats, alpha: float) -> Floats:
    """Runs per model for 80% power, if the difference is as seen; NaN if 1,000 would not do.

    `variance` is that of the difference between single runs. No run shrinks `fixed_se`.
    """
    df = 2 * (_RUNS - 1)
    errors_needed = special.stdtrit(df, 1 - alpha / 2) + special.stdtrit(df, POWER)
    fewest = np.full(len(difference), np.nan)
    for runs, errors in zip(_RUNS[::-1], errors_needed[::-1], strict=True):
        fewest[np.abs(difference) > errors * np.sqrt(fixed_se**2 + variance / runs)] = runs
    return fewest


def _least(enough: Callable[[Floats], Bools], low: Floats) -> Floats:
    """The least whole number from `low` up that is enough; NaN if none is."""
    high = np.full_like(low, MOST)
    possible = enough(high)
    while (low < high).any():
        middle = (low + high) // 2
        fits = enough(middle)
        low, high = np.where(fits, low, middle + 1), np.where(fits, middle, high)
    return np.where(possible, high, np.nan)
