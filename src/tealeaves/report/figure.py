"""A chart with its title and caption, for a page, a notebook or a file."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl
from rich.cells import cell_len, chop_cells

from tealeaves.errors import InputError, check_choice, import_extra
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.writing import atomic_write
from tealeaves.messages import printable
from tealeaves.report import charts, readout, theme
from tealeaves.report.charts import CHOICE, Chart, drawable
from tealeaves.report.names import shortened

WIDTH, PADDING = 760, 14
_SCALE = 2


@dataclass(frozen=True)
class Picker:
    """The reader chooses an option, and sees the rows whose `_choice` is its position."""

    label: str
    options: Sequence[str]
    chosen: int = 0


class Heading(NamedTuple):
    title: list[str]
    options: list[list[str]]
    """The lines that name each option of the picker."""
    rest: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class Figure:
    """A chart of a result. In a notebook it shows itself.

    Attributes:
        name: Its key in `result.figures`.
        title: Its heading.
        caption: One line on how to read it, and on anything left out.
        chart: A Vega-Lite specification whose data are Polars frames.
        picker: The baselines, models or topics that it can be drawn for.
        subject: The models, eval or measure that it is about, where the chart does not say.

    Examples:
        >>> import tealeaves
        >>> result = tealeaves.noise({"base": [1, 0, 0, 0], "new": [1, 1, 1, 0]})
        >>> figure = result.figures["differences"].choose("base")
        >>> figure.to_dict()["title"]["subtitle"][0]
        'Baseline: base'
    """

    name: str
    title: str
    caption: str
    chart: Chart
    picker: Picker | None = None
    subject: str = ""

    def choose(self, option: str) -> "Figure":
        """Choose another baseline, model, measure or topic.

        Returns:
            The same figure, drawn for that option.

        Raises:
            InputError: If `option` is not one of `picker.options`.
        """
        if self.picker is None:
            raise InputError(self.name, "this figure offers no choice", "Use it as it is")
        check_choice(self.picker.label, option, self.picker.options)
        return replace(self, picker=replace(self.picker, chosen=self.picker.options.index(option)))

    @property
    def table(self) -> pl.DataFrame:
        """The numbers that it draws for the chosen option, under the names that tooltips use."""
        fields = readout.fields(self.chart)
        rows = self._chosen(next(iter(readout.frames(self.chart)), pl.DataFrame()))
        return rows.select(pl.col(name).alias(fields[name].title) for name in readout.shown(rows))

    def themed(self, width: int = WIDTH) -> Chart:
        """Apply the theme. `room` tells the labels how wide the whole figure is.

        Returns:
            The chart as a page draws it, with the rows of every option.
        """
        width = min(width, self.chart.get("width", width))
        legend = theme.CONFIG["legend"] | {"columns": _legend_columns(self.chart)}
        return {
            "width": width,
            "autosize": {"type": "fit-x", "contains": "padding"},
            "padding": 4,
            "background": theme.PAPER,
            "params": [
                {"name": "room", "value": width},
                {"name": "short", "value": _short_names(self.chart)},
            ],
            "config": theme.CONFIG | {"legend": legend},
            **{key: value for key, value in self.chart.items() if key != "width"},
        }

    def heading(self, width: int = WIDTH) -> "Heading":
        """Wrap the words that a saved figure needs, to be read away from its page.

        Returns:
            Their lines, for a figure of `width` pixels.
        """
        room = min(width, self.chart.get("width", width)) - 2 * PADDING
        picker = self.picker
        options = [] if picker is None else [f"{picker.label}: {one}" for one in picker.options]
        return Heading(
            _wrapped(self.title, room // 9),
            [_wrapped(option, room // 7) for option in options] or [[]],
            [*_wrapped(self.subject, room // 7), *_wrapped(self.caption, room // 6)],
        )

    def to_dict(self, *, width: int = WIDTH, titled: bool = True) -> Chart:
        """Specify the figure at `width` pixels, with its title, subject and caption if `titled`.

        Returns:
            The Vega-Lite specification, with its data.
        """
        spec = _with_tooltips(self.themed(width), readout.fields(self.chart)) | {"padding": PADDING}
        if titled:
            title, options, rest = self.heading(width)
            spec["title"] = {"text": title, "subtitle": [*options[self._choice], *rest]}
        return dict(json.loads(json.dumps(spec, default=self._values)))

    def to_altair(self) -> Any:
        """Hand the figure to Altair.

        Returns:
            An Altair chart, to restyle or combine.

        Raises:
            InputError: If the `report` extra is not installed.
        """
        spec = self.to_dict()
        del spec["config"]["legend"]["layout"]  # Vega knows it, but Altair's schema does not.
        return import_extra("altair", "report").Chart.from_dict(spec)

    def to_svg(self, **options: Any) -> str:
        """Draw the figure, with the options of `to_dict`.

        Returns:
            The text of an SVG file.

        Raises:
            InputError: If the `report` extra is not installed.
        """
        converter = import_extra("vl_convert", "report")
        return str(converter.vegalite_to_svg(self.to_dict(**options), allowed_base_urls=[]))

    def to_png(self, *, scale: float = _SCALE, **options: Any) -> bytes:
        """Draw the figure with `scale` dots a pixel, and the options of `to_dict`.

        Returns:
            The bytes of a PNG file.

        Raises:
            InputError: If the `report` extra is not installed.
        """
        return png_of(self.to_svg(**options), scale)

    def save(self, path: PathLike, **options: Any) -> None:
        """Write or replace a .png or .svg file, with the options of `to_png` or `to_svg`.

        Raises:
            InputError: If `path` ends otherwise or cannot be written, or the extra is missing.
        """
        path = as_path(path)
        if (suffix := path.suffix.lower()) not in (".png", ".svg"):
            raise InputError(path, "a figure is saved as PNG or SVG", "End the name .png or .svg")
        image = self.to_png(**options) if suffix == ".png" else self.to_svg(**options).encode()
        with atomic_write(path) as partial:
            partial.write_bytes(image)

    @property
    def _choice(self) -> int:
        return self.picker.chosen if self.picker else 0

    def _chosen(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(pl.col(CHOICE) == self._choice) if CHOICE in rows else rows

    def _values(self, rows: pl.DataFrame) -> Chart:
        return {"values": drawable(self._chosen(rows)).to_dicts()}

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}: {printable(self.title)}>"


def _wrapped(text: str, size: int) -> list[str]:
    size = max(size, 10)
    lines = textwrap.wrap(printable(text), size, break_on_hyphens=False)
    return [piece for line in lines for piece in chop_cells(line, size)]


def _with_tooltips(chart: Chart, fields: dict[str, readout.Field]) -> Chart:
    if "layer" in chart:
        return chart | {"layer": [_with_tooltips(layer, fields) for layer in chart["layer"]]}
    if not chart["encoding"].get("tooltip"):
        return chart
    tips = readout.tooltip(chart["data"], fields)
    return chart | {"encoding": chart["encoding"] | {"tooltip": tips}}


def _labels(chart: Chart, *channels: str) -> Iterator[str]:
    """The texts that these channels' axes or legends write."""
    columns = {}
    for layer in charts.layers_of(chart):
        for channel in channels:
            encoding, rows = layer["encoding"].get(channel, {}), layer["data"]
            if rows.schema.get(name := encoding.get("field")) == pl.String:
                columns[id(rows), name] = rows[name]
    for column in columns.values():
        yield from drawable(column.drop_nulls().unique(maintain_order=True).to_frame()).to_series()


def _short_names(chart: Chart) -> dict[str, list[str]]:
    """For each long name, its labels at those of `NAME_SIZES` that it does not fit."""
    names = list(dict.fromkeys(_labels(chart, "x", "y", "color")))
    longest = max(map(cell_len, names), default=0)
    short: dict[str, list[str]] = {}
    for size in (size for size in charts.NAME_SIZES if size < longest):
        for name, label in shortened(names, size).items():
            if label != name:
                short.setdefault(name, []).append(label)
    return short


def _legend_columns(chart: Chart) -> Chart:
    """As many as fit. A wide figure's legend starts where its plot does, after the names."""
    labels = _labels(chart, "color", "fill", "stroke", "strokeDash", "shape")
    entry = 28 + 6.5 * min(charts.LEGEND_SIZE, max(map(cell_len, labels), default=4))
    return {"expr": f"max(1, floor(room * ({theme.NARROW} ? 0.9 : 0.7) / {entry}))"}


def png_of(svg: str, scale: float = _SCALE) -> bytes:
    return bytes(import_extra("vl_convert", "report").svg_to_png(svg, scale))
