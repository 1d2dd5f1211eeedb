"""One eval's scores, as a grid of models by questions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError
from tealeaves.evals.read.labels import holds_free_text, label_of
from tealeaves.evals.statistic import Statistic
from tealeaves.messages import Note, listed
from tealeaves.stats.comparison import Measured, measure
from tealeaves.stats.judges import Judgements, with_judge_noise
from tealeaves.stats.split import Cells, Scale, ratio

_RECORDS = ("answers", "judgements", "labelled", "parts", "blanks")


@dataclass(frozen=True)
class Runs:
    """The cells again, with a row for each training run of each model."""

    model: Ints
    names: list[str]
    cells: Cells

    def average(self, scores: Floats) -> Floats:
        """From a row per run to a row per model, each run counting the same."""
        starts = np.flatnonzero(np.diff(self.model, prepend=-1))
        totals = np.add.reduceat(np.nan_to_num(scores), starts)
        return ratio(totals, np.add.reduceat(~np.isnan(scores), starts, dtype=int))


@dataclass(frozen=True)
class Eval:
    name: str
    models: pl.Series
    questions: pl.Series
    cells: Cells
    scale: Scale
    positions: Ints
    """Each question's place in the input, from 1."""
    cluster_codes: Ints | None = None
    """Each question's cluster, under a number that holds across evals; negative for none."""
    runs: Runs | None = None
    answers: pl.DataFrame | None = None
    """Each sample's answer and score, and its `cell`: its place in the flattened `sampled`."""
    judgements: pl.DataFrame | None = None
    """With several judges, each judgement's `cell`, and its `share` of that model's cell."""
    labelled: pl.DataFrame | None = None
    """If people labelled any, the same for each sample, with its `score` and its `human` label."""
    human_scale: Scale | None = None
    statistic: Statistic | None = None
    """What the eval is scored by, if not by the mean of `cells`."""
    parts: pl.DataFrame | None = None
    """With a statistic, each sample's `cell` and `share`, and its `parts` in it."""
    blanks: pl.DataFrame | None = None
    """Each `cell` that was asked for `samples` which got no score."""

    @property
    def out_of(self) -> float | None:
        """What a pass scores, if the scores are pass rates."""
        if self.statistic is not None:
            return 1 if self.statistic.name == "item-accuracy" else None
        return self.scale.high if self.cells.pass_fail.all() else None

    @property
    def sampled(self) -> Cells:
        """Cells whose samples all come from one set of weights."""
        return self.cells if self.runs is None else self.runs.cells

    @cached_property
    def clusters(self) -> Ints | None:
        """The number of each question's group, from 0."""
        codes = self.cluster_codes
        return None if codes is None else np.unique(codes, return_inverse=True)[1]

    @cached_property
    def is_private(self) -> bool:
        return holds_free_text(self.questions)

    def labels(self, questions: pl.Series, show_text: bool) -> pl.Series:
        """What a report calls these questions."""
        if show_text or not self.is_private:
            return questions
        return pl.Series(list(map(label_of, questions)), dtype=pl.String)

    def rows_of(self, models: pl.Series) -> Ints:
        return models.replace_strict(self.models, np.arange(len(self.models))).to_numpy()

    def runs_of(self, model: int) -> dict[str, Floats]:
        """A model's scores by the name of the run."""
        if self.runs is None:
            return {"": self.cells.mean[model]}
        rows = np.flatnonzero(self.runs.model == model)
        return {self.runs.names[row]: self.runs.cells.mean[row] for row in rows}

    def places(self, records: pl.DataFrame) -> tuple[Ints, Ints]:
        """The model and the question of each record."""
        row, question = np.divmod(records["cell"].to_numpy(), len(self.questions))
        return row if self.runs is None else self.runs.model[row], question

    def weights(self, records: pl.DataFrame) -> Floats:
        """Each record's share of its model's mean."""
        answered = (self.cells.count > 0).sum(1)
        return ratio(records["share"].to_numpy(), answered[self.places(records)[0]])

    def judged(self) -> Judgements | None:
        if (rows := self.judgements) is None or rows.is_empty():
            return None
        model, question = self.places(rows)
        judge, peers, from_answer, score = (
            rows[name].to_numpy() for name in ("judge", "peers", "from_answer", "score")
        )
        from_model = score - np.nanmean(self.cells.mean, 1)[model]
        return Judgements(
            model, question, judge, self.weights(rows), peers, from_answer, from_model
        )

    def measured(self) -> Measured:
        measured = measure(self.cells, self.clusters)
        if (judged := self.judged()) is None:
            return measured
        return replace(measured, split=with_judge_noise(measured.split, judged, len(self.models)))

    def of_questions(self, kept: Bools) -> "Eval":
        codes, runs = self.cluster_codes, self.runs
        return replace(
            self,
            questions=self.questions.filter(kept),
            cells=self.cells.of_questions(kept),
            positions=self.positions[kept],
            cluster_codes=None if codes is None else codes[kept],
            runs=runs and replace(runs, cells=runs.cells.of_questions(kept)),
            **self._records_of(np.arange(len(self.sampled.mean)), np.flatnonzero(kept)),
        )

    def of_models(self, models: pl.Series) -> "Eval":
        """These, in this order, on the questions that any of them answered."""
        sampled = kept = self.rows_of(models)
        if (runs := self.runs) is not None:
            owner, sampled = np.nonzero(runs.model == kept[:, None])
            runs = Runs(owner, [runs.names[row] for row in sampled], runs.cells.of_rows(sampled))
        records = self._records_of(sampled, np.arange(len(self.questions)))
        own = replace(self, models=models, cells=self.cells.of_rows(kept), runs=runs, **records)
        answered = own.cells.count.max(0) > 0
        return own if answered.all() else own.of_questions(answered)

    def _records_of(self, rows: Ints, questions: Ints) -> dict[str, Any]:
        """The tables with a `cell`, for these rows and columns of `sampled`."""
        records = {n: getattr(self, n) for n in _RECORDS if getattr(self, n) is not None}
        if not records:
            return {}
        new_row, new_question = (np.full(size, -1) for size in self.sampled.mean.shape)
        new_row[rows], new_question[questions] = np.arange(len(rows)), np.arange(len(questions))
        for name, frame in records.items():
            row, question = np.divmod(frame["cell"].to_numpy(), len(new_question))
            row, question = new_row[row], new_question[question]
            moved = frame.with_columns(cell=row * len(questions) + question)
            records[name] = moved.filter((row >= 0) & (question >= 0))
        return records

    def as_shares(self) -> "Eval":
        """The same scores, put on the scale from 0 to 1."""
        runs = self.runs and replace(self.runs, cells=self.runs.cells.as_shares(self.scale))
        shares = replace(self, cells=self.cells.as_shares(self.scale), scale=Scale(0, 1), runs=runs)
        if self.judgements is None:
            return shares
        moved = self.judgements.with_columns(pl.col("score") - self.scale.low)
        scaled = pl.col("score", "from_answer") / (self.scale.width or 1)
        return replace(shares, judgements=moved.with_columns(scaled))


def measurable(evals: list[Eval], source: str) -> tuple[list[Eval], list[Note]]:
    """The evals with two questions or more, and a note of the others."""
    kept = [scores for scores in evals if len(scores.questions) > 1]
    single = [scores.name for scores in evals if len(scores.questions) < 2]
    if not kept:
        raise one_question(single[0], source)
    note = Note("one-question", f"Left out, having only one question: {listed(single)}.")
    return kept, [note] if single else []


def one_question(name: str, source: str) -> InputError:
    cause = f"eval {name!r} has only one question, so its noise cannot be measured"
    return InputError(source, cause, "Give results for at least two questions, or leave it out")
