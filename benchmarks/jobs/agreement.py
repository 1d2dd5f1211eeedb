"""Every measure against the public sets of human scores, on Wikipedia. Not a timing."""

import polars as pl

from benchmarks.topics import RATED, WIKIPEDIA, rated_sets
from tealeaves import agreement, coherence, measures
from training.kinds import AIMS, ERRORS

BLEND_TARGET = 0.76


def run(corpus=WIKIPEDIA, names=None):
    names = names or measures().measures["measure"].to_list()
    hoyle = {f"Hoyle {task}": RATED / f"hoyle-{task}.csv" for task in ("ratings", "intrusion")}
    lau = RATED / "lau-topics.csv"
    results = [
        agreement(RATED / "hoyle-topics.csv", corpus, hoyle, measure=names),
        agreement(lau, corpus, {"Lau": lau}, measure=names, score_column="rating_top10"),
    ]
    rows, humans = (
        pl.concat(result.tables[name] for result in results).filter(level="topic")
        for name in ("measures", "humans")
    )
    print("| Measure |", " | ".join(humans["human"]), "|")
    print("|---" * (humans.height + 1) + "|")
    halves = ("–" if half is None else f"{half:.2f}" for half in humans["split_half"])
    print("| Two halves of the raters |", " | ".join(halves), "|")
    cell = "{spearman:z.2f} ({spearman_low:z.2f} to {spearman_high:z.2f}), {pearson:z.2f}"
    for own in sorted(rows.partition_by("measure"), key=lambda own: -own["spearman"].mean()):
        cells = (cell.format(**row) for row in own.iter_rows(named=True))
        print(f"| `{own['measure'][0]}` |", " | ".join(cells), "|")
    tasks = results[0].tasks.row(0, named=True)
    print(f"\n{tasks['a']} against {tasks['b']}:", cell.format(**tasks))
    print("At the human level:", rows.filter("human_level").select("human", "measure").rows())
    targets(rows, corpus)


def targets(correlations, corpus):
    """`blend` and the kinds, neither of which has learned from these ratings."""
    print("\n| | Hoyle | Lau | Both | Target |\n|---|---|---|---|---|")
    of_ratings = ~pl.col("human").str.contains("intrusion")
    if len(blend := correlations.filter(of_ratings, measure="blend")["spearman"]):
        cells = " | ".join(f"{value:.3f}" for value in (*blend, blend.mean()))
        print(f"| `blend`, Spearman | {cells} | {BLEND_TARGET} |")
    sets = [
        coherence(topics, corpus, measure="smooth_npmi").diagnosis.with_columns(rating=ratings)
        for topics, ratings in rated_sets().values()
    ]
    sets.append(pl.concat(sets))
    for (name, error), aim in zip(ERRORS.items(), AIMS, strict=True):
        cells = " | ".join(f"{own.select(error).item():.1%}" for own in sets)
        print(f"| Rated {name} | {cells} | {aim:.0%} |")
    good, bad = ((pl.col("rating") >= 2.7).sum(), (pl.col("rating") <= 1.8).sum())
    columns = {"topics": pl.len(), "rating": pl.mean("rating"), "good": good, "bad": bad}
    print("\n| Kind | Topics | Mean rating | 2.7 or more | 1.8 or less |\n|---|---|---|---|---|")
    for row in sets[-1].group_by("kind").agg(**columns).sort("rating", descending=True).rows():
        print("| {} | {} | {:.2f} | {} | {} |".format(*row))
