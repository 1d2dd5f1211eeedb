from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tealeaves.report import terminal
from tealeaves.report.blocks import Column, Table
from tealeaves.report.names import shortened

PIECES = ["laboratory/", "a" * 20, "-instruct", "-7b", "-8b", "…", " (2)", "日本語", " ", "a"]
NAMES = st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), max_size=30)


@given(NAMES, st.integers(18, 60))
def test_different_names_stay_different_and_fit(names, size):
    labels = shortened(names, size)
    assert len(set(labels.values())) == len(set(names))
    assert all(cell_len(label) <= size for label in labels.values())
    assert all(labels[name] == name for name in names if cell_len(name) <= size)


def test_the_part_that_differs_is_kept():
    names = [f"Qwen2.5-Coder-{size}-Instruct-GPTQ" for size in ("7B", "72B")]
    assert [*shortened(names, 18).values()] == ["Qwen2.5-Coder-7B…", "Qwen2.5-Coder-72B…"]
    assert shortened(names[:1], 18) == {names[0]: "Qwen2.5-C…uct-GPTQ"}


def test_names_that_differ_in_two_places_keep_both():
    ends = [f"{side}-T{heat}" for side in ("input", "output") for heat in (0.2, 0.8)]
    labels = shortened([f"CRUXEval-{end}" for end in ends], 18).values()
    assert [label.partition("…")[2] for label in labels] == ends


def test_names_that_differ_all_over_are_numbered():
    names = ["x" * 30 + "".join(f"{bit}{'x' * 30}" for bit in f"{n:06b}") for n in range(64)]
    assert len(set(shortened(names, 18).values())) == 64


def test_the_terminal_tells_a_name_from_one_that_it_leaves_out():
    names = [f"{'long-' * 8}{size}b{'-tail' * 8}" for size in range(10, 20)]
    table = Table([Column("model", names, numeric=False)], 1)
    assert "10b" in terminal.render([table], width=30, full=False, styled=False)
