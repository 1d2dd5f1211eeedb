import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

from tealeaves import InputError, study_import, study_judge, study_score
from tealeaves.studies.judge import read_reply
from tealeaves.studies.tasks import Task

KEY = "sk-made-up-for-this-test"
RENAMED = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."


class Stub(BaseHTTPRequestHandler):
    """`server.reply(prompt)` gives the reply's text, an HTTP status, or a raw body."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, prompt := body["messages"][0]["content"]))
        self.server.bodies.append(body)
        reply, status = self.server.reply(prompt), 200
        if "max_tokens" in body and body["model"] == "reasoner":
            status, reply = 400, json.dumps({"error": {"message": RENAMED}}).encode()
        elif isinstance(reply, dict):
            reply = json.dumps(reply).encode()
        elif isinstance(reply, int):
            status, reply = reply, json.dumps({"error": {"message": f"about {KEY}"}}).encode()
        elif not isinstance(reply, bytes):
            reply = json.dumps({"choices": [{"message": {"content": reply}}]}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def stub(study, monkeypatch):
    monkeypatch.setenv("TEALEAVES_API_KEY", KEY)

    def knowing(prompt):
        options = re.findall(r"^- (.*)$", prompt, re.MULTILINE)
        return study.shown(prompt.split("\n\n")[1] if "good" in options else "", options)["best"]

    with ThreadingHTTPServer(("127.0.0.1", 0), Stub) as server:
        server.requests, server.reply, server.knowing = [], knowing, knowing
        server.bodies = []
        server.handle_error = lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.judge = lambda **options: study_judge(
            study.path, **{"endpoint": server.url, "model": "stub", "samples": 1} | options
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_samples_are_reshuffled_resumed_and_kept_apart_from_people(study, stub):
    stub.judge(samples=2)
    assert "28 new answers" in stub.judge(samples=3).outcome
    prompts = [prompt for _, prompt in stub.requests]
    assert len(prompts) == len(set(prompts)) == 84
    assert not any("secret" in prompt for prompt in prompts)
    rows = [(t["code"], "stub", t["worst" if t["model"] else "best"]) for t in study.tasks]
    study_import(study.path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
    models = study_score(study.path).models
    assert models.filter(labelled_by="model")["score"].to_list() == [1, 1, 3, 3]
    assert models.filter(labelled_by="people")["score"].to_list() == [0, 0, 1, 1]
    with pytest.raises(InputError, match="other settings"):
        stub.judge(temperature=0.5)


def test_requests_overlap(stub):
    together = threading.Barrier(4, timeout=20)
    stub.reply = lambda prompt: (together.wait(), stub.knowing(prompt))[1]
    assert "28 new answers" in stub.judge(concurrency=4, retries=0).outcome


@pytest.mark.parametrize("reply", ["", None, "Hard to say."])
def test_an_unreadable_reply_is_recorded_and_is_not_wrong(study, stub, reply):
    stub.reply = lambda prompt: reply if "a0w00" in prompt else stub.knowing(prompt)
    stub.judge()
    result = study_score(study.path)
    assert result.raters["unreadable"].item() == sum("a0w00" in p for _, p in stub.requests) > 0
    assert result.models["score"].to_list() == [1, 1, 3, 3]


def test_a_429_is_tried_again(stub):
    def once_busy(prompt):
        return stub.knowing(prompt) if [p for _, p in stub.requests].count(prompt) > 1 else 429

    stub.reply = once_busy
    assert "28 new answers" in stub.judge().outcome


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (429, "HTTP 429"),
        (b"<html>", "not a chat"),
        (None, "timed out"),
        ({"choices": []}, "no reply"),
        ({"choices": [{"message": None}]}, "no reply"),
        ({"error": {"message": "overloaded"}}, "no reply"),
        ({"choices": [{"message": {"content": ""}, "error": {"code": 502}}]}, "no reply"),
        ({"choices": [{"message": {"content": "good"}, "finish_reason": "error"}]}, "failed"),
    ],
)
def test_a_failed_request_is_no_answer_and_is_asked_again(study, stub, failure, said):
    unlucky, over = study.real("rating")[0]["text"], threading.Event()
    stub.reply = lambda p: (failure or over.wait(30)) if unlucky in p else stub.knowing(p)
    first = stub.judge(retries=0, timeout=30 if failure else 1)
    over.set()
    assert said in first.notes[0]
    assert first.tasks["model_answers"].sum() < 28
    stub.reply = stub.knowing
    assert stub.judge().tasks["model_answers"].sum() == 28
    assert study.query("SELECT * FROM answers WHERE choice IS NULL") == []


@pytest.mark.parametrize("status", [400, 401, 404, 500])
def test_a_dead_end_stops_early_and_shows_no_key(study, stub, command, status):
    stub.reply = lambda _: status
    arguments = "--endpoint", stub.url, "--model", "stub", "--retries", 0
    refusal = command("study", "judge", study.path, *arguments).refusal
    assert f"HTTP {status}" in refusal
    assert KEY not in refusal
    assert len(stub.requests) < 25


def test_the_key_is_sent_but_never_stored(study, stub):
    stub.reply = lambda _: f"Your key is {KEY}"
    stub.judge()
    assert stub.requests[0][0]["Authorization"] == f"Bearer {KEY}"
    assert KEY.encode() not in study.path.read_bytes()


def test_openais_variables_supply_no_endpoint_and_no_key(study, stub, command, monkeypatch):
    monkeypatch.delenv("TEALEAVES_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", stub.url)
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    for endpoint in ([], ["--endpoint", ""]):
        assert (
            "--endpoint" in command("study", "judge", study.path, "--model", "m", *endpoint).refusal
        )
    assert stub.requests == []
    stub.judge()
    assert not any(KEY in str(headers) for headers, _ in stub.requests)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("New York", 1),
        ("**Answer:** c++.", 2),
        ('The word that does not belong is "cat".', 0),
        ("<think>cat? york?</think>\nc++", 2),
        ("cat and new york go together.\n\nAnswer: c++", 2),
        ("<think>It may be cat", None),
        ("cat or c++", None),
        ("Answer: cat\nActually, wait: c++", None),
        ("cat\n\n**Correction:** c++", None),
        ("The intruder is cat. Actually, the intruder is c++.", None),
        ("cat\nActually, c++ fits well.", 0),
        ("It is not cat.", None),
        ("category", None),
        ("2", None),
        ("[THINK]Is it\ncat\n[/THINK]c++", 2),
        ("First,\n- cat\nfits.</think>c++", 2),
        ("<thinking>\ncat", None),
        ("Consider\n- cat\nIt fits, so no.\nThe intruder is c++.", None),
    ],
)
def test_reading_replies(reply, expected):
    task = Task("word-intrusion", "", ["cat", "new_york", "c++"], [0, 0, 1])
    assert read_reply(reply, task, [2, 0, 1]) == expected


def test_a_number_means_the_place_as_shown():
    task = Task("topic-intrusion", "text", ["a, b", "c, d", "e, f"], [0, -1, -1])
    assert [read_reply(reply, task, [2, 0, 1]) for reply in ("1", "Group 3.", "4")] == [2, 1, None]


@pytest.mark.parametrize(
    ("text", "readable"),
    [
        ("good", 14),
        ("**Good**\n\nThey all share", 14),
        ("A good topic would", 0),
        ("Let me weigh each grade.\n- bad\nThat would mean", 0),
        ("bad\nwould mean that", 0),
    ],
)
def test_of_a_reply_that_was_cut_short_only_a_bare_answer_counts(study, stub, text, readable):
    cut = {"choices": [{"finish_reason": "length", "message": {"content": text}}]}
    stub.reply = lambda _: json.dumps(cut).encode()
    (note,) = stub.judge().notes
    assert note.code == "cut-off"
    assert f": {28 - readable} of" in note
    assert len(study.query("SELECT * FROM answers WHERE choice IS NOT NULL")) == readable


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I am unable to pick one.", None),
        ('The word that does not belong is "wars".', None),
        ('The odd one out is "king".', "king"),
        ("King. The other five form one group.", "king"),
        ("These words are far from good.", None),
        ("Hardly good", None),
        ("I would rate these words as good, because they share one theme.", "good"),
    ],
)
def test_a_mention_is_not_an_answer(reply, expected):
    options = ["one", "word", "king", "son", "ii", "war", "bad", "good"]
    found = read_reply(reply, Task("word-intrusion", "", options, [0] * 8), range(8))
    assert found == (expected and options.index(expected))


@pytest.mark.parametrize("name", ["Authorization", "authorization"])
def test_headers_set_for_openai_reach_no_endpoint(stub, monkeypatch, name):
    headers = [name, "X-Gateway-Key", "User-Agent", "accept", "Cookie"]
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{h}: private" for h in headers))
    assert "28 new answers" in stub.judge().outcome
    for sent, _ in stub.requests:
        assert sent.get_all("Authorization") == [f"Bearer {KEY}"]
        assert "private" not in str(sent)


def test_a_redirect_is_not_followed(stub):
    stub.reply = lambda _: 307
    with pytest.raises(InputError, match="redirects"):
        stub.judge(concurrency=1)
    assert len(stub.requests) == 1


def test_of_content_in_parts_only_the_text_counts(study, stub):
    def in_parts(prompt):
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "bad\n"}]}
        answer = stub.knowing(prompt)
        texts = [{"type": "text", "text": text} for text in (answer[:2], answer[2:])]
        return [thought, {"type": "reasoning", "text": "bad\n"}, *texts]

    stub.reply = in_parts
    stub.judge()
    assert study_score(study.path).models["score"].to_list() == [1, 1, 3, 3]


@pytest.mark.parametrize(
    ("model", "name"), [("stub", "max_tokens"), ("reasoner", "max_completion_tokens")]
)
def test_the_limit_on_tokens_goes_by_the_name_that_the_model_takes(stub, model, name):
    assert "28 new answers" in stub.judge(model=model, max_tokens=50, concurrency=1).outcome
    assert len(stub.bodies) <= 29
    for body in stub.bodies[-28:]:
        assert {key: value for key, value in body.items() if "tokens" in key} == {name: 50}
    assert "28 new answers" in stub.judge(model=model, max_tokens=50, samples=2).outcome
