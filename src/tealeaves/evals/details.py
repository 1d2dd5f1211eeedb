"""Closer looks at one eval, each computed when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np
import polars as pl
from scipy import special

from tealeaves.arrays import Floats
from tealeaves.estimates import beta_columns, interval_columns
from tealeaves.evals import characteristic, design
from tealeaves.evals.averaging import averaged, every_way, parsed
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.diagnosis import diagnosed
from tealeaves.evals.grid import Eval
from tealeaves.evals.human_labels import HumanLabels
from tealeaves.evals.missing import lost_leads
from tealeaves.evals.restating import restated
from tealeaves.result import table
from tealeaves.stats.comparison import Comparison
from tealeaves.stats.split import ratio

_LITTLE = 0.1
_BINS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Details:
    """Closer looks at one eval, from `result.details`. Whatever the scores do not allow is None."""

    scores: Eval
    """As compared. `scores.cells.mean` is the grid of `scores.models` by `scores.questions`."""
    comparison: Comparison
    criteria: Criteria
    samples: Eval
    """As read, before any other way of averaging than the mean."""
    tested: Eval
    """What `comparison` is of: `scores`, or values that stand for another figure."""
    human_labels: HumanLabels | None
    lost_leads: Floats | None
    """What each model's lead over each other loses if its blanks are failures."""

    @classmethod
    def of(cls, samples: Eval, criteria: Criteria, whole: Eval | None = None) -> "Details":
        """`whole` is what `samples` was cut from, and so has the blanks that were cut."""
        tested: Eval
        if samples.statistic is not None:
            scores, labels = samples, None
            tested = values = restated(samples, criteria)
            comparison = values.compared(criteria)
        else:
            scores, labels = averaged(samples, criteria.average), HumanLabels.of(samples)
            tested = scores if labels is None else labels.tested
            comparison = criteria.compared(tested)
        lost = lost_leads(whole or samples, criteria)
        comparison = criteria.allowing_for(comparison, lost)
        return cls(scores, comparison, criteria, samples, tested, labels, lost)

    @property
    def out_of(self) -> float | None:
        """What a pass scores, if the scores are pass rates. People's labels overrule a judge's."""
        if (labelled := self.scores.labelled) is None:
            return self.scores.out_of
        scale = self.tested.scale
        passes = scale.low == 0 and np.isin(labelled["human"].drop_nulls(), scale).all()
        return scale.high if passes else None

    @property
    def fills_little_of_its_scale(self) -> bool:
        """As costs in dollars do. The room left for unseen questions then swamps their noise."""
        scores = self.scores
        is_stated = self.criteria.scale is not None
        if is_stated or scores.statistic or scores.labelled is not None or self.out_of is not None:
            return False
        seen = np.nanmax(scores.cells.mean) - np.nanmin(scores.cells.mean)
        return bool(0 < seen < _LITTLE * scores.scale.width)

    @cached_property
    def questions(self) -> pl.DataFrame:
        """Each question's diagnosis."""
        return self.labelled(diagnosed(self.scores, self.criteria.lower_is_better))

    def labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the `label` that stands for each question in reports."""
        return rows.with_columns(
            label=self.scores.labels(rows["question"], self.criteria.show_text)
        )

    @cached_property
    def close_pairs(self) -> pl.DataFrame:
        """The measured points to set beside `curves`."""
        comparison, close = self.comparison, characteristic.close_pairs(self.comparison)
        split = comparison.pairs.split[close]
        return table(
            a=self.scores.models.gather(comparison.a[close]),
            b=self.scores.models.gather(comparison.b[close]),
            accuracy=characteristic.pair_accuracy(comparison, close),
            se_total=split.error_of(split.total),
            se_data=split.error_of(split.data),
            se_prediction=split.error_of(split.prediction),
        )

    @cached_property
    def curves(self) -> pl.DataFrame | None:
        """se_total against accuracy: by the rule, allowing for unsolved questions, and unpaired."""
        if not self.tested.cells.pass_fail.all():
            return None
        top = self.scores.cells.top
        accuracy, questions = np.linspace(0, top, 101), len(self.scores.questions)
        rule = characteristic.predicted_noise(accuracy, questions, top=top)
        solvable = characteristic.solvable_share(self.scores) or np.nan
        allowing = characteristic.predicted_noise(accuracy, questions, solvable, top)
        return table(
            accuracy=accuracy,
            rule=rule,
            solvable=np.where(accuracy <= solvable * top, allowing, np.nan),
            independent=np.sqrt(2) * rule,
        )

    @cached_property
    def pass_rates(self) -> pl.DataFrame | None:
        """Each model's share of questions by observed pass rate, and what its Beta fit expects.

        The fit describes true pass rates, so it is first put through the model's usual K samples.
        """
        cells = self.scores.cells
        fit = beta_columns(self.comparison)
        frames = []
        for model in np.flatnonzero(~np.isnan(fit["beta_a"])):
            a, b, asked = fit["beta_a"][model], fit["beta_b"][model], cells.count[model] > 0
            k = min(int(np.median(cells.count[model, asked])), 100_000)
            passes = np.arange(k + 1)
            # Few samples allow few rates, and tenths would leave some bins empty or double.
            edges = (np.arange(k + 2) - 0.5) / k if k <= 2 * _BINS else np.arange(_BINS + 1) / _BINS
            logs = special.betaln(passes + a, k - passes + b) - special.betaln(a, b)
            chances = np.exp(logs - special.betaln(passes + 1, k - passes + 1)) / (k + 1)
            columns = {
                "observed": np.histogram(cells.mean[model, asked] / cells.top, edges)[0]
                / asked.sum(),
                "fitted": np.histogram(passes / k, edges, weights=chances)[0],
            }
            name = [self.scores.models[int(model)]] * (len(edges) - 1)
            frames.append(table(model=name, low=edges[:-1], high=edges[1:], **columns))
        return pl.concat(frames) if frames else None

    @cached_property
    def pass_at_k(self) -> pl.DataFrame | None:
        """Each model's score by k, as far as its samples go."""
        ways = takewhile(lambda way: "^" not in way[0], every_way(self.samples))
        frames = [
            table(model=scores.models, score=_known_mean(scores.cells.mean, 1)).select(
                "model", pl.lit(parsed(way)[1] or 1, pl.Int64).alias("k"), "score"
            )
            for way, scores in ways
            if way != "majority"
        ]
        return pl.concat(frames).drop_nulls() if len(frames) > 1 else None

    def grid(self, models: pl.Series, columns: int) -> pl.DataFrame:
        """These models' mean scores on runs of questions, easiest first, from `start` to `end`."""
        means, names = self.scores.cells.mean, self.scores.questions
        ease = _known_mean(means, 0)
        order = np.argsort(ease if self.criteria.lower_is_better else -ease, kind="stable")
        edges = np.linspace(0, len(order), min(columns, len(order)) + 1).round().astype(np.int64)
        own = self.scores.rows_of(models)
        values, starts = means[np.ix_(own, order)], edges[:-1]
        sums, known = (
            np.add.reduceat(part, starts, 1, float)
            for part in (np.nan_to_num(values), ~np.isnan(values))
        )
        more = pl.Series(
            [f" and {size - 1:,} more" if size > 1 else "" for size in np.diff(edges).tolist()]
        )
        firsts = self.scores.labels(names.gather(order[starts]), self.criteria.show_text)
        runs = table(questions=firsts + more, start=starts, end=edges[1:])
        cells = models.to_frame("model").join(runs, how="cross", maintain_order="left_right")
        return cells.hstack(table(score=ratio(sums, known).ravel())).drop_nulls("score")

    @cached_property
    def detectable(self) -> pl.DataFrame | None:
        """The detectable difference against questions and samples, and its floor."""
        planner, _ = design.planner_from(self.comparison, self.criteria.alpha)
        return design.grid(planner, *design.pilot_size(self.comparison)) if planner else None

    @cached_property
    def averaging(self) -> pl.DataFrame:
        """Each model's score under each way of averaging: pass@k curves are its rows by `k`."""
        base = self._ways[0][1].models.split.mean
        frames = [
            table(
                model=self.scores.models,
                mean=comparison.models.split.mean,
                shift=comparison.models.split.mean - base,
                **interval_columns(comparison.models),
            ).select(*_labels(average), pl.all())
            for average, comparison in self._ways
        ]
        return pl.concat(frames).drop_nulls("mean")

    @cached_property
    def averaging_effects(self) -> pl.DataFrame:
        """What each way does to the typical score, and to the error of the same close pairs."""
        base = self._ways[0][1]
        close, frames = characteristic.close_pairs(base), []
        for average, comparison in self._ways:
            means = comparison.models.split.mean
            se, base_se = (
                each.pairs.se[close] if close.any() else each.models.se
                for each in (comparison, base)
            )
            columns = table(mean=means, shift=means - base.models.split.mean).select(
                *_labels(average), pl.col("mean").count().alias("models"), pl.all().mean()
            )
            errors = table(se=se, se_ratio=ratio(se, base_se)).median()
            frames.append(columns.hstack(errors))
        return pl.concat(frames)

    @cached_property
    def averaging_pairs(self) -> pl.DataFrame:
        """Of two models, the first less the second under each way of averaging."""
        frames = [
            table(
                candidate_mean=each.models.split.mean[:1],
                baseline_mean=each.models.split.mean[1:2],
                difference=each.pairs.split.mean[:1],
                se=each.pairs.se[:1],
                p=each.p[:1],
            ).select(*_labels(average), pl.all())
            for average, each in self._ways
        ]
        return pl.concat(frames).drop_nulls("difference")

    @cached_property
    def _ways(self) -> list[tuple[str, Comparison]]:
        return [
            (way, self.comparison if scores is self.scores else self.criteria.compared(scores))
            for way, scores in every_way(self.samples)
        ]


def _known_mean(values: Floats, axis: int) -> Floats:
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis))


def _labels(average: str) -> list[pl.Expr]:
    return [pl.lit(average).alias("average"), pl.lit(parsed(average)[1], pl.Int64).alias("k")]
