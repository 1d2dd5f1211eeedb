"""Fitting and perplexity, beside topica, tomotopy and scikit-learn, on one thread."""

import time
from itertools import product

import numpy as np
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

import tealeaves
from benchmarks.fitters import CORPORA, peer_fit, read, split, tomotopy_lda, topica_ctm, topica_lda
from benchmarks.timing import header, side_by_side
from benchmarks.topics import WIKIPEDIA, articles
from tealeaves.models.completion import Completion
from tealeaves.models.ctm import fit_ctm
from tealeaves.models.documents import choose_held_out, pruned
from tealeaves.models.gibbs import Urn, fit_gibbs
from tealeaves.models.related import related_words
from tealeaves.models.sweep import ITERATIONS
from tealeaves.models.weights import shares

SWEEPS = 20
FITTERS = {"lda": (fit_gibbs, [tomotopy_lda, topica_lda]), "ctm": (fit_ctm, [topica_ctm])}


def as_matrix(documents):
    bags, shape = documents.bags(), (len(documents), len(documents.vocabulary))
    return sparse.csr_array((bags.counts.astype(float), bags.words, bags.starts), shape)


def against_peers(model, corpus, topics):
    """A row for each library: CPU time from the pruned tokens, then perplexity and NPMI."""
    (ours, peers), (training, held_out) = FITTERS[model], split(corpus)
    ours(training, 2, SWEEPS, 1, lambda: None)  # Compiles.
    start = time.process_time()
    weights = ours(training, topics, ITERATIONS[model], 1, lambda: None).topic_words
    fits = {"ours": (time.process_time() - start, weights)}
    fits |= {peer.__name__: peer_fit(peer, corpus, topics) for peer in peers}
    words, completion = training.vocabulary.to_list(), Completion(held_out)
    models = {name: (weights, words) for name, (_, weights) in fits.items()}
    coherence = tealeaves.coherence(models, WIKIPEDIA, measure="npmi", threads=1).models
    for name, (seconds, weights) in fits.items():
        perplexity = np.exp(completion.losses(weights).sum() / completion.tokens.sum())
        npmi = coherence.filter(model=name)["score"].item()
        cells = f"{seconds:.3g} s | {perplexity:,.0f} | {npmi:.3f}"
        print(f"| {model}-{topics}, {corpus} | {name} | {cells} |", flush=True)


def urn_sweeps(training, topics):
    def urn(related):
        sampler = Urn(training, related_words(training, related), topics, 1)
        return lambda: [sampler.sweep() for _ in range(SWEEPS)]

    for related in (10, 100):
        job = f"Urn, {related} related words, {SWEEPS} sweeps, {topics} topics"
        side_by_side(job, urn(related), "LDA", urn(0), within=3)


def scikit_learn(training, topics):
    """Small batches, so that one pass gives real topics."""
    options = {"learning_method": "online", "batch_size": 16, "learning_offset": 1, "max_iter": 1}
    return LatentDirichletAllocation(topics, random_state=0, **options).fit(as_matrix(training))


def held_out(texts, training, topics):
    model, words = scikit_learn(training, topics), training.vocabulary.to_list()
    known = read(texts).within(training.vocabulary)
    matrix, vectorizer = as_matrix(known), CountVectorizer(vocabulary=words)
    job = f"Perplexity, {len(texts):,} articles, {topics} topics"
    side_by_side(
        f"{job}, from numbered words",
        lambda: Completion(known, 1).losses(shares(model.components_)),
        "scikit-learn",
        lambda: model.perplexity(matrix),
        faster=5,
    )
    for name, theirs in (
        ("scikit-learn from text", lambda: model.perplexity(vectorizer.transform(texts))),
        ("scikit-learn from counts", lambda: model.perplexity(matrix)),
    ):
        side_by_side(
            f"{job}, from text",
            lambda: tealeaves.perplexity((model, words), texts, threads=1),
            name,
            theirs,
            faster=5,
            repeats=3,
        )


def run(documents=1000):
    print("| Fit | Library | CPU time | Perplexity | NPMI |\n|---|---|---|---|---|")
    for fit in product(FITTERS, CORPORA, (50, 150)):
        against_peers(*fit)
    texts, others = articles(1)[:documents], articles(1)[documents : 3 * documents]
    documents = read(texts)
    training = pruned(documents.only(~choose_held_out(documents.hashes, 0.1)), "Wikipedia", 5, 0.5)
    print(f"\n{len(training):,} articles, {len(training.words):,} tokens after pruning\n")
    header()
    for topics in (50, 150):
        urn_sweeps(training, topics)
    held_out(others, training, 50)
