"""Documents that are given in Python, one by one: strings, token lists or rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain
from pathlib import Path
from typing import Any

from tealeaves.corpus.batch import (
    TOKEN_END,
)
from tealeaves.corpus.columns import (
    text_column,
)
from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.paths import as_path


def documents_of(rows: Iterable[Any], column: str) -> Iterator[Any]:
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


def first_of(documents: Iterator[Any]) -> tuple[Any, Iterator[Any]]:
    """The first that is not missing, and all of them still."""
    missing, first = next(
        ((n, one) for n, one in enumerate(documents) if one is not None), (0, None)
    )
    return first, chain([None] * missing, [first], documents)


def are_files(items: Iterable[Any]) -> bool:
    def is_file(item: str) -> bool:
        # A name with a slip in it is no document. Path's own is_file raises on a long one.
        is_name = " " not in item and streams.format_of(Path(item)) in (
            ".txt",
            *streams.TABLE_FORMATS,
        )
        return os.path.isfile(as_path(item)) or (is_name and "://" not in item)  # noqa: PTH113

    return bool(items) and all(isinstance(item, str) and is_file(item) for item in items)


def encoded(documents: Iterable[Any], tokenised: bool) -> Iterator[bytes]:
    for document in documents:
        if document is None:
            text = ""
        elif isinstance(document, str):
            if tokenised and document:
                raise not_documents(document)
            text = document
        elif not tokenised or (type(document) is not list and isinstance(document, Mapping | Set)):
            raise not_documents(document)
        else:
            try:
                text = TOKEN_END.join(document)
            except TypeError:
                raise not_documents(document) from None
        yield text.encode(errors="replace")


def not_documents(got: object) -> InputError:
    return InputError(
        "corpus",
        f"got {repr(got)[:60]} where a document was expected",
        "Give a path, or documents that are all strings or all lists of string tokens",
    )
