"""The analysis and its command, end to end."""

import contextlib
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from planted import THEMES, mixed_topics, themed_corpus

from tealeaves import InputError, coherence

CORPUS = themed_corpus(300)


def lines(rows):
    return "\n".join(map(" ".join, rows))


@pytest.fixture
def files(write):
    return write("themes.txt", lines(THEMES)), "--corpus", write("corpus.txt", lines(CORPUS))


def test_the_command_gives_the_functions_tables(command, files, write):
    mixed = write("mixed.txt", lines(mixed_topics(0, 4)))
    printed = command("coherence", mixed, *files, "--json").json
    result = coherence([mixed, files[0]], files[2])
    assert printed["format"] == 1
    assert {name: printed[name] for name in result.tables} == {
        name: table.to_dicts() for name, table in result.tables.items()
    }
    assert [row["measure"] for row in printed["topics"][:5]] == [
        "smooth_npmi", "npmi", "uci", "umass", "c_v",
    ]  # fmt: skip
    assert command("coherence", mixed, *files).text.startswith(
        "themes is clearly better than mixed by smooth_npmi"
    )


def test_measures_are_listed(command):
    rows = command("measures", "--json").json["measures"]
    assert sum(row["source"] == "Aletras 2013" for row in rows) == 16
    assert all(row["measure"] in command("measures").out for row in rows)


def test_terms_are_normalised_but_reported_as_given():
    result = coherence([["New_York", "new york", "CITY", "Gone", "!!"]], ["New York City", "x"])
    assert result.topics["missing_words"][0].to_list() == ["Gone", "!!"]
    # One pair of six is present, and it always goes together.
    assert result.topics.filter(measure="npmi")["score"][0] == pytest.approx(1 / 6)


def test_several_tops_and_their_mean():
    topics = mixed_topics(0, 4)
    together = coherence(topics, CORPUS, measure="npmi", top=[8, 4]).models
    apart = [coherence(topics, CORPUS, measure="npmi", top=n).models["score"][0] for n in (4, 8)]
    assert together["top"].to_list() == [4, 8, None]
    assert together["score"].to_list() == pytest.approx([*apart, np.mean(apart)])


def test_every_setting_that_moves_the_score_moves_the_signature():
    text = [" ".join(document) for document in CORPUS]
    changes = [
        {}, {"window": 5}, {"top": 5}, {"aggregate": "median"}, {"tokenizer": "whitespace"},
        {"stop_words": ["x1"]}, {"corpus": text[1:]}, {"corpus": [text[0][::-1], *text[1:]]},
    ]  # fmt: skip
    signatures = {
        coherence(THEMES, **{"corpus": text, **change}).models["signature"][0] for change in changes
    }
    assert len(signatures) == len(changes)


def test_chance_tells_themes_from_filler():
    filler = [[f"x{n}" for n in range(start, start + 8)] for start in range(0, 200, 8)]
    models = {"themes": THEMES, "filler": filler}
    result = coherence(models, iter(CORPUS), measure="smooth_npmi", chance=True)
    assert (result.topics.filter(model="themes")["beats_chance"] == 1).all()
    assert result.topics.filter(model="filler")["beats_chance"].mean() == pytest.approx(
        0.5, abs=0.2
    )
    again = coherence(models, CORPUS[::-1], measure="smooth_npmi", chance=True, threads=1)
    assert again.topics.equals(result.topics)
    assert "4 of themes's 4 topics score above every set" in str(result)


def test_the_weakest_word_and_unseen_pairs():
    result = coherence(
        [["seaa", "lawa", "seab", "seac"], ["seaa", "seab", "lone"]], [*CORPUS, ["lone"]]
    )
    assert result.diagnosis.select("weakest_word", "unseen_pairs").rows() == [
        ("lawa", 0),
        ("lone", pytest.approx(2 / 3)),
    ]


@pytest.mark.parametrize(
    ("topics", "corpus", "options", "message"),
    [
        ("", "a b", [], "topics.txt"),
        ("a\nb", "a b", [], "topics"),
        ("a b", "", [], "corpus.txt: the corpus is empty"),
        ("a b", "\n \n", [], "corpus.txt: the corpus is empty"),
        ("a b", b"caf\xe9 a b", [], "--encoding"),
        ("a b", "a b", ["--measure", "best"], "'best' is not known"),
        ("a b", "a b", ["--top", "1"], "--top"),
        ("a b", "a b", ["--window", "0"], "--window"),
        ("a b", "a b", ["--threads", "0"], "--threads"),
    ],
)
def test_bad_input(command, write, topics, corpus, options, message):
    arguments = write("topics.txt", topics), "--corpus", write("corpus.txt", corpus), *options
    assert message in command("coherence", *arguments).refusal


def test_a_missing_corpus(command, files):
    assert "nowhere: no such file" in command("coherence", files[0], "--corpus", "nowhere").refusal
    assert "reference corpus is needed" in command("coherence", files[0]).refusal


def test_too_many_pairs_are_refused_before_reading():
    topics = [[f"w{topic}x{word}" for word in range(1000)] for topic in range(25)]
    with pytest.raises(InputError, match="over the limit"):
        coherence(topics, ["a"], top=1000)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and /dev/stdin")
def test_ctrl_c_stops_an_endless_corpus(files):
    arguments = [sys.executable, "-m", "tealeaves", "coherence", files[0], "--corpus", "/dev/stdin"]
    text = lines(CORPUS * 40).encode() + b"\n"
    with subprocess.Popen(arguments, 0, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        # More than a pipe holds, so the write returns only once the child is reading.
        child.stdin.write(text)
        child.send_signal(signal.SIGINT)
        with contextlib.suppress(BrokenPipeError):
            child.stdin.write(text)
        assert (child.wait(30), child.stderr.read()) == (130, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_does_not_wait_for_a_worker():
    # The tokenizer never returns, so only an interrupted wait can end the process.
    script = """
import threading, tealeaves

def stuck(text):
    if text == "corpus":
        print("working", flush=True)
        threading.Event().wait()
    return [text]

try:
    tealeaves.coherence([["a", "b"]], ["corpus"], tokenizer=stuck)
except KeyboardInterrupt:
    print("stopped")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"working\n"
            time.sleep(0.2)  # For the caller to reach its wait.
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[0] == b"stopped\n"
        finally:
            child.kill()
