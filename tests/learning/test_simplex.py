from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from evframe import CredalPartition, Frame, InputError, TooLargeError
from evframe.learning import (
    Cancelled,
    PairwiseProblem,
    _simplex,
    listen_to_progress,
    minimize_on_simplex,
)

SETS = [(), (0,), (1,), (2,), (0, 1), (0, 1, 2)]
FORMS = PairwiseProblem.forms(SETS, "bel", "pl")
seeds = st.integers(0, 10**6)


def by_enumeration(Q, b):
    """The kernel's twin, for a definite Q: the best of the minima of all faces."""
    candidates = []
    for size in range(1, len(b) + 1):
        for face in map(list, combinations(range(len(b)), size)):
            system = np.block([[Q[np.ix_(face, face)], np.ones((size, 1))], [np.ones(size), 0]])
            x = np.zeros(len(b))
            x[face] = np.linalg.solve(system, [*-b[face], 1])[:-1]
            candidates += [x] if x.min() >= 0 else []
    return min(candidates, key=lambda x: x @ Q @ x / 2 + b @ x)


def plain_sweep(masses, targets, paired):
    """The sweep kernel's twin."""
    masses = masses.copy()
    for i, row in enumerate(masses):
        design = np.concatenate([FORMS @ masses[j] for j in np.flatnonzero(paired[i])])
        gradient = design.T @ (design @ row - targets[i, paired[i]].ravel())
        curvature = design.T @ design / _simplex.STRIDE
        row[:] = by_enumeration(curvature, gradient - curvature @ row)
    return masses


def values_of(masses):
    return np.einsum("ia,tab,jb->ijt", masses, FORMS, masses)


def random_masses(n, seed):
    return np.random.default_rng(seed).dirichlet(np.full(len(SETS), 0.5), n)


def problem_of(targets, **options):
    """The problem, and how often it asked for each pair."""
    asked = np.zeros(targets.shape[:2], dtype=int)

    def look_up(first, second):
        np.add.at(asked, (first, second), 1)
        return targets[first, second]

    problem = PairwiseProblem(FORMS, look_up, len(targets), n_jobs=1, **options)
    return problem, asked + asked.T


def noisy_targets(n, seed):
    noise = np.random.default_rng(seed).normal(0, 0.05, (n, n, 2))
    return values_of(random_masses(n, seed)) + noise + noise.swapaxes(0, 1)


@given(seeds, st.integers(1, 6), st.booleans())
def test_minimum_is_that_of_the_best_face(seed, f, warm):
    random = np.random.default_rng(seed)
    roots, linear = random.normal(size=(3, f + 1, f)), random.normal(size=(3, f))
    hessians = roots.swapaxes(1, 2) @ roots
    found = minimize_on_simplex(hessians, linear, random.random((3, f)) if warm else None)
    expected = np.array([*map(by_enumeration, hessians, linear)])
    assert_allclose(found, expected, atol=1e-11)
    assert_array_equal(found == 0, expected == 0)


@given(seeds, st.integers(2, 40), st.integers(0, 12), st.booleans(), st.booleans())
def test_singular_problems_leave_no_way_down(seed, f, rank, least_squares, warm):
    random = np.random.default_rng(seed)
    root = random.integers(-1, 2, size=(rank, f)).astype(float)
    linear = random.normal(size=(20, rank)) @ root if least_squares else random.normal(size=(20, f))
    found = minimize_on_simplex(root.T @ root, linear, random.random((20, f)) if warm else None)
    gradients = found @ root.T @ root + linear
    assert found.min() >= 0
    assert_allclose(found.sum(axis=1), 1, atol=1e-14)
    assert_allclose((found * gradients).sum(axis=1), gradients.min(axis=1), atol=1e-10)


@given(seeds, st.integers(1, 6))
def test_diagonal_minimum_is_that_of_the_best_face(seed, f):
    random = np.random.default_rng(seed)
    curvatures, linear = 10 ** random.uniform(-2, 2, (4, f)), random.normal(size=(4, f))
    expected = [by_enumeration(np.diag(q), b) for q, b in zip(curvatures, linear, strict=True)]
    assert_allclose(minimize_on_simplex(curvatures, linear, diagonal=True), expected, atol=1e-12)


def test_diagonals_may_be_zero():
    found = minimize_on_simplex([[0, 0, 4, 8, 0]], [[1, 1e20, 0, 0, 1]], diagonal=True)
    assert_allclose(found, [[5 / 16, 0, 1 / 4, 1 / 8, 5 / 16]])


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_strong_label_of_the_hard_cases(unit):
    costs, reward = np.array([100, 0.25, 2.25, 0.5]), np.array([[0, 0, 1, 0.5]])
    found = minimize_on_simplex(np.diag(2 * costs * unit), -2 * reward * unit)
    assert_allclose(found, [[0, 0, 4 / 11, 7 / 11]], atol=1e-15)


def test_curvatures_of_very_different_sizes_keep_their_digits():
    costs = np.array([1e12, 1e-12, 1, 3e-12])
    found = minimize_on_simplex(np.diag(costs), np.zeros((1, 4)), np.ones((1, 4)))
    assert_allclose(found[0, [1, 3]], [0.75, 0.25], rtol=1e-9)


def test_the_start_decides_between_equal_minima_and_is_not_changed():
    start = np.array([[2.0, 6.0, 0.0]])
    assert_allclose(minimize_on_simplex(np.zeros((3, 3)), [[1, 1, 2]], start), start / 8)
    assert start.sum() == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(2), np.ones((1, 3))), r"\(3, 3\) or \(1, 3, 3\), not \(2, 2\)"),
        ((np.eye(2), np.ones(2)), "linear must be n x f"),
        ((np.eye(2), [[0, np.nan]]), r"linear holds nan at \(0, 1\)"),
        ((np.eye(2), [[0, 0], [0, 0]], [[1, 0], [2, -1]]), "Row 1 of start"),
        ((np.eye(2), [[0, 0]], [[1, 0, 0]]), "start must have the shape"),
    ],
)
def test_bad_quadratics_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        minimize_on_simplex(*arguments)


def test_forms_give_the_pairwise_measures():
    masses = random_masses(5, 0)
    pairwise = CredalPartition(Frame(range(3)), SETS, masses).pairwise()
    forms = PairwiseProblem.forms(SETS, "conflict", "bel", "pl")
    assert_allclose(masses @ forms @ masses.T, [1 - pairwise.pl, pairwise.bel, pairwise.pl])


def test_start_uses_the_smallest_set_of_each_cluster():
    start = PairwiseProblem.start([(0, 1, 2), (0, 1), (2,)], [[0.5, 0.25, 0.25]])
    assert_array_equal(start, [[0, 0.75, 0.25]])


@given(st.integers(1, 30), st.integers(1, 35), seeds)
def test_every_row_gets_its_partners_and_each_pair_is_asked_once(n, k, seed):
    problem, asked = problem_of(np.zeros((n, n, 2)), n_partners=k, random_state=seed)
    assert problem.n_partners == min(k + k % 2, n - 1)
    assert asked.max() <= 1
    assert_array_equal(asked.sum(axis=1), problem.n_partners)


@pytest.mark.parametrize("n_partners", [None, 8])
@pytest.mark.parametrize("small_blocks", [False, True])
def test_a_sweep_matches_its_twin(n_partners, small_blocks, monkeypatch):
    if small_blocks:
        monkeypatch.setattr(_simplex, "PAIRS_PER_BLOCK", 40)
        monkeypatch.setattr(_simplex, "OPERATIONS_PER_REPORT", 1000)
    targets, start = noisy_targets(15, 0), random_masses(15, 1)
    problem, asked = problem_of(targets, n_partners=n_partners, random_state=0)
    solution, paired = problem.solve(start, max_iter=1), asked > 0
    assert_allclose(solution.masses, plain_sweep(start, targets, paired), atol=1e-5)
    errors = (values_of(solution.masses) - targets)[paired]
    assert solution.objective == pytest.approx(np.sum(errors**2) / 2, rel=1e-12)
    assert problem.target_norm == pytest.approx(np.sum(targets[paired] ** 2) / 2, rel=1e-12)
    assert (solution.n_iter, solution.converged) == (1, False)


@given(seeds, st.sampled_from([None, 2, 10]))
def test_the_objective_never_rises(seed, n_partners):
    problem, _ = problem_of(noisy_targets(20, seed), n_partners=n_partners, random_state=seed)
    start = random_masses(20, seed + 1)
    reported = [problem.objective(start)]
    with listen_to_progress(lambda _, objective: reported.append(objective)):
        solution = problem.solve(start, max_iter=30, tol=0)
    assert len(reported) == 31
    assert np.diff(reported).max() <= 1e-12
    assert reported[-1] == pytest.approx(solution.objective, abs=1e-10)


def test_exact_targets_are_met_and_place_new_rows():
    truth = random_masses(40, 2)
    problem, _ = problem_of(values_of(truth)[:30, :30])
    solution = problem.solve(0.7 * truth[:30] + 0.3 * random_masses(30, 3))
    assert solution.converged
    assert_allclose(values_of(solution.masses), values_of(truth[:30]), atol=1e-3)
    placed = PairwiseProblem.place(FORMS, truth[:30], values_of(truth)[30:, :30])
    assert_allclose(placed, truth[30:], atol=1e-6)


def test_placing_takes_the_most_even_of_equal_answers():
    forms = PairwiseProblem.forms([(0,), (1,), (2,)], "bel")
    assert_allclose(PairwiseProblem.place(forms, [[1, 0, 0]], [[[0.2]]]), [[0.2, 0.4, 0.4]], 1e-6)


def test_a_solve_can_be_cancelled():
    def cancel(iteration, objective):
        raise Cancelled

    problem, _ = problem_of(noisy_targets(5, 0))
    with listen_to_progress(cancel), pytest.raises(Cancelled):
        problem.solve(random_masses(5, 0))


def test_bad_problems_are_refused():
    with pytest.raises(TooLargeError, match="100,000 rows with 99,999 partners"):
        PairwiseProblem(FORMS, np.add, 100_000)
    with pytest.raises(TooLargeError, match="513 focal sets"):
        PairwiseProblem.forms([(k,) for k in range(513)], "pl")
    with pytest.raises(InputError, match="Unknown measure 'belief'"):
        PairwiseProblem.forms(SETS, "belief")
    with pytest.raises(InputError, match="symmetric"):
        PairwiseProblem([[[0, 1], [0, 0]]], np.add, 3)
    with pytest.raises(InputError, match="at least 1, not 0"):
        PairwiseProblem(FORMS, np.add, 3, n_partners=0)
    with pytest.raises(InputError, match=r"return the shape \(3, 2\)"):
        PairwiseProblem(FORMS, np.add, 3)
    with pytest.raises(InputError, match="targets holds inf"):
        problem_of(np.full((3, 3, 2), np.inf))
    with pytest.raises(InputError, match="n x 4 x 2"):
        PairwiseProblem.place(FORMS, random_masses(4, 0), np.zeros((1, 3, 2)))
