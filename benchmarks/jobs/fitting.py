"""Fitting and perplexity, beside tomotopy and scikit-learn, on one thread."""

import tempfile

import numpy as np
import tomotopy
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

import tealeaves
from benchmarks.timing import header, side_by_side
from benchmarks.topics import articles
from tealeaves.corpus.sources import open_corpus
from tealeaves.models.completion import Completion
from tealeaves.models.documents import choose_held_out, pruned, read_documents
from tealeaves.models.urn import Urn, fit_urn, related_words
from tealeaves.models.weights import shares

SWEEPS = 20


def as_lists(documents):
    words = documents.vocabulary.to_numpy()[documents.words]
    return [part.tolist() for part in np.split(words, documents.starts[1:-1])]


def as_matrix(documents):
    bags, shape = documents.bags(), (len(documents), len(documents.vocabulary))
    return sparse.csr_array((bags.counts.astype(float), bags.words, bags.starts), shape)


def trained(lists, topics, iterations):
    model = tomotopy.LDAModel(k=topics, seed=1)
    for words in lists:
        model.add_doc(words)
    model.train(iterations, workers=1)
    return model


def end_to_end(texts, training, topics, iterations):
    """Ours starts from raw text, and also saves and scores. tomotopy gets the pruned tokens."""

    def ours():
        with tempfile.TemporaryDirectory() as out:
            tealeaves.fit(texts, topics=topics, iterations=iterations, out=out, threads=1)

    lists = as_lists(training)
    job = f"`fit`, LDA, {topics} topics, {iterations} sweeps"
    theirs = lambda: trained(lists, topics, iterations)  # noqa: E731
    side_by_side(job, ours, "tomotopy", theirs, within=1.15, repeats=3)


def sweeps(training, topics):
    """Each sampler carries on from where it was, and learns its prior as it goes."""

    def urn(related):
        sampler = Urn(training, related_words(training, related), topics, 1)
        return lambda: fit_urn(sampler, SWEEPS, lambda: None)

    model, plain = trained(as_lists(training), topics, SWEEPS), urn(0)
    job = f"{SWEEPS} sweeps, {topics} topics"
    theirs = lambda: model.train(SWEEPS, workers=1)  # noqa: E731
    side_by_side(f"Urn with A = I, {job}", plain, "tomotopy", theirs, within=1.5)
    for related in (10, 100):
        side_by_side(f"Urn, {related} related words, {job}", urn(related), "A = I", plain, within=3)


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


def read(texts):
    corpus = open_corpus(texts)
    return read_documents(corpus, corpus.tokenizer(None, "english"))


def run(documents=1000, iterations=500):
    texts, others = articles(1)[:documents], articles(1)[documents : 3 * documents]
    documents = read(texts)
    training = pruned(documents.only(~choose_held_out(documents.hashes, 0.1)), "Wikipedia", 5, 0.5)
    print(f"{len(training):,} articles, {len(training.words):,} tokens after pruning\n")
    header()
    end_to_end(texts, training, 50, iterations)
    for topics in (50, 150):
        sweeps(training, topics)
    held_out(others, training, 50)
