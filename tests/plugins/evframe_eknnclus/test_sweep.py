import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from evframe_eknnclus._kernels import sweep
from evframe_eknnclus._solver import Network


def plain_sweep(order, labels, weights):
    """What the kernel does to the labels, on a dense n x n table."""
    for row in order:
        totals = np.bincount(labels, weights[row])
        if totals.max() > totals[labels[row]] * (1 + 1e-12):
            labels[row] = totals.argmax()


@given(st.integers(0, 999), st.floats(0.05, 1), st.booleans())
def test_the_kernel_agrees_with_its_twin_and_skips_only_settled_rows(seed, density, mutual):
    random = np.random.default_rng(seed)
    weights = random.random((30, 30)) * (random.random((30, 30)) < density) * (1 - np.eye(30))
    network, heard = Network(sparse.csr_array(weights)), weights + mutual * weights.T
    labels, leads, energy = np.arange(30, dtype=np.uint32), np.full(30, -np.inf), 0.0
    for _ in range(5):
        order, expected = random.permutation(np.flatnonzero(leads < 0)), labels.copy()
        plain_sweep(order, expected, heard)
        change = sweep(order, labels, leads, network.heard, network.heard_by, mutual)
        assert_array_equal(labels, expected)
        energy += change
        assert energy == pytest.approx(-weights[labels[:, None] == labels].sum() / 2)
        assert change <= 0 or not mutual

        plain_sweep(np.flatnonzero(leads >= 0), expected, heard)
        assert_array_equal(labels, expected)


def test_a_tie_keeps_the_current_cluster():
    network = Network(sparse.csr_array([[0, 0.1, 0.2, 0.3], *np.zeros((3, 4))]))
    labels = np.array([3, 1, 1, 3], dtype=np.uint32)
    sweep(np.arange(4), labels, np.zeros(4), network.heard, network.heard_by, False)
    assert labels.tolist() == [3, 1, 1, 3]
