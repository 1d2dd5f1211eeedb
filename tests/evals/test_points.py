"""Limits that were typed in percentage points, since that is how gaps are printed."""

import shlex

import pytest

from tealeaves import OptionError, compare

DROPS = {"old": [1, 1, 1, 1, 0] * 40, "new": [1, 1, 1, 0, 0] * 40}


@pytest.mark.parametrize("margin", [0.25, 0.5])
@pytest.mark.parametrize("options", [{}, {"statistic": "f1", "reference": [1, 1, 1, 1, 0] * 40}])
def test_a_margin_of_half_a_point_does_not_let_a_large_loss_through(margin, options):
    with pytest.raises(OptionError, match=f"write {margin / 100:g};"):
        compare(DROPS, require="not-worse", margin=margin, **options)
    assert not compare(DROPS, require="not-worse", margin=margin / 100, **options).passed
    assert compare(DROPS, require="not-worse", margin=0.5, scale=(0, 1), **options).passed


def test_the_remedy_for_a_margin_that_was_meant_works(command, write):
    rows = "".join(f"{m},{q},{s}\n" for m, own in DROPS.items() for q, s in enumerate(own))
    given = ("compare", write("r.csv", f"model,question,score\n{rows}"), "--margin", "0.5")
    remedy = command(*given).refusal.partition("or else add ")[2].strip().rstrip(".")
    assert command(*given, *shlex.split(remedy), "--json").json["pairs"][0]["within_margin"]


def test_half_a_mark_on_a_wider_scale_is_taken_as_given():
    marks = {model: [3 + 2 * score for score in own] for model, own in DROPS.items()}
    assert compare(marks, require="not-worse", margin=0.75).passed


def test_an_error_rate_of_at_most_one_percent_is_not_read_as_any_rate():
    with pytest.raises(OptionError, match=r"write 0\.01;"):
        compare({"new": DROPS["new"]}, at_least=1, lower_is_better=True)
    assert compare({"new": [0.02, 0.03] * 50}, at_least=1, lower_is_better=True).passed
