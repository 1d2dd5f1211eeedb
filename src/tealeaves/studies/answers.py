"""A study's answers as scores, by who gave them and the kind of task; and their labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Option
from tealeaves.result import table
from tealeaves.stats.raters import Ratings
from tealeaves.stats.split import Scale
from tealeaves.studies.store import JUDGE, UNREADABLE, Study
from tealeaves.studies.tasks import KINDS, MOST_OPTIONS, RATING, WORD_INTRUSION
from tealeaves.topics.lists import Topic

# Topic log odds have no bounds, and take the range of the answers.
_SCALES = {WORD_INTRUSION: Scale(0, 1), RATING: Scale(1, 3)}
MIN_PASSED = 0.6
MinPassed = Annotated[
    float,
    Option(
        MIN_PASSED, "Leave out people who pass a smaller share of their checks.", least=0, most=1
    ),
]


@dataclass(frozen=True)
class AnswerSet:
    """The people, or one language model, on one kind of task. Items are tasks with an answer."""

    kind: str
    judge: str | None
    tasks: Ints
    topics: Ints
    """For each item, its position in the study and its topic's."""
    ratings: Ratings
    """A language model's samples stand in for raters."""
    choices: Ints

    @property
    def labelled_by(self) -> str:
        return "people" if self.judge is None else "model"

    @property
    def scale(self) -> Scale:
        scores = self.ratings.score
        return _SCALES.get(self.kind, Scale(scores.min(), max(scores.max(), 0)))

    def by_topic(self, places: Ints, size: int) -> Ratings:
        """The ratings with topic n as item `places[n]`, and without those placed at -1."""
        item = places[self.topics][self.ratings.item]
        kept = item >= 0
        return Ratings(item[kept], self.ratings.rater[kept], self.ratings.score[kept], size)


def read_answer_sets(
    study: Study, min_passed: float
) -> tuple[list[AnswerSet], pl.DataFrame, list[Note]]:
    """The sets of answers, people's first; the table of raters; and notes."""
    answers, tasks = study.answers(), study.tasks
    if not len(answers.task):
        remedy = "Collect some with `tealeaves study serve`, `import` or `judge`"
        raise InputError(study.path, "there are no answers yet", remedy)
    worth = np.zeros((len(tasks), MOST_OPTIONS))
    for row, task in zip(worth, tasks, strict=True):
        row[: len(task.scores)] = task.scores
    topic = np.array([-1 if task.topic is None else task.topic for task in tasks])
    kind = np.array([KINDS.index(task.kind) for task in tasks], np.int8)

    score = worth[answers.task, answers.choice]
    readable, is_check = answers.choice != UNREADABLE, (topic < 0)[answers.task]
    raters = _raters(study, answers.rater, readable, is_check, score, min_passed)
    people = raters.filter(pl.col("source") != JUDGE, ~pl.col("excluded"))["id"]
    judges = raters.filter(source=JUDGE).select("rater", "id").rows()

    sets, kinds = [], np.where(readable & ~is_check, kind[answers.task], -1)
    for judge, ids in [(None, people), *judges]:
        theirs = np.isin(answers.rater, ids, kind="table")
        for number, name in enumerate(KINDS):
            if not len(kept := np.flatnonzero(theirs & (kinds == number))):
                continue
            of_answer = answers.task[kept]
            items = np.flatnonzero(np.bincount(of_answer))
            items = items[np.argsort(topic[items], kind="stable")]
            place = np.zeros(len(tasks), int)
            place[items] = np.arange(len(items))
            who = (answers.rater if judge is None else answers.sample)[kept]
            ratings = Ratings(place[of_answer], who, score[kept], len(items))
            sets.append(AnswerSet(name, judge, items, topic[items], ratings, answers.choice[kept]))
    notes = list(_notes(raters, min_passed))
    if not sets:
        cause = " ".join(["no answer can be scored.", *notes]).removesuffix(".")
        raise InputError(study.path, cause, "Collect more answers")
    return sets, raters.drop("id"), notes


def _raters(
    study: Study, rater: Ints, readable: Bools, is_check: Bools, score: Floats, min_passed: float
) -> pl.DataFrame:
    rows = study.database.execute("SELECT id, name, source FROM raters ORDER BY id").fetchall()
    ids, names, sources = zip(*rows, strict=True)

    def count(which: Bools | slice) -> Ints:
        return np.bincount(rater[which], minlength=ids[-1] + 1)[list(ids)]

    checks, passed = count(readable & is_check), count(readable & is_check & (score > 0))
    return table(
        id=ids,
        rater=names,
        source=sources,
        answers=count(slice(None)),
        unreadable=count(~readable),
        checks=checks,
        failed_checks=checks - passed,
        excluded=(passed < min_passed * checks - 1e-9) & (np.array(sources) != JUDGE),
    ).filter(pl.col("answers") > 0)


def _notes(raters: pl.DataFrame, min_passed: float) -> Iterator[Note]:
    people = raters.filter(pl.col("source") != JUDGE)
    if excluded := people.filter("excluded")["rater"].to_list():
        yield Note(
            "excluded-raters",
            f"Left out for passing under {min_passed:.0%} of their attention checks: "
            f"{len(excluded):,} of {plural(people.height, 'rater')} ({listed(excluded)}). "
            f"{option('min_passed', 0)} keeps them.",
        )
    if unchecked := people.filter(checks=0).height:
        text = (
            f"The answers of {plural(unchecked, 'rater')} count, though they got no attention "
            "check."
        )
        yield Note("unchecked-raters", text)
    for judge in raters.filter(source=JUDGE).iter_rows(named=True):
        text = (
            f"{judge['rater']} is a language model: its answers are model-labelled, and are "
            "not mixed with people's."
        )
        if unreadable := judge["unreadable"]:
            text += f" Left out as unreadable: {unreadable:,} of its {judge['answers']:,} replies."
        if checks := judge["checks"]:
            text += f" It failed {judge['failed_checks']:,} of {plural(checks, 'attention check')}."
        yield Note("model-labelled", text)


def topic_table(topics: Sequence[Topic]) -> pl.DataFrame:
    rows = [(topic.model, topic.run, topic.label, topic.words) for topic in topics]
    names = dict.fromkeys(("model", "run", "topic"), pl.String)
    return pl.DataFrame(rows, {**names, "words": pl.List(pl.String)}, orient="row")


def led_by(labels: Mapping[str, str | None], frame: pl.DataFrame) -> pl.DataFrame:
    """With these constant columns in front."""
    constants = (pl.lit(label, pl.String).alias(name) for name, label in labels.items())
    return frame.select(*constants, pl.all())
