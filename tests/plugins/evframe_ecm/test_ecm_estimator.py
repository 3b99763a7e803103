import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from evframe import EvframeWarning, InputError
from evframe.learning import Cancelled, RowBlocks, listen_to_progress
from evframe_ecm import ECM, Solver, hooks
from evframe_fcm import FCM
from tests.support import assert_valid

IRIS, SPECIES = load_iris(return_X_y=True)
EXAMPLES = {example.name: example for example in hooks.evframe_datasets()}


def test_it_keeps_to_scikit_learns_conventions():
    check_estimator(ECM(n_init=1))


def test_iris_reaches_the_published_ari():
    labels = ECM(metric="adaptive", delta=1000**0.5, random_state=0).fit_predict(IRIS)
    assert adjusted_rand_score(SPECIES, labels) == pytest.approx(0.67, abs=0.03)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(5, 40), st.integers(1, 5)),
    settings=st.fixed_dictionaries(
        {
            "n_clusters": st.integers(1, 4),
            "alpha": st.floats(0, 3),
            "beta": st.floats(1.05, 4),
            "delta": st.just("auto") | st.floats(0.5, 20),
            "metric": st.sampled_from(["euclidean", "adaptive"]),
            "focal_sets": st.sampled_from(["full", "pairs", "simple"]),
            "tol": st.sampled_from([0, 1e-9]),
        }
    ),
)
def test_the_objective_never_rises_and_is_that_of_the_result(seed, shape, settings):
    X, seen = np.random.default_rng(seed).standard_t(3, shape), []
    with listen_to_progress(lambda _, objective: objective is None or seen.append(objective)):
        ecm = ECM(n_init=1, max_iter=25, random_state=seed, **settings).fit(X)
    assert np.diff(seen).max() <= 1e-9 * seen[0]
    assert_valid(ecm.partition_)
    metrics = np.eye(shape[1]) if ecm.metrics_ is None else ecm.metrics_
    metrics = np.broadcast_to(metrics, (ecm.n_clusters, shape[1], shape[1]))
    objective = 0
    for subset, masses in zip(ecm.partition_.focal_sets, ecm.partition_.masses.T, strict=True):
        cost = ecm.delta_**2
        if members := list(subset):
            r = X - ecm.cluster_centers_[members].mean(axis=0)
            cost = len(members) ** ecm.alpha * (r @ metrics[members].mean(axis=0) * r).sum(axis=1)
        objective += (cost * masses**ecm.beta).sum()
    assert ecm.objective_ == pytest.approx(objective, rel=1e-6, abs=1e-9 * seen[0])


@pytest.mark.parametrize("metric", ["euclidean", "adaptive"])
def test_threads_change_nothing_and_predictions_repeat_the_fit(metric):
    X, groups = make_blobs(70_000, 4, centers=3, random_state=1)
    one, three = (ECM(metric=metric, random_state=0, n_jobs=n).fit(X) for n in (1, 3))
    assert_array_equal(one.partition_.masses, three.partition_.masses)
    assert_array_equal(one.predict_mass(X).masses, one.partition_.masses)
    assert_array_equal(one.predict(X), one.labels_)
    assert_array_equal(one.partition_.hard(), one.labels_)
    assert adjusted_rand_score(groups, one.labels_) > 0.99


def test_without_a_tolerance_each_iteration_is_one_plain_pass():
    model = ECM(init=IRIS[[0, 60, 120]], delta=5, tol=0, max_iter=9)
    solver, passes = Solver(RowBlocks(IRIS), model.get_params()), []
    solver.solve(lambda at, X: passes.append(at) or solver.criterion.sums(at, X))
    assert len(passes) == 10
    centers = model.init
    for _ in range(9):
        centers = ECM(init=centers, delta=5, tol=0, max_iter=1).fit(IRIS).cluster_centers_
    assert_allclose(model.fit(IRIS).cluster_centers_, centers, rtol=1e-12)
    assert (model.n_iter_, model.converged_) == (9, False)


def test_more_starts_can_find_a_better_optimum_and_never_a_worse():
    X = make_blobs(120, 2, centers=9, random_state=4)[0]
    one, many = (
        np.array([ECM(4, n_init=n, random_state=seed).fit(X).objective_ for seed in range(3)])
        for n in (1, 10)
    )
    assert (many <= one).all()
    assert (many < 0.999 * one).any()


def test_many_small_clusters_are_all_found():
    grid = [(10 * x, 10 * y) for x in range(6) for y in range(5)]
    X, groups = make_blobs(900, centers=grid, cluster_std=0.5, random_state=0)
    assert adjusted_rand_score(groups, ECM(30, random_state=0).fit_predict(X)) == 1


def test_a_list_of_sets_gains_only_the_empty_one():
    ecm = ECM(focal_sets=[{0, 1}, 2], random_state=0).fit(IRIS)
    assert ecm.partition_.focal_sets == (frozenset(), {0, 1}, {2})
    assert np.abs(ecm.cluster_centers_).max() < 10  # though the data fixes only two of three


def test_an_unfinished_fit_warns_and_is_valid():
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        ecm = ECM(max_iter=2, random_state=0).fit(IRIS)
    assert not ecm.converged_
    assert_valid(ecm.partition_)


@pytest.mark.parametrize("n_rows", [150, 70_000])
def test_a_listener_can_cancel(n_rows):
    def cancel(iteration, objective):
        if iteration == 2:
            raise Cancelled

    X = np.random.default_rng(0).normal(size=(n_rows, 4))
    with listen_to_progress(cancel), pytest.raises(Cancelled):
        ECM(random_state=0, n_jobs=2).fit(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"alpha": -1}, "alpha must be"),
        ({"delta": 0}, "delta must be"),
        ({"delta": None}, "delta must be"),
        ({"metric": "cosine"}, "not 'cosine'"),
        ({"focal_sets": [[0], [1], [7]]}, "Unknown label 7"),
        ({"focal_sets": [[0], [1]]}, "No focal set holds the cluster 2"),
        ({"init": "k-means++"}, "init must be"),
        ({"init": IRIS[:2]}, r"3 centres of 4 numbers each, but it has the shape \(2, 4\)"),
        ({"init": [[1], [2, 3], []]}, "3 centres of 4 numbers each, not"),
        ({"init": IRIS[:3] * [[1], [np.nan], [1]]}, "centre 1 holds nan"),
        ({"n_jobs": 0}, "n_jobs cannot be 0"),
        ({"random_state": -1}, "random_state must be"),
        ({"random_state": np.random.default_rng(0)}, "random_state must be"),
    ],
)
def test_a_bad_parameter_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        ECM(**settings).fit(IRIS)


@pytest.mark.parametrize(("unit", "word"), [(1e200, "large"), (1e-200, "small")])
def test_values_whose_squares_do_not_exist_are_refused(unit, word):
    with pytest.raises(InputError, match=f"too {word} to be squared"):
        ECM().fit(IRIS * unit)


def test_the_butterfly_has_one_ambiguous_row_and_one_outlier_for_every_seed():
    table = EXAMPLES["butterfly"].load()
    X = np.column_stack([table["x"], table["y"]])
    expected = [{"middle": "ambiguous", "far": "outlier"}.get(x, "certain") for x in table["name"]]
    for seed in range(20):
        assert ECM(2, random_state=seed).fit(X).partition_.status().tolist() == expected


def test_the_opening_example_shows_every_status():
    table = EXAMPLES["four-groups"].load()
    ecm = ECM(4, random_state=0).fit(np.column_stack([table["x"], table["y"]]))
    status = ecm.partition_.status().tolist()
    assert status.count("certain") > 200 > status.count("ambiguous") > 40
    assert 3 <= status.count("outlier") <= 12
    assert adjusted_rand_score(table["group"], ecm.labels_) > 0.8


def test_hooks_load_no_solver_and_small_fits_no_compiler():
    script = """
import sys
import evframe_ecm.hooks, evframe_fcm.hooks, evframe_secm.hooks
assert not {"sklearn", "scipy", "pandas"} & {*sys.modules}
import warnings

import numpy as np
X = np.random.default_rng(0).normal(size=(400, 8))
evframe_ecm.ECM(4, metric="adaptive", n_init=1).fit(X)
evframe_secm.SECM(n_init=1).fit(X, labels=["a", "b"] * 200)
assert not {"numba", "dask"} & {*sys.modules}
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_pair_whose_centre_lies_in_a_third_cluster_draws_a_warning():
    rng = np.random.default_rng(0)
    centers = np.array([[i, j] for i in range(4) for j in range(4)], float)
    X = np.repeat(centers, 30, axis=0) + rng.normal(scale=0.12, size=(480, 2))
    with pytest.warns(EvframeWarning, match="leaves out their nearest one"):
        ECM(16, init=centers, focal_sets="pairs").fit(X)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ECM(16, init=centers, focal_sets="simple").fit(X)
        ECM(16, init=centers).fit(X)


@pytest.mark.parametrize("method", [ECM, FCM])
def test_clusters_that_merge_draw_a_warning_whose_advice_works(method):
    X, groups = make_blobs(400, 30, centers=8, cluster_std=5, random_state=2)
    with pytest.warns(EvframeWarning, match="almost the same"):
        method(8, n_init=1, random_state=0).fit(X)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        labels = method(8, beta=1.2, random_state=0).fit_predict(X)
    assert adjusted_rand_score(groups, labels) > 0.95


def test_crossing_clusters_with_one_centre_draw_no_warning():
    arm = np.random.default_rng(0).normal(size=(100, 2)) * [1, 0.05]
    X = np.vstack([arm, -arm, arm[:, ::-1], -arm[:, ::-1]])
    model = ECM(2, metric="adaptive", init=[[0, 0], [1, 0]], delta=10, focal_sets=[0, 1])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.fit(X)
    assert np.abs(model.cluster_centers_).max() < 0.02
