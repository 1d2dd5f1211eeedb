"""Write simulated-votes.csv: a made-up judge, who leans to the first answer, on 150 questions."""

from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

RATINGS = {
    "toy-huge": 1170,
    "toy-large-tuned": 1140,
    "toy-large": 1030,
    "toy-medium": 950,
    "toy-small": 710,
}
QUESTIONS, PAIRS_EACH, FIRST_ADVANTAGE, TIES = 150, 6, 40, 0.1


def simulate():
    random = np.random.default_rng(0)
    pairs = np.array([*combinations(range(len(RATINGS)), 2)])
    chosen = np.concatenate([random.permutation(pairs)[:PAIRS_EACH] for _ in range(QUESTIONS)])
    first, second = random.permuted(chosen, axis=1).T
    question = np.arange(QUESTIONS).repeat(PAIRS_EACH)
    quality = random.normal([*RATINGS.values()], 100, (QUESTIONS, len(RATINGS)))
    lead = quality[question, first] - quality[question, second] + FIRST_ADVANTAGE
    won = random.random(len(lead)) < 1 / (1 + 10 ** (-lead / 400))
    tied = random.random(len(lead)) < TIES
    names = np.array([*RATINGS])
    return pl.DataFrame(
        {
            "question": [f"q{number:03}" for number in question],
            "category": np.array(["code", "math", "writing"])[question % 3],
            "model_a": names[first],
            "model_b": names[second],
            "winner": np.where(tied, "tie", np.where(won, "model_a", "model_b")),
        }
    )


if __name__ == "__main__":
    simulate().write_csv(Path(__file__).with_name("simulated-votes.csv"))
