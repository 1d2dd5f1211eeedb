"""What topic-modelling tools print and save as text. Each reader gives None for another's."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Mapping

import polars as pl

from tealeaves.io import records, streams
from tealeaves.io.headers import column_names
from tealeaves.messages import plural
from tealeaves.topics.read.entries import TOPIC, TOPIC_HEADING, Entry, ReadContext
from tealeaves.topics.read.frames import read_frame
from tealeaves.topics.read.lines import LABEL, read_lines
from tealeaves.topics.read.matrices import ROW_NAMES
from tealeaves.topics.read.terms import GENSIM_START, NUMBER, split_terms
from tealeaves.topics.read.values import read_values

# Layouts are known by how they begin, since a file may have millions of lines.
_HEAD = 4000
_CELL = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)')
_HEADING = re.compile(rf"(?i){TOPIC}[ #_.-]*\d+")


def read_output(text: str, context: ReadContext) -> list[Entry] | None:
    readers = (
        _markup, _mallet_state, _mallet_counts, _mallet_log, _gensim, _tomotopy, _stm, _lau,
        _palmetto, _r_list, _printed_matrix, _word_rows,
    )  # fmt: skip
    return next((found for read in readers if (found := read(text, context)) is not None), None)


def _markup(text: str, context: ReadContext) -> list[Entry] | None:
    """MALLET's XML reports and diagnostics, which it does not escape, and pyLDAvis's page."""
    if not re.match(r"\s*<(\?xml|!doctype|html|link|topic|model)", text, re.IGNORECASE):
        return None
    if data := re.search(r"(?m)^var ldavis_\w+_data = (.*);$", text):
        return read_values(records.decode(data[1].encode(), object, context.source), context)
    entries = [
        Entry(label, list(map(html.unescape, re.findall(r"<(?:word|term)\b[^>]*>(.*?)</", body))))
        for label, body in re.findall(r"""(?s)<topic id=["'](\d+)["'](.*?)</topic>""", text)
    ]
    if not entries:
        raise context.error("it is XML or HTML, but not a report of MALLET's", "Give the top words")
    return entries


def _mallet_state(text: str, context: ReadContext) -> list[Entry] | None:
    if not text.startswith("#doc source pos typeindex type topic"):
        return None
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for token in re.finditer(r"(?m)^\d.* (\S+) (\d+) *$", text):
        counts[token[2]][token[1]] += 1
    return _most_frequent(counts, context)


def _mallet_counts(text: str, context: ReadContext) -> list[Entry] | None:
    if not re.match(r"\s*0 \S+( \d+:\d+)+ *\n\s*1 \S+( \d+:\d+)* *\n", text[:_HEAD]):
        return None
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for word, held in re.findall(r"(?m)^\d+ (.+?)((?: \d+:\d+)+) *$", text):
        for topic, count in re.findall(r"(\d+):(\d+)", held):
            counts[topic][word] += int(count)
    return _most_frequent(counts, context)


def _most_frequent(counts: Mapping[str, Counter[str]], context: ReadContext) -> list[Entry]:
    return [
        Entry(topic, [word for word, count in counts[topic].most_common(context.top) if count])
        for topic in sorted(counts, key=int)
    ]


def _mallet_log(text: str, context: ReadContext) -> list[Entry] | None:
    if "> LL/token: " not in text:
        return None
    rows = re.findall(r"(?m)^(\d+)\t[\d.,]+\t(.*)", text)
    entries = [Entry(label, words.split()) for label, words in rows]
    sizes = re.findall(r"LDA: (\d+) topics", text)
    return _last_state(entries, sizes, len(sizes), "Give MALLET's --output-topic-keys", context)


def _gensim(text: str, context: ReadContext) -> list[Entry] | None:
    """Lines without weighted words are the rest of a log, or a label for the next line."""
    if "*" not in text or not GENSIM_START.search(text):
        return None
    entries: list[Entry] = []
    above = ""
    for line in text.split("\n"):
        if "*" in line and (start := GENSIM_START.search(line)):
            before, terms = line[: start.start()], split_terms(line[start.start() :])
            label = re.match(r"(?i).*topic[\s#:_]*(\d+)|(?:.*\(|\W*)(\d+)\W*$", before)
            label = label or LABEL.match(above)
            if above.endswith("+") and entries:  # A wrapped line
                entries[-1].terms.extend(terms)
            else:
                entries.append(Entry(label and (label[1] or label[2]), terms))
        above = line.strip() or above
    if any(entry.label is None for entry in entries):
        return entries
    remedy = "After training, call model.print_topics(-1), or pass the model in Python"
    if re.search(r"topic #\d+ ?\(-?[\d.]+\): ", text):
        sizes = re.findall(r"(?:training, |num_topics=)(\d+)", text)
        models = len(re.findall(r"trained \w+[<(]num_terms", text))
        return _last_state(entries, sizes, models, remedy, context)
    numbers = {int(entry.label or 0) for entry in entries}
    if max(numbers) > len(numbers):
        lacking = f"{context.source} has gaps in its topics' numbers, so it is not a whole model."
        context.note("some-topics", f"{lacking} {remedy}.")
    return entries


def _last_state(
    entries: list[Entry], sizes: list[str], models: int, remedy: str, context: ReadContext
) -> list[Entry]:
    """A log is a model only if it ends with every topic. gensim shows five a pass, at random."""
    if models > 1 or len(set(sizes)) > 1:
        raise context.error("it logs the training of several models", "Give each its own file")
    numbers = [int(entry.label or 0) for entry in entries]
    size = max([*map(int, sizes), max(numbers, default=0) + 1])
    if numbers[-size:] != list(range(size)):
        least = "" if sizes else " or more"
        raise context.error(f"the log does not end with all of its {size}{least} topics", remedy)
    if len(entries) > size:
        taken = f"{context.source} logs topics more than once; the last state of each was taken."
        context.note("logged-topics", taken)
    return entries[-size:]


def _tomotopy(text: str, context: ReadContext) -> list[Entry] | None:
    if "<Topics>\n" not in text:
        return None
    lines = re.findall(r"(?m)^\| +(\S.*)", text.partition("<Topics>\n")[2])
    rows = [re.fullmatch(r"(?:Label .*\()?#(\d+)\)? \([\d, ]+\) :(.*)", line) for line in lines]
    if text.count("<Topics>\n") > 1 or not all(rows):
        cause = "this summary has several sets of topics"
        raise context.error(cause, "Save the words of the set that you mean, a topic a line")
    return [Entry(row[1], row[2].split()) for row in filter(None, rows)]


def _stm(text: str, context: ReadContext) -> list[Entry] | None:
    """`labelTopics`, `sageLabels` and `summary`."""
    if "Topic Words:" in text and "Covariate Words:" in text:
        context.note("stm-words", f"Of {context.source}, only the Topic Words were scored.")
        return read_lines(text.partition("Covariate Words:")[0], context)
    if "Highest Prob:" not in text:
        return None
    title, *blocks = re.split(r"Topic (\d+)(?: Top Words)?:", text)
    field = r"(?s)Highest Prob:(.*?)(?:(?:Marginal )?(?:FREX|Lift|Score):|\n\s*\n|\Z)"
    lists = [re.search(field, block) for block in blocks[1::2]]
    if not lists or not all(lists):
        return None
    if (stated := re.search(r"model with (\d+) topics", title)) and int(stated[1]) != len(lists):
        cause = f"it speaks of {stated[1]} topics, but lists {plural(len(lists), 'topic')}"
        raise context.error(cause, "Copy it in full, or remove that line to score only these")
    context.note("stm-words", f"Of {context.source}, the Highest Prob words were scored.")
    return [
        Entry(label, split_terms(" ".join(words[1].split())))
        for label, words in zip(blocks[::2], filter(None, lists), strict=True)
    ]


def _lau(text: str, context: ReadContext) -> list[Entry] | None:
    """The scores of Lau's topic_interpretability stand before each topic, and sum up below."""
    scores = re.compile(r"(?m)^[ \t]*\[-?\d+\.\d+\](?: \([-\d.; ]*\))?[ \t]*")
    if not scores.search(text[:_HEAD]):
        return None
    topics = re.split(r"(?m)^(?:={20}|Average Topic Coherence)", text)[0]
    return read_lines(scores.sub("", topics), context)


def _palmetto(text: str, _: ReadContext) -> list[Entry] | None:
    row = re.compile(r"(?m)^ *(\d+)\s+(?:-?\d+[.,]\d+|NaN)\s+(\[.*\])\s*$")
    if not row.search(text[:_HEAD]):
        return None
    return [Entry(label, split_terms(words)) for label, words in row.findall(text)]


def _r_list(text: str, context: ReadContext) -> list[Entry] | None:
    """R prints each vector under `[[1]]` or `$name`, and numbers the lines that it wraps onto."""
    if not re.match(r'\s*(\[\[1\]\]|\$.+)\n *\[1\] "', text):
        return None
    _, *parts = re.split(r"(?m)^(?:\[\[|\$`?)(.+?)(?:\]\]|`)? *$", text.lstrip())
    return [
        Entry(
            topic[1] if (topic := TOPIC_HEADING.fullmatch(name)) else name,
            [quoted for quoted, _ in _CELL.findall(body) if quoted],
        )
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    ]


def _printed_matrix(text: str, context: ReadContext) -> list[Entry] | None:
    """A column a topic, as R and pandas print it: aligned, and in blocks if it is wide."""
    head = [line.strip() for line in text[:_HEAD].split("\n") if line.strip()][:5]
    from_r = any(line.startswith("[1,]") for line in head[1:])
    if not (from_r or any(len(_topic_names(line)) > 1 for line in head)):
        return None
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    blocks: list[tuple[list[str], list[list[str]]]] = []
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        cells = [quoted or bare for quoted, bare in _CELL.findall(line)]
        if names := _topic_names(line) or (cells if below.startswith("[1,]") else []):
            blocks.append((names, []))
        elif blocks:
            names, rows = blocks[-1]
            if len(cells) - len(names) not in (0, 1) or "..." in cells:
                cause = f"the line {line[:40]!r} does not have a word for each topic above it"
                raise context.error(cause, "Save the table as CSV")
            rows.append(cells if len(cells) > len(names) else ["", *cells])
    if len({len(rows) for _, rows in blocks}) > 1 or not blocks[0][1]:
        raise context.error("the printed table is cut short", "Save the table as CSV")
    names = [name for names, _ in blocks for name in names]
    if from_r and not re.match(r"\[,|V1$|[Ww]ord", names[0]):  # A seeded model names its topics.
        columns = (cells for _, rows in blocks for cells in list(zip(*rows, strict=True))[1:])
        if not all(map(_HEADING.fullmatch, names)):
            return [Entry(name, list(words)) for name, words in zip(names, columns, strict=True)]
    rows = [
        [parts[0][0], *(cell for part in parts for cell in part[1:])]
        for parts in zip(*(rows for _, rows in blocks), strict=True)
    ]
    frame = pl.DataFrame(rows, column_names([ROW_NAMES, *names]), orient="row")
    return read_frame(frame.drop(ROW_NAMES) if from_r else frame, context)


def _topic_names(line: str) -> list[str]:
    return [] if _HEADING.sub("", line).strip('"\\ \t') else _HEADING.findall(line)


def _word_rows(text: str, context: ReadContext) -> list[Entry] | None:
    """A topic's number, a word and perhaps its weight, with no header: MALLET's word weights."""
    row = rf"(?:(?!\2).)+\2{NUMBER}|(?:(?!\2)\S)+"
    found = re.search(rf"(?m)^(\d+)([\t,; ])({row}) *\n+\1\2(?:{row}) *$", text[:_HEAD])
    if not found or text[: found.start()].strip().count("\n") > 1:
        return None
    separator = found[2]
    names = ["topic", "word", "weight"] if separator in found[3] else ["topic", "word"]
    with streams.reading(context.source):
        frame = pl.read_csv(
            text[found.start() :].encode(),
            has_header=False,
            separator=separator,
            quote_char='"' if separator in ",;" or re.match(r'".+"', found[3]) else None,
            schema=dict.fromkeys(names, pl.String),
        )
    return read_frame(frame.filter(pl.any_horizontal(pl.all().str.contains(r"\S"))), context)
