"""The formulas, against SciPy and plain loops."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_t
from sklearn.metrics import silhouette_score

from evframe import CredalPartition, Frame
from evframe_mixture import _calibration, _count, _em, _masses
from evframe_mixture._model import Mixture, log_joint
from evframe_mixture._rows import Encoding, Rows


def encoded(table):
    return Encoding.of(table, [None] * table.shape[1]).rows(table)


def fitted(rows, labels, covariance):
    model = _em.start(rows, np.eye(labels.max() + 1)[labels].T, covariance)
    return _em.improve(rows, model, covariance, 200, 1e-6)


@pytest.mark.parametrize("blanks", [0, 0.4])
@pytest.mark.parametrize("covariance", ["independent", "shared", "full"])
def test_a_row_has_the_student_density_of_the_cells_that_it_holds(covariance, blanks):
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(2, 4, 4))
    matrices = roots @ roots.transpose(0, 2, 1) + np.eye(4)
    scatters = {"independent": rng.uniform(1, 3, (2, 4)), "shared": matrices[:1], "full": matrices}
    shares = np.array([[0.1, 0.2, 0.7], [0.5, 0.3, 0.2]])
    model = Mixture(np.array([0.3, 0.7]), rng.normal(size=(2, 4)), scatters[covariance], shares, 5)
    X, seen = rng.normal(size=(40, 4)), rng.random((40, 4)) >= blanks
    codes = rng.integers(4, size=40)  # 3 is a blank
    rows = Rows(X * seen, seen * 1.0, np.eye(4, 3)[codes], np.zeros(3, int), np.zeros(4))

    expected = np.log(model.weights[:, None] * np.column_stack([shares, [1, 1]])[:, codes])
    for k in range(2):
        scatter = model.scatters[k % len(model.scatters)]
        scatter = np.diag(scatter) if covariance == "independent" else scatter
        for i in np.flatnonzero(seen.any(axis=1)):
            law = multivariate_t(model.means[k, seen[i]], scatter[seen[i]][:, seen[i]], df=5)
            expected[k, i] += law.logpdf(X[i, seen[i]])
    assert_allclose(log_joint(model, rows), expected, atol=1e-9)


@pytest.mark.parametrize("covariance", ["shared", "full"])
def test_blanks_do_not_weaken_a_correlation(covariance):
    rng = np.random.default_rng(0)
    truth = np.array([[1, 0.8, 0], [0.8, 1, -0.5], [0, -0.5, 1]])
    X = rng.multivariate_normal(np.zeros(3), truth, 4000)
    X[rng.random(X.shape) < 0.35] = np.nan
    model = fitted(encoded(X), np.zeros(4000, int), covariance).model
    assert_allclose(model.scatters[0], truth, atol=0.05)


@pytest.mark.parametrize(("dof", "expected"), [(3, {3}), (10_000, {40, 300})])
def test_the_tails_are_learnt(dof, expected):
    X = multivariate_t(np.zeros(4), df=dof, seed=0).rvs(1500)
    assert fitted(encoded(X), np.zeros(1500, int), "shared").model.dof in expected


@pytest.mark.parametrize("copies", [1, 3])
def test_evidence_that_is_copied_is_found_to_count_that_many_times(copies):
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    rows = encoded(np.tile(rng.normal(size=(2000, 4)) + 3 * labels[:, None], copies))
    found = _calibration.redundancy(fitted(rows, labels, "independent"), rows)
    assert found == pytest.approx(copies, rel=0.1)


def test_separation_is_the_silhouette():
    labels = np.arange(90) % 3
    X = np.random.default_rng(0).normal(size=(90, 2)) + 2 * labels[:, None]
    found = _count.separation(np.eye(3)[labels].T, cdist(X, X))
    assert found == (pytest.approx(silhouette_score(X, labels)), 0)


@pytest.mark.parametrize("c", [1, 2, 3, 4, 5, 12, 70])
def test_masses_keep_the_probabilities_on_few_sets(c):
    rng = np.random.default_rng(c)
    probabilities, outlying = rng.dirichlet(np.full(c, 0.3), 200), rng.random(200)
    sets = _masses.focal_sets(probabilities[:50])
    partition = CredalPartition(
        Frame(range(c)), sets, _masses.masses(probabilities, outlying, sets)
    )
    assert len(sets) <= 4 * c + 2
    assert_allclose(partition.pignistic(), probabilities, atol=1e-12)
    assert_allclose(partition.masses[:, partition.focal_sets.index(frozenset())], outlying)


def test_masses_are_nested_from_the_most_probable_cluster():
    probabilities = np.array([[0.1, 0.6, 0.3], [0.5, 0, 0.5]])
    sets = _masses.focal_sets(probabilities)
    table = _masses.masses(probabilities, np.zeros(2), sets)
    found = [{A: m for A, m in zip(sets, row, strict=True) if m} for row in table.round(12)]
    assert found == [{(1,): 0.3, (1, 2): 0.4, (0, 1, 2): 0.3}, {(0, 2): 1}]


def test_the_temperature_allows_for_both_repeated_evidence_and_an_unstable_fit(monkeypatch):
    # One column, given twice, is counted twice. Normal clusters at -1 and 1 give log-odds in
    # inverse proportion to their variance, so halves that find 10 for 1 ask for a tenth of them.
    x = np.random.default_rng(0).uniform(-3, 3, 200)
    none = np.empty((200, 0))
    rows = Rows(np.column_stack([x, x]), np.ones((200, 2)), none, np.empty(0, int), np.zeros(2))
    means = np.array([[-1.0, -1], [1, 1]])
    model = Mixture(np.full(2, 0.5), means, np.ones((2, 2)), none[:2], 1e7)
    fit = _em.Fit(model, "independent", np.array([x < 0, x >= 0], float), 0.0, 1, True)
    half = fit._replace(model=model._replace(scatters=np.full((2, 2), 10.0)))
    monkeypatch.setattr(_em, "improve", lambda *_: half)
    assert _calibration.temperature(fit, rows, np.random.RandomState(0)) == pytest.approx(2 * 10)
