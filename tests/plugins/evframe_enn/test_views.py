import numpy as np
import pytest
from numpy.testing import assert_allclose

from evframe.plugin import Dataset
from evframe_enn import EvidentialNetwork, hooks

VIEWS = {view.name: view.load() for view in hooks.evframe_algorithms()[0].views}


@pytest.fixture
def by_hand():
    model = EvidentialNetwork()
    model.classes_, model.prototypes_ = np.array(["a", "b"]), np.array([[0.0], [4.0]])
    model.gamma_, model.alpha_ = np.log(2) / np.array([9, 1]), np.array([0.5, 0.8])
    model.memberships_ = np.array([[0.9, 0.1], [0.25, 0.75]])
    X = np.array([[4.0], [3.0], [-1.0], [9.0]])
    return model, Dataset(X, ["size"], ["p", "q", "r", "s"], np.array([1, 2, 3]))


def test_the_explanation_ranks_prototypes_by_the_mass_that_they_lend(by_hand):
    listing = VIEWS["explanation"](*by_hand, row=1)
    assert listing.title.endswith("row q")
    assert listing.columns["Class"].tolist() == ["b", "a"]
    assert_allclose(listing.columns["Distance"], [1, 3])
    assert_allclose(listing.columns["Support"], [0.8 / 2 * 0.75, 0.5 / 2 * 0.9])


def test_prototypes_are_listed_with_their_closest_training_rows(by_hand):
    listing = VIEWS["prototypes"](*by_hand)
    assert listing.columns["Closest row"] == ["r", "q"]
    assert listing.rows.tolist() == [2, 1]
    assert_allclose(listing.columns["Reach"], [3, 1])


def test_the_example_shows_what_its_summary_says():
    (example,) = hooks.evframe_datasets()
    table = example.load()
    y = table.pop(example.target)
    X = np.column_stack(list(table.values()))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    model = EvidentialNetwork(random_state=0, **example.parameters).fit(X, y)
    assert model.n_prototypes_ == 9
    assert model.score(X, y) > 0.95
    assert np.median(model.predict_mass(X).mass(set(y))) < 0.2
    assert model.predict_mass([[-2, 2], [2, -2]]).mass(set(y)).min() > 0.8
