"""The kinds of model, and one fit of one of them."""

import zlib
from typing import Literal

import numpy as np

from tealeaves.models.documents import Documents
from tealeaves.models.plsi import fit_plsi
from tealeaves.models.saved import Header
from tealeaves.models.tomotopy_fit import Job, fit_tomotopy
from tealeaves.models.urn import Urn, fit_urn, related_words
from tealeaves.models.weights import Tick, Weights

Method = Literal["plsi", "lda", "ctm", "polya-urn"]
ITERATIONS = {"plsi": 100, "lda": 500, "ctm": 1000, "polya-urn": 500}
FROM_TOMOTOPY = ("lda", "ctm")


def train(header: Header, documents: Documents, tick: Tick | None) -> tuple[Header, Weights]:
    """Fit what the header describes. This is a worker's whole task, and it touches no file."""
    tick = tick or (lambda: None)
    topics, iterations = header.topics, int(header.settings["iterations"])
    # Each fit has its own seed, whatever else is in the grid.
    key = [int(header.settings["seed"]), zlib.crc32(header.model.encode()), topics, header.run]
    seed = int(np.random.SeedSequence(key).generate_state(1)[0] >> 1)
    if header.model in FROM_TOMOTOPY:
        correlated = header.model == "ctm"
        job = Job(correlated, documents.words, documents.starts, topics, iterations, seed)
        return header, fit_tomotopy(job, tick)
    if header.model == "plsi":
        return header, fit_plsi(documents, topics, iterations, seed, tick)
    urn = Urn(documents, related_words(documents, int(header.settings["related"])), topics, seed)
    return header, fit_urn(urn, iterations, tick)
