"""Cross-validate `blend` on the model-labelled topics, and write its weights.

python -m training.blend
"""

import json

import numpy as np
import polars as pl
from scipy.special import expit

from tealeaves.topics.measures.blend import PROBE, WEIGHTS, ingredients, rating
from tealeaves.topics.measures.embeddings import Embeddings
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from training.labelled import CONVERGED, LABELS, counted, read

# Ridge penalties: on the coordinates of vectors as they are, and on the rest once standardised.
VECTOR_PENALTIES, PENALTY = {"meaning": 0.5, "text": 1.5}, 3.0
NEWTON_STEPS = 8
DIRECTIONS = 5
# This power of the ratings spreads out the good topics, which most real ones are.
STRETCH = 3
# Junk is easy to rank, so the later ones say more of how real models' topics are ranked.
AMONG = {
    "All topics": pl.lit(True),
    "Well-fitted models": pl.col("converged"),
    "Those rated 2.3 or more": pl.col("converged") & (pl.col("rating") >= 2.3),
}


def shared_directions(vectors):
    """The orthogonal directions that hold most of the vectors' length, strongest first."""
    found = np.linalg.eigh(vectors.T @ vectors).eigenvectors.T[::-1][:DIRECTIONS]
    # An eigenvector's sign is arbitrary, and must not vary between machines.
    return found * np.sign(found[np.arange(DIRECTIONS), np.abs(found).argmax(1)])[:, None]


def examples(embeddings):
    """The labels, each ingredient as features by topics, and the directions that they use."""
    rated = read(LABELS, CONVERGED)
    directions = shared_directions(embeddings.unit_vectors(" ".join(rated["words"]).split()))
    labels, found = [], []
    for rows, terms, evidence in counted(rated):
        labels.append(rows)
        found.append(ingredients(terms, evidence, HEADLINE_WINDOW, embeddings, directions))
    parts = {name: np.hstack([each[name][0] for each in found]) for name in found[0]}
    return pl.concat(labels), parts, directions


def fit(parts, ratings):
    """Learn the order of topics from the stretched ratings, and then the scale from plain ones."""
    shares = (ratings - 1) / 2
    order = regression(parts, shares**STRETCH)
    total = sum(order[name] @ part for name, part in parts.items())
    scale = regression({"slope": total[None]}, shares)
    return {name: order[name] * scale["slope"] for name in parts} | {
        "intercept": scale["intercept"]
    }


def regression(parts, wanted):
    """Logistic ridge regression of values from 0 to 1."""
    penalties = [
        np.full(len(part), VECTOR_PENALTIES[name])
        if name in VECTOR_PENALTIES
        else PENALTY * part.var(1)
        for name, part in parts.items()
    ]
    penalty = np.concatenate([*penalties, [0]])
    features = np.vstack([*parts.values(), np.ones(len(wanted))])
    weights = np.zeros(len(features))
    for _ in range(NEWTON_STEPS):
        fitted = expit(weights @ features)
        slope = features @ (wanted - fitted) - penalty * weights
        scaled = features * np.sqrt(fitted * (1 - fitted))
        weights += np.linalg.solve(scaled @ scaled.T + np.diag(penalty), slope)
    pieces = np.split(weights, np.cumsum(list(map(len, parts.values()))))
    return dict(zip([*parts, "intercept"], pieces, strict=True))


def stored(labels, parts, directions, embeddings):
    """What the file of weights holds."""
    weights = fit(parts, labels["rating"].to_numpy())
    weights["directions"] = directions
    weights["probe"] = embeddings.unit_vectors([PROBE])[0]
    return {name: values.round(4).tolist() for name, values in weights.items()}


def held_out(labels, parts):
    """Mean Spearman within each held-out fold, on each reference corpus, for each of `AMONG`."""
    ratings, estimates = labels["rating"].to_numpy(), np.zeros(labels.height)
    for fold in labels["fold"].unique():
        out = (labels["fold"] == fold).to_numpy()
        weights = fit({name: part[:, ~out] for name, part in parts.items()}, ratings[~out])
        estimates[out] = rating(parts, weights)[out]
    spearman = pl.corr("rating", "estimate", method="spearman")
    sets = (labels.with_columns(estimate=estimates).filter(among) for among in AMONG.values())
    return [each.group_by("fold", "reference").agg(spearman)["rating"].mean() for each in sets]


def main():
    embeddings = Embeddings(None)
    labels, parts, directions = examples(embeddings)
    weights = stored(labels, parts, directions, embeddings)
    lines = (f'"{name}": {json.dumps(values)}' for name, values in weights.items())
    WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print("| Without |", " | ".join(AMONG), "|\n|---|---|---|---|")
    for dropped in ("nothing", *parts):
        kept = {name: part for name, part in parts.items() if name != dropped}
        print(f"| {dropped} |", " | ".join(f"{each:.3f}" for each in held_out(labels, kept)), "|")


if __name__ == "__main__":
    main()
