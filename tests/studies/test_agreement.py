import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tealeaves import InputError, agreement, coherence, study_create, study_import
from tealeaves.stats.correlation import Correlations, correlate
from tealeaves.stats.raters import Ratings, split_half


@pytest.fixture(scope="module")
def world():
    """Eight models of five topics. Topic t of model m has more stray words as m and t grow."""
    random = np.random.default_rng(0)
    themes = [[f"t{theme}w{word}" for word in range(10)] for theme in range(20)]
    corpus = [" ".join(random.choice(themes[number % 20], 12)) for number in range(200)]
    rows = []
    for model in range(8):
        for topic in range(5):
            own, *others = random.permutation(20)
            strays = (model + topic) * 8 // 11
            words = themes[own][strays:] + [themes[other][0] for other in others[:strays]]
            rows.append((f"m{model}", topic, " ".join(words), -strays))
    topics = pl.DataFrame(rows, ["model", "topic", "words", "truth"], orient="row")
    human = topics.join(pl.DataFrame({"rater": range(6)}), how="cross").select(
        "model", "topic", "rater", score=pl.col("truth") + random.normal(0, 3, 240)
    )
    return topics, corpus, human


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9) | st.none()), min_size=2, max_size=20)
)
def test_correlations_match_scipy_with_ties_and_gaps(points):
    x, y = np.array(points, float).T
    known = x[~np.isnan(y)], y[~np.isnan(y)]
    for method, reference in (("spearman", stats.spearmanr), ("pearson", stats.pearsonr)):
        expected = reference(*known)[0] if min(len(set(v)) for v in known) > 1 else np.nan
        assert correlate(x, y, method) == pytest.approx(expected, nan_ok=True, abs=1e-12)


@pytest.mark.parametrize("points", [8, 40])
@pytest.mark.parametrize(
    ("method", "truth"), [("pearson", 0.6), ("spearman", 6 / np.pi * np.arcsin(0.3))]
)
def test_intervals_cover_and_equal_measures_are_rarely_told_apart(points, method, truth):
    random = np.random.default_rng(points)
    covered, alarms = [], []
    for _ in range(400):
        people = random.normal(size=points)
        found = Correlations.of(random.normal(0.6 * people, 0.8, (2, points)), people, method)
        low, high = found.interval(0.05)
        covered.append(low[0] < truth < high[0])
        alarms.append(found.differences(0.05)[2].p[0] < 0.05)
    assert np.mean(covered) > 0.93
    assert np.mean(alarms) < 0.07


def test_split_halves_of_known_reliability():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 1)) + random.normal(0, 2, (3000, 8))
    halves = Ratings(*np.indices(scores.shape).reshape(2, -1), scores.ravel(), 3000).halves
    assert split_half(halves, "pearson") == pytest.approx(1 / (1 + 4 / 4), abs=0.03)


def test_both_levels_against_scipy_whatever_the_rows_order(world):
    topics, corpus, human = world
    untidy = human.reverse().with_columns(topic=pl.format(" {}.0", "topic"))
    result = agreement(topics, corpus, untidy, measure="npmi")
    means = human.group_by("model", "topic", maintain_order=True).mean()
    both = means.with_columns(npmi=coherence(topics, corpus, measure="npmi").topics["score"])
    for level, points in (("topic", both), ("model", both.group_by("model").mean())):
        row = result.measures.filter(level=level).row(0, named=True)
        assert row["spearman"] == pytest.approx(stats.spearmanr(points["npmi"], points["score"])[0])
        assert row["pearson"] == pytest.approx(stats.pearsonr(points["npmi"], points["score"])[0])
    assert result.measures["human_level"][0]
    assert result.humans["split_half"].null_count() == 0


def test_corpora_and_sets_of_scores_are_compared(world, command, write):
    topics, corpus, human = world
    words = " ".join(corpus).split()
    np.random.default_rng(0).shuffle(words)
    jumbled = [" ".join(words[start : start + 12]) for start in range(0, len(words), 12)]
    arguments = [
        *("agreement", write("topics.csv", topics.write_csv()), "--measure", "npmi"),
        *("--corpus", write("real.txt", "\n".join(corpus))),
        *("--corpus", write("jumbled.txt", "\n".join(jumbled))),
        *("--human", write("people.csv", human.write_csv())),
        *("--human", write("key.csv", topics.write_csv()), "--score-column", "Truth"),
    ]
    result = command(*arguments, "--json").json
    pair = next(row for row in result["pairs"] if row["human"] == "key: truth")
    assert (pair["a_corpus"], pair["b_corpus"]) == ("real.txt", "jumbled.txt")
    assert pair["ci_low"] > 0
    means = human.group_by("model", "topic", maintain_order=True).mean()["score"]
    assert result["tasks"][0]["spearman"] == pytest.approx(
        stats.spearmanr(means, topics["truth"])[0]
    )
    assert "key: truth, which has no rater column" in " ".join(result["notes"])
    done = command(*arguments, "--html", write("r.html", ""))
    assert done.text.startswith("npmi on real.txt has the highest agreement with people")


def test_a_study_serves_as_the_human_scores(world, tmp_path, key):
    topics, corpus, _ = world
    study_create(topics, path := tmp_path / "s.db", task="rating", checks=0)
    grade = {(m, str(t)): 3 + truth // 4 for m, t, _, truth in topics.rows()}
    rows = [(t["code"], "ann", grade[t["model"], t["label"]]) for t in key(path).tasks]
    study_import(path, pl.DataFrame(rows, ["task", "rater", "answer"], orient="row"))
    renamed = topics.reverse().with_columns(model="new-" + pl.col("model"))
    points = agreement(renamed, corpus, path, measure="npmi").topics
    assert points["human_score"].to_list() == list(grade.values())[::-1]


def test_what_is_unknown_is_null_with_a_note(world):
    topics, corpus, human = world
    result = agreement(topics, corpus, human.with_columns(score=2), measure="npmi")
    assert result.measures["spearman"].null_count() == 2
    assert "all equal" in result.notes[-1]
    assert "No correlation could be measured" in repr(result)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda h: h.with_columns(pl.col("topic") + 1), "Number the topics alike"),
        (lambda h: h.drop("model"), "which model"),
        (lambda h: h.with_columns(model="x" + pl.col("model")), "the model 'xm0'"),
        (lambda h: h.rename({"score": "grade"}), "score_column"),
        (lambda h: h.with_columns(score=pl.lit("fine")), "row 1 has 'fine'"),
    ],
)
def test_scores_that_do_not_fit_the_topics_are_refused(world, change, message):
    topics, corpus, human = world
    with pytest.raises(InputError, match=message):
        agreement(topics, corpus, change(human))


@pytest.mark.parametrize(("task", "halves"), [("ratings", 0.74), ("intrusion", 0.82)])
def test_hoyles_raters(data, command, task, halves):
    rated = data / "topics" / "rated"
    result = command(
        *("agreement", rated / "hoyle-topics.csv", "--human", rated / f"hoyle-{task}.csv"),
        *("--measure", "diversity", "--json"),
    ).json
    assert [row["split_half"] for row in result["humans"]] == [
        pytest.approx(halves, abs=0.015),
        None,
    ]
    assert result["measures"][1]["spearman"] is None
    assert any("Too few models" in note for note in result["notes"])


def test_another_models_scores_are_not_taken_for_this_ones(world):
    topics, corpus, human = world
    with pytest.raises(InputError, match="the model 'm1'"):
        agreement(topics.filter(model="m0"), corpus, human.filter(model="m1"))


def test_a_table_keeps_its_tasks_and_judges_apart(world):
    topics, corpus, _ = world
    sets = [("rating", None, 1), ("intrusion", None, 2), ("rating", "bot", -1)]
    human = pl.concat(
        topics.with_columns(
            task=pl.lit(task), judge=pl.lit(judge, pl.String), score=pl.col("truth") * factor
        )
        for task, judge, factor in sets
    )
    points = agreement(topics, corpus, human, measure="npmi").topics
    names = ["human: rating", "human: intrusion", "human: rating by bot (model-labelled)"]
    for name, (*_, factor) in zip(names, sets, strict=True):
        assert list(points.filter(human=name)["human_score"]) == list(topics["truth"] * factor)


def test_raters_at_odds_set_no_human_level(world):
    topics, corpus, _ = world
    human = pl.concat(
        topics.with_columns(rater=rater, score=pl.col("truth") * factor)
        for rater, factor in enumerate((1, -2))
    )
    result = agreement(topics, corpus, human, measure="npmi")
    assert result.measures["human_level"].to_list() == [None, None]
    text = " ".join(str(result).split())
    assert "npmi does not clearly agree" in text
    assert "set no standard" in text


def test_the_notes_of_coherence_are_kept_by_their_kind(world):
    topics, corpus, human = world
    alone = coherence(topics, corpus[:10], measure="npmi")
    assert {"absent-words", "no-error-bars", "unscored-topics"} <= {n.code for n in alone.notes}
    result = agreement(topics, corpus[:10], human, measure="npmi")
    assert [note.code for note in result.notes if note in alone.notes] == ["absent-words"]
    assert result.signatures == alone.signatures
