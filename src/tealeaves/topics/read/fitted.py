"""Top words of other libraries' fitted models, known by attribute so that none is imported."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from tealeaves.arrays import Floats
from tealeaves.errors import InputError
from tealeaves.topics.read.entries import Entry, ReadContext
from tealeaves.topics.read.matrices import Matrix, frame_of, matrix_in

_VOCABULARY_REMEDY = (
    "Give (model, vectorizer), (matrix, words) or vocabulary=; in a table, a first column 'word'"
)


def is_model(source: Any) -> bool:
    return any(hasattr(source, name) for name in ("get_topics", "get_topic_words", "get_params"))


def is_matrix(source: Any) -> bool:
    if isinstance(source, list | tuple):
        row = source[0] if source else None
        if isinstance(row, np.ndarray):
            return row.ndim == 1 and row.dtype.kind == "f"
        return isinstance(row, list | tuple) and bool(row) and all(type(x) is float for x in row)
    kind = getattr(getattr(source, "dtype", None), "kind", "")
    return getattr(source, "ndim", 0) == 2 and kind in ("f", "i", "u")


def is_pair(source: Any) -> bool:
    """Whether this is a model or matrix together with its vocabulary."""
    if not isinstance(source, list | tuple) or len(source) != 2:
        return False
    model, vocabulary = source
    if _is_vectorizer(model) or not (is_model(model) or is_matrix(model)):
        return False
    if is_model(vocabulary):
        return _is_vectorizer(vocabulary)
    if isinstance(vocabulary, str) or not isinstance(vocabulary, Iterable):
        return False
    return isinstance(vocabulary, Mapping) or isinstance(next(iter(vocabulary), None), str)


def _is_vectorizer(source: Any) -> bool:
    return hasattr(source, "build_analyzer")


def read_fitted(model: Any, vocabulary: Any, context: ReadContext) -> list[Entry]:
    words, source = context.top, context.source
    if hasattr(model, "get_topic_info"):
        return _bertopic(model, source)
    if hasattr(model, "get_topic_words"):
        return _tomotopy(model, words, source)
    return _top_words(*_matrix(model, vocabulary, source), words)


def read_matrix(matrix: Matrix, context: ReadContext) -> list[Entry]:
    vocabulary = context.vocabulary if matrix.words is None else matrix.words
    entries = _top_words(*_matrix(matrix.weights, vocabulary, context.source), context.top)
    for entry, label in zip(entries, matrix.topics or (), strict=False):
        entry.label = label
    return entries


def _top_words(weights: Floats, terms: Sequence[str], words: int) -> list[Entry]:
    # A word of no weight is not in the topic. Negative weights may be logarithms.
    absent = 0 if weights.min(initial=0) == 0 else -np.inf
    return [Entry(None, [str(terms[at]) for at in _top(row, words, absent)]) for row in weights]


def gives_top_words(model: Any) -> bool:
    """Whether its `get_topics` lists words, as in Top2Vec, CorEx and Turftopic, and not weights."""
    known = hasattr(model, "id2word") or hasattr(model, "get_topic_info")
    return hasattr(model, "get_topics") and not known


def weights_of(model: Any, vocabulary: Any, source: object) -> tuple[Floats, Sequence[str]] | None:
    """Topics by words, and the words, of what `read_fitted` has read. None for mere top words."""
    if hasattr(model, "get_topic_word_dist"):
        topics = _live_topics(model)
        return np.array(list(map(model.get_topic_word_dist, topics))), list(model.used_vocabs)
    if (frame := frame_of(model)) is not None:
        matrix = matrix_in(frame, str(source))
        return matrix and _matrix(matrix.weights, matrix.words or vocabulary, source)
    if hasattr(model, "get_topic_info") or gives_top_words(model):
        return None
    return _matrix(model, vocabulary, source) if is_model(model) or is_matrix(model) else None


def _not_fitted(model: Any, source: object) -> InputError:
    cause = f"this {type(model).__name__} is not a fitted topic model"
    return InputError(source, cause, "Fit it first, or give lists of words")


def _bertopic(model: Any, source: object) -> list[Entry]:
    if not model.topic_representations_:
        raise _not_fitted(model, source)
    return [
        Entry(str(label), [str(word) for word, _ in weighted if word])
        for label, weighted in sorted(model.topic_representations_.items())
    ]


def _tomotopy(model: Any, words: int, source: object) -> list[Entry]:
    if not len(model.used_vocabs):  # Asking for its topics would crash the interpreter.
        raise _not_fitted(model, source)
    if hasattr(model, "num_timepoints") or hasattr(model, "k_l") or hasattr(model, "k1"):
        raise InputError(
            source,
            f"a {type(model).__name__} has several sets of topics",
            "Give the lists that its get_topic_words returns for the set that you mean",
        )
    return [
        Entry(str(topic), [word for word, _ in model.get_topic_words(topic, top_n=words)])
        for topic in _live_topics(model)
    ]


def _live_topics(model: Any) -> list[int]:
    # Nonparametric models keep the slots of topics that have died.
    return list(filter(getattr(model, "is_live_topic", lambda _: True), range(model.k)))


def _gensim(model: Any, vocabulary: Any, source: object) -> tuple[Floats, Any]:
    # LSI and HDP each count their training in their own way; NMF has no weights before it.
    counters = ("docs_processed", "m_updatect")
    if any(getattr(model, name, 1) == 0 for name in counters) or getattr(model, "_W", 1) is None:
        raise _not_fitted(model, source)
    weights = model.get_topics()
    # An LDA made from another model has had no update. Its counts start at random, near 1.
    if getattr(model, "num_updates", 1) == 0 and np.abs(model.state.sstats - 1).max() < 0.9:
        weights = model.expElogbeta  # `suggested_lda_model` puts HDP's topics here alone.
        if not np.allclose(weights.sum(1), 1):
            raise _not_fitted(model, source)
    if not len(weights):
        raise InputError(source, "the ensemble has no stable topic", "Recluster it, or train more")
    # Without a dictionary, gensim makes up one that is not a mapping.
    if isinstance(model.id2word, Mapping):
        vocabulary = model.id2word
    # The sign of an LSI weight is arbitrary.
    return np.abs(weights), vocabulary


def _scikit_learn(model: Any, vocabulary: Any, source: object) -> tuple[Floats, Any]:
    model = getattr(model, "best_estimator_", model)
    for position, (_, step) in reversed(list(enumerate(getattr(model, "steps", [])))):
        if hasattr(step, "components_"):
            has_words = any(_is_vectorizer(earlier) for _, earlier in model.steps[:position])
            return step.components_, model[:position] if has_words else vocabulary
    if not hasattr(model, "components_"):
        raise _not_fitted(model, source)
    return model.components_, getattr(model, "feature_names_in_", vocabulary)


def _matrix(matrix: Any, vocabulary: Any, source: object) -> tuple[Floats, Sequence[str]]:
    if hasattr(matrix, "get_topics"):
        matrix, vocabulary = _gensim(matrix, vocabulary, source)
    elif is_model(matrix):
        matrix, vocabulary = _scikit_learn(matrix, vocabulary, source)
    terms = _terms(vocabulary, source)
    try:
        weights = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)
    except ValueError:
        raise InputError(source, "the rows differ in length", "Give a weight a word") from None
    if len(terms) not in weights.shape:
        rows, columns = weights.shape
        cause = f"the matrix is {rows:,} x {columns:,}, but the vocabulary has {len(terms):,} words"
        raise InputError(source, cause, "Give the vocabulary that the model was fitted with")
    if weights.shape[1] != len(terms):
        weights = weights.T
    if np.isnan(weights.min(initial=0)):
        raise InputError(source, "some weights are NaN", "Check that the fit converged")
    return weights, terms


def _top(row: Floats, words: int, absent: float) -> list[int]:
    """Ties go to the earlier word."""
    least = np.partition(row, -words)[-words] if words < len(row) else absent
    chosen = np.flatnonzero(row >= least if least > absent else row > absent)
    return list(chosen[np.argsort(-row[chosen], kind="stable")[:words]])


def _terms(vocabulary: Any, source: object) -> Sequence[str]:
    if hasattr(vocabulary, "get_feature_names_out"):
        try:
            vocabulary = vocabulary.get_feature_names_out()
        except AttributeError:  # scikit-learn's NotFittedError is one.
            raise InputError(source, "the vectorizer is not fitted", _VOCABULARY_REMEDY) from None
    elif isinstance(vocabulary, Mapping):
        if not isinstance(next(iter(vocabulary), 0), Integral):
            vocabulary = {number: word for word, number in vocabulary.items()}
        vocabulary = [vocabulary.get(number) for number in range(len(vocabulary))]
    if isinstance(vocabulary, str | set) or not isinstance(vocabulary, Iterable):
        raise InputError(source, "weights need a vocabulary, in column order", _VOCABULARY_REMEDY)
    terms = list(vocabulary)
    if not all(isinstance(term, str) for term in terms):
        raise InputError(source, "the vocabulary lacks a word for a column", _VOCABULARY_REMEDY)
    return terms
