"""Settle how topics are matched by form: by which rule, and whose words are stems already."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tealeaves.corpus.forms import Forms, Stems, choose_forms
from tealeaves.corpus.languages import ENGLISH
from tealeaves.messages import Note, listed, option
from tealeaves.topics.lists import Fit, TopicLists
from tealeaves.topics.read import saved
from tealeaves.topics.reading import Reading


def as_fitted(lists: TopicLists, options: Mapping[str, Any]) -> Any:
    """The options that saved models bring: a word of theirs may stand for all of its form."""
    headers = (
        saved.load_header(origin) if isinstance(origin, Path) else origin.header
        for origin in lists.origins.values()
        if isinstance(origin, saved.SavedModel)
        or (isinstance(origin, Path) and saved.is_saved(origin))
    )
    reduced = {(header.match, header.language) for header in headers if header.match != "exact"}
    if not reduced:
        return {}
    # Of lemmas and stems, stems are the coarser, and so serve both.
    match, language = max(reduced)
    return {"match": options["match"] or match, "language": options["language"] or language}


def by_form(
    reading: Reading, lists: TopicLists, options: Any
) -> tuple[Reading, dict[Fit, frozenset[str]]]:
    """The reading with its forms, and for each stemmed fit the tokens not to stem a second time."""
    if options["match"] in (None, "exact"):
        return reading, {}
    corpus = reading.corpus and reading.corpus.with_language(options, needed=True)
    language = (corpus.language if corpus else options["language"]) or ENGLISH
    forms = choose_forms(options["match"], language)
    reading = replace(reading, corpus=corpus, tokenizer=replace(reading.tokenizer, forms=forms))
    if corpus is None or not isinstance(forms, Stems):
        return reading, {}

    counts, corpus = corpus.common_words(reading.tokenizer)
    written = {unicodedata.normalize("NFC", word) for word in counts}
    stems = set(forms.of(list(written)))
    words: dict[Fit, list[str]] = {}
    for topic in lists.topics:
        words.setdefault((topic.model, topic.run), []).extend(topic.words)
    stemmed = {}
    for fit, given in words.items():
        spellings = reading.tokenizer.spellings(given, [fit in reading.tokenised] * len(given))
        tokens = {unicodedata.normalize("NFC", t) for runs in spellings if runs for t in runs[0]}
        # `studi` is only a stem, and `study` only a word.
        if len((tokens & stems) - written) > len((tokens & written) - stems):
            stemmed[fit] = tokens
    notes = (*reading.notes, *_of_porter(stemmed, forms, written, stems))
    # A phrase that was stemmed whole, such as `supreme_court`, still has words as written.
    kept = {fit: frozenset(own - (written - stems)) for fit, own in stemmed.items()}
    return replace(reading, corpus=corpus, notes=notes), kept


def _of_porter(
    stemmed: Mapping[Fit, set[str]], forms: Forms, written: Collection[str], stems: set[str]
) -> Iterator[Note]:
    if stemmed and (forms.match, forms.language) == ("stem", ENGLISH):
        older = set(Stems("porter", ENGLISH).of(list(written)))
        names = {fit[0]: 0 for fit, own in stemmed.items() if len(own & older) > len(own & stems)}
        if names:
            yield Note(
                "porter-stems",
                f"The stems of {listed(names)} look like Porter's, some of which differ from "
                f"Snowball's and are then absent. {option('match', 'porter')} finds them.",
            )
