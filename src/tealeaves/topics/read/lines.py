"""Topics in text: a topic a line, MALLET's keys, and what gensim prints or logs."""

import re
from collections.abc import Sequence
from itertools import takewhile

from tealeaves.messages import listed
from tealeaves.topics.read.entries import Entry, ReadContext
from tealeaves.topics.read.terms import GENSIM_START, split_terms

_TOPIC = r"(?:topic|thema|tema|cluster|トピック|主题)"
TOPIC_HEADING = re.compile(rf"(?i){_TOPIC}[\s#:_.-]*?(-?\d+)")
_WORDS = r"(?:(?:top )?(?:key)?(?:words?|terms) ?[:：]\s*)?"
_LABEL = re.compile(
    rf"(?i)[#*\s-]*{_TOPIC}[\s#:_]*(-?\d+)\b(?: ?\([^)]*\)(?=\**[:：]))?\**"
    rf"(?: ?[:：.,;=|]| [-–—]+>?(?= ))?(?:\*\*)?\s*{_WORDS}"
    r"|\(?#?(-?\d+)(?:[.):](?=\s|$|[^\W\d])|[：．]| [-–—:] )\s*"
)
_GENSIM_LABEL = re.compile(r"(?i).*topic[\s#:_]*(\d+)|\W*(\d+)\W*$")
_GENSIM_LOG = re.compile(r"topic #\d+ ?(\(-?[\d.]+\))?: $")
_MALLET = re.compile(r"(\d+)\s+\d+(?:[.,]\d+(?:E-?\d+)?|(?=\t))(?:\s+(.*))?")
_NUMBERED = re.compile(r"(-?\d+)(?:\s*[,;]\s*|\s+|$)(.*)")
_NUMBER_TAB = re.compile(r"\d+\t[^\t]*$")
_NAMED = re.compile(
    r"([^:：,\t]{1,60})(?:[:：](?!\s*-?\d*\.\d)(?:\s+|$|(?<=：))|\t(?=[^\t]* [^\t]*$))(.*)"
)
_BULLET = re.compile(r"[-*•・]\s+")
_TABLE_HEADER = re.compile(r"(?i)((model|run|topic|id)[,;\t])+(words?|terms?)([,;\t]\w+)?")
_WRAPPED_LIST = re.compile(r"""\[['"][^\[\]\n]*+\n[^\[\]]*+\]""")
_MOST_TITLE_LINES = 3

Line = tuple[int, str]


def read_lines(text: str, context: ReadContext) -> list[Entry]:
    if "*" in text and GENSIM_START.search(text):
        return _gensim(text.split("\n"), context)
    text = _WRAPPED_LIST.sub(lambda found: found[0].replace("\n", " "), text)
    numbered = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in numbered if line and not _is_comment(line)]
    if lines and _TABLE_HEADER.fullmatch(lines[0][1]):
        raise context.error("it has a table's header", "End its name in .csv or .tsv")
    if any(re.fullmatch(r"\|[-:| ]{3,}", line) for _, line in lines[:5]):
        raise context.error("it is a Markdown table", "Save the table as CSV")
    labels = [_LABEL.match(line) for _, line in lines]
    if any(labels):
        return _labelled(lines, labels, context)
    plain = [line for _, line in lines]
    if entries := _numbered(plain):
        return entries
    entries = _numbered(plain[1:]) if len(plain) > 2 else []
    if entries or (len(plain) > 1 and plain[0].endswith(":") and not _NAMED.match(plain[1])):
        context.note("title", f"Taken as the title of {context.source}: {plain.pop(0)[:60]!r}.")
    return entries or _unnumbered(plain)


def _is_comment(line: str) -> bool:
    return line.startswith(("# ", "## ", "---", "===", "```")) and not _LABEL.match(line)


def _numbered(lines: list[str]) -> list[Entry]:
    """A bare number at the start of a line is a label only if every line has one, in order."""
    if rows := _on_every_line(_MALLET, lines):
        return [Entry(row[1], (row[2] or "").split()) for row in rows]
    rows = _on_every_line(_NUMBERED, lines)
    counting = [row[1] for row in rows[:2]] in (["-1", "0"], ["0", "1"], ["1", "2"])
    if counting or _on_every_line(_NUMBER_TAB, lines):
        return [Entry(row[1], split_terms(row[2])) for row in rows]
    return []


def _unnumbered(lines: list[str]) -> list[Entry]:
    if rows := _on_every_line(_NAMED, lines):
        return [Entry(row[1].strip(), split_terms(row[2])) for row in rows]
    if rows := _on_every_line(_BULLET, lines):
        lines = [line[row.end() :] for line, row in zip(lines, rows, strict=True)]
    return [Entry(None, split_terms(line)) for line in lines]


def _on_every_line(pattern: re.Pattern[str], lines: list[str]) -> list[re.Match[str]]:
    rows = list(filter(None, takewhile(bool, map(pattern.match, lines))))
    return rows if len(rows) == len(lines) else []


def _labelled(
    lines: list[Line], labels: Sequence[re.Match[str] | None], context: ReadContext
) -> list[Entry]:
    """Lines such as `Topic 3: a, b`. The words may follow below a label that stands alone."""
    topics: list[tuple[str, list[str]]] = []
    titles: list[str] = []
    for (number, line), label in zip(lines, labels, strict=True):
        if label:
            topics.append((label[1] or label[2], [line[label.end() :]]))
        elif topics and (not topics[-1][1][0] or topics[-1][1][-1].endswith((",", "、", "，"))):
            topics[-1][1].append(re.sub(rf"(?i)^({_BULLET.pattern})?{_WORDS}", "", line))
        elif not topics and len(titles) < _MOST_TITLE_LINES and _is_title(line, labels):
            titles.append(line[:60])
        else:
            raise context.error(
                f"line {number:,} ({line[:40]!r}) has no topic number, but other lines have",
                "Number every topic or none, and remove other text",
            )
    if titles:
        context.note(
            "title", f"Taken as the title of {context.source}: {listed([*map(repr, titles)])}."
        )
    return [
        Entry(label, [term for part in parts for term in split_terms(part)])
        for label, parts in topics
    ]


def _is_title(line: str, labels: Sequence[re.Match[str] | None]) -> bool:
    """Above a topic 0 or 1, no line can be a topic that lost its number."""
    first = next(filter(None, labels))
    return line.endswith(":") or (first[1] or first[2]) in ("-1", "0", "1")


def _gensim(lines: list[str], context: ReadContext) -> list[Entry]:
    """Lines without weighted words are the rest of a log, or a label for the next line."""
    entries: list[Entry] = []
    logged = False
    above = ""
    for line in lines:
        if "*" in line and (start := GENSIM_START.search(line)):
            before = line[: start.start()]
            logged = logged or bool(_GENSIM_LOG.search(before))
            label = _GENSIM_LABEL.match(before) or _LABEL.match(above)
            terms = split_terms(line[start.start() :])
            if above.endswith("+") and entries:  # A wrapped line
                entries[-1].terms.extend(terms)
            else:
                entries.append(Entry(label and (label[1] or label[2]), terms))
        above = line.strip() or above
    if not logged or any(entry.label is None for entry in entries):
        return entries
    latest: dict[str | None, Entry] = {}
    for entry in entries:
        latest.pop(entry.label, None)
        latest[entry.label] = entry
    if len(latest) < len(entries):
        context.note(
            "logged-topics",
            f"{context.source} logs topics more than once; the last state of each was taken.",
        )
    return list(latest.values())
