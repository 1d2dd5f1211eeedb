"""Measures that need no corpus, and word intrusion."""

import json
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from planted import THEMES, themed_corpus

from tealeaves import InputError, coherence
from tealeaves.topics.measures.intrusion import fit_ranker

VECTORS = {"east": (1, 0), "north": (0, 2), "between": (3, 3), "New_York": (-1, 0)}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items())
BINARY = b"".join(
    word.encode() + b" " + struct.pack("<2f", *v) + b"\n" for word, v in VECTORS.items()
)
ANIMALS, MIXED = ["dog", "cat", "horse", "cow"], ["dog", "justice", "keyboard", "thursday"]


def scores(topics, measure, corpus=None, **options):
    return coherence(topics, corpus, measure=measure, **options).topics["score"].to_list()


def test_any_function_of_two_words_is_a_measure():
    def shared_letters(a, b):
        return None if "?" in a + b else len(set(a) & set(b))

    result = coherence([["ab", "bc", "abc"], ["ab", "b", "?"]], measure=shared_letters)
    assert result.topics.select("measure", "score", "missing_words").rows() == [
        ("shared_letters", pytest.approx(5 / 3), []),
        ("shared_letters", pytest.approx(1 / 3), ["?"]),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("windows.txt", "\ufeff" + GLOVE.replace("\n", " \r\n") + "\r\n"),
        ("word2vec.vec", "4 2\n" + GLOVE),
        ("word2vec.bin", b"4 2\n" + BINARY),
    ],
)
def test_vector_files(write, name, content):
    topics = [["east", "north", "between"], ["East", "New York"], ["north_east", "east", "zzz"]]
    found = scores(topics, "embedding", embeddings=write(name, content))
    assert found == pytest.approx([2 * 0.5**0.5 / 3, -1, 1 / 5**0.5 / 3])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "some prose here"),
        ("a.txt", ""),
        ("a.txt", "x 1 2\neast 1"),
        ("a.bin", b"4 2\nx 1"),
    ],
)
def test_a_broken_vector_file_is_refused(write, name, content):
    with pytest.raises(InputError, match="word2vec or GloVe"):
        scores([["east", "north"]], "embedding", embeddings=write(name, content))


@pytest.mark.usefixtures("_default_model")
def test_the_default_model_gives_its_published_similarities():
    # From the Sentence Transformers quickstart, for all-MiniLM-L6-v2.
    a, b, c = "The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."
    found = scores([[a, b], [a, c], [b, c]], "embedding")
    assert found == pytest.approx([0.6660, 0.1046, 0.1411], abs=2e-4)


def test_wordnet():
    pytest.importorskip("nltk")
    if not Path("/usr/share/wordnet").is_dir():
        pytest.skip("the wordnet system package is absent")
    result = coherence(
        [ANIMALS, MIXED, ["dogs", "cats", "qqq"], ["car", "automobile"]], measure="wordnet"
    )
    animals, mixed, plurals, synonyms = result.topics["score"]
    assert animals > mixed
    # NLTK's WordNet how-to gives 0.857 for dog and cat.
    assert (plurals, synonyms) == (pytest.approx(0.857 / 3, abs=1e-3), 1)
    assert result.topics["missing_words"].to_list() == [[], [], ["qqq"], []]


def test_missing_resources_are_named(tmp_path):
    with pytest.raises(InputError, match="no WordNet database"):
        scores([ANIMALS], "wordnet", wordnet=tmp_path)
    with pytest.raises(InputError, match=r"no model with onnx/model\.onnx"):
        scores([ANIMALS], "embedding", embeddings=tmp_path)


def test_diversity_is_the_share_of_unique_words():
    models = {"varied": [["a", "b"], ["c", "d"]], "repeats": [["a", "b"], ["A", "c"]]}
    result = coherence(models, measure="diversity")
    assert result.models.select("score", "se").rows() == [(1, None), (3 / 4, None)]


def test_the_ranker_is_a_linear_svm():
    svm = pytest.importorskip("sklearn.svm")
    gaps = np.random.default_rng(0).normal(0.3, 1, (200, 5))
    signs = np.resize([1, -1], len(gaps))
    peer = svm.LinearSVC(fit_intercept=False, tol=1e-10).fit(gaps * signs[:, None], signs)
    np.testing.assert_allclose(fit_ranker(gaps), peer.coef_[0], atol=1e-5)


def test_intruders_are_found_in_themes_and_at_chance_in_filler():
    filler = np.arange(200).reshape(40, 5).astype(str)
    models = {"themes": THEMES, "filler": np.char.add("x", filler).tolist()}
    themes, chance = coherence(models, themed_corpus(2000), measure="intrusion").models["score"]
    assert themes == 1
    assert chance == pytest.approx(1 / 6, abs=0.08)


def test_a_tie_is_not_a_hit():
    # The last topic's words never meet anything, so all six candidates look alike.
    loners = [f"lone{number}" for number in range(5)]
    corpus = themed_corpus(300) + [[word] for word in loners]
    assert scores([*THEMES, loners], "intrusion", corpus)[-1] == 0


def test_intrusion_needs_another_topic():
    result = coherence(THEMES[:1], themed_corpus(100), measure="intrusion")
    assert result.topics["score"].to_list() == result.models["score"].to_list() == [None]
    assert "other topics to draw intruders from" in result.notes[0]


def test_every_path_may_start_with_a_tilde(write, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("topics", "east north the")
    write("corpus.txt", "the east and the north")
    write("stop.txt", "the and")
    write("glove.txt", GLOVE)
    options = {"measure": "embedding", "stop_words": "~/stop.txt", "embeddings": "~/glove.txt"}
    for topics in ("~/topics", ["~/topics"], {"m": "~/topics"}, Path("~/topics"), "m=~/topics"):
        result = coherence(topics, "~/corpus.txt", **options)
        assert (result.tokens, result.topics["missing_words"].to_list()) == (2, [["the"]])
    with pytest.raises(InputError, match=f"^{tmp_path}: there is no WordNet"):
        coherence([ANIMALS], measure="wordnet", wordnet="~")


@pytest.mark.usefixtures("_default_model")
def test_the_model_keeps_to_the_threads_given(monkeypatch):
    import onnxruntime

    sessions, session = [], onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *a: sessions.append(session(*a)) or sessions[-1]
    )
    scores([ANIMALS], "embedding", threads=1)
    assert [one.get_session_options().intra_op_num_threads for one in sessions] == [1]


@pytest.fixture
def sentence_model(write, monkeypatch):
    """A folder in which "a b" has the token vectors (1, 0) and (0, 2), and "a" the first."""
    runtime, tokenizers = map(pytest.importorskip, ("onnxruntime", "tokenizers"))
    tokenizer = tokenizers.Tokenizer.from_str(
        json.dumps({
            "version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"},
            "model": {"type": "WordLevel", "vocab": {"a": 0, "b": 1}, "unk_token": "a"},
        })
    )  # fmt: skip
    session = SimpleNamespace(
        get_inputs=lambda: [SimpleNamespace(name="input_ids")],
        run=lambda _, inputs: [np.diag([1.0, 2.0])[inputs["input_ids"]]],
    )
    monkeypatch.setattr(runtime, "InferenceSession", lambda *_: session)
    write("model/tokenizer.json", tokenizer.to_str())
    return write("model/model.onnx", "").parent


@pytest.mark.parametrize(
    ("pooling", "cosine"),
    [
        ({"pooling_mode": "cls"}, 1),
        ({"pooling_mode": "lasttoken"}, 0),
        ({"pooling_mode": "weightedmean"}, 17**-0.5),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, 5**-0.5),
        ({"pooling_mode": ["cls", "max"]}, 2 / 12**0.5),
        ({"pooling_mode": ["cls", "mean"]}, 0.5**0.5),
        ({"pooling_mode_cls_token": True, "pooling_mode_max_tokens": True}, 2 / 12**0.5),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, 0),
    ],
)
def test_a_sentence_model_is_pooled_as_it_says(sentence_model, write, pooling, cosine):
    write("model/1_Pooling/config.json", json.dumps(pooling))
    found = scores([["a", "a b"]], "embedding", embeddings=sentence_model)
    assert found == pytest.approx([cosine])


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("1_Pooling/config.json", {"pooling_mode": "attention"}, "attention, is not known"),
        ("modules.json", [{"path": "2_Dense", "type": "models.Dense"}], "Dense layer"),
    ],
)
def test_a_step_that_cannot_be_run_is_not_skipped(sentence_model, write, name, settings, cause):
    write(f"model/{name}", json.dumps(settings))
    with pytest.raises(InputError, match=cause):
        scores([["a", "b"]], "embedding", embeddings=sentence_model)
