"""Topics of each bad kind."""

import numpy as np
import polars as pl

from tealeaves import coherence
from training.labelled import LABELS, count, diagnosed_alone


def walked_chains(words, corpus, random, count=50, length=7):
    """Each word goes with the one before it, and not with those three or more back."""
    strength = coherence([words], corpus, measure="smooth_npmi", top=len(words)).associations[0]
    chains = []
    while len(chains) < count:
        chain = [random.integers(len(words))]
        while len(chain) < length:
            fits = (strength[chain[-1]] > 0.2) & (strength[chain[:-2]] < 0.05).all(0)
            fits[chain] = False
            if not fits.any():
                break
            chain.append(random.choice(np.flatnonzero(fits)))
        else:
            chains.append([words[at] for at in chain])
    return chains


def built_topics(corpus, seed):
    """From the best model-labelled topics of Wikipedia: as they are, and spoiled."""
    random = np.random.default_rng(seed)
    best = pl.read_csv(LABELS).filter(pl.col("rating") >= 2.8, corpus="wikipedia")["words"][:150]
    good = [words.split() for words in best]

    pool = sorted({word for words in good for word in words})[:1000]

    def other():
        return good[random.integers(len(good))]

    def stranger():
        return other()[random.integers(10)]

    return {
        "rated good": ("coherent", good),
        "one word swapped": ("intruded", [[*words[:9], stranger()] for words in good]),
        "two halves": ("intruded", [words[:5] + other()[:5] for words in good]),
        "ten sources": ("random", [[stranger() for _ in range(10)] for _ in good]),
        "chains": ("chained", walked_chains(pool, corpus, random)),
    }


def kinds_found(built, corpus):
    """The diagnosis of each topic on its own, beside how it was built."""
    rows = [(name, " ".join(words)) for name, (_, lists) in built.items() for words in lists]
    return diagnosed_alone(*count(pl.DataFrame(rows, ["built", "words"], orient="row"), corpus))
