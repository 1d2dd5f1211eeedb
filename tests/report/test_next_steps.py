"""The advice names what really stands in the way of an answer."""

import numpy as np
import pytest

from tealeaves import compare, noise

LOW, HIGH = [0, 1, 0, 1] * 50, [1, 1, 0, 1] * 50


def said(result):
    return " ".join(result.to_text().split())


def advice(result):
    return " ".join(result.to_text().partition("Next: ")[2].partition("\n\n")[0].split())


def blanked(scores, count):
    return [np.nan] * count + scores[count:]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("lower", [False, True])
def test_a_lead_that_blanks_undo_asks_for_them_and_not_for_questions(order, lower):
    ahead, behind = (LOW, HIGH) if lower else (HIGH, LOW)
    scores = dict([("steady", behind), ("flaky", blanked(ahead, 80))][::order])
    result = compare(scores, lower_is_better=lower)
    assert "flaky leads on the scored answers, but not clearly" in result.verdicts[0].text
    assert advice(result).startswith("the blank scores leave this open")
    assert "ignore_blanks" in advice(result)
    assert "detectable" not in result.figures
    (verdict,) = noise(scores, lower_is_better=lower).verdicts
    assert "Its lead over steady does not hold if its blanks were failures." in verdict.text
    assert "blank" not in advice(compare(scores, lower_is_better=lower, ignore_blanks=True))


def test_blanks_are_blamed_only_where_they_outweigh_chance():
    def scores(blanks):
        return {"old": LOW, "new": blanked([*LOW[:-2], 1, 0], blanks)}

    assert "blank" not in advice(compare(scores(2)))
    assert advice(compare(scores(160), margin=0.2)).startswith("the blank scores")
    assert advice(compare(scores(160), require="better")).endswith("Fill them in.")


def test_a_gate_that_more_questions_could_open_says_so():
    scores = {"old": [1] * 1000, "new": [0] * 30 + [1] * 970}
    within, beyond = (compare(scores, require="not-worse", margin=m) for m in (0.035, 0.02))
    assert (within.verdict, within.passed) == ("worse", False)
    assert advice(within).startswith("the loss seen is within the margin")
    assert advice(beyond).startswith("this needs no more data")


def test_a_gate_that_is_met_does_not_seem_to_need_more():
    result = compare({"old": LOW, "new": [1, *LOW[1:]]}, require="not-worse", margin=0.018)
    assert (result.verdict, result.passed) == ("not resolved", True)
    assert advice(result).startswith("the requirement is met, and needs no more data. Either")


def test_a_cost_that_doubles_asks_for_its_scale():
    dollars = np.linspace(0.001, 0.002, 200)
    scores = {"old": dollars, "new": 2 * dollars}
    assert advice(compare(scores, lower_is_better=True)).endswith("state them with `scale`.")
    assert "state them with `scale`." in said(noise(scores, lower_is_better=True))
    assert compare(scores, lower_is_better=True, scale=(0, 0.01)).verdict == "worse"


def test_a_median_that_stays_put_does_not_claim_that_the_questions_did():
    result = compare({"old": HIGH, "new": [1] * 200}, statistic="median")
    assert "Compare the means too" in advice(result)


def test_a_model_that_never_passes_is_not_taken_for_a_cache():
    varied, cached = [[0, 1], [1, 1], [0, 0]] * 10, [[1, 1], [0, 0], [0, 0]] * 10
    notes = noise({"varied": varied, "cached": cached, "weak": [[0, 0]] * 30}).notes
    (note,) = (note for note in notes if note.code == "identical-samples")
    assert note.startswith("More samples of cached would not help")


def test_a_suite_says_how_to_detect_smaller_gaps_only_where_there_are_gaps():
    rows = [
        {"eval": name, "model": model, "question": f"{name}{question}", "score": score}
        for name, models in {"both": {"a": LOW, "b": HIGH}, "alone": {"a": LOW}}.items()
        for model, scores in models.items()
        for question, score in enumerate(scores)
    ]
    assert "more questions alone 1 200 – –" in said(noise(rows))
