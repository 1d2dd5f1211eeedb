"""Known topics, written as other tools and people write them, are read back or asked about."""

import csv
import gzip
import io
import json
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tealeaves.errors import InputError
from tealeaves.topics.read import read_topics

# Words that are also the names of columns, scores, totals and gaps.
WORDS = [
    "topic", "model", "word", "words", "text", "pass", "term", "terms", "weight", "score", "run",
    "total", "mean", "no", "id", "name", "rank", "topics", "cat", "café", "地震", "sun",
]  # fmt: skip
SIZE = 5
TOPICS = st.lists(
    st.lists(st.sampled_from(WORDS), min_size=SIZE, max_size=SIZE, unique=True),
    min_size=2,
    max_size=4,
    unique_by=lambda words: words[0],
)
PETS = [
    ["cat", "dog", "pet", "vet", "fur"],
    ["model", "topic", "word", "text", "pass"],
    ["sun", "moon", "star", "total", "mean"],
]
WEIGHTS = [0.5, 0.2, 0.125, 0.1, 0.05]


def read(source, **options):
    return [list(topic.words) for topic in read_topics(source, words=SIZE, **options).topics]


def each(pattern, joint=" ", word="{word}", *, start=0, above="", below=""):
    """A writer of text with `pattern` for every topic."""

    def write(topics):
        lists = (
            joint.join(
                word.format(word=w, p=p, count=int(1000 * p), rank=rank)
                for rank, (w, p) in enumerate(zip(words, WEIGHTS, strict=True), 1)
            )
            for words in topics
        )
        lines = (
            pattern.format(n=n, words=words, name="ABCD"[n - start] + "ish", other="x, y, z")
            for n, words in enumerate(lists, start)
        )
        return above + "\n".join(lines) + "\n" + below

    return write


def long_rows(topics, rest=None):
    """In the vocabulary's order. Other topics' words have the weight `rest`, if any."""
    vocabulary = sorted({word for words in topics for word in words})
    return [
        (n, word, WEIGHTS[words.index(word)] if word in words else rest)
        for n, words in enumerate(topics)
        for word in vocabulary
        if word in words or rest
    ]


def matrix(topics, name="Topic {}"):
    frame = pd.DataFrame(long_rows(topics, 0.001)).pivot(index=1, columns=0, values=2)
    return frame.rename(columns=name.format).rename_axis(index=None, columns=None)


def r_matrix(name, across):
    def write(topics):
        blocks = []
        for start in range(0, len(topics), across):
            block = topics[start : start + across]
            blocks.append("      " + "   ".join(name(start + n + 1) for n in range(len(block))))
            for rank, words in enumerate(zip(*block, strict=True), 1):
                blocks.append(f" [{rank},] " + "  ".join(f'"{word}"' for word in words))
        return "\n".join(blocks)

    return write


def knitted(write):
    return lambda topics: "".join(f"## {line}\n" for line in write(topics).splitlines())


def by_column(topics, name="Topic {}"):
    return pd.DataFrame({name.format(n): words for n, words in enumerate(topics, 1)})


def mallet_counts(topics):
    held = {}
    for n, word, weight in long_rows(topics):
        held.setdefault(word, []).append(f"{n}:{int(weight * 1000)}")
    return "".join(f"{n} {word} {' '.join(held[word])}\n" for n, word in enumerate(held))


def mallet_state(topics):
    tokens = [(word, n) for n, word, p in long_rows(topics) for _ in range(int(p * 40))]
    rows = (f"0 my file.txt {at} 7 {word} {n}\n" for at, (word, n) in enumerate(tokens))
    return "#doc source pos typeindex type topic\n#alpha : 0.1 0.1 \n#beta : 0.01\n" + "".join(rows)


def mallet_log(topics):
    keys = each("{n}\t0.5\t{words} ", below="\n<50> LL/token: -8.1\n")
    start = f"Mallet LDA: {len(topics)} topics, 2 topic bits, 11 topic mask\n<10> LL/token: -9.4\n"
    return start + keys(topics[::-1]) + keys(topics) + "\nTotal time: 0 seconds"


def ldavis(topics):
    rows = [(word, 9.0, "Default", float(SIZE - n)) for n, word in enumerate("abcde")]
    rows += [(w, 1.0, f"Topic{n + 1}", np.log(p)) for n, w, p in long_rows(topics, 0.001)]
    return pd.DataFrame(rows, columns=["Term", "Freq", "Category", "logprob"])


def ldavis_json(topics):
    return json.dumps({"mdsDat": {"topics": [1]}, "tinfo": ldavis(topics).to_dict("list"), "R": 5})


STM = "Topic {n} Top Words:\n \t Highest Prob: {words} \n \t FREX: {other} \n \t Lift: {other} "
TEXTS = {
    "plain": each("{words}"),
    "commas": each("{words}", ","),
    "tabs": each("{words}", "\t"),
    "stm": each(STM + "\n \t Score: {other} ", ", ", start=1),
    "stm, knitted": knitted(each(STM, ", ", start=1)),
    "stm, on a line": each(STM.replace("\n", ""), ", ", start=1),
    "stm, FREX alone": each("Topic {n} Top Words:\n FREX: {words}", ", ", start=1),
    "stm, sage": each(
        "Topic {n}: \n \t Marginal Highest Prob: {words} \n \t Marginal FREX: {other} \n"
        " \t Covariate a: \n \t Marginal Highest Prob: {other}",
        ", ",
        start=1,
    ),
    "stm, covariates": each(
        " Topic {n}: {words} ",
        ", ",
        start=1,
        above="Topic Words:\n",
        below="\n Covariate Words:\n Group a: x, y\n Topic 1, Group a: x, y",
    ),
    "topicmodels": r_matrix("Topic {}".format, 9),
    "seededlda, wrapped": knitted(r_matrix("topic{}".format, 2)),
    "seededlda, named": r_matrix(lambda n: "abcd"[n - 1] + "ish", 3),
    "write.table": lambda t: by_column(t).to_csv(sep=" ", quoting=1, index_label=False),
    "pandas, printed": lambda t: by_column(t).to_string(),
    "pandas, weights printed": lambda t: matrix(t).to_string(),
    "lau": each(
        "[0.1{n}] ( 0.12; -0.05; ) {words}", below="=" * 70 + "\nAverage Topic Coherence = 0.1"
    ),
    "lau, older": each("[-0.1{n}] {words}"),
    "palmetto": each("    {n}\t-0.5{n}\t[{words}]", ", ", above="INFO - <Read 3 from file.>\n"),
    "tomotopy": each(
        "| #{n} (200) : {words}", above="<Basic Info>\n| LDAModel\n|\n<Topics>\n", below="|\n"
    ),
    "mallet keys": each("{n}\t0.25\t{words} "),
    "mallet weights": lambda t: "".join(f"{n}\t{w}\t{p}\n" for n, w, p in long_rows(t, 0.01)),
    "mallet counts": mallet_counts,
    "mallet state": mallet_state,
    "mallet log": mallet_log,
    "mallet xml": each(
        "<topic id='{n}' alpha='0.5'>\n{words}\n</topic>",
        "\n",
        "<word rank='{rank}'>{word}</word>",
        above="<?xml version='1.0' ?>\n<topicModel>\n",
    ),
    "pyLDAvis page": lambda t: f"\n<link>\n<script>\nvar ldavis_el1_data = {ldavis_json(t)};\n",
    "heading": each("THE TOP 15 WORDS FOR TOPIC #{n}\n[{words}]\n\n", ", ", "'{word}'"),
    "heading, pairs": each("Top 10 words of topic #{n}\n[{words}]", ",\n ", "('{word}', {p})"),
    "heading, inline": each("Top words in topic {n}: {words}"),
    "heading, after": each("Topic #{n} with weights\n{words}"),
    "heading, French": each("Les mots du sujet {n}\n{words}", start=1, above="Résultats\n"),
    "heading, ruled": each("=== Topic {n} ===\n{words}"),
    "heading, share": each("Topic {n} (1{n}.5% of tokens)\n{words}", ", "),
    "heading, named": each("{name}:\n{words}\n"),
    "heading, bold": each("**{name}**\n{words}", "\n", "- {word}"),
    "name and words": each("Topic {n} - {name}: {words}", ", "),
    "fields": each("Topic {n}: {name}\n  Size: 40\n  Keywords: {words}\n  Coherence: 0.4", ", "),
    "ranked list": each("Topic {n}: {name}\n{words}", "\n", "{rank}. {word}"),
    "GibbsLDA": each("Topic {n}th:\n{words}", "\n", "\t{word}   {p}"),
    "counts": each("Topic {n}\n{words}", "\n", "{word}\t{count}"),
    "counts, inline": each("Topic {n}: {words}", ", ", "{word}: {count}"),
    "ruled off": each("Topic {n}\n*****\n{words}\n_____"),
    "numbered pairs": each("({n}, [{words}])", ", ", "('{word}', {p})"),
    "another noun": each("Component {n} {words}", start=1),
    "name and dash": each("{name} – {words}", ", "),
    "number, name and dash": each("Topic {n}: {name} - {words}"),
    "name and brackets": each("Topic {n}: {name} ({words})", ", "),
    "name above list": each("Topic {n}: {name}\n{words}\n", ", "),
    "arrow": each("{n} -> {words}"),
    "slashes": each("Topic {n}: {words}", " / "),
    "dots": each("{words}", " · "),
    "sentences": lambda t: "".join(
        f"Topic {n}: {', '.join(w[:-1])}, and {w[-1]}.\n" for n, w in enumerate(t)
    ),
    "dictionaries": each("{{{words}}}", ", ", "'{word}': {p}"),
    "R's list": each("[[{n}]]\n[1] {words}\n", "\n[2] ", '"{word}"', start=1),
    "R's named list": each("$`Topic {n}`\n [1] {words}\n", word='"{word}"'),
    "quoted rows": lambda t: "".join(f'{n} "{w}" {p}\n' for n, w, p in long_rows(t)),
    "Markdown table": each("| {n} | {words} |", ", ", above="| Topic | Words |\n|---|:-:|\n"),
    "two titles": each("{n}\t{words}", above="My model\nFitted on Monday\n"),
    "table": each("{n}\t{words}", ", ", above="Topic\tTop 5 words\n"),
}


def as_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n") + "\r\n"


def lists(topics, **more):
    words = [", ".join(words) for words in topics]
    return pd.DataFrame(
        {"Topic": range(len(topics)), "Count": 50} | dict.fromkeys(more.values(), words)
    )


def with_totals(frame):
    return pd.concat([frame, frame.sum().rename("Total").to_frame().T])


def by_row(topics, names):
    return pd.DataFrame(topics, columns=[names.format(n) for n in range(1, SIZE + 1)])


# Each is saved with its index.
FRAMES = {
    "keywords": lambda t: lists(t, name="Top Keywords").assign(Theme="Some theme"),
    "terms per topic": lambda t: lists(t, name="Terms per Topic").assign(num_words=SIZE),
    "words first": lambda t: lists(t, name="words").set_index("words").set_axis(["a", "b"], axis=1),
    "a row a topic": lambda t: (
        by_row(t, "word{}").set_axis(list("abcd")[: len(t)]).rename_axis("topic")
    ),
    "a row a topic, by position": lambda t: by_column(t).T,
    "a column a topic": by_column,
    "pairs in cells": lambda t: by_row([[*map(str, p)] for p in pairs(t)], "word{}"),
    "a column a topic, weighted": lambda t: by_column(t, "Topic {} words").assign(w=WEIGHTS),
    "a row a word": lambda t: pd.DataFrame(long_rows(t), columns=["topic", "term", "beta"]),
    "a word first": lambda t: pd.DataFrame(
        long_rows(t), columns=["topic", "word", "weight"]
    ).set_index("word"),
    "words by topics": matrix,
    "words by topics, with totals": lambda t: with_totals(matrix(t)),
    "words by numbers": lambda t: matrix(t, "{}"),
    "words by names": lambda t: matrix(t, "{}ish").rename_axis("word"),
    "words by topics, with gaps": lambda t: matrix(t).replace(0.001, np.nan),
    "counts": lambda t: (matrix(t) * 1000).astype(int),
    "logarithms": lambda t: np.log(matrix(t)),
    "topics by words": lambda t: matrix(t).T,
    "numbers by words": lambda t: matrix(t).T.reset_index(drop=True),
    "names by words": lambda t: matrix(t, "{}ish").T.rename_axis("topic"),
    "pyLDAvis": ldavis,
}


def pairs(topics, make=lambda word, p: (word, p)):
    return [list(map(make, words, WEIGHTS)) for words in topics]


class Top2Vec:
    def __init__(self, topics):
        self.topics = topics

    def get_topics(self):
        count = len(self.topics)
        return np.array(self.topics), np.tile(WEIGHTS, (count, 1)), np.arange(count)


class Corex:
    n_hidden = 2

    def __init__(self, topics):
        self.topics = pairs(topics, lambda word, p: (word, np.float32(p), 1.0))

    def get_topics(self, n_words=2):
        return [topic[:n_words] for topic in self.topics]


Prepared = namedtuple("Prepared", "topic_coordinates topic_info token_table R")
VALUES = {
    "lists": lambda t: t,
    "CorEx": lambda t: pairs(t, lambda word, p: (word, p, 1.0)),
    "CorEx, with an absence": lambda t: [[("not", 0.9, -1.0), *w] for w in VALUES["CorEx"](t)],
    "tagged": lambda t: pairs(t, lambda word, p: (word, p, "NOUN")),
    "records": lambda t: pairs(t, lambda word, p: {"pos": "N", "word": word, "weight": p}),
    "rising": lambda t: [words[::-1] for words in pairs(t)],
    "ranked": lambda t: [[(word, n) for n, word in enumerate(words)] for words in t],
    "number, words, score": lambda t: [(n, words, 0.5) for n, words in enumerate(t)],
    "number, name, words": lambda t: [(n, "a name", words) for n, words in enumerate(t)],
    "name, words": lambda t: [(f"t{n}", words) for n, words in enumerate(t)],
    "words, weights": lambda t: [(words, WEIGHTS) for words in t],
    "rows": long_rows,
    "labelled by a word": lambda t: {words[0]: words for words in t},
    "weights by word": lambda t: [dict(words[::-1]) for words in pairs(t)],
    "OCTIS": lambda t: {"topic-word-matrix": [[0.5]], "topics": t, "test-topics": t[::-1]},
    "TopMost": lambda t: {"top_words": list(map(" ".join, t)), "train_theta": [[0.5, 0.5]]},
    "beside sizes": lambda t: {"topic_words": t, "topic_sizes": [9] * len(t)},
    "beside a matrix": lambda t: {"topics": t, "theta": [[0.5]], "vocab": ["a", "b"], "k": 2},
    "Top2Vec": lambda t: (t, [WEIGHTS] * len(t), list(range(len(t)))),
    "FASTopic": lambda t: (list(map(" ".join, t)), [[0.5, 0.5]] * 9),
}
OBJECTS = {
    "Top2Vec": Top2Vec,
    "Top2Vec's arrays": lambda t: Top2Vec(t).get_topics(),
    "CorEx": Corex,
    "OCTIS": lambda t: {"topics": t, "topic-word-matrix": matrix(t).T.to_numpy()},
    "pyLDAvis": lambda t: Prepared(None, ldavis(t), None, SIZE),
    "Polars": lambda t: pl.DataFrame(matrix(t).reset_index(names="token").to_dict("list")),
}


def any_topics(test):
    return settings(max_examples=6)(given(topics=TOPICS)(example(topics=PETS)(test)))


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")

    def write(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


@pytest.mark.parametrize("layout", TEXTS)
@any_topics
def test_text(layout, save, topics):
    text = TEXTS[layout](topics)
    assert read(save("t.txt", text)) == topics
    assert read(save("t.gz", gzip.compress(as_windows(text).encode()))) == topics


@pytest.mark.parametrize("layout", FRAMES)
@any_topics
def test_tables(layout, save, topics):
    frame = FRAMES[layout](topics)
    assert read(frame) == topics
    assert read(save("t.csv", frame.to_csv())) == topics
    assert read(save("t.tsv", frame.to_csv(sep="\t", quoting=csv.QUOTE_ALL))) == topics
    assert read(save("t.csv", as_windows(frame.to_csv(sep=";", decimal=",")))) == topics


@pytest.mark.parametrize("layout", FRAMES)
def test_workbooks(layout, save):
    FRAMES[layout](PETS).to_excel(book := io.BytesIO(), engine="xlsxwriter")
    assert read(save("t.xlsx", book.getvalue())) == PETS


@pytest.mark.parametrize("layout", VALUES)
@any_topics
def test_values(layout, save, topics):
    value = VALUES[layout](topics)
    assert read(value) == read({"a model": value}) == topics
    assert read(save("t.json", json.dumps(value))) == topics


@pytest.mark.parametrize("layout", OBJECTS)
@any_topics
def test_objects(layout, topics):
    assert read(OBJECTS[layout](topics)) == read([OBJECTS[layout](topics)]) == topics


@settings(max_examples=150)
@given(topics=TOPICS, separator=st.sampled_from(",;\t"))
def test_no_row_of_words_is_lost_as_a_header(save, topics, separator):
    rows = each("{words}", separator)(topics)
    try:
        assert read(save("t.csv", rows)) == topics
    except InputError as error:
        assert "word1, word2" in error.remedy  # noqa: PT017
    header = separator.join(f"word{n}" for n in range(1, SIZE + 1))
    assert read(save("t.csv", f"{header}\n{rows}")) == topics


PLAIN = each("{words}")(PETS)
NUMBERED = each("Topic {n}: {words}")(PETS)
BY_ROW = by_row(PETS, "word{}").to_csv()
LONG = pd.DataFrame(long_rows(PETS), columns=["topic", "word", "lift"]).to_csv()
NAMED = matrix(PETS, "{}ish").to_csv()
SHARES = matrix(PETS).div(matrix(PETS).sum(axis=1), axis=0)


@pytest.mark.parametrize(
    ("name", "content", "message", "mended"),
    [
        ("t.txt", "LDA results for Monday\n" + PLAIN, "line 1 .* Remove every line", PLAIN),
        ("t.txt", "topics\n" + PLAIN, "line 1 .*'Topic 1:'", "topics\n" + NUMBERED),
        ("t.txt", PLAIN + "coherence = 0.41", "line 4 .* Remove every line", PLAIN),
        ("t.txt", each("{name}\n{words}")(PETS), "line 1 .*heading", PLAIN),
        ("t.txt", "pets: " + PLAIN.replace("\n", "\nit: ", 1), "line 3 ", PLAIN),
        ("t.txt", each("Topic {n}\n{words}", below="done in 2s")(PETS), "line 7 ", NUMBERED),
        ("t.txt", each("Topic {n}:\nA: {words}\nB: {other}")(PETS), "one list", NUMBERED),
        ("t.txt", each("{n}{n}7 {words}")(PETS), "begins with a number", PLAIN),
        ("t.txt", each("{words} 0.4{n}")(PETS), "ends with a number", PLAIN),
        ("t.txt", "0\ta.txt\t0.5\t0.5\n1\tb.txt\t0.1\t0.9", "weights of documents", PLAIN),
        (
            "t.txt",
            "A topic model with 9 topics\n" + TEXTS["stm"](PETS),
            "9 topics",
            TEXTS["stm"](PETS),
        ),
        (
            "t.txt",
            r_matrix("[,{}]".format, 9)(PETS),
            "Topic 1, Topic 2",
            TEXTS["topicmodels"](PETS),
        ),
        ("t.csv", by_row(PETS, "{}").to_csv(), "word1, word2", BY_ROW),
        ("t.csv", by_row(PETS, "V{}").to_csv(index=False), "word1, word2", BY_ROW),
        ("t.csv", by_column(PETS, "{}").to_csv(), "Topic 1, Topic 2", by_column(PETS).to_csv()),
        ("t.txt", NUMBERED.removeprefix("Topic 0: "), "line 1 .* no topic number", NUMBERED),
        ("t.csv", "word" + matrix(PETS).to_csv().replace("0.5", "#REF!", 1), "#REF!", BY_ROW),
        ("t.txt", each("Topic {name}\n{words}")(PETS), "line 1 ", PLAIN),
        ("t.txt", "topic model results\n" + PLAIN, "line 1 ", PLAIN),
        ("t.txt", "Top words of the model\n" + PLAIN, "line 1 ", PLAIN),
        (
            "t.txt",
            each("{n}\t{name}\t5\t{words}")(PETS),
            "other fields",
            lists(PETS, a="words").to_csv(),
        ),
        (
            "t.csv",
            by_column(PETS, "{}").set_axis(list("abc"), axis=1).to_csv(index=False),
            "Topic 1, Topic 2",
            by_column(PETS).to_csv(index=False),
        ),
        (
            "t.json",
            json.dumps(np.array(pairs(PETS)).tolist()),
            "where topics",
            json.dumps(pairs(PETS)),
        ),
        ("t.csv", LONG, "'lift'.*'weight'", LONG.replace("lift", "weight")),
        ("t.csv", NAMED, "first column.*'word'", "word" + NAMED),
        ("t.csv", SHARES.to_csv(), "documents.*'word'", "word" + matrix(PETS).to_csv()),
        (
            "t.csv",
            lists(PETS, a="frex words", b="prob words").to_csv(),
            "frex words, prob words.*'words'",
            lists(PETS, a="frex words", b="words").to_csv(),
        ),
    ],
    ids=lambda value: value[:20],
)
def test_what_could_mean_two_things_is_asked_about(name, content, message, mended, save):
    with pytest.raises(InputError, match=message):
        read(save(name, content))
    assert read(save(name, mended)) == PETS


def test_phrases_on_lines_of_their_own_stay_whole(save):
    assert read(save("t.txt", "Topic 1\nnew york\ncity\ntaxi")) == [["new york", "city", "taxi"]]


def test_pyldavis_gives_no_more_words_than_it_kept(save):
    found = read_topics(save("t.json", ldavis_json(PETS)), words=10).topics
    assert [(t.label, list(t.words)) for t in found] == list(zip("123", PETS, strict=True))


def test_a_vocabulary_is_used_or_refused():
    frame = matrix(PETS)
    assert read(frame.reset_index(drop=True), vocabulary=frame.index) == PETS
    assert read({"topic-word-matrix": frame.T.to_numpy()}, vocabulary=frame.index) == PETS
    with pytest.raises(InputError, match=r"vocabulary: .*have their own"):
        read(PETS, vocabulary=frame.index)


def test_weights_that_became_text_are_not_words():
    with pytest.raises(InputError, match="likelier weights"):
        read(list(np.array(pairs(PETS))))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", f"```csv\n{by_column(PETS).to_csv(index=False)}```\n"),
        ("t.json", f"```json\n{json.dumps(PETS)}\n```\n"),
        ("t.csv", "".join(lists(PETS, name="words")[n : n + 1].to_csv() for n in range(3))),
        ("t.json", by_column(PETS).to_json()),
        ("t.json", by_column(PETS).to_json(orient="split")),
    ],
)
def test_fences_joined_files_and_pandas_json(save, name, text):
    assert read(save(name, text)) == PETS


ROWS = "cat,dog,pet,vet,fur\nsun,moon,star,orbit,sky\n"
NAMES = "Pets,cat,dog,pet,vet,fur\nSpace,sun,moon,star,orbit,sky\n"
COLUMNS = "".join(",".join(a + b for a in "vwxyz") + "\n" for b in "abcdefghij")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "theme,stems\npets,cat dog pet\nspace,sun moon star\n", "no 'words' column"),
        ("t.csv", "first,second,third,fourth,fifth\n" + ROWS, "header or a topic"),
        ("t.csv", "w_a,w_b,w_c,w_d,w_e\n" + ROWS, "header or a topic"),
        ("t.csv", "Theme,Best,Next,Then,More,Last\n" + NAMES, "header or a topic"),
        ("t.csv", "pets,space,food,law,sport\n" + COLUMNS, "header or a topic"),
        ("t.csv", NAMES, "'Pets', could be its name"),
        ("t.csv", by_column(PETS).to_csv(index=False) + "Source: us,,\n", "may be a remark"),
        ("t.csv", "topic,npmi,cv,a,b\n0,.1,.3,.9,.4\n1,.2,.2,.8,.3\n", "figures about topics"),
        ("t.csv", "topic,size,a,b,c\n0,120,.3,.9,.4\n1,80,.2,.8,.3\n", "figures about topics"),
        ("t.txt", "0    cat, dog, pe...\n1    sun, moon, ...\n", "cut short"),
        ("t.txt", each("Topic {n}: {words} (n=4{n})", ", ")(PETS), "figure in brackets"),
        ("t.txt", each("{n} & {words} \\\\", ", ")(PETS), "LaTeX"),
        ("t.txt", str(pl.DataFrame(by_column(PETS).to_dict("list"))), "drawn with lines"),
        ("t.html", by_column(PETS).to_html(), "HTML table"),
        ("t.rtf", "{\\rtf1\\ansi\ncat dog\\\nsun moon}", "rich text"),
    ],
)
def test_what_is_not_words_is_never_scored(save, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(save(name, text))


def test_a_capital_may_only_start_a_list(save):
    assert read(save("t.txt", ROWS.replace("cat", "Cat").replace("sun", "Sun")))[1][0] == "Sun"
