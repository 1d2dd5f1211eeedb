"""Text and tables as LaTeX."""

import re
import unicodedata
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
# pdfLaTeX stops at these, which are common in names such as zephyr-7b-β. Greek letters that look
# like Latin ones have no command.
_MATHS = {
    **{
        letter: "\\" + (name.title() if letter.isupper() else name)
        for letter in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ"
        for name in [unicodedata.name(letter).split()[-1].lower()]
    },
    "λ": r"\lambda",
    "Λ": r"\Lambda",
    "≥": r"\geq",
    "≤": r"\leq",
    "≠": r"\neq",
    "≈": r"\approx",
    "∞": r"\infty",
    "−": "-",
}
# A longer run of Greek is a word, for a font that has the script.
_SYMBOLS = re.compile(f"[Ά-ώ]{{3,}}|[{''.join(_MATHS)}]")
_TO_LATEX = str.maketrans(_SPECIALS)
_NUMBER_TO_LATEX = str.maketrans({"-": "$-$", "<": "$<$", UNKNOWN: "--"})


def escaped(text: str) -> str:
    """Text that is set as it was written."""
    # Two hyphens would be set as a dash, and a row's opening bracket is taken by \midrule.
    text = re.sub("([-,])(?=\\1)", r"\1{}", printable(text).translate(_TO_LATEX))
    text = _SYMBOLS.sub(_as_maths, text)
    return "{}" + text if text.startswith("(") else text


def _as_maths(found: re.Match[str]) -> str:
    return rf"\ensuremath{{{_MATHS[found[0]]}}}" if found[0] in _MATHS else found[0]


def number(text: str) -> str:
    return text.translate(_NUMBER_TO_LATEX)


def tabular(alignment: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """With booktabs rules, from cells that are LaTeX already."""
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    lines = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}"])
