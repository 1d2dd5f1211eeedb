import numpy as np
import polars as pl
import pytest

from tealeaves import study_create, study_import, study_score
from tealeaves.studies.store import JUDGE, open_study


@pytest.fixture
def rated(tmp_path, key):
    """Equal models, a judge that marks one of them up, and people on the first topics of each."""

    def make(topics):
        models = {m: [[f"{m}{t}w{r}" for r in range(10)] for t in range(60)] for m in "ab"}
        study_create(models, tmp_path / "s.db", task="rating", checks=0)
        study, rows = key(tmp_path / "s.db"), []
        with open_study(study.path) as opened, opened.database:
            judge = opened.rater(JUDGE, "stub")
            for task in study.tasks:
                topic = int(task["words"][0][1:].partition("w")[0])
                truth, worth = 1 + topic % 2, task["scores"]
                opened.record(judge, task["id"], worth.index(truth + (task["model"] == "b")))
                if topic < topics:
                    rows.append((task["code"], "r1", task["options"][worth.index(truth)]))
        study_import(study.path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
        return study_score(study.path)

    return make


def test_peoples_few_answers_correct_a_judges_many(rated):
    result = rated(15)
    assert result.pairs.filter(labelled_by="model")["verdict"].item() == "worse"
    assert result.corrected_pairs["verdict"].item() == "not resolved"
    corrected = result.corrected.sort("model")
    assert np.allclose(corrected["score", "bias"], [[1.5, 0], [1.5, 1]])
    assert corrected["labels"].to_list() == [15, 15]
    assert "corrected" in result.verdicts[0].text
    assert "The judge against people" in result.to_text()


def test_too_few_answers_correct_nothing(rated):
    result = rated(4)
    assert result.corrected is None
    assert "not-corrected" in [note.code for note in result.notes]
