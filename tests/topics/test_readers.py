"""One pair of topics, in every way that it gets written down."""

import csv
import gzip
import io
import json
import pickle
import pprint

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tealeaves.errors import InputError
from tealeaves.topics.read import files, read_topics

A, B = ["cat", "dog", "café"], ["sun", "moon", "c#"]
WEIGHTED = [list(zip(words, [0.5, 0.25, 0.125], strict=True)) for words in (A, B)]
GENSIM = [" + ".join(f'{weight:.3f}*"{word}"' for word, weight in topic) for topic in WEIGHTED]
RECORDS = [{"topic": 0, "words": A}, {"topic": 1, "words": B}]
LONG = [(n, word, weight) for n, topic in enumerate(WEIGHTED) for word, weight in topic[::-1]]


def listed(source, **options):
    return [(topic.label, list(topic.words)) for topic in read_topics(source, **options).topics]


def lines(pattern, joint=" ", word="{}"):
    topics = [joint.join(map(word.format, words)) for words in (A, B)]
    return "".join(pattern.format(n=n, words=words) + "\n" for n, words in enumerate(topics))


def rows(*table, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(table)
    return out.getvalue()


def saved(method):
    out = io.BytesIO()
    getattr(pl.DataFrame({"Topic": [0, 1], "Words": [" ".join(A), " ".join(B)]}), method)(out)
    return out.getvalue()


JOINTS = [" ", "  ", ",", ", ", " , ", "\t", ";", "; ", "、", "，", "\u3000", "\xa0", " | ", "|"]
LABELS = [
    *["Topic {n}: ", "topic #{n}: ", "Topic {n} - ", "Topic {n} ", "topic_{n}\t", "Topic {n}:\n"],
    *["**Topic {n}:** ", "## Topic {n}\n", "Topic {n} (animals): ", "Topic: {n}\nWords: "],
    *["トピック{n}：", "{n}. ", "{n}) ", "{n}: ", "({n}) ", "{n}\t", "{n} ", "{n},", "- "],
]
TEXTS = [
    *[lines("{words}", joint) for joint in JOINTS],
    *[lines(label + "{words}", joint) for label in LABELS for joint in (" ", ", ")],
    *[lines("{words}", j, word) for word in ('"{}"', "'{}'", "“{}”") for j in (" ", ", ", ",")],
    *[lines("{words}", j, w) for w in ("{} (0.5)", "{}:0.5", "{} 0.25") for j in (" ", ", ")],
    "\ufeff" + lines("  {words} ,\r\n\r"),
    lines("{words}").replace("\n", "\r"),
    lines('"{words}"', ", "),
    lines("[{words}]", ", "),
    lines("[{words}]", ", ", "'{}'"),
    lines("[{words}],", ", ", "'{}'"),
    lines("Topic {n}: [{words}]", ", ", "np.str_('{}')"),
    lines("Topic {n}: [{words}]", "\n ", "'{}'"),
    lines("Topic {n}: {words}", ",\n  "),
    lines("Topic {n}:\n{words}\n", "\n", "  - {}"),
    "Topics in LDA model\n" + lines("Topic #{n}: {words}"),
    "My topics:\n" + lines("{words}"),
    "# fitted on Monday\n" + lines("{words}"),
    lines("{n}\t0.25\t{words} "),
    lines("{n}\t2,5\t{words} "),
    lines("{n}\t5\t{words} "),
    "id alpha words\n" + lines("{n}\t0.25\t{words}"),
    "```text\n" + lines("{words}") + "```",
    str([A, B]),
    str(np.array([A, B])),
    str([np.array(A), np.array(B)]),
    str(dict(enumerate(WEIGHTED))),
    f"{WEIGHTED[0]}\n{WEIGHTED[1]}",
    "\n".join(GENSIM),
    "\n".join(GENSIM).replace('"', ""),
    "\n".join(map(str, enumerate(GENSIM))),
    "\n".join(f"Topic: {n} \nWords: {topic}\n" for n, topic in enumerate(GENSIM)),
    str(list(enumerate(GENSIM))),
    pprint.pformat(list(enumerate(GENSIM)), width=25),
]
FILES = [
    *[("t.txt", text) for text in TEXTS],
    ("t.txt.gz", gzip.compress(lines("{words}").encode())),
    ("t.csv", "topic,words\n" + lines("{n},{words}")),
    ("t.csv", "topic,words\n(id),\n" + lines("{n},{words}") + "Total,"),
    ("t.csv", "words\n" + lines("{words}", ",")),
    ("t.csv", "words\n" + lines('"{words}"', ", ")),
    ("t.csv", "\ufeffMy topics;\r\n\r\n Topic ;Top Words\r\n" + lines("{n};{words}\r\n;\r", ", ")),
    ("t.tsv", "topic\twords\n" + lines("{n}\t{words}", ",")),
    ("t.csv", rows(["Topic", "Representation"], [-1, ["a"]], [0, [*A, ""]], [1, B])),
    ("t.csv", rows(["topic", "keywords"], *enumerate(GENSIM))),
    ("t.csv", rows(["topic", "words"], *enumerate(WEIGHTED))),
    ("t.csv", rows(["topic", "term", "beta"], *LONG)),
    ("t.csv", rows(["topic", "words", "weight"], *LONG)),
    ("t.csv", rows(["Topic", "Word", "Weight"], *LONG, delimiter=";").replace(".", ",")),
    ("t.csv", rows(["topic", "word", "rank"], *[(n, w, int(2 / p)) for n, w, p in LONG])),
    ("t.csv", rows(["topic", "word"], *[(n, w) for n, words in enumerate([A, B]) for w in words])),
    ("t.csv", "topic,word1,word2,word3,word10\n" + lines("{n},{words},", ",")),
    ("t.csv", rows(["", "Topic 0", "Topic 1"], *zip(range(3), A, B, strict=True))),
    ("t.csv", lines("{words}", ",")),
    ("t.csv", lines("Topic {n},{words}", ",")),
    ("t.csv", lines("{words}")),
    ("t.tsv", lines("{n}\t0.25\t{words}")),
    ("t.xlsx", saved("write_excel")),
    ("t.parquet", saved("write_parquet")),
    ("t.json", json.dumps([A, B])),
    ("t.json", json.dumps([A, B], indent=1)),
    ("t.json", json.dumps(WEIGHTED)),
    ("t.json", json.dumps(RECORDS)),
    ("t.json", json.dumps({"k": 2, "topics": [A, B]})),
    ("t.json", json.dumps({"topic_representations": dict(enumerate(WEIGHTED)), "topics": [0]})),
    ("t.json", pd.DataFrame(RECORDS).to_json()),
    ("t.jsonl", f"{json.dumps(A)}\n\n{json.dumps(B)}"),
    ("t.jsonl", "\n".join(map(json.dumps, RECORDS))),
]


@pytest.mark.parametrize(("name", "content"), FILES, ids=lambda value: repr(value)[:40])
def test_every_file_form(name, content, write):
    topics = read_topics(write(name, content)).topics
    assert [(t.model, t.run, t.label, list(t.words)) for t in topics] == [
        ("t", None, "0", A),
        ("t", None, "1", B),
    ]


@pytest.mark.parametrize(
    "source",
    [
        [A, B],
        (tuple(A), tuple(B)),
        iter([A, B]),
        np.array([A, B]),
        [np.array(A), np.array(B)],
        [" ".join(A), ", ".join(B)],
        WEIGHTED,
        [dict(topic[::-1]) for topic in WEIGHTED],
        [([(weight, word) for word, weight in topic], -1.5) for topic in WEIGHTED],
        list(enumerate(GENSIM)),
        list(enumerate(WEIGHTED)),
        {0: A, 1: B},
        {-1: [("the", 0.5)], **dict(enumerate(WEIGHTED))},
        {"topic": [0, 1], "words": [A, B]},
        RECORDS,
        [{"words": [{"word": w, "weight": p} for w, p in topic]} for topic in WEIGHTED],
        pl.DataFrame(RECORDS),
        pd.DataFrame(RECORDS).set_index("topic"),
        pd.DataFrame(RECORDS)["words"],
        pd.DataFrame(LONG, columns=["topic", "word", "weight"]),
        pa.Table.from_pylist(RECORDS),
    ],
)
def test_every_python_form(source):
    assert listed(source) == [("0", A), ("1", B)]


@pytest.mark.parametrize(
    ("line", "terms"),
    [
        ("new york, los angeles", ["new york", "los angeles"]),
        ('"new york" city', ["new york", "city"]),
        ('"washington, d.c.", city', ["washington, d.c.", "city"]),
        ("1,000 dollars 2,500,000", ["1,000", "dollars", "2,500,000"]),
        ("1,000, new york", ["1,000", "new york"]),
        ("a b c d :8,5 e f g h ;i", ["a", "b", "c", "d", ":8,5", "e", "f", "g", "h", ";i"]),
        ("the , of and . to in a is", ["the", ",", "of", "and", ".", "to", "in", "a", "is"]),
        ("a b c d e, f g h i j", ["a b c d e", "f g h i j"]),
        ("a,100,200", ["a", "100", "200"]),
        ("2007 2006 retrieved", ["2007", "2006", "retrieved"]),
        ("#if c++ u.s. 3.5", ["#if", "c++", "u.s.", "3.5"]),
        ("'s don't rock 'em", ["'s", "don't", "rock", "'em"]),
        ("web 2.0, python 3.0", ["web 2.0", "python 3.0"]),
        ("topic model word words", ["topic", "model", "word", "words"]),
        ("http://a.org 10:30 (a) b", ["http://a.org", "10:30", "(a)", "b"]),
        ("null NA nan None", ["null", "NA", "nan", "None"]),
        ('0.5*"a + b" + -0.25*"it\'s" + 1.0e-05*"*"', ["a + b", "it's", "*"]),
    ],
)
def test_terms_that_look_like_markup(line, terms, write):
    assert listed(write("t.txt", line)) == [("0", terms)]
    assert listed(write("t.csv", rows(["topic", "words"], [0, line]))) == [("0", terms)]


WORD = st.text(st.characters(categories=["Ll", "Lo"]), min_size=1, max_size=5)
TERM = st.lists(WORD, min_size=1, max_size=2).map(" ".join)


@given(st.lists(st.lists(TERM, min_size=2, max_size=4), min_size=1, max_size=3))
def test_what_is_written_is_read_back(tmp_path_factory, topics):
    for name, content in [
        ("t.txt", "\n".join(map(", ".join, topics))),
        ("t.txt", "\n".join(f"Topic {n}: {topic}" for n, topic in enumerate(topics))),
        ("t.csv", rows(["topic", "words"], *enumerate(topics))),
        ("t.json", json.dumps(topics)),
    ]:
        (path := tmp_path_factory.getbasetemp() / name).write_text(content, encoding="utf-8")
        assert [words for _, words in listed(path)] == topics


@given(st.text("ab01.,;:*+ \t\n\"'[](){}#-", max_size=25), st.sampled_from(["txt", "csv", "json"]))
def test_any_text_gives_topics_or_a_message(tmp_path_factory, content, suffix):
    (path := tmp_path_factory.getbasetemp() / f"any.{suffix}").write_text(content)
    try:
        topics = read_topics(path).topics
    except InputError as error:
        assert path.name in str(error)  # noqa: PT017
    else:
        assert any(topic.words for topic in topics)


def test_topics_keep_their_order_and_identifiers(write):
    expected = [("007", A), ("2", B)]
    assert listed(write("t.csv", "topic,words\n007,cat dog café\n2,sun moon c#")) == expected
    assert listed(write("t.txt", "Topic 007: cat dog café\nTopic 2: sun moon c#")) == expected
    named = [("pets", A), ("sky", B)]
    assert listed(write("t.txt", "pets: cat dog café\nsky: sun moon c#")) == named
    assert listed(write("t.txt", "pets\tcat dog café\nsky\tsun moon c#")) == named
    assert listed({"pets": A, "sky": B}) == named


def test_a_cell_with_line_breaks(write):
    table = rows(["topic", "words"], [0, "a b c d e\nf g h i j"], [1, "new york\ncity"])
    assert listed(write("t.csv", table)) == [("0", list("abcdefghij")), ("1", ["new york", "city"])]


def test_empty_and_one_word_topics_are_kept(write):
    expected = [("0", []), ("1", ["sun"]), ("2", A)]
    assert listed([[], ["sun"], A]) == expected
    assert listed(write("t.txt", "Topic 0:\nTopic 1: sun\n\nTopic 2: cat dog café")) == expected
    assert listed(write("t.csv", "topic,words\n0,\n1,sun\n,\n2,cat dog café")) == expected
    assert listed(write("t.keys", "0\t0.1\t\n1\t0.1\tsun \n2\t0.1\tcat dog café ")) == expected


def test_only_weights_are_cut_to_the_top_words(write):
    assert listed([A, B], words=2) == [("0", A), ("1", B)]
    path = write("t.csv", rows(["topic", "word", "weight"], *LONG))
    assert listed(path, words=2) == [("0", A[:2]), ("1", B[:2])]


def test_a_gensim_log_keeps_the_last_state(write):
    prefix = "2024-01-01 10:00:00,123 : INFO : "
    log = [
        "using symmetric alpha at 0.5",
        'topic #1 (0.500): 0.100*"early" + 0.050*"guess"',
        "topic diff=0.5, rho=1.0",
        *[f"topic #{n} (0.500): {topic}" for n, topic in enumerate(GENSIM)],
    ]
    path = write("t.log", "\n".join(prefix + line for line in log))
    assert listed(path) == [("0", A), ("1", B)]
    assert "last state" in read_topics(path).notes[0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(("name", "header"), [("t.txt", ""), ("t.csv", "words\n")])
def test_other_encodings_must_be_named(name, header, encoding, write):
    path = write(name, (header + lines("{words}")).encode(encoding))
    assert listed(path, encoding=encoding) == [("0", A), ("1", B)]
    with pytest.raises(InputError, match="encoding="):
        listed(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.txt", "", "empty"),
        ("t.txt", "\n \n", "no topics"),
        ("t.csv", "topic,words\n", "no topics"),
        ("t.csv", "topic,words\n0,\n1,", "none of its 2 topics has any words"),
        ("t.txt", "Topic 0: a b\nTopic 0: c d", "topic 0 is there twice"),
        ("t.txt", "Topic 0: a b\nCoherence: 0.4", "line 2 .* no topic number"),
        ("t.txt", "\n\nTopic 0: a b\nCoherence: 0.4", "line 4 "),
        ("t.csv", "topic,begriffe\n0,a b c", "no 'words' column, only topic, begriffe"),
        ("t.csv", "model,question,score\nm,q1,1", "no 'words' column"),
        ("t.csv", "nr,thema,begriffe\nx,y,a b c d e", "no 'words' column"),
        ("t.csv", "Topic 0,Topic 1\n0.5,0.5", "weights need a vocabulary"),
        ("t.csv", "model,words\nm,a b\n,c d", "row 2 has nothing in column 'model'"),
        ("t.csv", "topic,word,weight\n0,a,high", "'high' in column 'weight'"),
        ("t.csv", "topic,words\n0,a,b,c\n1,d,e,f", "line 2 has 4 fields"),
        ("t.json", '[["a", "b"], ["c"', "not valid JSON"),
        ("t.csv", "k,topic,word,weight\n5,0,a,1\n9,0,a,2", "topic 0 has the word 'a' on several"),
        ("t.txt", "| no. | stems |\n|---|---|\n| 0 | a b |", "Markdown table"),
        ("t.jsonl", '{"id": 1, "text": "This is the corpus."}', "where topics"),
        ("t.json", '["a", "b"]', "one list of words"),
        ("t.json", "[[1, 2], [3, 4]]", "where topics"),
        ("t.pkl", "anything", "can run code"),
        ("lda", pickle.dumps([A, B]), "can run code"),
        ("t.txt", "word " * 10_001, "10,001 words; the limit is 10,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_named(name, content, cause, write):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_topics(write(name, content))


@pytest.mark.parametrize("source", [None, 7, [], {}, [[]], [[object()]], [[(0, 0.5)]], b"a b"])
def test_what_is_not_topics(source):
    with pytest.raises(InputError, match=r"^topics: "):
        read_topics(source)


def test_the_limit_on_a_text_file(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 1 << 20)
    content = b"a b\n" * 300_000
    for path in (write("t.txt", content), write("t.txt.gz", gzip.compress(content))):
        with pytest.raises(InputError, match="limit of 1 MB"):
            read_topics(path)


@pytest.mark.parametrize(
    ("name", "count", "position", "start"),
    [
        ("benchmark-topics.txt", 150, 1, ("species", "birds")),
        ("rated/hoyle-topics.csv", 150, 0, ("water", "area")),
        ("rated/lau-topics.csv", 300, 2, ("retrieved", "2007", "2006", "#if")),
        ("model-outputs/gensim-log.txt", 20, 19, ("christma", "tree")),
        ("model-outputs/gensim-print-topics.txt", 8, 0, ("writing", "content")),
    ],
)
def test_real_files(name, count, position, start, data):
    topics = read_topics(data / "topics" / name).topics
    assert (len(topics), topics[position].words[: len(start)]) == (count, start)
    assert len({len(topic.words) for topic in topics}) == 1


def test_real_bertopic_files(data):
    folder = data / "topics" / "model-outputs"
    for name in ("bertopic-bbc.csv", "bertopic-chinese.csv"):
        with (folder / name).open(encoding="utf-8-sig") as file:
            expected = [(row[0], row[3][2:-2].split("', '")) for row in csv.reader(file)]
        assert listed(folder / name) == expected[2:]
    with pytest.raises(InputError, match=r"none of its \d+ topics has any words"):
        read_topics(folder / "bertopic-empty-words.csv")
