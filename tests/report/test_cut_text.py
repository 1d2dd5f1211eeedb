"""Prose and lists of words lose their end, at a word."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import tealeaves
from tealeaves.report.names import cut_at_end


@pytest.mark.parametrize(
    ("text", "size", "gap", "expected"),
    [
        ("mueller investigation justice barr", 34, " ", "mueller investigation justice barr"),
        ("mueller investigation justice barr", 30, " ", "mueller investigation …"),
        ("mueller investigation justice barr", 31, " ", "mueller investigation justice …"),
        ("open, wimbledon, andy murray, …", 26, ", ", "open, wimbledon, …"),
        ("a 外卖送餐态度百度配送", 11, " ", "a 外卖送餐…"),
    ],
)
def test_text_is_cut_at_its_last_gap_that_fits(text, size, gap, expected):
    assert cut_at_end(text, size, gap) == expected


@given(st.text("ab 外,", max_size=40), st.integers(4, 30), st.sampled_from([" ", ", "]))
def test_what_is_left_fits_and_is_the_start(text, size, gap):
    cut = cut_at_end(text, size, gap)
    assert cell_len(cut) <= size
    assert text.startswith(cut.removesuffix("…"))


def test_a_narrow_terminal_shows_a_topics_first_words_whole():
    words = ["mueller", "investigation", "counsel", "justice", "attorney", "barr", "comey"]
    shown = tealeaves.coherence([words], measure="diversity").to_text(width=50)
    [row] = [line for line in shown.splitlines() if "mueller" in line]
    assert row.endswith("  mueller investigation counsel …")
