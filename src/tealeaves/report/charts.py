"""The kinds of chart that presenters share.

A chart is a Vega-Lite specification whose "data" are Polars frames. Field names are the caller's
own and users' text is only ever data, so none of it reaches a Vega expression. Every column shows
in the tooltip and the table, unless its name starts with an underscore.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from tealeaves.report import theme

Chart = dict[str, Any]
Colours = Mapping[str, str]

CHOICE = "_choice"
"""The column that says which option of a figure's picker a row belongs to."""
ROW = 19
HEIGHT = 300
NAME_SIZES = (18, 22, 26, 34, 42, 48, 58)
"""The lengths that names are shortened to. A figure's `short` holds each long name at each."""
LEGEND_SIZE = 42
"""A legend has a phone's whole width."""

# Vega looks texts up in plain JavaScript objects, which already hold these names, and a dark page
# swaps whatever reads as a colour. A space after such a text keeps it text.
_RESERVED = (
    r"^(constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable"
    r"|__\w+__|#[0-9a-f]{6}) *$"
)


def drawable(rows: pl.DataFrame) -> pl.DataFrame:
    """Numbers to the digits that a tooltip can use, and text that Vega and SVG can hold."""
    texts = pl.col(pl.String).str.replace_all(r"[\x00-\x1f\x{fffe}\x{ffff}]", "\ufffd")
    return rows.with_columns(
        *(_rounded(column.cast(pl.Float64)) for column in rows if column.dtype.is_float()),
        texts.str.replace(_RESERVED, "${0} "),
    )


def _rounded(values: pl.Series) -> pl.Series:
    """Five digits, and more where the values share their first ones."""
    values = values.set(~values.is_finite().fill_null(False), None)
    known = values.drop_nulls().to_numpy()
    if not len(known) or not (spread := known.max() - known.min()):
        return values.round_sig_figs(10)
    shared = int(math.log10(max(abs(known).max() / spread, 1)))
    return values.round_sig_figs(min(5 + shared, 15))


def _domain(values: Sequence[Any]) -> list[Any]:
    return drawable(pl.DataFrame({"value": values}))["value"].to_list()


def choices(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The rows of a figure with a picker, from a frame for each of its options."""
    return pl.concat(f.select(pl.lit(at).alias(CHOICE), pl.all()) for at, f in enumerate(frames))


def quantity(field: str, title: str = "", axis: Chart | None = None, **scale: Any) -> Chart:
    """A numeric axis. `axis` and `scale` are Vega-Lite's, such as type="log" or zero=True."""
    scale = scale if scale.get("type") == "log" else {"zero": False, **scale}
    encoding = {"field": field, "type": "quantitative", "title": title or field, "scale": scale}
    return encoding | {"axis": axis} if axis else encoding


def names(field: str, longest: int = 48, **axis: Any) -> Chart:
    """An axis of names, in the order of the rows."""
    larger = (f"(room >= {15 * size} ? 1 : 0)" for size in NAME_SIZES[1:] if size <= longest)
    labels = _short(" + ".join(larger) or 0) | {"labelColor": theme.INK}
    return {"field": field, "type": "nominal", "sort": None, "title": None, "axis": labels | axis}


def _short(size: int | str) -> Chart:
    """Labels at this place in `NAME_SIZES`. Vega's own cut could make two names alike."""
    return {"labelExpr": f"(short[datum.value] || [])[{size}] || datum.label", "labelLimit": 0}


def colour(rows: pl.DataFrame, field: str | None, colours: Colours | None = None) -> Chart:
    """The encoding that tells series apart, with a legend of those that occur."""
    if field is None:
        return {}
    found = rows[field].drop_nulls().unique(maintain_order=True).to_list()
    scale: Chart = {"domain": _domain(found)}
    if colours is not None:
        found = [name for name in colours if name in found]
        scale = {"domain": _domain(found), "range": [colours[name] for name in found]}
    series = {"field": field, "type": "nominal", "title": None, "scale": scale}
    return {"color": series | {"legend": _short(NAME_SIZES.index(LEGEND_SIZE))}}


def marks(rows: pl.DataFrame, mark: Chart, **encoding: Any) -> Chart:
    """One layer."""
    tips = [{"field": name} for name in rows.columns if not name.startswith("_")]
    return {"data": rows, "mark": mark, "encoding": {"tooltip": tips, **encoding}}


def layers_of(chart: Chart) -> Iterator[Chart]:
    if "layer" not in chart:
        yield chart
    for layer in chart.get("layer", ()):
        yield from layers_of(layer)


def overlay(*charts: Chart) -> Chart:
    """Charts on shared axes, the last on top."""
    layers = [layer for chart in charts for layer in chart.get("layer", [chart])]
    height = next((chart["height"] for chart in charts if "height" in chart), HEIGHT)
    return {"layer": layers, "height": height}


def rule(*, x: float | None = None, y: float | None = None, dashed: bool = False) -> Chart:
    """A reference line, such as at zero."""
    channel, value = ("y", y) if x is None else ("x", x)
    mark = {"type": "rule", "color": theme.MUTED, "strokeDash": [4, 3] if dashed else [1, 0]}
    place = {channel: {"field": "at", "type": "quantitative"}}
    return {"data": pl.DataFrame({"at": [value]}), "mark": mark, "encoding": place}


def intervals(
    rows: pl.DataFrame,
    label: str,
    value: str,
    *,
    title: str = "",
    by: str | None = None,
    colours: Colours | None = None,
    reference: float | None = None,
    note: str | None = None,
) -> Chart:
    """A dot and its interval for each row, top to bottom. `note` is text for the right margin."""
    x = quantity(value, title, {"orient": "top", "labelFlush": 12}, padding=8, nice=False)
    shared = {"y": names(label, grid=True, gridOpacity=0.5), **colour(rows, by, colours)}
    low, high = "ci_low", "ci_high"
    unknown = pl.col(low).is_null().all()
    if rows.select((unknown.over(CHOICE) if CHOICE in rows else unknown).any()).item():
        # Vega cannot scale a column with no value, so these bars get no length instead.
        rows = rows.with_columns(_low=pl.coalesce(low, value), _high=pl.coalesce(high, value))
        low, high = "_low", "_high"
    bar = {"type": "rule", "strokeWidth": 2, "color": theme.BLUE}
    layers = [
        # An invisible mark for every row fixes their order, even where a value is unknown.
        {"data": rows, "mark": {"type": "rule", "opacity": 0}, "encoding": {"y": shared["y"]}},
        *([] if reference is None else [rule(x=reference)]),
        marks(rows, bar, x=x | {"field": low}, x2={"field": high}, **shared),
        marks(rows, {"type": "circle", "size": 55, "opacity": 1}, x=x, **shared),
    ]
    if note is not None:
        text = {"type": "text", "align": "left", "x": "width", "dx": 10, "color": theme.MUTED}
        layers.append(marks(rows, text, y=shared["y"], text={"field": note}))
    count = max(rows[CHOICE].unique_counts(), default=1) if CHOICE in rows else rows.height
    return {"layer": layers, "height": count * (ROW if count > 12 else 28)}


def curves(
    rows: pl.DataFrame,
    x: str | Chart,
    y: str | Chart,
    *,
    by: str | None = None,
    colours: Colours | None = None,
    band: Sequence[str] | None = None,
) -> Chart:
    """A line for each series. `band` names the columns of its lower and upper edge."""
    shared = {"x": _axis(x), "y": _axis(y), **colour(rows, by, colours)}
    line = {"type": "line", "strokeWidth": 2, "strokeDash": [1, 0]}
    layers = [marks(rows, line, **shared)]
    if band is not None and rows[band[0]].is_not_null().any():
        edges = {"y": shared["y"] | {"field": band[0]}, "y2": {"field": band[1]}}
        layers.insert(0, marks(rows, {"type": "area", "opacity": 0.18}, **shared | edges))
    return overlay(*layers, marks(rows, {"type": "circle", "size": 40, "opacity": 1}, **shared))


def scatter(
    rows: pl.DataFrame,
    x: str | Chart,
    y: str | Chart,
    *,
    by: str | None = None,
    colours: Colours | None = None,
) -> Chart:
    """A dot for each row, smaller and fainter in a crowd."""
    size, opacity = (45, 0.8) if rows.height <= 200 else (16, 0.45)
    mark = {"type": "circle", "size": size, "opacity": opacity}
    return overlay(marks(rows, mark, x=_axis(x), y=_axis(y), **colour(rows, by, colours)))


def shades(field: str, title: str, low: float, high: float, *, diverging: bool = False) -> Chart:
    """The colour encoding of a heat map."""
    ramp = theme.DIVERGING if diverging else theme.SEQUENTIAL
    stops = [low + (high - low) * step / (len(ramp) - 1) for step in range(len(ramp))]
    scale = {"domain": stops, "range": ramp, "clamp": True, "interpolate": "lab"}
    legend = {"direction": "horizontal", "tickCount": 3, "labelOffset": 5}
    return quantity(field, title) | {"scale": scale, "legend": legend}


def grid_axes(across: str, down: str, order: Sequence[str] | None = None) -> Chart:
    """The x and y of a matrix. Where names would collide, only some are written."""
    scale = {} if order is None else {"scale": {"domain": _domain(order)}}
    sparse = {"labelOverlap": "greedy", "labelSeparation": 1.5}
    x = names(across, 26, orient="top", labelAngle=-90, **sparse)
    return {"x": x | scale, "y": names(down, 36, **sparse) | scale}


def cell_numbers(rows: pl.DataFrame, when: str, **axes: Any) -> Chart:
    """`_text` in a matrix's cells while the expression `when` holds; light on `_deep` ones."""
    ink = {"condition": {"test": "datum._deep", "value": theme.PAPER}, "value": theme.INK}
    mark = {"type": "text", "opacity": {"expr": f"{when} ? 1 : 0"}}
    return marks(rows, mark, text={"field": "_text"}, fill=ink, **axes)


def _axis(axis: str | Chart) -> Chart:
    return quantity(axis) if isinstance(axis, str) else axis
