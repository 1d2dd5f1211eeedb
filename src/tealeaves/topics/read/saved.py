"""Read the models that `fit` saves: ZIP archives of JSON and NumPy arrays, with no pickle."""

import io
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.corpus.forms import Match
from tealeaves.errors import InputError
from tealeaves.io import archives, streams
from tealeaves.io.paths import PathLike, as_path
from tealeaves.topics.read.entries import Entry, ReadContext
from tealeaves.topics.read.fitted import read_fitted

T = TypeVar("T")

FORMAT = 1
SUFFIX = ".tea"
HEADER = "model.json"


class _Version(msgspec.Struct):
    format: int


class Header(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    model: str
    fitter: int = 1
    """Which way of fitting that model. Fits are runs of one setting only if this is the same."""
    topics: int
    run: int
    """From 1."""
    words: int
    documents: int
    tokenizer: str
    stop_words: tuple[str, ...]
    match: Match = "exact"
    """Otherwise, each word of the vocabulary stands for all those of its form."""
    language: str = "en"
    """That of the forms."""
    corpus: str
    """A fingerprint of the corpus, held-out documents included."""
    settings: dict[str, int | float]

    @property
    def name(self) -> str:
        """What the runs of one setting have in common."""
        return f"{self.model}-{self.topics}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SavedModel:
    """One fit, as `tealeaves.models.saved.load` gives it. It can stand wherever its file can."""

    header: Header
    """The model, its number of topics, its run, and how it was fitted."""
    vocabulary: list[str]
    """In NFC."""
    topic_words: Floats
    """Topics by words. Rows sum to 1."""
    document_topics: Floats
    """Training documents by topics. Rows sum to 1, and no weight is 0."""
    openings: list[str]
    """How each training document begins."""
    positions: Ints
    """Each training document's place in the corpus, from 0."""
    hashes: Ints
    """Of each training document's tokens, to know it when it comes again."""
    prior: Floats
    """Over a document's mixture. One row is a Dirichlet's weights; a logistic normal has its
    mean and then its covariance; pLSI has no rows."""

    def __repr__(self) -> str:
        return f"<SavedModel {self.header.name}, run {self.header.run}>"


def is_saved(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def saved_in(folder: Path) -> list[Path]:
    """Numbers sort by value, so that 50 topics come before 100."""
    with streams.reading(folder):
        paths = [path for path in folder.iterdir() if is_saved(path) and path.name[0] != "."]
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), path.name))


def load_header(path: Path) -> Header:
    with archives.open_archive(path) as archive:
        return _Members(archive, path).header


def load(path: PathLike) -> SavedModel:
    """Open a model that `fit` saved.

    Args:
        path: A `.tea` file, as in the `path` column of the `models` that `fit` returns.

    Returns:
        Its words, topics and training documents.

    Raises:
        InputError: If the file is missing, damaged or of a newer format.

    Examples:
        >>> import tealeaves
        >>> from tealeaves.models import saved
        >>> themes = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"]
        >>> result = tealeaves.fit(themes * 9, model="plsi", topics=3, held_out=0, out="models")
        >>> saved.load("models/plsi-3-run1.tea").topic_words.shape
        (3, 15)
    """
    with archives.open_archive(as_path(path)) as archive:
        members = _Members(archive, path)
        topics, documents = members.header.topics, members.header.documents
        vocabulary, topic_words = members.topics()
        return SavedModel(
            header=members.header,
            vocabulary=vocabulary,
            topic_words=topic_words,
            document_topics=members.weights("document_topics", (documents, topics)),
            openings=members.texts("openings", documents),
            positions=members.array("positions", "i", (documents,)),
            hashes=members.array("hashes", "u", (documents,)),
            prior=members.array("prior", "f", (0, topics), (1, topics), (topics + 1, topics)),
        )


def read_saved(source: Path | SavedModel, context: ReadContext) -> list[Entry]:
    """The topics of a model, of its file, or of every model in a folder."""
    if isinstance(source, SavedModel):
        header, vocabulary, weights = source.header, source.vocabulary, source.topic_words
    elif source.is_dir():
        return [entry for path in saved_in(source) for entry in read_saved(path, context)]
    else:
        with archives.open_archive(source) as archive:
            members = _Members(archive, source)
            header, (vocabulary, weights) = members.header, members.topics()
    fitter = header.model, header.fitter
    return [
        replace(entry, model=header.name, run=str(header.run), origin=source, fitter=fitter)
        for entry in read_fitted(weights, vocabulary, context)
    ]


def apart_by_fitter(named: list[tuple[str, Entry]], context: ReadContext) -> list[str]:
    """Each entry's model name, marked where a later fitter's runs have that name too."""
    fitters = {(name, *entry.fitter) for name, entry in named if entry.fitter}
    latest = {(name, method): number for name, method, number in sorted(fitters)}
    marked: dict[object, str] = {}
    for name, method, number in sorted(fitters):
        if number < latest[name, method]:
            marked[name, (method, number)] = apart = f"{name}-fitter{number}"
            text = f"An earlier release fitted {name} in another way, so its runs are {apart}."
            context.note("earlier-fitter", text)
    return [marked.get((name, entry.fitter), name) for name, entry in named]


class _Members:
    """An archive's parts, each checked against its header."""

    def __init__(self, archive: archives.Archive, path: object) -> None:
        self._archive, self._path = archive, path
        version = self._json(HEADER, _Version).format
        if version > FORMAT:
            cause = f"the model is in format {version}, and this release reads up to {FORMAT}"
            raise InputError(path, cause, "Upgrade tealeaves")
        self.header = self._json(HEADER, Header)

    def topics(self) -> tuple[list[str], Floats]:
        topics, words = self.header.topics, self.header.words
        return self.texts("vocabulary", words), self.weights("topic_words", (topics, words))

    def texts(self, name: str, count: int) -> list[str]:
        if len(texts := self._json(f"{name}.json", list[str])) != count:
            raise self._damaged(f"{name}.json has the wrong length")
        return texts

    def weights(self, name: str, shape: tuple[int, int]) -> Floats:
        weights: Floats = self.array(name, "f", shape)
        if not weights.size or weights.min() < 0 or not np.allclose(weights.sum(1), 1, atol=1e-3):
            raise self._damaged(f"the rows of {name}.npy are not probabilities")
        return weights

    def array(self, name: str, kind: str, *shapes: tuple[int, ...]) -> Any:
        stream = io.BytesIO(self._bytes(member := f"{name}.npy"))
        try:
            array = np.lib.format.read_array(stream, allow_pickle=False)
        except (ValueError, MemoryError):
            raise self._damaged(f"{member} is not an array of numbers") from None
        if array.dtype.kind != kind or array.shape not in shapes or not np.isfinite(array).all():
            raise self._damaged(f"{member} has the wrong shape or values")
        return array

    def _json(self, member: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self._bytes(member), type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise self._damaged(f"{member}: {error}") from None

    def _bytes(self, member: str) -> bytes:
        if member not in self._archive.namelist():
            raise self._damaged(f"it has no {member}")
        return archives.read_member(self._archive, member)

    def _damaged(self, how: str) -> InputError:
        cause = f"the saved model is damaged ({how})"
        return InputError(self._path, cause, "Copy it again, or delete it and fit it again")
