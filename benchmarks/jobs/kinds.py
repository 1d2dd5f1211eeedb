"""How often the diagnosis names the kind of topic that was built."""

import polars as pl

from benchmarks.built_topics import built_topics, kinds_found
from benchmarks.topics import WIKIPEDIA


def run():
    built = built_topics(WIKIPEDIA, seed=1)
    found = kinds_found(built, WIKIPEDIA)
    print("| Built as | Topics | Should be | Is | Has a fault |\n|---|---|---|---|---|")
    for name, (kind, lists) in built.items():
        kinds = found.filter(built=name)["kind"]
        right, faulty = (kinds == kind).mean(), (kinds != "coherent").mean()
        print(f"| {name} | {len(lists)} | {kind} | {right:.0%} | {faulty:.0%} |")
    named = pl.col("weakest_word") == pl.col("words").str.split(" ").list.last()
    share = found.filter(built="one word swapped").select(named.mean()).item()
    print(f"\nThe swapped word is the weakest word in {share:.0%}.")
