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
from training.labelled import counted

# Ridge penalties: on the coordinates of vectors as they are, and on the rest once standardised.
VECTORS = ("meaning", "text")
VECTOR_PENALTY, PENALTY = 1.0, 3.0
NEWTON_STEPS = 8


def examples(embeddings):
    """The labels, and each ingredient as features by topics."""
    labels, found = [], []
    for rows, terms, evidence in counted():
        labels.append(rows)
        found.append(ingredients(terms, evidence, HEADLINE_WINDOW, embeddings))
    parts = {name: np.hstack([each[name][0] for each in found]) for name in found[0]}
    return pl.concat(labels), parts


def fit(parts, ratings):
    """Logistic ridge regression of the ratings, scaled to 0-1."""
    penalties = [
        np.full(len(part), VECTOR_PENALTY) if name in VECTORS else PENALTY * part.var(1)
        for name, part in parts.items()
    ]
    penalty = np.concatenate([*penalties, [0]])
    features = np.vstack([*parts.values(), np.ones(len(ratings))])
    weights = np.zeros(len(features))
    for _ in range(NEWTON_STEPS):
        fitted = expit(weights @ features)
        slope = features @ ((ratings - 1) / 2 - fitted) - penalty * weights
        curvature = (features * fitted * (1 - fitted)) @ features.T + np.diag(penalty)
        weights += np.linalg.solve(curvature, slope)
    pieces = np.split(weights, np.cumsum(list(map(len, parts.values()))))
    return dict(zip([*parts, "intercept"], pieces, strict=True))


def stored(labels, parts, embeddings):
    """What the file of weights holds."""
    weights = fit(parts, labels["rating"].to_numpy())
    weights["probe"] = embeddings.unit_vectors([PROBE])[0]
    return {name: values.round(4).tolist() for name, values in weights.items()}


def held_out(labels, parts):
    """Mean Spearman within each held-out fold, on each reference corpus."""
    ratings, estimates = labels["rating"].to_numpy(), np.zeros(labels.height)
    for fold in labels["fold"].unique():
        out = (labels["fold"] == fold).to_numpy()
        weights = fit({name: part[:, ~out] for name, part in parts.items()}, ratings[~out])
        estimates[out] = rating(parts, weights)[out]
    spearman = pl.corr("rating", "estimate", method="spearman")
    by_fold = labels.with_columns(estimate=estimates).group_by("fold", "reference").agg(spearman)
    return by_fold["rating"].mean()


def main():
    embeddings = Embeddings(None)
    labels, parts = examples(embeddings)
    print("| Ingredients | Spearman on held-out corpora |\n|---|---|")
    print(f"| All | {held_out(labels, parts):.3f} |")
    for dropped in parts:
        kept = {name: part for name, part in parts.items() if name != dropped}
        print(f"| Without {dropped} | {held_out(labels, kept):.3f} |")
    lines = (f'"{k}": {json.dumps(v)}' for k, v in stored(labels, parts, embeddings).items())
    WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
