"""Is the candidate better than the baseline?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Unpack

import numpy as np
import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals import design
from tealeaves.evals.caveats import UNDETECTABLE, caveats
from tealeaves.evals.criteria import (
    Criteria,
    EvalOptions,
    gathered_notes,
    stacked,
)
from tealeaves.evals.details import Details
from tealeaves.evals.gate import (
    Gate,
    GateOptions,
    check_gate,
    check_margin,
    gate_table,
    needs_baseline,
)
from tealeaves.evals.grid import Eval
from tealeaves.evals.missing import blanks_notes
from tealeaves.evals.noise import judge_table
from tealeaves.evals.plausible import check_filtered
from tealeaves.evals.read.rows import Results, Rows
from tealeaves.evals.selection import (
    Match,
    PairOptions,
    check_roles,
    chosen,
    head_to_head,
    on_shared_questions,
    only_models,
)
from tealeaves.evals.slices import slices_of
from tealeaves.evals.stages import PlannedOptions, Runs, Stage, read_so_far
from tealeaves.evals.stopping import PROGRESS, Outlook, narrowing
from tealeaves.evals.suite import Suite, suite_notes, suite_of
from tealeaves.evals.verdicts import judged, pair_row
from tealeaves.messages import Note, option
from tealeaves.options import takes_options
from tealeaves.result import Result, table
from tealeaves.stats.split import Scale


class CompareResult(Result, presenter="compare:ComparePresenter"):
    """In every table, `a` is the candidate and `b` the baseline."""

    pairs: pl.DataFrame
    """A row for each candidate and eval. Empty if there is no baseline."""
    suite_pairs: pl.DataFrame | None = None
    """With several evals, the mean over them, which gives the verdict."""
    slices: pl.DataFrame | None = None
    """With `by`, a row for each candidate and slice."""
    gate: pl.DataFrame | None = None
    """A row for each candidate: which requirements it met, and whether it `passed` them all."""
    progress: pl.DataFrame | None = None
    """With `planned`, a row for each candidate: whether to `stop`, and the `reason`."""
    judge: pl.DataFrame | None = None
    """With people's labels: each model's score by the judge, its bias, and how often they agree."""
    moved: pl.DataFrame
    """The questions whose score changed, largest change first, for the scale of its eval."""
    next_steps: pl.DataFrame
    """What it would take to detect `difference`: more questions, or else more samples.

    With people's labels, also how many `labels` for each model would do it. Where blanks count,
    `from_blanks` is how much of the interval's width is due to them.
    """
    averaging: pl.DataFrame | None = None
    details: Mapping[str, Details]
    """By eval, for the first candidate where it ran that eval."""
    criteria: Criteria
    rescaled: bool
    """Whether evals on unlike scales were each put on 0 to 1 for the overall figures."""
    stage: Stage | None = None
    """With `planned`, how far the first candidate has got."""

    @property
    def stop(self) -> bool | None:
        """Whether every candidate's run can stop; None without `planned`."""
        return None if self.progress is None else self.progress["stop"].all()

    @cached_property
    def looks(self) -> pl.DataFrame | None:
        """For one candidate in a shuffled run, the difference and its interval as the run grew."""
        if self.stage is None or self.overall_pairs.height != 1:
            return None
        earlier = narrowing(list(self.details.values()), self.stage)
        if earlier is None:
            return None
        return pl.concat([earlier, self.overall_pairs.select(earlier.columns)])

    @property
    def overall_pairs(self) -> pl.DataFrame:
        """For each candidate, the row that its verdict rests on."""
        return self.pairs if self.suite_pairs is None else self.suite_pairs

    @property
    def overall(self) -> dict[str, Any]:
        """That row, for the first or only candidate."""
        return next(self.overall_pairs.iter_rows(named=True), {})

    @property
    def verdict(self) -> str | None:
        """ "better", "worse", "equivalent" or "not resolved"; "mixed" if the candidates' differ.

        None if there is no baseline.
        """
        found = self.overall_pairs["verdict"].unique().to_list()
        return "mixed" if len(found) > 1 else next(iter(found), None)

    @property
    def passed(self) -> bool | None:
        """Whether every candidate met every requirement; None if nothing was required."""
        return None if self.gate is None else self.gate["passed"].all()


class CompareOptions(EvalOptions, PairOptions, GateOptions, PlannedOptions, total=False):
    pass


@dataclass(frozen=True)
class _Trial:
    """One candidate against the baseline."""

    match: Match
    details: list[Details]
    suite: Suite
    criteria: Criteria
    stage: Stage | None

    @classmethod
    def of(
        cls,
        evals: Sequence[Eval],
        candidate: str,
        baseline: str | None,
        rows: Rows,
        criteria: Criteria,
        runs: Runs | None,
    ) -> "_Trial":
        stage = None
        if runs is not None:
            stage = runs.stage([candidate] if baseline is None else [candidate, baseline], criteria)
            evals, criteria = stage.cut(evals), replace(criteria, look=stage.look)
        match = head_to_head(evals, candidate, baseline, rows)
        details = [
            Details.of(scores, criteria, whole)
            for scores, whole in zip(match.shared, match.whole, strict=True)
        ]
        suite = suite_of(details, criteria)
        assert suite is not None
        return cls(match, details, suite, criteria, stage)

    @property
    def scale(self) -> Scale | None:
        """That of the overall score."""
        statistic = self.details[0].scores.statistic
        if len(self.details) == 1 and statistic is not None and statistic.scale is not None:
            return statistic.scale
        return self.suite.comparison.measured.scale

    def eval_rows(self, margin: float | None) -> pl.DataFrame:
        def row(details: Details) -> pl.DataFrame:
            stretch = details.tested.scale.width if self.suite.rescaled else 1
            return pair_row(details.comparison, [details], margin and margin * stretch)

        return stacked(self.match.shared, map(row, self.details))


@takes_options
def compare(*results: Results, **options: Unpack[CompareOptions]) -> CompareResult:
    """Decide whether a candidate model beats a baseline, on the questions that both answered.

    With a baseline alone, every other model is a candidate. With `planned`, the run may still be
    going, and the result says whether it can `stop`.

    Returns:
        The `verdict`, whether the requirements `passed`, and the tables `pairs`, `moved` and
        `next_steps`.

    Raises:
        InputError: If the results cannot be read, or do not show which models are meant.

    Examples:
        >>> import tealeaves
        >>> scores = {"old": [0, 1, 0, 0] * 10, "new": [1, 1, 1, 0] * 10}
        >>> result = tealeaves.compare(scores, require="better")
        >>> result.verdict, result.passed
        ('better', True)
    """
    check_gate(options)
    rows = read_so_far(results, options, options, options["by"])
    baseline, candidates = chosen(rows, options, alone=not needs_baseline(options))
    rows = only_models(rows, [baseline, *candidates])
    criteria, notes = Criteria.of(options).directed(rows)
    planned = options["planned"]
    runs = None if planned is None else Runs(rows, planned, options["shuffled"])
    rows = rows if runs is None else runs.with_skipped()
    evals = criteria.evals_of(rows)
    for scores in evals if runs is None else ():
        check_filtered(scores, rows)
    trials = [_Trial.of(evals, one, baseline, rows, criteria, runs) for one in candidates]
    gate, first = Gate(options, criteria, rows, len(candidates)), trials[0]
    check_margin(options["margin"], first.scale, criteria.scale)
    if baseline is None:
        tables = _without_baseline(options)
    else:
        tables = _against_baseline(trials, criteria, options)
        if options["by"] is not None:
            tables["slices"], unlabelled = _slices(trials, rows, criteria, options["margin"])
            notes += unlabelled
        if options["baseline"] is None and options["candidate"] is None:
            if gate.is_set:
                check_roles(rows, baseline, candidates[0])
            text = (
                f"{baseline} came first, so it is the baseline. {option('baseline')} changes that."
            )
            notes.insert(0, Note("default-baseline", text))
    decided, reasons = _decided(trials, tables, gate)
    if options["weights"] is None and any(len(trial.details) > 1 for trial in trials):
        notes += _if_weighted_by_questions(trials, tables, gate, decided)
    details = [each for trial in trials for each in trial.details]
    notes += (note for trial in trials for note in _trial_notes(trial))
    notes += gathered_notes([each.scores for each in details], map(caveats, details))
    if (
        (first.stage is None or first.stage.finished)
        and tables["next_steps"]["detectable"].has_nulls()
        and decided.get("suite_pairs", tables["pairs"])["se"].fill_null(0).gt(0).all()
    ):
        notes.append(UNDETECTABLE)
    tables |= decided
    reasons += blanks_notes(*map(tables.get, ("pairs", "suite_pairs", "slices")))
    if planned is not None:
        tables |= _with_progress(trials, tables, options["margin"])
    return CompareResult(
        **tables,
        stage=first.stage,
        judge=judge_table(details),
        details={each.scores.name: each for each in details}
        | {each.scores.name: each for each in first.details},
        criteria=criteria,
        rescaled=first.suite.rescaled,
        signatures=(criteria.signature("compare", evals, options["margin"], planned),),
        notes=tuple(dict.fromkeys([*rows.notes, *reasons, *notes])),
    )


def _trial_notes(trial: _Trial) -> list[Note]:
    held = [trial.stage.held] if trial.stage and trial.stage.held else []
    return [*held, *trial.match.notes, *suite_notes(trial.match.shared, trial.suite)]


def _with_progress(
    trials: list[_Trial], tables: Mapping[str, Any], margin: float | None
) -> dict[str, pl.DataFrame]:
    """The table `progress`, and those of pairs with its `stop`."""
    pairs = tables.get("suite_pairs", tables["pairs"]).rows(named=True)
    gates = tables["gate"].rows(named=True) if "gate" in tables else []
    rows = []
    for trial, pair, gate in zip_longest(trials, pairs, gates):
        criteria = trial.criteria
        assert trial.stage is not None
        outlook = Outlook(
            trial.stage, trial.suite.comparison, criteria.sign, criteria.alpha, margin
        )
        rows.append({"candidate": trial.suite.models[0]} | outlook.progress(pair, gate))
    progress = pl.DataFrame(rows, PROGRESS).fill_nan(None)
    stop = pl.col("a").is_in(progress.filter("stop")["candidate"].implode())
    named = (name for name in ("pairs", "suite_pairs") if name in tables)
    return {"progress": progress} | {name: tables[name].with_columns(stop=stop) for name in named}


def _joined(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed")


def _without_baseline(options: CompareOptions) -> dict[str, Any]:
    for name in ("by", "averaging"):
        if options.get(name):
            remedy = f"Name a baseline, or use tealeaves noise with {option(name)}"
            raise OptionError(name, "there is no baseline to compare with", remedy)
    names = dict.fromkeys(("eval", "a", "b", "verdict"), pl.String)
    return {
        "pairs": pl.DataFrame(schema=names | dict.fromkeys(("difference", "se"), pl.Float64)),
        "moved": pl.DataFrame(schema={"question": pl.String, "label": pl.String}),
        "next_steps": pl.DataFrame(schema={"detectable": pl.Float64}),
    }


def _against_baseline(
    trials: list[_Trial], criteria: Criteria, options: CompareOptions
) -> dict[str, Any]:
    margin = options["margin"]
    details = [each for trial in trials for each in trial.details]
    evals = [each.scores for each in details]
    widths = (
        {each.name: float(each.scale.width or 1) for each in evals}
        if trials[0].suite.rescaled
        else {}
    )
    tables = {
        "pairs": judged(
            _joined(trial.eval_rows(margin) for trial in trials), criteria, margin, "eval"
        ),
        "moved": _largest_first(stacked(evals, map(_moved, details)), widths),
        "next_steps": _joined(_next_steps(trial, margin, criteria.alpha) for trial in trials),
    }
    if options["averaging"]:
        ways = (
            each.averaging_pairs.with_columns(a=pl.lit(each.scores.models[0])) for each in details
        )
        tables["averaging"] = stacked(evals, ways)
    return tables


def _slices(
    trials: list[_Trial], rows: Rows, criteria: Criteria, margin: float | None
) -> tuple[pl.DataFrame, list[Note]]:
    whole = {scores.name: scores for trial in trials for scores in trial.match.whole}
    slices, notes = slices_of(rows, list(whole.values()), criteria)
    sliced = [
        Details.of(on_shared_questions(own), trial.criteria, own)
        for trial in trials
        for scores in slices
        if trial.suite.models.is_in(scores.models.implode()).all()
        for own in [scores.of_models(trial.suite.models)]
    ]
    if not sliced:
        raise OptionError("by", "no slice has both models", "Name a column that groups questions")
    own = (pair_row(each.comparison, [each], margin) for each in sliced)
    found = stacked([each.scores for each in sliced], own, "slice")
    return judged(found, criteria, margin, "slice"), notes


def _decided(
    trials: list[_Trial], tables: Mapping[str, pl.DataFrame], gate: Gate
) -> tuple[dict[str, Any], list[Note]]:
    """The tables that depend on how evals are weighted, and what keeps the gate shut."""
    decided, overall, margin = {}, tables["pairs"], gate.options["margin"]
    if overall.height > len(trials):
        rows = _joined(pair_row(trial.suite.comparison, trial.details, margin) for trial in trials)
        overall = decided["suite_pairs"] = judged(rows, gate.criteria, margin, None)
    if not gate.is_set:
        return decided, []
    parts = (tables[name] for name in ("pairs", "slices") if name in tables)
    # The baseline's blanks must not excuse a loss.
    is_worse = pl.any_horizontal(pl.col("^(scored_)?verdict$") == "worse")
    worse = {model for part in parts for model in part.filter(is_worse)["a"]}
    found = [
        replace(gate, criteria=replace(gate.criteria, look=trial.criteria.look)).decide(
            trial.match,
            trial.suite,
            row,
            trial.suite.models[0] in worse,
            running=trial.stage is not None and not trial.stage.finished,
        )
        for trial, row in zip_longest(trials, overall.iter_rows(named=True))
    ]
    decided["gate"] = gate_table([row for row, _ in found])
    return decided, [reason for _, reasons in found for reason in reasons]


def _if_weighted_by_questions(
    trials: list[_Trial], tables: Mapping[str, pl.DataFrame], gate: Gate, decided: Mapping[str, Any]
) -> list[Note]:
    """Evals count equally unless the user says otherwise, and that must not decide in silence."""
    gate = replace(gate, criteria=replace(gate.criteria, weights="questions"))
    trials = [
        replace(
            one,
            suite=suite_of(one.details, replace(one.criteria, weights="questions")) or one.suite,
        )
        for one in trials
    ]
    other, _ = _decided(trials, tables, gate)
    outcomes = {"suite_pairs": "verdict", "gate": "passed"}
    if all(other[t][outcomes[t]].equals(decided[t][outcomes[t]]) for t in decided):
        return []
    by_evals, by_questions = option("weights", "evals"), option("weights", "questions")
    if any(note.code == "evals-from-column" for note in gate.rows.notes):
        raise InputError(
            gate.rows.source,
            f"a column divides it into {len(trials[0].details)} parts of unequal size, and the "
            "answer depends on how they are weighted",
            f"Add {by_questions} for the plain mean, or {by_evals} to count each part equally",
        )
    text = f"The answer depends on evals counting equally: {by_questions} gives another."
    return [Note("weights-decide", text)]


def _moved(details: Details) -> pl.DataFrame:
    candidate, baseline = details.scores.cells.mean
    columns = {"baseline": baseline, "candidate": candidate, "difference": candidate - baseline}
    moves = table(question=details.scores.questions, **columns, position=details.scores.positions)
    moves = details.labelled(moves.filter(pl.col("difference").abs() > 1e-12))
    return moves.with_columns(a=pl.lit(details.scores.models[0]))


def _largest_first(moved: pl.DataFrame, widths: Mapping[str, float]) -> pl.DataFrame:
    """Equal rises and falls take turns, so that the first few show both."""
    width = pl.col("eval").replace_strict(widths, default=1.0, return_dtype=pl.Float64)
    change = (pl.col("difference") / width).round_sig_figs(10)
    turn = pl.int_range(pl.len()).over(change)
    return moved.sort(-change.abs(), turn, change)


def _next_steps(trial: _Trial, margin: float | None, alpha: float) -> pl.DataFrame:
    """Designs that would detect the difference seen, or the margin if that is larger."""
    comparison = trial.suite.comparison
    planner, _ = design.planner_from(comparison, alpha)
    questions, samples = design.pilot_size(comparison)
    target = max(abs(float(comparison.pairs.split.mean[0])), margin or 0)
    steps = dict.fromkeys(["difference", "detectable", "questions", "samples"], np.array([np.nan]))
    if planner is not None:
        steps["detectable"] = design.designs(planner, questions, samples)["difference"].to_numpy()
        if target > 0:
            planner = design.allowing_for_the_pilot(planner, questions)
            steps["difference"] = np.array([target])
            steps["questions"] = planner.questions_for(target, samples)
            steps["samples"] = planner.samples_for(target, questions)
    found = table(**steps).cast({"questions": pl.Int64, "samples": pl.Int64})
    if comparison.p_scored is not None and comparison.gaps is not None:
        found = found.with_columns(from_blanks=float(np.add(*comparison.gaps.slack).sum()))
    if len(trial.details) == 1 and (labels := trial.details[0].human_labels) is not None:
        needed = design.labels_to_settle(labels, comparison, target, alpha)
        return found.hstack(needed.select("labels"))
    return found
