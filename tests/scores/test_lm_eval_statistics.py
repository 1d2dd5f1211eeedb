"""lm-evaluation-harness's metrics that log lists, totalled here as its source totals them."""

import json
import math
from functools import partial

import numpy as np
import pytest
import sacrebleu
from sklearn.metrics import f1_score, matthews_corrcoef

from tealeaves import InputError, compare, noise

TIME = "2025-01-01T10-00-00.000000"
RANDOM = np.random.default_rng(0)
BINARY, THREE = (RANDOM.integers(classes, size=(40, 2)).tolist() for classes in (2, 3))
DOCUMENTS = [[-size * RANDOM.uniform(2, 3), size] for size in RANDOM.integers(50, 900, 40).tolist()]
TEXTS = [[" ".join(RANDOM.choice(list("abc"), 9)) for _ in range(2)] for _ in range(40)]
FOLLOWED = [(RANDOM.random(1 + number % 3) < 0.7).tolist() for number in range(40)]


def of_pairs(function):
    return lambda items: function(*zip(*items, strict=True))


def of_texts(function):
    return of_pairs(lambda gold, ours: function(ours, [gold]).score)


mean_loss = of_pairs(lambda amounts, sizes: -sum(amounts) / sum(sizes))
METRICS = [
    ("f1", "f1", BINARY, of_pairs(f1_score)),
    ("f1", "def multi(items): ...", THREE, of_pairs(partial(f1_score, average="macro"))),
    ("f1", "def weighted_f1(items): ...", THREE, of_pairs(partial(f1_score, average="weighted"))),
    ("f1", "def micro_f1(items): ...", THREE, of_pairs(partial(f1_score, average="micro"))),
    ("mcc", "matthews_corrcoef", BINARY, of_pairs(matthews_corrcoef)),
    ("bleu", "bleu", TEXTS, of_texts(sacrebleu.corpus_bleu)),
    ("chrf", "chrf", TEXTS, of_texts(sacrebleu.corpus_chrf)),
    ("word_perplexity", "weighted_perplexity", DOCUMENTS, lambda items: math.exp(mean_loss(items))),
    ("bits_per_byte", "bits_per_byte", DOCUMENTS, lambda items: mean_loss(items) / math.log(2)),
    (
        "inst_level_loose_acc",
        "def agg(items): ...",
        FOLLOWED,
        lambda items: np.concatenate(items).mean(),
    ),
]


@pytest.fixture
def run(write):
    """Tasks are given as a metric, its aggregation, its values and the harness's figure."""

    def make(model, groups=None, **tasks):
        summary = {
            "results": {},
            "configs": {},
            "group_subtasks": groups or {},
            "model_name": model,
        }
        for task, (metric, aggregation, values, figure) in tasks.items():
            summary["results"][task] = {f"{metric},none": figure}
            summary["configs"][task] = {
                "metric_list": [{"metric": metric, "aggregation": aggregation}]
            }
            rows = (
                {
                    "doc_id": n,
                    "doc_hash": str(n),
                    "filter": "none",
                    "metrics": [metric],
                    metric: one,
                }
                for n, one in enumerate(values)
            )
            write(f"{model}/samples_{task}_{TIME}.jsonl", "\n".join(map(json.dumps, rows)))
        return write(f"{model}/results_{TIME}.json", json.dumps(summary)).parent

    return make


@pytest.mark.parametrize(("metric", "aggregation", "values", "total"), METRICS)
def test_the_score_is_the_harnesss_own(run, metric, aggregation, values, total):
    result = noise(run("m", task=(metric, aggregation, values, total(values))))
    (row,) = result.models.rows(named=True)
    assert row["mean"] == pytest.approx(total(values))
    without = [total(values[:n] + values[n + 1 :]) for n in range(40)]
    assert row["se"] == pytest.approx(np.sqrt(39 * np.var(without)))
    assert row["ci_low"] < row["mean"] < row["ci_high"]
    assert result.criteria.lower_is_better == (values is DOCUMENTS)


def perplexity(values):
    return "word_perplexity", "weighted_perplexity", values, math.exp(mean_loss(values))


def test_a_lower_perplexity_is_better_and_a_lost_document_shuts_the_gate(run):
    better = [[0.8 * amount, size] for amount, size in DOCUMENTS]
    base = run("base", text=perplexity(DOCUMENTS))
    assert compare(base, run("new", text=perplexity(better)), require="better", at_least=50).passed
    assert not compare(base, run("cut", text=perplexity(better[:-1])), require="better").passed


def test_a_perplexity_does_not_keep_other_tasks_from_being_read(run):
    result = noise(run("m", text=perplexity(DOCUMENTS), quiz=("acc", "mean", [0, 1] * 5, 0.5)))
    assert result.evals["eval"].to_list() == ["quiz"]
    assert "other-direction" in {note.code for note in result.notes}


def test_tasks_of_a_group_keep_their_own_statistic(run):
    halves = {"x": BINARY[:20], "y": BINARY[20:]}
    figures = {task: of_pairs(matthews_corrcoef)(own) for task, own in halves.items()}
    tasks = {task: ("mcc", "matthews_corrcoef", halves[task], figures[task]) for task in halves}
    result = noise(run("m", {"both": ["x", "y"]}, quiz=("acc", "mean", [0, 1] * 5, 0.5), **tasks))
    assert dict(result.models.select("eval", "mean").rows()) == pytest.approx(
        figures | {"quiz": 0.5}
    )
    shares = [0.5, *((figure + 1) / 2 for figure in figures.values())]
    assert result.suite_models["mean"].item() == pytest.approx(np.mean(shares))


@pytest.mark.parametrize(
    ("task", "more", "words"),
    [
        (("mcc", "matthews_corrcoef", BINARY, 0.987), {}, "harness reported 0.987"),
        (("f1", "def spans(items): ...", THREE, 0.987), {}, "formula of the task's own"),
        (("f1", "def spans(items): ...", [[[1], [1, 2]]] * 3, 0.5), {}, "over the whole task"),
        (perplexity(DOCUMENTS), {"statistic": "median"}, "does not give median"),
        (("acc", "mean", [0, 1], 0.5), {"statistic": "f1"}, "does not give f1"),
    ],
)
def test_a_figure_that_cannot_be_had_is_not_made_up(run, task, more, words):
    with pytest.raises(InputError, match=words):
        noise(run("m", task=task), **more)
