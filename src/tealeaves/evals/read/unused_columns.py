"""Columns that tell a question's rows apart, so that the rows are not samples of one thing."""

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.columns import Layout
from tealeaves.evals.read.samples import CELL, INDEXES, may_repeat
from tealeaves.messages import Note, listed, option

_SEEDS = {"seed", "run"}
_TRIES = {"attempt", "try", "retry", "retries"}
_OUTCOMES = {"finish", "status", "stop", "truncated", "timeout", "cached", "choice", "extracted"}
# The share of a model's questions that must follow a design, which leaves room for lost rows.
_REGULAR = 0.9
# With fewer questions, one model of many may look regular by chance.
_ENOUGH_QUESTIONS = 10
# A design shows in this many of a model's questions, however many more it has.
_JUDGED_QUESTIONS = 200


def names_evals(frame: pl.DataFrame) -> bool:
    """Whether a column such as `task` groups questions, as it could also describe each one."""
    question = pl.col("question").to_physical()
    rows = frame.lazy().drop_nulls("question").group_by("eval")
    evals = rows.agg(several=question.min() != question.max()).collect(engine="streaming")
    return not evals["eval"].has_nulls() and 2 * evals["several"].sum() >= len(evals)


def check_unused(frame: pl.DataFrame, layout: Layout) -> None:
    """Stop if a column with no role is a factor. `frame` has the table's rows, in order."""
    keys = [role for role in (*CELL, *INDEXES) if role in frame]
    if not (layout.free or layout.models) or not may_repeat(frame, keys):
        return
    names = _suspects(layout)
    owners = [role for role in ("eval", "model") if role in frame]
    owner = pl.struct(pl.col(owners).to_physical()).hash() if owners else pl.lit(0)
    rows = frame.select(cell=pl.struct(pl.col(keys).to_physical()).hash(), owner=owner)
    rows = rows.with_columns(size=pl.len().over("cell"))
    repeated = frame["question"].is_not_null() & (rows["size"] > 1)
    if not (names and repeated.any()):
        return
    # Only hashes are kept, since a column may hold transcripts.
    hashes = {str(number): layout.fields.column(name).hash() for number, name in enumerate(names)}
    rows, levels = rows.filter(repeated), layout.fields.collect(hashes).filter(repeated)
    stride = (1 / pl.col("size")).sum().over("owner") // _JUDGED_QUESTIONS + 1
    rows = rows.with_columns(judged=pl.col("cell") % stride.cast(pl.UInt64) == 0)
    for name, level in zip(names, levels, strict=True):
        leveled = rows.with_columns(level=level)
        if (level != level[0]).any() and _is_factor(leveled, name, name in layout.models.values()):
            once_each = leveled.select("cell", "level").n_unique() == len(leveled)
            cause = f"column {name!r} tells apart the rows of one question"
            raise InputError(layout.source, cause, _remedy(name, layout, once_each))
    if not (layout.models or {"model", "sample"} & set(layout.roles)):
        text = (
            f"{layout.source} has no model column, so repeated questions are samples of one model. "
            f"If one of {listed(names, 4)} names models, add "
            f"{option('columns', {'model': 'NAME'})}."
        )
        layout.notes.append(Note("no-model-column", text))


def check_retries(frame: pl.DataFrame, layout: Layout) -> None:
    """A question that is tried again only after a failure has no samples to average."""
    column = next((name for name in layout.free if _TRIES & {*vocabulary.words_of(name)}), None)
    if column is None or "sample" in frame or "count" in frame:
        return
    keys = [role for role in (*CELL, *INDEXES) if role in frame]
    scored = frame.lazy().drop_nulls(["question", "score"])
    cells = scored.group_by(keys).agg(tries=pl.len(), passes=(pl.col("score") != 0).sum()).collect()
    tries, passes = cells["tries"], cells["passes"]
    if (tries > 1).any() and (passes <= 1).all() and (passes == tries).any():
        raise InputError(
            layout.source,
            f"only questions that failed have another row, so {column!r} may count retries",
            "Keep each question's first try or its last, or average them with "
            f"{layout.ignoring(column)}",
        )


def _suspects(layout: Layout) -> list[str]:
    """A score is no factor, but in a wide table a flag would be taken for a model."""
    leaves = [name for name in layout.free_leaves if name not in layout.fields.names]
    # A record is judged whole, unless some of its fields have been given a part.
    used = (*layout.roles.values(), *layout.models.values(), *layout.ignored)
    opened = tuple(f"{n}." for n in layout.free if any(one.startswith(f"{n}.") for one in used))
    whole = [name for name in layout.free if f"{name}." not in opened]
    inner = [name for name in leaves if not vocabulary.is_output(name)]
    models = [] if "models" in layout.asked else layout.models.values()
    return [name for name in (*inner, *whole, *models) if not vocabulary.is_counter(_last(name))]


def _last(name: str) -> str:
    return name.rpartition(".")[2] or name


def _is_factor(rows: pl.DataFrame, name: str, may_be_scores: bool) -> bool:
    """A factor has the same few levels on question after question, or the name of a setting."""
    level, times = pl.col("level"), pl.col("len")
    settings = set() if may_be_scores else vocabulary.setting_in(name)
    # A seed or a run's identifier may be new in every row.
    plainly = settings and not settings & _SEEDS and vocabulary.is_only_setting(_last(name))
    if plainly or vocabulary.words_of(name) == ["question"]:
        return rows.select("cell", "level").n_unique() > rows["cell"].n_unique()
    if not settings:
        rows = rows.filter("judged")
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
        everywhere=(pl.col("levels") > 1).filter(first).mean() >= _REGULAR,
        balanced=pl.col("usual").mean() >= _REGULAR,
    )
    if settings:
        return owners["few"].any()
    crossed, enough = owners["few"] & owners["everywhere"], owners["questions"] >= _ENOUGH_QUESTIONS
    designed = crossed & owners["balanced"]
    if may_be_scores:
        return (designed & enough).any()
    # With many samples, an outcome too takes each of its values on every question.
    outcome = (
        vocabulary.is_output(name)
        or vocabulary.measure_and_owner(name)[0]
        or not _OUTCOMES.isdisjoint(vocabulary.words_of(name))
    )
    return (designed & enough).any() if outcome else designed.all() or (crossed & enough).any()


def _remedy(name: str, layout: Layout, once_each: bool) -> str:
    def as_role(role: str) -> str:
        """The column joins the one that has the role already."""
        column = f"{layout.roles[role]}+{name}" if role in layout.roles else name
        return option("columns", {role: column})

    if vocabulary.words_of(name) == ["question"]:
        return (
            f"Give each question its own identifier, or add {option('columns', {'question': name})}"
        )
    pooled = as_role("sample") if once_each else layout.ignoring(name)
    if vocabulary.setting_in(name) & _SEEDS:
        return (
            f"Add {pooled} if it only changes the sampling, or {as_role('run')} if each is a "
            "training run"
        )
    ways = [f"{as_role('eval')} to analyse each value apart"]
    if {"judge", "grader", "rater", "annotator", "evaluator"} & set(vocabulary.words_of(name)):
        ways.insert(0, f"{as_role('judge')} if each scores the same answers")
    elif not layout.models:
        ways.insert(0, f"{as_role('model')} if its values are models to compare")
    if "metric" not in layout.roles and set(vocabulary.words_of(name)) & {"name", "key", "scorer"}:
        ways.insert(0, f"{as_role('metric')} if it names metrics")
    return f"Add {', '.join(ways)}, or {pooled} to average over them; or keep the rows of one value"
