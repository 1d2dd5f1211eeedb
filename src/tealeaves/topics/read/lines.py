"""Topics as people write them in text: a topic a line, or under a heading."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from tealeaves.errors import InputError
from tealeaves.messages import listed
from tealeaves.topics.read.entries import TOPIC, Entry, ReadContext
from tealeaves.topics.read.terms import NUMBER, split_terms, words_of

LABEL = re.compile(
    r"(?i)[#*=\[\s-]*(?:(?:the |top |most \w+ |\d+ )*(?:key)?(?:words|terms) (?:for|in|of) )?"
    rf"{TOPIC}[\s#:_]*(-?\d+)(?:th)?\b(?!\.\d)(?: ?\([^)]*\)(?=\**(?:[:：]|$)))?[*\]]*"
    r"(?: ?[:：.,;=|]| [-–—]+>?(?= ))?(?:[\s*=#-]*$|\*\*)?\s*"
    r"|\(?#?(-?\d+)(?:[.):](?=\s|$|[^\W\d])|[：．]| (?:[-–—:→]|[-=]>) )\s*"
)
_WORDS_FIELD = re.compile(
    r"(?i)\**(?:top (?:\d+ )?)?(?:key ?)?(?:words?|terms)\** ?[:：]\**+\s*+(?![\d.]+(?:[,;]|$))"
)
_NAME_ALONE = re.compile(r"([^:：,]{1,60})[:：]|\*\*([^*]{1,60})\*\*:?")
_NAMED = re.compile(
    r"([^:：,\t]{1,60})(?:[:：](?!\s*-?\d*\.\d|\s*\d+[,;]|\s*\d+$)(?:\s+|$|(?<=：))"
    r"|\t(?=[^\t]* [^\t]*$))(.*)"
)
# `Pets - cat, dog` or `Pets (cat, dog, vet)`. The capital tells a name from a word.
_NAME_SET_OFF = re.compile(
    r"^([A-Z][^:,\t]{0,59}?) (?:[-–—] (?!.* [-–—] )|(?=\((?:[^(),\d]+,){2,}[^()\d]+\)$))"
)
_STATISTIC = re.compile(rf"[^:=,]+(?:: | ?= ?){NUMBER}")
_ID_AND_WEIGHT = re.compile(r"(\d+)\s+-?\d+(?:[.,]\d+(?:E-?\d+)?|(?=\t))(?:\s+(.*))?")
_NUMBERED = re.compile(r"((?:[^\W\d]+[ #_]*)?)(-?\d+)(?:\s*[,;]\s*|\s+[-–] |\s+|$)(.*)")
_NUMBER_TAB = re.compile(r"\d+\t[^\t]*$")
_BULLET = re.compile(r"(?:[-*•・]|\d+[.)])\s+")
_WEIGHTED_WORD = re.compile(rf"([^\s,]+(?: [^\s,\d]+){{0,2}}?)[\s:,=(]+({NUMBER})%?\)?")
_FIGURE = re.compile(rf"[(\[]?{NUMBER}%?[)\]]?")
_NUMBERS = re.compile(r"(\d+(?:\.\d+)?)")
_WRAPPED_LIST = re.compile(r"""\[\(?['"][^\[\]\n]*+\n[^\[\]]*+\]""")
_LAST_OF_A_LIST = re.compile(r"(?:(.+) )?and (.+?)\.?$")
_NOT_PLAIN = {
    "a Markdown table": r"\|[-:| ]{3,}$",
    "a LaTeX table": r"\\begin\{tab|.* & .*\\\\",
    "a table drawn with lines": r"[┌┏╭╒╔][─━═]|\+[-=]{3,}\+",
    "an HTML table": r"(?i)<table\b",
    "rich text": r"\{\\rtf",
}
_CONTINUED = (",", "、", "，")
_MOST_TITLE_LINES = 3
_NUMBER_THEM = "begin every topic with its number, as in 'Topic 1:'"


class _Line(NamedTuple):
    number: int
    text: str

    def __str__(self) -> str:
        return f"line {self.number:,} ({self.text[:40]!r})"


# For each line that starts a topic, by position: the topic's label, and the rest of the line.
_Starts = dict[int, tuple[str, str]]


def read_lines(text: str, context: ReadContext) -> list[Entry]:
    text = _WRAPPED_LIST.sub(lambda found: found[0].replace("\n", " "), text)
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = [_Line(number, line) for number, line in stripped if not _is_skipped(line)]
    texts = [line.text for line in lines]
    for kind, sign in _NOT_PLAIN.items():
        if any(re.match(sign, line) for line in texts[:5]):
            raise context.error(
                f"it is {kind}", "Save it as CSV, or as plain text with a topic a line"
            )
    starts = _starts(texts)
    entries = _labelled(lines, starts, context) if starts else _unlabelled(lines, context)
    topics = [entry.terms for entry in entries if entry.terms]
    _check_fields(topics, context)
    if len(topics) > 1 and (ends := _on_all(_LAST_OF_A_LIST, [terms[-1] for terms in topics])):
        for terms, end in zip(topics, ends, strict=True):
            terms[-1:] = filter(None, end.groups())
    return entries


def _is_skipped(line: str) -> bool:
    comment = line.startswith(("# ", "## ", "### ", "---", "===", "```")) and not LABEL.match(line)
    return comment or not line.strip(",;\t*_=~-")


def _starts(lines: list[str]) -> _Starts:
    found = {at: label for at, line in enumerate(lines) if (label := LABEL.match(line))}
    worded = {at: label for at, label in found.items() if label[1]}
    # Unless labels are written so, `topic 200` is a word and its count.
    forms = [label.string[: label.start(1)] for label in worded.values()]
    for at, form in zip(list(worded), forms, strict=True):
        if form != forms[0] and form.islower() and _WEIGHTED_WORD.fullmatch(lines[at]):
            del worded[at]
    if (headings := _repeated_heading(lines)) and worded.keys() <= headings.keys():
        return headings
    if len(worded) == 1 < len(lines):
        (label,) = worded.values()
        if re.fullmatch(r"[a-z]+ \d+ ", label[0]):  # Just two of a topic's words.
            return {}
    names = {
        at: (name[1] or name[2], "")
        for at, (line, below) in enumerate(pairwise(lines))
        if (name := _NAME_ALONE.fullmatch(line)) and not _NAME_ALONE.fullmatch(below)
    }
    if not worded and len(names) > 1 and not (names.keys() & found or _on_all(_NAMED, lines)):
        return names
    # Beside `Topic 3`, a bare number counts a topic's words.
    return {at: (m[1] or m[2], lines[at][m.end() :]) for at, m in (worded or found).items()}


def _repeated_heading(lines: list[str]) -> _Starts:
    """In any words or language: a line that comes back, above other lines, counting up."""
    for first in lines[: _MOST_TITLE_LINES + 1]:
        if len(parts := _NUMBERS.split(first)) == 1 or not re.match(r"\W*[^\W\d]", first):
            continue
        heading = re.compile(_NUMBERS.pattern.join(map(re.escape, parts[::2])))
        rows = {
            at: row.groups() for at, line in enumerate(lines) if (row := heading.fullmatch(line))
        }
        if len(rows) > 1 and not any(at + 1 in rows for at in rows):
            for numbers in filter(_count_up, zip(*rows.values(), strict=True)):
                return {at: (number, "") for at, number in zip(rows, numbers, strict=True)}
    return {}


def _count_up(numbers: tuple[str, ...]) -> bool:
    """In any order."""
    values = sorted(map(float, numbers))
    return values[0] in (-1, 0, 1) and all(b == a + 1 for a, b in pairwise(values))


def _labelled(lines: list[_Line], starts: _Starts, context: ReadContext) -> list[Entry]:
    heads = [rest for _, rest in starts.values()]
    blocks = [lines[at + 1 : end] for at, end in pairwise([*starts, len(lines)])]
    if named := _named(heads):
        heads = [name[2] for name in named]
    elif all(map(_is_name_above_list, heads, blocks)):
        heads = [""] * len(heads)
    *others, last = blocks
    entries = [
        Entry(label, _block_terms(head, below, context))
        for (label, _), head, below in zip(starts.values(), heads, blocks, strict=True)
    ]
    titles, first = lines[: min(starts)], entries[0]
    for count, line in enumerate(titles):
        # Above a topic 0 or 1, a line has hardly lost its number, unless it is just as long.
        on_top = str(first.label).lstrip("0") in ("-1", "", "1")
        is_title = on_top and len(split_terms(line.text)) != len(first.terms)
        if count == _MOST_TITLE_LINES or not (is_title or line.text.endswith(":")):
            raise _stray(line, context)
    _note_titles(titles, context)
    runs_on = {len(block) for block in others} == {1} and len(last) > 1
    if runs_on and len(split_terms(last[0].text)) == len(entries[0].terms) > 1:
        raise _stray(last[1], context)
    return entries


def _named(lines: list[str]) -> list[re.Match[str]]:
    return _on_all(_NAMED, [_NAME_SET_OFF.sub(r"\1: ", line) for line in lines])


def _is_name_above_list(head: str, below: list[_Line]) -> bool:
    is_name = head[:1].isupper() and "," not in head
    return is_name and len(below) == 1 and below[0].text.count(", ") > head.count(" ") + 1


def _block_terms(head: str, below: list[_Line], context: ReadContext) -> list[str]:
    """A topic's words, from the rest of its label's line and the lines up to the next label."""
    bullets = [_BULLET.match(line.text) for line in below]
    parts = [line.text[m.end() if m else 0 :] for line, m in zip(below, bullets, strict=True)]
    if len(parts) > 1 and (weighted := _on_all(_WEIGHTED_WORD, parts, whole=True)):
        return words_of([(row[1].strip("'\":"), float(row[2])) for row in weighted])
    for at, part in enumerate([head, *parts]):
        if field := _WORDS_FIELD.match(part):  # Other fields, such as a size, may stand around it.
            more = takewhile(lambda text: not re.match(r"[^:,]+: ", text), parts[at:])
            return _terms([part[field.end() :], *more])
    if head and not (parts and all(bullets)):  # Above a list, it is only the topic's name.
        for above, line in zip([head, *parts], below, strict=False):
            if not above.endswith(_CONTINUED):
                raise _stray(line, context)
        return _terms([head, *parts])
    if len(parts) == 1 and (named := _NAMED.match(parts[0])):
        return split_terms(named[2])
    for line, part in zip(below, parts, strict=True):
        if _NAMED.match(part) or _STATISTIC.fullmatch(part):
            remedy = "Keep one list of words under each heading, and remove other text"
            raise context.error(f"{line} may not hold the topic's words", remedy)
    return _terms(parts)


def _terms(lines: list[str]) -> list[str]:
    """Where most lines are one word, a longer one is a phrase."""
    parts = [terms for line in lines if (terms := split_terms(line))]
    if len(parts) > 2 and sum(len(terms) == 1 for terms in parts) > len(parts) / 2:
        return [" ".join(terms) for terms in parts]
    return [term for terms in parts for term in terms]


def _stray(line: _Line, context: ReadContext) -> InputError:
    return context.error(
        f"{line} has no topic number, but other lines have",
        "Put each topic's number and words on one line, and remove other text",
    )


def _note_titles(titles: list[_Line], context: ReadContext) -> None:
    if shown := listed([repr(line.text[:60]) for line in titles]):
        context.note("title", f"Taken as the title of {context.source}: {shown}.")


def _unlabelled(lines: list[_Line], context: ReadContext) -> list[Entry]:
    texts = [line.text for line in lines]
    for titles in range(min(_MOST_TITLE_LINES, max(len(lines) - 2, 0)) + 1):
        if entries := _numbered(texts[titles:], from_start=titles > 0):
            _note_titles(lines[:titles], context)
            return entries
    has_title = len(lines) > 1 and texts[0].endswith(":")
    if has_title and (" " in texts[0] or not _NAMED.match(texts[1])):
        _note_titles(lines[:1], context)
        lines, texts = lines[1:], texts[1:]
    if rows := _named(texts):
        entries = [Entry(row[1].strip(), split_terms(row[2])) for row in rows]
    else:
        if rows := _on_all(_BULLET, texts):
            texts = [text[row.end() :] for text, row in zip(texts, rows, strict=True)]
        entries = [Entry(None, split_terms(text)) for text in texts]
    if (odd := _odd_line(texts, entries)) is not None:
        raise context.error(
            f"{lines[odd]} could be a topic, or a heading or other text",
            f"Remove every line that is not a topic, or {_NUMBER_THEM}",
        )
    return entries


def _numbered(lines: list[str], *, from_start: bool) -> list[Entry]:
    """A bare number is a label only if every line has one, and they count the lines."""
    if rows := _on_all(_ID_AND_WEIGHT, lines):  # MALLET's keys, whose words may hold any mark.
        entries = [Entry(row[1], (row[2] or "").split()) for row in rows]
    elif (rows := _on_all(_NUMBERED, lines)) and len({row[1] for row in rows}) == 1:
        numbers = tuple(row[2] for row in rows)
        counted = len(rows) > 1 and (_count_up(numbers) or _count_up(numbers[:2]))
        if not (counted or _on_all(_NUMBER_TAB, lines)):
            return []
        entries = [Entry(row[2], split_terms(row[3])) for row in rows]
    else:
        return []
    return [] if from_start and entries[0].label not in ("-1", "0", "1") else entries


def _odd_line(lines: list[str], entries: list[Entry]) -> int | None:
    """The first that is so unlike the others that it may be a title, a heading or a footer."""
    sizes = [len(entry.terms) for entry in entries]
    if len(lines) < 2:
        return None
    # Some lines set off by their case or lack of commas, or the first or every other by place.
    bare = {at for at, line in enumerate(lines) if "," not in line.strip(",")}
    capitals = {at for at, line in enumerate(lines) if line != line.lower()}
    by_place = [{0}, set(range(0, len(lines), 2))] if len(lines) > 2 else []
    for apart in (capitals, bare, *(places for places in by_place if places <= bare)):
        usual = {size for at, size in enumerate(sizes) if at not in apart}
        if 0 < len(apart) <= len(lines) / 2:
            longest = max(sizes[at] for at in apart)
            differ = len(usual) == 1 and not any(sizes[at] in usual for at in apart)
            if differ or 2 * longest < min(usual):
                return min(apart)
    is_prose = lines[0][0].isupper() and re.search(r"(?i)\btop(ics)?\b", lines[0])
    if is_prose and all(line == line.lower() for line in lines[1:]):
        return 0
    for at in (0, len(lines) - 1):
        if _STATISTIC.fullmatch(lines[at]):
            return at
    named = [":" in line and bool(_NAMED.match(line)) for line in lines]
    return named.index(False) if len(lines) / 2 <= sum(named) and entries[0].label is None else None


def _check_fields(topics: list[list[str]], context: ReadContext) -> None:
    """Numbers and long phrases can be terms, but hardly in the same place in every topic."""
    if len(topics) < 2:
        return
    if all(2 * sum(map(bool, map(_FIGURE.fullmatch, terms))) >= len(terms) for terms in topics):
        raise context.error(
            "its lines hold as many numbers as words, as do weights of documents or of words",
            "Give each topic's top words, such as MALLET's --output-topic-keys",
        )
    if all(1 < len(terms) < 5 and _ends_in_a_list(terms) for terms in topics):
        raise context.error(
            f"its lines seem to have other fields before the words, such as {topics[0][0]!r}",
            "Save it as CSV or TSV with a header, and 'words' over the words",
        )
    if 2 * len(cut := [t[-1] for t in topics if t[-1].endswith(("...", "…"))]) > len(topics):
        raise context.error(
            f"its lists end in dots, as in {cut[0]!r}, so they may have been cut short",
            "Save them in full, as with to_csv; or remove the dots, and any part of a word",
        )
    if all(re.search(r"[(\[].*\d.*[)\]]$", terms[-1]) for terms in topics):
        cause = f"every topic ends with a figure in brackets, as in {topics[0][-1]!r}"
        raise context.error(cause, "Remove those brackets and what they hold")
    for end, place in ((0, "begins"), (-1, "ends")):
        if all(_FIGURE.fullmatch(terms[end].split("  ")[0]) for terms in topics):
            raise context.error(
                f"every topic {place} with a number, such as {topics[0][end]}, that may be no word",
                "Remove those numbers; if they are words, give a table with a 'words' column",
            )


def _ends_in_a_list(terms: list[str]) -> bool:
    *fields, last = (len(term.split()) for term in terms)
    return last > max(fields) + 1


def _on_all(
    pattern: re.Pattern[str], lines: list[str], *, whole: bool = False
) -> list[re.Match[str]]:
    matches = map(pattern.fullmatch if whole else pattern.match, lines)
    rows = list(filter(None, takewhile(bool, matches)))
    return rows if len(rows) == len(lines) else []
