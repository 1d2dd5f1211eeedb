"""Have a language model do a study's tasks."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import product, takewhile
from random import Random
from typing import Annotated, Required, TypedDict, Unpack

from tealeaves.errors import InputError
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import REQUIRED, Option, takes_options
from tealeaves.parallel import workers
from tealeaves.progress import Progress
from tealeaves.studies.endpoint import KEY_VARIABLE, Endpoint, NoReply, Reply, check_url
from tealeaves.studies.status import StudyStatus, status
from tealeaves.studies.store import JUDGE, Study, StudyInput, open_study
from tealeaves.studies.tasks import RATING, TOPIC_INTRUSION, WORD_INTRUSION, Task, folded
from tealeaves.studies.wording import WORDING

_FAILURES_IN_A_ROW = 12
_KEPT_OF_REPLY = 2000

_Job = tuple[int, int]
"""A task and a sample of it."""
_REPLY = {WORD_INTRUSION: "that word", TOPIC_INTRUSION: "its number", RATING: "that grade"}
_TAG = r"(?:think|thinking|thought|reasoning)[>\]]"
# The opening tag may have been in the model's prompt, and the closing one cut off.
_THINKING = re.compile(rf"(?is)\A.*[<\[]/{_TAG}|[<\[]{_TAG}.*")
_TRIM = " \t*_`'\"“”‘’「」.。,!:()[]-"
_SECOND_THOUGHT = r"(?:actually|wait|correction|sorry|no|on second thoughts?)[*_]*[,:][\s*_]*"
_LEAD = re.compile(rf"^(?:{_SECOND_THOUGHT})*(?:(?:final )?(?:answer|intruder|grade|rating)\W*:)?")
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

_ENDPOINT = Option(
    REQUIRED,
    "The base URL of an OpenAI-compatible API.",
    check=partial(check_url, "endpoint"),
    reported=False,
)


class StudyJudgeOptions(TypedDict, total=False):
    endpoint: Required[Annotated[str, _ENDPOINT]]
    model: Required[Annotated[str, Option(REQUIRED, "The model's name there.")]]
    samples: Annotated[
        int,
        Option(3, "Answers a task, each with the options in another order.", least=1, most=1000),
    ]
    name: Annotated[str | None, Option(None, "What to call this judge. By default, as the model.")]
    temperature: Annotated[float | None, Option(None, "By default, the endpoint's own.")]
    max_tokens: Annotated[
        int | None,
        Option(
            None,
            "For a reply, reasoning included. By default, the endpoint's own.",
            least=1,
            most=1_000_000,
        ),
    ]
    concurrency: Annotated[int, Option(8, "Requests in flight.", least=1, most=256)]
    timeout: Annotated[float, Option(60, "Seconds to wait for one reply.", above=0, most=86_400)]
    retries: Annotated[
        int,
        Option(3, "Further tries, after a pause, on a time-out, 429 or 5xx.", least=0, most=100),
    ]
    key_variable: Annotated[
        str, Option(KEY_VARIABLE, "The environment variable that holds the key.", reported=False)
    ]


@takes_options
def study_judge(study: StudyInput, **options: Unpack[StudyJudgeOptions]) -> StudyStatus:
    """Ask a language model for the answers that it has not yet given. They are model-labelled.

    Returns:
        How many answers were new or unreadable, and how the study stands.

    Raises:
        InputError: If the endpoint refuses the key or the model, no request succeeds, this judge
            has answered with other settings, or the `judge` extra is missing.

    Examples:
        In place of a language model, this local server always replies "good".

        >>> from threading import Thread
        >>> from wsgiref.simple_server import make_server
        >>> def always_good(request, respond):
        ...     request["wsgi.input"].read(int(request["CONTENT_LENGTH"]))
        ...     respond("200 OK", [("Content-Type", "application/json")])
        ...     return [b'{"choices": [{"message": {"content": "good"}}]}']
        >>> server = make_server("127.0.0.1", 0, always_good)
        >>> Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        >>> import tealeaves
        >>> topics = [["cat", "dog", "cow", "hen", "pig"], ["red", "blue", "pink", "grey", "gold"]]
        >>> made = tealeaves.study_create({"lda": topics}, "study.db", task="rating", checks=0)
        >>> url = f"http://127.0.0.1:{server.server_port}/v1"
        >>> tealeaves.study_judge("study.db", endpoint=url, model="stub", samples=1).outcome
        'stub gave 2 new answers, model-labelled.'
        >>> server.shutdown()
        >>> server.server_close()
    """
    given = {key: options[key] for key in ("model", "temperature", "max_tokens")}
    request = {key: value for key, value in given.items() if value is not None}
    endpoint, samples = options["endpoint"], options["samples"]
    name = options["name"] or options["model"]
    patience = options["timeout"], options["retries"]
    chat = Endpoint(endpoint, options["key_variable"], *patience, request)
    with closing(chat), open_study(study) as opened:
        rater, tasks = _enrol(opened, name, json.dumps(request)), opened.tasks
        query = "SELECT task, sample FROM answers WHERE rater = ?"
        done = set(opened.database.execute(query, [rater]))
        jobs = [(t, s) for s in range(samples) for t in range(len(tasks)) if (t, s) not in done]
        answered = unreadable = cut_off = in_a_row = 0
        failures: Counter[str] = Counter()
        fatal = None

        def ask(job: _Job) -> tuple[_Job, Reply | NoReply | InputError]:
            try:
                return job, chat.ask(prompt(tasks[job[0]], _order(tasks[job[0]], job[1])))
            except (NoReply, InputError) as error:
                return job, error

        # A job is taken only when a thread is free, so that stopping wastes no request.
        wanted = takewhile(lambda _: not fatal and in_a_row < _FAILURES_IN_A_ROW, jobs)
        with (
            Progress(f"Asking {name}", len(jobs)) as progress,
            workers(count=options["concurrency"]) as pool,
        ):
            for (task, sample), reply in pool.as_finished(ask, wanted, queued=0):
                progress.advance(1)
                if isinstance(reply, NoReply):
                    failures[str(reply)] += 1
                    in_a_row += 1
                elif isinstance(reply, InputError):
                    fatal = reply  # Replies still in flight are paid for, and are kept.
                else:
                    text, cut = reply
                    choice = read_reply(text, tasks[task], _order(tasks[task], sample), cut=cut)
                    kept = chat.without_key(text)[-_KEPT_OF_REPLY:]
                    answered += opened.record(rater, task, choice, sample, kept)
                    unreadable, in_a_row = unreadable + (choice is None), 0
                    cut_off += cut and choice is None

        reasons = listed([f"{count:,} x {reason}" for reason, count in failures.most_common()], 3)
        if fatal or (failures and not answered):
            cause = f"no request succeeded ({reasons})"
            raise fatal or InputError(endpoint, cause, "Check the endpoint, and run this again")
        outcome = f"{name} gave {plural(answered, 'new answer')}, model-labelled"
        outcome += f"; {unreadable:,} could not be read." if unreadable else "."
        next_step = "`tealeaves study score` scores them, separately from people's."
        if answered and unreadable == answered:
            next_step = (
                "None of them can be scored. See what it said in the `reply` column of the study's "
                f"`answers` table, and ask again under another {option('name')}."
            )
        notes = []
        if failures:
            text = f"Still to ask: {len(jobs) - answered:,} ({reasons}). The same command resumes."
            notes.append(Note("unasked", text))
        if cut_off:
            text = (
                f"Cut off before giving an answer: {cut_off:,} of the replies. Ask again with a "
                f"higher {option('max_tokens')}, under another {option('name')}."
            )
            notes.append(Note("cut-off", text))
        return status(opened, outcome, next_step, notes)


def _enrol(study: Study, name: str, settings: str) -> int:
    """One name stands for one model and its settings, so that unlike answers never mix."""
    with study.writing():
        rater = study.rater(JUDGE, name)
        earlier = study.database.execute(
            "SELECT settings FROM raters JOIN answers ON rater = id WHERE id = ? LIMIT 1", [rater]
        ).fetchone()
        if earlier and json.loads(earlier[0]) != json.loads(settings):
            cause = f"{name} has answered with other settings, {earlier[0]}"
            remedy = f"Use those, or give this judge another {option('name')}"
            raise InputError(study.path, cause, remedy)
        study.database.execute("UPDATE raters SET settings = ? WHERE id = ?", [settings, rater])
    return rater


def _order(task: Task, sample: int) -> list[int]:
    """Rotations of a shuffle, so that a task's samples put each option in each place in turn."""
    size = len(task.options)
    shuffle, turn = divmod(sample, size)
    order = Random(f"{task.code} {shuffle}").sample(range(size), size)
    return order[turn:] + order[:turn]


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
    """The only option that the reply gives alone on a line, or states as its choice."""
    names = {folded(task.options[at]): at for at in order}
    if task.kind == TOPIC_INTRUSION:
        for place, at in enumerate(order, 1):
            forms = ("{}", "group {}", "topic {}", "option {}", "{}. {}")
            names |= {form.format(place, folded(task.options[at])): at for form in forms}
    text = _THINKING.sub("", reply).strip()
    if cut:
        # The rest may be reasoning, which names options only to weigh them.
        opening = folded(re.split(r"\n\s*\n", text)[0])
        return names.get(opening, names.get(_bare(opening)))
    lines = [folded(line) for line in text.splitlines()]
    given = [line if line in names else _bare(line) for line in lines]
    named = {names[choice] for choice in (*given, *_stated(lines)) if choice in names}
    return named.pop() if len(named) == 1 else None


def _stated(lines: Sequence[str]) -> Iterator[str]:
    sentences = [_bare(part) for line in lines for part in _SENTENCE_END.split(line)]
    for sentence, statement in product(sentences, _STATEMENTS):
        if match := re.fullmatch(statement, sentence):
            yield _bare(match[1])
    # An opening word is an answer, but an opening number may begin a list.
    if sentences and not sentences[0].isdigit():
        yield sentences[0]


def _bare(text: str) -> str:
    return _LEAD.sub("", text.strip(_TRIM)).strip(_TRIM)
