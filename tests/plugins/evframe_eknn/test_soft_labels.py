import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evframe import Frame, InputError, MassArray, MassFunction, combine
from evframe.learning import NeighborIndex
from evframe_eknn import EKNN
from evframe_eknn._evidence import Judged, Neighborhoods, SoftLabels
from tests.support import assert_valid

FRAME = Frame(["a", "b", "c"])
LINE = np.arange(6.0)[:, None] ** 1.5


def problem(seed=0, n=30):
    X = np.random.default_rng(seed).normal(size=(n, 2))
    return X, MassArray.random(FRAME, n, random_state=seed)


def plain_contours(X, contours, gamma, count, alpha=0.95):
    """Each row's normalised leave-one-out contour, as a product."""
    distances = cdist(X, X) + np.diag([np.inf] * len(X))
    product = np.ones(contours.shape)
    for i, row in enumerate(distances):
        for j in np.argsort(row)[:count]:
            trust = alpha * np.exp(-gamma * row[j] ** 2)
            product[i] *= 1 - trust + trust * contours[j]
    return product / product.sum(axis=1, keepdims=True)


def plain_cost(X, contours, gamma, count):
    return -np.log((plain_contours(X, contours, gamma, count) * contours).sum(axis=1)).mean()


@given(st.integers(0, 999), st.integers(1, 8))
def test_contours_multiply(seed, count):
    (X, labels), gamma = problem(seed), np.array([0.3, 1.0, 2.5])
    model = EKNN(count, gamma=gamma).fit(X, soft_labels=labels)
    expected = plain_contours(X, labels.contour(), gamma, count)
    assert_valid(model.loo_masses_)
    assert_allclose(model.loo_masses_.plausibility_transform(), expected)
    assert model.objective_ == pytest.approx(plain_cost(X, labels.contour(), gamma, count))


def test_a_set_label_gives_the_contextually_discounted_mass_function():
    gamma, labels = np.array([0.2, 0.5, 0.9]), [{"a"}, {"b", "c"}]
    model = EKNN(2, gamma=gamma).fit([[0], [3]], soft_labels=labels)

    def discounted(label, distance):
        trust = 0.95 * np.exp(-gamma * distance**2)
        leaks = [MassFunction(FRAME, {(): b, k: 1 - b}) for k, b in zip(FRAME, trust, strict=True)]
        return combine([MassFunction(FRAME, {frozenset(label): 1}), *leaks], rule="disjunctive")

    expected = combine([discounted(labels[0], 1), discounted(labels[1], 2)])
    found, subsets = model.predict_mass([[1]])[0], FRAME.subsets()
    assert_allclose([found[A] for A in subsets], [expected[A] for A in subsets], atol=1e-14)


def test_the_gradient_is_that_of_the_likelihood():
    (X, labels), gamma = problem(), np.array([0.3, 1.0, 2.5])
    around = Neighborhoods.of(*NeighborIndex(X).leave_one_out(4), np.ones((len(X), 4)))
    judged = Judged(np.arange(len(X)), np.full(len(X), 1 / len(X)))
    _, gradient = SoftLabels(0.95, labels.contour()).cost(gamma, around, judged)
    slope = approx_fprime(np.log(gamma), lambda v: plain_cost(X, labels.contour(), np.exp(v), 4))
    assert_allclose(gradient, slope, atol=1e-6)


def test_learning_raises_the_likelihood():
    X, labels = problem()
    learnt, start = (EKNN(gamma=g).fit(X, soft_labels=labels).gamma_ for g in ("learn", "auto"))
    assert plain_cost(X, labels.contour(), learnt, 5) < plain_cost(X, labels.contour(), start, 5)


def test_every_form_of_label_reads_alike():
    sets = [{"a"}, {"a", "b"}, FRAME.omega, {"b"}, {"c"}, {"b", "c"}]
    expected = EKNN(2).fit(LINE, soft_labels=MassArray.logical(FRAME, sets)).predict_mass(LINE)
    for labels in [
        ["a", ("a", "b"), None, "b", ["c"], frozenset("bc")],
        ["a", {"a", "b"}, np.nan, "b", "c", {"b", "c"}],
        pd.Series(["a", {"a", "b"}, pd.NA, "b", "c", {"b", "c"}]),
        [*MassArray.logical(FRAME, sets)],
        MassArray.logical(Frame(["c", "a", "b"]), sets),
    ]:
        model = EKNN(2).fit(LINE, list("aaabbb"), soft_labels=labels)
        assert model.classes_.tolist() == ["a", "b", "c"]
        assert model.predict_mass(LINE) == expected


def test_mass_on_the_empty_set_is_normalised_away():
    X, labels = problem()
    table = np.column_stack([labels.masses / 4, np.full(30, 0.75)])
    leaky = MassArray(FRAME, [*labels.focal_sets, ()], table)
    plain, found = (EKNN(gamma=1).fit(X, soft_labels=m).predict_proba(X) for m in (labels, leaky))
    assert_allclose(found, plain)


def test_vacuous_labels_say_nothing_and_are_never_wrong():
    model = EKNN(2).fit(LINE, soft_labels=MassArray.vacuous(FRAME, 6))
    assert model.predict_mass(LINE).is_vacuous().all()
    assert model.loo_error_ == 0


def test_a_hundred_classes_need_no_table_of_subsets():
    X = np.arange(200.0)[:, None] // 2
    model = EKNN(2, gamma=1).fit(X, soft_labels=X[:, 0].astype(int))
    assert_array_equal(model.predict_set(X), np.arange(100) == X)


def test_a_search_cuts_the_labels_with_the_rows():
    X, y = make_blobs(60, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    names = np.array(FRAME.labels)[y]
    labels = MassArray.logical(FRAME, names).discount(reliability=0.9)
    pipeline = make_pipeline(StandardScaler(), EKNN())
    search = GridSearchCV(pipeline, {"eknn__n_neighbors": [3, 5]}, cv=3, error_score="raise")
    assert search.fit(X, names, eknn__soft_labels=labels).best_score_ == 1


def test_doubt_protects_against_wrong_labels():
    X, y = make_blobs(450, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    doubted = np.arange(150) % 3 == 0
    given = np.where(doubted, (y[:150] + 1) % 3, y[:150])
    table = np.column_stack([np.eye(3)[given] * (1 - 0.8 * doubted[:, None]), 0.8 * doubted])
    labels = MassArray(Frame(range(3)), [0, 1, 2, {0, 1, 2}], table)
    hard, soft = (EKNN().fit(X[:150], given, soft_labels=m) for m in (None, labels))
    assert soft.score(X[150:], y[150:]) > 0.95 > hard.score(X[150:], y[150:])


@pytest.mark.parametrize(
    ("labels", "y", "message"),
    [
        (MassArray.vacuous(FRAME, 5), None, "5 rows, and X has 6"),
        (MassArray.vacuous(FRAME, 6), list("aabbzz"), "class 'z'"),
        (MassArray.vacuous(FRAME, 6), list("aab"), "y has 3 rows"),
        (["a", "a", "b", set(), "b", "b"], None, "row 3 rules out every class"),
        (["a"] * 6, None, "one class"),
        ([None] * 6, None, "names no class"),
        (["a", "a", "a", 1, 1, 1], None, "all text or all numbers"),
        (np.full((6, 2), 0.5), None, "row 0 holds a ndarray"),
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], None, "continuous"),
        ("aaabbb", None, "one label for each row"),
    ],
)
def test_bad_labels(labels, y, message):
    with pytest.raises(InputError, match=message):
        EKNN(2).fit(LINE, y, soft_labels=labels)
