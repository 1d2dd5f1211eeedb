import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tealeaves.cli import flag
from tealeaves.messages import options_spelled
from tealeaves.report import markdown, terminal
from tealeaves.report.blocks import Column, Heading, More, Notes, Paragraph, Table, Verdict
from tealeaves.report.numbers import Precision

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|~&$#!@:-+.=1a ", "<b>", "&amp;", "www.", "---", "1. "]


def parsed(text):
    """The tags and the visible text of a page with this text in every kind of block."""
    table = Table([Column(text, [text], numeric=False), Column("n", ["1"])])
    blocks = [Verdict(text, "done"), Heading(text), Paragraph(text), table, Notes([text])]
    page = PARSER.render(markdown.render(blocks, full=False)).replace("<!-- -->", "")
    return re.findall("<[^>]*>", page), html.unescape(re.sub("<[^>]*>", "", page))


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map(str.strip).filter(bool))
def test_any_name_stays_text_in_markdown(name):
    tags, text = parsed("NAME")
    assert parsed(name) == (tags, text.replace("NAME", name))


@pytest.mark.parametrize("live", ["@someone", "#12", "https://example", "www.example", ":smile:"])
def test_markdown_mentions_and_links_nobody(live):
    assert live not in markdown.escaped(live)


def test_the_command_prints_markdown(command, write):
    path = write("e.csv", "model,question,score\n*a*,1,0\n*a*,2,0\nb|,1,1\nb|,2,0\n")
    page = PARSER.render(command("compare", path, "--markdown").out)
    assert page.startswith("<p><strong>b| and *a* are too close to call")
    assert "<table>" in page


def lay_out(*blocks, full=False):
    return terminal.render(blocks, width=40, full=full, styled=False)


def test_control_characters_cannot_forge_a_line():
    assert lay_out(Paragraph("a\nb\x1b[2J")) == r"a\nb\x1b[2J"


def test_short_answers_cut_rows_and_names_and_full_ones_do_not():
    names = [f"{'long-' * 12}{number}" for number in range(9)]
    blocks = Table([Column("model", names, numeric=False)], 3), More("the rest", [Paragraph("end")])
    with options_spelled(flag):
        short, full = lay_out(*blocks), lay_out(*blocks, full=True)
    assert max(map(len, short.splitlines())) == 40
    assert short.endswith("long-2\n… and 6 more (--all shows them)\n\n--all shows the rest.")
    assert full.endswith(f"{names[-1]}\n\nend")


def test_numbers_keep_two_digits_of_their_noise():
    number = Precision.for_noise([0.0123, None])
    assert number.each([0.45678, -0.00001, None]) == ["0.457", "0.000", "–"]
