"""What `--match` costs a whole `coherence` command, in CPU time."""

import resource
import subprocess

from benchmarks.timing import tealeaves
from benchmarks.topics import TOPICS, WIKIPEDIA, indexed

REPEATS = 2
WAYS = {
    "exact": [],
    "stem": ["--match", "stem"],
    "lemma": ["--match", "lemma"],
    # Any language but English and German has every word of the corpus stemmed. An index's
    # stems are kept, as the lemmas are, so the better turn is the second.
    "stem, with no shortlist": ["--match", "stem", "--language", "fr"],
}


def cpu_seconds(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run():
    print(f"| Corpus | {' | '.join(WAYS)} |\n|{'---|' * (len(WAYS) + 1)}")
    for name, corpus in {"Text": WIKIPEDIA, "Index": indexed()}.items():
        jobs = [tealeaves("coherence", TOPICS, "--corpus", corpus, *way) for way in WAYS.values()]
        turns = [list(map(cpu_seconds, jobs)) for _ in range(REPEATS)]
        exact, *others = map(min, zip(*turns, strict=True))
        cells = " | ".join(f"{seconds:.1f} s, {seconds / exact:.2f}x" for seconds in others)
        print(f"| {name} | {exact:.1f} s | {cells} |", flush=True)
