"""How well coherence measures agree with people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl
from scipy import special

from tealeaves.arrays import Floats, Ints
from tealeaves.corpus.sources import CORPUS_IN_PYTHON, CorpusOptions, open_corpus
from tealeaves.errors import OptionError
from tealeaves.io.paths import by_short_name
from tealeaves.messages import Note, listed
from tealeaves.options import Input, Option, only, takes_options
from tealeaves.result import Result, table
from tealeaves.signature import Signature
from tealeaves.stats import multiple
from tealeaves.stats.correlation import FEWEST, FEWEST_TO_TEST, METHODS, Correlations
from tealeaves.stats.raters import ceiling, group_means, split_half
from tealeaves.studies.answers import MinPassed, led_by, topic_table
from tealeaves.studies.human_scores import HumanScores, read_human_scores
from tealeaves.studies.tasks import IN_RATING
from tealeaves.topics.coherence import OneTop, TopicOptions, coherence
from tealeaves.topics.read import TopicsInput, read_topics

LEVELS = ("topic", "model")
# Each measure on each corpus, and those by topics.
_Measured = tuple[pl.DataFrame, Floats]
# What coherence says of error bars and of models' means does not hold for correlations.
_OF_COHERENCE_ALONE = ("no-error-bars", "unscored-topics")


class AgreementResult(Result, presenter="agreement:AgreementPresenter"):
    """What `agreement` returns.

    `human` names a set of scores, and `level` says whether the points are topics or models.
    """

    measures: pl.DataFrame
    """Each measure's correlations with each set of scores."""
    humans: pl.DataFrame
    """How well two halves of the raters agree."""
    pairs: pl.DataFrame
    """Paired tests between measures on one corpus, and between corpora for one measure."""
    tasks: pl.DataFrame
    """Sets of scores against each other."""
    topics: pl.DataFrame
    """The points: each rated topic's human score beside each measure's."""


class AgreementOptions(TopicOptions, total=False):
    top: OneTop
    score_column: Annotated[
        str | Iterable[str] | None,
        Option(None, "The column of human scores, if not `score`.", several="repeated"),
    ]
    min_passed: MinPassed


@takes_options
def agreement(
    topics: TopicsInput,
    corpus: Annotated[
        Any,
        Input(
            "A file or folder of reference documents. Several are compared.",
            python=f"{CORPUS_IN_PYTHON} Several go in a mapping from their names.",
            several="named",
        ),
    ] = None,
    human: Annotated[
        Any,
        Input(
            "A study, or a table of model, topic, score and optionally rater. Several are also "
            "correlated with each other.",
            several="repeated",
        ),
    ] = None,
    **options: Unpack[AgreementOptions],
) -> AgreementResult:
    """Correlate measures with people's scores, beside how well people agree among themselves.

    Returns:
        The tables `measures`, `humans`, `pairs`, `tasks` and `topics`.

    Raises:
        InputError: If the topics, a corpus or the scores cannot be read, or the scores cannot be
            matched to the topics.

    Examples:
        >>> import polars as pl
        >>> import tealeaves
        >>> topics = [["cat", "dog"], ["cat", "cow"], ["cat", "hen"], ["cat", "red"]]
        >>> corpus = ["cat dog cow hen", "cat dog cow", "cat dog", "red hen"]
        >>> human = pl.DataFrame({"topic": [0, 1, 2, 3], "score": [3.0, 2.5, 2.0, 1.0]})
        >>> result = tealeaves.agreement(topics, corpus, human, measure="npmi")
        >>> round(result.measures.filter(level="topic")["spearman"].item(), 2)
        1.0
    """
    top, alpha = options["top"], options["alpha"]
    encoding = options["topics_encoding"] or options["encoding"]
    words, vocabulary = max(top, IN_RATING), options["vocabulary"]
    lists = read_topics(topics, words=words, encoding=encoding, vocabulary=vocabulary)
    notes = list(lists.notes)
    sets = read_human_scores(human, lists.topics, options, notes)
    frame = topic_table(lists.topics)
    scoring = only(TopicOptions, options) | {"top": top, "vocabulary": None}
    measured, signatures = _measured(frame, corpus, scoring, notes)
    model = frame["model"].rank("dense").to_numpy().astype(int) - 1

    cases = list(product(sets, LEVELS))
    humans = pl.concat(_humans(one, model, level, alpha) for one, level in cases)
    parts = [_against(one, measured, model, level, alpha) for one, level in cases]
    measures, pairs = map(pl.concat, zip(*parts, strict=True))
    levels = humans.select("human", "level", "split_half", "raters_agree")
    measures = measures.join(levels, ["human", "level"], maintain_order="left").with_columns(
        human_level=pl.when("raters_agree").then(pl.col("spearman") >= pl.col("split_half"))
    )
    frame = frame.with_columns(pl.col("words").list.head(top))
    return AgreementResult(
        measures=measures.drop("split_half", "raters_agree"),
        humans=humans.filter(labelled_by="people").drop("labelled_by"),
        pairs=pairs,
        tasks=_between(sets, model, alpha),
        topics=pl.concat(_points(frame, one, measured) for one in sets),
        signatures=tuple(dict.fromkeys(signatures)),
        notes=tuple(dict.fromkeys([*notes, *_caveats(measures, humans)])),
    )


def _measured(
    topics: pl.DataFrame, corpus: Any, options: Mapping[str, Any], notes: list[Note]
) -> tuple[_Measured, list[Signature]]:
    candidates, scores, signatures = [], [], list[Signature]()
    named = by_short_name(corpus if isinstance(corpus, Mapping) else [corpus], "corpus")
    for name, source in named.items():
        if source is not None:
            source = open_corpus(source, only(CorpusOptions, options), shared=len(named) > 1)
        result = coherence(topics, source, **options)
        for signed in result.signatures:
            candidates.append((None if source is None else name, signed.name, str(signed)))
            scores.append(result.topics.filter(measure=signed.name)["score"].to_numpy())
        signatures += result.signatures
        notes += (note for note in result.notes if note.code not in _OF_COHERENCE_ALONE)
    if not candidates:
        raise OptionError("corpus", "none was given", "Name a reference corpus")
    columns = dict.fromkeys(("corpus", "measure", "signature"), pl.String)
    return (pl.DataFrame(candidates, columns, orient="row"), np.array(scores, float)), signatures


def _at(level: str, values: Floats, shared_with: Floats, model: Ints) -> Floats:
    """A model's score is its mean over the topics that the other side has too."""
    if level == "topic":
        return values
    return group_means(np.where(np.isnan(shared_with), np.nan, values), model)


def _humans(human: HumanScores, model: Ints, level: str, alpha: float) -> pl.DataFrame:
    ratings = human.ratings
    spearman = pearson = np.nan
    if human.by_rater:
        halves = _at(level, ratings.halves, ratings.halves[::-1], model)
        spearman, pearson = (split_half(halves, method) for method in METHODS)
    points = int(np.isfinite(_at(level, ratings.mean, ratings.mean, model)).sum())
    # What unrelated halves pass by luck, one-sided: Spearman's variance is then 1 / (n - 1).
    by_luck = special.ndtri(1 - alpha) / np.sqrt(max(points - 1, 1))
    return table(
        human=[human.name],
        labelled_by=[human.labelled_by],
        level=[level],
        points=[points],
        raters=pl.Series([len(set(ratings.rater)) if human.by_rater else None], dtype=pl.Int64),
        split_half=np.array([spearman]),
        split_half_pearson=np.array([pearson]),
        ceiling=np.array([ceiling(spearman)]),
    ).with_columns(raters_agree=pl.col("split_half") > by_luck)


def _figures(each: Sequence[Correlations], alpha: float) -> pl.DataFrame:
    columns: dict[str, Any] = {"points": each[0].points.astype(np.int64)}
    for one in each:
        low, high = one.interval(alpha)
        columns |= {one.method: one.value, f"{one.method}_low": low, f"{one.method}_high": high}
    return table(**columns)


def _against(
    human: HumanScores, measured: _Measured, model: Ints, level: str, alpha: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    (candidates, scores), people = measured, human.ratings.mean
    rows, other = _at(level, scores, people, model), _at(level, people, people, model)
    each = [Correlations.of(rows, other, method) for method in METHODS]
    measures = candidates.hstack(_figures(each, alpha)).select(pl.exclude("signature"), "signature")

    a, b = (candidates[side] for side in np.triu_indices(len(candidates), 1))
    kept = (a["measure"] == b["measure"]) | a["corpus"].eq_missing(b["corpus"])
    sides = table(a=a["measure"], a_corpus=a["corpus"], b=b["measure"], b_corpus=b["corpus"])
    pairs = []
    for one in each:
        difference, se, test = one.differences(alpha)
        tests = table(difference=difference, se=se, ci_low=test.low, ci_high=test.high, p=test.p)
        adjusted = table(p_adjusted=multiple.adjust(np.where(kept, test.p, np.nan)))
        tested = sides.hstack(tests).hstack(adjusted).filter(kept)
        pairs.append(led_by({"correlation": one.method}, tested))
    which = {"human": human.name, "labelled_by": human.labelled_by, "level": level}
    return led_by(which, measures), led_by(which, pl.concat(pairs))


def _between(sets: Sequence[HumanScores], model: Ints, alpha: float) -> pl.DataFrame:
    def row(a: HumanScores, b: HumanScores, level: str) -> pl.DataFrame:
        one, other = a.ratings.mean, b.ratings.mean
        one, other = _at(level, one, other, model), _at(level, other, one, model)
        each = [Correlations.of(one[None], other, method) for method in METHODS]
        return led_by({"a": a.name, "b": b.name, "level": level}, _figures(each, alpha))

    rows = [row(a, b, level) for a, b in combinations(sets, 2) for level in LEVELS]
    return pl.concat(rows) if rows else row(sets[0], sets[0], "model").clear()


def _points(topics: pl.DataFrame, human: HumanScores, measured: _Measured) -> pl.DataFrame:
    (candidates, scores), rated = measured, np.flatnonzero(human.ratings.count)
    points = candidates.join(topics[rated], how="cross", maintain_order="left_right")
    people = np.tile(human.ratings.mean[rated], len(scores))
    values = table(score=scores[:, rated].ravel(), human_score=people)
    return led_by({"human": human.name}, points.drop("signature").hstack(values))


def _caveats(measures: pl.DataFrame, humans: pl.DataFrame) -> Iterator[Note]:
    for row in humans.iter_rows(named=True):
        level, size = row["level"], row["points"]
        if size < FEWEST:
            text = f"Too few {level}s to correlate their scores: that needs {FEWEST}, not {size}."
            yield Note("too-few-points", text)
            continue
        if size < FEWEST_TO_TEST:
            text = (
                f"Too few {level}s to tell which measure is better: that needs {FEWEST_TO_TEST}, "
                f"not {size}."
            )
            yield Note("too-few-to-test", text)
        if row["labelled_by"] == "people" and row["split_half"] is None:
            few = "has too few raters a topic, or they never differ"
            reason = "has no rater column" if row["raters"] is None else few
            text = f"How well the raters agree is not known for {row['human']}, which {reason}."
            yield Note("no-human-level", text)
    rated = humans.filter(level="topic").select("human", "level", rated="points")
    both = measures.join(rated, ["human", "level"], maintain_order="left")
    short = both.with_columns(lost=pl.col("rated") - pl.col("points")).filter(pl.col("lost") > 0)
    if names := dict.fromkeys(short["measure"]):
        lost, total = short.sort("lost")["lost", "rated"].row(-1)
        text = (
            f"Topics with no score by {listed(names)} are left out of those measures' "
            f"correlations: up to {lost:,} of the {total:,} rated."
        )
        yield Note("unscored-topics", text)
    flat = measures.filter(pl.col("points") >= FEWEST, pl.col("spearman").is_null())
    if names := dict.fromkeys(flat["measure"]):
        text = (
            f"No correlation for {listed(names)}: either those scores or the raters' are all equal."
        )
        yield Note("equal-scores", text)
