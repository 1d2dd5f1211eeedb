"""The matrix products against a twin that takes one pair at a time."""

import math
import statistics
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tealeaves import noise


def twin(first, second):
    """Each argument maps a question to its samples. The arithmetic is exact."""
    shared = [question for question in first if question in second]
    n = len(shared)
    gaps = [statistics.mean(first[q]) - statistics.mean(second[q]) for q in shared]
    expected = dict.fromkeys(["se", "se_total", "se_data", "se_prediction"])
    expected |= {"questions": n, "difference": float(statistics.mean(gaps)) if n else None}
    if n < 2:
        return expected
    prediction, left, splits = 0, 0, True
    for model in (first, second):
        spreads = {q: statistics.variance(each) for q, each in model.items() if len(each) > 1}
        splits &= bool(spreads)
        typical = statistics.mean(spreads.values()) if spreads else 0
        prediction += sum(spreads.get(q, typical) for q in shared) / n
        left += sum(spreads.get(q, typical) / len(model[q]) for q in shared) / n
    data = statistics.pvariance(gaps) - left
    variances = {"se": statistics.variance(gaps), "se_total": data + prediction}
    if splits:
        variances |= {"se_data": data, "se_prediction": prediction}
    return expected | {name: math.sqrt(max(0, value) / n) for name, value in variances.items()}


def frame_of(models):
    rows = [
        (str(model), str(question), float(score))
        for model, questions in enumerate(models)
        for question, samples in questions.items()
        for score in samples
    ]
    return pl.DataFrame(rows, ["model", "question", "score"], orient="row")


SAMPLES = st.lists(st.integers(-50, 50).map(lambda n: Fraction(n, 8)), min_size=1, max_size=4)
MODEL = st.dictionaries(st.integers(0, 6), SAMPLES, min_size=2)


@settings(max_examples=120)
@given(st.lists(MODEL, min_size=2, max_size=4), st.sampled_from([0, 10**6]))
def test_pairs_and_models_equal_the_twin(models, offset):
    models = [{q: [offset + s for s in each] for q, each in model.items()} for model in models]
    result = noise(frame_of(models))
    for row in result.pairs.iter_rows(named=True):
        expected = twin(models[int(row["a"])], models[int(row["b"])])
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=2e-5)
    zero = dict.fromkeys(range(7), (Fraction(0),) * 2)
    for row in result.models.iter_rows(named=True):
        expected = twin(models[int(row["model"])], zero)
        expected["mean"] = expected.pop("difference")
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(("offset", "gap"), [(0, 1e-3), (0, 1e-7), (0, 1e-10), (1e6, 1e-5)])
@pytest.mark.parametrize("others", [0, 3])
def test_near_identical_models_keep_their_precision(offset, gap, others):
    random = np.random.default_rng(0)
    scores = offset + random.normal(size=(2 + others, 200))
    scores[1] = scores[0] + gap * random.normal(size=200)
    row = noise(scores).pairs.row(0, named=True)
    assert row["se"] == pytest.approx(stats.sem(scores[0] - scores[1]), rel=0.01)
    assert row["difference"] == pytest.approx(np.mean(scores[0] - scores[1]), rel=0.01)


def test_one_wild_model_does_not_blur_the_others():
    scores = np.random.default_rng(0).normal(size=(3, 50)) * [[1e13], [1], [1]]
    result = noise(scores)
    assert result.pairs["p"][2] == pytest.approx(noise(scores[1:]).pairs["p"].item())
    assert result.models.sort("model")["se"].to_numpy() == pytest.approx(stats.sem(scores, axis=1))


@settings(max_examples=40)
@given(MODEL, MODEL)
def test_swapping_only_flips_signs(first, second):
    one, other = (
        noise(frame_of(models)).pairs.row(0, named=True)
        for models in ([first, second], [second, first])
    )
    flips = {"difference": "difference", "ci_low": "ci_high", "ci_high": "ci_low"}
    other["verdict"] = {"better": "worse", "worse": "better"}.get(
        other["verdict"], other["verdict"]
    )
    other |= {name: other[old] and -other[old] for name, old in flips.items()}
    assert one == pytest.approx(other, abs=1e-7)


def test_all_published_pairs(data):
    evals, checked = data / "evals", 0
    crux = noise(evals / "cruxeval.parquet").pairs
    for path in (evals / "published").glob("*.csv"):
        ours = (
            crux.filter(eval=path.stem) if "CRUX" in path.stem else noise(evals / path.name).pairs
        )
        by_pair = {frozenset((row["a"], row["b"])): row for row in ours.iter_rows(named=True)}
        for row in pl.read_csv(path).iter_rows(named=True):
            found = by_pair[frozenset((row.pop("a"), row.pop("b")))]
            assert {name: found[name] for name in row} == pytest.approx(row, abs=1e-8, rel=0)
            checked += 1
    assert checked == 1690
