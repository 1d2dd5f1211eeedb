"""Which topics each document is about, and which documents show each topic best."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.corpus.identifiers import IdColumn, RowCounter, ids_at, read_ids, repeatable
from tealeaves.corpus.sources import CORPUS_IN_PYTHON, Corpus, CorpusOptions, open_corpus
from tealeaves.errors import InputError
from tealeaves.messages import Note, option, plural
from tealeaves.models.completion import infer_mixtures
from tealeaves.models.documents import Documents, read_documents
from tealeaves.models.predictors import predictor, tokenizer_of
from tealeaves.models.saved import SavedModel, as_saved
from tealeaves.options import Input, Option, takes_options
from tealeaves.result import Result, table
from tealeaves.topics.read import read_topics

# A document of so many known words counts half, lest one stray word make the best document.
_HALF_LENGTH = 10
_SHOWN_WORDS = 10
_LEAST_KNOWN = 1 / 3

ShowDocuments = Annotated[
    int,
    Option(
        0,
        "Show so many of each topic's best documents. This puts corpus text in every output.",
        least=0,
        most=100,
    ),
]


class MixturesOptions(CorpusOptions, total=False):
    id_column: IdColumn
    show_documents: ShowDocuments


class MixturesResult(Result, presenter="mixtures:MixturesPresenter"):
    """What `mixtures` returns. A document with none of the model's words has no topic."""

    documents: pl.DataFrame
    """Each document's `id`, its main `topic` and that topic's `weight`."""
    mixtures: pl.DataFrame
    """A row for each document and topic. A document's weights sum to 1."""
    topics: pl.DataFrame
    """Each topic's `words`, its mean weight as `share`, and the `documents` that it leads."""
    best_documents: pl.DataFrame | None
    """With `show_documents`: each topic's best, with the opening of their `text`."""


@dataclass(frozen=True)
class Named:
    """Documents in a model's vocabulary, with what the user knows them by."""

    documents: Documents
    ids: pl.Series
    openings: Sequence[str]

    def main_topics(self, model: SavedModel, weights: Floats) -> pl.DataFrame:
        known = pl.Series(self.documents.lengths > 0)
        main = table(id=self.ids, topic=weights.argmax(1), weight=weights.max(1).astype(float))
        return _of_fit(model, main.with_columns(pl.when(known).then(pl.col("topic", "weight"))))

    def best(self, model: SavedModel, weights: Floats, count: int) -> pl.DataFrame:
        """Each topic's best among those that it leads. Copies are shown once."""
        lengths, topic, weight = self.documents.lengths, weights.argmax(1), weights.max(1)
        merit = weight * lengths / (lengths + _HALF_LENGTH)
        rows = table(topic=topic, id=self.ids, weight=weight.astype(float), merit=merit)
        rows = rows.with_row_index("place").filter(
            pl.Series(self.documents.hashes).is_first_distinct(), pl.col("merit") > 0
        )
        rows = rows.sort("topic", "merit", descending=[False, True], maintain_order=True)
        rows = rows.with_columns(rank=pl.int_range(1, pl.len() + 1).over("topic"))
        rows = rows.filter(pl.col("rank") <= count)
        text = pl.Series([self.openings[place] for place in rows["place"]], dtype=pl.String)
        return _of_fit(model, rows.select("topic", "rank", "id", "weight", text=text))


@takes_options
def mixtures(
    model: Annotated[Any, Input("A .tea file that `fit` wrote.", python="Also a `SavedModel`.")],
    corpus: Annotated[Any, Input("A file or folder of documents.", python=CORPUS_IN_PYTHON)],
    **options: Unpack[MixturesOptions],
) -> MixturesResult:
    """Give each document's mixture of a saved model's topics.

    The model brings its own tokenizer, stop words and word forms.

    Returns:
        The tables `documents`, `mixtures` and `topics`, and on request `best_documents`.

    Raises:
        InputError: If this is not one saved model, or no document has any of its words.

    Examples:
        >>> import tealeaves
        >>> themes = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"]
        >>> fitted = tealeaves.fit(themes * 9, topics=3, held_out=0, out="models")
        >>> result = tealeaves.mixtures("models/lda-3-run1.tea", ["", "An oak and an elm."])
        >>> id, topic = result.documents.select("id", "topic").row(0)
        >>> id, sorted(result.topics["words"][topic][:5])
        (1, ['ash', 'elm', 'fir', 'oak', 'yew'])
    """
    saved, words = _one_model(model)
    corpus = repeatable(corpus, options["id_column"])
    source = open_corpus(corpus, options).with_language(options)
    ids = read_ids(corpus, source, options, options["id_column"])
    own = predictor(saved, None, saved.header.name)
    splitter = tokenizer_of([own], source, options)
    openings: list[str] = []
    rows = RowCounter(splitter)
    read = read_documents(source, splitter, openings if options["show_documents"] else None, rows)
    known = read.by_form(splitter.forms).within(own.spelled(splitter))
    if not len(known.words):
        remedy = f"Check {option('tokenizer')}, and that this is the right corpus"
        raise InputError(source.name, "no document has a word that the model knows", remedy)
    named = Named(known, ids_at(ids, rows, source.name), openings)
    weights = infer_mixtures(known, saved.topic_words, saved.prior)
    placed, size = np.flatnonzero(known.lengths), saved.header.topics
    count = options["show_documents"]
    return MixturesResult(
        documents=named.main_topics(saved, weights),
        mixtures=table(
            id=named.ids.gather(placed.repeat(size)),
            topic=np.tile(np.arange(size), len(placed)),
            weight=weights[placed].ravel().astype(float),
        ),
        topics=table(
            topic=np.arange(size),
            share=weights[placed].mean(0, dtype=float),
            documents=np.bincount(weights[placed].argmax(1), minlength=size),
            words=words,
        ),
        best_documents=named.best(saved, weights, count) if count else None,
        notes=(*source.notes, *caveats(source, known), *_of_coverage(read, known)),
    )


def of_fits(
    models: Iterable[SavedModel], named: Named, trained: Documents, count: int
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The tables of documents and best documents. Those `trained` on keep their fitted mixture."""
    others = ~np.isin(named.documents.positions, trained.positions)
    unseen = named.documents.only(others)
    main, best = [], []
    for model in models:
        weights = np.empty((len(others), model.header.topics), np.float32)
        weights[~others] = model.document_topics
        weights[others] = infer_mixtures(unseen, model.topic_words, model.prior)
        main.append(named.main_topics(model, weights).with_columns(trained_on=pl.Series(~others)))
        if count:
            best.append(named.best(model, weights, count))
    return pl.concat(main), pl.concat(best) if best else None


def caveats(corpus: Corpus, known: Documents) -> Iterator[Note]:
    if empty := int((known.lengths == 0).sum()):
        text = f"No topic for {plural(empty, 'document')} with no word that the model knows."
        yield Note("no-known-words", text)
    if corpus.index:
        text = "An index keeps no blank rows, so a document's id is its place among the others."
        yield Note("ids-of-index", text)


def _of_coverage(read: Documents, known: Documents) -> Iterator[Note]:
    if (share := len(known.words) / len(read.words)) < _LEAST_KNOWN:
        yield Note(
            "few-known-words",
            f"The model knows only {share:.1%} of this text's words, stop words aside, and "
            "ignores the rest. The text may be in another language or on other subjects.",
        )


def _of_fit(model: SavedModel, rows: pl.DataFrame) -> pl.DataFrame:
    setting, run = pl.lit(model.header.name), pl.lit(model.header.run, pl.Int64)
    return rows.select(setting.alias("setting"), run.alias("run"), pl.all())


def _one_model(given: Any) -> tuple[SavedModel, list[list[str]]]:
    """The model, and its topics' top words."""
    lists = read_topics(given, words=_SHOWN_WORDS)
    first, *others = lists.origins.values()
    if (saved := as_saved(first)) is None:
        cause = "mixtures need a model that `fit` saved"
        raise InputError(lists.topics[0].model, cause, "Give one of its .tea files")
    if others:
        cause = f"there are {len(others) + 1:,} fits here, each with topics of its own"
        raise InputError("model", cause, f"Give one, such as {first}")
    return saved, [list(topic.words) for topic in lists.topics]
