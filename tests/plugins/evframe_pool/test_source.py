"""Any classifier as a source of evidence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import InputError
from evframe_pool import ClassifierEvidence

ECHO = FrozenEstimator(DecisionTreeClassifier().fit([[0], [1]], [0, 1]))
ANSWERS = np.repeat([0, 0, 1, 1], [45, 5, 15, 35])[:, None]
TRUTH = np.repeat([0, 1, 0, 1], [45, 5, 15, 35])


@parametrize_with_checks(
    [
        ClassifierEvidence(DecisionTreeClassifier(random_state=0), n_folds=2),
        ClassifierEvidence(RidgeClassifier(), n_folds=2),
    ]
)
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_reliability_of_a_sure_classifier_is_its_accuracy_above_chance():
    source = ClassifierEvidence(ECHO).fit(ANSWERS, TRUTH)
    expected = 2 * (80 + 1) / (100 + 2) - 1
    assert source.reliability_ == pytest.approx(expected, abs=1e-4)
    assert_allclose(source.predict_mass([[1]]).masses, [[0, expected, 1 - expected]], atol=1e-4)


def test_a_confusion_matrix_gives_the_classes_behind_each_answer():
    source = ClassifierEvidence(ECHO, reading="confusion").fit(ANSWERS, TRUTH)
    assert source.confusion_.tolist() == [[45, 15], [5, 35]]
    assert source.reliability_ > 0.8
    expected = source.reliability_ * np.array([[45, 5], [15, 35]]) / 51
    assert_allclose(source.predict_mass([[0], [1]]).singletons(), expected)


@pytest.mark.parametrize("reading", ["probabilities", "confusion"])
def test_a_classifier_that_only_memorises_gives_no_evidence(reading):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 3)), rng.integers(2, size=600)
    tree = DecisionTreeClassifier(random_state=0)
    source = ClassifierEvidence(tree, reading=reading, random_state=0).fit(X, y)
    commonest = np.bincount(y).max() / len(y)
    assert source.predict_proba(X).max() < commonest + 0.04
    assert np.mean(source.held_out_masses_.pignistic().argmax(axis=1) == y) < commonest + 0.04


def test_a_pipeline_gets_the_table_as_it_is_and_a_class_may_have_one_row():
    table = pd.DataFrame({"soil": ["sand", "clay"] * 10 + ["peat"]})
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    model = make_pipeline(make_column_transformer((encoder, ["soil"])), GaussianNB())
    assert (
        ClassifierEvidence(model, random_state=0).fit(table, table.soil).score(table, table.soil)
        == 1
    )


def test_a_precomputed_kernel_is_cut_both_ways():
    X = 2.0 * ANSWERS - 1
    source = ClassifierEvidence(SVC(kernel="precomputed"), random_state=0).fit(X @ X.T, TRUTH)
    assert source.confusion_.tolist() == [[45, 15], [5, 35]]


@pytest.mark.parametrize(
    ("source", "y", "cause"),
    [
        (ClassifierEvidence(LinearRegression()), TRUTH, "must be a classifier"),
        (ClassifierEvidence(SVC(), reading="probabilities"), TRUTH, "SVC gives no probabilities"),
        (ClassifierEvidence(ECHO), TRUTH + 1, "knows the classes"),
    ],
)
def test_bad_input_names_its_cause(source, y, cause):
    with pytest.raises(InputError, match=cause):
        source.fit(ANSWERS, y)
