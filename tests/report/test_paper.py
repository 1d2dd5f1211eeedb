"""The table for a paper."""

import html
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import tealeaves
from tealeaves import InputError

SPECIALS = [
    "a_b 5% R&D #1",
    r"{x} ~y ^z \end{table}",
    "[1] *bold* a|b <i>",
    '$x$ "q" it\'s `t` a--b',
    "(first)",
]


def passing(count, of=100):
    return [1] * count + [0] * (of - count)


def suite(**evals):
    return [
        {"eval": name, "model": model, "question": f"{name}{question}", "score": score}
        for name, models in evals.items()
        for model, scores in models.items()
        for question, score in enumerate(scores)
    ]


def cells(table):
    """Each model's cells as a reader of the Markdown sees them, with bold between stars."""
    page = MarkdownIt("commonmark").enable("table").render(table.to_markdown())
    page = re.sub("</?strong>", "*", page).replace("<!-- -->", "")
    rows = (re.findall("<t[dh][^>]*>(.*?)</t[dh]>", row) for row in page.split("<tr>")[1:])
    return {html.unescape(name): own for name, *own in rows}


def scores(table):
    return {name: [cell.split(" [")[0] for cell in own] for name, own in cells(table).items()}


def test_models_by_benchmarks_by_hand():
    rows = suite(
        x={"a": passing(80), "b": passing(79), "c": passing(20), "d": passing(90)},
        y={"a": passing(30), "b": passing(70), "c": passing(70)},
    )
    table = tealeaves.noise(rows).paper_table()
    assert scores(table) == {
        "Model": ["Overall (%)", "x (%)", "y (%)"],
        "b": ["*74.5*", "79.0", "*70.0*"],
        "a": ["55.0", "80.0", "30.0"],
        "c": ["45.0", "20.0", "*70.0*"],
        "d": ["–", "*90.0*", "–"],
    }
    # Wilson's interval for 80 of 100 is 71.1 to 86.7.
    ends = re.fullmatch(r"80.0 \[(.*), (.*)\]", cells(table)["a"][1]).groups()
    assert [*map(float, ends)] == pytest.approx([71.1, 86.7], abs=0.7)
    assert "–: no score" in table.caption
    assert "†" not in table.caption


def test_a_tie_is_judged_by_the_paired_test_and_not_by_overlap():
    # "near" loses 12 questions and wins none. "mixed" loses 40 and wins 25.
    mixed = [1] * 20 + [0] * 40 + [1] * 25 + [0] * 15
    models = {"top": passing(60), "near": passing(48), "mixed": mixed}
    found = scores(tealeaves.noise(models).paper_table())
    assert [found[name] for name in models] == [["*60.0*"], ["48.0"], ["45.0†"]]


@settings(max_examples=15)
@given(st.integers(0, 999), st.booleans())
def test_marks_follow_the_verdicts_in_either_direction(seed, lower):
    random = np.random.default_rng(seed)
    models = {name: 40 * random.random(30) + 15 * random.random() + 200 for name in "abcde"}
    result = tealeaves.noise(models, lower_is_better=lower)
    best = (min if lower else max)(models, key=lambda name: models[name].mean())
    open_pairs = result.pairs.filter(verdict="not resolved")["a", "b"].rows()
    tied = {name for pair in open_pairs if best in pair for name in pair} - {best}
    found = scores(result.paper_table())
    assert {name for name in models if "*" in found[name][0]} == {best}
    assert {name for name in models if "†" in found[name][0]} == tied
    assert ("Lower is better" in result.paper_table().caption) == lower


def test_a_top_scorer_that_skipped_the_hard_questions_is_not_the_best():
    models = {"skips": [1] * 40 + [0] * 20 + [None] * 90, "all": passing(60, 150)}
    table = tealeaves.noise(models).paper_table()
    assert scores(table)["skips"] == ["66.7"]
    assert "No best is marked" in table.caption


def test_one_model_is_not_the_best_of_anything():
    assert scores(tealeaves.noise({"a": passing(50)}).paper_table())["a"] == ["50.0"]


def test_candidates_are_not_called_tied_with_one_they_never_met():
    models = {"base": passing(40), "good": passing(80), "fair": passing(60)}
    table = tealeaves.compare(models, baseline="base").paper_table()
    assert [*scores(table).items()][1:] == [
        ("base", ["40.0", "baseline"]),
        ("good", ["*80.0*", "+40.0"]),
        ("fair", ["60.0§", "+20.0"]),
    ]
    assert "§: not tested against the best" in table.caption


def test_a_gap_that_only_looks_clear_is_marked():
    # By the sign test, 17 wins and 6 losses is p = 0.035 alone, and five times that among five.
    models = {"base": passing(40), "near": [0] * 6 + passing(51, 94)}
    models |= dict.fromkeys("wxyz", passing(41))
    table = tealeaves.compare(models, baseline="base").paper_table()
    assert [name for name, own in scores(table).items() if "¶" in own[1]] == ["near"]
    assert "¶: too close to call against the baseline" in table.caption
    alone = tealeaves.compare(models, baseline="base", candidate="near")
    assert "¶" not in alone.paper_table().caption


def test_scores_over_different_questions_say_so():
    # "part" has only the first 50, where it passes 49 and the baseline all.
    rows = suite(x={"base": passing(50), "part": passing(49, 50), "whole": passing(60)})
    table = tealeaves.compare(rows, baseline="base").paper_table()
    assert scores(table)["part"] == ["98.0", "-2.0"]
    assert "base scores 100.0 on those of part" in table.caption
    assert "(the most is 100; part has 50)" in tealeaves.noise(rows).paper_table().caption


def test_a_candidate_that_skipped_the_hard_eval_has_no_overall_score():
    rows = suite(
        easy={"base": passing(70), "whole": passing(80), "part": passing(75)},
        hard={"base": passing(10), "whole": passing(30)},
    )
    found = scores(tealeaves.compare(rows, baseline="base").paper_table())
    assert [found[name][0] for name in ("base", "whole", "part")] == ["40.0", "*55.0*", "–"]


def test_a_published_table_tells_likely_gaps_from_clear_ones():
    # At 1,000 questions a gap has an error of 1.6 points, or 2.2 if mistakes are unrelated.
    accuracies = {"a": 55.0, "b": 54.0, "c": 50.5, "d": 30.0}
    found = scores(tealeaves.published(accuracies, questions=1000).paper_table())
    assert [found[name][0] for name in accuracies] == ["*55.0*", "54.0†", "50.5‡", "30.0"]


@pytest.mark.parametrize(("given", "shown"), [("0.8", "80.0"), ("80", "80.0"), ("0.8%", "0.8")])
def test_a_published_accuracy_is_a_percentage_however_it_came(given, shown):
    assert scores(tealeaves.published({"a": given}, questions=90_000).paper_table())["a"] == [shown]


def test_an_unscored_model_is_missing_and_not_the_best():
    corpus = ["cat red", "dog blue", "cat dog sun", "moon sun", "red moon"] * 40
    topics = {"absent": [["qq", "ww"]], "real": [["cat", "blue"]], "other": [["cat", "dog"]]}
    found = scores(tealeaves.coherence(topics, corpus, measure="npmi").paper_table())
    assert found["absent"] == ["–"]
    assert found["real"][0].startswith("-0.")


def test_no_best_is_marked_among_models_that_are_not_comparable(chain):
    unfair = replace(chain, pairs=chain.pairs.with_columns(verdict=pl.lit("not comparable")))
    table = unfair.paper_table()
    assert not re.search("[*†]", str(scores(table)))
    assert "first and second are not comparable" in table.caption


@pytest.mark.parametrize(
    ("name", "best"),
    [("race", "large"), ("fit", "plsi-3"), ("perplexity", "plsi-3"), ("study score", "good")],
)
def test_the_best_is_the_one_that_was_made_so(analysed, name, best):
    found = scores(analysed(name).paper_table())
    assert [model for model, own in found.items() if "*" in own[0]] == [best]


def test_an_undefeated_model_with_no_rating_is_not_passed_over():
    wins = [("b", "c")] * 30 + [("c", "b")] * 5 + [("a", "b")] * 30
    votes = [{"model_a": a, "model_b": b, "winner": a} for a, b in wins]
    table = tealeaves.arena(votes, position="ignore").paper_table()
    assert scores(table)["a"] == ["–"]
    assert "*" not in str(scores(table))


def test_a_selection_keeps_its_marks_and_says_so():
    table = tealeaves.noise({"a": passing(90), "b": passing(50), "c": passing(10)}).paper_table()
    fewer = table.select(models=["c", "b"])
    assert [*scores(fewer).items()][1:] == [("c", ["10.0"]), ("b", ["50.0"])]
    assert "Shown: 2 of 3 models" in fewer.caption
    with pytest.raises(InputError, match="'z' is not known"):
        table.select(columns=["z"])


def test_a_plan_has_no_such_table(analysed):
    with pytest.raises(InputError, match="does not set models against each other"):
        analysed("plan").paper_table()


def test_names_stay_text_in_markdown(odd_names):
    names = [*SPECIALS, *odd_names]
    table = tealeaves.noise({name: passing(9 + at) for at, name in enumerate(names)}).paper_table()
    assert set(cells(table)) == {"Model", *names}


@pytest.fixture
def typeset(tmp_path):
    """The text of a paper that holds this LaTeX. All of it must fit the page."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")

    def run(body):
        start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        (tmp_path / "a.tex").write_text(f"{start}\n{body}\\end{{document}}", "utf-8")
        command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=batchmode", "a"]
        status = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
        log = (tmp_path / "a.log").read_text(errors="replace")
        assert status == 0, log
        assert not re.search("Float too large|Overfull|Missing character", log), log
        return subprocess.check_output(["pdftotext", "-layout", tmp_path / "a.pdf", "-"], text=True)

    return run


def test_names_stay_text_in_a_compiled_paper(typeset):
    models = {name: passing(80 - at * at) for at, name in enumerate(SPECIALS)}
    result = tealeaves.noise(suite(**{"x_1 & #2%": models, "[y]": models}), lower_is_better=True)
    text = typeset(result.paper_table().to_latex() + result.to_latex(result.models["model",]))
    # Underscores are drawn as rules and some signs from bitmap fonts, so neither is text in a PDF.
    for piece in [
        "5% R&D #1",
        "{x}",
        r"\end{table}",
        "[1] *bold* a|b <i>",
        '"q"',
        "a--b",
        "(first)",
    ]:
        assert text.replace(" ", "").count(piece.replace(" ", "")) == 3, text
    assert "Lower is better" in " ".join(text.split())


def test_greek_letters_and_signs_compile(typeset):
    names = ["zephyr-7b-β", "τ²-bench ≥ 7B", " ".join("αγδεζηθικλμνξπρσυφχψωΓΔΘΛΞΠΣΥΦΨΩ≤≠≈∞−")]
    table = tealeaves.noise({name: passing(50) for name in names}).paper_table()
    assert "zephyr-7b-β" in typeset(table.to_latex())
    assert "μοντέλο" in tealeaves.noise({"μοντέλο": passing(50)}).paper_table().to_latex()


def test_every_analysis_and_a_large_table_compile(typeset, analysed):
    random = np.random.default_rng(0)
    names = [f"model{number:02}" for number in range(50)]
    evals = {f"eval{n}": {name: random.integers(0, 2, 20) for name in names} for n in range(7)}
    kinds = [
        "compare",
        "published",
        "arena",
        "race",
        "coherence",
        "fit",
        "perplexity",
        "study score",
    ]
    results = [tealeaves.noise(suite(**evals)), *map(analysed, kinds)]
    text = typeset("".join(result.paper_table().to_latex() for result in results))
    assert [text.count(name) for name in names] == [2] * 50
    assert len(re.findall(r"Table \d+:", text)) == 4 + len(kinds)


def test_the_docs_show_the_table_as_it_is(toy):
    page = (Path(__file__).parents[2] / "docs" / "reports.md").read_text("utf-8")
    assert " ".join(toy.paper_table().to_markdown().split()) in " ".join(page.split())
