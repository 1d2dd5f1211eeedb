"""Join the parts of the input: decide which are copies, shards, other evals or other models."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read import vocabulary
from tealeaves.evals.read.folders import arrange
from tealeaves.evals.read.labels import without_credentials
from tealeaves.evals.read.pairing import check_splits, check_wording, confirm_pairing, pair_logs
from tealeaves.evals.read.rows import LABEL, UNNAMED, Part, ReadOptions, unanswered
from tealeaves.evals.read.samples import CELL, INDEXES, without_repeats
from tealeaves.evals.read.spellings import check_spellings
from tealeaves.io.numbers import mixed_percentages
from tealeaves.io.paths import short_names
from tealeaves.messages import Note, listed

# For an eval and a model: the sets of parts that hold the same answer.
Clashes = dict[tuple[str, str], list[set[Part]]]

# Ever finer ways to tell runs apart. Parts that do not clash at one level stay together as shards.
_LEVELS: tuple[Callable[[Part], Path], ...] = (
    lambda part: part.folder or part.path.parent,
    lambda part: part.path.parent,
    lambda part: part.path,
)
_RUN_NUMBER = re.compile(r"(?<![a-z])(run|seed|rep|repeat|trial|attempt|epoch)[-_ =]?\d+", re.I)


def combine(
    parts: list[Part], source: str, options: ReadOptions, notes: list[Note]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The scored rows, and the questions for which a model has none."""
    parts = _without_copies(parts, notes)
    _hide_credentials(parts)
    pair_logs(parts, source, options, notes)
    _divide_evals([part for part in parts if "part" in part.frame])
    _name_evals(parts, source, notes)
    if len(parts) > 1:
        confirm_pairing([part for part in parts if not part.is_log], source, notes)
        _check_percentages(parts, source)
        _name_runs(parts, notes)
    check_wording([part for part in parts if part.wording], source)
    check_splits([part for part in parts if "split" in part.frame], source)
    spent = ("content", "detail", "wording", "part", "split")
    frames = [part.frame.drop(spent, strict=False) for part in parts]
    every = pl.concat(frames, how="diagonal") if len(parts) > 1 else frames[0]
    frame = every.drop_nulls("score") if every["score"].has_nulls() else every
    if "errored" in frame:
        frame = frame.with_columns(pl.col("errored").fill_null(False))
    if len(parts) > 1 and not any(part.is_log for part in parts):
        check_spellings(frame, source)
    if len(parts) > 1 and "sample" in frame:
        frame = without_repeats(frame, source, notes)
    return frame, unanswered(every, frame).select(CELL)


def _hide_credentials(parts: list[Part]) -> None:
    """A model may be known by its address."""
    if not LABEL.categories.to_series().str.contains("://", literal=True).any():
        return
    for part in parts:
        names = {name: without_credentials(name) for name in part.distinct("model")}
        if any(old != new for old, new in names.items()):
            model = pl.col("model").cast(pl.String).replace(names).cast(LABEL)
            part.frame = part.frame.with_columns(model)


def _divide_evals(logs: list[Part]) -> None:
    """By a key of their metadata. Several tasks keep their names, as their questions differ."""
    several = len({log.frame["eval"][0] for log in logs}) > 1
    name = pl.format("{}/{}", "eval", "part").cast(LABEL) if several else pl.col("part")
    for log in logs:
        log.frame = log.frame.with_columns(eval=name)


def _check_percentages(parts: list[Part], source: str) -> None:
    marked = {name: part for part in parts if part.percent for name in part.distinct("eval")}
    for part in parts:
        if marked and not part.percent:
            for name in part.frame.filter(pl.col("score") > 1)["eval"].unique():
                if name in marked:
                    raise mixed_percentages(source, marked[name].path, part.path)


def _without_copies(parts: list[Part], notes: list[Note]) -> list[Part]:
    kept, alike = [], defaultdict[object, list[Part]](list)
    for part in parts:
        if part.files and (part.states_model or part.given_name):
            first = part.frame.select(role for role in CELL if role in part.frame).row(0)
            earlier = alike[first, tuple(file.stat().st_size for file in part.files)]
            if original := next((other for other in earlier if _same_bytes(part, other)), None):
                notes.append(
                    Note("copy", f"{part.path} is a copy of {original.path}, and counts once.")
                )
                continue
            earlier.append(part)
        kept.append(part)
    return kept


def _same_bytes(part: Part, other: Part) -> bool:
    pairs = zip(part.files, other.files, strict=True)
    return all(filecmp.cmp(one, two, shallow=False) for one, two in pairs)


def _name_evals(parts: list[Part], source: str, notes: list[Note]) -> None:
    tables = [part for part in parts if "eval" not in part.frame]
    places = {part: place for part, place in arrange(parts, source).items() if part in tables}
    if not tables:
        return
    stated = {name for part in parts if part not in tables for name in part.distinct("eval")}
    homes = {part.folder or part.path for part in parts}
    if len(homes) == 1 and not stated and parts[0].files:
        stated = set(short_names(homes).values())
    for part in tables:
        part.label("eval", next(iter(stated)) if len(stated) == 1 else UNNAMED)
    if len(tables) < 2:
        return

    several = [part for part in tables if len(part.distinct("model")) > 1]
    if clashes := _clashes(several):
        for clash in (one for sets in clashes.values() for one in sets):
            if 0 < len(labelled := [part for part in clash if "human" in part.frame]) < len(clash):
                cause = "it has people's labels for answers that another table holds too"
                remedy = "Give one table, with the labels in a 'human' column beside the scores"
                raise InputError(labelled[0].path, cause, remedy)
        apart = {part: part.path for part in several}
    elif len({place.model for place in places.values()}) > 1 and any(
        len({places[part].model for part in clash}) < len(clash)
        for clashes in _clashes(list(places)).values()
        for clash in clashes
    ):  # A table for each model and eval.
        apart = {part: place.eval for part, place in places.items()}
    else:
        return
    numbered = len({_RUN_NUMBER.sub("", str(path)) for path in apart.values()}) == 1
    names = short_names(set(apart.values()))
    if all(part.given_name for part in apart):
        if numbered or (_could_be_runs(apart) and not vocabulary.has_benchmark(names.values())):
            return
    elif numbered:
        raise InputError(
            source,
            "tables that are named as repeated runs answer the same questions",
            "To pool them as samples, give them one name, as NAME=FOLDER; if they are different "
            "evals, add an eval column",
        )
    for part, path in apart.items():
        part.label("eval", names[path])
    evals = dict.fromkeys(names[path] for path in apart.values())
    notes.append(
        Note(
            "evals-from-files",
            f"Tables with the same models and questions are separate evals: {listed(evals)}.",
        )
    )


def _could_be_runs(parts: Iterable[Part]) -> bool:
    """Whether the tables under each name have the same questions, as different evals seldom do."""
    questions = defaultdict(set)
    for part in parts:
        questions[part.given_name].add(frozenset(part.distinct("question")))
    return all(len(sets) == 1 for sets in questions.values())


def _clashes(parts: list[Part]) -> Clashes:
    """Where several parts answer a question for a model, with no index to tell them apart."""
    holders = defaultdict(list)
    for part in parts:
        for key in part.frame.select("eval", "model").unique(maintain_order=True).rows():
            holders[key].append(part)
    groups = defaultdict(list)
    for key, group in holders.items():
        if len(group) > 1:
            groups[tuple(group)].append(key)
    clashes: Clashes = defaultdict(list)
    for members, keys in groups.items():
        wanted = pl.DataFrame(keys, {"eval": LABEL, "model": LABEL}, orient="row")
        for name, model, numbers in _overlaps(members, wanted).rows():
            clashes[name, model].append({members[number] for number in numbers})
    return {key: clashes[key] for key in holders if key in clashes}


def _overlaps(parts: tuple[Part, ...], wanted: pl.DataFrame) -> pl.DataFrame:
    indexes = [index for index in INDEXES if all(_is_indexed(part.frame, index) for part in parts)]
    rows = pl.concat(
        part.frame.lazy().drop_nulls("score").select(*CELL, *indexes, "score", part=pl.lit(number))
        for number, part in enumerate(parts)
    ).join(wanted.lazy(), on=wanted.columns, how="semi")
    part, score = pl.col("part"), pl.col("score")
    shared = rows.filter(part.min().over(*CELL, *indexes) != part.max().over(*CELL, *indexes))
    cells = shared.group_by(*CELL, *indexes).agg(part.unique(), differ=score.min() != score.max())
    if "sample" in indexes and all(one.states_model and not one.is_log for one in parts):
        # Tables that agree on every sample they share are overlapping exports of one run.
        cells = cells.filter(pl.col("differ").any().over("eval", "model"))
    return cells.select("eval", "model", "part").unique().collect()


def _is_indexed(frame: pl.DataFrame, index: str) -> bool:
    return index in frame and not (frame[index].is_null() & frame["score"].is_not_null()).any()


def _name_runs(parts: list[Part], notes: list[Note]) -> None:
    """Runs that carry the same model name become models of their own, unless the user gave it."""
    clashes = _clashes(parts)
    if not clashes:
        return
    held = {part: set(part.frame.select("eval", "model").unique().rows()) for part in parts}
    one_model = len({model for keys in held.values() for _, model in keys}) == 1
    renamed: dict[Part, list[tuple[str, str, str]]] = defaultdict(list)
    new_names: dict[str, dict[str, None]] = defaultdict(dict)
    pooled: dict[Part, str] = {}
    for (name, model), sets in clashes.items():
        holders = [part for part in parts if (name, model) in held[part]]
        if all(part.given_name for part in holders):
            if len({part.path for part in holders}) > 1:
                pooled |= {part: model for part in holders if any(part in one for one in sets)}
            continue
        # A folder's name alone would pool the different models in it.
        alone = sum(other == name for other, _ in clashes) == 1
        for part, label in _run_labels(holders, sets).items():
            bare = not part.given_name and (one_model or (alone and not part.states_model))
            renamed[part].append((name, model, new := label if bare else f"{model} ({label})"))
            new_names[model][new] = None
    for part, rows in renamed.items():
        names = pl.DataFrame(rows, dict.fromkeys(("eval", "model", "new"), LABEL), orient="row")
        joined = part.frame.join(names, on=["eval", "model"], how="left", maintain_order="left")
        part.frame = joined.with_columns(model=pl.coalesce("new", "model")).drop("new")
    for number, part in enumerate(pooled, 1):
        if "sample" in part.frame:
            sample = pl.format("{}/{}", pl.lit(number), "sample").cast(LABEL)
            part.frame = part.frame.with_columns(sample=sample)
    if pooled:
        models = listed(dict.fromkeys(pooled.values()))
        notes.append(
            Note(
                "pooled-runs",
                f"Runs that were given the same name are samples of one model: {models}.",
            )
        )
    if new_names:
        notes.append(
            Note(
                "runs-as-models",
                f"Several runs of {listed(new_names, 3)} answer the same questions, so each is a "
                "model of its own: "
                f"{listed([new for names in new_names.values() for new in names])}. To name them, "
                "or to pool them under one name, write NAME=PATH.",
            )
        )


def _split(parts: Iterable[Part], key: Callable[[Part], object]) -> list[set[Part]]:
    """The groups of two or more that share a key."""
    groups = defaultdict(set)
    for part in parts:
        groups[key(part)].add(part)
    return [group for group in groups.values() if len(group) > 1]


def _run_labels(parts: list[Part], clashes: list[set[Part]]) -> dict[Part, str]:
    if not clashes:
        return {}
    homes = {part: _LEVELS[0](part) for part in parts}
    for level in _LEVELS[1:]:
        crowded = {homes[one.pop()] for clash in clashes for one in _split(clash, homes.get)}
        homes |= {part: level(part) for part in parts if homes[part] in crowded}
    own_names = len({part.path.name for part in parts}) == len(parts)
    if own_names and len(set(homes.values())) == len(parts):
        homes |= {part: part.path for part in parts if not (part.is_log or part.folder)}
    if len(set(homes.values())) == 1:  # One run, given piece by piece.
        return {}
    names = short_names(set(homes.values()))
    return {part: names[home] for part, home in homes.items()}
