"""What the way that topics were written down can do to a score: phrases, capitals and headers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tealeaves.arrays import Bools, Floats
from tealeaves.corpus.tokenizers import Spelling, Tokenizer
from tealeaves.errors import InputError
from tealeaves.messages import Note, listed, option, plural
from tealeaves.topics.endings import WordForms, word_forms
from tealeaves.topics.error_bars import Models
from tealeaves.topics.evidence import Evidence
from tealeaves.topics.lists import Topic, TopicLists
from tealeaves.topics.measures.base import ranked_pairs
from tealeaves.topics.read.frames import HEADER_REMEDY
from tealeaves.topics.reading import is_whole_fit, share_a_vocabulary
from tealeaves.topics.terms import Terms

_BETWEEN_WORDS = re.compile(r"[\s_]+")


@dataclass(frozen=True)
class AsGiven:
    """The same for every measure."""

    is_phrase: Bools
    """For each term."""
    strength: Floats
    """Each topic's mean smoothed NPMI, over all its pairs and over those of single words."""
    is_miscased: Bools
    """For each term: whether the corpus seems to lack it only for its capitals."""
    may_be_header: Bools
    """For each topic."""
    is_whole_fit: Bools
    """For each topic: whether it was read from a model, so that nobody chose it."""
    forms: Sequence[WordForms] | None
    """For each model; None where they are known to be alike, or there is no corpus."""
    stemmed: bool

    @classmethod
    def of(
        cls,
        lists: TopicLists,
        terms: Terms,
        models: Models,
        tokenizer: Tokenizer,
        evidence: Evidence | None,
        associations: Sequence[Floats],
    ) -> "AsGiven":
        written = terms.written()
        match = tokenizer.forms.match if tokenizer.forms else "exact"
        alike = len(models.runs) == 1 or share_a_vocabulary(lists)
        whole = {fit: is_whole_fit(origin) for fit, origin in lists.origins.items()}
        is_phrase = np.array(list(map(_is_phrase, written, terms.spellings))) & (not alike)
        is_miscased = np.zeros(len(written), bool)
        if evidence and not tokenizer.normalises:
            is_miscased = _miscased(written, evidence.occurrences > 0)
        forms = None
        if evidence and not alike and match != "lemma":
            forms = word_forms(terms, models, evidence.occurrences)
        return cls(
            is_phrase=is_phrase,
            strength=_strength(associations, is_phrase[terms.ids]),
            is_miscased=is_miscased,
            may_be_header=np.array([topic.may_be_header for topic in lists.topics]),
            is_whole_fit=np.array([whole[topic.model, topic.run] for topic in lists.topics]),
            forms=forms,
            stemmed=match != "exact",
        )

    def notes(self, terms: Terms) -> Iterator[Note]:
        if words := np.array(terms.written())[self.is_miscased].tolist():
            yield Note(
                "letter-case",
                f"Capitals seem to be why the corpus lacks {plural(len(words), 'word')}: "
                f"{listed(words)}. {case_remedy()}",
            )


def case_remedy() -> str:
    return (
        f"Write the topics in the corpus's case, or give {option('tokenizer', 'words')}, which "
        "ignores case."
    )


def _is_phrase(word: str, spellings: Sequence[Spelling]) -> bool:
    """Not `e-mail`, which is one word to a reader, nor `new_york` where it is one token."""
    return any(len(run) > 1 for run in spellings) and bool(_BETWEEN_WORDS.search(word.strip("_")))


def _strength(associations: Sequence[Floats], is_phrase: Bools) -> Floats:
    means = np.zeros((2, len(associations)))
    for topic, matrix in enumerate(associations if is_phrase.any() else ()):
        single = ~is_phrase[topic, : len(matrix)]
        for row, part in enumerate([matrix, matrix[np.ix_(single, single)]]):
            if len(part) > 1:
                means[row:, topic] = np.nan_to_num(ranked_pairs(part)).mean()
    return means


def _miscased(words: Sequence[str], known: Bools) -> Bools:
    """Absent words that are known in another case, or have capitals where no known word has."""
    found = {word for word, is_known in zip(words, known, strict=True) if is_known}
    folded = {word.lower() for word in found}
    all_lower = found == folded
    suspect = [w.lower() in folded or (all_lower and w != w.lower()) for w in words]
    miscased: Bools = np.array(suspect) & ~known
    return miscased


def with_phrases_split(lists: TopicLists, tokenizer: Tokenizer) -> TopicLists:
    """Each phrase gives way to its words, but for stop words."""
    words = list({word for topic in lists.topics for word in topic.words})
    spelled = zip(words, tokenizer.spellings(words), strict=True)
    parts = {word: _BETWEEN_WORDS.split(word) for word, runs in spelled if _is_phrase(word, runs)}
    singles = list({part for each in parts.values() for part in each})
    empty = {w for w, runs in zip(singles, tokenizer.spellings(singles), strict=True) if not runs}

    def split(word: str) -> list[str]:
        return [part for part in parts[word] if part not in empty] if word in parts else [word]

    topics = [replace(t, words=tuple(p for w in t.words for p in split(w))) for t in lists.topics]
    return replace(lists, topics=topics)


def check_first_rows(topics: Sequence[Topic], terms: Terms, evidence: Evidence) -> None:
    """A table's first row is likelier its header if it alone has words that the corpus lacks."""
    is_foreign = 2 * (evidence.occurrences[terms.ids] > 0).sum(1) <= terms.sizes
    for first, *others in terms.by_fit():
        topic = topics[first]
        if topic.may_be_header and others and is_foreign[first] and not is_foreign[others].any():
            cause = (
                f"its first row ({listed(topic.words, 4)}) could be a header or a topic: the "
                "corpus lacks half or more of those words"
            )
            raise InputError(topic.model, cause, HEADER_REMEDY)
