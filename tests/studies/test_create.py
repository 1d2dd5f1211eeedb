import math
import sqlite3
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves import InputError, fit, study_create, study_score


def test_a_word_task_is_five_top_words_and_one_from_another_topic_of_the_model(study):
    tasks = study.real("word-intrusion")
    assert len(tasks) == 12
    for task in tasks:
        assert set(task["options"]) - {task["best"]} == set(task["words"][:5])
        assert task["best"][0] == task["words"][0][0]
        assert task["best"][1] != task["label"]
        assert int(task["best"][-2:]) < 10
    assert {task["text"] for task in study.real("rating")} == {
        ", ".join(task["words"][:10]) for task in tasks
    }


def test_order_says_nothing_of_answer_model_or_checks(tmp_path, models, key):
    places, first = Counter(), Counter()
    for seed in range(60):
        study_create(models, tmp_path / f"{seed}.db", task="word-intrusion", seed=seed)
        tasks = key(tmp_path / f"{seed}.db").tasks
        places.update(task["scores"].index(1) for task in tasks)
        first[tasks[0]["model"]] += 1
    assert all(abs(places[place] - 140) < 40 for place in range(6))
    assert min(first[name] for name in (*models, None)) >= 3


def test_a_seed_repeats_and_other_topics_share_no_codes(tmp_path, models, study, key):
    study_create(models, tmp_path / "again.db", per_rater=4)
    assert key(tmp_path / "again.db").tasks == study.tasks
    models["secretone"][0][0] = "changed"
    study_create(models, tmp_path / "other.db", per_rater=4)
    assert not {t["code"] for t in key(tmp_path / "other.db").tasks} & {
        t["code"] for t in study.tasks
    }


def test_with_weights_the_intruder_is_improbable_in_its_topic(tmp_path, key):
    words = [f"w{number:03}" for number in range(200)]
    matrix = np.random.default_rng(1).dirichlet(np.full(200, 0.5), 12)
    study_create((matrix, words), tmp_path / "s.db", task="word-intrusion")
    for task in key(tmp_path / "s.db").real("word-intrusion"):
        ranks = (-matrix).argsort(1).argsort(1)[:, words.index(task["best"])]
        assert ranks[int(task["label"])] > 80
        assert ranks.min() < 10


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.text("abAB", min_size=1, max_size=3), min_size=8), min_size=2, max_size=5)
)
def test_options_differ_and_the_intruder_is_no_top_word(tmp_path_factory, key, topics):
    path = tmp_path_factory.mktemp("any") / "s.db"
    try:
        study_create({"m": topics}, path, task="word-intrusion")
    except InputError:
        assert not path.exists()
        return
    for task in key(path).real("word-intrusion"):
        assert len({option.lower() for option in task["options"]}) == 6
        assert task["best"].lower() not in [word.lower() for word in task["words"][:10]]


def test_topic_log_odds_come_from_the_documents_weights(tmp_path, models, weights, key):
    study_create(models, tmp_path / "s.db", weights=weights, documents=7)
    theta = weights["secretone"][0]
    tasks = key(tmp_path / "s.db").real("topic-intrusion")
    assert len(tasks) == 14
    for task in tasks:
        row = theta[int(task["text"].split()[1][:-1])]
        shown, intruder = [int(option[1]) for option in task["options"]], int(task["best"][1])
        assert set(shown) - {intruder} == set(np.argsort(-row)[:3])
        assert row[intruder] <= np.sort(row)[1]
        assert task["scores"] == pytest.approx([math.log(row[intruder] / row[t]) for t in shown])


def test_weights_as_a_table_from_the_command_line(tmp_path, command, write, models, key):
    topics = write("lda.txt", "\n".join(map(" ".join, models["secretone"][:4])))
    table = write(
        "theta.csv", "Topic 3;text;Topic 0;Topic 1;Topic 2\n0;Hello;0,5;0,3;0,2\n0;Total;5;3;2\n"
    )
    done = command(
        "study", "create", topics, "--out", tmp_path / "s.db", "--weights", f"lda={table}"
    )
    assert "Only 1 of 50 topic-intrusion tasks" in done.text
    (task,) = key(tmp_path / "s.db").real("topic-intrusion")
    assert (task["text"], task["best"][:2]) == ("Hello", "a3")
    assert min(task["scores"]) == pytest.approx(math.log(1e-6 / 0.5))


def test_fitted_models_bring_their_own_documents(tmp_path, key):
    random = np.random.default_rng(0)
    texts = [
        " ".join(
            f"t{topic}w{random.integers(12)}" for topic in random.choice(8, 3) for _ in range(15)
        )
        for _ in range(150)
    ]
    fit(texts, model="plsi", topics=8, out=tmp_path / "models")
    study_create(tmp_path / "models", tmp_path / "s.db", documents=5)
    tasks = key(tmp_path / "s.db").real("topic-intrusion")
    assert len(tasks) == 5
    for task in tasks:
        assert any(text.startswith(task["text"][:80]) for text in texts)


def test_bare_lists_say_what_topic_intrusion_needs(tmp_path, models):
    assert "document-topic weights" in study_create(models, tmp_path / "s.db").notes[0]
    with pytest.raises(InputError, match="needs document-topic weights"):
        study_create(models, tmp_path / "t.db", task="topic-intrusion")
    assert not (tmp_path / "t.db").exists()


def test_every_model_shows_as_many_words(tmp_path, models, key):
    models["secretone"] = [words[:7] for words in models["secretone"]]
    study_create(models, tmp_path / "s.db", task="rating")
    assert {task["text"].count(",") for task in key(tmp_path / "s.db").tasks} == {6}


def test_checks_follow_the_topics_language_or_the_users_themes(tmp_path, models, key):
    japanese = [[f"{start}{n}" for n in range(10)] for start in ("ねこ", "いぬ")]
    study_create(japanese, tmp_path / "ja.db")
    assert not any(
        task["options"][0].isascii() for task in key(tmp_path / "ja.db").tasks if not task["text"]
    )
    study_create(models["secretone"], tmp_path / "own.db", check_topics=models["secrettwo"])
    checks = [task for task in key(tmp_path / "own.db").tasks if not task["model"]]
    assert {(task["text"] or task["best"])[0] for task in checks} == {"b"}


def test_an_existing_file_is_never_replaced(study, command, write):
    before, topics = study.path.read_bytes(), write("t.txt", "a b c d e\nf g h i j\n")
    assert "already exists" in command("study", "create", topics, "--out", study.path).refusal
    assert study.path.read_bytes() == before
    assert study.path.stat().st_mode & 0o077 == 0


def test_newer_foreign_and_damaged_files_are_refused(study, command, write):
    assert "no answers yet" in command("study", "score", study.path).refusal
    cut = write("cut.db", study.path.read_bytes()[:9000])
    assert "cannot be used" in command("study", "score", cut).refusal
    study.query("PRAGMA user_version = 2")
    assert (
        "format 2, and this release reads up to 1" in command("study", "score", study.path).refusal
    )
    assert "not a study" in command("study", "score", write("t.txt", "a b c")).refusal
    sqlite3.connect(other := study.path.with_name("other.db")).execute("CREATE TABLE t (a)")
    assert "not a study" in command("study", "score", other).refusal
    assert command("study", "score", missing := study.path.with_name("missing.db")).refusal
    assert not missing.exists()


def test_a_format_1_study_opens_whole(write, key):
    """Made once by make_format_1.py, and never to be made again."""
    from tealeaves import study_serve

    path = write("old.db", Path(__file__).with_name("format-1.db").read_bytes())
    result = study_score(path)
    assert result.raters.select("source", "answers").rows() == [
        ("link", 5),
        ("crowd", 26),
        ("judge", 26),
    ]
    assert result.tasks.group_by("task", "labelled_by").len()["len"].sort().to_list() == [
        4,
        4,
        8,
        8,
        8,
        8,
    ]
    people = result.models.filter(labelled_by="people")
    assert people.filter(task="rating")["score"].to_list() == [3, 3]
    assert people.filter(task="word-intrusion")["score"].to_list() == [1, 1]
    assert people.filter(task="topic-intrusion")["score"].to_list() == [0, 0]
    assert result.topics.filter(pl.col("words").list.len() != 10).is_empty()
    (token,) = key(path).query("SELECT token FROM raters WHERE source = 'link'")
    with study_serve(path, raters=1, port=0) as server:
        assert server.links[0].endswith(token["token"])


def test_a_seed_gives_the_tasks_that_it_gave_in_the_first_release(tmp_path, models, key):
    study_create({"a": models["secretone"]}, tmp_path / "s.db", seed=7)
    codes = [task["code"] for task in key(tmp_path / "s.db").tasks[:3]]
    assert codes == ["cqvtzhwpxfmv", "cszbqjgdspmw", "cvsjvbgqgjss"]
