"""Correct a judge's scores by people's labels, and measure the judge against them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError
from tealeaves.evals.averaging import rescored
from tealeaves.evals.grid import Eval
from tealeaves.messages import Note, listed, option, plural
from tealeaves.result import table
from tealeaves.stats.comparison import compare_all
from tealeaves.stats.correction import FEWEST_LABELS, Correction, corrected, helpful_share
from tealeaves.stats.split import Cells, Scale, Support, ratio

# Unlabelled kinds of answer widen the interval. Beyond this share, and beyond chance, they stop it.
_MOST_UNLABELLED = 0.05
_CHANCE = 1e-6


@dataclass(frozen=True)
class HumanLabels:
    """One eval's answers, of which people labelled some."""

    judged: Eval
    answers: pl.DataFrame

    @classmethod
    def of(cls, judged: Eval) -> "HumanLabels | None":
        return None if judged.labelled is None else cls(judged, judged.labelled)

    @cached_property
    def counts(self) -> Ints:
        """Each model's labels."""
        return np.array([np.count_nonzero(~np.isnan(self._human[rows])) for rows in self._rows])

    @cached_property
    def faults(self) -> dict[int, str]:
        """Why the labels say nothing of a model, by its number."""
        found = {}
        for model, rows in enumerate(self._rows):
            name, asked = self.judged.models[model], self._labelled_questions(rows)
            if asked < min(FEWEST_LABELS, len(np.unique(self._question[rows]))):
                found[model] = (
                    f"{name!r} has them on {plural(asked, 'question')} of {self.judged.name}, and "
                    f"it takes {FEWEST_LABELS}"
                )
                continue
            correction = self._correction(model)
            unlabelled = rows[correction.unlabelled]
            share = self._weight[unlabelled].sum()
            by_chance = max(correction.chance, (1 - share) ** asked)
            if share > _MOST_UNLABELLED and by_chance < _CHANCE:
                found[model] = (
                    f"those for {name!r} on {self.judged.name} are no random sample: they "
                    f"leave out {self._kind(rows, unlabelled)}, {share:.0%} of all"
                )
        return found

    @cached_property
    def tested(self) -> Eval:
        """With values whose means are what people would have scored."""
        if self.faults:
            remedy = "Label more answers, drawn at random, or add"
            raise InputError(
                "people's labels",
                next(iter(self.faults.values())),
                f"{remedy} {option('judge_only', True)} for the judge's own verdict",
            )
        plain, values = (self._with(name).sampled.mean for name in ("plain", "values"))
        return self._as_eval(plain + self._helpful_share * (values - plain))

    @cached_property
    def predicted(self) -> Eval:
        """The part of `tested` that more labels would not change."""
        return self._as_eval(self._helpful_share * self._with("predicted").sampled.mean, False)

    def table(self, alpha: float) -> pl.DataFrame:
        """A row for each model: the judge's figure, its bias and its agreement with people."""
        own, tested = self.judged.cells, self.tested.cells
        gaps, width = own.mean - tested.mean, self.tested.scale.width
        cells = replace(Cells.single(gaps, Scale(-width, width)), support=tested.support)
        bias = compare_all(cells, alpha=alpha, clusters=self.judged.clusters).models
        alike = 1 if self.judged.scale.high == self.tested.scale.high else np.nan
        agreement, correlation = np.array([*map(self._agreement, range(len(self._rows)))]).T
        return table(
            model=self.judged.models,
            labels=self.counts,
            mean=np.nanmean(tested.mean, 1),
            judge_mean=np.nanmean(own.mean, 1),
            bias=bias.split.mean * alike,
            bias_low=bias.low * alike,
            bias_high=bias.high * alike,
            agreement=agreement * alike,
            correlation=correlation,
        )

    def notes(self) -> Iterator[Note]:
        weighted = [self._correction(model).stratified for model in range(len(self._rows))]
        if any(weighted):
            yield Note(
                "labels-weighted",
                f"For {listed(self.judged.models.filter(weighted), 3)}, which answers were "
                "labelled depends on the judge's scores, so the labels are weighted by those.",
            )
        yield Note(
            "labels-at-random",
            "The corrected scores hold only if people labelled a random sample of the answers, "
            "or of those with each score from the judge.",
        )

    @cached_property
    def _human(self) -> Floats:
        return self.answers["human"].to_numpy()

    @cached_property
    def _score(self) -> Floats:
        return self.answers["score"].to_numpy()

    @cached_property
    def _question(self) -> Ints:
        return self.judged.places(self.answers)[1]

    @cached_property
    def _run(self) -> Ints:
        return (self.answers["cell"] // len(self.judged.questions)).to_numpy()

    @cached_property
    def _weight(self) -> Floats:
        return self.judged.weights(self.answers)

    @cached_property
    def _rows(self) -> list[Ints]:
        model = self.judged.places(self.answers)[0]
        return np.split(np.argsort(model, kind="stable"), np.bincount(model).cumsum()[:-1])

    def _labelled_questions(self, rows: Ints) -> int:
        return len(np.unique(self._question[rows][~np.isnan(self._human[rows])]))

    @cached_property
    def _corrections(self) -> dict[int, Correction]:
        return {}

    @cached_property
    def _leads(self) -> Floats:
        mean = self.judged.cells.mean
        others = ratio(np.nansum(mean, 0) - mean, (~np.isnan(mean)).sum(0) - 1)
        return np.nan_to_num(mean - others)

    def _correction(self, model: int) -> Correction:
        if model not in self._corrections:
            rows, clusters = self._rows[model], self.judged.clusters
            question = self._question[rows]
            self._corrections[model] = corrected(
                self._score[rows],
                self._human[rows],
                self._weight[rows],
                question,
                None if clusters is None else clusters[question],
                self._leads[model, question],
                self._run[rows],
            )
        return self._corrections[model]

    @cached_property
    def _helpful_share(self) -> float:
        return helpful_share(self._with("plain").cells.mean, self._with("values").cells.mean)

    def _with(self, field: str) -> Eval:
        values = np.empty(self.answers.height)
        for model, rows in enumerate(self._rows):
            values[rows] = getattr(self._correction(model), field)
        cell, shape = self.answers["cell"].to_numpy(), self.judged.sampled.mean.shape
        totals = (np.bincount(cell, self._weight * v, shape[0] * shape[1]) for v in (values, 1))
        return rescored(self.judged, ratio(*totals).reshape(shape))

    def _as_eval(self, values: Floats, bounded: bool = True) -> Eval:
        scale, runs = self.judged.human_scale, self.judged.runs
        assert scale is not None
        bare = replace(self.judged, scale=scale, judgements=None, labelled=None)
        if bounded:  # A regression can overshoot the scale.
            mean = np.nanmean(values if runs is None else runs.average(values), 1)
            shift = np.clip(mean, *scale) - mean
            values = values + (shift if runs is None else shift[runs.model])[:, None]
        scores = rescored(bare, values)
        fits = [self._correction(model) for model in range(len(self._rows))]
        support = Support(*np.array([(fit.units, fit.df) for fit in fits]).T)
        cells = replace(scores.cells, pass_fail=np.zeros(len(fits), bool), support=support)
        return replace(scores, cells=cells)

    def _agreement(self, model: int) -> tuple[float, float]:
        """How often the judge's score, rounded as people's are, is theirs; and the correlation."""
        rows = self._rows[model]
        rows = rows[~np.isnan(self._human[rows])]
        score, human, weight = self._score[rows], self._human[rows], self._correction(model).design
        whole = (human == human.round()).all()
        agreement = float(weight @ (np.abs(score - human) < 0.5)) if whole else np.nan
        if np.ptp(score) == 0 or np.ptp(human) == 0:
            return agreement, np.nan
        spread = np.cov(score, human, aweights=weight)
        return agreement, spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])

    def _kind(self, rows: Ints, unlabelled: Ints) -> str:
        scores = self._score[unlabelled]
        labelled: Bools = ~np.isnan(self._human[rows])
        if not np.isin(self._run[unlabelled], self._run[rows][labelled]).all():
            return "some runs' answers"
        if np.isin(scores, self._score[rows][labelled]).any():
            return (
                "the answers on which the judge scored the models the same, or those on which it "
                "did not"
            )
        if len(distinct := np.unique(scores)) > 3:
            return (
                f"the answers that the judge scored from {scores.min():.3g} to {scores.max():.3g}"
            )
        return f"the answers that the judge scored {' or '.join(f'{one:g}' for one in distinct)}"
