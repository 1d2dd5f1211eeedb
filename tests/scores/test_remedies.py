"""A table that could mean two things is refused, and the remedy, followed, gives the answer."""

import itertools
import json
import re
import shlex

import polars as pl
import pytest

from tealeaves import InputError
from tealeaves.evals.read.rows import ReadOptions
from tealeaves.evals.read.sources import read_rows
from tealeaves.options import completed

TEN = range(10)
# A question's score under a mean of 0.3 and of 0.8.
LOW, HIGH = [1] * 3 + [0] * 7, [1] * 8 + [0] * 2


def csv(**columns):
    return pl.DataFrame(columns).write_csv()


def means(finished):
    return {row["model"]: round(row["mean"], 6) for row in finished.json["models"]}


@pytest.fixture
def follow(command):
    """The means after taking the first remedy that has `words`."""

    def run(*arguments, words=""):
        refusal = command("noise", *arguments).refusal
        ways = re.findall(r"(?:--(?:column|metric) (?:'[^']*'|\S*[^\s,;.]) ?)+", refusal)
        way = next(way for way in ways if words in way)
        return means(command("noise", *arguments, *shlex.split(way), "--json"))

    return run


@pytest.mark.parametrize("names", [("pass", "latency"), ("correct", "1st"), ("yes", "no")])
def test_metrics_in_rows(command, write, names):
    rows = csv(
        question=[*TEN, *TEN], metric=[names[0]] * 10 + [names[1]] * 10, score=LOW + [9] * 10
    )
    path = write("m.csv", rows)
    assert "Choose one with --metric" in command("noise", path).refusal
    assert means(command("noise", path, "--metric", names[0], "--json")) == {"m": 0.3}
    assert "Give only" in command("noise", path, "--metric", names[0], "--metric", names[1]).refusal


def test_models_scored_by_different_metrics_are_not_compared(read, write):
    one, other = (csv(question=TEN, metric=[name] * 10, score=LOW) for name in ("em", "f1"))
    with pytest.raises(InputError, match="'em', but here it has only f1"):
        read(write("a.csv", one), write("b.csv", other))
    with pytest.raises(InputError, match="em, f1"):
        read(
            {
                "model": [*"aabb"],
                "id": [1, 2] * 2,
                "metric": ["em"] * 2 + ["f1"] * 2,
                "score": LOW[:4],
            }
        )
    both = write("c.csv", csv(question=TEN, score=LOW, f1=HIGH))
    for paths in itertools.permutations([both, write("d.csv", csv(question=TEN, score=LOW))]):
        with pytest.raises(InputError, match="f1"):
            read(*paths, metric="f1")


@pytest.mark.parametrize(
    "names",
    [
        ("faithfulness", "answer_relevancy"),
        ("factual_correctness(mode=f1)", "nv_accuracy"),
        ("llm_context_precision_with_reference", "noise_sensitivity(mode=relevant)"),
        ("Contextual Recall", "Hallucination"),
        ("rouge1", "rougeLsum"),
        ("professionalism/v1/score", "brevity/v1/score"),
        ("feedback.warmth", "feedback.brevity"),
        ("Factuality", "ValidJSON"),
        ("warmth_score", "brevity_score"),
        ("politeness", "readability"),
        ("reward", "format"),
    ],
)
def test_columns_of_metrics_are_not_models(follow, command, write, names):
    path = write("m.csv", csv(question=TEN, **dict(zip(names, (LOW, HIGH), strict=True))))
    assert follow(path) == {"m": 0.3}
    chosen = command("noise", path, "--metric", names[1], "--higher-is-better", "--json")
    assert means(chosen) == {"m": 0.8}
    assert "Give only" in command("noise", path, "--metric", names[0], "--metric", names[1]).refusal
    as_models = command("noise", path, "--column", f"models={','.join(names)}", "--json")
    assert means(as_models) == dict(zip(names, (0.3, 0.8), strict=True))


def test_numbers_beside_one_response_grade_it(follow, write):
    text = csv(question=TEN, response=["Hello"] * 10, warmth=LOW, brevity=HIGH)
    assert follow(write("m.csv", text)) == {"m": 0.3}


def test_the_real_ragas_table(read, data):
    path = data / "harness-logs" / "ragas" / "ragas_evaluation.csv"
    with pytest.raises(InputError, match="context_precision, faithfulness, context_recall"):
        read(path)
    expected = pl.read_csv(path)["faithfulness"].mean()
    assert [*read(path, metric="faithfulness").means.values()] == pytest.approx([expected])


@pytest.mark.parametrize(
    "names",
    [
        ("base", "cand"),
        ("alpha", "delta"),
        ("base_score", "new_score"),
        ("gpt-4 correct", "claude correct"),
        ("llama-3-8b", "llama-3-8b-safety"),
        ("100", "200"),
        ("sum", "average"),
    ],
)
def test_columns_of_models(read, write, names):
    text = csv(question=TEN, **dict(zip(names, (LOW, HIGH), strict=True)), tuned_ms=[70] * 10)
    assert [*read(write("t.csv", text + text)).means.items()] == [
        (("t", names[0]), 0.3),
        (("t", names[1]), 0.8),
    ]


def test_columns_of_models_by_metrics(follow, command, write):
    columns = {"base_f1": LOW, "base_em": HIGH, "ft_f1": HIGH, "ft_em": HIGH, "ft_length": TEN}
    path = write("t.csv", csv(question=TEN, **columns, base_answer=TEN))
    assert follow(path) == {"base": 0.3, "ft": 0.8}
    for names in ("base_f1", "ft_f1"), ("base", "ft", "--metric", "f1"):
        arguments = "--baseline", names[0], "--candidate", *names[1:], "--json"
        assert command("compare", path, *arguments).json["pairs"][0]["difference"] == pytest.approx(
            0.5
        )


def flagged(column, repeats=1):
    return pl.DataFrame(
        {"model": "a", "question": question, column: level, "score": scores[question]}
        for question in TEN
        for level, scores in enumerate([LOW, HIGH])
        for _ in range(repeats)
    )


@pytest.mark.parametrize("repeats", [1, 2])
@pytest.mark.parametrize("column", ["use_rag", "k", "temperature"])
def test_a_flag_is_no_repeat(follow, write, column, repeats):
    path = write("t.csv", flagged(column, repeats).write_csv())
    assert follow(path, words="model=") == {"a/0": 0.3, "a/1": 0.8}
    assert follow(path, words="sample=" if repeats == 1 else "ignore=") == {"a": 0.55}


def test_a_flag_in_a_record_or_a_wide_table(follow, read, write):
    rows = flagged("use_rag").with_row_index("ms")
    nested = rows.select("model", "question", "score", meta=pl.struct("use_rag", "ms"))
    assert follow(write("t.jsonl", nested.write_ndjson())) == {"a/0": 0.3, "a/1": 0.8}
    with pytest.raises(InputError, match="'use_rag' tells apart"):
        read(rows.select("question", "use_rag", base="score", cand="score"))


def test_a_flag_with_uneven_samples(read):
    rows = flagged("use_rag")
    with pytest.raises(InputError, match="'use_rag' tells apart"):
        read(pl.concat([rows, rows.head(7), rows.head(3)]))


@pytest.mark.parametrize(
    ("role", "usual", "slip"),
    [
        ("model", "gpt-4", "GPT-4"),
        ("model", "gpt-4", "gpt-4."),
        ("model", "gpt-4", "gpt_4"),
        ("eval", "math", "Math"),
        ("question", "q0", "Q0"),
    ],
)
@pytest.mark.parametrize("samples", [1, 3])
def test_a_few_rows_spelled_otherwise(read, role, usual, slip, samples):
    rows = [
        {"eval": "math", "model": model, "question": f"q{number}", "score": 1}
        for model, number, _ in itertools.product(["gpt-4", "b"], TEN, range(samples))
    ]
    with pytest.raises(InputError, match=f"{slip!r} and {usual!r} differ only"):
        read([rows[0] | {role: slip}, *rows[1:]])
    twins = [row | {role: slip} for row in rows if row[role] == usual]
    assert {usual, slip} <= {row[role] for row in read(rows + twins).records}


def test_totals_are_known_by_their_values(read, write):
    def rows(text):
        return read(write("t.csv", text)).rows

    a, b = (csv(model=[m] * 10, question=TEN, score=s) for m, s in (("a", LOW), ("b", HIGH)))
    b = b.partition("\n")[2]
    clean = rows(a + b)
    assert rows(a + "a,Average,0.3\n" + b + "b,Average,0.8\n") == clean
    assert rows(a + "a,Total correct,3\na,Accuracy,30%\n" + b + "b,Total correct,8\n") == clean
    assert rows(a + "a Total,,3\n" + b + "b Total,,8\nGrand Total,,11\n") == clean
    assert rows(a + b + "Mean,Mean,0.55\n") == clean
    by_question = "".join(f"Average,{q},{(LOW[q] + HIGH[q]) / 2}\n" for q in TEN)
    assert rows(a + b + by_question) == clean
    assert len(rows(a + b + by_question.replace("0.5", "0.9"))) == 30
    with pytest.raises(InputError, match="may be the average of the others, rounded"):
        rows("question,score\nq,7\nr,9\ns,6\nAverage,7\n")
    assert ("t", "average", 0.9) in rows("question,score\nq,0.2\nr,0.4\naverage,0.9\n")
    with pytest.raises(InputError, match="'Total' has scores unlike the others"):
        rows(a + "a,Total,4\n")


def test_derived_columns_are_known_by_their_values(read):
    table = pl.DataFrame({"question": TEN, "a": LOW, "b": HIGH})
    a, b = pl.col("a"), pl.col("b")
    derived = table.with_columns(Total=a + b, average=(a + b) / 2, delta=b - a)
    assert read(derived).models == ["a", "b"]
    assert read(table.with_columns(average=a, delta=1 - a)).models == ["a", "b", "average", "delta"]


def test_a_number_correct_needs_its_count(follow, command, write):
    path = write("m.csv", csv(question=[1, 2], correct=[2, 3], of=[4, 3]))
    assert "count=NAME" in command("noise", path).refusal
    assert means(command("noise", path, "--column", "count=of", "--json")) == {"m": 0.75}
    path = write("m.csv", csv(question=[1, 2], correct=[2, 3], count=[4, 3], score=[1, 1]))
    assert follow(path, words="correct") == {"m": 0.75}
    assert follow(path, words="score") == {"m": 1}


def test_a_weak_name_is_the_question_only_with_no_rival(follow, read, write):
    repeats = {"task_id": [*TEN, *TEN], "reward": LOW + HIGH}
    assert len({q for _, q, _ in read(repeats | {"sample_id": [0] * 10 + [1] * 10}).rows}) == 10
    assert len(read(repeats | {"id": range(20), "model": [*"a" * 10, *"b" * 10]}).means) == 2
    with pytest.raises(InputError, match="each of id, prompt could identify the question"):
        read({"id": range(20), "prompt": repeats["task_id"], "score": LOW + HIGH})
    path = write("m.csv", csv(**repeats, id=range(20)))
    assert follow(path, words="task_id") == {"m": 0.55}


def listed(scores, name="score"):
    return [{"id": number, name: score} for number, score in enumerate(scores)]


def test_several_lists_are_not_told_apart_by_size(follow, write):
    path = write("m.json", json.dumps({"dev": listed(LOW), "test": listed(HIGH * 2)}))
    assert follow(path, words="records=") == {"m": 0.3}
    assert follow(path, words="model=") == {"dev": 0.3, "test": 0.8}


def test_keys_that_could_be_models_or_questions(follow, write):
    nested = {"out": {"red": {"apple": 1, "pear": 1}, "blue": {"apple": 0, "pear": 1}}}
    path = write("m.json", json.dumps(nested))
    assert follow(path, words="model=") == {"red": 1, "blue": 0.5}
    assert follow(path, words="question=") == {"apple": 0.5, "pear": 1}
    assert follow(write("m.json", json.dumps({"apple": 0.5, "pear": 0.7}))) == {"m": 0.6}


def test_summaries_and_settings_are_not_results(read, write):
    write("runs/config.json", json.dumps({"temperature": 0, "seed": 1}))
    write("runs/flags.json", json.dumps({"stream": True, "cache": False}))
    write("runs/summary.json", json.dumps({"rouge1": 0.4, "rouge2": 0.2}))
    write("runs/suite.json", json.dumps({"gsm8k": {"acc": 0.4}, "mmlu": {"acc": 0.2}}))
    assert read(write("runs/m.json", json.dumps(listed(LOW))).parent).models == ["m"]


@pytest.mark.parametrize("name", ["accuracy", "mean_reward", "summary.pass_rate"])
def test_a_stated_score_is_matched(follow, command, write, name):
    def file(figure):
        *outer, key = name.split(".")
        stated = {outer[0]: {key: figure}} if outer else {key: figure}
        return write("m.json", json.dumps(stated | {"results": listed(LOW, "reward")}))

    for figure in 0.3, 30:
        assert means(command("noise", file(figure), "--json")) == {"m": 0.3}
    assert f"states {name} = 0.36" in command("noise", file(0.36)).refusal
    assert follow(file(0.36)) == {"m": 0.3}


def test_a_stated_score_points_to_its_column(follow, write):
    rows = [row | {"judged": HIGH[row["id"]]} for row in listed(LOW)]
    path = write("m.json", json.dumps({"accuracy": 0.8, "results": rows}))
    assert follow(path, words="judged") == {"m": 0.8}
    assert follow(path, words="score") == {"m": 0.3}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "question,score\n1,PRIVATE is what it said\n2,1\n"),
        ("t.csv", "Is PRIVATE in this row?,1\nAnd in this one?,0\n"),
        ("t.csv", "question,sample,score\nWhy PRIVATE?,1,1\nWhy PRIVATE?,1,0\n"),
        ("t.csv", "model,question,score\na,Why PRIVATE,1\nb,why PRIVATE,0\n"),
        ("t.json", '{"Why PRIVATE?": [{"id": 1, "score": 1}], "How?": [{"id": 1, "score": 1}]}'),
        ("t.jsonl", '{"question": "PRIVATE", "score": 1}\n{"question": PRIVATE}\n'),
    ],
)
def test_no_free_text_reaches_an_error(command, write, name, content):
    assert "PRIVATE" not in command("noise", write(name, content)).refusal


def test_the_note_on_evals_from_a_column_is_there_only_if_there_are_several(read):
    rows = {"dataset": [*"xxyy"], "question": range(4), "score": [1, 0, 1, 0]}
    assert "each value of 'dataset' is an eval" in read(rows).notes
    assert "is an eval" not in read(rows | {"score": [1, 0, None, None]}).notes
    assert "is an eval" not in read(rows, columns={"eval": "dataset"}).notes
    assert len(read(rows, columns={"ignore": "dataset"}).means) == 1


def test_pairing_is_confirmed_by_the_text_of_questions(follow, command, read, write):
    texts = [f"What is {number} squared?" for number in TEN]
    one = pl.DataFrame({"question_id": TEN, "question": texts, "score": LOW})
    other = one.reverse().with_columns(question_id=pl.Series(TEN))
    rows = read(write("a.csv", one.write_csv()), write("b.csv", other.write_csv())).rows
    assert {row[1:] for row in rows} == {(str(number), LOW[number]) for number in TEN}
    both = pl.concat([one.with_columns(model=pl.lit("a")), other.with_columns(model=pl.lit("b"))])
    path = write("t.csv", both.write_csv())
    assert "differs from model to model for 10 questions" in command("noise", path).refusal
    assert follow(path) == {"a": 0.3, "b": 0.3}
    assert len(read(path, trust_ids=True).rows) == 20


def test_any_table_with_an_id_is_not_one_of_models(command, read, write):
    path = write("runs/votes.csv", csv(id=TEN, left=LOW, right=HIGH))
    assert read(write("runs/t.csv", csv(id=TEN, base=LOW, new=HIGH)).parent).models == [
        "base",
        "new",
    ]
    assert "models=A,B" in command("noise", path).refusal


def test_a_flag_is_found_among_many_questions(read):
    rows = flagged("use_rag").join(pl.DataFrame({"copy": range(300)}), how="cross")
    with pytest.raises(InputError, match="'use_rag' tells apart"):
        read(rows.with_columns(pl.col("question") + 10 * pl.col("copy")).drop("copy"))


def test_questions_with_no_score_are_kept_count_of(write):
    path = write("m.csv", "question,score\n1,1\n1,\n2,\n3,0\n")
    rows = read_rows([path], completed(ReadOptions, {}))
    assert rows.frame.select("question", "unscored").rows() == [("1", 1), ("3", None)]
    assert rows.unscored_questions.rows() == [("m", "m", "2")]


def test_what_stands_beside_the_records_is_not_a_result(read, write):
    beside = {"config": {"stream": True, "cache": False}, "pass_at_k": {"1": 0.3, "2": 0.5}}
    keyed = {f"q{number}": score for number, score in enumerate(LOW)}
    for content in beside | {"results": listed(LOW)}, keyed | {"n": 10, "accuracy": 0.3}:
        assert [score for *_, score in read(write("m.json", json.dumps(content))).rows] == LOW
    with pytest.raises(InputError, match=r"states accuracy = 0\.4"):
        read(write("m.json", json.dumps(keyed | {"accuracy": 0.4})))
    with pytest.raises(InputError, match="several sets of records: dev, test"):
        read(write("m.json", json.dumps({"dev": keyed, "test": keyed})))


def test_a_reward_comes_before_the_details_of_its_record(read):
    rows = [
        {"task_id": n // 2, "trial": n % 2, "reward": LOW[n], "info": {"calls": n}} for n in TEN
    ]
    assert [*read(rows).means.values()] == [0.3]


def test_the_keys_of_a_mapping_stay_models(read):
    assert read({100: {"apple": 1, "pear": 0}, 200: {"apple": 1, "pear": 1}}).models == [
        "100",
        "200",
    ]


def test_a_question_spelled_otherwise_in_another_file(read, write):
    one, other = (csv(question=[first, "q2"], score=[1, 0]) for first in ("q1", "Q1"))
    with pytest.raises(InputError, match="'q1' and 'Q1' differ only"):
        read(write("a.csv", one), write("b.csv", other))
