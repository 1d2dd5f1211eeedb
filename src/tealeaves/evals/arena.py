"""Ratings from pairwise votes, with all pairs and the first position's advantage."""

from typing import Annotated, Any, Literal, Unpack

import numpy as np
import polars as pl

from tealeaves.arrays import Ints
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.ratings import Ratings
from tealeaves.evals.read.battles import BattleOptions, read_battles, slice_names
from tealeaves.evals.read.winners import SIDES
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import Alpha, Input, Option, takes_options
from tealeaves.result import Result
from tealeaves.signature import Signature
from tealeaves.stats import multiple
from tealeaves.stats.bradley_terry import Votes
from tealeaves.stats.sandwich import numbered

_MOST_MODELS, _MOST_SLICES = 2000, 2000
_BOTH_ORDERS = Note(
    "both-orders", "Each vote sums up both orders, so position cannot have moved the ratings."
)


class ArenaResult(Result, presenter="arena:ArenaPresenter"):
    totals: pl.DataFrame
    models: pl.DataFrame
    """Best first, and then those with no rating."""
    pairs: pl.DataFrame
    position: pl.DataFrame
    """What being shown first is worth, in rating points."""
    slices: pl.DataFrame | None = None


class ArenaOptions(BattleOptions, total=False):
    alpha: Alpha
    position: Annotated[
        Literal["auto", "adjust", "ignore"],
        Option(
            "auto",
            "Judges may favour the answer shown first. adjust takes that advantage out of the "
            "ratings, ignore leaves it in, and auto takes it out only if it moves them.",
        ),
    ]


Battles = Annotated[
    Any,
    Input(
        "Tables with a row for each vote: model_a, model_b and winner, and any question and judge.",
        python="Also data frames, or lists of records.",
        several="repeated",
    ),
]


@takes_options
def arena(*battles: Battles, **options: Unpack[ArenaOptions]) -> ArenaResult:
    """Rate models from pairwise votes, by Bradley-Terry on the Elo scale, and compare all pairs.

    Returns:
        The tables `totals`, `models`, `pairs` and `position`, and with `by`, `slices`.

    Raises:
        InputError: If the votes cannot be read, or a winner is not known.

    Examples:
        >>> import tealeaves
        >>> votes = {
        ...     "model_a": ["new", "base"] * 40,
        ...     "model_b": ["base", "new"] * 40,
        ...     "winner": ["new"] * 60 + ["base"] * 20,
        ... }
        >>> result = tealeaves.arena(votes)
        >>> result.models["model"].to_list(), result.models["rating"].round().to_list()
        (['new', 'base'], [1095.0, 905.0])
        >>> result.verdicts[0].outcome
        'best'
    """
    read = read_battles(battles, options)
    alpha, position, notes = options["alpha"], options["position"], read.notes
    if not read.in_order and position == "auto":
        position, notes = "ignore", [*notes, _BOTH_ORDERS]
    ratings = _ratings(read.frame, read.source, alpha, position)
    notes += ratings.notes()
    holm = multiple.adjust(ratings.p)
    slices = None
    if options["by"] is not None:
        slices = _slices(read.frame, options["by"], read.source, alpha, position)
        if lacking := slices.filter(pl.col("ci_low").is_null())["slice"].unique().sort().to_list():
            text = "Some models have too few or too one-sided votes for a rating or an interval"
            notes.append(Note("thin-slices", f"{text} in these slices: {listed(lacking)}."))
        if seated := slices.filter("confounded")["slice"].unique().sort().to_list():
            text = "Gaps that the first position could explain are not tested"
            notes.append(
                Note("position-confounded-slices", f"{text} in these slices: {listed(seated)}.")
            )
    totals = {
        "models": len(ratings.names),
        "votes": read.frame.height,
        "ties": (read.frame["score"] == 0.5).sum(),
        **{f"{role}s": ratings.count(role) for role in ("question", "judge", "cluster")},
        "resolved_pairs": np.count_nonzero(holm < alpha),
    }
    first = ratings.first_position()
    fields = {
        "alpha": alpha,
        "position": "adjust" if first["adjusted"].item() and position == "auto" else position,
        "errors": ",".join(ratings.drawn) or "vote",
    }
    return ArenaResult(
        totals=pl.DataFrame([totals]).cast(pl.Int64),
        models=ratings.models(holm),
        pairs=ratings.pairs(holm),
        position=first if read.in_order or position == "adjust" else first.clear(1),
        slices=slices,
        signatures=(Signature("arena", fields),),
        notes=tuple(notes),
    )


def _ratings(
    frame: pl.DataFrame, source: str, alpha: float, position: str, *, is_slice: bool = False
) -> Ratings:
    labels = pl.concat([frame[side].unique() for side in SIDES]).unique()
    if len(labels) > _MOST_MODELS:
        cause = f"it names {plural(len(labels), 'model')}, over the limit of {_MOST_MODELS:,}"
        remedy = f"If those are not models, add {option('columns', dict.fromkeys(SIDES, 'NAME'))}"
        raise InputError(source, cause, remedy)
    labels = labels.gather(labels.cast(pl.String).arg_sort())
    codes = labels.to_physical().to_numpy()
    number = np.zeros(codes.max() + 1, np.intp)
    number[codes] = np.arange(len(codes))
    first, second = (number[frame[side].to_physical().to_numpy()] for side in SIDES)
    votes = Votes(len(labels), first, second, frame["score"].to_numpy())
    roles = [role for role in ("question", "judge", "cluster") if role in frame]
    groups = {role: _groups(frame, role) for role in roles if frame[role].count()}
    return Ratings(labels.cast(pl.String), votes, groups, alpha, position, is_slice)


def _groups(frame: pl.DataFrame, role: str) -> Ints:
    """A vote with a blank is a group of its own, but for the votes on its question."""
    hashes = frame[role]
    if role == "cluster" and "question" in frame:
        hashes = hashes.fill_null(frame["question"].hash())
    if hashes.has_nulls():
        hashes = hashes.fill_null(pl.int_range(len(hashes), dtype=pl.UInt64, eager=True))
    ascending = np.sort(hashes.to_numpy())
    if (ascending[1:] != ascending[:-1]).all():  # Far quicker to find than to number.
        return np.arange(len(hashes))
    return numbered(hashes.to_numpy())


def _slices(frame: pl.DataFrame, by: str, source: str, alpha: float, position: str) -> pl.DataFrame:
    """Each slice is rated alone, and ranks allow for the pairs of all slices."""
    if not frame["slice"].count():
        raise OptionError("by", "no vote has a value for it", "Name another column")
    if (count := frame["slice"].n_unique()) > _MOST_SLICES:
        cause = f"it makes {count:,} slices, over the limit of {_MOST_SLICES:,}"
        raise OptionError("by", cause, "Name a column that groups votes")
    parts = frame.partition_by("slice")
    rated = [_ratings(part, source, alpha, position, is_slice=True) for part in parts]
    ends = np.cumsum([len(each.p) for each in rated])
    holm = np.split(multiple.adjust(np.concatenate([each.p for each in rated])), ends[:-1])
    names = slice_names(pl.concat(part["slice"][:1] for part in parts), by)
    return pl.concat(
        each.models(own)
        .select(pl.lit(name).alias("slice"), pl.all())
        .join(
            each.first_position().select("adjusted", "confounded"),
            how="cross",
            maintain_order="left",
        )
        for name, each, own in zip(names, rated, holm, strict=True)
    )
