"""Check that the same eval and identifier mean the same question in every log."""

import re
from collections import defaultdict

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.labels import label_of, shown
from tealeaves.evals.read.rows import LABEL, Part, ReadOptions
from tealeaves.evals.read.samples import CELL
from tealeaves.messages import Note, listed, option, plural

# A few questions of a data set may be true copies. More only look alike, as behind an image.
_MOST_ALIKE = 0.1


def pair_logs(parts: list[Part], source: str, options: ReadOptions, notes: list[Note]) -> None:
    if options["trust_ids"]:
        return
    for name, runs in _by_eval([part for part in parts if part.arguments]).items():
        _separate_variants(name, runs, options["show_text"], notes)
    confirm_pairing([part for part in parts if part.is_log], source, notes)


def confirm_pairing(parts: list[Part], source: str, notes: list[Note]) -> None:
    """For logs alone or tables alone, since they hash a question's content differently."""
    for name, runs in _by_eval([part for part in parts if "content" in part.frame]).items():
        _confirm(name, runs, source, notes)


def check_wording(tables: list[Part], source: str) -> None:
    """Each model may have prompts of its own. But one prompt under two numbers is a shuffle."""
    if not tables:
        return
    question, wording = pl.col("question").to_physical(), pl.col("wording")
    rows = pl.concat(part.frame.lazy().select(*CELL, "wording") for part in tables).drop_nulls()
    prompts = (
        rows.with_columns(reused=(wording.min() != wording.max()).over("eval", "question"))
        .filter("reused")
        .group_by("eval", "wording", "model")
        .agg(low=question.min(), high=question.max())
        .group_by("eval", "wording")
        .agg(moved=pl.min("low") != pl.max("low"), alike=(pl.col("low") != pl.col("high")).any())
        .collect()
    )
    moved = len(prompts.filter("moved", ~pl.col("alike")))
    if moved > max(1, _MOST_ALIKE * len(prompts)):
        column = tables[0].wording
        raise InputError(
            source,
            f"the models number their questions differently: {moved:,} values of {column!r} "
            "are under other identifiers",
            f"Pair them by it with {option('columns', {'question': column})}, or by identifier "
            f"anyway with {option('trust_ids', True)}",
        )


def check_splits(tables: list[Part], source: str) -> None:
    """Question 7 of the training set is not question 7 of the test set."""
    if len({split for part in tables for split in part.distinct("split")} - {None}) < 2:
        return
    rows = pl.concat(part.frame.select("eval", "question", "split") for part in tables).drop_nulls()
    split = pl.col("split").to_physical()
    if len(torn := rows.filter((split.min() != split.max()).over("eval", "question"))):
        raise InputError(
            source,
            f"column 'split' puts {plural(torn['question'].n_unique(), 'identifier')} in more "
            f"than one split: {listed(torn['split'].unique(maintain_order=True))}",
            f"Give results from one split, keep them apart with "
            f"{option('columns', {'eval': 'split'})}, or pair them anyway with "
            f"{option('trust_ids', True)}",
        )


def _by_eval(logs: list[Part]) -> dict[str, list[Part]]:
    """The evals that have several runs."""
    runs = defaultdict(list)
    for part in logs:
        runs[part.frame["eval"][0]].append(part)
    return {name: some for name, some in runs.items() if len(some) > 1}


def _separate_variants(name: str, runs: list[Part], show_text: bool, notes: list[Note]) -> None:
    """A task that is given other arguments is another eval."""
    given = [run.arguments for run in runs if run.arguments]
    passed = dict.fromkeys(key for one in given for key in one.passed)
    differing = [key for key in passed if len({one.values.get(key) for one in given}) > 1]
    if not differing:
        return
    lead = f"{name}: the runs differ in the task's {listed(differing)}"
    if _meant_to_be_paired(runs):
        notes.append(Note("task-arguments", f"{lead}, but hold the same questions."))
        return
    for run, one in zip(runs, given, strict=True):
        values = (f"{key}={_argument(one.values.get(key), show_text)}" for key in differing)
        run.label("eval", f"{name} ({', '.join(values)})")
    remedy = f"To read them as one, add {option('trust_ids', True)}"
    notes.append(Note("evals-from-arguments", f"{lead}, so they are separate evals. {remedy}."))


def _argument(value: str | None, show_text: bool) -> str:
    """Text may be a prompt or a key."""
    if value is None:
        return "default"
    harmless = re.fullmatch(r"true|false|null|-?[\d.]{1,8}", value)
    return value.strip('"') if harmless or show_text else label_of(value.strip('"'))


def _meant_to_be_paired(runs: list[Part]) -> bool:
    """The same questions, which the arguments only shuffled, or whose runs the user named."""
    first, *others = (_questions(run).sort("key", "question") for run in runs)
    if first.is_empty() or not all(one["key"].equals(first["key"]) for one in others):
        return False
    names = {run.given_name for run in runs} - {None}
    return len(names) == len(runs) or not any(one.equals(first) for one in others)


def _questions(run: Part) -> pl.DataFrame:
    """`key` is all that is known of a question, and `copy` counts those before it with that key."""
    detail = pl.col("detail") if "detail" in run.frame else pl.lit(None, pl.Int64)
    known = run.frame.drop_nulls("content").unique("question", keep="first", maintain_order=True)
    return known.select(
        pl.col("question").cast(pl.String),
        "content",
        key=pl.struct("content", detail=detail).hash(),
    ).with_columns(copy=pl.int_range(pl.len()).over("key"))


def _confirm(name: str, runs: list[Part], source: str, notes: list[Note]) -> None:
    each = [_questions(run).with_columns(run=number) for number, run in enumerate(runs)]
    rows = pl.concat(each)
    distinct = rows.filter(pl.col("copy").max().over("key") == 0)
    moved = len(_ambiguous(distinct, "key", "question"))
    reused = _ambiguous(rows, "question", "key")
    if moved and (len(reused) or 2 * moved > min(len(one) for one in each if len(one))):
        if len(distinct) < (1 - _MOST_ALIKE) * len(rows):
            raise _too_alike(name, source)
        _renumber(runs, rows)
        text = f"{name}: the runs number their questions differently; paired by content."
        notes.append(Note("paired-by-content", text))
    elif len(changed := _ambiguous(rows, "question", "content")):
        raise InputError(
            source,
            f"in {name}, the runs hold different content under the same identifier for "
            f"{plural(len(changed), 'question')} ({listed([*map(shown, changed.head(3))])})",
            "Run both on one version of the data, or pair them anyway with "
            f"{option('trust_ids', True)}",
        )
    elif len(reused) and all(one["key"].sort().equals(each[0]["key"].sort()) for one in each):
        raise _too_alike(name, source)


def _ambiguous(rows: pl.DataFrame, column: str, meaning: str) -> pl.Series:
    """The values of a column that go with more than one meaning."""
    pairs = rows.select(column, meaning).unique(maintain_order=True)[column]
    return pairs.filter(pairs.is_duplicated()).unique(maintain_order=True)


def _too_alike(name: str, source: str) -> InputError:
    cause = (
        f"in {name}, the runs order their questions differently, and many look the same in the logs"
    )
    return InputError(source, cause, "Give each question an id of its own, or do not shuffle them")


def _renumber(runs: list[Part], rows: pl.DataFrame) -> None:
    """Each question takes its identifier in the first run that has it, unless that is taken."""
    question = pl.col("question")
    free = pl.when(question.is_first_distinct()).then(question)
    names = rows.unique(["key", "copy"], keep="first", maintain_order=True).select(
        "key", "copy", name=free.otherwise(pl.format("{}#{}", question, pl.col("run") + 1))
    )
    named = rows.join(names, on=["key", "copy"])
    for number, run in enumerate(runs):
        ours = named.filter(run=number)
        renamed = question.cast(pl.String).replace(ours["question"], ours["name"])
        run.frame = run.frame.with_columns(renamed.cast(LABEL))
