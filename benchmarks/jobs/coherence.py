"""`coherence` beside topica, the fastest peer, and the cost of each extra."""

from itertools import islice
from unittest import mock

import topica

from benchmarks.timing import WORK, generated, header, python, side_by_side, tealeaves
from benchmarks.topics import TOPICS, WIKIPEDIA, tokenised_file, topic_lists
from tealeaves import coherence, index
from tealeaves.topics.evidence import Reference

SCORE = """
topics = [line.split() for line in open(sys.argv[2], encoding="utf-8")]
print(topica.coherence(topics, documents, coherence_type="c_npmi").mean())
"""
FROM_TOKENS = """
import sys, topica
documents = [line.split() for line in open(sys.argv[1], encoding="utf-8")]
"""
FROM_SHARDS = r"""
import json, pathlib, re, sys, topica
from backports import zstd
word = re.compile(r"[^\W_]+")
documents = [
    word.findall(json.loads(line)["text"].lower())
    for path in sorted(pathlib.Path(sys.argv[1]).iterdir())
    for line in zstd.open(path)
]
"""
ONLY_READ = """
import sys
with open(sys.argv[1], "rb") as file:
    while file.read(1 << 20):
        pass
"""
NEVER_COMPILED = """
import os, sys, tempfile
with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
    from tealeaves.cli import run
    run(sys.argv[1:])
"""
FOUR = {"npmi": "c_npmi", "uci": "c_uci", "umass": "u_mass", "c_v": "c_v"}


def command(corpus, *options):
    return tealeaves("coherence", TOPICS, "--corpus", corpus, *options)


def first_lines(path, count):
    with path.open() as lines:
        return "".join(islice(lines, count))


def without_error_bars(topics, corpus):
    """The same run with all documents in one block, which leaves the jackknife nothing to do."""
    with mock.patch.dict(Reference.gather.__kwdefaults__, blocks=1):
        return coherence(topics, corpus)


def run():
    header()
    whole_processes()
    in_process()


def whole_processes():
    tokens = tokenised_file()
    npmi = command(tokens, "--measure", "npmi", "--tokenizer", "whitespace")
    peer = python(FROM_TOKENS + SCORE, tokens, TOPICS)
    side_by_side("NPMI, tokenised file", npmi, "topica", peer, faster=20, repeats=3)
    first = python(NEVER_COMPILED, *npmi[3:])
    side_by_side("… the first run after install", first, "later runs", npmi, repeats=3)
    side_by_side("… against only reading", npmi, "reading the bytes", python(ONLY_READ, tokens))
    small = generated("wikipedia-200.txt", lambda path: path.write_text(first_lines(tokens, 200)))
    few = command(small, "--measure", "npmi", "--tokenizer", "whitespace")
    peer = python(FROM_TOKENS + SCORE, small, TOPICS)
    side_by_side("… 200 documents", few, "topica", peer, within=1.5, repeats=15)
    raw = command(WIKIPEDIA, "--measure", "npmi")
    peer = python(FROM_SHARDS + SCORE, WIKIPEDIA, TOPICS)
    side_by_side("NPMI, raw compressed shards", raw, "`re` + topica", peer, faster=8, repeats=3)
    indexing = tealeaves("index", WIKIPEDIA, "--out", WORK / "wikipedia-index")
    side_by_side("`index`, raw shards", indexing, "NPMI", raw, repeats=3)
    five = command(tokens, "--tokenizer", "whitespace")
    side_by_side("The five main measures", five, "NPMI alone", npmi, within=2)
    reduced = command(WIKIPEDIA, "--measure", "rss_npmi_cosine")
    side_by_side("Reduced Semantic Space, raw shards", reduced, "NPMI", raw, within=5, repeats=3)
    chance = command(WIKIPEDIA, "--measure", "npmi", "--chance")
    side_by_side("NPMI with `--chance`, raw shards", chance, "without", raw, repeats=3)


def in_process():
    topics = topic_lists()
    with tokenised_file().open(encoding="utf-8") as lines:
        documents = [line.split() for line in lines]
    for names, target in ((["npmi"], 1.5), (list(FOUR), 4)):
        side_by_side(
            f"Token lists in memory: {', '.join(names)}",
            lambda names=names: coherence(topics, documents, measure=names),
            "topica",
            lambda names=names: [
                topica.coherence(topics, documents, coherence_type=FOUR[name]) for name in names
            ],
            faster=target,
            repeats=1,
        )
    stored = index(WIKIPEDIA, WORK / "wikipedia-index")
    side_by_side(
        "NPMI from an index, a warm call",
        lambda: coherence(topics, stored, measure="npmi"),
        "topica on token lists in memory",
        lambda: topica.coherence(topics, documents, coherence_type="c_npmi"),
        faster=20,
        repeats=3,
    )
    side_by_side(
        "… the five main measures",
        lambda: coherence(topics, stored),
        "with no error bars",
        lambda: without_error_bars(topics, stored),
        within=1.3,
    )
    few = documents[:500]
    side_by_side(
        "NPMI with error bars, 500 token lists",
        lambda: coherence(topics, few, measure="npmi"),
        "topica `coherence_ci`",
        lambda: topica.coherence_ci(topics, few, coherence_type="c_npmi"),
        faster=100,
        repeats=1,
    )
