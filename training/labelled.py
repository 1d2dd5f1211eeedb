"""The model-labelled topics, each counted in its own corpus and in Wikipedia."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.topics import CORPORA, WIKIPEDIA
from tealeaves.corpus.sources import open_corpus
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.topics.diagnosis import LIMITS, diagnose
from tealeaves.topics.evidence import Needs, Reference
from tealeaves.topics.lists import Topic
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from tealeaves.topics.terms import Terms

LABELS = Path(__file__).with_name("model-labelled-topics.csv")
# Of well-fitted models alone, and with no faults marked.
CONVERGED = LABELS.with_name("model-labelled-converged.csv")
# Cross-validation holds out whole corpora, since topics of one corpus are often near-copies.
_FOLD = pl.when(pl.col("corpus").is_in(["wikipedia", "us-news"])).then("corpus")


def read(*files):
    each = [pl.read_csv(file).with_columns(converged=file == CONVERGED) for file in files]
    return pl.concat(each, how="diagonal").with_columns(fold=_FOLD.otherwise(pl.lit("others")))


def counted(labels=None):
    """Rows of labels, their terms and their evidence, for each reference corpus in turn."""
    labels = read(LABELS) if labels is None else labels
    yield count(labels.with_columns(reference=pl.lit("whole")), WIKIPEDIA)
    for (name,), rows in labels.group_by("corpus", maintain_order=True):
        # An eighth of Wikipedia, so that no topic is counted twice in the same text.
        own = WIKIPEDIA / "part-0.jsonl.zst" if name == "wikipedia" else CORPORA / f"{name}.parquet"
        yield count(rows.with_columns(reference=pl.lit("own")), own)


def count(rows, corpus):
    tokenizer = choose_tokenizer("words", tokenised=False)
    topics = [Topic("", "", tuple(words.split())) for words in rows["words"]]
    terms = Terms.of(topics, tokenizer, 10)
    source = Reference(open_corpus(corpus), tokenizer)
    evidence = source.gather(terms, Needs({HEADLINE_WINDOW}), blocks=1)
    return rows, terms, evidence


def diagnosed_alone(rows, terms, evidence, limits=LIMITS):
    """As a rater sees them: one at a time, so that none is the duplicate of another."""
    apart = replace(terms, fits=np.arange(rows.height))
    found, _ = diagnose(apart, evidence, [""] * rows.height, limits)
    return rows.with_columns(found["kind"], found["weakest_word"])
