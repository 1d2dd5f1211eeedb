"""The scale of each eval's scores, which sets how much an unseen question could move its mean."""

from collections.abc import Mapping, Sequence

import polars as pl

from tealeaves.errors import OptionError
from tealeaves.stats.split import Scale

UNIT, PERCENT = Scale(0, 1), Scale(0, 100)
# Narrowest first.
USUAL = (UNIT, Scale(-1, 1), Scale(1, 5), Scale(0, 5), Scale(1, 10), Scale(0, 10), PERCENT)
# Scores that stay below this are more likely seconds or a loss than marks out of 100.
_LEAST_PERCENT = 25
# Ranges are alike if each covers this share of them all.
_ALIKE = 0.25
_ROUNDING = 1e-6


def check_scale(scale: object) -> None:
    try:
        low, high = map(float, scale)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        low = high = 0
    if not 0 < high - low < 1e100:
        remedy = "Give the lowest possible score and then the highest"
        raise OptionError("scale", f"{scale!r} is not a scale", remedy)


def scales_of(frames: Mapping[str, pl.DataFrame], stated: Scale | None) -> dict[str, Scale]:
    """As stated, or else the usual scale that an eval's scores fit, or else their range."""
    scores = {name: _earned(frame) for name, frame in frames.items()}
    seen = {
        name: Scale(*own.to_frame().select(low=pl.min("score"), high=pl.max("score")).row(0))
        for name, own in scores.items()
    }
    if stated is not None:
        passes = [name for name, own in scores.items() if own.is_in([0.0, 1.0]).all()]
        # The scale of a suite's graded evals says nothing of its pass/fail ones.
        own_scale = passes if len(passes) < len(seen) else []
        return {
            name: UNIT if name in own_scale else _checked(name, seen[name], stated) for name in seen
        }
    scales = {name: _usual(own) or own for name, own in seen.items()}
    # One judge may give a 0 on one eval and none on the next.
    from_zero = {scale.high: scale for scale in scales.values() if scale in USUAL and not scale.low}
    scales = {n: from_zero.get(one.high, one) if one.low == 1 else one for n, one in scales.items()}
    # Scores that are all 0 show no scale of their own.
    others = (scales[name] for name, own in seen.items() if any(own) and not scales[name].low)
    shared = next(others, UNIT)
    return {name: scale if any(seen[name]) else shared for name, scale in scales.items()}


def common_scale(scales: Sequence[Scale]) -> Scale | None:
    """The one scale that these evals can be averaged on; None if they are unlike."""
    whole = Scale(min(scale.low for scale in scales), max(scale.high for scale in scales))
    if len(set(scales)) == 1:
        return whole
    ranges = not set(scales) & set(USUAL)
    return whole if ranges and min(one.width for one in scales) >= _ALIKE * whole.width else None


def _earned(frame: pl.DataFrame) -> pl.Series:
    """A harness's 0 for an error says nothing of the scale."""
    if "errored" in frame and not (errored := frame["errored"].fill_null(False)).all():
        return frame["score"].filter(~errored)
    return frame["score"]


def _fits(seen: Scale, scale: Scale) -> bool:
    slack = _ROUNDING * scale.width
    return scale.low - slack <= seen.low and seen.high <= scale.high + slack


def _usual(seen: Scale) -> Scale | None:
    scale = next((scale for scale in USUAL if _fits(seen, scale)), None)
    return None if scale == PERCENT and seen.high < _LEAST_PERCENT else scale


def _checked(name: str, seen: Scale, stated: Scale) -> Scale:
    if not _fits(seen, stated):
        cause = f"{name} has scores from {seen}, which is outside {stated}"
        raise OptionError("scale", cause, "Give the lowest and the highest possible score")
    return stated
