"""Each reader of topics and of corpora beside a bare parse of the same bytes.

Both sides are whole processes that import NumPy and Polars. Corpora are read, not tokenized.
"""

import json
import random
from functools import partial

import polars as pl

from benchmarks.timing import DATA, generated, header, python, side_by_side
from tealeaves.io.streams import zstd

START = "import sys, numpy, polars as pl; path = sys.argv[1]\n"
READ_TOPICS = "from tealeaves.topics.read import read_topics; read_topics(path, words=20)"
READ_CORPUS = """
from tealeaves.corpus.sources import open_corpus
for piece in open_corpus(path).pieces(1):
    for batch in piece.read(): pass
"""

SPLIT = ("str.split", "[line.split() for line in open(path, encoding='utf-8')]")
CSV = ("Polars", "pl.read_csv(path)")
JSON_LINES = ("Polars", "pl.read_ndjson(path)")
JSON = ("msgspec", "import msgspec; msgspec.json.decode(open(path, 'rb').read())")
LINES = ("reading lines", "for line in open(path, 'rb'): pass")
FILES = ("reading each", "import pathlib; [f.read_bytes() for f in pathlib.Path(path).iterdir()]")


def topic_lines(line):
    def save(topics, path):
        path.write_text("".join(f"{line(n, words)}\n" for n, words in enumerate(topics)))

    return save


def save_table(topics, path, cell=" ".join):
    pl.DataFrame({"topic": range(len(topics)), "words": map(cell, topics)}).write_csv(path)


def save_long(topics, path):
    rows = [(n, w, 1 / rank) for n, words in enumerate(topics) for rank, w in enumerate(words, 1)]
    pl.DataFrame(rows, ["topic", "word", "weight"], orient="row").write_csv(path)


def gensim_line(number, words):
    return f"Topic {number}: " + " + ".join(f'0.010*"{word}"' for word in words)


TOPIC_FORMS = {
    "plain.txt": (topic_lines(lambda _, words: " ".join(words)), SPLIT),
    "mallet.txt": (topic_lines(lambda n, words: f"{n}\t0.25\t{' '.join(words)}"), SPLIT),
    "gensim.txt": (topic_lines(gensim_line), SPLIT),
    "table.csv": (save_table, CSV),
    "bertopic.csv": (partial(save_table, cell=str), CSV),
    "long.csv": (save_long, CSV),
    "lists.json": (lambda topics, path: path.write_text(json.dumps(topics)), JSON),
}


def save_folder(table, path):
    path.mkdir()
    for number, text in enumerate(table["text"]):
        (path / f"{number}.txt").write_bytes(text.encode())


def save_lines(table, path):
    path.write_bytes("\n".join(table["text"].str.replace_all(r"\s+", " ")).encode())


def save_compressed(table, path):
    path.write_bytes(zstd.compress(table.write_ndjson().encode()))


CORPUS_FORMS = {
    "lines.txt": (save_lines, LINES),
    "rows.jsonl": (pl.DataFrame.write_ndjson, JSON_LINES),
    "rows.jsonl.zst": (save_compressed, JSON_LINES),
    "rows.csv": (pl.DataFrame.write_csv, CSV),
    "rows.parquet": (pl.DataFrame.write_parquet, ("Polars", "pl.read_parquet(path)")),
    "folder": (save_folder, FILES),
}


def compare(what, content, forms, ours, repeats):
    for form, (save, (other, bare)) in forms.items():
        path = generated(f"{len(content)}-{what}-{form}", partial(save, content))
        side_by_side(
            f"{len(content):,} {what}, `{form}`",
            python(START + ours, path),
            other,
            python(START + bare, path),
            within=2,
            repeats=repeats,
        )


def run(topic_counts=(50, 10_000), article_counts=(200, 30_729), repeats=3):
    header()
    vocabulary = sorted(set((DATA / "topics" / "benchmark-topics.txt").read_text().split()))
    for count in topic_counts:
        topics = [random.Random(number).sample(vocabulary, 20) for number in range(count)]
        compare("topics", topics, TOPIC_FORMS, READ_TOPICS, repeats)
    articles = pl.scan_ndjson(DATA / "topics" / "wikipedia" / "*.jsonl.zst").select("text")
    for count in article_counts:
        compare("articles", articles.head(count).collect(), CORPUS_FORMS, READ_CORPUS, repeats)
