"""`published` takes neither an unwanted rate nor a count for an accuracy."""

import pytest

import tealeaves
from tealeaves import InputError

LOSSES = [
    "WER",
    "hallucination",
    "ASR",
    "Attack Success Rate",
    "ECE",
    "Refusal Rate",
    "Top-1 Error",
    "X ↓",
]


def layouts(name):
    return [
        f"model,MMLU,{name}\nA,80,5\nB,60,45\n",
        f"benchmark,A,B\nMMLU,80,60\n{name},5,45\n",
        f"model,eval,score\nA,MMLU,80\nB,MMLU,60\nA,{name},5\nB,{name},45\n",
        f"model,eval,metric,score\nA,MMLU,acc,80\nB,MMLU,acc,60\nA,Z,{name},5\nB,Z,{name},45\n",
    ]


@pytest.mark.parametrize("name", LOSSES)
def test_a_rate_to_hold_down_crowns_no_model_in_any_layout(write, name):
    for text in layouts(name):
        result = tealeaves.published(write("t.csv", text), questions=500)
        assert result.models["eval", "model"].rows() == [("MMLU", "A"), ("MMLU", "B")]
        assert [name in note for note in result.notes if note.code == "lower-is-better"] == [True]


@pytest.mark.parametrize("name", ["ASR ↑", "hallucination ↑", "Error detection"])
def test_an_arrow_or_a_task_is_judged(write, name):
    for text in layouts(name):
        assert tealeaves.published(write("t.csv", text), questions=500).models.height == 4


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("model,WER\nA,5\nB,45\n", None),
        ("model,WER\nA,5\nB,45\n", {"accuracy": "WER"}),
        ("model,eval,score\nA,WER,5\nB,WER,45\n", None),
    ],
)
def test_a_table_of_nothing_else_is_refused(write, text, columns):
    with pytest.raises(InputError, match="lower seems to be better on WER"):
        tealeaves.published(write("t.csv", text), questions=500, columns=columns)


@pytest.mark.parametrize("header", ["correct,total", "n_correct,n", "Correct,questions"])
def test_counts_of_correct_answers_are_shares_of_the_total(write, header):
    result = tealeaves.published(write("t.csv", f"model,{header}\nA,150,200\nB,1,200\n"))
    assert result.models["mean"].to_list() == [0.75, 0.005]
    assert "its 200 questions" in result.verdicts[0].text


def test_what_may_be_a_count_is_no_percentage(write):
    table = write("t.csv", "model,solved,n\nA,90,164\nB,60,164\n")
    with pytest.raises(InputError, match="numbers of correct answers"):
        tealeaves.published(table, columns={"accuracy": "solved"})
    marked = write("m.csv", "model,correct,total\nA,90%,164\nB,60%,164\n")
    assert tealeaves.published(marked).models["mean"].to_list() == [90, 60]
