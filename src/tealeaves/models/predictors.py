"""Word probabilities and priors of any library's model, in one form."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.corpus.batch import Batch
from tealeaves.corpus.forms import choose_forms
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.sources import Corpus, CorpusOptions
from tealeaves.corpus.stop_words import read_stop_words
from tealeaves.corpus.tokenizers import Segmenter, Tokenizer, choice_for
from tealeaves.errors import InputError, OptionError
from tealeaves.messages import listed, option
from tealeaves.models.documents import places, words_of
from tealeaves.models.saved import Header, as_saved
from tealeaves.models.weights import shares
from tealeaves.topics.read import fitted


@dataclass(frozen=True)
class Predictor:
    words: list[str]
    topic_words: Floats
    prior: Floats
    """As in a saved model; no rows if it is not known."""
    header: Header | None = None
    trained_on: Ints = field(default_factory=lambda: np.empty(0, np.uint64))

    def spelled(self, tokenizer: Tokenizer) -> pl.Series:
        """Its words as the corpus will have them. Phrases and stop words match no token: null."""
        words = pl.Series(self.words, dtype=pl.String)
        if self.header:
            return pl.Series(tokenizer.forms.of(self.words)) if tokenizer.forms else words
        # The words are split already, and out of context a segmenter may split them again.
        tokenizer = replace(tokenizer, segmenter=None)
        tokens = tokenizer.tokens(Batch.of(self.words, "vocabulary"))
        numbers = (lexicon := Lexicon()).add(tokens)
        single = tokens.documents.lengths[: len(words)] == 1
        found = words_of(lexicon, tokenizer).gather(numbers[tokens.documents.ends[single] - 1])
        return words.clear(len(words)).scatter(np.flatnonzero(single), found)


def tokenizer_of(
    models: Collection[Predictor], corpus: Corpus, options: CorpusOptions
) -> Tokenizer:
    """One that reads documents as the saved models among these read theirs."""
    choice: str | Segmenter | None = options["tokenizer"]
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
            remedy = "Give token lists, or the tokenizer that made them"
            raise InputError(corpus.name, cause, remedy)
    all_forms = {
        choose_forms(m.header.match, m.header.language) if m.header else None for m in models
    }
    if len(all_forms) > 1:
        kinds = listed(sorted(forms.name if forms else "words as written" for forms in all_forms))
        cause = f"they predict different things: {kinds}"
        raise InputError("models", cause, f"Compare only those fitted with one {option('match')}")
    stop_words.update(read_stop_words(options["stop_words"], corpus.language))
    return replace(corpus.tokenizer(choice, stop_words), forms=all_forms.pop())


def restricted(topic_words: Floats, words: pl.Series, vocabulary: pl.Series) -> Floats:
    """Each topic's probabilities given that the word is in `vocabulary`. Like spellings add up."""
    columns = places(words, vocabulary, len(vocabulary)).astype(np.intp)
    sums = np.array([np.bincount(columns, row, len(vocabulary) + 1)[:-1] for row in topic_words])
    # A topic with no weight here says nothing about these words.
    return shares(sums + ~sums.any(1, keepdims=True))


def predictor(origin: Any, vocabulary: Any, name: str) -> Predictor:
    if saved := as_saved(origin):
        return Predictor(
            saved.vocabulary, saved.topic_words, saved.prior, saved.header, saved.hashes
        )
    model, vocabulary = origin if fitted.is_pair(origin) else (origin, vocabulary)
    if isinstance(model, Path) or (found := fitted.weights_of(model, vocabulary, name)) is None:
        cause = "perplexity needs a probability for every word, and this has only top words"
        remedy = "Give what `fit` wrote, or from Python a gensim, scikit-learn or tomotopy model"
        raise InputError(model if isinstance(model, Path) else name, cause, remedy)
    weights, words = found
    if hasattr(model, "projection") or weights.min() < 0 or not np.isfinite(weights).all():
        cause = "its weights are not probabilities"
        raise InputError(name, cause, "Give a model such as LDA or NMF, and not logarithms")
    return Predictor(list(words), weights, _prior(model, len(weights)))


def _prior(model: Any, topics: int) -> Floats:
    if hasattr(model, "prior_cov"):
        return np.vstack([model.prior_mean, model.prior_cov])
    model = getattr(model, "best_estimator_", model)
    for _, step in getattr(model, "steps", [("", model)]):
        if hasattr(step, "doc_topic_prior_"):
            return np.full((1, topics), step.doc_topic_prior_)
    alpha = np.asarray(getattr(model, "alpha", ()))
    return alpha[None] if alpha.shape == (topics,) else np.empty((0, topics))
