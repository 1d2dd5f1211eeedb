import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

import tealeaves
from tealeaves import InputError
from tealeaves.models import saved
from tealeaves.topics.read import read_topics

VERSION_1 = Path(__file__).with_name("version-1.tea")


def names(sources):
    return list(dict.fromkeys((topic.model, topic.run) for topic in read_topics(sources).topics))


def copy_as(folder, model, run):
    original = saved.load(VERSION_1)
    header = msgspec.structs.replace(original.header, model=model, run=run)
    saved.save(replace(original, header=header), path := folder / f"{model}-2-run{run}.tea")
    return path


def test_version_1_opens_whole():
    model = saved.load(VERSION_1)
    assert msgspec.to_builtins(model.header) == {
        "match": "exact",
        "language": "en",
        "format": 1,
        "model": "lda",
        "fitter": 1,
        "topics": 2,
        "run": 1,
        "words": 4,
        "documents": 3,
        "tokenizer": "words",
        "stop_words": ("the",),
        "corpus": "3d,6t,00000000",
        "settings": {"iterations": 10, "max_share": 0.5},
    }
    assert model.vocabulary == ["café", "tea", "ship", "sail"]
    assert model.topic_words.tolist() == [[0.5, 0.25, 0.125, 0.125], [0.125, 0.125, 0.25, 0.5]]
    assert model.document_topics.tolist() == [[0.75, 0.25], [0.25, 0.75], [0.5, 0.5]]
    assert model.openings == ["The café tea", "Ship, sail", "Tea ship"]
    assert model.positions.tolist() == [0, 1, 3]
    assert model.hashes.tolist() == [1, 2, 2**64 - 1]
    assert model.prior.tolist() == [[0.25, 0.5]]


@pytest.mark.parametrize("source", [VERSION_1, str(VERSION_1), saved.load(VERSION_1)])
def test_its_topics_are_read(source):
    topics = read_topics(source, words=2).topics
    assert [(topic.model, topic.run, topic.label, topic.words) for topic in topics] == [
        ("lda-2", "1", "0", ("café", "tea")),
        ("lda-2", "1", "1", ("sail", "ship")),
    ]


def test_runs_are_known_in_a_folder_and_as_files(tmp_path):
    fits = [("ctm", 1), ("lda", 2), ("lda", 10)]
    paths = [copy_as(tmp_path, *fit) for fit in fits]
    (tmp_path / "result.json").write_text("{}")
    expected = [(f"{model}-2", str(run)) for model, run in fits]
    assert names(tmp_path) == names(paths) == expected
    origins = read_topics([tmp_path, [["bare", "words"]]]).origins
    loaded = {fit: model for fit, origin in origins.items() if (model := saved.as_saved(origin))}
    assert {fit: (m.header.model, m.header.run) for fit, m in loaded.items()} == dict(
        zip(expected, fits, strict=True)
    )


def test_two_sweeps_are_kept_apart(tmp_path):
    for sweep in "ab":
        for model in ("ctm", "lda"):
            copy_as(tmp_path / sweep, model, 1)
    expected = [(f"{sweep}/{model}-2", "1") for sweep in "ab" for model in ("ctm", "lda")]
    assert names([tmp_path / "a", tmp_path / "b"]) == expected
    assert names({"a": tmp_path / "a", "b": tmp_path / "b"}) == expected


@pytest.mark.parametrize("method", ["lda", "ctm", "polya-urn"])
def test_an_earlier_fitters_models_are_not_runs_of_todays(method, texts, tmp_path):
    grid = {"model": method, "topics": 2, "runs": 2, "iterations": 5, "out": tmp_path}
    earlier, later = map(Path, tealeaves.fit(texts, **grid).models["path"])
    with zipfile.ZipFile(earlier) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = members["model.json"].replace(b'"fitter":2,', b"")
    with zipfile.ZipFile(earlier, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)

    name = f"{method}-2"
    assert names(earlier) == [(name, "1")]
    assert names(tmp_path) == names([earlier, later]) == [(f"{name}-fitter1", "1"), (name, "2")]
    assert names({"mine": [earlier, later]}) == [("mine-fitter1", "1"), ("mine", "2")]
    result = tealeaves.perplexity(tmp_path, texts)
    assert result.models["runs"].to_list() == [1, 1]
    assert "earlier-fitter" in {note.code for note in result.notes}
    with pytest.raises(InputError, match=r"run1\.tea: another release made this"):
        tealeaves.fit(texts, **grid)


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("member", "content", "cause"),
    [
        ("model.json", json.dumps({"format": 2}), "in format 2"),
        ("model.json", json.dumps({"format": 1}), "damaged"),
        ("openings.json", None, "no openings.json"),
        ("vocabulary.json", '["one"]', "wrong length"),
        ("topic_words.npy", npy(np.ones((2, 4))), "not probabilities"),
        ("topic_words.npy", npy(np.full((2, 4), np.nan)), "wrong shape or values"),
        ("document_topics.npy", npy(np.eye(2)), "wrong shape"),
        ("prior.npy", npy(np.array([print], object)), "not an array of numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_newer_or_altered_file_is_refused_by_name(tmp_path, member, content, cause):
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(tmp_path / "odd.tea", "w") as new:
        for name in old.namelist():
            if data := (content if name == member else old.read(name)):
                new.writestr(name, data)
    with pytest.raises(InputError, match=rf"odd\.tea: .*{cause}"):
        saved.load(tmp_path / "odd.tea")


def test_a_cut_or_corrupted_file_is_refused(write, command):
    whole = VERSION_1.read_bytes()
    for content in (whole[:-40], whole.replace(b"sail", b"tail"), b"", b"words only"):
        assert "odd.tea: " in command("coherence", write("odd.tea", content)).refusal
