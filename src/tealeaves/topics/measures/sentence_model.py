"""Run a sentence-embedding model through ONNX Runtime, which spares users PyTorch."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from tealeaves.arrays import Floats
from tealeaves.errors import InputError, import_extra
from tealeaves.messages import option

# The ONNX export of sentence-transformers/all-MiniLM-L6-v2.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_BATCH = 256
_LONGEST_TERM = 64


class SentenceModel:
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
        self._session = runtime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        # The default model averages its tokens; others say what they do.
        pooling = source != DEFAULT_MODEL and _fetch(source, "1_Pooling/config.json")
        settings = json.loads(Path(pooling).read_bytes()) if pooling else {}
        self._first_token_only = bool(settings.get("pooling_mode_cls_token"))

    def embed(self, words: Sequence[str]) -> Floats:
        encoded = [self._token_ids(word.replace("_", " ")) for word in words]
        order = sorted(range(len(words)), key=lambda number: len(encoded[number]))
        parts = []
        # Terms of one length need no padding, so a vector does not depend on its batch.
        for _, alike in groupby((encoded[number] for number in order), len):
            ids = np.array(list(alike), np.int64)
            parts += [self._run(ids[at : at + _BATCH]) for at in range(0, len(ids), _BATCH)]
        return np.concatenate(parts)[np.argsort(order)]

    def _token_ids(self, term: str) -> list[int]:
        return list(self._tokenizer.encode(term).ids)[:_LONGEST_TERM]

    def _run(self, ids: np.ndarray) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {entry.name: inputs[entry.name] for entry in self._session.get_inputs()}
        tokens: Floats = self._session.run(None, wanted)[0]
        return tokens[:, 0] if self._first_token_only else tokens.mean(1)


def _fetch(source: str, name: str) -> str | None:
    if Path(source).is_dir():
        return str(Path(source, name)) if Path(source, name).is_file() else None
    hub = import_extra("huggingface_hub", "embeddings")
    try:
        # The copy on disk comes first: a score must not change because the hub's model did.
        cached = hub.try_to_load_from_cache(source, name)
        return cached if isinstance(cached, str) else str(hub.hf_hub_download(source, name))
    except (OSError, ValueError, hub.errors.EntryNotFoundError):
        return None
