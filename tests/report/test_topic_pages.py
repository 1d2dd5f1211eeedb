"""What the pages and answers of `coherence` and `fit` tell a newcomer."""

from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import THEMES, mixed_topics, themed_corpus
from rich.cells import cell_len

from tealeaves import coherence, fit
from tealeaves.presenters.coherence import CoherencePresenter
from tealeaves.presenters.topic_rows import word_lists

CORPUS = themed_corpus(400)


def said(result):
    return " ".join(str(result).split())


@pytest.fixture
def shown(browser, tmp_path):
    page = browser.new_page(viewport={"width": 320, "height": 700})

    def show(result):
        result.to_html(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        return page

    yield show
    page.close()


def test_the_page_leads_with_unscored_topics_and_explains_itself(shown):
    intruded = [*THEMES[0][:6], THEMES[1][0]]
    models = {"odd": [THEMES[2], ["zz", "yy"], intruded, THEMES[2]], "plain": THEMES}
    page = shown(coherence(models, CORPUS, measure="smooth_npmi"))
    names = page.locator(".picker-table tbody td:first-child").all_text_contents()
    assert names[:2] == ["odd 1", "odd 2"]
    text = page.locator("main").inner_text()
    assert "1 with no score" in text
    assert "duplicate (it repeats another topic)" in text
    assert "boilerplate" not in text
    pairs = page.locator("h2:has-text('Pairs by') + .table tbody td").all_text_contents()
    assert pairs[:2] == ["plain", "odd"]
    page.locator(".picker-table select").select_option(label="odd 2")
    page.wait_for_selector(".picker-table svg text:text-is('lawa (weakest)')")


def test_the_matrix_of_a_long_topic_has_its_weakest_word():
    corpus = [[f"w{n}" for n in range(30)], ["odd", "z"]] * 20
    result = coherence([[*corpus[0], "odd"]], corpus, top=31, measure="npmi")
    (table,) = (part for part in CoherencePresenter(result).page() if hasattr(part, "figure"))
    assert table.figure.chart["layer"][-1]["data"]["word"].to_list() == ["odd (weakest)"]


def test_japanese_words_stay_whole_on_a_phone(shown):
    words = [
        "内閣総理大臣",
        "衆議院議員",
        "記者会見",
        "国土交通省",
        "東京地方裁判所",
        "選挙管理委員会",
    ]
    page = shown(coherence([words], [words, words[:3]], measure="npmi"))
    lines = page.locator(".picker-table td", has_text=" ".join(words)).evaluate(
        """cell => [...cell.textContent.matchAll(/\\S+/g)].map(word => {
          const range = new Range();
          range.setStart(cell.firstChild, word.index);
          range.setEnd(cell.firstChild, word.index + word[0].length);
          return range.getClientRects().length;
        })"""
    )
    assert lines == [1] * len(words)


def test_phrases_do_not_run_together():
    result = coherence([["new york", "city", "york city"]], ["new york city"], measure="npmi")
    assert "new york, city, york city" in said(result)


@given(st.lists(st.sampled_from(["cat", "new york", "東京都庁"]), max_size=30), st.integers(12, 60))
def test_a_list_is_cut_between_its_terms(words, width):
    (text,) = word_lists(pl.Series([["a phrase", *words]]), width)
    terms = text.removesuffix(", …").split(", ")
    assert terms == ["a phrase", *words][: len(terms)]
    assert cell_len(text) <= width
    assert text.endswith("…") == (len(terms) <= len(words))


def test_every_unfair_pair_has_its_reason_on_the_page(tmp_path):
    models = {"copies": [THEMES[0]] * 20, "a": mixed_topics(0, 2), "b": mixed_topics(1, 3)}
    coherence(models, CORPUS, measure="npmi").to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.partition("why pairs are not comparable")[2].count("rests on repeated") == 2


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    options = {"model": "plsi", "topics": [4, 12], "runs": 3, "top": 8}
    return fit(CORPUS, out=tmp_path_factory.mktemp("sweep"), **options)


def test_the_chosen_setting_is_named_in_every_figure(shown, sweep):
    page = shown(sweep)
    for figure in page.locator("figure").all():
        figure.scroll_into_view_if_needed()
        label = figure.locator("svg text:text-is('use plsi-4')").bounding_box()
        chart = figure.locator("svg").bounding_box()
        assert chart["x"] <= label["x"] <= chart["x"] + chart["width"] - label["width"]


@pytest.mark.parametrize(
    ("coherent", "told"),
    [
        (0.29, "0.010 below the highest, and with the noise that could be more than the 0.02"),
        (0.25, "0.050 below the highest, more than the 0.02"),
    ],
)
def test_the_answer_says_why_a_better_predictor_is_passed_over(sweep, coherent, told):
    scores = {"coherence": pl.Series([0.3, coherent]), "perplexity": pl.Series([200.0, 100.0])}
    settings = sweep.settings.with_columns(**scores, repeats=False)
    best = (pl.col("setting") == "plsi-12") == (pl.col("measure") == "perplexity")
    changed = replace(
        sweep, settings=settings, scores=sweep.scores.with_columns(se=0.01, best=best)
    )
    text = changed.verdicts[0].text
    assert text.startswith("Use plsi with 4 topics: it has the highest coherence. plsi-12 has")
    assert told in text
