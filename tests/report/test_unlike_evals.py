"""Evals on unlike scales, or with no name, in words, figures and the table for a paper."""

import numpy as np
import pytest

from tealeaves import compare, noise

LOW, HIGH = [0, 1, 0, 0] * 25, [1, 1, 1, 0] * 25
BLEU = {"old": [30, 50, 60, 80] * 25, "new": [35, 48, 66, 81] * 25}


def suite(**evals):
    return [
        {"eval": name, "model": model, "question": f"{name}{question}", "score": score}
        for name, models in evals.items()
        for model, scores in models.items()
        for question, score in enumerate(scores)
    ]


def said(result):
    return " ".join(result.to_text().split())


def test_each_row_of_a_mixed_suite_is_in_its_own_unit():
    rows = suite(math={"old": LOW, "new": HIGH}, bleu=BLEU)
    text = said(compare(rows))
    assert "math clearly better +50.0 points" in text
    assert "25.0% 75.0% bleu too close to call +2.50 " in text
    assert "math math0 0% 100% +100 points" in text
    assert "points more questions bleu" in said(noise(rows))


def test_moves_and_noise_are_weighed_on_each_evals_own_scale():
    rows = suite(math={"old": LOW, "new": HIGH}, bleu=BLEU)
    assert compare(rows).moved["eval"].to_list() == ["math"] * 50 + ["bleu"] * 100
    drawn = noise(rows).figures["overview"].to_dict()["data"]["values"]
    moves = np.subtract(HIGH, LOW), np.subtract(BLEU["new"], BLEU["old"]) / 100
    assert [row["se"] for row in drawn] == pytest.approx([m.std() / 10 for m in moves], rel=0.05)


@pytest.mark.parametrize("analysis", [noise, compare])
def test_pass_rates_beside_scores_on_no_usual_scale_can_be_drawn(analysis):
    speeds = {model: [10.01 * score for score in own] for model, own in BLEU.items()}
    figures = analysis(suite(math={"old": LOW, "new": HIGH}, speed=speeds)).figures
    assert "Each eval is put on a scale from 0 to 1." in next(iter(figures.values())).caption


def test_an_eval_with_no_name_is_not_called_eval():
    scores = {"old": LOW, "new": [np.nan, *HIGH[1:]]}
    for result in (compare(scores), noise(scores, diagnose=True, averaging=True)):
        assert result.verdicts[0].text == "new is clearly better than old. Higher is better."
        assert "eval:" not in result.to_text()
        assert result.paper_table().columns[0].header == "Score (%)"
        assert result.pairs["eval"].to_list() == ["eval"]


def test_a_paper_shows_enough_digits_to_tell_a_clear_gap():
    table = noise({"a": [1] * 9975 + [0] * 25, "b": [1] * 9999 + [0]}).paper_table()
    assert [cell.score for cell in table.columns[0].cells.values()] == ["99.99", "99.75"]


def test_scores_that_differ_by_the_order_of_a_sum_are_both_bold():
    own = np.random.default_rng(0).random(50)
    shuffled = {f"m{seed}": np.random.default_rng(seed).permutation(own) for seed in range(6)}
    assert noise(shuffled).paper_table().to_markdown().count("**") == 12


@pytest.mark.parametrize("analysis", [noise, compare])
def test_a_caption_owns_up_to_blanks_and_reversed_scores(analysis):
    rows = suite(math={"old": LOW, "new": [None, *HIGH[1:]]}, wer=BLEU)
    caption = analysis(rows, lower_is_better_on="wer").paper_table().caption
    assert "wer as 100 minus the score" in caption
    assert "Answers with no score are left out, but a lead is clear only if" in caption
    assert "no score" not in analysis({"old": LOW, "new": HIGH}).paper_table().caption
