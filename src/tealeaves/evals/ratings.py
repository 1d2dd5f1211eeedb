"""One set of votes as ratings: what can be rated, how sure it is, and what position does to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tealeaves import estimates
from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.messages import Note, listed, option
from tealeaves.result import table
from tealeaves.stats import bradley_terry, multiple, sandwich
from tealeaves.stats.bradley_terry import Votes
from tealeaves.stats.intervals import Inference, t_inference
from tealeaves.stats.split import ratio

ELO, MEAN_RATING = 400 / np.log(10), 1000
FEWEST_JUDGES = 5
_FEW_GROUPS = 20
# A bias of a third of an error leaves a 95% interval covering 93.7%.
_HARMLESS_SHIFT = 1 / 3


@dataclass(frozen=True)
class _Estimates:
    """In Elo points: each model, the first position, and then each pair. NaN is unknown."""

    value: Floats
    se: Floats
    df: Floats
    seated: Bools
    """Whether it cannot be told from the first position's advantage."""
    adjusted: bool = False
    """Whether that advantage was taken out of the ratings."""
    widened: bool = False
    """Whether doubt about that advantage makes up much of some error."""


@dataclass(frozen=True)
class Ratings:
    names: pl.Series
    votes: Votes
    groups: Mapping[str, Ints]
    """Each vote's question, judge and cluster, as far as they are known, numbered from 0."""
    alpha: float
    position: str
    is_slice: bool = False

    @cached_property
    def rated(self) -> Bools:
        return bradley_terry.rateable(self.votes)

    @cached_property
    def p(self) -> Floats:
        """For each pair. One that has no finite gap is tested by its votes all going one way."""
        p = np.where(self._estimates.seated, np.nan, self._inference.p)[self._of_pairs]
        if (one_way := self._one_way != 0).any():
            (a, b), counts = self._pairs, self.votes.counts
            first = ratio(counts[a, b], counts[a, b] + counts[b, a])
            first = np.full_like(first, 0.5) if self.position == "ignore" else first
            # Each vote's chance between equals, under the position's most helpful advantage.
            chance = first**first * (1 - first) ** (1 - first)
            p = np.where(one_way, np.minimum(2 * chance**self._trials, 1), p)
        return p

    def models(self, holm: Floats) -> pl.DataFrame:
        """Best first. `holm` has each pair's adjusted p."""
        votes, count = self.votes, self.votes.models
        low, high = multiple.rank_intervals(count, *self._pairs, self._gap > 0, holm < self.alpha)
        ties = votes.sums((votes.score == 0.5).astype(float))
        first_won = votes.points - ties / 2
        second_won = votes.counts - first_won - ties
        played = votes.counts.sum(1) + votes.counts.sum(0)
        models = table(
            model=self.names,
            rating=self._estimates.value[:count] + MEAN_RATING,
            **self._interval(slice(count), MEAN_RATING),
            rank_low=low,
            rank_high=high,
            questions=self._questions_of_models(),
            votes=played,
            wins=first_won.sum(1) + second_won.sum(0),
            ties=ties.sum(1) + ties.sum(0),
            losses=first_won.sum(0) + second_won.sum(1),
            sat_first=votes.counts.sum(1) / played,
            unrated=pl.Series(self._why_unrated, dtype=pl.String),
        ).with_columns(pl.col("questions", "votes", "wins", "ties", "losses").cast(pl.Int64))
        order = (
            pl.col("rank_high") == 1,
            pl.col("rating").round(6),
            pl.col("wins") / pl.col("votes"),
        )
        return models.sort(order, descending=True, nulls_last=True, maintain_order=True)

    def pairs(self, adjusted: Floats) -> pl.DataFrame:
        (a, b), counts, questions = self._pairs, self.votes.counts, self.groups.get("question")
        pairs = table(
            a=self.names.gather(a),
            b=self.names.gather(b),
            questions=np.full(len(a), np.nan)
            if questions is None
            else self._distinct_in_pairs(questions),
            votes=counts[a, b] + counts[b, a],
            difference=self._gap,
            **self._interval(self._of_pairs),
            p=self.p,
            p_adjusted=adjusted,
        )
        return pairs.with_columns(
            estimates.verdict(self.alpha),
            pl.col("questions", "votes").cast(pl.Int64),
            difference=pl.when(pl.col("difference").is_finite()).then("difference"),
        )

    def first_position(self) -> pl.DataFrame:
        place = slice(self.votes.models, self.votes.models + 1)
        return table(
            advantage=self._estimates.value[place],
            **self._interval(place),
            p=self._inference.p[place],
            first_score=[self.votes.score.mean()],
            adjusted=[self._estimates.adjusted],
            confounded=[self._confounded],
        )

    @property
    def drawn(self) -> list[str]:
        """Which of questions, clusters and judges the errors allow for."""
        return [*filter(None, [self._unit]), *self._related[1]]

    def count(self, role: str) -> int | None:
        return int(self.groups[role].max()) + 1 if role in self.groups else None

    def notes(self) -> Iterator[Note]:
        for reason in dict.fromkeys(filter(None, self._why_unrated)):
            names = listed(self.names.filter([why == reason for why in self._why_unrated]))
            remedy = "Votes against the rated models would place them"
            if "met" not in reason:
                remedy = "Such votes do not show how far apart they are"
            yield Note("unrated", f"No rating for {names}: {reason}. {remedy}.")
        yield from self._about_groups()
        remedy = (
            "Add votes with the sides swapped. If the columns are not the order shown, add "
            f"{option('position', 'ignore')}."
        )
        if self._confounded:
            yield Note(
                "position-confounded",
                "Some gaps get no verdict, as being shown first could explain them. These votes "
                f"cannot measure that advantage, so the ratings include it. {remedy}",
            )
        elif self._estimates.widened:
            text = "The intervals are wider because some models were mostly shown on one side."
            yield Note("position-uneven", f"{text} {remedy}")

    def _about_groups(self) -> Iterator[Note]:
        (groups, crossed), unit = self._related, self._unit
        count, judges = int(groups.max()) + 1, self.count("judge") or 0
        if unit is None:
            yield Note(
                "no-questions",
                "Votes are taken to be on different questions. If some share one, the intervals "
                f"are too narrow: name its column with {option('columns', {'question': 'NAME'})}.",
            )
        elif count == 1:
            text = (
                f"No verdict is possible: all votes are in one {unit}, and an interval takes two."
            )
            yield Note("one-cluster", text)
            return
        elif count < _FEW_GROUPS and self.votes.models > 2:
            yield Note(
                "few-clusters",
                f"Add {unit}s: with only {count:,}, most gaps among many models are too close to "
                "call, however many votes they get.",
            )
        if judges > 1 and "judge" not in crossed and "cluster" not in self.groups:
            yield Note(
                "few-judges",
                f"The ratings are those of these {judges} judges: it takes {FEWEST_JUDGES} to "
                f"allow for others. {option('by')} with their column shows each one's.",
            )
        unknown = self.rated & np.isnan(self._estimates.se[: self.votes.models])
        if unknown.any():
            names = listed(self.names.filter(unknown))
            text = f"No interval for {names}: the rating rests on too few {unit or 'vote'}s."
            yield Note("no-interval", text)

    @cached_property
    def _unit(self) -> str | None:
        """What was drawn at random: clusters if they hold whole questions, or else questions."""
        questions, clusters = self.groups.get("question"), self.groups.get("cluster")
        units = [] if questions is None else ["question"]
        if clusters is not None and (questions is None or _nested(questions, clusters)):
            units.insert(0, "cluster")
        # A slice that is one cluster, or one question, makes a claim about that one alone.
        return next((unit for unit in units if not self.is_slice or self.count(unit) != 1), None)

    @cached_property
    def _related(self) -> tuple[Ints, dict[str, Ints]]:
        """The groups of related votes, and any others that cut across them."""
        groups = self.groups[self._unit] if self._unit else np.arange(len(self.votes.score))
        crossed: dict[str, Ints] = {}
        for role, fewest in (("cluster", 2), ("judge", FEWEST_JUDGES)):
            if role != self._unit and (self.count(role) or 0) >= fewest:
                others = self.groups[role]
                if not any(_nested(others, known) for known in (groups, *crossed.values())):
                    crossed[role] = others
        return groups, crossed

    @cached_property
    def _estimates(self) -> _Estimates:
        (a, b), rated = self._pairs, self.rated
        known = np.concatenate([rated, [True], rated[a] & rated[b]])
        value, se, df = np.full((3, len(known)), np.nan)
        seated = np.zeros(len(known), bool)
        if not rated.any():
            return _Estimates(value, se, df, seated)
        votes, rows = self.votes.among(rated)
        groups, crossed = self._related
        found = _estimated(
            votes, groups[rows], [one[rows] for one in crossed.values()], self.position
        )
        value[known], se[known], df[known], seated[known] = (
            found.value,
            found.se,
            found.df,
            found.seated,
        )
        return replace(found, value=value, se=se, df=df, seated=seated)

    @cached_property
    def _inference(self) -> Inference:
        found = self._estimates
        return t_inference(found.value, found.se, found.df, self.alpha)

    def _interval(self, rows: slice, origin: float = 0) -> dict[str, Floats]:
        return {
            "se": self._estimates.se[rows],
            "ci_low": self._inference.low[rows] + origin,
            "ci_high": self._inference.high[rows] + origin,
            "df": self._estimates.df[rows],
        }

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        a, b = np.triu_indices(self.votes.models, 1)
        return a, b

    @property
    def _of_pairs(self) -> slice:
        return slice(self.votes.models + 1, None)

    @cached_property
    def _paths(self) -> Bools:
        return bradley_terry.reachable(bradley_terry.took_points(self.votes))

    @cached_property
    def _one_way(self) -> Floats:
        """For a pair that met: ±inf if no chain of wins leads back to the winner, and else 0."""
        (a, b), counts = self._pairs, self.votes.counts
        if self.rated.all():
            return np.zeros(len(a))
        one_way = (counts[a, b] + counts[b, a] > 0) & (self._paths[a, b] != self._paths[b, a])
        return np.where(one_way, np.where(self._paths[a, b], np.inf, -np.inf), 0)

    @cached_property
    def _trials(self) -> Ints:
        """How many unrelated meetings each pair had."""
        related = [self._related[0], *self._related[1].values()]
        trials: Ints = np.min([self._distinct_in_pairs(groups) for groups in related], axis=0)
        return trials

    @cached_property
    def _confounded(self) -> bool:
        """Whether a gap, or a clean sweep, could be the first position's doing."""
        swept = self._one_way != 0
        if swept.any():
            swept &= (2 * 0.5**self._trials < self.alpha) & (self.p == 1)
        return bool(self._estimates.seated.any() or swept.any())

    @property
    def _gap(self) -> Floats:
        return np.where(self._one_way != 0, self._one_way, self._estimates.value[self._of_pairs])

    @cached_property
    def _why_unrated(self) -> list[str | None]:
        if self.rated.all():
            return [None] * self.votes.models
        took, played = bradley_terry.took_points(self.votes), self.votes.counts > 0
        linked = bradley_terry.reachable(played | played.T)[:, self.rated].any(1)
        reasons = {
            None: self.rated,
            "never met a rated model": ~linked & self.rated.any(),
            "never lost": ~took.any(0),
            "never won": ~took.any(1),
            "never lost to a rated model": self._paths[:, self.rated].any(1),
            "never beat a rated model": self._paths[self.rated].any(0),
            "linked to others by one-sided votes alone": np.ones_like(linked),
        }
        return [[*reasons][first] for first in np.argmax([*reasons.values()], axis=0)]

    def _questions_of_models(self) -> Floats | Ints:
        votes, questions = self.votes, self.groups.get("question")
        if questions is None:
            return np.full(votes.models, np.nan)
        return _distinct(questions, [votes.first, votes.second], votes.models)

    def _distinct_in_pairs(self, groups: Ints) -> Ints:
        votes, count = self.votes, self.votes.models
        pair = np.minimum(votes.first, votes.second) * count + np.maximum(votes.first, votes.second)
        return _distinct(groups, [pair], count**2).reshape(count, count)[self._pairs]


def _estimated(votes: Votes, groups: Ints, crossed: list[Ints], position: str) -> _Estimates:
    plain = bradley_terry.fit(votes, position=False)
    value, place = sandwich.contrasts(plain.parameters), votes.models
    pull = np.abs(sandwich.contrasts(bradley_terry.pull_of_position(votes, plain)))
    seated = np.zeros(len(value), bool)
    if not bradley_terry.position_is_finite(votes):
        se, df = sandwich.errors(votes, plain, groups, crossed)
        value[place] = se[place] = df[place] = np.nan
        if position != "ignore":
            # Whether an advantage of 73 to 27 would move it by an error, or by half of itself.
            seated = pull > np.fmin(se, 0.5)
        return _Estimates(value * ELO, se * ELO, df, seated)
    full = bradley_terry.fit(votes, position=True, start=plain)
    fair = sandwich.contrasts(full.parameters)
    se, df = sandwich.errors(votes, full, groups, crossed)
    value[place] = fair[place]
    if position == "ignore":
        ratings = np.arange(len(value)) != place
        se, df = np.where(ratings, sandwich.errors(votes, plain, groups, crossed), (se, df))
        return _Estimates(value * ELO, se * ELO, df, seated)
    # Ratings stay those that other tools give where that is harmless. Their errors are the full
    # fit's either way, since the advantage may have come out small by luck.
    adjusted = position == "adjust" or bool((np.abs(fair - value) > _HARMLESS_SHIFT * se).any())
    widened = bool((pull * se[place] > se / 2).any())
    return _Estimates((fair if adjusted else value) * ELO, se * ELO, df, seated, adjusted, widened)


def _nested(inner: Ints, outer: Ints) -> bool:
    """Whether each inner group lies within one outer group."""
    of_inner = np.empty(inner.max() + 1, outer.dtype)
    of_inner[inner] = outer
    return bool((of_inner[inner] == outer).all())


def _distinct(groups: Ints, keys: list[Ints], count: int) -> Ints:
    """How many groups each key occurs in. Each array of `keys` has one for each vote."""
    size = int(groups.max()) + 1
    if size == len(groups):
        return np.bincount(np.concatenate(keys), minlength=count)
    both = np.concatenate([key * size + groups for key in keys])
    both.sort()
    distinct = both[np.append(True, both[1:] != both[:-1])]
    return np.diff(np.searchsorted(distinct, np.arange(count + 1) * size))
