"""OpenCompass: `results/<model>/<dataset>.json`, with its `details`."""

import re
from collections.abc import Iterator
from statistics import fmean

import msgspec

from tealeaves.evals.read.choices import NoScores
from tealeaves.evals.read.harness.log import UNSCORED, File, Harness, Log, canonical
from tealeaves.evals.read.harness.stated import Stated
from tealeaves.io import streams

_MEAN = re.compile(r"(accuracy|acc|score|exact_match|(.*_)?pass@1)( \(\d+ runs average\))?")
_NUMBER = re.compile(rb"-?\d")
# Some evaluators round their percentage to two decimals.
_SLACK = 6e-5


class _Detail(msgspec.Struct, gc=False):
    """With an `example_abbr`, each other field is a list with a value for each repeat."""

    example_abbr: str | None = None
    correct: object = None
    is_correct: object = None
    cascade_correct: object = None
    correctness: object = None
    score: object = None
    prompt: object = None
    answer: object = None
    answers: object = None
    refr: object = None
    references: object = None
    predictions: object = None

    def marks(self) -> list[float | None]:
        fields = self.correct, self.is_correct, self.cascade_correct, self.correctness, self.score
        found = next((one for one in fields if one is not None), None)
        marks = found if isinstance(found, list) else [found]
        return [float(one) if isinstance(one, int | float) else None for one in marks]

    def once(self, *values: object) -> int | None:
        """A hash of the first of these fields that it has."""
        for value in values:
            if self.example_abbr and isinstance(value, list) and value:
                value = value[0]
            if value is not None:
                return hash(canonical(value) if isinstance(value, list | dict) else str(value))
        return None


def _figures(file: File) -> dict[str, float]:
    return {
        name: file.field(name, float) for name, raw in file.fields.items() if _NUMBER.match(raw)
    }


def _recognises(file: File) -> bool:
    if file.format != ".json" or not file.fields:
        return False
    in_place = file.folder(1).name == "results"
    if not file.has("details"):
        if not in_place or any(file.has_list(one) or file.has_object(one) for one in file.fields):
            return False
        return any(map(_MEAN.fullmatch, file.fields)) or (file.folder(2) / "predictions").is_dir()
    details = file.fields["details"]
    if re.search(rb'"example_abbr"\s*:|"type"\s*:\s*"(GEN|PPL)"', details):
        return True
    return in_place and re.search(rb'"pred"\s*:', details) is not None


def _read(file: File) -> Iterator[Log]:
    name = streams.name_of(file.path)
    if not (details := _details(file)):
        cause = "it has no details, so no score for each question"
        raise NoScores(file.path, cause, "Run OpenCompass again with --dump-eval-details", name)
    figures = _figures(file)
    means = [figure for key, figure in figures.items() if _MEAN.fullmatch(key)]
    rows = [(key, one, mark) for key, one in details.items() for mark in one.marks()]
    marked = any(mark is not None for _, _, mark in rows)
    if not marked:  # These are right if they are equal, provided that this gives the stated score.
        rows = [(key, one, float(one.predictions == one.references)) for key, one, _ in rows]
    scores = [mark for _, _, mark in rows]
    mean = fmean(score for score in scores if score is not None)
    stated = [
        Stated(figure / scale, slack=_SLACK)
        for figure in means or figures.values()
        for scale in (100, 1)
    ]
    matching = [one for one in stated if one.equals(mean)]
    if not matching and not (marked and (means or not figures)):
        cause = "its details do not give the score of each question"
        raise NoScores(file.path, cause, "Use a data set whose evaluator marks each answer", name)
    yield Log(
        run=file.path.parent,
        files=[file.path],
        model=file.folder().name,
        eval=name,
        columns={
            "question": [key for key, _, _ in rows],
            "score": scores,
            # A prompt is in its model's own template, so only the answer must be the same. An
            # answer alone can show that two questions differ, but not that they are one.
            "content": [
                one.once(one.answer, one.answers, one.refr, one.references) for _, one, _ in rows
            ],
            "detail": [one.once(one.prompt, key) for key, one, _ in rows],
        },
        mishaps={UNSCORED: scores.count(None)},
        stated=next(iter(matching or stated), None),
    )


def _details(file: File) -> dict[str, _Detail]:
    if file.has_list("details"):
        listed = enumerate(file.field("details", list[_Detail]))
        return {one.example_abbr or str(position): one for position, one in listed}
    keyed = file.field("details", dict[str, _Detail | str]) if file.has_object("details") else {}
    return {key: one for key, one in keyed.items() if isinstance(one, _Detail)}


HARNESS = Harness(recognises=_recognises, read=_read, by_products=("predictions", "summary"))
