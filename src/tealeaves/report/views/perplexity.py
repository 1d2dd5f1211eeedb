"""Which topic model predicts held-out documents best."""

from collections.abc import Iterator

import polars as pl

from tealeaves.messages import plural
from tealeaves.models.perplexity import PerplexityResult
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Table, Verdict
from tealeaves.report.numbers import Precision, confidence, counts, p_clause, rank_range
from tealeaves.report.views.pairs import higher_first, pair_table


def ranked(result: PerplexityResult) -> pl.DataFrame:
    return result.models.sort("perplexity", maintain_order=True)


def summary(result: PerplexityResult) -> Iterator[Block]:
    models = ranked(result)
    pairs = higher_first(result.pairs, models) if result.pairs.height else result.pairs
    number = Precision(min(Precision.for_noise(models["se"]).decimals, 2))
    yield from _verdict(models, pairs, number, result.alpha)
    yield Heading(
        f"Perplexity (lower is better) on {plural(result.tokens, 'token')} of "
        f"{plural(result.documents, 'document')}; guessing among the words gives {result.words:,}"
    )
    interval = f"{confidence(result.alpha)} interval"
    columns = [
        Column("model", models["model"].to_list(), numeric=False),
        Column("runs", counts(models["runs"])),
        Column("perplexity", number.each(models["perplexity"])),
        Column(interval, list(map(number.interval, models["ci_low"], models["ci_high"]))),
        Column("words", counts(models["words"])),
        Column("unknown tokens", [f"{share:.1%}" for share in models["unknown_share"]]),
    ]
    if len(ranks := models.select("rank_low", "rank_high").drop_nulls().rows()) > 2:
        columns.insert(0, Column("rank", [rank_range(*span) for span in ranks]))
    yield Table(columns, 20)
    if pairs.height > 1:
        yield More("every pair", [pair_table(pairs, number, result.alpha)])
    yield Heading("Signature")
    yield Paragraph(models["signature"][0])


def _verdict(
    models: pl.DataFrame, pairs: pl.DataFrame, number: Precision, alpha: float
) -> Iterator[Block]:
    best = models.row(0, named=True)
    if models.height == 1:
        interval = number.interval(best["ci_low"], best["ci_high"])
        within = "" if best["se"] is None else f" ({confidence(alpha)} interval {interval})"
        yield Verdict(f"{best['model']}: perplexity is {number(best['perplexity'])}{within}.")
        return
    pair = pairs.filter(a=best["model"], b=models["model"][1]).row(0, named=True)
    lead = f"{pair['a']} has the lowest perplexity, {number(best['perplexity'])}"
    gap = number(pair["difference"], signed=True)
    if pair["p_adjusted"] is None:
        yield Verdict(f"{lead}, but its gap to {pair['b']}, {gap}, has no error bar.")
        return
    claim = "and beats" if pair["p_adjusted"] < alpha else "but is not resolved from"
    interval = number.interval(pair["ci_low"], pair["ci_high"], signed=True)
    yield Verdict(
        f"{lead}, {claim} {'the runner-up ' * (models.height > 2)}{pair['b']}: {gap} "
        f"({confidence(alpha)} interval {interval}, adjusted {p_clause(pair['p_adjusted'])})."
    )
    if pair["about"] == "fits":
        yield Paragraph("This is about these fits only. A claim about methods needs several runs.")
