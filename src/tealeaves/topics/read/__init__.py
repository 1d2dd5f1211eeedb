"""Read topics from files and from Python objects."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from tealeaves.errors import OptionError
from tealeaves.io import tables as tables
from tealeaves.messages import Note as Note
from tealeaves.options import Input, Option
from tealeaves.topics.lists import Topic, TopicLists
from tealeaves.topics.read import fitted, saved
from tealeaves.topics.read.entries import Entry, ReadContext, checked
from tealeaves.topics.read.files import read_file
from tealeaves.topics.read.frames import read_frame
from tealeaves.topics.read.matrices import frame_of
from tealeaves.topics.read.sources import Source, fit_names, single_sources
from tealeaves.topics.read.values import read_values, topics_within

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
    shared = ReadContext("topics", words, encoding, vocabulary)
    distinct: dict[object, Source] = {}
    for source in single_sources(sources):
        if distinct.setdefault(source.identity, source) is not source:
            shared.note("repeated-source", f"{source} was given more than once; it counts once.")
    kept = list(distinct.values())
    contexts = [replace(shared, source=str(source)) for source in kept]
    entries = [checked(_read(s.content, c), c) for s, c in zip(kept, contexts, strict=True)]
    if vocabulary is not None and not any(_takes_vocabulary(source.content) for source in kept):
        cause = "it is for a matrix or a model without words, and these topics have their own"
        raise OptionError("vocabulary", cause, "Leave it out")
    found = [
        (*names[entry.model, entry.run], entry, source)
        for source, own, names in zip(kept, entries, fit_names(kept, entries), strict=True)
        for entry in own
    ]
    models = saved.apart_by_fitter([(model, entry) for model, _, entry, _ in found], shared)
    topics, origins = [], {}
    for model, (_, run, entry, source) in zip(models, found, strict=True):
        topics.append(Topic(model, str(entry.label), tuple(entry.terms), run, entry.may_be_header))
        origins[model, run] = entry.origin or source.content
    return TopicLists(topics, list(dict.fromkeys(shared.notes)), origins)


def _read(content: Any, context: ReadContext) -> list[Entry]:
    if isinstance(content, Path):
        return read_file(content, context)
    if isinstance(content, saved.SavedModel):
        return saved.read_saved(content, context)
    if fitted.is_pair(content):
        return fitted.read_fitted(content[0], content[1], context)
    if fitted.gives_top_words(content):
        is_corex = hasattr(content, "n_hidden")
        content = content.get_topics(n_words=context.top) if is_corex else content.get_topics()
    if (within := topics_within(content)) is not None:
        content = within
    if (frame := frame_of(content)) is not None:
        return read_frame(frame, context)
    if fitted.is_model(content) or fitted.is_matrix(content):
        return fitted.read_fitted(content, context.vocabulary, context)
    return read_values(content, context)


def _takes_vocabulary(content: Any) -> bool:
    content = content if (within := topics_within(content)) is None else within
    weights = fitted.is_model(content) or fitted.is_matrix(content)
    return weights or hasattr(content, "columns")
