"""Corpora to fit, and other libraries' fits of them. Those are slow, so each is kept on disk."""

import multiprocessing
import signal
import time
from functools import cache
from importlib import import_module
from itertools import product
from statistics import fmean

import numpy as np
import polars as pl
from scipy.stats import sem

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


def tomotopy_lda(lists, topics, seed):
    import tomotopy

    model = tomotopy.LDAModel(k=topics, seed=seed)
    for words in lists:
        model.add_doc(words)
    model.train(SWEEPS, workers=1)
    return [model.get_topic_word_dist(topic) for topic in range(topics)], model.used_vocabs


def topica_lda(lists, topics, seed):
    import topica

    model = topica.LDA(topics, seed=seed)
    model.fit(lists, iters=SWEEPS, num_threads=1, progress=False)
    return model.topic_word, model.vocabulary


def topica_ctm(lists, topics, seed):
    import topica

    model = topica.CTM(topics, seed=seed)
    model.fit(lists, num_threads=1)
    return model.topic_word, model.vocabulary


def _save_fit(peer, lists, topics, seed, limit, path):
    """In a process of its own, which the system ends after `limit` seconds of CPU time."""
    import_module(peer.__name__.partition("_")[0])
    signal.setitimer(signal.ITIMER_PROF, limit)
    start = time.process_time()
    weights, words = peer(lists, topics, seed)
    seconds = time.process_time() - start
    signal.setitimer(signal.ITIMER_PROF, 0)
    np.savez(path, seconds=seconds, weights=weights, words=list(words))


def peer_fit(peer, corpus, topics, seed, limit):
    """CPU seconds, and topics by words in our order; or None for those, if it was stopped."""
    training, _ = split(corpus)

    def make(path):
        task = peer, as_lists(training), topics, seed, limit, path
        child = multiprocessing.get_context("spawn").Process(target=_save_fit, args=task)
        child.start()
        child.join()
        if child.exitcode == -signal.SIGPROF:
            np.savez(path, seconds=limit)
        elif child.exitcode:
            raise RuntimeError(f"{peer.__name__} failed")

    kept = np.load(generated(f"{peer.__name__}-{corpus}-{topics}-{seed}.npz", make))
    if "weights" not in kept:
        return float(kept["seconds"]), None
    column = {word: place for place, word in enumerate(kept["words"])}
    return float(kept["seconds"]), kept["weights"][:, [column[w] for w in training.vocabulary]]


def own_fit(fitter, corpus, topics, iterations, seed):
    training, _ = split(corpus)
    fitter(training, 2, 5, 1, lambda: None)  # Compiles.
    start = time.process_time()
    weights = fitter(training, topics, iterations, seed, lambda: None).topic_words
    return time.process_time() - start, weights


def quality(weights, corpus):
    """Held-out perplexity, and NPMI on Wikipedia."""
    training, held_out = split(corpus)
    completion = Completion(held_out)
    perplexity = np.exp(completion.losses(weights).sum() / completion.tokens.sum())
    model = weights, training.vocabulary.to_list()
    npmi = tealeaves.coherence(model, indexed(), measure="npmi", threads=1).models["score"].item()
    return perplexity, npmi


def _cells(fits, corpus, own_seconds):
    seconds = fmean(seconds for seconds, _ in fits)
    times = f"{seconds:.3g} s | {seconds / own_seconds:.1f}x"
    if any(weights is None for _, weights in fits):
        return f"stopped at {times} or more | none | none"
    perplexity, npmi = np.array([quality(weights, corpus) for _, weights in fits]).T
    error = f" ± {sem(npmi):.3f}" if len(fits) > 1 else ""
    return f"{times} | {perplexity.mean():,.1f} | {npmi.mean():.3f}{error}"


def against_peers(model, ours, peers, short_text_seeds=1):
    """A row for each library, corpus and size, in CPU time from the pruned tokens."""
    print("| Fit | Library | CPU time | Against ours | Perplexity | NPMI |")
    print("|---" * 6 + "|")
    for corpus, topics in product(CORPORA, SIZES):
        name = f"{model}-{topics}, {corpus}"
        seeds = [1] if corpus == "articles" else range(1, short_text_seeds + 1)
        fits = [own_fit(ours, corpus, topics, ITERATIONS[model], seed) for seed in seeds]
        own = fmean(seconds for seconds, _ in fits)
        print(f"| {name} | ours | {_cells(fits, corpus, own)} |", flush=True)
        for peer in peers:
            # tomotopy always finishes, so that LDA has a peer's quality to meet.
            limit = 0 if peer is tomotopy_lda else max(PATIENCE * own, LEAST_SECONDS)
            fits = [peer_fit(peer, corpus, topics, seed, limit) for seed in seeds]
            library = peer.__name__.partition("_")[0]
            print(f"| {name} | {library} | {_cells(fits, corpus, own)} |", flush=True)
