"""The tables of evals, races and votes."""

from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from tealeaves.messages import listed
from tealeaves.presenters.columns import in_words, is_unnamed, score_name
from tealeaves.presenters.eval_pages import unit_of
from tealeaves.presenters.paper.parts import (
    interval_words,
    marked_column,
    percent_sign,
    score_cells,
    table_of,
    verdict_words,
)
from tealeaves.report.numbers import (
    Precision,
    Unit,
    confidence,
    unit_for,
)
from tealeaves.report.paper import Cell, Mark, PaperTable, Scores

if TYPE_CHECKING:  # Each command loads only its own analysis.
    from tealeaves.evals.arena import ArenaResult
    from tealeaves.evals.compare import CompareResult
    from tealeaves.evals.noise import NoiseResult
    from tealeaves.evals.published import PublishedResult
    from tealeaves.evals.race import RaceResult

_OVERALL = "Overall"


def of_noise(result: "NoiseResult") -> PaperTable:
    criteria, details = result.criteria, result.details

    def column(name: str, models: pl.DataFrame, pairs: pl.DataFrame, unit: Unit) -> Scores:
        rows, number = models.with_columns(score="mean"), _for_evals(models, unit)
        scores = marked_column(name, rows, pairs, number, criteria.lower_is_better)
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
    opening = f"{_scores_are(result)}, with {interval_words(criteria.alpha)}.{_provisos(result)}"
    return table_of(columns, opening, verdict_words(criteria.alpha, adjust=criteria.adjust))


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
        scores = _with_other_baselines(
            marked_column(name, rows, pairs, number, lower), pairs, number
        )
        gaps = score_cells(pairs.with_columns(model="a", score="difference"), number, signed=True)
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
    table = table_of(found, opening, verdict_words(criteria.alpha))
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
    own = score_cells(pairs.select(model="a", score="baseline_mean"), number)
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
        marked_column(
            name, rows.rename({"mean": "score"}), pairs.filter(eval=name), Precision(1, unit)
        )
        for (name,), rows in result.models.group_by("eval", maintain_order=True)
    ]
    opening = f"Accuracy, with {interval_words(alpha)}, predicted from the number of questions."
    return table_of(columns, opening, verdict_words(alpha, "tests on predicted noise"))


def of_arena(result: "ArenaResult") -> PaperTable:
    alpha, models = result.options["alpha"], result.models
    number = Precision.for_noise(models["se"].fill_null(10))
    column = marked_column("Rating", models.rename({"rating": "score"}), result.pairs, number)
    opening = f"Bradley-Terry ratings on the Elo scale (mean 1000), with {interval_words(alpha)}."
    tests = verdict_words(alpha, "tests")
    if models["rating"].has_nulls():
        tests += " The marks are among the rated: a model with no rating could be better."
    return table_of([column], opening, tests, models["model"])


def of_race(result: "RaceResult") -> PaperTable:
    models, unit = result.models, unit_for(*result.out_of)
    spread = models.select((pl.col("mean").max() - pl.col("mean").min()) / 20).to_series()
    rows = models.rename({"mean": "score"})
    cells = score_cells(
        rows, Precision(1, unit) if unit.is_percent else Precision.for_noise(spread)
    )
    left = [name for name in models.filter("could_be_first")["model"] if name in cells]
    for name in left:
        is_best = cells[name].score == cells[left[0]].score
        cells[name] = replace(cells[name], mark=Mark.BEST if is_best else Mark.TIED)
    lower = result.criteria.lower_is_better
    asked = {name: Cell(f"{count:,}") for name, count in models["model", "questions"].rows()}
    columns = [Scores("Score", cells, percent_sign(unit), lower), Scores("Questions", asked)]
    opening = (
        "The mean of each model over its own questions. A model stopped once it was beaten, so the "
        "means have no intervals, and only models that could still be first are marked."
    )
    if not result.stop:
        opening += " The race is not finished."
    opening = f"{opening} {race_failures(result)}".strip()
    tests = (
        f"The others are clearly worse than some model (paired tests at {result.criteria.alpha:g}, "
        "allowing for the number of models and for looking after every question)."
    )
    return table_of(columns, opening, tests, models["model"])


def race_failures(result: "RaceResult") -> str:
    beaten = result.beaten_with_failures["model", "failed"].rows()
    if not beaten:
        return ""
    names = in_words((f"{name} ({share:.0%} of its calls)" for name, share in beaten), 3)
    return f"Failed calls count as the worst score, and may be all that beat {names}."


def _for_evals(rows: pl.DataFrame, unit: Unit) -> Precision:
    """Papers give pass rates to a tenth of a point, unless that would hide a clear gap."""
    number = Precision.for_noise(rows["se"], unit)
    return Precision(max(1, number.decimals - 1), unit) if unit.is_percent else number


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
