"""Pages in headless Chromium."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tealeaves

EXAMPLES = Path(__file__).parents[2] / "examples"
TOY = EXAMPLES / "simulated-results.csv"


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's page. It must draw every chart, log nothing and ask for nothing."""

    @contextmanager
    def show(result, width=1000, scheme="light"):
        path, trouble = tmp_path / "report.html", []
        result.to_html(path)
        size = {"width": width, "height": 800}
        page = browser.new_page(viewport=size, color_scheme=scheme, offline=True)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("request", lambda asked: asked.url == path.as_uri() or trouble.append(asked.url))
        page.goto(path.as_uri())
        settle(page)
        assert not trouble
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.close()
        assert not trouble

    return show


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")
    for chart in page.locator(".chart:visible").all():
        assert chart.evaluate(_DRAWN), chart.get_attribute("aria-label")


_DRAWN = """chart => {
  const canvas = chart.querySelector("canvas");
  if (!canvas) return chart.querySelectorAll(".role-mark > *").length > 0;
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
  return new Set(new Uint32Array(data.buffer)).size > 50;
}"""


def figure(page, name):
    return page.locator(f'figure[data-name="{name}"]')


def texts(node):
    return [text.strip() for text in node.locator("svg text").all_text_contents()]


def column(table, number):
    return table.locator(f"tbody tr:visible td:nth-child({number})").all_text_contents()


def test_the_baseline_picker_shows_differences_from_the_chosen_model(opened, toy):
    means = pl.read_csv(TOY).group_by("model").agg(pl.col("correct").mean() / 8)
    means = dict(means.rows())
    with opened(toy) as page:
        assert page.locator("figure").count() == 8
        chart = figure(page, "differences")
        chart.locator("select").select_option(label="toy-small")
        settle(page)
        dots = chart.locator(".mark-symbol.role-mark path")
        shown = dots.evaluate_all("dots => dots.map(dot => dot.__data__.datum)")
        assert {row["model"]: row["difference"] for row in shown} == pytest.approx(
            {model: mean - means["toy-small"] for model, mean in means.items()}, abs=1e-4
        )
        assert [row["verdict"] for row in shown] == [*["better"] * 4, "baseline", "worse"]
        with page.expect_download() as saving:
            chart.get_by_text("Save PNG").click()
        assert saving.value.path().read_bytes().startswith(b"\x89PNG")


def test_topics_sort_search_and_choose_their_matrix(opened, chain):
    with opened(chain) as page:
        table = page.locator(".picker-table table")
        scores = [float(cell) for cell in column(table, 2)]
        assert scores == sorted(scores)
        for descending in (False, True):
            table.locator("th").nth(1).click()
            assert [float(cell) for cell in column(table, 2)] == sorted(scores, reverse=descending)
        table.get_by_text("sun moon ant missing").click()
        settle(page)
        assert "missing (absent)" in texts(figure(page, "associations"))
        assert "missing" in column(table, 6)


def test_tables_sort_by_value_and_search(opened):
    result = tealeaves.compare(TOY, baseline="toy-medium", candidate="toy-large", margin=0.01)
    with opened(result, scheme="dark") as page:
        table = page.locator(".searchable")
        table.get_by_text("difference").click()
        changes = [float(cell) for cell in column(table, 4)]
        assert changes == sorted(changes)
        assert changes[0] < 0 < changes[-1]
        table.locator("input").fill("Q102")
        assert column(table, 1) == ["q102"]
        assert page.locator(".chart svg").first.evaluate(
            "svg => svg.style.backgroundColor === getComputedStyle(document.body).backgroundColor"
        )


def test_names_stay_text(opened, odd_names):
    names = [*odd_names, "line\u2028break"]
    random = np.random.default_rng(0)
    rows = [
        {"eval": task, "model": model, "question": question, "score": score}
        for task in odd_names[:2]
        for model in names
        for question in names
        for score in random.integers(0, 2, 3).tolist()
    ]
    with opened(tealeaves.noise(rows), scheme="dark") as page:
        assert set(texts(figure(page, "leaderboard"))) >= set(names)
        page.locator("nav select").select_option(label=odd_names[1])
        settle(page)
        assert page.locator("figure:visible").count() == 9
        for dot in page.locator("section:visible .mark-symbol.role-mark path").all()[: len(names)]:
            dot.hover(force=True)
            name = dot.evaluate("dot => dot.__data__.datum.model")
            assert name.strip() in page.locator("#vg-tooltip-element").text_content()
        assert page.locator("b, img").count() == 0


def test_japanese_topics_on_a_dark_phone(opened):
    corpus = [["地震", "津波", "震度"], ["野球", "選手", "試合"]] * 5
    result = tealeaves.coherence({"模型": [["地震", "津波", "野球"]]}, corpus)
    with opened(result, width=360, scheme="dark") as page:
        assert {"地震", "津波", "野球"} <= set(texts(figure(page, "associations")))


@pytest.mark.parametrize(
    "analyse",
    [
        lambda: tealeaves.plan(TOY, difference=0.03),
        lambda: tealeaves.plan(questions=500),
        lambda: tealeaves.published(EXAMPLES / "made-up-table.csv"),
        lambda: tealeaves.noise({"alone": [0, 1, 1]}),
        lambda: tealeaves.noise({"a": [1, 1], "b": [1, 1], "c": [1, 1]}),
        lambda: tealeaves.noise({"a": [2.5, None, 9], "b": [3, 4, 1]}, lower_is_better=True),
        lambda: tealeaves.compare({"a": [1, 0, None], "b": [None, 1, 0]}),
        lambda: tealeaves.coherence(
            {"a": [["x", "y"]], "b": [["x", "z"]]}, ["x y"], measure="npmi"
        ),
        lambda: tealeaves.coherence({"a": [["x", "y"]], "b": [["x", "z"]]}, ["x y z"]),
        tealeaves.measures,
    ],
    ids=[
        *("plan", "no pilot", "published", "one model", "no noise", "gaps", "one question"),
        *("an unscored model", "no error bars", "no figures"),
    ],
)
def test_every_kind_of_result_fits_a_phone(opened, analyse):
    result = analyse()
    with opened(result, width=360) as page:
        assert page.locator("figure[data-drawn]").count() == len(result.figures)
        first_word = repr(result).split()[0]
        assert page.locator("h1 + *").inner_text().count(first_word)


def test_a_thousand_models_are_thinned_and_any_can_be_the_baseline(opened):
    random = np.random.default_rng(0)
    result = tealeaves.noise(random.random((1000, 100)) < random.random((1000, 1)))
    last = result.models["model"][-1]
    with opened(result) as page:
        assert "150 of 1,000 models" in figure(page, "pairs").inner_text()
        chart = figure(page, "differences")
        chart.locator("select").select_option(label=last)
        settle(page)
        assert set(texts(chart)) >= set(result.models["model"][-31:])
