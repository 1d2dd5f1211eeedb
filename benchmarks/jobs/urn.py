"""What related words add to the cost of a sweep."""

from itertools import product

from benchmarks.fitters import SIZES, split
from benchmarks.timing import header, side_by_side
from tealeaves.models.gibbs import Urn
from tealeaves.models.related import related_words

SWEEPS = 5


def sweeps(topics, related):
    training, _ = split("articles")
    sampler = Urn(training, related_words(training, related), topics, 1)
    return lambda: [sampler.sweep() for _ in range(SWEEPS)]


def run():
    header()
    for topics, related in product(SIZES, (10, 100)):
        job = f"Urn, {related} related words, {SWEEPS} sweeps, {topics} topics"
        side_by_side(job, sweeps(topics, related), "LDA", sweeps(topics, 0), within=3)
