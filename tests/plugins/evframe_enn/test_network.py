"""The forward and backward passes, and their compiled twins."""

from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from evframe import Frame, MassFunction, combine
from evframe.learning import RowBlocks
from evframe_enn import EvidentialNetwork, _kernels, _network, _solver
from tests.support import assert_valid, columns, reference


def fitted(network):
    model = EvidentialNetwork()
    model.prototypes_, model.gamma_, model.alpha_, model.memberships_ = network
    model.classes_ = np.arange(network.memberships.shape[1])
    model.n_features_in_ = network.prototypes.shape[1]
    return model


def problem(n_rows, n_features, n_prototypes, n_classes):
    rng = np.random.default_rng(n_rows)
    table = rng.normal(size=(n_prototypes, n_features + 2 + n_classes))
    table[:, n_features] -= np.log(n_features)
    return table, rng.normal(size=(n_rows, n_features)), rng.integers(n_classes, size=n_rows)


@pytest.mark.parametrize("copies", [1, 500], ids=["numpy", "compiled"])
def test_the_forward_pass_matches_the_reference(copies):
    case = reference("later")["evidential_nn"]
    shares = np.square(case["beta"])
    network = _network.Network(
        np.array(case["prototypes"]),
        0.5 * np.square(case["gamma"]),
        0.99 * expit(case["alpha"]),
        shares / shares.sum(axis=1, keepdims=True),
    )
    masses = fitted(network).predict_mass(case["X"] * copies)
    assert_valid(masses)
    assert_allclose(columns(masses, case["focal"]), case["mass"] * copies, rtol=0, atol=1e-9)


def test_the_masses_are_dempsters_combination_of_the_prototypes():
    table, X, _ = problem(5, 2, 6, 4)
    network, frame = _solver.decode(table, 2), Frame(range(4))
    for x, found in zip(X, fitted(network).predict_mass(X), strict=True):
        sources = []
        for prototype, gamma, alpha, shares in zip(*network, strict=True):
            s = alpha * np.exp(-gamma * ((x - prototype) ** 2).sum())
            sources.append(MassFunction(frame, {**dict(enumerate(s * shares)), frame.omega: 1 - s}))
        expected = reduce(lambda a, b: combine([a, b]), sources)
        assert dict(found.items()) == pytest.approx(dict(expected.items()), rel=1e-10)


@pytest.mark.parametrize("shape", [(20, 1, 1, 2), (30, 3, 4, 3), (700, 2, 5, 6)])
def test_the_gradient_matches_finite_differences(shape):
    table, X, codes = problem(*shape)
    arguments = (table + 0.3, RowBlocks(X).beside(codes, np.linspace(0, 2, len(X))), 0.05)

    def value(step):
        return _solver.objective(table.ravel() + step, *arguments)[0]

    expected = [(value(step) - value(-step)) / 2e-6 for step in 1e-6 * np.eye(table.size)]
    assert_allclose(_solver.objective(table.ravel(), *arguments)[1], expected, rtol=0, atol=1e-8)


def test_the_error_is_that_of_the_pignistic_probabilities():
    table, X, codes = problem(40, 3, 5, 4)
    network = _solver.decode(table, 3)
    expected = ((fitted(network).predict_proba(X) - np.eye(4)[codes]) ** 2).sum()
    assert _network.error_and_gradient(network, X, codes, np.ones(len(X)))[0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("shape", [(1, 1, 1, 2), (128, 3, 4, 3), (301, 17, 9, 5), (50, 2, 300, 2)])
def test_the_kernels_match_numpy(shape):
    table, X, codes = problem(*shape)
    X[-1] += 6  # weights so small that 1 + weight would lose them
    network = _solver.decode(table, shape[1])
    assert_allclose(_kernels.weights(network, X), _network.weights(network, X), rtol=1e-12)
    assert_allclose(
        _kernels.error_and_gradient(network, X, codes, np.linspace(0, 2, len(X))),
        _network.error_and_gradient(network, X, codes, np.linspace(0, 2, len(X))),
        rtol=1e-9,
        atol=1e-12,
    )


@pytest.mark.parametrize("passes", [_network, _kernels])
def test_a_thousand_agreeing_prototypes_do_not_overflow(passes):
    memberships = np.repeat([[1.0, 0], [0, 1]], [501, 500], axis=0)
    network = _network.Network(np.zeros((1001, 1)), np.ones(1001), np.full(1001, 0.99), memberships)
    X = np.array([[0], [1e300]])
    assert_allclose(passes.weights(network, X), [np.log(100) * np.array([501, 500]), [0, 0]])
    error = passes.error_and_gradient(network, X[:1], np.array([0]), np.ones(1))[0]
    assert error == pytest.approx(2 / 101**2)
