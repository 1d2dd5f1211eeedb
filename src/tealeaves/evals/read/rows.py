"""The one layout that every source of scores is brought into.

A row is one sample, or, where `count` is set, that many pass/fail samples whose pass rate is
`score`. `model`, `question` and `score` are always there; the other columns are optional.
`unscored`, summed over a question's rows, counts its samples that had no score. `errored`
marks a score that was put in for an error, a time-out or a missing result. With a `judge`, a row
is one judgement of a sample. `human` is people's score for it, where they gave one.
`doubted` marks a 0 beside an error that may be the service's.
With a `statistic`, the eval's score is no mean, and `parts` is what the row adds to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import polars as pl

from tealeaves.evals.statistic import asked_for
from tealeaves.messages import Note
from tealeaves.options import Encoding, Input, Option
from tealeaves.stats.split import Scale

# Identifiers are text, held as codes: `007` is not `7`.
IDENTIFIERS = (
    *("eval", "model", "question", "sample", "run", "judge"),
    *("cluster", "answer", "metric", "slice"),
)
LABEL = pl.Categorical()
UNNAMED = "eval"
"""What tables and JSON call an eval that nothing names."""
_CELL = ("eval", "model", "question")


_reading = partial(Option, group="Reading results")
_statistic = partial(Option, group="Scores that are not means")
Columns = Annotated[
    Mapping[str, str] | None,
    _reading(None, "The column that plays a role, such as question=task_id.", metavar="ROLE=NAME"),
]
Sheet = Annotated[str | None, _reading(None, "The sheet of a workbook.")]
Results = Annotated[
    Any,
    Input(
        "Tables or harness logs of question-level results, or folders. NAME=PATH names a model.",
        python="Also data frames, lists of records, arrays shaped models x questions [x samples], "
        "or mappings from a model's name to its scores.",
        several="repeated",
    ),
]


class ReadOptions(TypedDict, total=False):
    """How to read results. Every analysis of scores takes these as keyword arguments."""

    columns: Columns
    cluster: Annotated[
        str | None,
        _reading(
            None, "The column that groups related questions, such as a repository or passage."
        ),
    ]
    metric: Annotated[
        str | Sequence[str] | None,
        _reading(
            None,
            "Which of several scores to read. Of several, each eval takes the first that it has.",
            several="repeated",
        ),
    ]
    filter: Annotated[
        str | Sequence[str] | None,
        _reading(None, "Which of lm-evaluation-harness's filters to read.", several="repeated"),
    ]
    split: Annotated[str | None, _reading(None, "Which of HELM's splits to read.")]
    trust_ids: Annotated[
        bool,
        _reading(False, "Pair questions by identifier even where logs show that they differ."),
    ]
    trust_scores: Annotated[
        bool, _reading(False, "Go by a log's samples even where they do not give its own total.")
    ]
    instances: Annotated[
        str | Path | None,
        _reading(None, "A file of a SWE-bench benchmark's ids, for results that do not list them."),
    ]
    show_text: Annotated[
        bool, _reading(False, "Show questions that are free text, in place of short labels.")
    ]
    sheet: Sheet
    encoding: Encoding
    statistic: Annotated[
        str | None,
        _statistic(
            None,
            "In place of the mean: f1, macro-f1, mcc, bleu or chrf, of predictions and references; "
            "or median, or a percentile such as p95, of scores.",
            check=asked_for,
            metavar="NAME",
        ),
    ]
    reference: Annotated[
        str | Path | Sequence[Any] | None,
        _statistic(
            None,
            "A text file of the right answers, one on each line. Each model's results are then a "
            "text file of its predictions, in the same order.",
            python="Lists or arrays can stand for either.",
            several="repeated",
            metavar="FILE",
            reported=False,
        ),
    ]
    positive: Annotated[
        str | int | None,
        _statistic(None, "The class that f1 is of, unless it is 1, true or yes.", metavar="LABEL"),
    ]
    tokenize: Annotated[
        Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"] | None,
        _statistic(None, "sacrebleu's tokenizer for bleu. By default 13a, or zh for Chinese."),
    ]


@dataclass(frozen=True)
class Schedule:
    """What a log says of its run as a whole."""

    questions: int
    epochs: int
    shuffled: bool
    finished: bool


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    source: str
    """What to call the input in messages."""
    notes: list[Note] = field(default_factory=list)
    percent: bool = False
    """Whether scores were written with %."""
    lower_is_better: Mapping[str, bool] = field(default_factory=dict)
    """By eval: True as its log says, and False for log-likelihoods, which pass for the opposite."""
    left_out: list[str] = field(default_factory=list)
    """The tasks, logs and tables that were given but yield no rows."""
    unused_metrics: list[str] = field(default_factory=list)
    """Those that were asked for, and that no eval was read with."""
    score_names: list[str] = field(default_factory=list)
    """What the inputs call the scores that were read."""
    has_plain_scores: bool = False
    """Whether a table's score has no telling name, so that its eval's may say what it is."""
    scales: Mapping[str, Scale] = field(default_factory=dict)
    """By eval, where the scores no longer show it."""
    unscored_questions: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(schema=dict.fromkeys(_CELL, LABEL))
    )
    """The eval, model and question of each that has samples, but none with a score."""
    wording: str | None = None
    """The table's column, such as `prompt`, whose hashes the frame has as `wording`."""
    schedules: Mapping[tuple[str, str], Schedule] = field(default_factory=dict)
    """By eval and model."""
    pooled: bool = False
    """Whether the user gave runs one name, or left out a column that may tell them apart."""
    in_one_folder: bool = False
    """Whether the models are in the order of a folder's files, which nobody chose."""


def unanswered(rows: pl.DataFrame, scored: pl.DataFrame) -> pl.DataFrame:
    """One of `rows` for each question that is not among the `scored`."""
    if not rows["score"].has_nulls():
        return rows.clear()
    cell = [role for role in _CELL if role in rows]
    blank = rows.filter(pl.col("score").is_null()).drop_nulls(cell)
    blank = blank.unique(cell, keep="first", maintain_order=True)
    return blank.join(scored.select(cell), on=cell, how="anti", maintain_order="left")


@dataclass(frozen=True)
class Arguments:
    """What a task was run with. They are private, and are read only to tell evals apart."""

    values: Mapping[str, str]
    """As JSON."""
    passed: tuple[str, ...]
    """Those that were not left to their defaults."""


@dataclass(kw_only=True, eq=False)
class Part:
    """The rows of one table or one run of a harness, before they are joined with the rest."""

    frame: pl.DataFrame
    """A question with no scored sample has one row, whose score is null."""
    path: Path
    """What tells this part from others like it. It need not exist."""
    files: tuple[Path, ...] = ()
    states_model: bool
    """Whether the content names its models, which are otherwise named after the file."""
    is_log: bool = False
    percent: bool = False
    wording: str | None = None
    arguments: Arguments | None = None
    lower_is_better: bool | None = None
    schedule: Schedule | None = None
    folder: Path | None = None
    """The argument, if that was a folder."""
    given_name: str | None = None

    def label(self, column: str, text: str) -> None:
        self.frame = self.frame.with_columns(pl.lit(text, LABEL).alias(column))

    def distinct(self, column: str) -> list[str]:
        return self.frame[column].unique(maintain_order=True).to_list()
