"""Read the corpus as the models read theirs, so that a model's own words are found in it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.sources import Corpus, CorpusOptions, open_corpus
from tealeaves.corpus.tokenizers import Tokenizer, choice_for
from tealeaves.messages import Note, option
from tealeaves.signature import fingerprint
from tealeaves.topics.lists import Fit, TopicLists
from tealeaves.topics.read import fitted, saved

_PROBE = "Quartz 427 zebras"
_SETTINGS = ("lowercase", "strip_accents", "token_pattern", "preprocessor", "tokenizer", "analyzer")


@dataclass(frozen=True)
class Reading:
    corpus: Corpus | None
    tokenizer: Tokenizer
    tokenised: set[Fit]
    """The fits whose words are tokens already. A stemmer would cut them a second time."""
    notes: tuple[Note, ...] = ()


def choose_reading(
    lists: TopicLists, corpus: Corpus | None, vocabulary: Any, options: CorpusOptions
) -> Reading:
    """One tokenizer serves all the models, or their scores could not be compared."""
    choice, stop_words = options["tokenizer"], options["stop_words"]
    headers = {fit: _header_of(origin) for fit, origin in lists.origins.items()}
    if choice is None and corpus and not (corpus.tokenised or corpus.index or options["language"]):
        choice = _of_unspaced_text(headers.values())
    tokenizer = (corpus or open_corpus(())).tokenizer(choice, stop_words)
    words: dict[Fit, list[str]] = {}
    for topic in lists.topics:
        words.setdefault((topic.model, topic.run), []).extend(topic.words)
    own = {fit for fit, header in headers.items() if header and header.tokenizer == tokenizer.name}
    if corpus is None:
        return Reading(None, tokenizer, own)
    if callable(choice):
        return _by_sample(corpus, tokenizer, words, own)
    found = {fit: _vectorizer_of(lists.origins[fit], vocabulary) for fit in words}
    vectorizers = {fit: one for fit, one in found.items() if one is not None}
    if choice is not None or not vectorizers:
        return Reading(corpus, tokenizer, own)

    if not (corpus.tokenised or corpus.index):
        others = [word for fit in words if fit not in vectorizers for word in words[fit]]
        if analyzer := _shared_analyzer(vectorizers.values(), tokenizer, others):
            text = (
                "The corpus was read with the vectorizer's own analyzer; "
                f"{option('tokenizer', 'words')} reads it as for other topics."
            )
            return Reading(corpus, analyzer, set(vectorizers), (Note("own-analyzer", text),))
    # A vectorizer's phrases close up over its stop words. Those that a topic holds must stay.
    with_phrases = [one for one in vectorizers.values() if one.ngram_range[1] > 1]
    skipped = {word for one in with_phrases for word in one.get_stop_words() or ()}
    spellings = tokenizer.spellings([word for each in words.values() for word in each])
    skipped -= {token for runs in spellings for run in runs for token in run}
    stop_words = tuple(sorted({*tokenizer.stop_words, *skipped}))
    return Reading(corpus, replace(tokenizer, stop_words=stop_words), own)


def share_a_vocabulary(lists: TopicLists) -> bool:
    """Whether all are known to be fits to the same tokens."""
    sources = {header and header.corpus for header in map(_header_of, lists.origins.values())}
    return len(sources) == 1 and None not in sources


def is_whole_fit(origin: Any) -> bool:
    """Whether topics come from a model itself, and not from a list that someone may have cut."""
    model = origin[0] if fitted.is_pair(origin) else origin
    if isinstance(model, Path):
        return saved.is_saved(model)
    return isinstance(model, saved.SavedModel) or fitted.is_model(model)


def _header_of(origin: Any) -> saved.Header | None:
    if isinstance(origin, Path) and saved.is_saved(origin):
        return saved.load_header(origin)
    return origin.header if isinstance(origin, saved.SavedModel) else None


def _of_unspaced_text(headers: Iterable[saved.Header | None]) -> Literal["ja", "zh"] | None:
    """The tokenizer that saved models of Japanese or Chinese bring, if they agree."""
    used = {choice_for(header.tokenizer) for header in headers if header}
    return "ja" if used == {"ja"} else "zh" if used == {"zh"} else None


def _by_sample(
    corpus: Corpus, tokenizer: Tokenizer, words: Mapping[Fit, Sequence[str]], own: set[Fit]
) -> Reading:
    """Nothing says whether a model has been through the user's function, so ask the corpus."""
    changed = {}
    for fit, given in words.items():
        both = zip(
            tokenizer.spellings(given, [True] * len(given)), tokenizer.spellings(given), strict=True
        )
        changed[fit] = [(kept, cut) for kept, cut in both if kept != cut]
    if not any(changed.values()):
        return Reading(corpus, tokenizer, own)
    batches, corpus = corpus.sample()
    lexicon = Lexicon()
    for batch in batches:
        lexicon.add(tokenizer.tokens(batch))
    seen = set(lexicon.words())
    tokenised = set()
    for fit, readings in changed.items():
        kept, cut = (
            sum(any(map(seen.issuperset, both[side])) for both in readings) for side in (0, 1)
        )
        if kept > cut or (kept == cut and fit in own):
            tokenised.add(fit)
    return Reading(corpus, tokenizer, tokenised)


def _vectorizer_of(origin: Any, vocabulary: Any) -> Any:
    """The scikit-learn vectorizer that made a model's words, if any did."""
    model, vocabulary = origin if fitted.is_pair(origin) else (origin, vocabulary)
    if not (fitted.is_model(model) or fitted.is_matrix(model)) or hasattr(model, "id2word"):
        return None
    model = getattr(model, "best_estimator_", model)
    steps = [step for _, step in getattr(model, "steps", ())]
    candidates = [*steps, getattr(model, "vectorizer_model", None), vocabulary]
    return next((one for one in candidates if hasattr(one, "build_analyzer")), None)


def _shared_analyzer(
    vectorizers: Iterable[Any], usual: Tokenizer, other_words: Sequence[str]
) -> Tokenizer | None:
    """None unless all split text alike, and leave the other models' words as they are."""
    by_settings = {tuple(_settings(one)): one for one in vectorizers}
    if len(by_settings) > 1:
        return None
    settings, vectorizer = by_settings.popitem()
    # Phrases are matched as runs of single words.
    single = copy(vectorizer)
    single.input, single.ngram_range = "content", (1, 1)
    analyze = single.build_analyzer()
    try:
        splits_text = 1 < len(tokens := analyze(_PROBE)) < len(_PROBE.replace(" ", ""))
    except (TypeError, AttributeError):  # It was made for token lists or records.
        return None
    if not splits_text or isinstance(tokens, str):
        return None
    named = (getattr(value, "__name__", value) for value in settings)
    described = [type(value).__name__ if callable(value) else str(value) for value in named]
    analyzer = Tokenizer.custom(f"vectorizer({fingerprint(described)})", analyze, usual.stop_words)
    return analyzer if analyzer.spellings(other_words) == usual.spellings(other_words) else None


def _settings(vectorizer: Any) -> Iterator[object]:
    yield type(vectorizer).build_analyzer.__qualname__
    yield from (getattr(vectorizer, name) for name in _SETTINGS)
    yield " ".join(sorted(vectorizer.get_stop_words() or ()))
