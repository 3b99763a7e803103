from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

from evframe import MassArray
from evframe.plugin import Dataset
from evframe_eknn import EKNN, hooks

(ALGORITHM,) = hooks.evframe_algorithms()
X = np.array([[11.0], [0], [0], [3], [10], [12], [15]])
TRAINING, CLASSES = np.arange(1, 7), list("abaabb")


def explain(model, row, table=X):
    dataset = Dataset(table, ["x"], list("PQRSTUV"), TRAINING)
    return ALGORITHM.views[0].load()(model, dataset, row=row)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_training_row_is_explained_without_itself(metric):
    table = X if metric == "euclidean" else cdist(X, X[TRAINING])
    model = EKNN(2, metric=metric, gamma=0.1).fit(table[TRAINING], CLASSES)
    listing = explain(model, 1, table)
    assert listing.rows.tolist() == [2, 3]
    assert listing.columns["Row"] == ["R", "S"]
    assert listing.columns["Class"] == ["b", "a"]
    assert_allclose(listing.columns["Distance"], [0, 3])
    assert_allclose(listing.columns["Weight"], -np.log([0.05, 1 - 0.95 * np.exp(-0.9)]))
    total = MassArray.from_weights(model.loo_masses_.frame, [listing.columns["Weight"][::-1]])
    assert_allclose(total.masses[0], model.loo_masses_.masses[0])
    assert "left out" in listing.caption


def test_a_row_with_no_class_hears_all_its_neighbours():
    listing = explain(EKNN(2).fit(X[TRAINING], CLASSES), 0)
    assert sorted(listing.columns["Row"]) == ["T", "U"]
    assert "left out" not in listing.caption


def test_soft_labels_are_named_by_their_most_plausible_classes():
    labels = ["a", {"a", "b"}, None, "c", "c", "c"]
    listing = explain(EKNN(2, gamma=0.1).fit(X[TRAINING], soft_labels=labels), 1)
    assert listing.columns["Class"] == ["a or b", "any"]
    assert_allclose(listing.columns["Weight"], [np.log(20), 0])


@pytest.mark.parametrize("source", [*hooks.evframe_datasets()], ids=lambda source: source.name)
def test_examples_and_their_plots(source):
    table = source.load()
    y, features = table.pop(source.target), scale(np.column_stack([*table.values()]))
    model = ALGORITHM.load()(**source.parameters).fit(features, y)
    assert cross_val_score(model, features, y, cv=3).mean() > 0.9

    dataset = Dataset(features, [*table], [], np.arange(len(y)))
    assert not [*hooks.evframe_plots(None, dataset, SimpleNamespace(algorithm="ecm"))]
    errors, *weights = hooks.evframe_plots(model, dataset, SimpleNamespace(algorithm="eknn"))
    ours, voting, chosen = errors.layers
    assert "tuned" in ours.label
    assert_array_equal(voting.y, model.voting_errors_)
    assert (chosen.x, chosen.y) == ([model.n_neighbors], [model.loo_error_])
    assert len(weights) == (model.metric == "learn")
    assert not any("noise" in name for plot in weights for name in plot.y_ticks[-4:])
