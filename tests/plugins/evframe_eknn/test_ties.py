"""Tied neighbours share their weight."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.preprocessing import scale

from evframe_eknn import EKNN


def ratings(n_rows, n_columns, levels, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(1, levels + 1, (n_rows, n_columns)).astype(float)
    score = scale(X[:, 0] + X[:, 1]) + rng.normal(size=n_rows)
    return X, np.digitize(score, [-0.5, 0.5])


def plain_weights(squared, y, count, gamma):
    last = np.sort(squared)[count - 1]
    nearer, tied = squared < last, squared == last
    shares = nearer + tied * (count - nearer.sum()) / tied.sum()
    return np.bincount(y, -shares * np.log(1 - 0.95 * np.exp(-gamma * squared)), 3)


def weights_of(masses):
    return np.log1p(masses.singletons() / masses.mass(masses.frame.omega)[:, None])


@pytest.mark.parametrize(("n_columns", "levels"), [(2, 5), (4, 3), (20, 2)])
@pytest.mark.parametrize("count", [1, 5])
def test_a_tie_shares_the_places_that_are_left(n_columns, levels, count):
    (X, y), (new, _) = ratings(150, n_columns, levels), ratings(30, n_columns, levels, seed=1)
    model = EKNN(count, gamma=0.3).fit(X, y)
    expected = [plain_weights(row, y, count, 0.3) for row in cdist(new, X, "sqeuclidean")]
    np.testing.assert_allclose(weights_of(model.predict_mass(new)), expected, atol=1e-9)

    listed = model.neighbor_weights(new, ties=True)
    totals = [
        np.bincount(y[n], w, 3) for n, w in zip(listed.neighbors, listed.weights, strict=True)
    ]
    np.testing.assert_allclose(totals, expected, atol=1e-9)

    others = cdist(X, X, "sqeuclidean") + 1e6 * np.eye(len(X))
    expected = [plain_weights(row, y, count, 0.3) for row in others]
    np.testing.assert_allclose(weights_of(model.loo_masses_), expected, atol=1e-9)


@pytest.mark.parametrize(
    "metric",
    ["euclidean", "manhattan", "chebyshev", "cosine", "mahalanobis", "learn", "precomputed"],
)
@pytest.mark.parametrize("soft", [False, True])
def test_row_order_changes_nothing(metric, soft):
    X, y = ratings(700 if metric == "manhattan" else 120, 3, 4)

    def fitted(order):
        rows, back = scale(X[order]), np.argsort(order)
        rows = cdist(rows, rows) if metric == "precomputed" else rows
        labels = [{0, 1} if row % 7 == 0 else y[row] for row in order] if soft else None
        model = EKNN(metric=metric).fit(rows, y[order], soft_labels=labels)
        return (
            model.predict_proba(rows)[back],
            model.loo_masses_.pignistic()[back],
            model.loo_errors_,
            model.voting_errors_,
        )

    orders = np.argsort(y), np.random.default_rng(0).permutation(len(y))
    for one, other in zip(*map(fitted, orders), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


@pytest.mark.parametrize("soft", [False, True])
def test_classes_with_equal_evidence_go_to_the_first(soft):
    """Class 1 mirrors class 0, so each place between them is a tie that rounding must not break."""
    rng = np.random.default_rng(0)
    half = rng.integers(1, 4, (40, 3)) * 0.1
    X, y = np.vstack([half, half * [-1, 1, 1]]), np.repeat([0, 1], 40)
    between = rng.integers(0, 9, (300, 3)) * [0, 0.05, 0.05]
    model = EKNN(9, gamma=3.0).fit(X, y, soft_labels=[{k} for k in y] if soft else None)
    assert not model.predict(between).any()
    assert not model.predict_proba(between).argmax(axis=1).any()
