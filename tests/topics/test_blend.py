"""`blend`, and the training that gives its weights."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from tealeaves import coherence
from tealeaves.topics.measures import blend
from tealeaves.topics.measures.embeddings import DEFAULT_MODEL, Embeddings
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from training import blend as training
from training.labelled import CONVERGED, LABELS, count, read

FARM = ["cow", "sheep", "pig", "horse", "goat", "barn"]
MUSIC = ["piano", "violin", "drum", "guitar", "flute", "song"]
DIGITS = list("123456")
CORPUS = [FARM, MUSIC, DIGITS] * 20 + [[f"x{number}"] * 6 for number in range(200)]


def scored(topics, corpus=CORPUS, **options):
    return coherence(topics, corpus, measure="blend", **options)


def test_the_labels_are_2000_or_more_distinct_topics_on_the_raters_scale():
    labels = read(LABELS, CONVERGED)
    assert labels["words"].n_unique() == labels.height >= 2000
    assert labels["rating"].is_between(1, 3).all()
    assert (labels["words"].str.split(" ").list.len() == 10).all()


def test_the_fit_recovers_known_weights():
    features = np.random.default_rng(0).normal(size=(2, 5000))
    ratings = 1 + 2 / (1 + np.exp(-(1.5 * features[0] - 0.5 * features[1] + 0.3)))
    weights = training.fit({"together": features}, ratings)
    assert [*weights["together"], *weights["intercept"]] == pytest.approx(
        [1.5, -0.5, 0.3], abs=0.02
    )
    assert blend.rating({"together": features}, weights) == pytest.approx(ratings, abs=0.01)


def test_the_shared_directions_are_the_longest_axes_whichever_way_they_point():
    vectors = np.diag([1.0, -7, 2, 6, -5, 3, 4])
    expected = np.eye(7)[[1, 3, 4, 6, 5]]
    assert training.shared_directions(vectors) == pytest.approx(expected)
    assert training.shared_directions(-vectors) == pytest.approx(expected)


def test_words_that_share_only_a_style_are_not_alike(write):
    # The first coordinate is the style. By plain cosine, each two words are at 0.64 or more.
    vectors = write("vectors.txt", "cow 4 3 0\npig 4 3 0\ndrum 4 0 3\n")
    rows = pl.DataFrame({"words": ["cow drum", "cow pig"]})
    _, terms, evidence = count(rows, write("corpus.txt", "cow pig drum\n"))
    parts = blend.ingredients(terms, evidence, HEADLINE_WINDOW, Embeddings(vectors), np.eye(1, 3))
    assert parts["alike"][0] == pytest.approx(np.array([[0, 0.3]] * 3))
    assert parts["style"][0, 0] == pytest.approx([0.8, 0.8])


@pytest.mark.usefixtures("_default_model")
class TestWithTheModel:
    def test_the_shipped_weights_are_what_training_gives(self, data):
        embeddings = Embeddings(None)
        refitted = training.stored(*training.examples(embeddings), embeddings)
        shipped = json.loads(blend.WEIGHTS.read_bytes())
        assert list(shipped) == list(refitted)
        for name, weights in refitted.items():
            assert np.array(shipped[name]) == pytest.approx(np.array(weights), abs=5e-4), name

    def test_it_agrees_with_people_better_than_the_headline(self, data):
        rated = pl.read_csv(data / "topics/rated/lau-topics.csv")
        topics = [words.split() for words in rated["words"]]
        corpus = data / "topics/wikipedia/part-0.jsonl.zst"
        scores = coherence(topics, corpus, measure=["blend", "smooth_npmi"]).topics.fill_null(0)
        ours, headline = (
            spearmanr(own["score"], rated["rating_top10"])[0]
            for own in scores.partition_by("measure")
        )
        assert ours > headline + 0.02

    def test_a_theme_beats_a_mixture_and_numbers(self):
        theme, *others = scored([FARM, FARM[:3] + MUSIC[:3], DIGITS]).topics["score"]
        assert 3 > theme > 2.5 > max(others) > min(others) > 1

    def test_a_familiar_category_beats_vague_words_that_meet_as_often(self):
        vague = ["example", "various", "typically", "form", "aspect", "certain"]
        theme, other = scored([FARM, vague], CORPUS + [vague] * 20).topics["score"]
        assert theme > other + 0.5

    def test_the_signature_follows_the_weights(self, monkeypatch, write):
        before = str(scored([FARM]).signatures[0])
        text = blend.WEIGHTS.read_text()
        monkeypatch.setattr(blend, "WEIGHTS", write("windows.json", text.replace("\n", "\r\n")))
        assert str(scored([FARM]).signatures[0]) == before
        changed = json.dumps(json.loads(text) | {"intercept": [0]})
        monkeypatch.setattr(blend, "WEIGHTS", write("changed.json", changed))
        assert str(scored([FARM]).signatures[0]) != before

    def test_other_embeddings_do_not_change_it(self, write):
        vectors = write("vectors.txt", "".join(f"{word} 1 2\n" for word in [*FARM, "topic"]))
        assert scored([FARM], embeddings=vectors).models.equals(scored([FARM]).models)

    def test_a_copy_of_the_model_needs_no_hub(self, tmp_path, monkeypatch):
        hub = pytest.importorskip("huggingface_hub")
        expected = scored([FARM]).models
        for name in ("onnx/model.onnx", "tokenizer.json"):
            (tmp_path / Path(name).name).symlink_to(hub.try_to_load_from_cache(DEFAULT_MODEL, name))
        monkeypatch.setattr(hub, "try_to_load_from_cache", None)
        assert scored([FARM], embeddings=tmp_path).models.equals(expected)

    def test_an_index_of_format_1_scores_as_its_text_does(self):
        index = Path(__file__).parents[1] / "corpus" / "index-format-1"
        text = ["A b", "a x", "b x", "a b", "x x", "x y"]
        expected = scored([["a", "b", "x"]], text, stop_words=["y"]).topics["score"].item()
        assert scored([["a", "b", "x"]], index).topics["score"].item() == pytest.approx(expected)
