"""The kinds of model. Fit a grid of them side by side, and save each as it finishes.

Each saved model says how it was made, so the folder needs no other record to resume from.
"""

import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from tealeaves.corpus.languages import ENGLISH
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.errors import InputError
from tealeaves.io import streams
from tealeaves.messages import option
from tealeaves.models.ctm import fit_ctm
from tealeaves.models.documents import Documents
from tealeaves.models.gibbs import fit_gibbs
from tealeaves.models.plsi import fit_plsi
from tealeaves.models.saved import save
from tealeaves.models.weights import Weights
from tealeaves.parallel import workers
from tealeaves.progress import Progress, Tick
from tealeaves.topics.read.saved import SUFFIX, Header, SavedModel, load_header, saved_in

Method = Literal["plsi", "lda", "ctm", "polya-urn"]
ITERATIONS = {"plsi": 100, "lda": 500, "ctm": 500, "polya-urn": 500}
# Raise a number when that model's fits change, so that earlier ones are not taken for more runs.
_FITTERS = {"plsi": 1, "lda": 2, "ctm": 2, "polya-urn": 2}
_REGROUPED = "near_copies_together"


def train(header: Header, documents: Documents, tick: Tick | None) -> tuple[Header, Weights]:
    """Fit what the header describes. This is a worker's whole task, and it touches no file."""
    tick = tick or (lambda: None)
    topics, iterations = header.topics, int(header.settings["iterations"])
    # Each fit has its own seed, whatever else is in the grid.
    key = [int(header.settings["seed"]), zlib.crc32(header.model.encode()), topics, header.run]
    seed = int(np.random.SeedSequence(key).generate_state(1)[0] >> 1)
    task = documents, topics, iterations, seed, tick
    if header.model == "plsi":
        return header, fit_plsi(*task)
    if header.model == "ctm":
        return header, fit_ctm(*task)
    return header, fit_gibbs(*task, related=int(header.settings.get("related", 0)))


def check_folder(out: Path) -> None:
    """Refuse a folder that `fit` did not write or cannot write."""
    remedy = f"Give {option('out')} a new or empty folder"
    with streams.reading(out):
        nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(nearest, "this is a file", remedy)
        if nearest == out and saved_in(out):
            return
        if not os.access(nearest, os.W_OK):
            raise InputError(nearest, "permission denied", remedy)
        # A run that was killed while saving leaves a partial file.
        if nearest == out and set(out.iterdir()) - set(out.glob(".partial-*")):
            raise InputError(out, "this folder holds files that fit did not write", remedy)


@dataclass(frozen=True)
class Sweep:
    """What all fits in one folder share."""

    out: Path
    training: Documents
    openings: list[str]
    tokenizer: Tokenizer
    corpus: str
    is_regrouped: bool
    """Whether near-copies changed what is held out. Fits that parted them are not more runs."""
    options: Mapping[str, Any]
    _checked: set[Path] = field(default_factory=set)

    def header(self, model: str, topics: int, run: int) -> Header:
        shared = ("seed", "held_out", "min_documents", "max_share")
        settings = {name: self.options[name] for name in shared}
        settings["iterations"] = self.options["iterations"] or ITERATIONS.get(model, 0)
        if model == "polya-urn":
            settings["related"] = self.options["related"]
        if self.is_regrouped:
            settings[_REGROUPED] = 1
        forms = self.tokenizer.forms
        return Header(
            model=model,
            fitter=_FITTERS.get(model, 1),
            topics=topics,
            run=run,
            words=len(self.training.vocabulary),
            documents=len(self.training),
            tokenizer=self.tokenizer.name,
            stop_words=self.tokenizer.stop_words,
            language=forms.language if forms else ENGLISH,
            match=forms.match if forms else "exact",
            corpus=self.corpus,
            settings=settings,
        )

    def path_of(self, header: Header) -> Path:
        return self.out / f"{header.name}-run{header.run}{SUFFIX}"

    def finished(self) -> set[Path]:
        """The models in the folder. Each must be what this sweep would have made in its place."""
        paths = saved_in(self.out) if self.out.is_dir() else []
        for path in (path for path in paths if path not in self._checked):
            found = load_header(path)
            if path != self.path_of(found):
                cause = f"this is run {found.run} of {found.name}, under another name"
                raise InputError(path, cause, "Move it out of the folder")
            planned = self.header(found.model, found.topics, found.run)
            if found.fitter != planned.fitter or _is_split_otherwise(found, planned):
                cause = f"another release made this, and fitted {found.model} in another way"
                remedy = f"It can still be scored. For more fits, give {option('out')} a new folder"
                raise InputError(path, cause, remedy)
            if found != planned:
                remedy = f"Repeat the first run to resume it, or give {option('out')} a new folder"
                raise InputError(path, f"it was fitted with {_difference(found, planned)}", remedy)
            self._checked.add(path)
        return set(paths)

    def fit(self, headers: Iterable[Header], scheduler: Any) -> None:
        # The longest go first, so that no core is left with one of them at the end.
        headers = sorted(headers, key=lambda h: (h.model != "ctm", -h.topics, h.run))
        total = sum(header.settings["iterations"] for header in headers)
        with Progress("Fitting", total) as progress, workers(scheduler) as pool:

            def after_sweep() -> None:
                pool.check_wanted()
                progress.advance(1)

            tick = after_sweep if scheduler is None else None
            fit_one = partial(train, documents=self.training, tick=tick)
            for header, weights in pool.as_finished(fit_one, headers, queued=1):
                model = SavedModel(
                    header=header,
                    vocabulary=self.training.vocabulary.to_list(),
                    openings=self.openings,
                    positions=self.training.positions,
                    hashes=self.training.hashes,
                    **vars(weights),
                )
                self.finished()  # Another sweep may have been started on this folder since.
                save(model, self.path_of(header))
                progress.advance(0 if tick else header.settings["iterations"])


def _is_split_otherwise(found: Header, planned: Header) -> bool:
    """Whether the same corpus and options once held out other documents."""
    sizes = {"words": planned.words, "documents": planned.documents}
    now = msgspec.structs.replace(found, settings=found.settings | {_REGROUPED: 1}, **sizes)
    return _REGROUPED not in found.settings and now == planned


def _difference(found: Header, planned: Header) -> str:
    if found.tokenizer != planned.tokenizer:
        return f"the tokenizer {found.tokenizer}"
    if found.stop_words != planned.stop_words:
        return "other stop words"
    if (found.match, found.language) != (planned.match, planned.language):
        return option("match", found.match)
    if found.corpus != planned.corpus:
        return "another corpus"
    for name, value in found.settings.items():
        if name != _REGROUPED and value != planned.settings.get(name):
            return f"{option(name, value)}, not {planned.settings.get(name)}"
    if found.words > planned.words:
        return option("keep_numbers", True)
    return "no numbers" if found.words < planned.words else "other settings"
