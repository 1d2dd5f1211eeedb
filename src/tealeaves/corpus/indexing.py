"""Write an index."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Unpack

import polars as pl

from tealeaves.corpus import index as layout
from tealeaves.corpus.scan import in_order
from tealeaves.corpus.sources import CORPUS_IN_PYTHON, CorpusOptions, empty_corpus, open_corpus
from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.writing import atomic_write
from tealeaves.messages import option
from tealeaves.options import Input, takes_options
from tealeaves.result import Result


class IndexResult(Result, presenter="index:IndexPresenter"):
    """What `index` wrote. It serves as a corpus, as its path does.

    Attributes:
        index: One row: its path and tokenizer, and how many documents, tokens, words and bytes.
        folder: Where it is.
    """

    index: pl.DataFrame
    folder: Path

    def __fspath__(self) -> str:
        return str(self.folder)


@takes_options
def index(
    corpus: Annotated[Any, Input("A file or folder of documents.", python=CORPUS_IN_PYTHON)],
    out: Annotated[
        PathLike, Input("A new or empty folder, or an index, which is replaced when all is done.")
    ],
    **options: Unpack[CorpusOptions],
) -> IndexResult:
    """Tokenise a corpus once, into a folder that serves as a corpus for any topics and measure.

    Returns:
        The table `index`. The result can be given wherever a corpus can.

    Raises:
        InputError: If the corpus is empty or cannot be read, or `out` holds something else.

    Examples:
        >>> import tealeaves
        >>> pets = tealeaves.index(["The cat and the dog.", "A dog barks."], "pets")
        >>> pets.index.select("documents", "tokens", "words").row(0)
        (2, 8, 6)
        >>> tealeaves.coherence([["cat", "dog"]], pets).tokens
        8
    """
    folder = as_path(out)
    _check_replaceable(folder)
    source = open_corpus(corpus, options).with_language(options)
    splitter = source.tokenizer(options["tokenizer"], options["stop_words"])

    with atomic_write(folder, private=True, replace=True) as partial:
        with closing(in_order(source, splitter)) as batches:
            tokens = (tokens for _, tokens in batches)
            recorded = {
                "language": None if source.is_language_guessed else source.language,
                "snapshot": source.index.snapshot if source.index else None,
            }
            sizes = layout.write(partial, tokens, splitter, recorded)
        if not sizes["tokens"]:
            raise empty_corpus(source)
        _check_replaceable(folder)  # Again, as it may have been filled meanwhile.
    stored = sum(file.stat().st_size for file in folder.iterdir())
    row = {"path": streams.shown(folder), "tokenizer": splitter.name, **sizes, "bytes": stored}
    return IndexResult(index=pl.DataFrame([row]), folder=folder, notes=source.notes)


def _check_replaceable(folder: Path) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    ours = {layout.MANIFEST, *layout.PARTS}
    if not layout.is_index(folder) or any(file.name not in ours for file in folder.iterdir()):
        cause = "it holds something other than an index"
        raise InputError(folder, cause, f"Give {option('out')} another folder")
