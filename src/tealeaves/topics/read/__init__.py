"""Read topics from files and from Python objects."""

from pathlib import Path
from typing import Annotated, Any

from tealeaves.errors import OptionError
from tealeaves.io import tables
from tealeaves.messages import Note
from tealeaves.options import Input, Option
from tealeaves.topics.lists import TopicLists
from tealeaves.topics.read import fitted, saved
from tealeaves.topics.read.entries import MAX_WORDS, Entry, Options, checked
from tealeaves.topics.read.files import read_file
from tealeaves.topics.read.frames import read_frame
from tealeaves.topics.read.names import named_topics
from tealeaves.topics.read.sources import Source, single_sources
from tealeaves.topics.read.values import read_values

Origins = dict[tuple[str, str | None], Any]


TopicsInput = Annotated[
    Any,
    Input(
        "Files of topics, or what `fit` wrote. NAME=PATH names a model; repeat a name for its "
        "runs.",
        python="Also lists of words, data frames and fitted models, or a mapping from a model's "
        "name to one of those or to a list of its runs.",
        several="repeated",
    ),
]
Vocabulary = Annotated[
    Any,
    Option(
        None,
        "The words, or the fitted vectorizer, of a matrix or a scikit-learn model.",
        python_only=True,
        reported=False,
    ),
]


def read_topics(
    sources: Any, *, words: int = 10, encoding: str = "utf-8", vocabulary: Any = None
) -> TopicLists:
    """One source, a list of them, or a mapping from a model's name to one or to a list of runs.

    Fitted models and weights give their top `words`; written lists are kept whole.
    """
    if not 0 < words <= MAX_WORDS:
        raise OptionError("top", f"{words:,} is out of range", f"Give at most {MAX_WORDS:,} words")
    return read_with_origins(sources, Options(words, encoding, vocabulary))[0]


def read_origins(
    sources: Any, *, encoding: str = "utf-8", vocabulary: Any = None
) -> tuple[Origins, list[Note]]:
    """For each model and run that `read_topics` names, its path or object; and the notes."""
    lists, origins = read_with_origins(sources, Options(2, encoding, vocabulary))
    return origins, lists.notes


def read_with_origins(sources: Any, options: Options) -> tuple[TopicLists, Origins]:
    """Both in one pass, since an iterator allows no second."""
    notes: list[Note] = []
    distinct: dict[object, Source] = {}
    for source in single_sources(sources):
        if distinct.setdefault(source.identity, source) is not source:
            notes.append(
                Note(
                    "repeated-source", f"{_where(source)} was given more than once; it counts once."
                )
            )
    kept = list(distinct.values())
    entries = [checked(_read(source, options, notes), _where(source), notes) for source in kept]
    origins = [
        entry.origin or source.content
        for source, own in zip(kept, entries, strict=True)
        for entry in own
    ]
    lists = TopicLists(named_topics(kept, entries), list(dict.fromkeys(notes)))
    fits = [(topic.model, topic.run) for topic in lists.topics]
    return lists, dict(zip(fits, origins, strict=True))


def _where(source: Source) -> str:
    return str(
        source.content if isinstance(source.content, Path) else source.given_name or "topics"
    )


def _read(source: Source, options: Options, notes: list[Note]) -> list[Entry]:
    content, where = source.content, _where(source)
    if isinstance(content, Path):
        return read_file(content, options, notes)
    if isinstance(content, saved.SavedModel):
        return saved.read_saved(content, options.words)
    if fitted.is_pair(content):
        return fitted.read_fitted(content[0], content[1], options.words, where)
    if (frame := tables.as_frame(content)) is not None:
        if pair := fitted.frame_as_pair(frame, options.vocabulary):
            return fitted.read_fitted(*pair, options.words, where)
        return read_frame(frame, where, options.words)
    if fitted.is_model(content) or fitted.is_matrix(content):
        return fitted.read_fitted(content, options.vocabulary, options.words, where)
    return read_values(content, where, options.words)
