"""Automatic word intrusion (Lau, Newman and Baldwin 2014): can counts find the odd word out?"""

import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.corpus.windows import Window
from tealeaves.stats.jackknife import of_step_function
from tealeaves.topics.evidence import Counts, Evidence, Needs
from tealeaves.topics.measures.associations import seen_pmi
from tealeaves.topics.measures.base import Fields, Scorer, Scores
from tealeaves.topics.terms import NO_TERM, Terms

SHOWN = 5
TRIALS = 10
_FOLDS = 10
_TOPICS_AT_ONCE = 50
# The weight of ranking errors against the length of the weight vector.
_COST = 1.0


@dataclass(frozen=True)
class Intrusion(Scorer):
    window: Window

    @property
    def fields(self) -> Fields:
        return {"window": self.window, "shown": SHOWN, "trials": TRIALS}

    def ask(self, terms: Terms, needs: Needs) -> None:
        needs.spans.add(self.window)
        needs.word_sets.append(_trials(terms)[0].reshape(-1, SHOWN + 1))

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        assert evidence
        shown, answers = _trials(terms)
        present = evidence.occurrences[shown] > 0
        # An intruder that the corpus lacks is found for the wrong reason.
        valid = np.take_along_axis(present, answers[..., None], -1)[..., 0] & (present.sum(-1) > 2)

        def features(topics: Ints, *, whole_only: bool) -> Floats:
            sets = shown[topics].reshape(-1, SHOWN + 1)
            rows = _features(evidence.counts(self.window, sets, whole_only=whole_only))
            return rows.reshape(len(rows), len(topics), TRIALS, SHOWN + 1, -1)

        rankers = np.zeros((len(shown), 3 * SHOWN))
        for topics in terms.by_fit():
            whole = np.concatenate([features(few, whole_only=True)[0] for few in _shares(topics)])
            rankers[topics] = _cross_validated(whole, answers[topics], valid[topics])
        trained = rankers.any(1)

        found = []
        for topics in _shares(np.arange(len(shown))):
            ranks = np.einsum("rtkwf,tf->rtkw", features(topics, whole_only=False), rankers[topics])
            wins = of_step_function(partial(_intruder_wins, answers[topics]), ranks)
            found.append(wins * valid[topics])
        values = np.concatenate(found, axis=1).sum(-1) / np.maximum(valid.sum(-1), 1)
        needed = f"{SHOWN} words, some in the corpus, and other topics to draw intruders from"
        return Scores(values, evidence.occurrences[terms.ids] > 0, valid.any(1) & trained, needed)


def _shares(topics: Ints) -> list[Ints]:
    return np.array_split(topics, len(topics) // _TOPICS_AT_ONCE + 1)


def _intruder_wins(answers: Ints, ranks: Floats) -> Floats:
    intruder = np.take_along_axis(ranks, answers[None, ..., None], -1)
    wins: Floats = ((ranks >= intruder - 1e-9).sum(-1) == 1).astype(float)  # A tie is not a hit.
    return wins


def _trials(terms: Terms) -> tuple[Ints, Ints]:
    """Topics x trials x shuffled words, and where the intruder is. The topics alone seed them."""
    shown = np.full((len(terms.ids), TRIALS, SHOWN + 1), NO_TERM)
    answers = np.zeros(shown.shape[:2], int)
    for topics in terms.by_fit():
        top_terms = dict.fromkeys(terms.ids[topics].ravel().tolist())
        pool = np.array([term for term in top_terms if term != NO_TERM], int)
        place = {term: at for at, term in enumerate(pool.tolist())}
        for topic in topics:
            own = np.sort([place[term] for term in terms.listed[topic] if term in place])
            others = len(pool) - len(own)
            if len(terms.listed[topic]) < SHOWN or not others:
                continue
            random = np.random.default_rng(zlib.crc32(" ".join(terms.words[topic]).encode()))
            drawn = random.choice(others, TRIALS, replace=others < TRIALS)
            # Stepping over its own words spares a copy of the pool for each topic.
            intruders = pool[drawn + np.searchsorted(own - np.arange(len(own)), drawn, "right")]
            words = np.column_stack([intruders, np.tile(terms.listed[topic][:SHOWN], (TRIALS, 1))])
            order = random.random(words.shape).argsort(1)
            shown[topic], answers[topic] = np.take_along_axis(words, order, 1), order.argmin(1)
    return shown, answers


def _features(counts: Counts) -> Floats:
    """For each word: PMI and both conditionals with each other word, scaled within the trial."""
    others = ~np.eye(SHOWN + 1, dtype=bool)
    conditionals = (counts.both / np.maximum(single, 1) for single in (counts.b, counts.a))
    kinds = []
    for matrix in (seen_pmi(counts), *conditionals):
        values = matrix[..., others]
        values = values - values.min(-1, keepdims=True)
        values /= np.maximum(values.max(-1, keepdims=True), 1e-300)
        kinds.append(values.reshape(*values.shape[:-1], SHOWN + 1, SHOWN))
    return np.concatenate(kinds, axis=-1)


def _cross_validated(features: Floats, answers: Ints, valid: Bools) -> Floats:
    """For each topic, a ranker that has not seen it."""
    is_intruder = np.arange(SHOWN + 1) == answers[..., None]
    gaps = features[is_intruder].reshape(*answers.shape, 1, -1) - features
    usable = valid[..., None] & ~is_intruder
    folds = np.arange(len(features)) % _FOLDS
    training = (gaps[usable & (folds != fold)[:, None, None]] for fold in np.unique(folds))
    return np.array(list(map(fit_ranker, training)))[folds]


def fit_ranker(gaps: Floats) -> Floats:
    """A linear ranking SVM with squared hinge loss. `gaps` are intruders less other words."""

    def loss(weights: Floats) -> float:
        shortfall = np.maximum(1 - gaps @ weights, 0)
        return float(weights @ weights / 2 + _COST * shortfall @ shortfall)

    weights = np.zeros(gaps.shape[1])
    while True:  # Newton's method, which ends exactly on a piecewise quadratic.
        short = gaps[gaps @ weights < 1]
        curvature = np.eye(len(weights)) / (2 * _COST) + short.T @ short
        step = np.linalg.solve(curvature, short.sum(0)) - weights
        while np.abs(step).max() > 1e-9 and loss(weights + step) >= loss(weights):
            step /= 2
        if np.abs(step).max() <= 1e-9:
            return weights
        weights = weights + step
