"""A question put to a rater, with what each reply to it is worth."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

Kind = Literal["word-intrusion", "topic-intrusion", "rating"]
WORD_INTRUSION, TOPIC_INTRUSION, RATING = "word-intrusion", "topic-intrusion", "rating"
KINDS = (WORD_INTRUSION, TOPIC_INTRUSION, RATING)
"""In the order that raters meet them: the later kinds show word lists with no intruder in them."""
METRICS = {
    WORD_INTRUSION: "model precision",
    TOPIC_INTRUSION: "topic log odds",
    RATING: "mean rating",
}
# A grade's number in this list, from 1, is its score.
GRADES = ("bad", "middling", "good")
# Letters only, so that a spreadsheet never takes a code for a number or a date.
CODE_LETTERS = "bcdfghjkmnpqrstvwxz"

BESIDE_INTRUDER, IN_TOPIC_OPTION, IN_RATING = 5, 8, 10
"""How many of a topic's words each kind shows."""
MOST_OPTIONS = BESIDE_INTRUDER + 1


@dataclass(frozen=True)
class Task:
    kind: str
    text: str
    """The document's opening, or the words to rate."""
    options: Sequence[str]
    scores: Sequence[float]
    """For each option. In an attention check, 1 passes and 0 fails."""
    topic: int | None = None
    """The topic's position in the study; for a document, its main topic's. None in a check."""
    code: str = ""
    """What the task is called outside the study file."""


def shuffled_task(
    kind: str, text: str, scored: Sequence[tuple[str, float]], topic: int | None, random: Random
) -> Task:
    options, scores = zip(*random.sample(scored, len(scored)), strict=True)
    return Task(kind, text, options, scores, topic)


def word_intrusion(words: Sequence[str], intruder: str, topic: int | None, random: Random) -> Task:
    scored = [*((word, 0.0) for word in words[:BESIDE_INTRUDER]), (intruder, 1.0)]
    return shuffled_task(WORD_INTRUSION, "", scored, topic, random)


def word_list(words: Sequence[str], most: int) -> str:
    return ", ".join(words[:most])


def folded(word: str) -> str:
    """A word without the differences that a reader would not count."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().replace("_", " ").split())


def distinct(words: Iterable[str]) -> dict[str, str]:
    """The first spelling of each word, by its folded form."""
    first: dict[str, str] = {}
    for word in words:
        first.setdefault(folded(word), word)
    return first
