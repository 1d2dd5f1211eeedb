"""Long topics are worked on in strips, which must change no number and bound the memory."""

import tracemalloc

import numpy as np
import pytest
from planted import themed_corpus
from polars.testing import assert_frame_equal

from tealeaves import InputError, coherence
from tealeaves.topics import evidence

CORPUS = themed_corpus(200)
WORDS = [f"x{n}" for n in range(200)]


@pytest.mark.parametrize("aggregate", ["mean", "median"])
def test_strips_give_what_whole_matrices_do(monkeypatch, aggregate):
    random = np.random.default_rng(0)
    topics = [[*random.permutation(WORDS)[:size], "absent"] for size in (30, 30, 17)]
    measures = ["smooth_npmi", "umass", "c_v", "mimno", "c_p", "tws_pmi_dice"]
    options = {"top": 31, "measure": measures, "aggregate": aggregate}
    whole = coherence(topics, CORPUS, **options)
    monkeypatch.setattr(evidence, "CELLS_AT_ONCE", 70)
    strips = coherence(topics, CORPUS, **options)
    assert_frame_equal(strips.topics, whole.topics, rel_tol=1e-9)
    assert_frame_equal(strips.diagnosis, whole.diagnosis)
    np.testing.assert_allclose(strips.associations[0], whole.associations[0])


def test_scoring_holds_few_copies_of_a_long_topics_matrix():
    topic = [f"x{n}" for n in range(500)]
    coherence([topic[:5]], CORPUS)
    tracemalloc.start()
    coherence([topic], CORPUS, top=500, measure=["smooth_npmi", "c_v"], threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The counts, by block and window size, are as large as one matrix for each replicate.
    assert peak < 3 * (21 * 500**2 * 8)


@pytest.mark.parametrize(
    ("topics", "options", "cause"),
    [
        (2, {"chance": True}, "chance=True, which scores 20 times"),
        (2, {"measure": "tws_npmi_jaccard"}, "triples of words"),
        (25, {"measure": lambda a, b: 1 / 0}, "pairs of words"),
    ],
)
def test_too_much_work_is_refused_before_any_is_done(topics, options, cause):
    long = [[f"w{topic}x{word}" for word in range(1000)] for topic in range(topics)]
    with pytest.raises(InputError, match=cause):
        coherence(long, CORPUS, top=1000, **options)


def test_too_many_models_are_refused():
    with pytest.raises(InputError, match="1,001 models is over the limit"):
        coherence({f"m{n}": [["a", "b"]] for n in range(1001)}, CORPUS)
