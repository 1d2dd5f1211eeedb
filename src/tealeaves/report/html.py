"""Lay blocks out as HTML."""

import html
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from tealeaves.messages import printable
from tealeaves.report import blocks, readout
from tealeaves.report.blocks import Part
from tealeaves.report.charts import drawable
from tealeaves.report.figure import PADDING, WIDTH, Figure
from tealeaves.signature import Signature

MOST_ROWS = 5000
_SEARCH_FROM = 13
_WRAP_FROM, _LONG_TEXT = 20, 40


def escaped(text: str) -> str:
    return html.escape(printable(text))


def embedded(value: Any) -> str:
    """JSON that cannot end its script element, or start a comment in it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")


def render(parts: Iterable[Part]) -> str:
    return "\n".join(map(_part, parts))


def _part(part: Part) -> str:
    match part:
        case blocks.Verdict(text):
            return f'<p class="verdict"><strong>{escaped(text)}</strong></p>'
        case blocks.Heading(text):
            return f"<h2>{escaped(text)}</h2>"
        case blocks.Paragraph(text):
            return f"<p>{escaped(text)}</p>"
        case Signature():
            return f"<p><code>{escaped(str(part))}</code></p>"
        case blocks.Notes(texts):
            return f'<ul class="notes">{"".join(f"<li>{escaped(t)}</li>" for t in texts)}</ul>'
        case blocks.More(subject, folded):
            return f"<details><summary>Show {escaped(subject)}</summary>{render(folded)}</details>"
        case blocks.Table():
            return table(part)
        case Figure():
            return _figure(part)
        case blocks.PickerTable():
            return f'<div class="picker-table">{table(part.table)}{_figure(part.figure)}</div>'
        case blocks.Tabs(label, sections):
            choice = _select(label, [name for name, _ in sections], 0)
            tabs = "".join(
                f"<section{' hidden' if place else ''}>{render(own)}</section>"
                for place, (_, own) in enumerate(sections)
            )
            return f'<div class="tabs"><nav>{choice}</nav>{tabs}</div>'


def table(block: blocks.Table, most: int = MOST_ROWS) -> str:
    headers, columns = [], []
    for column in block.columns:
        cells = column.cells[:most]
        kind = "" if column.numeric else f' class="text{_wrapping(cells)}"'
        headers.append(f'<th scope="col"{kind}>{escaped(column.header)}</th>')
        columns.append([f"<td{kind}>{escaped(cell)}</td>" for cell in cells])
    body = "".join(f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
    count = len(block.columns[0].cells)
    rest = f'<p class="aside">The first {most:,} of {count:,} rows.</p>' if count > most else ""
    classes = "table searchable" if count >= _SEARCH_FROM else "table"
    return (
        f'<div class="{classes}"><div class="scroll"><table>'
        f"<thead><tr>{''.join(headers)}</tr></thead><tbody>{body}</tbody></table></div>{rest}</div>"
    )


def _wrapping(cells: Sequence[str]) -> str:
    """A column of long texts gets room. One with a few long ones wraps them where it must."""
    lengths = sorted(map(len, cells)) or [0]
    if lengths[-1] < _WRAP_FROM:
        return ""
    return " wraps long" if lengths[len(lengths) // 2] > _LONG_TEXT else " wraps"


def _select(label: str, options: Sequence[str], chosen: int) -> str:
    items = "".join(
        f'<option value="{place}"{" selected" if place == chosen else ""}>{escaped(name)}</option>'
        for place, name in enumerate(options)
    )
    return f'<label>{escaped(label)} <select autocomplete="off">{items}</select></label>'


def _figure(figure: Figure) -> str:
    frames: dict[int, tuple[int, pl.DataFrame]] = {}

    def refer(rows: pl.DataFrame) -> dict[str, str]:
        return {"name": f"rows{frames.setdefault(id(rows), (len(frames), rows))[0]}"}

    # Layers share their frames, so each is written once.
    spec = json.loads(json.dumps(figure.themed(10_000), default=refer))
    own = next(iter(readout.frames(figure.chart)), None)
    source = {
        "spec": spec,
        "data": {f"rows{place}": _packed(rows) for place, rows in frames.values()},
        "fields": list(map(asdict, readout.fields(figure.chart).values())),
        "table": None if own is None else refer(own)["name"],
        "saved": {"width": WIDTH, "padding": PADDING, **figure.heading()._asdict()},
    }
    picker = "" if figure.picker is None else _select(*asdict(figure.picker).values())
    title = escaped(figure.title)
    return (
        f'<figure data-name="{escaped(figure.name)}"><h2>{title}</h2>'
        f"<figcaption>{escaped(figure.caption)}</figcaption>{picker}"
        f'<div class="chart" role="img" aria-label="{title}"></div>'
        f'<script type="application/json">{embedded(source)}</script>'
        "</figure>"
    )


def _packed(rows: pl.DataFrame) -> dict[str, Any]:
    """By column, and each distinct text once: a tenth of the size of a list of records."""
    packed: dict[str, Any] = {}
    for column in drawable(rows):
        if column.dtype == pl.String:
            codes = (column.rank("dense") - 1).to_list()
            texts = column.drop_nulls().unique().sort().to_list()
            packed[column.name] = {"values": codes, "texts": texts}
        else:
            packed[column.name] = {"values": column.to_list()}
    return packed
