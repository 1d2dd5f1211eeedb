"""Turn a statistic of the whole set into a value for each question, which is compared as usual."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.grid import Eval
from tealeaves.evals.statistic import Statistic, as_array
from tealeaves.evals.tabulating import with_values
from tealeaves.messages import Note, listed, option, plural
from tealeaves.stats.comparison import Comparison, Measured, measure
from tealeaves.stats.intervals import t_quantile
from tealeaves.stats.quantiles import Quantile, fewest_scores
from tealeaves.stats.sequential import BLIND
from tealeaves.stats.split import Scale, Split, Support, sides
from tealeaves.stats.whole_set import Formula

# No few questions can move a quantile far, so its intervals need no room for unseen ones.
_COUNTLESS = 1e12


class Undefined(InputError):
    """These answers are too few, or too alike, to give the statistic."""


@dataclass(frozen=True, kw_only=True)
class Restated(Eval):
    """The mean of a model's values is its statistic, and their noise is the statistic's."""

    measurement: Measured
    """With each pair measured afresh on the questions that it shares."""
    intervals: Floats | None = None
    """For a quantile, each model's exact one."""
    bias: Floats | float = 0
    """Of each model's score. Its interval reaches as far from the score without it."""

    def measured(self) -> Measured:
        return self.measurement

    def as_shares(self) -> Eval:
        own, (low, _), width = self.measurement, self.scale, self.scale.width or 1
        is_model = np.arange(len(own.df)) < len(self.models)
        parts = {n: getattr(own.split, n) / width**2 for n in ("observed", "total", "prediction")}
        split = replace(own.split, mean=(own.split.mean - low * is_model) / width, **parts)
        ends, drift = (own.ends - low) / width, own.drift / width
        shares = replace(own, split=split, drift=drift, ends=ends, scale=Scale(0, 1))
        return _restated(super().as_shares(), shares)

    def compared(self, criteria: Criteria) -> Comparison:
        comparison, scale = criteria.compared(self), _statistic(self).scale or self.scale
        models = comparison.models
        low, high = models.low, models.high
        intervals = None if criteria.look == BLIND else self.intervals
        if intervals is not None:
            low, high = intervals
        low, high = low - np.maximum(self.bias, 0), high - np.minimum(self.bias, 0)
        models = replace(models, low=np.clip(low, *scale), high=np.clip(high, *scale))
        pairs = comparison.pairs
        if intervals is not None:  # Ties can leave a gap between quantiles in no doubt.
            low, high = np.where(pairs.se == 0, pairs.split.mean, [pairs.low, pairs.high])
            pairs = replace(pairs, low=low, high=high)
        return replace(comparison, models=models, pairs=pairs)


def restated(scores: Eval, criteria: Criteria) -> Restated:
    """`scores` has a statistic."""
    _check(scores, criteria)
    pairs = len(scores.models) * (len(scores.models) - 1) // 2
    whole = _on_own_questions(scores, criteria, pairs)
    measured = whole.measurement
    for entries, models, own in _partly_shared(scores):
        try:
            again = _on_own_questions(own, criteria, pairs).measurement
        except Undefined:
            again = None
        a, b = (np.searchsorted(models, side[entries]) for side in sides(len(scores.models)))
        places = len(models) + a * (2 * len(models) - a - 3) // 2 + b - 1
        measured = _spliced(measured, entries, again, places)
    return replace(whole, measurement=measured)


def defined(slices: list[Eval], criteria: Criteria) -> tuple[list[Eval], list[Note]]:
    """The slices that have their statistic, and a note of the others."""
    kept, faults = [], {}
    for scores in slices:
        try:
            _on_own_questions(scores, criteria, 1)
            kept.append(scores)
        except Undefined as error:
            faults[scores.name] = error
    if not faults:
        return kept, []
    first = next(iter(faults.values()))
    if not kept:
        cause = f"no slice can be scored. On {first.source!r}, {first.cause}"
        raise Undefined(option("by"), cause, "Slice by a column with fewer values, or leave it out")
    text = f"Slices left out: {listed(faults)}. On {first.source}, {first.cause}."
    return kept, [Note("slices-without-statistic", text)]


def shortfall(
    scores: Eval, answers: "Answers", lost: Floats, unanswered: int, sign: int
) -> tuple[float, float]:
    """What the first model's score loses if all it lacks is wrong, and what its lead loses.

    `lost` is the share of each question's samples that had no score.
    """
    statistic, ours = _statistic(scores), answers.model == 0
    formula, parts, question = statistic.formula, answers.parts, answers.question

    def of(rows: Bools) -> float:
        return _value(statistic, parts[rows], answers.share[rows]) if rows.any() else np.nan

    kept = answers.share * ours * (1 - lost[question])
    if formula is None:
        worst = np.full_like(parts, scores.scale.low if sign > 0 else scores.scale.high)
    else:
        worst, kept = formula.at_worst(parts), kept * ~formula.abstains(parts)
    lost = (1 - np.bincount(question, kept)).round(9)[question] / np.bincount(question)[question]
    if not (lost.any() or unanswered):
        return 0, 0
    # Nothing is known of the questions that no model answered, so they are taken to be typical.
    weight = np.concatenate([kept, lost + unanswered / len(lost)])
    at_worst = _value(statistic, np.vstack([parts, worst])[weight > 0], weight[weight > 0])
    theirs = ~ours
    shared = (np.bincount(question, ours) * np.bincount(question, theirs) > 0)[question]
    lead = of(ours & shared) - of(theirs & shared) - (at_worst - of(theirs))
    return max(0, sign * (of(ours) - at_worst)), max(0, sign * lead)


def abstentions(scores: Eval) -> int:
    """The first model's blank predictions, where those cost less than wrong ones."""
    formula, answers = _statistic(scores).formula, Answers.of(scores)
    return 0 if formula is None else int(formula.abstains(answers.parts)[answers.model == 0].sum())


@dataclass(frozen=True)
class Answers:
    """In the order of their cells."""

    cell: Ints
    model: Ints
    question: Ints
    share: Floats
    parts: Floats

    @classmethod
    def of(cls, scores: Eval) -> "Answers":
        assert scores.parts is not None
        rows = scores.parts.sort("cell", maintain_order=True)
        cell, share = rows["cell"].to_numpy(), rows["share"].to_numpy()
        return cls(cell, *scores.places(rows), share, as_array(rows["parts"]))

    def of_pair(self, first: int, second: int, questions: Bools) -> "Answers":
        """Two models' answers to these questions, as those of models 0 and 1."""
        spans = (np.searchsorted(self.model, [one, one + 1]) for one in (first, second))
        rows = np.concatenate([np.arange(*span) for span in spans])
        rows = rows[questions[self.question[rows]]]
        own = Answers(*(getattr(self, field.name)[rows] for field in fields(self)))
        return replace(own, model=(own.model == second).astype(np.int64))


def _statistic(scores: Eval) -> Statistic:
    assert scores.statistic is not None
    return scores.statistic


def _value(statistic: Statistic, parts: Floats, weight: Floats) -> float:
    if statistic.formula is None:
        return Quantile.of(statistic.level, parts[:, 0], weight).value
    return statistic.formula.of(parts, weight)


def _check(scores: Eval, criteria: Criteria) -> None:
    about = f"{scores.name} is scored by {_statistic(scores).title}"
    if criteria.average != "mean":
        cause = f"{about}, which takes all samples as they are"
        raise InputError(option("average", criteria.average), cause, "Leave it out")
    if scores.labelled is not None:
        cause = f"{about}, and people's labels can correct only a mean"
        raise InputError(option("statistic"), cause, f"Add {option('judge_only', True)}")
    if scores.judgements is not None and not criteria.fixed_judges:
        cause = f"{about}, and only a mean can allow for judges favouring some models"
        raise InputError(option("statistic"), cause, f"Add {option('fixed_judges', True)}")


def _groups(numbers: Ints) -> list[Ints]:
    """The rows of each number, which are in order."""
    return np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers)) + 1)


def _restated(scores: Eval, measurement: Measured, intervals: Floats | None = None) -> Restated:
    own = {field.name: getattr(scores, field.name) for field in fields(Eval)}
    return Restated(**own, measurement=measurement, intervals=intervals)


def _on_own_questions(scores: Eval, criteria: Criteria, pairs: int) -> Restated:
    if len(scores.questions) < 2:
        raise Undefined(scores.name, "there is only one question", "Give at least two")
    if (formula := _statistic(scores).formula) is None:
        return _of_quantile(scores, criteria, pairs)
    return _of_formula(scores, formula)


def _of_formula(scores: Eval, formula: Formula) -> Restated:
    """Each training run has its own score, and a model has their mean."""
    statistic, answers = _statistic(scores), Answers.of(scores)
    values, runs = np.empty(len(answers.cell)), defaultdict(list)
    for rows in _groups(answers.cell // len(scores.questions)):
        model, parts, question = (
            int(answers.model[rows[0]]),
            answers.parts[rows],
            answers.question[rows],
        )
        if fault := formula.fault(parts):
            raise Undefined(
                scores.name,
                f"{scores.models[model]!r} has no {statistic.title}, as {fault}",
                "Check the references, or add questions of the kind that is missing",
            )
        values[rows], estimate = formula.jackknifed(parts, question)
        runs[model].append(estimate)
    score, bias, units, df = np.array([np.mean(own, 0) for own in runs.values()]).T
    # Runs on different questions would otherwise count by their sizes.
    mean = np.bincount(answers.model, answers.share * values) / np.bincount(
        answers.model, answers.share
    )
    values += (score - mean)[answers.model]
    scale = Scale(values.min(), values.max()) if statistic.is_open_ended else scores.scale
    tested = with_values(replace(scores, scale=scale), answers.cell, values)
    support = Support(units, df)
    cells = replace(tested.cells, open_ended=statistic.is_open_ended, support=support)
    return replace(
        _restated(replace(tested, cells=cells), measure(cells, scores.clusters)), bias=bias
    )


def _of_quantile(scores: Eval, criteria: Criteria, pairs: int) -> Restated:
    """All samples and runs are pooled, each question counting the same."""
    answers, alpha, level = Answers.of(scores), criteria.alpha, _statistic(scores).level
    groups, seen = _groups(answers.model), answers.parts[:, 0]
    quantiles = [Quantile.of(level, seen[rows], answers.share[rows]) for rows in groups]
    side = np.concatenate([q.sides(seen[rows]) for q, rows in zip(quantiles, groups, strict=True)])
    of_sides = criteria.compared(with_values(scores, answers.cell, side))
    shares, without_runs = of_sides.models, of_sides.measured
    found = []
    for model, quantile in enumerate(quantiles):
        se, df, asked = shares.se[model], shares.df[model], int(shares.split.questions[model])
        size = quantile.worth(without_runs.split.se[model], without_runs.df[model], asked, alpha)
        if size < fewest_scores(level, alpha) and criteria.scale is None:
            raise _too_few(scores, model, asked, size, alpha)
        size = quantile.worth(se, df, asked, alpha)
        window = quantile.window(size, alpha).clip(*scores.scale)
        reach = np.sqrt(np.mean((window[[0, -1]] - quantile.value) ** 2))
        # With many pairs, a rarer jump than the interval allows for would be some pair's.
        jump = max(np.diff(window).max(initial=0), quantile.step(size, alpha / max(pairs, 1)))
        deviates = t_quantile(np.array([df]), 1 - alpha / 2)[0]
        slope = reach / (deviates * se) if se > 0 else 0
        found.append((quantile.value, slope, jump / deviates, window[0], window[-1]))
    value, slope, jump, low, high = np.array(found).T
    tested = with_values(scores, answers.cell, value[answers.model] + slope[answers.model] * side)
    measured = measure(tested.cells, scores.clusters)
    # Two quantiles jump from score to score each on its own, however alike the models are.
    (a, b), split = sides(len(value)), measured.split
    jumps = np.where(b < len(value), jump[a] ** 2 + np.append(jump, 0)[b] ** 2, 0)
    extra = jumps * (split.questions - 1)
    mean = np.where(split.questions > 0, value[a] - np.append(value, 0)[b], np.nan)
    split = replace(split, mean=mean, observed=split.observed + extra, total=split.total + extra)
    units = np.full(len(a), _COUNTLESS)
    measured = replace(measured, split=split, units=units, drift=np.zeros(len(a)))
    return _restated(tested, measured, np.array([low, high]))


def _too_few(scores: Eval, model: int, asked: int, size: int, alpha: float) -> Undefined:
    statistic = _statistic(scores)
    worth = f", worth {size:,} given its clusters" if size < asked else ""
    return Undefined(
        scores.name,
        f"an interval for the {statistic.title} takes {fewest_scores(statistic.level, alpha):,} "
        f"questions, and {scores.models[model]!r} has {plural(asked, 'question')}{worth}",
        f"Add more, or state the lowest and highest possible score with {option('scale')}",
    )


def _partly_shared(scores: Eval) -> Iterator[tuple[Ints, Ints, Eval]]:
    """The entries of pairs that differ in their questions, their models, and what they share."""
    present, count = scores.cells.count > 0, len(scores.models)
    if present.all():
        return
    packed, found = np.packbits(present, axis=1), defaultdict(list)
    for entry, (a, b) in enumerate(zip(*np.triu_indices(count, 1), strict=True), count):
        if (packed[a] != packed[b]).any() and (shared := packed[a] & packed[b]).any():
            found[shared.tobytes()].append((entry, a, b))
    # Each pair may have questions of its own, and must not cost a pass over all models' answers.
    assert scores.parts is not None
    owner = scores.places(scores.parts)[0]
    parts = scores.parts.with_columns(model=owner).sort("model", maintain_order=True)
    by_model = parts.partition_by("model", include_key=False)
    for members in map(np.array, found.values()):
        models, shared = np.unique(members[:, 1:]), present[members[0, 1:]].all(0)
        own = replace(
            scores, parts=pl.concat(by_model[m] for m in models), answers=None, blanks=None
        )
        own = own.of_models(scores.models.gather(models))
        yield members[:, 0], models, own.of_questions(shared[present[models].any(0)])


def _spliced(measured: Measured, entries: Ints, again: Measured | None, places: Ints) -> Measured:
    """With these entries taken from `again`, or unknown if there is none."""

    def taken(target: Measured | Split, source: object, *names: str) -> dict[str, Any]:
        found = {n: np.array(own) for n in names if (own := getattr(target, n)) is not None}
        for name, values in found.items():
            values[entries] = getattr(source, name)[places] if source else np.nan
        return found

    parts = taken(measured.split, again and again.split, "mean", "observed", "total", "prediction")
    rest = taken(measured, again, "df", "units", "drift", "draws") if again else {}
    return replace(measured, split=replace(measured.split, **parts), **rest)
