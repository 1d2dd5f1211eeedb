"""Score a study's topics and models, and compare the models."""

from collections.abc import Iterator, Sequence
from typing import Annotated, TypedDict, Unpack

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.estimates import interval_columns, pair_columns, verdict
from tealeaves.messages import Note, listed
from tealeaves.options import Alpha, Option, takes_options
from tealeaves.result import Result, table
from tealeaves.stats.comparison import infer
from tealeaves.stats.raters import Ratings, krippendorff_alpha, split_half
from tealeaves.stats.split import ratio
from tealeaves.stats.unpaired import measure_unpaired
from tealeaves.studies.answers import (
    AnswerSet,
    MinPassed,
    led_by,
    read_answer_sets,
    topic_table,
)
from tealeaves.studies.correction import corrected_tables
from tealeaves.studies.store import Study, StudyInput, open_study
from tealeaves.studies.tasks import IN_RATING, METRICS, MOST_OPTIONS, TOPIC_INTRUSION


class StudyResult(Result, presenter="study:StudyPresenter"):
    """What `study_score` returns.

    Rows are by `task`, and by `labelled_by` ("people" or "model") with its `judge`.
    """

    models: pl.DataFrame
    pairs: pl.DataFrame
    corrected: pl.DataFrame | None = None
    """Where a judge answered more tasks than people: what people would have said, and its bias."""
    corrected_pairs: pl.DataFrame | None = None
    topics: pl.DataFrame
    """In topic intrusion, a document counts for its main topic."""
    tasks: pl.DataFrame
    """Each task's options, what they are worth, and how many chose each.

    A document's `text` is null without `show_documents`.
    """
    agreement: pl.DataFrame
    raters: pl.DataFrame


class StudyScoreOptions(TypedDict, total=False):
    min_passed: MinPassed
    show_documents: Annotated[
        bool, Option(False, "Include the documents that raters read in topic intrusion.")
    ]
    alpha: Alpha


@takes_options
def study_score(study: StudyInput, **options: Unpack[StudyScoreOptions]) -> StudyResult:
    """Model precision, topic log odds and mean rating, with every pair of models compared.

    Returns:
        The tables `models`, `pairs`, `topics`, `tasks`, `agreement` and `raters`.

    Raises:
        InputError: If the study cannot be read, or has no answer that can be scored.

    Examples:
        >>> import polars as pl
        >>> import tealeaves
        >>> topics = [["cat", "dog", "cow", "hen", "pig"], ["red", "blue", "pink", "grey", "gold"]]
        >>> made = tealeaves.study_create({"lda": topics}, "study.db", task="rating", checks=0)
        >>> written = tealeaves.study_export("study.db", "tasks.csv")
        >>> answers = pl.read_csv("tasks.csv").with_columns(rater=pl.lit("r1"), answer=3)
        >>> added = tealeaves.study_import("study.db", answers)
        >>> tealeaves.study_score("study.db").models.select("model", "metric", "score").rows()
        [('lda', 'mean rating', 3.0)]
    """
    alpha = options["alpha"]
    with open_study(study) as opened:
        sets, raters, notes = read_answer_sets(opened, options["min_passed"])
        labels = topic_table(opened.topics).with_columns(pl.col("words").list.head(IN_RATING))
        parts = [_tables(opened, answers, labels, alpha) for answers in sets]
        notes += filter(None, (_unanswered(opened, answers, labels) for answers in sets))
        notes += _sole_raters(sets, labels)
    if labels.select("model", "run").n_unique() > labels["model"].n_unique():
        notes.append(Note("pooled-runs", "A model's score covers the topics of all its runs."))
    models, pairs, topics, tasks, agreement = map(pl.concat, zip(*parts, strict=True))
    if not options["show_documents"]:
        tasks = tasks.with_columns(pl.when(pl.col("task") != TOPIC_INTRUSION).then("text"))
    people = {answers.kind: answers for answers in sets if answers.judge is None}
    found = [
        corrected_tables(answers, people[answers.kind], labels["model"], alpha)
        for answers in sets
        if answers.judge is not None and answers.kind in people
    ]
    notes += (one for one in found if isinstance(one, Note))
    corrected = [one for one in found if isinstance(one, tuple)]
    return StudyResult(
        corrected=pl.concat(own for own, _ in corrected) if corrected else None,
        corrected_pairs=pl.concat(own for _, own in corrected) if corrected else None,
        models=models,
        pairs=pairs.with_columns(verdict(alpha)),
        topics=topics,
        tasks=tasks,
        agreement=agreement,
        raters=raters,
        notes=tuple(notes),
    )


def _tables(
    study: Study, answers: AnswerSet, labels: pl.DataFrame, alpha: float
) -> list[pl.DataFrame]:
    of_item = labels[answers.topics]
    names = of_item["model"].unique(maintain_order=True)
    model = of_item["model"].cast(pl.Enum(names)).to_physical().to_numpy().astype(int)
    by_topic = answers.by_topic(np.arange(len(labels)), len(labels))
    topics = labels.hstack(_item_columns(by_topic)).filter(pl.col("answers") > 0)

    ratings, tasks = answers.ratings, [study.tasks[number] for number in answers.tasks]
    chosen = np.bincount(
        ratings.item * MOST_OPTIONS + answers.choices, None, len(tasks) * MOST_OPTIONS
    )
    options = table(
        code=[task.code for task in tasks],
        text=[task.text or None for task in tasks],
        options=[task.options for task in tasks],
        worth=pl.Series([list(map(float, task.scores)) for task in tasks]),
        chosen=chosen.reshape(-1, MOST_OPTIONS)[:, : len(tasks[0].options)].tolist(),
    ).cast({"text": pl.String})
    agreement = table(
        raters=[np.count_nonzero(np.bincount(ratings.rater))],
        answers=[len(ratings.score)],
        krippendorff_alpha=np.array([krippendorff_alpha(ratings)]),
        split_half=np.array([split_half(ratings.halves, "spearman")]),
    ).cast({"raters": pl.Int64})
    which = {
        "task": answers.kind,
        "metric": METRICS[answers.kind],
        "labelled_by": answers.labelled_by,
        "judge": answers.judge,
    }
    tasks_table = of_item.drop("words").hstack(options).hstack(_item_columns(ratings))
    frames = (*_comparison(answers, model, names, alpha), topics, tasks_table, agreement)
    return [led_by(which, frame) for frame in frames]


def _item_columns(ratings: Ratings) -> pl.DataFrame:
    se = np.sqrt(ratio(ratings.variance, ratings.count))
    # Unanimous raters show no spread, which does not make the error 0.
    return table(answers=ratings.count, score=ratings.mean, se=np.where(se > 0, se, np.nan))


def _comparison(
    answers: AnswerSet, model: Ints, names: pl.Series, alpha: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    noise = measure_unpaired(answers.ratings, model, answers.scale, crossed=answers.judge is None)
    comparison = infer(noise.measured, alpha=alpha)
    count = len(names)

    def sources(rows: slice) -> dict[str, Floats]:
        return {
            "se_topics": np.sqrt(noise.from_items[rows]),
            "se_raters": np.sqrt(noise.from_answers[rows] + noise.from_leanings[rows]),
        }

    models = table(
        model=names,
        tasks=np.bincount(model),
        answers=np.bincount(model, answers.ratings.count).astype(np.int64),
        score=comparison.models.split.mean,
        **interval_columns(comparison.models),
        **sources(slice(count)),
        rank_low=comparison.rank_low,
        rank_high=comparison.rank_high,
    )
    needed = noise.to_settle(alpha / max(len(comparison.p), 1))
    more_tasks, more_raters = np.where(comparison.p_adjusted >= alpha, needed, np.nan)
    pairs = table(
        **pair_columns(comparison, names),
        **sources(slice(count, None)),
        tasks_to_settle=more_tasks,
        raters_to_settle=more_raters,
    )
    pairs = pairs.drop("questions").with_columns(pl.col("^.*_to_settle$").cast(pl.Int64))
    # Equal scores show no spread, which does not make the error 0.
    errors = pl.when(pl.col("se") > 0).then(pl.col("se", "se_topics", "se_raters")).name.keep()
    return models.with_columns(errors), pairs.with_columns(errors)


def _unanswered(study: Study, answers: AnswerSet, labels: pl.DataFrame) -> Note | None:
    asked = [
        task.topic for task in study.tasks if task.kind == answers.kind and task.topic is not None
    ]
    if not (left := len(asked) - len(answers.tasks)):
        return None
    tasks = f"{left:,} of {len(asked):,} {answers.kind} tasks"
    text = f"{tasks} have no usable answer from {answers.judge or 'people'}."
    if absent := sorted({*labels["model"][asked]} - {*labels["model"][answers.topics]}):
        text += f" That leaves out {listed(absent)} altogether."
    return Note("unanswered", text)


def _sole_raters(sets: Sequence[AnswerSet], labels: pl.DataFrame) -> Iterator[Note]:
    """Where each model has one rater, nothing shows how far another would differ."""
    same, unlike = list[str](), list[str]()
    for answers in sets:
        model = labels["model"][answers.topics][answers.ratings.item]
        met = table(model=model, rater=answers.ratings.rater).unique()
        if answers.judge is None and met["model"].is_unique().all():
            (same if met["rater"].n_unique() == 1 else unlike).append(answers.kind)
    if same:
        text = f"One person gave every answer ({listed(same)}), and others may judge differently."
        yield Note("sole-rater", text)
    if unlike:
        text = (
            f"Each model has only one rater ({listed(unlike)}), so a gap may only mean that one "
            "rater is harsher. Have each rater answer for every model."
        )
        yield Note("sole-rater", text)
