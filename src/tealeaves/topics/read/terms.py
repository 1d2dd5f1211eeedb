"""Split one topic, as people and programs write it, into its terms."""

import ast
import re
import warnings
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

from tealeaves.io.headers import find_column
from tealeaves.topics.read.entries import WORD

_DECIMAL = r"-?\d*\.\d+(?:[eE][-+]?\d+)?"
NUMBER = r"-?(?:\d*[.])?\d+(?:[eE][-+]?\d+)?"
_STRING = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""

# gensim's `0.035*"word" + ...`. Old versions wrote no quotes.
GENSIM_START = re.compile(rf"(?<![\d.]){_DECIMAL} ?\* ?(?=[^\s*])")
_GENSIM_JOINT = re.compile(rf" ?\+ ?{_DECIMAL} ?\* ?")

# `word (0.03)`, `word: 0.03` or `word 0.03`, but not `web 2.0`.
_WEIGHT = re.compile(
    rf"( ?[(\[] ?{NUMBER}%? ?[)\]]|[:=] ?{_DECIMAL}|(?<=[^\W\d])[:=] ?\d+"
    r"|[ \t,]-?\d*\.\d\d+(?:[eE][-+]?\d+)?)(?=[\s,;]|$)"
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
_JOINT = re.compile(r" [-–—/·•+] ")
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
    if text[0] + text[-1] == "{}" and isinstance(weighted := literal(text), dict):
        return words_of(list(weighted.items()))
    if text[0] + text[-1] in ("[]", "()"):
        items = literal(text)
        if not isinstance(items, list | tuple):
            return split_terms(text[1:-1]) if _is_one_group(text) else _split(text)
        return list(filter(None, items)) if _PLAIN_LIST.fullmatch(text) else words_of(items)
    *parts, rest = _WEIGHT.split(text)
    terms = [_unquoted(part.strip(_AROUND)) for part in parts[::2]]
    # One number after many words is not their weight.
    if terms and not rest and (len(terms) > 1 or len(terms[0].split()) < 3):
        weights = (float(weight.strip(" \t,:=([%])")) for weight in parts[1::2])
        return words_of(list(zip(terms, weights, strict=True)))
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


def words_of(items: Sequence[Any]) -> list[str]:
    """From words that may come with a weight and other fields. Blanks only pad a list."""
    if items and all(isinstance(item, list | tuple | Mapping) for item in items):
        # To CorEx, a sign of -1 says that the word's absence marks the topic.
        items = _by_weight([item for item in items if _fields(item)[2:] != [-1]])
    words = (_word(item) if isinstance(item, list | tuple | Mapping) else item for item in items)
    return [
        text for word in words if word is not None and word == word and (text := str(word).strip())
    ]


def is_fraction(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral)


def _fields(item: Any) -> list[Any]:
    return list(item.values() if isinstance(item, Mapping) else item)


def _word(item: Any) -> Any:
    if isinstance(item, Mapping) and (key := find_column(map(str, item), *WORD)):
        return item[key]
    return next((part for part in _fields(item) if isinstance(part, str)), None)


def _by_weight(items: list[Any]) -> list[Any]:
    """As given if any weight falls, in value or (as LSI's do) in size. Integers may be ranks."""
    fields = zip(*map(_fields, items), strict=False)
    weights = [f for f in fields if all(map(is_fraction, f)) and any(value % 1 for value in f)]
    orders = [*weights, *(map(abs, field) for field in weights)]
    if not weights or any(all(a >= b for a, b in pairwise(order)) for order in orders):
        return items
    return [items[at] for at in sorted(range(len(items)), key=lambda at: -weights[0][at])]


def _is_one_group(text: str) -> bool:
    return text[0] not in text[1:]


def _split(text: str) -> list[str]:
    if not _ANY_SEPARATOR.search(text):
        # A topic has no word twice, so a mark that recurs divides the words.
        marks = _JOINT.findall(text)
        return text.split(marks[0]) if len(marks) > 1 == len(set(marks)) else text.split()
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


def _unquoted(term: str) -> str:
    return quoted[quoted.lastindex or 0] if (quoted := _QUOTED.fullmatch(term)) else term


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
