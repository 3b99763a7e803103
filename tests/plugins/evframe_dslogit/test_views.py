from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import scale

from evframe import InputError
from evframe.plots import Grid
from evframe.plugin import Dataset
from evframe_dslogit import DSLogit, hooks

VIEWS = {view.name: view.load() for view in hooks.evframe_algorithms()[0].views}
EXAMPLES = {example.name: example for example in hooks.evframe_datasets()}

THREE = DSLogit.from_coefficients([[1, -4], [2, 1], [-3, 3]], [0, 0, 0], [0, 0])
TWO = DSLogit.from_coefficients([[1, -2]], [0], [0, 0])
GRID = Grid(np.array([[x, y] for y in (-1.0, 2.0) for x in (0, 1, 2)]), (2, 3), (0, 2, -1, 2))


def dataset(X):
    X = np.array(X, dtype=float)
    names = ["width", "depth", *map(str, range(2, X.shape[1]))]
    return Dataset(X, names, [f"r{i}" for i in range(len(X))], np.arange(len(X)))


DATA = dataset([[1, 1], [0, 0], [-1, -1]])


def test_the_explanation_leads_with_the_likeliest_class_and_strongest_feature():
    plot = VIEWS["explanation"](THREE, DATA, row=0)
    assert plot.y_ticks == ["width", "depth"]
    assert [(bars.label, bars.color) for bars in plot.layers] == [("1", 1), ("2", 2), ("0", 0)]
    assert_allclose([bars.ends for bars in plot.layers], [[2, 1], [-3, 3], [1, -4]])
    (bars,) = VIEWS["explanation"](THREE, DATA, row=0, about="0").layers
    assert (bars.ends.tolist(), bars.positions.tolist()) == ([1, -4], [0, 1])


def test_two_classes_are_explained_by_one_series():
    plot = VIEWS["explanation"](TWO, DATA, row=0)
    (bars,) = plot.layers
    assert (bars.label, bars.ends.tolist()) == ("0", [-1, 2])
    assert "Conflict: 0.55. Lack of evidence: 0.11." in plot.caption


def test_only_the_strongest_features_are_shown():
    model = DSLogit.from_coefficients([np.arange(30)], [0], np.zeros(30))
    plot = VIEWS["explanation"](model, dataset(np.ones((1, 30))), row=0)
    assert plot.y_ticks == [str(j) for j in range(20, 30)]
    assert "10 of 30" in plot.caption


def test_conflict_is_listed_plotted_and_mapped():
    conflict = (1 - np.exp(-1)) * (1 - np.exp(-2))
    listing = VIEWS["conflict"](TWO, DATA)
    assert_allclose(listing.columns["Conflict"], [conflict, 0, conflict])
    assert listing.columns["Lack of evidence"][1] == 1
    (plot,) = hooks.evframe_plots(TWO, DATA, SimpleNamespace(algorithm="dslogit"))
    assert_allclose(plot.layers[0].y, [conflict, 0, conflict])
    (image,) = VIEWS["conflict-map"](TWO, DATA, grid=GRID).layers
    assert_allclose(image.values, [[0, 0, 0], np.expm1([0, -1, -2]) * np.expm1(-4)])


def test_the_plot_samples_large_tables_and_ignores_other_algorithms():
    data = dataset(np.random.default_rng(0).normal(size=(5000, 2)))
    (points,) = hooks.evframe_plots(TWO, data, SimpleNamespace(algorithm="dslogit"))[0].layers
    assert len(points.rows) == 2000
    assert_allclose(points.x, TWO.ignorance(data.X)[points.rows])
    assert not hooks.evframe_plots(None, data, SimpleNamespace(algorithm="eknn"))


@pytest.mark.parametrize(
    ("options", "title", "values"),
    [
        ({}, "depth about 0", [[4] * 3, [-8] * 3]),
        ({"unit": 0}, "width about 2", [[0, -3, -6]] * 2),
        ({"about": "1"}, "width about 1", [[0, 2, 4]] * 2),
        ({"unit": 1, "about": "1"}, "depth about 1", [[-1] * 3, [2] * 3]),
    ],
)
def test_one_units_weight_is_mapped(options, title, values):
    plot = VIEWS["unit-map"](THREE, DATA, grid=GRID, **options)
    assert plot.title == f"Evidence of {title}"
    assert_allclose(plot.layers[0].values, values)
    assert plot.layers[0].limits == (-np.abs(values).max(), np.abs(values).max())


def test_an_unknown_unit_or_class_is_refused():
    with pytest.raises(InputError, match="no unit 2: they run from 0 to 1"):
        VIEWS["unit-map"](THREE, DATA, grid=GRID, unit=2)
    with pytest.raises(InputError, match=r"Unknown class 'x'\. Choose from: 0, 1, 2\."):
        VIEWS["explanation"](THREE, DATA, row=0, about="x")


def run(name):
    example = EXAMPLES[name]
    table = example.load()
    y, X = table.pop(example.target), scale(np.column_stack([*table.values()]))
    return DSLogit(random_state=0, **example.parameters).fit(X, y), X, y


def test_the_three_gaussians_use_all_seven_focal_sets():
    model, X, y = run("three-gaussians")
    assert np.unique(y, return_counts=True)[1].tolist() == [300] * 3
    assert [len(bias) for bias in model.estimator_.intercepts_] == [20, 10, 3]
    assert model.score(X, y) > 0.72
    assert (model.predict_mass(X).masses.max(axis=0) > 0.05).tolist() == [True] * 7
    assert set(model.predict_set(X).sum(axis=1)) >= {1, 2}
    assert "unit" in VIEWS["unit-map"](model, dataset(X), grid=GRID).title


@pytest.mark.parametrize("name", ["breast-cancer-evidence", "two-rings"])
def test_the_other_examples_are_learnt(name):
    model, X, y = run(name)
    assert model.converged_
    assert model.score(X, y) > 0.97
