"""Counting in other processes gives exactly the scores of counting here."""

import multiprocessing
import os
import signal
import socket
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from planted import THEMES, themed_corpus

from tealeaves import InputError, coherence, index, parallel

TEXTS = [" ".join(document) for document in themed_corpus(800)]
OPTIONS = {"measure": ["smooth_npmi", "umass", "rss_npmi_dice"], "stop_words": ["x1"]}


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    for number in range(16):
        (folder / f"part-{number}.txt").write_text("\n".join(TEXTS[number::16]))
    return folder


@pytest.fixture(scope="module")
def expected():
    return coherence(THEMES, TEXTS, threads=1, **OPTIONS).topics


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def test_any_executor(shards, expected):
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, spawn)):
        with executor:
            for corpus in (shards, iter(TEXTS)):
                found = coherence(THEMES, corpus, scheduler=executor, **OPTIONS).topics
                assert found.equals(expected)


def test_a_cluster_reads_shards_and_an_index(client, shards, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(shards.parent)
    for corpus in (shards.name, index(shards, tmp_path / "index")):
        assert coherence(THEMES, corpus, scheduler=client, **OPTIONS).topics.equals(expected)


def test_the_command_takes_an_address(client, command, write, shards):
    arguments = "coherence", write("t.txt", " ".join(THEMES[0])), "--corpus", shards, "--json"
    assert (
        command(*arguments, "--scheduler", client.scheduler.address).json
        == command(*arguments).json
    )


def test_bad_input_on_a_worker_is_reported_here(client, write):
    with pytest.raises(InputError, match=r"bad\.txt: the text is not valid"):
        coherence(THEMES, write("bad.txt", b"caf\xe9"), scheduler=client)


def test_killing_a_worker_in_mid_run_changes_nothing(client, shards, expected, tmp_path):
    marker, doomed, here = str(tmp_path / "killed"), TEXTS[7], os.getpid()

    def split_and_die_once(text):
        if text.strip() == doomed and os.getpid() != here and not Path(marker).exists():
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return text.split()

    found = coherence(THEMES, shards, scheduler=client, tokenizer=split_and_die_once, **OPTIONS)
    assert Path(marker).exists()
    assert found.topics.equals(expected)


def test_an_address_that_does_not_answer(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            coherence(THEMES, TEXTS, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
