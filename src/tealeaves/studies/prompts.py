"""Put a task to a language model, and read its reply."""

import re
from collections.abc import Sequence

from tealeaves.studies.tasks import RATING, TOPIC_INTRUSION, WORD_INTRUSION, Task, folded
from tealeaves.studies.wording import WORDING

_REPLY = {WORD_INTRUSION: "that word", TOPIC_INTRUSION: "its number", RATING: "that grade"}
_THINKING = re.compile(r"<think>.*?(</think>|$)|^.*</think>", re.DOTALL)
_TRIM = " \t*_`'\"“”‘’「」.。,!:()[]-"
_LEAD = re.compile(r"^(final )?(answer|intruder|grade|rating)\W*:")
_SENTENCE_END = re.compile(r"(?<=[.!。])\s+|,? (?:because|since) .*")
_MISFIT = r"does(?:n['’]t| not) (?:belong|fit)(?: (?:with|in|to) the \w+(?: words)?)?"
_ROLE = (
    r"(?:the|my) (?:odd (?:one|word) out|intruder(?: word)?|(?:final )?answer|choice|grade|rating"
    rf"|(?:word|group|topic|one) (?:that|which) {_MISFIT})"
)
# Options are everyday words, so a mention is no answer: the sentence must state the choice.
_STATEMENTS = (
    rf"(?:{_ROLE}|these words|this topic) (?:is|are|would be):? (.+)",
    rf"(.+) (?:is {_ROLE}|{_MISFIT})",
    r"i(?: would|['’]d)? (?:choose|pick|say|(?:rate|grade) (?:these words|this topic|them|it)"
    r"(?: as)?) (.+)",
)


def prompt(task: Task, order: Sequence[int]) -> str:
    """The instructions that people get, with the options in this order."""
    wording = WORDING["en"][task.kind]
    options = "\n".join(
        f"{place}. {task.options[at]}" if task.kind == TOPIC_INTRUSION else f"- {task.options[at]}"
        for place, at in enumerate(order, 1)
    )
    ending = f"{wording['question']} Reply with {_REPLY[task.kind]} only."
    return "\n\n".join(filter(None, [wording["instructions"], task.text, options, ending]))


def read_reply(reply: str, task: Task, order: Sequence[int], *, cut: bool = False) -> int | None:
    """The option that the reply gives alone on a line, or else the only one that it states."""
    names = {folded(task.options[at]): at for at in order}
    if task.kind == TOPIC_INTRUSION:
        for place, at in enumerate(order, 1):
            forms = ("{}", "group {}", "topic {}", "option {}", "{}. {}")
            names |= {form.format(place, folded(task.options[at])): at for form in forms}
    lines = [folded(line) for line in _THINKING.sub("", reply).splitlines()]
    named = {names[line] for line in (*lines, *map(_bare, lines)) if line in names}
    if not named and not cut:  # Half a sentence may name an option only to reject it.
        sentences = [_bare(part) for line in lines for part in _SENTENCE_END.split(line)]
        stated = [
            _bare(match[1])
            for sentence in sentences
            for statement in _STATEMENTS
            if (match := re.fullmatch(statement, sentence))
        ]
        # An opening word is an answer, but an opening number may begin a list.
        stated += [opening for opening in sentences[:1] if not opening.isdigit()]
        named = {names[choice] for choice in stated if choice in names}
    return named.pop() if len(named) == 1 else None


def _bare(text: str) -> str:
    return _LEAD.sub("", text.strip(_TRIM)).strip(_TRIM)
