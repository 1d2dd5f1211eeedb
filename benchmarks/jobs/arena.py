"""`arena` beside evalica and beside only reading its input, and how often its intervals cover."""

import evalica
import numpy as np
import polars as pl

from benchmarks import votes
from benchmarks.timing import DATA, generated, header, python, side_by_side, tealeaves
from tealeaves import arena

BATTLES = DATA / "evals" / "battles"


def run():
    header()
    _beside_evalica()
    for questions in (1000, 200_000, None):
        path = _million(questions)
        side_by_side(
            f"`arena`, a million votes, 300 models, {questions or 10**6:,} questions, JSON Lines",
            tealeaves("arena", path),
            "Polars only reading it",
            python("import polars, sys; polars.read_ndjson(sys.argv[1])", path),
            within=3,
        )
    print("\n| 95% intervals cover (target: 93%) | Ratings | Gaps | Position |\n|---|---|---|---|")
    for name, design in votes.DESIGNS.items():
        _row(name, votes.coverage(500, **design))
    for judge in ("crowd", "gpt4"):
        real = pl.read_csv(BATTLES / f"llmfao-{judge}.csv")
        _row(f"LLMFAO's prompts resampled, {judge}", votes.resampled_coverage(real, 200))


def _row(name, shares):
    print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


def _beside_evalica():
    crowd = pl.read_csv(BATTLES / "llmfao-crowd.csv")
    outcomes = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    given = crowd["left"].to_list(), crowd["right"].to_list(), [*map(outcomes.get, crowd["winner"])]
    side_by_side(
        "`arena` on LLMFAO's crowd, with intervals, in process",
        lambda: arena(crowd),
        "evalica, 1,000 rounds",
        lambda: evalica.bootstrap(evalica.bradley_terry, *given, bootstrap_method="percentile"),
        faster=50,
        repeats=3,
    )


def _million(questions):
    def make(path):
        frame, _ = votes.simulate(np.random.default_rng(0), 300, 10**6, questions, 3, ties=0.3)
        frame.with_columns(question=pl.format("question-{}", "question")).write_ndjson(path)

    return generated(f"votes-{questions or 'distinct'}.jsonl", make)
