"""Read a published table: a row for each result, or a paper's grid of models and benchmarks."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Annotated, Any, TypedDict

import polars as pl

from tealeaves.errors import InputError, OptionError, check_choice
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.rows import Sheet
from tealeaves.io import streams
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.numbers import holds_numbers, numbers_of, refuse
from tealeaves.io.paths import as_path, is_path
from tealeaves.io.tables import Table, is_total, no_column, repeated_column
from tealeaves.messages import Note, listed, option
from tealeaves.options import Encoding, Option
from tealeaves.stats.power import MOST

_SPELLINGS = {
    "model": ("model", "models", "model_name", "name", "system", "method"),
    "accuracy": ("accuracy", "acc", "pass1", "pass@1", "pass_rate"),
    "questions": ("questions", "n", "#_questions", "n_questions", "num_questions"),
    "eval": ("eval", "benchmark", "benchmarks", "benchmark_id", "task", "dataset"),
}
# In a grid these may be a benchmark or the mean of them all.
_MAYBE_ACCURACY = ("score", "mean")
_ABOUT_THE_ROW = re.compile(
    r"(^|[^a-z])(params?|parameters|size|year|date|rank|cost|price|tokens|latency|shots?$|context"
    r"|flops|se|sd|std|stderr|ci|elo|ppl|perplexity|loss|delta|index|unnamed|tok)($|[^a-z])|^[#δ]?$"
)
# What a paper sets among its models, though it is none.
_NO_MODEL = re.compile(
    r"((#|n|num)_?)?shots?|(δ|∆|diff|difference|gain|improvement|change)(_?\(.*|_(vs|over).*)?"
)
# A judge's marks are no share of the questions.
_MARKS = r"(?i)\bmt[\W_]?bench|(/|out of |\b[01] ?[-–] ?)(5|10)\b"
_GRADED = (
    r"(?i)(^|[^a-z])(coherence|fluency|grade|helpfulness|likert|mos|naturalness|quality|rating"
    r"|relevance|stars)($|[^a-z])"
)
# Rates that papers hold down, besides the losses that any table of scores may have.
_UNWANTED = re.compile(
    r"\b(asr|eer|mce|over ?refusals?|false (positive|negative)s?)\b|\berr(ors?)?( \d+)?$"
)
_COUNTS = ("correct", "n_correct", "num_correct", "#_correct")
_MAYBE_COUNTS = ("score", *_COUNTS, "solved", "passed", "resolved")
# Bold, footnote marks, an error bar, or a remark such as (5-shot).
_DECORATION = r"[*†‡§¶]|\s*(±|\+/-|\+-).*$|\s*\([^)]*\)\s*$"
_SIZE_IN_NAME = r"(?i)\s*[(\[]\s*n\s*=\s*([\d.,\s]*\d)\s*[)\]]"
_PERCENT_IN_NAME = r"\W*[%％]\W*"
# Beside results of this size or more, 0.84 is more likely 84% than 0.84%.
_LARGE_PERCENTAGE = 10
# The most questions that these have, to catch a size that was meant for another benchmark.
_MOST_QUESTIONS = {
    r"aime(20)?2\d": 30,
    r"humaneval(plus)?": 164,
    r"gpqa(d|diamond)": 198,
    r"math500|swebenchverified": 500,
    r"ifeval": 834,  # Its instructions, of which a prompt may have several.
    r"gpqa": 546,
    r"mbpp(plus)?": 974,
    r"gsm8k": 1319,
}
_TO_JUDGE = "Add ↑ to a name if higher is better, or once you have taken its rates from 100%"


class AccuracyOptions(TypedDict, total=False):
    questions: Annotated[
        int | None,
        Option(None, "The size of an eval, where the table lacks it.", least=2, most=int(MOST)),
    ]
    sizes: Annotated[
        Mapping[str, int] | None,
        Option(None, "Each benchmark's number of questions, such as GSM8K=1319.", metavar="NAME=N"),
    ]
    columns: Annotated[
        Mapping[str, str] | None,
        Option(None, "The column that is model, accuracy, questions or eval.", metavar="ROLE=NAME"),
    ]
    sheet: Sheet
    encoding: Encoding


def read_accuracies(
    results: Any, options: AccuracyOptions, notes: list[Note]
) -> tuple[pl.DataFrame, float]:
    """Rows of eval, model, accuracy and questions; and the accuracy of a perfect score."""
    table = _table(results, options)
    found = _roles(table, options["columns"] or {})
    if "accuracy" in found:
        name = streams.name_of(as_path(results)) if is_path(results) else "eval"
        rows = _listed_results(table, found, name, notes)
    else:
        rows = _grid_results(table, found, options, notes)
    rows = _with_sizes(rows, table.source, options, notes, in_grid="accuracy" not in found)
    if "correct" in found:
        rows = _from_counts(rows, found["correct"], table.source)
    elif header_key(found.get("accuracy", "")) in _MAYBE_COUNTS:
        _check_not_counts(rows, found["accuracy"], table.source)
    if len(twice := rows.filter(rows.select("eval", "model").is_duplicated())["model"]):
        remedy = (
            f"Keep one, or name the column that tells them apart with "
            f"{option('columns', {'eval': 'NAME'})}. For a row a question, use tealeaves noise"
        )
        raise InputError(table.source, f"{twice[0]!r} has more than one row", remedy)
    _check_not_grades(rows, found.get("accuracy"), table.source)
    return rows.select("eval", "model", "accuracy", "questions"), _scale(rows, table.source)


def _table(results: Any, options: AccuracyOptions) -> Table:
    if isinstance(results, Mapping):
        results = [{"model": str(model), "accuracy": str(one)} for model, one in results.items()]
    if isinstance(results, list):
        results = pl.DataFrame(results, strict=False, infer_schema_length=None)
    expect = [*chain(*_SPELLINGS.values()), *(options["columns"] or {}).values()]
    return Table.read(results, "results", expect, options["encoding"], options["sheet"])


def _bare(name: str) -> str:
    return re.sub(_PERCENT_IN_NAME, "", re.sub(_SIZE_IN_NAME, "", name)).strip(" ↑*")


def _roles(table: Table, asked: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for role, name in asked.items():
        check_choice("columns", role, _SPELLINGS)
        found[role] = table.require(name, remedy=f"Name one of those as the {role}")
    free = [name for name in table.frame.columns if name not in found.values()]

    def find(*spellings: str) -> str | None:
        wanted = find_column(map(_bare, free), *spellings) or "\0"
        named = [name for name in free if header_key(_bare(name)) == header_key(wanted)]
        if len(named) > 1:
            raise repeated_column(named[0], table.source)
        return next(iter(named), None)

    found = {role: own for role, names in _SPELLINGS.items() if (own := find(*names))} | found
    if "accuracy" not in found and "model" in found and (correct := find(*_COUNTS)):
        found["accuracy"] = correct
        if total := found.get("questions") or find("total", "out_of"):
            found["questions"] = total
            if "%" not in correct + "".join(table.labels(correct).drop_nulls()):
                found["correct"] = correct
    if "accuracy" not in found and (score := find(*_MAYBE_ACCURACY)):
        in_rows = "model" in found and ("eval" in found or "questions" in found)
        if in_rows or _grid_columns(table, found) == [score]:
            found["accuracy"] = score
    if "model" not in found and ("eval" not in found or "accuracy" in found):
        remedy = f"Add one, or name it with {option('columns', {'model': 'NAME'})}"
        raise InputError(table.source, no_column("model", table.frame.columns), remedy)
    return found


def _undecorated(table: Table, column: str) -> pl.Series:
    return table.labels(column).str.replace_all(_DECORATION, "")


def _is_no_result(name: str, role: str) -> bool:
    """Such as a row of gains among the models, or an error rate among the benchmarks."""
    if role == "model":
        return _NO_MODEL.fullmatch(header_key(name)) is not None
    return re.search(_MARKS, name) is not None or _is_loss(name)


def _is_loss(name: str) -> bool:
    if "↓" in name or "↑" in name:
        return "↓" in name
    return vocabulary.is_loss(name) or bool(_UNWANTED.search(" ".join(vocabulary.words_of(name))))


def _only_losses(names: list[str], source: str) -> InputError:
    return InputError(source, f"lower seems to be better on {listed(names)}", _TO_JUDGE)


def _losses_left_out(names: Iterable[str], source: str) -> list[Note]:
    if not (losses := [*filter(_is_loss, names)]):
        return []
    text = f"{source}: left out {listed(losses)}, where lower seems to be better. {_TO_JUDGE}."
    return [Note("lower-is-better", text)]


def _grid_columns(table: Table, found: Mapping[str, str]) -> list[str]:
    return [
        name
        for name in table.frame.columns
        if name not in found.values()
        and not table.frame[name].dtype.is_nested()
        and not ("model" in found and _ABOUT_THE_ROW.search(header_key(name)))
        and not _is_no_result(name, "eval" if "model" in found else "model")
        and holds_numbers(_undecorated(table, name))
    ]


def _accuracies(table: Table, column: str, written: pl.Series) -> pl.DataFrame:
    """As written, and whether the value or its heading says that it is a percentage."""
    signed = written.str.contains("[%％]").fill_null(False)
    values = numbers_of(written.str.replace(r"\s*[%％]", ""), column, table.source)
    wrong = ~values.is_between(0, 100).fill_null(True)
    refuse(wrong, written, column, table.source, "a share or a percentage")
    is_gain = written.str.starts_with("+").fill_null(False)
    refuse(is_gain, written, column, table.source, "a result, not a gain over another")
    headed = bool(re.search(_PERCENT_IN_NAME, column))
    return pl.DataFrame({"accuracy": values, "percent": signed | headed})


def _stated_sizes(table: Table, column: str | None) -> pl.Series:
    return table.numbers(column, whole=True) if column else table.labels(None).cast(pl.Float64)


def _listed_results(
    table: Table, found: Mapping[str, str], name: str, notes: list[Note]
) -> pl.DataFrame:
    if _is_loss(column := found["accuracy"]):
        raise _only_losses([column], table.source)
    # The words that say which way each row runs.
    about = [found.get("eval"), find_column(table.frame.columns, "metric")]
    words = pl.DataFrame({str(at): table.labels(one) for at, one in enumerate(about)})
    labels = words.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    losses = [*filter(_is_loss, labels.unique(maintain_order=True))]
    is_loss = labels.is_in(losses)
    if losses and is_loss.all():
        raise _only_losses(losses, table.source)
    notes += _losses_left_out(losses, table.source)
    written = _undecorated(table, column).set(is_loss, None)
    if "correct" in found:
        counts = numbers_of(written, column, table.source, whole=True)
        rows = pl.DataFrame({"accuracy": counts}).with_columns(percent=False)
    else:
        rows = _accuracies(table, column, written)
    rows = rows.with_columns(
        model=table.labels(found["model"]),
        eval=table.labels(found["eval"]) if "eval" in found else pl.lit(name),
        questions=_stated_sizes(table, found.get("questions")),
    )
    is_result = rows.select(~is_total(pl.col("model"), pl.col("eval"))).to_series() & ~is_loss
    for role in ("model", "eval", "accuracy"):
        table.check_filled(found.get(role, role), rows[role], is_result)
    if len(marked := rows.filter(pl.col("eval").str.contains(_MARKS), ~pl.col("percent"))):
        cause = f"{marked['eval'][0]} is scored in marks, which are no share of its questions"
        raise InputError(
            table.source, cause, "Remove it; for a row a question, use tealeaves noise"
        )
    return rows.filter(is_result)


def _grid_results(
    table: Table, found: Mapping[str, str], options: AccuracyOptions, notes: list[Note]
) -> pl.DataFrame:
    """Models run down the table and benchmarks across it, or the other way round."""
    down, across = ("model", "eval") if "model" in found else ("eval", "model")
    columns = _grid_columns(table, found)
    if not columns and (losses := [*filter(_is_loss, table.frame.columns)]):
        raise _only_losses(losses, table.source)
    if not columns or across in found or (down == "model" and "questions" in found):
        remedy = f"Add one, or name it with {option('columns', {'accuracy': 'NAME'})}"
        raise InputError(table.source, no_column("accuracy", table.frame.columns), remedy)
    labels = table.labels(found[down]).str.strip_chars("*")
    gives_sizes = labels.map_elements(header_key, pl.String).is_in(_SPELLINGS["questions"])
    gives_sizes = gives_sizes.fill_null(False)
    unread = [name for name in labels.drop_nulls() if _is_no_result(name, down)]
    skipped = gives_sizes | labels.is_in(unread).fill_null(False)
    if down == "model" and options["sizes"] and not options["questions"]:
        # Other columns may hold anything, such as a rating out of ten.
        sized = [name for name in columns if find_column(options["sizes"], _bare(name))]
        columns = columns if gives_sizes.any() else sized or columns
    parts = []
    for name in columns:
        if name != name.strip():
            raise repeated_column(name, table.source)
        written = _undecorated(table, name)
        sizes = numbers_of(written.filter(gives_sizes), name, table.source, whole=True)
        part = _accuracies(table, name, written.set(skipped, None))
        table.check_filled(found[down], labels, part["accuracy"].is_not_null())
        stated = _stated_sizes(table, found.get("questions"))
        stated = stated.fill_null(sizes[0]) if sizes.count() else stated
        parts.append(
            part.with_columns(labels.alias(down), pl.lit(name).alias(across), questions=stated)
        )
    rows = pl.concat(parts).drop_nulls("accuracy")
    in_name = rows["eval"].str.extract(_SIZE_IN_NAME)
    rows = rows.with_columns(
        pl.col("eval", "model").map_elements(_bare, pl.String),
        questions=pl.col("questions").fill_null(numbers_of(in_name, "n", table.source, whole=True)),
        percent=pl.col("percent") | pl.col("eval").str.contains(_PERCENT_IN_NAME),
    ).filter(~is_total(pl.col("eval")), ~is_total(pl.col("model")))
    read = {*rows[across], *map(_bare, found.values())}
    text = (
        f"{table.source}: read each column as {'a benchmark' if across == 'eval' else 'a model'}."
    )
    others = [name for name in table.frame.columns if name and _bare(name) not in read] + unread
    if others:
        text += f" Left out: {listed(others)}."
    notes.append(Note("grid-table", text))
    notes += _losses_left_out(others, table.source)
    return rows


def _with_sizes(
    rows: pl.DataFrame, source: str, options: AccuracyOptions, notes: list[Note], *, in_grid: bool
) -> pl.DataFrame:
    """What the table states comes first, and the options only fill its gaps."""
    if rows.is_empty():
        raise InputError(source, "the table has no results", "Give it a row for each model")
    evals, size = rows["eval"].unique(maintain_order=True).to_list(), pl.col("questions")
    given = dict.fromkeys(evals, options["questions"] and float(options["questions"]))
    for name, count in (options["sizes"] or {}).items():
        if (own := find_column(evals, name)) is None:
            raise OptionError("sizes", f"there is no {name!r}", f"Choose from {listed(evals, 20)}")
        given[own] = numbers_of(pl.Series([str(count)]), name, option("sizes"), whole=True).item()
    rows = rows.with_columns(given=pl.col("eval").replace_strict(given, return_dtype=pl.Float64))
    if len(kept := rows.filter(size != pl.col("given"))["eval"].unique(maintain_order=True)):
        notes.append(Note("stated-size", f"Kept the size that the table gives {listed(kept)}."))
    if len(evals) > 1 and options["questions"]:
        named = {find_column(evals, name) for name in options["sizes"] or {}}
        bare = rows.filter(size.is_null())["eval"].unique(maintain_order=True)
        _check_shared_size([name for name in bare if name not in named], options["questions"])
    rows = rows.with_columns(size.fill_null(pl.col("given")))
    if len(unsized := rows.filter(size.is_null())["eval"].unique(maintain_order=True)):
        remedy = f"Give it with {option('questions')}"
        if in_grid or len(evals) > 1:
            remedy = f"Give it for each, as in {option('sizes', dict.fromkeys(unsized[:3], 'N'))}"
        if not in_grid:
            remedy += f", or name its column with {option('columns', {'questions': 'NAME'})}"
        raise InputError(source, f"the number of questions in {listed(unsized)} is unknown", remedy)
    if len(odd := rows.filter(~size.is_between(2, 1e12) | (size != size.round()))):
        cause = f"{odd['eval'][0]} is said to have {odd['questions'][0]:g} questions"
        raise InputError(source, cause, "Make it a whole number from 2")
    return rows


def _check_shared_size(evals: list[str], questions: int) -> None:
    for name in evals:
        for pattern, most in _MOST_QUESTIONS.items():
            if questions > most and re.fullmatch(pattern, "".join(vocabulary.words_of(name))):
                cause = f"it would hold for {name} too, which has at most {most:,} questions"
                remedy = f"Give each benchmark its own size, as in {option('sizes', {name: most})}"
                raise OptionError("questions", cause, remedy)


def _from_counts(rows: pl.DataFrame, column: str, source: str) -> pl.DataFrame:
    count, size = pl.col("accuracy"), pl.col("questions")
    if len(odd := rows.filter(~count.is_between(0, size) | (count != count.round()))):
        cause = (
            f"{odd['model'][0]}'s {odd['accuracy'][0]:g} in column {column!r} is no number of "
            "correct answers"
        )
        raise InputError(source, cause, "If it holds accuracies, call it accuracy")
    return rows.with_columns(count / size)


def _check_not_counts(rows: pl.DataFrame, column: str, source: str) -> None:
    """A score of 45 on 50 questions is as likely 90% as 45%."""
    score, size = pl.col("accuracy"), pl.col("questions")
    fits = ~pl.col("percent") & (score == score.round()) & (score <= size)
    if header_key(column) == "score":
        fits &= size < 100
    if rows.select(fits.all() & (score > 1).any()).item():
        cause = f"column {column!r} could hold percentages, or numbers of correct answers"
        raise InputError(source, cause, "Write each result as a percentage, with a % sign")


def _check_not_grades(rows: pl.DataFrame, column: str | None, source: str) -> None:
    """7.9 may be a mean grade out of ten, unless a name or another result shows percentages."""
    score, name = pl.col("accuracy"), pl.col("eval")
    small = ~pl.col("percent") & (score <= 10)
    in_header = any(re.search(pattern, column or "") for pattern in (_GRADED, _MARKS))
    graded = name.str.contains(_GRADED) | in_header
    unnamed = column is None or header_key(_bare(column)) in _MAYBE_ACCURACY
    doubtful = (graded & small.all().over("eval")) | (
        pl.lit(unnamed) & (small & (score >= 1)).all()
    )
    if len(odd := rows.filter(doubtful, score > 1)):
        eval_name, model, value = odd.select("eval", "model", "accuracy").row(0)
        raise InputError(
            source,
            f"{model}'s {value:g} on {eval_name} could be {value:g}% or a mean grade",
            "Write percentages with a % sign. Remove grades, whose noise a mean does not show; for "
            "a row a question, use tealeaves noise",
        )


def _scale(rows: pl.DataFrame, source: str) -> float:
    accuracy, marked = pl.col("accuracy"), pl.col("percent")
    if not rows.select((marked | (accuracy > 1)).any()).item():
        return 1
    least = accuracy.filter((accuracy > 1) & ~marked).min().over("eval")
    among_small = (least < _LARGE_PERCENTAGE).fill_null(False)
    if len(odd := rows.filter(~marked, accuracy.is_between(0, 1, "right"), ~among_small)):
        name, model, value = odd.select("eval", "model", "accuracy").row(0)
        raise InputError(
            source,
            f"among percentages, {model}'s {value:g} on {name} could be {value:g}% or {value:.0%}",
            "Write it with a % sign, or write every result as a share from 0 to 1",
        )
    return 100
