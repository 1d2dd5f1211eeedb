"""Slow, obvious twins of the counting and of every formula. They share no code with the package."""

import math
from collections import Counter
from functools import cached_property
from itertools import combinations, product
from statistics import mean

E = 1e-12


def windows(documents, size, padded=False):
    for tokens in filter(None, documents):
        if padded:
            yield from (tokens[max(at, 0) : at + size] for at in range(1 - size, len(tokens)))
        else:
            yield from (tokens[at : at + size] for at in range(max(len(tokens) - size, 0) + 1))


def starts(tokens, term):
    words = term.split()
    return [at for at in range(len(tokens)) if tokens[at : at + len(words)] == words]


def places(tokens, term):
    return [range(at, at + len(term.split())) for at in starts(tokens, term)]


class Shares:
    def __init__(self, documents, topic, size, padded=False):
        self.documents, self.size = documents, size
        self.held = [
            {term: places(window, term) for term in topic}
            for window in windows(documents, size, padded)
        ]
        self.total = len(self.held)

    @cached_property
    def meeting(self):
        """How many windows two tokens share, on average, if they share any."""
        named = [[(n, at) for at in range(len(d))] for n, d in enumerate(self.documents)]
        shared = Counter(p for held in windows(named, self.size) for p in combinations(held, 2))
        return mean(shared.values()) if shared else 1

    def count(self, *terms):
        """The windows that hold the terms, with no token serving two of them."""
        return sum(
            any(sum(map(len, found)) == len(set().union(*found)) for found in product(*each))
            for each in ([held[term] for term in set(terms)] for held in self.held)
        )

    def __call__(self, *terms):
        return self.count(*terms) / self.total


def uci(p, a, b):
    return math.log((p(a, b) + E) / (p(a) * p(b))) if p(a) and p(b) else 0


def npmi(p, a, b):
    return 1 if p(a, b) == 1 else uci(p, a, b) / -math.log(p(a, b) + E)


def smooth_npmi(p, a, b):
    if not (p(a) and p(b)):
        return 0
    k = (p.meeting - 0.5) / p.total
    j, c = (p(a, b) + k) / (1 + k), (p(a) * p(b) + k) / (1 + k)
    return 1 if j == 1 else math.log(j / c) / -math.log(j)


def umass(p, a, b):
    return math.log((p(a, b) + E) / p(a) if p(a) and p(b) else E)


def mimno(p, a, b):
    return math.log((p.count(a, b) + 1) / p.count(a) if p(a) and p(b) else 1 / p.total)


def c_p(p, a, b):
    if not (p(a) and p(b)):
        return -1
    if p(a) == 1:
        return 0
    given, without = p(a, b) / p(a), (p(b) - p(a, b)) / (1 - p(a))
    return (given - without) / (given + without)


def lau_pmi(p, a, b):
    return math.log10(p(a, b) / (p(a) * p(b))) if p(a, b) else 0


def lau_npmi(p, a, b):
    return p(a, b) if p(a, b) in (0, 1) else lau_pmi(p, a, b) / -math.log10(p(a, b))


def lau_lcp(p, a, b):
    if not (p(a) and p(b)):
        return math.log10(1 / p.total)
    return math.log10(p(a, b) / p(a) if p(a, b) else p(b))


def cosine(u, v):
    lengths = math.hypot(*u) * math.hypot(*v)
    return sum(x * y for x, y in zip(u, v, strict=True)) / lengths if lengths else 0


def dice(u, v):
    return 2 * sum(map(min, u, v)) / (sum(u) + sum(v)) if any(u + v) else 0


def jaccard(u, v):
    return sum(map(min, u, v)) / sum(map(max, u, v)) if any(u + v) else 0


def with_centroid(vectors):
    centre = [sum(column) for column in zip(*vectors, strict=True)]
    return [cosine(vector, centre) for vector in vectors]


WINDOWS = {
    "smooth_npmi": 50, "npmi": 10, "uci": 10, "umass": None, "c_v": 110, "mimno": None, "c_p": 70,
    "lau_pmi": 20, "lau_npmi": 20, "lau_lcp": 20,
}  # fmt: skip


def shares(name, topic, documents, window):
    size = 10**9 if WINDOWS[name] is None else window or WINDOWS[name]
    return Shares(documents, topic, size, padded=name.startswith("lau"))


def known(name, topic, documents, window=None):
    return sum(map(bool, map(shares(name, topic, documents, window), topic)))


def window_score(name, topic, documents, window=None, aggregate=None):
    p = shares(name, topic, documents, window)
    aggregate = aggregate or (sum if name == "mimno" else mean)
    if name == "c_v":
        return aggregate(with_centroid([[npmi(p, a, b) for b in topic] for a in topic]))
    return aggregate([globals()[name](p, a, b) for a, b in combinations(topic, 2)])


def context_score(name, topic, documents, gamma=2, delta=3):
    space, weighting, similarity = name.split("_")
    total = sum(map(len, documents))
    vocabulary = sorted({word for tokens in documents for word in tokens})
    features = topic if space == "tws" else vocabulary
    frequency = Counter()
    for tokens in documents:
        frequency.update({term: len(starts(tokens, term)) for term in {*topic, *features}})

    def weight(term, feature):
        together = sum(
            1 <= max(y - (x + len(term.split()) - 1), x - (y + len(feature.split()) - 1)) <= 5
            for tokens in documents
            for x in starts(tokens, term)
            for y in starts(tokens, feature)
        )
        if not together:
            return 0
        joint = together / (10 * total)
        pmi = math.log(joint / (frequency[term] / total * frequency[feature] / total))
        return max(pmi / -math.log(joint) if weighting == "npmi" else pmi, 0)

    def vector(term):
        weights = [weight(term, feature) for feature in features]
        floor = 0
        if space == "rss" and frequency[term]:
            beta = math.ceil(math.log(frequency[term]) ** 2 * math.log2(len(vocabulary)) / delta)
            floor = sorted(weights, reverse=True)[: max(beta, 1)][-1]
        return [w**gamma if w >= max(floor - 1e-9, 1e-9) else 0 for w in weights]

    vectors = [vector(term) for term in topic]
    if similarity == "centroid":
        return mean(with_centroid(vectors))
    return mean(globals()[similarity](u, v) for u, v in combinations(vectors, 2))
