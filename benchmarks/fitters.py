"""Corpora to fit, and other libraries' fits of them. Those are slow, so each is kept on disk."""

import multiprocessing
import signal
import time
from functools import cache
from importlib import import_module
from itertools import product

import numpy as np
import polars as pl

import tealeaves
from benchmarks.timing import generated
from benchmarks.topics import WIKIPEDIA, articles, indexed
from tealeaves.corpus.sources import open_corpus
from tealeaves.models.completion import Completion
from tealeaves.models.documents import pruned, read_documents
from tealeaves.models.holding_out import hold_out, with_near_copies
from tealeaves.models.sweep import ITERATIONS

SWEEPS = 500
SIZES = (50, 150)
# topica is stopped at this many times our CPU time, but not before so many seconds.
PATIENCE, LEAST_SECONDS = 3, 120
OPENING_WORDS = 400


def openings(count):
    return [" ".join(text.split()[:OPENING_WORDS]) for text in articles(1)[:count]]


def short_texts(name):
    return pl.read_parquet(WIKIPEDIA.parent / "corpora" / f"{name}.parquet")["text"].to_list()


CORPORA = {
    "tweets": lambda: short_texts("tweets"),
    "snippets": lambda: short_texts("search-snippets"),
    "articles": lambda: articles(1)[:3000],
}


def read(texts):
    corpus = open_corpus(texts)
    return read_documents(corpus, corpus.tokenizer(None, "english"))


@cache
def split(corpus):
    """The training and the held-out documents, as `fit` makes them by default."""
    documents = with_near_copies(read(CORPORA[corpus]()))
    held_out = hold_out(documents, 0.1).held_out
    training = pruned(documents.only(~held_out), corpus, 5, 0.5)
    return training, documents.only(held_out).within(training.vocabulary)


def as_lists(documents):
    words = documents.vocabulary.to_numpy()[documents.words]
    return [part.tolist() for part in np.split(words, documents.starts[1:-1])]


def tomotopy_lda(lists, topics):
    import tomotopy

    model = tomotopy.LDAModel(k=topics, seed=1)
    for words in lists:
        model.add_doc(words)
    model.train(SWEEPS, workers=1)
    return [model.get_topic_word_dist(topic) for topic in range(topics)], model.used_vocabs


def topica_lda(lists, topics):
    import topica

    model = topica.LDA(topics)
    model.fit(lists, iters=SWEEPS, num_threads=1, progress=False)
    return model.topic_word, model.vocabulary


def topica_ctm(lists, topics):
    import topica

    model = topica.CTM(topics)
    model.fit(lists, num_threads=1)
    return model.topic_word, model.vocabulary


def _save_fit(peer, lists, topics, limit, path):
    """In a process of its own, which the system ends after `limit` seconds of CPU time."""
    import_module(peer.__name__.partition("_")[0])
    signal.setitimer(signal.ITIMER_PROF, limit)
    start = time.process_time()
    weights, words = peer(lists, topics)
    seconds = time.process_time() - start
    signal.setitimer(signal.ITIMER_PROF, 0)
    np.savez(path, seconds=seconds, weights=weights, words=list(words))


def peer_fit(peer, corpus, topics, limit):
    """CPU seconds, and topics by words in our order; or None for those, if it was stopped."""
    training, _ = split(corpus)

    def make(path):
        task = peer, as_lists(training), topics, limit, path
        child = multiprocessing.get_context("spawn").Process(target=_save_fit, args=task)
        child.start()
        child.join()
        if child.exitcode == -signal.SIGPROF:
            np.savez(path, seconds=limit)
        elif child.exitcode:
            raise RuntimeError(f"{peer.__name__} failed")

    kept = np.load(generated(f"{peer.__name__}-{corpus}-{topics}.npz", make))
    if "weights" not in kept:
        return float(kept["seconds"]), None
    column = {word: place for place, word in enumerate(kept["words"])}
    return float(kept["seconds"]), kept["weights"][:, [column[w] for w in training.vocabulary]]


def quality(weights, corpus):
    """Held-out perplexity, and NPMI on Wikipedia."""
    training, held_out = split(corpus)
    completion = Completion(held_out)
    perplexity = np.exp(completion.losses(weights).sum() / completion.tokens.sum())
    model = weights, training.vocabulary.to_list()
    npmi = tealeaves.coherence(model, indexed(), measure="npmi", threads=1).models["score"].item()
    return f"{perplexity:,.0f} | {npmi:.3f}"


def against_peers(model, ours, peers):
    """A row for each library, corpus and size, in CPU time from the pruned tokens."""
    print("| Fit | Library | CPU time | Against ours | Perplexity | NPMI |")
    print("|---" * 6 + "|")
    for corpus, topics in product(CORPORA, SIZES):
        training, fit = split(corpus)[0], f"{model}-{topics}, {corpus}"
        ours(training, 2, 5, 1, lambda: None)  # Compiles.
        start = time.process_time()
        weights = ours(training, topics, ITERATIONS[model], 1, lambda: None).topic_words
        own = time.process_time() - start
        print(f"| {fit} | ours | {own:.3g} s | | {quality(weights, corpus)} |", flush=True)
        for peer in peers:
            # tomotopy always finishes, so that LDA has a peer's quality to meet.
            limit = 0 if peer is tomotopy_lda else max(PATIENCE * own, LEAST_SECONDS)
            seconds, weights = peer_fit(peer, corpus, topics, limit)
            if weights is None:
                cells = f"stopped at {seconds:.3g} s | more than {seconds / own:.1f}x | none | none"
            else:
                cells = f"{seconds:.3g} s | {seconds / own:.1f}x | {quality(weights, corpus)}"
            print(f"| {fit} | {peer.__name__.partition('_')[0]} | {cells} |", flush=True)
