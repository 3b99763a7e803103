import tracemalloc

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import CredalPartition, EvframeWarning, InputError, MassFunction, combine
from evframe.learning import Cancelled, listen_to_progress
from evframe_eknnclus import EKNNClus, estimator
from tests.support import assert_valid, case_name, columns, reference

RESTLESS = np.array(
    [
        *[(0, 0, 0), (140, -100, 30), (180, 40, -70), (130, 60, 120), (80, 60, 0), (80, 60, 1)],
        *[(60, -70, 30), (60, -70, 31), (200, -50, 40), (200, -50, 41)],
    ]
)


def blobs(n=90, d=2, seed=0):
    return make_blobs(n, d, centers=4, cluster_std=1.5, random_state=seed)[0]


def plain_weights(X, count, quantile=0.9, power=2):
    distances = cdist(X, X) + np.diag([np.inf] * len(X))
    near = distances <= np.sort(distances, axis=1)[:, count - 1, None]
    gamma = 1 / np.quantile(distances[near] ** power, quantile)
    return -np.log1p(-np.maximum(np.exp(-gamma * distances**power), 1e-6)) * near


def assert_settled(model, weights):
    totals = weights @ np.eye(model.n_clusters_)[model.labels_]
    own = totals[np.arange(len(totals)), model.labels_]
    assert_allclose(own, totals.max(axis=1))
    assert model.objective_ == pytest.approx(-own.sum() / 2)
    expected = CredalPartition.from_weights(model.partition_.frame, totals)
    assert_allclose(model.partition_.masses, expected.masses, atol=1e-9)


@pytest.mark.parametrize("case", reference("eknnclus")["cases"], ids=case_name)
def test_it_matches_evclust(case):
    model = EKNNClus(case["K"], quantile=case["q"], power=case["b"], random_state=0).fit(case["X"])
    assert adjusted_rand_score(case["labels"], model.labels_) == 1
    assert model.scale_ ** -case["b"] == pytest.approx(case["gamma"], rel=1e-8)
    assert -model.objective_ == pytest.approx(case["criterion"], rel=1e-8)
    ours = dict(zip(case["labels"], model.labels_, strict=True))
    focal = [[ours[k] for k in members] for members in case["focal"]]
    assert_allclose(columns(model.partition_, focal), case["mass"], rtol=1e-8, atol=1e-10)
    assert model.converged_
    assert not model.symmetrized_


@given(st.integers(0, 999), st.integers(1, 40), st.floats(0.1, 1), st.floats(0.5, 3))
def test_no_row_would_move(seed, count, quantile, power):
    X = blobs(41, seed=seed)
    model = EKNNClus(count, quantile=quantile, power=power, n_init=1, random_state=seed).fit(X)
    weights = plain_weights(X, count, quantile, power)
    assert_settled(model, (weights + weights.T) / 2 if model.symmetrized_ else weights)
    assert_valid(model.partition_)
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()


def test_the_run_of_lowest_energy_is_kept():
    model = EKNNClus(8, n_init=6, random_state=0).fit(blobs(200))
    ends = [curve[-1] for curve in model.energy_curves_]
    assert len(ends) == 6
    assert model.objective_ == ends[0] == min(ends) < max(ends)
    assert model.n_iter_ == len(model.energy_curves_[0]) - 1
    assert_array_equal(model.labels_, model.partition_.hard())


def test_results_depend_on_the_seed_and_not_on_the_workers():
    X = blobs(300)
    one, two = (EKNNClus(8, random_state=1, n_jobs=n_jobs).fit(X) for n_jobs in (1, 2))
    assert one.partition_ == two.partition_ != EKNNClus(8, random_state=2).fit(X).partition_


@pytest.mark.slow
def test_runs_spread_over_a_dask_cluster():
    from distributed import Client

    X = blobs(300)
    options = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**options), joblib.parallel_config(backend="dask"):
        spread = EKNNClus(8, random_state=1).fit(X)
    assert spread.partition_ == EKNNClus(8, random_state=1).fit(X).partition_


def test_a_new_row_gets_dempsters_combination_of_its_neighbours():
    X, new = blobs(), blobs(12, seed=0) + 0.5
    model = EKNNClus(9, random_state=0).fit(X)
    frame, found = model.partition_.frame, model.predict_mass(new)
    for row, distances in enumerate(cdist(new, X)):
        support = np.maximum(np.exp(-((distances / model.scale_) ** 2)), 1e-6)
        nearest = np.argsort(distances)[:9]
        expected = combine(
            [MassFunction.simple(frame, model.labels_[j], support[j]) for j in nearest]
        )
        assert_allclose(found.masses[row], [expected[A] for A in found.focal_sets], atol=1e-12)
    assert_array_equal(model.predict(new), found.hard())


@pytest.mark.parametrize("far", [1e6, 1e200])
def test_a_far_row_is_all_but_unknown(far):
    model = EKNNClus(9, random_state=0).fit(blobs())
    masses = model.predict_mass([[far, far]])
    assert masses.mass(masses.frame.omega) == pytest.approx([1], abs=1e-5)
    assert masses.status() == ["ambiguous"]


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_precomputed_distances_give_the_same_partition(metric):
    X, new = blobs(), blobs(7, seed=1)
    direct = EKNNClus(metric=metric, random_state=0).fit(X)
    model = EKNNClus(metric="precomputed", random_state=0).fit(cdist(X, X, metric))
    assert_allclose(model.partition_.masses, direct.partition_.masses)
    found = model.predict_mass(cdist(new, X, metric))
    assert_allclose(found.masses, direct.predict_mass(new).masses)
    assert model.X_train_.shape == (90, 0)


@pytest.mark.parametrize(("n", "expected"), [(2, 1), (12, 4), (81, 27), (400, 60)])
def test_the_automatic_number_of_neighbours(n, expected):
    assert EKNNClus().fit(blobs(n)).n_neighbors_ == expected


def test_it_is_capped_on_large_data_with_a_warning(monkeypatch):
    monkeypatch.setattr(estimator, "_MOST_AUTOMATIC_LINKS", 16_000)
    with pytest.warns(EvframeWarning, match="40 neighbours instead of 60"):
        assert EKNNClus().fit(blobs(400)).n_neighbors_ == 40


def test_thousands_of_clusters_need_no_dense_table():
    X = blobs(20_000)
    model = EKNNClus(3, n_init=1, random_state=0).fit(X[:50])
    tracemalloc.start()
    model.fit(X).partition_.status()
    model.predict_mass(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.n_clusters_ > 3000
    assert peak < 8 * len(X) * model.n_clusters_ / 10


@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.parametrize(("unit", "origin"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_unit_and_origin_change_nothing(unit, origin, width):
    X = blobs(150, width)
    plain, moved = (EKNNClus(12, random_state=0).fit(x) for x in (X, X * unit + origin))
    assert_allclose(moved.partition_.masses, plain.partition_.masses, atol=1e-5)
    # A fitted row is at distance 0 from itself, which brings in the floor on distances.
    found = moved.predict_mass(X * unit + origin)
    assert_allclose(found.masses, plain.predict_mass(X).masses, atol=1e-5)


def test_constant_and_collinear_columns_and_more_columns_than_rows():
    X, model = load_iris().data, EKNNClus(random_state=0)
    assert model.fit(np.c_[X, np.ones(150)]).partition_ == model.fit(X).partition_
    assert_valid(model.fit(np.c_[X, 2 * X[:, 0]]).partition_)
    assert_valid(model.fit(blobs(6, 20)).partition_)


@pytest.mark.parametrize("X", [np.ones((8, 2)), [[0], [1], [2]]], ids=["identical", "three rows"])
def test_one_cluster_is_a_result(X):
    model = EKNNClus(2, random_state=0).fit(X)
    assert model.n_clusters_ == 1
    assert_valid(model.partition_)
    assert model.partition_.mean_nonspecificity() == 0
    assert not model.predict(X).any()


@pytest.mark.parametrize("seed", range(5))
def test_a_run_that_cannot_settle_finishes_on_symmetrised_weights(seed, recwarn):
    model = EKNNClus(7, quantile=0.5, power=1, random_state=seed).fit(RESTLESS)
    assert model.scale_ == pytest.approx(134.907375632)
    assert model.symmetrized_
    assert model.converged_
    assert model.n_iter_ < 100
    assert not recwarn
    weights = plain_weights(RESTLESS, 7, 0.5, 1)
    assert_settled(model, (weights + weights.T) / 2)


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_every_neighbour_is_a_duplicate(unit):
    X = np.repeat([[0, 0], [9, 9]], 5, axis=0) * unit
    model = EKNNClus(3, random_state=0).fit(X)
    assert_valid(model.partition_)
    assert not {*model.labels_[:5]} & {*model.labels_[5:]}
    assert model.scale_ == pytest.approx(90**0.5 * unit)


def test_when_most_neighbours_are_duplicates_the_others_set_the_scale():
    assert EKNNClus(1).fit([[0]] * 30 + [[10], [12]]).scale_ == 2


@pytest.mark.parametrize("power", [1e-3, 500])
def test_extreme_powers(power):
    assert_valid(EKNNClus(power=power, random_state=0).fit(blobs() * 1e6).partition_)


def test_too_few_sweeps_are_reported():
    with pytest.warns(ConvergenceWarning, match="still changing"):
        model = EKNNClus(10, max_iter=1, random_state=0).fit(blobs(500))
    assert not model.converged_
    assert_valid(model.partition_)
    assert_array_equal(model.labels_, model.partition_.hard())


def test_sweeps_can_be_cancelled():
    def cancel(iteration, energy):
        if energy is not None:
            raise Cancelled

    with listen_to_progress(cancel), pytest.raises(Cancelled):
        EKNNClus().fit(blobs())


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_neighbors": 3}, [[0], [1], [2]], "n_neighbors=3 is too many for 3 rows"),
        ({}, [[0, 1]], "1 sample"),
        ({}, [[0, 1], [2, np.nan]], "NaN at row 1, column 1"),
        ({}, [[0, np.inf], [2, 1]], "infinity at row 0, column 1"),
        ({"metric": "precomputed"}, np.ones((2, 3)), "square"),
        ({"metric": "precomputed"}, [[0, 1], [2, 0]], "symmetric, but row 0, column 1"),
        ({"metric": "precomputed"}, [[0, -1], [-1, 0]], "row 0, column 1 is -1"),
        ({"metric": "cosin"}, np.eye(3), "Did you mean 'cosine'"),
        ({"n_neighbors": 0}, np.eye(3), "n_neighbors must be"),
        ({"quantile": 1.5}, np.eye(3), "quantile must be"),
        ({"power": 0}, np.eye(3), "power must be"),
        ({"n_init": 0}, np.eye(3), "n_init must be"),
    ],
)
def test_bad_input(options, X, message):
    with pytest.raises(InputError, match=message):
        EKNNClus(**options).fit(X)


@parametrize_with_checks([EKNNClus()])
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
