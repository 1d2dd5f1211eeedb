"""Score topics against a reference corpus, and compare their models."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.corpus.forms import Match
from tealeaves.corpus.sources import CORPUS_IN_PYTHON, CorpusOptions, open_corpus
from tealeaves.errors import InputError
from tealeaves.options import Alpha, Input, Option, as_list, check_encoding, takes_options
from tealeaves.result import Result, table
from tealeaves.signature import Signature
from tealeaves.stats.jackknife import standard_error
from tealeaves.topics import stability
from tealeaves.topics.as_given import AsGiven, check_first_rows, with_phrases_split
from tealeaves.topics.by_form import as_fitted, by_form
from tealeaves.topics.chance import against_chance
from tealeaves.topics.diagnosis import diagnose
from tealeaves.topics.error_bars import Models, compare_models, enough_for_error_bars, no_error_bars
from tealeaves.topics.evidence import Reference
from tealeaves.topics.fairness import checked
from tealeaves.topics.measures.base import Diversity
from tealeaves.topics.measures.similarity import MeasureChoice
from tealeaves.topics.measures.table import MeasureOptions, choose_measures, signature
from tealeaves.topics.read import TopicsInput, Vocabulary, read_topics
from tealeaves.topics.reading import choose_reading
from tealeaves.topics.repeated_text import RepeatedText
from tealeaves.topics.scoring import USUAL_TOP, Scored, caveats, score_all
from tealeaves.topics.terms import Terms

MAX_MODELS = 1000
_TOP = "How many of each topic's words to score."
_known = partial(check_encoding, parameter="topics_encoding")
_top = partial(Option, USUAL_TOP, least=2, most=1000)
_SCHEDULER = Option(
    None,
    "The address of a Dask scheduler to work on.",
    python="Also a Dask client, or any `concurrent.futures.Executor`.",
    reported=False,
)
OneTop = Annotated[int, _top(_TOP)]


class ScoringOptions(CorpusOptions, MeasureOptions, total=False):
    """What every function that scores topics passes on to `coherence`."""

    match: Annotated[
        Match | None,
        Option(
            None,
            "Count words of one stem or lemma as one; porter is the older English stemmer. By "
            "default exact, or as saved models were fitted.",
            group="Reading the corpus",
        ),
    ]
    alpha: Alpha
    scheduler: Annotated[Any, _SCHEDULER]


class TopicOptions(ScoringOptions, total=False):
    """For those that take the user's topics."""

    measure: Annotated[
        MeasureChoice | Iterable[MeasureChoice] | None,
        Option(
            None,
            "Any of `tealeaves measures`; by default, the five main ones. The first leads.",
            python="Also functions of two words that give their similarity.",
            several="repeated",
        ),
    ]
    vocabulary: Vocabulary
    topics_encoding: Annotated[
        str | None,
        Option(None, "The encoding of the topics, if it is not that of the corpus.", check=_known),
    ]


class CoherenceOptions(TopicOptions, total=False):
    top: Annotated[int | Iterable[int], _top(f"{_TOP} Several add their mean.", several="repeated")]
    chance: Annotated[
        bool, Option(False, "Also score random words of like frequency, in a second pass.")
    ]
    split_phrases: Annotated[
        bool, Option(False, "Score a phrase as its words, to compare with a model of single words.")
    ]


class CoherenceResult(Result, presenter="coherence:CoherencePresenter"):
    """Coherence scores. In every table, `top` is null in the rows that average over its values.

    Attributes:
        topics: Each topic's score by each measure, with its standard error and absent words.
        models: Each model's mean score, with its interval, range of ranks, diversity and signature.
        pairs: The difference between each two models, with its test and verdict. Where that is
            `not comparable`, `flaw` and `reason` say why.
        diagnosis: Each topic's words, its kind, its weakest word and the topic that it repeats.
        stability: For models with several runs, the share of each topic's words that its match in
            another run has too.
        associations: For each row of `diagnosis`, its words by its words in smoothed NPMI.
        documents: How many the corpus has.
        tokens: How many the corpus has, without stop words.
    """

    topics: pl.DataFrame
    models: pl.DataFrame
    pairs: pl.DataFrame
    diagnosis: pl.DataFrame
    stability: pl.DataFrame
    associations: Sequence[Floats] = ()
    documents: int
    tokens: int


@takes_options
def coherence(
    topics: TopicsInput,
    corpus: Annotated[
        Any, Input("A file or folder of reference documents.", python=CORPUS_IN_PYTHON)
    ] = None,
    **options: Unpack[CoherenceOptions],
) -> CoherenceResult:
    """Score topics, with error bars, and compare all pairs of models.

    Returns:
        The tables `topics`, `models`, `pairs`, `diagnosis` and `stability`.

    Raises:
        InputError: If the topics or the corpus cannot be read or could mean two things, or a
            measure needs a corpus and there is none.

    Examples:
        >>> import tealeaves
        >>> corpus = ["The cat and the dog.", "The sun and the moon."]
        >>> result = tealeaves.coherence([["cat", "dog"], ["cat", "moon"]], corpus, measure="npmi")
        >>> result.topics["score"].round(2).to_list()
        [1.0, -0.95]
    """
    alpha, chance, tops = options["alpha"], options["chance"], sorted(set(as_list(options["top"])))
    measures = choose_measures(options["measure"], options)
    encoding = options["topics_encoding"] or options["encoding"]
    # Words of one form count once, so the next ones are needed to fill the top.
    wanted = tops[-1] if options["match"] in (None, "exact") else 3 * tops[-1]
    lists = read_topics(topics, words=wanted, encoding=encoding, vocabulary=options["vocabulary"])
    if (count := len({topic.model for topic in lists.topics})) > MAX_MODELS:
        cause = f"{count:,} models is over the limit of {MAX_MODELS:,}, as each two are compared"
        raise InputError("topics", cause, "Give the runs of one model one name, or fewer at once")
    options |= as_fitted(lists, options)
    source = None
    if corpus is not None:
        source = open_corpus(corpus, options).with_language(options)
        source = source.for_several_passes() if chance else source
    reading = choose_reading(lists, source, options["vocabulary"], options)
    if options["split_phrases"]:
        lists = with_phrases_split(lists, reading.tokenizer)
    reading, stemmed = by_form(reading, lists, options)
    source, splitter = reading.corpus, reading.tokenizer
    terms = Terms.of(lists.topics, splitter, tops[-1], reading.tokenised, stemmed)
    if terms.sizes.max(initial=0) < 2:
        where = ", ".join(dict.fromkeys(topic.model for topic in lists.topics)) or "topics"
        raise InputError(where, "no topic has two words", "Give each topic's top words")
    sample, source = source.sample() if source else ([], None)
    reference = Reference(source, splitter, options["scheduler"]) if source else None
    scored, evidence = score_all(terms, measures, tops, reference, chance=chance)
    if evidence:
        check_first_rows(lists.topics, terms, evidence)

    labels = table(
        model=[topic.model for topic in lists.topics],
        run=pl.Series([topic.run for topic in lists.topics], dtype=pl.String),
        topic=[topic.label for topic in lists.topics],
    )
    models = Models.of(lists.topics, terms)
    measurable = evidence is not None and enough_for_error_bars(evidence.documents)
    longest = [max(len(terms.words[at]) for run in runs for at in run) for runs in models.runs]
    repeated = RepeatedText.of(terms, evidence, sample, splitter)
    names = labels["topic"].to_list()
    diagnosis, associations = diagnose(terms, evidence, names, copied=repeated.is_copied)
    given = AsGiven.of(lists, terms, models, splitter, evidence, associations)
    parts, signatures = [], list[Signature]()
    for entry in scored:
        in_corpus = evidence if entry.uses_corpus else None
        # A signature tells what was scored, and a model may have fewer words than were asked for.
        sign = partial(signature, entry.measure, split_phrases=options["split_phrases"])
        signed = {
            size: sign([min(n, size) for n in entry.tops], splitter, in_corpus)
            for size in dict.fromkeys(longest)
        }
        signatures += signed.values()
        written = [str(signed[size]) for size in longest]
        by_topic, by_model, by_pair = _tables(
            entry, terms, labels, models, measurable, written, alpha
        )
        judged = checked(
            by_model, by_pair, entry, terms, models, given, diagnosis["kind"], repeated
        )
        parts.append((by_topic, *judged))
    topic_rows, model_rows, pair_rows = map(pl.concat, zip(*parts, strict=True))
    topic_rows = topic_rows.sort("position", maintain_order=True).drop("position")
    stable = stability.of_topics(labels, terms, models)
    model_rows = model_rows.join(
        stability.of_models(stable), "model", "left", maintain_order="left"
    )
    notes = [*lists.notes, *(source.notes if source else ()), *reading.notes]
    notes += [*caveats(lists.topics, terms, scored, topic_rows), *given.notes(terms)]
    notes += repeated.notes(models)
    if evidence and not measurable:
        notes.append(no_error_bars(int(evidence.documents.sum())))
    return CoherenceResult(
        topics=topic_rows,
        models=model_rows,
        pairs=pair_rows,
        diagnosis=labels.hstack(diagnosis),
        stability=stable,
        associations=associations,
        documents=int(evidence.documents.sum()) if evidence else 0,
        tokens=evidence.tokens if evidence else 0,
        signatures=tuple({str(one): one for one in signatures}.values()),
        notes=tuple(notes),
    )


def _tables(
    entry: Scored,
    terms: Terms,
    labels: pl.DataFrame,
    models: Models,
    measurable: bool,
    signed: list[str],
    alpha: float,
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    scores, values, draws = entry.scores, entry.scores.values, entry.chance
    unknown = np.full(len(labels), np.nan)
    columns = {
        "score": values[0],
        "se": standard_error(values) if measurable and entry.uses_corpus else unknown,
        **({} if draws is None else against_chance(values[0], draws)),
    }
    missing = list(map(list, map(compress, terms.words, (~scores.known).tolist())))
    topic_rows = table(
        **{name: np.where(entry.has_score, column, np.nan) for name, column in columns.items()},
        missing_words=pl.Series(missing, dtype=pl.List(pl.String)),
        unseen_pairs=unknown if scores.unseen is None else scores.unseen,
        position=np.arange(len(labels)),
    )
    # A model with no scored topic has nothing but the values that absent words get by rule.
    scored_share = models.means(entry.has_score.astype(float))
    unscored = models.names.filter(scored_share == 0)
    model_rows, pair_rows = compare_models(
        values, models, measurable=measurable, alpha=alpha, unscored=unscored
    )
    if isinstance(entry.measure.scorer, Diversity):  # It is a share.
        model_rows = model_rows.with_columns(pl.col("ci_low", "ci_high").clip(0, 1))
    absent = np.array(list(map(len, missing))) / np.clip(terms.sizes, 1, entry.tops[-1])
    if draws is not None:
        beside = against_chance(models.means(values[0]), models.means(draws).T)
        model_rows = model_rows.hstack(table(**beside))
    shares = table(scored_share=scored_share, missing_share=models.means(absent))
    model_rows = model_rows.hstack(shares).with_columns(signature=pl.Series(signed))
    model_rows = model_rows.with_columns(pl.when(pl.col("scored_share") > 0).then("score"))
    which = (
        pl.lit(entry.measure.name).alias("measure"),
        pl.lit(entry.tops[0] if len(entry.tops) == 1 else None, pl.Int64).alias("top"),
    )
    return (
        labels.with_columns(which).hstack(topic_rows),
        model_rows.select("model", *which, pl.exclude("model")),
        pair_rows.with_columns(which).select("measure", "top", *pair_rows.columns),
    )
