import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import EvframeWarning, Frame, InputError, MassFunction, combine
from evframe.learning import Cancelled, NeighborIndex, listen_to_progress, predict_mass
from evframe_eknn import EKNN
from evframe_eknn._evidence import HardLabels, Judged, Neighborhoods
from tests.support import assert_valid, case_name, columns, reference, reference_features

CASES = reference("eknn")["cases"]
T, T_CLASSES = np.array([[0.0], [1], [3], [10], [12], [15]]), list("aaabbb")


def split(case):
    entry = reference("eknn")["datasets"][case["dataset"]]
    X = reference_features(entry)
    if "test_indices" not in entry:
        return X, np.array(entry["y"]), np.array(entry["X_test"])
    test = entry["test_indices"]
    return np.delete(X, test, axis=0), np.delete(load_wine().target, test), X[test]


def blobs(n=60, d=3, seed=0):
    return make_blobs(n, d, centers=3, cluster_std=4, random_state=seed)


@pytest.mark.parametrize("setting", ["init", "fixed"])
@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_masses_cost_and_gradient_match_evclass(case, setting):
    (X, y, new), expected = split(case), case[setting]
    root = np.array(expected["gamma"])
    model = EKNN(case["K"], alpha=expected["alpha"], gamma=root**2).fit(X, y)
    masses = columns(model.predict_mass(new), case["focal"])
    assert_allclose(masses, expected["test_mass"], atol=1e-10)
    if setting == "fixed":
        assert_allclose(columns(model.loo_masses_, case["focal"]), expected["loo_mass"], atol=1e-10)

    on_contour = next(loo for loo in expected["loo"] if loo["lambda"] == 1)
    around = Neighborhoods.of(
        *NeighborIndex(X).leave_one_out(case["K"]), np.ones((len(X), case["K"]))
    )
    judged = Judged(np.arange(len(X)), np.full(len(X), 1 / len(X)))
    _, by_log_gamma = HardLabels(expected["alpha"], y, len(root)).cost(root**2, around, judged)
    assert model.objective_ == pytest.approx(on_contour["cost"], abs=1e-10)
    assert_allclose(2 * by_log_gamma / root, on_contour["gradient"], atol=1e-10)


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_learning_does_as_well_as_evclass(case):
    X, y, _ = split(case)
    expected = next(fit for fit in case["fit"] if fit["lambda"] == 1)
    model = EKNN(case["K"]).fit(X, y)
    assert model.converged_
    assert model.objective_ <= expected["cost"] + 1e-4
    theirs = EKNN(case["K"], gamma=np.square(expected["gamma"])).fit(X, y)
    # Where two classes have a gamma of 0, some rows tie, and evclass breaks ties its own way.
    beliefs = theirs.loo_masses_.singletons()
    tied = (beliefs > beliefs.max(axis=1, keepdims=True) - 1e-12).sum(axis=1) > 1
    assert theirs.loo_error_ == pytest.approx(expected["loo_error"], abs=tied.mean() + 1e-12)


@given(st.integers(0, 999), st.integers(1, 12), st.floats(0.05, 0.999))
def test_masses_are_dempsters_combination_of_the_neighbours(seed, count, alpha):
    X, y = blobs(21, seed=seed)
    model = EKNN(count, alpha=alpha, gamma="auto").fit(X[1:], y[1:])
    distances, frame = cdist(X[:1], X[1:])[0], Frame(range(3))
    gamma = [1 / (pdist(X[1:][y[1:] == k]) ** 2).mean() for k in range(3)]
    sources = [
        MassFunction.simple(frame, y[j + 1], alpha * np.exp(-gamma[y[j + 1]] * distances[j] ** 2))
        for j in np.argsort(distances)[:count]
    ]
    expected, found = combine(sources), model.predict_mass(X[:1])[0]
    assert_allclose([found[A] for A in frame.subsets()], [expected[A] for A in frame.subsets()])


def test_the_curves_are_leave_one_out_errors():
    X, y = blobs(40)
    model = EKNN(4).fit(X, y)
    assert len(model.loo_errors_) == len(model.voting_errors_) == 15
    assert model.loo_error_ == np.mean(model.loo_masses_.decide() != y)
    for count in (1, 4, 15):
        ours, vote = EKNN(count, gamma=model.gamma_), KNeighborsClassifier(count)
        for curve, rule in ((model.loo_errors_, ours), (model.voting_errors_, vote)):
            accuracy = cross_val_score(rule, X, y, cv=LeaveOneOut()).mean()
            assert curve[count - 1] == pytest.approx(1 - accuracy)


def test_many_rows_are_judged_block_by_block():
    X, y = blobs(4000)
    model = EKNN(10).fit(X, y)
    gaps = model.loo_masses_.contour() - np.eye(3)[y]
    assert model.objective_ == pytest.approx((gaps**2).sum() / 8000)
    assert_array_equal(model.predict_mass(X).masses[-5:], model.predict_mass(X[-5:]).masses)


def test_hundreds_of_agreeing_neighbours_do_not_overflow():
    X, y = np.repeat([[0.0], [0.001]], [401, 400], axis=0), [0] * 401 + [1] * 400
    masses = EKNN(801, gamma=1e-9).fit(X, y).predict_mass([[0]])
    assert_allclose(masses.masses, [[20 / 21, 1 / 21, 0]], atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_precomputed_distances_give_the_same_model(metric):
    (X, y), new = blobs(), blobs(9, seed=1)[0]
    direct = EKNN(metric=metric).fit(X, y)
    model = EKNN(metric="precomputed").fit(cdist(X, X, metric), y)
    found = model.predict_mass(cdist(new, X, metric))
    assert_allclose(found.masses, direct.predict_mass(new).masses, atol=1e-6)
    assert model.X_train_.shape == (60, 0)


def test_a_metric_may_be_a_function_or_take_parameters():
    X, y = blobs(30)
    named = EKNN(metric="minkowski", metric_params={"p": 3}).fit(X, y)
    written = EKNN(metric=lambda a, b: (np.abs(a - b) ** 3).sum() ** (1 / 3)).fit(X, y)
    assert_allclose(named.predict_proba(X + 1), written.predict_proba(X + 1), atol=1e-6)


def test_identical_rows_of_different_classes():
    model = EKNN(3, gamma="auto").fit(np.ones((3, 2)), list("aab"))
    assert_allclose(model.predict_mass([[1, 1]]).masses * 419, [[399, 19, 1]], rtol=1e-12)


def test_a_duplicate_is_a_neighbour_but_the_row_itself_is_not():
    model = EKNN(1).fit([[0], [0], [5], [6]], list("abab"))
    assert_allclose(model.loo_masses_.masses[:2], [[0, 0.95, 0.05], [0.95, 0, 0.05]])


@pytest.mark.parametrize("options", [{}, {"gamma": "auto"}, {"metric": "learn"}], ids=str)
@pytest.mark.parametrize(("unit", "origin"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_unit_and_origin_change_nothing(unit, origin, options):
    for X, y, new, count in [(T, T_CLASSES, [[2.2]], 2), (*blobs(60, 18), blobs(9, 18)[0], 5)]:
        expected = EKNN(count, **options).fit(X, y).predict_mass(new).masses
        model = EKNN(count, **options).fit(X * unit + origin, y)
        moved = np.array(new) * unit + origin
        assert_allclose(model.predict_mass(moved).masses, expected, atol=1e-5)
        assert X is not T or model.predict(moved) == ["a"]


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("count", [2, 5])
def test_a_class_with_no_spread(copies, count):
    X, y, new = np.vstack([T, *[[30]] * copies]), T_CLASSES + ["c"] * copies, np.c_[[1, 12, 30]]
    model, shifted = EKNN(count).fit(X, y), EKNN(count).fit(X + 0.1, y)
    assert model.predict(new).tolist() == ["a", "b", "c"]
    assert_allclose(
        shifted.predict_mass(new + 0.1).masses, model.predict_mass(new).masses, atol=1e-6
    )
    assert_allclose(1 / EKNN(count, gamma="auto").fit(X, y).gamma_, [14 / 3, 38 / 3, 26 / 3])


def test_with_no_spread_in_any_class_gamma_comes_from_all_the_rows():
    model = EKNN(1, gamma="auto").fit([[0], [0], [3], [3]], list("aabb"))
    assert_allclose(model.gamma_, [1 / 6, 1 / 6])


def test_too_many_neighbours():
    with pytest.raises(InputError, match=r"n_neighbors=7.*n_samples=6"):
        EKNN(7).fit(T, T_CLASSES)
    with pytest.warns(EvframeWarning, match="uses 5 instead of 6"):
        model = EKNN(6).fit(T, T_CLASSES)
    assert_array_equal(model.gamma_, EKNN(5).fit(T, T_CLASSES).gamma_)
    assert sorted(model.neighbor_weights([[2]]).neighbors[0]) == [*range(6)]


def test_one_query_and_a_test_set_that_lacks_a_class():
    model = EKNN(2).fit(T, T_CLASSES)
    assert model.predict([[11]]).tolist() == ["b"]
    assert model.predict_mass([[11]]).masses.shape == (1, 3)
    assert model.score([[11], [14]], ["b", "b"]) == 1


@pytest.mark.parametrize("width", [1, 20])
@pytest.mark.parametrize("far", [1e6, 1e200])
def test_a_far_query_gets_total_ignorance(far, width):
    model, query = EKNN(2).fit(np.tile(T, width), T_CLASSES), [[far] * width]
    assert model.predict_mass(query).masses.tolist() == [[0, 0, 1]]
    assert model.predict_proba(query).tolist() == [[0.5, 0.5]]
    assert model.predict_set(query).tolist() == [[True, True]]
    assert model.predict(query * 2).tolist() == ["a", "a"]


def test_evidence_below_rounding_still_picks_the_class():
    model = EKNN(2, gamma=1).fit(T, T_CLASSES)
    assert model.predict_proba([[25]]).tolist() == [[0.5, 0.5]]
    assert model.predict([[25]]).tolist() == ["b"]


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis", "learn"])
def test_constant_and_collinear_columns_and_more_columns_than_rows(metric):
    X, y = blobs()
    plain = EKNN(metric=metric).fit(X, y).loo_masses_.masses
    padded = EKNN(metric=metric).fit(np.c_[X, np.full(60, 0.1)], y)
    assert_allclose(padded.loo_masses_.masses, plain, atol=1e-4)
    assert_valid(EKNN(metric=metric).fit(np.c_[X, 2 * X[:, 0]], y).loo_masses_)
    wide = np.random.default_rng(0).normal(size=(6, 20))
    assert_valid(EKNN(2, metric=metric).fit(wide, T_CLASSES).predict_mass(wide))
    assert_valid(EKNN(2, metric=metric).fit(np.ones((6, 2)), T_CLASSES).predict_mass([[1, 2]]))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_missing_cell_is_named(value):
    X, y = load_iris(return_X_y=True)
    model = EKNN().fit(X, y)
    X[7, 2] = value
    assert np.isfinite(model.X_train_).all()
    for work in (lambda: EKNN().fit(X, y), lambda: model.predict_mass(X)):
        with pytest.raises(InputError, match="row 7, column 2"):
            work()


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, ["a"] * 6, "only one class"),
        ({}, T[:, 0] / 7, "continuous"),
        ({}, None, "requires y"),
        ({}, ["a", "a", None, "b", "b", "b"], "row 2"),
        ({"n_neighbors": 0}, T_CLASSES, "n_neighbors must be"),
        ({"alpha": 1}, T_CLASSES, "alpha must be"),
        ({"gamma": "best"}, T_CLASSES, "gamma must be"),
        ({"gamma": [1, 2, 3]}, T_CLASSES, "each of the 2 classes"),
        ({"gamma": [1, -2]}, T_CLASSES, "positive"),
        ({"gamma": ["a", "b"]}, T_CLASSES, "positive"),
        ({"metric": "manhatan"}, T_CLASSES, "Did you mean 'manhattan'"),
        ({"metric": "precomputed"}, T_CLASSES, "must be square"),
        ({"metric": "learn", "n_components": 2}, T_CLASSES, "n_features=1"),
    ],
)
def test_bad_input(options, y, message):
    with pytest.raises(InputError, match=message):
        EKNN(**options).fit(T, y)


def test_it_must_be_fitted_on_the_same_columns():
    table = pd.DataFrame({"x": T[:, 0], "z": 1.0})
    with pytest.raises(NotFittedError):
        EKNN().predict(table)
    with pytest.raises(InputError, match="feature names"):
        EKNN().fit(table, T_CLASSES).predict(table[["z", "x"]])


def test_a_second_fit_forgets_the_first():
    model = EKNN(2, metric="learn").fit(*blobs())
    model.set_params(metric="euclidean").fit(T, T_CLASSES)
    assert model.predict_mass(T) == EKNN(2).fit(T, T_CLASSES).predict_mass(T)


def test_too_few_steps_are_reported():
    with pytest.warns(ConvergenceWarning, match="not settled"):
        model = EKNN(max_iter=1).fit(*blobs())
    assert not model.converged_
    assert_valid(model.loo_masses_)


@pytest.mark.parametrize("metric", ["euclidean", "learn"])
def test_learning_can_be_cancelled(metric):
    def cancel(iteration, objective):
        if iteration == 2:
            raise Cancelled

    with listen_to_progress(cancel), pytest.raises(Cancelled):
        EKNN(metric=metric).fit(*blobs())


def test_inside_a_pipeline_a_search_and_a_calibration():
    wine = load_wine(as_frame=True)
    X, y = wine.data, wine.target_names[wine.target]
    pipeline = make_pipeline(StandardScaler(), EKNN()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"eknn__n_neighbors": [3, 9]}, cv=3).fit(X, y)
    assert search.best_score_ > 0.9
    assert search.best_estimator_[-1].feature_names_in_.tolist() == [*X.columns]
    assert predict_mass(search, X).frame == Frame(wine.target_names)
    assert CalibratedClassifierCV(pipeline, cv=3).fit(X, y).score(X, y) > 0.9


def test_cross_validation_cuts_a_precomputed_matrix_both_ways():
    X, y = blobs()
    scores = cross_val_score(EKNN(metric="precomputed"), cdist(X, X), y)
    assert_array_equal(scores, cross_val_score(EKNN(), X, y))


@parametrize_with_checks([EKNN(), EKNN(metric="precomputed"), EKNN(metric="learn", tol=1e-2)])
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
