import json
import signal
import subprocess
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import tealeaves
from tealeaves import InputError
from tealeaves.models import saved, sweep

QUICK = ("--iterations", 20)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def quick(corpus, out, **options):
    options = {"model": "plsi", "topics": 4, "iterations": 20} | options
    return tealeaves.fit(corpus, out=out, **options)


def only_model(result):
    return saved.load(result.models["path"].item())


def test_a_sweep_finds_the_planted_number_and_feeds_the_other_commands(command, corpus, tmp_path):
    out = tmp_path / "models"
    fit = ("fit", corpus, "--topics", 2, 4, "--topics", 12, "--model", "lda", "--model", "plsi")
    fit += ("--runs", 3, "--iterations", 100, "--out", out)
    result = command(*fit, "--json").json
    assert [(row["model"], row["topics"], row["run"]) for row in result["models"]] == [
        (model, size, run) for model in ("lda", "plsi") for size in (2, 4, 12) for run in (1, 2, 3)
    ]
    assert [row["topics"] for row in result["settings"] if row["recommended"]] == [4]
    assert "with 4 topics" in command(*fit).text

    paths = [row["path"] for row in result["models"]]
    for models in ([out], paths):
        for name, column in (("perplexity", "perplexity"), ("coherence", "score")):
            rows = command(name, *models, "--corpus", corpus, "--json").json["models"][:6]
            assert [(row["model"], row["runs"], row[column]) for row in rows] == [
                (row["setting"], 3, pytest.approx(row[name], rel=1e-5))
                for row in result["settings"]
            ]
    alone = command("perplexity", paths[0], "--corpus", corpus, "--json").json
    assert alone["models"][0]["perplexity"] == pytest.approx(result["models"][0]["perplexity"])
    assert alone["models"][0]["signature"] == result["scores"][0]["signature"]
    assert alone["notes"] == ["Left out, as used in training: 270 documents."]
    assert " by perplexity: " in command("perplexity", out, "--corpus", corpus, "--all").text


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (("--topics", 4, "--runs", 3), "there is one setting"),
        (("--topics", 2, 4, "--runs", 2), "with 2 runs of each"),
        (("--topics", 2, 4, "--runs", 3, "--held-out", 0), "no perplexity to choose by"),
    ],
)
def test_it_says_why_nothing_is_recommended(command, corpus, tmp_path, options, reason):
    fit = ("fit", corpus, *options, *QUICK, "--out", tmp_path / "out")
    assert not any(row["recommended"] for row in command(*fit, "--json").json["settings"])
    text = command(*fit).text
    assert "Nothing is recommended: " in text
    assert reason in text


def test_a_small_corpus_gives_scores_without_error_bars_or_a_clear_refusal(texts, tmp_path):
    result = quick(texts[:40], tmp_path / "a", topics=[2, 4], runs=3)
    contested = result.scores.filter(result.scores["measure"] != "diversity")
    assert (contested["score"].null_count(), contested["se"].count()) == (0, 0)
    assert "too small" in str(result)
    with pytest.raises(InputError, match=r"3 documents to train on.*min_documents"):
        quick(texts[:4], tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_the_vocabulary_comes_from_the_training_documents(texts, tmp_path):
    texts = [
        f"The always {text} {'thrice' * (n < 3)} {'and' * (n < 50)}" for n, text in enumerate(texts)
    ]
    model = only_model(quick(texts * 2, tmp_path / "a", min_documents=7))
    holders = Counter(word for p in model.positions for word in set(texts[p % 300].lower().split()))
    assert set(model.vocabulary) == {w for w, n in holders.items() if 7 <= n <= 270} - {"and"}
    # Copies fall on one side.
    assert Counter((model.positions % 300).tolist()).most_common()[-1][1] == 2
    assert len(model.positions) == 540
    assert "and" in only_model(quick(texts, tmp_path / "b", stop_words="none")).vocabulary


def test_the_same_models_on_any_number_of_threads_or_on_a_cluster(texts, tmp_path):
    from distributed import Client

    grid = {"model": ["plsi", "lda", "ctm", "polya-urn"], "runs": 2}
    for threads in (1, 3):
        quick(texts, tmp_path / str(threads), threads=threads, **grid)
    local = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
        "set_as_default": False,
    }
    with Client(processes=False, n_workers=1, **local) as client:
        quick(texts, tmp_path / "cluster", scheduler=client, **grid)
    assert contents(tmp_path / "1") == contents(tmp_path / "3") == contents(tmp_path / "cluster")
    first = saved.load(tmp_path / "1" / "plsi-4-run1.tea").topic_words
    for other in (
        saved.load(tmp_path / "1" / "plsi-4-run2.tea"),
        only_model(quick(texts, tmp_path / "seed", seed=1)),
    ):
        assert not np.array_equal(first, other.topic_words)


def test_every_form_of_a_corpus_gives_the_same_model(texts, tmp_path, write):
    texts = [text.replace("seaa", "Café") for text in texts]
    decomposed = [unicodedata.normalize("NFD", text) for text in texts]
    tealeaves.index(texts, tmp_path / "index")
    forms = {
        "list": texts,
        "generator": iter(texts),
        "windows": write("windows.txt", "\ufeff" + "\r\n\r\n".join(texts) + "\r\n"),
        "rows": write("rows.jsonl", "\n".join(json.dumps({"text": text}) for text in decomposed)),
        "index": tmp_path / "index",
    }
    results = {name: quick(form, tmp_path / "out" / name) for name, form in forms.items()}
    expected = only_model(results["list"])
    assert "café" in expected.vocabulary
    for name, result in results.items():
        model = only_model(result)
        assert model.header == expected.header
        np.testing.assert_equal(model.topic_words, expected.topic_words)
        assert result.settings.equals(results["list"].settings)
        written = {"rows": decomposed, "index": [text.lower() for text in texts]}.get(name, texts)
        assert model.openings == [written[place] for place in model.positions]


def test_leaving_out_training_documents_is_not_claimed_for_other_libraries(texts, tmp_path):
    result = quick(texts, tmp_path)
    model = only_model(result)
    models = {"ours": result.models["path"].item(), "theirs": (model.topic_words, model.vocabulary)}
    assert "If theirs saw the rest in training" in tealeaves.perplexity(models, texts).notes[0]


def test_token_lists_are_taken_as_given(texts, tmp_path):
    lists = [text.replace("seaa", "New_York").split() for text in texts]
    result = quick(iter(lists), tmp_path)
    assert "New_York" in only_model(result).vocabulary
    assert result.notes == ()
    for corpus, tokenizer in ((lists, None), (list(map(" ".join, lists)), "whitespace")):
        again = tealeaves.perplexity(result, corpus, tokenizer=tokenizer)
        assert again.models["perplexity"][0] == pytest.approx(result.models["perplexity"][0])


def test_a_tokenizer_function_keeps_openings_in_step(texts, tmp_path, write):
    corpus = write("windows.txt", "\r\n".join(texts))
    model = only_model(quick(corpus, tmp_path / "out", tokenizer=str.split))
    assert model.openings == [texts[place] for place in model.positions]
    with pytest.raises(InputError, match=r"fitted with custom\(split\)"):
        tealeaves.perplexity(tmp_path / "out", corpus)
    assert tealeaves.perplexity(tmp_path / "out", corpus, tokenizer=str.split).documents == 30


def test_a_long_document_keeps_only_its_opening(texts, tmp_path):
    model = only_model(quick([f"{text}\n" * 9 for text in texts], tmp_path))
    opening, whole = model.openings[0], f"{texts[model.positions[0]]} " * 9
    assert 590 <= len(opening) <= 600
    assert whole.startswith(opening.replace("…", " "))


def test_an_interrupted_sweep_resumes(texts, tmp_path, monkeypatch):
    quick(texts, tmp_path / "whole", topics=[2, 4], runs=2)
    arrays = []

    def save_until_interrupted(*arguments, save=np.save, **options):
        arrays.append(1)
        if len(arrays) == 13:
            raise KeyboardInterrupt
        save(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(np, "save", save_until_interrupted)
        with pytest.raises(KeyboardInterrupt):
            quick(texts, tmp_path / "cut", topics=[2, 4], runs=2)
    assert len(contents(tmp_path / "cut")) == 2
    fitted, train = [], sweep.train
    monkeypatch.setattr(sweep, "train", lambda *task, **on: fitted.append(1) or train(*task, **on))
    quick(texts, tmp_path / "cut", topics=[2, 4], runs=2)
    assert len(fitted) == 2
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


def test_ctrl_c_stops_a_sweep(corpus, tmp_path):
    fit = ["fit", corpus, "--topics", 4, "--iterations", 10**6, "--out", tmp_path / "out"]
    code = """
import tealeaves.cli, tealeaves.models.gibbs as gibbs
start = gibbs.Urn
gibbs.Urn = lambda *given: print("sampling", flush=True) or start(*given)
tealeaves.cli.main()
"""
    command = [sys.executable, "-c", code, *map(str, fit)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"sampling\n"
        run.send_signal(signal.SIGINT)
        try:
            assert run.communicate(timeout=20)[1] == b""
        finally:
            run.kill()
    assert run.returncode == 130
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed=0, not 1"),
        ({"iterations": 21}, "iterations=20, not 21"),
        ({"held_out": 0.2}, "held_out=0.1, not 0.2"),
        ({"min_documents": 2}, "min_documents=5, not 2"),
        ({"stop_words": None}, "other stop words"),
        ({"tokenizer": "whitespace"}, "the tokenizer words"),
        ({"corpus": slice(1, None)}, "another corpus"),
        ({"corpus": slice(None, None, -1)}, "another corpus"),
    ],
)
def test_fits_that_differ_are_never_mixed(texts, tmp_path, change, cause):
    quick(texts, tmp_path)
    before, change = contents(tmp_path), dict(change)
    with pytest.raises(InputError, match=cause):
        quick(texts[change.pop("corpus", slice(None))], tmp_path, topics=5, **change)
    assert contents(tmp_path) == before


def test_what_it_did_not_write_is_left_alone(command, corpus, write):
    mine = write("mine/lda-4-run1.tea", "my notes")
    for out, cause in (
        (corpus.parent, "did not write"),
        (corpus, "this is a file"),
        (corpus / "inner", "this is a file"),
        (mine.parent, "lda-4-run1.tea: "),
    ):
        assert cause in command("fit", corpus, "--topics", 4, "--out", out).refusal
    assert contents(mine.parent) == {mine.name: b"my notes"}


@pytest.mark.parametrize(
    "options",
    [
        ("--topics", 1),
        ("--topics", 33),
        ("--topics", 10**6),
        ("--model", "nmf"),
        ("--runs", 0),
        ("--iterations", 0),
        ("--held-out", 1),
        ("--max-share", 50),
        ("--margin", "nan"),
        ("--seed", -1),
        ("--measure", "beauty"),
    ],
)
def test_a_bad_option_is_refused_before_any_fit(command, corpus, tmp_path, options):
    refusal = command("fit", corpus, "--topics", 4, *options, "--out", tmp_path / "out").refusal
    assert options[0] in refusal
    assert not (tmp_path / "out").exists()


def test_training_documents_are_never_scored(texts, tmp_path):
    quick(texts, tmp_path, held_out=0)
    with pytest.raises(InputError, match="every document here was used in training"):
        tealeaves.perplexity(tmp_path, texts)


def test_another_reference_and_more_measures(texts, tmp_path):
    result = quick(texts, tmp_path, reference=texts[:150], measure="npmi")
    alone = tealeaves.coherence(Path(result.models["path"][0]), texts[:150], measure="npmi")
    assert result.scores.filter(measure="npmi")["score"][0] == alone.models["score"][0]


@pytest.mark.parametrize("options", [{"top": 5}, {"window": 3}, {"aggregate": "median"}])
def test_the_options_of_coherence_take_effect(texts, tmp_path, options):
    usual, result = (quick(texts, tmp_path, measure="npmi", **given) for given in ({}, options))
    alone = tealeaves.coherence(tmp_path, texts, measure="npmi", **options)
    score = result.scores.filter(measure="npmi")["score"].item()
    assert usual.scores.filter(measure="npmi")["score"].item() != score == alone.models["score"][0]
    assert alone.signatures[0] in result.signatures
    assert list(map(str, result.signatures)) == result.scores["signature"].to_list()


def test_a_pair_is_about_methods_only_if_both_have_runs(texts, tmp_path):
    for runs, about in ((1, "fits"), (2, "methods")):
        result = quick(texts, tmp_path, topics=[2, 4], runs=runs)
        assert result.pairs["about"].to_list() == [about] * 3
    assert [note.code for note in result.notes] == ["resumed"]
    assert result.no_recommendation.code == "few-runs"
    (tmp_path / "plsi-4-run2.tea").unlink()
    assert tealeaves.perplexity(tmp_path, texts).pairs["about"].item() == "fits"


def test_a_sweep_reads_each_header_once_yet_sees_a_rival(texts, tmp_path, monkeypatch):
    read, load_header, save = [], sweep.load_header, sweep.save
    monkeypatch.setattr(sweep, "load_header", lambda path: read.append(path) or load_header(path))
    quick(texts, tmp_path / "rival", runs=4, seed=1)
    assert len(read) == len(set(read))

    def save_beside_a_rival(model, path):
        save(model, path)
        (tmp_path / "rival" / "plsi-4-run4.tea").rename(path.with_name("plsi-4-run4.tea"))

    monkeypatch.setattr(sweep, "save", save_beside_a_rival)
    with pytest.raises(InputError, match="seed=1, not 0"):
        quick(texts, tmp_path / "ours", runs=2)


def test_the_command_names_a_changed_option_by_its_flag(command, corpus, tmp_path):
    quick(corpus, tmp_path / "out")
    fit = ("fit", corpus, "--topics", 4, "--held-out", 0.2, "--out", tmp_path / "out")
    assert "fitted with --held-out 0.1, not 0.2" in command(*fit).refusal


def test_paths_may_start_at_home(corpus, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert quick("~/corpus.txt", "~/models", reference="~/corpus.txt").out == tmp_path / "models"
    assert saved.load("~/models/plsi-4-run1.tea").header.name == "plsi-4"
    assert tealeaves.perplexity("~/models", "~/corpus.txt").documents == 30


def test_the_figures_draw(texts, tmp_path):
    swept = quick(texts, tmp_path, model=["plsi", "lda"], topics=[2, 4], runs=3)
    assert list(swept.figures) == ["trade_off", "perplexity", "coherence", "diversity", "stability"]
    for result in (swept, quick(texts, tmp_path), tealeaves.perplexity(tmp_path, texts)):
        assert all("plsi" in figure.to_svg() for figure in result.figures.values())


def test_another_tokenizer_never_scores_training_documents(texts, tmp_path):
    written = [f"{text.title()}." for text in texts]
    lists = [text.split() for text in texts]
    on_lists, on_text = quick(lists, tmp_path / "lists"), quick(written, tmp_path / "text")
    assert tealeaves.perplexity(on_lists, lists).documents == on_lists.held_out
    assert tealeaves.perplexity(on_lists, texts, tokenizer="words").documents == on_lists.held_out
    with pytest.raises(InputError, match="fitted on token lists"):
        tealeaves.perplexity(on_lists, written)
    with pytest.raises(InputError, match="cannot be told from held-out"):
        tealeaves.perplexity(on_text, written, tokenizer="whitespace")


def test_a_result_or_a_glob_stands_for_the_models(corpus, tmp_path):
    result = quick(corpus, tmp_path / "models", topics=6)
    assert tealeaves.coherence(result, corpus).topics["topic"].n_unique() == 6
    for number, models in enumerate([result, result.out.glob("*"), {"m": result.out.glob("*")}]):
        made = tealeaves.study_create(models, tmp_path / f"{number}.db")
        assert "topic-intrusion" in made.tasks["task"]


def test_one_run_speaks_for_its_fits_only(corpus, tmp_path):
    text = " ".join(str(quick(corpus, tmp_path / "models", topics=[2, 4])).split())
    assert "clearly better than every other setting, for these fits only" in text


def test_holding_nothing_out_is_named_as_the_cause(corpus, tmp_path):
    assert "No perplexity: `held_out` is 0." in quick(corpus, tmp_path / "m", held_out=0).notes


@pytest.mark.parametrize("out", ["same", "same/models"])
def test_an_export_over_the_models_is_refused_before_fitting(command, corpus, tmp_path, out):
    paths = "--out", tmp_path / out, "--export", tmp_path / "same"
    assert "--out writes to" in command("fit", corpus, "--topics", 2, *paths).refusal
    assert not (tmp_path / "same").exists()
