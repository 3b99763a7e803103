"""The focal sets of many clusters, for ECM and its relatives."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from evframe_cecm import CECM
from evframe_ecm import ECM
from evframe_secm import SECM
from tests.support import assert_valid

LINE = np.array([[k, 0.0] for k in range(7)])
X, GROUPS = make_blobs(280, centers=LINE, cluster_std=0.12, random_state=0)


def pairs_of(model):
    return {tuple(sorted(A)) for A in model.partition_.focal_sets if len(A) == 2}


def pairs_at(centers):
    model = ECM(len(centers), init=centers, focal_sets="neighbors", max_iter=0, delta=1e3)
    return pairs_of(model.fit(centers))


def places(model):
    """The pairs, with each cluster named by its place on the line."""
    place = dict(zip(model.partition_.frame, model.cluster_centers_[:, 0].round(), strict=True))
    return {tuple(sorted(place[k] for k in pair)) for pair in pairs_of(model)}


def test_a_pair_is_left_out_if_a_third_cluster_lies_between():
    assert pairs_at(LINE[:3]) == {(0, 1), (1, 2)}


def test_a_distant_cluster_is_paired_with_its_nearest():
    crowd = [[0, 0], [1, 0], [0, 1.1], [-1.2, 0], [0, -1.3]]
    assert {pair for pair in pairs_at([*crowd, [50, 0]]) if 5 in pair} == {(1, 5)}


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-7, 0), (0.3, 1e3)])
def test_equally_near_clusters_are_paired_alike_in_any_unit(unit, origin):
    cross = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]]) * unit + origin
    assert pairs_at(cross) == {(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (2, 3), (3, 4), (1, 4)}


@pytest.mark.parametrize("n_clusters", [1, 2])
def test_one_or_two_clusters_have_all_their_sets(n_clusters):
    model = ECM(n_clusters, focal_sets="neighbors", random_state=0).fit(X)
    assert len(model.partition_.focal_sets) == 2**n_clusters


@pytest.mark.parametrize("method", [ECM, SECM, CECM])
@pytest.mark.parametrize("metric", ["euclidean", "adaptive"])
def test_the_default_finds_many_clusters_and_the_rows_between_them(method, metric):
    model = method(7, metric=metric, random_state=0).fit(X)
    assert_valid(model.partition_)
    assert places(model) == {(k, k + 1) for k in range(6)}
    assert adjusted_rand_score(GROUPS, model.labels_) == 1
    between = model.predict_mass([[2.5, 0]])
    assert between.masses.max() > 0.8
    assert between.focal_sets[between.masses.argmax()] == {*model.predict(LINE[2:4])}


def test_the_pairs_follow_the_classes_of_the_labels():
    names = np.array(list("dgafbec"))
    labels = np.where(np.arange(len(X)) % 5, None, names[GROUPS])
    model = SECM(7, random_state=0).fit(X, labels=labels)
    assert pairs_of(model) == {tuple(sorted(names[k : k + 2])) for k in range(6)}


def test_dask_rows_get_the_same_pairs():
    here, there = (ECM(7, init=LINE, delta=1).fit(rows) for rows in (X, da.from_array(X, 100)))
    assert_array_equal(here.labels_, there.labels_)
    assert_allclose(here.partition_.masses, there.partition_.masses.compute(), atol=1e-8)
