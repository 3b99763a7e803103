import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import EvframeWarning, InputError
from evframe.files import load_model, save_model
from evframe.learning import Cancelled, listen_to_progress, make_set_scorer, predict_mass
from evframe_enn import EvidentialNetwork
from tests.support import assert_valid

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

T = np.array([[0.0], [1], [3], [10], [12], [15]])
T_CLASSES = list("aaabbb")
IRIS, SPECIES = load_iris(return_X_y=True)


def fit(X, y, **parameters):
    return EvidentialNetwork(random_state=0, **parameters).fit(X, y)


REPEATS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "k-means starts elsewhere on repeated rows"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [EvidentialNetwork(regularization=0.05)], expected_failed_checks=lambda _: REPEATS
)
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_learns_curved_classes():
    X, y = make_moons(1200, noise=0.15, random_state=0)
    model = fit(X[:400], y[:400])
    assert model.converged_
    assert model.score(X[400:], y[400:]) > 0.97
    assert_valid(model.predict_mass(X))


def test_it_learns_many_classes():
    X, y = make_blobs(1000, n_features=6, centers=25, random_state=0)
    assert fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.97


def test_the_objective_falls_and_is_reported():
    seen = []
    with listen_to_progress(lambda *report: seen.append(report)):
        model = fit(IRIS, SPECIES)
    iterations, objectives = zip(*(report for report in seen if report[0]), strict=True)
    assert iterations == tuple(range(1, model.n_iter_ + 1))
    assert (np.diff(objectives) <= 0).all()
    assert objectives[-1] == model.objective_ < objectives[0] / 2


def test_without_a_penalty_the_objective_is_the_squared_error():
    with pytest.warns(ConvergenceWarning, match="after 5 steps"):
        model = fit(IRIS, SPECIES, regularization=0, max_iter=5)
    errors = ((model.predict_proba(IRIS) - np.eye(3)[SPECIES]) ** 2).sum(axis=1)
    assert (model.n_iter_, model.converged_) == (5, False)
    assert model.objective_ == pytest.approx(errors.mean())


def test_a_cancelled_fit_leaves_no_model():
    def cancel(iteration, objective):
        if iteration == 3:
            raise Cancelled

    model = EvidentialNetwork()
    with listen_to_progress(cancel), pytest.raises(Cancelled):
        model.fit(IRIS, SPECIES)
    with pytest.raises(NotFittedError):
        model.predict(IRIS)


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
@pytest.mark.parametrize(
    ("X", "y", "queries"), [(T, T_CLASSES, np.array([[2.2], [6]])), (IRIS, SPECIES, IRIS + 0.05)]
)
def test_a_change_of_unit_or_origin_changes_nothing(X, y, queries, scale, shift):
    plain, moved = fit(X, y), fit(X * scale + shift, y)
    masses = moved.predict_mass(queries * scale + shift).masses
    assert_allclose(masses, plain.predict_mass(queries).masses, rtol=0, atol=1e-5)
    assert moved.predict(queries * scale + shift)[0] == y[0]


@pytest.mark.parametrize("copies", [1, 4])
def test_a_class_with_one_member_or_no_spread(copies):
    X, y = np.vstack([T, [[30]] * copies]), T_CLASSES + ["c"] * copies
    model, shifted = fit(X, y), fit(X + 1000, y)
    assert np.isfinite(model.gamma_).all()
    assert model.predict([[1], [12], [29]]).tolist() == ["a", "b", "c"]
    assert_allclose(shifted.predict_mass(X + 1000).masses, model.predict_mass(X).masses, atol=1e-5)


def test_one_query_and_a_test_set_that_lacks_a_class():
    model = fit(T, T_CLASSES)
    assert model.predict([[11]]).tolist() == ["b"]
    assert len(model.predict_mass([[11]])) == 1
    assert model.score([[11], [14]], ["b", "b"]) == 1


@pytest.mark.parametrize("far", [1e6, -1e6, 1e300])
def test_a_far_query_gets_total_ignorance(far):
    model = fit(T, T_CLASSES)
    assert model.predict_mass([[far]]).mass({"a", "b"}).tolist() == [1]
    assert model.predict_proba([[far]]).tolist() == [[0.5, 0.5]]
    assert model.predict_set([[far]]).tolist() == [[True, True]]
    assert model.predict([[far]] * 2).tolist() == ["a", "a"]


def test_faint_evidence_still_chooses_the_class():
    model = fit([[-1], [1]], ["a", "b"])
    assert model.predict_proba([[-15], [15]]).tolist() == [[0.5, 0.5]] * 2
    assert model.predict([[-15], [15]]).tolist() == ["a", "b"]


def test_identical_rows_give_the_classes_shares():
    model = fit(np.ones((40, 2)), ["a"] * 30 + ["b"] * 10)
    assert_allclose(model.predict_proba([[1, 1]]), [[0.75, 0.25]], atol=0.01)


def test_a_constant_column_changes_nothing():
    padded = np.column_stack([IRIS, np.full(150, 7.0)])
    masses = fit(padded, SPECIES).predict_mass(padded).masses
    assert_allclose(masses, fit(IRIS, SPECIES).predict_mass(IRIS).masses, atol=1e-5)


def test_a_wild_row_does_not_spoil_the_others():
    X = IRIS.copy()
    X[60, 0] = 1e7
    assert fit(X, SPECIES).score(IRIS, SPECIES) > 0.95


def test_more_columns_than_rows():
    X = np.random.default_rng(0).normal(size=(6, 20))
    assert fit(X, T_CLASSES).predict(X).tolist() == T_CLASSES


@pytest.mark.parametrize(
    ("asked", "per_class"), [("auto", [3, 1, 3]), (3, [1, 1, 1]), (6, [2, 1, 3]), (12, [4, 1, 7])]
)
def test_prototypes_are_shared_among_the_classes(asked, per_class):
    X = np.array([0, 1, 2, 3, 50, 50, *range(100, 110)])[:, None]
    model = fit(X, [0] * 4 + [1] * 2 + [2] * 10, n_prototypes=asked)
    assert np.bincount(model.memberships_.argmax(axis=1)).tolist() == per_class
    assert model.n_prototypes_ == len(model.prototypes_) == sum(per_class)


@pytest.mark.parametrize("count", [1, 2])
def test_fewer_prototypes_than_classes_draws_a_warning(count):
    with pytest.warns(EvframeWarning, match="3 classes outnumber the prototypes"):
        assert_valid(fit(IRIS, SPECIES, n_prototypes=count).predict_mass(IRIS))


def test_results_depend_on_the_seed_and_not_on_the_cores():
    X, y = make_moons(70_000, noise=0.3, random_state=0)
    one, two = (fit(X, y, n_prototypes=4, tol=1e-2, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.n_iter_ > 1
    assert one.predict_mass(X) == two.predict_mass(X)
    other = EvidentialNetwork(4, tol=1e-2, random_state=1).fit(X, y)
    assert not np.array_equal(other.prototypes_, one.prototypes_)


def test_it_works_inside_searches_pipelines_and_calibration():
    iris = load_iris(as_frame=True)
    X, y = iris.data, iris.target_names[iris.target]
    pipeline = make_pipeline(StandardScaler(), EvidentialNetwork(random_state=0))
    grid = {"evidentialnetwork__n_prototypes": [3, 6]}
    search = GridSearchCV(pipeline, grid, scoring=make_set_scorer(), cv=2).fit(X, y)
    assert search.best_score_ > 0.9
    assert predict_mass(search, X).frame.labels == ("setosa", "versicolor", "virginica")
    calibrated = CalibratedClassifierCV(EvidentialNetwork(3, random_state=0), cv=2).fit(X, y)
    assert calibrated.score(X, y) > 0.9
    assert_array_equal(calibrated.feature_names_in_, X.columns)


@pytest.mark.parametrize(
    ("X", "y", "parameters", "message"),
    [
        (T, ["a"] * 6, {}, "only one class: 'a'"),
        (T, T[:, 0] + 0.5, {}, "continuous"),
        (T, [*"aaabb", None], {}, "row 5"),
        (np.where(T == 3, np.nan, T), T_CLASSES, {}, "NaN at row 2, column 0"),
        (np.where(T == 12, np.inf, T), T_CLASSES, {}, "infinity at row 4, column 0"),
        (T * 1e200, T_CLASSES, {}, "Rescale"),
        (T * 1e-200, T_CLASSES, {}, "Rescale"),
        (T, T_CLASSES, {"n_prototypes": 7}, "is 7, but the classes have only 6 distinct rows"),
        (T, T_CLASSES, {"n_prototypes": 0}, "n_prototypes must be"),
        (T, T_CLASSES, {"regularization": -1}, "regularization must be"),
        (T, T_CLASSES, {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_refused(X, y, parameters, message):
    with pytest.raises(InputError, match=message):
        fit(X, y, **parameters)


def test_a_saved_model_gives_the_same_masses(tmp_path):
    model = fit(T, T_CLASSES)
    save_model(tmp_path / "model", model)
    assert load_model(tmp_path / "model").estimator().predict_mass(T + 1) == model.predict_mass(
        T + 1
    )


def test_queries_must_match_the_training_columns():
    model = fit(pd.DataFrame({"size": T[:, 0]}), T_CLASSES)
    with pytest.raises(InputError, match="weight"):
        model.predict_mass(pd.DataFrame({"weight": [1.0]}))
    with pytest.raises(InputError, match="NaN at row 1, column 'size'"):
        model.predict_mass(pd.DataFrame({"size": [1, np.nan]}))


def test_weights_set_the_odds_where_rows_contradict_each_other():
    rows, labels = np.tile([[0.0], [1.0]], (10, 1)), np.repeat([0, 1], 10)
    weights = np.where(rows[:, 0] == labels, 4, 1)
    model = EvidentialNetwork(regularization=0, random_state=0).fit(rows, labels, weights)
    assert np.diag(model.predict_proba([[0], [1]])) == pytest.approx(0.8, abs=0.01)
    with pytest.raises(InputError, match="sample_weight"):
        model.fit(rows, labels, -weights)
