"""The same votes in each public layout, and what is refused."""

import json

import pandas as pd
import polars as pl
import pytest

from tealeaves import InputError, arena

PRIVATE = "Tell me how my neighbour at 12 Elm Street could be made to move away"
# (first, second, the first's score, question)
VOTES = [
    (first, second, [1, 0.5, 0, 1, 1, 0, 0.5][(3 * question + number) % 7], question)
    for question in range(8)
    for number, (first, second) in enumerate(["xy", "yx", "yz", "zx", "xy"])
]
TALK = [{"role": "user", "content": PRIVATE}]


def word(score, first="model_a", second="model_b", tie="tie"):
    return {1: first, 0: second, 0.5: tie}[score]


LAYOUTS = {
    "plain": lambda a, b, s, q: {"model_a": a, "model_b": b, "winner": word(s), "question": q},
    "arena-33k": lambda a, b, s, q: {
        "question_id": f"{q:032x}", "model_a": a, "model_b": b, "judge": "arena_user_1",
        "winner": word(s, tie="tie (bothbad)"), "conversation_a": TALK, "conversation_b": TALK,
        "turn": 1, "anony": True, "toxic_chat_tag": {"t5-large": {"flagged": False}},
    },
    "arena-55k": lambda a, b, s, q: {
        "id": 7, "model_a": a, "model_b": b, "prompt": json.dumps([PRIVATE, str(q)]),
        "response_a": PRIVATE, "winner_model_a": int(s == 1), "winner_model_b": int(s == 0),
        "winner_tie": int(s == 0.5),
    },
    "arena-140k": lambda a, b, s, q: {
        "id": "7", "model_a": a, "model_b": b, "winner": word(s, tie="both_bad"),
        "evaluation_session_id": f"s{q}", "full_conversation": [{"user": TALK[0]}],
    },
    "llmfao": lambda a, b, s, q: {
        "id": 0, "prompt": q, "model_x": 97, "model_y": 98, "worker": 58,
        "winner": word(s, "left", "right"), "left": a, "right": b,
    },
    "names": lambda a, b, s, q: {
        "Model A": f" {a}", "Model B": b, "Winner": word(s, a, b, "Draw"),
        "prompt": [PRIVATE, str(q)]
    },
}  # fmt: skip


def records(layout="plain"):
    return [LAYOUTS[layout](*vote) for vote in VOTES]


def numbers(result):
    shown = result.models["model", "rating", "se", "questions", "wins", "ties"].rows()
    return [pytest.approx(row) for row in [*shown, *result.position["advantage", "se"].rows()]]


@pytest.fixture(scope="module")
def expected():
    result = arena(records())
    wins = sum((a, s) == ("x", 1) or (b, s) == ("x", 0) for a, b, s, _ in VOTES)
    assert result.models.filter(model="x")["wins", "questions"].row(0) == (wins, 8)
    return [row.expected for row in numbers(result)]


@pytest.mark.parametrize("suffix", ["json", "jsonl", "parquet", "csv"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_in_each_format(layout, suffix, tmp_path, expected):
    path, frame = tmp_path / f"votes.{suffix}", pd.DataFrame(records(layout))
    if suffix.startswith("json"):
        frame.to_json(path, orient="records", lines=suffix == "jsonl")
    else:
        getattr(frame, f"to_{suffix}")(path)
    result = arena(path)
    assert numbers(result) == expected
    assert "Elm" not in result.to_json() + result.to_text(full=True)


def test_frames_and_several_inputs(tmp_path, expected):
    frame = pl.DataFrame(records())
    frame[:15].write_csv(path := tmp_path / "first.csv")
    for given in (
        [frame.lazy()],
        [frame.to_pandas()],
        [path, frame[15:], path],
        [[path, frame[15:]]],
    ):
        assert numbers(arena(*given)) == expected


def test_mt_benchs_two_games_are_two_votes_with_the_sides_swapped(write):
    games = [
        ("model_1", "model_1"),
        ("model_1", "model_2"),
        ("tie", "model_2"),
        ("error", "model_1"),
    ]
    rows = [
        {"question_id": 81 + number // 2, "model_1": "x", "model_2": "y", "g1_winner": one}
        | {"g2_winner": two, "judge": ["gpt-4", f"pair-{number}"], "g1_judgment": PRIVATE}
        for number, (one, two) in enumerate(games * 3)
    ]
    result = arena(write("gpt-4_pair.jsonl", "\n".join(map(json.dumps, rows))))
    assert result.totals["votes", "questions", "judges"].row(0) == (21, 6, 1)
    assert result.models["model", "wins", "ties", "losses"].row(0) == ("x", 12, 3, 6)
    # First: x, x and a tie in game 1; y twice in game 2.
    assert result.position["first_score"].item() == pytest.approx(4.5 / 7)
    assert "left out 3 votes with no winner" in result.notes[0]


def test_votes_that_sum_up_both_orders_have_no_position():
    winners = ["model_a"] * 8 + ["model_b", "tie (inconsistent)"]
    result = arena([{"model_a": "x", "model_b": "y", "winner": one} for one in winners * 5])
    assert (result.verdicts[0].outcome, result.position["first_score"].item()) == ("best", None)


def test_columns_can_be_named(command, tmp_path, expected):
    names = {"model_a": "one", "model_b": "two", "winner": "pick", "question": "task"}
    frame = pl.DataFrame(records()).with_columns(pl.col("winner").replace(names)).rename(names)
    assert numbers(arena(frame, columns=names)) == expected
    frame.write_csv(path := tmp_path / "votes.csv")
    assert "--column model_a=NAME" in command("arena", path).refusal


def test_a_winner_that_names_a_column_means_that_column(expected):
    swapped = arena(records("llmfao"), columns={"model_a": "right", "model_b": "left"})
    assert numbers(swapped)[:-1] == expected[:-1]
    with pytest.raises(InputError, match="'left' in row 1 is not known"):
        arena(records("llmfao"), columns={"model_a": "model_x", "model_b": "model_y"})


def test_models_called_like_sides():
    def rated(*rows):
        return arena(
            pl.DataFrame([*map(tuple, rows)], ["model_a", "model_b", "winner"], orient="row")
        )

    assert rated("BAA", "BAA", "ACC").models.filter(model="A")["wins"].item() == 2
    assert rated("BAA", "BAA", "BCA").models.filter(model="B")["wins"].item() == 3
    with pytest.raises(InputError, match="'A' is a side and a model"):
        rated("BAA", "ABA")


def test_what_is_left_out_is_counted(expected):
    vote = records()[0]
    more = [vote | {"model_b": "x"}, vote | {"winner": None}, vote | {"anony": False}]
    result = arena(records() + more)
    assert numbers(result) == expected
    assert [note.code for note in result.notes][:3] == [
        "no-winner",
        "against-itself",
        "not-anonymous",
    ]


@pytest.mark.parametrize(
    ("layout", "change", "cause"),
    [
        ("plain", {"winner": "z"}, "the winner 'z' in row 41 is not known"),
        ("plain", {"winner": 1}, "the winner '1' in row 41 is not known"),
        ("plain", {"winner": PRIVATE}, "the winner in row 41 is not known"),
        ("plain", {"model_b": PRIVATE}, "holds text, not the names of models"),
        ("plain", {"model_a": "X"}, "'X' and 'x' differ only in letter case"),
        ("plain", {"model_a": " "}, "row 41 has nothing in column 'model_a'"),
        ("arena-55k", {"winner_tie": 1}, "row 41 does not mark one winner"),
        ("arena-55k", {"winner_model_a": 0.7}, "row 41 does not mark one winner"),
    ],
)
def test_refusals(layout, change, cause, command, write):
    rows = [*records(layout), records(layout)[0] | change]
    refusal = command("arena", write("votes.json", json.dumps(rows))).refusal
    assert cause in refusal
    assert "Elm" not in refusal


@pytest.mark.parametrize("name", ["prompt", "other"])
def test_slices_of_text_get_labels(name):
    text = pl.format("Elm {}" if name == "prompt" else PRIVATE + " {}", "question")
    result = arena(pl.DataFrame(records()).with_columns(text.alias(name)), by=name)
    assert result.slices["slice"].n_unique() == 8
    assert "Elm" not in result.to_json() + result.to_html()


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_a_nested_tag_can_slice(suffix, tmp_path):
    rows = [row | {"tag": {"math_v0.1": {"math": row["question"] < 3}}} for row in records()]
    getattr(pl.DataFrame(rows), f"write_{suffix}")(path := tmp_path / f"votes.{suffix}")
    slices = arena(path, by="tag.math_v0.1.math").slices
    assert {*slices["slice", "questions"].rows()} == {("true", 3), ("false", 5)}


@pytest.mark.parametrize("analysis", ["noise", "compare"])
@pytest.mark.parametrize("layout", ["plain", "arena-55k", "llmfao"])
def test_other_commands_point_here(analysis, layout, command, tmp_path):
    pl.DataFrame(records(layout)).write_csv(path := tmp_path / "votes.csv")
    assert "tealeaves arena" in command(analysis, path).refusal
