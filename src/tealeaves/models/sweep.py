"""Fit a grid of models side by side, and save each as it finishes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tealeaves.models import folder
from tealeaves.models.documents import Documents
from tealeaves.models.methods import ITERATIONS, train
from tealeaves.models.saved import Header, SavedModel, save
from tealeaves.parallel import workers
from tealeaves.progress import Progress


@dataclass(frozen=True)
class Sweep:
    """What all fits in one folder share."""

    out: Path
    training: Documents
    openings: list[str]
    tokenizer: str
    stop_words: tuple[str, ...]
    corpus: str
    settings: dict[str, int | float]
    iterations: int | None
    related: int

    def header(self, model: str, topics: int, run: int) -> Header:
        own = {"iterations": self.iterations or ITERATIONS.get(model, 0)}
        return Header(
            model=model,
            topics=topics,
            run=run,
            words=len(self.training.vocabulary),
            documents=len(self.training),
            tokenizer=self.tokenizer,
            stop_words=self.stop_words,
            corpus=self.corpus,
            settings=self.settings
            | own
            | ({"related": self.related} if model == "polya-urn" else {}),
        )

    def fit(self, headers: Sequence[Header], scheduler: Any) -> None:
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
                # Another sweep may have been started on this folder since.
                folder.finished(self.out, self.header)
                save(model, folder.path_of(self.out, header))
                progress.advance(0 if tick else header.settings["iterations"])
