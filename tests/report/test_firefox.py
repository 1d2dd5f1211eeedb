"""One page in Firefox. Playwright cannot drive Debian's, so this speaks its Marionette protocol."""

import json
import shutil
import socket
import subprocess
import time

import pytest

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}

READ_THE_PAGE = """
const done = arguments[0];
const pause = () => new Promise((resume) => setTimeout(resume, 50));
(async () => {
  while (document.body.getAttribute("aria-busy") !== "false") await pause();
  const figure = document.querySelector("figure");
  const dot = figure.querySelector(".mark-symbol.role-mark path");
  const { x: clientX, y: clientY } = dot.getBoundingClientRect();
  dot.dispatchEvent(new PointerEvent("pointerup", { clientX, clientY, bubbles: true }));
  figure.querySelector("summary").click();
  while (!figure.querySelector("td")) await pause();
  return {
    drawn: document.querySelectorAll(".chart:has(.role-mark > *, canvas)").length,
    pointed: document.querySelector("#tooltip dd").textContent,
    table: [...figure.querySelectorAll("td:first-child")].map((cell) => cell.textContent),
    sideways: document.documentElement.scrollWidth > innerWidth,
  };
})().then(done, (error) => done(String(error)));
"""


@pytest.fixture
def firefox(tmp_path):
    """A function that sends it a command, and returns the reply."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox-esr is not on PATH")
    (profile := tmp_path / "profile").mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    arguments = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    # Firefox refuses to run as root in a home that is another user's, as in a CI container.
    with subprocess.Popen(arguments, env={"HOME": str(profile)}) as process:
        try:
            with socket.create_connection(("127.0.0.1", _port(profile, process)), 120) as link:
                yield _session(link.makefile("rwb"))
        finally:
            process.kill()


def _port(profile, process):
    written, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
    while not (written.exists() and written.read_text()):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return int(written.read_text())


def _session(stream):
    def receive():
        length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
        return json.loads(stream.read(int(length)))

    def send(command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments])
        stream.write(f"{len(message)}:{message}".encode())
        stream.flush()
        *_, error, reply = receive()
        assert error is None
        return reply.get("value")

    receive()
    send("NewSession")
    return send


def test_a_page_draws_and_answers(firefox, toy, tmp_path):
    toy.to_html(path := tmp_path / "report.html")
    firefox("Navigate", url=path.as_uri())
    assert firefox("ExecuteAsyncScript", script=READ_THE_PAGE, args=[], sandbox=None) == {
        "drawn": len(toy.figures),
        "pointed": "toy-huge",
        "table": toy.models["model"].to_list(),
        "sideways": False,
    }
