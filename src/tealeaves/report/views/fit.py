"""A sweep of topic models: which setting to use, and what perplexity and coherence each say."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import polars as pl

from tealeaves.messages import listed, plural
from tealeaves.models.choosing import HEADLINE
from tealeaves.models.fit import FitResult
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table, Verdict
from tealeaves.report.numbers import UNKNOWN, Precision
from tealeaves.report.views.pairs import precision, with_error


def measure_name(measure: str) -> str:
    return "coherence" if measure == HEADLINE else measure


def summary(result: FitResult) -> Iterator[Block]:
    measures = result.scores.partition_by("measure", as_dict=True)
    scores = {measure_name(str(measure)): rows for (measure,), rows in measures.items()}
    contested = {name: scores[name] for name in ("perplexity", "coherence") if name in scores}
    if result.settings.height == 1:
        figures = (f"{name} {_cells(rows)[0]}" for name, rows in contested.items())
        yield Verdict(f"{result.settings['setting'][0]}: {' and '.join(figures)}.")
        yield Paragraph(f"Nothing is recommended: {result.no_recommendation}.")
    else:
        yield from _recommendation(result, _leader(scores["coherence"]))
        scope = ", for these fits only" if result.settings["runs"][0] == 1 else ""
        yield Paragraph(" ".join(_leaders(name, rows, scope) for name, rows in contested.items()))
        if len(contested) == 2:
            yield Paragraph(_agreement(scores["perplexity"], scores["coherence"], scope))
    yield Heading(
        f"Scores ± standard error; {plural(result.documents, 'document')} fitted, "
        f"{result.held_out:,} held out, {plural(result.words, 'word')}, "
        f"{plural(result.settings['runs'][0], 'run')} a setting"
    )
    yield _settings(result, scores)
    yield from _topics(result)
    yield Paragraph(f"{plural(result.models.height, 'model')} saved in {result.out}")


def _leader(rows: pl.DataFrame) -> str:
    return str(rows.filter("best")["setting"][0])


def _recommendation(result: FitResult, most_coherent: str) -> Iterator[Block]:
    if result.no_recommendation:
        yield Verdict(f"Nothing is recommended: {result.no_recommendation}.")
        return
    chosen = result.settings.filter("recommended").row(0, named=True)
    others = result.settings.filter("within_margin", pl.col("setting") != most_coherent)
    within = f"shown to be within {result.margin:g} of"
    reason = (
        f"it has the best perplexity of the {others.height + 1} settings that have, or are "
        f"{within}, the best coherence"
        if others.height
        else f"it has the best coherence, and no other setting is {within} that"
    )
    yield Verdict(f"Use {chosen['model']} with {chosen['topics']:,} topics: {reason}.")
    if not chosen["within_margin"]:
        yield Paragraph(
            f"This is a weak choice: the noise leaves room for another setting to be more coherent "
            f"by {result.margin:g}. More --runs or a larger --reference would narrow it."
        )


def _leaders(name: str, rows: pl.DataFrame, scope: str) -> str:
    tied = rows.filter("tied")["setting"].to_list()
    if rows["se"].has_nulls():
        standing = "with no error bar to judge by"
    elif len(tied) == len(rows) - 1 > 2:
        standing = "which cannot be told from any other setting"
    elif tied:
        standing = f"which cannot be told from {listed(tied, 8)}"
    else:
        standing = f"clear of every other setting{scope}"
    return f"Best {name}: {_leader(rows)}, {standing}."


def _agreement(perplexity: pl.DataFrame, coherence: pl.DataFrame, scope: str) -> str:
    predictive, coherent = _leader(perplexity), _leader(coherence)
    if predictive == coherent:
        return "The two measures agree."
    both = (perplexity["best"] | perplexity["tied"]) & (coherence["best"] | coherence["tied"])
    if shared := perplexity["setting"].filter(both).to_list():
        return f"The two disagree, but within the noise: {listed(shared, 8)} could be best by both."
    return (
        f"The two disagree beyond the noise{scope}: {predictive} predicts new documents better, "
        f"and {coherent} has the more coherent topics."
    )


def _cells(rows: pl.DataFrame) -> list[str]:
    is_perplexity = rows["measure"][0] == "perplexity"
    number = Precision(1) if is_perplexity and rows["se"].has_nulls() else precision(rows)
    return [with_error(row, number) for row in rows.iter_rows(named=True)]


def _settings(result: FitResult, scores: dict[str, pl.DataFrame]) -> Table:
    columns = [Column("setting", result.settings["setting"].to_list(), numeric=False)]
    columns += [Column(name, _cells(rows)) for name, rows in scores.items()]
    if not result.no_recommendation:
        marks = list(map(_mark, result.settings.iter_rows(named=True)))
        columns.append(Column("choice", marks, numeric=False))
    return Table(columns, 24)


def _mark(setting: dict[str, Any]) -> str:
    return "recommended" if setting["recommended"] else "within margin" * setting["within_margin"]


def _topics(result: FitResult) -> Iterator[Block]:
    """The first run stands for its setting: the best run would flatter it."""
    settings = result.settings.sort("recommended", "coherence", descending=True)
    topics = result.topics.filter(setting=settings["setting"][0], run=1)
    topics = topics.sort("coherence", descending=True, nulls_last=True, maintain_order=True)
    words = [shorten(" ".join(topic), 80, placeholder=" …") for topic in topics["words"].to_list()]
    yield Heading(f"Topics of {settings['setting'][0]}, run 1, most coherent first")
    columns = [
        Column("topic", list(map(str, topics["topic"]))),
        Column("coherence", Precision().each(topics["coherence"])),
        Column("kind", topics["kind"].fill_null(UNKNOWN).to_list(), numeric=False),
        Column("words", words, numeric=False),
    ]
    yield Table(columns, 8)
