"""The same analysis again, on each group of questions that a column names."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tealeaves.errors import OptionError
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.grid import Eval
from tealeaves.evals.human_labels import HumanLabels
from tealeaves.evals.read.labels import PROSE, label_of
from tealeaves.evals.read.rows import LABEL, Rows
from tealeaves.evals.restating import defined
from tealeaves.evals.scales import UNIT, common_scale
from tealeaves.evals.tabulating import evals_of
from tealeaves.messages import Note, listed, option
from tealeaves.stats.correction import FEWEST_LABELS

MAX_SLICES = 2000
_QUESTION = ["eval", "question"]


def slices_of(
    rows: Rows, evals: Sequence[Eval], criteria: Criteria
) -> tuple[list[Eval], list[Note]]:
    """Each slice as an eval of its own. Its questions count equally, from whichever eval."""
    if 0 < sum(each.labelled is not None for each in evals) < len(evals):
        cause = "people labelled only some of the evals, and a slice would mix the two kinds"
        raise OptionError("by", cause, f"Slice them apart, or add {option('judge_only', True)}")
    kinds = {each.statistic and each.statistic.name for each in evals}
    # Each eval numbers its classes its own way.
    if len(evals) > 1 and (len(kinds) > 1 or kinds <= {"macro-f1", "weighted-f1", "mcc"}):
        cause = "a slice would mix evals whose statistics cannot be combined"
        raise OptionError("by", cause, "Slice each eval apart")
    scales = {each.name: each.human_scale or each.scale for each in evals}
    column = "score" if evals[0].labelled is None else "human"
    frame = rows.frame.filter(pl.col("eval").is_in(list(scales)))
    if "slice" not in frame or not frame["slice"].count():
        raise OptionError("by", "no question has a value for it", "Name another column")
    label, question = pl.col("slice"), pl.col("question")
    if frame["slice"].has_nulls():  # It may be in one model's file only.
        known = label.drop_nulls().first().over("eval", "question")
        frame = frame.with_columns(pl.coalesce(label, known, pl.lit("(blank)", LABEL)))
    if (count := frame["slice"].n_unique()) > MAX_SLICES:
        cause = f"it makes {count:,} slices, over the limit of {MAX_SLICES:,}"
        raise OptionError("by", cause, "Name a column that groups questions")
    if (scale := common_scale(list(scales.values()))) is None:
        low, width = (
            pl.col("eval")
            .cast(pl.String)
            .replace_strict(list(scales), values, return_dtype=pl.Float64)
            for values in zip(*((one.low, one.width or 1) for one in scales.values()), strict=True)
        )
        frame = frame.with_columns((pl.col(column) - low) / width)
    # A question with no score is in the slice that other models' rows put it in.
    blanks = rows.unscored_questions
    if blanks.height:
        blanks = blanks.join(frame.select(*_QUESTION, "slice").unique(_QUESTION), _QUESTION)
    if len(evals) > 1:  # A question that several evals ask is still one draw.
        alone = pl.format("question {}", question).cast(LABEL)
        frame = frame.with_columns(
            cluster=pl.coalesce("cluster", alone) if "cluster" in frame else alone
        )
        question = pl.format("{}/{}", "eval", question).cast(LABEL)
    if blanks.height:
        blanks = blanks.select("model", eval=label, question=question)
    frame = frame.with_columns(eval=label, question=question)
    sliced = replace(rows, frame=frame, unscored_questions=blanks)
    found = evals_of(sliced, criteria.lower_is_better, scale or UNIT, exactly=True)
    found = [_tidied(each, criteria.show_text) for each in found]
    if evals[0].statistic is not None:
        return defined(found, criteria)
    return (found, []) if column == "score" else _with_enough_labels(found)


def _with_enough_labels(slices: list[Eval]) -> tuple[list[Eval], list[Note]]:
    labels = filter(None, map(HumanLabels.of, slices))
    kept = [each.judged for each in labels if not each.faults]
    if not kept:
        cause = f"no slice has {FEWEST_LABELS} random labels from people for each model"
        raise OptionError("by", cause, f"Label more, or add {option('judge_only', True)}")
    names = {each.name for each in kept}
    left_out = [each.name for each in slices if each.name not in names]
    text = f"Slices left out, having too few labels from people: {listed(left_out)}."
    return kept, [Note("slices-without-labels", text)] if left_out else []


def _tidied(scores: Eval, show_text: bool) -> Eval:
    # A slice that is one cluster, such as one repository, makes a claim about that cluster alone.
    if scores.clusters is not None and scores.clusters.max() in (0, len(scores.questions) - 1):
        scores = replace(scores, cluster_codes=None)
    private = not show_text and pl.Series([scores.name]).str.contains(PROSE).item()
    return replace(scores, name=label_of(scores.name)) if private else scores
