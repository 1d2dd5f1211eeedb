"""One self-contained page, and the figures on it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from string import Template

import tealeaves
from tealeaves.errors import InputError, import_extra
from tealeaves.io.writing import atomic_write
from tealeaves.report import html, targets, theme
from tealeaves.report.blocks import Heading, Notes, Paragraph, Verdict
from tealeaves.report.figure import Figure
from tealeaves.report.html import Choosing, Panels, Part
from tealeaves.result import Result

_ASSETS = Path(__file__).with_name("assets")


def parts(result: Result) -> list[Part]:
    """The verdict, the notes that qualify it, the evidence, and the method."""
    homes = (f"tealeaves.report.{folder}.{result.view}" for folder in ("figures", "views"))
    modules = [import_module(home) for home in homes if find_spec(home)]

    def declared(name: str) -> list[Part]:
        functions = (getattr(module, name, None) for module in modules)
        return next((list(function(result)) for function in functions if callable(function)), [])

    body, figures = declared("page") or declared("summary"), declared("figures")
    words = (place for place, part in enumerate(body) if not isinstance(part, Verdict | Paragraph))
    opening = next(words, len(body))
    notes = [Notes(result.notes)] if result.notes else []
    if method := declared("method"):
        method.insert(0, Heading("Method"))
    return [*body[:opening], *notes, *figures, *body[opening:], *method]


def figures_in(found: Iterable[Part]) -> Iterator[Figure]:
    for part in found:
        if isinstance(part, Figure):
            yield part
        elif isinstance(part, Choosing):
            yield part.figure
        elif isinstance(part, Panels):
            yield from figures_in(inner for _, own in part.parts for inner in own)


def render(result: Result) -> str:
    found = parts(result)
    verdict = next((part.text for part in found if isinstance(part, Verdict)), "tealeaves")
    return Template(_asset("page.html")).substitute(
        version=tealeaves.__version__,
        analysis=result.view.replace("_", " "),
        title=html.escaped(verdict),
        style=_asset("page.css"),
        body=html.render(found),
        dark=html.embedded(theme.DARK),
        vega=_vega() if any(figures_in(found)) else "",
        script=_asset("page.js"),
    )


def write(result: Result, path: Path) -> None:
    targets.check_page(path)
    text = render(result)
    with atomic_write(path) as partial:
        partial.write_text(text, "utf-8", errors="replace")


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed. Bundling takes longer than all the rest, so it is kept."""
    converter = import_extra("vl_convert", "report")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    kept = Path(home, "tealeaves", f"vega-{converter.__version__}.js")
    with suppress(OSError):
        return kept.read_text("utf-8")
    bundle = str(converter.javascript_bundle())
    with suppress(InputError, OSError), atomic_write(kept) as partial:
        partial.write_text(bundle, "utf-8")
    return bundle
