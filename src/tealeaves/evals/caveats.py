"""What a reader should know about an eval's data before trusting its numbers."""

from collections.abc import Iterator

import numpy as np

from tealeaves.arrays import Ints
from tealeaves.evals.details import Details
from tealeaves.evals.scales import USUAL
from tealeaves.messages import Note, listed, option, plural
from tealeaves.stats.comparison import Comparison

_FEW_CLUSTERS = 10
_FEW_JUDGES = 5
_CARRYING = 0.25
UNDETECTABLE = Note("undetectable", "No difference is detectable at this size, however large.")


def caveats(details: Details) -> Iterator[Note]:
    scores, comparison = details.scores, details.comparison
    cells, split = scores.cells, comparison.models.split
    if details.human_labels is not None:
        yield from details.human_labels.notes()
    elif scores is not details.samples:
        yield Note(
            "averaged-samples",
            "Each question's samples make one score here, so its noise cannot be split.",
        )
    elif len(single := scores.models.filter(cells.count.max(1) < 2)):
        who = "every model" if len(single) == len(scores.models) else listed(single, 3)
        yield Note(
            "one-sample",
            f"One scored sample per question for {who}: the total noise is known, but not its "
            "split. Two would show the split, and cut the error by up to 29%.",
        )
    alike = split.prediction == 0
    if scores.statistic is not None and cells.variance is not None:
        alike &= ~(cells.variance > 0).any(1)
    if len(copies := scores.models.filter(alike)):
        yield Note(
            "identical-samples",
            f"Repeated samples never differ for {listed(copies, 3)}. "
            "They may be cached copies or greedy decoding.",
        )
    if len(partial := scores.models.filter(split.questions < len(scores.questions))):
        gaps = np.count_nonzero(cells.count.min(0) == 0)
        yield Note(
            "questions-not-shared",
            f"Only some models answered {plural(gaps, 'question')} (not {listed(partial, 3)}). "
            "Each pair is compared on the questions it shares; scores cover different questions.",
        )
    pairs = comparison.pairs.split
    if scores.statistic and (
        lost := np.count_nonzero(np.isnan(pairs.mean) & (pairs.questions > 1))
    ):
        yield Note(
            "no-shared-statistic",
            f"{plural(lost, 'pair')} cannot be compared: the shared questions are too few, or too "
            f"alike, for {scores.statistic.title}.",
        )
    if apart := np.count_nonzero(comparison.pairs.split.questions < 2):
        yield Note(
            "too-few-shared-questions",
            f"{plural(apart, 'pair')} cannot be compared: fewer than two shared questions.",
        )
    if scores.statistic is None:
        yield from _about_the_scale(details)
    if scores.is_private and not details.criteria.show_text:
        yield Note(
            "labelled-questions",
            "The questions are free text, so reports give only each one's number in the input and "
            f"a label, the start of its SHA-256. {option('show_text', True)} shows the text.",
        )
    if scores.clusters is not None:
        yield from _about_clusters(np.bincount(scores.clusters), comparison)
    if (
        comparison.leanings is not None
        and scores.judgements is not None
        and not details.criteria.fixed_judges
    ):
        yield _about_judges(scores.judgements["judge"].n_unique())
    if comparison.runs is not None:
        unknown = scores.models.filter(np.isnan(comparison.runs.variance))
        if len(unknown):
            yield Note(
                "run-noise-unknown",
                f"Run noise cannot be measured for {listed(unknown, 3)}: it takes two runs on the "
                "same questions. Against a model that has several, its runs are taken to vary as "
                "much. Otherwise the errors hold for these weights only.",
            )


def _about_judges(count: int) -> Note:
    text = f"Errors allow for other judges leaning otherwise than these {count:,}."
    if count < _FEW_JUDGES:
        text += (
            f" So few leave that uncertain. {option('fixed_judges', True)} narrows the claim to "
            "these judges, and suits repeats of one judge."
        )
    return Note("judges", text)


def _about_the_scale(details: Details) -> Iterator[Note]:
    scores, scale = details.scores, details.tested.scale
    if not scale.width:
        text = f"Every score is {scale.low:g}, which shows no scale, so there is no interval."
        yield Note("constant-scores", f"{text} {option('scale')} would give one.")
    elif details.criteria.scale is None and not scores.cells.pass_fail.all():
        how = "to run" if scale in USUAL else "to stay within their range,"
        yield Note(
            "assumed-scale",
            f"Scores are taken {how} from {scale}; {option('scale')} states another scale.",
        )
    if not scores.cells.open_ended or len(scores.questions) < 20:
        return
    sizes = np.sort(np.abs(np.nan_to_num(scores.cells.mean)), axis=1)
    few = len(scores.questions) // 20
    if len(heavy := scores.models.filter(sizes[:, -few:].sum(1) > _CARRYING * sizes.sum(1))):
        yield Note(
            "heavy-tail",
            f"A twentieth of the questions carry over {_CARRYING:.0%} of the mean for "
            f"{listed(heavy, 3)}. With no upper bound on such scores, no interval is sure to hold.",
        )


def _about_clusters(sizes: Ints, comparison: Comparison) -> Iterator[Note]:
    if len(sizes) == 1:
        yield Note(
            "one-cluster",
            "All questions are in one cluster, so no error can be estimated. It takes two.",
        )
        return
    worth = 1 / ((sizes / sizes.sum()) ** 2).sum()
    uneven = f", so unequal that they count as about {worth:.0f}" if worth < len(sizes) / 2 else ""
    text = f"Errors allow for {plural(len(sizes), 'cluster')} of related questions{uneven}."
    if worth < _FEW_CLUSTERS and len(comparison.a) > 1:
        text += (
            " So few can hardly resolve many pairs at once: test the one pair that matters, or "
            "leave clusters out if the claim is about these clusters only."
        )
    yield Note("clusters", text)
    pairs = comparison.pairs
    if alone := np.count_nonzero(np.isnan(pairs.se) & (pairs.split.questions > 1)):
        yield Note(
            "one-shared-cluster",
            f"{plural(alone, 'pair')} cannot be compared: only one shared cluster.",
        )
