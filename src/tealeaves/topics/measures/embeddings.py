"""Words as vectors from a word2vec or GloVe file, or from a sentence-embedding model."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError, import_extra
from tealeaves.io.paths import as_path
from tealeaves.messages import option
from tealeaves.parallel import cores
from tealeaves.topics.measures.similarity import Comparer
from tealeaves.topics.measures.vector_file import read_vectors

# The ONNX export of sentence-transformers/all-MiniLM-L6-v2.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_BATCH = 256
_LONGEST_TERM = 64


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
            cosines = [np.vecdot(vectors[x], vectors[y]) for x, y in zip(a, b, strict=True)]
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
        # The default model averages its tokens; others say what they do.
        pooling = source != DEFAULT_MODEL and _fetch(source, "1_Pooling/config.json")
        settings = json.loads(pooling.read_bytes()) if pooling else {}
        self._first_token_only = bool(settings.get("pooling_mode_cls_token"))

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
        return tokens[:, 0] if self._first_token_only else tokens.mean(1)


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
