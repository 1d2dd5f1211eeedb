from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pytest

from tealeaves.evals.read.choices import Choices
from tealeaves.evals.read.rows import ReadOptions, Rows
from tealeaves.evals.read.sources import read_rows
from tealeaves.options import completed


@dataclass
class Read:
    records: list
    notes: str
    whole: Rows

    @property
    def rows(self):
        return [(row["model"], row["question"], row["score"]) for row in self.records]

    @property
    def models(self):
        return list(dict.fromkeys(row["model"] for row in self.records))

    @property
    def means(self):
        """For each eval and model, the mean of its questions' means."""
        cells = defaultdict(lambda: defaultdict(list))
        for row in self.records:
            cells[row["eval"], row["model"]][row["question"]].append(row["score"])
        return {key: fmean(map(fmean, scores.values())) for key, scores in cells.items()}


@pytest.fixture
def read():
    def run(*sources, **options):
        rows = read_rows(sources, completed(ReadOptions, options))
        return Read(rows.frame.to_dicts(), " ".join(rows.notes), rows)

    return run


@pytest.fixture
def choices():
    return Choices(completed(ReadOptions, {}))


@pytest.fixture
def logs():
    """What the real harnesses wrote when `make_logs.py` ran them."""
    return Path(__file__).parent / "logs"
