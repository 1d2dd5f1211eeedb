"""The scores that are not means, by name."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.errors import OptionError
from tealeaves.stats import whole_set
from tealeaves.stats.split import Scale

OF_CLASSES = ("f1", "macro-f1", "mcc")
OF_TEXTS = ("bleu", "chrf")
OF_PREDICTIONS = (*OF_CLASSES, *OF_TEXTS)


@dataclass(frozen=True)
class Statistic:
    """A `formula` of all answers' parts, or else the quantile of their scores at `level`."""

    title: str
    formula: whole_set.Formula | None = None
    scale: Scale | None = None
    """None for a quantile, which has that of the scores."""
    level: float = 0.5
    signature: str = ""
    """Its name, and after `|` each setting that moves it."""

    @property
    def name(self) -> str:
        return self.signature.partition("|")[0]

    @property
    def is_open_ended(self) -> bool:
        return self.scale is not None and self.scale.high == np.inf


_UNIT, _PERCENT = Scale(0, 1), Scale(0, 100)
# The cap keeps the squares of one document's perplexity finite.
_PERPLEXITY = whole_set.Ratio(lambda mean: np.exp(np.minimum(-mean, 200)), -np.inf)
_KNOWN = {
    "f1": Statistic("F1", whole_set.F1(), _UNIT),
    "macro-f1": Statistic("macro-F1", whole_set.MacroF1(), _UNIT),
    "mcc": Statistic("MCC", whole_set.Matthews(), Scale(-1, 1)),
    "bleu": Statistic("BLEU", whole_set.Bleu(), _PERCENT),
    "chrf": Statistic("chrF", whole_set.Chrf(), _PERCENT),
    "median": Statistic("median"),
    # Only a harness's log gives these.
    "weighted-f1": Statistic("weighted F1", whole_set.WeightedF1(), _UNIT),
    "word-perplexity": Statistic("word perplexity", _PERPLEXITY, Scale(1, np.inf)),
    "byte-perplexity": Statistic("byte perplexity", _PERPLEXITY, Scale(1, np.inf)),
    "bits-per-byte": Statistic(
        "bits per byte", whole_set.Ratio(lambda mean: -mean / np.log(2), -np.inf), Scale(0, np.inf)
    ),
    "item-accuracy": Statistic("item accuracy", whole_set.Ratio(np.asarray, 0), _UNIT),
}


def named(signature: str) -> Statistic:
    name = signature.partition("|")[0]
    known = _KNOWN.get(name) or Statistic(name, level=float(name[1:]) / 100)
    return replace(known, signature=signature)


def asked_for(statistic: object) -> str | None:
    """The option's value as a name; None for the mean."""
    name = str(statistic).lower().replace("_", "-")
    if statistic is None or name == "mean":
        return None
    is_percentile = re.fullmatch(r"p\d\d?(\.\d+)?", name) and float(name[1:])
    if not (is_percentile or name in (*OF_PREDICTIONS, "median")):
        remedy = f"Choose {', '.join(OF_PREDICTIONS)}, median, or a percentile such as p95 or p99.9"
        raise OptionError("statistic", f"{statistic!r} is not known", remedy)
    return name


def of_rows(frame: pl.DataFrame) -> Statistic | None:
    """That of one eval's rows."""
    signature = frame["statistic"][0] if "statistic" in frame else None
    return None if signature is None else named(signature)


def as_column(parts: Floats) -> pl.Series:
    """Lists, since the evals of one table may have statistics with unlike numbers of parts."""
    return pl.Series("parts", parts.astype(float)).arr.to_list()


def as_array(parts: pl.Series) -> Floats:
    return parts.explode().to_numpy().reshape(len(parts), -1)
