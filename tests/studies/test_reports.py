"""What the reports of `study score` and `agreement` say, and what they keep to themselves."""

import numpy as np
import polars as pl
import pytest

from tealeaves import agreement, study_create, study_import, study_score

OPENING = "社外秘の文書です。気象庁は今朝、各地で強い揺れを観測したと発表しました。"


@pytest.fixture
def japanese(tmp_path, key):
    topics = [[f"{theme}{rank}" for rank in "一二三四五六七八"] for theme in "雨桃象駅税肩"]
    theta = np.random.default_rng(0).dirichlet(np.ones(6), 12)
    texts = [f"{OPENING * 3}{number}" for number in range(12)]
    path = tmp_path / "s.db"
    study_create(topics, path, task="topic-intrusion", weights=(theta, texts), checks=0)
    rows = [(task["code"], "r", task["best"]) for task in key(path).tasks]
    study_import(path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
    return path


def labels(result):
    return [
        bar["task"] for bar in result.figures["intrusions"].to_dict()["layer"][0]["data"]["values"]
    ]


def test_no_output_holds_a_document_by_default(japanese):
    result = study_score(japanese)
    for output in (result.to_html(), result.to_json(), result.to_text(full=True)):
        assert "社外秘" not in output
        assert "社外秘".encode("unicode_escape").decode() not in output
    assert len(set(labels(result))) == 12
    assert all("一, " in label for label in labels(result))


def test_documents_that_are_asked_for_are_shown_in_any_script(japanese):
    result = study_score(japanese, show_documents=True)
    assert result.tasks["text"].str.starts_with(OPENING).all()
    assert len(set(labels(result))) == 12
    assert all(OPENING in label for label in labels(result))


def test_a_lead_is_claimed_only_over_rivals_that_were_compared():
    """In one corpus, topic n's two words meet n times. In the other, that is reversed."""
    topics = [[f"a{n}", f"b{n}"] for n in range(12)]

    def corpus(meetings):
        together = [f"a{n} b{n}" for n, times in enumerate(meetings) for _ in range(times)]
        return together + [word for topic in topics for word in topic] * 5

    corpora = {"right": corpus(range(1, 13)), "wrong": corpus(range(12, 0, -1))}
    human = pl.DataFrame({"topic": range(12), "score": [1, 0, *range(2, 12)]})
    result = agreement(topics, corpora, human, measure=["npmi", "umass"])
    text = " ".join(str(result).split())
    assert text.startswith("npmi on right has the highest agreement")
    assert "It is clearly better than npmi on wrong." in text
    assert "It was not compared with umass on wrong." in text
    assert "every other" not in text
