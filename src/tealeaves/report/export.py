"""Result tables as CSV, Markdown and LaTeX, and a folder of every table and figure."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from tealeaves.io.writing import atomic_write, flattened, safe_csv
from tealeaves.report import latex, markdown, targets
from tealeaves.report.blocks import Column, Table
from tealeaves.report.figure import Figure, png_of
from tealeaves.report.numbers import UNKNOWN, Precision, p_value
from tealeaves.report.paper import PaperTable


def as_markdown(frame: pl.DataFrame) -> str:
    return markdown.render([_written(frame)], full=True) + "\n"


def as_latex(frame: pl.DataFrame) -> str:
    """A tabular with booktabs rules."""
    columns = _written(frame).columns
    cells = (map(latex.number if each.numeric else latex.escaped, each.cells) for each in columns)
    alignment = "".join("r" if each.numeric else "l" for each in columns)
    header = [latex.escaped(each.header) for each in columns]
    return latex.tabular(alignment, header, zip(*cells, strict=True)) + "\n"


def _written(frame: pl.DataFrame) -> Table:
    frame = flattened(frame)
    noise = Precision.for_noise(frame["se"]) if "se" in frame else None
    return Table([_column(values, noise) for values in frame])


def _column(values: pl.Series, noise: Precision | None) -> Column:
    name = values.name
    if not values.dtype.is_float():
        cells = values.cast(pl.String).fill_null(UNKNOWN).to_list()
        return Column(name, cells, values.dtype.is_numeric())
    if name in ("p", "p_adjusted"):
        return Column(name, list(map(p_value, values)))
    if noise is None or not re.match("se$|se_|ci_|.*mean$|score$|difference$", name):
        whole_numbers = (values == values.round()).all()
        noise = Precision(0) if whole_numbers else Precision.for_noise(values.abs() / 10)
    return Column(name, noise.each(values))


# Excel reads UTF-8 only after a byte-order mark.
_FILES: dict[str, tuple[Callable[[pl.DataFrame], str], str]] = {
    "csv": (safe_csv, "utf-8-sig"),
    "md": (as_markdown, "utf-8"),
    "tex": (as_latex, "utf-8"),
}


def write(
    folder: Path,
    tables: Mapping[str, pl.DataFrame],
    figures: Mapping[str, Figure],
    paper: PaperTable | None,
    *,
    private: bool = False,
) -> None:
    targets.check_folder(folder)
    with atomic_write(folder, private=private) as partial:
        partial.mkdir()
        for name, frame in tables.items():
            for suffix, (text_of, encoding) in _FILES.items():
                (partial / f"{name}.{suffix}").write_bytes(text_of(frame).encode(encoding))
        if paper is not None:
            (partial / "paper.tex").write_bytes(paper.to_latex().encode())
            (partial / "paper.md").write_bytes(paper.to_markdown().encode())
        taken: set[str] = set()
        for name, figure in figures.items():
            # A name may hold an eval's, which must not choose the folder or hide another figure.
            stem = re.sub(r"[^\w-]+", "-", name)[-60:].lstrip("-")
            if stem.casefold() in taken:
                stem += f".{len(taken)}"
            taken.add(stem.casefold())
            (images := partial / "figures").mkdir(exist_ok=True)
            (images / f"{stem}.svg").write_text(svg := figure.to_svg(), "utf-8")
            (images / f"{stem}.png").write_bytes(png_of(svg))
            (images / f"{stem}.csv").write_bytes(safe_csv(figure.table).encode("utf-8-sig"))
