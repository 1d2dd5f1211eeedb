"""Text and tables as LaTeX."""

import re
from collections.abc import Iterable, Sequence

from tealeaves.messages import printable
from tealeaves.report.numbers import UNKNOWN

_SPECIALS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # A row that starts with one of these would be read as part of the \\ before it.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # LaTeX's default fonts have no \textquotedbl.
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
}
_TO_LATEX = str.maketrans(_SPECIALS)
_NUMBER_TO_LATEX = str.maketrans({"-": "$-$", "<": "$<$", UNKNOWN: "--"})


def escaped(text: str) -> str:
    """Text that is set as it was written."""
    # Two hyphens would be set as a dash, and a row's opening bracket is taken by \midrule.
    text = re.sub("([-,])(?=\\1)", r"\1{}", printable(text).translate(_TO_LATEX))
    return "{}" + text if text.startswith("(") else text


def number(text: str) -> str:
    return text.translate(_NUMBER_TO_LATEX)


def tabular(alignment: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """With booktabs rules, from cells that are LaTeX already."""
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    lines = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}"])
