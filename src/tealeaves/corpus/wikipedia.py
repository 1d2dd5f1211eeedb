"""`wikipedia:LANGUAGE` as a corpus: a fixed sample of one snapshot, fetched and indexed once."""

import atexit
import errno
import functools
import os
import re
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tealeaves.corpus import index, languages
from tealeaves.corpus.columns import column_batches
from tealeaves.corpus.shards import ROWS_AT_ONCE
from tealeaves.corpus.tokenizers import Tokenizer, choose_tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import InputError, import_extra
from tealeaves.io import cache
from tealeaves.io.writing import atomic_write, discard_unfinished
from tealeaves.messages import plural
from tealeaves.parallel import workers
from tealeaves.progress import Progress

DATA_SET, DATE = "wikimedia/wikipedia", "20231101"
REVISION = "b04c8d1ceb2f5cd4588862100d08de323dccfbaa"
# Changing either gives another sample, and so other scores.
MOST_FILES, MOST_ARTICLES = 4, 200_000

_PATIENCE_SECONDS = 15
_UNFINISHED = ExitStack()
_PREFIX = "wikipedia:"
_UNSPACED = ("bo", "dz", "gan", "km", "lo", "my", "th", "wuu", "zh-classical", "zh-yue")
_OTHER_CODE = "Give the code that starts its address, as in wikipedia:de for de.wikipedia.org"


def is_named(source: object) -> bool:
    return isinstance(source, str | Path) and str(source).lower().startswith(_PREFIX)


def indexed(name: str) -> Path:
    """The folder of the sample's index. Once that is there, the network is never used."""
    code = name[len(_PREFIX) :].lower()
    if not re.fullmatch("[a-z]+(-[a-z]+)*", code):
        raise InputError(name, f"{code!r} is not the code of a language", _OTHER_CODE)
    if code in _UNSPACED:
        cause = "no built-in tokenizer can split this language into words"
        raise InputError(name, cause, "Give a corpus of your own, with spaces between its words")
    snapshot = f"wikipedia-{DATE}.{code}@{REVISION[:7]}"
    folder = cache.cache_folder() / snapshot
    if _is_intact(folder):
        return folder
    if not _can_keep(folder):
        print(
            f"{name} cannot be kept in {folder.parent}, so it is indexed for this run only. To "
            f"keep it, set {cache.VARIABLE} to another folder.",
            file=sys.stderr,
        )
        folder = _until_exit() / snapshot
    elif folder.exists():
        print(
            f"The index of {name} in {folder.parent} is damaged, so it is made again.",
            file=sys.stderr,
        )
    if not _is_intact(folder):
        _build(folder, name, code)
    return folder


def _is_intact(folder: Path) -> bool:
    """Every sum is checked now, since damage that is found midway would end the run."""
    try:
        for piece in index.Index.open(folder).pieces(1):
            deque(piece.read(), 0)
    except InputError:
        return False
    return True


def _beside(folder: Path, kind: str) -> Path:
    return folder.with_name(f"{folder.name}.{kind}")


def _can_keep(folder: Path) -> bool:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        _beside(folder, "lock").open("a").close()
    except OSError:
        return False
    taken = [
        path for path in (folder.parent, folder, _beside(folder, "unfinished")) if path.exists()
    ]
    return all(path.is_dir() and os.access(path, os.W_OK) for path in taken)


@functools.cache
def _until_exit() -> Path:
    """A write that is never finished, so that it is removed however the program is stopped."""
    folder = _UNFINISHED.enter_context(atomic_write(Path(tempfile.gettempdir(), "tealeaves-cache")))
    atexit.register(discard_unfinished)
    folder.mkdir()
    return folder


def _build(folder: Path, name: str, code: str) -> None:
    language = languages.ENGLISH if code == "simple" else code
    tokenizer = choose_tokenizer(None, tokenised=False, language=language)
    recorded = {"language": language if languages.is_known(language) else None}
    hub = import_extra("huggingface_hub", "wikipedia")
    unfinished = _beside(folder, "unfinished")
    files = _chosen_files(hub, name, code)
    # A second command waits here, and then finds the work done.
    with hub.utils.WeakFileLock(_beside(folder, "lock")):
        if not _is_intact(folder):
            samples = _fetch(hub, name, files, unfinished)
            with atomic_write(folder, replace=True) as partial:
                batches = _tokens(samples, tokenizer, name)
                index.write(partial, batches, tokenizer, recorded | {"snapshot": folder.name})
            shutil.rmtree(unfinished, ignore_errors=True)


def spread(count: int, most: int) -> list[int]:
    """Up to `most` of `count` places: the middles of equal stretches."""
    taken = min(count, most)
    return list(((2 * np.arange(taken) + 1) * count // max(2 * taken, 1)).tolist())


def _chosen_files(hub: Any, name: str, code: str) -> list[Any]:
    files = []
    with _failing(name):
        # With no network, the listing would try again for half a minute before it gave up.
        hub.get_session().head(hub.constants.ENDPOINT, timeout=_PATIENCE_SECONDS)
        try:
            tree = hub.HfApi().list_repo_tree(
                DATA_SET, f"{DATE}.{code}", revision=REVISION, repo_type="dataset"
            )
            files = sorted((f for f in tree if f.path.endswith(".parquet")), key=lambda f: f.path)
        except hub.errors.EntryNotFoundError:
            pass
    if not files:
        raise InputError(name, f"the snapshot of {DATE} has no Wikipedia {code!r}", _OTHER_CODE)
    return [files[place] for place in spread(len(files), MOST_FILES)]


def _fetch(hub: Any, name: str, files: Sequence[Any], folder: Path) -> list[Path]:
    """Each file is cut down to its share of the articles as it arrives, and then deleted."""
    samples = [folder / Path(file.path).name for file in files]
    missing = [
        (f, sample) for f, sample in zip(files, samples, strict=True) if not _is_whole(sample)
    ]
    if missing:
        size = sum(file.size for file, _ in missing) / 1e6
        more = f", the rest of {len(files)}" if len(missing) < len(files) else ""
        print(
            f"Fetching {name}: {size:,.1f} MB in {plural(len(missing), 'file')}{more}. "
            f"It is indexed once, in {folder.parent}. Ctrl-C stops; the same command resumes.",
            file=sys.stderr,
            flush=True,
        )
    downloads = folder / "downloads"
    for file, sample in missing:
        with _failing(name):
            path = hub.hf_hub_download(
                DATA_SET, file.path, repo_type="dataset", revision=REVISION, cache_dir=downloads
            )
        try:
            with atomic_write(sample) as partial:
                _thin(Path(path), partial, MOST_ARTICLES // len(files))
        except pl.exceptions.PolarsError:
            cause = f"{file.path} arrived damaged"
            raise InputError(name, cause, "Run this again to fetch it again") from None
        finally:
            shutil.rmtree(downloads)
    return samples


def _is_whole(sample: Path) -> bool:
    try:
        pl.scan_parquet(sample, glob=False, hive_partitioning=False).select(pl.len()).collect()
    except (OSError, pl.exceptions.PolarsError):
        return False
    return True


def _thin(whole: Path, sample: Path, articles: int) -> None:
    rows = pl.scan_parquet(whole, glob=False, hive_partitioning=False).select("text")
    kept = spread(rows.select(pl.len()).collect().item(), articles)
    rows.with_row_index().filter(pl.col("index").is_in(kept)).drop("index").sink_parquet(sample)


def _tokens(samples: Sequence[Path], tokenizer: Tokenizer, name: str) -> Iterator[Tokens]:
    rows = pl.scan_parquet(list(samples), glob=False, hive_partitioning=False)
    frames = rows.collect_batches(chunk_size=ROWS_AT_ONCE)
    batches = (batch for frame in frames for batch in column_batches(frame["text"], name))
    articles = rows.select(pl.len()).collect().item()
    with workers() as pool, Progress("Indexing Wikipedia", articles) as progress:
        for tokens in pool.in_order(tokenizer.tokens, batches):
            progress.advance(len(tokens.documents.ends))
            yield tokens


@contextmanager
def _failing(name: str) -> Iterator[None]:
    try:
        yield
    # Each version of the hub's library raises the errors of another HTTP client.
    except Exception as error:
        if isinstance(error, OSError) and (error.filename or error.errno == errno.ENOSPC):
            cause = f"it cannot be kept in {cache.cache_folder()} ({os.strerror(error.errno or 0)})"
            remedy = f"Free some space, or set {cache.VARIABLE} to another folder"
            raise InputError(name, cause, remedy) from error
        status = getattr(getattr(error, "response", None), "status_code", None)
        failure = f"answered with status {status}" if status else "cannot be reached"
        raise InputError(
            name,
            f"it must be fetched, and the Hugging Face hub {failure}",
            "Run this again with a network, which resumes it; or give a corpus of your own",
        ) from error
