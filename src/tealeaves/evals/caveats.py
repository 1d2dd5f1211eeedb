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
UNDETECTABLE = Note(
    "undetectable", "There are too few questions to show any difference, however large."
)


def caveats(details: Details) -> Iterator[Note]:
    scores, comparison = details.scores, details.comparison
    cells, split = scores.cells, comparison.models.split
    if details.human_labels is not None:
        yield from details.human_labels.notes()
    elif scores is not details.samples:
        yield Note(
            "averaged-samples",
            "Each question's samples make one score here, so this cannot show what more samples "
            "would gain.",
        )
    elif len(single := scores.models.filter(cells.count.max(1) < 2)):
        who = "every model" if len(single) == len(scores.models) else listed(single, 3)
        yield Note(
            "one-sample",
            "A second sample of each question could narrow the intervals by up to 29%, and would "
            "show whether more samples or more questions help most. There is one scored sample "
            f"for {who}.",
        )
    alike = split.prediction == 0
    if scores.statistic is not None and cells.variance is not None:
        alike &= ~(cells.variance > 0).any(1)
    # A model that fails every question, or passes them all, has no other way to repeat itself.
    if not alike.all():
        alike &= np.nanmax(cells.mean, 1) > np.nanmin(cells.mean, 1)
    if len(copies := scores.models.filter(alike)):
        yield Note(
            "identical-samples",
            f"More samples of {listed(copies, 3)} would not help: the repeats never differ. They "
            "may be cached copies or greedy decoding.",
        )
    if len(partial := scores.models.filter(split.questions < len(scores.questions))):
        gaps = np.count_nonzero(cells.count.min(0) == 0)
        yield Note(
            "questions-not-shared",
            "The scores cover different questions: only some models answered "
            f"{plural(gaps, 'question')} (not {listed(partial, 3)}). Each pair is compared on the "
            "questions that both answered.",
        )
    pairs = comparison.pairs.split
    if scores.statistic and (
        lost := np.count_nonzero(np.isnan(pairs.mean) & (pairs.questions > 1))
    ):
        yield Note(
            "no-shared-statistic",
            f"{plural(lost, 'pair')} cannot be compared: the questions that both answered are too "
            f"few, or too similar, to give {scores.statistic.title}.",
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
                f"Training {listed(unknown, 3)} again could give another result: it takes two "
                "runs on the same questions to measure by how much. Against a model with several "
                "runs, it is taken to vary as much as that one. Otherwise the intervals hold for "
                "these weights only.",
            )


def _about_judges(count: int) -> Note:
    text = f"The intervals allow for other judges favouring other models than these {count:,} do."
    if count < _FEW_JUDGES:
        text += (
            f" So few can make them wide. {option('fixed_judges', True)} narrows the "
            "claim to these judges, and suits repeats of one judge."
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
            f"The intervals may be too narrow for {listed(heavy, 3)}: a twentieth of the "
            f"questions make up over {_CARRYING:.0%} of the mean, and the scores have no upper "
            "bound.",
        )


def _about_clusters(sizes: Ints, comparison: Comparison) -> Iterator[Note]:
    if len(sizes) == 1:
        yield Note(
            "one-cluster",
            "No verdict is possible: all questions are in one cluster, and an interval takes two.",
        )
        return
    worth = 1 / ((sizes / sizes.sum()) ** 2).sum()
    uneven = f", so unequal that they count as about {worth:.0f}" if worth < len(sizes) / 2 else ""
    text = f"The intervals allow for {plural(len(sizes), 'cluster')} of related questions{uneven}."
    if worth < _FEW_CLUSTERS and len(comparison.a) > 1:
        text += (
            " With so few, most gaps among many models are too close to call: compare the one "
            "pair that matters, or leave clusters out if the claim is about these clusters only."
        )
    yield Note("clusters", text)
    pairs = comparison.pairs
    if alone := np.count_nonzero(np.isnan(pairs.se) & (pairs.split.questions > 1)):
        yield Note(
            "one-shared-cluster",
            f"{plural(alone, 'pair')} cannot be compared: only one shared cluster.",
        )
