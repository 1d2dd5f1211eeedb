"""Whatever the user gives as a corpus, as a stream of pieces."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import polars as pl

from tealeaves.corpus import folders, languages, wikipedia
from tealeaves.corpus.batch import (
    BATCH_BYTES,
    Batch,
    Piece,
    TokenBatch,
    batched,
    grouped,
)
from tealeaves.corpus.columns import (
    check_tokens,
    column_batches,
    documents_in,
    holds_tokens,
    text_column,
)
from tealeaves.corpus.index import Index, is_index
from tealeaves.corpus.iterables import are_files, documents_of, encoded, first_of, not_documents
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.shards import ROWS_AT_ONCE, Shard, whole_files
from tealeaves.corpus.stop_words import StopWords, follows_language, read_stop_words
from tealeaves.corpus.text_files import USUAL_COLUMN, has_columns
from tealeaves.corpus.tokenizers import Segmenter, Tokenizer, choice_for, choose_tokenizer
from tealeaves.errors import InputError, OptionError
from tealeaves.io import tables
from tealeaves.io.paths import as_path, is_path
from tealeaves.messages import Note, option
from tealeaves.options import Encoding, Option, Threads, completed

_FILES_PER_PIECE = 200
_SAMPLED_BATCHES = 20
RECORDED_BYTES = 128 * BATCH_BYTES
_IN_COLUMNS = ("text_column",)
# Workers in other processes read their own files, and may have another working folder.
ELSEWHERE = 0


_reading = partial(Option, group="Reading the corpus")
STOP_WORDS = _reading(
    None,
    "Words to remove first: auto (the language's), a language's code, none, or a file.",
    python="Also a list.",
)
CORPUS_IN_PYTHON = "Also a data frame, or an iterable of strings or of token lists."


class CorpusOptions(TypedDict, total=False):
    """How to read a corpus. Every function that takes one has these keyword arguments."""

    language: Annotated[
        str | None,
        _reading(
            None,
            "A code such as de, which chooses the tokenizer, stop list and stemmer. Where one is "
            "needed, it is otherwise told from the text.",
            check=languages.check_language,
            metavar="CODE",
        ),
    ]
    tokenizer: Annotated[
        Literal["words", "whitespace", "ja", "zh"] | Segmenter | None,
        _reading(
            None,
            "words (the default for text) normalises case and Unicode; whitespace takes tokens as "
            "they are; ja splits Japanese, and zh Chinese.",
            python="Also a function from text to tokens. By default, token lists are kept.",
        ),
    ]
    stop_words: Annotated[StopWords, STOP_WORDS]
    text_column: Annotated[
        str,
        _reading(
            USUAL_COLUMN, "The column that holds the documents; with no header, its number from 0."
        ),
    ]
    documents: Annotated[
        Literal["lines", "files"] | None,
        _reading(None, "Whether a text file holds a document a line, or is one document."),
    ]
    encoding: Encoding
    threads: Threads


@dataclass(frozen=True)
class Corpus:
    name: str
    pieces: Callable[[int], Iterator[Piece]]
    """Takes the number of workers, or ELSEWHERE."""
    stored_bytes: int | None = None
    tokenised: bool = False
    notes: tuple[Note, ...] = ()
    repeatable: bool = True
    """Whether `pieces` can be called again. A generator or a pipe gives its documents once."""
    index: Index | None = None
    can_have: tuple[str, ...] = ()
    """Which of `text_column`, and of the values of `documents`, apply to it."""
    language: str | None = None
    is_language_guessed: bool = False
    files: tuple[Path, ...] = ()
    document_names: Callable[[], list[str]] | None = None
    """Where each file is a document."""

    def for_several_passes(self) -> "Corpus":
        """One that can be read only once is held in memory."""
        if self.repeatable:
            return self
        pieces = list(self.pieces(1))
        return replace(self, pieces=lambda _: iter(pieces), repeatable=True)

    def sample(self) -> tuple[list[Batch | TokenBatch], "Corpus"]:
        """Its first batch or so, and a corpus that still has every document."""
        rest = self.pieces(1)
        taken = next(grouped(rest, lambda piece: piece.size, BATCH_BYTES), [])
        batches = [batch for piece in taken for batch in islice(piece.read(), 1)]
        if self.repeatable:
            return batches, self
        return batches, replace(self, pieces=lambda _: chain(taken, rest))

    def common_words(self, tokenizer: Tokenizer) -> tuple[Counter[str], "Corpus"]:
        """How often each word occurs in a sample, and a corpus that still has every document."""
        batches, whole = self.sample()
        lexicon, counts = Lexicon(), Counter[str]()
        for batch in batches[:_SAMPLED_BATCHES]:
            numbers = lexicon.add(tokenizer.tokens(batch))
            counts.update(dict(zip(lexicon.words(), np.bincount(numbers).tolist(), strict=False)))
        return counts, whole

    def with_language(self, options: CorpusOptions, *, needed: bool = False) -> "Corpus":
        """One that knows its language, if that is `needed` or chooses the stop words."""
        if self.language or not (needed or follows_language(options["stop_words"])):
            return self
        if options["tokenizer"] in ("ja", "zh"):
            return replace(self, language=str(options["tokenizer"]))
        words, whole = self.common_words(
            replace(self.tokenizer(options["tokenizer"]), stop_words=())
        )
        language = languages.detect(words)
        whole = replace(whole, language=language, is_language_guessed=True)
        if language == languages.ENGLISH:
            return whole
        text = (
            f"The text was taken to be in the language {language!r}, by its common words. "
            f"{option('language')} names another."
        )
        return replace(whole, notes=(*self.notes, Note("language", text)))

    def tokenizer(self, choice: str | Segmenter | None, stop_words: StopWords = None) -> Tokenizer:
        """An index has settled its tokenizer, and has already lost its stop words."""
        if self.index is None:
            if self.is_language_guessed and not self.tokenised:
                choice = choice or "words"  # Which has just been seen to split it.
            return choose_tokenizer(
                choice, tokenised=self.tokenised, stop_words=stop_words, language=self.language
            )
        recorded = self.index.tokenizer
        if choice is None and not recorded.startswith("custom"):
            choice = choice_for(recorded)
        stop_words = (*self.index.stop_words, *read_stop_words(stop_words, self.language))
        tokenizer = choose_tokenizer(choice, tokenised=True, stop_words=stop_words)
        if tokenizer.name != recorded:
            cause = f"this index was made with the tokenizer {recorded}"
            raise InputError(self.name, cause, "Use that one, or build the index again")
        return tokenizer


class Recording:
    """Lets a corpus be read again, if need be. One that gives its documents once is kept as it
    goes by, until it proves too large."""

    def __init__(self, corpus: Corpus) -> None:
        self._source, self._size = corpus, 0
        self._kept: list[Piece] = []
        self.corpus = corpus if corpus.repeatable else replace(corpus, pieces=self._pieces)

    def again(self) -> Corpus | None:
        if self._source.repeatable:
            return self._source
        fits = self._size <= RECORDED_BYTES
        return replace(self._source, pieces=lambda _: iter(self._kept)) if fits else None

    def _pieces(self, workers: int) -> Iterator[Piece]:
        for piece in self._source.pieces(workers):
            self._size += piece.size
            self._kept.append(piece)
            if self._size > RECORDED_BYTES:
                self._kept.clear()
            yield piece


def empty_corpus(corpus: Corpus) -> InputError:
    return InputError(corpus.name, "the corpus is empty", "Give documents with text")


def open_corpus(
    source: Any, options: CorpusOptions | None = None, *, shared: bool = False
) -> Corpus:
    """Open paths, a data frame or its column, or an iterable of strings, token lists or rows.

    An option that this corpus has no use for is refused, unless it is `shared` with another.
    """
    if isinstance(source, Corpus):
        return source
    options = options or completed(CorpusOptions, {})
    column, documents = str(options["text_column"]), options["documents"]
    corpus = _open(source, column, options["encoding"], documents)
    if not shared and column != USUAL_COLUMN and "text_column" not in corpus.can_have:
        remedy = "Leave it out, or end a table's name in .csv, .tsv or .jsonl"
        raise OptionError("text_column", f"{corpus.name} has no columns", remedy)
    if not shared and documents and documents not in corpus.can_have:
        raise OptionError("documents", f"{corpus.name} is not made of text files", "Leave it out")
    language = options["language"]
    if language and corpus.language not in (None, language):
        cause = f"{corpus.name} is in {corpus.language!r}, not {language!r}"
        raise OptionError("language", cause, "Give a corpus in the language of the topics")
    return replace(corpus, language=language or corpus.language)


def _open(source: Any, column: str, encoding: str, documents: str | None) -> Corpus:
    if wikipedia.is_named(source):
        return _open_index(wikipedia.indexed(str(source)), str(source))
    if is_path(source):
        return _open_paths([as_path(source)], column, encoding, documents)
    if isinstance(source, pl.Series):
        return _open_column(source)
    if (frame := tables.as_frame(source)) is not None:
        return _open_column(frame[text_column(frame.columns, column, "corpus")], _IN_COLUMNS)
    if isinstance(source, Mapping):
        return _open_column(documents_in(source, column, "corpus"), _IN_COLUMNS)
    if hasattr(source, "to_pylist"):  # An Arrow column
        return _open_column(pl.Series(source))
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise not_documents(source)
    given = iter(source)
    opening = list(islice(given, 1))
    first, items = first_of(documents_of(chain(opening, given), column))
    if isinstance(first, os.PathLike) or (isinstance(source, list | tuple) and are_files(source)):
        return _open_paths(
            [as_path(path) for path in items if path is not None], column, encoding, documents
        )
    if isinstance(first, list | tuple):
        check_tokens(first, "corpus")
    corpus = _open_iterable(source, first, items, column)
    are_rows = any(isinstance(row, Mapping) for row in opening)
    return replace(corpus, can_have=_IN_COLUMNS) if are_rows else corpus


def _open_column(texts: pl.Series, can_have: tuple[str, ...] = ()) -> Corpus:
    def pieces(_workers: int) -> Iterator[Piece]:
        for start in range(0, len(texts), ROWS_AT_ONCE):
            yield from map(Piece.of, column_batches(texts.slice(start, ROWS_AT_ONCE), "corpus"))

    return Corpus("corpus", pieces, tokenised=holds_tokens(texts.dtype), can_have=can_have)


def _open_iterable(source: Iterable[Any], first: Any, items: Iterator[Any], column: str) -> Corpus:
    """`source` was begun to see its `first` document; the first pass goes on with those `items`."""
    tokenised = not (first is None or isinstance(first, str))
    repeatable = not isinstance(source, Iterator)
    begun = [items]

    def pieces(_workers: int) -> Iterator[Piece]:
        if begun:
            documents = begun.pop()
        else:
            head, documents = first_of(documents_of(source if repeatable else (), column))
            # Some iterables only wrap a generator, and are empty the second time.
            if head is None and first is not None:
                raise InputError("corpus", "it can be read only once", "Give a list or a path")
        return map(Piece.of, batched(encoded(documents, tokenised), "corpus"))

    return Corpus("corpus", pieces, tokenised=tokenised, repeatable=repeatable)


def _open_index(folder: Path, name: str) -> Corpus:
    index = Index.open(folder)
    return Corpus(name, index.pieces, index.stored_bytes, index=index, language=index.language)


def _open_paths(paths: list[Path], column: str, encoding: str, documents: str | None) -> Corpus:
    name = str(paths[0])
    if index := next(filter(is_index, paths), None):
        if len(paths) > 1:
            raise InputError(index, "an index is a whole corpus", "Give it alone")
        return _open_index(index, name)
    notes: list[Note] = []
    found = folders.corpus_files(paths, notes)
    files, sizes = [file.path for file in found], [file.size for file in found]
    all_text = not any(file.is_table for file in found)
    in_columns = all_text and documents is None and has_columns(files[0], column, encoding)
    all_text = all_text and not in_columns
    if documents is None and all_text and files != paths[:1]:
        few_named = files == paths and len(files) < folders.MANY_FILES
        documents = "lines" if few_named else folders.layout(found, encoding, name)
        other = "files" if documents == "lines" else "lines"
        notes.append(
            Note(
                "document-layout",
                f"Each {documents[:-1]} of the corpus was read as one document; "
                f"{option('documents', other)} changes that.",
            )
        )

    def pieces(workers: int) -> Iterator[Piece]:
        named = [file.absolute() for file in files] if workers == ELSEWHERE else files
        if documents == "files" and all_text:
            for start in range(0, len(files), _FILES_PER_PIECE):
                group = slice(start, start + _FILES_PER_PIECE)
                yield Piece(partial(whole_files, named[group], encoding), sum(sizes[group]))
            return
        for file in named:
            alone = len(files) < 2 * workers or not file.is_file()
            yield from Shard(file, column, encoding, in_columns).pieces(alone=alone)

    return Corpus(
        name,
        pieces,
        stored_bytes=sum(sizes) or None,
        tokenised=Shard(files[0], column, encoding).holds_tokens(),
        notes=tuple(notes),
        repeatable=all(file.is_regular for file in found),
        can_have=("lines", "files") if all_text else ("lines", *_IN_COLUMNS),
        files=tuple(files),
        document_names=partial(_names, files, paths) if documents == "files" and all_text else None,
    )


def _names(files: list[Path], paths: list[Path]) -> list[str]:
    """Within the folder, if one was given."""
    inside = len(paths) == 1 and files != paths
    skipped = len(paths[0].parts) if inside else 0
    return [Path(*file.parts[skipped:]).as_posix() for file in files]
