"""How well topic models predict documents that they have not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, ClassVar, Literal, Unpack

import numpy as np
import polars as pl

from tealeaves.corpus.sources import CORPUS_IN_PYTHON, Corpus, CorpusOptions, open_corpus
from tealeaves.corpus.stop_words import StopWords, read_stop_words
from tealeaves.corpus.tokenizers import Segmenter, Tokenizer, choice_for
from tealeaves.errors import InputError, OptionError
from tealeaves.messages import listed, option, plural
from tealeaves.models.completion import SMOOTHING, Completion
from tealeaves.models.documents import Documents, read_documents
from tealeaves.models.held_out import FEWEST_DOCUMENTS, Fit, compare_fits
from tealeaves.models.predictors import Predictor, over, predictor
from tealeaves.options import Alpha, Input, Option, takes_options
from tealeaves.result import Result, table
from tealeaves.signature import Signature, fingerprint
from tealeaves.topics.read import Vocabulary, read_origins


def ctm_note() -> str:
    return (
        "Every model infers a document's mixture under the same flat prior, which ignores the "
        f"correlations that a CTM has learned. {option('prior', 'own')} gives each model its own."
    )


Prior = Annotated[
    Literal["flat", "own"],
    Option("flat", "For perplexity: add 1/K to each topic's count, or use each model's own prior."),
]


class PerplexityOptions(CorpusOptions, total=False):
    prior: Prior
    alpha: Alpha
    vocabulary: Vocabulary


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PerplexityResult(Result):
    view: ClassVar[str] = "perplexity"
    presenter: ClassVar[str] = "tealeaves.presenters.perplexity:PerplexityPresenter"
    models: pl.DataFrame
    pairs: pl.DataFrame
    runs: pl.DataFrame
    documents: int
    tokens: int
    """Those scored: half of the known ones."""
    words: int
    """The size of the vocabulary that all the models share."""
    alpha: float


@takes_options
def perplexity(
    models: Annotated[
        Any,
        Input(
            "Files or folders that `fit` wrote. NAME=PATH names one.",
            python="Also gensim, scikit-learn or tomotopy models, or matrices of topics by words; "
            "or a mapping from a name to one of those, or to a list of its runs.",
            several="repeated",
        ),
    ],
    corpus: Annotated[
        Any,
        Input(
            "Held-out documents. Any that a saved model was trained on are left out.",
            python=CORPUS_IN_PYTHON,
        ),
    ],
    **options: Unpack[PerplexityOptions],
) -> PerplexityResult:
    """Estimate perplexity by document completion, and compare all pairs of models.

    Saved models bring their own tokenizer and stop words.
    """
    prior, alpha, vocabulary = options["prior"], options["alpha"], options["vocabulary"]
    origins, read_notes = read_origins(models, vocabulary=vocabulary)
    notes: list[str] = [*read_notes]
    fits = {fit: predictor(origin, vocabulary, fit[0]) for fit, origin in origins.items()}
    source = open_corpus(corpus, options)
    splitter = _tokenizer(list(fits.values()), source, options["tokenizer"], options["stop_words"])
    spelled = {fit: model.spelled(splitter) for fit, model in fits.items()}
    known = [words.drop_nulls().unique() for words in spelled.values()]
    shared = reduce(lambda so_far, own: so_far.filter(so_far.is_in(own.implode())), known).sort()
    if len(shared) < 2:
        cause = f"there {'is one word' if len(shared) else 'are no words'} that every model knows"
        raise InputError(
            listed(dict(list(fits))), cause, f"Check the vocabularies and {option('tokenizer')}"
        )

    everything = read_documents(source, splitter)
    _check_recognisable(everything, list(fits.values()), splitter)
    unseen = _unseen(everything, list(fits.values()), source.name, notes)
    completion = Completion(unseen.within(shared))
    if not completion.tokens.size:
        cause = "no document has two words that every model knows"
        raise InputError(
            source.name, cause, f"Check {option('tokenizer')}, and that this is the right corpus"
        )
    losses = {
        fit: completion.losses(
            over(model.topic_words, spelled[fit], shared), model.prior if prior == "own" else None
        )
        for fit, model in fits.items()
    }
    runs, by_model, pairs = compare_fits(losses, completion.tokens, completion.hashes, alpha)

    frequency = np.bincount(unseen.words, minlength=len(unseen.vocabulary))
    counts = table(word=unseen.vocabulary, tokens=frequency).filter(pl.col("tokens") > 0)
    runs = runs.with_columns(
        words=pl.Series(list(map(len, known))),
        unknown_tokens=pl.Series([_outside(counts, own)["tokens"].sum() for own in known]),
    )
    coverage = runs.group_by("model").agg(pl.min("words"), pl.max("unknown_tokens"))
    by_model = by_model.rename({"score": "perplexity"}).join(
        coverage, "model", maintain_order="left"
    )
    notes += [*source.notes, *_caveats(fits, known, counts, shared, completion, prior)]
    signed = signature(completion, shared, splitter, prior)
    return PerplexityResult(
        models=by_model.with_columns(
            unknown_share=pl.col("unknown_tokens") / len(unseen.words),
            signature=pl.lit(str(signed)),
        ),
        pairs=pairs,
        runs=runs,
        documents=len(completion.tokens),
        tokens=int(completion.tokens.sum()),
        words=len(shared),
        alpha=alpha,
        signatures=(signed,),
        notes=tuple(notes),
    )


def signature(
    completion: Completion, words: pl.Series, tokenizer: Tokenizer, prior: str
) -> Signature:
    checksum = int(completion.hashes.sum()) >> 32
    fields = {
        "completion": True,
        "prior": prior,
        "smoothing": SMOOTHING,
        "tokenizer": tokenizer.name,
        "words": fingerprint(words.sort()),
        "corpus": f"{len(completion.tokens)}d,{completion.tokens.sum()}t,{checksum:08x}",
        "v": 1,
    }
    return Signature("perplexity", fields)


def _tokenizer(
    models: Sequence[Predictor], corpus: Corpus, choice: str | Segmenter | None, more: StopWords
) -> Tokenizer:
    headers = [model.header for model in models if model.header]
    stop_words = set.intersection(*(set(h.stop_words) for h in headers)) if headers else set()
    fitted_with = sorted({header.tokenizer for header in headers})
    if choice is None and fitted_with:
        if len(fitted_with) > 1 or fitted_with[0].startswith("custom"):
            cause = f"the models were fitted with {listed(fitted_with)}"
            raise OptionError("tokenizer", cause, "Say which to read the documents with")
        choice = choice_for(fitted_with[0])
        if choice is None and not (corpus.tokenised or corpus.index):
            cause = "the models were fitted on token lists, and these documents are text"
            raise InputError(
                corpus.name, cause, "Give token lists, or the tokenizer that made them"
            )
    return corpus.tokenizer(choice, stop_words.union(read_stop_words(more)))


def _check_recognisable(
    documents: Documents, models: Sequence[Predictor], tokenizer: Tokenizer
) -> None:
    """Training documents are known by their tokens, so another tokenizer must find them all."""
    for model in models:
        if not model.header or model.trained_on is None or model.header.tokenizer == tokenizer.name:
            continue
        if not np.isin(model.trained_on, documents.hashes).all():
            own = model.header.tokenizer.replace("given", "token lists")
            cause = (
                f"{model.header.name} was fitted with {own}, and with {tokenizer.name} its "
                "training documents cannot be told from held-out ones"
            )
            raise OptionError("tokenizer", cause, "Split the documents as they were for the fit")


def _unseen(
    documents: Documents, models: Sequence[Predictor], name: str, notes: list[str]
) -> Documents:
    trained_on = [model.trained_on for model in models if model.trained_on is not None]
    if not trained_on:
        return documents
    seen = np.isin(documents.hashes, np.concatenate(trained_on))
    if seen.all():
        cause = "every document here was used in training"
        raise InputError(
            name, cause, f"Give held-out documents, or fit with {option('held_out')} above 0"
        )
    if seen.any():
        notes.append(f"Left out, as used in training: {plural(seen.sum(), 'document')}.")
    return documents.only(~seen)


def _outside(counts: pl.DataFrame, vocabulary: pl.Series) -> pl.DataFrame:
    return counts.filter(~pl.col("word").is_in(vocabulary.implode()))


def _caveats(
    fits: dict[Fit, Predictor],
    known: list[pl.Series],
    counts: pl.DataFrame,
    shared: pl.Series,
    completion: Completion,
    prior: str,
) -> Iterator[str]:
    if (most := max(map(len, known))) > len(shared):
        yield (
            f"The models' vocabularies differ, so all are scored on the {len(shared):,} words that "
            f"they share (the largest has {most:,}). The figures hold for this comparison only."
        )
    if (unknown := _outside(counts, shared)).height:
        total = int(unknown["tokens"].sum())
        commonest = unknown.sort("tokens", "word", descending=[True, False])["word"][:5].to_list()
        yield (
            f"Skipped as unknown: {plural(total, 'token')} "
            f"({total / int(counts['tokens'].sum()):.1%}) of {plural(unknown.height, 'word')}, "
            f"most often {listed(commonest)}."
        )
    if len(np.unique(completion.hashes)) < FEWEST_DOCUMENTS:
        yield f"No error bars: they need {FEWEST_DOCUMENTS} different documents."
    if prior == "flat" and any(len(model.prior) > 1 for model in fits.values()):
        yield ctm_note()
    if prior == "own" and (flat := {fit[0]: 0 for fit, m in fits.items() if not len(m.prior)}):
        yield f"With no prior of their own, these kept the flat one: {listed(flat)}."
