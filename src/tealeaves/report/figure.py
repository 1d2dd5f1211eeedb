"""A chart with its title and caption, for a page, a notebook or a file."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tealeaves.errors import InputError, check_choice, import_extra
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.writing import atomic_write
from tealeaves.messages import printable
from tealeaves.report import theme
from tealeaves.report.charts import CHOICE, Chart, drawable

WIDTH = 760
_SCALE = 2


@dataclass(frozen=True)
class Picker:
    """The reader chooses an option, and sees the rows whose `_choice` is its position."""

    label: str
    options: Sequence[str]
    chosen: int = 0


@dataclass(frozen=True, repr=False, eq=False)
class Figure:
    """A chart of a result. In a notebook it shows itself.

    Attributes:
        name: Its key in `result.figures`.
        title: Its heading.
        caption: One line on how to read it, and on anything left out.
        chart: A Vega-Lite specification whose data are Polars frames.
        picker: The baselines, models or topics that it can be drawn for.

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

    def themed(self, width: int = WIDTH) -> Chart:
        """Apply the theme. `room` tells the labels how wide the whole figure is.

        Returns:
            The chart as a page draws it, with the rows of every option.
        """
        return {
            "width": min(width, self.chart.get("width", width)),
            "autosize": {"type": "fit-x", "contains": "padding"},
            "padding": 4,
            "background": theme.PAPER,
            "params": [{"name": "room", "value": width}],
            "config": theme.CONFIG,
            **{key: value for key, value in self.chart.items() if key != "width"},
        }

    def to_dict(self, *, width: int = WIDTH, titled: bool = True) -> Chart:
        """Specify the figure at `width` pixels, with its title and caption if `titled`.

        Returns:
            The Vega-Lite specification, with its data.
        """
        spec = self.themed(width) | {"padding": 14}
        if titled:
            lines = textwrap.wrap(printable(self.caption), spec["width"] // 6 - 8)
            if self.picker is not None:
                option = printable(self.picker.options[self.picker.chosen])
                lines.insert(0, f"{self.picker.label}: {option}")
            limit = spec["width"] - 28
            spec["title"] = {"text": printable(self.title), "subtitle": lines, "limit": limit}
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

    def _values(self, rows: pl.DataFrame) -> Chart:
        if CHOICE in rows:
            rows = rows.filter(pl.col(CHOICE) == (self.picker.chosen if self.picker else 0))
        return {"values": drawable(rows).to_dicts()}

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}: {printable(self.title)}>"


def png_of(svg: str, scale: float = _SCALE) -> bytes:
    return bytes(import_extra("vl_convert", "report").svg_to_png(svg, scale))
