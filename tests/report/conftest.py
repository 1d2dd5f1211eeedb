from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tealeaves

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def toy():
    return tealeaves.noise(EXAMPLES / "simulated-results.csv")


@pytest.fixture(scope="session")
def odd_names():
    """Names that mean something to HTML, JSON, JavaScript, Vega, LaTeX or a spreadsheet."""
    return [
        "</script><b>x",
        "<!--<script>",
        '<img src="x.png">',
        "a.b[0]'\"\\",
        "datum.x + 1",
        "=1+1",
        "$a_b$ & 5%",
        "constructor",
        "__proto__",
        "toString",
        "#0072b2",
        "日本語モデル",
    ]


@pytest.fixture(scope="session")
def chain():
    """Only neighbours in `words` share documents. The topic lists them shuffled."""
    words = ["ant", "bee", "cat", "dog", "eel", "fox"]
    random = np.random.default_rng(0)
    corpus = [
        f"{words[at]} {words[at + 1]} n{n}" for n, at in enumerate(random.integers(0, 5, 300))
    ]
    corpus += [f"sun moon star sky n{n}" for n in range(900)]
    topics = {
        "first": [["dog", "ant", "fox", "cat", "bee", "eel"], ["sun", "moon", "star", "sky"]],
        "second": [["sun", "moon", "ant", "missing"], ["sky", "star", "sun", "fox"]],
    }
    return tealeaves.coherence(topics, corpus)


def _fitted(folder):
    themes = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"]
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(themes[n % 3].split(), 12)) for n in range(600)]
    return tealeaves.fit(texts, model="plsi", topics=[2, 3], out=folder / "models"), texts


def _rated(folder):
    words = [[f"{letter}{n}" for letter in "abcde"] for n in range(12)]
    study, tasks = folder / "study.db", folder / "tasks.csv"
    tealeaves.study_create({"good": words[:6], "bad": words[6:]}, study, task="rating", checks=0)
    tealeaves.study_export(study, tasks)
    rows = pl.read_csv(tasks)
    is_good = pl.concat_str(pl.all(), ignore_nulls=True).str.contains(r"\ba[0-5]\b|a[0-5]b[0-5]")
    answer = pl.when(is_good).then(3).otherwise(1 + pl.int_range(pl.len()) % 5 // 4)
    answers = (rows.with_columns(rater=pl.lit(rater), answer=answer) for rater in ("r1", "r2"))
    tealeaves.study_import(study, pl.concat(answers))
    return tealeaves.study_score(study)


def _agreement():
    topics = [["cat", "dog"], ["cat", "cow"], ["cat", "hen"], ["cat", "red"]]
    corpus = ["cat dog cow hen", "cat dog cow", "cat dog", "red hen"]
    human = pl.DataFrame({"topic": [0, 1, 2, 3], "score": [3.0, 2.5, 2.0, 1.0]})
    return tealeaves.agreement(topics, corpus, human, measure="npmi")


@pytest.fixture(scope="session")
def analysed(tmp_path_factory, chain):
    """A small result of the analysis of this name."""
    folder = tmp_path_factory.mktemp("analyses")
    fitted = cache(lambda: _fitted(folder))
    scores = {"base": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10}
    skill = {"small": 20, "medium": 50, "large": 90}
    makers = {
        "noise": lambda: tealeaves.noise(scores),
        "compare": lambda: tealeaves.compare(scores),
        "plan": lambda: tealeaves.plan(questions=500),
        "published": lambda: tealeaves.published({"ours": 83.3, "theirs": 80.0}, questions=30),
        "arena": lambda: tealeaves.arena(EXAMPLES / "simulated-votes.csv"),
        "race": lambda: tealeaves.race(
            score=lambda model, question: question % 100 < skill[model],
            models=list(skill),
            questions=range(1000),
        ),
        "coherence": lambda: chain,
        "fit": lambda: fitted()[0],
        "perplexity": lambda: tealeaves.perplexity(*fitted()),
        "mixtures": lambda: tealeaves.mixtures(fitted()[0].models["path"][0], fitted()[1]),
        "study score": lambda: _rated(folder),
        "agreement": _agreement,
    }
    return cache(lambda name: makers[name]())
