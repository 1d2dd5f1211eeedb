"""The public topics and corpus, in the forms that benchmarks need."""

import io
import re
from functools import cache

import polars as pl

from benchmarks.timing import DATA, generated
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


def tokenised_file():
    def make(path):
        with path.open("w", encoding="utf-8") as out:
            for text in articles():
                print(*re.findall(r"[^\W_]+", text.lower()), file=out)

    return generated("wikipedia-tokens.txt", make)


def rated_sets():
    """For each set, the top ten words and mean human rating of its topics."""
    ratings = pl.read_csv(RATED / "hoyle-ratings.csv").group_by("model", "topic").mean()
    topics = pl.read_csv(RATED / "hoyle-topics.csv")
    hoyle = topics.join(ratings, ["model", "topic"], maintain_order="left")
    lau = pl.read_csv(RATED / "lau-topics.csv").rename({"rating_top10": "score"})
    return {
        name: ([words.split()[:10] for words in frame["words"]], frame["score"].to_numpy())
        for name, frame in (("Hoyle", hoyle), ("Lau", lau))
    }
