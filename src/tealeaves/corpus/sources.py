"""Whatever the user gives as a corpus, as a stream of pieces."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import polars as pl

from tealeaves.corpus import folders
from tealeaves.corpus.batch import TOKEN_END, Piece, batched
from tealeaves.corpus.columns import column_batches, holds_tokens, text_column
from tealeaves.corpus.index import Index, is_index
from tealeaves.corpus.shards import ROWS_AT_ONCE, Shard, is_table, whole_files
from tealeaves.corpus.stop_words import StopWords, read_stop_words
from tealeaves.corpus.tokenizers import Segmenter, Tokenizer, choice_for, choose_tokenizer
from tealeaves.errors import InputError
from tealeaves.io import tables
from tealeaves.io.paths import as_path, is_path
from tealeaves.messages import Note, option
from tealeaves.options import Encoding, Option, Threads, completed

_FILES_PER_PIECE = 200
# Workers in other processes read their own files, and may have another working folder.
ELSEWHERE = 0


_reading = partial(Option, group="Reading the corpus")
STOP_WORDS = _reading(
    None, "Words to remove first: english, none, or a file.", python="Also a list."
)
CORPUS_IN_PYTHON = "Also a data frame, or an iterable of strings or of token lists."


class CorpusOptions(TypedDict, total=False):
    """How to read a corpus. Every function that takes one has these keyword arguments."""

    tokenizer: Annotated[
        Literal["words", "whitespace", "ja"] | Segmenter | None,
        _reading(
            None,
            "words (the default for text) normalises case and Unicode; whitespace takes tokens as "
            "they are; ja splits Japanese.",
            python="Also a function from text to tokens. By default, token lists are kept.",
        ),
    ]
    stop_words: Annotated[StopWords, STOP_WORDS]
    text_column: Annotated[str, _reading("text", "The column that holds the documents.")]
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

    def for_several_passes(self) -> "Corpus":
        """One that can be read only once is held in memory."""
        if self.repeatable:
            return self
        pieces = list(self.pieces(1))
        return replace(self, pieces=lambda _: iter(pieces), repeatable=True)

    def tokenizer(self, choice: str | Segmenter | None, stop_words: StopWords = None) -> Tokenizer:
        """An index has settled its tokenizer, and has already lost its stop words."""
        if self.index is None:
            return choose_tokenizer(choice, tokenised=self.tokenised, stop_words=stop_words)
        recorded = self.index.tokenizer
        if choice is None and not recorded.startswith("custom"):
            choice = choice_for(recorded)
        stop_words = (*self.index.stop_words, *read_stop_words(stop_words))
        tokenizer = choose_tokenizer(choice, tokenised=True, stop_words=stop_words)
        if tokenizer.name != recorded:
            cause = f"this index was made with the tokenizer {recorded}"
            raise InputError(self.name, cause, "Use that one, or build the index again")
        return tokenizer


def empty_corpus(corpus: Corpus) -> InputError:
    return InputError(corpus.name, "the corpus is empty", "Give documents with text")


def open_corpus(source: Any, options: CorpusOptions | None = None) -> Corpus:
    """Open paths, a data frame or its column, or an iterable of strings, token lists or rows."""
    if isinstance(source, Corpus):
        return source
    options = options or completed(CorpusOptions, {})
    column, encoding, documents = options["text_column"], options["encoding"], options["documents"]
    if is_path(source):
        return _open_paths([as_path(source)], column, encoding, documents)
    if isinstance(source, pl.Series):
        return _open_column(source)
    if (frame := tables.as_frame(source)) is not None:
        return _open_column(frame[text_column(frame.columns, column, "corpus")])
    if hasattr(source, "to_pylist"):  # An Arrow column
        return _open_column(pl.Series(source))
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise _not_documents(source)
    items = _present(source, column)
    first: Any = next(items, None)
    if isinstance(first, os.PathLike) or (isinstance(source, list | tuple) and _are_files(source)):
        return _open_paths(
            [as_path(path) for path in chain([first], items)], column, encoding, documents
        )
    return _open_iterable(source, first, items, column)


def _open_column(texts: pl.Series) -> Corpus:
    def pieces(_workers: int) -> Iterator[Piece]:
        for start in range(0, len(texts), ROWS_AT_ONCE):
            yield from map(Piece.of, column_batches(texts.slice(start, ROWS_AT_ONCE), "corpus"))

    return Corpus("corpus", pieces, tokenised=holds_tokens(texts.dtype))


def _open_iterable(source: Iterable[Any], first: Any, rest: Iterator[Any], column: str) -> Corpus:
    """`first` was taken from `source` to see its kind; the first pass goes on with `rest`."""
    tokenised = not (first is None or isinstance(first, str))
    repeatable = not isinstance(source, Iterator)
    begun = [(first, rest)]

    def pieces(_workers: int) -> Iterator[Piece]:
        if begun:
            head, items = begun.pop()
        else:
            items = _present(source if repeatable else (), column)
            # Some iterables only wrap a generator, and are empty the second time.
            if (head := next(items, None)) is None and first is not None:
                raise InputError("corpus", "it can be read only once", "Give a list or a path")
        documents = chain([] if head is None else [head], items)
        return map(Piece.of, batched(_encoded(documents, tokenised), "corpus"))

    return Corpus("corpus", pieces, tokenised=tokenised, repeatable=repeatable)


def _present(documents: Iterable[Any], column: str) -> Iterator[Any]:
    for document in documents:
        if not isinstance(document, (str, list)):
            if isinstance(document, Mapping):
                document = document[text_column([*map(str, document)], column, "corpus")]
            # pandas marks a missing value as NaN or NA, which are not equal to themselves.
            missing = isinstance(document, float) and document != document
            if document is None or missing or type(document).__name__ == "NAType":
                continue
        yield document


def _are_files(items: Iterable[Any]) -> bool:
    exists = os.path.isfile  # Path's own raises on a name as long as a document.
    return bool(items) and all(isinstance(item, str) and exists(as_path(item)) for item in items)


def _encoded(documents: Iterable[Any], tokenised: bool) -> Iterator[bytes]:
    for document in documents:
        if isinstance(document, str):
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


def _open_paths(paths: list[Path], column: str, encoding: str, documents: str | None) -> Corpus:
    name = str(paths[0])
    if found := next(filter(is_index, paths), None):
        if len(paths) > 1:
            raise InputError(found, "an index is a whole corpus", "Give it alone")
        index = Index.open(found)
        return Corpus(name, index.pieces, index.stored_bytes, index=index)
    notes: list[Note] = []
    files = folders.corpus_files(paths, notes)
    statuses = [file.stat() for file in files]
    sizes = [status.st_size for status in statuses]
    all_text = not any(map(is_table, files))
    if documents is None and all_text and files != paths[:1]:
        few_named = files == paths and len(files) < folders.MANY_FILES
        documents = "lines" if few_named else folders.layout(files, encoding, name)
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
            yield from Shard(file, column, encoding).pieces(alone=alone)

    return Corpus(
        name,
        pieces,
        stored_bytes=sum(sizes) or None,
        tokenised=Shard(files[0], column, encoding).holds_tokens(),
        notes=tuple(notes),
        repeatable=all(stat.S_ISREG(status.st_mode) for status in statuses),
    )
