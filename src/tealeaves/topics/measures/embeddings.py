"""Words as vectors from a word2vec or GloVe file, or from a sentence-embedding model."""

import codecs
import json
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError, import_extra
from tealeaves.io import records, streams
from tealeaves.io.paths import as_path
from tealeaves.messages import option
from tealeaves.options import as_list
from tealeaves.parallel import cores
from tealeaves.topics.measures.similarity import Comparer

# The ONNX export of sentence-transformers/all-MiniLM-L6-v2.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_BATCH = 256
_LONGEST_TERM = 64
# A file of vectors may be gigabytes, so only the wanted words are picked out of it.
_CHUNK = 1 << 22
# Each takes terms by tokens by dimensions.
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[:, 0],
    "lasttoken": lambda tokens: tokens[:, -1],
    "max": lambda tokens: tokens.max(1),
    "mean": lambda tokens: tokens.mean(1),
    "mean_sqrt_len": lambda tokens: tokens.sum(1) / np.sqrt(tokens.shape[1]),
    "weightedmean": lambda tokens: np.average(tokens, 1, np.arange(tokens.shape[1]) + 1),
}


@dataclass
class Embeddings:
    """Cosine similarity. `source` is a file of vectors, or a model's folder or name on the hub."""

    source: str | None
    _vectors: dict[str, Floats] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        path = as_path(source := str(self.source or DEFAULT_MODEL))
        return path.name if path.exists() else source

    @cached_property
    def _embed(self) -> Callable[[Sequence[str]], Floats]:
        path = as_path(source := str(self.source or DEFAULT_MODEL))
        return partial(read_vectors, path) if path.is_file() else SentenceModel(source).embed

    def unit_vectors(self, words: Sequence[str]) -> Floats:
        """Zeros for an unknown word."""
        if new := [word for word in dict.fromkeys(words) if word not in self._vectors]:
            vectors = self._embed(new).astype(float)
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
            self._vectors.update(zip(new, vectors, strict=True))
        return np.array([self._vectors[word] for word in words])

    def prepare(self, words: Sequence[str]) -> tuple[Bools | None, Comparer]:
        vectors = self.unit_vectors(words)
        known: Bools = np.abs(vectors).sum(1) > 0

        def compare(a: Ints, b: Ints) -> Floats:
            cosines = np.empty(a.shape)
            for row, both in zip(cosines, np.stack([a, b], 1), strict=True):
                # A topic has far fewer words than pairs.
                own, places = np.unique(both, return_inverse=True)
                row[:] = (vectors[own] @ vectors[own].T)[tuple(places)]
            return np.where(known[a] & known[b], cosines, np.nan)

        return known, compare


class SentenceModel:
    """Run through ONNX Runtime, which spares users PyTorch."""

    def __init__(self, source: str) -> None:
        """`source` is a folder, or a name on the Hugging Face hub."""
        runtime = import_extra("onnxruntime", "embeddings")
        tokenizers = import_extra("tokenizers", "embeddings")
        weights = _fetch(source, "onnx/model.onnx") or _fetch(source, "model.onnx")
        vocabulary = weights and _fetch(source, "tokenizer.json")
        if not vocabulary:
            raise InputError(
                source,
                "found no such file, and no model with onnx/model.onnx and tokenizer.json",
                f"Check the name and the network, or give {option('embeddings')} a file or folder",
            )
        limits = runtime.SessionOptions()
        limits.intra_op_num_threads = cores()
        self._session = runtime.InferenceSession(weights, limits, ["CPUExecutionProvider"])
        unpadded = json.loads(vocabulary.read_bytes()) | {"padding": None}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(unpadded))
        # From tokenizers 1.0, only a compiled one encodes.
        self._encode = (tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer).encode
        self._poolings = ["mean"] if source == DEFAULT_MODEL else _poolings(source)

    def embed(self, words: Sequence[str]) -> Floats:
        encoded = [list(self._encode(word.replace("_", " ")).ids)[:_LONGEST_TERM] for word in words]
        order = sorted(range(len(words)), key=lambda number: len(encoded[number]))
        parts = []
        # Terms of one length need no padding, so a vector does not depend on its batch.
        for _, alike in groupby((encoded[number] for number in order), len):
            ids = np.array(list(alike), np.int64)
            parts += [self._run(ids[at : at + _BATCH]) for at in range(0, len(ids), _BATCH)]
        return np.concatenate(parts)[np.argsort(order)]

    def _run(self, ids: np.ndarray) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {entry.name: inputs[entry.name] for entry in self._session.get_inputs()}
        tokens: Floats = self._session.run(None, wanted)[0]
        return np.hstack([_POOLINGS[name](tokens) for name in self._poolings])


def _poolings(source: str) -> list[str]:
    """How a model makes one vector of its tokens' vectors. One that does not say takes the mean."""

    def settings(name: str) -> Any:
        return records.load(path, object, "utf-8") if (path := _fetch(source, name)) else {}

    remedy = f"Give {option('embeddings')} another model, or a file of this one's vectors"
    steps = {step["type"].rpartition(".")[2]: step["path"] for step in settings("modules.json")}
    if extra := set(steps) - {"Transformer", "Pooling", "Normalize"}:
        raise InputError(source, f"its {min(extra)} layer cannot be run here", remedy)
    pooling = settings(f"{steps.get('Pooling', '1_Pooling')}/config.json")
    # Older versions of sentence-transformers write a flag for each mode.
    flags = [key for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
    flagged = [re.sub(r"^pooling_mode_|_tokens?$", "", key) for key in flags]
    named = [name.removesuffix("_tokens") for name in as_list(pooling.get("pooling_mode"))]
    modes = named or flagged or ["mean"]
    if unknown := set(modes) - set(_POOLINGS):
        raise InputError(source, f"its pooling, {min(unknown)}, is not known", remedy)
    return modes


def _fetch(source: str, name: str) -> Path | None:
    if (folder := as_path(source)).is_dir():
        return folder / name if (folder / name).is_file() else None
    hub = import_extra("huggingface_hub", "embeddings")
    try:
        # The copy on disk comes first: a score must not change because the hub's model did.
        cached = hub.try_to_load_from_cache(source, name)
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(source, name))
    except (OSError, ValueError, hub.errors.EntryNotFoundError):
        return None


def read_vectors(path: Path, words: Sequence[str]) -> Floats:
    """A word is looked up as spelled, then in lower case; failing that, a phrase is the sum of
    its parts. An unknown word gets zeros."""
    parts = {word: re.split(r"[\s_-]+", word) for word in words}
    wanted = {form for word in words for text in (word, *parts[word]) for form in _forms(text)}
    found: dict[bytes, Floats] = {}
    with streams.open_bytes(path) as stream:
        try:
            first = stream.readline(_CHUNK).removeprefix(codecs.BOM_UTF8)
            fields = first.split()
            has_header = len(fields) == 2 and fields[0].isdigit()
            size = int(fields[1]) if has_header else len(np.array(fields[1:], float))
            if size < 1:
                raise ValueError(size)
            if streams.format_of(path) == ".bin":
                entries = _binary(stream, size, wanted)
            else:
                entries = _text(chain([] if has_header else [first], stream), size, wanted)
            for spelled, vector in entries:
                found.setdefault(spelled, np.asarray_chkfinite(vector))
        except ValueError:
            remedy = "Give a word and its numbers on each line, or word2vec's binary format as .bin"
            raise InputError(path, "this is not a whole word2vec or GloVe file", remedy) from None

    def look_up(text: str) -> Floats | None:
        return next((found[form] for form in _forms(text) if form in found), None)

    vectors = np.zeros((len(words), size))
    for row, word in zip(vectors, words, strict=True):
        whole = look_up(word)
        pieces = [whole] if whole is not None else list(map(look_up, parts[word]))
        if all(piece is not None for piece in pieces):
            row[:] = np.array(pieces).sum(0)
    return vectors


def _forms(text: str) -> list[bytes]:
    joined = "_".join(text.split())
    return [joined.encode(), joined.lower().encode()]


def _text(
    lines: Iterator[bytes], size: int, wanted: Container[bytes]
) -> Iterator[tuple[bytes, Floats]]:
    for line in lines:
        head = line[:256].split(None, 1)
        if head and head[0] in wanted:
            fields = line.split()[1:]
            # A longer line is a word with a space in it, as some of GloVe's are.
            if len(fields) <= size:
                yield head[0], np.array(fields, float).reshape(size)


def _binary(
    stream: IO[bytes], size: int, wanted: Container[bytes]
) -> Iterator[tuple[bytes, Floats]]:
    held = b""
    while chunk := stream.read(_CHUNK):
        held, start = held + chunk, 0
        while 0 <= (space := held.find(b" ", start)) < len(held) - 4 * size:
            if (word := held[start:space].lstrip(b"\n")) in wanted:
                yield word, np.frombuffer(held, "<f4", size, space + 1).copy()
            start = space + 1 + 4 * size
        held = held[start:]
        if len(held) > 2 * _CHUNK:
            raise ValueError("no word or vector is so long")
    if held.strip():
        raise ValueError("cut short")
