import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from evframe import Frame, MassArray
from evframe_eknn import EKNN, _metric


def checkerboard(n, seed=0):
    """The first two columns tell the class, but only together. Six more are noise."""
    random = np.random.default_rng(seed)
    corners = random.integers(2, size=(n, 2))
    signal = corners + random.normal(0, 0.2, (n, 2))
    return np.column_stack([signal, random.normal(0, 2, (n, 6))]), corners.sum(axis=1) % 2


def test_the_gradient_is_that_of_the_cost():
    random = np.random.default_rng(0)
    contours = MassArray.random(Frame(range(3)), 20, random_state=0).contour()
    cost = _metric.MetricCost(random.normal(size=(20, 4)), contours, 0.95)
    values = cost.pack(random.normal(size=(2, 4)), random.normal(size=3))
    assert_allclose(cost(values)[1], approx_fprime(values, lambda v: cost(v)[0]), atol=1e-6)


@pytest.mark.parametrize(("rank", "shape"), [(None, (8, 8)), (2, (2, 8))])
def test_it_finds_the_columns_that_matter(rank, shape):
    (X, y), held_out = checkerboard(120), checkerboard(400, 1)
    model = EKNN(metric="learn", n_components=rank).fit(X, y)
    reach = np.linalg.norm(model.components_, axis=0) * X.std(axis=0)
    assert model.components_.shape == shape
    assert reach[:2].min() > 3 * reach[2:].max()
    assert model.score(*held_out) > 0.95 > 0.7 > EKNN().fit(X, y).score(*held_out)


def test_it_is_the_euclidean_rule_on_the_mapped_rows():
    (X, y), (new, _) = checkerboard(60), checkerboard(9, 1)
    model = EKNN(metric="learn", n_components=2).fit(X, y)
    plain = EKNN(gamma=model.gamma_).fit(X @ model.components_.T, y)
    expected = plain.predict_mass(new @ model.components_.T).masses
    assert_allclose(model.predict_mass(new).masses, expected, atol=1e-10)


def test_each_column_may_have_its_own_unit():
    (X, y), units = checkerboard(60), 10.0 ** np.arange(-4, 4)
    plain, scaled = (EKNN(metric="learn").fit(table, y) for table in (X, X * units))
    assert_allclose(scaled.loo_masses_.masses, plain.loo_masses_.masses, atol=1e-6)


def test_it_learns_from_soft_labels_and_from_a_sample(monkeypatch):
    monkeypatch.setattr(_metric, "MOST_ROWS", 150)
    X, y = checkerboard(600)
    labels = [None if row % 5 == 0 else label for row, label in enumerate(y)]
    model = EKNN(metric="learn").fit(X, soft_labels=labels)
    assert model.score(*checkerboard(300, 1)) > 0.95
