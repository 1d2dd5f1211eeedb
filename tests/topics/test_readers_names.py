import pytest

from tealeaves.errors import InputError
from tealeaves.topics.read import read_topics

ONE, TWO = [["a", "b"]], [["c", "d"]]


@pytest.fixture(autouse=True)
def folder(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("lda.txt", "nmf.txt", "k=5.txt", "x/t.txt", "y/t.txt", "y/u.txt", "y/README.txt"):
        write(name, "a b")
    write("lda.json", '[["a", "b"]]')
    write("both.csv", "model,words\nlda,a b\nnmf,c d")
    write("both.json", '{"lda": [["a", "b"]], "nmf": [["c", "d"]]}')
    write("runs.json", '{"lda": {"s1": [["a", "b"]], "s2": [["c", "d"]]}}')
    write("r1.csv", "model,run,topic,words\nlda,1,0,a b\nlda,2,0,c d")
    write("r3.csv", "model,run,topic,words\nlda,3,0,a b")
    write("again.csv", "model,run,topic,words\nlda,3,0,c d")


@pytest.mark.parametrize(
    ("sources", "fits"),
    [
        (["lda.txt", "nmf.txt"], "lda nmf"),
        (["mine=lda.txt", "k=5.txt", "k5=k=5.txt"], "mine k=5 k5"),
        (["x/t.txt", "y/t.txt", "lda.txt"], "x/t y/t lda"),
        (["lda.txt", "lda.json"], "lda.txt lda.json"),
        (["m=lda.txt", "m=nmf.txt"], "m:lda m:nmf"),
        (["m=x/t.txt", "m=y/t.txt"], "m:x/t m:y/t"),
        (["y"], "t u"),
        (["m=y"], "m:t m:u"),
        (["both.csv"], "lda nmf"),
        (["both.json"], "lda nmf"),
        (["runs.json"], "lda:s1 lda:s2"),
        (["old=both.csv"], "old/lda old/nmf"),
        (["new=r1.csv"], "new:1 new:2"),
        (["r1.csv", "r3.csv"], "lda:1 lda:2 lda:3"),
        (["r3.csv", "again.csv"], "r3/lda:3 again/lda:3"),
        (["m=r3.csv", "m=again.csv"], "m:r3/3 m:again/3"),
        (["r3.csv", "lda.txt"], "lda:3 lda.txt"),
        (["lda=nmf.txt", "lda.txt"], "lda lda.txt"),
        ({"m": "lda.txt", "n": ONE, "o": ["lda.txt", "nmf.txt"]}, "m n o:lda o:nmf"),
        ({"topics": ONE, "words": TWO}, "topics words"),
        ({"m": [ONE, TWO]}, "m:1 m:2"),
        ({"m": {"s1": ONE, "s2": TWO}}, "m:s1 m:s2"),
        ({"m": {"s1": "lda.txt", "s2": "nmf.txt"}}, "m:s1 m:s2"),
        ({"m": {0: ["a", "b"]}}, "m"),
        ({"m": "y"}, "m:t m:u"),
        ([ONE, TWO, "lda.txt"], "topics-1 topics-2 lda"),
    ],
)
def test_names_of_models_and_runs(sources, fits):
    topics = read_topics(sources).topics
    assert [":".join(filter(None, [topic.model, topic.run])) for topic in topics] == fits.split()
    assert {topic.label for topic in topics} == {"0"}


@pytest.mark.parametrize(
    "sources", [["lda.txt", "x/../lda.txt"], ["m=lda.txt"] * 2, {"m": [ONE] * 2}]
)
def test_the_same_source_twice_counts_once(sources):
    read = read_topics(sources)
    assert [topic.run for topic in read.topics] == [None]
    assert "counts once" in read.notes[0]


@pytest.mark.parametrize(
    "sources", ["absent", ["lda.txt", "absent"], ["m=absent"], {"m": "absent"}]
)
def test_a_slip_in_a_path_is_not_a_topic(sources):
    with pytest.raises(InputError, match="absent: no such file"):
        read_topics(sources)
