"""Each analysis's table for a paper. The marks come from its own verdicts on pairs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from tealeaves.estimates import NOT_COMPARABLE
from tealeaves.messages import listed
from tealeaves.presenters.columns import in_words, is_unnamed, precision, score_name
from tealeaves.presenters.eval_pages import unit_of
from tealeaves.report.numbers import (
    Precision,
    Unit,
    confidence,
    unit_for,
)
from tealeaves.report.paper import Cell, Mark, PaperTable, Scores

if TYPE_CHECKING:  # Evals must start without the libraries that topic models need.
    from tealeaves.evals.arena import ArenaResult
    from tealeaves.evals.compare import CompareResult
    from tealeaves.evals.noise import NoiseResult
    from tealeaves.evals.published import PublishedResult
    from tealeaves.evals.race import RaceResult
    from tealeaves.models.fit import FitResult
    from tealeaves.models.perplexity import PerplexityResult
    from tealeaves.studies.score import StudyResult
    from tealeaves.topics.coherence import CoherenceResult

_OVERALL = "Overall"
_ADJUSTMENTS = {"holm": "Holm", "bh": "Benjamini-Hochberg"}
_MARKS = {"not resolved": Mark.TIED, "equivalent": Mark.TIED, "likely": Mark.LIKELY}


def of_noise(result: "NoiseResult") -> PaperTable:
    criteria, details = result.criteria, result.details

    def column(name: str, models: pl.DataFrame, pairs: pl.DataFrame, unit: Unit) -> Scores:
        rows, number = models.with_columns(score="mean"), _for_evals(models, unit)
        scores = _column(name, rows, pairs, number, criteria.lower_is_better)
        return replace(scores, unit=scores.unit or score_name(models, ""))

    def of_eval(name: str) -> Scores:
        models, pairs = result.models.filter(eval=name), result.pairs.filter(eval=name)
        scores = column(_heading(name, result), models, pairs, unit_of(details[name]))
        return _remarked(scores, _unshared(scores.name, models, pairs))

    columns = [*map(of_eval, details)]
    if result.suite_models is not None and result.suite_pairs is not None:
        unit = unit_of(*details.values())
        overall = column(_OVERALL, result.suite_models, result.suite_pairs, unit)
        columns.insert(0, replace(overall, remark=_and_weights(overall, result)))
    opening = f"{_scores_are(result)}, with {_intervals(criteria.alpha)}.{_provisos(result)}"
    return _table(columns, opening, _tests(criteria.alpha, adjust=criteria.adjust))


def of_compare(result: "CompareResult") -> PaperTable | None:
    """Only candidates against the baseline are tested, so the intervals are of those gaps."""
    if result.pairs.is_empty():
        return None
    criteria, baseline = result.criteria, result.pairs["b"][0]
    held = result.stage is not None and result.stage.held

    def columns(name: str, pairs: pl.DataFrame, unit: Unit) -> list[Scores]:
        if held:
            pairs = pairs.with_columns(ci_low=None, ci_high=None, p_adjusted=None)
        number, lower = _for_evals(pairs, unit), criteria.lower_is_better
        fullest = pairs.sort("questions", maintain_order=True)[-1:]
        rows = pl.concat(
            [
                fullest.select(model="b", score="baseline_mean"),
                pairs.select(model="a", score="candidate_mean"),
            ]
        )
        scores = _with_other_baselines(_column(name, rows, pairs, number, lower), pairs, number)
        gaps = _cells(pairs.with_columns(model="a", score="difference"), number, signed=True)
        misses_zero = (pl.col("ci_low") > 0) | (pl.col("ci_high") < 0)
        if not held:
            for model in pairs.filter(misses_zero, pl.col("p_adjusted") >= criteria.alpha)["a"]:
                gaps[model] = replace(gaps[model], mark=Mark.UNCLEAR_GAP)
        gaps[baseline] = Cell("baseline")
        unit_name = "points" if unit.is_percent else ""
        return [scores, Scores(f"{name} gap", gaps, unit_name, lower)]

    found = [
        column
        for (name,), pairs in result.pairs.group_by("eval", maintain_order=True)
        for column in columns(_heading(name, result), pairs, unit_of(result.details[name]))
    ]
    # A mean over fewer evals cannot stand in one column with the others.
    complete = result.pairs.filter(pl.len().over("a") == pl.col("eval").n_unique())["a"]
    if result.suite_pairs is not None and len(complete):
        suite = result.suite_pairs.filter(pl.col("a").is_in(complete.implode()))
        overall, gaps = columns(_OVERALL, suite, unit_of(*result.details.values()))
        found = [replace(overall, remark=_and_weights(overall, result)), gaps, *found]
    opening = f"{_scores_are(result)} on the questions shared with {baseline}, and the gap to it"
    opening += "." if held else f" with its paired {confidence(criteria.alpha)} interval."
    opening += _provisos(result)
    if result.stop is False:
        opening += " The run is not finished."
    elif result.stage is not None and not result.stage.finished:
        opening += " The run stopped early, which the intervals and tests allow for."
    table = _table(found, opening, _tests(criteria.alpha))
    return replace(table, models=[*dict.fromkeys([baseline, *result.pairs["a"]])])


def _unshared(name: str, models: pl.DataFrame, pairs: pl.DataFrame) -> str:
    """What to say of scores that are not all over the same questions."""
    most = max(models["questions"], default=0)
    if not pairs["questions"].lt(most).any():
        return ""
    fewer = models.filter(pl.col("questions") < most).sort("questions", maintain_order=True)
    counts = (f"{model} has {count:,}" for model, count in fewer["model", "questions"].rows())
    who = f" (the most is {most:,}; {in_words(counts, 3)})" if fewer.height else ""
    return f"{name}: the models answered different questions{who}. Tests use the shared ones."


def _with_other_baselines(scores: Scores, pairs: pl.DataFrame, number: Precision) -> Scores:
    """The baseline's row has one score, but each gap is from its score on the shared questions."""
    baseline = pairs["b"][0]
    own = _cells(pairs.select(model="a", score="baseline_mean"), number)
    shown = scores.of(baseline).score
    others = [f"{cell.score} on those of {a}" for a, cell in own.items() if cell.score != shown]
    if not others:
        return scores
    remark = (
        f"{scores.name}: the candidates answered different questions, and {baseline} scores "
        f"{in_words(others, 3)}."
    )
    gaps = {baseline: 0.0} | dict(pairs["a", "difference"].drop_nulls().rows())
    lead = (min if scores.lower_is_better else max)(gaps.values())
    if any(cell.mark is Mark.BEST and gaps.get(a) != lead for a, cell in scores.cells.items()):
        cells = {model: replace(cell, mark=None) for model, cell in scores.cells.items()}
        scores, remark = replace(scores, cells=cells), f"{remark} So no best is marked."
    return _remarked(scores, remark)


def _remarked(scores: Scores, remark: str) -> Scores:
    return replace(scores, remark=f"{remark} {scores.remark}".strip())


def of_published(result: "PublishedResult") -> PaperTable:
    alpha = result.options["alpha"]
    unit = unit_for(result.out_of)
    # In every pair, a has the higher accuracy.
    pairs = result.pairs.with_columns(pl.col("verdict").replace("resolved", "better"))
    columns = [
        _column(name, rows.rename({"mean": "score"}), pairs.filter(eval=name), Precision(1, unit))
        for (name,), rows in result.models.group_by("eval", maintain_order=True)
    ]
    opening = f"Accuracy, with {_intervals(alpha)}, predicted from the number of questions."
    return _table(columns, opening, _tests(alpha, "tests on predicted noise"))


def of_arena(result: "ArenaResult") -> PaperTable:
    alpha, models = result.options["alpha"], result.models
    number = Precision.for_noise(models["se"].fill_null(10))
    column = _column("Rating", models.rename({"rating": "score"}), result.pairs, number)
    opening = f"Bradley-Terry ratings on the Elo scale (mean 1000), with {_intervals(alpha)}."
    tests = _tests(alpha, "tests")
    if models["rating"].has_nulls():
        tests += " The marks are among the rated: a model with no rating could be better."
    return _table([column], opening, tests, models["model"])


def of_race(result: "RaceResult") -> PaperTable:
    models, unit = result.models, unit_for(*result.out_of)
    spread = models.select((pl.col("mean").max() - pl.col("mean").min()) / 20).to_series()
    rows = models.rename({"mean": "score"})
    cells = _cells(rows, Precision(1, unit) if unit.is_percent else Precision.for_noise(spread))
    left = [name for name in models.filter("could_be_first")["model"] if name in cells]
    for name in left:
        is_best = cells[name].score == cells[left[0]].score
        cells[name] = replace(cells[name], mark=Mark.BEST if is_best else Mark.TIED)
    lower = result.criteria.lower_is_better
    asked = {name: Cell(f"{count:,}") for name, count in models["model", "questions"].rows()}
    columns = [Scores("Score", cells, _percent(unit), lower), Scores("Questions", asked)]
    opening = (
        "The mean of each model over its own questions. A model stopped once it was beaten, so the "
        "means "
        "have no intervals, and only models that could still be first are marked."
    )
    if not result.stop:
        opening += " The race is not finished."
    opening = f"{opening} {race_failures(result)}".strip()
    tests = (
        f"The others are clearly worse than some model (paired tests at {result.criteria.alpha:g}, "
        "allowing for the number of models and for looking after every question)."
    )
    return _table(columns, opening, tests, models["model"])


def race_failures(result: "RaceResult") -> str:
    beaten = result.beaten_with_failures["model", "failed"].rows()
    if not beaten:
        return ""
    names = in_words((f"{name} ({share:.0%} of its calls)" for name, share in beaten), 3)
    return f"Failed calls count as the worst score, and may be all that beat {names}."


def of_coherence(result: "CoherenceResult") -> PaperTable:
    alpha, several = result.options["alpha"], result.models["top"].n_unique() > 1
    columns = []
    for (measure, top), rows in result.models.group_by("measure", "top", maintain_order=True):
        name = f"{measure}@{top or 'mean'}" if several else measure
        pairs = result.pairs.filter(pl.col("top").eq_missing(top), measure=measure)
        columns.append(
            _column(name, rows.filter(pl.col("scored_share") > 0), pairs, precision(rows))
        )
    # As in the verdict, the first measure leads, averaged over top-N where there are several.
    lead = result.models.filter(measure=result.models["measure"][0])["top"].n_unique() - 1
    columns.insert(0, columns.pop(lead))
    opening = f"Mean topic coherence, with {_intervals(alpha)}{_covering(result.models)}."
    return _table(columns, opening, _tests(alpha), result.models["model"])


def of_perplexity(result: "PerplexityResult") -> PaperTable:
    alpha, rows = result.options["alpha"], result.models.rename({"perplexity": "score"})
    column = _column("Perplexity", rows, result.pairs, _for_perplexity(rows), lower_is_better=True)
    opening = f"Held-out perplexity, with {_intervals(alpha)}{_covering(rows)}."
    return _table([column], opening, _tests(alpha))


def of_fit(result: "FitResult") -> PaperTable:
    alpha, scores = result.options["alpha"], result.scores.with_columns(model="setting")
    columns = []
    for (measure,), rows in scores.group_by("measure", maintain_order=True):
        lower = measure == "perplexity"
        number = _for_perplexity(rows) if lower else precision(rows)
        columns.append(_column(measure, rows, result.pairs.filter(measure=measure), number, lower))
    opening = f"Scores of each setting, with {_intervals(alpha)}{_covering(scores)}."
    for setting in result.settings.filter("recommended")["setting"]:
        opening += f" Recommended: {setting}."
    table = _table(columns, opening, _tests(alpha))
    return replace(table, models=result.settings["setting"].to_list(), side="Setting")


def of_study(
    result: "StudyResult", metrics: Mapping[str, str], number: Callable[[pl.DataFrame], Precision]
) -> PaperTable:
    alpha, columns = result.options["alpha"], []
    sources = [
        (result.models, result.pairs, "model-labelled"),
        (result.corrected, result.corrected_pairs, "corrected by people"),
    ]
    for models, pairs, kind in sources:
        if models is None or pairs is None:
            continue
        for (task, judge), rows in models.group_by("task", "judge", maintain_order=True):
            name = metrics[task].capitalize() + ("" if judge is None else f" ({judge}, {kind})")
            own = pairs.filter(pl.col("judge").eq_missing(judge), task=task)
            columns.append(_column(name, rows, own, number(rows)))
    people = result.agreement.filter(labelled_by="people")
    alone = any(note.code == "sole-rater" for note in result.notes)
    raters = " but not of raters" if alone else " and raters" if people.height else ""
    opening = f"Mean answers, with {_intervals(alpha)}, which cover the choice of topics{raters}."
    return _table(columns, opening, _tests(alpha, "tests"))


def _table(
    columns: Sequence[Scores], opening: str, tests: str, models: Iterable[str] = ()
) -> PaperTable:
    """In the order of the first column. `models` adds those that may have no score at all."""
    scored = (model for column in columns for model in column.cells)
    return PaperTable(list(dict.fromkeys([*scored, *models])), columns, opening, tests)


def _column(
    name: str,
    rows: pl.DataFrame,
    pairs: pl.DataFrame,
    number: Precision,
    lower_is_better: bool = False,
) -> Scores:
    """`rows` has each `model` and its `score`, and `pairs` the `verdict` on `a` against `b`."""
    rows = rows.drop_nulls("score").sort(
        "score", descending=not lower_is_better, maintain_order=True
    )
    cells = _cells(rows, number)
    marks, obstacle = _marks(rows, pairs) if rows.height > 1 else ({}, "")
    cells |= {model: replace(cells[model], mark=mark) for model, mark in marks.items()}
    remark = f"No best is marked for {name}: {obstacle}." if obstacle else ""
    return Scores(name, cells, _percent(number.unit), lower_is_better, remark)


def _marks(ranked: pl.DataFrame, pairs: pl.DataFrame) -> tuple[dict[str, Mark | None], str]:
    """Each model's mark, or else why none can be given."""
    # Equal scores that were summed in another order differ in their last bits.
    leaders = ranked.filter(pl.col("score").is_close(ranked["score"][0], rel_tol=1e-12))["model"]
    scored, sides = ranked["model"].implode(), pl.col("a", "b")
    pairs = pairs.filter(pl.any_horizontal(sides.is_in(leaders.implode())))
    winner = pl.when(verdict="better").then("a").when(verdict="worse").then("b")
    for rival in pairs.select(winner).to_series().drop_nulls():
        if rival not in leaders:
            return {}, f"{rival} is clearly better than the top scorer when the two are compared"
    pairs = pairs.filter(pl.all_horizontal(sides.is_in(scored)))
    for a, b in pairs.filter(verdict=NOT_COMPARABLE)["a", "b"].rows():
        return {}, f"{a} and {b} are not comparable"
    if (tested := pairs.drop_nulls("p_adjusted")).is_empty():
        return {}, "its gaps could not be tested"
    marks: dict[str, Mark | None] = dict.fromkeys(ranked["model"], Mark.UNTESTED)
    # The weakest evidence comes last: one tied with any of several leaders is tied.
    strength = pl.col("verdict").replace_strict({"better": 0, "worse": 0, "likely": 1}, default=2)
    for a, b, verdict in tested.sort(strength)["a", "b", "verdict"].rows():
        marks[a] = marks[b] = _MARKS.get(verdict)
    return marks | dict.fromkeys(leaders, Mark.BEST), ""


def _cells(rows: pl.DataFrame, number: Precision, *, signed: bool = False) -> dict[str, Cell]:
    def cell(row: Mapping[str, float | None]) -> Cell:
        ends = row.get("ci_low"), row.get("ci_high")
        # A comma between thousands would be taken for the one between the ends.
        score, low, high = (
            number(value, signed=signed).replace(",", "") for value in (row["score"], *ends)
        )
        return Cell(score, None if None in ends else (low, high))

    return {row["model"]: cell(row) for row in rows.drop_nulls("score").iter_rows(named=True)}


def _for_evals(rows: pl.DataFrame, unit: Unit) -> Precision:
    """Papers give pass rates to a tenth of a point, unless that would hide a clear gap."""
    number = Precision.for_noise(rows["se"], unit)
    return Precision(max(1, number.decimals - 1), unit) if unit.is_percent else number


def _for_perplexity(rows: pl.DataFrame) -> Precision:
    return Precision(min(precision(rows).decimals, 2))


def _percent(unit: Unit) -> str:
    return "%" if unit.is_percent else ""


def _intervals(alpha: float) -> str:
    return f"{confidence(alpha)} intervals in brackets"


def _covering(rows: pl.DataFrame) -> str:
    if rows["runs"].gt(1).all():
        return ", which cover the choice of documents and of seeds"
    if rows["runs"].gt(1).any():
        return ", which cover the choice of documents, and of seeds where a model has several runs"
    return ", which cover the choice of documents but not refitting"


def _tests(alpha: float, kind: str = "paired tests", adjust: str = "holm") -> str:
    return (
        f"Unmarked scores are clearly worse than the best ({kind} at {alpha:g}, with the "
        f"{_ADJUSTMENTS[adjust]} correction for the number of pairs)."
    )


def _scores_are(result: "NoiseResult | CompareResult") -> str:
    average = result.criteria.average
    words = "Scores" if average == "mean" else f"Scores by {average}"
    if result.judge is None:
        return words
    return (
        f"{words} (corrected by people's labels on {listed(result.judge['eval'].unique().sort())})"
    )


def _provisos(result: "NoiseResult | CompareResult") -> str:
    """What the notes say that a reader of the table alone must know too."""
    text = "".join(f" {note}" for note in result.notes if note.code == "reversed")
    if any(each.lost_leads is not None for each in result.details.values()):
        text += (
            " Answers with no score are left out, but a lead is clear only if it holds with the "
            "worst score for each."
        )
    return text


def _heading(name: str, result: "NoiseResult | CompareResult") -> str:
    return "Score" if is_unnamed(result.details) else name


def _and_weights(overall: Scores, result: "NoiseResult | CompareResult") -> str:
    each = "eval" if result.criteria.weights == "evals" else "question"
    scale = ", on a scale from 0 to 1" if result.rescaled else ""
    return f"{_OVERALL}: each {each} counts equally{scale}. {overall.remark}".strip()
