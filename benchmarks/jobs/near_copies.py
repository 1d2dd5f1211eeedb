"""False verdicts between two equally good models, where documents have near-copies."""

import numpy as np

from tealeaves import coherence

TRIALS = 400
WORDS = np.array([f"w{number}" for number in range(300)])
# Four themes of ten words. The models take two each, so neither is better.
MODELS = {"a": WORDS[:20].reshape(2, 10).tolist(), "b": WORDS[20:40].reshape(2, 10).tolist()}


def documents(count, length, random):
    themed = 10 * random.integers(4, size=(count, 1)) + random.integers(10, size=(count, length))
    filler = random.integers(len(WORDS), size=(count, length))
    return WORDS[np.where(random.random((count, length)) < 0.25, themed, filler)].tolist()


def with_id(text, random):
    return [*text, f"id{random.integers(10**9)}"]


def edited(text, random):
    place = random.integers(len(text))
    return [*text[:place], f"slot{random.integers(10**9)}", *text[place + 1 :]]


DESIGNS = {
    "No copies": lambda texts, _: texts,
    "Each five times, with an id": lambda texts, r: [with_id(text, r) for text in texts * 5],
    "Each five times, a word changed": lambda texts, r: [edited(text, r) for text in texts * 5],
    "One 30 times, with an id": lambda texts, r: texts + [with_id(texts[0], r) for _ in range(29)],
    "One 30 times, a word changed": lambda texts, r: (
        texts + [edited(texts[0], r) for _ in range(29)]
    ),
}


def false_verdicts(design, length, random):
    corpora = (design(documents(200, length, random), random) for _ in range(TRIALS))
    pairs = (coherence(MODELS, corpus, measure="smooth_npmi").pairs for corpus in corpora)
    return np.mean([pair["p"].item() < 0.05 for pair in pairs])


def run():
    random = np.random.default_rng(0)
    print("| 200 documents | Of 10 tokens | Of 60 tokens |\n|---|---|---|")
    for name, design in DESIGNS.items():
        print(f"| {name} |", *(f"{false_verdicts(design, n, random):.1%} |" for n in (10, 60)))
