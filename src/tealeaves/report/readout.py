"""What a chart's numbers are called and how they are rounded, for its tooltips and its table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from tealeaves.report.charts import Chart, layers_of
from tealeaves.report.numbers import Precision

LOW, HIGH = "ci_low", "ci_high"
_TITLES = {
    "a": "model",
    "b": "against",
    "se": "standard error",
    "rank": "possible ranks",
    LOW: "interval from",
    HIGH: "interval to",
}


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    decimals: int | None = None
    """None for text."""
    percent: bool = False


def frames(chart: Chart) -> list[pl.DataFrame]:
    """The rows that have tooltips. The first are the figure's own: most layers draw them."""
    drawn = [layer["data"] for layer in layers_of(chart) if layer["encoding"].get("tooltip")]
    uses = Counter(map(id, drawn))
    distinct = {id(rows): rows for rows in drawn}.values()
    return sorted(distinct, key=lambda rows: (-uses[id(rows)], -len(shown(rows)), -rows.height))


def shown(rows: pl.DataFrame) -> list[str]:
    return [name for name in rows.columns if not name.startswith("_")]


def fields(chart: Chart) -> dict[str, Field]:
    """A column is called by the title of its axis, unless another shares that."""
    columns: dict[str, pl.Series] = {}
    for rows in frames(chart):
        columns |= {name: rows[name] for name in shown(rows) if name not in columns}
    axes = {axis["field"]: axis for axis in _axes(chart) if axis["field"] in columns}
    plain = {name: _TITLES.get(name, name.replace("_", " ")) for name in columns}
    titles = {name: axis["title"] for name, axis in axes.items() if axis["title"] != name}
    titles = plain | {name: title for name, title in titles.items() if name not in (LOW, HIGH)}
    for fallback in (plain, {name: name for name in columns}):
        uses = Counter(titles.values())
        titles = {n: title if uses[title] == 1 else fallback[n] for n, title in titles.items()}

    def field(name: str) -> Field:
        if not columns[name].dtype.is_numeric():
            return Field(name, titles[name])
        axis = axes.get(LOW if name == HIGH else name, {})
        decimals = _decimals(columns[name])
        if HIGH in columns and LOW in axes and axis.get("title") == axes[LOW]["title"]:
            errors = ((columns[HIGH] - columns[LOW]) / 4).drop_nulls()
            if error := errors.filter(errors.is_finite()).median():
                decimals = Precision.for_noise([float(error)]).decimals  # type: ignore[arg-type]
        if str((axis.get("axis") or {}).get("format")).endswith("%"):
            return Field(name, titles[name], max(0, decimals - 2), percent=True)
        return Field(name, titles[name], decimals)

    return {name: field(name) for name in columns}


def tooltip(rows: pl.DataFrame, known: dict[str, Field]) -> list[Chart]:
    """Vega-Lite's encoding."""

    def tip(field: Field) -> Chart:
        named = {"field": field.name, "title": field.title}
        # Vega would format an unknown as a number.
        if field.decimals is None or rows[field.name].has_nulls():
            return named
        pattern = f",.{field.decimals}{'%' if field.percent else 'f'}"
        return named | {"type": "quantitative", "format": pattern}

    return [tip(known[name]) for name in shown(rows)]


def _axes(chart: Chart) -> Iterator[Chart]:
    for layer in layers_of(chart):
        for channel in layer["encoding"].values():
            if isinstance(channel, dict) and "field" in channel and channel.get("title"):
                yield channel


def _decimals(values: pl.Series) -> int:
    """Enough to tell the values apart, and to show a typical one to about three digits."""
    values = values.cast(pl.Float64)
    known = values.filter(values.is_finite()).to_numpy()
    if (known == known.round()).all():
        return 0
    sizes = ((known.max() - known.min()) / 2, abs(known[known != 0]).mean() / 10)
    return Precision.for_noise([min(size for size in sizes if size)]).decimals
