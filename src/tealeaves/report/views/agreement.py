"""Measures against people: which agrees best, and which reach the human level."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl

from tealeaves.messages import listed, plural
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table, Verdict
from tealeaves.report.numbers import Precision, confidence, counts, p_value
from tealeaves.studies.agreement import AgreementResult

if TYPE_CHECKING:
    from tealeaves.report.html import Part

Row = dict[str, Any]

_NUMBER = Precision(2)


def with_names(rows: pl.DataFrame, result: AgreementResult) -> pl.DataFrame:
    """A measure is named with its corpus only where there are several."""
    several = result.measures["corpus"].n_unique() > 1
    return rows.with_columns(
        name=pl.format("{} on {}", "measure", "corpus") if several else "measure"
    )


def rankings(result: AgreementResult) -> list[pl.DataFrame]:
    """For each set of scores and level that has a figure, the measures from best to worst."""
    parts = with_names(result.measures, result).partition_by("human", "level")
    return [
        part.sort("spearman", descending=True, nulls_last=True, maintain_order=True)
        for part in parts
        if part["spearman"].count()
    ]


def human_level(result: AgreementResult, best: Row) -> float | None:
    found = result.humans.filter("raters_agree", human=best["human"], level=best["level"])
    return next(iter(found["split_half"]), None)


def summary(result: AgreementResult) -> Iterator[Block]:
    ranked = rankings(result)
    if not ranked:
        yield Verdict("No correlation could be measured.")
    for measures in ranked:
        yield from _verdict(result, measures)
    for measures in ranked:
        best = measures.row(0, named=True)
        yield Heading(f"Against {best['human']}, over {plural(best['points'], best['level'])}")
        rivals = _against_best(result, best)
        tests = [p_value(rivals.get(key)) for key in measures.select("measure", "corpus").rows()]
        columns = [
            Column("measure", measures["name"].to_list(), numeric=False),
            *_figures(measures, result.alpha),
            *([Column("adjusted p, against the best", ["", *tests[1:]])] if rivals else []),
        ]
        yield Table(columns, 12)
    if (tasks := result.tasks.drop_nulls("spearman")).height:
        yield Heading("Sets of scores against each other")
        names = (Column(name, tasks[name].to_list(), numeric=False) for name in ("a", "b", "level"))
        yield Table(
            [*names, Column("points", counts(tasks["points"])), *_figures(tasks, result.alpha)], 10
        )


def _verdict(result: AgreementResult, measures: pl.DataFrame) -> Iterator[Block]:
    best = measures.row(0, named=True)
    interval = _NUMBER.interval(best["spearman_low"], best["spearman_high"])
    whom, several = f"{best['human']} by {best['level']}", measures.height > 1
    if (best["spearman_low"] or 0) > 0:
        claim = f"{best['name']} agrees {'best ' * several}with {whom}"
    elif several:
        claim = f"{best['name']} is highest, but is not shown to agree with {whom}"
    else:
        claim = f"{best['name']} is not shown to agree with {whom}"
    yield Verdict(
        f"{claim}: Spearman {_NUMBER(best['spearman'])} "
        f"({confidence(result.alpha)} interval {interval})."
    )
    sentences = []
    if (level := human_level(result, best)) is not None:
        reach = measures.filter("human_level")["name"].to_list()
        who = f"which is reached by {listed(reach)}" if reach else "which no measure here reaches"
        sentences.append(f"Two halves of the raters agree at {_NUMBER(level)}, {who}.")
    at_odds = result.humans.filter(human=best["human"], level=best["level"], raters_agree=False)
    sentences += (
        f"The raters are not shown to agree with each other (two halves: {_NUMBER(halves)}), so "
        "there is no human level to reach."
        for halves in at_odds["split_half"]
    )
    if rivals := _against_best(result, best):
        rows = measures.select("name", "measure", "corpus").rows()
        close = [name for name, *key in rows if rivals.get(tuple(key), 0) >= result.alpha]
        lead = f"not resolved from {listed(close)}" if close else "resolved"
        sentences.append(f"The lead is {lead}.")
    if sentences:
        yield Paragraph(" ".join(sentences))


def _against_best(result: AgreementResult, best: Row) -> dict[tuple[Any, ...], float]:
    """The adjusted p of each measure and corpus that was tested against the best."""
    pairs = result.pairs.filter(human=best["human"], level=best["level"], correlation="spearman")
    own = best["measure"], best["corpus"]
    return {
        b if a == own else a: row["p_adjusted"]
        for row in pairs.drop_nulls("p_adjusted").iter_rows(named=True)
        if own in (a := (row["a"], row["a_corpus"]), b := (row["b"], row["b_corpus"]))
    }


def _figures(rows: pl.DataFrame, alpha: float) -> Iterator[Column]:
    for method in ("spearman", "pearson"):
        ends = rows.select(f"{method}_low", f"{method}_high").rows()
        yield Column(method.capitalize(), _NUMBER.each(rows[method]))
        yield Column(f"{confidence(alpha)} interval", [_NUMBER.interval(*pair) for pair in ends])


def method(result: AgreementResult) -> Iterator["Part"]:
    from tealeaves.report.html import Signature

    yield Paragraph(
        "Intervals use Fisher's transform, and cover the choice of topics or models. Two measures "
        "are compared by a jackknife over the same points, adjusted by Holm's method. The human "
        "level is the mean correlation between two random halves of the raters. Each half is "
        "noisier than all raters together, so it is a bar to clear and not the best possible."
    )
    yield from map(Signature, result.measures["signature"].unique(maintain_order=True))
