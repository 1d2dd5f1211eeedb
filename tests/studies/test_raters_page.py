"""The raters' page when things go wrong, by touch on a phone 320 px wide."""

import re

import pytest

from tealeaves import study_create, study_serve

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
WIDTH = 320


@pytest.fixture
def server(tmp_path, models, weights):
    """Topic intrusion, with documents that are longer than the screen."""
    long = {name: (theta, [text * 50 for text in own]) for name, (theta, own) in weights.items()}
    path = tmp_path / "s.db"
    study_create(models, path, task="topic-intrusion", weights=long, documents=3, checks=0)
    with study_serve(path, raters=2, port=0) as server:
        yield server


@pytest.fixture
def stored(server, tmp_path, key):
    """The text of each option that was saved."""
    study = key(tmp_path / "s.db")
    return lambda: [
        study.tasks[row["task"]]["options"][row["choice"]]
        for row in study.query("SELECT * FROM answers")
    ]


@pytest.fixture
def phone(browser):
    size = {"width": WIDTH, "height": 568}
    with browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context:
        yield context


def started(phone, link):
    page = phone.new_page()
    page.goto(link)
    page.get_by_role("button", name="Start").tap()
    return page


def answer(page, place):
    option = page.locator("label span").nth(place)
    text = option.text_content()
    option.tap()
    page.tap("#go")
    return text


def test_a_stale_tab_says_that_its_choice_was_not_saved(phone, server, stored):
    fresh, stale = (started(phone, server.links[0]) for _ in range(2))
    first = answer(fresh, 0)
    fresh.get_by_text("1 of 6 done").wait_for()
    answer(stale, 1)
    expect(stale.get_by_text("was not saved")).to_be_in_viewport(ratio=1)
    assert stored() == [first]
    answer(stale, 2)
    stale.get_by_text("2 of 6 done").wait_for()
    expect(stale.get_by_text("was not saved")).to_have_count(0)


def test_offline_the_error_is_in_view_and_the_choice_can_be_sent_again(phone, server, stored):
    page = started(phone, server.links[0])
    assert page.evaluate("document.documentElement.scrollHeight") > 800
    phone.set_offline(True)
    chosen = answer(page, 3)
    for part in (page.get_by_text("did not answer"), page.locator("#go")):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    phone.set_offline(False)
    page.tap("#go")
    expect(page.get_by_text("1 of 6 done")).to_be_in_viewport()
    assert stored() == [chosen]


def test_a_slow_save_shows_and_holds_the_choice(phone, server, stored):
    page, held = started(phone, server.links[0]), []
    page.route("**/api/answer/**", lambda route: held.append(route))
    chosen = answer(page, 2)
    expect(page.locator("#go")).to_have_text("Saving…")
    page.locator("label").nth(3).tap(force=True)
    expect(page.locator("label:has(:checked) span")).to_have_text(chosen)
    held[0].continue_()
    page.get_by_text("1 of 6 done").wait_for()
    assert stored() == [chosen]


def test_a_request_that_fails_while_loading_leaves_advice(phone, server):
    for path in ("page.js", "api/wording", "api/task"):
        page = phone.new_page()
        page.route(f"**/{path}", lambda route: route.abort(), times=1)
        page.goto(server.links[0], wait_until="load")
        expect(page.get_by_text(re.compile("check your connection", re.I))).to_be_in_viewport()
    page.get_by_role("button", name="Try again").tap()
    page.get_by_text("0 of 6 done").wait_for()


def test_the_language_needs_no_storage_and_stays_with_its_link(phone, server):
    phone.add_init_script(
        """for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, { get() { throw new DOMException("blocked"); } });"""
    )
    page = started(phone, server.links[0])
    page.tap("#language")
    page.reload()
    page.get_by_text("6問中0問完了").wait_for()
    page.goto(server.links[1])
    page.get_by_text("0 of 6 done").wait_for()


def test_a_mangled_link_still_works(phone, server):
    address, token = server.links[0].split("#")
    page = phone.new_page()
    for ending in (
        *("{}", "{}/", "%23{}", "?{}", "#{}.", "#{})", "#{}?PROLIFIC_PID=1"),
        f"?SESSION_ID={'0' * 32}#{{}}",
    ):
        page.goto("about:blank")
        page.goto(address + ending.format(token))
        page.get_by_text("0 of 6 done").wait_for()
    for ending in ("", f"x/{token[:20]}"):
        page.goto(address + ending)
        page.get_by_text("This link is not valid").wait_for()
