"""Whatever the user gives as a corpus, as a stream of pieces."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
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
    TOKEN_END,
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
    json_row,
    text_column,
)
from tealeaves.corpus.delimited import Rows
from tealeaves.corpus.index import Index, is_index
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.shards import ROWS_AT_ONCE, Shard, first_lines, whole_files
from tealeaves.corpus.stop_words import StopWords, follows_language, read_stop_words
from tealeaves.corpus.tokenizers import Segmenter, Tokenizer, choice_for, choose_tokenizer
from tealeaves.errors import InputError, OptionError
from tealeaves.io import streams, tables
from tealeaves.io.headers import find_column
from tealeaves.io.paths import as_path, is_path
from tealeaves.messages import Note, option
from tealeaves.options import Encoding, Option, Threads, completed

_FILES_PER_PIECE = 200
_SAMPLED_BATCHES = 20
RECORDED_BYTES = 128 * BATCH_BYTES
_USUAL_COLUMN = "text"
_IN_COLUMNS = ("text_column",)
_TEXT_ALONE = "Give each document's text alone, on a line"
# How a text file starts if it holds more than its documents' words.
_NOT_PLAIN = (
    (r"__label__", "its lines start with fastText's labels", _TEXT_ALONE),
    (r"(?i)<doc[ >]", "its documents stand between <doc> tags", _TEXT_ALONE),
    (r"%%MatrixMarket|\d+( \d+:\d+)+\s*\n", "it holds counts, and no words", _TEXT_ALONE),
    (r"""\[\[?['"{][^\n]*['"}\]], ?['"{\[][^\n]*$""", "it is one list, on one line", _TEXT_ALONE),
    (
        r"(0([ ,;|]).*\s+)?1([ ,;|]).*\s+2\3.*\s+3\3.*\s+4\3",
        "its lines start with their numbers",
        _TEXT_ALONE,
    ),
)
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
            _USUAL_COLUMN, "The column that holds the documents; with no header, its number from 0."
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
    if not shared and column != _USUAL_COLUMN and "text_column" not in corpus.can_have:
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
        raise _not_documents(source)
    given = iter(source)
    opening = list(islice(given, 1))
    first, items = _first_of(_documents(chain(opening, given), column))
    if isinstance(first, os.PathLike) or (isinstance(source, list | tuple) and _are_files(source)):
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
            head, documents = _first_of(_documents(source if repeatable else (), column))
            # Some iterables only wrap a generator, and are empty the second time.
            if head is None and first is not None:
                raise InputError("corpus", "it can be read only once", "Give a list or a path")
        return map(Piece.of, batched(_encoded(documents, tokenised), "corpus"))

    return Corpus("corpus", pieces, tokenised=tokenised, repeatable=repeatable)


def _documents(rows: Iterable[Any], column: str) -> Iterator[Any]:
    """None for a missing one."""
    for document in rows:
        if not isinstance(document, (str, list)):
            if isinstance(document, Mapping):
                document = document[text_column([*map(str, document)], column, "corpus")]
            # pandas marks a missing value as NaN or NA, which are not equal to themselves.
            missing = isinstance(document, float) and document != document
            if missing or type(document).__name__ == "NAType":
                document = None
        yield document


def _first_of(documents: Iterator[Any]) -> tuple[Any, Iterator[Any]]:
    """The first that is not missing, and all of them still."""
    missing, first = next(
        ((n, one) for n, one in enumerate(documents) if one is not None), (0, None)
    )
    return first, chain([None] * missing, [first], documents)


def _are_files(items: Iterable[Any]) -> bool:
    def is_file(item: str) -> bool:
        # A name with a slip in it is no document. Path's own is_file raises on a long one.
        is_name = " " not in item and streams.format_of(Path(item)) in (
            ".txt",
            *streams.TABLE_FORMATS,
        )
        return os.path.isfile(as_path(item)) or (is_name and "://" not in item)  # noqa: PTH113

    return bool(items) and all(isinstance(item, str) and is_file(item) for item in items)


def _encoded(documents: Iterable[Any], tokenised: bool) -> Iterator[bytes]:
    for document in documents:
        if document is None:
            text = ""
        elif isinstance(document, str):
            if tokenised and document:
                raise _not_documents(document)
            text = document
        elif not tokenised or (type(document) is not list and isinstance(document, Mapping | Set)):
            raise _not_documents(document)
        else:
            try:
                text = TOKEN_END.join(document)
            except TypeError:
                raise _not_documents(document) from None
        yield text.encode(errors="replace")


def _not_documents(got: object) -> InputError:
    return InputError(
        "corpus",
        f"got {repr(got)[:60]} where a document was expected",
        "Give a path, or documents that are all strings or all lists of string tokens",
    )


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
    in_columns = all_text and documents is None and _has_columns(files[0], column, encoding)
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


def _has_columns(file: Path, column: str, encoding: str) -> bool:
    """Whether a text file is a table, whose other columns must not be counted as words."""
    if not file.is_file():
        return False
    head = first_lines(file, encoding).strip()
    first = head.splitlines()[0] if head else b""
    as_text = f"{option('documents', 'lines')} reads each whole line as a document"
    if first.startswith(b"{") and json_row(first, file):
        raise InputError(file, "its lines are JSON", f"End its name in .jsonl; or {as_text}")
    start = head[:10_000].decode(errors="replace")
    for sign, cause, remedy in _NOT_PLAIN:
        if re.match(sign, start):
            raise InputError(file, cause, f"{remedy}; or {as_text}")
    names = re.split("[,;]", start.partition("\n")[0].replace('"', "").strip())
    if len(names) > 1 and find_column(names, column) and " " not in "".join(names):
        cause = "its first line is the header of a table"
        raise InputError(file, cause, f"End its name in .csv; or {as_text}")
    if b"\t" not in first:
        return False
    rows = Rows.of(file, encoding)
    is_named = rows.width > 1 and (column.isdecimal() or find_column(rows.head[0], column))
    if is_named and (rows.is_labelled_text() or column != _USUAL_COLUMN):
        return True
    if rows.is_labelled_text():
        cause = "tabs divide its lines into text and what may be identifiers or labels"
        raise InputError(file, cause, f"{rows.remedy()}; or {as_text}")
    return False
