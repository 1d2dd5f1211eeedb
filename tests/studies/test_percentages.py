"""Model precision is read as a percentage, and kept as a share."""

import polars as pl

from tealeaves import study_import, study_score


def test_model_precision_is_in_percent_and_its_gap_in_points(study):
    """Three raters of four find one model's intruders, and one of four the other's."""
    finders = {"secretone": 3, "secrettwo": 1}
    rows = [
        (
            task["code"],
            f"r{rater}",
            task["best" if (rater + at) % 4 < finders[task["model"]] else "worst"],
        )
        for kind in ("word-intrusion", "rating")
        for at, task in enumerate(study.real(kind))
        for rater in range(4)
    ]
    study_import(study.path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
    result = study_score(study.path)
    assert result.models["score"].to_list() == [0.75, 0.25, 2.5, 1.5]
    intrusion, rating = (verdict.text for verdict in result.verdicts)
    assert "model precision: +50.0 points (" in intrusion
    assert "mean rating: +1.0" in rating
    assert "points" not in rating
    text = result.to_text(full=True)
    assert "75.0%" in text
    assert " 25% " in text
    assert "0.75" not in text
    paper = result.paper_table().to_markdown()
    assert "Model precision (%) | Mean rating |" in paper
    assert "**75.0**" in paper
    assert result.figures["models"].table["score"].to_list()[:2] == [75, 25]
