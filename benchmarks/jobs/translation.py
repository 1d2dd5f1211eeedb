"""BLEU and chrF for all pairs of systems, beside sacrebleu's test of each against one baseline."""

import sys

from benchmarks.timing import DATA, header, side_by_side, tealeaves

WMT = DATA / "evals" / "wmt22-ja-en"


def run():
    header()
    reference, systems = WMT / "reference.txt", sorted((WMT / "systems").iterdir())
    for name in ("bleu", "chrf"):
        peer = ["-m", "sacrebleu", reference, "-i", *systems, "-m", name, "--paired-bs", "--quiet"]
        peer += ["--format", "text"]  # Its JSON fails on chrF.
        side_by_side(
            f"`noise --statistic {name}`, WMT22 Japanese to English, 91 pairs",
            tealeaves("noise", *systems, "--reference", reference, "--statistic", name),
            "`sacrebleu --paired-bs`, 13 pairs",
            [sys.executable, *map(str, peer)],
            faster=2,
        )
