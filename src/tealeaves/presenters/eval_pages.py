"""What the pages of evals share: a section for each eval, and the method."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Protocol

import polars as pl

from tealeaves.evals.criteria import Criteria
from tealeaves.evals.details import Details
from tealeaves.evals.read.labels import IS_LABEL
from tealeaves.evals.statistic import Statistic
from tealeaves.messages import listed, option
from tealeaves.presenters.ranking import MOST_MODELS
from tealeaves.report.blocks import Column, Paragraph, Part, Tabs
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Unit, confidence, unit_for

_MOST_EVALS = 100


class _Verdicts(Protocol):
    """What the results of `noise` and `compare` share."""

    @property
    def criteria(self) -> Criteria: ...
    @property
    def rescaled(self) -> bool: ...
    @property
    def judge(self) -> pl.DataFrame | None: ...
    @property
    def details(self) -> Mapping[str, Details]: ...


def unit_of(*evals: Details, corrected: bool = True) -> Unit:
    """Percentages only if these are all pass rates on one scale. A score of 0 to 1 need not be.

    `corrected` is false for the judge's own scores, whose scale may not be that of the labels.
    """

    return unit_for(*(each.out_of if corrected else each.scores.out_of for each in evals))


def are_unlike(details: Mapping[str, Details]) -> bool:
    """Whether no one unit and number of decimals suits the rows of all these evals."""
    return len({(each.out_of, each.tested.scale) for each in details.values()}) > 1


def widths(result: _Verdicts) -> pl.Expr | None:
    """What puts each eval's gaps on a scale from 0 to 1, where their scales are unlike."""
    if not result.rescaled:
        return None
    own = {name: float(each.tested.scale.width or 1) for name, each in result.details.items()}
    return pl.col("eval").replace_strict(own, return_dtype=pl.Float64)


def models_to_draw(evals: int) -> int:
    """Pairs fill the page, so many evals get fewer models each."""
    return min(MOST_MODELS, round(MOST_MODELS * math.sqrt(5 / min(evals, _MOST_EVALS))))


def by_eval(
    names: Sequence[str], sections: Iterable[Iterable[Part]], suite: Sequence[Part] = ()
) -> Iterator[Part]:
    """One eval's section as it is; several behind a picker, their figures named EVAL/FIGURE."""
    if len(names) == 1:
        yield from next(iter(sections))
        return
    tabs = [("All evals together", suite)] if suite else []
    for name, section in islice(zip(names, sections, strict=True), _MOST_EVALS):
        tabs.append((name, [of_eval(p, name) if isinstance(p, Figure) else p for p in section]))
    if len(names) > _MOST_EVALS:
        yield Paragraph(f"Only the first {_MOST_EVALS} of {len(names):,} evals have figures.")
    yield Tabs("Eval", tabs)


def of_eval(figure: Figure, name: str) -> Figure:
    return replace(figure, name=f"{name}/{figure.name}", title=f"{figure.title}: {name}")


def ground_rules(result: _Verdicts, evals: int) -> str:
    """What a verdict rests on: whose scores, which way is better, and how evals were weighted."""
    criteria = result.criteria
    rules = [f"{'Lower' if criteria.lower_is_better else 'Higher'} is better"]
    if evals > 1:
        each = "each eval" if criteria.weights == "evals" else "each question"
        rules.append(
            f"{each} counts equally{', on a scale from 0 to 1' if result.rescaled else ''}"
        )
    if result.judge is not None:
        labelled = result.judge["eval"].unique(maintain_order=True)
        where = f" on {listed(labelled, 3)}" if len(labelled) < len(result.details) else ""
        rules.append(f"scores{where} estimate what people would have given")
    scored: dict[str, list[str]] = {}
    for name, statistic in _statistics(result.details).items():
        scored.setdefault(statistic.title, []).append(name)
    for title, names in scored.items():
        where = f" on {listed(names, 3)}" if len(names) < len(result.details) else ""
        rules.append(f"the score{where} is {'the ' if title == 'median' else ''}{title}")
    return f"{'; '.join(rules)}."


def _statistics(details: Mapping[str, Details]) -> dict[str, Statistic]:
    return {name: own for name, each in details.items() if (own := each.scores.statistic)}


def scale_advice(details: Details) -> str:
    return (
        f"scores are taken to run from {details.scores.scale}, but these cover little of that, and "
        "the room left for rare extreme ones hides small gaps. If the real limits are narrower, "
        f"state them with {option('scale')}."
    )


def question_columns(rows: pl.DataFrame) -> list[Column]:
    """A label stands beside its question's place in the input, so that it can be looked up."""
    label = Column.text(rows["label"], "question")
    return (
        [Column.count(rows["position"], "no."), label]
        if rows["label"].str.contains(IS_LABEL).any()
        else [label]
    )


def paired_method(criteria: Criteria, details: Mapping[str, Details]) -> Iterator[Paragraph]:
    adjustment = {"holm": "Holm's method", "bh": "Benjamini and Hochberg's method"}
    statistics = _statistics(details).values()
    pooled = (
        "each question counting the same"
        if statistics
        else "after each question's samples are averaged"
    )
    yield Paragraph(
        f"Models are compared on the questions that both answered, {pooled}. Intervals are "
        f"{confidence(criteria.alpha)} intervals. A model is clearly better or worse if the p of "
        f"the gap is below {criteria.alpha:g}, after {adjustment[criteria.adjust]} allows for the "
        "number of comparisons. Otherwise the gap is too close to call: it may still be real."
    )
    if smooth := {one.title: None for one in statistics if one.formula}:
        yield Paragraph(
            f"The score ({listed(smooth)}) is that of the whole set, not a mean over questions. "
            "Its noise comes from leaving out one question at a time (the jackknife). Figures of "
            "single questions score each alone, and only show where models differ."
        )
    if quantile := next((one.title for one in statistics if not one.formula), None):
        yield Paragraph(
            f"The {quantile} is that of all samples. Its interval runs between two of the sorted "
            "scores, and the noise of a gap allows for jumps from one score to the next."
        )
    if quantile is None:
        yield Paragraph(
            "Intervals allow for lopsided scores, and for rare kinds of question that this eval "
            "happened to miss."
        )
    yield Paragraph(
        "Noise is how far chance typically moves a gap: one standard error. "
        "Data noise comes from which questions were picked, and only more questions lower it. "
        "Prediction noise comes from a model answering differently each time, and more samples "
        "lower it too. Their squares add up to the square of the total. This follows Sida "
        "Wang, “Measuring all the noises of LLM Evals” (arXiv 2512.21326)."
    )
