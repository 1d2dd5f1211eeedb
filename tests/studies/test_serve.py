import socket
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tealeaves import study_create, study_score, study_serve


def client(link):
    address, token = link.split("#")
    headers = {"Authorization": f"Bearer {token}"}
    # Plain HTTP on loopback; loading certificates for each of many clients is slow.
    return httpx.Client(base_url=address, headers=headers, timeout=60, verify=False)


def work(link, study, acknowledged):
    """Answer every task well. Gives the screens that were sent."""
    with client(link) as rater:
        screens = [rater.post("api/task").json()]
        while "kind" in (screen := screens[-1]):
            task = study.shown(screen["text"], screen["options"])
            path = f"api/answer/{screen['done']}/{screen['options'].index(task['best'])}"
            screens.append(rater.post(path).raise_for_status().json())
            acknowledged((link.split("#")[1], task["id"]))
    return screens


def stored(study):
    rows = study.query("SELECT token, task FROM answers JOIN raters ON id = rater")
    return {(row["token"], row["task"]) for row in rows}


def test_fifty_raters_at_once_lose_nothing_and_share_the_tasks_evenly(study):
    sent = []
    with study_serve(study.path, raters=50, port=0) as server, ThreadPoolExecutor(50) as pool:
        screens = list(pool.map(lambda link: work(link, study, sent.append), server.links))
    assert server.address.startswith("http://127.0.0.1:")
    assert len(sent) == 50 * 12
    assert stored(study) == set(sent)
    times = Counter(task for _, task in sent if study.tasks[task]["model"])
    assert len(times) == 24
    assert max(times.values()) - min(times.values()) <= 2
    assert {tuple(screen) for own in screens for screen in own[:-1]} == {
        ("done", "total", "kind", "text", "options")
    }
    assert "secret" not in str(screens)
    assert [screen["kind"] for screen in screens[0][:-1]] == ["word-intrusion"] * 6 + ["rating"] * 6
    checks = {
        s["done"]
        for own in screens
        for s in own[:-1]
        if not study.shown(s["text"], s["options"])["model"]
    }
    assert checks == set(range(12))
    assert study_score(study.path).models["score"].to_list() == [1, 1, 3, 3]


def test_a_killed_server_loses_nothing_and_raters_resume(study):
    arguments = [sys.executable, "-m", "tealeaves", "study", "serve", study.path, "--port", "0"]
    sent, enough = [], threading.Event()

    def acknowledged(answer):
        sent.append(answer)
        if len(sent) >= 40:
            enough.set()

    def until_killed(link):
        with suppress(httpx.TransportError):
            work(link, study, acknowledged)

    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            log = process.stdout.readline()
            lines = study.path.with_name("study.db.links.csv").read_text().splitlines()
            links = [line.split(",")[1] for line in lines[1:]]
            with ThreadPoolExecutor(10) as pool:
                pool.map(until_killed, links)
                assert enough.wait(60)
                process.kill()
        finally:
            process.kill()
        log += process.stdout.read()
    assert not any(link.split("#")[1].encode() in log for link in links)
    assert set(sent) <= stored(study)
    assert len(stored(study)) < 120
    with study_serve(study.path, port=0) as server:
        assert [link.split("#")[1] for link in server.links] == [
            link.split("#")[1] for link in links
        ]
        for link in server.links:
            work(link, study, sent.append)
    assert len(stored(study)) == 120


def test_a_link_is_needed_and_a_double_submit_counts_once(study):
    with study_serve(study.path, raters=2, port=0) as server:
        one, other, stranger = map(client, [*server.links, f"{server.address}#{'0' * 32}"])
        assert stranger.post("api/task").status_code == 401
        assert httpx.post(f"{server.address}api/answer/0/0").status_code == 401
        first = one.post("api/task")
        assert first.headers["Referrer-Policy"] == "no-referrer"
        assert one.post("api/task").json() == first.json()
        assert other.post("api/answer/0/0").status_code == 409
        assert [one.post(f"api/answer/{p}").status_code for p in ("1/0", "0/6", "0/-1")] == [
            409,
            409,
            422,
        ]
        second = one.post("api/answer/0/2").json()
        assert one.post("api/answer/0/2").json() == second
        assert one.post("api/answer/0/3").json() == second | {"too_late": True}
    (answer,) = study.query("SELECT * FROM answers")
    assert study.tasks[answer["task"]]["options"][answer["choice"]] == first.json()["options"][2]


def test_notes_in_the_links_file_survive_and_a_taken_port_is_refused(study, command):
    with study_serve(study.path, raters=1, port=0, url="https://example.org/s") as server:
        noted = server.links_file.read_text().rstrip() + ",sent on Monday"
        server.links_file.write_text(noted)
    with study_serve(study.path, raters=2, port=0, url="https://example.org/s") as server:
        assert server.links_file.read_text().startswith(f"{noted}\nrater-2,https://example.org/s/#")
        assert server.links[0] not in repr(server)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "cannot listen" in command("study", "serve", study.path, "--port", port).refusal


@pytest.mark.parametrize("phone", [False, True])
def test_from_link_to_score_in_a_browser(browser, tmp_path, models, weights, key, phone):
    for topic in models["secretone"]:
        topic[0] += "<img src=x>"
    options = {"weights": weights, "documents": 3, "per_rater": 2, "checks": 1}
    study_create(models, path := tmp_path / "s.db", language="ja" if phone else "en", **options)
    study = key(path)
    size = {"width": 360 if phone else 1100, "height": 700}
    with (
        study_serve(path, raters=1, port=0) as server,
        browser.new_context(viewport=size, has_touch=phone, is_mobile=phone) as context,
    ):
        page, requests = context.new_page(), []
        page.on(
            "request", lambda r: requests.append(r.url.split("#")[0] + r.headers.get("referer", ""))
        )
        page.goto(server.links[0])

        def go():
            page.tap("#go") if phone else page.keyboard.press("Enter")

        for done in range(9):
            if done == 4:
                page.reload()
            page.get_by_text(f"9問中{done}問完了" if phone else f"{done} of 9 done").wait_for()
            if done in (0, 3, 4, 6):  # Instructions come first for each kind, and after a break.
                go()
            shown = page.locator("label span").all_text_contents()
            task = study.shown(page.text_content("#text"), shown)
            choice = (task["options"] if done > 5 else shown).index(task["best"])
            page.locator("label").nth(choice).tap() if phone else page.keyboard.press(
                str(choice + 1)
            )
            assert page.locator("img").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            go()
        (rater,) = study.query("SELECT * FROM raters")
        page.get_by_text(rater["code"]).wait_for()
        assert rater["token"] not in str(requests)
        page.goto(f"{server.address}#wrong")
        page.get_by_text("無効" if phone else "not valid").wait_for()
    result = study_score(path)
    assert dict(result.models["task", "score"].rows()) == {
        "word-intrusion": 1,
        "topic-intrusion": 0,
        "rating": 3,
    }
    assert result.raters["answers", "failed_checks"].rows() == [(9, 0)]
