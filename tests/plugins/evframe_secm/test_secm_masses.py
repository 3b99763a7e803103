"""The masses of labelled rows."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from evframe_secm import SECM, _kernels, _labeled_rows, _simplex
from tests.support import assert_valid


def fixed(x, label, **settings):
    """The masses of one labelled row, with the centres of classes 1 and 2 held at 0 and 2."""
    model = SECM(2, init=[[0], [2]], max_iter=0, **{"delta": 10, "gamma": 2, **settings})
    model.fit([[x], [0], [2]], labels=[label, 1, 2])
    assert_valid(model.partition_)
    return model.partition_.masses[0]


def test_a_strong_label():
    masses = fixed(0.5, 2)
    assert_allclose(masses, [0, 0, 4 / 11, 7 / 11], atol=1e-15)
    model = SECM(2, init=[[0], [2]], max_iter=0, delta=10, gamma=2)
    alone = model.fit([[0.5], [0]], labels=[1, None])  # the spare cluster is 0, so 1 lies at 2
    assert alone.objective_ == pytest.approx(25 / 22, rel=1e-12)


def test_the_heuristic_clips_the_unbounded_solution():
    a, g = np.array([100, 0.25, 2.25, 0.5]), np.array([0, 0, 2, 1])
    system = np.block([[np.diag(2 * a), -np.ones((4, 1))], [np.ones((1, 4)), 0]])
    unbounded = np.linalg.solve(system, [*g, 1])[:4]
    assert unbounded[1] == pytest.approx(-0.27543, abs=1e-5)
    clipped = unbounded.clip(0)
    assert_allclose(fixed(0.5, 2, solver="heuristic"), clipped / clipped.sum(), atol=1e-14)


def test_a_label_against_a_row_on_a_centre():
    # Free mass on {1} pins lambda at 0, so m({2}) = 2 / (2 * 4) and m({1,2}) = 1 / (2 * 2).
    for solver in "exact", "heuristic":
        assert_allclose(fixed(0, 2, solver=solver), [0, 0.5, 0.25, 0.25], atol=1e-15)


@pytest.mark.parametrize("r", [0, 1, 2.5])
def test_a_vague_label_is_rewarded_by_the_consistency_measure(r):
    rewards = 2 * np.array([0, 1, 1, 2 ** (r / 2) / 2**r])
    expected = by_bisection([100, 0.25, 2.25, 0.5], rewards, 2)
    assert_allclose(fixed(0.5, {1, 2}, r=r), expected, atol=1e-12)


def by_bisection(costs, rewards, beta):
    """The stationary masses, with lambda found in 90-digit arithmetic."""
    with localcontext(prec=90):
        slopes, gains = [Decimal(beta * a) for a in costs], [*map(Decimal, rewards)]
        low, high = -max(gains), max(slopes)
        for _ in range(300):
            middle = (low + high) / 2
            ratios = [min(max(g + middle, 0) / a, 2) for g, a in zip(gains, slopes, strict=True)]
            masses = np.array(ratios, dtype=float) ** (1 / (beta - 1))
            low, high = (middle, high) if masses.sum() < 1 else (low, middle)
    return masses


def problem(seed, n_sets, n_rows):
    rng = np.random.default_rng(seed)
    costs = 10 ** rng.uniform(-2, 2, (n_rows, n_sets))
    costs[rng.random(costs.shape) < 0.1] = 1e-30
    rewards = 10 ** rng.uniform(-2, 3) * rng.choice([0, 1 / 3, 0.5, 0.7, 1], (3, n_sets))
    return costs, rewards, rng.integers(3, size=n_rows)


@given(st.integers(0, 10**6), st.integers(1, 9), st.just(2) | st.floats(1.01, 6))
def test_the_exact_solver_finds_the_minimiser(seed, n_sets, beta):
    costs, rewards, codes = problem(seed, n_sets, 3)
    expected = [by_bisection(a, rewards[k], beta) for a, k in zip(costs, codes, strict=True)]
    assert_allclose(_simplex.exact(costs, rewards, codes, beta), expected, atol=1e-9)


@given(st.integers(0, 10**6), st.integers(1, 20))
def test_the_kernel_agrees_with_its_twin_and_the_heuristic_never_beats_them(seed, n_sets):
    costs, rewards, codes = problem(seed, n_sets, 50)
    exact = _simplex.exact(costs, rewards, codes, 2)
    assert_allclose(_kernels.exact(costs, rewards, codes, np.argsort(-rewards)), exact, atol=1e-12)
    heuristic = _simplex.heuristic(costs, rewards, codes)
    assert heuristic.min() >= 0
    assert_allclose(heuristic.sum(axis=1), 1)
    best, other = ((costs * m**2 - rewards[codes] * m).sum(axis=1) for m in (exact, heuristic))
    assert (best <= other + 1e-9).all()


@given(st.integers(0, 10**6), st.integers(0, 40), st.sampled_from([0, 0.3, 1]))
def test_the_labelled_rows_are_gathered_and_rewarded_alike_by_both_twins(seed, n_rows, share):
    rng = np.random.default_rng(seed)
    X, rewards, codes = problem(seed, 5, n_rows)
    codes[rng.random(n_rows) >= share] = -1
    kept = [i for i in range(n_rows) if codes[i] != -1]
    earned = sum(X[i] @ rewards[codes[i]] for i in kept)
    for steps in _kernels, _labeled_rows:
        rows, labels = steps.gathered(X, codes)
        assert (rows.tolist(), labels.tolist()) == (X[kept].tolist(), codes[kept].tolist())
        assert steps.earned(rows, rewards, labels) == pytest.approx(earned, rel=1e-12)
