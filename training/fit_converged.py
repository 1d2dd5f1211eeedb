"""Print topics of well-fitted models, shuffled, to be rated: python -m training.fit_converged

Most topics that users score are of this sort, and telling them apart is the hard part.
"""

import re
from functools import cache

import numpy as np
import polars as pl
import simplemma
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from benchmarks.topics import CORPORA, articles
from training.fit_topics import print_shuffled, weights

# Corpus, vocabulary, K, and how many topics to keep at each power of rarity. At 0 a topic lists
# its likeliest words; near 1 its most exclusive, as neural models do; below 0 its commonest.
FITS = [
    ("wikipedia", "lemmas", 50, {0: 50}),
    ("wikipedia", "names", 50, {0: 50, 0.9: 50, -0.4: 40}),
    ("us-news", "lemmas", 50, {0: 50}),
    ("wikipedia", "lemmas", 150, {0: 150, 0.8: 50}),
    ("bbc-lemmas", "lemmas", 70, {0: 70}),
    ("wikipedia", "names", 100, {0: 100, 0.95: 100, -0.4: 50}),
    ("us-news", "lemmas", 150, {0: 150}),
    ("wikipedia", "lemmas", 100, {0: 100, -0.4: 40}),
    ("us-news", "names", 80, {0: 50, 0.9: 60, -0.4: 30}),
]
SWEEPS, ARTICLES, EXCERPT = 300, 7000, 2500
_WORD_OR_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}\b|\b[^\W\d_]{3,}\b")


@cache
def lemma(word):
    return simplemma.lemmatize(word, lang="en").lower()


def lemmas(text):
    found = map(lemma, re.findall(r"\b[^\W\d_]{3,}\b", text.lower()))
    return [word for word in found if word.isalpha() and word not in ENGLISH_STOP_WORDS]


def names(text):
    """Words as written, with a name such as New York as one."""
    found = (word.lower().replace(" ", "_") for word in _WORD_OR_NAME.findall(text))
    return [word for word in found if word not in ENGLISH_STOP_WORDS]


def excerpts(corpus, random):
    """Each fit reads other articles, from anywhere in them, so that its topics are new."""
    if corpus != "wikipedia":
        return [t[:4000] for t in pl.read_parquet(CORPORA / f"{corpus}.parquet")["text"]]
    texts = [articles()[at] for at in random.permutation(len(articles()))[:ARTICLES]]
    starts = random.integers([max(1, len(text) - EXCERPT) for text in texts])
    return [text[start : start + EXCERPT] for text, start in zip(texts, starts, strict=True)]


def topics(seed, corpus, vocabulary, size, kept):
    random = np.random.default_rng(seed)
    analyzer = {"lemmas": lemmas, "names": names}[vocabulary]
    vectorizer = CountVectorizer(analyzer=analyzer, min_df=4, max_df=0.3)
    counts = vectorizer.fit_transform(excerpts(corpus, random))
    words, found = vectorizer.get_feature_names_out(), weights(counts, f"lda-{SWEEPS}", size, seed)
    for rarity, count in kept.items():
        for topic in random.permutation(found / np.asarray(counts.sum(0)) ** rarity)[:count]:
            top = " ".join(words[np.argsort(-topic)[:10]])
            yield corpus, f"rarity{rarity:+} {vocabulary} {size}", top


if __name__ == "__main__":
    print_shuffled([row for seed, fit in enumerate(FITS, 1) for row in topics(seed, *fit)])
