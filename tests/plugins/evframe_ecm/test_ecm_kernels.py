"""The compiled passes against their NumPy twins."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from evframe import Frame, InputError
from evframe.learning import RowBlocks, choose_focal_sets
from evframe_ecm import Criterion, Prototypes


def twins(n_clusters, empty=True, **settings):
    frame = Frame(range(n_clusters))
    sets = choose_focal_sets("full", frame, n_rows=1, empty=empty)
    made = [Criterion(frame, sets, n_cells=n, **settings) for n in (10**9, 0)]
    assert [criterion.compiled for criterion in made] == [True, False]
    return made


def assert_same_sums(ours, theirs):
    for name, expected in vars(theirs).items():
        assert_allclose(getattr(ours, name), expected, rtol=1e-9, atol=1e-10, err_msg=name)


@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([0, 1, 17, 64, 65, 300]),
    d=st.integers(1, 9) | st.sampled_from([16, 35]),
    c=st.integers(1, 5) | st.just(8),
    beta=st.sampled_from([2, 1.5, 1.2, 1.1, 1.05, 3, 1.001]) | st.floats(1.01, 20),
    adaptive=st.booleans(),
    empty=st.booleans(),
)
def test_every_pass_agrees(seed, n, d, c, beta, adaptive, empty):
    rng = np.random.default_rng(seed)
    X, centers, roots = rng.normal(size=(n, d)), rng.normal(size=(c, d)), rng.normal(size=(c, d, d))
    X[:1] = centers[0]
    at = Prototypes.at(centers, roots @ roots.mT + np.eye(d) if adaptive else None)
    compiled, plain = twins(c, empty, alpha=1.3, beta=beta, delta=3)
    assert_allclose(compiled.costs(at, X), plain.costs(at, X), rtol=1e-11)
    masses = plain.masses(at, X)
    assert_allclose(compiled.masses(at, X), masses, rtol=1e-9, atol=1e-300)
    for skip in None, rng.random(n) < 0.3:
        assert_same_sums(compiled.sums(at, X, skip), plain.sums(at, X, skip))
    given_masses = rng.dirichlet(np.ones(masses.shape[1]), n) * (rng.random(masses.shape) < 0.7)
    assert_same_sums(compiled.sums_of(at, X, given_masses), plain.sums_of(at, X, given_masses))
    rows = RowBlocks(X)
    assert_array_equal(
        compiled.labels(at, rows, given_masses), plain.labels(at, rows, given_masses)
    )


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("gap", [0, 1e-12, 1e-7, 1e-3, 0.02])
def test_rows_close_to_the_centre_of_a_set_keep_their_digits(gap, adaptive):
    rng = np.random.default_rng(0)
    centers, roots = np.array([[0.0, 0], [8, 2], [2, 16]]), rng.normal(size=(3, 2, 2))
    at = Prototypes.at(centers, roots @ roots.mT + np.eye(2) if adaptive else None)
    X = np.array([[4, 1], [1, 8], [5, 9]]) + gap * rng.normal(size=(3, 2))
    compiled, plain = twins(3, delta=5)
    assert_allclose(compiled.costs(at, X), plain.costs(at, X), rtol=1e-11)
    assert_same_sums(compiled.sums(at, X), plain.sums(at, X))


def test_labels_found_directly_are_those_of_the_masses():
    rng = np.random.default_rng(0)
    rows, at = RowBlocks(rng.normal(size=(1000, 3))), Prototypes.at(rng.normal(size=(4, 3)))
    compiled, plain = twins(4, delta=2)
    assert_array_equal(compiled.labels(at, rows), plain.labels(at, rows, plain.masses(at, rows.X)))


def test_a_partition_of_many_blocks_has_each_rows_own_masses_and_label():
    rng = np.random.default_rng(0)
    X, at = rng.normal(size=(70_001, 3)), Prototypes.at(rng.normal(size=(3, 3)))
    compiled, plain = twins(3, delta=2)
    rows, expected = RowBlocks(X).beside(np.arange(len(X))), plain.masses(at, X)
    assert_allclose(compiled.partition(at, rows).masses, expected, rtol=1e-9)
    assert_array_equal(compiled.labels(at, rows), (expected @ plain.shares).argmax(axis=1))


def test_prototypes_that_were_changed_in_place_are_read_again():
    at = Prototypes.at([[0.0], [2.0]])
    for place, criterion in enumerate(twins(2, empty=False), start=3):
        criterion.costs(at, np.zeros((1, 1)))
        at.offsets[0] = -place - at.origin
        assert criterion.costs(at, np.zeros((1, 1)))[0, 0] == place**2


@pytest.mark.parametrize("empty", [True, False])
@pytest.mark.parametrize("beta", [1.001, 1.7, 2])
def test_extreme_rows_agree(beta, empty):
    X, at = np.array([[0], [1], [0.5], [1e-170], [1e9], [-1e200]]), Prototypes.at([[0], [2]])
    compiled, plain = twins(2, empty, beta=beta, delta=10)
    assert_allclose(compiled.masses(at, X), plain.masses(at, X), rtol=1e-9, atol=1e-305)


def test_arrays_that_would_be_read_out_of_bounds_are_refused():
    (compiled, _), at = twins(2), Prototypes.at([[0], [2]])
    with pytest.raises(InputError, match=r"shape \(3, 2\)"):
        compiled.sums(at, np.zeros((3, 2)))
    with pytest.raises(InputError, match="2 clusters cannot have 3 centres"):
        compiled.sums(Prototypes.at([[0], [1], [2]]), np.zeros((3, 1)))
    with pytest.raises(InputError, match=r"shape \(2, 4\)"):
        compiled.sums_of(at, np.zeros((3, 1)), np.zeros((2, 4)))
    with pytest.raises(InputError, match=r"shape \(3, 9\)"):
        compiled.labels(at, RowBlocks(np.zeros((3, 1))), np.zeros((3, 9)))


@pytest.mark.slow
def test_kernels_run_where_no_cache_can_be_written():
    script = """
import numpy as np
from numba.core import caching
def read_only(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = read_only
from evframe_secm import SECM
X = np.random.default_rng(0).normal(size=(70_000, 4))
SECM(n_init=1, tol=1e-3).fit(X, labels=np.where(X[:, 0] > 2, 1, np.nan))
from evframe_ecm import _kernels
assert _kernels._sums.signatures and _kernels._sums.stats.cache_path is None
"""
    subprocess.run([sys.executable, "-c", script], check=True)
