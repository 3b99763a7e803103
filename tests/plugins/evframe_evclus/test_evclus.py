from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import estimator_checks_generator, parametrize_with_checks

from evframe import InputError, TooLargeError
from evframe.learning import Cancelled, listen_to_progress
from evframe.plugin import Dataset
from evframe_evclus import EVCLUS, _solver, estimator, hooks
from tests.support import assert_valid, reference

IRIS = load_iris().data
REFERENCE = reference("later")["kevclus"]


def conflicts(partition, other):
    disjoint = [[not A & B for B in other.focal_sets] for A in partition.focal_sets]
    return partition.masses @ np.array(disjoint) @ other.masses.T


def stress(partition, D, d0):
    upper = np.triu_indices(len(D), 1)
    targets = 1 - 0.05 ** ((D[upper] / d0) ** 2)
    return np.sum((conflicts(partition, partition)[upper] - targets) ** 2) / np.sum(targets**2)


@pytest.fixture
def few_anchors(monkeypatch):
    """Take the path of large tables on small ones."""
    monkeypatch.setattr(estimator, "MAX_ANCHORS", 100)
    monkeypatch.setattr(_solver, "ROWS_PER_BLOCK", 50)


@parametrize_with_checks([EVCLUS(n_init=2)])
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_scikit_learn_checks_on_dissimilarities():
    for model, check in estimator_checks_generator(EVCLUS(n_init=2, metric="precomputed")):
        # The first passes features whatever the tags say; the second needs an environment variable.
        if check.func.__name__ not in ("check_clustering", "check_array_api_input"):
            check(model)


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=["simple", "full"])
def test_reaches_the_reference_stress(case):
    D, d0 = np.array(REFERENCE["D"]), REFERENCE["d0"]
    model = EVCLUS(metric="precomputed", d0=d0, focal_sets=case["focal"], random_state=0).fit(D)
    assert model.objective_ == pytest.approx(stress(model.partition_, D, d0), rel=1e-12)
    assert model.objective_ <= case["stress"] * (1 + 1e-6)
    assert adjusted_rand_score(REFERENCE["y"], model.labels_) == case["ari"]


def test_wine_at_the_defaults():
    X, y = load_wine(return_X_y=True)
    model = EVCLUS(random_state=0).fit(scale(X))
    assert adjusted_rand_score(y, model.labels_) >= 0.87
    assert model.d0_ == pytest.approx(1.1 * np.quantile(pdist(scale(X)), 0.9))
    assert [*map(sorted, model.partition_.focal_sets)] == [[], [0], [1], [2], [0, 1, 2]]
    assert (model.converged_, model.n_partners_) == (True, len(X) - 1)


@pytest.mark.usefixtures("few_anchors")
@pytest.mark.parametrize("n_rows", [90, 150])
@pytest.mark.parametrize("n_partners", ["auto", 30])
def test_features_and_their_distances_give_the_same_masses(n_rows, n_partners):
    X, new, options = IRIS[-n_rows:], IRIS[::7] + 0.1, {"n_partners": n_partners, "random_state": 0}
    plain, given = EVCLUS(**options).fit(X), EVCLUS(metric="precomputed", **options)
    assert_allclose(given.fit(cdist(X, X)).partition_.masses, plain.partition_.masses, atol=1e-7)
    placed = given.predict_mass(cdist(new, X))
    assert_allclose(placed.masses, plain.predict_mass(new).masses, atol=1e-7)


@pytest.mark.usefixtures("few_anchors")
@pytest.mark.parametrize(("n_partners", "resolved"), [("auto", 100), (59, 60), (10**6, 399)])
def test_sampled_pairs_come_close_to_all_pairs(n_partners, resolved):
    X, y = make_blobs(400, centers=[[0, 0], [0, 6], [6, 0]], random_state=0)
    model = EVCLUS(d0=8, n_partners=n_partners, random_state=0).fit(X)
    everything = EVCLUS(d0=8, n_partners=399, random_state=1).fit(X)
    true_stress = stress(model.partition_, cdist(X, X), 8)
    assert model.n_partners_ == resolved
    assert true_stress <= 1.2 * everything.objective_
    assert model.objective_ == pytest.approx(true_stress, rel=0.25)
    assert adjusted_rand_score(y, model.labels_) > 0.97


def test_dissimilarities_need_not_be_metric():
    groups = np.arange(30) // 10
    D = cdist(groups[:, None], groups[:, None], "hamming") + 0.1
    D[0, 1] = D[1, 0] = 1.1  # far longer than the way round through row 2
    model = EVCLUS(metric="precomputed", random_state=0).fit(D)
    assert adjusted_rand_score(groups, model.labels_) == 1


def test_a_new_row_has_the_least_stress_with_the_fitted_ones():
    model, new = EVCLUS(random_state=0).fit(IRIS), IRIS[::10] + 0.3
    placed, fitted = model.predict_mass(new), model.partition_
    errors = conflicts(placed, fitted) - (1 - 0.05 ** ((cdist(new, IRIS) / model.d0_) ** 2))
    slopes = errors @ np.column_stack([1 - fitted.pl(A) for A in placed.focal_sets])
    assert_allclose((slopes * placed.masses).sum(axis=1), slopes.min(axis=1), atol=1e-6)
    assert_allclose(model.predict_mass(IRIS).masses, fitted.masses, atol=0.02)


def test_a_far_row_is_an_outlier_and_takes_the_nearest_cluster():
    X, y = make_blobs(60, centers=[[0, 0], [0, 9], [9, 0]], random_state=0)
    model = EVCLUS(random_state=0).fit(X)
    far = np.array([[-1e3, -1e3], [0, 1e3], [1e3, 0], [1e300, 0]])
    assert_allclose(model.predict_mass(far).mass(()), 1, atol=1e-6)
    assert_array_equal(model.predict(far)[:3], [model.labels_[y == k][0] for k in range(3)])


@pytest.mark.parametrize("focal_sets", ["simple", "full"])
@pytest.mark.parametrize(
    "changed",
    [IRIS * 1e-6, IRIS * 1e6, IRIS + 1e9, np.column_stack([IRIS, np.ones(150)])],
    ids=["small", "large", "shifted", "constant column"],
)
def test_unit_origin_and_constant_columns_change_nothing(changed, focal_sets):
    plain, other = (EVCLUS(focal_sets=focal_sets, random_state=0).fit(X) for X in (IRIS, changed))
    assert_allclose(other.partition_.masses, plain.partition_.masses, atol=1e-5)
    assert_allclose(other.predict_mass(changed).masses, plain.predict_mass(IRIS).masses, atol=1e-5)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (np.column_stack([IRIS, 2 * IRIS[:, 0]]), {}),
        (np.random.default_rng(0).normal(size=(6, 20)), {}),
        (IRIS, {"n_clusters": 1}),
        (IRIS[:1], {"n_clusters": 1}),
        (np.zeros((5, 2)), {"n_clusters": 1}),
        (np.eye(2)[[0] * 99 + [1]], {"n_clusters": 2}),
        (IRIS, {"d0": 1e-9}),
        (IRIS, {"focal_sets": [{0, 1}, {2}]}),
        (IRIS[::3], {"n_clusters": 20, "focal_sets": "pairs", "n_init": 1, "tol": 1e-2}),
    ],
)
def test_awkward_tables_give_valid_masses(X, options):
    model = EVCLUS(**options, random_state=0).fit(X)
    assert_valid(model.partition_)
    assert_valid(model.predict_mass(X[:3]))
    assert np.isfinite(model.objective_)


def with_cell(table, row, column, value):
    table = table.copy()
    table[row, column] = value
    return table


SQUARE = cdist(IRIS[:9], IRIS[:9])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (with_cell(IRIS, 7, 2, np.nan), {}, "NaN at row 7, column 2"),
        (with_cell(IRIS, 7, 2, np.inf), {}, "infinity at row 7, column 2"),
        (np.repeat([[0, 0], [1, 1]], 5, axis=0), {}, "2 distinct rows"),
        (IRIS, {"metric": "precomputed"}, "square.*150 x 4"),
        (with_cell(SQUARE, 1, 2, 9), {"metric": "precomputed"}, "symmetric.*row 1, column 2"),
        (with_cell(SQUARE, 1, 2, -1), {"metric": "precomputed"}, "row 1, column 2 is -1"),
        (IRIS, {"metric": "cosine"}, "metric must be"),
        (IRIS, {"d0": 0}, "d0 must be"),
        (IRIS, {"n_partners": 0}, "n_partners must be"),
        (IRIS, {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(InputError, match=message):
        EVCLUS(**options).fit(X)


@pytest.mark.parametrize("n_clusters", [10, 20])
def test_too_many_focal_sets_are_refused(n_clusters):
    with pytest.raises(TooLargeError, match=f"{2**n_clusters:,} focal sets"):
        EVCLUS(n_clusters, focal_sets="full").fit(IRIS)


def test_new_dissimilarities_need_a_column_for_each_fitted_row():
    with pytest.raises(InputError, match="expecting 9 features"):
        EVCLUS(metric="precomputed", random_state=0).fit(SQUARE).predict_mass(SQUARE[:, :4])


def test_an_unfinished_fit_says_so():
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        model = EVCLUS(max_iter=2, random_state=0).fit(IRIS)
    assert not model.converged_
    assert_valid(model.partition_)


@pytest.mark.usefixtures("few_anchors")
@pytest.mark.parametrize("n_partners", ["auto", 20])
def test_threads_change_nothing(n_partners):
    one, two = (EVCLUS(n_partners=n_partners, random_state=3, n_jobs=k).fit(IRIS) for k in (1, 2))
    assert_array_equal(one.partition_.masses, two.partition_.masses)


def test_a_fit_can_be_cancelled_in_its_threads():
    def cancel(iteration, objective):
        if iteration == 2:
            raise Cancelled

    with listen_to_progress(cancel), pytest.raises(Cancelled):
        EVCLUS(n_jobs=2).fit(IRIS)


def test_the_example_shows_what_it_says_and_has_a_shepard_diagram():
    (example,) = hooks.evframe_datasets()
    table = example.load()
    names, families = table.pop(example.id), table.pop(example.target)
    D = np.column_stack([*table.values()]).astype(float)
    model = EVCLUS(**example.parameters, random_state=0).fit(D)
    assert adjusted_rand_score(families[:60], model.labels_[:60]) == 1
    assert model.partition_.singletons()[60, model.labels_[[0, 15]]].min() > 0.3
    assert model.partition_.status()[-1] == "outlier"

    dataset = Dataset(D, names, names, np.arange(len(D)))
    assert not list(hooks.evframe_plots(model, dataset, SimpleNamespace(algorithm="ecm")))
    (plot,) = hooks.evframe_plots(model, dataset, SimpleNamespace(algorithm="evclus"))
    points = plot.layers[0]
    drawn = np.sum((points.y - points.x) ** 2) / np.sum(points.x**2)
    assert drawn == pytest.approx(model.objective_, rel=0.15)


def test_the_default_d0_keeps_many_clusters_apart():
    grid = [[i, j] for i in range(4) for j in range(3)]
    X, groups = make_blobs(180, centers=grid, cluster_std=0.08, random_state=0)
    model = EVCLUS(12, random_state=0).fit(X)
    assert model.d0_ == pytest.approx(1.1 * np.quantile(pdist(X), 2.7 / 11))
    assert adjusted_rand_score(groups, model.labels_) > 0.9
