import math
from pathlib import Path

import naive_models
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

import tealeaves
from tealeaves import InputError
from tealeaves.models import perplexity as streaming
from tealeaves.models.completion import Completion
from tealeaves.models.documents import Documents

WORDS = [f"w{n}" for n in range(20)]
UNIFORM = np.ones((3, 20))


def value(*arguments, **options):
    return tealeaves.perplexity(*arguments, **options).models["perplexity"][0]


def sample(topics, documents, seed, length=30):
    random = np.random.default_rng(seed)
    mixtures = random.dirichlet([0.3] * len(topics), documents)
    sizes = random.integers(2, length, documents)
    return [
        random.choice(WORDS, n, p=m @ topics).tolist() for m, n in zip(mixtures, sizes, strict=True)
    ]


def some_topics(seed, count=3):
    return np.random.default_rng(seed).dirichlet([0.3] * len(WORDS), count)


def test_a_uniform_model_gives_the_vocabulary_size():
    assert value((UNIFORM, WORDS), sample(some_topics(0), 30, 0)) == pytest.approx(20)


def test_planted_topics_give_their_known_value():
    """Each document has one of four topics of five words. 1/4 is added to each topic's count."""
    topics = np.eye(4).repeat(5, 1)
    random = np.random.default_rng(0)
    corpus = [random.choice(WORDS[n % 4 * 5 :][:5], 200).tolist() for n in range(12)]
    known = 1 / (0.999 * (100.25 / 101) / 5 + 0.001 / 20)
    assert value((topics, WORDS), corpus) == pytest.approx(known, rel=1e-4)


@given(st.integers(0, 1000), st.integers(2, 19))
@settings(max_examples=8)
def test_it_matches_a_naive_estimator(seed, count):
    topics = some_topics(seed, count)
    corpus = sample(topics, 4, seed)
    loss = sum(
        naive_models.completion_loss(topics, list(map(WORDS.index, words)), 1 / count)
        for words in corpus
    )
    expected = math.exp(loss / sum(len(words) // 2 for words in corpus))
    assert value((topics, WORDS), corpus) == pytest.approx(expected, rel=2e-3)


def test_a_correlated_prior_gives_the_most_probable_mixture():
    topics = some_topics(1)
    mean, covariance = np.array([0.5, 0, -1]), np.array([[2, 1.5, -1], [1.5, 2, -1], [-1, -1, 2]])
    words = np.array(list(map(WORDS.index, max(sample(topics, 5, 1), key=len))), np.int32)
    smooth = 0.999 * topics + 0.001 / 20

    def loss(logits, part):
        return -np.log(special.softmax(logits) @ smooth[:, part]).sum()

    def objective(logits):
        return (
            loss(logits, words[::2])
            + (logits - mean) @ np.linalg.solve(covariance, logits - mean) / 2
        )

    one = np.zeros(1, int)
    completion = Completion(
        Documents(pl.Series(WORDS), words, np.array([len(words)]), one, one, one)
    )
    expected = loss(optimize.minimize(objective, mean).x, words[1::2])
    assert completion.losses(topics, np.vstack([mean, covariance])) == pytest.approx(expected, 2e-3)


def test_intervals_cover_the_true_gap():
    truth = some_topics(0)
    models = {"true": (truth, WORDS), "blurred": (truth + 0.02, WORDS)}
    corpus = sample(truth, 12_000, 0)
    gap = tealeaves.perplexity(models, corpus).pairs["difference"][0]
    pairs = [tealeaves.perplexity(models, corpus[n::120]).pairs for n in range(120)]
    assert gap < 0
    assert np.mean([p["ci_low"][0] < gap < p["ci_high"][0] for p in pairs]) > 0.89
    spread = np.std([p["difference"][0] for p in pairs])
    assert np.mean([p["se"][0] for p in pairs]) == pytest.approx(spread, rel=0.2)


def test_copies_of_documents_add_no_certainty():
    model, corpus = (some_topics(0), WORDS), sample(some_topics(0), 40, 0)
    once, thrice = (tealeaves.perplexity(model, corpus * n).models["se"][0] for n in (1, 3))
    assert thrice == pytest.approx(once)


def test_few_documents_get_no_error_bar():
    result = tealeaves.perplexity({"a": (UNIFORM, WORDS), "b": (some_topics(0), WORDS)}, [WORDS])
    assert result.models["se"].to_list() == [None, None]
    assert result.pairs["p"].to_list() == [None]
    assert "with no error bar" in " ".join(str(result).split())


def test_a_smaller_vocabulary_is_no_advantage():
    models = {"large": (UNIFORM, WORDS), "small": (UNIFORM[:, :5], WORDS[:5])}
    result = tealeaves.perplexity(models, [[*WORDS, "new"], WORDS[:4]])
    assert result.models["perplexity"].to_list() == pytest.approx([5, 5])
    assert result.models.select("words", "unknown_tokens").rows() == [(20, 1), (5, 16)]
    assert (result.words, result.tokens) == (5, 4)
    assert "know different words" in result.notes[0]
    assert "16 tokens (64.0%)" in result.notes[1]


def test_a_foreign_vocabulary_is_read_as_the_corpus_is():
    model = np.array([[1, 1, 2, 50.0]] * 2), ["Café", "CAFE\u0301", "tea", "green tea"]
    assert value(model, ["café TEA Tea Café"]) == pytest.approx(2)


def test_every_librarys_model_gets_the_same_estimator():
    import tomotopy
    from gensim.corpora import Dictionary
    from gensim.models import LdaModel
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline

    training, held_out = sample(some_topics(0), 80, 0), sample(some_topics(0), 5, 1)
    dictionary = Dictionary(training)
    gensim = LdaModel(
        list(map(dictionary.doc2bow, training)), 3, dictionary, alpha=0.7, random_state=0
    )
    lda = LatentDirichletAllocation(3, doc_topic_prior=0.9, max_iter=3, random_state=0)
    pipeline = make_pipeline(words := CountVectorizer(), lda).fit(map(" ".join, training))
    tomoto = tomotopy.LDAModel(k=3, seed=0)
    for document in training:
        tomoto.add_doc(document)
    tomoto.train(20, workers=1)
    by_hand = {
        "gensim": (gensim.get_topics(), list(dictionary.values()), 0.7),
        "sklearn": (lda.components_, list(words.get_feature_names_out()), 0.9),
        "tomotopy": (
            np.array([tomoto.get_topic_word_dist(k) for k in range(3)]),
            list(tomoto.used_vocabs),
            tomoto.alpha,
        ),
    }
    models = {"gensim": gensim, "sklearn": pipeline, "tomotopy": tomoto}
    for prior in ("flat", "own"):
        result = tealeaves.perplexity(models, held_out, prior=prior)
        for name, found in result.models.select("model", "perplexity").rows():
            topics, vocabulary, own = by_hand[name]
            loss = sum(
                naive_models.completion_loss(
                    topics / topics.sum(1)[:, None],
                    list(map(vocabulary.index, document)),
                    own if prior == "own" else 1 / 3,
                )
                for document in held_out
            )
            assert found == pytest.approx(math.exp(loss / result.tokens), rel=2e-3)
    frame = pd.DataFrame(lda.components_, columns=by_hand["sklearn"][1])
    assert value((lda, words), held_out) == value(frame, held_out) == value(pipeline, held_out)


@pytest.mark.parametrize(
    ("models", "corpus", "cause"),
    [
        ([["bare", "words"]], ["a b"], "only top words"),
        (Path(__file__).parents[2] / "examples" / "python-topics.txt", ["a b"], "only top words"),
        ((-UNIFORM, WORDS), ["a b"], "not probabilities"),
        ((UNIFORM, WORDS), ["other words w1"], "no document has two words"),
        ((UNIFORM, WORDS), [""], "empty"),
        ({"a": (UNIFORM[:, :4], WORDS[:4]), "b": (UNIFORM[:, 4:], WORDS[4:])}, ["a"], "no words"),
    ],
)
def test_what_cannot_be_scored_is_refused(models, corpus, cause):
    with pytest.raises(InputError, match=cause):
        tealeaves.perplexity(models, corpus)


@pytest.mark.parametrize("prior", ["flat", "own"])
def test_reading_in_parts_changes_nothing(prior, texts, tmp_path, monkeypatch):
    fitted = tealeaves.fit(texts, model=["lda", "ctm"], topics=4, iterations=20, out=tmp_path)
    unknown = [f"{text} café new{n % 7}" for n, text in enumerate(texts)]
    # A file is a batch, and some hold nothing to score.
    for number, part in enumerate([["the"], texts, ["zebra"], unknown, unknown[:50], ["of the"]]):
        (folder := tmp_path / "corpus").mkdir(exist_ok=True)
        (folder / f"{number}.jsonl").write_text(
            "".join(f'{{"text": "{t}"}}\n' for t in part), "utf-8"
        )
    whole = tealeaves.perplexity(fitted, folder, prior=prior)
    parts = []
    monkeypatch.setattr(streaming, "_PART_TOKENS", 1)
    monkeypatch.setattr(streaming, "Completion", lambda part: parts.append(1) or Completion(part))
    streamed = tealeaves.perplexity(fitted, folder, prior=prior)
    assert len(parts) > 3
    assert streamed.models.equals(whole.models)
    assert streamed.notes == whole.notes
    assert (streamed.documents, streamed.runs["unknown_tokens"][0]) == (30 + 350, 1 + 2 * 350)
