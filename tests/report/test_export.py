import csv
import io
import re

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import tealeaves
from tealeaves.io.writing import safe_csv
from tealeaves.report import export


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_formulas_become_text_and_numbers_stay_numbers():
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", "-1.5", "a=b", "猫"]
    frame = pl.DataFrame({"=name": texts, "gap": -0.25, "words": [["-x", "y"]] * len(texts)})
    header, *rows = cells(safe_csv(frame))
    assert header == ["'=name", "gap", "words"]
    assert [row[0] for row in rows] == [*(f"'{text}" for text in texts[:7]), *texts[7:]]
    assert {tuple(row[1:]) for row in rows} == {("-0.25", "'-x, y")}


@given(st.text("=+-@a,;\"'\n\r\t ", min_size=1))
def test_any_text_stays_in_its_cell_and_starts_no_formula(text):
    _, (cell, number) = cells(safe_csv(pl.DataFrame({"a": [text], "b": [-1]})))
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert number == "-1"


def test_latex_by_hand():
    frame = pl.DataFrame(
        {"model": ["[a]_b & 5% --x", None], "difference": [-0.12345, None], "se": 0.0123, "p": 1e-9}
    )
    assert export.as_latex(frame).splitlines() == [
        r"\begin{tabular}{lrrr}",
        r"\toprule",
        r"model & difference & se & p \\",
        r"\midrule",
        r"{[}a{]}\_b \& 5\% -{}-x & $-$0.123 & 0.012 & $<$0.001 \\",
        r"– & -- & 0.012 & $<$0.001 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@given(st.text("\\{}$&#^_%~a\n", min_size=1))
def test_no_latex_special_is_left_live(text):
    row = export.as_latex(pl.DataFrame({"a": [text]})).splitlines()[4].removesuffix(r" \\")
    inert = r"\\text(backslash|asciitilde|asciicircum)\{\}|\\[{}$&#_%]"
    assert set(re.sub(inert, "", row)) <= set("an")


def test_markdown_by_hand():
    result = tealeaves.noise({"a|*b*": [1, 1, 0, 1], "c": [0, 0, 1, 0]})
    table = result.to_markdown(result.models.select("model", "mean", "se"))
    assert table.splitlines()[2:] == [r"| a\|\*b\* | 0.75 | 0.25 |", "| c | 0.25 | 0.25 |"]


def test_a_folder_gets_every_table_and_figure(command, write, tmp_path):
    rows = [f"{task},=m,{score},100" for task, score in [("../x", 50), ("..-X", 60)]]
    source = write("t.csv", "\n".join(["eval,model,accuracy,questions", *rows]))
    assert command("published", source, "--export", tmp_path / "out").status == 0
    found = {path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.rglob("out/**/*.*")}
    assert {name for name in found if "/" not in name} == {
        f"{table}.{suffix}" for table in ("models", "pairs") for suffix in ("csv", "md", "tex")
    } | {"paper.md", "paper.tex"}
    assert len({name.lower() for name in found if name.startswith("figures/")}) == 6
    assert cells((tmp_path / "out" / "models.csv").read_text("utf-8-sig"))[1][:2] == ["../x", "'=m"]
