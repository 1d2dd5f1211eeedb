"""What the views of ranked models share."""

import polars as pl

from tealeaves.messages import plural
from tealeaves.report.blocks import Column, Table
from tealeaves.report.numbers import Precision, confidence, counts, rank_range


def leader(models: pl.DataFrame) -> str:
    best = models["model"][0]
    if models.height == 1:
        return f"{best} is the only model, so there is nothing to compare."
    if models["rank_high"][0] == 1:
        return f"{best} is the best, resolved from every other model."
    rivals = models["rank_low"][1:].eq(1).sum()
    if models["mean"][1] == models["mean"][0]:
        return f"{best} and {models['model'][1]} share the best score."
    if not rivals:
        return f"{best} has the best score, but is not resolved from every other model."
    return f"{best} has the best score, but {plural(int(rivals), 'other')} could be first."


def leaderboard(models: pl.DataFrame, alpha: float, brief: int) -> Table:
    number = Precision.for_noise(models["se"])
    columns = [
        Column("rank", list(map(rank_range, models["rank_low"], models["rank_high"]))),
        Column("model", models["model"].to_list(), numeric=False),
        Column("mean", number.each(models["mean"])),
        Column(
            f"{confidence(alpha)} interval",
            list(map(number.interval, models["ci_low"], models["ci_high"])),
        ),
    ]

    def known(name: str) -> bool:
        return name in models and bool(models[name].is_not_null().any())

    if models["questions"].n_unique() > 1:
        columns.append(Column("questions", counts(models["questions"])))
    if known("samples") and known("se_prediction"):
        columns += [
            Column("samples", counts(models["samples"])),
            Column("data", number.each(models["se_data"])),
            Column("prediction", number.each(models["se_prediction"])),
        ]
    if known("se_run"):
        columns += [
            Column("runs", counts(models["runs"])),
            Column("run", number.each(models["se_run"])),
        ]
    return Table(columns, brief)
