"""A study: which model its raters prefer, whether that is real, and what would settle it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.messages import plural
from tealeaves.presenters.columns import TOPIC_NAME, Row, interval_column, precision
from tealeaves.presenters.judge import against_people, correction_method
from tealeaves.presenters.pairs import Contest, leader_first, pair_table
from tealeaves.presenters.paper.topics import of_study
from tealeaves.presenters.topic_rows import words_column
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Table, Verdict
from tealeaves.report.charts import quantity
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import SHARES, Precision, confidence
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter
from tealeaves.stats.power import POWER
from tealeaves.studies.score import StudyResult
from tealeaves.studies.tasks import METRICS, RATING, TOPIC_INTRUSION, WORD_INTRUSION

_SCALES = {
    WORD_INTRUSION: "the share who find the intruder; guessing gives 16.7%",
    TOPIC_INTRUSION: "0 if everyone finds the intruder, and lower is worse",
    RATING: "1 bad to 3 good",
}
_UNSEEN = (
    "The intervals also allow for a rare kind of topic that this sample missed. Only more topics "
    "narrow that part."
)
_DRAWN = ("score", "ci_low", "ci_high")
_MOST_TASKS = 50
_MOST_MODELS = 30
_LABEL_WORDS, _LABEL_CHARACTERS = 5, 40
_GRADES = {"good": theme.BLUE, "middling": theme.GREY, "bad": theme.ORANGE}
_FINDS = {"the intruder": theme.BLUE, "another option": theme.ORANGE}


def _number(models: pl.DataFrame) -> Precision:
    """For models on one kind of task."""
    if models["task"][0] == WORD_INTRUSION:
        return Precision(1, SHARES)
    return precision(models)


class _Panel:
    """One kind of task, as people or one judge answered it: a row of the agreement table."""

    def __init__(self, result: StudyResult, row: Row) -> None:
        self.row, self.task, self.metric, judge = row, row["task"], row["metric"], row["judge"]
        self.own = (pl.col("task") == self.task) & pl.col("judge").eq_missing(judge)
        models, alpha = result.models.filter(self.own), result.options["alpha"]
        self.models = models.sort("score", descending=True, maintain_order=True)
        self.pairs, self.number = result.pairs.filter(self.own), _number(self.models)
        self.contest = Contest(self.metric, self.models, self.pairs, self.number, alpha)
        who = "people" if judge is None else f"{judge} (model-labelled)"
        self.title = f"{self.task.replace('-', ' ').capitalize()} by {who}"
        self.about = self.task if judge is None else f"{self.task} by {judge}"
        self.unit = "document" if self.task == TOPIC_INTRUSION else "topic"
        self.voice = "rater" if judge is None else "sample"

    def verdict(self) -> Verdict:
        return replace(self.contest.verdict(self.title), about=self.about)

    def scores(self, alpha: float) -> Iterator[Block]:
        models, number = self.models, self.number
        yield Heading(f"{self.title}: {self.metric} ({_SCALES[self.task]})")
        columns = [
            Column.text(models["model"]),
            Column("score", number.scores(models["score"])),
            interval_column(models, number, alpha),
            Column(f"error from {self.unit}s", [*map(number.gap, models["se_topics"])]),
            Column(f"error from {self.voice}s", [*map(number.gap, models["se_raters"])]),
            Column.count(models["tasks"], f"{self.unit}s"),
            Column.count(models["answers"]),
        ]
        yield Table(columns, 20)
        if self.task == WORD_INTRUSION:
            yield Paragraph(_UNSEEN)
        yield Paragraph(_agreement(self.row, self.voice))
        if self.pairs.height > 1:
            yield pair_table(leader_first(self.pairs, models), number, alpha)

    def topics(self, topics: pl.DataFrame) -> Iterator[Block]:
        topics = topics.filter(self.own).sort("score", maintain_order=True)
        names = Column.text(topics.select(topic=TOPIC_NAME).to_series())
        number = Precision(0, SHARES) if self.number.unit.is_percent else Precision(2)
        scores = Column(self.metric, number.scores(topics["score"]))
        yield Heading(f"{self.title}: topics, weakest first")
        yield Table([names, scores, Column.count(topics["answers"]), words_column(topics, 90)])


class StudyPresenter(Presenter[StudyResult]):
    def __init__(self, result: StudyResult) -> None:
        super().__init__(result)
        self.alpha = result.options["alpha"]
        self.panels = [_Panel(result, row) for row in result.agreement.rows(named=True)]

    def verdicts(self) -> list[Verdict]:
        corrected = [verdict for verdict, _ in self._corrected()]
        return corrected + [panel.verdict() for panel in self.panels]

    def _corrected(self) -> Iterator[tuple[Verdict, Iterator[Block]]]:
        models, pairs = self.result.corrected, self.result.corrected_pairs
        if models is None or pairs is None:
            return
        for (task, judge), own in models.group_by("task", "judge", maintain_order=True):
            own, number = own.sort("score", descending=True, maintain_order=True), _number(own)
            contest = Contest(
                METRICS[task], own, pairs.filter(task=task, judge=judge), number, self.alpha
            )
            title = (
                f"{task.replace('-', ' ').capitalize()} by {judge}, corrected by people's answers"
            )
            verdict = replace(contest.verdict(title), about=f"{task} by {judge}, corrected")
            yield verdict, against_people(own.rename({"score": "mean"}), number, self.alpha)

    def summary(self) -> Iterator[Block]:
        for verdict, evidence in self._corrected():
            yield verdict
            yield from evidence
        for panel in self.panels:
            yield panel.verdict()
            if panel.models.height > 1:
                pair = panel.contest.top_pair
                if pair["p_adjusted"] is not None and pair["verdict"] == "not resolved":
                    yield Paragraph(_to_settle(pair, panel.unit, panel.voice))
        for panel in self.panels:
            yield from panel.scores(self.alpha)
        topics = (block for panel in self.panels for block in panel.topics(self.result.topics))
        raters = Heading("Raters"), _raters(self.result.raters)
        yield More("every topic and rater", [*topics, *raters])

    def figures(self) -> Iterator[Figure]:
        rows = charts.choices(
            panel.number.unit.scaled(
                panel.models.head(_MOST_MODELS).select("model", "metric", *_DRAWN), *_DRAWN
            )
            for panel in self.panels
        )
        picker = Picker(
            "Task",
            [
                panel.number.unit.score_title(f"{panel.title}: {panel.metric}")
                for panel in self.panels
            ],
        )
        caption = f"Each model's mean with its {confidence(self.alpha)} interval. Higher is better."
        if self.result.models["model"].n_unique() > _MOST_MODELS:
            caption += f" Shown: the best {_MOST_MODELS}."
        if any(panel.number.unit.is_percent for panel in self.panels):
            caption += " Model precision is a percentage."
        yield Figure("models", "Models", caption, charts.intervals(rows, "model", "score"), picker)
        if intrusions := [panel for panel in self.panels if panel.task != RATING]:
            yield self._answers("intrusions", "What raters took for the intruder", intrusions)
        if ratings := [panel for panel in self.panels if panel.task == RATING]:
            yield self._answers("ratings", "Ratings by topic", ratings)

    def paper_table(self) -> PaperTable:
        return of_study(self.result, METRICS, _number)

    def method(self) -> Iterator[Paragraph]:
        yield Paragraph(
            "Each task's answers are averaged, and a model's score is the average over its tasks. "
            "The error from topics is how far that would move with other topics of the same model, "
            "and the error from raters how far with other raters, some harsher than others. Both "
            "are standard errors. One model is clearly better than another if p, adjusted for the "
            f"number of pairs by Holm's method, is below {self.alpha:g}."
        )
        yield from correction_method(self.result.corrected)

    def _answers(self, name: str, title: str, panels: list[_Panel]) -> Figure:
        keys = ["task", "judge", "model", "run", "topic"]
        words = self.result.topics.select(*keys, "words")
        weakest_first = self.result.tasks.join(words, keys, nulls_equal=True, maintain_order="left")
        weakest_first = weakest_first.sort("score", maintain_order=True)
        tasks = {
            f"{panel.title}: {model}": weakest_first.filter(panel.own, model=model)
            for panel in panels
            for model in panel.models["model"].head(_MOST_MODELS)
        }
        most = max(map(len, tasks.values()))
        rows = charts.choices(_shares(own.head(_MOST_TASKS)) for own in tasks.values())
        x = quantity("share", "share of answers", {"orient": "top", "format": "%"}, domain=[0, 1])
        y, colour = charts.names("task", 64), charts.colour(rows, "answer", _FINDS | _GRADES)
        bar = {"type": "bar", "stroke": theme.PAPER}
        bars = charts.marks(rows, bar, x=x, y=y, order={"field": "_order"}, **colour)
        caption = "Weakest first. A bar is one task, and each piece is an option that was chosen."
        if any(panel.task == TOPIC_INTRUSION for panel in panels):
            caption += " A document is listed under its main topic."
        if most > _MOST_TASKS:
            caption += f" Shown: the weakest {_MOST_TASKS}."
        chart = {"layer": [bars], "height": max(3, min(most, _MOST_TASKS)) * charts.ROW}
        return Figure(name, title, caption, chart, Picker("Task and model", list(tasks)))


def _shares(tasks: pl.DataFrame) -> pl.DataFrame:
    """A row for each option that someone chose."""
    is_key = pl.col("worth") == pl.col("worth").max().over("task")
    finds = pl.when(is_key).then(pl.lit("the intruder")).otherwise(pl.lit("another option"))
    rows = tasks.with_columns(task=pl.Series(list(_labels(tasks)))).explode(
        "options", "worth", "chosen"
    )
    return rows.select(
        "task",
        option="options",
        answer="options" if tasks["task"][0] == RATING else finds,
        chosen="chosen",
        share=pl.col("chosen") / pl.col("answers"),
        _order=-pl.col("worth"),
    ).filter(pl.col("chosen") > 0)


def _labels(tasks: pl.DataFrame) -> Iterator[str]:
    """Each task's topic, with its words or, if that was asked for, its document's opening."""
    seen: Counter[str] = Counter()
    for task in tasks.iter_rows(named=True):
        name = "/".join(filter(None, (task["run"], task["topic"])))
        seen[name] += 1
        if seen[name] > 1:
            name += f" ({seen[name]})"
        text = ", ".join(task["words"][:_LABEL_WORDS])
        if task["task"] == TOPIC_INTRUSION and task["text"]:
            # By characters, since Japanese has no spaces to cut at.
            text = " ".join(task["text"].split())[:_LABEL_CHARACTERS]
        yield f"{name}: {text}"


def _to_settle(pair: Row, unit: str, voice: str) -> str:
    tasks, raters = pair["tasks_to_settle"], pair["raters_to_settle"]
    if pair["se"] is None and not pair["difference"]:
        return f"Every {unit} scored the same, so these answers cannot tell the models apart."
    if tasks is None:
        return "No study of a realistic size would settle a gap this small."
    text = (
        f"If the true gap is this size, {plural(tasks, unit)} from each model would settle it, "
        f"with an {POWER:.0%} chance."
    )
    if raters is not None:
        return f"{text} So would {plural(raters, voice)} for each of the present {unit}s."
    if pair["se_raters"] is None:
        return text
    return f"{text} More {voice}s alone would not."


def _agreement(row: Row, voice: str) -> str:
    names = {
        "krippendorff_alpha": "on single answers (Krippendorff's alpha)",
        "split_half": "between two halves of them (rank correlation)",
    }
    known = [f"{row[key]:z.2f} {name}" for key, name in names.items() if row[key] is not None]
    if not known:
        return "Agreement cannot be measured: no task has two answers, or the answers never differ."
    who = plural(row["raters"], voice)
    return f"Agreement of {who}, where 1 is perfect and 0 is chance: {', and '.join(known)}."


def _raters(raters: pl.DataFrame) -> Table:
    names = map(Column.text, raters.select("rater", "source"))
    counts = map(Column.count, raters.select("answers", "unreadable", "checks", "failed_checks"))
    marks = ["left out" if out else "" for out in raters["excluded"]]
    return Table([*names, *counts, Column("", marks, numeric=False)])
