"""Perplexity: its memory on a large corpus, and its time beside scikit-learn's on one thread."""

from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

import tealeaves
from benchmarks import timing
from benchmarks.fitters import read
from benchmarks.timing import generated, header, measure, side_by_side
from benchmarks.topics import WIKIPEDIA, articles, indexed, tokenised_file
from tealeaves.models.completion import Completion
from tealeaves.models.documents import pruned
from tealeaves.models.weights import shares

ARTICLES, TOPICS = 1000, 50


def as_matrix(documents):
    bags, shape = documents.bags(), (len(documents), len(documents.vocabulary))
    return sparse.csr_array((bags.counts.astype(float), bags.words, bags.starts), shape)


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


def streaming(texts):
    def fit(path):
        tealeaves.fit(texts, topics=TOPICS, iterations=50, out=path)

    model = generated("perplexity-model", fit)
    corpora = {"compressed": WIKIPEDIA, "plain text": tokenised_file(), "index": indexed()}
    for name, corpus in corpora.items():
        seconds, megabytes = measure(timing.tealeaves("perplexity", model, "--corpus", corpus))
        cells = f"{seconds:.3g} s, {megabytes:,.0f} MB | | | under 500 MB"
        print(f"| `perplexity`, 66.6M tokens, {name} | {cells} |", flush=True)


def run():
    texts, others = articles(1)[:ARTICLES], articles(1)[ARTICLES : 3 * ARTICLES]
    header()
    streaming(texts)
    held_out(others, pruned(read(texts), "Wikipedia", 5, 0.5), TOPICS)
