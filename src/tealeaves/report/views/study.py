"""A study: which model its raters prefer, whether that is real, and what would settle it."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import polars as pl

from tealeaves.messages import plural
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Table, Verdict
from tealeaves.report.numbers import Precision, confidence, counts, p_value
from tealeaves.report.views.pairs import higher_first, pair_table, precision
from tealeaves.studies.score import StudyResult
from tealeaves.studies.tasks import RATING, TOPIC_INTRUSION, WORD_INTRUSION

Row = dict[str, Any]

SCALES = {
    WORD_INTRUSION: "1 is best, 1/6 is chance",
    TOPIC_INTRUSION: "0 is best",
    RATING: "1 bad to 3 good",
}
_UNSEEN = (
    "Besides the two noises, the intervals allow for a kind of topic that this sample missed. Only "
    "more topics narrow that part."
)


def rows_of(frame: pl.DataFrame, panel: Row) -> pl.DataFrame:
    """`panel` is a row of the agreement table."""
    return frame.filter(pl.col("task") == panel["task"], pl.col("judge").eq_missing(panel["judge"]))


def ranked(result: StudyResult, panel: Row) -> pl.DataFrame:
    return rows_of(result.models, panel).sort("score", descending=True, maintain_order=True)


def title(panel: Row) -> str:
    who = "people" if panel["judge"] is None else f"{panel['judge']} (model-labelled)"
    return f"{panel['task'].replace('-', ' ').capitalize()} by {who}"


def topic_names(rows: pl.DataFrame) -> pl.Series:
    name = pl.concat_str("model", "run", "topic", separator=" ", ignore_nulls=True)
    return rows.select(name).to_series()


def summary(result: StudyResult) -> Iterator[Block]:
    panels = result.agreement.rows(named=True)
    for panel in panels:
        yield from _verdict(result, panel)
    for panel in panels:
        models, pairs = ranked(result, panel), rows_of(result.pairs, panel)
        yield Heading(f"{title(panel)}: {panel['metric']} ({SCALES[panel['task']]})")
        yield _models(models, result.alpha)
        yield Paragraph(_agreement(panel))
        if panel["task"] == WORD_INTRUSION:
            yield Paragraph(_UNSEEN)
        if pairs.height > 1:
            yield pair_table(higher_first(pairs, models), precision(models), result.alpha)
    details: list[Block] = []
    for panel in panels:
        details += [Heading(f"{title(panel)}: topics, weakest first"), _topics(result, panel)]
    yield More("every topic and rater", [*details, Heading("Raters"), _raters(result.raters)])


def _verdict(result: StudyResult, panel: Row) -> Iterator[Block]:
    models = ranked(result, panel)
    number, level, best = precision(models), confidence(result.alpha), models.row(0, named=True)
    if models.height == 1:
        interval = number.interval(best["ci_low"], best["ci_high"])
        within = "" if best["ci_low"] is None else f" ({level} interval {interval})"
        score = f"{panel['metric']} {number(best['score'])}{within}"
        yield Verdict(f"{title(panel)}: {best['model']} has {score}.")
        return
    first, second = models["model"][:2]
    pair = higher_first(rows_of(result.pairs, panel), models).filter(a=first, b=second)
    pair_row = pair.row(0, named=True)
    gap, p = number(pair_row["difference"], signed=True), pair_row["p_adjusted"]
    if p is None:
        yield Verdict(f"{title(panel)}: {first} is {gap} over {second}, on too few tasks to judge.")
        return
    claim = "beats" if p < result.alpha else "is not resolved from"
    interval = number.interval(pair_row["ci_low"], pair_row["ci_high"], signed=True)
    yield Verdict(
        f"{title(panel)}: {first} {'leads, and ' * (models.height > 2)}{claim} {second}: {gap} "
        f"({level} interval {interval}, adjusted p {p_value(p)})."
    )
    if p >= result.alpha:
        yield Paragraph(_to_settle(pair_row))


def _to_settle(pair: Row) -> str:
    unit = "document" if pair["task"] == TOPIC_INTRUSION else "topic"
    voice = "rater" if pair["judge"] is None else "sample"
    tasks, raters = pair["tasks_to_settle"], pair["raters_to_settle"]
    if pair["se"] is None and not pair["difference"]:
        return f"Every {unit} scored the same, so these answers cannot tell the models apart."
    if tasks is None:
        return "No study of a feasible size would settle a gap this small."
    text = f"If the gap is as seen, {plural(tasks, unit)} a model would settle it (80% power)."
    if raters is not None:
        return f"{text} So would {plural(raters, voice)} for each of the present {unit}s."
    if pair["se_raters"] is None:
        return text
    unseen = ", as so few topics may miss a rare kind" * (pair["task"] == WORD_INTRUSION)
    return f"{text} More {voice}s alone would not{unseen}."


def _models(models: pl.DataFrame, alpha: float) -> Table:
    number = precision(models)
    intervals = [number.interval(*ends) for ends in models.select("ci_low", "ci_high").rows()]
    unit = "document" if models["task"][0] == TOPIC_INTRUSION else "topic"
    columns = [
        Column("model", models["model"].to_list(), numeric=False),
        Column("score", number.each(models["score"])),
        Column(f"{confidence(alpha)} interval", intervals),
        Column(f"{unit} noise", number.each(models["se_topics"])),
        Column("rater noise", number.each(models["se_raters"])),
        Column(f"{unit}s", counts(models["tasks"])),
        Column("answers", counts(models["answers"])),
    ]
    return Table(columns, 20)


def _agreement(panel: Row) -> str:
    who = plural(panel["raters"], "rater" if panel["judge"] is None else "sample")
    names = {"krippendorff_alpha": "Krippendorff's alpha", "split_half": "split-half Spearman"}
    known = [f"{name} {panel[key]:z.2f}" for key, name in names.items() if panel[key] is not None]
    return f"Agreement of {who}: {', '.join(known) or 'not measurable'}."


def _topics(result: StudyResult, panel: Row) -> Table:
    topics = rows_of(result.topics, panel).sort("score", maintain_order=True)
    words = [shorten(" ".join(topic), 90, placeholder=" …") for topic in topics["words"].to_list()]
    return Table(
        [
            Column("topic", topic_names(topics).to_list(), numeric=False),
            Column(panel["metric"], Precision(2).each(topics["score"])),
            Column("answers", counts(topics["answers"])),
            Column("words", words, numeric=False),
        ]
    )


def _raters(raters: pl.DataFrame) -> Table:
    figures = ("answers", "unreadable", "checks", "failed_checks")
    return Table(
        [
            *(Column(name, raters[name].to_list(), numeric=False) for name in ("rater", "source")),
            *(Column(name.replace("_", " "), counts(raters[name])) for name in figures),
            Column("", ["left out" * out for out in raters["excluded"]], numeric=False),
        ]
    )


def method(result: StudyResult) -> Iterator[Block]:
    yield Paragraph(
        "A model's score is the mean over its tasks of each task's mean answer. Topics are never "
        "paired across models. Topic noise is what another draw of topics would change, and rater "
        "noise what other raters would, their own leanings included. A gap is resolved if its p, "
        f"adjusted by Holm's method, is below {result.alpha:g}."
    )
