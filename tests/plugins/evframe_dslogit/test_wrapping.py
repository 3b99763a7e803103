"""Models given as ``estimator``, and saving."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from evframe import InputError
from evframe.files import load_model, save_model
from evframe_dslogit import DSLogit

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)

IRIS = load_iris(as_frame=True)
X, Y = IRIS.data, IRIS.target_names[IRIS.target]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):  # scikit-learn's threads make small fits crawl on a busy machine
        yield


def network(sizes=(6, 4), activation="relu"):
    return MLPClassifier(sizes, activation, max_iter=15, learning_rate_init=0.05, random_state=0)


def logistic_after(*steps):
    return make_pipeline(*steps, LogisticRegression())


STORABLE = {
    "regression": LogisticRegression(),
    "no intercept": LogisticRegression(fit_intercept=False),
    "class weights": LogisticRegression(class_weight={"virginica": 5}),
    "discriminant": LinearDiscriminantAnalysis(),
    **{name: network(activation=name) for name in ["relu", "tanh", "logistic", "identity"]},
    "no hidden layer": network(()),
    "scaled network": make_pipeline(StandardScaler(), network()),
    "uncentred": logistic_after(StandardScaler(with_mean=False)),
    "unscaled": logistic_after(StandardScaler(with_std=False)),
    "robust": logistic_after(RobustScaler()),
    "robust uncentred": logistic_after(RobustScaler(with_centering=False)),
    "scalers": logistic_after(MaxAbsScaler(), "passthrough", MinMaxScaler((-2, 5))),
    "nested": Pipeline([("a", make_pipeline(RobustScaler())), ("b", logistic_after(None))]),
    "search": GridSearchCV(
        logistic_after(StandardScaler()), {"logisticregression__tol": [1e-4, 1e-2]}
    ),
}
OPAQUE = {
    "PCA": logistic_after(StandardScaler(), PCA(2), StandardScaler()),
    "PolynomialFeatures": make_pipeline(PolynomialFeatures(), StandardScaler(), network()),
    "MinMaxScaler": logistic_after(MinMaxScaler(clip=True)),
    "OneHotEncoder": logistic_after(OneHotEncoder(handle_unknown="ignore")),
    "ColumnTransformer": logistic_after(
        make_column_transformer((StandardScaler(), ["petal width (cm)", "sepal width (cm)"]))
    ),
}


@pytest.mark.parametrize("first", [0, 50], ids=["three classes", "two classes"])
@pytest.mark.parametrize("name", STORABLE | OPAQUE)
def test_probabilities_equal_the_wrapped_models(name, first):
    wrapped = (STORABLE | OPAQUE)[name]
    model = DSLogit(wrapped).fit(X[first:], Y[first:])
    alone, queries = clone(wrapped).fit(X[first:], Y[first:]), X * 1.1
    assert not hasattr(wrapped, "n_features_in_")
    expected = alone.predict_proba(queries)
    assert_allclose(model.predict_proba(queries), expected, rtol=0, atol=1e-10)
    assert_allclose(model.predict_mass(queries).plausibility_transform(), expected, atol=1e-10)
    assert_array_equal(model.predict(queries), alone.predict(queries))
    # The least committed reading gives every feature the same mean weight on the training rows.
    mean_weights = model.feature_weights(X[first:]).mean(axis=0)
    assert_allclose(np.ptp(mean_weights, axis=0), 0, atol=1e-10)
    assert len(model.evidence_names()) == len(mean_weights)


def test_a_network_is_read_at_its_last_layer():
    model = DSLogit(network()).fit(X, Y)
    (first, second, last), biases = model.estimator_.coefs_, model.estimator_.intercepts_
    units = np.maximum(np.maximum(X.to_numpy() @ first + biases[0], 0) @ second + biases[1], 0)
    head = DSLogit.from_coefficients(last.T, biases[2], units.mean(axis=0))
    assert_allclose(model.predict_mass(X).masses, head.predict_mass(units).masses, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "first"),
    [
        (DSLogit(model="svm"), 0),
        (DSLogit(model="svm"), 50),
        (DSLogit(LinearSVC()), 0),
        (DSLogit(SVC(kernel="linear")), 50),
    ],
)
def test_a_machines_plausibilities_are_the_softmax_of_its_decision_function(model, first):
    rows = X.to_numpy()[first:]
    scores = model.fit(rows, Y[first:]).estimator_.decision_function(rows)
    expected = expit(np.outer(scores, [-1, 1])) if first else softmax(scores, axis=1)
    assert_allclose(model.predict_mass(rows).plausibility_transform(), expected, atol=1e-12)


def test_a_frozen_model_is_read_without_refitting():
    trained = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y)
    model = DSLogit(FrozenEstimator(trained), random_state=0).fit(X[40:60], Y[40:60])
    assert model.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    assert_allclose(model.predict_proba(X), trained.predict_proba(X), atol=1e-12)


def test_single_precision_tables_are_accepted():
    model = DSLogit(network()).fit(X.astype("float32"), Y)
    assert_allclose(model.predict_proba(X), model.estimator_.predict_proba(X), atol=1e-10)


def test_the_seed_reaches_only_steps_that_have_none():
    def masses(own, seed):
        wrapped = make_pipeline(StandardScaler(), network().set_params(random_state=own))
        return DSLogit(wrapped, random_state=seed).fit(X, Y).predict_mass(X)

    assert masses(None, 1) == masses(None, 1) != masses(None, 2)
    assert masses(7, 1) == masses(7, 2)


def test_evidence_is_named_after_what_gives_it():
    assert DSLogit(STORABLE["robust"]).fit(X, Y).evidence_names() == list(X.columns)
    assert DSLogit(OPAQUE["PCA"]).fit(X, Y).evidence_names() == ["pca0", "pca1"]
    assert DSLogit(network((3, 2))).fit(X, Y).evidence_names() == ["unit 0", "unit 1"]
    plain = DSLogit().fit(X.to_numpy()[:, :2], Y)
    assert plain.evidence_names() == ["x0", "x1"]
    assert plain.evidence_names(["a", "b"]) == ["a", "b"]
    with pytest.raises(InputError, match="1 names for 2 columns"):
        plain.evidence_names(["a"])


@pytest.mark.parametrize(
    ("wrapped", "message"),
    [
        (DecisionTreeClassifier(), "DecisionTreeClassifier has no linear last layer"),
        (make_pipeline(StandardScaler(), SVC()), "SVC has no linear last layer"),
        (SVC(kernel="linear"), "SVC compares the classes in pairs"),
        (SGDClassifier("log_loss", alpha=0.1), "SGDClassifier are not the softmax"),
        (LinearRegression(), r"must be a classifier, not LinearRegression\(\)"),
        (make_pipeline(StandardScaler()), "must be a classifier"),
        (LogisticRegression, "must be a classifier"),
        ("logistic", "estimator must be"),
    ],
)
def test_other_models_are_refused_by_name(wrapped, message):
    with pytest.raises(InputError, match=message):
        DSLogit(wrapped, random_state=0).fit(X, Y)


@pytest.mark.parametrize(
    "parameters",
    [{"model": "rbf"}, {"model": "svm"}, {"hidden_layers": 3, "tol": 0.1}]
    + [{"estimator": STORABLE[name]} for name in ["tanh", "scaled network", "scalers", "search"]],
)
def test_a_saved_model_predicts_without_the_estimator(parameters, tmp_path):
    model = DSLogit(random_state=0, **parameters).fit(X, Y)
    save_model(tmp_path / "model", model)
    loaded = load_model(tmp_path / "model").estimator()
    assert loaded.estimator_ is None
    assert loaded.predict_mass(X) == model.predict_mass(X)
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert loaded.evidence_names() == model.evidence_names()
    assert (loaded.n_iter_, loaded.n_prototypes_) == (model.n_iter_, model.n_prototypes_)
    with pytest.raises(InputError, match="feature names"):
        loaded.predict(X.iloc[:, ::-1])


def test_a_model_from_coefficients_can_be_saved(tmp_path):
    model = DSLogit.from_coefficients([[1, -2]], [0.5], [3, 1])
    save_model(tmp_path / "model", model)
    loaded = load_model(tmp_path / "model").estimator()
    assert loaded.predict_mass([[1, 2]]) == model.predict_mass([[1, 2]])


@pytest.mark.parametrize("name", OPAQUE)
def test_other_steps_are_refused_by_name_when_saving(name, tmp_path):
    with pytest.raises(InputError, match=f"step {name} cannot be saved"):
        save_model(tmp_path / "model", DSLogit(OPAQUE[name]).fit(X, Y))
