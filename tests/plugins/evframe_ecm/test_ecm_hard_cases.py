import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine, make_blobs

from evframe import EvframeWarning, InputError, TooLargeError
from evframe_ecm import ECM
from tests.support import assert_valid

pytestmark = pytest.mark.filterwarnings("error")

IRIS = load_iris().data
START = IRIS[[0, 60, 120]]
both_metrics = pytest.mark.parametrize("metric", ["euclidean", "adaptive"])


def fixed(centers=(0, 2), rows=None, **settings):
    """One feature, with the centres held where they are."""
    centers = np.reshape(centers, (-1, 1))
    model = ECM(len(centers), init=centers, max_iter=0, **{"delta": 10, **settings})
    return model.fit(centers if rows is None else np.reshape(rows, (-1, 1)))


def test_a_row_on_a_centre():
    expected = [[0, 1, 0, 0], [0, 0, 0, 1], np.array([9, 3600, 400, 1800]) / 5809]
    assert_allclose(fixed().predict_mass([[0], [1], [0.5]]).masses, expected, rtol=0, atol=1e-15)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (0.1, 0), (1e-6, 0), (1, 1e9)])
def test_a_row_on_several_centres(unit, origin):
    m = fixed(np.array([-1, 0, 1]) * unit + origin).predict_mass([[origin]])[0]
    assert_allclose([m[1], m[{0, 2}], m[{0, 1, 2}]], [6 / 11, 3 / 11, 2 / 11], rtol=1e-12)


def test_beta_near_one():
    m = fixed(beta=1.001).predict_mass([[0.5]])[0]
    assert m[0] == 1
    assert_allclose(m[{0, 1}], 9.332636185e-302, rtol=1e-9)


@pytest.mark.parametrize("beta", [1, 0.5])
def test_beta_of_one_or_less_is_refused(beta):
    with pytest.raises(InputError, match=f"beta must be .*above 1.*not {beta}"):
        fixed(beta=beta)


def test_a_row_wholly_on_the_empty_set_takes_the_nearest_cluster():
    model, far = fixed(beta=1.001), [[-500], [500]]
    assert_array_equal(model.predict_mass(far).masses[:, 0], 1)
    assert model.predict(far).tolist() == [0, 1]


@both_metrics
@pytest.mark.parametrize("given", [True, False], ids=["given start", "defaults"])
@pytest.mark.parametrize(("unit", "origin"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_a_change_of_unit_or_origin(unit, origin, given, metric):
    def masses(unit, origin):
        settings = {"init": START * unit + origin, "delta": 10 * unit} if given else {}
        model = ECM(metric=metric, random_state=0, **settings)
        return model.fit(IRIS * unit + origin).partition_.masses

    assert_allclose(masses(unit, origin), masses(1, 0), rtol=0, atol=1e-5)


def test_a_small_delta_draws_a_warning():
    with pytest.warns(
        EvframeWarning, match=r"(8|9)\d% of the rows .*outlier distance, 10, is small"
    ):
        ECM(delta=10, random_state=0).fit(load_wine().data)


@pytest.mark.parametrize("X", [load_wine().data, IRIS * 1e6], ids=["wine", "iris"])
def test_the_default_delta_leaves_few_outliers(X):
    assert np.mean(ECM(random_state=0).fit(X).partition_.status() == "outlier") < 0.02


def test_the_objective_counts_the_empty_set_for_every_row():
    assert fixed(rows=[0.5] * 5 + [30] * 5).objective_ == pytest.approx(385.9484982114, rel=1e-11)


@pytest.mark.parametrize("value", [1, 1e12])
def test_a_constant_column_changes_nothing(value):
    def widened(X):
        return np.column_stack([X, np.full(len(X), value)])

    plain, wide = ECM(init=START).fit(IRIS), ECM(init=widened(START)).fit(widened(IRIS))
    assert_allclose(wide.partition_.masses, plain.partition_.masses, atol=1e-10)
    plain = ECM(init=START, metric="adaptive").fit(IRIS)
    with pytest.warns(EvframeWarning, match="only 4 of 5 directions"):
        wide = ECM(init=widened(START), metric="adaptive").fit(widened(IRIS))
    assert_allclose(wide.partition_.masses, plain.partition_.masses, atol=1e-8)


@pytest.mark.parametrize(
    "X",
    [
        np.column_stack([IRIS, 2 * IRIS[:, 0]]),
        np.random.default_rng(0).normal(size=(6, 20)),
        np.array([[x, y * (x > 50)] for x in (0, 1, 2, 3, 100, 101, 200, 202) for y in (0, 1, 3)]),
    ],
    ids=["collinear", "wide", "flat cluster"],
)
def test_degenerate_columns_are_regularised(X):
    assert_valid(ECM(random_state=0).fit(X).partition_)
    with pytest.warns(EvframeWarning, match="almost flat|directions"):
        adaptive = ECM(metric="adaptive", focal_sets=[0, 1, 2], random_state=0).fit(X)
    assert_valid(adaptive.partition_)
    assert len(set(adaptive.labels_)) == 3


def test_a_collinear_column_does_not_shrink_the_adaptive_distances():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 4)))[0].T
    plain = ECM(init=START, metric="adaptive").fit(IRIS)
    with pytest.warns(EvframeWarning, match="only 4 of 6 directions"):
        embedded = ECM(init=START @ rotation, metric="adaptive").fit(IRIS @ rotation)
    assert embedded.objective_ == pytest.approx(plain.objective_, rel=1e-8)


def test_adaptive_metrics_cope_with_columns_of_very_different_units():
    model = ECM(metric="adaptive", random_state=0).fit(IRIS * [1e-6, 1e-2, 1e6, 1e2])
    assert_allclose(np.linalg.det(model.metrics_), 1, rtol=1e-6)


@pytest.mark.parametrize("copies", [5, 20_000])
def test_more_clusters_than_distinct_rows(copies):
    with pytest.raises(InputError, match="2 distinct rows cannot form 3 clusters"):
        ECM(3).fit(np.repeat([[0, 0], [1, 1]], copies, axis=0))


def test_distinct_rows_that_the_sample_misses_still_count():
    X = np.zeros((200_000, 1))
    X[[7, 150_000]] = [[1], [5]]
    centers = ECM(3, random_state=0).fit(X).cluster_centers_
    assert_allclose(np.sort(centers.ravel()), [0, 1, 5], atol=1e-6)


def test_as_many_clusters_as_distinct_rows():
    model = ECM(2, random_state=0).fit(np.repeat([[0.1, 0], [1, 1]], 5, axis=0))
    assert_allclose(model.partition_.singletons().max(axis=1), 1)
    assert model.predict_mass([[0.11, 0]]).status() == ["certain"]


@both_metrics
def test_one_cluster(metric):
    partition = ECM(1, metric=metric, random_state=0).fit(IRIS).partition_
    assert partition.focal_sets == (frozenset(), frozenset({0}))
    assert_valid(partition)
    assert partition.mean_nonspecificity() == 0


def test_twenty_clusters():
    with pytest.raises(TooLargeError, match=r"1,048,576 focal sets need 1\.26 GB"):
        ECM(20, focal_sets="full").fit(IRIS)
    with pytest.warns(
        EvframeWarning, match="group of clusters"
    ):  # so many pairs crowd the clusters
        partition = ECM(20, focal_sets="pairs", n_init=1, random_state=0).fit(IRIS).partition_
    assert partition.n_focal_sets == 212
    assert_valid(partition)
    assert_valid(ECM(20, n_init=1, random_state=0).fit(IRIS).partition_)


@pytest.mark.parametrize("init", ["trimmed", START])
@pytest.mark.parametrize(("cell", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_missing_cell_is_named(cell, word, init):
    table = pd.DataFrame(IRIS.copy(), columns=list("abcd"))
    table.loc[17, "c"] = cell
    with pytest.raises(InputError, match=f"{word} at row 17, column 'c'"):
        ECM(init=init).fit(table)


@both_metrics
@pytest.mark.parametrize("size", [1e9, 1e200])
def test_an_absurd_value_is_an_outlier(size, metric):
    X = np.vstack([IRIS, [size, 0, 0, 0]])
    assert ECM(metric=metric, random_state=0).fit(IRIS).predict_mass(X).status()[-1] == "outlier"


def test_a_far_row_neither_takes_a_cluster_nor_moves_one():
    plain = ECM(init=START, delta=3, tol=1e-12).fit(IRIS).cluster_centers_
    model = ECM(delta=3, tol=1e-12, random_state=0).fit(np.vstack([[1e9, 0, 0, 0], IRIS]))
    assert_allclose(np.sort(model.cluster_centers_, axis=0), np.sort(plain, axis=0), atol=1e-4)


def test_fits_side_by_side_and_in_a_spawned_process():
    X = make_blobs(70_000, 4, centers=3, random_state=0)[0]
    alone = [ECM(random_state=seed).fit(X) for seed in (0, 1)]
    with (
        ThreadPoolExecutor(2) as threads,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes,
    ):
        fits = [
            pool.submit(ECM(random_state=seed).fit, X)
            for pool, seed in [(threads, 0), (threads, 1), (processes, 0)]
        ]
    for fit, expected in zip(fits, [*alone, alone[0]], strict=True):
        assert_array_equal(fit.result().partition_.masses, expected.partition_.masses)
