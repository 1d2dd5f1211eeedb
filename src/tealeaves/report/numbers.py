"""Write numbers to the precision that their noise deserves."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

UNKNOWN = "–"


@dataclass(frozen=True)
class Precision:
    decimals: int = 3

    @classmethod
    def for_noise(cls, errors: Iterable[float | None]) -> "Precision":
        """Two significant digits of the typical error."""
        known = sorted(error for error in errors if error)
        if not known:
            return cls()
        return cls(max(0, 1 - math.floor(math.log10(known[len(known) // 2]))))

    def __call__(self, value: float | None, *, signed: bool = False) -> str:
        if value is None:
            return UNKNOWN
        # Rounding twice keeps the last bits of a sum from tipping a value such as 0.6175.
        return f"{round(value, self.decimals + 6):{'+' if signed else ''}z,.{self.decimals}f}"

    def each(self, values: Iterable[float | None], *, signed: bool = False) -> list[str]:
        return [self(value, signed=signed) for value in values]

    def with_errors(self, values: Iterable[float], errors: Iterable[float | None]) -> list[str]:
        pairs = zip(values, errors, strict=True)
        return [self(value) if se is None else f"{self(value)} ± {self(se)}" for value, se in pairs]

    def interval(self, low: float | None, high: float | None, *, signed: bool = False) -> str:
        if low is None or high is None:
            return UNKNOWN
        return f"{self(low, signed=signed)} to {self(high, signed=signed)}"


def p_value(p: float | None) -> str:
    return UNKNOWN if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def confidence(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def counts(values: Iterable[float | None]) -> list[str]:
    """Counts, or mean counts to one decimal."""
    return [UNKNOWN if value is None else f"{value:,.1f}".removesuffix(".0") for value in values]
