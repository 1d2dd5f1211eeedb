"""`wikipedia:LANGUAGE`, against a stand-in for the hub on loopback. No other host is asked."""

import hashlib
import io
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import polars as pl
import pytest

import tealeaves
from tealeaves.corpus import wikipedia

constants = pytest.importorskip("huggingface_hub.constants")

PINNED = "b04c8d1ceb2f5cd4588862100d08de323dccfbaa"
TREE = f"/api/datasets/wikimedia/wikipedia/tree/{PINNED}/"
FILES = f"/datasets/wikimedia/wikipedia/resolve/{PINNED}/"


def articles(file):
    themes = ["Katzen und Hunde", "Sonne und Mond", "Katze und Mond"]
    return [f"{themes[(file + row) % 3]} datei{file} zeile{row}" for row in range(10)]


def parquet(file):
    stream = io.BytesIO()
    pl.DataFrame({"title": "Titel", "text": articles(file)}).write_parquet(stream)
    return stream.getvalue()


def name_of(file):
    return f"20231101.de/train-{file:05}-of-00008.parquet"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, files = unquote(urlsplit(self.path).path), self.server.files
        name = path.removeprefix(FILES)
        if path == f"{TREE}20231101.de":
            rows = [
                {"type": "file", "path": name, "size": 250_000_000, "oid": "0" * 40}
                for name in reversed(files)
            ]
            self.answer(200, json.dumps(rows).encode())
        elif name in self.server.refused:
            self.answer(403, b"")
        elif name in files:
            if self.command == "GET":
                self.server.on_download(name)
            self.answer(200, files[name], ETag=f'"{hashlib.sha256(files[name]).hexdigest()}"')
        else:
            self.answer(404, b"", **{"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

    def answer(self, status, body, **headers):
        self.send_response(status)
        for header in {"Content-Length": len(body), "X-Repo-Commit": PINNED, **headers}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {name_of(file): parquet(file) for file in range(8)}
    server.refused, server.downloads = set(), []
    server.on_download = server.downloads.append
    address = f"http://127.0.0.1:{server.server_port}"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("TEALEAVES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(wikipedia, "MOST_ARTICLES", 20)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    server.stop = lambda: (server.shutdown(), server.server_close())
    yield server
    server.stop()


@pytest.fixture
def score(command, write):
    topics = write("topics.txt", "katzen hunde mond")
    return lambda corpus, *more: command("coherence", topics, "--corpus", corpus, "--json", *more)


def test_an_even_sample_is_fetched_once_and_then_serves_offline(hub, score, write, tmp_path):
    first = score("wikipedia:de").json
    assert hub.downloads == [name_of(file) for file in (1, 3, 5, 7)]
    sample = [text for file in (1, 3, 5, 7) for text in articles(file)[1::2]]
    by_hand = score(write("sample.txt", "\n".join(sample))).json
    assert first["topics"] == by_hand["topics"]
    named = "|snapshot:wikipedia-20231101.de@b04c8d1|corpus:"
    signature = by_hand["models"][0]["signature"].replace("|corpus:", named)
    assert first["models"][0]["signature"] == signature
    assert not list((tmp_path / "cache").rglob("*.parquet"))

    hub.stop()
    again = score("wikipedia:de")
    assert (again.json, again.err) == (first, "")
    assert "match:stem(de," in score("wikipedia:de", "--match", "stem").out
    assert "is in 'de', not 'fr'" in score("wikipedia:de", "--language", "fr").refusal


def test_the_size_is_said_before_any_download(hub, capsys):
    said = []
    hub.on_download = lambda _: said.append(capsys.readouterr().err)
    tealeaves.coherence([["sonne", "mond"]], "wikipedia:de")
    assert said[0].startswith("Fetching wikipedia:de: 1,000.0 MB in 4 files.")


def test_a_broken_fetch_resumes_with_the_files_that_are_left(hub, score):
    hub.refused = {name_of(5)}
    broken = score("wikipedia:de")
    assert broken.status == 2
    assert "resumes it" in broken.err.splitlines()[-1]
    hub.refused = set()
    resumed = score("wikipedia:de")
    assert "500.0 MB in 2 files, the rest of 4" in resumed.err
    assert hub.downloads == [name_of(file) for file in (1, 3, 5, 7)]
    assert "|corpus:20d,100t," in resumed.json["models"][0]["signature"]


def test_a_damaged_file_is_fetched_again(hub, score):
    hub.files[name_of(3)] = b"not a table"
    assert "arrived damaged" in score("wikipedia:de").err
    hub.files[name_of(3)] = parquet(3)
    assert "|corpus:20d," in score("wikipedia:de").json["models"][0]["signature"]


def test_with_no_network_one_line_says_what_to_do(hub, score):
    hub.stop()
    assert "cannot be reached. Run this again with a network" in score("wikipedia:de").refusal


@pytest.mark.parametrize(
    ("code", "cause"),
    [("xx", "has no Wikipedia 'xx'"), ("../de", "not the code"), ("th", "can split this language")],
)
def test_a_language_that_cannot_be_had_is_refused(hub, score, code, cause):
    assert cause in score(f"wikipedia:{code}").refusal
    assert not hub.downloads


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(hub, write, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    environment = os.environ | {
        "TEALEAVES_CACHE": str(write("a-file", "") / "cache"),
        "TMPDIR": str(temporary),
        "HF_ENDPOINT": constants.ENDPOINT,
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    program = (
        "import tealeaves\n"
        "for _ in range(2):\n"
        "    print(tealeaves.coherence([['sonne', 'mond']], 'wikipedia:de').models['signature'][0])"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True
    )
    assert done.stdout.count("|snapshot:wikipedia-20231101.de@b04c8d1|corpus:40d,") == 2
    assert "set TEALEAVES_CACHE" in done.stderr
    assert len(hub.downloads) == 4
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("part", ["index.json", "words", "tokens", "documents", "segments"])
@pytest.mark.parametrize("lost", [False, True])
def test_a_damaged_index_is_made_again(hub, score, tmp_path, part, lost):
    first = score("wikipedia:de").json
    (path,) = (tmp_path / "cache").glob(f"wikipedia-*/{part}")
    if lost:
        path.unlink()
    else:
        path.write_bytes(b"\x7f" + path.read_bytes()[1:])
    again = score("wikipedia:de")
    assert again.json == first
    assert "is damaged, so it is made again" in again.err


def test_a_damaged_part_of_a_broken_fetch_is_fetched_again(hub, score, tmp_path):
    hub.refused = {name_of(5)}
    score("wikipedia:de")
    next((tmp_path / "cache").glob("*.unfinished/*.parquet")).write_bytes(b"cut")
    hub.refused = set()
    assert "|corpus:20d," in score("wikipedia:de").json["models"][0]["signature"]
