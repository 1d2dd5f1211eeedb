"""Print topics of every quality, shuffled, to be rated: python -m training.fit_topics"""

import sys
from functools import cache

import numpy as np
import polars as pl
import tomotopy
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import NMF, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from benchmarks.topics import CORPORA, articles

VOCABULARIES = {
    "stopped": {"stop_words": "english", "token_pattern": r"\b[^\W\d_]{3,}\b", "max_df": 0.5},
    "numbers": {"stop_words": "english", "token_pattern": r"[^\W_]+"},
    "unstopped": {"token_pattern": r"[^\W_]+"},
    "phrases": {"stop_words": "english", "ngram_range": (1, 2), "max_df": 0.5},
}
# Corpus, vocabulary, method, K, and how many of its topics to keep.
FITS = [
    ("wikipedia", "stopped", "lda-150", 50, 50),
    ("wikipedia", "stopped", "lda-150", 200, 200),
    ("wikipedia", "stopped", "lda-30", 100, 100),
    ("wikipedia", "stopped", "lda-12", 80, 70),
    ("wikipedia", "stopped", "lda-4", 50, 30),
    ("wikipedia", "stopped", "lift-100", 150, 150),
    ("wikipedia", "stopped", "lift-15", 60, 50),
    ("wikipedia", "numbers", "lda-80", 120, 120),
    ("wikipedia", "unstopped", "lda-80", 70, 70),
    ("wikipedia", "stopped", "nmf", 80, 80),
    ("wikipedia", "stopped", "lsa", 80, 60),
    ("wikipedia", "numbers", "k-means", 100, 90),
    ("us-news", "stopped", "lda-150", 40, 40),
    ("us-news", "stopped", "lda-150", 180, 180),
    ("us-news", "stopped", "lda-20", 80, 70),
    ("us-news", "stopped", "lift-100", 100, 90),
    ("us-news", "numbers", "lda-80", 80, 80),
    ("us-news", "unstopped", "lda-80", 60, 60),
    ("us-news", "phrases", "nmf", 60, 60),
    ("us-news", "stopped", "lsa", 50, 30),
    ("bbc-lemmas", "stopped", "lda-200", 20, 20),
    ("bbc-lemmas", "stopped", "lda-200", 120, 120),
    ("bbc-lemmas", "stopped", "lda-12", 50, 40),
    ("bbc-lemmas", "stopped", "nmf", 50, 50),
    ("search-snippets", "stopped", "lda-150", 90, 90),
    ("search-snippets", "stopped", "lda-8", 40, 30),
    ("search-snippets", "stopped", "k-means", 40, 40),
    ("stackoverflow", "stopped", "lda-150", 50, 50),
    ("stackoverflow", "stopped", "nmf", 30, 30),
    ("tweets", "stopped", "lda-200", 15, 15),
    ("tweets", "stopped", "lda-200", 60, 55),
    ("tweets", "stopped", "k-means", 40, 30),
]


@cache
def counted(corpus, vocabulary):
    if corpus == "wikipedia":
        # Some endings too, where lists and references are.
        texts = [t[:3000] if n % 6 else t[-3000:] for n, t in enumerate(articles(2))]
    else:
        texts = [t[:4000] for t in pl.read_parquet(CORPORA / f"{corpus}.parquet")["text"]]
    vectorizer = CountVectorizer(min_df=4, max_features=25_000, **VOCABULARIES[vocabulary])
    return vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()


def weights(counts, method, size, seed):
    """Topics by words. `lda-30` has 30 sweeps; `lift` is LDA with its rarer words favoured."""
    name, _, sweeps = method.partition("-")
    if name in ("lda", "lift"):
        model = tomotopy.LDAModel(k=size, seed=seed)
        for row in counts:
            if row.nnz:
                model.add_doc(row.indices.repeat(row.data).astype(str).tolist())
        model.train(int(sweeps), workers=1)
        found = np.zeros((size, counts.shape[1]))
        found[:, list(map(int, model.used_vocabs))] = [
            model.get_topic_word_dist(topic) for topic in range(size)
        ]
        return found / np.asarray(counts.sum(0)) ** (0.85 if name == "lift" else 0)
    tfidf = TfidfTransformer().fit_transform(counts)
    if name == "nmf":
        return NMF(size, init="nndsvd", max_iter=25, random_state=seed).fit(tfidf).components_
    reduced = TruncatedSVD(size, random_state=seed).fit(tfidf)
    if name == "lsa":
        return reduced.components_
    points = normalize(reduced.transform(tfidf))
    clusters = MiniBatchKMeans(size, random_state=seed).fit_predict(points)
    return (clusters == np.arange(size)[:, None]) @ tfidf


def main():
    rows = []
    for seed, (corpus, vocabulary, method, size, kept) in enumerate(FITS, 1):
        counts, words = counted(corpus, vocabulary)
        found = weights(counts, method, size, seed)
        for topic in np.random.default_rng(seed).permutation(found)[:kept]:
            top = [word.replace(" ", "_") for word in words[np.argsort(-topic)[:10]]]
            rows.append((corpus, f"{method} {vocabulary} {size}", " ".join(top)))
        print(corpus, vocabulary, method, size, file=sys.stderr)
    print_shuffled(rows)


def print_shuffled(rows):
    topics = pl.DataFrame(rows, ["corpus", "fit", "words"], orient="row")
    distinct = topics.unique("words", keep="first", maintain_order=True)
    print(distinct.sample(fraction=1, shuffle=True, seed=0).write_csv(), end="")


if __name__ == "__main__":
    main()
