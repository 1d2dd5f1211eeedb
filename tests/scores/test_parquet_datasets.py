"""Parquet as data tools write it: identifiers as bytes, and columns as folders."""

import hashlib
from uuid import UUID

import polars as pl
import pytest

from tealeaves import InputError, compare, noise

ROWS = pl.DataFrame(
    [
        (name, model, f"q{number}", float(number % 4 < passes + extra))
        for name, extra in (("math", 0), ("code", 1))
        for model, passes in (("org/a", 1), ("org/b", 2))
        for number in range(40)
    ],
    ["eval", "model", "question", "score"],
    orient="row",
)
MEANS = {("math", "org/a", 0.25), ("math", "org/b", 0.5), ("code", "org/a", 0.5)}
MEANS |= {("code", "org/b", 0.75)}


def means(*results, **options):
    return set(noise(*results, **options).models.select("eval", "model", "mean").rows())


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (lambda digest: digest[:16], lambda digest: str(UUID(bytes=digest[:16]))),
        (bytes, bytes.hex),
        (lambda digest: f"問{digest.hex()}".encode(), lambda digest: f"問{digest.hex()}"),
    ],
)
def test_identifiers_in_bytes_pair_with_the_same_as_text(tmp_path, raw, text):
    digests = [hashlib.sha256(bytes([number])).digest() for number in range(40)]
    old = pl.DataFrame({"id": map(raw, digests), "image": b"\xff\x00", "score": [0, 1] * 20})
    old.write_parquet(tmp_path / "old.parquet")
    new = pl.DataFrame({"id": map(text, digests), "score": [0, 1] * 20}).reverse()
    new.write_csv(tmp_path / "new.csv")
    for source in (tmp_path / "old.parquet", old):
        result = compare({"old": source, "new": tmp_path / "new.csv"})
        assert (result.overall["questions"], result.moved.height) == (40, 0)


def partitioned(rows, root, keys, name="part-0.parquet"):
    for values, part in rows.partition_by(keys, include_key=False, as_dict=True).items():
        folders = (f"{k}={str(v).replace('/', '%2F')}" for k, v in zip(keys, values, strict=True))
        (folder := root.joinpath(*folders)).mkdir(parents=True, exist_ok=True)
        (part.write_csv if name.endswith(".csv") else part.write_parquet)(folder / name)
    return root


@pytest.mark.parametrize("name", ["part.parquet", "data_0.csv", "results.parquet"])
@pytest.mark.parametrize("keys", [["model"], ["eval"], ["eval", "model"], ["model", "eval"]])
def test_folders_are_columns(tmp_path, keys, name):
    assert means(partitioned(ROWS, tmp_path, keys, name)) == MEANS


def test_as_polars_writes_it_and_folder_by_folder(tmp_path):
    ROWS.write_parquet(tmp_path, partition_by="model")
    assert means(tmp_path) == means(*sorted(tmp_path.iterdir())) == MEANS


def test_files_that_name_models_stay_apart(tmp_path):
    for model in "ab":
        own = ROWS.filter(model=f"org/{model}").drop("model")
        partitioned(own, tmp_path, ["eval"], f"{model}.parquet")
    assert means(tmp_path) == {(name, model[-1], mean) for name, model, mean in MEANS}


def test_a_folder_that_is_a_setting_is_asked_about(tmp_path):
    partitioned(ROWS.rename({"eval": "prompt_style"}), tmp_path, ["model", "prompt_style"])
    with pytest.raises(InputError, match="prompt_style"):
        noise(tmp_path)
    assert means(tmp_path, columns={"eval": "prompt_style"}) == MEANS
