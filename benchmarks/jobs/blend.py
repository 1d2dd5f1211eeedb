"""Fit `blend` on one rated set, judge it on the other, and try it without each ingredient."""

import numpy as np
from scipy.stats import spearmanr

from benchmarks.topics import WIKIPEDIA, articles, rated_sets
from tealeaves import coherence
from tealeaves.corpus.sources import open_corpus
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.options import completed
from tealeaves.topics.evidence import Needs, Reference
from tealeaves.topics.lists import Topic
from tealeaves.topics.measures.table import MeasureOptions, measure_table
from tealeaves.topics.terms import Terms

RIDGE = 0.05


def ingredients(topics, corpus):
    blend, needs = measure_table(completed(MeasureOptions, {}))["blend"].scorer, Needs()
    tokenizer = choose_tokenizer("words", tokenised=False)
    terms = Terms.of([Topic("", "", tuple(words)) for words in topics], tokenizer, 10)
    blend.ask(terms, needs)
    evidence = Reference(open_corpus(corpus), tokenizer).gather(terms, needs)
    return {name: values[0] for name, values in blend.ingredients(terms, evidence).items()}


def columns(parts, names):
    return np.column_stack([parts[name] for name in names])


def fit(features, ratings):
    """Ridge regression on standardised features: the weights, then the intercept."""
    scaled = (features - features.mean(0)) / features.std(0)
    curvature = scaled.T @ scaled / len(scaled) + RIDGE * np.eye(scaled.shape[1])
    weights = np.linalg.solve(curvature, scaled.T @ ratings / len(scaled)) / features.std(0)
    return np.append(weights, ratings.mean() - features.mean(0) @ weights)


def run():
    sets = rated_sets()
    corpora = {"66.6M tokens": WIKIPEDIA, "500 articles": articles(1)[::6][:500]}
    cases = [(name, size) for size in corpora for name in sets]
    parts = {(name, size): ingredients(sets[name][0], corpora[size]) for name, size in cases}
    everything = list(parts[cases[0]])

    def fits(names):
        return {n: fit(columns(parts[n, "66.6M tokens"], names), sets[n][1]) for n in sets}

    def row(label, score):
        figures = (spearmanr(score(name, size), sets[name][1])[0] for name, size in cases)
        print(f"| {label} |", " | ".join(f"{figure:.3f}" for figure in figures), "|")

    def held_out(names):
        weights = dict(zip(sets, reversed(fits(names).values()), strict=True))
        return lambda name, size: columns(parts[name, size], names) @ weights[name][:-1]

    def measured(measure):
        def score(name, size):
            scores = coherence(sets[name][0], corpora[size], measure=measure).topics["score"]
            return scores.fill_null(scores.min())

        return score

    print("| Spearman with mean rating |", " | ".join(", ".join(case) for case in cases), "|")
    print("|---" * (len(cases) + 1) + "|")
    row("`smooth_npmi`", measured("smooth_npmi"))
    row("`c_v`", measured("c_v"))
    row("`blend`, fitted on the other set", held_out(everything))
    for dropped in everything:
        row(f"… without {dropped}", held_out([name for name in everything if name != dropped]))
    row("`blend` as shipped (has seen both)", measured("blend"))
    shipped = np.mean(list(fits(everything).values()), axis=0)
    print(
        "\nMean of the fits:",
        dict(zip([*everything, "intercept"], shipped.round(3).tolist(), strict=True)),
    )
