"""How well topic models predict documents that they have not seen."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import reduce
from typing import Annotated, Any, Literal, Unpack

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.corpus.batch import TOKEN_END, Piece
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.sources import CORPUS_IN_PYTHON, Corpus, CorpusOptions, open_corpus
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import InputError, OptionError
from tealeaves.messages import Note, listed, option, plural
from tealeaves.models.completion import FEWEST_DOCUMENTS, SMOOTHING, Completion, Scored
from tealeaves.models.documents import Documents, read_in_parts
from tealeaves.models.predictors import Predictor, predictor, restricted, tokenizer_of
from tealeaves.options import Alpha, Input, Option, takes_options
from tealeaves.result import Result, table
from tealeaves.signature import Signature, fingerprint
from tealeaves.topics.error_bars import Models, compare_models
from tealeaves.topics.lists import Fit
from tealeaves.topics.read import Vocabulary, read_topics

# So many tokens are in memory at a time.
_PART_TOKENS = 1 << 19

Prior = Annotated[
    Literal["flat", "own"],
    Option("flat", "For perplexity: add 1/K to each topic's count, or use each model's own prior."),
]


class PerplexityOptions(CorpusOptions, total=False):
    prior: Prior
    alpha: Alpha
    vocabulary: Vocabulary


class PerplexityResult(Result, presenter="perplexity:PerplexityPresenter"):
    """What `perplexity` returns. A model's figure is the mean of its runs'."""

    models: pl.DataFrame
    pairs: pl.DataFrame
    runs: pl.DataFrame
    documents: int
    tokens: int
    """Those scored: half of the known ones."""
    words: int
    """The size of the vocabulary that all the models share."""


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

    Saved models bring their own tokenizer, stop words and word forms.

    Returns:
        The tables `models`, `pairs` and `runs`. Lower is better.

    Raises:
        InputError: If a model has only top words, the models share under two words, or no
            document is left that is held out and has two of those words.

    Examples:
        A model that gives each of four words the same chance has a perplexity of 4.

        >>> import numpy as np
        >>> import tealeaves
        >>> even = np.full((2, 4), 0.25), ["cat", "dog", "red", "blue"]
        >>> result = tealeaves.perplexity({"even": even}, ["cat dog red", "blue red cat dog"])
        >>> round(result.models["perplexity"].item(), 3)
        4.0
    """
    prior, alpha, vocabulary = options["prior"], options["alpha"], options["vocabulary"]
    lists = read_topics(models, words=2, vocabulary=vocabulary)
    origins, notes = lists.origins, lists.notes
    fits = {fit: predictor(origin, vocabulary, fit[0]) for fit, origin in origins.items()}
    source = open_corpus(corpus, options).with_language(options)
    splitter = tokenizer_of(fits.values(), source, options)
    spelled = {fit: model.spelled(splitter) for fit, model in fits.items()}
    known = [words.drop_nulls().unique() for words in spelled.values()]
    shared = reduce(lambda so_far, own: so_far.filter(so_far.is_in(own.implode())), known).sort()
    if len(shared) < 2:
        cause = f"there {'is one word' if len(shared) else 'are no words'} that every model knows"
        remedy = f"Check the vocabularies and {option('tokenizer')}"
        raise InputError(listed(dict(list(fits))), cause, remedy)

    for fit, model in fits.items():
        fits[fit] = replace(model, topic_words=restricted(model.topic_words, spelled[fit], shared))

    scored, losses, counts, hashes = _score(fits, source, splitter, shared, prior)
    _check_split(hashes, fits.values(), splitter)
    if (seen := np.isin(hashes, _trained_on(fits.values()))).all():
        remedy = f"Give held-out documents, or fit with {option('held_out')} above 0"
        raise InputError(source.name, "every document here was used in training", remedy)
    if seen.any():
        text = f"Left out, as used in training: {plural(int(seen.sum()), 'document')}."
        if others := dict.fromkeys(fit[0] for fit, model in fits.items() if not model.header):
            text += (
                f" That covers only models from `fit`. If {listed(others)} saw the rest in "
                "training, the comparison is unfair: give documents that no model has seen."
            )
        notes.append(Note("training-documents", text))
    if not scored.tokens.size:
        remedy = f"Check {option('tokenizer')}, and that this is the right corpus"
        raise InputError(source.name, "no document has two words that every model knows", remedy)
    values, by_model, pairs = compare_fits(losses, scored, alpha)

    runs = table(
        model=[model for model, _ in fits],
        run=pl.Series([run for _, run in fits], dtype=pl.String),
        perplexity=values,
        words=list(map(len, known)),
        unknown_tokens=[int(counts.outside(own).sum()) for own in known],
    )
    coverage = runs.group_by("model").agg(pl.min("words"), pl.max("unknown_tokens"))
    by_model = by_model.join(coverage, "model", maintain_order="left")
    notes += [*source.notes, *_of_words(known, counts, shared), *_caveats(fits, scored, prior)]
    signed = signature(scored, shared, splitter, prior)
    return PerplexityResult(
        models=by_model.rename({"score": "perplexity"}).with_columns(
            unknown_share=pl.col("unknown_tokens") / counts.total,
            signature=pl.lit(str(signed)),
        ),
        pairs=pairs,
        runs=runs,
        documents=len(scored.tokens),
        tokens=int(scored.tokens.sum()),
        words=len(shared),
        signatures=(signed,),
        notes=tuple(notes),
    )


def _score(
    fits: Mapping[Fit, Predictor],
    corpus: Corpus,
    tokenizer: Tokenizer,
    words: pl.Series,
    prior: str,
) -> tuple[Scored, dict[Fit, Floats], "_WordTotals", Ints]:
    """Read the corpus once, and keep only a few numbers for each document and word.

    Returns the documents scored, each fit's loss on them, how often each word occurs outside the
    training documents, and the hashes of all documents.
    """
    trained_on = _trained_on(fits.values())
    scored: list[tuple[Ints, ...]] = []
    losses: dict[Fit, list[Floats]] = {fit: [] for fit in fits}
    hashes, counts = [], _WordTotals()
    with closing(read_in_parts(_in_batches(corpus), tokenizer, None, _PART_TOKENS)) as parts:
        for documents in parts:
            hashes.append(documents.hashes)
            unseen = documents.only(~np.isin(documents.hashes, trained_on)).by_form(tokenizer.forms)
            counts.add(unseen)
            part = Completion(unseen.within(words))
            scored.append((part.tokens, part.hashes, part.families))
            for fit, model in fits.items():
                own = model.prior if prior == "own" else None
                losses[fit].append(part.losses(model.topic_words, own))
    return (
        Scored(*map(np.concatenate, zip(*scored, strict=True))),
        {fit: np.concatenate(own) for fit, own in losses.items()},
        counts,
        np.concatenate(hashes),
    )


def _in_batches(corpus: Corpus) -> Corpus:
    """Each thread holds two pieces' tokens, and a piece of a plain file is many batches."""

    def pieces(workers: int) -> Iterator[Piece]:
        batches = (batch for piece in corpus.pieces(workers) for batch in piece.read())
        return (Piece([batch].__iter__, batch.stored_bytes) for batch in batches)

    return replace(corpus, pieces=pieces)


class _WordTotals:
    """How often each word occurs. A lexicon holds the words in far less room than a table."""

    def __init__(self) -> None:
        self._lexicon, self._tokens = Lexicon(), np.zeros(0, np.int64)

    def add(self, documents: Documents) -> None:
        frequency = np.bincount(documents.words, minlength=len(documents.vocabulary))
        numbers = self._lexicon.add(_as_tokens(documents.vocabulary.filter(frequency > 0)))
        self._tokens = np.pad(self._tokens, (0, len(self._lexicon) - len(self._tokens)))
        np.add.at(self._tokens, numbers, frequency[frequency > 0])

    @property
    def total(self) -> int:
        return int(self._tokens.sum())

    def outside(self, vocabulary: pl.Series) -> Ints:
        """Each word's count, or 0 for a word of this vocabulary."""
        tokens = self._tokens.copy()
        tokens[self._lexicon.find(_as_tokens(vocabulary))[1]] = 0
        return tokens

    def commonest(self, tokens: Ints, count: int) -> list[str]:
        """By counts such as `outside` gives, and then by spelling."""
        written = self._lexicon.written()
        ends = np.append(-1, np.flatnonzero(np.frombuffer(written, np.uint8) == 0))
        leading = np.flatnonzero(tokens >= max(np.sort(tokens)[-count:][0], 1))
        ranked = ((-tokens[at], written[ends[at] + 1 : ends[at + 1]]) for at in leading)
        return [word.decode() for _, word in heapq.nsmallest(count, ranked)]


def _as_tokens(words: pl.Series) -> Tokens:
    return Tokens.of_words(words.str.join(TOKEN_END).item().encode())


def compare_fits(
    losses: Mapping[Fit, Floats], scored: Scored, alpha: float
) -> tuple[Floats, pl.DataFrame, pl.DataFrame]:
    """Each fit's perplexity, and the tables of models and pairs, by coherence's statistics."""
    # Near-copies are one piece of evidence, so the jackknife leaves them out together.
    distinct, group = np.unique(scored.families, return_inverse=True)
    by_group = np.array([np.bincount(group, loss) for loss in losses.values()]).T
    measurable, tokens = scored.has_error_bars, scored.tokens
    left_out = np.arange(len(distinct) if measurable else 0)
    loss = by_group.sum(0) - np.vstack([np.zeros(len(losses)), by_group[left_out]])
    size = tokens.sum() - np.concatenate([[0], np.bincount(group, tokens)[left_out]])
    values = np.exp(loss / size[:, None])
    if not measurable:
        values = values.repeat(3, 0)  # Noise that exists and cannot be measured.

    runs: dict[str, list[Ints]] = {}
    for place, (model, _) in enumerate(losses):
        runs.setdefault(model, []).append(np.array([place]))
    named = Models(pl.Series(list(runs)), list(runs.values()))
    models, pairs = compare_models(
        values, named, measurable=measurable, alpha=alpha, lower_is_better=True
    )
    models = models.drop("topics").cast({"rank_low": pl.Int64, "rank_high": pl.Int64})
    pairs = pairs.select(pl.lit("perplexity").alias("measure"), pl.all())
    return values[0], models.with_columns(pl.col("ci_low").clip(1)), with_about(pairs, models)


def with_about(pairs: pl.DataFrame, models: pl.DataFrame) -> pl.DataFrame:
    """A pair speaks of two methods if both have several runs, and otherwise only of these fits."""
    repeated = pl.col("a", "b").is_in(models.filter(pl.col("runs") > 1)["model"].implode())
    about = pl.when(pl.all_horizontal(repeated)).then(pl.lit("methods")).otherwise(pl.lit("fits"))
    return pairs.with_columns(about=about)


def ctm_note() -> Note:
    return Note(
        "flat-prior",
        "Perplexity here ignores what a CTM has learned about which topics go together, so that "
        f"all models are scored alike. {option('prior', 'own')} lets each use what it has learned.",
    )


def signature(scored: Scored, words: pl.Series, tokenizer: Tokenizer, prior: str) -> Signature:
    checksum = int(scored.hashes.sum()) >> 32
    fields = {
        "completion": True,
        "prior": prior,
        "smoothing": SMOOTHING,
        "tokenizer": tokenizer.name,
        "match": tokenizer.forms.name if tokenizer.forms else None,
        "words": fingerprint(words.sort()),
        "corpus": f"{len(scored.tokens)}d,{scored.tokens.sum()}t,{checksum:08x}",
        "v": 1,
    }
    return Signature("perplexity", fields)


def _trained_on(models: Iterable[Predictor]) -> Ints:
    return reduce(np.union1d, (model.trained_on for model in models))


def _check_split(found: Ints, models: Iterable[Predictor], tokenizer: Tokenizer) -> None:
    """Training documents are known by their tokens, so another tokenizer must find them all."""
    for header, hashes in ((m.header, m.trained_on) for m in models if m.header):
        own = header.tokenizer
        if own != tokenizer.name and not np.isin(hashes, found).all():
            cause = (
                f"{header.name} was fitted with {'token lists' if own == 'given' else own}, "
                f"and with {tokenizer.name} its training documents cannot be told from held-out "
                "ones"
            )
            raise OptionError("tokenizer", cause, "Split the documents as they were for the fit")


def _of_words(known: list[pl.Series], counts: _WordTotals, shared: pl.Series) -> Iterator[Note]:
    if (most := max(map(len, known))) > len(shared):
        yield Note(
            "vocabularies-differ",
            "Do not compare these figures with others: the models know different words, so all "
            f"are scored on the {len(shared):,} words that they share (the largest has {most:,}).",
        )
    unknown = counts.outside(shared)
    if total := int(unknown.sum()):
        words, commonest = int(np.count_nonzero(unknown)), counts.commonest(unknown, 5)
        yield Note(
            "unknown-words",
            f"Skipped as unknown: {plural(total, 'token')} "
            f"({total / counts.total:.1%}) of {plural(words, 'word')}, "
            f"most often {listed(commonest)}.",
        )


def _caveats(fits: dict[Fit, Predictor], scored: Scored, prior: str) -> Iterator[Note]:
    if not scored.has_error_bars:
        text = f"No error bars: they need {FEWEST_DOCUMENTS} different documents."
        yield Note("no-error-bars", text)
    if prior == "flat" and any(len(model.prior) > 1 for model in fits.values()):
        yield ctm_note()
    if prior == "own" and (flat := {fit[0]: 0 for fit, m in fits.items() if not len(m.prior)}):
        text = (
            f"Scored as with {option('prior', 'flat')}, having no prior of their own: "
            f"{listed(flat)}."
        )
        yield Note("no-own-prior", text)
