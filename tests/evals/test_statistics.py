"""Scores that are not means, against scikit-learn, sacrebleu, NumPy and a naive jackknife."""

import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, matthews_corrcoef

from tealeaves import InputError, compare, noise, plan

TWINS = {"f1": f1_score, "macro-f1": partial(f1_score, average="macro"), "mcc": matthews_corrcoef}
CORPUS = {"bleu": sacrebleu.corpus_bleu, "chrf": sacrebleu.corpus_chrf}


def classified(questions=80, rates=(0.7, 0.9), classes=2, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=questions)
    guesses = [
        np.where(random.random(questions) < rate, truth, random.integers(classes, size=questions))
        for rate in rates
    ]
    return pl.concat(
        pl.DataFrame(
            {"question": range(questions), "prediction": own, "reference": truth}
        ).with_columns(model=pl.lit(name), half=pl.col("question") % 2)
        for name, own in zip("abc", guesses, strict=False)
    )


def twin(name, rows, **where):
    rows = rows.filter(**where) if where else rows
    return TWINS[name](rows["reference"], rows["prediction"])


def scores(result):
    return dict(result.models.select("model", "mean").rows())


def codes(result):
    return {note.code for note in result.notes}


@pytest.mark.parametrize(("name", "classes"), [("f1", 2), ("macro-f1", 4), ("mcc", 2), ("mcc", 3)])
def test_scores_and_errors_are_those_of_a_naive_jackknife(name, classes):
    rows = classified(40, classes=classes)
    result = noise(rows, statistic=name)
    assert scores(result) == pytest.approx({m: twin(name, rows, model=m) for m in "ab"})
    without = [rows.filter(pl.col("question") != question) for question in range(40)]
    gaps = [twin(name, rest, model="a") - twin(name, rest, model="b") for rest in without]
    assert result.pairs["se"].item() == pytest.approx(np.sqrt(39 * np.var(gaps)))
    assert result.models["statistic"].to_list() == [name] * 2
    assert result.evals["se_rule"].item() is None


def test_pairs_and_slices_have_the_statistic_of_their_own_questions():
    rows = classified(rates=(0.7, 0.9, 0.5))
    rows = rows.filter((pl.col("model") != "b") | (pl.col("question") >= 30))
    result, shared = noise(rows, statistic="mcc", by="half"), rows.filter(pl.col("question") >= 30)
    for a, b, difference in result.pairs.select("a", "b", "difference").rows():
        own = shared if "b" in (a, b) else rows
        assert difference == pytest.approx(twin("mcc", own, model=a) - twin("mcc", own, model=b))
    for half, model, score in result.slices.select("slice", "model", "mean").rows():
        assert score == pytest.approx(twin("mcc", rows, model=model, half=int(half)))
    pair = compare(rows, statistic="mcc", baseline="b", candidate="a").overall
    assert pair["candidate_mean"] == pytest.approx(twin("mcc", shared, model="a"))
    assert pair["se"] == pytest.approx(result.pairs.filter(a="a", b="b")["se"].item())


def test_samples_are_pooled_and_runs_and_evals_are_averaged():
    base = classified(rates=(0.6, 0.9))
    each = [twin("f1", base, model=model) for model in "ab"]
    samples = noise(base.rename({"model": "sample"}), statistic="f1").models
    assert samples["mean"].item() == pytest.approx(twin("f1", base))
    assert samples["se_prediction"].item() > 0
    runs = noise(base.rename({"model": "run"}), statistic="f1").models
    assert runs["mean"].item() == pytest.approx(np.mean(each))
    assert runs["se"].item() > samples["se"].item()
    suite = noise(base.rename({"model": "eval"}), statistic="f1").suite_models
    assert suite["mean"].item() == pytest.approx(np.mean(each))


def test_copies_of_a_question_in_a_cluster_add_nothing():
    rows = classified()
    copies = pl.concat(
        rows.with_columns(cluster="question", question=pl.col("question") + 100 * copy)
        for copy in range(5)
    )
    alone, grouped = (noise(one, statistic="f1").pairs["se"].item() for one in (rows, copies))
    assert grouped == pytest.approx(alone, rel=0.05)


@pytest.mark.parametrize("name", TWINS)
def test_few_perfect_or_useless_answers_prove_little(name):
    truth = [1, 1, 1] + [0] * 97
    predictions = {"useless": [0] * 100, "perfect": truth}
    models = noise(predictions, statistic=name, reference=truth).models
    assert (models["ci_high"] - models["ci_low"]).min() > 0.25
    assert models["ci_high"].max() == 1
    assert not compare({"m": truth}, statistic=name, reference=truth, at_least=0.8).passed


def test_labels_are_one_however_they_are_written():
    truth = [1, 0, 1, 0, 1, 1]
    spellings = {"a": ["1.0", "0.0", "True", "true", " 0", "1"], "b": [1.0, 0, 1, 1, 0, 1]}
    expected = f1_score(truth, [1, 0, 1, 1, 0, 1])
    found = scores(noise(spellings, statistic="f1", reference=truth))
    assert found == pytest.approx({"a": expected, "b": expected})
    result = noise(
        {"a": ["SPAM", "Ham", "ham"]},
        statistic="f1",
        reference=["spam", "ham", "spam"],
        positive="Spam",
    )
    assert scores(result) == pytest.approx({"a": 2 / 3})
    assert "label-case" in codes(result)


@pytest.mark.parametrize("name", TWINS)
def test_a_blank_prediction_is_wrong(name):
    truth = [1, 0, 1, 0, 1, 0]
    result = noise({"a": [None, None, 1, 0, 1, 0]}, statistic=name, reference=truth)
    assert scores(result)["a"] == pytest.approx(TWINS[name](truth, [0, 1, 1, 0, 1, 0]))
    assert "blank-predictions" in codes(result)


def test_a_class_that_no_reference_has_counts_as_in_scikit_learn():
    truth, guess = list("aabbcc"), list("aabxcb")
    result = noise({"m": guess}, statistic="macro-f1", reference=truth)
    assert scores(result)["m"] == pytest.approx(f1_score(truth, guess, average="macro"))
    assert "unknown-classes" in codes(result)


@pytest.mark.parametrize(
    ("name", "guess", "truth", "words"),
    [
        ("f1", "abab", "abba", "not clear which"),
        ("f1", "0100", "0000", "positive class"),
        ("mcc", "0100", "0000", "of one class"),
        ("mcc", "ynyn", "1010", "none of the references"),
        ("macro-f1", "aabb", "aAbb", "only in letter case"),
        ("mcc", "1010", "10 0", "blank"),
        ("f1", "101", "1010", "has 3 lines"),
        ("p95", "1010", "1010", "goes with"),
        ("p100", "1010", "1010", "not known"),
    ],
)
def test_what_has_no_clear_answer_is_refused(name, guess, truth, words):
    with pytest.raises(InputError, match=words):
        noise({"m": list(guess)}, statistic=name, reference=list(truth))


def test_what_suits_only_means_is_refused():
    rows = classified()
    for more, words in ({"average": "majority"}, "average"), ({"averaging": True}, "only a mean"):
        with pytest.raises(InputError, match=words):
            noise(rows, statistic="f1", **more)
    with pytest.raises(InputError, match="people's labels"):
        noise(rows.with_columns(human=1), statistic="f1")
    with pytest.raises(InputError, match="reference differs"):
        noise(rows.with_columns(reference="prediction"), statistic="f1")
    for table in rows, rows.cast(pl.String).with_columns(pl.lit("x").alias("prediction")):
        with pytest.raises(InputError, match="statistic"):
            noise(table.drop("half"))


def test_a_slice_without_the_positive_class_is_left_out():
    rows = classified().with_columns(part=pl.col("reference") + pl.col("half") > 0)
    result = noise(rows, statistic="f1", by="part")
    assert set(result.slices["slice"]) == {"true"}
    assert "slices-without-statistic" in codes(result)


@pytest.mark.parametrize("name", TWINS)
def test_missing_predictions_do_not_help_a_gate(name):
    rows = classified(600, (0.7, 0.7), classes=2 if name == "f1" else 3)
    wrong = (pl.col("model") == "b") & (pl.col("prediction") != pl.col("reference"))
    blanked = rows.with_columns(prediction=pl.when(~wrong).then("prediction"))
    floor = twin(name, rows, model="b")
    for table in rows.filter(~wrong), blanked:
        assert not compare(table, statistic=name, require="better").passed
        assert not compare(table, statistic=name, at_least=floor).passed
    one_lost = classified(600, (0.5, 0.9))[:-1]
    assert compare(one_lost, statistic=name, require="better", at_least=0.7).passed


PIECES = [
    "a",
    "b",
    "ab",
    " ",
    " ",
    "  ",
    ".",
    ",",
    "1",
    "-",
    "\n",
    "\t",
    "&amp;",
    "猫",
    "é",
    "\xa0",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=5),
    st.sampled_from([("chrf", None), *(("bleu", one) for one in ("13a", "zh", "char", "none"))]),
    st.integers(1, 2),
)
def test_bleu_and_chrf_are_sacrebleus(segments, way, count):
    (name, tokenize), usual = way, ("a b ab a 1.", "a b ab a 1", "b ab a 1.")
    ours, *references = map(list, zip(usual, *segments, strict=True))
    more = {"tokenize": tokenize} if tokenize else {}
    found = noise({"m": ours}, statistic=name, reference=references[:count], **more)
    assert scores(found)["m"] == pytest.approx(CORPUS[name](ours, references[:count], **more).score)


def test_text_files_tables_and_lists_of_references_agree(write, command, tmp_path):
    references = [
        ["the cat sat on the mat.", "", "it is raining again"],
        ["a cat sat on a mat", "", "rain\u2028again"],
    ]
    ours = ["the cat sat on a mat.", "hello", ""]
    paths = [write(f"ref{n}.txt", "\r\n".join(own)) for n, own in enumerate(references)]
    write("sys.txt", "\ufeff" + "\n".join(ours) + "\n")
    given = [word for path in paths for word in ("--reference", path)]
    found = command("noise", tmp_path, *given, "--statistic", "bleu", "--json").json
    metric = sacrebleu.BLEU()
    expected = metric.corpus_score(ours, references).score
    assert [(row["model"], row["mean"]) for row in found["models"]] == [
        ("sys", pytest.approx(expected))
    ]
    assert str(metric.get_signature()) in str(found)
    table = pl.DataFrame(
        {
            "question": [1, 2, 3],
            "prediction": ours,
            "reference": list(map(list, zip(*references, strict=True))),
        }
    )
    table.write_ndjson(tmp_path / "sys.jsonl")
    for source in table, tmp_path / "sys.jsonl":
        assert noise(source, statistic="bleu").models["mean"].item() == pytest.approx(expected)
    absent = "--reference", "absent.txt", "--reference", "gone.txt"
    assert "no such file" in command("noise", paths[0], *absent, "--statistic", "bleu").refusal
    short = write("short.txt", "one\ntwo\n")
    assert "has 2 lines" in command("noise", short, *given, "--statistic", "chrf").refusal
    assert "--reference" in command("noise", short, "--statistic", "chrf").refusal


def test_the_tokenizer_suits_the_script():
    ours, theirs = ["今天天气很好", "我喜欢猫"], ["今天天气不错", "我很喜欢猫"]
    expected = sacrebleu.corpus_bleu(ours, [theirs], tokenize="zh").score
    assert scores(noise({"m": ours}, statistic="bleu", reference=theirs))["m"] == pytest.approx(
        expected
    )
    for text, words in (
        ("今日は天気がいい", "ja-mecab"),
        ("오늘 날씨가 좋다", "ko-mecab"),
        ("วันนี้อากาศดี", "char"),
    ):
        with pytest.raises(InputError, match=words):
            noise({"m": [text] * 2}, statistic="bleu", reference=[text] * 2)


@pytest.mark.parametrize("name", CORPUS)
def test_wmt22_has_its_published_scores_and_a_bootstraps_errors(data, name):
    folder = data / "evals" / "wmt22-ja-en"
    result = noise(folder / "systems", statistic=name, reference=folder / "reference.txt")
    published = pl.read_csv(folder / "published-scores.tsv", separator="\t")
    published = dict(published.filter(metric=f"{name}-A").select("system", "score").rows())
    assert scores(result) == pytest.approx(
        {model: published[model] for model in scores(result)}, abs=1e-6
    )
    metric = {"bleu": sacrebleu.BLEU, "chrf": sacrebleu.CHRF}[name]()
    pair = result.pairs.row(0, named=True)
    reference, *systems = (
        (folder / f"{path}.txt").read_text("utf-8").split("\n")[:-1]
        for path in ("reference", f"systems/{pair['a']}", f"systems/{pair['b']}")
    )
    draws = np.random.default_rng(0).multinomial(2008, np.full(2008, 1 / 2008), 1000)
    a, b = (
        np.array([metric._compute_score_from_stats(list(sums)).score for sums in draws @ counts])
        for counts in (metric._extract_corpus_statistics(own, [reference]) for own in systems)
    )
    assert pair["se"] == pytest.approx(np.std(a - b), rel=0.1)
    assert result.models.filter(model=pair["a"])["se"].item() == pytest.approx(a.std(), rel=0.1)


@pytest.mark.parametrize(("name", "level"), [("median", 0.5), ("p95", 0.95), ("p2.5", 0.025)])
def test_a_quantile_is_numpys_with_the_exact_interval(name, level):
    times = np.random.default_rng(0).lognormal(size=(2, 300))
    result = noise({"a": times[0], "b": times[1]}, statistic=name, lower_is_better=True)
    own = result.models.filter(model="a").row(0, named=True)
    assert own["mean"] == pytest.approx(np.quantile(times[0], level))
    exact = stats.quantile_test(times[0], p=level).confidence_interval()
    assert (own["ci_low"], own["ci_high"]) == pytest.approx(tuple(exact))
    assert result.pairs["difference"].item() == pytest.approx(
        np.subtract(*np.quantile(times, level, 1))
    )


def test_a_tail_needs_enough_questions_or_a_scale():
    times = {"a": np.linspace(1, 9, 30)}
    with pytest.raises(InputError, match="takes 72 questions"):
        noise(times, statistic="p95")
    assert noise(times, statistic="p95", scale=(0, 60)).models["ci_high"].item() == 60


def test_two_runs_widen_a_median(long):
    rows = long(np.random.default_rng(0).lognormal(size=(1, 2, 200)), "model", "run", "question")
    rows = rows.with_columns(pl.col("score") * (1 + pl.col("run")))
    runs, pooled = (noise(one, statistic="median").models for one in (rows, rows.drop("run")))
    assert runs["mean"].item() == pytest.approx(rows["score"].median())
    assert runs["ci_high"].item() > 1.5 * pooled["ci_high"].item()


def test_the_rows_of_an_array_are_models():
    guesses, truth = np.array([[1, 0, 1, 1], [1, 0, 0, 0]]), np.array([1, 0, 1, 0])
    expected = {str(number): f1_score(truth, own) for number, own in enumerate(guesses)}
    assert scores(noise(guesses, statistic="f1", reference=truth)) == pytest.approx(expected)
    with pytest.raises(InputError, match="add `reference`"):
        noise(guesses, statistic="f1")


def test_tied_medians_that_one_question_would_swap_are_not_resolved():
    near = {"a": [3] * 101 + [4] * 100, "b": [3] * 100 + [4] * 101}
    assert compare(near, statistic="median").verdict == "not resolved"
    far = {"a": [3] * 160 + [4] * 40, "b": [3] * 40 + [4] * 160}
    assert compare(far, statistic="median").verdict == "better"


def test_lost_requests_count_as_slow_in_a_gate(long):
    rows = long(np.random.default_rng(0).lognormal(size=(1, 400, 2)))
    lost = rows.with_columns(score=pl.when(pl.col("score") < 2).then("score"))
    gate = partial(compare, statistic="p95", lower_is_better=True, scale=(0, 100))
    assert gate(rows, at_least=10).passed
    assert not gate(lost, at_least=3).passed


@pytest.mark.parametrize("name", ["macro-f1", "median"])
def test_every_output_names_the_statistic(name, command, tmp_path):
    rows = classified(200, classes=3).with_columns(
        score=pl.col("question").hash(1) % 97 + pl.col("prediction")
    )
    rows.write_csv(path := tmp_path / "results.csv")
    for analysis in "noise", "compare":
        page = tmp_path / f"{analysis}.html"
        text = command(analysis, path, "--statistic", name, "--by", "half", "--html", page).text
        assert name in text.lower()
        assert " mean " not in text
        assert "rule of thumb" not in text
        assert "samples are averaged" not in page.read_text("utf-8")
    assert name in str(plan(rows, statistic=name).signatures[0])


def test_a_plan_for_the_pilots_own_size_is_near_what_it_detects():
    rows = classified(2000)
    found = plan(rows, statistic="f1", questions=2000).plans["difference"].item()
    assert found == pytest.approx(2.8 * noise(rows, statistic="f1").pairs["se"].item(), rel=0.1)


def test_a_mean_imports_neither_sacrebleu_nor_numba():
    code = (
        "import sys, tealeaves; tealeaves.noise([[0, 1, 1], [1, 0, 1]]); "
        "assert not {'sacrebleu', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
