"""Each reader of eval results beside a bare parse of the same bytes, as whole processes."""

from functools import partial

import polars as pl

from benchmarks import logs
from benchmarks.results import results_file
from benchmarks.timing import generated, header, python, side_by_side

OURS = """
import sys
from tealeaves.evals.read.sources import ReadOptions, read_rows
from tealeaves.options import completed
read_rows(sys.argv[1:], completed(ReadOptions, {}))
"""

# Both sides import what any analysis needs, so that a small file does not only time imports.
START = """
import pathlib, sys, numpy, polars
path = pathlib.Path(sys.argv[1])
files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
"""
JSON = (
    "msgspec",
    """
import gc, msgspec
gc.disable()
for file in files:
    msgspec.json.Decoder().decode_lines(file.read_bytes())
""",
)
ARCHIVE = (
    "msgspec",
    """
import msgspec
from tealeaves.io.archives import Archive
with Archive(files[0]) as archive:
    for member in archive.namelist():
        msgspec.json.decode(archive.read(member))
""",
)
PARQUET = "Polars", "polars.read_parquet(files[-1])"

# The bare parse, and the number of models (of 500 questions each) in the large file.
TABLES = {
    "csv": (("Polars", "polars.read_csv(path)"), 6000),
    "jsonl": (("Polars", "polars.read_ndjson(path)"), 6000),
    "parquet": (PARQUET, 6000),
    "json": (JSON, 2000),
    "xlsx": (
        ("fastexcel", "import fastexcel; fastexcel.read_excel(path).load_sheet(0).to_polars()"),
        400,
    ),
}
# What writes the log, the bare parse, and the number of samples in the large log.
LOGS = {
    "lm-evaluation-harness": (logs.lm_eval, JSON, 50_000),
    "Inspect AI, JSON": (logs.inspect_json, JSON, 100_000),
    "Inspect AI, archive": (logs.inspect_archive, ARCHIVE, 50_000),
    "human-eval": (logs.human_eval, JSON, 164_000),
    "EvalPlus": (logs.evalplus, JSON, 164_000),
    "lighteval": (logs.lighteval, PARQUET, 100_000),
    "HELM": (logs.helm, JSON, 50_000),
    "promptfoo": (logs.promptfoo, JSON, 50_000),
    "promptfoo, JSON Lines": (logs.promptfoo_lines, JSON, 50_000),
    "promptfoo, CSV": (logs.promptfoo_csv, ("Polars", "polars.read_csv(files[0])"), 50_000),
    "SWE-bench": (logs.swe_bench, JSON, 50_000),
    "Harbor": (logs.harbor, JSON, 5_000),
    "Terminal-Bench": (logs.terminal_bench, JSON, 50_000),
    "DeepEval": (logs.deepeval, JSON, 20_000),
    "OpenCompass": (logs.opencompass, JSON, 50_000),
}


def table_file(models, suffix):
    if suffix not in ("json", "xlsx"):
        return results_file(models, 500, suffix)

    def make(path):
        frame = pl.read_parquet(results_file(models, 500, "parquet"))
        (frame.write_json if suffix == "json" else frame.write_excel)(path)

    return generated(f"results-{models}x500.{suffix}", make)


def inputs(large):
    for suffix, (bare, models) in TABLES.items():
        models = models if large else 2
        yield f"`.{suffix}` table, {models * 500:,} rows", table_file(models, suffix), bare
    for name, (write, bare, size) in LOGS.items():
        size = size if large else 100
        folder = generated(f"{write.__name__}-{size}", partial(write, size=size))
        yield f"{name}, {size:,} samples", folder, bare


def run():
    header()
    for large in (False, True):
        for job, path, (library, bare) in inputs(large):
            side_by_side(job, python(OURS, path), library, python(START + bare, path), within=2)
