"""With ``delta``, the empty set is kept for rows that have no others near them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from evframe_evclus import EVCLUS, hooks

RANDOM = np.random.default_rng(0)
ORDINARY = RANDOM.normal(np.repeat(3 * np.eye(2, 30), 60, axis=0))
X = np.vstack([ORDINARY, np.full(30, 10)])


def fit(table=X, **settings):
    (algorithm,) = hooks.evframe_algorithms()
    return EVCLUS(2, n_init=2, random_state=0, **{**algorithm.recommended, **settings}).fit(table)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_only_the_isolated_row_is_an_outlier(metric):
    table = X if metric == "euclidean" else cdist(X, X)
    assert (fit(table, metric=metric, delta=None).partition_.status() == "outlier").mean() > 0.1
    model = fit(table, metric=metric)
    for partition in (model.partition_, model.predict_mass(table)):
        assert np.flatnonzero(partition.status() == "outlier").tolist() == [len(ORDINARY)]


def test_an_ordinary_row_is_normalised_and_keeps_its_cluster():
    plain, model = fit(delta=None), fit()
    kept = plain.partition_.masses[:-1, 1:]
    assert_allclose(model.partition_.masses[:-1, 1:], kept / kept.sum(axis=1, keepdims=True))
    assert_array_equal(model.labels_, plain.labels_)
    assert_array_equal(model.predict(X), plain.predict(X))


def test_a_spared_row_with_no_other_mass_is_vacuous():
    assert fit(delta=1e6).predict_mass(np.full((1, 30), 1e3)).masses.tolist() == [[0, 0, 0, 1]]
