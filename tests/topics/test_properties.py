"""What must hold for every measure in the table."""

import math

import numpy as np
import polars as pl
import pytest
from planted import THEMES, mixed_topics, themed_corpus
from polars.testing import assert_frame_equal

from tealeaves import coherence, measures
from tealeaves.corpus import batch

# WordNet does not know made-up words, and has tests of its own.
NAMES = [name for name in measures().measures["measure"] if name != "wordnet"]
CORPUS = themed_corpus(300)
JUNK = [f"madeup{letter}" for letter in "abcdefgh"]
TOPICS = [*mixed_topics(0, 2), JUNK, ["seaa", *JUNK[1:]], ["seaa"], [], ["seaa", "seab", "seaa"]]


@pytest.fixture(scope="module")
def score(tmp_path_factory, why_no_default_model):
    names = [name for name in NAMES if name != "blend" or not why_no_default_model]
    vectors = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    words = sorted({word for document in CORPUS for word in document})
    rows = np.random.default_rng(0).normal(size=(len(words), 4))
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, rows, strict=True))
    vectors.write_text("\n".join(lines))
    return lambda topics=TOPICS, corpus=CORPUS, **options: coherence(
        topics, corpus, measure=names, embeddings=vectors, **options
    )


@pytest.fixture(scope="module")
def base(score):
    return score()


def without(frame, *prefixes):
    return frame.filter(~pl.col("measure").str.contains(f"^({'|'.join(prefixes)})"))


def test_order_of_documents_and_workers_make_no_difference(score, base, monkeypatch):
    monkeypatch.setattr(batch, "BATCH_BYTES", 2000)
    other = score(corpus=CORPUS[::-1], threads=3)
    for name, table in base.tables.items():
        assert_frame_equal(other.tables[name], table, rel_tol=1e-9, abs_tol=1e-12)


def test_doubling_the_corpus_changes_only_measures_that_count_its_size(score, base):
    by_size = "smooth_npmi", "mimno", "rss", "blend"
    doubled, single = (
        without(result.topics, *by_size).filter(pl.col("missing_words").list.len() == 0)
        for result in (score(corpus=CORPUS * 2), base)
    )
    assert_frame_equal(doubled, single, abs_tol=1e-9)


def test_a_topic_does_not_depend_on_the_others(score, base):
    alone = without(score(TOPICS[:1]).topics, "intrusion", "diversity")
    assert_frame_equal(alone, without(base.topics, "intrusion", "diversity").filter(topic="0"))


def test_no_nan_or_infinity(base):
    for table in base.tables.values():
        for column in table.select(pl.selectors.float()):
            assert column.drop_nulls().is_finite().all(), column.name
    assert base.models["score"].null_count() == 0


def test_scores_stay_in_their_stated_range(base):
    for name, stated in measures().measures.select("measure", "range").rows():
        low, _, high = stated.partition(" to ")
        if name in NAMES and high:
            scores = base.topics.filter(measure=name)["score"].drop_nulls()
            low = -math.inf if low == "up" else float(low)
            assert scores.is_between(low - 1e-9, float(high) + 1e-9).all(), name


def test_junk_is_unscored_and_named_and_drags_its_model_down(score):
    result = score({"clean": THEMES, "junk": [*THEMES, JUNK, ["seaa", *JUNK[1:]], ["seaa"], []]})
    rows = without(result.topics, "diversity").filter(pl.col("topic").cast(int) > 3)
    assert rows["score"].is_null().all()
    assert rows.filter(topic="4")["missing_words"].to_list() == [JUNK] * rows["measure"].n_unique()
    # Random vectors have no themes to find.
    assert (without(result.pairs, "embedding", "diversity")["difference"] > 0).all()


def test_planted_themes_beat_mixed_words(score):
    shuffled = np.transpose(THEMES).reshape(4, 8).tolist()
    pairs = score({"themes": THEMES, "shuffled": shuffled}).pairs
    assert (without(pairs, "embedding", "diversity")["difference"] > 0).all()
