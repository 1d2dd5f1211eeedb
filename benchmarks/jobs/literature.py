"""Chang's and Lau's comparison of pLSI, LDA and CTM, and Mimno's of the urn with LDA."""

import polars as pl

import tealeaves
from benchmarks.fitters import openings
from benchmarks.timing import WORK
from benchmarks.topics import WIKIPEDIA, articles

ITERATIONS = {"plsi": 400, "lda": 1000, "ctm": 1000}
SIZES = (50, 100, 150)
MEASURES = ["smooth_npmi", "lau_pmi", "lau_npmi", "lau_lcp", "tws_pmi_cosine", "intrusion"]
OUT = WORK / "literature"


def fitted(name, corpus, **grid):
    """The folder is kept, so that the job can be stopped and resumed."""
    return tealeaves.fit(corpus, out=OUT / name, threads=1, **grid)


def report(models, corpus, measures):
    flat, own = (tealeaves.perplexity(models, corpus, prior=p, threads=1) for p in ("flat", "own"))
    scored = tealeaves.coherence(models, WIKIPEDIA, measure=measures, threads=1)
    print(f"{flat.documents} held-out documents, {flat.words:,} words\n")
    print(f"| Model | Runs | Perplexity | Own prior | {' | '.join(measures)} | Faulty topics |")
    print("|---" * (len(measures) + 5) + "|")
    for (name, runs, value), other in zip(
        flat.models.select("model", "runs", "perplexity").rows(),
        own.models["perplexity"],
        strict=True,
    ):
        rows = scored.models.filter(model=name).select("score", "se").rows()
        cells = " | ".join(
            f"{score:.3f}" + (f" ± {se:.3f}" if se and runs > 1 else "") for score, se in rows
        )
        faulty = scored.diagnosis.filter(model=name)["kind"].ne("coherent").mean()
        print(f"| {name} | {runs} | {value:,.0f} | {other:,.0f} | {cells} | {faulty:.1%} |")
    return pl.concat([flat.pairs, scored.pairs], how="diagonal_relaxed")


def show_pairs(pairs):
    print("\n| Measure | a | b | a - b | 95% interval | Adjusted p |\n|---|---|---|---|---|---|")
    for row in pairs.iter_rows(named=True):
        print(
            f"| {row['measure']} | {row['a']} | {row['b']} | {row['difference']:+.3f} "
            f"| {row['ci_low']:+.3f} to {row['ci_high']:+.3f} | {row['p_adjusted']:.3f} |"
        )


def grid_of(model, corpus, iterations, runs):
    name = f"{model}-{len(corpus)}-articles-{iterations}"
    return fitted(name, corpus, model=model, topics=SIZES, runs=runs, iterations=iterations)


def show_convergence(corpus):
    """The first run of each setting, beside the same seed with half the iterations."""
    print("\n| Model | Iterations | Perplexity | smooth_npmi |\n|---|---|---|---|")
    for model, most in ITERATIONS.items():
        for iterations in (most // 2, most):
            fits = grid_of(model, corpus, iterations, runs=1).models
            for name, *scores in fits.select("setting", "perplexity", "coherence").rows():
                print(f"| {name} | {iterations} | {scores[0]:,.0f} | {scores[1]:.3f} |", flush=True)


def three_models(documents=400):
    corpus = articles(1)[:documents]
    models = [grid_of(model, corpus, most, runs=3).out for model, most in ITERATIONS.items()]
    pairs = report(models, corpus, MEASURES)
    size_of_a, size_of_b = (pl.col(side).str.extract(r"(\d+)$") for side in "ab")
    show_pairs(
        pairs.filter(size_of_a == size_of_b, pl.col("measure").is_in(["perplexity", "smooth_npmi"]))
    )
    show_convergence(corpus)


def urn_against_lda(documents=3000, topics=50, runs=3):
    corpus, grid = openings(documents), {"topics": topics, "runs": runs, "iterations": 300}
    models = {"lda": fitted("lda", corpus, model="lda", **grid).out}
    for related in (10, 100):
        name = f"urn-related-{related}"
        models[name] = fitted(name, corpus, model="polya-urn", related=related, **grid).out
    show_pairs(report(models, corpus, ["smooth_npmi", "mimno", "diversity"]).filter(a="lda"))


def run():
    for experiment in (three_models, urn_against_lda):
        experiment()
        print(flush=True)
