"""`noise` beside the cost of only reading its input, and beside evalstats."""

from evalstats.core.paired import all_pairwise

from benchmarks.results import SHAPES, pass_fail, results_file
from benchmarks.timing import DATA, header, python, side_by_side, tealeaves
from tealeaves import noise

READERS = {"jsonl": "read_ndjson", "csv": "read_csv", "parquet": "read_parquet"}
_PLAIN = "a row a sample"
# Shuffled rows are the harder case, so every shape is timed that way.
TABLES = [
    ("jsonl", _PLAIN, False),
    *(("jsonl", shape, True) for shape in SHAPES),
    *(("csv", shape, True) for shape in (_PLAIN, "wide")),
    ("parquet", _PLAIN, True),
]


def every_shape():
    """1,000 models x 14,042 questions. A file can take over a gigabyte, so each is removed."""
    for suffix, shape, shuffled in TABLES:
        path = results_file(1000, 14042, suffix, shape, shuffled=shuffled)
        job = f"`noise`, 14 million scores, {suffix}, {shape}{', shuffled' if shuffled else ''}"
        reading = python(f"import polars, sys; polars.{READERS[suffix]}(sys.argv[1])", path)
        side_by_side(
            job, tealeaves("noise", path), "Polars only reading it", reading, within=1.5, repeats=3
        )
        path.unlink()


def run():
    header()
    every_shape()
    side_by_side(
        "`noise`, AIME 2024 (1,500 rows)",
        tealeaves("noise", DATA / "evals" / "aime2024.csv"),
        "importing NumPy and Polars",
        python("import numpy, polars"),
        within=2,
        repeats=15,
    )
    scores = pass_fail(100, 500).astype(float)
    labels = [str(number) for number in range(len(scores))]
    options = {"method": "t_interval", "correction": "holm", "simultaneous_ci": False}
    side_by_side(
        "All pairs of a 100 x 500 array, in process",
        lambda: noise(scores),
        "evalstats",
        lambda: all_pairwise(scores, labels, **options, p_test="ci"),
        faster=50,
    )
