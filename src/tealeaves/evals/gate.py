"""Whether a comparison meets a requirement. Missing results never help."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.evals.details import Details
from tealeaves.evals.selection import Match
from tealeaves.messages import Note, listed, plural
from tealeaves.result import table


def decided(
    require: str,
    margin: float | None,
    row: dict[str, Any],
    match: Match,
    details: Sequence[Details],
) -> tuple[pl.DataFrame, list[Note]]:
    """The `gate` table, and what missing results stand in the way. `row` gave the verdict."""
    criteria, reasons = details[0].criteria, []
    met = row["verdict"] == "better" if require == "better" else row["not_worse"]
    if match.skipped:
        reasons.append(
            Note(
                "gate-incomplete",
                f"The requirement cannot be met without results on {listed(match.skipped, 3)}.",
            )
        )
    counts = {
        "question": sum(map(len, match.unanswered)),
        "sample": sum(unscored.sum() for unscored in match.unscored),
    }
    missing = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    if met and missing:
        sign = -1 if criteria.lower_is_better else 1
        parts = zip(details, match.unanswered, match.unscored, match.extremes, strict=True)
        losses = [_loss(*each, sign) for each in parts]
        least = min(sign * row["ci_low"], sign * row["ci_high"])
        needed = -margin if require == "not-worse" and margin else 0
        if least - criteria.shares(match.evals) @ losses <= needed:
            reasons.append(
                Note(
                    "gate-incomplete",
                    f"The requirement is not met if the candidate failed the "
                    f"{missing} that it has no result for.",
                )
            )
    limit = pl.Series([margin], dtype=pl.Float64)
    passed = bool(met) and not reasons
    gate = table(require=[require], margin=limit, passed=[passed], incomplete=[bool(reasons)])
    return gate, reasons


def _loss(
    details: Details, unanswered: Floats, unscored: Floats, extremes: tuple[float, float], sign: int
) -> float:
    """How far the gain would fall if each missing answer had the worst score."""
    cells = details.scores.cells
    worst = np.multiply(sign, (0, cells.top) if cells.pass_fail.all() else extremes).min()
    # Only in a mean does a sample have a fixed share. Otherwise it may decide its question.
    share = (
        unscored / (unscored + cells.count[0])
        if details.scores is details.samples
        else unscored > 0
    )
    gain = sign * details.comparison.pairs.split.mean[0]
    shortfall = (gain - (worst - sign * unanswered)).sum()
    shortfall += np.nansum(share * (sign * cells.mean[0] - worst))
    return max(0, float(shortfall) / (len(details.scores.questions) + len(unanswered)))
