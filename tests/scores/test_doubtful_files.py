"""Files that once gave a wrong number in silence, and their harmless look-alikes."""

import json

import polars as pl
import pytest

import tealeaves
from tealeaves import InputError

TEN = range(10)
LOW, HIGH = [1] * 3 + [0] * 7, [1] * 8 + [0] * 2
NOTED = "question,score,note\n" + "".join(f"q{n},{LOW[n]},ok\n" for n in TEN)


def csv(**columns):
    return pl.DataFrame(columns).write_csv()


def means(*sources, **options):
    models = tealeaves.noise(list(sources), **options).models
    return {name: round(mean, 6) for name, mean in models.select("model", "mean").rows()}


@pytest.mark.parametrize("wrong", ["utf-8", "cp1252", "latin-1"])
def test_utf16_is_read_only_as_utf16(write, wrong):
    path = write("m.csv", NOTED.encode("utf-16"))
    with pytest.raises(InputError, match=r"NUL.*encoding='utf-16'"):
        means(path, encoding=wrong)
    assert means(path, encoding="utf-16") == {"m": 0.3}


@pytest.mark.parametrize("mark", ",\t")
def test_short_and_swallowed_rows(write, mark):
    def saved(text):
        return write("m.csv", text.replace(",", mark))

    with pytest.raises(InputError, match="line 5 has 2 fields"):
        means(saved(NOTED.replace("q3,0,ok", "q3,1")))
    with pytest.raises(InputError, match="quotes from line 5 to 8"):
        means(saved(NOTED.replace("q3,0,ok", 'q3,0,"hi').replace("q6,0,ok", 'q6,0,5"')))
    assert means(saved(NOTED.replace("q3,0,ok", "q3,0,"))) == {"m": 0.3}
    assert means(saved(NOTED.replace(",ok", "", 8))) == {"m": 0.3}
    assert means(saved(NOTED.replace("q3,0,ok", 'q3,0,"count\n1,2,3"'))) == {"m": 0.3}


def test_a_key_twice(write):
    text = json.dumps({f"q{n}": {"score": LOW[n]} for n in TEN})[:-1]
    with pytest.raises(InputError, match="key 'q0' twice"):
        means(write("m.json", text + ', "q0": {"score": 0}}'))
    assert means(write("m.json", text + ', "q0": {"score": 1}}')) == {"m": 0.3}


@pytest.mark.parametrize(
    "name",
    ["reward_model", "safety-tuned", "self_consistency", "lora_rank_8", "text-embedding-3-small"],
)
def test_models_named_after_a_measure(write, name):
    path = write("m.csv", csv(question=TEN, policy=LOW, **{name: HIGH}))
    assert means(path) == {"policy": 0.3, name: 0.8}


@pytest.mark.parametrize(
    "columns",
    [
        {"question": TEN, "base_loss": HIGH, "ft_loss": LOW},
        {
            "question": [*TEN, *TEN],
            "model": ["base"] * 10 + ["ft"] * 10,
            "metric": ["wer"] * 20,
            "score": HIGH + LOW,
        },
    ],
)
def test_a_loss_needs_a_direction(write, columns):
    path = write("m.csv", csv(**columns))
    with pytest.raises(InputError, match="lower is better"):
        means(path)
    assert list(means(path, lower_is_better=True).values()) == [0.3, 0.8]


def test_retries_are_not_samples(write):
    rows = csv(question=[*TEN, 8, 9], attempt=[1] * 10 + [2, 2], score=[*HIGH, 1, 1])
    path = write("m.csv", rows)
    with pytest.raises(InputError, match="may count retries"):
        means(path)
    assert means(path, columns={"ignore": "attempt"}) == {"m": 0.9}


def test_shuffled_texts(write):
    texts = [f"What is {n} squared?" for n in TEN]
    one = write("a.csv", csv(id=TEN, text=texts, score=LOW))
    other = write("b.csv", csv(id=TEN, text=texts[::-1], score=HIGH[::-1]))
    with pytest.raises(InputError, match="number their questions differently"):
        means(one, other)


def test_whole_numbers_saved_as_floats_pair(read, write):
    floats = write("a.csv", csv(question=[1.0, 2.0], score=[0, 1]))
    assert [row[1] for row in read(floats).rows] == ["1", "2"]
    sections = write("b.csv", csv(question=["1.0", "1.1", "1.10"], score=[0, 1, 1]))
    assert [row[1] for row in read(sections).rows] == ["1.0", "1.1", "1.10"]


def test_the_suggested_metric_holds_no_text(write):
    results = ["passed" if score else "failed: timed out" for score in LOW]
    path = write("m.csv", csv(task_id=TEN, result=results, passed=list(map(bool, LOW))))
    with pytest.raises(InputError, match="metric='passed'"):
        means(path)
    assert means(path, metric="passed") == {"m": 0.3}


def test_marks_out_of_ten_are_no_percentages(write):
    grid = write("t.csv", "Model,MMLU,MT-Bench,HLE\na,70.1,8.2,3.1\nb,71,7.9,4.4\n")
    assert set(tealeaves.published(grid, questions=500).models["eval"]) == {"MMLU", "HLE"}
    rows = write("r.csv", "model,eval,accuracy\na,MT-Bench,8.2\nb,MT-Bench,7.9\n")
    with pytest.raises(InputError, match="marks"):
        tealeaves.published(rows, questions=80)
