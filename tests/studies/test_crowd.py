import polars as pl
import pytest

from tealeaves import InputError, study_create, study_export, study_import, study_score


def answers(*rows):
    return pl.DataFrame(rows, ["task", "rater", "answer"], orient="row")


def test_an_export_holds_one_kind_and_no_key(study, command, tmp_path):
    assert command("study", "export", study.path, "--out", tmp_path / "t.csv").status == 0
    words, rating = (
        pl.read_csv(tmp_path / f"t-{kind}.csv") for kind in ("word-intrusion", "rating")
    )
    assert words.columns == ["task", "question", *(f"option_{n}" for n in range(1, 7))]
    assert rating.columns == ["task", "question", "text", "option_1", "option_2", "option_3"]
    for frame in (words, rating):
        assert frame.height == 14
        assert frame["task"].str.contains("^[a-z]{12}$").all()
        assert frame["question"].n_unique() == 1
        assert "secret" not in frame.write_csv()
    assert "exists" in command("study", "export", study.path, "--out", tmp_path / "t.csv").refusal


def test_formulas_stay_text_and_come_back(tmp_path):
    topics = [[f"={name}{n}+1" for n in range(10)] for name in "AB"]
    study_create(topics, path := tmp_path / "s.db", task="word-intrusion", checks=0)
    study_export(path, tmp_path / "t.csv")
    rows = pl.read_csv(tmp_path / "t.csv")
    assert rows["option_1"].str.starts_with("'=").all()
    study_import(path, rows.select("task", rater=pl.lit("x"), answer="option_2"))
    assert study_score(path).tasks["chosen"].to_list() == [[0, 1, 0, 0, 0, 0]] * 2


def test_importing_twice_counts_once_and_the_first_answer_stands(study):
    rows = [(task["code"], "ann", task["best"]) for task in study.tasks]
    assert "28 new answers" in study_import(study.path, answers(*rows)).outcome
    again = study_import(study.path, answers(*rows, (*rows[0][:2], study.tasks[0]["worst"])))
    assert "0 new answers" in again.outcome
    assert "In 1 of those the answer differs" in again.notes[1]
    assert study_score(study.path).models["score"].to_list() == [1, 1, 3, 3]


def test_mechanical_turk_results_with_numbers_and_grades(study, command, write):
    word, rating = study.real("word-intrusion")[0], study.real("rating")[0]
    table = write(
        "batch.csv",
        "HITId,WorkerId,AssignmentStatus,Input.task,Answer.answer\n"
        f"1,A,Approved,{word['code']},{word['scores'].index(1) + 1}\n"
        f"2,A,Approved,{rating['code']}, Good. \n3,B,Submitted,{rating['code'].upper()},2\n"
        f"4,C,Rejected,{rating['code']},bad\n5,D,Approved,{rating['code']},\n"
        f"6,E,Approved,{rating['code']},普通\n",
    )
    assert "4 new answers from 3 raters" in command("study", "import", study.path, table).text
    assert study_score(study.path).models["score"].to_list() == pytest.approx([1, 7 / 3])


def test_words_that_are_numbers_are_not_taken_for_positions(tmp_path, key):
    topics = [list("12345"), list("vwxyz")]
    study_create({"m": topics}, path := tmp_path / "s.db", task="word-intrusion", checks=0)
    tasks = key(path).tasks
    study_import(path, answers(*((t["code"], f"r{o}", o) for t in tasks for o in t["options"])))
    assert study_score(path).tasks["chosen"].to_list() == [[1] * 6] * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({2: "7"}, "row 2 has the answer '7'"),
        ({0: "zzz"}, "the task 'zzz'"),
        ({1: " "}, "nothing in"),
    ],
)
def test_one_wrong_row_imports_nothing(study, change, message):
    good = study.tasks[0]["code"], "ann", "1"
    with pytest.raises(InputError, match=message):
        study_import(study.path, answers(good, [change.get(n, v) for n, v in enumerate(good)]))
    assert study.query("SELECT * FROM answers") == []


def test_paths_may_start_at_home(study, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    study_export("~/study.db", "~/t.csv", task="rating")
    rows = pl.read_csv(tmp_path / "t.csv").with_columns(rater=1, answer=3)
    rows.write_csv(tmp_path / "answers.csv")
    study_import("~/study.db", "~/answers.csv")
    assert study_score("~/study.db", min_passed=0).models["score"].to_list() == [3, 3]
