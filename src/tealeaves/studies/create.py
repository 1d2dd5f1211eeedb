"""Make a study's tasks from topic models."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from random import Random
from typing import Annotated, Any, Literal, TypedDict, Unpack

from tealeaves.errors import InputError, OptionError
from tealeaves.io.paths import PathLike, as_path
from tealeaves.messages import Note, listed, option, plural
from tealeaves.models.saved import as_saved
from tealeaves.options import Encoding, Input, Option, Seed, as_list, takes_options
from tealeaves.studies import checks as attention
from tealeaves.studies import intruders, store, tasks
from tealeaves.studies.document_weights import DocumentWeights, read_weights
from tealeaves.studies.language import NAMES, language_notes, language_of
from tealeaves.studies.status import StudyStatus, status
from tealeaves.studies.tasks import RATING, TOPIC_INTRUSION, WORD_INTRUSION, Kind, Task
from tealeaves.topics.lists import Fit, Topic
from tealeaves.topics.read import TopicsInput, Vocabulary, read_topics

MAX_TOPICS = 20_000
_KEPT_WORDS = 20
_TASKS_PER_CHECK = 10
_NEEDS = {
    WORD_INTRUSION: "five words, and a second topic to take an intruder from",
    TOPIC_INTRUSION: "four topics, and documents in which three outweigh the rest",
    RATING: "two words",
}


_count = partial(Option, least=1, most=MAX_TOPICS)


class StudyCreateOptions(TypedDict, total=False):
    task: Annotated[
        Kind | Iterable[Kind] | None,
        Option(None, "By default, all kinds that every model allows.", several="repeated"),
    ]
    weights: Annotated[
        Any,
        Option(
            None,
            "For topic intrusion, unless `fit` made the model: a table with a text column and a "
            "column a topic. With several models, repeat it as MODEL=FILE.",
            python="Also a pair of a documents-by-topics matrix and the texts, or a mapping from "
            "model to either.",
            several="repeated",
            reported=False,
        ),
    ]
    documents: Annotated[int, _count(50, "Topic-intrusion tasks for each model and run.")]
    sample: Annotated[
        int | None, _count(None, "Ask about only so many topics of each model and run.")
    ]
    per_rater: Annotated[int, _count(20, "Tasks of each kind that one link gets, besides checks.")]
    checks: Annotated[
        int, Option(2, "Attention checks of each kind that one link gets.", least=0, most=10)
    ]
    check_topics: Annotated[
        Any,
        Option(
            None, "Five or more plain and unrelated topics to make checks from.", reported=False
        ),
    ]
    language: Annotated[
        Literal["en", "ja"] | None,
        Option(None, "Of the instructions and checks. By default, ja if the topics are Japanese."),
    ]
    seed: Seed
    vocabulary: Vocabulary
    encoding: Encoding


@takes_options
def study_create(
    topics: TopicsInput,
    out: Annotated[PathLike, Input("The study file to make. One that exists is never replaced.")],
    **options: Unpack[StudyCreateOptions],
) -> StudyStatus:
    """Make a study's tasks from topic models, in one file.

    Returns:
        How many tasks and attention checks of each kind were made.

    Raises:
        InputError: If `out` exists, the topics or weights cannot be read, or a kind of task that
            was asked for cannot be made.

    Examples:
        >>> import tealeaves
        >>> topics = [["cat", "dog", "cow", "hen", "pig"], ["red", "blue", "pink", "grey", "gold"]]
        >>> made = tealeaves.study_create({"lda": topics}, "study.db")
        >>> made.tasks.select("task", "tasks", "checks").rows()
        [('word-intrusion', 2, 2), ('rating', 2, 2)]
    """
    store.refuse_existing(path := as_path(out))
    task, documents, sample = options["task"], options["documents"], options["sample"]
    weights, checks, encoding = options["weights"], options["checks"], options["encoding"]
    vocabulary = options["vocabulary"]
    lists = read_topics(topics, words=intruders.DEPTH, encoding=encoding, vocabulary=vocabulary)
    if len(lists.topics) > MAX_TOPICS:
        cause = f"there are {len(lists.topics):,}; the limit is {MAX_TOPICS:,}"
        raise InputError("topics", cause, "Leave out some models or runs")
    everything, notes = list(map(_distinct, lists.topics)), list(lists.notes)
    kept = [replace(topic, words=topic.words[:_KEPT_WORDS]) for topic in everything]
    fits: dict[Fit, dict[int, Sequence[str]]] = {}
    for number, topic in enumerate(everything):
        fits.setdefault((topic.model, topic.run), {})[number] = topic.words

    weighted = {}
    for name, origin in lists.origins.items():
        if saved := as_saved(origin):
            weighted[name] = DocumentWeights(saved.document_topics, saved.openings)
    asked = as_list(task)
    if weights is not None:
        if asked and TOPIC_INTRUSION not in asked:
            remedy = f"Add {option('task', TOPIC_INTRUSION)}, or leave them out"
            raise OptionError("weights", "only topic intrusion uses them", remedy)
        labels = {name: [everything[n].label for n in fit] for name, fit in fits.items()}
        weighted |= read_weights(weights, labels, encoding)
    # A kind that the user named, or gave weights for, is never left out with only a note.
    required = asked if weights is None else [*asked, TOPIC_INTRUSION]
    kinds = _kinds(asked, [name[0] for name in fits if name not in weighted], required, notes)
    words = [word for topic in kept for word in topic.words]
    language = options["language"] or language_of(words)
    own_checks = options["check_topics"] is not None or not checks
    notes += language_notes(words, language, guessed=not options["language"], own_checks=own_checks)
    settings = store.StudySettings(options["seed"], language, options["per_rater"], checks)
    random = _random(settings, f"{kinds}, {documents}, {sample}", kept)
    # Lists of different lengths would tell the models apart.
    length = min(max(map(len, fit.values())) for fit in fits.values())
    most = {RATING: tasks.IN_RATING, TOPIC_INTRUSION: tasks.IN_TOPIC_OPTION}
    shown = {kind: min(length, limit) for kind, limit in most.items()}
    if RATING in kinds and length < tasks.IN_RATING:
        text = f"Ratings show {plural(length, 'word')}, as many as every model has."
        notes.append(Note("short-lists", text))
    chosen = {name: random.sample(list(fit), len(fit))[:sample] for name, fit in fits.items()}

    def tasks_of(kind: str, name: Fit) -> Iterable[Task]:
        if kind == WORD_INTRUSION:
            return intruders.word_tasks(fits[name], chosen[name], random)
        if kind == RATING:
            return _ratings({n: fits[name][n] for n in chosen[name]}, shown[kind])
        found = intruders.document_tasks(fits[name], weighted[name], shown[kind], random)
        return islice(found, documents)

    check_topics = options["check_topics"]
    themes = None if check_topics is None else _themes(check_topics, encoding)
    made: list[Task] = []
    for kind in kinds:
        own = {name: list(tasks_of(kind, name)) for name in fits}
        wanted = sum(documents if kind == TOPIC_INTRUSION else len(chosen[name]) for name in fits)
        if real := _usable(kind, own, wanted, notes, required=kind in required):
            pool = _checks(kind, themes, language, shown.get(kind, 0), random)
            made += real + pool[: checks and max(checks, len(real) // _TASKS_PER_CHECK)]
    if not made:
        raise InputError("topics", "no task can be made from them", "Give each topic's top words")
    random.shuffle(made)
    made = [replace(one, code="".join(random.choices(tasks.CODE_LETTERS, k=12))) for one in made]
    store.write_study(path, settings, kept, made)

    models = plural(len({model for model, _ in fits}), "model")
    with store.open_study(path) as study:
        next_step = "Collect answers with `tealeaves study serve`, `export` or `judge`."
        return status(study, f"Made {path} from {models}, in {NAMES[language]}.", next_step, notes)


def _distinct(topic: Topic) -> Topic:
    return replace(topic, words=tuple(tasks.distinct(topic.words).values()))


def _random(settings: store.StudySettings, asked: str, topics: Sequence[Topic]) -> Random:
    """With the topics in the seed, two studies share no codes and no order of options.

    The text is fixed to the character, since the same input must give the same tasks again.
    """
    chosen = ", ".join(f"{name}={value!r}" for name, value in asdict(settings).items())
    form = "Topic(model={0.model!r}, label={0.label!r}, words={0.words!r}, run={0.run!r})"
    lists = ", ".join(map(form.format, topics))
    text = f"(Settings({chosen}), {asked}, [{lists}])"
    return Random(hashlib.sha256(text.encode()).digest())


def _kinds(asked: list[str], bare: list[str], required: list[str], notes: list[Note]) -> list[str]:
    """`bare` are the models that have no document weights."""
    kinds = [kind for kind in tasks.KINDS if kind in asked or not asked]
    if TOPIC_INTRUSION in kinds and bare:
        cause = f"document-topic weights, and there are none for {listed(dict.fromkeys(bare))}"
        remedy = f"Use models from `tealeaves fit`, or give each one's {option('weights')}"
        if TOPIC_INTRUSION in required:
            raise InputError("topics", f"topic intrusion needs {cause}", remedy)
        text = f"Topic intrusion was left out: it needs {cause}. {remedy}."
        notes.append(Note("no-document-weights", text))
        kinds.remove(TOPIC_INTRUSION)
    return kinds


def _ratings(topics: intruders.FitTopics, shown: int) -> Iterator[Task]:
    for number, words in topics.items():
        if len(words[:shown]) > 1:
            yield Task(RATING, tasks.word_list(words, shown), tasks.GRADES, (1, 2, 3), number)


def _usable(
    kind: str, own: Mapping[Fit, list[Task]], wanted: int, notes: list[Note], *, required: bool
) -> list[Task]:
    """None at all if a model has none, since it would silently drop out of the comparison."""
    if without := dict.fromkeys(model for (model, _), made in own.items() if not made):
        cause = f"{listed(without)} gives no {kind} task, which needs {_NEEDS[kind]}"
        if required:
            raise InputError("topics", cause, "Leave out that model or that kind of task")
        notes.append(Note("kind-left-out", f"One kind was left out: {cause}."))
        return []
    real = [task for made in own.values() for task in made]
    if len(real) < wanted:
        text = f"Only {len(real):,} of {wanted:,} {kind} tasks were made: one needs {_NEEDS[kind]}."
        notes.append(Note("fewer-tasks", text))
    return real


def _themes(source: Any, encoding: str) -> list[Sequence[str]]:
    themes = [_distinct(topic).words for topic in read_topics(source, encoding=encoding).topics]
    if len(themes) < attention.FEWEST_THEMES or min(map(len, themes)) < tasks.IN_RATING:
        remedy = f"Give {attention.FEWEST_THEMES} or more topics of {tasks.IN_RATING} words"
        raise OptionError("check_topics", "there is too little to make checks from", remedy)
    return [words[: tasks.IN_RATING] for words in themes]


def _checks(
    kind: str, themes: Sequence[Sequence[str]] | None, language: str, shown: int, random: Random
) -> list[Task]:
    if kind == TOPIC_INTRUSION:
        # The built-in documents would stand out among the user's own themes.
        return [] if themes else attention.topic_checks(language, shown, random)
    themes = themes or attention.built_in_themes(language)
    if kind == RATING:
        return attention.rating_checks(themes, shown, random)
    return attention.word_checks(themes, random)
