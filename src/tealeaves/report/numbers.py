"""Write numbers in the unit that people read, and to the precision that their noise deserves."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

UNKNOWN = "–"


@dataclass(frozen=True)
class Unit:
    """Scores as they are, or as percentages whose gaps are in points."""

    is_percent: bool = False
    factor: int = 1

    def scaled(self, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """For a figure to draw."""
        return rows.with_columns(pl.col(name) * self.factor for name in columns)

    def score_title(self, title: str) -> str:
        return f"{title} (%)" if self.is_percent else title

    def gap_title(self, title: str) -> str:
        return f"{title} (points)" if self.is_percent else title

    def score(self, value: float) -> str:
        """With all its digits, as for a number that the user gave."""
        return self.as_score(f"{value * self.factor:g}")

    def gap(self, value: float) -> str:
        return self.as_gap(f"{value * self.factor:g}")

    def as_score(self, digits: str) -> str:
        return f"{digits}%" if self.is_percent else digits

    def as_gap(self, digits: str) -> str:
        if not self.is_percent:
            return digits
        return f"{digits} {'point' if digits.lstrip('+-') == '1' else 'points'}"


PLAIN, SHARES, PERCENTAGES = Unit(), Unit(is_percent=True, factor=100), Unit(is_percent=True)


def unit_for(*out_of: float | None) -> Unit:
    """From what a pass scores on each eval: percentages only if that is 1 on all, or 100 on all."""
    if set(out_of) == {1}:
        return SHARES
    return PERCENTAGES if set(out_of) == {100} else PLAIN


@dataclass(frozen=True)
class Precision:
    """Calling it gives the digits alone; `score` and `gap` add the unit."""

    decimals: int = 3
    unit: Unit = PLAIN

    @classmethod
    def for_noise(cls, errors: Iterable[float | None], unit: Unit = PLAIN) -> "Precision":
        """Two significant digits of the typical error."""
        known = sorted(error * unit.factor for error in errors if error)
        if not known:
            return cls(1 if unit.is_percent else 3, unit)
        return cls(max(0, 1 - math.floor(math.log10(known[len(known) // 2]))), unit)

    def __call__(self, value: float | None, *, signed: bool = False) -> str:
        if value is None:
            return UNKNOWN
        # Rounding twice keeps the last bits of a sum from tipping a value such as 0.6175.
        shown = round(value * self.unit.factor, self.decimals + 6)
        return f"{shown:{'+' if signed else ''}z,.{self.decimals}f}"

    def score(self, value: float | None) -> str:
        return UNKNOWN if value is None else self.unit.as_score(self(value))

    def gap(self, value: float | None, *, signed: bool = False) -> str:
        return UNKNOWN if value is None else self.unit.as_gap(self(value, signed=signed))

    def each(self, values: Iterable[float | None], *, signed: bool = False) -> list[str]:
        return [self(value, signed=signed) for value in values]

    def scores(self, values: Iterable[float | None]) -> list[str]:
        return [self.score(value) for value in values]

    def with_errors(self, values: Iterable[float], errors: Iterable[float | None]) -> list[str]:
        pairs = zip(values, errors, strict=True)
        return [self(value) if se is None else f"{self(value)} ± {self(se)}" for value, se in pairs]

    def interval(self, low: float | None, high: float | None, *, signed: bool = False) -> str:
        """Of a score, or if `signed` of a gap."""
        if low is None or high is None:
            return UNKNOWN
        if signed:
            return f"{self(low, signed=True)} to {self(high, signed=True)}"
        return f"{self.score(low)} to {self.score(high)}"


def p_value(p: float | None) -> str:
    return UNKNOWN if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def confidence(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def counts(values: Iterable[float | None]) -> list[str]:
    """Counts, or mean counts to one decimal."""
    return [UNKNOWN if value is None else f"{value:,.1f}".removesuffix(".0") for value in values]
