"""Numbers as people write them: 0,5, 85%, TRUE, pass."""

import math
import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats
from tealeaves.errors import InputError

_WORDS = {
    **dict.fromkeys(("true", "pass", "passed", "yes", "correct"), 1.0),
    **dict.fromkeys(("false", "fail", "failed", "no", "incorrect"), 0.0),
}
# Only where scores are expected, since tables also tick features, and N may be a size.
_TICKS = dict.fromkeys("y✓✔✅☑", "1") | dict.fromkeys("n✗✘✕✖❌×", "0")
_BLANKS = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "–", "—"]
_REMOVE = "remove the row"
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+({point}\d+)?$"
# Anything longer may be a prompt or an answer, which is private.
_QUOTABLE = r"\S{1,18}|[\d\s.,%'+e-]{1,40}"
_BY_COMMAS, _BY_POINTS = (
    _GROUPED.format(mark=",", point=r"\."),
    _GROUPED.format(mark=r"\.", point=","),
)


def numbers_of(
    values: pl.Series,
    column: str,
    source: str,
    *,
    whole: bool = False,
    beside: Iterable[pl.Series] = (),
    otherwise: str = _REMOVE,
) -> pl.Series:
    """Floats, with null for a blank. `whole` says that 1,100 and 1.100 cannot be fractions.

    Other columns of numbers `beside` this one help to show which mark is the decimal one.
    """
    if values.dtype.is_nested():
        raise InputError(source, f"column {column!r} holds lists or records", "Give one number")
    if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
        values = values.cast(pl.String)
    elif not values.dtype.is_float() or math.isfinite(values.sum()):
        return values.cast(pl.Float64)
    numbers = values.cast(pl.Float64, strict=False)
    grouped = whole and values.dtype == pl.String and values.str.contains(r"\.\d{3}").any()
    if grouped or numbers.null_count() > values.null_count():
        distinct = values.drop_nulls().unique()
        others = [one.drop_nulls().unique() for one in beside if one.dtype == pl.String]
        meant, faults = _interpret(distinct, whole, others)
        for expected, wrong in faults.items():
            if wrong.any():
                rows = values.is_in(distinct.filter(wrong).implode())
                refuse(rows, values, column, source, expected, otherwise)
        numbers = values.replace_strict(distinct, meant, default=None, return_dtype=pl.Float64)
    refuse(numbers.is_infinite(), values, column, source, "a finite number", otherwise)
    return numbers.fill_nan(None)


def without_ticks(values: pl.Series) -> pl.Series:
    """Scores with Y and N, or ticks and crosses, as 1 and 0."""
    if values.dtype.is_numeric() or values.dtype.is_nested() or values.dtype == pl.Boolean:
        return values
    written = values.drop_nulls().unique().cast(pl.String)
    marks = written.str.strip_chars(" \ufe0e\ufe0f").str.to_lowercase()
    is_tick = marks.is_in(list(_TICKS))
    # Among grades or other letters, N may mean anything.
    if not is_tick.any() or not marks.is_in([*_TICKS, *_WORDS, *_BLANKS]).all():
        return values
    meant = marks.filter(is_tick).replace(_TICKS)
    return values.cast(pl.String).replace(written.filter(is_tick), meant)


def holds_numbers(values: pl.Series) -> bool:
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return True
    if values.dtype.is_nested():
        return False
    plain = values.cast(pl.String).cast(pl.Float64, strict=False).fill_nan(None)
    return plain.count() > 0 or loose_numbers(values).count() > 0


def loose_numbers(values: pl.Series) -> pl.Series:
    """As `numbers_of`, but what is not a number is null, and nothing is refused."""
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return values.cast(pl.Float64).fill_nan(None)
    values = values.cast(pl.String)
    distinct = values.drop_nulls().unique()
    meant = _interpret(distinct, False, [])[0].fill_nan(None)
    return values.replace_strict(distinct, meant, default=None, return_dtype=pl.Float64)


def rounds_to(exact: Floats, written: Floats) -> Bools:
    """Whether each figure could have been written so, with the decimals that it shows."""
    slack = np.full(len(written), 1e-6)
    for decimals in range(6, 0, -1):
        slack[np.isclose(written, written.round(decimals), rtol=0, atol=1e-12)] = 0.5 / 10**decimals
    # A mean is not rounded to a whole number, unless it is a large one such as a percentage.
    whole = written == written.round()
    slack[whole] = np.where(abs(written[whole]) < 10, 0.005, 0.5)
    return np.asarray(abs(exact - written) <= slack * (1 + 1e-6))


def has_percent_signs(values: pl.Series) -> bool:
    is_text = not (values.dtype.is_numeric() or values.dtype == pl.Boolean)
    return is_text and values.cast(pl.String).str.contains("[%％]").any()


def mixed_percentages(source: str, marked: object, bare: object) -> InputError:
    cause = f"{marked} has percentages, but {bare} has scores over 1 with no % sign"
    return InputError(source, cause, "Write both with % or both without")


def pass_or_fail(text: str) -> float | None:
    """The score that a word such as `TRUE` stands for."""
    return _WORDS.get(text.lower())


def is_pass_or_fail(text: str) -> bool:
    return text.strip().lower() in (*_WORDS, "0", "1", "0.0", "1.0")


def refuse(
    wrong: pl.Series,
    values: pl.Series,
    column: str,
    source: str,
    expected: str,
    otherwise: str = _REMOVE,
) -> None:
    if wrong.any():
        row = wrong.arg_true()[0]
        value = "nothing" if values[row] is None else repr(values[row])
        if not re.fullmatch(_QUOTABLE, value):
            value = "text"
        cause = f"row {row + 1} has {value} in column {column!r}"
        raise InputError(source, cause, f"Make it {expected}, or {otherwise}")


def _digits(text: pl.Series) -> pl.Series:
    return text.str.replace(r"\s*%$", "").str.replace_all(r"(\d)[\s'’](\d{3})", "$1$2")


def _normal(written: pl.Series) -> pl.Series:
    return written.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.replace("−", "-")


def _decimal_marks(digits: pl.Series) -> tuple[bool, bool]:
    """Whether any value shows a comma, or a point, that cannot be grouping thousands."""
    comma = digits.str.contains(r"\d,\d") & ~digits.str.contains(_BY_COMMAS)
    point = digits.str.contains(r"\d\.\d") & ~digits.str.contains(_BY_POINTS)
    return comma.any(), point.any()


def _interpret(
    written: pl.Series, whole: bool, beside: list[pl.Series]
) -> tuple[pl.Series, dict[str, pl.Series]]:
    """The numbers, and for each remedy the values that need it."""
    text = _normal(written)
    percent, digits = text.str.ends_with("%"), _digits(text)
    by_commas, by_points = digits.str.contains(_BY_COMMAS), digits.str.contains(_BY_POINTS)
    has_comma, has_point = (digits.str.contains(mark, literal=True) for mark in ",.")
    # 1,234 and 1.234 could be either; other values say which mark is decimal.
    comma_decimal, point_decimal = _decimal_marks(digits)
    if whole and (by_points & ~digits.str.contains(r"^\d+\.000$")).any():
        comma_decimal = True
    if beside and not (comma_decimal or point_decimal):
        comma_decimal, point_decimal = _decimal_marks(_digits(_normal(pl.concat(beside))))
    if comma_decimal:
        unclear = (by_commas | by_points) & (has_comma != has_point) & point_decimal
        plain = digits.zip_with(~by_points, digits.str.replace_all(".", "", literal=True))
        plain = plain.str.replace(",", ".")
    else:
        unclear = by_points if whole else by_commas & (digits.str.count_matches(",") == 1)
        unclear &= not point_decimal
        plain = digits.zip_with(~by_commas, digits.str.replace_all(",", ""))
    # Shifting the exponent gives the very float that the fraction, written out, would.
    numbers = plain.zip_with(~percent, plain + "e-2").cast(pl.Float64, strict=False)
    numbers = numbers.fill_null(text.replace_strict(_WORDS, default=None, return_dtype=pl.Float64))
    return numbers, {
        "a number": numbers.is_null() & ~text.is_in(_BLANKS),
        "plain whether that mark is a decimal one, as in 1234 or 1.2340": unclear,
        "a percentage like the others": (numbers.fill_nan(None) > 1) & ~percent & percent.any(),
    }
