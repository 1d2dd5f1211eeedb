"""Write the simulated eval results. The models, questions and scores are all made up."""

from pathlib import Path

import numpy as np
import polars as pl

SKILLS = {
    "toy-huge": 1.5,
    "toy-large-tuned": 1.35,
    "toy-large": 0.9,
    "toy-medium": 0.75,
    "toy-small": -0.3,
    "toy-tiny": -1.5,
}
QUESTIONS, SAMPLES, MISLABELLED = 200, 8, 2


def simulate():
    """Six models answer 200 questions 8 times each."""
    random = np.random.default_rng(0)
    difficulty = random.normal(0, 2, QUESTIONS)
    knack = random.normal(0, 0.8, (len(SKILLS), QUESTIONS))
    log_odds = np.array([*SKILLS.values()])[:, None] - difficulty + knack
    # A wrong answer key fails the models that know the answer.
    log_odds[:, :MISLABELLED] = -2 * np.array([*SKILLS.values()])[:, None]
    correct = random.binomial(SAMPLES, 1 / (1 + np.exp(-log_odds)))
    return pl.DataFrame(
        {
            "model": np.repeat([*SKILLS], QUESTIONS),
            "question": [f"q{number:03}" for number in range(QUESTIONS)] * len(SKILLS),
            "count": SAMPLES,
            "correct": correct.ravel(),
        }
    )


def ratings():
    """Answers rated from 1 to 5. The new model gains on the whole, and loses on billing."""
    random = np.random.default_rng(1)
    category = np.repeat(["how-to", "bugs", "billing"], [160, 100, 40])
    gain = np.outer([0, 1], np.where(category == "billing", -0.8, 0.45))
    quality = random.normal(3.5, 0.8, len(category)) + gain + random.normal(0, 0.5, gain.shape)
    return pl.DataFrame(
        {
            "model": np.repeat(["toy-released", "toy-new"], len(category)),
            "question": [f"q{number:03}" for number in range(len(category))] * 2,
            "category": np.tile(category, 2),
            "score": quality.round().clip(1, 5).astype(int).ravel(),
        }
    )


def judged():
    """Two equal models, a judge that often passes the wrong answers of one, and a few labels."""
    random, questions = np.random.default_rng(2), 800
    right = random.random((2, questions)) < random.beta(1.2, 0.8, questions)
    passed = random.random(right.shape) < np.where(right, 0.95, [[0.05], [0.3]])
    labels = np.where(random.permutation(questions) < questions / 8, right, np.nan)
    return pl.DataFrame(
        {
            "model": np.repeat(["toy-plain", "toy-wordy"], questions),
            "question": [f"q{number:03}" for number in range(questions)] * 2,
            "score": passed.astype(int).ravel(),
            "human": pl.Series(labels.ravel(), nan_to_null=True).cast(pl.Int8),
        }
    )


def old_and_new(folder, questions, seed):
    """A file for each of two models, of which the new one is truly 4 points better."""
    random = np.random.default_rng(seed)
    # The models mostly meet the same luck on a question, as two versions of one model do.
    luck = np.where(
        random.random((2, questions)) < 0.8, random.random(questions), random.random((2, questions))
    )
    names = [f"q{number:04}" for number in range(questions)]
    folder.mkdir(exist_ok=True)
    for model, passed in zip(["old", "new"], luck < [[0.68], [0.72]], strict=True):
        table = pl.DataFrame({"eval": "maths", "question": names, "score": passed.astype(int)})
        table.write_csv(folder / f"{model}.csv")


if __name__ == "__main__":
    simulate().write_csv(Path(__file__).with_name("simulated-results.csv"))
    ratings().write_csv(Path(__file__).with_name("simulated-ratings.csv"))
    judged().write_csv(Path(__file__).with_name("simulated-judge.csv"))
    old_and_new(Path(__file__).with_name("pilot"), 200, seed=3)
    old_and_new(Path(__file__).with_name("full"), 1100, seed=4)
