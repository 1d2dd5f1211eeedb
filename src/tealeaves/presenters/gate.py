"""Whether a candidate met each requirement."""

from collections.abc import Iterator

from tealeaves.evals.compare import CompareResult
from tealeaves.messages import listed, plural
from tealeaves.presenters.columns import Row
from tealeaves.presenters.eval_pages import unit_of
from tealeaves.report.blocks import Verdict
from tealeaves.report.numbers import Precision, confidence


def gate_verdict(result: CompareResult, row: Row) -> Verdict:
    """A requirement counts as met only if nothing was left unchecked."""
    progress = result.progress
    running = progress is not None and not progress.filter(candidate=row["candidate"])["stop"][0]
    unmet = "not met yet" if running else "NOT met"
    outcomes = (
        f"Requirement '{name}': {'met' if met and not row['incomplete'] else unmet}."
        for name, met in _requirements(result, row)
    )
    text = " ".join(outcomes)
    if row["incomplete"]:
        text += " Results are missing; see the notes."
    own = next(result.overall_pairs.filter(a=row["candidate"]).iter_rows(named=True), {})
    models = (row["candidate"], own["b"]) if own else (row["candidate"],)
    return Verdict(text, "met" if row["passed"] else "not met", own.get("eval"), models)


def all_gates_verdict(result: CompareResult, rows: list[Row]) -> Verdict:
    names = " and ".join(f"'{name}'" for name, _ in _requirements(result, rows[0]))
    if failed := tuple(row["candidate"] for row in rows if not row["passed"]):
        count = f"{len(failed):,} of {plural(len(rows), 'candidate')}"
        text = f"Requirement {names}: NOT met by {count} ({listed(failed, 3)})."
        return Verdict(text, "not met", None, failed)
    return Verdict(f"Requirement {names}: met by every candidate.", "met")


def against_floor(result: CompareResult, row: Row) -> str:
    low, high, floor = row["score_low"], row["score_high"], row["at_least"]
    unit = unit_of(*result.details.values())
    number = Precision.for_noise([None if low is None else (high - low) / 4], unit)
    side = "below" if result.criteria.lower_is_better else "above"
    shown = "clearly" if row["at_least_met"] else "not clearly"
    level = confidence(result.criteria.alpha)
    return (
        f"{row['candidate']} scores {number.score(row['score'])} ({level} interval "
        f"{number.interval(low, high)}), which is {shown} {side} {unit.score(floor)}."
    )


def _requirements(result: CompareResult, row: Row) -> Iterator[tuple[str, bool]]:
    unit = unit_of(*result.details.values())
    if row["require"] == "not-worse":
        # A margin of 0.1 that was meant as points shows here as 10.
        yield f"not worse by more than {unit.gap(row['margin'])}", row["require_met"]
    elif row["require"] is not None:
        yield row["require"], row["require_met"]
    if row["at_least"] is not None:
        bound = "at most" if result.criteria.lower_is_better else "at least"
        yield f"{bound} {unit.score(row['at_least'])}", row["at_least_met"]
    if row["each_met"] is not None:
        yield (
            f"no {'eval' if result.slices is None else 'eval or slice'} clearly worse",
            row["each_met"],
        )
