"""Read predictions and references, and give each row its part in the statistic asked for."""

from dataclasses import replace
from itertools import count, takewhile

import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError
from tealeaves.evals import statistic
from tealeaves.evals.read import classes, segments
from tealeaves.evals.read.columns import Layout
from tealeaves.evals.read.labels import shown
from tealeaves.evals.read.rows import LABEL, ReadOptions, Rows
from tealeaves.evals.statistic import OF_CLASSES, OF_PREDICTIONS, asked_for
from tealeaves.io.tables import only_column
from tealeaves.messages import Note, listed, option, plural

ROLES = {
    "prediction": ("prediction", "predictions", "pred", "predicted", "y_pred", "hypothesis"),
    "reference": ("reference", "references", "ref", "gold", "y_true", "ground_truth"),
}
# These name the reference only if nothing else does.
_MAYBE_REFERENCES = ("label", "target")
SPELLINGS = (*ROLES["prediction"], *ROLES["reference"], *_MAYBE_REFERENCES)
_LIST, _RECORD = r"""\[+\s*\{?["'].*["']\}?\s*\]+""", r"""\{\s*["'].*\}"""


def check_options(options: ReadOptions) -> None:
    name = asked_for(options["statistic"])
    uses = {"reference": OF_PREDICTIONS, "positive": ("f1",), "tokenize": ("bleu",)}
    for parameter, names in uses.items():
        if options.get(parameter) is not None and name not in names:
            ways = option("statistic", names[0]) if len(names) == 1 else option("statistic")
            among = f" ({', '.join(names)})" if len(names) > 1 else ""
            raise OptionError(parameter, f"it goes with {ways}{among}", "Add that, or leave it out")
    if name not in OF_PREDICTIONS and ROLES.keys() & (options["columns"] or {}).keys():
        remedy = f"Add {option('statistic')} with one of {', '.join(OF_PREDICTIONS)}"
        raise OptionError("columns", "a prediction or a reference is no score", remedy)


def are_wanted(layout: Layout) -> bool:
    return asked_for(layout.choices.options["statistic"]) in OF_PREDICTIONS


def find(layout: Layout) -> None:
    """Settle on the roles `prediction` and `reference`, in place of any score."""
    if named := [role for role in ("score", "correct", "count", "models") if role in layout.asked]:
        cause = f"{option('statistic')} reads predictions, and has no use for {named[0]!r}"
        raise OptionError("columns", cause, "Name the prediction and the reference instead")
    for role in ("score", "correct", "count", "answer", "metric"):
        layout.roles.pop(role, None)
    for role in ROLES:
        if role in layout.asked and role not in layout.roles:
            raise layout.missing(layout.asked[role], f"Name one of those as the {role}")
        if (column := layout.roles.get(role) or _column(layout, role)) is None:
            raise layout.missing_role(role)
        layout.roles[role] = column


def pointer(layout: Layout) -> InputError | None:
    """For a table that has no score, but could be given one."""
    if not all(role in layout.roles or _column(layout, role) for role in ROLES):
        return None
    return layout.missing(
        "score",
        f"To score its predictions against its references, add {option('statistic')} with one of "
        f"{', '.join(OF_PREDICTIONS)}",
    )


def with_predictions(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """`frame` has the table's rows, in order. For now, a score says only if the two match."""
    fields, column = layout.fields, layout.roles["reference"]
    is_class = asked_for(layout.choices.options["statistic"]) in OF_CLASSES
    names = [column]
    if not is_class and fields.is_nested(column):
        found = (fields.find(f"{column}.{place}") for place in count())
        names = [name for name in takewhile(bool, found) if name] or names
    texts = {str(place): layout.text(name) for place, name in enumerate(names)}
    read = fields.collect(texts | {"prediction": layout.text(layout.roles["prediction"])})
    if is_class:
        if lists := [layout.roles[role] for role in ROLES if fields.is_nested(layout.roles[role])]:
            cause = f"column {lists[0]!r} holds lists or records"
            raise InputError(layout.source, cause, "Give one class a row")
        read = read.select(classes.spelled(pl.col(name)).alias(name) for name in read.columns)
    references = pl.concat_list(list(texts))
    matched = pl.any_horizontal(pl.col(name).eq_missing(pl.col("prediction")) for name in texts)
    read = read.select("prediction", reference=references.list.drop_nulls(), score=matched)
    # Repeated headers were blanked. Those and empty rows are no answers.
    said = pl.col("prediction") != layout.roles["prediction"]
    filled = pl.any_horizontal(pl.col(frame.columns).is_not_null(), said)
    return frame.hstack(read).with_columns(score=pl.when(filled).then("score").cast(pl.Float64))


def with_statistic(rows: Rows, options: ReadOptions) -> Rows:
    """With the columns `statistic` and `parts`, where it was asked for or a log gave one."""
    name, frame = asked_for(options["statistic"]), rows.frame
    if name is None:
        return _in_one_direction(rows, options) if "statistic" in frame else rows
    logged = frame.get_column("statistic", default=pl.Series([None] * frame.height, dtype=LABEL))
    own = logged.cast(pl.String).str.split("|").list.first()
    if name in OF_PREDICTIONS and "reference" in frame:
        if frame["reference"].has_nulls():
            cause = "tables of predictions cannot be read together with a harness's logs"
            raise InputError(rows.source, cause, "Analyse them apart")
        return _of_predictions(name, rows, options)
    other = own.ne_missing(name) if name in OF_PREDICTIONS else own.is_not_null()
    if other.any():
        remedy = f"Leave it out, or choose another score with {option('metric')}"
        task = frame["eval"].filter(other)[0]
        raise OptionError("statistic", f"the log of {task} does not give {name}", remedy)
    if name in OF_PREDICTIONS:
        return rows
    if "count" in frame and (frame["count"] > 1).any():
        cause = f"its rows are counts of passes, whose {name} is 0 or 1"
        raise InputError(rows.source, cause, f"Leave out {option('statistic')}")
    return replace(rows, frame=frame.with_columns(statistic=pl.lit(name, LABEL)))


def _column(layout: Layout, role: str) -> str | None:
    found = only_column(layout.free, ROLES[role], layout.source)
    if found is None and role == "reference":
        return only_column(layout.free, _MAYBE_REFERENCES, layout.source)
    return found


def _of_predictions(name: str, rows: Rows, options: ReadOptions) -> Rows:
    frames, notes, source = [], list(rows.notes), rows.source
    for frame in rows.frame.partition_by("eval"):
        if name in OF_CLASSES:
            labels = frame.with_columns(pl.col("reference").list.first())
            signature, parts = classes.numbered(name, labels, options["positive"], source, notes)
            _check_shared(frame, source)
        else:
            _check_shared(frame, source)
            signature, parts = _of_texts(name, frame, options["tokenize"], source, notes)
        formula = statistic.named(name).formula
        assert formula is not None
        frames.append(
            frame.drop(ROLES).with_columns(
                statistic.as_column(parts),
                score=formula.of_each(parts),
                statistic=pl.lit(signature, LABEL),
            )
        )
    return replace(rows, frame=pl.concat(frames), notes=list(dict.fromkeys(notes)))


def _of_texts(
    name: str, frame: pl.DataFrame, tokenize: str | None, source: str, notes: list[Note]
) -> tuple[str, Floats]:
    predictions = frame["prediction"].fill_null("")
    blank = frame["reference"].list.join("").str.strip_chars() == ""
    if blank.all():
        raise InputError(source, "every reference is blank", "Check the references")
    if blank.any():
        lacking = plural(frame["question"].filter(blank).n_unique(), "segment")
        notes.append(Note("blank-references", f"The reference is empty for {lacking}."))
    if len(models := frame["model"].filter(~blank & (predictions.str.strip_chars() == ""))):
        whose = listed(models.unique(maintain_order=True), 3)
        text = f"Scored as empty: {plural(len(models), 'blank prediction')} of {whose}."
        notes.append(Note("blank-predictions", text))
    reference = pl.col("reference")
    filled = pl.when(reference.list.len() > 0).then(reference).otherwise(pl.lit([""]))
    references = frame.select(filled).to_series()
    _check_plain(frame.filter(~blank), source)
    if name == "bleu" and tokenize is None:
        tokenize = segments.tokenizer_for(references, source)
    signature, parts = segments.counted(name, predictions, references, tokenize)
    if name == "bleu" and segments.are_too_short(parts):
        cause = "the references are under four words long, so BLEU is 0 even for perfect answers"
        remedy = f"Use {option('statistic', 'chrf')}, or for classes macro-f1"
        raise InputError(source, cause, remedy)
    return signature, parts


def _check_plain(frame: pl.DataFrame, source: str) -> None:
    """Brackets, quotes and keys would be scored as words, and lone words as whole references."""
    references, said = frame["reference"], pl.col("prediction").drop_nulls()
    texts = references.explode().drop_nulls()
    if texts.str.contains(f"(?s)^{_LIST}$").all():
        cause = "each reference is a list written out as text"
        raise InputError(source, cause, "Save the table as JSON Lines or Parquet, which keep lists")
    wrapped = f"(?s)^(?:{_LIST}|{_RECORD})$"
    models = frame.group_by("model", maintain_order=True).agg(
        wrapped=said.str.contains(wrapped).mean(), words=said.str.count_matches(r"\S+").mean()
    )
    if len(whose := models.filter(wrapped=1)["model"]) and not texts.str.contains(wrapped).any():
        cause = f"each prediction of {whose[0]!r} is a list or a record, and no reference is"
        raise InputError(source, cause, "Give only the text of each")
    are_words = len(texts) > 4 * len(references) and not texts.str.contains(r"\S\s+\S").any()
    if are_words and (models["words"] > 4).all():
        cause = "each reference is a list of words, and a list is read as several references"
        raise InputError(source, cause, "Join the words of each into one text")


def _check_shared(frame: pl.DataFrame, source: str) -> None:
    """Unlike references show that an identifier does not mean one question."""
    reference = pl.col("reference").list.sort().list.join("\n").str.strip_chars().hash()
    seen = frame.select("question", reference).unique(maintain_order=True)["question"]
    if len(torn := seen.filter(seen.is_duplicated()).unique(maintain_order=True)):
        raise InputError(
            source,
            f"the reference differs from row to row for {plural(len(torn), 'question')}, such as "
            f"{shown(torn[0])!r}",
            "Give each question one identifier and one reference, or for BLEU and chrF one list",
        )


def _in_one_direction(rows: Rows, options: ReadOptions) -> Rows:
    """A perplexity among a run's other tasks would keep them all from being analysed."""
    kinds = rows.frame.select("eval", "statistic").unique(maintain_order=True)
    lower = [name for name, own in kinds.rows() if own and rows.lower_is_better.get(name)]
    if not lower or options["metric"] or all(map(rows.lower_is_better.get, kinds["eval"])):
        return rows
    text = (
        f"Left out {listed(lower, 3)}: lower is better there, unlike on the other tasks. Name "
        "only its samples files to analyse it."
    )
    return replace(
        rows,
        frame=rows.frame.filter(~pl.col("eval").is_in(lower)),
        notes=[*rows.notes, Note("other-direction", text)],
        left_out=[*rows.left_out, *lower],
    )
