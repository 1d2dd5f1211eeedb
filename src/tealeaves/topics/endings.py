"""Tell when two models have the same words in different forms, as `studies` and `study`."""

from collections import Counter
from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from tealeaves.arrays import Ints
from tealeaves.topics.error_bars import Models
from tealeaves.topics.terms import Terms

# A language's commonest endings are its inflections.
_ENDINGS, _LONGEST_ENDING, _SHORTEST_BASE = 3, 3, 3
# Words as written are inflected many times as often as lemmas seem to be.
_LEAST_SHARE, _RATIO, _P = 0.03, 3, 0.05
# A corpus as written has most inflected words at least this often for each use of their base.
_IN_USE, _MOST_IN_USE = 0.05, 0.8
# So many changed topics show what kind of change it is, and so many of their words.
_TOPICS_COMPARED, _WORDS_COMPARED = 20, 25
# Separate fits show themselves within so many changed words, and most pairs of models are such.
_HOPELESS = 20
_LONGEST_INFLECTION = 4
# The share of their letters that `mice` and `mouse` have in common.
_ALIKE = 0.4

Words = frozenset[str]


class WordForms(NamedTuple):
    """One model's words, as the tokens that they are counted by."""

    words: int
    inflected: list[str]
    """Those that are another word with a common ending."""
    suits_corpus: bool
    """Whether the corpus uses those, as one of lemmas or stems does not."""
    topics: dict[Words, Mapping[str, str]]
    """Each topic's first words, and how it writes them."""
    holders: dict[str, list[Words]]


def word_forms(terms: Terms, models: Models, occurrences: Ints) -> list[WordForms]:
    """Judged on tokens, so that forms which the tokenizer has made alike are alike."""
    tokens = [runs[0][0] if runs and len(runs[0]) == 1 else "" for runs in terms.spellings]
    used = (np.unique(terms.ids[np.concatenate(runs)]).tolist() for runs in models.runs)
    by_model = [[tokens[term] for term in own if tokens[term]] for own in used]
    every = set[str]().union(*by_model)
    extended = [
        (word, word[-cut:])
        for word in sorted(every)
        for cut in range(1, _LONGEST_ENDING + 1)
        if len(word) - cut >= _SHORTEST_BASE and word[:-cut] in every and not word[-1].isdigit()
    ]
    common = dict(Counter(ending for _, ending in extended).most_common(_ENDINGS))
    bases = {word: word.removesuffix(ending) for word, ending in extended if ending in common}
    uses = dict(zip(tokens, occurrences.tolist(), strict=False))
    phrases = [" ".join(runs[0]) if runs else "" for runs in terms.spellings]
    written = [
        {phrases[term]: word for term, word in zip(ids, words, strict=False) if phrases[term]}
        for ids, words in zip(terms.ids[:, :_WORDS_COMPARED].tolist(), terms.words, strict=True)
    ]
    forms = []
    for own, runs in zip(by_model, models.runs, strict=True):
        ordered = sorted((written[number] for number in np.concatenate(runs)), key=sorted)
        topics: dict[Words, Mapping[str, str]] = {frozenset(topic): topic for topic in ordered}
        holders: dict[str, list[Words]] = {}
        for topic in topics:
            for word in topic:
                holders.setdefault(word, []).append(topic)
        inflected = [word for word in own if word in bases]
        in_use = sum(uses[word] > _IN_USE * uses[bases[word]] for word in inflected)
        suits_corpus = in_use >= _MOST_IN_USE * len(inflected)
        forms.append(WordForms(len(own), inflected, suits_corpus, topics, holders))
    return forms


def more_inflected(own: WordForms, rival: WordForms) -> list[str]:
    """Its inflected words, if it has clearly more of them."""
    many, few = len(own.inflected), len(rival.inflected)
    if many <= _LEAST_SHARE * own.words or many * rival.words < _RATIO * few * own.words:
        return []
    p = bdtr(few, few + many, rival.words / (own.words + rival.words))
    return own.inflected if p < _P else []


def reduced_in(own: WordForms, rival: WordForms) -> list[str]:
    """The words that lost an ending, if that is mostly how the rival's topics differ from these."""

    def reduced(topic: Words, twin: Words) -> list[str]:
        bases = {base[:_SHORTEST_BASE] for base in twin}
        likely = (word for word in topic - twin if word[:_SHORTEST_BASE] in bases)
        return [word for word in likely if any(_inflects(word, base) for base in twin)]

    return _most_changes(own, rival, reduced)


def irregular_in(own: WordForms, rival: WordForms) -> list[str]:
    """Pairs such as `women/woman`, if that is mostly how two models' stems differ."""

    def pairs(topic: Words, twin: Words) -> list[str]:
        # Where a topic had both forms, its twin has one word fewer and none new.
        others = [rival.topics[twin][stem].lower() for stem in sorted(twin - topic or twin)]
        words = (own.topics[topic][stem].lower() for stem in topic - twin)
        alike = ([f"{word}/{o}" for o in others if _look_alike(word, o)] for word in words)
        return [found[0] for found in alike if found]

    return _most_changes(own, rival, pairs)


def _most_changes(
    own: WordForms, rival: WordForms, explain: Callable[[Words, Words], list[str]]
) -> list[str]:
    """What `explain` finds between topics and the rival's nearest, if it is half their changes."""
    changed, found = 0, []
    for topic in islice((t for t in own.topics if t not in rival.topics), _TOPICS_COMPARED):
        shared = Counter(other for word in sorted(topic) for other in rival.holders.get(word, ()))
        twin = max(shared, key=shared.__getitem__, default=next(iter(rival.topics)))
        changed += len(topic - twin)
        found += explain(topic, twin)
        if changed > _HOPELESS + 4 * len(found):
            break
    return sorted(set(found)) if 2 * len(found) >= changed else []


def _inflects(word: str, base: str) -> bool:
    """The ending may replace a last letter, as in `studies` and `driving`."""
    stem = base[: max(len(base) - 1, _SHORTEST_BASE)]
    is_longer = _SHORTEST_BASE <= len(base) < len(word) <= len(base) + _LONGEST_INFLECTION
    return is_longer and word.startswith(stem) and not word[-1].isdigit()


def _look_alike(word: str, other: str) -> bool:
    if word[0] != other[0] or not (word + other).isalpha():
        return False
    return SequenceMatcher(None, word, other).ratio() >= _ALIKE
