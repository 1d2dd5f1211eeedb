"""The leaderboard and its noise."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.evals.diagnosis import FEWEST_MODELS, KINDS
from tealeaves.evals.noise import NoiseResult
from tealeaves.messages import for_caller, plural
from tealeaves.presenters import eval_figures, eval_pages
from tealeaves.presenters.columns import Row, score_name
from tealeaves.presenters.judge import against_people, bias_figure, correction_method
from tealeaves.presenters.ranking import Ranking, leader, leaderboard
from tealeaves.presenters.slices import slice_leaders, slice_rankings, slice_scores
from tealeaves.report.blocks import (
    Block,
    Column,
    Heading,
    More,
    Paragraph,
    Part,
    Table,
    Verdict,
)
from tealeaves.report.numbers import Precision
from tealeaves.report.presenter import Presenter
from tealeaves.stats.power import POWER


class NoisePresenter(Presenter[NoiseResult]):
    def __init__(self, result: NoiseResult) -> None:
        super().__init__(result)
        self.criteria = result.criteria
        self.evals = list(
            zip(result.evals.rows(named=True), result.models.partition_by("eval"), strict=True)
        )
        self.most_models = eval_pages.models_to_draw(len(self.evals))

    def verdicts(self) -> Iterator[Verdict]:
        if len(self.evals) > 1:
            yield self._overall()
        yield from (self._verdict(models) for _, models in self.evals)
        if self.result.slices is not None:
            yield from slice_leaders(self.result.slices)

    def summary(self) -> Iterator[Block]:
        result = self.result
        if len(self.evals) > 1:
            yield from self._several()
        else:
            ((row, models),) = self.evals
            yield self._verdict(models)
            yield from _about_the_noise(row, models)
            yield Heading(self._size(row))
            yield leaderboard(models, self.criteria.alpha, 20)
        yield from self._judge()
        if result.slices is not None:
            yield from slice_rankings(result.slices, result.options["by"], self.criteria.alpha)
        if result.pairs.height:
            compare = for_caller(shell="tealeaves compare", python="tealeaves.compare")
            yield Paragraph(
                "Rank is the range that the paired tests leave open. Intervals are for one model "
                f"alone: to judge a pair, use {compare}."
            )
        for row, models in self.evals:
            yield from self._averaging(models)
            if result.questions is not None:
                title = f"{row['eval']}: diagnosis of {plural(row['questions'], 'question')}"
                yield from _diagnosis(result.questions.filter(eval=row["eval"]), row, title)

    def page(self) -> Iterator[Part]:
        result = self.result
        suite: list[Part] = []
        if len(self.evals) > 1:
            yield self._overall()
            yield Heading("The evals side by side")
            yield _overview(result.evals)
            yield Paragraph(
                "Noise is between close models at one sample. The gap is the smallest detectable "
                "as run. Signal/noise is how far models spread, in units of that noise."
            )
            yield from eval_figures.overview(result.evals)
        if result.suite_models is not None and result.suite_pairs is not None:
            guide = Paragraph(
                f"The mean over the evals, all {self.criteria.weights} counting equally. "
                "Choose an eval above for its own ranking, its noise and its questions."
            )
            suite = [guide, *self._ranking(result.suite_models, result.suite_pairs)]
        own = (self._section(row, models) for row, models in self.evals)
        yield from eval_pages.by_eval(result.evals["eval"].to_list(), own, suite)
        yield from self._judge()
        yield from bias_figure(result.judge, self.criteria.alpha)
        if result.slices is not None:
            by, alpha = result.options["by"], self.criteria.alpha
            board = result.models if result.suite_models is None else result.suite_models
            yield slice_scores(result.slices, board["model"].unique(maintain_order=True), by, alpha)
            yield from slice_rankings(result.slices, by, alpha)

    def method(self) -> Iterator[Paragraph]:
        yield from eval_pages.paired_method(self.criteria, self.result.details)
        yield from correction_method(self.result.judge)

    def _judge(self) -> Iterator[Block]:
        number = Precision.for_noise(self.result.models["se"])
        return against_people(self.result.judge, number, self.criteria.alpha)

    def _overall(self) -> Verdict:
        count, suite = len(self.evals), self.result.suite_models
        if suite is None:
            return Verdict(
                f"No model ran all {count} evals, so each has its own verdict.", "by eval"
            )
        return self._with_rules(leader(suite).led_by(f"Over {count} evals"), count)

    def _verdict(self, models: pl.DataFrame) -> Verdict:
        return self._with_rules(_leader(models), 1)

    def _with_rules(self, verdict: Verdict, evals: int) -> Verdict:
        rules = eval_pages.ground_rules(self.result, evals)
        return replace(verdict, text=f"{verdict.text} {rules}")

    def _several(self) -> Iterator[Block]:
        suite, alpha = self.result.suite_models, self.criteria.alpha
        yield self._overall()
        if suite is not None:
            weights = f"all {self.criteria.weights} counting equally"
            yield Heading(self._scored(plural(suite.height, "model"), weights))
            yield leaderboard(suite, alpha, 10)
        yield Heading(
            "Noise between close models at one sample, and the smallest gap detectable as run"
        )
        yield _overview(self.result.evals)
        own: list[Block] = []
        for _, models in self.evals:
            own += [Heading(_leader(models).text), leaderboard(models, alpha, 5)]
        yield from own if suite is None else [More("each eval's own leaderboard", own)]

    def _size(self, row: Row) -> str:
        return self._scored(plural(row["models"], "model"), plural(row["questions"], "question"))

    def _scored(self, *facts: str) -> str:
        text = ", ".join(facts)
        if self.criteria.average != "mean":
            text += f", scored by {self.criteria.average}"
        return text

    def _ranking(self, models: pl.DataFrame, pairs: pl.DataFrame) -> Iterator[Part]:
        alpha, lower = self.criteria.alpha, self.criteria.lower_is_better
        axis = (
            score_name(models, "score")
            if self.criteria.average == "mean"
            else self.criteria.average
        )
        ranking = Ranking(models, pairs, alpha, lower, axis=axis, most=self.most_models)
        return ranking.section(leaderboard(models, alpha, 20))

    def _section(self, row: Row, models: pl.DataFrame) -> Iterator[Part]:
        details, most = self.result.details[row["eval"]], self.most_models
        yield self._verdict(models)
        yield from _about_the_noise(row, models)
        yield Paragraph(f"{self._size(row)}.")
        yield from self._ranking(models, self.result.pairs.filter(eval=row["eval"]))
        yield from eval_figures.noise_by_accuracy(details, most)
        if details.detectable is not None:
            as_run = {"questions": row["questions"], "difference": row["detectable_gap"]}
            yield eval_figures.detectable(details.detectable, as_run, "this eval as run")
        yield eval_figures.heat_map(details, models["model"], most)
        yield from eval_figures.pass_rates(details, models["model"])
        yield from eval_figures.pass_at_k(details, models["model"], most)
        yield from self._averaging(models)
        yield from _diagnosis(details.questions, row, "Suspect questions")
        if "likely mislabelled" in details.questions["diagnosis"]:
            yield Paragraph(
                "Likely mislabelled: weak models beat strong ones, so read the answer key."
            )

    def _averaging(self, models: pl.DataFrame) -> Iterator[Block]:
        if self.result.averaging_effects is None:
            return
        name, number = models["eval"][0], Precision.for_noise(models["se"])
        effects = self.result.averaging_effects.filter(eval=name)
        yield Heading(f"{name}: ways of averaging")
        if effects.height == 1:
            yield Paragraph(
                "Only the mean applies: the others need repeats, with passes or answers."
            )
            return
        columns = [
            Column.text(effects["average"]),
            Column.count(effects["models"]),
            Column("score", number.each(effects["mean"])),
            Column("shift", number.each(effects["shift"], signed=True)),
            Column("error of a gap", number.each(effects["se"])),
            Column("times the mean's", Precision(2).each(effects["se_ratio"])),
        ]
        yield Table(columns)


def _leader(models: pl.DataFrame) -> Verdict:
    return leader(models, models["eval"][0]).led_by(models["eval"][0])


def _about_the_noise(row: Row, models: pl.DataFrame) -> Iterator[Block]:
    number = Precision.for_noise(models["se"])
    text = _which_noise_leads(row, number)
    if models.get_column("judge_mean", default=pl.Series()).count() and row["se_total"]:
        text = f"Noise is {number(row['se_total'])}, from the questions and from so few labels."
    if run := row.get("se_run"):
        text += f" A single training run adds {number(run)}, which only more runs can reduce."
    if leaning := row.get("se_leaning"):
        text += f" The judges' leanings add {number(leaning)}, which only more judges can reduce."
    if row["rule_error"] is not None:
        text += (
            f" The rule of thumb, sqrt(p(1-p)/N), predicts {number(row['se_rule'])} in all, and "
            f"is off by {row['rule_error']:.0%} for the median pair."
        )
    yield Paragraph(text)
    if row["detectable_gap"] is not None:
        pairs, signal = row["models"] * (row["models"] - 1) // 2, row["signal_to_noise"]
        text = (
            f"As run, the smallest gap this eval can detect is {number(row['detectable_gap'])} "
            f"(one pair, {POWER:.0%} power). Resolved: {row['resolved_pairs']:,} of "
            f"{plural(pairs, 'pair')}."
        )
        yield Paragraph(text if signal is None else f"{text} Signal-to-noise: {signal:.1f}.")


def _overview(evals: pl.DataFrame) -> Table:
    number = Precision.for_noise(evals["se_total"])
    noises = [n for n in ("total", "data", "prediction", "judge", "run") if f"se_{n}" in evals]
    columns = [
        Column.text(evals["eval"]),
        *map(Column.count, evals.select("models", "questions")),
        *(Column(name, number.each(evals[f"se_{name}"])) for name in noises),
        Column.text(evals["leading_noise"], "leads"),
        Column("gap", number.each(evals["detectable_gap"])),
        Column("signal/noise", Precision(1).each(evals["signal_to_noise"])),
    ]
    return Table(columns, 20)


def _which_noise_leads(row: Row, number: Precision) -> str:
    total, data, prediction = row["se_total"], row["se_data"], row["se_prediction"]
    if total is None:
        return "There are too few questions or clusters to measure the noise."
    scope = "between close models" if row["close_pairs"] else "for a model alone"
    if row["leading_noise"] == "run":
        return f"Run noise leads {scope}; questions and samples give only {number(total)}."
    if total == 0 and row.get("statistic"):
        return f"No noise shows {scope}: no one question would change the result."
    if total == 0:
        return f"No noise shows {scope}: the result is the same on every question."
    judge = row.get("se_judge")
    if prediction is None and judge is None:
        return f"Noise {scope} is {number(total)}; with one score each, its split is unknown."
    parts = {"prediction": prediction, "data": data, "the judge": judge}
    known = [f"{number(size)} from {name}" for name, size in parts.items() if size is not None]
    each = "one sample per question" + ("" if judge is None else ", judged once")
    sizes = (
        f"{' and '.join(filter(None, [', '.join(known[:-1]), known[-1]]))}, {number(total)} in "
        f"all at {each}"
    )
    match row["leading_noise"]:
        case "judge":
            return f"Judge noise leads {scope}: {sizes}. More judges remove the larger part."
        case "prediction":
            return (
                f"Prediction noise leads {scope}: {sizes}. Averaging samples removes the larger "
                "part."
            )
        case "data":
            return f"Data noise leads {scope}: {sizes}. More questions help more than more samples."
    return f"Noise {scope} is {sizes}. Two samples would split the rest."


def _diagnosis(questions: pl.DataFrame, row: Row, title: str) -> Iterator[Block]:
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
    yield Heading(title)
    yield Paragraph(" ".join(sentences))
    if (flagged := questions.drop_nulls("diagnosis")).height:
        columns = [
            *eval_pages.question_columns(flagged),
            Column.text(flagged["diagnosis"]),
            Column("weak models", Precision(2).each(flagged["weak_mean"])),
            Column("strong models", Precision(2).each(flagged["strong_mean"])),
            Column.text(flagged["only_solver"], unknown=""),
        ]
        yield Table(columns, 10)
