"""The two sides of a vote, and the ways in which its winner is written."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.headers import header_key
from tealeaves.messages import listed

SIDES = ("model_a", "model_b")
SEATS = (SIDES, ("model_1", "model_2"), ("model1", "model2"), ("left", "right"))
ONE_HOT = {"winner_model_a": 1.0, "winner_model_b": 0.0, "winner_tie": 0.5}
_SEAT_WORDS = (
    *SEATS,
    ("a", "b"),
    ("first", "second"),
    ("response_a", "response_b"),
    ("answer_a", "answer_b"),
    # Arena-Hard's verdicts. A strong preference is still one vote.
    *((f"a{sign}b", f"b{sign}a") for sign in (">", ">>")),
    *((f"b{sign}a", f"a{sign}b") for sign in ("<", "<<")),
)
BOTH_ORDERS = "tie_(inconsistent)"
_TIES = ("tie", "draw", "tie_(bothbad)", "both_bad", "bothbad", "both_good", "a=b", BOTH_ORDERS)
_NO_VOTE = ("error", "n/a", "#n/a", "na", "nan", "null")
_FLAGS = {"1": 1.0, "1.0": 1.0, "true": 1.0, "0": 0.0, "0.0": 0.0, "false": 0.0}


def seat_words(names: Sequence[str], found: Mapping[str, str]) -> dict[str, float]:
    """A winner that is the name of a column means that column, and so no other."""
    columns = set(map(header_key, names))
    words: dict[str, float] = {}
    for pair in _SEAT_WORDS:
        if not columns.issuperset(pair):
            words |= dict(zip(pair, (1.0, 0.0), strict=True))
    return words | {header_key(found["model_a"]): 1.0, header_key(found["model_b"]): 0.0}


def _word(label: str) -> str:
    """`[[A > B]]` is `a>b`."""
    return header_key(re.sub(r"^\[\[|\]\]$|\s+(?=[<=>])|(?<=[<=>])\s+", "", label))


def _looked_up(labels: pl.Series, values: Mapping[str, float]) -> pl.Series:
    distinct = labels.unique().drop_nulls()
    meant = pl.Series([values.get(_word(label)) for label in distinct], dtype=pl.Float64)
    codes = labels.to_physical()
    return codes.replace_strict(distinct.to_physical(), meant, default=None).cast(pl.Float64)


def winner_scores(
    frame: pl.DataFrame, role: str, words: Mapping[str, float], source: str
) -> pl.Series:
    """A winner is a side, a tie, or a model's name. Null stands for no vote."""
    winner = frame[role]
    neither = dict.fromkeys(_TIES, 0.5) | dict.fromkeys(_NO_VOTE, float("nan"))
    by_side = _looked_up(winner, {**words, **neither})
    named = pl.when(pl.col(role) == pl.col("model_a")).then(1.0)
    by_name = frame.select(named.when(pl.col(role) == pl.col("model_b")).then(0.0)).to_series()
    scores = by_side.fill_null(by_name)
    if (unknown := scores.is_null() & winner.is_not_null()).any():
        row = frame.filter(unknown).row(0, named=True)
        # Anything longer could be an answer, or a judge's reasons.
        value = f" {row[role]!r}" if re.fullmatch(r"\S{1,40}( \S{1,12})?", row[role]) else ""
        cause = f"the winner{value} in row {row['row']:,} is not known"
        sides = " or ".join(list(words)[-2:])
        raise InputError(source, cause, f"Write {sides}, tie, or the name of one of its two models")
    if (by_side != by_name).any():  # A model is called A, say, and sometimes sits second.
        named_or_tied = by_name.fill_null(_looked_up(winner, neither))
        all_names, all_sides = (s.count() == winner.count() for s in (named_or_tied, by_side))
        if all_names == all_sides:
            cause = f"the winner {winner.filter(by_side != by_name)[0]!r} is a side and a model"
            raise InputError(source, cause, "Write winners as first or second")
        scores = named_or_tied if all_names else by_side
    return scores.fill_nan(None)


def one_hot_scores(frame: pl.DataFrame, source: str) -> pl.Series:
    flags = pl.DataFrame([flags_of(frame[role]) for role in ONE_HOT])
    marked = flags.sum_horizontal()
    wrong = marked > 1
    for role in ONE_HOT:
        wrong |= flags[role].is_null() & frame[role].is_not_null()
    if wrong.any():
        cause = f"row {frame.filter(wrong)['row'][0]:,} does not mark one winner"
        raise InputError(source, cause, f"Put 1 in one of {listed(ONE_HOT)}, and 0 in the others")
    score = pl.sum_horizontal(pl.col(role) * value for role, value in ONE_HOT.items())
    return flags.select(pl.when(marked == 1).then(score)).to_series()


def flags_of(labels: pl.Series) -> pl.Series:
    return _looked_up(labels, _FLAGS)
