"""Options that every analysis has for showing its result."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from tealeaves.errors import InputError, import_extra
from tealeaves.io.paths import as_path
from tealeaves.report import targets

if TYPE_CHECKING:
    from tealeaves.result import Result


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    json: bool = False
    """Print every table, verdict and option as JSON."""
    markdown: bool = False
    """Print the answer as Markdown, such as for a pull request comment."""
    all: bool = False
    """Show every row, with names in full."""
    html: Path | None = None
    """Also write a report with figures: one page that works offline."""
    export: Path | None = None
    """Also write every table (CSV, Markdown, LaTeX) and figure (PNG, SVG) into a new folder."""

    def __post_init__(self) -> None:
        if self.json and self.markdown:
            raise InputError("--json and --markdown", "both print to stdout", "Choose one")
        if self.html is None and self.export is None:
            return
        # Now, not after an hour of counting or fitting.
        import_extra("vl_convert", "report")
        if self.html is not None:
            targets.check_page(as_path(self.html))
        if self.export is not None:
            targets.check_folder(as_path(self.export))

    def check_apart_from(self, out: str) -> None:
        """What a command writes to `out` must not take the place of its report."""
        written = Path(os.path.realpath(as_path(out)))
        for option, path in (("--export", self.export), ("--html", self.html)):
            if path is not None and written.is_relative_to(as_path(path).resolve()):
                raise InputError(option, f"--out writes to {path} too", "Give each its own path")

    def show(self, result: "Result") -> None:
        # Files first: a reader such as `head` may close stdout. The page may go in the folder.
        if self.export is not None:
            result.export(self.export)
        if self.html is not None:
            result.to_html(self.html)
        self._print(result)
        for path in filter(None, (self.export, self.html) if sys.stderr.isatty() else ()):
            print(f"Wrote {path}", file=sys.stderr)

    def _print(self, result: "Result") -> None:
        if self.json:
            _write(result.to_json(), "utf-8")
        elif self.markdown:
            _write(result.to_markdown(full=self.all), "utf-8")
        else:
            terminal = sys.stdout.isatty()
            width = shutil.get_terminal_size().columns if terminal else 120
            styled = terminal and not os.environ.get("NO_COLOR")
            _write(result.to_text(full=self.all, width=width, styled=styled), sys.stdout.encoding)


def _write(text: str, encoding: str) -> None:
    if not hasattr(sys.stdout, "buffer"):  # As in a notebook, or under `redirect_stdout`.
        print(text)
        return
    left = memoryview(f"{text}\n".encode(encoding, errors="replace"))
    try:
        while left:  # Under `python -u`, a write may take only some of it.
            left = left[sys.stdout.buffer.write(left) :]
        sys.stdout.flush()
    except OSError as error:
        raise OSError(error.errno, error.strerror, "stdout") from error
