"""Slow, obvious twins of the topic models' kernels. Nothing here imports tealeaves."""

import math
from itertools import product

import numpy as np
from scipy import optimize, special


def completion_loss(topics, document, added):
    """`topics` has a row for each topic, and `document` is a list of columns."""
    topics = 0.999 * topics + 0.001 / topics.shape[1]
    mixture = np.full(len(topics), 1 / len(topics))
    for _ in range(2000):
        responsibility = mixture[:, None] * topics[:, document[0::2]]
        counts = (responsibility / responsibility.sum(0)).sum(1) + added
        mixture = counts / counts.sum()
    return -sum(math.log(mixture @ topics[:, word]) for word in document[1::2])


def schema(documents, words, related):
    holders = [{d for d, text in enumerate(documents) if word in text} for word in range(words)]
    idf = [math.log(len(documents) / len(held)) for held in holders]
    matrix = np.zeros((words, words))
    for v, w in product(range(words), repeat=2):
        if v == w or min(idf[v], idf[w]) >= 3:
            matrix[v, w] = idf[v] * len(holders[v] & holders[w]) if idf[v] >= 3 else 1
    for w in range(words):
        others = sorted((v for v in range(words) if v != w), key=lambda v: -matrix[v, w])
        cut = matrix[others[related], w] if related < len(others) else 0
        matrix[others, w] = np.maximum(matrix[others, w] - cut, 0)
    return matrix / matrix.sum(0)


def urn_sweep(tokens, matrix, topics, alpha=0.1, beta=0.01):
    """All assignments, and the chance that one sweep leads from each to each.

    `tokens` are (document, word), in the order of the sweep. Counts are as in the paper: every
    token adds its word's whole column to its topic.
    """
    states = list(product(range(topics), repeat=len(tokens)))
    sweep = np.eye(len(states))
    for place, (document, word) in enumerate(tokens):
        step = np.zeros_like(sweep)
        for row, state in enumerate(states):
            in_document, in_topic = np.zeros(topics), np.zeros((topics, len(matrix)))
            for other, (d, w) in enumerate(tokens):
                if other != place:
                    in_document[state[other]] += d == document
                    in_topic[state[other]] += matrix[:, w]
            chances = (in_document + alpha) * (in_topic[:, word] + beta)
            chances /= in_topic.sum(1) + beta * len(matrix)
            for topic, chance in enumerate(chances / chances.sum()):
                step[row, states.index((*state[:place], topic, *state[place + 1 :]))] = chance
        sweep = sweep @ step
    return states, sweep


def dirichlet_evidence(counts, alpha):
    """The log chance of documents' topic counts, with their mixtures integrated out."""
    each = special.gammaln(counts + alpha) - special.gammaln(alpha)
    whole = special.gammaln(counts.sum(1) + alpha.sum()) - special.gammaln(alpha.sum())
    return each.sum() - whole.sum()


def ctm_bound(document, topics, mean, covariance, logits, variances):
    """Blei and Lafferty's bound, up to a constant, and each token's chances of each topic."""
    precision, gap = np.linalg.inv(covariance), logits - mean
    chances = special.softmax(logits + np.log(topics[:, document].T), axis=1)
    prior = np.linalg.slogdet(precision)[1] - np.diag(precision) @ variances - gap @ precision @ gap
    drawn = (chances @ logits).sum() - len(document) * special.logsumexp(logits + variances / 2)
    words = (chances * np.log(topics[:, document].T)).sum()
    entropy = np.log(variances).sum() / 2 + special.entr(chances).sum()
    return prior / 2 + drawn + words + entropy, chances


def ctm_posterior(document, topics, mean, covariance):
    """The logits' means and variances that give the highest bound."""

    def loss(point):
        logits, log_variances = np.split(point, 2)
        return -ctm_bound(document, topics, mean, covariance, logits, np.exp(log_variances))[0]

    logits, log_variances = np.split(optimize.minimize(loss, np.append(mean, 0 * mean)).x, 2)
    return logits, np.exp(log_variances)
