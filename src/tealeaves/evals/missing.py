"""What is left of a score, or of a lead, once missing results count as the worst score.

A verdict counts only blanks, since a question with no row may never have been asked. A gate counts
all that the candidate lacks.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats
from tealeaves.estimates import undone_leads
from tealeaves.evals.averaging import averaged
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.grid import Eval
from tealeaves.evals.restating import Answers, abstentions, shortfall
from tealeaves.messages import Note, listed, option, plural
from tealeaves.stats.split import ratio


class Missing:
    """What one eval lacks. Scores are turned so that higher is better, and the worst is 0.

    `unanswered` counts the first model's questions that are in no grid, having no score at all.
    """

    def __init__(self, whole: Eval, criteria: Criteria, unanswered: int = 0) -> None:
        self._whole, self._sign, self._unanswered = whole, criteria.sign, unanswered
        scores = averaged(whole, criteria.average)
        worst = scores.scale.high if criteria.lower_is_better else scores.scale.low
        # Where people's labels give the verdict, a lost answer costs as much on their scale.
        stretch = whole.human_scale.width / (whole.scale.width or 1) if whole.human_scale else 1
        self.scores: Floats = criteria.sign * stretch * (scores.cells.mean - worst)
        self._present = ~np.isnan(scores.cells.mean)
        self._blanks = np.zeros(self.scores.shape)
        if whole.blanks is not None:
            np.add.at(self._blanks, whole.places(whole.blanks), whole.blanks["samples"].to_numpy())
        self._is_mean = scores is whole

    @property
    def questions(self) -> int:
        """How many the first model, or its rival, has no score for."""
        return int((~self._present).any(0).sum()) + self._unanswered

    @property
    def samples(self) -> int:
        """The first model's blanks on the questions that it has a score for."""
        lost = int(self._blanks[0, self._present[0]].sum())
        return lost if self._whole.statistic is None else lost + abstentions(self._whole)

    def at_worst(self, model: int) -> Floats:
        kept: Floats = np.nan_to_num(self.scores[model]) * (1 - self._share(model))
        return kept

    def lost_score(self) -> float:
        """By the first model, on every question."""
        if self._whole.statistic is not None:
            return self._of_statistic(0, self._answers)[0]
        return max(0, float(np.nanmean(self.scores[0])) - self._score_at_worst())

    def lost_gain(self) -> float:
        """The same for its lead. The second is taken to do as well where it has no score."""
        if self._whole.statistic is not None:
            return self._of_statistic(0, self._answers)[1]
        candidate, baseline = self.scores
        at_worst = self._score_at_worst() - np.nanmean(baseline)
        return max(0, float(np.nanmean(candidate - baseline) - at_worst))

    def lost_leads(self) -> Floats:
        """What each row's lead over each column loses by its blanks on the column's questions."""
        losses = np.zeros((len(self.scores),) * 2)
        models = np.flatnonzero(self._blanks.any(1)).tolist()
        asked = self._present[models] | (self._blanks[models] > 0)
        if self._whole.statistic is not None:
            for model, own in zip(models, asked, strict=True):
                losses[model] = [self._lost_to(model, rival, own) for rival in range(len(losses))]
            return losses
        scores, present = np.nan_to_num(self.scores), self._present.astype(float)

        def leads(values: Floats, counted: Floats) -> Floats:
            return ratio(values @ present.T - counted @ scores.T, counted @ present.T)

        at_worst = leads(np.array([*map(self.at_worst, models)]), asked.astype(float))
        losses[models] = np.fmax(leads(scores[models], present[models]) - at_worst, 0)
        return losses

    def _share(self, model: int) -> Floats:
        """Only in a mean does a sample have a fixed share. Otherwise it may decide its question."""
        blanks = self._blanks[model]
        scored = self._whole.cells.count[model] if self._is_mean else 0
        share: Floats = blanks / np.maximum(blanks + scored, 1)
        return share

    def _score_at_worst(self) -> float:
        return float(self.at_worst(0).sum() / (self.scores.shape[1] + self._unanswered))

    @cached_property
    def _answers(self) -> Answers:
        return Answers.of(self._whole)

    def _lost_to(self, model: int, rival: int, asked: Bools) -> float:
        counted = asked & self._present[rival]
        if model == rival or not self._blanks[model, counted].any():
            return 0
        return self._of_statistic(model, self._answers.of_pair(model, rival, counted))[1]

    def _of_statistic(self, model: int, answers: Answers) -> tuple[float, float]:
        lost = np.where(self._present[model], self._share(model), 1)
        return shortfall(self._whole, answers, lost, self._unanswered, self._sign)


def lost_leads(whole: Eval, criteria: Criteria) -> Floats | None:
    """None where no blank counts."""
    if whole.blanks is None or whole.blanks.is_empty() or criteria.ignore_blanks:
        return None
    return Missing(whole, criteria).lost_leads()


def counted(missing: list[Missing]) -> str:
    questions, samples = sum(m.questions for m in missing), sum(m.samples for m in missing)
    counts = [plural(n, noun) for n, noun in ((questions, "question"), (samples, "sample")) if n]
    return f"the {' and '.join(counts)} with no result" if counts else ""


def blanks_remedy() -> str:
    return (
        "Fill them in, or if they have nothing to do with the model, add "
        f"{option('ignore_blanks', True)}."
    )


def blanks_notes(*pairs: pl.DataFrame | None) -> Iterator[Note]:
    """From tables of pairs, which have a `scored_verdict` where blanks count."""
    tables = [rows for rows in pairs if rows is not None and "scored_verdict" in rows]
    if not tables:
        return
    leaders = pl.concat(map(undone_leads, tables))["leader"]
    if leaders.is_empty():
        yield Note(
            "blanks-allowed-for",
            "The blank scores overturn no lead. Intervals of gaps allow for each being a failure.",
        )
        return
    yield Note(
        "blanks-decide",
        f"A lead of {listed(leaders.unique(maintain_order=True), 3)} does not hold if the blank "
        "scores were failures, such as time-outs, and more questions may not settle that. "
        f"{blanks_remedy()}",
    )
