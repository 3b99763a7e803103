"""What "certain" and "ambiguous" promise, on simulated rows whose truth is known."""

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from evframe import EvframeWarning, InputError
from evframe.learning import CalibratedClassifier, cross_val_masses
from evframe_dslogit import DSLogit

RISKS = [0.01, 0.02, 0.05, 0.1, 0.2]


def rows(n_rows, seed, shares=(0.4, 0.3, 0.3)):
    """Each column comes three times, so naive Bayes counts it thrice and is far too sure."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n_rows, p=shares)
    X = rng.normal(size=(n_rows, 2)) + np.array([[0, 0], [2.4, 0], [1.2, 2.4]])[y]
    return np.tile(X, 3), y


@pytest.fixture(scope="module")
def models():
    return [CalibratedClassifier(GaussianNB()).fit(*rows(1500, seed)) for seed in range(8)]


@pytest.mark.parametrize("risk", RISKS)
@pytest.mark.slow
def test_certain_rows_are_wrong_and_sets_miss_at_most_at_the_risk(models, risk):
    X, y = rows(4000, 99)
    sets = np.concatenate([model.set_params(risk=risk).predict_set(X) for model in models])
    holds, sizes = sets[np.arange(len(sets)), np.tile(y, len(models))], sets.sum(axis=1)
    assert (sizes == 1).mean() > 0.1
    assert 1 - holds[sizes == 1].mean() <= risk
    assert 1 - holds[sizes > 0].mean() <= risk


def test_confidence_is_the_chance_of_being_right(models):
    X, y = rows(8000, 99)
    raw, corrected = models[0].estimator_.predict_proba(X), models[0].predict_proba(X)
    accuracy = (corrected.argmax(axis=1) == y).mean()
    assert raw.max(axis=1).mean() > accuracy + 0.08
    assert corrected.max(axis=1).mean() == approx(accuracy, abs=0.02)


def test_the_masses_tell_the_story_of_the_statuses(models):
    X, _ = rows(2000, 99)
    for risk in RISKS:
        model = models[0].set_params(risk=risk)
        masses, status = model.predict_mass(X), model.predict_status(X)
        beliefs = np.column_stack([masses.bel({k}) for k in range(3)]).max(axis=1)
        assert beliefs[status == "ambiguous"].max() < 0.99
        assert model.predict_proba(X).max(axis=1)[status == "certain"].min() >= 0.7


def test_class_by_class_a_rare_class_is_not_overlooked():
    model = CalibratedClassifier(GaussianNB()).fit(*rows(4000, 0, (0.9, 0.1)))
    X, y = rows(20_000, 1, (0.9, 0.1))

    def missed(per_class):
        sets = model.set_params(per_class=per_class).predict_set(X[y == 1])
        return 1 - sets[sets.any(axis=1), 1].mean()

    assert missed(per_class=False) > 0.1
    assert missed(per_class=True) < 0.07


def test_rows_unlike_training_are_outliers(models):
    X, _ = rows(2000, 99)
    assert (models[0].predict_status(X) == "outlier").mean() < 0.035
    assert set(models[0].predict_status(X[:50] + 30)) == {"outlier"}


def test_too_few_rows_are_told_the_risk_that_they_can_keep():
    X, y = (part[::2] for part in load_iris(return_X_y=True))
    with pytest.warns(EvframeWarning, match=r"at least 139 rows.*A risk of \d+% can be kept"):
        model = CalibratedClassifier(GaussianNB(), risk=0.01).fit(X, y)
    assert "certain" not in model.predict_status(X)
    with pytest.raises(InputError, match="risk must lie"):
        CalibratedClassifier(GaussianNB(), risk=5).fit(X, y)


def test_held_out_masses_are_scikit_learns_held_out_probabilities():
    X, y = rows(200, 0)
    expected = cross_val_predict(LogisticRegression(), X, y, method="predict_proba")
    assert cross_val_masses(LogisticRegression(), X, y).pignistic() == approx(expected)


def test_a_pipeline_with_a_sparse_encoder_gives_held_out_masses():
    X, y = rows(300, 0)
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DSLogit())
    masses = cross_val_masses(pipeline, X[:, :2].round(), y)
    assert (masses.pignistic().argmax(axis=1) == y).mean() > 0.7


def test_columns_that_are_rarely_set_do_not_hide_a_new_class():
    rng = np.random.default_rng(0)

    def table(n_rows, shift):
        spikes = (rng.random((n_rows, 30)) < 0.005) * rng.random((n_rows, 30))
        return np.hstack([rng.normal(shift, 1, (n_rows, 8)), spikes])

    X = table(600, 0)
    model = CalibratedClassifier(LogisticRegression()).fit(X, X[:, 0] > 0)
    assert (model.predict_status(table(200, 4)) == "outlier").mean() > 0.9
