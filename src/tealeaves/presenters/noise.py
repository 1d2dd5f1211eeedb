"""The leaderboard and its noise."""

import math
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.evals.details import Details
from tealeaves.evals.diagnosis import FEWEST_MODELS, KINDS
from tealeaves.evals.noise import NoiseResult
from tealeaves.messages import for_caller, plural
from tealeaves.presenters import eval_figures, eval_pages, subjects
from tealeaves.presenters.columns import Row, gap_column, in_words, is_unnamed, score_name
from tealeaves.presenters.judge import against_people, bias_figure, correction_method
from tealeaves.presenters.paper.evals import of_noise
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
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, Unit
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter
from tealeaves.stats.power import POWER

_REMEDIES = {
    "data": "more questions",
    "prediction": "more samples or questions",
    "judge": "more judgements",
    "leaning": "more judges",
    "run": "more training runs",
}


class NoisePresenter(Presenter[NoiseResult]):
    def __init__(self, result: NoiseResult) -> None:
        super().__init__(result)
        self.criteria = result.criteria
        self.evals = list(
            zip(result.evals.rows(named=True), result.models.partition_by("eval"), strict=True)
        )
        self.unit = eval_pages.unit_of(*result.details.values())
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
            yield from self._what_it_detects(row, models)
            yield Heading(self._size(row))
            yield leaderboard(models, self.criteria.alpha, 20, self.unit)
            yield from self._how_to_read()
            yield Paragraph(_causes(row, models, self._number(models)))
            yield More("the noise in detail", list(_in_detail(row, models, self._number(models))))
        yield from self._judge()
        if result.slices is not None:
            by, alpha = result.options["by"], self.criteria.alpha
            yield from slice_rankings(result.slices, by, alpha, self.unit)
        for row, models in self.evals:
            yield from self._averaging(models)
            if result.questions is not None:
                title = self._title(
                    row["eval"], f"diagnosis of {plural(row['questions'], 'question')}"
                )
                own = result.questions.filter(eval=row["eval"])
                yield from _diagnosis(own, row, title, result.details[row["eval"]])

    def page(self) -> Iterator[Part]:
        result = self.result
        suite: list[Part] = []
        if len(self.evals) > 1:
            yield self._overall()
            yield from self._overview()
            yield from eval_figures.overview(result.evals, self.unit, eval_pages.widths(result))
            yield More("the noise as a table", list(self._noises()))
        if result.suite_models is not None and result.suite_pairs is not None:
            guide = Paragraph(
                f"The mean over the evals, all {self.criteria.weights} counting equally. "
                "Choose an eval above for its own ranking, its noise and its questions."
            )
            suite = [guide, *self._ranking(result.suite_models, result.suite_pairs, self.unit)]
        own = (self._section(row, models) for row, models in self.evals)
        yield from eval_pages.by_eval(result.evals["eval"].to_list(), own, suite)
        yield from self._judge()
        yield from bias_figure(result.judge, self.criteria.alpha, self.unit)
        if result.slices is not None:
            by, alpha = result.options["by"], self.criteria.alpha
            board = result.models if result.suite_models is None else result.suite_models
            yield slice_scores(
                result.slices, board["model"].unique(maintain_order=True), by, alpha, self.unit
            )
            yield from slice_rankings(result.slices, by, alpha, self.unit)

    def paper_table(self) -> PaperTable:
        return of_noise(self.result)

    def subject(self, figure: Figure) -> str:
        return subjects.of_evals(self.result, self.result.evals, figure)

    def method(self) -> Iterator[Paragraph]:
        yield from eval_pages.paired_method(self.criteria, self.result.details)
        yield from correction_method(self.result.judge)

    def _judge(self) -> Iterator[Block]:
        number = Precision.for_noise(self.result.models["se"], self.unit)
        return against_people(self.result.judge, number, self.criteria.alpha)

    def _overall(self) -> Verdict:
        count, suite = len(self.evals), self.result.suite_models
        if suite is None:
            return Verdict(
                f"No model ran all {count} evals, so each has its own verdict.", "by eval"
            )
        verdict, title = leader(suite, None, self.result.suite_pairs), f"Over {count} evals"
        if suite.height < (models := self.result.models["model"].n_unique()):
            title += f", among the {suite.height:,} of {models:,} models that ran them all"
            verdict = replace(verdict, text=" ".join([verdict.text, *self._left_out(suite)]))
        return self._with_rules(verdict.led_by(title), count)

    def _left_out(self, suite: pl.DataFrame) -> Iterator[str]:
        """The models outside the suite that scored at least as well as its leader, best first."""
        first, score = suite["model"][0], self.criteria.sign * pl.col("mean")
        placed = self.result.models.with_columns(place=pl.int_range(pl.len()).over("eval"))
        ahead = placed.filter(
            score >= score.filter(pl.col("model") == first).first().over("eval"),
            ~pl.col("model").is_in(suite["model"].implode()),
        )
        if ahead.height:
            names = ahead.sort("place", maintain_order=True)["model"].unique(maintain_order=True)
            yield f"Left out, but scoring as well or better on some evals: {in_words(names, 3)}."

    def _leader(self, models: pl.DataFrame) -> Verdict:
        name = models["eval"][0]
        verdict = leader(models, name, self.result.pairs.filter(eval=name))
        return verdict if is_unnamed(self.result.details) else verdict.led_by(name)

    def _title(self, name: str, words: str) -> str:
        return words.capitalize() if is_unnamed(self.result.details) else f"{name}: {words}"

    def _verdict(self, models: pl.DataFrame) -> Verdict:
        return self._with_rules(self._leader(models), 1)

    def _number(self, models: pl.DataFrame) -> Precision:
        """For one eval, whose unit may not be that of the others."""
        details = self.result.details[models["eval"][0]]
        return Precision.for_noise(models["se"], eval_pages.unit_of(details))

    def _what_it_detects(self, row: Row, models: pl.DataFrame) -> Iterator[Paragraph]:
        if row["detectable_gap"] is None:
            return
        details, gap = (
            self.result.details[row["eval"]],
            self._number(models).gap(row["detectable_gap"]),
        )
        text = f"This eval detects a true gap of {gap} between two models {POWER:.0%} of the time"
        text += "." if details.lost_leads is None else ", if no score is blank."
        if details.fills_little_of_its_scale:
            text += f" Its {eval_pages.scale_advice(details)}"
        elif remedy := _remedy(row, models):
            text += f" For smaller gaps, use {remedy}."
        elif row["se_prediction"] is None:
            text += " For smaller gaps, use more questions; a second sample of each may help too."
        if (pairs := row["models"] * (row["models"] - 1) // 2) > 1:
            text += f" Pairs of models that clearly differ: {row['resolved_pairs']:,} of {pairs:,}."
        yield Paragraph(text)

    def _how_to_read(self) -> Iterator[Paragraph]:
        if self.result.pairs.height:
            compare = for_caller(shell="tealeaves compare", python="tealeaves.compare")
            yield Paragraph(
                "Rank is the range of places that a model could hold. Two models can clearly "
                f"differ even where their intervals overlap: to judge a pair, use {compare}."
            )

    def _overview(self) -> Iterator[Block]:
        evals = self.result.evals
        number = Precision.for_noise(evals["se_total"], self.unit)
        remedies = [
            (_remedy(row, models) or "more questions") if row["detectable_gap"] else None
            for row, models in self.evals
        ]
        detects = gap_column("detects", evals["detectable_gap"], number, signed=False)
        if eval_pages.are_unlike(self.result.details):
            gaps = [self._number(models).gap(row["detectable_gap"]) for row, models in self.evals]
            detects = Column("detects", gaps)
        columns = [
            Column.text(evals["eval"]),
            *map(Column.count, evals.select("models", "questions")),
            detects,
            Column.text(pl.Series(remedies, dtype=pl.String), "for smaller gaps, use"),
        ]
        yield Heading(f"The smallest gap that each eval detects {POWER:.0%} of the time")
        yield Table(columns, 20)

    def _noises(self) -> Iterator[Block]:
        evals = self.result.evals
        number = Precision.for_noise(evals["se_total"], self.unit)
        noises = _noise_columns(evals, number, "total", *eval_figures.CAUSES)
        spread = Column("signal/noise", Precision(1).each(evals["signal_to_noise"]))
        kinds = [column.header.removesuffix(" noise") for column in noises]
        yield Heading(f"Noise between close models at one sample per question{_in_points(number)}")
        yield Table([Column.text(evals["eval"]), *noises, spread], 20)
        yield Paragraph(
            "Noise is how far chance moves a gap, and signal is how far the models' scores spread. "
            f"{eval_figures.noise_key(kinds)}".strip()
        )

    def _with_rules(self, verdict: Verdict, evals: int) -> Verdict:
        rules = eval_pages.ground_rules(self.result, evals)
        return replace(verdict, text=f"{verdict.text} {rules}")

    def _several(self) -> Iterator[Block]:
        suite, alpha = self.result.suite_models, self.criteria.alpha
        yield self._overall()
        if suite is not None:
            weights = f"all {self.criteria.weights} counting equally"
            yield Heading(self._scored(plural(suite.height, "model"), weights))
            yield leaderboard(suite, alpha, 10, self.unit)
        yield from self._how_to_read()
        yield from self._overview()
        own: list[Block] = []
        for _, models in self.evals:
            board = leaderboard(models, alpha, 5, self._number(models).unit)
            own += [Heading(self._leader(models).text), board]
        if suite is None:
            yield from (*own, More("each eval's noise", list(self._noises())))
        else:
            yield More("each eval's own leaderboard and noise", [*own, *self._noises()])

    def _size(self, row: Row) -> str:
        return self._scored(plural(row["models"], "model"), plural(row["questions"], "question"))

    def _scored(self, *facts: str) -> str:
        text = ", ".join(facts)
        if self.criteria.average != "mean":
            text += f", scored by {self.criteria.average}"
        return text

    def _ranking(self, models: pl.DataFrame, pairs: pl.DataFrame, unit: Unit) -> Iterator[Part]:
        alpha, lower = self.criteria.alpha, self.criteria.lower_is_better
        axis = score_name(models) if self.criteria.average == "mean" else self.criteria.average
        ranking = Ranking(models, pairs, alpha, lower, axis=axis, most=self.most_models, unit=unit)
        return ranking.section(leaderboard(models, alpha, 20, unit))

    def _section(self, row: Row, models: pl.DataFrame) -> Iterator[Part]:
        details, most = self.result.details[row["eval"]], self.most_models
        number = self._number(models)
        yield self._verdict(models)
        yield from self._what_it_detects(row, models)
        yield Paragraph(f"{self._size(row)}.")
        yield from self._ranking(models, self.result.pairs.filter(eval=row["eval"]), number.unit)
        yield Heading("Where the noise comes from")
        yield Paragraph(_causes(row, models, number))
        yield More("the noise in detail", list(_in_detail(row, models, number)))
        yield from eval_figures.noise_by_accuracy(details, most)
        if details.detectable is not None:
            as_run = {"questions": row["questions"], "difference": row["detectable_gap"]}
            yield eval_figures.detectable(
                details.detectable, as_run, "this eval as run", number.unit
            )
        yield eval_figures.heat_map(details, models["model"], most)
        yield from eval_figures.pass_rates(details, models["model"])
        yield from eval_figures.pass_at_k(details, models["model"], most)
        yield from self._averaging(models)
        yield from _diagnosis(details.questions, row, "Suspect questions", details)
        if "likely mislabelled" in details.questions["diagnosis"]:
            yield Paragraph(
                "Likely mislabelled: weak models beat strong ones, so read the answer key."
            )

    def _averaging(self, models: pl.DataFrame) -> Iterator[Block]:
        if self.result.averaging_effects is None:
            return
        name, number = models["eval"][0], self._number(models)
        effects = self.result.averaging_effects.filter(eval=name)
        yield Heading(self._title(name, "ways of averaging"))
        if effects.height == 1:
            yield Paragraph(
                "Only the mean applies: the others need repeats, with passes or answers."
            )
            return
        columns = [
            Column.text(effects["average"]),
            Column.count(effects["models"]),
            Column("score", number.scores(effects["mean"])),
            gap_column("against the mean", effects["shift"], number),
            gap_column("noise", effects["se"], number, signed=False),
            Column("times the mean's noise", Precision(2).each(effects["se_ratio"])),
        ]
        yield Table(columns)


def _remedy(row: Row, models: pl.DataFrame) -> str | None:
    """For the largest noise that is left once the samples and runs at hand are averaged."""
    kind = row["leading_noise"]
    if _is_corrected(models):
        return "more labels or questions"
    if kind == "judge" and (row.get("se_leaning") or 0) > (row.get("se_judge") or 0):
        kind = "leaning"
    elif kind in ("prediction", "run") and row["se_data"] is not None:
        typical = models.select(pl.col("^(samples|runs)$").median()).row(0, named=True)
        left = {
            "data": row["se_data"],
            "prediction": row["se_prediction"] / math.sqrt(typical["samples"]),
            "run": (row.get("se_run") or 0) / math.sqrt(typical.get("runs") or 1),
        }
        kind = max(left, key=left.__getitem__)
    return _REMEDIES.get(kind)


def _is_corrected(models: pl.DataFrame) -> bool:
    return bool(models.get_column("judge_mean", default=pl.Series()).count())


def _causes(row: Row, models: pl.DataFrame, number: Precision) -> str:
    text = _from_questions_and_samples(row, models, number)
    for kind in ("run", "leaning"):
        if size := row.get(f"se_{kind}"):
            text += (
                f" It also moves by {number.gap(size)} from {eval_figures.CAUSES[kind]}, which "
                f"only {_REMEDIES[kind]} can average away."
            )
    return text


def _from_questions_and_samples(row: Row, models: pl.DataFrame, number: Precision) -> str:
    if (total := row["se_total"]) is None:
        return "There are too few questions or clusters to measure the noise."
    what = "the gap between two close models" if row["close_pairs"] else "a model's score"
    if total == 0 and row.get("statistic"):
        return f"No noise shows in {what}: no one question would change the result."
    if total == 0:
        return f"No noise shows in {what}: the result is the same on every question."
    text = f"Chance moves {what} by about {number.gap(total)}"
    if _is_corrected(models):
        return f"{text}, from which questions were picked and which answers people labelled."
    parts = {kind: row.get(f"se_{kind}") for kind in ("data", "prediction", "judge")}
    known = [
        f"{number(size)} from {eval_figures.CAUSES[kind]} ({kind} noise)"
        for kind, size in parts.items()
        if size is not None
    ]
    if known:
        among = ":" if len(known) > 1 else ", including"
        text += f" at one sample per question{among} {in_words(known)}"
    if len(known) > 1:
        text += ". Noises add up as squares"
    return f"{text}."


def _in_detail(row: Row, models: pl.DataFrame, number: Precision) -> Iterator[Block]:
    text = "Noise is one standard error."
    if row["rule_error"] is not None:
        text += (
            f" The rule of thumb, sqrt(p(1-p)/N), predicts {number.gap(row['se_rule'])} in all, "
            f"and is off by {row['rule_error']:.0%} of the noise for a typical pair."
        )
    if row["signal_to_noise"] is not None:
        text += (
            f" The models' scores spread {row['signal_to_noise']:.1f} times as far as the noise."
        )
    yield Paragraph(text)
    if noises := _noise_columns(models, number, *eval_figures.CAUSES):
        yield Paragraph(f"Each model's own noise{_in_points(number)}:")
        yield Table([Column.text(models["model"]), *noises])


def _noise_columns(rows: pl.DataFrame, number: Precision, *kinds: str) -> list[Column]:
    known = {column.name for column in rows if column.count()}
    return [
        Column(f"{kind} noise", number.each(rows[f"se_{kind}"]))
        for kind in kinds
        if f"se_{kind}" in known
    ]


def _in_points(number: Precision) -> str:
    return ", in points" if number.unit.is_percent else ""


def _diagnosis(questions: pl.DataFrame, row: Row, title: str, details: Details) -> Iterator[Block]:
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
        unit = eval_pages.unit_of(details, corrected=False)
        number = Precision(0 if unit.is_percent else 2, unit)
        columns = [
            *eval_pages.question_columns(flagged),
            Column.text(flagged["diagnosis"]),
            Column("weak models", number.scores(flagged["weak_mean"])),
            Column("strong models", number.scores(flagged["strong_mean"])),
            Column.text(flagged["only_solver"], "solved only by", unknown=""),
        ]
        yield Table(columns, 10)
