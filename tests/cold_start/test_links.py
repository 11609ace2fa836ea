"""The core's loops for `fit`, against dense NumPy."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from conbandit._core import pair_products, strongest_overlaps
from conbandit.fitting.links import Links


@pytest.mark.parametrize("density", [0.02, 0.3])
def test_the_strongest_overlaps_are_found_and_ties_go_to_the_lower_item(density):
    likes = (np.random.default_rng(0).random((40, 90)) < density).astype(np.float32)
    sources, overlaps = np.arange(0, 90, 2), likes.T @ likes * (1 - np.eye(90))
    sizes, targets, values = strongest_overlaps(csr_array(likes.T), csr_array(likes), sources, 4)
    best = np.sort(np.argsort(-overlaps[sources], kind="stable")[:, :4])
    expected = [(i, j) for i, row in zip(sources, best, strict=True) for j in row if overlaps[i, j]]
    assert list(zip(np.repeat(sources, sizes), targets, strict=True)) == expected
    assert values.tolist() == [overlaps[pair] for pair in expected]


@pytest.mark.parametrize("dim", [0, 5, 19])
def test_pair_products(dim):
    random = np.random.default_rng(0)
    left, right = random.standard_normal((2, 9, dim), dtype=np.float32)
    pairs = random.random((9, 9)) < 0.3
    found = pair_products(csr_array(pairs), left, right)
    np.testing.assert_allclose(found, (left @ right.T)[pairs], atol=1e-5)


def test_links_add_up_over_a_history():
    random = np.random.default_rng(0)
    dense = random.random((2, 12, 12), dtype=np.float32) * (random.random((2, 12, 12)) < 0.3)
    first, second = (
        Links(one.indptr.astype(np.int64), one.indices, np.column_stack([one.data, -one.data]))
        for one in map(csr_array, dense)
    )
    histories = random.normal(size=(5, 12)) * (random.random((5, 12)) < 0.4)
    items = np.array([1, 4, 5, 11])
    expected = (histories @ dense.sum(axis=0))[:, items]
    found = (first + second).sums(csr_array(histories), items)
    np.testing.assert_allclose(found, np.stack([expected, -expected], axis=1), atol=1e-5)
