"""What the figures hold, and the ways out to files and notebooks."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import tealeaves
from tealeaves import InputError
from tealeaves.report import charts

TOY = Path(__file__).parents[2] / "examples" / "simulated-results.csv"


def rows_of(figure, layer=None):
    spec = figure.to_dict()
    return (spec if layer is None else spec["layer"][layer])["data"]["values"]


def test_the_matrix_is_row_minus_column_and_knows_which_way_is_better():
    losses = {"low": [1, 2, 3, 1.1], "high": [5, 6.1, 7, 5], "near": [1.5, 1, 4, 1]}
    losses = {name: scores * 5 for name, scores in losses.items()}
    cells = rows_of(tealeaves.noise(losses, lower_is_better=True).figures["pairs"], 0)
    found = {(cell["row"], cell["column"]): (cell["difference"], cell["verdict"]) for cell in cells}
    assert found["low", "high"] == (-4, "clearly better")
    assert found["high", "low"] == (4, "clearly worse")
    assert found["near", "low"] == (0.1, "too close to call")


def test_another_baseline_turns_the_interval_round(toy):
    figure = toy.figures["differences"]
    ahead, behind = rows_of(figure.choose("toy-tiny"), 0)[0], rows_of(figure, 0)[-1]
    assert (ahead["model"], behind["model"]) == ("toy-huge", "toy-tiny")
    assert (ahead["ci_low"], ahead["ci_high"]) == (-behind["ci_high"], -behind["ci_low"])
    with pytest.raises(InputError, match="Baseline: 'nobody' is not known"):
        figure.choose("nobody")


def test_the_heat_map_averages_runs_of_questions_easiest_first():
    result = tealeaves.noise({"a": [0, 1, 1, 0], "b": [0, 1, None, 1], "c": [0, 1, 0, 1]})
    (details,) = result.details.values()
    grid = details.grid(result.models["model"].sort(), 2)
    assert grid["score"].to_list() == [0.5, 0.5, 1, 0, 1, 0]
    assert grid.row(0) == ("a", "1 and 1 more", 0, 2, 0.5)


def test_scores_far_from_zero_keep_their_differences():
    result = tealeaves.noise({"a": [1e6 + 0.5, 1e6 + 1], "b": [1e6, 1e6 + 0.5]})
    assert [row["mean"] - 1e6 for row in rows_of(result.figures["leaderboard"], 0)] == [0.75, 0.25]


def test_pass_at_k_by_hand():
    result = tealeaves.noise(np.array([[[1, 0, 0, 0], [1, 1, 0, 0]]]))
    curve = {row["k"]: row["score"] for row in rows_of(result.figures["pass_at_k"], 1)}
    assert curve == pytest.approx({1: 300 / 8, 2: 100 * (1 / 2 + 5 / 6) / 2, 4: 100}, abs=1e-2)


def test_each_rate_that_few_samples_allow_has_its_own_bar(toy):
    bars = rows_of(toy.figures["pass_rates"], 0)
    assert [bar["pass rate"] for bar in bars] == [100 * passes / 8 for passes in range(9)]


def test_changes_are_counted_by_size():
    result = tealeaves.compare({"old": [0, 0.5, 1, 1, 0], "new": [1, 1, 0.5, 1, 0.5]})
    bars = rows_of(result.figures["changes"], 0)
    assert [(bar["change"], bar["questions"]) for bar in bars] == [(-0.5, 1), (0.5, 2), (1, 1)]


def test_a_chain_is_laid_out_end_to_end(chain):
    cells = rows_of(chain.figures["associations"].choose("first 0"), 0)
    order = "".join(dict.fromkeys(cell["word"][0] for cell in cells))
    assert order in ("abcdef", "fedcba")


def test_figures_save_as_png_and_svg_with_names_as_text(odd_names, tmp_path):
    names = [*odd_names, "bell\x07"]
    scores = np.random.default_rng(0).random((len(names), 9))
    figure = tealeaves.noise(dict(zip(names, scores, strict=True))).figures["differences"]
    figure.choose(names[0]).save(tmp_path / "a.svg")
    figure.save(tmp_path / "a.PNG")
    drawn = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert {*odd_names, f"Baseline: {names[0]}"} <= {text.strip() for text in drawn.itertext()}
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="PNG or SVG"):
        figure.save(tmp_path / "results.csv")


def test_a_figure_becomes_a_valid_altair_chart(toy):
    assert len(toy.figures["leaderboard"].to_altair().to_dict(validate=True)["layer"]) == 4


def test_a_notebook_gets_the_summary_and_a_figure_but_no_script():
    shown = tealeaves.noise({"<script>": [1, 1, 0], "b": [0, 0, 1]})._repr_html_()
    assert "&lt;script&gt; has the best score" in shown
    assert 'src="data:image/svg+xml' in shown
    assert "<script" not in shown


def test_a_hundred_models_fit_in_five_megabytes():
    random = np.random.default_rng(0)
    scores = random.random((100, 1000, 3)) < random.random((100, 1, 1))
    assert len(tealeaves.noise(scores).to_html().encode()) < 5_000_000


def test_a_page_goes_with_json_and_replaces_an_earlier_one(command, tmp_path):
    path = tmp_path / "new" / "report.html"
    assert command("noise", TOY, "--html", path, "--json").json["models"]
    assert command("plan", "--questions", 100, "--html", path).status == 0
    assert "<span>plan</span>" in path.read_text()


def test_a_failed_gate_still_writes_its_page(command, tmp_path):
    models = ["--baseline", "toy-huge", "--candidate", "toy-tiny", "--require", "better"]
    assert command("compare", TOY, *models, "--html", tmp_path / "a.html").status == 1
    assert "NOT met" in (tmp_path / "a.html").read_text()


def test_no_other_file_is_replaced(command, write, tmp_path):
    results, corpus = write("results.csv", TOY.read_text()), write("corpus.html", "<p>a b</p>")
    (link := tmp_path / "link.html").symlink_to(results)
    assert ".html" in command("noise", results, "--html", results).refusal
    assert "not a tealeaves report" in command("noise", results, "--html", link).refusal
    assert (
        "not a tealeaves" in command("coherence", "t", "--corpus", corpus, "--html", corpus).refusal
    )
    assert "nothing can be written" in command("noise", "x", "--html", results / "a.html").refusal
    assert "not an empty folder" in command("noise", results, "--export", tmp_path).refusal
    assert (results.read_text(), corpus.read_text()) == (TOY.read_text(), "<p>a b</p>")


def test_a_missing_extra_is_named_before_the_input_is_read(command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    assert "[report]" in command("noise", "absent.csv", "--html", tmp_path / "a.html").refusal
    assert "<table>" in tealeaves.noise({"a": [0, 1]})._repr_html_()


def test_a_plain_run_loads_no_chart_library_or_compiler():
    code = (
        "import sys, tealeaves.cli as c; c.run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    run = subprocess.run([sys.executable, "-c", code, "noise", TOY], capture_output=True, text=True)
    loaded = set(run.stderr.split())
    assert "tealeaves.presenters.noise" in loaded
    assert not loaded & {"altair", "vl_convert", "jinja2", "numba", "tealeaves.report.html"}


def test_the_documented_charts_take_column_names():
    rows = pl.DataFrame(
        {"model": "a", "k": [5, 10], "score": [1.0, 2.0], "ci_low": 0.0, "ci_high": 3.0}
    )
    drawn = [
        charts.curves(rows, "k", "score", by="model", band=("ci_low", "ci_high")),
        charts.overlay(
            charts.scatter(rows, "k", charts.quantity("score", type="log")), charts.rule(x=7)
        ),
        charts.intervals(rows.head(1), "model", "score", reference=0),
    ]
    for chart in drawn:
        assert ">score<" in tealeaves.Figure("own", "Own", "A caption.", chart).to_svg()


def test_a_figure_gives_its_numbers_under_readable_names():
    rows = pl.DataFrame({"model": ["a", "b"], "mean_loss": [1.23456, 2.0], "_hidden": 0})
    rows = rows.with_columns(ci_low=pl.col("mean_loss") - 0.5, ci_high=pl.col("mean_loss") + 0.5)
    figure = tealeaves.Figure("own", "Own", "", charts.intervals(rows, "model", "mean_loss"))
    assert figure.table.columns == ["model", "mean loss", "interval from", "interval to"]
    assert figure.table["mean loss"].to_list() == [1.23456, 2.0]
    tips = figure.to_dict()["layer"][-1]["encoding"]["tooltip"]
    assert [(tip["title"], tip.get("format")) for tip in tips[:2]] == [
        ("model", None),
        ("mean loss", ",.2f"),
    ]


def test_a_saved_figure_wraps_its_words_and_cuts_none():
    name = "とても長い名前" * 12
    figure = tealeaves.noise({name: [1, 1, 0], "b": [0, 0, 1]}).figures["differences"]
    assert name in "".join(ElementTree.fromstring(figure.to_svg(width=400)).itertext())


@pytest.mark.parametrize("fault", ["empty", "cut", "altered", "a folder", "no place"])
def test_a_bad_cache_changes_no_page(fault, monkeypatch, tmp_path):
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda: "// The whole bundle.")
    monkeypatch.setenv("TEALEAVES_CACHE", str(tmp_path))
    result = tealeaves.noise({"a": [0, 1, 1]})
    sound = result.to_html()
    (kept,) = tmp_path.iterdir()
    whole = kept.read_bytes()
    damaged = {"empty": b"", "cut": whole[:-9], "altered": whole[:9] + b"?" + whole[10:]}
    if fault in damaged:
        kept.write_bytes(damaged[fault])
    elif fault == "a folder":
        kept.unlink()
        kept.mkdir()
    else:
        monkeypatch.setenv("TEALEAVES_CACHE", str(kept / "inside a file"))
    assert result.to_html() == sound
    assert "// The whole bundle." in sound
    assert fault not in damaged or kept.read_bytes() == whole


def test_a_saved_figure_names_its_models_and_measure(chain):
    def words(figure):
        return " ".join(ElementTree.fromstring(figure.to_svg()).itertext())

    compared = tealeaves.compare(TOY, baseline="toy-small", candidate="toy-huge", metric="correct")
    said = words(compared.figures["changes"])
    assert "Candidate: toy-huge. Baseline: toy-small. Eval: " in said
    assert "Metric: correct." in said
    assert "Measure: smooth_npmi" in words(chain.figures["differences"])
    topics = {"a": [["x", "y"]], "b": [["x", "z"]]}
    alone = tealeaves.coherence(topics, ["x y", "x y z", "w"], measure="uci")
    assert "Measure: uci" in words(alone.figures["differences"])


def test_differences_say_when_they_are_over_fewer_questions_than_the_leaderboard():
    rows = [
        {"model": model, "question": question, "score": question % 2}
        for model, count in {"whole": 40, "same": 40, "part": 20}.items()
        for question in range(count)
    ]
    assert "both models answered" in tealeaves.noise(rows).figures["differences"].caption
    assert "both models answered" not in tealeaves.noise(rows[:80]).figures["differences"].caption
