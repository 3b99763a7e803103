import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from evframe import EvframeWarning, InputError
from evframe_ecm import ECM
from evframe_fcm import FCM, hooks
from tests.support import assert_valid

IRIS = load_iris().data
START = IRIS[[0, 60, 120]] + 0.05
both_metrics = pytest.mark.parametrize("metric", ["euclidean", "adaptive"])


def textbook(X, centers, beta, adaptive, n_iter):
    """Fuzzy c-means, or Gustafson-Kessel, cluster by cluster."""
    d = X.shape[1]
    metrics = [np.eye(d)] * len(centers)
    for iteration in range(n_iter + 1):
        residuals = [X - center for center in centers]
        squares = np.array([(r @ S * r).sum(1) for r, S in zip(residuals, metrics, strict=True)])
        u = 1 / ((squares[:, None] / squares) ** (1 / (beta - 1))).sum(axis=1)
        if iteration == n_iter:
            return centers, u.T, (u**beta * squares).sum()
        if adaptive:
            spreads = [r.T * w @ r for r, w in zip(residuals, u**beta, strict=True)]
            metrics = [np.linalg.det(C) ** (1 / d) * np.linalg.inv(C) for C in spreads]
        centers = np.array([np.average(X, axis=0, weights=w) for w in u**beta])
    raise AssertionError


def test_it_keeps_to_scikit_learns_conventions():
    check_estimator(FCM(n_init=1))


@both_metrics
@pytest.mark.parametrize("beta", [1.3, 2, 3])
def test_each_iteration_is_the_textbooks(beta, metric):
    fcm = FCM(beta=beta, metric=metric, init=START, tol=0, max_iter=6).fit(IRIS)
    centers, memberships, objective = textbook(IRIS, START, beta, metric == "adaptive", 6)
    assert_allclose(fcm.cluster_centers_, centers, rtol=1e-9)
    assert_allclose(fcm.partition_.masses, memberships, rtol=1e-8)
    assert fcm.objective_ == pytest.approx(objective, rel=1e-9)


@both_metrics
def test_the_default_tolerance_reaches_the_fixed_point(metric):
    fcm = FCM(metric=metric, init=START).fit(IRIS)
    centers = textbook(IRIS, START, 2, metric == "adaptive", 300)[0]
    assert_allclose(fcm.cluster_centers_, centers, rtol=0, atol=1e-4)


def test_the_partition_is_bayesian_and_predictions_repeat_it():
    fcm = FCM(random_state=0).fit(IRIS)
    assert fcm.partition_.focal_sets == ({0}, {1}, {2})
    assert fcm.predict_mass(IRIS) == fcm.partition_
    assert_array_equal(fcm.predict(IRIS), fcm.labels_)
    assert_allclose(fcm.predict_mass(fcm.cluster_centers_).masses, np.eye(3), atol=1e-15)
    assert_valid(fcm.predict_mass([[1e200, 0, 0, 0]]))


def test_it_cannot_tell_an_outlier_from_a_row_in_the_middle():
    wing = np.array([[2, 0], [3, 1], [3, -1], [4, 0], [3, 0]])
    X = np.vstack([wing, -wing, [[0, 0], [0, 9]]])
    start = [[3, 0], [-3, 0]]
    assert_allclose(FCM(2, init=start).fit(X).partition_.masses[-2:], 0.5, atol=1e-6)
    assert ECM(2, init=start).fit(X).partition_.status()[-2:].tolist() == ["ambiguous", "outlier"]


@both_metrics
@pytest.mark.parametrize(("unit", "origin"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_a_change_of_unit_or_origin(unit, origin, metric):
    plain, moved = (FCM(metric=metric, random_state=0).fit(X) for X in (IRIS, IRIS * unit + origin))
    assert_allclose(moved.partition_.masses, plain.partition_.masses, rtol=0, atol=1e-5)


def test_degenerate_tables():
    with pytest.warns(EvframeWarning, match="almost flat|directions"):
        assert_valid(FCM(metric="adaptive", random_state=0).fit(IRIS[:, [0, 1, 1]]).partition_)
    assert_allclose(FCM(1).fit(IRIS).cluster_centers_, [IRIS.mean(axis=0)])
    with pytest.raises(InputError, match="2 distinct rows"):
        FCM().fit(np.repeat([[0, 0], [1, 1]], 5, axis=0))
    with pytest.raises(InputError, match="infinity at row 1, column 0"):
        FCM().fit([[0], [np.inf], [1], [2]])
    with pytest.raises(InputError, match="beta must be"):
        FCM(beta=1).fit(IRIS)


def test_the_example_needs_the_adaptive_metric():
    (example,) = hooks.evframe_datasets()
    table = example.load()
    X = np.column_stack([table["x"], table["y"]])
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    stretched, circular = (
        adjusted_rand_score(table["stripe"], FCM(metric=metric, random_state=0).fit_predict(X))
        for metric in ("adaptive", "euclidean")
    )
    assert stretched > 0.95
    assert circular < 0.6
