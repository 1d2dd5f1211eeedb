"""Corpora to fit, and other libraries' fits of them. Those are slow, so each is kept on disk."""

import time
from functools import cache

import numpy as np
import polars as pl

from benchmarks.timing import generated
from benchmarks.topics import WIKIPEDIA, articles
from tealeaves.corpus.sources import open_corpus
from tealeaves.models.documents import choose_held_out, pruned, read_documents

SWEEPS = 500
OPENING_WORDS = 400


def openings(count):
    return [" ".join(text.split()[:OPENING_WORDS]) for text in articles(1)[:count]]


def short_texts(name):
    return pl.read_parquet(WIKIPEDIA.parent / "corpora" / f"{name}.parquet")["text"].to_list()


CORPORA = {
    "articles": lambda: articles(1)[:3000],
    "openings": lambda: openings(3000),
    "few_openings": lambda: openings(1000),
    "snippets": lambda: short_texts("search-snippets"),
    "tweets": lambda: short_texts("tweets"),
}


def read(texts):
    corpus = open_corpus(texts)
    return read_documents(corpus, corpus.tokenizer(None, "english"))


@cache
def split(corpus):
    """The training and the held-out documents, as `fit` makes them by default."""
    documents = read(CORPORA[corpus]())
    held_out = choose_held_out(documents.hashes, 0.1)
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


def peer_fit(peer, corpus, topics):
    """CPU seconds, and topics by words, with the words in our order."""
    training, _ = split(corpus)

    def make(path):
        lists, start = as_lists(training), time.process_time()
        weights, words = peer(lists, topics)
        seconds = time.process_time() - start
        np.savez(path, seconds=seconds, weights=weights, words=list(words))

    kept = np.load(generated(f"{peer.__name__}-{corpus}-{topics}.npz", make))
    column = {word: place for place, word in enumerate(kept["words"])}
    return float(kept["seconds"]), kept["weights"][:, [column[w] for w in training.vocabulary]]
