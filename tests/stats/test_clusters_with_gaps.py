"""Clustered errors where models lack questions, against one pair at a time."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves.stats.clusters import clustered
from tealeaves.stats.split import Differences, sides


def naive(gaps, clusters):
    """CR2 and Bell and McCaffrey's degrees of freedom, from the hat matrix."""
    gaps, clusters = gaps[~np.isnan(gaps)], clusters[~np.isnan(gaps)]
    if len(set(clusters)) < 2:
        return np.nan, np.nan
    members = (clusters == np.unique(clusters)[:, None]) * 1.0
    weights = members / np.sqrt(1 - members.mean(1, keepdims=True)) / len(gaps)
    rows = weights @ (np.eye(len(gaps)) - 1 / len(gaps))
    sizes = np.linalg.eigvalsh(rows @ rows.T)
    return ((rows @ gaps) ** 2).sum(), sizes.sum() ** 2 / (sizes**2).sum()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0.01, 0.2, 0.8]), st.integers(2, 15))
def test_each_pair_is_as_on_its_shared_questions_alone(seed, missing, count):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((5, 30)) < missing, np.nan, rng.random((5, 30)))
    scores[0, 0] = np.nan
    clusters = np.unique(rng.integers(0, count, 30), return_inverse=True)[1]
    a, b = sides(5)
    padded = np.vstack([scores, np.zeros(30)])
    expected = np.array([naive(gaps, clusters) for gaps in padded[a] - padded[b]]).T
    found = clustered(Differences(scores, a, b), clusters)
    assert np.array(found) == pytest.approx(expected, nan_ok=True)
