"""The models that plain parameters ask for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_circles
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import InputError
from evframe.learning import Cancelled, listen_to_progress, make_set_scorer, predict_mass
from evframe_dslogit import DSLogit
from tests.support import assert_valid

T, T_CLASSES = np.array([0.0, 1, 3, 10, 12, 15]).reshape(-1, 1), list("aaabbb")
IRIS = load_iris(as_frame=True)
X, Y = StandardScaler().fit_transform(IRIS.data), IRIS.target_names[IRIS.target]

NETWORK = {"hidden_layers": (20, 10), "tol": 0.01}
every_model = pytest.mark.parametrize(
    "kind",
    [{}, {"model": "svm"}, {"model": "rbf"}, NETWORK],
    ids=["plain", "svm", "rbf", "network"],
)


def inexact_with_weights(model):
    """These cannot treat a weight and a repeated row alike to the last digits."""
    if model.model != "svm" and model.hidden_layers is None:
        return {}
    names = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    return dict.fromkeys(names, "training is random, or stops elsewhere")


@parametrize_with_checks(
    [
        DSLogit(),
        DSLogit(model="svm"),
        DSLogit(model="rbf"),
        DSLogit(hidden_layers=16, tol=1),
        DSLogit(make_pipeline(StandardScaler(), LogisticRegression())),
    ],
    expected_failed_checks=inexact_with_weights,
)
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_default_is_scikit_learns_logistic_regression():
    expected = LogisticRegression().fit(X, Y).predict_proba(X)
    assert_allclose(DSLogit().fit(X, Y).predict_proba(X), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("kind", [{}, {"model": "rbf"}, NETWORK])
def test_probabilities_equal_the_fitted_models(kind):
    model = DSLogit(random_state=0, **kind).fit(X, Y)
    assert_allclose(model.predict_proba(X), model.estimator_.predict_proba(X), rtol=0, atol=1e-10)
    assert_array_equal(model.predict(X), model.estimator_.predict(X))


@pytest.mark.parametrize("kind", [{"model": "rbf"}, NETWORK])
def test_networks_learn_curved_classes(kind):
    rows, y = make_circles(1000, noise=0.08, factor=0.5, random_state=0)
    model = DSLogit(random_state=0, **kind).fit(rows[:500], y[:500])
    assert model.converged_
    assert model.score(rows[500:], y[500:]) > 0.98


@pytest.mark.parametrize(("asked", "sizes"), [(5, [5]), ([4, 3], [4, 3]), (np.array([2]), [2])])
def test_hidden_layers_are_as_asked(asked, sizes):
    model = DSLogit(hidden_layers=asked, tol=1, random_state=0).fit(X, Y)
    assert [len(bias) for bias in model.estimator_.intercepts_] == [*sizes, 3]
    assert model.feature_weights(X).shape == (150, sizes[-1], 3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_pass_over_many_rows_reports_more_than_once():
    rows, y = make_circles(60_001, noise=0.08, factor=0.5, random_state=0)
    seen = []
    with listen_to_progress(lambda iteration, _: seen.append(iteration)):
        model = DSLogit(hidden_layers=16, max_iter=2, random_state=0).fit(rows, y)
    assert seen == [0, 1, 1, 2, 2]
    assert model.score(rows, y) > 0.98


@every_model
def test_a_lower_c_gives_more_ignorance(kind):
    timid, bold = (DSLogit(C=C, random_state=0, **kind).fit(X, Y) for C in (0.01, 10))
    assert timid.ignorance(X).mean() > 5 * bold.ignorance(X).mean()


@every_model
def test_the_same_seed_gives_the_same_masses(kind):
    first, second = (DSLogit(random_state=3, **kind).fit(X, Y).predict_mass(X) for _ in range(2))
    assert first == second
    assert_valid(first)


@every_model
def test_it_reports_progress_and_can_be_cancelled(kind):
    callbacks = hasattr(LogisticRegression, "set_callbacks")  # since scikit-learn 1.9
    steps = "hidden_layers" in kind or (callbacks and kind != {"model": "svm"})

    def cancel(iteration, objective):
        if iteration >= (3 if steps else 0):
            raise Cancelled

    model = DSLogit(**kind)
    with listen_to_progress(cancel), pytest.raises(Cancelled):
        model.fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict_mass(X)


@every_model
def test_not_converging_draws_one_plain_warning(kind):
    with pytest.warns(ConvergenceWarning, match="not settled after 2 iterations") as caught:
        model = DSLogit(max_iter=2, **kind).fit(X, Y)
    assert len(caught) == 1
    assert (model.n_iter_, model.converged_) == (2, False)


@every_model
def test_one_query_and_a_test_set_that_lacks_a_class(kind):
    model = DSLogit(random_state=0, **kind).fit(T, T_CLASSES)
    assert model.predict([[11]]).tolist() == ["b"]
    assert model.predict_mass([[11]]).focal_sets == ({"a"}, {"b"}, {"a", "b"})
    assert model.score([[11], [14]], ["b", "b"]) == 1


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("name", ["logistic", "rbf"])
def test_a_class_with_one_member_or_no_spread(name, copies):
    rows, y = np.vstack([T, [[30]] * copies]), T_CLASSES + ["c"] * copies
    model = DSLogit(model=name, random_state=0).fit(rows, y)
    assert model.predict([[1], [12], [30]]).tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_the_radial_network_ignores_unit_and_origin(scale, shift):
    rows = np.random.default_rng(0).normal(X, 0.01)  # no tied distances
    plain = DSLogit(model="rbf", random_state=0).fit(rows, Y).predict_mass(rows)
    rows = rows * scale + shift
    moved = DSLogit(model="rbf", random_state=0).fit(rows, Y).predict_mass(rows)
    assert_allclose(moved.masses, plain.masses, rtol=0, atol=1e-5)


@pytest.mark.parametrize(("rows", "y"), [(T, T_CLASSES), (X, Y)])
def test_the_radial_network_is_ignorant_far_away(rows, y):
    model, far = DSLogit(model="rbf", random_state=0).fit(rows, y), rows[:1] + 1e6
    assert (model.ignorance(far)[0], model.conflict(far)[0]) == (1, 0)
    assert model.predict_set(far).all()
    assert model.predict(far)[0] == y[0]


@pytest.mark.parametrize(
    ("rows", "asked", "count"), [(T, "auto", 6), (T, 1, 1), (0 * T, "auto", 1)]
)
def test_the_number_of_prototypes(rows, asked, count):
    model = DSLogit(model="rbf", n_prototypes=asked, random_state=0).fit(rows, T_CLASSES)
    assert model.n_prototypes_ == count
    assert model.evidence_names()[-1] == f"prototype {count - 1}"
    assert_valid(model.predict_mass(rows))


def test_a_rare_class_gets_a_prototype():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(0, 1, (30_000, 2)), rng.normal(6, 0.1, (10, 2))])
    model = DSLogit(model="rbf", n_prototypes=4, random_state=0).fit(rows, rows[:, 0] > 5)
    assert model.predict([[6, 6], [0, 0]]).tolist() == [True, False]


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_a_thousand_classes_can_be_fitted():
    centers = np.random.default_rng(0).normal(size=(1000, 30))
    model = DSLogit().fit(np.vstack([centers, centers]), np.tile(np.arange(1000), 2))
    assert_array_equal(model.predict_set(centers[:50]), np.eye(50, 1000))


def test_it_works_inside_searches_pipelines_and_calibration():
    pipeline = make_pipeline(StandardScaler(), DSLogit(random_state=0))
    grid = {"dslogit__model": ["logistic", "svm", "rbf"]}
    search = GridSearchCV(pipeline, grid, scoring=make_set_scorer(), cv=2).fit(IRIS.data, Y)
    assert search.best_score_ > 0.9
    assert predict_mass(search, IRIS.data).frame.labels == tuple(IRIS.target_names)
    nested = GridSearchCV(DSLogit(LogisticRegression()), {"estimator__tol": [1e4, 1e-4]}).fit(X, Y)
    assert nested.best_estimator_.estimator_.tol == 1e-4
    calibrated = CalibratedClassifierCV(DSLogit(), cv=2).fit(IRIS.data, Y)
    assert calibrated.score(IRIS.data, Y) > 0.85
    assert_array_equal(calibrated.feature_names_in_, IRIS.data.columns)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"model": "tree"}, "model must be"),
        ({"C": 0}, "C must be"),
        ({"hidden_layers": 0}, "hidden_layers must be"),
        ({"hidden_layers": [4, 0]}, r"whole numbers of at least 1, not \[4, 0\]"),
        ({"hidden_layers": [2.5]}, "whole numbers"),
        ({"hidden_layers": [[2]]}, "whole numbers"),
        ({"hidden_layers": [True]}, "whole numbers"),
        ({"hidden_layers": [10**6, 10**6]}, "hidden layers would have 1,000,003,000,000 weights"),
        ({"hidden_layers": 3, "model": "svm"}, "svm model takes no hidden layers"),
        ({"hidden_layers": 3, "estimator": LogisticRegression()}, "not both"),
        ({"model": "rbf", "estimator": LogisticRegression()}, "not both"),
        ({"model": "rbf", "n_prototypes": 7}, "is 7, but there are only 6 distinct rows"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_parameters_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        DSLogit(**parameters).fit(T, T_CLASSES)


@every_model
def test_bad_tables_are_refused(kind):
    model, table = DSLogit(**kind), pd.DataFrame({"size": T[:, 0]})
    with pytest.raises(InputError, match="only one class"):
        model.fit(table, ["a"] * 6)
    with pytest.raises(InputError, match="continuous"):
        model.fit(table, table["size"] / 7)
    with pytest.raises(InputError, match="NaN at row 3, column 'size'"):
        model.fit(table.replace(10, np.nan), T_CLASSES)
    with pytest.raises(InputError, match="1e\\+200 at row 3, column 0"):
        model.fit(table.replace(10, 1e200), T_CLASSES)
    model.fit(table, T_CLASSES)
    with pytest.raises(InputError, match="infinity at row 1, column 'size'"):
        model.predict_mass(table.replace(1, np.inf))
    with pytest.raises(InputError, match="length"):
        model.predict_mass(table.add_suffix(" in length"))


@every_model
def test_weights_decide_between_rows_that_contradict_each_other(kind):
    rows, labels = np.tile([[0.0], [1.0]], (40, 1)), np.repeat([0, 1], 40)
    weights = np.where(rows[:, 0] == labels, 9, 1)
    model = DSLogit(random_state=0, **kind).fit(rows, labels, sample_weight=weights)
    assert (np.diag(model.predict_proba([[0], [1]])) > 0.65).all()


def test_a_weight_gives_the_masses_of_as_many_copies():
    weights = np.arange(len(X)) % 4
    weighted = DSLogit().fit(X, Y, sample_weight=weights)
    repeated = DSLogit().fit(X.repeat(weights, axis=0), Y.repeat(weights))
    assert_allclose(weighted.predict_mass(X).masses, repeated.predict_mass(X).masses, atol=1e-6)


@pytest.mark.parametrize("bad", [-1, np.nan, "heavy"])
def test_a_bad_weight_is_refused(bad):
    with pytest.raises(InputError, match="sample_weight"):
        DSLogit().fit(X, Y, sample_weight=[bad] + [1] * (len(X) - 1))
