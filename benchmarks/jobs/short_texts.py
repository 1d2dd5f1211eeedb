"""On short texts, do topics made from the true labels beat pairs of labels glued together?"""

from collections import Counter
from itertools import chain

import polars as pl

from benchmarks.topics import WIKIPEDIA
from tealeaves import coherence

CORPORA = ("tweets", "search-snippets", "stackoverflow")


def label_topics(rows):
    """The commonest words of each label's documents, and of each two labels' taken together."""
    texts = rows.group_by("label").agg("text").sort("label")["text"].to_list()
    counts = [Counter(chain.from_iterable(map(str.split, own))) for own in texts]
    glued = [first + second for first, second in zip(counts[::2], counts[1::2], strict=False)]
    return {
        name: [[word for word, _ in own.most_common(10)] for own in each]
        for name, each in {"true": counts, "glued": glued}.items()
    }


def run():
    print("| Corpus | True | Glued | Difference | Verdict |\n|---|---|---|---|---|")
    for name in CORPORA:
        path = WIKIPEDIA.parent / "corpora" / f"{name}.parquet"
        result = coherence(label_topics(pl.read_parquet(path)), path, measure="smooth_npmi")
        (true, glued), pair = result.models["score"], result.pairs.row(0, named=True)
        gap = f"{pair['difference']:+.3f} ± {pair['se']:.3f}"
        print(f"| {name} | {true:.3f} | {glued:.3f} | {gap} | {pair['verdict']} |")
