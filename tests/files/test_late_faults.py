"""Rows that would be misread are refused wherever in a large file they are."""

import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tealeaves
from tealeaves.io import delimited, records, row_blocks

CLEAN = "model,question,note,score\n" + "".join(
    f"m,q{n},{'long ' * 100},{n % 2}\n" for n in range(3000)
)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("m,x,1\nm,y,,1\n", "line 3,002 has 3 fields"),
        ("m,y,,1\nm,x,1", "line 3,003 has 3 fields"),
        ('m,x,"a,1\nm,y,b,0\nm,z,c",1\n', "from line 3,002 to 3,004"),
        ("m,x,1\nm,y,a,b,1\n", "has [35] fields"),
    ],
)
def test_a_faulty_row_far_down(write, name, rows, cause):
    data = (CLEAN + rows).encode()
    with pytest.raises(tealeaves.InputError, match=cause):
        tealeaves.noise(write(name, gzip.compress(data, 1) if name.endswith("gz") else data))


def test_a_clean_file_is_not_parsed_twice(write, monkeypatch):
    monkeypatch.delattr(delimited, "_check_even")
    rows = 'm,x,"one, ""two""\n\nthree",1\r\n\nm,y,,0\n\n'
    assert tealeaves.noise(write("a.csv", f"Title\n{CLEAN}{rows}")).models["mean"].item() == 0.5


@given(
    rows=st.lists(st.lists(st.text('a,"\né', max_size=30), min_size=3, max_size=3), min_size=1),
    size=st.integers(1, 200),
)
def test_blocks_agree_with_the_csv_module(rows, size):
    def written(row):
        csv.writer(text := io.StringIO(), lineterminator="\n").writerow(row)
        return text.getvalue().encode()

    lines, suspects = list(map(written, rows)), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(row_blocks, "_BLOCK_BYTES", size)
        blocks = list(row_blocks.blocks(io.BytesIO(b"".join(lines))))
    assert b"".join(block.data for block in blocks) == b"".join(lines)
    assert all(row_blocks.is_even(block, ",", 3, suspects.append) for block in blocks)
    assert not any(row_blocks.is_even(block, ",", 4, bool) for block in blocks)
    assert suspects == [
        row
        for row in lines
        if row.count(b"\n") > 1 and all(line.count(b",") == 2 for line in row.splitlines())
    ]


@pytest.mark.parametrize("layout", ["lines", "large", "list"])
def test_a_key_twice_in_a_record(write, monkeypatch, layout):
    if layout == "large":
        monkeypatch.setattr(records, "READ_WHOLE_BYTES", 0)
        monkeypatch.setattr(records, "_BLOCK_BYTES", 500)

    def score(repeat):
        lines = [f'{{"question":"q:{n}","score":{n % 2}}}' for n in range(100)]
        lines[70] = f'{{"question":"x","score":0,"score": {repeat}}}'
        text = f"[{','.join(lines)}]" if layout == "list" else "\n".join(lines) + "\n"
        path = write("a.json" if layout == "list" else "a.jsonl", text)
        return tealeaves.noise(path).models["mean"].item()

    assert score(0) == 0.5
    with pytest.raises(tealeaves.InputError, match="record 71 has the key 'score' twice"):
        score(1)
