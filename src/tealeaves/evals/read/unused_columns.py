"""Columns that tell a question's rows apart, so that the rows are not samples of one thing."""

import re

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.choices import Choices
from tealeaves.evals.read.samples import CELL, INDEXES, may_repeat
from tealeaves.io.headers import header_key
from tealeaves.io.numbers import holds_numbers
from tealeaves.messages import option

_COUNTERS = re.compile(
    r"(sample|trial|rep|repeat|repetition|replicate|epoch|attempt|try|iter|iteration|draw"
    r"|rollout|generation|completion|response)(_?(id|idx|index|no|num|number))?"
)
_SEEDS = {"seed", "run"}
_SETTINGS = _SEEDS | {
    *("temperature", "temp", "prompt", "template", "split", "subset", "subject", "category"),
    *("task", "dataset", "language", "lang", "shot", "shots", "fewshot", "checkpoint", "step"),
    *("version", "variant", "condition", "config", "setting", "model", "turn"),
}
# The share of a model's questions that must follow a design, which leaves room for lost rows.
_REGULAR = 0.9
# With fewer questions, one model of many may look regular by chance.
_ENOUGH_QUESTIONS = 10


def names_evals(frame: pl.DataFrame) -> bool:
    """Whether a column such as `task` groups questions, as it could also describe each one."""
    pairs = frame.select("eval", "question").drop_nulls("question").unique()
    sizes = pairs.group_by("eval").len()["len"]
    return not pairs["eval"].has_nulls() and 2 * (sizes > 1).sum() >= len(sizes)


def with_one_metric(frame: pl.DataFrame, source: str, choices: Choices) -> pl.DataFrame:
    """The rows of other metrics are blanked, so that rows keep their numbers."""
    labels = frame.select(role for role in (*CELL, "metric") if role in frame).drop_nulls()
    if holds_numbers(labels["metric"].unique()):
        return frame.drop("metric")
    name = pl.col("eval").cast(pl.String) if "eval" in frame else pl.lit(source)
    picked = {}
    for (key,), rows in labels.group_by(name, maintain_order=True):
        cells = rows.unique(maintain_order=True)
        if choices.asked("metric") or cells.drop("metric").is_duplicated().any():
            offered = cells["metric"].unique(maintain_order=True).to_list()
            picked[key] = choices.pick("metric", key, offered, source, defaults=())
    wanted = name.replace_strict(picked, default=None, return_dtype=pl.String)
    kept = wanted.is_null() | pl.col("metric").cast(pl.String).eq_missing(wanted)
    return frame.select(pl.when(kept).then(pl.exclude("metric")).name.keep())


def check_unused(frame: pl.DataFrame, table: pl.LazyFrame, unused: list[str], source: str) -> None:
    """Stop if one of `table`'s unused columns is a factor. `frame` has its rows, in order."""
    schema = table.collect_schema()
    names = [
        name
        for name in unused
        if not (schema[name].is_nested() or _COUNTERS.fullmatch(header_key(name)))
    ]
    keys = [role for role in (*CELL, *INDEXES) if role in frame]
    if not names or not may_repeat(frame, keys):
        return
    columns = [pl.nth(schema.names().index(name)) for name in names]
    # Only short values are kept whole, since a column may hold transcripts.
    levels = table.select(
        pl.coalesce(column.cast(pl.Int64, strict=False), column.hash().reinterpret(signed=True))
        if schema[name] == pl.String or schema[name].is_integer()
        else column.hash().reinterpret(signed=True)
        for name, column in zip(names, columns, strict=True)
    ).collect(engine="streaming")
    owners = [role for role in ("eval", "model") if role in frame]
    owner = pl.struct(pl.col(owners).to_physical()).hash() if owners else pl.lit(0)
    rows = frame.select(cell=pl.struct(pl.col(keys).to_physical()).hash(), owner=owner)
    repeated = frame["question"].is_not_null() & rows["cell"].is_duplicated()
    rows, levels = rows.filter(repeated), levels.head(len(frame)).filter(repeated)
    for name, level in zip(names, levels, strict=True):
        words = set(header_key(name).split("_"))
        if level.n_unique() > 1 and _is_factor(rows.with_columns(level=level), words):
            cause = f"column {name!r} tells apart the rows of one question"
            raise InputError(source, cause, _remedy(name, words, "model" in frame))


def _is_factor(rows: pl.DataFrame, words: set[str]) -> bool:
    """A factor has the same few levels, each as often, on question after question."""
    level, times = pl.col("level"), pl.col("len")
    if words == {"question"}:
        return rows.select("cell", "level").n_unique() > rows["cell"].n_unique()
    if 2 * rows["level"].n_unique() > len(rows):
        return False
    groups = rows.group_by("owner", "cell", "level").len()
    groups = groups.with_columns(
        levels=pl.len().over("cell"), usual=times == times.median().over("owner", "level")
    )
    most, first = pl.col("levels").max(), pl.col("cell").is_first_distinct()
    owners = groups.group_by("owner").agg(
        questions=first.sum(),
        few=(most > 1) & (level.n_unique() <= most),
        regular=(pl.col("usual").mean() >= _REGULAR)
        & ((pl.col("levels") > 1).filter(first).mean() >= _REGULAR),
        counts_up=level.min().is_in([0, 1])
        & (level.max() == level.min() + most - 1)
        & (times.max() == 1),
    )
    if words & _SETTINGS:
        return owners["few"].any()
    designed = owners["few"] & owners["regular"] & ~owners["counts_up"]
    return designed.all() or (designed & (owners["questions"] >= _ENOUGH_QUESTIONS)).any()


def _remedy(name: str, words: set[str], has_models: bool) -> str:
    if words == {"question"}:
        return (
            f"Give each question its own identifier, or add {option('columns', {'question': name})}"
        )
    if words & _SEEDS:
        return (
            f"Add {option('columns', {'sample': name})} if it only changes the sampling, "
            f"or {option('columns', {'run': name})} if each is a training run"
        )
    as_model = "" if has_models else f"{option('columns', {'model': name})} if it names models, "
    return (
        f"Add {as_model}{option('columns', {'eval': name})} to analyse each value apart, "
        f"or {option('columns', {'sample': name})} to average over them; or keep the rows of one "
        "value"
    )
