"""The public topics and corpus, in the forms that benchmarks need."""

import io
import re
from functools import cache

import polars as pl

from benchmarks.timing import DATA, generated
from tealeaves import index
from tealeaves.io.streams import read_text

WIKIPEDIA = DATA / "topics" / "wikipedia"
TOPICS = DATA / "topics" / "benchmark-topics.txt"
RATED = DATA / "topics" / "rated"
CORPORA = DATA / "topics" / "corpora"


def topic_lists():
    return [line.split() for line in TOPICS.read_text().splitlines()]


@cache
def articles(shards=8):
    parts = sorted(WIKIPEDIA.iterdir())[:shards]
    return [text for part in parts for text in pl.read_ndjson(io.StringIO(read_text(part)))["text"]]


def indexed():
    return generated("wikipedia-index", lambda path: index(WIKIPEDIA, path))


def tokenised_file():
    def make(path):
        with path.open("w", encoding="utf-8") as out:
            for text in articles():
                print(*re.findall(r"[^\W_]+", text.lower()), file=out)

    return generated("wikipedia-tokens.txt", make)


def rated_sets():
    """For each set, its topics by model and their mean human ratings, in the same order."""
    ratings = pl.read_csv(RATED / "hoyle-ratings.csv").group_by("model", "topic").mean()
    topics = pl.read_csv(RATED / "hoyle-topics.csv")
    hoyle = topics.join(ratings, ["model", "topic"], maintain_order="left")
    lau = pl.read_csv(RATED / "lau-topics.csv").rename({"rating_top10": "score"})
    sets = {}
    for name, frame in (("Hoyle", hoyle), ("Lau", lau.with_columns(model=pl.lit("lau")))):
        models = frame.partition_by("model")
        lists = {own["model"][0]: [words.split()[:10] for words in own["words"]] for own in models}
        sets[name] = lists, pl.concat(models)["score"].to_numpy()
    return sets
