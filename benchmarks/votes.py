"""Simulated pairwise votes whose true ratings are known, and how often `arena` covers them."""

import numpy as np
import polars as pl
from scipy import special

from tealeaves import arena

ELO = 400 / np.log(10)


def simulate(
    random, models=6, votes=600, questions=None, spread=1.0, knack=0.0, ties=0.0, first=0.0,
    favoured=0.5, judges=None, taste=0.0, uneven=False,
):  # fmt: skip
    """Votes, and each model's true rating.

    Strengths span `spread` log-odds. A model's `knack` for a question and a judge's `taste` for it
    move each vote's chance but not their mean, so the truth stays Bradley-Terry. The weakest model
    sits first in the `favoured` share of its votes, where `first` is the advantage.
    """
    strength = np.linspace(-spread / 2, spread / 2, models)
    a = random.integers(models, size=votes)
    b = (a + random.integers(1, models, votes)) % models
    a, b = np.minimum(a, b), np.maximum(a, b)
    keep = random.random(votes) < np.where(a == 0, favoured, 0.5)
    a, b = np.where(keep, a, b), np.where(keep, b, a)
    chance = special.expit(strength[a] - strength[b] + first)
    columns = {
        "question": _groups(random, questions, votes, uneven) if questions else np.arange(votes)
    }
    if judges:
        columns["judge"] = _groups(random, judges, votes, uneven=True)
    for group, size in zip(columns.values(), (knack, taste), strict=False):
        if size:
            lean = random.uniform(-size / 2, size / 2, (group.max() + 1, models))
            chance = chance + (lean[group, a] - lean[group, b]) * np.minimum(chance, 1 - chance)
    tied = 2 * ties * np.minimum(chance, 1 - chance)
    draw = random.random(votes)
    outcome = (draw >= chance - tied / 2).astype(int) + (draw >= chance + tied / 2)
    names = pl.Series([f"model-{number:03}" for number in range(models)])
    winner = pl.Series(["model_a", "tie", "model_b"]).gather(outcome)
    frame = pl.DataFrame({"model_a": names[a], "model_b": names[b], "winner": winner, **columns})
    return frame, dict(zip(names, 1000 + ELO * strength, strict=True))


def _groups(random, count, votes, uneven):
    shares = 1 / np.arange(1, count + 1) if uneven else np.ones(count)
    return random.choice(count, votes, p=shares / shares.sum())


def covered(result, truth, first=0.0):
    """For the ratings, the gaps and the position: whether each interval given holds the truth."""
    rated = result.models.drop_nulls("rating")["model"]
    centre = np.mean([truth[name] for name in rated] or [1000]) - 1000

    def of(column):
        return pl.col(column).replace_strict(truth, return_dtype=pl.Float64)

    values = of("model") - centre, of("a") - of("b"), pl.lit(ELO * first)
    return [
        table.select(value.is_between("ci_low", "ci_high")).to_series().drop_nulls().to_list()
        for table, value in zip((result.models, result.pairs, result.position), values, strict=True)
    ]


def coverage(trials, **design):
    random = np.random.default_rng(0)
    drawn = (simulate(random, **design) for _ in range(trials))
    found = [covered(arena(votes), truth, design.get("first", 0)) for votes, truth in drawn]
    return shares(found)


def resampled_coverage(votes, trials):
    """LLMFAO's prompts, drawn with replacement. The truth is the fit to all of them."""
    random, whole = np.random.default_rng(0), arena(votes, position="adjust")
    truth, prompts = dict(whole.models["model", "rating"].rows()), votes.partition_by("prompt")
    found = []
    for _ in range(trials):
        drawn = random.integers(len(prompts), size=len(prompts))
        sample = pl.concat(prompts[at].with_columns(prompt=new) for new, at in enumerate(drawn))
        found.append(covered(arena(sample), truth, whole.position["advantage"].item() / ELO))
    return shares(found)


def shares(found):
    return [float(np.concatenate(kind).mean()) for kind in zip(*found, strict=True)]


DESIGNS = {
    "2 models, 20 votes": {"models": 2, "votes": 20},
    "6 models, 60 votes": {"votes": 60},
    "30 models, 10 votes each": {"models": 30, "votes": 150},
    "10 models, 20,000 votes, a third tied": {"models": 10, "votes": 20_000, "ties": 0.4},
    "Lopsided: 1,200 points from first to last": {"spread": 7, "votes": 300},
    "3 questions": {"questions": 3, "knack": 1},
    "5 questions": {"questions": 5, "knack": 1, "votes": 3000},
    "13 questions, 30 models": {"models": 30, "questions": 13, "knack": 1, "votes": 9000},
    "200 questions": {"questions": 200, "knack": 1, "votes": 6000},
    "… a few with most votes": {"questions": 200, "knack": 1, "votes": 6000, "uneven": True},
    "Position worth 170 points": {"first": 1, "votes": 3000},
    "… and the weakest is first in 95%": {"first": 1, "favoured": 0.95, "votes": 3000},
    "2 models, one first in 95%, worth 50": {"models": 2, "first": 0.3, "favoured": 0.95},
    "30 judges with tastes, a few busy": {"judges": 30, "taste": 1, "votes": 6000},
    "… on 20 questions": {"judges": 30, "taste": 1, "questions": 20, "knack": 1, "votes": 6000},
}
