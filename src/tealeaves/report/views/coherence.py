"""Topic models' coherence: who leads, whether that is real, and which topics are weak."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import polars as pl

from tealeaves.messages import plural
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table, Verdict
from tealeaves.report.numbers import UNKNOWN, Precision, confidence, p_value, rank_range
from tealeaves.report.views.pairs import higher_first, pair_table, precision, with_error
from tealeaves.topics.coherence import CoherenceResult


def leading(frame: pl.DataFrame, result: CoherenceResult) -> pl.DataFrame:
    """The rows of the first measure, averaged over top-N where there are several."""
    measure = result.models["measure"][0]
    top = result.models.filter(measure=measure)["top"][-1]
    return frame.filter(pl.col("measure") == measure, pl.col("top").eq_missing(top))


def ranked(result: CoherenceResult) -> pl.DataFrame:
    """Models by the leading measure, best first; last come those with no scored topic."""
    keys = pl.col("scored_share") > 0, "score"
    return leading(result.models, result).sort(keys, descending=True, maintain_order=True)


def summary(result: CoherenceResult) -> Iterator[Block]:
    models = ranked(result)
    pairs = leading(result.pairs, result)
    number = precision(models)
    best = models.row(0, named=True)
    contenders = models.filter(pl.col("scored_share") > 0)
    if contenders.is_empty():
        yield Verdict(f"No topic could be scored by {best['measure']}; the notes say why.")
    elif contenders.height == 1:
        yield from _one_model(best, number, result.alpha)
    else:
        yield from _contest(contenders, pairs, number, result.alpha)
    if best.get("chance") is not None:
        yield Paragraph(_against_chance(best, leading(result.topics, result), number))
    elif models.height == 1 and result.documents and "chance" not in best:
        yield Paragraph("Is that good? --chance scores random words of like frequency beside it.")

    yield from scores(result, models)
    if contenders.height > 2 and pairs["se"].is_not_null().any():
        yield Heading(f"Pairs by {best['measure']}, closest first")
        yield pair_table(pairs.drop_nulls("difference"), number, result.alpha)
    yield from _weakest(result, number)
    # One unbroken word, so that it is never cut or wrapped, and can be copied.
    yield Heading(f"Signature{' (--json has the others)' * (result.models.height > models.height)}")
    yield Paragraph(best["signature"])


def scores(result: CoherenceResult, models: pl.DataFrame) -> Iterator[Block]:
    size = f"{plural(result.documents, 'document')}, {plural(result.tokens, 'token')}"
    yield Heading(f"Scores ± standard error, on {size}" if result.documents else "Scores")
    yield _scores(result, models)


def _absences(row: dict[str, Any]) -> str:
    share: float = row["missing_share"]
    return f" But {share:.0%} of its words are absent, and scored by rule." * (share >= 0.1)


def _one_model(row: dict[str, Any], number: Precision, alpha: float) -> Iterator[Block]:
    interval = number.interval(row["ci_low"], row["ci_high"])
    within = "" if row["se"] is None else f" ({confidence(alpha)} interval {interval})"
    yield Verdict(
        f"{row['model']}: {row['measure']} is {number(row['score'])}{within}, "
        f"over {plural(row['topics'], 'topic')}.{_absences(row)}"
    )
    if row["se_run"] is not None:
        yield Paragraph(_which_noise_leads(row, number))
    elif row["se"] is not None:
        yield Paragraph("The interval covers the choice of reference documents, not refitting.")


def _contest(
    models: pl.DataFrame, pairs: pl.DataFrame, number: Precision, alpha: float
) -> Iterator[Block]:
    first, second = models["model"][:2]
    rivals = pl.col("a").is_in([first, second]) & pl.col("b").is_in([first, second])
    pair = higher_first(pairs.filter(rivals), models).row(0, named=True)
    measure, gap = pair["measure"], number(pair["difference"], signed=True)
    caution = _absences(models.row(0, named=True))
    if pair["difference"] == 0:
        yield Verdict(
            f"{first} and {second} have the same {measure}, {number(models['score'][0])}."
        )
        return
    if pair["p_adjusted"] is None:
        yield Verdict(
            f"{first} scores highest by {measure}, {gap} over {second}, but with no error bar "
            f"the difference cannot be judged.{caution}"
        )
        return
    resolved = pair["p_adjusted"] < alpha
    claim = "beats" if resolved else "is not resolved from"
    if models.height > 2:
        claim = f"leads, and {claim} the runner-up"
    interval = number.interval(pair["ci_low"], pair["ci_high"], signed=True)
    yield Verdict(
        f"{first} {claim} {second} by {measure}: {gap} ({confidence(alpha)} interval {interval}, "
        f"adjusted p {p_value(pair['p_adjusted'])}).{caution}"
    )
    if pair["about"] == "topic lists":
        yield Paragraph(
            "This is about these topic lists only. Another seed gives other topics, so a claim "
            "about the methods needs several runs of each."
        )
        return
    text = f"This is about the methods, over their runs. {_which_noise_leads(pair, number)}"
    if not resolved:
        runs = pair["runs_to_settle"]
        text += (
            " More runs alone would not settle a gap this small."
            if runs is None
            else f" If the gap is as seen, {runs} runs of each would settle it (80% power)."
        )
    yield Paragraph(text)


def _which_noise_leads(row: dict[str, Any], number: Precision) -> str:
    run, corpus = row["se_run"], row["se_corpus"]
    if corpus is None:
        return f"All the noise is from runs: {number(run)}."
    leader = "Run" if run > corpus else "Corpus"
    return f"{leader} noise leads: {number(run)} from runs and {number(corpus)} from the corpus."


def _against_chance(best: dict[str, Any], topics: pl.DataFrame, number: Precision) -> str:
    beaten = topics.filter(model=best["model"])["beats_chance"].eq(1).sum()
    return (
        f"Random words of like frequency score {number(best['chance'])} ± "
        f"{number(best['chance_sd'])}. Of {best['model']}'s {plural(best['topics'], 'topic')}, "
        f"{beaten:,} beat every one of their random sets."
    )


def _scores(result: CoherenceResult, ranked: pl.DataFrame) -> Table:
    """Whichever of models and measures is more numerous runs down the page."""
    several_tops = result.models["top"].n_unique() > 1
    names: list[str] = []
    cells: list[list[str]] = []
    for (measure, top), rows in result.models.group_by("measure", "top", maintain_order=True):
        rows = ranked.select("model").join(rows, "model", maintain_order="left")
        number = precision(rows)
        names.append(f"{measure}@{top or 'mean'}" if several_tops else str(measure))
        cells.append([with_error(row, number) for row in rows.iter_rows(named=True)])
        if "chance" in rows.columns:
            cells[-1].append(number(rows["chance"][0]))
    models = ranked["model"].to_list()
    ranks = ranked.select("rank_low", "rank_high").drop_nulls().rows()
    if "chance" in ranked.columns:
        models.append(f"random words like {models[0]}'s")
    if len(models) < len(names) and (len(models) == 1 or len(names) > 5):
        by_model = map(Column, models, map(list, zip(*cells, strict=True)))
        return Table([Column("measure", names, numeric=False), *by_model])
    columns = [Column("model", models, numeric=False), *map(Column, names, cells)]
    if len(ranks) > 2:
        spans = [rank_range(*span) for span in ranks] + [""] * (len(models) - len(ranks))
        columns.insert(0, Column("rank", spans))
    return Table(columns, 20)


def topic_rows(result: CoherenceResult) -> pl.DataFrame:
    """Each topic's leading score beside its diagnosis, in input order."""
    scores = leading(result.topics, result).drop("model", "run", "topic", "unseen_pairs")
    name = pl.concat_str("model", "run", "topic", separator=" ", ignore_nulls=True)
    if result.diagnosis.select("model", "run").n_unique() == 1:
        name = pl.col("topic")
    return result.diagnosis.hstack(scores).with_columns(name=name)


def topics_heading(topics: pl.DataFrame) -> str:
    kinds = topics["kind"].drop_nulls().value_counts().sort("count", "kind", descending=True)
    tally = ", ".join(f"{count:,} {kind}" for kind, count in kinds.rows())
    return f"Topics, weakest first ({tally})" if tally else "Topics, weakest first"


def _weakest(result: CoherenceResult, number: Precision) -> Iterator[Block]:
    topics = topic_rows(result).sort("score", maintain_order=True)
    yield Heading(topics_heading(topics))
    columns = [
        Column("topic", topics["name"].to_list(), numeric=False),
        Column(topics["measure"][0], Precision(min(number.decimals, 3)).each(topics["score"])),
    ]
    if result.documents:
        columns += [
            Column(name.replace("_", " "), topics[name].fill_null(UNKNOWN).to_list(), numeric=False)
            for name in ("kind", "weakest_word")
        ]
    words = [shorten(" ".join(topic), 64, placeholder=" …") for topic in topics["words"].to_list()]
    yield Table([*columns, Column("words", words, numeric=False)], 5)
