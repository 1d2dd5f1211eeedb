"""Number the classes that predictions and references name."""

import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read.labels import shown
from tealeaves.io.tables import tidy
from tealeaves.messages import Note, listed, option, plural
from tealeaves.stats.whole_set import NO_CLASS

_POSITIVE_AND_NEGATIVES = {
    "1": ("0", "-1"),
    "yes": ("no",),
    "positive": ("negative",),
    "pos": ("neg",),
}
_NO_ANSWER = ("nan", "na", "n/a", "#n/a", "<na>", "null", "none")
_PUNCTUATION = r"""^["'`*]+|["'`*.!]+$"""


def spelled(label: pl.Expr) -> pl.Expr:
    """1, 1.0 and True are one label, since each tool writes it its own way."""
    plain = tidy(label).str.replace(r"^\+?(-?\d+)(?:\.0*)?$", "${1}")
    # NumPy's savetxt writes 1.000000000000000000e+00.
    number = plain.str.extract(r"^(-?\d\.\d+e\+\d+)$").cast(pl.Float64, strict=False)
    whole = pl.when(number % 1 == 0).then(number).cast(pl.Int64, strict=False)
    plain = pl.coalesce(whole.cast(pl.String), plain)
    return plain.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")


def numbered(
    name: str, rows: pl.DataFrame, positive: object, source: str, notes: list[Note]
) -> tuple[str, Floats]:
    """The signature, and the parts of one eval's rows, whose labels are `spelled`."""
    _check_references(rows, source)
    prediction, reference = pl.col("prediction"), pl.col("reference")
    classes = rows["reference"].unique().sort()
    folded = dict(zip(classes.str.to_lowercase(), classes, strict=True))
    lower = prediction.str.to_lowercase()
    known = pl.coalesce(
        form.replace_strict(folded, default=None, return_dtype=pl.String)
        for form in (lower, spelled(lower.str.replace_all(_PUNCTUATION, "")))
    )
    answered = known.is_not_null() | ~lower.is_in(_NO_ANSWER)
    rows = rows.with_columns(known=known, prediction=pl.when(answered).then(prediction))
    if recased := rows.filter(prediction != pl.col("known")).head(1).rows(named=True):
        written, meant = (shown(recased[0][column]) for column in ("prediction", "known"))
        what = "Letter case" if written.lower() == meant.lower() else "Punctuation around a class"
        notes.append(Note("label-case", f"{what} is ignored: {written!r} is {meant!r}."))
    strays = rows.filter(prediction.is_not_null(), pl.col("known").is_null())
    if name == "f1":
        chosen = _positive(classes, positive, source)
    _check_strays(rows, strays, classes, source)
    _check_numbering(rows, strays, classes, source)
    notes += _about_wrong_answers(name, rows, strays)
    if name == "f1":
        actual = reference == chosen
        pair = (pl.col("known") == chosen).fill_null(~actual), actual
        name += f"|positive:{chosen}"
    else:
        labels = pl.concat([classes, strays["prediction"].str.to_lowercase().unique().sort()])
        predicted, actual = (
            label.replace_strict(labels, range(len(labels)))
            for label in (pl.coalesce("known", prediction.str.to_lowercase()), reference)
        )
        pair = predicted.fill_null(1 - actual if len(classes) == 2 else NO_CLASS), actual
    return name, rows.select(a=pair[0], b=pair[1]).cast(pl.Float64).to_numpy()


def _check_references(rows: pl.DataFrame, source: str) -> None:
    if blank := rows["reference"].null_count():
        first = shown(rows.filter(pl.col("reference").is_null())["question"][0])
        cause = f"the reference is blank in {plural(blank, 'row')}, as for question {first!r}"
        raise InputError(source, cause, "Fill it in, or remove those questions")
    classes = rows["reference"].unique().sort()
    folded = classes.str.to_lowercase()
    if len(twice := folded.filter(folded.is_duplicated())):
        one, other = map(shown, classes.filter(folded == twice[0])[:2])
        raise InputError(
            source,
            f"the references {one!r} and {other!r} differ only in letter case, and may be one "
            "class",
            "Spell it one way throughout, or if they are two, give them names that differ more",
        )


def _positive(classes: pl.Series, asked: object, source: str) -> str:
    folded: dict[str, str] = dict(zip(classes.str.to_lowercase(), classes, strict=True))
    names = listed([*map(shown, classes)])
    if asked is not None:
        wanted = pl.select(spelled(pl.lit(str(asked))).str.to_lowercase()).item()
        if wanted not in folded:
            raise OptionError("positive", f"no reference is {asked!r}", f"Choose from {names}")
        return folded[wanted]
    for positive, negatives in _POSITIVE_AND_NEGATIVES.items():
        if len(folded) <= 2 and folded.keys() <= {positive, *negatives}:
            if positive not in folded:
                cause = f"no reference is of the positive class, {positive!r}, so there is no F1"
                raise InputError(source, cause, "Check the references, or add such questions")
            return folded[positive]
    raise InputError(
        source,
        f"F1 is of one class, and it is not clear which of {names} is the positive one",
        f"Name it with {option('positive')}, or use {option('statistic', 'macro-f1')}",
    )


def _check_strays(
    rows: pl.DataFrame, strays: pl.DataFrame, classes: pl.Series, source: str
) -> None:
    """A model that mostly names no class is spelling the classes another way."""
    shares = rows.drop_nulls("prediction").group_by("model", maintain_order=True)
    known = shares.agg(pl.col("known").is_not_null().mean()).filter(pl.col("known") < 0.5)
    if known.height and len(classes) > 1:
        model = known["model"][0]
        raise InputError(
            source,
            f"most predictions of {model!r}, such as "
            f"{shown(strays.filter(model=model)['prediction'][0])!r}, are none of the references' "
            f"classes ({listed([*map(shown, classes)])})",
            "Write each prediction as one of those, or leave it blank if it is none",
        )


def _check_numbering(
    rows: pl.DataFrame, strays: pl.DataFrame, classes: pl.Series, source: str
) -> None:
    """Counting from 1 against references that count from 0, or the reverse."""
    numbers = classes.cast(pl.Int32, strict=False).cast(pl.Int64)
    if numbers.has_nulls() or len(numbers) < 2:
        return
    for model in strays["model"].unique(maintain_order=True):
        own = rows.filter(model=model).drop_nulls("prediction")
        gap = own["prediction"].cast(pl.Int64, strict=False) - own["reference"].cast(pl.Int64)
        for step, way in ((1, "higher"), (-1, "lower")):
            shifted = set(own["prediction"]) == set((numbers + step).cast(pl.String))
            if shifted and (gap == step).sum() > (gap == 0).sum():
                cause = f"{model!r} numbers the classes one {way} than the references do"
                raise InputError(source, cause, "Number them alike")


def _about_wrong_answers(name: str, rows: pl.DataFrame, strays: pl.DataFrame) -> list[Note]:
    def whose(some: pl.DataFrame) -> str:
        return listed(some["model"].unique(maintain_order=True), 3)

    notes = []
    if (blank := rows.filter(pl.col("prediction").is_null())).height:
        text = f"Counted as wrong: {plural(blank.height, 'blank prediction')} of {whose(blank)}."
        notes.append(Note("blank-predictions", text))
    if strays.height:
        text = (
            f"Counted as wrong: {plural(strays.height, 'prediction')} of {whose(strays)}, such as "
            f"{shown(strays['prediction'][0])!r}, of a class that no reference has."
        )
        if name == "macro-f1":
            text += (
                " As in scikit-learn, each such class joins the average with an F1 of 0. Blank "
                "predictions add no class."
            )
        notes.append(Note("unknown-classes", text))
    return notes
