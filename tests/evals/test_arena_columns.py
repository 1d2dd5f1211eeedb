"""`arena` finds what groups the votes under the names that people give it."""

import pytest

import tealeaves


def votes(question, judge):
    """Fifty people agree on each of six questions, of which x wins four: that is no evidence."""
    return [
        {
            question: f"about {at}",
            judge: f"u{who}",
            "model_a": "xy"[who % 2],
            "model_b": "yx"[who % 2],
            "winner": "x" if at < 4 else "y",
        }
        for at in range(6)
        for who in range(50)
    ]


@pytest.mark.parametrize(
    ("question", "judge"),
    [("instruction", "user_id"), ("Query", "Participant"), ("task_id", "annotator_id")],
)
def test_many_votes_on_few_questions_settle_nothing(question, judge):
    result = tealeaves.arena(votes(question, judge))
    assert result.totals["questions", "judges"].row(0) == (6, 50)
    assert result.verdicts[0].outcome == "not resolved"


def test_a_wide_lead_from_one_seat_is_not_called_close():
    rows = {
        "model_a": ["old"] * 300,
        "model_b": ["new"] * 300,
        "winner": ["new", "new", "old"] * 100,
    }
    verdict = tealeaves.arena(rows).verdicts[0]
    assert verdict.outcome == "not resolved"
    assert "order in which the answers were shown" in verdict.text
    assert "too close" not in verdict.text


TALLY = "model_a,model_b,winner,n\nx,y,x,{}\nx,y,y,20\ny,x,x,60\ny,x,y,15\n".format


def test_blank_rows_leave_a_tally_as_it_is(write):
    result = tealeaves.arena(write("votes.csv", TALLY(70) + "\n,,,\n,,,\n\n"))
    assert result.models["model", "wins"].rows() == [("x", 130), ("y", 35)]


def test_a_tally_with_an_endless_count_is_refused(command, write):
    assert "'n'" in command("arena", write("votes.csv", TALLY("inf"))).refusal
