"""Near-copies of a document are all held out, or all trained on."""

import numpy as np
import pytest

import tealeaves
from tealeaves.models import saved


def near_copies(originals, copies, length=20):
    """Each copy has one word changed. Document n is a copy of original n // copies."""
    random = np.random.default_rng(0)
    rows = random.integers(300, size=(originals, length)).repeat(copies, 0)
    rows[np.arange(len(rows)), random.integers(length, size=len(rows))] = 300 + np.arange(len(rows))
    return [" ".join(f"w{number}" for number in row) for row in rows]


def fitted(texts, out, **options):
    return tealeaves.fit(
        texts, **{"model": "plsi", "topics": 2, "iterations": 2} | options, out=out
    )


def held_out(result):
    return ~result.documents["trained_on"].to_numpy()


@pytest.mark.parametrize("length", [12, 80, 700])
def test_near_copies_fall_on_one_side_in_any_order(length, tmp_path):
    texts = near_copies(100, 4, length)
    sides = held_out(fitted(texts, tmp_path / "forward", max_share=1))
    assert sides.reshape(100, 4).std(1).mean() < 0.01
    assert sides.mean() == pytest.approx(0.1, abs=0.015)
    assert (held_out(fitted(texts[::-1], tmp_path / "back", max_share=1))[::-1] == sides).all()


def test_copies_do_not_make_noise_look_predictable(tmp_path):
    """The words are drawn evenly from 300, so no model can honestly do better than that."""
    result = fitted(near_copies(100, 6), tmp_path, model="lda", topics=100, iterations=50)
    assert result.models["perplexity"].item() > 280


def test_one_large_family_is_never_the_held_out_set(tmp_path):
    texts = near_copies(1, 300) + near_copies(101, 1)[1:]
    sides = held_out(fitted(texts, tmp_path, held_out=0.5, min_documents=2, max_share=1))
    assert not sides[:300].any()
    assert sides[300:].sum() == pytest.approx(50, abs=2)


def test_a_corpus_of_few_originals_is_split_with_a_warning(tmp_path):
    result = fitted(near_copies(3, 40), tmp_path)
    assert held_out(result).sum() == 12
    assert "near-copies-held-out" in [note.code for note in result.notes]


def test_fits_that_parted_near_copies_get_no_more_runs(tmp_path):
    texts = near_copies(100, 4)
    [path] = tmp_path.glob(fitted(texts, tmp_path).models["setting"][0] + "*")
    model = saved.load(path)
    del model.header.settings["near_copies_together"]
    saved.save(model, path)
    with pytest.raises(tealeaves.InputError, match="another release"):
        fitted(texts, tmp_path, runs=2)
