"""Pages in headless Chromium."""

import html
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt

import tealeaves
from tealeaves.report.figure import WIDTH

EXAMPLES = Path(__file__).parents[2] / "examples"
TOY = EXAMPLES / "simulated-results.csv"


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's page. It must draw every chart, log nothing and ask for nothing."""

    @contextmanager
    def show(result, width=1000, scheme="light", touch=False, only=None):
        path, trouble = tmp_path / "report.html", []
        result.to_html(path)
        size = {"width": width, "height": 800}
        page = browser.new_page(viewport=size, color_scheme=scheme, offline=True, has_touch=touch)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("request", lambda asked: asked.url == path.as_uri() or trouble.append(asked.url))
        if only is not None:  # Large figures are slow to draw.
            others = f"document.querySelectorAll('figure:not([data-name={only}])')"
            page.add_init_script(
                f"document.onreadystatechange = () => {others}.forEach(one => one.remove())"
            )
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


_CUT_OFF = """[...document.querySelectorAll(".chart svg text")].filter(text => {
  const [own, all] = [text, text.closest("svg")].map(node => node.getBoundingClientRect());
  return own.width && (own.left < all.left - 1 || own.right > all.right + 1);
}).map(text => text.textContent)"""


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
            {model: 100 * (mean - means["toy-small"]) for model, mean in means.items()}, abs=1e-2
        )
        assert [row["verdict"] for row in shown] == [
            *["clearly better"] * 4,
            "baseline",
            "clearly worse",
        ]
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
        table.get_by_text("gap (points)").click()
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
            assert name.strip() in page.locator("#tooltip").text_content()
        page.locator("section:visible .numbers summary").first.click()
        page.wait_for_selector(".numbers td")
        assert {name.strip() for name in column(page.locator(".numbers"), 1)} == set(names)
        assert page.locator("b, img").count() == 0


def test_japanese_topics_on_a_dark_phone(opened):
    corpus = [["地震", "津波", "震度"], ["野球", "選手", "試合"]] * 5
    result = tealeaves.coherence({"模型": [["地震", "津波", "野球"]]}, corpus)
    with opened(result, width=360, scheme="dark") as page:
        assert {"地震", "津波", "野球"} <= set(texts(figure(page, "associations")))


def test_japanese_words_stay_on_one_line(opened):
    words = [
        "緊急地震速報",
        "津波警報",
        "最大震度",
        "気象庁",
        "マグニチュード",
        "避難指示",
        "震源地",
    ]
    lines_of = """(cell, words) => words.map(word => {
      const [range, start] = [new Range(), cell.textContent.indexOf(word)];
      range.setStart(cell.firstChild, start);
      range.setEnd(cell.firstChild, start + word.length);
      return [...new Set([...range.getClientRects()].map(box => box.top))];
    })"""
    with opened(tealeaves.coherence({"模型": [words]}, [words, ["野球"]] * 5), width=320) as page:
        cell = page.locator("td", has_text=words[0]).filter(has_text=words[1]).first
        lines = cell.evaluate(lines_of, words)
    assert [len(own) for own in lines] == [1] * len(words)
    assert lines[0] != lines[-1]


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
    with opened(result, width=320, touch=True) as page:
        assert page.evaluate(_CUT_OFF) == []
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


SIZES = ["1.5B", "7B", "14B", "32B"]
RELATIVES = [f"some-laboratory/Coder-v2.5-{size}-Instruct-quantised-int4" for size in SIZES]


@pytest.fixture(scope="module")
def relatives():
    """Of 300 questions they pass the first 50, 100, 150 and 200."""
    passes = {name: np.arange(300) < 50 * (1 + at) for at, name in enumerate(RELATIVES)}
    return tealeaves.noise({name: own.astype(int) for name, own in passes.items()})


def digits(text):
    """The numbers in a text, as shares, whether or not they were written as percentages."""
    found = [float(word) for word in text.replace("%", "").split() if word != "to"]
    return [number / 100 if abs(number) > 1 else number for number in found]


def test_a_phone_tells_relatives_apart_and_a_tap_reads_a_dot(opened, relatives):
    with opened(relatives, width=320, touch=True) as page:
        chart = figure(page, "leaderboard")
        labels = [text for text in texts(chart) if "…" in text]
        assert [size in label for size, label in zip(SIZES[::-1], labels, strict=True)] == [
            True
        ] * 4
        assert page.evaluate(_CUT_OFF) == []
        dot = chart.locator(".mark-symbol.role-mark path").first
        dot.scroll_into_view_if_needed()
        box = dot.bounding_box()
        page.touchscreen.tap(box["x"] + 4, box["y"] - 8)
        tip = page.locator("#tooltip")
        name, score, *_ = tip.locator("dd").all_inner_texts()
        assert name == RELATIVES[-1]
        assert score in ("0.667", "66.7")
        assert "interval" in tip.inner_text()
        assert "ci_" not in tip.inner_text()
        assert 0 <= tip.bounding_box()["x"] <= 320 - tip.bounding_box()["width"]
        page.locator("h1").tap()
        assert tip.is_hidden()
        chart.locator("svg text", has_text="…").last.tap(force=True)
        assert tip.locator("dd").first.inner_text() == RELATIVES[0]


def test_a_figures_table_follows_its_picker_and_keeps_its_names_in_view(opened, relatives):
    with opened(relatives, width=320, touch=True) as page:
        chart = figure(page, "differences")
        chart.get_by_text("Show the numbers").tap()
        chart.locator("select").select_option(label=RELATIVES[0])
        settle(page)
        assert column(chart, 1) == RELATIVES[::-1]
        gaps = digits(" ".join(column(chart, 2)))
        assert gaps == pytest.approx([1 / 2, 1 / 3, 1 / 6, 0], abs=1e-3)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        scrolled = 0
        for scroll in page.locator(".scroll", has_text=RELATIVES[0]).all():
            scrolled += scroll.evaluate("box => (box.scrollLeft = 999, box.scrollLeft > 0)")
            box = scroll.locator("td", has_text=RELATIVES[0]).first.bounding_box()
            assert 0 <= box["x"] < box["x"] + box["width"] < 220
        assert scrolled


def test_the_button_saves_what_python_does_even_from_a_dark_phone(opened):
    random = np.random.default_rng(0)
    result = tealeaves.noise(random.random((200, 30)) < random.random((200, 1)))
    last = result.models["model"][-1]
    with opened(result, width=320, scheme="dark", touch=True, only="differences") as page:
        chart = figure(page, "differences")
        chart.locator("select").select_option(label=last)
        with page.expect_download() as saving:
            chart.get_by_text("Save SVG").tap()
        saved = ElementTree.parse(saving.value.path()).getroot()
        settle(page)
    own = result.figures["differences"].choose(last)
    words = " ".join(saved.itertext())
    assert [*saved.itertext()] == [*ElementTree.fromstring(own.to_svg()).itertext()]
    assert own.title in words
    assert f"Baseline: {last}" in words
    assert "31 of 200" in words
    assert (saved[0].get("fill"), saved.get("width")) == ("#ffffff", str(WIDTH))


def test_every_row_prints_and_in_ink(opened, tmp_path):
    random = np.random.default_rng(0)
    names = [f"model{number:03}" for number in range(123)]
    result = tealeaves.noise({name: random.random(20) for name in names})
    with opened(result, scheme="dark", only="leaderboard") as page:
        ink = "document.querySelector('.chart svg').style.backgroundColor"
        page.evaluate(f"addEventListener('beforeprint', () => window.paper = {ink})")
        page.pdf(path=tmp_path / "page.pdf")
        assert page.evaluate("paper") == "rgb(255, 255, 255)"
        assert page.locator("details[open]").count() == 0
    printed = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True)
    # Once in the figure, and once in the table that was folded away.
    assert [name for name in names if printed.count(name) < 2] == []


def test_a_long_folded_table_prints_too(opened, tmp_path):
    random = np.random.default_rng(0)
    rows = [
        {
            "model": model,
            "question": question,
            "score": random.random(),
            "part": f"p{question // 2:03}",
        }
        for model in "abcde"
        for question in range(160)
    ]
    with opened(tealeaves.compare(rows, baseline="a", by="part"), only="difference") as page:
        assert page.locator("details:not([open], .numbers) tbody tr").count() == 320
        page.pdf(path=tmp_path / "page.pdf")
    printed = subprocess.check_output(
        ["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True
    )
    assert len(re.findall(r"(?m)^\W*[b-e] +p\d{3} +too", printed)) == 320


RANKED = ["noise", "compare", "published", "arena", "race", "coherence", "fit", "perplexity"]


@pytest.mark.parametrize("name", [*RANKED, "study score", "plan", "mixtures", "agreement"])
def test_every_analysis_has_its_page_markdown_and_export(opened, analysed, name, tmp_path):
    result = analysed(name)
    verdict = result.verdicts[0].text
    with opened(result, width=320, touch=True) as page:
        assert verdict in page.locator(".verdict").first.inner_text()
        assert page.locator("figure[data-drawn]").count() == len(result.figures)
        assert page.evaluate(_CUT_OFF) == []
    shown = MarkdownIt("commonmark").enable("table").render(result.to_markdown())
    assert verdict in html.unescape(shown.replace("<!-- -->", ""))
    assert "<table>" in shown

    result.export(folder := tmp_path / "export")
    expected = {f"{table}.{suffix}" for table in result.tables for suffix in ("csv", "md", "tex")}
    if name in (*RANKED, "study score"):
        expected |= {"paper.tex", "paper.md"}
    assert {path.name for path in folder.glob("*.*")} == expected
    assert len([*folder.glob("figures/*")]) == 3 * len(result.figures)
    for numbers in folder.glob("figures/*.csv"):
        rows = pl.read_csv(numbers)
        assert rows.height
        assert not {"ci_low", "ci_high", "se", "a", "b"} & {*rows.columns}
