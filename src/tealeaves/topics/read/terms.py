"""Split one topic, as people and programs write it, into its terms."""

import ast
import re
import warnings
from typing import Any

_NUMBER = r"-?\d*\.\d+(?:[eE][-+]?\d+)?"
_STRING = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""

# gensim's `0.035*"word" + ...`. Old versions wrote no quotes.
GENSIM_START = re.compile(rf"(?<![\d.]){_NUMBER} ?\* ?(?=[^\s*])")
_GENSIM_JOINT = re.compile(rf" ?\+ ?{_NUMBER} ?\* ?")

# `word (0.03)`, `word: 0.03` or `word 0.03`, but not `web 2.0`.
_WEIGHT = re.compile(
    rf"(?: ?[(\[] ?(?:{_NUMBER}|\d+)%? ?[)\]]|[:=] ?{_NUMBER}|[ \t,]-?\d*\.\d\d+(?:[eE][-+]?\d+)?)"
    r"(?=[\s,;]|$)"
)
# The first kind that a topic has divides it. A comma in `1,000` is part of the number.
_SEPARATORS = [
    re.compile(pattern) for pattern in (r"[、，]|(?<!\d),|,(?!\d{3}\b)", "[;；]", r"\t|\n| \| ")
]
_QUOTED = re.compile(
    r'(?<![^\s,;、，])(?:"(?![\s,;])([^"]*)"|“([^”]*)”|「([^」]*)」|‘([^’]*)’'
    r"|'(?![\s,;])([^']*)')(?=[\s,;、，]|$)"
)
_MARKUP = re.compile(r"""[*:=(\['"“‘「]|\d\.\d""")
_ANY_SEPARATOR = re.compile(r"[,、，;；\t\n|]")
_MEANT = re.compile(r"\S[,;] ")
_SPACES_IN_NO_TERM = 4
_AROUND = " \t\n\xa0\u3000,、，;；"

_PLAIN_LIST = re.compile(r"\['[^'\\\n]*'(?:, '[^'\\\n]*')*\]")
_NUMPY = re.compile(r"(?:np\.\w+|array)(?=\()|, *dtype=[^)]*")
_ITEM_END = re.compile(rf"({_STRING}|\])(\s*(?=['\"\[]))?")


def split_terms(text: str) -> list[str]:
    text = text.strip(_AROUND)
    if not _MARKUP.search(text):
        return _split(text)
    if first := GENSIM_START.search(text):
        return _gensim_terms(text[first.end() :])
    if text[0] + text[-1] in ("[]", "()"):
        items = literal(text)
        if not isinstance(items, list | tuple):
            return split_terms(text[1:-1]) if _is_one_group(text) else _split(text)
        # Terms may be paired with weights. BERTopic pads its lists with ''.
        terms = [word_of(item) if isinstance(item, list | tuple) else item for item in items]
        return [str(term) for term in terms if term not in ("", None)]
    *weighted, rest = _WEIGHT.split(text)
    if weighted and not rest:
        return [term for part in weighted for term in _unquoted(part.strip(_AROUND))]
    return _quoted_terms(text)


def literal(text: str) -> Any:
    """The Python value that `text` spells, or None. Nothing in it is run."""
    if _PLAIN_LIST.fullmatch(text):  # The usual case, at a tenth of the cost of parsing Python.
        return text.split("'")[1::2]
    if "np." in text or "array(" in text:
        text = _NUMPY.sub("", text)
    # NumPy prints no commas between items, and Python would join the strings. pprint does mean
    # the parts of a long gensim topic to be joined.
    if not GENSIM_START.search(text):
        text = _ITEM_END.sub(lambda end: end[1] if end[2] is None else f"{end[1]},{end[2]}", text)
    try:
        with warnings.catch_warnings(action="ignore"):  # Odd escapes
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def word_of(pair: Any) -> str | None:
    parts = pair.values() if isinstance(pair, dict) else pair
    return next((part for part in parts if isinstance(part, str)), None)


def _is_one_group(text: str) -> bool:
    return text[0] not in text[1:]


def _split(text: str) -> list[str]:
    if not _ANY_SEPARATOR.search(text):
        return text.split()
    if " " not in text and "," in text:
        text = text.replace(",", ", ")
    for separator in _SEPARATORS:
        if len(parts := separator.split(text)) == 1:
            continue
        # Models fitted on raw text have stray punctuation among words that spaces divide,
        # and long lists get wrapped.
        if text.count(" ") < _SPACES_IN_NO_TERM * len(parts) or _MEANT.search(text):
            return [term for term in map(str.strip, parts) if term]
    return text.split() if " " in text else [term for term in text.split("|") if term]


def _gensim_terms(text: str) -> list[str]:
    *terms, last = _GENSIM_JOINT.split(text)
    if last.startswith('"'):  # What follows the quote closes a printed tuple or list.
        last = last[: last.rfind('"') + 1] if '"' in last[1:] else ""
    else:
        last = last.rstrip("')]")
    terms = [term[1:-1] if term.startswith('"') else term for term in [*terms, last]]
    return [term.replace("\\'", "'") for term in terms if term]


def _unquoted(term: str) -> list[str]:
    if quoted := _QUOTED.fullmatch(term):
        term = quoted[quoted.lastindex or 0]
    return [term] if term else []


def _quoted_terms(text: str) -> list[str]:
    """Quotes hold a term together, unless they are around the whole topic."""
    if _QUOTED.fullmatch(text):
        return split_terms(text[1:-1])
    held: list[str] = []

    def hold(quoted: re.Match[str]) -> str:
        held.append(quoted[quoted.lastindex or 0])
        return "\0"

    terms = _split(_QUOTED.sub(hold, text.replace("\0", " ")))
    held.reverse()
    terms = [re.sub("\0", lambda _: held.pop(), term) for term in terms]
    return [term for term in terms if term]
