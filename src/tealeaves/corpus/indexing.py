"""Write an index."""

import json
import secrets
import shutil
import zlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from tealeaves.corpus import index as layout
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.scan import in_order
from tealeaves.corpus.sources import CORPUS_IN_PYTHON, CorpusOptions, empty_corpus, open_corpus
from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import InputError
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.writing import atomic_write
from tealeaves.messages import option
from tealeaves.options import Input, takes_options
from tealeaves.result import Result


class IndexResult(Result, presenter="index:IndexPresenter"):
    """What `index` wrote. It serves as a corpus, as its path does.

    Attributes:
        index: One row: its path and tokenizer, and how many documents, tokens, words and bytes.
    """

    index: pl.DataFrame

    def __fspath__(self) -> str:
        return str(self.index["path"].item())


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
    source = open_corpus(corpus, options)
    splitter = source.tokenizer(options["tokenizer"], options["stop_words"])

    replaced = folder.resolve().with_name(f".replaced-{secrets.token_hex(4)}")
    with atomic_write(folder) as partial:
        partial.mkdir()
        with closing(in_order(source, splitter)) as batches:
            sizes, sums = _write_parts(partial, (tokens for _, tokens in batches))
        if not sizes["tokens"]:
            raise empty_corpus(source)
        recorded = {"tokenizer": splitter.name, "stop_words": list(splitter.stop_words)}
        manifest = {"kind": layout.KIND, "format": layout.FORMAT, **recorded, **sizes, **sums}
        manifest["crc"] = layout.manifest_crc(manifest)
        (partial / layout.MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        if _check_replaceable(folder):
            folder.resolve().rename(replaced)
    shutil.rmtree(replaced, ignore_errors=True)
    stored = sum(file.stat().st_size for file in folder.iterdir())
    row = {"path": str(folder), "tokenizer": splitter.name, **sizes, "bytes": stored}
    return IndexResult(index=pl.DataFrame([row]), notes=source.notes)


def _check_replaceable(folder: Path) -> bool:
    """Whether there is an old index to replace."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return False
    ours = {layout.MANIFEST, *layout.PARTS}
    if not layout.is_index(folder) or any(file.name not in ours for file in folder.iterdir()):
        cause = "it holds something other than an index"
        raise InputError(folder, cause, f"Give {option('out')} another folder")
    return True


def _write_parts(folder: Path, batches: Iterable[Tokens]) -> tuple[dict[str, int], dict[str, int]]:
    lexicon = Lexicon()
    segments = []
    with (folder / "tokens").open("wb") as tokens, (folder / "documents").open("wb") as documents:
        for batch in filter(len, batches):
            numbers = lexicon.add(batch).astype(layout.TOKEN, copy=False)
            real = batch.documents.lengths > 0
            rows = np.empty(real.sum(), layout.DOCUMENT)
            rows["length"] = batch.documents.lengths[real]
            rows["hash"] = batch.documents.hashes[real]
            tokens.write(numbers.data)
            documents.write(rows.data)
            segments.append((len(numbers), len(rows), *map(layout.checksum, (numbers, rows))))
    listed, words = np.array(segments, layout.SEGMENT), lexicon.written()
    (folder / "segments").write_bytes(listed.data)
    (folder / "words").write_bytes(words)
    sizes = {part: int(listed[part].sum()) for part in ("documents", "tokens")}
    sums = {"words_crc": zlib.crc32(words), "segments_crc": zlib.crc32(listed.data)}
    return sizes | {"words": len(lexicon)}, sums
