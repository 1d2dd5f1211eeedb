"""How many questions and samples it takes to detect a difference."""

from dataclasses import replace
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.evals import design
from tealeaves.evals.caveats import UNDETECTABLE
from tealeaves.evals.criteria import (
    Criteria,
    ScoreOptions,
    check_gap,
    gathered_notes,
    read_results,
    stacked,
    statistics_of,
)
from tealeaves.evals.details import Details
from tealeaves.evals.grid import measurable
from tealeaves.evals.read.rows import Results
from tealeaves.evals.scales import UNIT
from tealeaves.evals.selection import PairOptions, chosen, head_to_head, only_models
from tealeaves.evals.suite import suite_of
from tealeaves.messages import Note, option
from tealeaves.options import (
    Option,
    takes_options,
)
from tealeaves.result import Result, table
from tealeaves.signature import Signature
from tealeaves.stats.power import MOST, POWER, Planner, possible

_JUDGEMENTS = (1, 2, 3, 4, 5, 6, 8, 12, 16)


class PlanResult(Result, presenter="plan:PlanPresenter"):
    plans: pl.DataFrame
    """The answer, a row per eval. `solved_for` names its column, which is null if out of reach."""
    suite_plans: pl.DataFrame | None = None
    """With several evals, the same for their overall score: `questions` is their total."""
    grid: pl.DataFrame
    """The detectable difference by questions and samples. No K gets below `floor`."""
    cheapest: pl.DataFrame | None = None
    levers: pl.DataFrame | None = None
    """With repeated judgements, what twice the questions, samples or judgements would detect."""
    labels: pl.DataFrame | None = None
    """With people's labels, how many for each model would detect the difference."""
    basis: str
    """Where the noise comes from, in words."""
    out_of: tuple[float | None, ...]
    """For each row of `plans`, what a pass scores; None unless the scores are pass rates."""


Questions = Annotated[
    int | None,
    Option(None, "How many questions the eval has, or will have.", least=2, most=int(MOST)),
]


class PlanOptions(ScoreOptions, PairOptions, total=False):
    difference: Annotated[
        float | None, Option(None, "The true difference to detect, on the scores' scale.", above=0)
    ]
    questions: Questions
    samples: Annotated[
        int | None,
        Option(None, "Samples of each question from each model.", least=1, most=int(MOST)),
    ]
    judgements: Annotated[
        int | None,
        Option(
            None, "Judgements of each sample. By default, the pilot's.", least=1, most=int(MOST)
        ),
    ]
    power: Annotated[
        float, Option(POWER, "The chance of detecting the difference.", least=0.5, below=1)
    ]
    accuracy: Annotated[
        float | None,
        Option(None, "Without a pilot, the models' pass rate, such as 0.7.", above=0, below=1),
    ]
    question_cost: Annotated[
        float | None,
        Option(
            None,
            "The cost of adding one question, in any unit. Give a sample's cost too, to find the "
            "cheapest plan.",
            least=0,
        ),
    ]
    sample_cost: Annotated[
        float | None, Option(None, "The cost of one more sample from both models.", above=0)
    ]
    judge_cost: Annotated[
        float | None, Option(None, "The cost of judging those two samples once more.", above=0)
    ]


@takes_options
def plan(*results: Results, **options: Unpack[PlanOptions]) -> PlanResult:
    """Size an eval: give two of difference, questions and samples for the third, or all for power.

    With fewer, it takes the samples at which more stop paying, and then the pilot's questions.
    The noise is that of the pilot's close pairs, or of the baseline and candidate. Without a pilot
    it comes from a rule of thumb for pass rates.

    Returns:
        The answer in `plans`, its neighbours in `grid`, and with costs the `cheapest` design.

    Raises:
        InputError: If there is nothing to plan from, or the pilot shows no noise.

    Examples:
        >>> import tealeaves
        >>> plans = tealeaves.plan(questions=500, accuracy=0.7).plans
        >>> round(plans["difference"].item(), 2)
        0.06
    """
    alpha, power = options["alpha"], options["power"]
    if power < alpha:
        raise OptionError("power", "it is below alpha", "Raise it, or lower alpha")
    if (options["question_cost"] is None) != (options["sample_cost"] is None):
        source = f"{option('question_cost')} and {option('sample_cost')}"
        raise InputError(source, "one cannot be used without the other", "Give both")
    if options["judge_cost"] is not None and options["sample_cost"] is None:
        remedy = f"Give {option('question_cost')} and {option('sample_cost')} too"
        raise OptionError("judge_cost", "there is nothing to weigh it against", remedy)
    named = options["baseline"] is not None or options["candidate"] is not None
    if not results:
        if named:
            raise InputError("results", "models are named, but there is no pilot", "Name its file")
        return _by_rule_of_thumb(options)
    if options["accuracy"] is not None:
        raise OptionError("accuracy", "the pilot already shows the noise", "Give one or the other")

    rows, criteria = read_results(results, options), Criteria.of(options)
    if named:
        baseline, candidates = chosen(rows, options)
        if len(candidates) > 1:
            raise OptionError("candidate", "a plan is for one pair", "Name it too, or neither")
        pair = criteria.evals_of(only_models(rows, [baseline, *candidates]))
        match = head_to_head(pair, candidates[0], baseline, rows)
        evals, notes = match.shared, match.notes
    else:
        evals, notes = measurable(criteria.evals_of(rows), rows.source)
    answers: list[dict[str, Any]] = []
    assumed = []
    every = [Details.of(scores, criteria) for scores in evals]
    for details in every:
        scores, comparison = details.samples, details.comparison
        planner, said = design.planner_from(comparison, alpha, power)
        if planner is None:
            cause = f"{scores.name} shows no noise that can be measured, so it cannot guide a plan"
            remedy = "Use a pilot whose models share more questions or clusters, and differ on some"
            raise InputError(rows.source, cause, remedy)
        check_gap("difference", options["difference"], details.tested.scale)
        size = design.pilot_size(comparison)[0]
        planner = design.allowing_for_the_pilot(planner, size)
        answers.append(_answer(planner, options, size))
        if (labels := details.human_labels) is not None:
            needed = design.labels_to_settle(
                labels, comparison, options["difference"], alpha, power
            )
            answers[-1]["labels"] = needed
            text = (
                "Where the plan adds questions, people are taken to label the same share of them."
            )
            said = [note for note in said if note.code != "plan-no-repeats"]
            said.append(Note("plan-same-share", text))
        if (
            options["samples"] is None
            and answers[-1]["plans"]["solved_for"][0] != "samples"
            and "cheapest" not in answers[-1]
            and planner.prediction > 0
        ):
            said.append(
                Note(
                    "plan-paying-samples",
                    "More samples than this would gain little: twice as many would save under a "
                    f"tenth of the questions. {option('samples')} sets another number, and with "
                    "costs the cheapest is found.",
                )
            )
        if scores.statistic is not None and scores.statistic.formula is None:
            text = (
                "This plan is rough if many scores are tied, since a median or percentile then "
                "settles in steps, and not steadily, as questions are added."
            )
            said.append(Note("plan-quantile", text))
        if scores.clusters is not None:
            text = "New questions are taken to come in new clusters, sized like the pilot's."
            said.append(Note("plan-new-clusters", text))
        assumed.append(said + _out_of_reach(answers[-1]))
    models = evals[0].models
    typical = any(len(scores.models) > 2 for scores in evals)
    tables: dict[str, Any] = {}
    for name in dict.fromkeys(name for one in answers for name in one):
        having = [place for place, one in enumerate(answers) if name in one]
        tables[name] = stacked([evals[at] for at in having], (answers[at][name] for at in having))
    return PlanResult(
        **tables,
        suite_plans=_for_the_suite(every, criteria, options),
        signatures=(
            Signature("plan", {"alpha": alpha, "power": power, "statistic": statistics_of(evals)}),
        ),
        out_of=tuple(details.out_of for details in every),
        basis=f"the pilot's {'close pairs' if typical else 'results for ' + ' and '.join(models)}",
        notes=(*rows.notes, *notes, *gathered_notes(evals, assumed)),
    )


def _for_the_suite(
    details: list[Details], criteria: Criteria, options: PlanOptions
) -> pl.DataFrame | None:
    """The evals keep their shares of the questions."""
    if len(details) < 2 or (suite := suite_of(details, criteria)) is None or suite.rescaled:
        return None
    planner, _ = design.planner_from(suite.comparison, options["alpha"], options["power"])
    if planner is None:
        return None
    size = design.pilot_size(suite.comparison)[0]
    if options["questions"]:  # It is that of each eval.
        options = options | {"questions": options["questions"] * len(details)}
    return _answer(design.allowing_for_the_pilot(planner, size), options, size)["plans"]


def _out_of_reach(answer: dict[str, pl.DataFrame]) -> list[Note]:
    return [UNDETECTABLE] if answer["plans"]["difference"].has_nulls() else []


def _by_rule_of_thumb(options: PlanOptions) -> PlanResult:
    accuracy, alpha, power = options["accuracy"], options["alpha"], options["power"]
    if options["difference"] is None and options["questions"] is None:
        remedy = f"Give a pilot's results, {option('questions')} or {option('difference')}"
        raise InputError("plan", "there is nothing to plan from", remedy)
    for name in ("scale", "statistic"):
        if options.get(name) is not None:
            raise OptionError(name, "the rule of thumb is for pass rates", "Give a pilot")
    check_gap("difference", options["difference"], UNIT)
    rate = 0.5 if accuracy is None else accuracy
    planner = Planner(data=rate * (1 - rate), prediction=np.nan, width=1, alpha=alpha, power=power)
    notes = [
        Note(
            "plan-rule-of-thumb",
            "With no pilot, this is a rule of thumb for similar models, and very different ones "
            "may need twice the questions. It assumes that chance moves a gap by sqrt(p(1-p)/N) "
            "at accuracy p.",
        ),
        Note(
            "plan-no-repeats",
            "Only a pilot can show what more samples save, so the plan counts on nothing from "
            "them.",
        ),
    ]
    if accuracy is None:
        text = (
            f"Accuracy is taken as 50%, where noise is greatest. {option('accuracy')} changes that."
        )
        notes.append(Note("plan-default-accuracy", text))
    answer: dict[str, Any] = _answer(planner, options, options["questions"] or 0)
    return PlanResult(
        **answer,
        signatures=(Signature("plan", {"alpha": alpha, "power": power}),),
        out_of=(1,),
        basis=f"the rule of thumb at an accuracy of {100 * rate:g}%",
        notes=(*_out_of_reach(answer), *notes),
    )


def _answer(
    planner: Planner, options: PlanOptions, pilot_questions: int
) -> dict[str, pl.DataFrame]:
    difference, power = options["difference"], planner.power
    for name in ("judgements", "judge_cost"):
        if options.get(name) is not None and not planner.judge:
            remedy = "Give a pilot with a 'judge' column, where some answers are judged twice"
            raise OptionError(name, "the judge's noise is not known", remedy)
    planner = replace(planner, judgements=options["judgements"] or planner.judgements)
    priced = options["sample_cost"] is not None
    n: float = options["questions"] or pilot_questions
    k: float = options["samples"] or planner.paying_samples
    if difference is None:
        solved, difference = "difference", possible(planner.detectable(n, k), planner.width)[0]
    elif options["questions"] and options["samples"]:
        solved, power = "power", planner.power_at(difference, n, k)[0]
    elif options["questions"]:
        solved, k = "samples", planner.samples_for(difference, n)[0]
    elif priced and not options["samples"]:
        solved, (planner, n, k) = "questions", _cheapest(planner, difference, options)
    else:
        solved, n = "questions", planner.questions_for(difference, k)[0]

    def row(planner: Planner, n: float, k: float, power: float) -> pl.DataFrame:
        exact = table(difference=np.array([difference], float), power=np.array([power]))
        return _priced(design.designs(planner, float(n), float(k)).with_columns(exact), options)

    around = pilot_questions or 1000 if np.isnan(n) else n, np.nan_to_num(k, nan=1)
    plans = row(planner, n, k, power).with_columns(solved_for=pl.lit(solved))
    tables = {
        "plans": _with_early_stopping(plans, planner, difference, n, k),
        "grid": design.grid(planner, *around),
    }
    if priced:
        tables["cheapest"] = row(*_cheapest(planner, difference, options), planner.power)
    if planner.judge:
        tables["levers"] = _priced(design.levers(planner, *around), options)
    return tables


def _with_early_stopping(
    plans: pl.DataFrame, planner: Planner, difference: float, n: float, k: float
) -> pl.DataFrame:
    """What the plan takes on average, if the true difference is as planned, nothing or double."""
    truths = {"": difference, "_if_equal": 0, "_if_double": 2 * difference}
    expected = {
        f"expected_questions{case}": np.array([planner.expected_questions(truth, n, k)], float)
        for case, truth in truths.items()
    }
    plans = plans.hstack(table(**expected).cast(pl.Int64))
    if "cost" not in plans:
        return plans
    share = pl.col("expected_questions") / pl.col("questions")
    return plans.with_columns(expected_cost=pl.col("cost") * share)


def _sample_cost(options: PlanOptions, judgements: Any) -> Any:
    return options["sample_cost"] + judgements * (options["judge_cost"] or 0)


def _priced(designs: pl.DataFrame, options: PlanOptions) -> pl.DataFrame:
    if options["question_cost"] is None:
        return designs
    sample = _sample_cost(options, designs.get_column("judgements", default=1))
    each = float(options["question_cost"]) + pl.col("samples") * sample
    return designs.with_columns(cost=pl.col("questions") * each)


def _cheapest(
    planner: Planner, difference: float, options: PlanOptions
) -> tuple[Planner, float, float]:
    """The planner with the number of judgements to use; the questions; and the samples."""
    free = options["judge_cost"] is not None and options["judgements"] is None
    found = []
    for judgements in [planner.judgements, *(_JUDGEMENTS if free else ())]:
        own = replace(planner, judgements=judgements)
        costs = options["question_cost"] or 0, _sample_cost(options, judgements)
        n, k = own.cheapest(difference, *costs)
        found.append((np.nan_to_num(n * (costs[0] + k * costs[1]), nan=np.inf), own, n, k))
    return min(found, key=lambda one: one[0])[1:]
