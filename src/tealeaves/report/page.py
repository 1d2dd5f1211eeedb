"""HTML for people: one self-contained page, or a notebook's cell."""

from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Any

import tealeaves
from tealeaves.errors import import_extra
from tealeaves.io.cache import kept
from tealeaves.report import blocks, html, theme
from tealeaves.report.blocks import Block, Heading, More, Notes, Part, Table, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.presenter import Presenter, opening
from tealeaves.signature import Signature

_ASSETS = Path(__file__).with_name("assets")
_MOST_NAMES, _MOST_NOTEBOOK_ROWS = 20, 100


def parts_of(presenter: Presenter[Any]) -> list[Part]:
    """The page, with each figure told what it is about."""

    def labelled(figure: Figure) -> Figure:
        return replace(figure, subject=figure.subject or presenter.subject(figure))

    def within(part: Part) -> Part:
        match part:
            case Figure():
                return labelled(part)
            case blocks.PickerTable():
                return replace(part, figure=labelled(part.figure))
            case blocks.Tabs(label, sections):
                return blocks.Tabs(label, [(name, [*map(within, own)]) for name, own in sections])
        return part

    return [*map(within, presenter.page())]


def figures_in(found: Iterable[Part]) -> Iterator[Figure]:
    for part in found:
        if isinstance(part, Figure):
            yield part
        elif isinstance(part, blocks.PickerTable):
            yield part.figure
        elif isinstance(part, blocks.Tabs):
            yield from figures_in(inner for _, own in part.sections for inner in own)


def render(presenter: Presenter[Any], notes: Sequence[str], signatures: Iterable[Signature]) -> str:
    """The verdict, the notes that qualify it, the evidence, and the method."""
    found = parts_of(presenter)
    if notes:
        found.insert(len(opening(found)), Notes(notes))
    method: list[Part] = [*presenter.method(), *signatures]
    if method:
        found += [Heading("Method"), *method]
    verdict = next((part.text for part in found if isinstance(part, Verdict)), "tealeaves")
    return Template(_asset("page.html")).substitute(
        version=tealeaves.__version__,
        analysis=presenter.__module__.rpartition(".")[2].replace("_", " "),
        title=html.escaped(verdict),
        style=_asset("page.css"),
        body=html.render(found),
        dark=html.embedded(theme.DARK),
        most_rows=html.MOST_ROWS,
        vega=_vega() if any(figures_in(found)) else "",
        script="\n".join(map(_asset, ("tables.js", "figures.js", "page.js"))),
    )


def for_notebook(
    summary: Iterable[Block], tables: Collection[str], figures: Mapping[str, Figure]
) -> str:
    """The summary and the first figure, with no script, in the notebook's own colours."""
    lines = [f"<style>{_asset('notebook.css')}</style>"]
    for block in summary:
        if isinstance(block, Table):
            most = block.shown(full=False)[0] if block.brief else _MOST_NOTEBOOK_ROWS
            lines.append(html.table(block, most))
        elif not isinstance(block, More):
            lines.append(html.render([block]))
    if first := next(iter(figures.values()), None):
        image = f"data:image/svg+xml;base64,{b64encode(first.to_svg().encode()).decode()}"
        lines.append(f'<img alt="{html.escaped(first.title)}" src="{image}">')
    for attribute, names in (("tables", tables), ("figures", figures)):
        if names:
            shown = html.escaped(", ".join([*names][:_MOST_NAMES]))
            lines.append(f"<p><code>.{attribute}</code>: {shown}</p>")
    # The last two classes keep MathJax from typesetting a name between dollar signs.
    return f'<div class="tealeaves tex2jax_ignore mathjax_ignore">{"".join(lines)}</div>'


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed. Bundling takes longer than all the rest, so it is kept."""
    converter = import_extra("vl_convert", "report")
    name = f"vega-{converter.__version__}.js"
    return kept(name, lambda: str(converter.javascript_bundle()).encode()).decode()
