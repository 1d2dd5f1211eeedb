"""Scores as people write them: 0,5, 85%, TRUE, pass."""

import polars as pl

from tealeaves.errors import InputError

_WORDS = {
    **dict.fromkeys(("true", "pass", "passed", "yes", "correct"), 1.0),
    **dict.fromkeys(("false", "fail", "failed", "no", "incorrect"), 0.0),
}
_BLANKS = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "–", "—"]
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+({point}\d+)?$"


def numbers_of(values: pl.Series, column: str, source: str, *, whole: bool = False) -> pl.Series:
    """Floats, with null for a blank. `whole` says that 1,100 cannot be a fraction."""
    if values.dtype.is_nested():
        raise InputError(source, f"column {column!r} holds lists or records", "Give one number")
    if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
        values = values.cast(pl.String)
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.null_count() > values.null_count():
        distinct = values.drop_nulls().unique()
        meant, faults = _interpret(distinct, whole)
        for expected, wrong in faults.items():
            if wrong.any():
                refuse(
                    values.is_in(distinct.filter(wrong).implode()), values, column, source, expected
                )
        numbers = values.replace_strict(distinct, meant, default=None, return_dtype=pl.Float64)
    refuse(numbers.is_infinite(), values, column, source, "a finite number")
    return numbers.fill_nan(None)


def holds_numbers(values: pl.Series) -> bool:
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return True
    if values.dtype.is_nested():
        return False
    meant, _ = _interpret(values.cast(pl.String).drop_nulls().unique(), whole=False)
    return meant.fill_nan(None).count() > 0


def has_percent_signs(values: pl.Series) -> bool:
    return not values.dtype.is_numeric() and values.cast(pl.String).str.contains("[%％]").any()


def mixed_percentages(source: str, marked: object, bare: object) -> InputError:
    cause = f"{marked} has percentages, but {bare} has scores over 1 with no % sign"
    return InputError(source, cause, "Write both with % or both without")


def is_pass_or_fail(text: str) -> bool:
    return text.strip().lower() in (*_WORDS, "0", "1", "0.0", "1.0")


def refuse(wrong: pl.Series, values: pl.Series, column: str, source: str, expected: str) -> None:
    if wrong.any():
        row = wrong.arg_true()[0]
        value = "nothing" if values[row] is None else repr(values[row])[:40]
        cause = f"row {row + 1} has {value} in column {column!r}"
        raise InputError(source, cause, f"Make it {expected}, or leave the row's score blank")


def _interpret(written: pl.Series, whole: bool) -> tuple[pl.Series, dict[str, pl.Series]]:
    """The numbers, and for each remedy the values that need it."""
    text = written.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.replace("−", "-")
    percent = text.str.ends_with("%")
    digits = text.str.replace(r"\s*%$", "").str.replace_all(r"(\d)[\s'’](\d{3})", "$1$2")
    by_commas = digits.str.contains(_GROUPED.format(mark=",", point=r"\."))
    by_points = digits.str.contains(_GROUPED.format(mark=r"\.", point=","))
    has_comma, has_point = (digits.str.contains(mark, literal=True) for mark in ",.")
    # 1,234 and 1.234 could be either; the column's other values say which mark is decimal.
    comma_decimal = (digits.str.contains(r"\d,\d") & ~by_commas).any()
    point_decimal = (digits.str.contains(r"\d\.\d") & ~by_points).any()
    if comma_decimal:
        unclear = (by_commas | by_points) & (has_comma != has_point) & point_decimal
        plain = digits.zip_with(~by_points, digits.str.replace_all(".", "", literal=True))
        plain = plain.str.replace(",", ".")
    else:
        unclear = by_commas & (digits.str.count_matches(",") == 1) & (not (point_decimal or whole))
        plain = digits.zip_with(~by_commas, digits.str.replace_all(",", ""))
    # Shifting the exponent gives the very float that the fraction, written out, would.
    numbers = plain.zip_with(~percent, plain + "e-2").cast(pl.Float64, strict=False)
    numbers = numbers.fill_null(text.replace_strict(_WORDS, default=None, return_dtype=pl.Float64))
    return numbers, {
        "a number": numbers.is_null() & ~text.is_in(_BLANKS),
        "plain whether that mark is a decimal one, as in 1234 or 1.2340": unclear,
        "a percentage like the others": (numbers.fill_nan(None) > 1) & ~percent & percent.any(),
    }
