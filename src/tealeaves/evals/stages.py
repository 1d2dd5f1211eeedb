"""How far a planned run has got, and so what a look at it may claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any, TypedDict

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.criteria import Criteria, ScoreOptions, read_results
from tealeaves.evals.grid import Eval
from tealeaves.evals.read.rows import LABEL, Rows, Schedule
from tealeaves.evals.read.samples import CELL
from tealeaves.evals.run_order import is_unlike_the_rest, passed_over
from tealeaves.evals.statistic import of_rows
from tealeaves.io import streams
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Option
from tealeaves.stats.sequential import BLIND, FEWEST, ONCE, Look

_stopping = partial(Option, group="Stopping early")
_QUESTION = ["eval", "question"]


class PlannedOptions(TypedDict, total=False):
    planned: Annotated[
        int | None,
        _stopping(
            None,
            "The run is in progress, and ends at this many questions, over all its evals. The "
            "answer then holds however often you look.",
            least=2,
            most=10**12,
            metavar="N",
        ),
    ]
    shuffled: Annotated[
        bool, _stopping(False, "The questions are run in random order, though no log says so.")
    ]


def read_so_far(
    results: Sequence[Any], options: ScoreOptions, plan: PlannedOptions, by: str | None = None
) -> Rows:
    """With a plan, a file may be read while it is being written."""
    if (planned := plan["planned"]) is None:
        if plan["shuffled"]:
            remedy = f"Add {option('planned')}, the number of questions at which the run ends"
            raise OptionError("shuffled", "it matters only to a run in progress", remedy)
        return read_results(results, options, by)
    results = [list(one) if isinstance(one, Iterator) else one for one in results]
    with streams.growing() as cut:
        rows = read_results(results, options, by)
    if not cut:
        return rows
    # A finished file may simply lack its last line end. Then that line completes a run.
    try:
        whole = read_results(results, options, by)
    except InputError:
        whole = rows
    before, after = Runs(rows, planned), Runs(whole, planned)
    if gained := [one for one in after.counts if after.counts[one] > before.counts.get(one, 0)]:
        if all(after.counts[one] >= planned for one in gained):
            return whole
    elif min(after.counts.values()) >= planned:
        return whole
    text = f"Left out the last line of {listed(cut, 3)}, which is still being written."
    return replace(rows, notes=[*rows.notes, Note("half-written-line", text)])


def _by_eval(asked: pl.DataFrame) -> dict[str, pl.Series]:
    return {own["eval"][0]: own["question"] for own in asked.partition_by("eval")}


@dataclass(frozen=True)
class Stage:
    """Where some models stand together."""

    questions: int
    """How many the one that is furthest behind has been asked."""
    planned: int
    finished: bool
    look: Look
    done: float
    """At most, the share that is in of all that the run will show."""
    held: Note | None
    """Why nothing can be claimed yet."""
    reached: pl.DataFrame | None
    """The questions to go by, in the order of the run; None for all."""
    skipped: pl.DataFrame | None = None
    """Those that were due by now, and so are missing if they have no score."""

    def cut(self, evals: Sequence[Eval]) -> list[Eval]:
        """Without the questions that are not run yet, and so are not missing."""
        if (reached := self.reached) is None:
            return list(evals)
        due = _by_eval(reached if self.skipped is None else pl.concat([reached, self.skipped]))
        kept = (
            each.questions.is_in(due.get(each.name, each.questions.clear()).implode()).to_numpy()
            for each in evals
        )
        return [
            each.of_questions(own) if own.sum() > 1 else each
            for each, own in zip(evals, kept, strict=True)
        ]


@dataclass(frozen=True)
class Runs:
    """What each model has been asked so far, whether or not that gave a score."""

    rows: Rows
    planned: int
    shuffled: bool = False

    @cached_property
    def _asked(self) -> dict[str, pl.DataFrame]:
        samples = pl.len() + (pl.col("unscored").sum() if "unscored" in self.rows.frame else 0)
        cells = self.rows.frame.group_by(CELL, maintain_order=True)
        scored = cells.agg(pl.col("score").mean(), samples=samples)
        asked = pl.concat([scored, self.rows.unscored_questions], how="diagonal")
        asked = asked.with_columns(pl.col(CELL).cast(pl.String)).unique(CELL, maintain_order=True)
        return {own["model"][0]: own for own in asked.partition_by("model")}

    @cached_property
    def counts(self) -> dict[str, int]:
        return {model: own.height for model, own in self._asked.items()}

    @cached_property
    def _rivals(self) -> dict[str, str]:
        """For each model that is running and has no log, the other that has got furthest."""
        furthest = sorted(self.counts, key=self.counts.__getitem__, reverse=True)[:2]
        return {
            model: furthest[model == furthest[0]]
            for model, count in self.counts.items()
            if self.shuffled and len(furthest) > 1 and count < self.planned
            if not any(self._schedules(model).values())
        }

    @cached_property
    def skipped(self) -> pl.DataFrame:
        """The questions that a model's table leaves out, though it has gone on past them."""
        found = [pl.DataFrame(schema=dict.fromkeys(CELL, pl.String))]
        for model, rival in self._rivals.items():
            own, theirs = (_by_eval(self._asked[m].drop_nulls("score")) for m in (model, rival))
            for name in (name for name in own if name in theirs):
                if len(left := passed_over(own[name], theirs[name])):
                    cells = pl.DataFrame({"eval": name, "model": model, "question": left})
                    found.append(cells.join(self._asked[model], CELL, "anti"))
        return pl.concat(found)

    def with_skipped(self) -> Rows:
        """The rows, with a blank for each of those."""
        if (skipped := self.skipped).is_empty():
            return self.rows
        text = (
            f"The table passes over {plural(skipped.height, 'question')} for "
            f"{listed(skipped['model'].unique(maintain_order=True), 3)}, to judge by another "
            "model's order. They count as blank scores, since slow answers are often wrong ones."
        )
        return replace(
            self.rows,
            unscored_questions=pl.concat([self.rows.unscored_questions, skipped.cast(LABEL)]),
            notes=[*self.rows.notes, Note("passed-over", text)],
        )

    @cached_property
    def _lopsided(self) -> dict[str, str]:
        """The models whose questions so far are far easier or harder for a rival than the rest."""
        if "cluster" in self.rows.frame:  # Whole clusters may be what was shuffled.
            return {}
        found = {}
        for model, rival in self._rivals.items():
            own = _by_eval(self._asked[model])
            for part in self._asked[rival].drop_nulls("score").partition_by("eval"):
                asked = own.get(part["eval"][0], part["question"].clear())
                if is_unlike_the_rest(part["score"], part["question"].is_in(asked.implode())):
                    found[model] = rival
        return found

    @cached_property
    def _has_quantile(self) -> bool:
        frame = self.rows.frame
        parts = frame.partition_by("eval") if "statistic" in frame else []
        return any(own and own.formula is None for own in map(of_rows, parts))

    @cached_property
    def _sizes(self) -> dict[str, dict[str, int]]:
        """Each model's questions, by eval."""
        return {
            model: dict(own["eval"].value_counts().rows()) for model, own in self._asked.items()
        }

    def _schedules(self, model: str) -> dict[str, Schedule | None]:
        return {name: self.rows.schedules.get((name, model)) for name in self._sizes[model]}

    def epochs(self, model: str) -> int:
        return max(one.epochs if one else 1 for one in self._schedules(model).values())

    def is_finished(self, model: str) -> bool:
        if self.counts[model] < self.planned:
            return False
        schedules = self._schedules(model)
        if all(schedules.values()):
            return all(one and one.finished for one in schedules.values())
        # A run that is still sampling has more samples of its first questions than of its last.
        samples = self._asked[model]["samples"].drop_nulls()
        return samples.n_unique() < 2 or not samples.is_sorted(descending=True)

    def is_random(self, model: str) -> bool:
        """Logs shuffle within an eval, so they must also show that no eval is yet to start."""
        logs = self._schedules(model).values()
        return self.shuffled or (
            all(one and one.shuffled for one in logs)
            and sum(one.questions for one in logs if one) >= self.planned
        )

    def check_size(self, models: Sequence[str]) -> None:
        """To look on past the end would be to take the last look many times."""
        if (least := min(self.counts[model] for model in models)) > self.planned:
            raise OptionError(
                "planned",
                f"the run has {least:,} questions, more than the {self.planned:,} planned",
                "Give the size that was fixed before it began, counting every eval",
            )

    def stage(self, models: Sequence[str], criteria: Criteria) -> Stage:
        self.check_size(models)
        behind = min(models, key=self.counts.__getitem__)
        running = [model for model in models if not self.is_finished(model)]
        reached = self._asked[behind].select(_QUESTION)
        make = partial(Stage, self.counts[behind], self.planned, not running)
        if not running and not any(map(self.is_random, models)):
            return make(ONCE, 1, None, None)
        for model in models:
            reached = reached.join(self._asked[model], _QUESTION, "semi", maintain_order="left")
        if not running:
            # What a random draw of the planned size left out was never meant to be run.
            own = self._asked[models[0]].select(_QUESTION)
            return make(Look.last(), 1, None, own if self.is_random(models[0]) else None)
        epochs = max(map(self.epochs, running))
        held = self.held(models, reached, criteria)
        look = BLIND if held else Look.early(self.planned * epochs)
        skipped = self.skipped.filter(pl.col("model").is_in(models)).select(_QUESTION)
        return make(look, self._done(models, reached) / epochs, held, reached, skipped)

    def held(self, models: Sequence[str], shared: pl.DataFrame, criteria: Criteria) -> Note | None:
        """What keeps a run in progress from any verdict. `shared` has a row for each question."""
        running = [model for model in models if not self.is_finished(model)]
        if reason := self.unfit(running, criteria):
            return reason
        evals = dict.fromkeys(name for model in models for name in self._sizes[model])
        sizes = dict(shared["eval"].value_counts().rows())
        finished = [model for model in models if model not in running]
        few = [name for name in evals if sizes.get(name, 0) < self._fewest(name, finished)]
        if few:
            where = f" of {listed(few, 3)}" if len(evals) > 1 else ""
            return Note("too-early", f"Nothing is decided before {FEWEST} questions{where}.")
        return None

    def _fewest(self, name: str, finished: Sequence[str]) -> int:
        """An eval may be smaller than the fewest questions that are looked at."""
        whole = (self._sizes[one].get(name, FEWEST) for one in finished)
        return min([FEWEST, *whole])

    def unfit(self, running: Sequence[str], criteria: Criteria) -> Note | None:
        """Why what these models have run so far does not stand for their whole runs."""
        if ordered := [model for model in running if not self.is_random(model)]:
            return Note(
                "not-shuffled",
                f"Nothing is decided before all {plural(self.planned, 'question')} are in: nothing "
                f"shows that their order is random for {listed(ordered, 3)}, and a data set's "
                f"first questions are often unlike the rest. If it is, add "
                f"{option('shuffled', True)}.",
            )
        if odd := next((model for model in running if model in self._lopsided), None):
            return Note(
                "not-a-random-draw",
                f"Nothing is decided yet: {self._lopsided[odd]} scores very differently on the "
                f"questions that {odd} has answered than on the rest. Slow ones may be left out, "
                "or the order may not be random.",
            )
        if running and self._has_quantile:
            text = (
                "Nothing is decided before the end: a median or percentile can be tested only once."
            )
            return Note("quantile-running", text)
        if criteria.average != "mean" and any(self.epochs(model) > 1 for model in running):
            text = f"Nothing is decided before the last epoch ends: {criteria.average} needs all."
            return Note("epochs-running", text)
        several = any(len(self._sizes[model]) > 1 for model in running)
        if criteria.weights == "questions" and several and not self.shuffled:
            text = (
                "Nothing is decided before the end: how much each eval counts changes as it runs."
            )
            return Note("weights-running", text)
        return None

    def _done(self, models: Sequence[str], shared: pl.DataFrame) -> float:
        """Evals may run one after another, and the least advanced has the most to tell."""
        # With every question begun, more samples are left, and a table does not say how many.
        shares = [shared.height / self.planned if shared.height < self.planned else 0.5]
        sizes = shared["eval"].value_counts().rows()
        for name, count in sizes if len(sizes) > 1 else ():
            logs = (self.rows.schedules.get((name, model)) for model in models)
            whole = [self._sizes[model][name] for model in models]
            shares.append(count / max(*whole, *(one.questions for one in logs if one)))
        return min(shares)
