"""Really fitted models, against each library's own list of top words."""

import random

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import tomotopy
from gensim import corpora, models
from gensim.models.nmf import Nmf
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from tealeaves.errors import InputError
from tealeaves.topics.read import read_topics

THEMES = [["cat", "dog", "fox", "owl"], ["sun", "moon", "star", "comet"]]
DOCUMENTS = [random.Random(n).choices(THEMES[n % 2], [12, 6, 3, 1], k=30) for n in range(40)]
TEXTS = [" ".join(document) for document in DOCUMENTS]
PLANTED = [theme[:3] for theme in THEMES]
DICTIONARY = corpora.Dictionary(DOCUMENTS)
BAGS = [DICTIONARY.doc2bow(document) for document in DOCUMENTS]


def top(source, words=3, **options):
    return [list(topic.words) for topic in read_topics(source, words=words, **options).topics]


@pytest.mark.parametrize(
    "fit",
    [
        lambda: models.LdaModel(BAGS, 2, DICTIONARY, passes=5, random_state=0),
        lambda: models.LsiModel(BAGS, 2, DICTIONARY, random_seed=0),
        lambda: Nmf(BAGS, 2, DICTIONARY, passes=5, random_state=0),
        lambda: models.HdpModel(BAGS, DICTIONARY, T=4, K=2, random_state=0),
    ],
)
def test_gensim(fit):
    model = fit()
    count = len(model.get_topics())
    assert top(model) == [[word for word, _ in model.show_topic(n, 3)] for n in range(count)]


def test_what_gensim_returns_prints_and_logs(write, caplog):
    with caplog.at_level("INFO", "gensim"):
        model = models.LdaModel(BAGS, 2, DICTIONARY, passes=5, random_state=0)
    assert sorted(top(model)) == PLANTED
    printed = model.print_topics(num_words=3)
    for source in (printed, model.show_topics(2, 3, formatted=False), write("t.txt", str(printed))):
        assert top(source) == top(model)
    assert sorted(top(model.top_topics(BAGS, topn=3))) == PLANTED
    assert top(write("t.log", caplog.text)) == top(model, 10)


def test_gensim_without_a_dictionary():
    model = models.LdaModel(BAGS, 2, passes=5, random_state=0)
    assert sorted(top((model, DICTIONARY))) == PLANTED
    with pytest.raises(InputError, match="vocabulary"):
        top(model)


@pytest.mark.parametrize("kind", [LatentDirichletAllocation, NMF])
def test_scikit_learn(kind):
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(TEXTS)
    model = kind(2, random_state=0).fit(counts)
    names = vectorizer.get_feature_names_out()
    assert sorted(top((model, vectorizer))) == PLANTED
    for vocabulary in (vectorizer, names, list(names), vectorizer.vocabulary_):
        assert top(model, vocabulary=vocabulary) == top((model, vectorizer))
        assert top([model.components_, vocabulary]) == top((model, vectorizer))
    on_frame = kind(2, random_state=0).fit(pd.DataFrame(counts.toarray(), columns=names))
    assert sorted(top(on_frame)) == PLANTED
    with pytest.raises(InputError, match=r"vocabulary.*\(model, vectorizer\)"):
        top(model)


def test_pipelines_and_searches():
    pipeline = make_pipeline(CountVectorizer(), TfidfTransformer(), NMF(2, random_state=0))
    assert sorted(top(pipeline.fit(TEXTS))) == PLANTED
    steps = make_pipeline(CountVectorizer(), LatentDirichletAllocation(2, random_state=0))
    search = GridSearchCV(steps, {"countvectorizer__min_df": [1]}, cv=2).fit(TEXTS)
    assert sorted(top(search)) == PLANTED


def trained(model):
    for document in DOCUMENTS:
        model.add_doc(document)
    model.train(100, workers=1)
    return model


@pytest.mark.parametrize("kind", [tomotopy.LDAModel, tomotopy.CTModel])
def test_tomotopy(kind):
    assert sorted(top(trained(kind(k=2, seed=1)))) == PLANTED


def test_tomotopy_leaves_out_dead_topics():
    model = trained(tomotopy.HDPModel(initial_k=12, seed=1))
    assert len(top(model)) == model.live_k < model.k


def test_tomotopy_with_several_sets_of_topics():
    with pytest.raises(InputError, match="several sets"):
        top(trained(tomotopy.PAModel(k1=2, k2=2, seed=1)))


def test_several_models_and_runs():
    first, second = (trained(tomotopy.LDAModel(k=2, seed=seed)) for seed in (1, 2))
    topics = read_topics({"lda": [first, second], "planted": THEMES}).topics
    assert [(t.model, t.run) for t in topics[::2]] == [
        ("lda", "1"),
        ("lda", "2"),
        ("planted", None),
    ]
    assert [t.model for t in read_topics([first, second]).topics[::2]] == [
        "LDAModel-1",
        "LDAModel-2",
    ]


@pytest.mark.parametrize(
    "make",
    [
        NMF,
        CountVectorizer,
        lambda: make_pipeline(CountVectorizer(), NMF()),
        tomotopy.LDAModel,
        lambda: models.LdaModel(id2word=DICTIONARY),
        lambda: models.LsiModel(id2word=DICTIONARY),
        lambda: Nmf(id2word=DICTIONARY),
        lambda: models.HdpModel(None, DICTIONARY),
    ],
)
def test_a_model_that_is_not_fitted(make):
    with pytest.raises(InputError, match="not a fitted topic model"):
        top(make())


@given(arrays(float, (3, 6), elements=st.integers(0, 3)), st.integers(1, 8))
def test_a_matrix_against_plain_sorting(weights, words):
    weights[0, 0] = 1
    terms = list("abcdef")
    expected = [
        [terms[n] for n in sorted(range(6), key=lambda n: -row[n]) if row[n]][:words]
        for row in weights
    ]
    with np.errstate(divide="ignore"):
        logs = np.log(weights / 4)
    for matrix in (weights, weights.T, weights.tolist(), scipy.sparse.csr_array(weights), logs):
        assert top((matrix, terms), words) == expected
    assert top(pd.DataFrame(weights, columns=terms), words) == expected


@pytest.mark.parametrize(
    ("matrix", "vocabulary", "cause"),
    [
        (np.ones((2, 4)), list("abc"), "2 x 4, but the vocabulary has 3"),
        (np.full((2, 3), np.nan), list("abc"), "NaN"),
        (np.ones((2, 3)), {"a": 0, "b": 1, "c": 5}, "lacks a word"),
        (np.ones((2, 3)), set("abc"), "column order"),
        (np.ones((2, 3)), CountVectorizer(), "not fitted"),
    ],
)
def test_a_bad_matrix(matrix, vocabulary, cause):
    with pytest.raises(InputError, match=cause):
        top((matrix, vocabulary))


def test_gensim_models_made_from_other_models():
    hdp = models.HdpModel(BAGS, DICTIONARY, T=4, K=2, random_state=0)
    assert top(hdp.suggested_lda_model()) == top(hdp)
    ensemble = models.EnsembleLda(
        corpus=BAGS, id2word=DICTIONARY, num_topics=2, num_models=4, passes=5, random_state=0
    )
    assert (
        sorted(top(ensemble)) == sorted(top(ensemble.generate_gensim_representation())) == PLANTED
    )


def test_a_training_log_is_a_model_only_once_it_has_every_topic(write, caplog):
    with caplog.at_level("INFO", "gensim"):
        model = models.LdaModel(BAGS, 7, DICTIONARY, passes=9, random_state=0)
        with pytest.raises(InputError, match=r"all of its 7 topics.*print_topics\(-1\)"):
            top(write("t.log", caplog.text))
        model.print_topics(-1)
        shown = [[word for word, _ in model.show_topic(n)] for n in range(7)]
        assert top(write("t.log", caplog.text)) == shown
        models.LdaModel(BAGS, 2, DICTIONARY, random_state=0)
    with pytest.raises(InputError, match="several models"):
        top(write("t.log", caplog.text))


@pytest.mark.parametrize("kind", [tomotopy.LDAModel, tomotopy.HDPModel, tomotopy.HLDAModel])
def test_a_tomotopy_summary(kind, tmp_path):
    model = trained(kind(seed=1))
    with (tmp_path / "t.txt").open("w") as file:
        model.summary(file=file, topic_word_top_n=3)
    assert sorted(top(tmp_path / "t.txt")) == sorted(top(model))
