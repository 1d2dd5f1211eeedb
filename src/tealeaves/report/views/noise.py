"""The leaderboard and its noise."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tealeaves.evals.diagnosis import FEWEST_MODELS, KINDS
from tealeaves.evals.noise import NoiseResult
from tealeaves.messages import plural
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Table, Verdict
from tealeaves.report.numbers import UNKNOWN, Precision, counts
from tealeaves.report.views.leaderboard import leader, leaderboard
from tealeaves.stats.power import POWER


def summary(result: NoiseResult) -> Iterator[Block]:
    boards = result.models.partition_by("eval")
    yield from _one_eval(result) if len(boards) == 1 else _several(result, boards)
    if result.pairs.height:
        yield Paragraph(
            "Rank is the range that the paired tests leave open. Intervals are for one model "
            "alone: to judge a pair, use tealeaves compare."
        )
    for row, models in zip(result.evals.iter_rows(named=True), boards, strict=True):
        number = Precision.for_noise(models["se"])
        if result.averaging_effects is not None:
            yield from averaging(result.averaging_effects.filter(eval=row["eval"]), number)
        if result.questions is not None:
            yield from diagnosis(result.questions.filter(eval=row["eval"]), row)


def _scored(result: NoiseResult) -> str:
    return (
        "" if result.criteria.average == "mean" else f", scored by {result.criteria.average}"
    ) + (", lower is better" * result.criteria.lower_is_better)


def _one_eval(result: NoiseResult) -> Iterator[Block]:
    row = result.evals.row(0, named=True)
    yield from about(row, result.models)
    yield Heading(size(result, row))
    yield leaderboard(result.models, result.criteria.alpha, 20)


def about(row: dict[str, Any], models: pl.DataFrame) -> Iterator[Block]:
    number = Precision.for_noise(models["se"])
    yield Verdict(f"{row['eval']}: {leader(models)}")
    yield Paragraph(_which_noise_leads(row, number) + _runs(row, number) + _rule(row, number))
    if row["detectable_gap"] is not None:
        yield Paragraph(_gaps(row, number))


def size(result: NoiseResult, row: dict[str, Any]) -> str:
    counted = f"{plural(row['models'], 'model')}, {plural(row['questions'], 'question')}"
    return counted + _scored(result)


def _several(result: NoiseResult, boards: list[pl.DataFrame]) -> Iterator[Block]:
    suite, alpha = result.suite_models, result.criteria.alpha
    if suite is None:
        yield Verdict(f"No model ran all {len(boards)} evals, so each has its own verdict.")
    else:
        yield Verdict(f"Over {len(boards)} evals: {leader(suite)}")
        weights = f"all {result.criteria.weights} counting equally"
        yield Heading(f"{plural(suite.height, 'model')}, {weights}{_scored(result)}")
        yield leaderboard(suite, alpha, 10)
    yield Heading(
        "Noise between close models at one sample, and the smallest gap detectable as run"
    )
    yield overview(result)
    own: list[Block] = []
    for models in boards:
        own += [Heading(f"{models['eval'][0]}: {leader(models)}"), leaderboard(models, alpha, 5)]
    yield from own if suite is None else [More("each eval's own leaderboard", own)]


def overview(result: NoiseResult) -> Table:
    evals = result.evals
    number = Precision.for_noise(evals["se_total"])
    noises = {"total": "se_total", "data": "se_data", "prediction": "se_prediction"}
    noises |= {"run": "se_run"} if "se_run" in evals else {}
    return Table(
        [
            Column("eval", evals["eval"].to_list(), numeric=False),
            Column("models", counts(evals["models"])),
            Column("questions", counts(evals["questions"])),
            *(Column(header, number.each(evals[name])) for header, name in noises.items()),
            Column("leads", evals["leading_noise"].fill_null(UNKNOWN).to_list(), numeric=False),
            Column("gap", number.each(evals["detectable_gap"])),
            Column("signal/noise", Precision(1).each(evals["signal_to_noise"])),
        ],
        20,
    )


def _which_noise_leads(row: dict[str, Any], number: Precision) -> str:
    total, data, prediction = row["se_total"], row["se_data"], row["se_prediction"]
    if total is None:
        return "There are too few questions or clusters to measure the noise."
    scope = "between close models" if row["close_pairs"] else "for a model alone"
    if row["leading_noise"] == "run":
        return f"Run noise leads {scope}; questions and samples give only {number(total)}."
    if total == 0:
        return f"No noise shows {scope}: the result is the same on every question."
    if prediction is None:
        return f"Noise {scope} is {number(total)}; with one score each, its split is unknown."
    sizes = (
        f"{number(prediction)} from prediction and {number(data)} from data, "
        f"{number(total)} in all at one sample per question"
    )
    if row["leading_noise"] == "prediction":
        return (
            f"Prediction noise leads {scope}: {sizes}. Averaging samples removes the larger part."
        )
    return f"Data noise leads {scope}: {sizes}. More questions help more than more samples."


def _runs(row: dict[str, Any], number: Precision) -> str:
    if not row.get("se_run"):
        return ""
    return f" A single training run adds {number(row['se_run'])}, which only more runs can reduce."


def _rule(row: dict[str, Any], number: Precision) -> str:
    if row["rule_error"] is None:
        return ""
    return (
        f" The rule of thumb, sqrt(p(1-p)/N), predicts {number(row['se_rule'])} in all, and "
        f"is off by {row['rule_error']:.0%} for the median pair."
    )


def _gaps(row: dict[str, Any], number: Precision) -> str:
    pairs = row["models"] * (row["models"] - 1) // 2
    signal = row["signal_to_noise"]
    return (
        f"As run, the smallest gap this eval can detect is {number(row['detectable_gap'])} "
        f"(one pair, {POWER:.0%} power). Resolved: {row['resolved_pairs']:,} of "
        f"{plural(pairs, 'pair')}."
    ) + ("" if signal is None else f" Signal-to-noise: {signal:.1f}.")


def averaging(effects: pl.DataFrame, number: Precision) -> Iterator[Block]:
    yield Heading(f"{effects['eval'][0]}: ways of averaging")
    if effects.height == 1:
        yield Paragraph("Only the mean applies: the others need repeats, with passes or answers.")
        return
    yield Table(
        [
            Column("average", effects["average"].to_list(), numeric=False),
            Column("models", counts(effects["models"])),
            Column("score", number.each(effects["mean"])),
            Column("shift", number.each(effects["shift"], signed=True)),
            Column("error of a gap", number.each(effects["se"])),
            Column("times the mean's", Precision(2).each(effects["se_ratio"])),
        ]
    )


def diagnosis(questions: pl.DataFrame, row: dict[str, Any], title: str = "") -> Iterator[Block]:
    found = {kind: questions.filter(diagnosis=kind).height for kind in KINDS}
    sentences = []
    if row["models"] < FEWEST_MODELS:
        del found["likely mislabelled"]
        sentences.append(f"It takes {FEWEST_MODELS} models to spot mislabelled questions.")
    if row["solvable"] is None:
        found = {kind: count for kind, count in found.items() if "solved" not in kind}
        sentences.append("Only pass/fail questions can be called solved.")
    if found:
        sentences.insert(0, ", ".join(f"{count:,} {kind}" for kind, count in found.items()) + ".")
    yield Heading(title or f"{row['eval']}: diagnosis of {plural(row['questions'], 'question')}")
    yield Paragraph(" ".join(sentences))
    if (flagged := questions.drop_nulls("diagnosis")).height:
        number = Precision(2)
        yield Table(
            [
                Column("question", flagged["question"].to_list(), numeric=False),
                Column("diagnosis", flagged["diagnosis"].to_list(), numeric=False),
                Column("weak models", number.each(flagged["weak_mean"])),
                Column("strong models", number.each(flagged["strong_mean"])),
                Column(
                    "only solver", flagged["only_solver"].fill_null("").to_list(), numeric=False
                ),
            ],
            10,
        )
