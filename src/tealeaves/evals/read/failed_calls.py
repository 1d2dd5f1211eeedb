"""Scores that a table writes beside an error, which may be the service's or the model's own."""

from collections.abc import Mapping

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.columns import Layout
from tealeaves.io.headers import find_column
from tealeaves.io.numbers import loose_numbers
from tealeaves.messages import Note, plural

_NO_ERROR = ("", "0", "0.0", "-", "false", "n/a", "nan", "no", "none", "null", "ok")
_ERROR_COLUMNS = ("error", "exception", "error_message")
# How the clients of model services begin their errors.
_OUTAGE = (
    r"(?i)^\W*(((openai|anthropic|litellm)\.(\w+\.)?)?"
    r"(RateLimit|Overloaded|API(Connection|Timeout))Error(:|\(|$)"
    r"|Error code: (429|5\d\d)\b|(rate.?limit(ed|.exceeded)?|insufficient_quota)$)"
)
# A service says these, and so does a model's code that fails its test.
_MAYBE_OUTAGE = (
    r"(?i)\brate.?limit(ed|error|.?exceeded|.?error)?\b|too many requests|quota.?exceeded"
    r"|insufficient.quota|overloaded.?error|service.?unavailable|bad gateway"
    r"|internal.?server.?error|\bapi.?(connection|timeout|status)?.?error"
    r"|^\W*((error code|http|status)\W*)?(429|50[0234])\b"
)
_BARE = r"(?i)^\s*(error|errored|exception)\s*$"
_OF_CODE = r"\b(Assertion|Name|Syntax|Indentation)Error\b|\bassert\b"


def with_failed_calls(frame: pl.DataFrame, role: str, layout: Layout) -> pl.DataFrame:
    """A call that the service plainly turned down has no score. One that it may have keeps it."""
    fields = layout.fields
    named = (find_column(layout.free, name) for name in (*_ERROR_COLUMNS, "error_type", "status"))
    names = [name for name in named if name and not fields.is_nested(name)]
    if not names or "count" in frame:
        return _with_errors(frame, layout)

    def says(pattern: str, name: str) -> pl.Expr:
        return fields.column(name).cast(pl.String).str.contains(pattern).fill_null(False)

    of_code = pl.any_horizontal(says(_OF_CODE, name) for name in names)
    doubts = {
        str(at): says(f"{_OUTAGE}|{_MAYBE_OUTAGE}|{_BARE}", name) & ~of_code
        for at, name in enumerate(names)
    }
    outage = pl.any_horizontal(says(_OUTAGE, name) for name in names)
    said = fields.collect(doubts | {"outage": outage, "of_code": of_code})
    if not (doubted := said.select(pl.any_horizontal(*doubts)).to_series()).any():
        return _with_errors(frame, layout)
    scores, is_cost = loose_numbers(frame[role]), vocabulary.is_cost(layout.roles[role])
    doubted &= scores.is_not_null() if is_cost else scores.eq_missing(0)
    # Where the column holds what the models' code raised, any error may be the code's.
    lost = doubted & said["outage"] & (not said["of_code"].any())
    if count := int(lost.sum()):
        text = f"took {plural(count, 'score')} for blank, since the call to the model failed."
        layout.notes.append(Note("outages-as-blanks", text).about(layout.source))
        frame = frame.with_columns(pl.when(~lost).then(pl.col(role)).alias(role))
    frame, doubted = _with_errors(frame, layout), doubted & ~lost
    if "errored" in frame:
        doubted &= ~frame["errored"]
    if not doubted.any():
        return frame
    column = next(name for at, name in enumerate(names) if (said[str(at)] & doubted).any())
    if is_cost:
        _check_costs(scores.filter(doubted), scores.filter(~doubted & ~lost), column, layout)
        return frame
    text = (
        f"kept {plural(int(doubted.sum()), 'score')} of 0 beside an error in {column!r}. If the "
        "service failed, leave such scores blank; if the model did, add "
        f"{layout.ignoring(column)}."
    )
    layout.notes.append(Note("zeros-beside-errors", text).about(layout.source))
    return frame.with_columns(doubted=doubted)


def _check_costs(doubted: pl.Series, rest: pl.Series, column: str, layout: Layout) -> None:
    """A call that fails is quick and cheap, but a wrong answer costs as much as a right one."""
    if (rest > 2 * doubted.to_numpy().mean()).sum() > 0.75 * rest.count():
        raise InputError(
            layout.source,
            f"rows with an error in {column!r} cost far less than the rest, as failed calls do",
            f"Leave their scores blank, or to count them, add {layout.ignoring(column)}",
        )


def _with_errors(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Scripts write a score of 0 beside an error, which is the best where lower is better."""
    options: Mapping[str, object] = layout.choices.options
    if not (options.get("lower_is_better") or options.get("lower_is_better_on")):
        return frame
    column = find_column(layout.free, *_ERROR_COLUMNS)
    if column is None or "score" not in frame or layout.fields.is_nested(column):
        return frame
    written = layout.fields.collect({"error": layout.fields.column(column).cast(pl.String)})
    raised = ~written["error"].str.strip_chars().str.to_lowercase().is_in(_NO_ERROR)
    errored = (raised & (loose_numbers(frame["score"]) == 0)).fill_null(False)
    if count := int(errored.sum()):
        text = f"{plural(count, 'row')} with an error and a score of 0 got the worst score instead."
        layout.notes.append(Note("errors-as-worst", text).about(layout.source))
    return frame.with_columns(errored=errored)
