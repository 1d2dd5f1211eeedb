"""Known ratings, answers and weights, written in many layouts and read back."""

import csv
import io
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves import InputError, agreement, study_create, study_export, study_import

AWKWARD = [
    "topic",
    "total",
    "pass",
    "model",
    "score",
    "text",
    "None",
    "007",
    "7",
    "1.0",
    "é",
    "a;b",
]
LAYOUTS = ["plain", "windows", "german", "utf-16", "titled", "jsonl", "parquet", "pandas"]

names = st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=4, unique=True)
layouts = st.sampled_from(LAYOUTS)


def saved(folder, rows, layout, random):
    """The table, with its columns in any order, and the options that it needs."""
    header = random.sample(list(rows[0]), len(rows[0]))
    frame = pl.DataFrame(rows).select(header)
    if layout == "pandas":
        return pd.DataFrame(rows)[header], {}
    if layout in ("jsonl", "parquet"):
        path = folder / f"table.{layout}"
        (frame.write_ndjson if layout == "jsonl" else frame.write_parquet)(path)
        return path, {}
    lines = [header, *frame.rows()]
    if layout == "german":
        lines = [[str(v).replace(".", ",") if type(v) is float else v for v in r] for r in lines]
    if layout == "titled":
        titles = [name.replace("_", " ").title() for name in header]
        lines = [["Autumn study"], [], titles, *lines[1:], [""] * len(header)]
    text = io.StringIO()
    separator = {"german": ";", "utf-16": "\t"}.get(layout, ",")
    ending = "\n" if layout == "plain" else "\r\n"
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(lines)
    encoding = {"windows": "utf-8-sig", "german": "cp1252", "utf-16": "utf-16"}.get(layout, "utf-8")
    (path := folder / "table.csv").write_bytes(text.getvalue().encode(encoding))
    return path, {"encoding": encoding.removesuffix("-sig")}


def topics_of(models, labels):
    return pl.DataFrame(
        {"model": model, "topic": label, "words": [f"m{m}t{t}w{w}" for w in range(10)]}
        for m, model in enumerate(models)
        for t, label in enumerate(labels)
    )


def scores_read(topics, human, **options):
    points = agreement(topics, None, human, measure="diversity", **options).topics
    return {(row["model"], row["topic"]): row["human_score"] for row in points.to_dicts()}


TOPICS = topics_of("ab", "0123")
TRUTH = {(model, topic): n + 0.5 for n, (model, topic, _) in enumerate(TOPICS.rows())}
RATED = TOPICS.with_columns(score=pl.Series(list(TRUTH.values())))
BARE = RATED.drop("words")
NUMBER = pl.col("topic").cast(int)


@settings(max_examples=60)
@given(names, names, names, st.booleans(), layouts, st.randoms(use_true_random=True))
def test_ratings_come_back(tmp_path_factory, models, labels, raters, with_words, layout, random):
    topics, rows, truth = topics_of(models, labels), [], {}
    for model, topic, words in topics.rows():
        scores = [score / 2 for score in random.sample(range(20, 40, 3), len(raters))]
        scores[-1] += 50  # So that no rater has the others' mean or sum.
        truth[model, topic] = sum(scores) / len(scores)
        shown = {"words": " ".join(words[:5])} if with_words else {}
        rows += (
            {"model": model, "topic": topic, "rater": rater, "score": score, **shown}
            for rater, score in zip(raters, scores, strict=True)
        )
    random.shuffle(rows)
    table, options = saved(tmp_path_factory.mktemp("any"), rows, layout, random)
    assert scores_read(topics, table, **options) == pytest.approx(truth)


@pytest.mark.parametrize(
    ("table", "cause", "remedied"),
    [
        (
            BARE.with_columns(rating="score", score=0.1),
            "'score' or 'rating'. Name .* `score_column`",
            lambda table: (table, {"score_column": "rating"}),
        ),
        (
            BARE.rename({"topic": "topic_number"}).with_columns(topic_id=pl.int_range(8) % 3),
            "Rename the right one to 'topic'",
            lambda table: (table.rename({"topic_number": "topic"}), {}),
        ),
        (  # From 1, beside a model that was not given.
            pl.concat([BARE, BARE[:4].with_columns(model=pl.lit("c"))]).with_columns(NUMBER + 1),
            "topic 'a 4', which was not given, and no row for 'a 0'.* Number the topics alike",
            lambda table: (table.with_columns(NUMBER - 1), {}),
        ),
        (
            BARE.with_columns(pl.col("model").replace("b", "B")),
            "model 'B', and the one given is spelled 'b'. Spell them alike",
            lambda table: (table.with_columns(pl.col("model").str.to_lowercase()), {}),
        ),
        (
            BARE.with_columns(pl.col("model").replace("b", "nmf")),
            "model 'nmf', which was not given, and no row for 'b'.* Use the same names",
            lambda table: (table.with_columns(pl.col("model").replace("nmf", "b")), {}),
        ),
        (
            pl.concat([BARE, BARE[:1].with_columns(topic=pl.lit("Topic 0"))]),
            "topic 'Topic 0', and those given are numbered. Give each topic's number",
            lambda table: (table.with_columns(pl.col("topic").str.strip_prefix("Topic ")), {}),
        ),
        (  # Sorted, and then numbered afresh.
            RATED.with_columns(topic=3 - NUMBER),
            "row 1 has the words 'm0t0w0 .*'a 3', has m0t3w0.* numbered alike",
            lambda table: (table.with_columns(topic=3 - NUMBER), {}),
        ),
        (
            pl.concat([BARE.with_columns(asked=0), BARE.with_columns(asked=1, score=9.0)]),
            "differ in column 'asked'. Rename that column",
            lambda table: (table.filter(asked=0).rename({"asked": "task"}), {}),
        ),
        (
            BARE.with_columns(task=pl.when(NUMBER == 0).then(pl.lit("rating"))),
            "row 2 has nothing in column 'task'. Fill it in",
            lambda table: (table.fill_null(strategy="forward"), {}),
        ),
        (
            BARE.with_columns(ann=pl.col("score") - 1, bo=pl.col("score") + 1).drop("score"),
            "if each rater has a column, give a row for each rating",
            lambda t: (
                t.unpivot(index=["model", "topic"], variable_name="rater").rename(
                    {"value": "score"}
                ),
                {},
            ),
        ),
    ],
)
def test_doubtful_ratings_are_refused_with_a_remedy_that_works(table, cause, remedied):
    with pytest.raises(InputError, match=cause):
        scores_read(TOPICS, table)
    table, options = remedied(table)
    assert scores_read(TOPICS, table, **options) == TRUTH


def test_the_first_few_topics_from_1_need_a_sign_of_how_they_are_numbered():
    some = pl.col("topic").is_in(["1", "2"])
    truth = {key: score for key, score in TRUTH.items() if key[1] in "12"}
    with pytest.raises(InputError, match=r"run from 1 to 2.* give it a row with no score"):
        scores_read(TOPICS, BARE.filter(some))
    blank = BARE[:1].with_columns(score=pl.lit(None, float))
    assert scores_read(TOPICS, pl.concat([blank, BARE.filter(some)])) == truth
    assert scores_read(TOPICS, RATED.filter(some)) == truth


def test_a_row_of_units_and_a_footnote_are_no_topics(write):
    header, *rows = BARE.write_csv().splitlines()
    table = write("rated.csv", "\n".join([header, "-,-,-", *rows, ",Rated in May,"]))
    assert scores_read(TOPICS, table) == TRUTH


def test_either_side_may_have_more_topics():
    of_a = {key: score for key, score in TRUTH.items() if key[0] == "a"}
    assert scores_read(TOPICS[:4], BARE) == scores_read(TOPICS, BARE[:4]) == of_a


def test_another_models_rows_are_not_averaged_in_under_an_unknown_heading():
    table = BARE.rename({"model": "system"})
    with pytest.raises(InputError, match="differ in column 'system'"):
        scores_read(TOPICS[:4], table)
    assert scores_read(TOPICS[:4], table.rename({"system": "model"}))["a", "0"] == 0.5


def test_rows_of_means_and_totals_are_no_raters():
    def rater(name, score):
        return BARE.with_columns(rater=pl.lit(name), score=score)

    score = pl.col("score")
    people = [rater("ann", score - 1), rater("bo", score + 1)]
    last = pl.DataFrame({"model": ["Total"], "score": [64.0]})
    table = pl.concat(
        [*people, rater("Mean", score), rater("Sum", 2 * score), last], how="diagonal"
    )
    assert scores_read(TOPICS, table) == TRUTH
    assert agreement(TOPICS, None, table, measure="diversity").humans["raters"][0] == 2
    stale = pl.concat([*people, rater("Mean", score.clip(upper_bound=7))])
    with pytest.raises(InputError, match=r"'Mean' has a summary of the others' .* Remove its rows"):
        scores_read(TOPICS, stale)


@pytest.mark.parametrize("option", [{"min_passed": 0.9}, {"score_column": "topic"}])
def test_an_option_that_cannot_apply_to_a_table_is_refused(option):
    with pytest.raises(InputError, match=f"^{next(iter(option))}: "):
        scores_read(TOPICS, BARE, **option)


def test_a_studys_twin_topics_keep_their_own_ratings(tmp_path, key):
    twins = topics_of("a", "01")
    twins = pl.concat([twins, twins.with_columns(model=pl.lit("b"))])
    study_create(twins, path := tmp_path / "s.db", task="rating", checks=0)
    grade = {"a": 1, "b": 3}
    rows = [{"task": t["code"], "rater": 1, "answer": grade[t["model"]]} for t in key(path).tasks]
    study_import(path, pl.DataFrame(rows))
    with pytest.raises(InputError, match="name the models a, b, as NAME=PATH"):
        scores_read(twins.with_columns(model="new-" + pl.col("model")), path)
    assert scores_read(twins.reverse(), path) == {(m, t): grade[m] for m in "ab" for t in "01"}


def stored(study):
    query = "SELECT name, task, choice FROM answers JOIN raters ON raters.id = rater"
    return {(row["name"], row["task"]): row["choice"] for row in study.query(query)}


@settings(max_examples=40)
@given(names, st.booleans(), st.booleans(), layouts, st.randoms(use_true_random=True))
def test_answers_come_back(tmp_path_factory, key, raters, by_text, as_turk, layout, random):
    folder = tmp_path_factory.mktemp("any")
    words = random.sample([*AWKWARD, "'s", "s", "=a", "true"], 16)
    study_create({"m": [words[:8], words[8:]]}, folder / "s.db", checks=0)
    study, rows, truth = key(folder / "s.db"), [], {}
    header = ("Input.task", "WorkerId", "Answer.answer") if as_turk else ("task", "rater", "answer")
    for task in study.tasks:
        for rater in raters:
            truth[rater, task["id"]] = choice = random.randrange(len(task["options"]))
            answer = task["options"][choice] if by_text else choice + 1
            rows.append(dict(zip(header, (task["code"], rater, answer), strict=True)))
    random.shuffle(rows)
    table, options = saved(folder, rows, layout, random)
    study_import(study.path, table, **options)
    assert stored(study) == truth


@pytest.mark.parametrize("form", ["text", "number"])
def test_an_answer_that_is_a_word_and_a_number_is_asked_about(tmp_path, key, command, write, form):
    study_create({"m": [list("12345"), list("vwxyz")]}, tmp_path / "s.db", checks=0)
    study = key(tmp_path / "s.db")
    task = next(task for task in study.real("word-intrusion") if task["label"] == "0")
    word = next(w for n, w in enumerate(task["options"], 1) if w.isdigit() and int(w) != n)
    table = write("answers.csv", f"task,rater,answer\n{task['code']},ann,{word}\n")
    assert f"--answer-as {form}" in command("study", "import", study.path, table).refusal
    assert command("study", "import", study.path, table, "--answer-as", form).status == 0
    choice = task["options"].index(word) if form == "text" else int(word) - 1
    assert stored(study) == {("ann", task["id"]): choice}


def test_a_word_that_a_spreadsheet_made_a_number_is_still_that_word(tmp_path, key):
    words = ["01", "02", "03", "04", "may"]
    study_create({"m": [words, list("vwxyz")]}, tmp_path / "s.db", checks=0)
    study = key(tmp_path / "s.db")
    task = next(task for task in study.real("word-intrusion") if task["label"] == "0")
    rows = [{"task": task["code"], "rater": w, "answer": w.lstrip("0").upper()} for w in words]
    study_import(study.path, pl.DataFrame(rows))
    assert stored(study) == {(w, task["id"]): task["options"].index(w) for w in words}


def test_numbers_are_checked_against_the_options_in_the_file(study):
    task = study.real("word-intrusion")[0]
    shown = {f"Input.option_{n}": word for n, word in enumerate(task["options"][::-1], 1)}
    table = pl.DataFrame([{"task": task["code"], "rater": "ann", "answer": 1, **shown}])
    with pytest.raises(InputError, match=r"in another order.* as its option's text"):
        study_import(study.path, table)
    study_import(study.path, table.with_columns(answer="Input.option_1"))
    assert stored(study) == {("ann", task["id"]): 5}


def test_two_columns_that_could_hold_the_answers(study, write):
    task = study.real("rating")[0]
    rows = f"{task['code']},ann,1,3,ok\n{task['code']},bo,1,1,REJECTED\nTotal,,2,4,\n"
    table = write("answers.csv", f"task,rater,choice,response,Status\n{rows}")
    with pytest.raises(InputError, match=r"'choice' or 'response'.* `answer_column`"):
        study_import(study.path, table)
    study_import(study.path, table, answer_column="response")
    assert stored(study) == {("ann", task["id"]): 2}


def assert_weights_read(study, labels, truth):
    """Each document has a task, whose options are worth what its weights say."""
    tasks = study.real("topic-intrusion")
    assert sorted(task["text"] for task in tasks) == sorted(truth)
    for task in tasks:
        own = [truth[task["text"]][labels[int(option[3])]] for option in task["options"]]
        assert task["scores"] == pytest.approx([math.log(min(own) / weight) for weight in own])


@settings(max_examples=40)
@given(
    st.sampled_from([list("01234"), list("31452"), AWKWARD[:5], ["10", "11", "2", "0", "1"]]),
    st.sampled_from(["topic_{}", "Topic {}", "topic{}", "{}"]),
    names,
    layouts,
    st.randoms(use_true_random=True),
)
def test_weights_come_back(tmp_path_factory, key, labels, heading, texts, layout, random):
    shares = [0.5, 0.25, 0.125, 0.075, 0.05]
    texts = [*texts, "One more."]
    truth = {
        text: dict(zip(labels, shares[turn:] + shares[:turn], strict=True))
        for turn, text in enumerate(texts)
    }
    rows = [
        {"text": text, "id": 7, **{heading.format(label): share for label, share in own.items()}}
        for text, own in truth.items()
    ]
    table, options = saved(folder := tmp_path_factory.mktemp("any"), rows, layout, random)
    study_create(topics_of("m", labels), folder / "s.db", weights=table, **options)
    assert_weights_read(key(folder / "s.db"), labels, truth)


THETA = np.random.default_rng(0).dirichlet(np.ones(5), 6)
TEXTS = [f"Document {number}." for number in range(6)]
WEIGHTS = pl.DataFrame(THETA, [f"topic_{n}" for n in range(5)]).with_columns(text=pl.Series(TEXTS))
SHARES = {
    text: dict(zip("01234", row, strict=True)) for text, row in zip(TEXTS, THETA, strict=True)
}


@pytest.mark.parametrize(
    "weights",
    [
        (THETA, TEXTS),
        (pd.DataFrame(THETA)[[4, 2, 0, 1, 3]], pd.Series(TEXTS)),
        WEIGHTS.with_columns(pl.lit(0.9).alias("topic_-1")),
        pl.concat([WEIGHTS, WEIGHTS.sum().with_columns(text=pl.lit("Total"))]),
        pl.concat([WEIGHTS, WEIGHTS.mean().with_columns(text=pl.lit("Average"))]),
    ],
)
def test_weights_follow_the_topics_numbers_and_not_their_order(tmp_path, key, weights):
    study_create(topics_of("m", "30412"), tmp_path / "s.db", weights=weights)
    assert_weights_read(key(tmp_path / "s.db"), "30412", SHARES)


@pytest.mark.parametrize(
    ("labels", "weights", "cause"),
    [
        ("0123", WEIGHTS, r"topic_0 to topic_4 \(5\), but the model's topics are 0 to 3 \(4\)"),
        ("01234", WEIGHTS.clear(), "column 'text' is empty"),
        ("12345", WEIGHTS, "the model's topics are 1 to 5"),
        ("01234", WEIGHTS.with_columns(text=pl.lit("a.txt")).rename({"text": "document"}), "names"),
        ("01234", WEIGHTS.with_columns(topic_0=pl.lit("40%"), topic_1=30), "has percentages"),
        ("01234", (THETA, [[(3, 1)]] * 6), "which is not a word"),
        ("01234", (np.log(THETA), TEXTS), "not its logarithm"),
    ],
)
def test_weights_that_are_not_this_models_are_refused(tmp_path, labels, weights, cause):
    with pytest.raises(InputError, match=cause):
        study_create(topics_of("m", labels), tmp_path / "s.db", weights=weights)


def test_weights_are_used_or_refused(tmp_path):
    topics, out = topics_of("ab", "01234"), tmp_path / "s.db"
    with pytest.raises(InputError, match="there are none for b"):
        study_create(topics, out, weights={"a": WEIGHTS})
    both = dict.fromkeys("ab", WEIGHTS)
    with pytest.raises(InputError, match="Add task='topic-intrusion'"):
        study_create(topics, out, weights=both, task="rating")
    made = study_create(topics, out, weights=both, task=["rating", "topic-intrusion"])
    assert made.tasks.select("task", "tasks").rows() == [("topic-intrusion", 12), ("rating", 10)]


def by_raters(**scores):
    return pl.concat(
        BARE.with_columns(rater=pl.lit(rater), score=pl.lit(score, pl.Float64))
        for rater, score in scores.items()
    )


@pytest.mark.parametrize("spelled", ["A\xa0B", "A  B", "A B\u200b"])
def test_unseen_spaces_make_no_second_rater(spelled):
    table = by_raters(**{"A B": 1, spelled: 1, "C": 3})
    assert set(scores_read(TOPICS, table).values()) == {2}


def test_a_rater_keeps_one_name_across_imports(tmp_path):
    study_create(TOPICS, study := tmp_path / "s.db", task="rating", checks=0)
    study_export(study, tmp_path / "t.csv")
    tasks = pl.read_csv(tmp_path / "t.csv").with_columns(answer=2)

    def imported(rater):
        return study_import(study, tasks.with_columns(rater=pl.lit(rater))).outcome

    assert "8 new" in imported("A  B")
    assert "0 new" in imported("A\xa0B")
    with pytest.raises(InputError, match="may be one person"):
        imported("a b")


@pytest.mark.parametrize(
    "marks",
    [
        {"status": ("Approved", "REJECTED")},
        {"Status": ("AWAITING REVIEW", "RETURNED")},
        {"_tainted": ("false", "true")},
        {"AssignmentStatus": ("Submitted",) * 2, "Reject": ("", "x")},
    ],
)
def test_rejected_ratings_are_left_out(marks):
    is_good = pl.col("rater") == "a"
    table = by_raters(a=3, b=1).with_columns(
        pl.when(is_good).then(pl.lit(good)).otherwise(pl.lit(bad)).alias(name)
        for name, (good, bad) in marks.items()
    )
    assert set(scores_read(TOPICS, table).values()) == {3}


def test_a_median_or_a_deviation_is_no_rater():
    table = by_raters(a=1, b=1, c=4, Median=1, SD=1.73)
    assert set(scores_read(TOPICS, table).values()) == {2}


@pytest.mark.parametrize("code", [-9, 33, 99])
def test_a_code_for_no_answer_is_not_averaged(code):
    table = pl.concat([by_raters(a=1, b=3), by_raters(c=code)[:1]])
    with pytest.raises(InputError, match=f"row 17 has the score {code}.* blank"):
        scores_read(TOPICS, table)
    blanked = table.with_columns(pl.col("score").replace(code, None))
    assert set(scores_read(TOPICS, blanked).values()) == {2}
