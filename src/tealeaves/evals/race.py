"""Find the best of many models, and stop running each once it is beaten."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from tealeaves.arrays import Floats, Ints
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.criteria import Criteria, DirectionOptions, ScoreOptions
from tealeaves.evals.details import Details
from tealeaves.evals.grid import measurable
from tealeaves.evals.race_driver import Driver, losers
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.rows import ReadOptions, Results, Rows
from tealeaves.evals.read.samples import CELL
from tealeaves.evals.stages import PlannedOptions, Runs, read_so_far
from tealeaves.evals.suite import Suite, suite_notes, suite_of
from tealeaves.io.paths import as_path
from tealeaves.messages import Note, for_caller, option, plural
from tealeaves.options import Option, completed, takes_options
from tealeaves.result import Result, table
from tealeaves.signature import Signature
from tealeaves.stats.sequential import BLIND, FEWEST, ONCE, Look

_driving = partial(Option, python_only=True)
_DRIVER = ("models", "questions", "log")
_MANY_FAILURES = 0.05


class RaceResult(Result, presenter="race:RacePresenter"):
    models: pl.DataFrame
    """Those that `could_be_first`, best first, and then the others, the last to be beaten first.

    Each `mean` is over that model's own `questions`, and `failed` is the share of its calls that
    gave no score.
    """
    planned: int
    criteria: Criteria
    out_of: tuple[float | None, ...]
    """For each eval, what a pass scores; None unless the scores are pass rates."""

    @property
    def best(self) -> str | None:
        """The only model that could be first; None while there are several."""
        left = self.models.filter("could_be_first")["model"]
        return left[0] if len(left) == 1 else None

    @property
    def beaten_with_failures(self) -> pl.DataFrame:
        """The beaten models whose calls failed so often that this may be why, the worst first."""
        beaten = self.models.filter(~pl.col("could_be_first"), pl.col("failed") >= _MANY_FAILURES)
        return beaten.sort("failed", descending=True, maintain_order=True)

    @property
    def stop(self) -> bool:
        """Whether no model needs to keep running."""
        return not self.models["keep_running"].any()


class RaceOptions(ScoreOptions, DirectionOptions, PlannedOptions, total=False):
    score: Annotated[
        Any,
        _driving(
            None,
            "To run the race: a function of a model and a question that returns a number. It may "
            "be async.",
            reported=False,
        ),
    ]
    models: Annotated[Any, _driving(None, "What `score` takes first.", reported=False)]
    questions: Annotated[
        Any, _driving(None, "What `score` takes second, or a data frame of rows.", reported=False)
    ]
    seed: Annotated[int, _driving(0, "Sets the order of the questions.", least=0)]
    log: Annotated[
        Any, _driving(None, "A CSV file that gets each score, and from which the race resumes.")
    ]
    concurrency: Annotated[
        int, _driving(1, "How many calls of `score` run at once.", least=1, most=1024)
    ]


@takes_options
def race(*results: Results, **options: Unpack[RaceOptions]) -> RaceResult:
    """Find the best of many models, dropping each once it is beaten.

    Given results and `planned`, it says which models to keep running. Given `score`, `models` and
    `questions`, it runs them itself. The best is dropped with a chance of at most `alpha`.

    Returns:
        The table `models`, the `best` if only one is left, and whether to `stop`.

    Raises:
        InputError: If the results cannot be read, the log is another race's, or every call of a
            model on the first questions fails.

    Examples:
        >>> import tealeaves
        >>> skill = {"small": 20, "medium": 50, "large": 90}
        >>> result = tealeaves.race(
        ...     score=lambda model, question: question % 100 < skill[model],
        ...     models=list(skill),
        ...     questions=range(1000),
        ... )
        >>> result.best, result.models["questions"].sum() < 200
        ('large', True)
    """
    if options["score"] is not None:
        return _driven(results, options)
    for name in _DRIVER:
        if options.get(name) is not None:
            raise OptionError(name, "there is no function to call", f"Add {option('score')}")
    if (planned := options["planned"]) is None:
        remedy = "Give the number of questions at which each model's run would end"
        remedy += for_caller(shell="", python=f", or run the race with {option('score')}")
        raise OptionError("planned", "it is needed to judge a race in progress", remedy)
    return _so_far(read_so_far(results, options, options), planned, options)


def _driven(results: Sequence[Any], options: RaceOptions) -> RaceResult:
    if results:
        raise OptionError("score", "there are results already", "Give one or the other")
    if not callable(options["score"]):
        raise OptionError(
            "score", "it cannot be called", "Give a function of a model and a question"
        )
    for name, default in (completed(ReadOptions, {}) | {"lower_is_better_on": None}).items():
        if options.get(name) != default:
            raise OptionError(name, "a race that runs itself reads no results", "Leave it out")
    name = getattr(options["score"], "__name__", "")
    if vocabulary.eval_is_loss(name) and not (
        options["lower_is_better"] or options["higher_is_better"]
    ):
        remedy = (
            f"Add {option('lower_is_better', True)}, or else {option('higher_is_better', True)}"
        )
        raise OptionError("score", f"the name {name!r} suggests that lower is better", remedy)
    criteria = Criteria.of(options)
    driver = Driver(
        options["score"], options["models"], options["questions"], options["seed"], criteria
    )
    planned = driver.called.shape[1]
    if options["planned"] not in (None, planned):
        raise OptionError("planned", f"there are {planned:,} questions", "Leave it out")
    driver.run(None if options["log"] is None else as_path(options["log"]), options["concurrency"])
    models = _standings(
        driver.names,
        driver.called.sum(1),
        driver.means(),
        driver.failed(),
        driver.beaten_by,
        driver.unfinished(),
        criteria,
    )
    fields = {"alpha": criteria.alpha, "planned": planned, "seed": options["seed"]}
    return RaceResult(
        models=models,
        planned=planned,
        criteria=criteria,
        out_of=(driver.out_of(),),
        signatures=(Signature("race", fields | {"lower-is-better": criteria.lower_is_better}),),
        notes=tuple(driver.notes),
    )


def _so_far(rows: Rows, planned: int, options: RaceOptions) -> RaceResult:
    rows = _with_failures(rows)
    runs = Runs(rows, planned, options["shuffled"])
    names = list(runs.counts)
    if len(names) < 2:
        raise InputError(
            rows.source, f"there is only one model, {names[0]!r}", "Add the results of the others"
        )
    runs.check_size(sorted(names, key=runs.counts.__getitem__)[-2:])
    rows = runs.with_skipped()
    criteria, notes = Criteria.of(options).directed(rows)
    evals, left_out = measurable(criteria.evals_of(rows), rows.source)
    details = [Details.of(scores, criteria) for scores in evals]
    suite = suite_of(details, criteria)
    running = [name for name in names if not runs.is_finished(name)]
    means, beaten_by = np.full(len(names), np.nan), np.full(len(names), -1)
    if suite is not None:
        places = np.array([names.index(name) for name in suite.models])
        by = losers(suite.comparison, _valid_p(suite, details, runs, criteria), criteria)
        means[places] = suite.comparison.models.split.mean
        beaten_by[places] = np.where(by < 0, -1, places[by])
    if held := runs.unfit(running, criteria):
        notes.insert(0, held)
    counts = np.array(list(runs.counts.values()))
    return RaceResult(
        models=_standings(names, counts, means, _failed(rows, names), beaten_by, running, criteria),
        planned=planned,
        criteria=criteria,
        out_of=tuple(each.out_of for each in details),
        signatures=(criteria.signature("race", evals, planned=planned),),
        notes=(*notes, *rows.notes, *left_out, *suite_notes(evals, suite)),
    )


def _with_failures(rows: Rows) -> Rows:
    """A sample with no score gets the worst, so that failing on hard questions wins no race."""
    failed = rows.unscored_questions
    if "unscored" in rows.frame:
        lost = pl.int_ranges("unscored").alias("sample")
        samples = rows.frame.filter(pl.col("unscored") > 0).select(*CELL, lost).explode("sample")
        failed = pl.concat([failed, samples.drop("sample")])
    if failed.is_empty():
        return rows
    if "statistic" in rows.frame:
        cause = (
            f"{plural(failed.height, 'sample')} failed, and only a mean has a worst score for one"
        )
        raise InputError(rows.source, cause, "Run those again, or write in a wrong answer")
    frame = pl.concat(
        [rows.frame.drop("unscored", strict=False), failed.with_columns(score=0.0, errored=True)],
        how="diagonal_relaxed",
    )
    text = f"Counted {plural(failed.height, 'sample')} with no score as the worst score."
    notes = [note for note in rows.notes if note.code != "blank-scores"]
    return replace(
        rows,
        frame=frame.with_columns(pl.col("errored").fill_null(False)),
        unscored_questions=failed.clear(),
        notes=[*notes, Note("failed-calls", text)],
    )


def _failed(rows: Rows, names: Sequence[str]) -> Floats:
    if "errored" not in rows.frame:
        return np.zeros(len(names))
    shares = dict(
        rows.frame.group_by("model").agg(pl.col("errored").fill_null(False).mean()).rows()
    )
    return np.array([shares.get(name, 0.0) for name in names])


def _valid_p(suite: Suite, details: Sequence[Details], runs: Runs, criteria: Criteria) -> Floats:
    """Each pair's, on the questions that it shares. A dropped model's evidence stays as it was."""
    comparison, names = suite.comparison, suite.models.to_list()
    a, b, p = comparison.a, comparison.b, comparison.p
    finished = np.array([runs.is_finished(name) for name in names], bool)
    fit = finished | np.array([runs.unfit([name], criteria) is None for name in names])
    early = fit[a] & fit[b]
    for each in details:
        asked = (each.scores.cells.count[each.scores.rows_of(suite.models)] > 0).astype(np.float32)
        early &= (asked @ asked.T)[a, b] >= FEWEST
    last = Look.last(racing=True) if any(map(runs.is_random, names)) else ONCE
    look = Look.early(runs.planned * max(map(runs.epochs, names)), racing=True)
    on_the_way = np.where(early, look.valid(p), BLIND.valid(p))
    return np.where(finished[a] & finished[b], last.valid(p), on_the_way)


def _standings(
    names: Sequence[str],
    questions: Ints,
    means: Floats,
    failed: Floats,
    beaten_by: Ints,
    running: Sequence[str],
    criteria: Criteria,
) -> pl.DataFrame:
    left = beaten_by < 0
    models = table(
        model=names,
        questions=questions.astype(np.int64),
        mean=means,
        failed=failed,
        could_be_first=left,
        keep_running=left & np.isin(names, running) & (left.sum() > 1),
        beaten_by=pl.Series([None if by < 0 else names[by] for by in beaten_by], dtype=pl.String),
    )
    lasted = pl.when("could_be_first").then(0).otherwise("questions")
    order = ["could_be_first", lasted, criteria.sign * pl.col("mean")]
    return models.sort(order, descending=True, nulls_last=True, maintain_order=True)
