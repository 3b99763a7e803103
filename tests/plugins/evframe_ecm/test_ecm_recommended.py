"""The automatic settings of ECM and its relatives, and what their plugins recommend."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

from evframe_cecm import CECM
from evframe_cecm import hooks as cecm_hooks
from evframe_ecm import ECM, _automatic, hooks
from evframe_fcm import FCM
from evframe_fcm import hooks as fcm_hooks
from evframe_secm import SECM
from evframe_secm import hooks as secm_hooks

HOOKS = {ECM: hooks, SECM: secm_hooks, CECM: cecm_hooks, FCM: fcm_hooks}


def recommended(kind, n_clusters, **settings):
    (algorithm,) = HOOKS[kind].evframe_algorithms()
    return kind(n_clusters, **{**algorithm.recommended, "random_state": 0, **settings})


@pytest.fixture(params=HOOKS, ids=lambda kind: kind.__name__)
def model(request):
    return partial(recommended, request.param)


def around(centers, sizes, seed=0):
    groups = np.repeat(np.arange(len(centers)), sizes)
    return np.random.default_rng(seed).normal(np.asarray(centers, float)[groups]), groups


MANY_COLUMNS = 5 * np.eye(3, 60)
SQUARE_AND_MIDDLE = [[0, 0], [7, 7], [7, -7], [-7, 7], [-7, -7]]


def test_centres_stay_apart_in_many_columns(model):
    X, groups = around(MANY_COLUMNS, 60)
    fitted = model(3).fit(X)
    assert adjusted_rand_score(groups, fitted.labels_) > 0.9
    assert pdist(fitted.cluster_centers_).min() > 0.8 * pdist(MANY_COLUMNS).min()


def test_a_fit_whose_centres_merge_is_made_again_sharper(model, monkeypatch):
    monkeypatch.setattr(_automatic, "softness", lambda *_: 2.0)
    X, groups = around(MANY_COLUMNS, 60)
    fitted = model(3).fit(X)
    assert fitted.beta_ < 1.3
    assert adjusted_rand_score(groups, fitted.labels_) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_large_central_group_keeps_a_cluster_of_its_own(model, seed):
    X, groups = around(SQUARE_AND_MIDDLE, [80, 30, 30, 30, 30], seed)
    fitted = model(5, random_state=seed).fit(X)
    assert cdist(SQUARE_AND_MIDDLE, fitted.cluster_centers_).min(axis=1).max() < 1
    assert (fitted.partition_.status()[groups == 0] == "certain").mean() > 0.9


def test_one_cluster_holds_every_row(model):
    assert not model(1).fit(around([[0, 0]], 30)[0]).labels_.any()


def test_the_chosen_settings_repeat_the_masses(model):
    X, _ = around(MANY_COLUMNS, 30)
    fitted = model(3).fit(X)
    chosen = {
        name: getattr(fitted, f"{name}_") for name in {"alpha", "beta"} & {*fitted.get_params()}
    }
    assert_allclose(fitted.predict_mass(X).masses, fitted.partition_.masses)
    assert_allclose(model(3, **chosen).fit(X).partition_.masses, fitted.partition_.masses)


@pytest.mark.parametrize(("directions", "beta"), [(1, 1.5), (10, 1.15), (50, 1.03)])
def test_softness_follows_the_directions_of_scatter_and_not_the_columns(directions, beta):
    X = np.tile(np.random.default_rng(0).normal(size=(500, directions)), 3)
    assert FCM(1, beta="auto", random_state=0).fit(X).beta_ - 1 == pytest.approx(beta - 1, rel=0.1)


def test_borders_are_the_adjacent_pairs_without_the_frame():
    X, _ = around([[0], [10], [20]], 20)
    fitted = ECM(3, focal_sets="borders", init=[[0], [10], [20]]).fit(X)
    assert [*map(sorted, fitted.partition_.focal_sets)] == [[], [0], [1], [2], [0, 1], [1, 2]]


def test_a_far_row_is_an_outlier_and_a_middle_one_ambiguous():
    fitted = recommended(ECM, 2).fit(around([[0, 0], [8, 0]], 50)[0])
    status = fitted.predict_mass([[0, 0], [4, 0], [4, 30]]).status()
    assert status.tolist() == ["certain", "ambiguous", "outlier"]


def test_a_dask_table_gets_the_same_settings_and_centres():
    dask_array = pytest.importorskip("dask.array")
    X, _ = around(MANY_COLUMNS, 30)
    local, lazy = (
        recommended(ECM, 3).fit(rows) for rows in (X, dask_array.from_array(X, (40, 60)))
    )
    assert (lazy.alpha_, lazy.beta_) == (local.alpha_, local.beta_)
    assert_allclose(lazy.cluster_centers_, local.cluster_centers_)


def test_the_heuristic_solver_keeps_the_softness_that_it_needs():
    X, groups = around([[0, 0], [8, 0]], 20)
    assert recommended(SECM, 2, solver="heuristic").fit(X, labels=groups).beta_ == 2
